"""Planning for a weighted sum of the objectives, judged at the start. Fronts and constraints are built on it.

With a discount of 1, a policy counts only if it has a value in every objective: it must end, or rest in a loop that
pays nothing in any of them.
"""

from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np

from rewardlab.arithmetic import ConvergenceError
from rewardlab.progress import counting
from rewardlab.rounding import EPSILON, ROUNDING, cancelled
from rewardlab.tasks.dynamics import Flags, Floats, Indices
from rewardlab.tasks.endings import safe_choices, state_graph
from rewardlab.tasks.graphs import reachable, without_rows
from rewardlab.tasks.planning.bellman import Bellman
from rewardlab.tasks.planning.distant_goals import steer_from_afar
from rewardlab.tasks.planning.factors import is_narrow
from rewardlab.tasks.planning.improvement import Plan, best_choices, improve
from rewardlab.tasks.planning.linear import Series, accumulate
from rewardlab.tasks.planning.occupancies import payoffs
from rewardlab.tasks.planning.solver import best_plan
from rewardlab.tasks.planning.undiscounted import traps, unbounded_states
from rewardlab.tasks.policies import Choices
from rewardlab.tasks.task import Task

MAX_HORIZON = 1e9
"""Over more discounted steps than this, rounding would reach the sixth digit of a value."""

FEW_STATES = 64
"""Up to this many states, a plan is as quick from nothing. Its ties are then broken as `solve` breaks them."""

SHORT_HORIZON = 0.99
"""With discounts of at most this, sweeps from nothing are quicker than the linear solves that improve a policy."""


class Point(NamedTuple):
    """A deterministic policy, and where it lies in the space of the objectives.

    Attributes
    ----------
    chosen, choices : arrays of shape (states,)
        The choice that it makes in each state, by its position in the planner's `bellman` and by its number in the MDP.
    visits : array of shape (states,)
        Its discounted visits to each state.
    values, size, error : arrays of shape (objectives,)
        Its start values, what they would be if nothing cancelled, and their rounding errors.
    resting : array of shape (states,)
        Its chance of coming to rest in each state.
    """

    chosen: Indices
    choices: Indices
    visits: Floats
    values: Floats
    size: Floats
    error: Floats
    resting: Floats


def best_for(weights: Floats, points: Sequence[Point]) -> Point:
    """The point with the highest weighted value."""
    return points[int((np.array([point.values for point in points]) @ weights).argmax())]


