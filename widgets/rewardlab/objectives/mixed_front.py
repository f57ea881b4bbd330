"""The vertices of the front over all policies (the convex coverage set), by linear support. No policy is ever listed.

The optimal weighted value, max of w·J over policies, is convex and piecewise linear in the weights w. The points found
so far give an envelope that lies below it. If the two agree at every corner of the envelope, they agree everywhere. If
not, planning at that corner gives a new point.
"""

import math

import numpy as np
from tqdm import tqdm

from rewardlab.objectives.envelope import corner_weights, vertices
from rewardlab.rounding import ROUNDING
from rewardlab.tasks.dynamics import Flags, Floats, Indices
from rewardlab.tasks.planning.weighted import Point, WeightedPlanner

MAX_POINTS = 1_000
"""The most points of a front. Each takes a round of planning, and a linear programme over all the others."""

MAX_CORNERS = 300_000
"""The most corners to check in one round. With six objectives, there are many times more corners than points."""

MAX_REMEMBERED_STATES = 100_000
"""Policies' values are remembered for this many states in all. Beyond that, to search them costs more than to plan."""

BATCH_SIZE = 64
"""Corners are checked this many at a time, so that later batches gain from the policies that earlier ones found."""

QUIET_SECONDS = 3
"""A search that ends sooner than this shows no progress bar."""


def mixed_vertices(planner: WeightedPlanner) -> list[Point]:
    """Each vertex of the front, with a deterministic policy that achieves it."""
    search = _LinearSupport(planner)
    corners = np.eye(len(planner.payoff))  # at first, each objective by itself
    with tqdm(desc="Finding the front", unit=" corners", delay=QUIET_SECONDS, leave=False) as progress:
        while len(corners):
            for batch in np.array_split(corners, math.ceil(len(corners) / BATCH_SIZE)):
                search.check(batch)
                progress.update(len(batch))
            corners = search.new_corners()
            if len(search.points) > MAX_POINTS or len(corners) > MAX_CORNERS:
                raise ValueError(
                    f"The front has more than {MAX_POINTS:,} vertices or {MAX_CORNERS:,} faces, which is the limit."
                )
    return vertices(search.points)


class _LinearSupport:
    """The `points` found so far. An array of `corners` is always corners × objectives."""

    def __init__(self, planner: WeightedPlanner) -> None:
        self.planner = planner
        self.points: list[Point] = []
        self._corners_given: set[bytes] = set()
        self._state_values: dict[bytes, Floats] = {}  # for each policy that is remembered: states × objectives

    def new_corners(self) -> Floats:
        """The corners of the present envelope that no earlier call has given."""
        corners = corner_weights(self.points)
        new = [weights for key, weights in corners.items() if key not in self._corners_given]
        self._corners_given.update(corners)
        return np.array(new)

    def check(self, corners: Floats) -> None:
        """Plan at each corner that needs it, and keep any point that raises the envelope."""
        for weights in corners[~self._are_settled(corners)]:
            chosen = self.planner.plan(weights, method="auto").chosen
            point = self.planner.point(chosen)
            least_value = weights @ (point.values - point.error)
            if not self.points or least_value > self._envelope(weights[None])[0]:
                self.points.append(point)
            self._remember(chosen)

    def _remember(self, chosen: Indices) -> None:
        key = chosen.tobytes()
        has_room = (len(self._state_values) + 1) * len(chosen) <= MAX_REMEMBERED_STATES
        if has_room and key not in self._state_values:
            self._state_values[key] = self.planner.state_values(chosen)

    def _envelope(self, corners: Floats) -> Floats:
        """At each corner, the highest weighted value that the points may have, given their rounding errors."""
        highest_values = np.array([point.values + point.error for point in self.points])
        return np.asarray((highest_values @ corners.T).max(axis=0))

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
