"""Quick lower bounds on how many paths a stationary policy makes, so that too large a job is refused at once.

Fractions take seconds to reach a limit that these counts, in NumPy's integers, reach in a moment.
"""

from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from rewardlab.arithmetic import exact
from rewardlab.tasks.chains import Chain
from rewardlab.tasks.dynamics import Dynamics, Indices
from rewardlab.tasks.policies import Policy
from rewardlab.tasks.task import Task

WORTH_COUNTING = 100
"""With fewer paths than this, to follow them in fractions takes less time than to count ahead."""

PRIME = 2**31 - 1
"""Fractions are counted by their remainders modulo this. The product of two remainders fits in 64 bits."""

KEY_BASE = 0x5851F42D4C957F2D
"""An odd number with no pattern. A path's numbers are its digits in this base, in one key that may overflow."""


def step_with_too_many_histories(world: Dynamics, policy: Policy, steps: int, limit: int) -> int | None:
    """The first step by which there are sure to be more than `limit` histories, if there is one."""
    rows = np.flatnonzero(Chain(world, policy).flow)
    _, first_of_its_kind = np.unique(_keys([world.choice, world.next_state, world.arrival])[rows], return_index=True)
    leaving = rows_by_state(world, rows[first_of_its_kind])
    branches = np.diff(leaving.indptr)

    states = np.flatnonzero(world.start)  # where each history has come to
    for step in range(1, steps + 1):
        if branches[states].sum() > limit:
            return step
        states = world.next_state[leaving[states].indices]
    return None


def step_with_too_many_returns(task: Task, policy: Policy, steps: int, limit: int) -> int | None:
    """The first step by which more than `limit` unfinished paths are sure to differ, if there is one.

    Paths differ in their state, in the product of their discounts, or in a total. Fractions with different remainders
    are different, so it is enough to follow the remainders.
    """
    world = task.world
    leaving = rows_by_state(world, np.flatnonzero((Chain(world, policy).flow > 0) & (task.discount > 0)))
    paths_at_once = max(1, limit // int(np.diff(leaving.indptr).max(initial=1)))
    rewards = list(task.objectives.values()) or [task.reward]
    numbers = np.column_stack([task.discount, *rewards])
    remainder = cache(_remainder)
    remainders = np.zeros(numbers.shape, dtype=np.int64)
    is_read = np.zeros(len(world), dtype=bool)

    def extended(paths: NDArray[np.int64]) -> NDArray[np.int64]:
        """Each path, followed by each row that it may take."""
        taken = leaving[paths[:, 0]]
        rows = taken.indices
        for row in np.unique(rows[~is_read[rows]]).tolist():
            remainders[row] = [remainder(number) for number in numbers[row].tolist()]
        is_read[rows] = True
        before = paths.repeat(np.diff(taken.indptr), axis=0)
        products = before[:, [1]] * remainders[rows]
        products[:, 1:] += before[:, 2:]
        return np.column_stack([world.next_state[rows], products % PRIME])

    # A path is a line of numbers: its state, the product of its discounts, and its totals.
    paths = np.array([[state, 1] + [0] * len(rewards) for state in np.flatnonzero(world.start)], dtype=np.int64)
    for step in range(1, steps + 1):
        following = paths[:0]
        for begin in range(0, len(paths), paths_at_once):
            following = np.concatenate([following, extended(paths[begin : begin + paths_at_once])])
            _, different = np.unique(_keys(following.T), return_index=True)
            following = following[different]
            if len(following) > limit:
                return step
        paths = following
    return None


def rows_by_state(world: Dynamics, rows: Indices) -> sparse.csr_array:
    """A matrix of states × rows, with an entry for each of the `rows` in the line of the state that it leaves."""
    return sparse.csr_array((np.ones(len(rows)), (world.state[rows], rows)), shape=(len(world.states), len(world)))


def _remainder(number: float) -> int:
    """What stands for a number's fraction in sums and products. No float is read with `PRIME` as a divisor."""
    fraction = exact(number)
    return fraction.numerator * pow(fraction.denominator, -1, PRIME) % PRIME


def _keys(columns: Any) -> NDArray[np.int64]:
    """One integer for each line of the columns. Equal lines have equal keys, and others almost never do."""
    keys = np.zeros(len(columns[0]), dtype=np.int64)
    for column in columns:
        keys = keys * KEY_BASE + column
    return keys
