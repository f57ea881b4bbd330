"""Where a policy spends its time, and what it earns there, over n steps and in the long run.

Long-run figures are averages over time, so they exist for periodic chains too, and for chains with several closed
classes.
"""

from dataclasses import dataclass

import numpy as np

from rewardlab.arithmetic import ConvergenceError, show
from rewardlab.progress import counting, shows_progress
from rewardlab.tasks.chains import Chain
from rewardlab.tasks.dynamics import Dynamics, Floats, Indices, State
from rewardlab.tasks.graphs import closed_classes, reachable, without_rows
from rewardlab.tasks.planning.linear import Series, accumulate
from rewardlab.tasks.policies import Policy, mean_over_mixture
from rewardlab.tasks.task import Task

MAX_WAIT = 1e12
"""If a chain takes more steps than this to get about, rounding leaves under four digits of its long run."""

FORGETTING = 1e-6
"""With a discount of 1 less this, visits are counted over about a million steps, to see which states are common."""


class _RecurrentClasses:
    """The closed classes of a chain, in which it spends the long run.

    The equation d = Pᵀd has no single solution. So each class gets one *anchor* state, at which the chain is cut
    open. A state's share of the long run is then proportional to its visits between two visits to the anchor.
    """

    def __init__(self, chain: Chain) -> None:
        self.matrix = chain.matrix()
        numbers = closed_classes(self.matrix)
        self.is_recurrent = numbers >= 0
        self.class_of = numbers[self.is_recurrent]
        self.anchors = self._commonest_states(numbers)
        self.is_anchor = np.isin(np.arange(len(numbers)), self.anchors)
        cut = without_rows(self.matrix, self.is_anchor)
        self.until_anchor = Series(cut)
        self._visits = Series(cut.T.tocsr())
        if self.until_anchor.bound(np.ones(len(numbers))) > MAX_WAIT:
            raise ConvergenceError(
                f"This policy takes over {MAX_WAIT:.0e} steps to get from one part of the MDP to another, "
                "so rounding would decide its long run."
            )
        first_step = self.matrix.T @ self.is_anchor.astype(float)
        visits = self._visits.sum(first_step)[self.is_recurrent]
        self.share_of_class = visits / np.bincount(self.class_of, visits)[self.class_of]

    def _commonest_states(self, numbers: Indices) -> Indices:
        """One state of each class. A rarely visited anchor would magnify rounding, so it is a common one."""
        visits = accumulate((1 - FORGETTING) * self.matrix.T.tocsr(), self.is_recurrent.astype(float))
        recurrent = np.flatnonzero(self.is_recurrent)
        commonest_first = recurrent[np.argsort(-visits[recurrent], kind="stable")]
        _, first_of_each_class = np.unique(numbers[commonest_first], return_index=True)
        return commonest_first[first_of_each_class]

    def mean(self, values: Floats) -> Floats:
        """From each state, the long-run mean of `values`."""
        by_class = np.bincount(self.class_of, self.share_of_class * values[self.is_recurrent])
        if len(self.anchors) == 1:
            return np.full(len(values), by_class[0])
        at_anchors = np.zeros(len(values))
        at_anchors[self.anchors] = by_class
        return self.until_anchor.sum(at_anchors)

    def distribution(self, start: Floats) -> Floats:
        """The long-run share of time in each state, from the distribution `start`."""
        chance_of_class = self._visits.sum(start)[self.anchors] if len(self.anchors) > 1 else np.ones(1)
        shares = np.zeros(len(start))
        shares[self.is_recurrent] = self.share_of_class * chance_of_class[self.class_of]
        shares = np.where(reachable(self.matrix, start > 0), shares.clip(0), 0)
        return np.asarray(shares / shares.sum())


