"""The front page's explorer: one reward and discount, and the route that they make a driver prefer."""

from fractions import Fraction

from rewardlab.arithmetic import Number, exact, show
from rewardlab.explorer.controls import Slider
from rewardlab.explorer.core import Explorer, explore
from rewardlab.explorer.drawing import Panel, axis, figure
from rewardlab.explorer.frames import Figure
from rewardlab.explorer.theme import BLUE, GREY, INK, ORANGE
from rewardlab.figures.shared import taxi_map
from rewardlab.figures.shared.strips import percent
from rewardlab.preferences.lotteries import mix, sure
from rewardlab.preferences.utilities import MarkovUtility
from rewardlab.worlds.small_taxi import driver

COLOURS = {"shortcut": ORANGE, "slow road": BLUE}
COSTLIEST = 36


def route_choice(risk: Number = 0.2) -> Explorer:
    """The small taxi's best route, over the discount and the cost of a dent. A dent has probability `risk`."""
    trips = {
        "shortcut": mix(risk, sure("drive", "dent", "drive", "fare"), sure("drive", "drive", "fare")),
        "slow road": sure("drive", "drive", "drive", "drive", "fare"),
    }

    def worth(gamma: Number, cost: Number) -> dict[str, Fraction]:
        u = MarkovUtility({**driver().reward, "dent": -exact(cost)}, gamma)
        return {route: u(trip) for route, trip in trips.items()}

    def break_even(gamma: Fraction) -> Fraction:
        """The cost at which the routes tie. The shortcut's worth is linear in it."""
        free, dear = worth(gamma, 0), worth(gamma, 1)
        slope = free["shortcut"] - dear["shortcut"]
        return (free["shortcut"] - free["slow road"]) / slope if slope else Fraction(COSTLIEST)

    border = [(gamma, break_even(gamma)) for gamma in (Fraction(k, 50) for k in range(5, 51))]

    def draw(gamma: float, cost: int) -> tuple[Figure, str]:
        value = worth(gamma, cost)
        best, other = sorted(value, key=value.__getitem__, reverse=True)
        tied = value[best] == value[other]

        town = taxi_map.streets("The route that the driver prefers", loop=False)
        for route in trips if tied else [best]:
            taxi_map.drive(town, taxi_map.ROUTES[route], COLOURS[route])
        if tied or best == "shortcut":
            taxi_map.drive(town, taxi_map.DETOUR, ORANGE, 2, "dot")
        taxi_map.places(town, loop=False)
        town.label(taxi_map.SPOTS["garage"], f"dented: {percent(risk)}", GREY, "right", 12)

        plane = Panel(
            "The goals that pick each route", x=axis("discount γ", 0.1, 1), y=axis("cost of a dent", 0, COSTLIEST)
        )
        plane.area([*border, (1, 0), (0.1, 0)], ORANGE, 0.3 if best == "shortcut" else 0.1)
        plane.area([*border, (1, COSTLIEST), (0.1, COSTLIEST)], BLUE, 0.3 if best == "slow road" else 0.1)
        plane.path(border, INK, 1.5, name="the routes tie")
        plane.label((0.6, 8), "shortcut")
        plane.label((0.6, 30), "slow road")
        plane.dots([gamma], [cost], INK, 15)

        finding = (
            f"the two routes tie, at {show(value[best], 2)}"
            if tied
            else f"the driver prefers the {best}: it is worth {show(value[best], 2)}, against {show(value[other], 2)}"
        )
        sentence = f"When a dent costs {cost} and γ = {show(gamma)}, {finding}."
        return figure(town, plane, height=220, widths=(1.25, 1), narrow=(180, 170)), sentence

    return explore(
        draw,
        cost=Slider(0, COSTLIEST, step=2, value=14, label="Cost of a dent"),
        gamma=Slider(0.1, 1, step=0.05, value=0.9, label="Discount γ"),
    )
