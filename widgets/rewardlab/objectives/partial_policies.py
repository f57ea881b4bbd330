"""Bounds on what a policy can still achieve, when its actions have been decided in only some states.

The policy earns a known amount until it first arrives in an undecided state. What it can earn from there is bounded by
a set of optimistic vectors for that state. Those sets come from value iteration on sets, starting from the ideal point.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from rewardlab.objectives.orders import undominated
from rewardlab.preferences.numbering import ranges
from rewardlab.progress import counting
from rewardlab.rounding import ROUNDING
from rewardlab.tasks.dynamics import Flags, Floats, Indices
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
"""Partial policies are branched together, in groups whose matrices of steps have about this many entries in all."""


class PartialPolicy(NamedTuple):
    """A policy that is decided in some of the states that the start reaches, and what is known of its value.

    Attributes
    ----------
    chosen : tuple of int
        The choices so far, each in a state of its own, as positions in `planner.bellman`.
    resting : tuple of int
        The decided states that are in an endless loop that pays nothing.
    next_state : int
        The undecided state that it arrives in most, or `COMPLETE` if it reaches none.
    weight, base : float, and list of floats
        However it is completed, its value is at most base + weight · v, for some v in the set of `next_state`.
    """

    chosen: tuple[int, ...]
    resting: tuple[int, ...]
    next_state: int
    weight: float
    base: list[float]


class Bound(NamedTuple):
    """The optimistic `vectors` of some partial policies, end to end. `firsts` says where each policy's begin."""

    vectors: Floats
    firsts: Indices

    def highest(self, scores: Floats) -> Floats:
        """For each policy, the highest of the `scores` of its vectors."""
        return np.maximum.reduceat(scores, self.firsts)


