"""The 5 × 5 taxi with headings, after White (2017), which we know through a summary.

From the paper: four platforms; a reward of −1, but 0 for a pickup or a drop-off; turning costs; a discount of 0.99
except at the pickup. Ours: the walls and platforms of the usual taxi map; a blocked move or a futile pickup is
unavailable; a drop-off keeps the taxi's place and heading, and draws a new passenger with a different destination.
"""

from collections.abc import Iterator, Mapping
from functools import cache
from itertools import permutations, product
from typing import Any, NamedTuple

from rewardlab.arithmetic import Number, as_float, show
from rewardlab.tasks.analysis.long_run import n_step_values
from rewardlab.tasks.policies import Policy
from rewardlab.tasks.task import PerRow, Task
from rewardlab.worlds.grids import MOVES, Cell, GridWorld, beside, read_map
from rewardlab.worlds.layouts import Job, Layout, with_layout

FENCES = frozenset({(0, 1), (1, 1), (3, 0), (4, 0), (3, 2), (4, 2)})
MAP = read_map("R...G\n.....\n.....\n.....\nY..B.")._replace(fences=FENCES)
PLATFORMS = {name: cell for cell, name in MAP.labels.items()}
HEADINGS = tuple(MOVES)

TURN_COSTS = (0, 0.05, 0.2, 0.1)
"""By the number of quarter turns clockwise: straight on, right, reverse and left."""

# Published figures, at second hand: (successes, turn cost) in 100 steps, and s_D by trace. None is not known to us.
PUBLISHED_TRIPS = {"soft": (7.74, 5.54), "hard": (7.73, 5.83), "state-based": (0.0, 18.8), "constant 0.8": (7.34, 4.62)}
PUBLISHED_CONTRACTION = {"constant": {0: 0.990, 0.99: 0.497}, "episodic": {0: 0.989, 0.99: 0.483}}


class Cab(NamedTuple):
    """A state. `passenger` is the platform where the passenger waits, or "aboard"."""

    row: int
    column: int
    heading: str
    passenger: str
    destination: str


def _is_loaded(cab: Cab) -> bool:
    return cab.passenger == "aboard"


def _can_drive(here: Cell, there: Cell) -> bool:
    """Whether no edge or fence is between two neighbouring cells. A fence is on the east side of its cell."""
    is_same_row = here[0] == there[0]
    is_fenced = is_same_row and min(here, there) in MAP.fences
    return there in MAP.floor and not is_fenced


def _rows_from(cab: Cab) -> Iterator[tuple[Cab, str, Cab, float]]:
    here = cab.row, cab.column
    for move in MOVES:
        there = beside(here, move)
        if _can_drive(here, there):
            yield cab, move, Cab(*there, move, cab.passenger, cab.destination), 1
    if PLATFORMS.get(cab.passenger) == here:
        yield cab, "pick up", cab._replace(passenger="aboard"), 1
    if _is_loaded(cab) and PLATFORMS[cab.destination] == here:
        new_jobs = list(permutations(PLATFORMS, 2))
        for source, destination in new_jobs:
            yield cab, "drop off", cab._replace(passenger=source, destination=destination), 1 / len(new_jobs)


@cache
def _world() -> GridWorld:
    jobs = [*permutations(PLATFORMS, 2), *product(["aboard"], PLATFORMS)]
    cabs = [Cab(*cell, heading, *job) for cell, heading, job in product(MAP.floor, HEADINGS, jobs)]
    rows = [row for cab in cabs for row in _rows_from(cab)]
    empty_cabs = [cab for cab in cabs if not _is_loaded(cab)]
    start = dict.fromkeys(empty_cabs, 1 / len(empty_cabs))
    return with_layout(GridWorld(rows, start, MAP), LAYOUT)


def turn_cost(cab: Any, action: Any, next_cab: Any = None) -> float:
    """What a step costs for turning. A passenger doubles it."""
    if action not in MOVES:
        return 0
    quarter_turns = (HEADINGS.index(action) - HEADINGS.index(cab.heading)) % len(HEADINGS)
    cost = TURN_COSTS[quarter_turns]
    return 2 * cost if _is_loaded(cab) else cost


