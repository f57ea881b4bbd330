"""The vertices of the front over all policies (the convex coverage set), by linear support. No policy is ever listed.

The optimal weighted value, max of w·J over policies, is convex and piecewise linear in the weights w. The points found
so far give an envelope that lies below it. If the two agree at every corner of the envelope, they agree everywhere. If
not, planning at that corner gives a new point.
"""

import math
from collections.abc import Iterator

import numpy as np

from rewardlab.objectives.envelope import corner_weights, values_of, vertices
from rewardlab.progress import counting
from rewardlab.rounding import ROUNDING
from rewardlab.tasks.dynamics import Flags, Floats, Indices
from rewardlab.tasks.planning.weighted import Point, WeightedPlanner

MAX_POINTS = 1_000
"""The most points of a front. Each takes about two rounds of planning."""

MAX_CORNERS = 300_000
"""The most corners to check in one round. With six objectives, there are many times more corners than points."""

MAX_REMEMBERED_STATES = 100_000
"""Policies' values are remembered for this many states in all. Beyond that, to search them costs more than to plan."""

BATCH_SIZE = 64
"""Corners are checked this many at a time, so that later batches gain from the policies that earlier ones found."""

NEIGHBOURS = 4
"""Planning at a corner is told of this many of the best points there."""

MANY_STATES = 300
"""With more states than this, plans are slow enough that it pays to ask first whether the front is too large."""

SURE = math.log(10_000)
DOUBTFUL = math.log(1 / 5)
"""A front is refused when a sample's likelihood ratio reaches the first of these, and tried at the second."""


def mixed_vertices(planner: WeightedPlanner) -> list[Point]:
    """Each vertex of the front, with a deterministic policy that achieves it."""
    search = _LinearSupport(planner)
    search.check(np.eye(len(planner.payoff)))  # at first, each objective by itself
    if len(planner.world.states) > MANY_STATES and _has_too_many_vertices(planner, search.points):
        raise _too_large()
    for _ in counting(search.checked_corners(), "corners"):
        if len(search.points) > MAX_POINTS:
            raise _too_large()
    return vertices(search.points)


def _too_large() -> ValueError:
    return ValueError(
        f"The front has more than {MAX_POINTS:,} vertices or {MAX_CORNERS:,} faces, which is the limit. "
        "Solve task.weighted(weights) for the weights that interest you, or use solve_constrained."
    )


def _has_too_many_vertices(planner: WeightedPlanner, extremes: list[Point]) -> bool:
    """Wald's sequential test, on a line of weights that is cut into four times `MAX_POINTS` pieces.

    Within the limit, the optimum can change in at most a quarter of the pieces. We try random ones, and weigh that
    against a change in half of them. The chance of refusing a front that is within the limit is below 1 in 10,000.
    """
    widths = np.ptp(values_of(extremes), axis=0)
    if np.count_nonzero(widths) < 2:
        return False
    first, *others = np.diag(1 / np.where(widths > 0, widths, 1))[widths > 0]
    line = np.linspace(first, np.mean(others, axis=0), 4 * MAX_POINTS + 1)
    line /= line.max(axis=1, keepdims=True)
    evidence = 0.0
    for piece in np.random.default_rng(0).permutation(4 * MAX_POINTS):
        before = planner.optimum(line[piece], extremes)
        after = planner.optimum(line[piece + 1], [before])
        has_changed = line[piece + 1] @ (after.values - after.error - before.values - before.error) > 0
        evidence += math.log((1 / 2) / (1 / 4) if has_changed else (1 / 2) / (3 / 4))
        if not DOUBTFUL < evidence < SURE:
            break
    return evidence >= SURE


class _LinearSupport:
    """The `points` found so far. An array of `corners` is always corners × objectives."""

    def __init__(self, planner: WeightedPlanner) -> None:
        self.planner = planner
        self.points: list[Point] = []
        self._highest_values = np.zeros((0, len(planner.payoff)))  # of each point, given its rounding errors
        self._corners_given: set[bytes] = set()
        self._state_values: dict[bytes, Floats] = {}  # for each policy that is remembered: states × objectives

    def checked_corners(self) -> Iterator[Floats]:
        """Check corners until the envelope has no new ones, and give each when it is done."""
        corners = self._new_corners()
        while len(corners):
            if len(corners) > MAX_CORNERS:
                raise _too_large()
            for batch in np.array_split(corners, math.ceil(len(corners) / BATCH_SIZE)):
                self.check(batch)
                yield from batch
            corners = self._new_corners()

    def _new_corners(self) -> Floats:
        """The corners of the present envelope that no earlier call has given."""
        corners = corner_weights(self.points)
        new = [weights for key, weights in corners.items() if key not in self._corners_given]
        self._corners_given.update(corners)
        return np.array(new)

    def check(self, corners: Floats) -> None:
        """Plan at each corner that needs it, and keep any point that raises the envelope."""
        for weights in corners[~self._are_settled(corners)]:
            best_there = np.argsort(self._highest_values @ weights)[-NEIGHBOURS:]
            point = self.planner.optimum(weights, known=[self.points[i] for i in best_there])
            least_value = weights @ (point.values - point.error)
            if not self.points or least_value > self._envelope(weights[None])[0]:
                self.points.append(point)
                self._highest_values = np.vstack([self._highest_values, point.values + point.error])
            self._remember(point.chosen)

    def _remember(self, chosen: Indices) -> None:
        key = chosen.tobytes()
        has_room = (len(self._state_values) + 1) * len(chosen) <= MAX_REMEMBERED_STATES
        if has_room and key not in self._state_values:
            self._state_values[key] = self.planner.state_values(chosen)

    def _envelope(self, corners: Floats) -> Floats:
        """At each corner, the highest weighted value that the points may have, given their rounding errors."""
        return np.asarray((self._highest_values @ corners.T).max(axis=0))

    def _are_settled(self, corners: Floats) -> Flags:
        """For each corner, whether the remembered policies show that planning there would find nothing new.

        Take the best of their values, state by state. If that obeys the Bellman equation, it is optimal. But it may
        combine several policies, and then be better at the start than any point found, so check that too.
        """
        if not self._state_values:
            return np.zeros(len(corners), dtype=bool)
        bellman = self.planner.bellman
        rewards = self.planner.payoff.T  # choices × objectives
        remembered = np.array(list(self._state_values.values()))
        values = (remembered @ corners.T).max(axis=0)  # states × corners

        action_values = rewards @ corners.T + bellman.matrix @ values
        advantages = action_values - values[bellman.state]
        sizes = abs(rewards) @ corners.T + bellman.matrix @ abs(values)
        is_optimal = (advantages <= ROUNDING * sizes).all(axis=0)

        start_values = self.planner.world.start @ values
        return np.asarray(is_optimal & (start_values <= self._envelope(corners)))
