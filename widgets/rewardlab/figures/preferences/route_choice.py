"""The front page's explorer: one reward and discount, and the route that they make a driver prefer."""

from fractions import Fraction
from typing import NamedTuple

from rewardlab.arithmetic import Number, exact, in_unit_interval, show
from rewardlab.explorer.controls import Slider
from rewardlab.explorer.core import Explorer, explore
from rewardlab.explorer.drawing import Panel, axis, figure
from rewardlab.explorer.frames import Figure
from rewardlab.explorer.theme import BLUE, GREY, INK, ORANGE
from rewardlab.figures.shared.streets import mark_places, paint_detour, paint_road, street_panel
from rewardlab.figures.shared.words import percent
from rewardlab.preferences.lotteries import Lottery, mix, sure
from rewardlab.preferences.utilities import MarkovUtility
from rewardlab.worlds.small_taxi import DETOUR, ROUTE_MAP, ROUTES, driver

COLOURS = {"shortcut": ORANGE, "slow road": BLUE}
REWARDS = driver().reward

COSTLIEST = 36
"""The end of the slider for a dent's cost. It is also the top of the chart."""


class RouteValues(NamedTuple):
    """The value of each route by its name, at the discount `gamma` and the dent's `cost`."""

    gamma: Number
    cost: Number
    values: dict[str, Fraction]

    @property
    def best(self) -> list[str]:
        """The better route, or both if they tie."""
        highest = max(self.values.values())
        return [route for route, value in self.values.items() if value == highest]


def trips(risk: Number) -> dict[str, Lottery]:
    """The lottery of each route, when the shortcut dents the taxi with probability `risk`."""
    return {
        "shortcut": mix(risk, sure("drive", "dent", "drive", "fare"), sure("drive", "drive", "fare")),
        "slow road": sure("drive", "drive", "drive", "drive", "fare"),
    }


def route_values(lotteries: dict[str, Lottery], gamma: Number, cost: Number) -> RouteValues:
    """What the driver makes of each route's lottery."""
    utility = MarkovUtility({**REWARDS, "dent": -exact(cost)}, gamma)
    return RouteValues(gamma, cost, {route: utility(lottery) for route, lottery in lotteries.items()})


def break_even_cost(lotteries: dict[str, Lottery], gamma: Number) -> Fraction:
    """The cost of a dent at which the routes tie, or `COSTLIEST` if there is no risk.

    The shortcut's value is linear in the cost, so two costs fix it.
    """
    at_no_cost = route_values(lotteries, gamma, cost=0).values
    at_unit_cost = route_values(lotteries, gamma, cost=1).values
    lead = at_no_cost["shortcut"] - at_no_cost["slow road"]
    loss_per_unit = at_no_cost["shortcut"] - at_unit_cost["shortcut"]
    return lead / loss_per_unit if loss_per_unit else Fraction(COSTLIEST)


def _town_panel(found: RouteValues, risk: Number) -> Panel:
    panel = street_panel(ROUTE_MAP, "The route that the driver prefers")
    for route in found.best:
        paint_road(panel, ROUTE_MAP, ROUTES[route], COLOURS[route])
    if "shortcut" in found.best:
        paint_detour(panel, ROUTE_MAP, DETOUR, ORANGE)
    mark_places(panel, ROUTE_MAP)
    panel.label(ROUTE_MAP.positions["garage"], f"dented: {percent(risk)}", GREY, "right", 12)
    return panel


def _goals_panel(found: RouteValues, border: list[tuple[Fraction, Fraction]]) -> Panel:
    panel = Panel(
        "The goals that pick each route", x=axis("discount γ", 0.1, 1), y=axis("cost of a dent", 0, COSTLIEST)
    )
    for route, edge in [("shortcut", 0), ("slow road", COSTLIEST)]:
        opacity = 0.3 if route == found.best[0] else 0.1
        panel.area([*border, (1, edge), (0.1, edge)], COLOURS[route], opacity)
    panel.path(border, INK, 1.5, name="the routes tie")
    panel.label((0.6, 8), "shortcut")
    panel.label((0.6, 30), "slow road")
    panel.dots([found.gamma], [found.cost], INK, 15)
    return panel


def _sentence(found: RouteValues) -> str:
    opening = f"When a dent costs {found.cost} and γ = {show(found.gamma)}"
    lower, higher = (show(value, 2) for value in sorted(found.values.values()))
    if len(found.best) > 1:
        return f"{opening}, the two routes tie, at {higher}."
    return f"{opening}, the driver prefers the {found.best[0]}: it is worth {higher}, against {lower}."


def route_choice(risk: Number = 0.2) -> Explorer:
    """The small taxi's better route, over the discount and the cost of a dent.

    Parameters
    ----------
    risk : number
        The probability that the shortcut dents the taxi.

    Returns
    -------
    Explorer

    Examples
    --------
    >>> route_choice().frame(gamma=1, cost=10).sentence
    'When a dent costs 10 and γ = 1, the two routes tie, at 6.00.'
    """
    risk = in_unit_interval(risk, "The risk")
    lotteries = trips(risk)
    gammas = [Fraction(fiftieths, 50) for fiftieths in range(5, 51)]
    border = [(gamma, break_even_cost(lotteries, gamma)) for gamma in gammas]

    def draw(gamma: float, cost: int) -> tuple[Figure, str]:
        found = route_values(lotteries, gamma, cost)
        panels = _town_panel(found, risk), _goals_panel(found, border)
        return figure(*panels, height=220, widths=(1.25, 1), narrow=(180, 170)), _sentence(found)

    return explore(
        draw,
        cost=Slider(0, COSTLIEST, step=2, value=14, label="Cost of a dent"),
        gamma=Slider(0.1, 1, step=0.05, value=0.9, label="Discount γ"),
    )
