"""Policy evaluation: the solution of v = r_π + P_γ v (White 2017)."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from rewardlab.arithmetic import ConvergenceError, Number, as_float, counted, show
from rewardlab.progress import shows_progress
from rewardlab.rounding import EPSILON
from rewardlab.tasks.chains import Chain
from rewardlab.tasks.dynamics import Flags, Floats, State
from rewardlab.tasks.endings import classify, expected_reward
from rewardlab.tasks.planning.linear import Series
from rewardlab.tasks.policies import Policy, mixture_parts
from rewardlab.tasks.task import Task

TOLERANCE = 1e-9
"""The relative accuracy of values, by default. Rounding allows it up to a horizon of about a million steps."""


@dataclass(frozen=True, repr=False, eq=False)
class Solution:
    """A policy with its values, as `evaluate`, `solve`, `value_iteration` and `policy_iteration` give it.

    Attributes
    ----------
    values : array of shape (states,)
        v(s), in the order of `states`. It is NaN for a state that has no value, because it pays for ever with no
        discount.
    start_value : float
        Σ start(s) v(s).
    policy : mapping
        {state: action}, from a solver. From `evaluate`, it is the policy as it was given.
    error_bound : float
        No value is off by more than this.
    states : tuple
        The task's states.
    """

    values: Floats
    start_value: float
    policy: Any
    error_bound: float
    states: tuple[State, ...] = ()

    def __repr__(self) -> str:
        states = counted(len(self.values), "state")
        without_value = np.isnan(self.values).sum()
        if without_value:
            states += f", {without_value:,} with no value"
        return f"Solution(start value {show(self.start_value, 4)}, {states})"


class Evaluation(NamedTuple):
    """A policy's `values`, and a bound on their `error`."""

    values: Floats
    error: float


@shows_progress("Evaluating the policy")
def evaluate(task: Task, policy: Policy, tolerance: Number = TOLERANCE) -> Solution:
    """The value of a policy in every state.

    v(s) = Σ π(a | s) Pr(s′ | s, a) [r(s, a, s′) + γ(s, a, s′) v(s′)]

    With a discount of 1, a loop that pays nothing has the value 0. A state that may come to a loop which pays for ever
    has no value. That is an error if the start is such a state, and otherwise the state's value is NaN.

    Parameters
    ----------
    task : Task
    policy : mapping, array or mixture
        {state: action}, {state: {action: probability}}, an array of shape (states,) with positions in
        `task.world.actions`, an array of probabilities of shape (states, actions), or a list of (weight, policy).
    tolerance : number
        Each value must be sure to within this part of the largest value.

    Returns
    -------
    Solution

    Raises
    ------
    EndlessLoopError
        If the start has no value.
    ConvergenceError
        If rounding does not allow the tolerance.

    Examples
    --------
    >>> from rewardlab import Dynamics
    >>> forever = Task(Dynamics([("rank", "wait", "rank", 1)], start={"rank": 1}), reward=1, discount=0.99)
    >>> evaluate(forever, {"rank": "wait"})
    Solution(start value 100.0000, 1 state)
    """
    tolerance = read_tolerance(tolerance)
    values = np.zeros(len(task.states))
    error = 0.0
    for weight, part in mixture_parts(policy):
        evaluation = policy_values(task, part)
        require_accuracy(evaluation, tolerance)
        values += float(weight) * evaluation.values
        error += float(weight) * evaluation.error
    return solution(task, Evaluation(values, error), policy)


def policy_values(task: Task, policy: Any, needed: Flags | None = None) -> Evaluation:
    """The values of one stationary policy, however inaccurate rounding makes them.

    The `needed` states must have a value. By default they are those of the start.
    """
    chain = Chain(task.world, policy)
    reward = expected_reward(chain, task.reward)
    if task.discount[chain.rows].max() < 1:  # then every state ends
        return _solved(chain.matrix(task.discount, merged=False), reward)

    endings = classify(chain, task.discount, pays=reward != 0)
    endings.require_values(task.world, task.world.start > 0 if needed is None else needed)
    reward[endings.paying] = 0
    evaluation = _solved(endings.ending_matrix, reward)
    evaluation.values[endings.paying] = np.nan
    return evaluation


def _solved(matrix: sparse.csr_array, reward: Floats) -> Evaluation:
    """The solution of v = reward + matrix · v, with a bound on its error."""
    series = Series(matrix)
    values = series.sum(reward)
    residual = abs(reward + matrix @ values - values)
    return Evaluation(values, series.bound(residual + 2 * EPSILON * abs(values)))


def read_tolerance(tolerance: Number) -> float:
    """A relative tolerance, as a float above 0."""
    number = as_float(tolerance, "The tolerance")
    if not number > 0:
        raise ValueError(f"The tolerance is {tolerance}, and must be more than 0.")
    return number


def require_accuracy(evaluation: Evaluation, tolerance: float) -> None:
    """Raise `ConvergenceError` unless the error is at most `tolerance` times the largest value."""
    largest = np.fmax.reduce(abs(evaluation.values))  # fmax passes over NaN
    if not evaluation.error <= tolerance * largest < np.inf:
        raise ConvergenceError(
            f"The values, as large as {largest:.3g}, are only sure to within {evaluation.error:.3g}, and the relative "
            f"tolerance is {tolerance:g}. Discounts very near 1 magnify rounding. Pass a larger tolerance."
        )


def solution(task: Task, evaluation: Evaluation, policy: Policy) -> Solution:
    """The result that readers see."""
    start = task.world.start
    start_value = float(start @ np.where(start > 0, evaluation.values, 0))
    return Solution(evaluation.values, start_value, policy, evaluation.error, task.states)
