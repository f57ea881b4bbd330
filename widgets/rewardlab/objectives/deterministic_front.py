"""The front over stationary deterministic policies, by branch and bound. The problem is NP-hard, so there is a limit.

A node fixes the actions of some states that the start can reach. What it can still achieve is bounded by a set of
optimistic vectors for each state, which come from value iteration on sets, starting from the ideal point.
"""

import heapq
from collections.abc import Iterator
from itertools import count

import numpy as np
from scipy import sparse

from rewardlab.objectives.mixed_front import undominated_points
from rewardlab.objectives.orders import undominated
from rewardlab.rounding import ROUNDING
from rewardlab.tasks.dynamics import Flags, Floats
from rewardlab.tasks.graphs import closed_classes
from rewardlab.tasks.planning.weighted import Point, WeightedPlanner

MAX_STATES, MAX_NODES, SET_SIZE, SWEEPS = 500, 50_000, 200, 60

SLACK = 100
"""A bound is a longer computation than a point is. It must beat a point by this many of the point's errors."""


def deterministic_points(planner: WeightedPlanner, known: list[Point]) -> list[Point]:
    """The front, given some `known` points of it."""
    if len(planner.world.states) > MAX_STATES:
        raise ValueError(
            f"The deterministic front is limited to {MAX_STATES} states, and this world has "
            f"{len(planner.world.states):,}."
        )
    tree, points, order = _Tree(planner), list(known), count()
    reached = np.array([point.values + SLACK * point.error for point in points])
    units = np.where(abs(reached).max(axis=0) > 0, abs(reached).max(axis=0), 1)
    heap: list[tuple[float, int, dict[int, int]]] = [(0, 0, {})]

    def unmatched(vectors: Floats) -> Floats:
        return np.asarray(vectors[~(reached[:, None] >= vectors).all(axis=2).any(axis=0)])

    while heap:
        fixed = heapq.heappop(heap)[2]
        bound, state = tree.bound(fixed)
        if not len(unmatched(bound)):
            continue
        if state is None:
            point = tree.point(fixed, elsewhere=known[0])
            points.append(point)
            reached = np.vstack([reached, point.values + SLACK * point.error])
            continue
        for choice in tree.choices[state]:
            if (node := next(order)) > MAX_NODES:
                raise ValueError(
                    f"The deterministic front needs more than {MAX_NODES:,} partial policies, which is the limit. "
                    "The mixed front is far cheaper."
                )
            child = fixed | {state: choice}
            left = unmatched(tree.bound(child)[0])
            if len(left):
                heapq.heappush(heap, (-round((left / units).sum(axis=1).max(), 9), -node, child))
    return undominated_points(points)


class _Tree:
    """Resting is not a choice here. A policy rests by choosing every step of a loop that pays nothing."""

    def __init__(self, planner: WeightedPlanner) -> None:
        self.planner, bellman = planner, planner.bellman
        self.start, self.payoff, self.matrix = planner.world.start, planner.payoff.T, bellman.matrix.toarray()
        states = range(len(self.start))
        self.choices = [np.flatnonzero((bellman.state == s) & ~bellman.rests).tolist() for s in states]
        self.ideal = np.array([planner.plan(axis).values for axis in np.eye(len(planner.payoff))]).T
        self.sets = [row[None] for row in self.ideal]
        for _ in range(SWEEPS):
            before = list(self.sets)
            for s in reversed(range(len(self.sets))):
                options = np.vstack(list(self._options(s)))
                options = options[undominated(options, ROUNDING * abs(options))]
                if len(options) <= SET_SIZE:
                    self.sets[s] = options
            if all(np.array_equal(a, b) for a, b in zip(before, self.sets, strict=True)):
                break

    def _options(self, s: int) -> Iterator[Floats]:
        return (self.payoff[choice] + self._ahead(self.matrix[choice]) for choice in self.choices[s])

    def _ahead(self, weights: Floats) -> Floats:
        """Optimistic values from states with these weights: a set for the heaviest, and the ideal for the rest."""
        heaviest = int(weights.argmax())
        others = weights.copy()
        others[heaviest] = 0
        return np.asarray(others @ self.ideal + weights[heaviest] * self.sets[heaviest])

    def _looping(self, fixed: dict[int, int]) -> Flags:
        """For each fixed state, whether it can never get away to a discount, or to a state that is not yet fixed."""
        states, chosen = list(fixed), list(fixed.values())
        steps = self.matrix[chosen] > 0
        inner = steps[:, states]
        escapes = self.planner.bellman.leaks[chosen] | (steps.sum(axis=1) > inner.sum(axis=1))
        while not escapes.all():
            more = escapes | inner[:, escapes].any(axis=1)
            if np.array_equal(more, escapes):
                return np.asarray(closed_classes(sparse.csr_array(inner), escapes) >= 0)
            escapes = more
        return np.zeros(len(states), dtype=bool)

    def bound(self, fixed: dict[int, int]) -> tuple[Floats, int | None]:
        """Vectors of which one is at least as good as any completion, and the next state to decide, if any is left."""
        states, chosen = list(fixed), list(fixed.values())
        steps, looping = self.matrix[chosen], self._looping(fixed)
        if self.payoff[chosen][looping].any():  # a loop that pays for ever has no value
            return np.empty((0, self.payoff.shape[1])), None
        steps[looping] = 0
        visits = np.linalg.solve(np.eye(len(states)) - steps[:, states].T, self.start[states])
        arrivals, is_open = self.start + visits @ steps, (self.start > 0) | steps.any(axis=0)
        arrivals[states], is_open[states] = 0, False
        earned = visits @ self.payoff[chosen]
        if not is_open.any():
            return earned[None], None
        return earned + self._ahead(arrivals), int(np.where(is_open, arrivals, -1).argmax())

    def point(self, fixed: dict[int, int], elsewhere: Point) -> Point:
        """The policy that makes the `fixed` choices, which cover all the states that it reaches."""
        bellman, states = self.planner.bellman, list(fixed)
        chosen = bellman.first_of(bellman.choices == elsewhere.choices[bellman.state])
        chosen[states] = list(fixed.values())
        choices = bellman.choices[chosen]
        looping = np.array(states)[self._looping(fixed)]
        chosen[looping] = bellman.first[looping]  # the choice that stands for resting
        return self.planner.point(chosen)._replace(choices=choices)
