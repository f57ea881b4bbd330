"""The 5 × 5 taxi with headings, after White (2017), which we know through a summary.

From the paper: four platforms; a reward of −1, but 0 for a pickup or a drop-off; turning costs; a discount of 0.99
except at the pickup. Ours: the walls and platforms of the usual taxi map; a blocked move or a futile pickup is
unavailable; a drop-off keeps the taxi's place and heading, and draws a new passenger with a different destination.
"""

from collections.abc import Iterator
from functools import cache
from itertools import permutations, product
from typing import Any, NamedTuple

from rewardlab.tasks.analysis.long_run import n_step_values
from rewardlab.tasks.policies import Policy
from rewardlab.tasks.task import Task
from rewardlab.worlds.grids import MOVES, GridWorld, beside, read_map

MAP = read_map("R...G\n.....\n.....\n.....\nY..B.")._replace(
    fences=frozenset({(0, 1), (1, 1), (3, 0), (4, 0), (3, 2), (4, 2)})
)
PLATFORMS = {name: cell for cell, name in MAP.labels.items()}
TURN_COSTS = (0, 0.05, 0.2, 0.1)  # straight on, right, reverse, left

# Published figures, at second hand: (successes, turn cost) in 100 steps, and s_D by trace. None is not known to us.
PUBLISHED_TRIPS = {"soft": (7.74, 5.54), "hard": (7.73, 5.83), "state-based": (0.0, 18.8), "constant 0.8": (7.34, 4.62)}
PUBLISHED_CONTRACTION = {"constant": {0: 0.990, 0.99: 0.497}, "episodic": {0: 0.989, 0.99: 0.483}}


class Cab(NamedTuple):
    """A state. `passenger` is a platform, or "aboard"."""

    row: int
    column: int
    heading: str
    passenger: str
    destination: str


def _rows(cab: Cab) -> Iterator[tuple[Cab, str, Cab, float]]:
    here = cab.row, cab.column
    for move in MOVES:
        there = beside(here, move)
        if there in MAP.floor and not (here[0] == there[0] and min(here, there) in MAP.fences):
            yield cab, move, cab._replace(row=there[0], column=there[1], heading=move), 1
    if PLATFORMS.get(cab.passenger) == here:
        yield cab, "pick up", cab._replace(passenger="aboard"), 1
    if cab.passenger == "aboard" and PLATFORMS[cab.destination] == here:
        for source, destination in permutations(PLATFORMS, 2):
            yield cab, "drop off", cab._replace(passenger=source, destination=destination), 1 / 12


@cache
def _world() -> GridWorld:
    jobs = [*permutations(PLATFORMS, 2), *product(["aboard"], PLATFORMS)]
    cabs = [Cab(*cell, heading, *job) for cell, heading, job in product(MAP.floor, MOVES, jobs)]
    empty = [cab for cab in cabs if cab.passenger != "aboard"]
    return GridWorld([row for cab in cabs for row in _rows(cab)], dict.fromkeys(empty, 1 / len(empty)), MAP)


def turn_cost(cab: Any, action: Any, next_cab: Any = None) -> float:
    """What a step costs for turning. A passenger doubles it."""
    headings = list(MOVES)
    turn = (headings.index(action) - headings.index(cab.heading)) % 4 if action in MOVES else 0
    return TURN_COSTS[turn] * (2 if cab.passenger == "aboard" else 1)


def large_taxi(pickup_discount: float = 0.1, discount: float = 0.99, *, state_based: bool = False) -> Task:
    """The task, with 1,600 states. With `state_based`, the pickup's discount goes on every step that ends as one might.

    >>> large_taxi()
    Task(1,600 states, 4,592 rows, discount from 0.1 to 0.99)
    """

    def gamma(cab: Cab, action: str, after: Cab) -> float:
        at_a_source = MAP.labels.get((after.row, after.column)) not in (None, after.destination)
        ends = after.passenger == "aboard" and at_a_source if state_based else action == "pick up"
        return pickup_discount if ends else discount

    return Task(_world(), reward=lambda cab, action, after: -(action in MOVES) - turn_cost(cab, action), discount=gamma)


class Shift(NamedTuple):
    pickups: float
    deliveries: float
    turn_cost: float


def taxi_shift(policy: Policy, steps: int = 100) -> Shift:
    """What a policy for the large taxi does in `steps` steps: exact expectations, with no discount."""
    counts = [
        lambda cab, action, after: action == "pick up",
        lambda cab, action, after: action == "drop off",
        turn_cost,
    ]
    return Shift(*(float(n_step_values(Task(_world(), reward=c, discount=1), policy, steps)[-1]) for c in counts))