class StateSets:
    """A set of vectors for each state, kept end to end."""

    def __init__(self, sets: list[Floats]) -> None:
        self._vectors = np.vstack(sets)
        self._sizes = np.array([len(vectors) for vectors in sets])
        self._ends = self._sizes.cumsum()

    def bound(self, policies: Sequence[PartialPolicy]) -> Bound:
        """The vectors of one or more policies. A complete policy has one, which is its value."""
        _, _, states, weights, bases = zip(*policies, strict=True)
        state = np.array(states)
        sizes = np.where(state == COMPLETE, 1, self._sizes[state])
        places = ranges(self._ends[state] - sizes, sizes)
        vectors = self._vectors.take(places, axis=0) * np.repeat(weights, sizes)[:, None]
        return Bound(vectors + np.repeat(bases, sizes, axis=0), firsts=sizes.cumsum() - sizes)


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
        heaviest = self.steps.argmax(axis=1)
        weight, from_the_others = self._split(self.steps, heaviest)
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

    def _split(self, weights: Floats, heaviest: Indices) -> tuple[Floats, Floats]:
        """For each line of `weights` on the states: the weight of its `heaviest`, and the ideal sum for the others.

        To combine every state's set would give too many vectors. So a weighted sum of the states' values is bounded by
        the set of the heaviest state, and the ideal point of each of the others.
        """
        lines = np.arange(len(weights))
        other_weights = weights.copy()
        other_weights[lines, heaviest] = 0
        return weights[lines, heaviest], other_weights @ self.ideal

    def root(self) -> PartialPolicy:
        """The policy with nothing decided."""
        heaviest = self.start[None].argmax(axis=1)
        weight, base = self._split(self.start[None], heaviest)
        return PartialPolicy((), (), heaviest.item(), weight.item(), base[0].tolist())

    def children(self, policies: Sequence[PartialPolicy]) -> Iterator[tuple[int, PartialPolicy]]:
        """Each policy with each choice in its next state, unless that pays for ever, after its parent's position."""
        lines = max((len(policy.chosen) + len(self.choices[policy.next_state]) for policy in policies), default=1)
        group = MAX_ENTRIES // (lines * len(self.start)) + 1
        for first in range(0, len(policies), group):
            for parent, child in self._children(policies[first : first + group]):
                yield first + parent, child

    def _children(self, policies: Sequence[PartialPolicy]) -> Iterator[tuple[int, PartialPolicy]]:
        """One linear solve serves a whole family. It follows the start, and each new choice, to an undecided state."""
        branches = [(i, *branch) for i, policy in enumerate(policies) for branch in self._branches(policy)]
        if not branches:
            return
        parents, slots, choices, loops = zip(*branches, strict=True)
        parent = np.array(parents)
        slot = np.array(slots)
        choice = np.array(choices)
        state = self.planner.bellman.state[choice]

        sources = np.zeros((len(policies), slot.max() + 1, len(self.start)))
        sources[:, 0] = self.start
        sources[parent, slot] = self.steps[choice]
        earned, arrivals, is_decided, is_stepped_to = self._through(policies, sources)

        # Visits to the new state form a geometric series. If it rests there, nothing more is earned.
        has_closed_a_loop = np.array([bool(loop) for loop in loops])
        chance_of_no_return = np.where(has_closed_a_loop, np.inf, 1 - arrivals[parent, slot, state])
        visits = (arrivals[parent, 0, state] / chance_of_no_return)[:, None]
        earned = earned[parent, 0] + visits * (self.rewards[choice] + earned[parent, slot])
        arrivals = arrivals[parent, 0] + visits * arrivals[parent, slot]

        is_frontier = ((self.start > 0) | is_stepped_to[parent] | (self.steps[choice] > 0)) & ~is_decided[parent]
        is_frontier[np.arange(len(state)), state] = False
        heaviest = np.where(is_frontier, arrivals, -1).argmax(axis=1)
        weights, from_the_others = self._split(arrivals * is_frontier, heaviest)
        next_states = np.where(is_frontier.any(axis=1), heaviest, COMPLETE)

        prospects = zip(next_states.tolist(), weights.tolist(), (earned + from_the_others).tolist(), strict=True)
        for (i, _, new_choice, loop), prospect in zip(branches, prospects, strict=True):
            yield i, PartialPolicy((*policies[i].chosen, new_choice), (*policies[i].resting, *loop), *prospect)

    def _branches(self, policy: PartialPolicy) -> Iterator[tuple[int, int, dict[int, int]]]:
        """Each choice in the next state that leaves the policy a value: its number from 1, itself, and its loop."""
        for slot, choice in enumerate(self.choices[policy.next_state], start=1):
            loop = {} if self._leaks[choice] else self._endless_loop((*policy.chosen, choice), policy.resting)
            if not loop or not self.rewards[list(loop.values())].any():
                yield slot, choice, loop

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

    def _through(self, policies: Sequence[PartialPolicy], sources: Floats) -> tuple[Floats, Floats, Flags, Flags]:
        """Follow `sources`, which are policies × sources × states, through each policy's decided states.

        It gives what each source earns there, its arrivals in each state, and for each policy the states that are
        decided and those that a decided one steps to.
        """
        depth = max(len(policy.chosen) for policy in policies)
        # A policy with fewer than `depth` choices is padded with choices that are never made.
        chosen = np.array([policy.chosen + (-1,) * (depth - len(policy.chosen)) for policy in policies], dtype=np.intp)
        is_real = chosen >= 0
        decided = self.planner.bellman.state[chosen]
        steps = self.steps[chosen]  # policies × choices × next states
        steps[~is_real] = 0
        for position, policy in enumerate(policies):
            if policy.resting:  # nothing more is earned there
                steps[position, np.isin(decided[position], policy.resting)] = 0

        # The discounted visits to the decided states solve d = source + Pᵀd, where P holds the steps among them.
        lines = np.arange(len(policies))[:, None]
        system = steps.transpose(0, 2, 1)[lines, decided]
        system *= -1.0 * is_real[:, :, None]
        system += np.eye(depth)
        entering = sources.transpose(0, 2, 1)[lines, decided] * is_real[:, :, None]
        visits = np.linalg.solve(system, entering).transpose(0, 2, 1)

        is_decided = np.zeros((len(policies), len(self.start)), dtype=bool)
        is_decided[np.nonzero(is_real)[0], decided[is_real]] = True
        return visits @ self.rewards[chosen], sources + visits @ steps, is_decided, np.ones(depth) @ steps > 0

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