@shows_progress("Finding the long run")
def stationary_distribution(world: Dynamics, policy: Policy) -> Floats:
    """The long-run share of time in each state, from the MDP's start.

    d(s) = the limit of (1/n) Σ Pr(Sₜ = s) over t < n. It satisfies d = P_πᵀ d.

    Parameters
    ----------
    world : Dynamics
    policy : mapping, array or mixture
        As for `evaluate`.

    Returns
    -------
    array of shape (states,)

    Raises
    ------
    ConvergenceError
        If the policy moves between parts of the MDP so rarely that rounding would decide the answer.

    Examples
    --------
    >>> swing = Dynamics([("in", "go", "a", 1), ("a", "go", "b", 1), ("b", "go", "a", 1)], start={"in": 1})
    >>> stationary_distribution(swing, {})
    array([0. , 0.5, 0.5])
    """
    return mean_over_mixture(policy, lambda part: _RecurrentClasses(Chain(world, part)).distribution(world.start))


@dataclass(frozen=True, repr=False, eq=False)
class LongRun:
    """What `average_reward` gives. With no discount, n steps from a state earn about n·gain + bias.

    Attributes
    ----------
    gain : array of shape (states,)
        The reward per step in the long run.
    bias : array of shape (states,)
        The total by which the early steps earn more than that.
    start_gain, start_bias : float
        Their means over the start.
    states : tuple
        The task's states.
    """

    gain: Floats
    bias: Floats
    start_gain: float
    start_bias: float
    states: tuple[State, ...] = ()

    def __repr__(self) -> str:
        return f"LongRun(gain {show(self.start_gain, 4)}, bias {show(self.start_bias, 4)})"


@shows_progress("Finding the long run")
def average_reward(task: Task, policy: Policy) -> LongRun:
    """The reward per step in the long run, which is the gain g, and the bias h. The task's discount plays no part.

    g + h = r_π + P_π h, where the long-run mean of h is 0.

    Parameters
    ----------
    task : Task
    policy : mapping, array or mixture
        As for `evaluate`.

    Returns
    -------
    LongRun

    Raises
    ------
    ConvergenceError
        If the policy moves between parts of the MDP so rarely that rounding would decide the answer.

    Examples
    --------
    >>> swing = Dynamics([("a", "go", "b", 1), ("b", "go", "a", 1)], start={"a": 1})
    >>> average_reward(Task(swing, reward=[2, 0], discount=1), {})
    LongRun(gain 1.0000, bias 0.5000)
    """

    def gain_and_bias(part: Policy) -> Floats:
        chain = Chain(task.world, part)
        classes = _RecurrentClasses(chain)
        reward = chain.expect(task.reward)
        gain = classes.mean(reward)
        relative_to_anchors = classes.until_anchor.sum(np.where(classes.is_anchor, 0, reward - gain))
        bias = relative_to_anchors - classes.mean(relative_to_anchors)
        return np.array([gain, bias])

    gain, bias = mean_over_mixture(policy, gain_and_bias)
    start = task.world.start
    return LongRun(gain, bias, float(start @ gain), float(start @ bias), task.states)


@shows_progress("Following the policy")
def n_step_values(task: Task, policy: Policy, steps: int) -> Floats:
    """The expected discounted reward from the start, over 0 steps, 1 step, and so on.

    Vₙ = Σ startᵀ P_γᵗ r_π over t < n

    Parameters
    ----------
    task : Task
    policy : mapping, array or mixture
        As for `evaluate`.
    steps : int
        The largest n.

    Returns
    -------
    array of shape (steps + 1,)

    Raises
    ------
    ValueError
        If `steps` is negative.

    Examples
    --------
    >>> forever = Task(Dynamics([("rank", "wait", "rank", 1)], start={"rank": 1}), reward=1, discount=0.5)
    >>> n_step_values(forever, {}, steps=3)
    array([0.  , 1.  , 1.5 , 1.75])
    """
    if steps < 0:
        raise ValueError(f"The number of steps is {steps}, and cannot be negative.")

    def values_of(part: Policy) -> Floats:
        chain = Chain(task.world, part)
        forward = chain.matrix(task.discount).T.tocsr()
        reward = chain.expect(task.reward)
        weight = task.world.start  # the discounted chance of being in each state
        values = np.zeros(steps + 1)
        for n in counting(range(steps), "steps"):
            values[n + 1] = values[n] + weight @ reward
            weight = forward @ weight
        return values

    return mean_over_mixture(policy, values_of)
