"""Bounds on what a policy can still achieve, when its actions have been decided in only some states.

The policy earns a known amount until it first arrives in an undecided state. What it can earn from there is bounded by
a set of optimistic vectors for that state. Those sets come from value iteration on sets, starting from the ideal point.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from rewardlab.objectives.orders import undominated
from rewardlab.progress import counting
from rewardlab.rounding import ROUNDING
from rewardlab.tasks.dynamics import Floats, Indices
from rewardlab.tasks.endings import state_graph
from rewardlab.tasks.graphs import reachable
from rewardlab.tasks.planning.weighted import Point, WeightedPlanner

MAX_SET_SIZE = 200
"""A state keeps its older, looser set if the new one would have more vectors than this. Every bound would be slower."""

MAX_SWEEPS = 60
"""The most sweeps of value iteration on sets. The sets are bounds after every sweep, and later sweeps gain little."""

COMPLETE = -1
"""Stands for the next state of a policy that reaches only decided states."""

MAX_ENTRIES = 1_000_000
"""Partial policies are bounded together, in groups whose matrices of steps have about this many entries in all."""


class PartialPolicy(NamedTuple):
    """The choices that are `chosen` so far, each in a state of its own, as positions in `planner.bellman`.

    The start can reach each of those *decided* states. `resting` lists the ones in an endless loop that pays nothing.
    """

    chosen: tuple[int, ...] = ()
    resting: tuple[int, ...] = ()


class Bound(NamedTuple):
    """However one of some partial policies is completed, a vector that it owns is at least as good in every objective.

    Attributes
    ----------
    vectors : array of shape (vectors, objectives)
    owner : array of shape (vectors,)
        The position of each vector's policy.
    next_state : array of shape (policies,)
        The undecided state that each policy arrives in most. That is `COMPLETE` if it reaches none, and then its one
        vector is its value.
    """

    vectors: Floats
    owner: Indices
    next_state: Indices

    def highest(self, scores: Floats) -> Floats:
        """For each policy, the highest of the `scores` of its vectors."""
        firsts = np.searchsorted(self.owner, np.arange(len(self.next_state)))
        return np.maximum.reduceat(scores, firsts)


class StateSets:
    """A set of vectors for each state, kept end to end."""

    def __init__(self, sets: list[Floats]) -> None:
        self.vectors = np.vstack(sets)
        self.sizes = np.array([len(vectors) for vectors in sets])
        self.ends = self.sizes.cumsum()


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
        self.next_states = [np.flatnonzero(row).tolist() for row in self.steps]
        self._state_of: list[int] = bellman.state.tolist()
        self._leaks: list[bool] = bellman.leaks.tolist()
        self.choices: list[list[int]] = []
        for state in range(len(self.start)):
            self.choices.append(np.flatnonzero((bellman.state == state) & ~bellman.rests).tolist())

        optimal_values = [planner.plan(weights).values for weights in np.eye(len(planner.payoff))]
        self.ideal = np.array(optimal_values).T  # states × objectives

    def optimistic_sets(self) -> StateSets:
        """Whatever a policy can earn from a state, some vector of that state's set matches it."""
        return self.swept(self.ideal[:, None], MAX_SWEEPS)

    def swept(self, first_sets: Floats, sweeps: int) -> StateSets:
        """Value iteration on sets, from states × vectors × objectives. A sweep backs up only the stale sets."""
        heaviest, weight, from_the_others = self._split(self.steps)
        certain = self.rewards + from_the_others
        sets = list(first_sets)
        is_reached = reachable(state_graph(self.planner.bellman), self.start > 0)
        is_stale = np.full(len(sets), True)
        for _ in counting(range(sweeps), "sweeps"):
            for state in np.flatnonzero(is_reached)[::-1].tolist():
                if not is_stale[state]:
                    continue
                is_stale[state] = False
                vectors = np.vstack([certain[c] + weight[c] * sets[heaviest[c]] for c in self.choices[state]])
                vectors = vectors[undominated(vectors, ROUNDING * abs(vectors))]
                if len(vectors) <= MAX_SET_SIZE and not np.array_equal(vectors, sets[state]):
                    sets[state] = vectors
                    is_stale[self.planner.bellman.state[heaviest == state]] = True
        return StateSets(sets)

    def _split(self, weights: Floats) -> tuple[Indices, Floats, Floats]:
        """For each line of `weights` on the states: the heaviest state, its weight, and the ideal sum for the others.

        To combine every state's set would give too many vectors. So a weighted sum of the states' values is bounded by
        the set of the heaviest state, and the ideal point of each of the others.
        """
        lines = np.arange(len(weights))
        heaviest = weights.argmax(axis=1)
        other_weights = weights.copy()
        other_weights[lines, heaviest] = 0
        return heaviest, weights[lines, heaviest], other_weights @ self.ideal

    def children(self, policy: PartialPolicy, state: int) -> list[PartialPolicy]:
        """The policy with each choice in one more `state`, unless that pays for ever and so leaves it no value."""
        children = []
        for choice in self.choices[state]:
            chosen = (*policy.chosen, choice)
            loop = {} if self._leaks[choice] else self._endless_loop(chosen, policy.resting)
            if not loop:
                children.append(PartialPolicy(chosen, policy.resting))
            elif not self.rewards[list(loop.values())].any():
                children.append(PartialPolicy(chosen, (*policy.resting, *loop)))
        return children

    def _endless_loop(self, chosen: tuple[int, ...], resting: tuple[int, ...]) -> dict[int, int]:
        """The loop that the last choice has closed, as {state: choice}. It is empty if there is a way on from there."""
        decisions = {self._state_of[choice]: choice for choice in chosen}
        loop = {}
        to_visit = [self._state_of[chosen[-1]]]
        while to_visit:
            state = to_visit.pop()
            if state not in decisions or self._leaks[decisions[state]] or state in resting:
                return {}
            if state not in loop:
                loop[state] = decisions[state]
                to_visit += self.next_states[decisions[state]]
        return loop

    def of(self, policies: Sequence[PartialPolicy], sets: StateSets) -> Bound:
        """The bounds of one or more partial policies, given the optimistic `sets`."""
        depth = max(len(policy.chosen) for policy in policies)
        group = MAX_ENTRIES // ((depth + 1) * len(self.start)) + 1
        parts = [self._so_far(policies[first : first + group], depth) for first in range(0, len(policies), group)]
        earned, arrivals, next_state = map(np.concatenate, zip(*parts, strict=True))

        heaviest, weight, from_the_others = self._split(arrivals)
        sizes = np.where(next_state == COMPLETE, 1, sets.sizes[heaviest])
        owner = np.repeat(np.arange(len(policies)), sizes)
        places = np.arange(len(owner)) + np.repeat(sets.ends[heaviest] - sizes.cumsum(), sizes)
        vectors = sets.vectors.take(places, axis=0) * np.repeat(weight, sizes)[:, None]
        vectors += np.repeat(earned + from_the_others, sizes, axis=0)
        return Bound(vectors, owner, next_state)

    def _so_far(self, policies: Sequence[PartialPolicy], depth: int) -> tuple[Floats, Floats, Indices]:
        """What each policy earns in its decided states, its arrivals in each of the others, and its next state."""
        # A policy with fewer than `depth` choices is padded with choices that are never made.
        chosen = np.array([policy.chosen + (-1,) * (depth - len(policy.chosen)) for policy in policies], dtype=np.intp)
        is_real = chosen >= 0
        decided = self.planner.bellman.state[chosen]
        steps = self.steps[chosen]  # policies × choices × next states
        steps[~is_real] = 0
        for position, policy in enumerate(policies):
            if policy.resting:  # nothing more is earned there
                steps[position, np.isin(decided[position], policy.resting)] = 0

        # The discounted visits to the decided states solve d = start + Pᵀd, where P holds the steps among them.
        lines = np.arange(len(policies))[:, None]
        steps_into = steps.transpose(0, 2, 1)[lines, decided] * is_real[:, :, None]
        starts = self.start[decided] * is_real
        visits = np.linalg.solve(np.eye(depth) - steps_into, starts[:, :, None]).transpose(0, 2, 1)
        earned = (visits @ self.rewards[chosen])[:, 0]

        is_frontier = self.start + np.ones(depth) @ steps > 0
        is_frontier[np.nonzero(is_real)[0], decided[is_real]] = False
        arrivals = np.where(is_frontier, self.start + (visits @ steps)[:, 0], -1)
        next_state = np.where(is_frontier.any(axis=1), arrivals.argmax(axis=1), COMPLETE)
        return earned, np.where(is_frontier, arrivals, 0), next_state

    def point(self, policy: PartialPolicy, elsewhere: Point) -> Point:
        """The point of a policy that reaches only decided states. In the other states it does as `elsewhere` does."""
        bellman = self.planner.bellman
        chosen = bellman.first_of(bellman.choices == elsewhere.choices[bellman.state])
        chosen[bellman.state[list(policy.chosen)]] = policy.chosen
        world_choices = bellman.choices[chosen]

        # The planner values a rest as an end. A state's first choice stands for that.
        resting = list(policy.resting)
        chosen[resting] = bellman.first[resting]
        return self.planner.point(chosen)._replace(choices=world_choices)