class WeightedPlanner:
    """The choices of a task that a policy with a value may make, in `bellman`, and their `payoff` in each objective."""

    def __init__(self, task: Task) -> None:
        self.task = task
        self.world = task.world
        self._payoff = payoffs(task)
        pays = np.asarray(self._payoff.any(axis=0))
        bellman = Bellman(task.replace(reward=pays[task.world.choice])).with_rests()
        if bellman.discounted:
            self._keep(bellman, np.full(len(bellman.state), True))
        else:
            is_safe = safe_choices(bellman)
            self._refuse_traps_that_gain(bellman, traps(bellman, is_safe))
            self._keep(bellman, is_safe)

    def _refuse_traps_that_gain(self, bellman: Bellman, is_trap: Flags) -> None:
        """A trap can simply be avoided only if staying in it is a loss, or nothing, in every objective."""
        if is_trap.any():
            for payoff in self._payoff[:, bellman.choices]:
                unbounded_states(bellman.paying(payoff, abs(payoff)), is_trap, searched=is_trap)

    def _keep(self, bellman: Bellman, kept: Flags) -> None:
        if not bellman.discounted:  # a loop that the start cannot reach must not stop us
            is_reached = reachable(state_graph(bellman, kept), self.world.start > 0)
            kept = kept & is_reached[bellman.state]
        self.bellman = bellman.keeping(kept)
        self.payoff = np.where(self.bellman.size > 0, self._payoff[:, self.bellman.choices], 0)

    def weighted(self, weights: Floats, resting: Floats | None = None) -> Bellman:
        """The choices, paying the weighted sum of the objectives. Coming to rest in a state pays `resting`."""
        reward = weights @ self.payoff
        size = abs(weights) @ abs(self.payoff)
        if resting is not None:
            for_resting = np.where(self.bellman.rests, resting[self.bellman.state], 0)
            reward += for_resting
            size += abs(for_resting)
        return self.bellman.paying(reward, size)

    def plan(self, weights: Floats) -> Plan:
        """The optimal plan for the weighted sum of the objectives, with values that are exact up to rounding."""
        return best_plan(self.weighted(weights), "policy iteration")

    def optimum(self, weights: Floats, known: Sequence[Point] = (), resting: Floats | None = None) -> Point:
        """The point of an optimal plan for the weighted sum, when coming to rest in a state pays `resting`.

        `known` lists earlier optima, the best of which is likely to need only a few changes.
        """
        bellman = self.weighted(weights, resting)
        if known and self._needs_linear_solves:
            chosen = steer_from_afar(bellman, improve(bellman, best_for(weights, known).chosen))
        else:
            chosen = best_plan(bellman).chosen
        same = next((point for point in known if np.array_equal(point.chosen, chosen)), None)
        return same or self.point(chosen)

    @property
    def is_large(self) -> bool:
        """Whether plans take long enough that it pays to save work on them."""
        return len(self.bellman.first) > FEW_STATES

    @cached_property
    def mixes_slowly(self) -> bool:
        """Whether steps are short, as on a grid, so that a sweep carries news only a little way."""
        return is_narrow(state_graph(self.bellman))

    @property
    def _needs_linear_solves(self) -> bool:
        """Whether a plan takes them in any case, so that it pays to begin from a good policy."""
        if not self.is_large:
            return False
        has_a_long_horizon = self.bellman.expected_discount.max() > SHORT_HORIZON
        return not self.bellman.discounted or bool(has_a_long_horizon and self.mixes_slowly)

    def extremes(self) -> list[Point]:
        """An optimum for each objective by itself."""
        return [self.optimum(weights) for weights in counting(np.eye(len(self.payoff)), "objectives")]

    def keep_the_best(self, weights: Floats) -> None:
        """From now on allow only the choices that are optimal for these weights. Earlier points are then no guide."""
        self._keep(self.bellman, best_choices(self.weighted(weights), self.plan(weights)))

    @property
    def has_one_policy(self) -> bool:
        """Whether no state has a choice left."""
        return len(self.bellman.state) == len(self.bellman.first)

    def point(self, chosen: Indices) -> Point:
        """What comes of making the `chosen` choices of `bellman` from the start."""
        matrix = self.bellman.matrix[chosen]
        if not self.bellman.discounted:  # it may loop in states that it never reaches
            matrix = without_rows(matrix, ~reachable(matrix, self.world.start > 0))
        return self.visiting(chosen, accumulate(matrix.T.tocsr(), self.world.start))

    def lap(self, loop: Indices) -> Point:
        """What comes of going once round an endless `loop` of choices, from its first state and back."""
        states = self.bellman.state[loop]
        chosen = self.bellman.first.copy()
        chosen[states] = loop
        every_state = np.arange(len(chosen))
        is_home = every_state == states[0]
        steps = without_rows(self.bellman.matrix[chosen], ~np.isin(every_state, states))
        arrivals_away_from_home = without_rows(steps.T.tocsr(), is_home)
        return self.visiting(chosen, accumulate(arrivals_away_from_home, is_home.astype(float)))

    def visiting(self, chosen: Indices, visits: Floats) -> Point:
        """The point of the `chosen` choices, given their discounted `visits`."""
        horizon = visits.sum()
        if not 0 < horizon <= MAX_HORIZON:
            raise ConvergenceError(
                f"A policy lasts for over {MAX_HORIZON:.0e} discounted steps, so rounding would decide its values. "
                "Take a discount further from 1."
            )
        payoff = self.payoff[:, chosen]
        size = abs(payoff) @ visits
        return Point(
            chosen=chosen,
            choices=self.bellman.choices[chosen],
            visits=visits,
            values=cancelled(payoff @ visits, size),
            size=size,
            error=(ROUNDING + 4 * EPSILON * horizon) * size,
            resting=visits * self.bellman.rests[chosen],
        )

    def state_values(self, chosen: Indices) -> Floats:
        """States × objectives: the values of making the `chosen` choices."""
        series = Series(self.bellman.matrix[chosen])
        return np.array([series.sum(reward) for reward in self.payoff[:, chosen]]).T

    def policy(self, point: Point) -> Choices:
        """The point's policy, as {state: action}."""
        return Choices(self.world, point.choices)
