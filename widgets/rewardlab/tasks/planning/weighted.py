"""Planning for a weighted sum of several objectives, judged at the start. Fronts and constraints are built on it.

With a discount of 1, a policy counts only if it has a value in every objective: it must end, or rest in a loop that
pays nothing in any of them. What happens in states that the start cannot reach does not matter.
"""

from typing import NamedTuple

import numpy as np

from rewardlab.rounding import EPSILON, ROUNDING, cancelled
from rewardlab.tasks.dynamics import Flags, Floats, Indices
from rewardlab.tasks.endings import EndlessLoopError
from rewardlab.tasks.graphs import reachable, without_rows
from rewardlab.tasks.planning.bellman import Bellman
from rewardlab.tasks.planning.improvement import Plan, best_choices
from rewardlab.tasks.planning.linear import ConvergenceError, Series, accumulate
from rewardlab.tasks.planning.occupancies import payoffs
from rewardlab.tasks.planning.solver import best_plan
from rewardlab.tasks.policies import Choices
from rewardlab.tasks.task import Task

MAX_HORIZON = 1e9
"""Over more discounted steps than this, rounding would reach the sixth digit of a value."""


class Point(NamedTuple):
    """A deterministic policy, as the `choices` that it makes in the world, and its discounted `visits` to each.

    For each objective it has a start value, the `size` of that value if nothing cancelled, and its rounding `error`.
    `resting` is its chance of coming to rest in each state.
    """

    choices: Indices
    visits: Floats
    values: Floats
    size: Floats
    error: Floats
    resting: Floats


class WeightedPlanner:
    """The choices of a task that a policy with a value may make, in `bellman`, and their `payoff` in each objective."""

    def __init__(self, task: Task) -> None:
        self.world, self._payoff = task.world, payoffs(task)
        pays = np.asarray(self._payoff.any(axis=0))
        bellman = Bellman(task.replace(reward=pays[task.world.choice])).with_rests()
        usable = np.full(len(bellman.state), True) if bellman.discounted else bellman.can_end()
        stuck = np.flatnonzero((np.bincount(bellman.state, usable) == 0) & (self.world.start > 0))
        if len(stuck):
            raise EndlessLoopError(
                f"From state {self.world.states[stuck[0]]!r}, every policy may stay for ever in a loop with no "
                "discount, collecting reward. Give one of those steps a discount below 1."
            )
        self._keep(bellman, usable)

    def _keep(self, bellman: Bellman, kept: Flags) -> None:
        if not bellman.discounted:
            kept = kept & reachable(bellman.steps(kept), self.world.start > 0)[bellman.state]
        self.bellman = bellman.keeping(kept)
        self.payoff = self._payoff[:, self.bellman.choices] * (self.bellman.size > 0)

    def _weighted(self, weights: Floats, resting: Floats | None = None) -> Bellman:
        rests = (
            np.zeros(len(self.bellman.state)) if resting is None else resting[self.bellman.state] * self.bellman.rests
        )
        return self.bellman.paying(weights @ self.payoff + rests, abs(weights) @ abs(self.payoff) + abs(rests))

    def plan(self, weights: Floats, resting: Floats | None = None, method: str = "policy iteration") -> Plan:
        """The best plan for the weighted sum of the objectives, when coming to rest in a state pays `resting`."""
        return best_plan(self._weighted(weights, resting), method)

    def keep_the_best(self, weights: Floats) -> Point:
        """From now on allow only the choices that are best for these weights, and give one policy made of them."""
        plan = self.plan(weights)
        point, kept = self.point(plan.chosen), best_choices(self._weighted(weights), plan)
        self._keep(self.bellman, kept)
        return point

    def point(self, chosen: Indices) -> Point:
        """What comes of making the `chosen` choices of `bellman` from the start."""
        matrix = self.bellman.matrix[chosen]
        if not self.bellman.discounted:  # it may loop in states that it never reaches
            matrix = without_rows(matrix, ~reachable(matrix, self.world.start > 0))
        return self._point(chosen, accumulate(matrix.T.tocsr(), self.world.start))

    def lap(self, loop: Indices) -> Point:
        """What comes of going once round an endless `loop` of choices, from its first state and back."""
        chosen = self.bellman.first.copy()
        states = self.bellman.state[loop]
        chosen[states] = loop
        is_home = np.arange(len(chosen)) == states[0]
        outside = ~np.isin(np.arange(len(chosen)), states)
        arriving = without_rows(self.bellman.matrix[chosen], outside).T.tocsr()
        return self._point(chosen, accumulate(without_rows(arriving, is_home), is_home.astype(float)))

    def _point(self, chosen: Indices, visits: Floats) -> Point:
        horizon = visits.sum()
        if not 0 < horizon <= MAX_HORIZON:
            raise ConvergenceError(
                f"A policy lasts for over {MAX_HORIZON:.0e} discounted steps, so rounding would decide its values. "
                "Take a discount further from 1."
            )
        payoff = self.payoff[:, chosen]
        size = abs(payoff) @ visits
        error = (ROUNDING + 4 * EPSILON * horizon) * size
        resting = visits * self.bellman.rests[chosen]
        return Point(self.bellman.choices[chosen], visits, cancelled(payoff @ visits, size), size, error, resting)

    def state_values(self, chosen: Indices) -> Floats:
        """States × objectives: the values of making the `chosen` choices."""
        series = Series(self.bellman.matrix[chosen])
        return np.array([series.sum(reward) for reward in self.payoff[:, chosen]]).T

    def policy(self, point: Point) -> Choices:
        return Choices(self.world, point.choices)
