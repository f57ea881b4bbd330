"""The small taxi that runs through the book.

A taxi stands at the rank, where a commuter and a tourist both want the airport. The slow road is safe. The shortcut
crosses a narrow bridge, which may dent the taxi and send it through the garage.

                  garage
                 ↗      ↘
    rank → bridge ────→ airport → (drop off, and back to the rank)
        ↘                  ↗
         park → school → market

A state is (place, passenger). Every step costs 1, except that a dent costs 6 and the drop-off pays the fare.
"""

from collections.abc import Mapping
from fractions import Fraction
from functools import partial
from typing import Any, TypeAlias

from rewardlab.arithmetic import Number, as_float, exact, in_unit_interval
from rewardlab.preferences.lotteries import History, sure
from rewardlab.preferences.utilities import ExpectedUtility, MarkovUtility
from rewardlab.rewards.machines import RewardMachine
from rewardlab.tasks.dynamics import Action, Dynamics, State
from rewardlab.tasks.task import Task
from rewardlab.worlds.layouts import Itinerary, Layout, Pickups, StreetMap, WayBack, with_layout

TaxiState: TypeAlias = tuple[str, str]

START = ("rank", "empty")
FARES = {"commuter": 10, "tourist": 14}
STEP = -1
DENT = -6
FAIR_FARE = 10
"""What `take_turns` pays for either passenger."""

ROUTES = {"shortcut": ("rank", "bridge", "airport"), "slow road": ("rank", "park", "school", "market", "airport")}
DETOUR = ("bridge", "garage", "airport")


def taxi(discount: Number = 0.9, *, dropoff_discount: Number = 0, risk: Number = 0.2) -> Task:
    """The small taxi's task: take a passenger from the rank to the airport, by the shortcut or by the slow road.

    A state is (place, passenger). Every step costs 1, except that a dent costs 6 and the drop-off pays the fare, which
    is 10 for the commuter and 14 for the tourist.

    Parameters
    ----------
    discount : number
        The discount of every step but the drop-off.
    dropoff_discount : number
        The discount of the drop-off. With 0, each trip is an episode.
    risk : number
        The probability that the shortcut's bridge dents the taxi.

    Returns
    -------
    Task

    Examples
    --------
    >>> taxi()
    Task(15 states, 23 rows, discount from 0 to 0.9)
    """
    usual_discount = as_float(discount, "The discount")
    last_discount = as_float(dropoff_discount, "The drop-off's discount")

    def step_discount(state: TaxiState, action: str, next_state: TaxiState) -> float:
        return last_discount if action == "drop off" else usual_discount

    world = _world(float(in_unit_interval(risk, "The risk")))
    return Task(world, reward=_reward, discount=step_discount)


def _world(risk: float) -> Dynamics:
    roads = [
        ("rank", "shortcut", "bridge", 1),
        ("rank", "slow road", "park", 1),
        ("bridge", "drive", "airport", 1 - risk),
        ("bridge", "drive", "garage", risk),
        ("garage", "drive", "airport", 1),
        ("park", "drive", "school", 1),
        ("school", "drive", "market", 1),
        ("market", "drive", "airport", 1),
    ]
    rows: list[tuple[State, Action, State, float]] = [(START, "wait", START, 1)]
    for passenger in FARES:
        rows.append((START, f"pick up {passenger}", ("rank", passenger), 1))
        rows.append((("rank", passenger), "set down", START, 1))
        for here, action, there, probability in roads:
            rows.append(((here, passenger), action, (there, passenger), probability))
        rows.append((("airport", passenger), "drop off", START, 1))
    return with_layout(Dynamics(rows, start={START: 1}), LAYOUT)


def _reward(state: TaxiState, action: str, next_state: TaxiState) -> int:
    _, passenger = state
    next_place, _ = next_state
    if action == "drop off":
        return FARES[passenger]
    return DENT if next_place == "garage" else STEP


def taxi_policy(route: str = "shortcut", passenger: str = "commuter") -> dict[State, Action]:
    """The small taxi's policy that picks up one passenger and takes one route.

    Parameters
    ----------
    route : {"shortcut", "slow road"}
    passenger : {"commuter", "tourist"}

    Returns
    -------
    dict
        The action in each state that has a choice.

    Examples
    --------
    >>> taxi_policy("slow road", "tourist")["rank", "empty"]
    'pick up tourist'
    """
    policy: dict[State, Action] = {START: f"pick up {passenger}"}
    for on_board in FARES:
        policy["rank", on_board] = route
    return policy


