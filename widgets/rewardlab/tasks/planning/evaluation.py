"""The value of a policy: v = r_π + P_γ v (White 2017).

Where the policy loops for ever with no discount, the equation has no single solution. If the loop pays nothing, its
value is 0. Otherwise it has no value, and that is an error.
"""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from rewardlab.arithmetic import show
from rewardlab.rounding import EPSILON, cancelled
from rewardlab.tasks.dynamics import Dynamics, Flags, Floats
from rewardlab.tasks.endings import EndlessLoopError, describe_loop
from rewardlab.tasks.graphs import closed_classes, without_rows
from rewardlab.tasks.planning.linear import ConvergenceError, Series
from rewardlab.tasks.policies import Chain, Policy
from rewardlab.tasks.task import Task

TOLERANCE = 1e-9


@dataclass(frozen=True, repr=False, eq=False)
class Solution:
    """A policy with its `values`, in the order of the task's states. None is off by more than `error_bound`."""

    values: Floats
    start_value: float
    policy: Policy
    error_bound: float

    def __repr__(self) -> str:
        return (
            f"Solution(start value {show(self.start_value, 4)}, "
            f"{len(self.values):,} state{'s' * (len(self.values) > 1)})"
        )


def evaluate(task: Task, policy: Policy, tolerance: float = TOLERANCE) -> Solution:
    """The values of `policy`, each within `tolerance` times the largest value, or else a `ConvergenceError`.

    >>> forever = Task(Dynamics([("rank", "wait", "rank", 1)], start={"rank": 1}), reward=1, discount=0.99)
    >>> evaluate(forever, {"rank": "wait"})
    Solution(start value 100.0000, 1 state)
    """
    chain = Chain(task.world, policy)
    reward = cancelled(chain.expect(task.reward), chain.expect(abs(task.reward)))
    values, error = chain_values(task.world, chain.matrix(task.discount), reward, chain.expect(task.discount < 1) > 0)
    return certified(task, values, policy, error, tolerance)


def chain_values(world: Dynamics, matrix: sparse.csr_array, reward: Floats, leaks: Flags) -> tuple[Floats, float]:
    """The solution of v = reward + matrix·v, and a bound on its error.

    A state `leaks` if its step may be discounted.
    """
    if not leaks.all():
        loop = closed_classes(matrix, leaks)
        for state in np.flatnonzero((loop >= 0) & (reward != 0)):
            raise EndlessLoopError(f"{describe_loop(world, loop == loop[state])}, collecting reward. It has no value.")
        matrix = without_rows(matrix, loop >= 0)
    series = Series(matrix)
    values = series.sum(reward)
    return values, series.bound(abs(reward + matrix @ values - values) + 2 * EPSILON * abs(values))


def certified(task: Task, values: Floats, policy: Policy, error: float, tolerance: float) -> Solution:
    if not error <= tolerance * (largest := abs(values).max()) < np.inf:
        raise ConvergenceError(
            f"The values, as large as {largest:.3g}, are only sure to within {error:.3g}, and the relative tolerance "
            f"is {tolerance:g}. Discounts very near 1 magnify rounding. Pass a larger tolerance."
        )
    return Solution(values, float(task.world.start @ values), policy, error)
