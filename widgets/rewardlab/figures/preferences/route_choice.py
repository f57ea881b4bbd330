"""The front page's explorer: one reward and discount, and the route that they make a driver prefer."""

from collections.abc import Mapping
from fractions import Fraction
from typing import NamedTuple

from rewardlab.arithmetic import Number, exact, in_unit_interval, show
from rewardlab.explorer.controls import Slider
from rewardlab.explorer.core import Explorer, explore
from rewardlab.explorer.drawing import Panel, axis, figure
from rewardlab.explorer.frames import Figure
from rewardlab.explorer.theme import BLUE, INK, ORANGE, tint
from rewardlab.figures.shared.streets import mark_places, paint_detour, paint_road, part_of, street_panel
from rewardlab.figures.shared.words import percent, places_apart
from rewardlab.preferences.lotteries import Lottery, mix, sure
from rewardlab.preferences.utilities import MarkovUtility
from rewardlab.worlds.layouts import Itinerary, StreetMap, layout_of
from rewardlab.worlds.small_taxi import driver, taxi, taxi_policy

COLOURS = {"shortcut": BLUE, "slow road": ORANGE}
REWARDS = driver().reward

COSTLIEST = 36
"""The end of the slider for a dent's cost. It is also the top of the chart."""

LEAST_DISCOUNT = 0.1

LABEL_DISCOUNT = Fraction(3, 5)
"""The chart's two regions are named at this discount."""

LABEL_HEIGHT = 4
"""A region's name takes about this much of the chart's cost axis."""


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

    @property
    def texts(self) -> dict[str, str]:
        """Each route's value, with enough decimals to tell it from the other's."""
        places = places_apart(*self.values.values())
        return {route: show(value, places) for route, value in self.values.items()}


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


def _roads() -> tuple[StreetMap, dict[str, Itinerary]]:
    """The taxi's map and its two routes, from the moment when the passenger is on board."""
    layout = layout_of(taxi().world)
    assert layout.streets
    assert layout.pickups
    itineraries = {}
    places: set[str] = set()
    for route in COLOURS:
        whole_trip = layout.pickups.itinerary(taxi_policy(route))
        after_the_pickup = whole_trip.places[1:]
        itineraries[route] = whole_trip._replace(places=after_the_pickup)
        places.update(after_the_pickup, whole_trip.detour)
    return part_of(layout.streets, places), itineraries


def _town_panel(found: RouteValues, risk: Number, streets: StreetMap, itineraries: Mapping[str, Itinerary]) -> Panel:
    panel = street_panel(streets, "The two routes")
    for route in found.best:
        paint_road(panel, streets, itineraries[route].places, COLOURS[route])
        panel.key("the preferred route" if len(found.best) == 1 else f"{route} (tied)", "band", COLOURS[route])
    for route, side in [("shortcut", "below"), ("slow road", "above")]:
        itinerary = itineraries[route]
        halfway = itinerary.places[len(itinerary.places) // 2]
        words = f"{route}: {found.texts[route]}"
        panel.label(streets.positions[halfway], words, COLOURS[route], side, narrow={"size": 12, "gap": 4})
        if itinerary.detour and exact(risk) > 0:
            paint_detour(panel, streets, itinerary.detour, COLOURS[route])
            panel.key(f"detour after a dent ({percent(risk)} of trips)", "dot", COLOURS[route])
    panel.key("value of a route", text_sample=found.texts[found.best[0]], colour=COLOURS[found.best[0]])
    mark_places(panel, streets)
    return panel


def _chart_panel(found: RouteValues, border: Mapping[Fraction, Fraction]) -> Panel:
    """The plane of the two controls. `border` gives the cost at which the routes tie, for each discount."""
    panel = Panel(
        "Which route is preferred", x=axis("discount γ", LEAST_DISCOUNT, 1), y=axis("cost of a dent", 0, COSTLIEST)
    )
    for route, edge in [("shortcut", 0), ("slow road", COSTLIEST)]:
        inner_edge = {gamma: min(cost, Fraction(COSTLIEST)) for gamma, cost in border.items()}
        if all(cost == edge for cost in inner_edge.values()):
            continue
        panel.area([*inner_edge.items(), (1, edge), (LEAST_DISCOUNT, edge)], COLOURS[route], 0.22)
        _name_region(panel, route, found, edge, inner_edge[LABEL_DISCOUNT])
    if min(border.values()) < COSTLIEST:
        panel.path(border.items(), INK, 1.5, name="the routes tie", legend=True)
    panel.dots([found.gamma], [found.cost], INK, 15, name="your settings", legend=True)
    return panel


def _name_region(panel: Panel, route: str, found: RouteValues, outer_edge: int, inner_edge: Fraction) -> None:
    """Write the route's name in its region, clear of the reader's dot. If the region is thin, the key names it."""
    if abs(outer_edge - inner_edge) < 3 * LABEL_HEIGHT:
        panel.key(route, "area", tint(COLOURS[route], 0.22))
        return
    height = Fraction(outer_edge + inner_edge, 2)
    cost = exact(found.cost)
    is_under_the_dot = abs(cost - height) < LABEL_HEIGHT and abs(float(exact(found.gamma) - LABEL_DISCOUNT)) < 0.2
    if is_under_the_dot:
        height = cost + LABEL_HEIGHT if cost < height else cost - LABEL_HEIGHT
    panel.label((LABEL_DISCOUNT, height), route)


def _sentence(found: RouteValues) -> str:
    opening = f"When a dent costs {found.cost} and γ = {show(found.gamma)}"
    better = found.best[0]
    if len(found.best) > 1:
        return f"{opening}, the two routes tie: each has the value {found.texts[better]}."
    [worse] = [route for route in found.values if route != better]
    return (
        f"{opening}, the driver prefers the {better}. "
        f"Its value is {found.texts[better]}, against {found.texts[worse]} for the {worse}."
    )


def route_choice(risk: Number = 0.2) -> Explorer:
    """The small taxi's better route, over the discount and the cost of a dent.

    Every other step costs 1, and the fare is 10. A route's value is its expected discounted reward.

    Parameters
    ----------
    risk : number
        The probability that the shortcut dents the taxi.

    Returns
    -------
    Explorer
        Its controls are `cost` and `gamma`. A click in the chart sets both.

    Examples
    --------
    >>> route_choice().frame(gamma=1, cost=10).sentence
    'When a dent costs 10 and γ = 1, the two routes tie: each has the value 6.00.'
    """
    risk = in_unit_interval(risk, "The risk")
    lotteries = trips(risk)
    gammas = [Fraction(fiftieths, 50) for fiftieths in range(5, 51)]
    border = {gamma: break_even_cost(lotteries, gamma) for gamma in gammas}
    streets, itineraries = _roads()

    def draw(gamma: float, cost: int) -> tuple[Figure, str]:
        found = route_values(lotteries, gamma, cost)
        panels = _town_panel(found, risk, streets, itineraries), _chart_panel(found, border)
        return figure(*panels, height=230, widths=(1.25, 1), narrow=(190, 170)), _sentence(found)

    return explore(
        draw,
        cost=Slider(0, COSTLIEST, step=2, value=14, label="Cost of a dent", at=lambda cost: (None, cost), panel=1),
        gamma=Slider(LEAST_DISCOUNT, 1, step=0.05, value=0.9, label="Discount γ", at=lambda x: (x, None), panel=1),
    )