def _reward(cab: Cab, action: str, next_cab: Cab) -> float:
    return -1 - turn_cost(cab, action) if action in MOVES else 0


def _may_follow_a_pickup(cab: Cab) -> bool:
    platform = MAP.labels.get((cab.row, cab.column))
    return _is_loaded(cab) and platform is not None and platform != cab.destination


def large_taxi(pickup_discount: Number = 0.1, discount: Number = 0.99, *, state_based: bool = False) -> Task:
    """The 5 × 5 taxi with headings, after White (2017).

    A state is (row, column, heading, passenger, destination). A move costs 1, and more if the taxi turns: 0.05 to the
    right, 0.1 to the left and 0.2 to reverse. A passenger doubles the cost of a turn.

    Parameters
    ----------
    pickup_discount : number
        The discount of a pickup.
    discount : number
        The discount of every other step.
    state_based : bool
        If true, the discount may depend only on the next state. So the pickup's discount goes on every step into a
        state that a pickup could lead to.

    Returns
    -------
    Task

    Examples
    --------
    >>> large_taxi()
    Task(1,600 states, 4,592 rows, discount from 0.1 to 0.99)
    """
    at_pickup = as_float(pickup_discount, "The pickup's discount")
    elsewhere = as_float(discount, "The discount")

    def step_discount(cab: Cab, action: str, next_cab: Cab) -> float:
        counts_as_pickup = _may_follow_a_pickup(next_cab) if state_based else action == "pick up"
        return at_pickup if counts_as_pickup else elsewhere

    return Task(_world(), reward=_reward, discount=step_discount)


class Shift(NamedTuple):
    """What the large taxi does in a fixed number of steps.

    Attributes
    ----------
    pickups, deliveries : float
        The expected number of each.
    turn_cost : float
        The expected total cost of its turns.
    """

    pickups: float
    deliveries: float
    turn_cost: float


def taxi_shift(policy: Policy, steps: int = 100) -> Shift:
    """What a policy for the large taxi does in a shift: exact expectations from the start, with no discount.

    Parameters
    ----------
    policy : mapping, or array of shape (states,) or (states, actions)
    steps : int
        The length of the shift.

    Returns
    -------
    Shift

    Examples
    --------
    >>> from rewardlab import solve
    >>> round(taxi_shift(solve(large_taxi()).policy).deliveries, 2)
    7.07
    """
    return Shift(
        pickups=_expected_total(lambda cab, action, next_cab: action == "pick up", policy, steps),
        deliveries=_expected_total(lambda cab, action, next_cab: action == "drop off", policy, steps),
        turn_cost=_expected_total(turn_cost, policy, steps),
    )


def _expected_total(quantity: PerRow, policy: Policy, steps: int) -> float:
    counting = Task(_world(), reward=quantity, discount=1)
    return float(n_step_values(counting, policy, steps)[-1])


def _turn_cost_in_100_steps(policy: Policy) -> float:
    return _expected_total(turn_cost, policy, 100)


def _heading(cab: Cab) -> str:
    return cab.heading


def _describe_job(empty: list[Cab], loaded: list[Cab], policy: Mapping[Any, Any], is_endless: bool) -> str:
    if is_endless and empty and loaded:
        return "the taxi picks the passenger up, and then repeats the same moves for ever"
    if is_endless:
        return "the taxi repeats the same moves for ever"
    cost_before = show(sum(turn_cost(cab, policy[cab]) for cab in empty), 2)
    cost_after = show(sum(turn_cost(cab, policy[cab]) for cab in loaded), 2)
    if not empty:
        return f"the taxi starts with the passenger, and its turns cost {cost_after}"
    return (
        f"the taxi arrives facing {loaded[0].heading}, "
        f"and its turns cost {cost_before} before the pickup and {cost_after} after"
    )


LAYOUT = Layout(
    agent="taxi",
    job=Job(
        start=Cab(3, 3, "east", "G", "Y"),
        last_action="drop off",
        subgoal="the pickup",
        legs=("empty", "with the passenger"),
        is_past_subgoal=_is_loaded,
        heading=_heading,
        describe=_describe_job,
        measure="turn cost in 100 steps",
        score=_turn_cost_in_100_steps,
    ),
)
