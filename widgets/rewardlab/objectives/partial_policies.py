"""Bounds on what a policy can still achieve, when its actions have been decided in only some states.

The policy earns a known amount until it first arrives in an undecided state. What it can earn from there is bounded by
a set of optimistic vectors for that state. Those sets come from value iteration on sets, starting from the ideal point.
"""

from typing import NamedTuple

import numpy as np
from scipy import sparse

from rewardlab.objectives.orders import undominated
from rewardlab.rounding import ROUNDING
from rewardlab.tasks.dynamics import Floats
from rewardlab.tasks.endings import classify_steps
from rewardlab.tasks.planning.weighted import Point, WeightedPlanner

MAX_SET_SIZE = 200
"""A state keeps its older, looser set if the new one would have more vectors than this. Every bound would be slower."""

MAX_SWEEPS = 60
"""The most sweeps of value iteration on sets. The sets are bounds after every sweep, and later sweeps gain little."""


class PartialPolicy(NamedTuple):
    """The states that are `decided`, and for each one the choice that is `chosen`, as positions in `planner.bellman`.

    The start can reach every decided state. `resting` lists those that are in an endless loop that pays nothing.
    """

    decided: list[int]
    chosen: list[int]
    resting: list[int]


class Bound(NamedTuple):
    """However a partial policy is completed, one of these `vectors` is at least as good in every objective.

    `next_state` is the undecided state that it arrives in most. That is None if it reaches no undecided state, and then
    the one vector is its value.
    """

    vectors: Floats
    next_state: int | None


class Bounds:
    """The bounds of a task's partial policies. `choices` lists what can be chosen in each state.

    Resting is not one of those choices. A policy rests by choosing every step of a loop that pays nothing.
    """

    def __init__(self, planner: WeightedPlanner) -> None:
        bellman = planner.bellman
        self.planner = planner
        self.start = planner.world.start
        self.rewards = planner.payoff.T  # choices × objectives
        self.steps = bellman.matrix.toarray()  # choices × next states: probability times discount
        self.next_states = [set(np.flatnonzero(row).tolist()) for row in self.steps]
        self.choices: list[list[int]] = []
        for state in range(len(self.start)):
            self.choices.append(np.flatnonzero((bellman.state == state) & ~bellman.rests).tolist())

        optimal_values = [planner.plan(weights).values for weights in np.eye(len(planner.payoff))]
        self.ideal = np.array(optimal_values).T  # states × objectives
        self.optimistic_sets = [ideal[None] for ideal in self.ideal]  # for each state: vectors × objectives
        for _ in range(MAX_SWEEPS):
            if not self._sweep():
                break

    def _sweep(self) -> bool:
        """Back up each state's set from those that follow it, and say whether any set changed."""
        has_changed = False
        for state in reversed(range(len(self.start))):
            by_choice = [self.rewards[choice] + self._optimistic(self.steps[choice]) for choice in self.choices[state]]
            vectors = np.vstack(by_choice)
            vectors = vectors[undominated(vectors, ROUNDING * abs(vectors))]
            if len(vectors) <= MAX_SET_SIZE and not np.array_equal(vectors, self.optimistic_sets[state]):
                self.optimistic_sets[state] = vectors
                has_changed = True
        return has_changed

    def _optimistic(self, weights: Floats) -> Floats:
        """Optimistic vectors for the sum of the states' values, with these `weights`.

        To combine every state's set would give too many. So we take the set of the heaviest state, and the ideal point
        of each of the others.
        """
        heaviest = int(weights.argmax())
        other_weights = weights.copy()
        other_weights[heaviest] = 0
        return np.asarray(other_weights @ self.ideal + weights[heaviest] * self.optimistic_sets[heaviest])

    def extended(self, policy: PartialPolicy, state: int, choice: int) -> PartialPolicy | None:
        """The policy with one more state decided. It is None if that makes it pay for ever, so that it has no value."""
        decided = [*policy.decided, state]
        chosen = [*policy.chosen, choice]
        # Any new endless loop goes through this step. Most steps are discounted or lead on, and so can make none.
        if self.planner.bellman.leaks[choice] or not self.next_states[choice].issubset(decided):
            return PartialPolicy(decided, chosen, policy.resting)

        steps = self.steps[chosen]
        steps_within = steps[:, decided]
        leads_on = np.count_nonzero(steps, axis=1) > np.count_nonzero(steps_within, axis=1)
        leaks = self.planner.bellman.leaks[chosen] | leads_on  # to arrive in an undecided state counts as an end
        pays = np.asarray(self.rewards[chosen].any(axis=1))
        endings = classify_steps(sparse.csr_array(steps_within), leaks, pays)
        if endings.paying.any():
            return None
        return PartialPolicy(decided, chosen, resting=np.array(decided)[endings.resting].tolist())

    def of(self, policy: PartialPolicy) -> Bound:
        """The bound of a partial policy."""
        decided = np.array(policy.decided, dtype=np.intp)
        steps = self.steps[policy.chosen]
        if policy.resting:  # nothing more is earned there
            steps[np.isin(decided, policy.resting)] = 0

        # The discounted visits to the decided states solve d = start + Pᵀd, where P holds the steps among them.
        visits = np.linalg.solve(np.eye(len(decided)) - steps[:, decided].T, self.start[decided])
        earned = visits @ self.rewards[policy.chosen]

        is_frontier = (self.start > 0) | steps.any(axis=0)
        is_frontier[decided] = False
        if not is_frontier.any():
            return Bound(earned[None], next_state=None)
        arrivals = self.start + visits @ steps
        arrivals[decided] = 0
        next_state = int(np.where(is_frontier, arrivals, -1).argmax())
        return Bound(earned + self._optimistic(arrivals), next_state)

    def point(self, policy: PartialPolicy, elsewhere: Point) -> Point:
        """The point of a policy that reaches only decided states. In the other states it does as `elsewhere` does."""
        bellman = self.planner.bellman
        chosen = bellman.first_of(bellman.choices == elsewhere.choices[bellman.state])
        chosen[policy.decided] = policy.chosen
        world_choices = bellman.choices[chosen]

        # The planner values a rest as an end. A state's first choice stands for that.
        chosen[policy.resting] = bellman.first[policy.resting]
        return self.planner.point(chosen)._replace(choices=world_choices)
