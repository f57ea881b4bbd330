"""Drawing experience from a world: one step, or a whole trajectory. Nothing here learns.

A step is one row of the world's table. The row gives the action and the next state, and a task gives its reward and
its discount. Every draw uses one uniform random number, so a seed fixes a trajectory.
"""

from bisect import bisect
from typing import NamedTuple

import numpy as np

from rewardlab.tasks.dynamics import Dynamics, Floats, Indices


class Distribution(NamedTuple):
    """The `outcomes` that can happen, and the `thresholds` that cut [0, 1) into one interval for each."""

    outcomes: list[int]
    thresholds: list[float]

    @classmethod
    def of(cls, outcomes: Indices, probabilities: Floats) -> "Distribution":
        """The distribution that gives each of the `outcomes` its probability."""
        is_possible = probabilities > 0
        cumulative = np.cumsum(probabilities[is_possible])
        return cls(outcomes[is_possible].tolist(), cumulative[:-1].tolist())

    def draw(self, uniform: float) -> int:
        """The outcome whose interval holds the random number `uniform`.

        This is many times faster than NumPy's `choice`, which checks and sums the probabilities at every call.

        >>> coin = Distribution.of(np.array([7, 8]), np.array([0.25, 0.75]))
        >>> coin.draw(0.2), coin.draw(0.3)
        (7, 8)
        """
        return self.outcomes[bisect(self.thresholds, uniform)]


class StepSampler:
    """Draws one row of a world from a group of rows, such as those of one state and one action.

    `group` gives each row's group, and `probability` gives its probability within that group.
    """

    def __init__(self, group: Indices, probability: Floats) -> None:
        self._probability = probability
        self._sorted_rows = np.argsort(group, kind="stable")
        self._bounds = np.concatenate([[0], np.cumsum(np.bincount(group))])
        self._distributions: dict[int, Distribution] = {}

    @classmethod
    def by_choice(cls, world: Dynamics) -> "StepSampler":
        """The sampler of Pr(s′ | s, a). A group is a choice: a state with an action that is available there."""
        return cls(world.choice, world.probability)

    def distribution(self, group: int) -> Distribution:
        """The distribution over the rows of `group`. It is built on first use, since a large world has many."""
        if group not in self._distributions:
            rows = self._sorted_rows[self._bounds[group] : self._bounds[group + 1]]
            self._distributions[group] = Distribution.of(rows, self._probability[rows])
        return self._distributions[group]

    def draw(self, group: int, uniform: float) -> int:
        """The row of `group` that the random number `uniform` picks."""
        return self.distribution(group).draw(uniform)


def start_distribution(world: Dynamics) -> Distribution:
    """The distribution of the position of the first state."""
    return Distribution.of(np.arange(len(world.states)), world.start)
