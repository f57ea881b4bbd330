"""Where a policy spends its time, and what it earns there: over n steps, discounted, and in the long run.

Long-run figures are averages over time, so they exist for periodic chains too, and for chains with several closed
classes.
"""

from dataclasses import dataclass

import numpy as np

from rewardlab.arithmetic import show
from rewardlab.tasks.dynamics import Dynamics, Floats, State
from rewardlab.tasks.graphs import closed_classes, reachable, without_rows
from rewardlab.tasks.planning.linear import ConvergenceError, accumulate, horizon
from rewardlab.tasks.policies import Chain, Policy
from rewardlab.tasks.task import Task

MAX_WAIT = 1e12


class _Classes:
    """The closed classes of a chain. Each has one `anchor` state, at which the chain is cut open to solve for it."""

    def __init__(self, chain: Chain) -> None:
        self.matrix = chain.matrix()
        label = closed_classes(self.matrix)
        self.recurrent, self.label = label >= 0, label[label >= 0]
        # A rarely visited anchor would magnify rounding, so take the commonest state of a million steps or so.
        common = accumulate((1 - 1e-6) * self.matrix.T.tocsr(), self.recurrent.astype(float))
        order = np.flatnonzero(self.recurrent)[np.argsort(-common[self.recurrent], kind="stable")]
        self.anchors = order[np.unique(label[order], return_index=True)[1]]
        self.is_anchor = np.isin(np.arange(len(label)), self.anchors)
        self.cut = without_rows(self.matrix, self.is_anchor)
        if horizon(self.cut) > MAX_WAIT:
            raise ConvergenceError(
                f"This policy takes over {MAX_WAIT:.0e} steps to get from one part of the world to another, "
                "so rounding would decide its long run."
            )
        visits = accumulate(self.cut.T.tocsr(), self.matrix.T @ self.is_anchor.astype(float))[self.recurrent]
        self.share = visits / np.bincount(self.label, visits)[self.label]  # of its own class's time

    def mean(self, values: Floats) -> Floats:
        """From each state, the long-run mean of `values`."""
        at_anchors = np.zeros(len(values))
        at_anchors[self.anchors] = np.bincount(self.label, self.share * values[self.recurrent])
        return accumulate(self.cut, at_anchors)


def stationary_distribution(world: Dynamics, policy: Policy) -> Floats:
    """The long-run share of time in each state, from the world's start.

    >>> swing = Dynamics([("in", "go", "a", 1), ("a", "go", "b", 1), ("b", "go", "a", 1)], start={"in": 1})
    >>> stationary_distribution(swing, {})
    array([0. , 0.5, 0.5])
    """
    classes, d = _Classes(Chain(world, policy)), np.zeros(len(world.states))
    arrivals = accumulate(classes.cut.T.tocsr(), world.start)[classes.anchors]
    d[classes.recurrent] = classes.share * arrivals[classes.label]
    d = np.where(reachable(classes.matrix, world.start > 0), d.clip(0), 0)
    return np.asarray(d / d.sum())


@dataclass(frozen=True, repr=False, eq=False)
class LongRun:
    """With no discount, n steps from a state earn about n·`gain` + `bias`.

    The `start_` figures average over the start.
    """

    gain: Floats
    bias: Floats
    start_gain: float
    start_bias: float
    states: tuple[State, ...] = ()

    def __repr__(self) -> str:
        return f"LongRun(gain {show(self.start_gain, 4)}, bias {show(self.start_bias, 4)})"


def average_reward(task: Task, policy: Policy) -> LongRun:
    """The reward per step in the long run, and the bias. The task's discount plays no part.

    >>> swing = Dynamics([("a", "go", "b", 1), ("b", "go", "a", 1)], start={"a": 1})
    >>> average_reward(Task(swing, reward=[2, 0], discount=1), {})
    LongRun(gain 1.0000, bias 0.5000)
    """
    chain = Chain(task.world, policy)
    classes, reward = _Classes(chain), chain.expect(task.reward)
    gain = classes.mean(reward)
    relative = accumulate(classes.cut, (reward - gain) * ~classes.is_anchor)
    bias = relative - classes.mean(relative)
    return LongRun(gain, bias, float(task.world.start @ gain), float(task.world.start @ bias), task.states)


def n_step_values(task: Task, policy: Policy, steps: int) -> Floats:
    """V₀, V₁, …: the expected discounted reward from the start, for up to `steps` steps."""
    if steps < 0:
        raise ValueError(f"The number of steps is {steps}, and cannot be negative.")
    chain = Chain(task.world, policy)
    forward, reward = chain.matrix(task.discount).T.tocsr(), chain.expect(task.reward)
    weight, values = task.world.start, np.zeros(steps + 1)
    for n in range(steps):
        values[n + 1], weight = values[n] + weight @ reward, forward @ weight
    return values