def driver() -> MarkovUtility:
    """The small taxi's goal as a preference over four named transitions, with the commuter's fare.

    Returns
    -------
    MarkovUtility
        Its transitions are "wait", "drive", "dent" and "fare".

    Examples
    --------
    >>> driver()("drive drive fare")
    Fraction(31, 5)
    """
    return MarkovUtility(
        reward={"wait": STEP, "drive": STEP, "dent": DENT, "fare": FARES["commuter"]},
        discount={"wait": 0.9, "drive": 0.9, "dent": 0.9, "fare": 0},
    )


def twice_shy(extra: Number = 6) -> ExpectedUtility:
    """The same driver, for whom a history with a second dent in it is worse by `extra`."""
    return ExpectedUtility(partial(_twice_shy_value, driver(), exact(extra, "The extra cost")))


def _twice_shy_value(usual: MarkovUtility, extra: Fraction, history: History) -> Fraction:
    value = usual(sure(*history))
    return value - extra if history.count("dent") > 1 else value


def taxi_objectives(discount: Number = 1, risk: Number = 0.2) -> Task:
    """One trip of the small taxi with two objectives: "time" is −1 a step, and "damage" is −1 a dent.

    Parameters
    ----------
    discount : number
        The discount of every step but the drop-off, which ends the episode.
    risk : number
        The probability that the bridge dents the taxi.

    Returns
    -------
    Task

    Examples
    --------
    >>> from rewardlab import objective_values
    >>> objective_values(taxi_objectives(), taxi_policy("shortcut")).round(2).tolist()
    [-4.2, -0.2]
    """
    return taxi(discount, risk=risk).replace(objectives={"time": -1, "damage": _damage})


def _damage(state: TaxiState, action: str, next_state: TaxiState) -> int:
    next_place, _ = next_state
    return -1 if next_place == "garage" else 0


def take_turns() -> RewardMachine:
    """Fairness for the small taxi: a drop-off pays 10, but only if it was that passenger's turn.

    Every other step costs 1.

    Returns
    -------
    RewardMachine
        Its memory is whose turn it is. The commuter goes first.

    Examples
    --------
    >>> drop_off = ("airport", "commuter"), "drop off", ("rank", "empty")
    >>> take_turns().rewards([drop_off, drop_off])
    [10, -1]
    """
    return RewardMachine("commuter", _take_turns_step)


def _take_turns_step(turn: str, state: TaxiState, action: str, next_state: TaxiState) -> tuple[str, int]:
    if action == "drop off" and state[1] == turn:
        next_turn = "tourist" if turn == "commuter" else "commuter"
        return next_turn, FAIR_FARE
    return turn, STEP


def _place(state: TaxiState) -> str:
    """Where a state is drawn. The empty taxi has a place of its own, beside the rank."""
    place, _ = state
    return "empty" if state == START else place


def _status(state: TaxiState) -> str:
    _, passenger = state
    return "on board: nobody" if state == START else f"on board: {passenger}"


def _itinerary(policy: Mapping[Any, Any]) -> Itinerary:
    if policy[START] == "wait":
        return Itinerary("waits at the rank for ever", ["empty"])
    passenger = policy[START].removeprefix("pick up ")
    route = policy["rank", passenger]
    if route == "set down":
        words = f"picks the {passenger} up and sets them down, for ever, and delivers nobody"
        return Itinerary(words, ["empty", "rank"], turns_back=True)
    detour = DETOUR if route == "shortcut" else ()
    return Itinerary(f"takes the {passenger} to the airport by the {route}", ["empty", *ROUTES[route]], detour)


ROUTE_MAP = StreetMap(
    positions={
        "rank": (1, 1),
        "bridge": (2.5, 1),
        "garage": (3.3, 1.8),
        "park": (1.7, 0),
        "school": (2.6, 0),
        "market": (3.5, 0),
        "airport": (4.2, 1),
    },
    roads=(*ROUTES.values(), DETOUR),
    label_sides={"rank": "above", "bridge": "above left", "garage": "left", "airport": "below right"},
    x_range=(0.55, 5.05),
    y_range=(-0.55, 2.2),
)
"""Only the roads from the rank to the airport."""

LAYOUT = Layout(
    streets=StreetMap(
        positions={"empty": (0, 1), **ROUTE_MAP.positions},
        roads=(*ROUTE_MAP.roads, ("empty", "rank")),
        place=_place,
        way_back=WayBack("airport", "empty", "drop off", height=1.35),
        label_sides=ROUTE_MAP.label_sides,
        x_range=(-0.5, 5.05),
        y_range=(-0.55, 2.75),
        status_position=(0.15, 1.95),
    ),
    step_names={"drop off": "fare"},
    status=_status,
    agent="taxi",
    start_name="empty taxi",
    pickups=Pickups(("pick up commuter", "pick up tourist"), undo="set down", itinerary=_itinerary),
)
