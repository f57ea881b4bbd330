"""The front over stationary deterministic policies, by branch and bound. The problem is NP-hard, so there is a limit.

Each node of the search is a partial policy. To *branch* is to try each action in one more state. The *bound* of a node
is a set of optimistic value vectors. If the points found so far match all of them, the node is dropped.
"""

import heapq
import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from rewardlab.objectives.dominance import are_matched
from rewardlab.objectives.envelope import undominated_points
from rewardlab.objectives.forecasts import forecast, quick_forecast
from rewardlab.objectives.mixed_front import mixed_vertices
from rewardlab.objectives.partial_policies import COMPLETE, Bounds, PartialPolicy, StateSets
from rewardlab.progress import counting
from rewardlab.tasks.dynamics import Floats
from rewardlab.tasks.planning.weighted import Point, WeightedPlanner

MAX_STATES = 500
"""The most states of an MDP. Each bound solves a dense linear system in the states that are decided."""

MAX_NODES = 60_000
"""The most partial policies to try. Their number can grow exponentially with the number of states."""

SMALL_MDP = 20
MAX_NODES_IF_SMALL = 200_000
"""With so few states each bound is quicker, and this many take no longer."""

SLACK = 100
"""A bound is a longer computation than a point is. It must beat a point by this many of the point's errors."""

PROMISE_DECIMALS = 9
"""Nodes whose promise agrees to this many decimals tie, so that rounding does not decide the order of the search."""

NODES_TO_WIDEN = 500
"""Each time that this many nodes have been tried, one more is branched at once. A short search goes one by one."""

MAX_BATCH = 200
"""To branch more nodes at once would save little time, and would branch more that a new point could have dropped."""


class _Node(NamedTuple):
    """A partial policy that waits its turn. The least `priority` comes first, and then the least `age`."""

    priority: float
    age: int
    policy: PartialPolicy


def deterministic_points(planner: WeightedPlanner) -> list[Point]:
    """The points of the front."""
    states = len(planner.world.states)
    if states > MAX_STATES:
        raise ValueError(f"The deterministic front is limited to {MAX_STATES} states, and this MDP has {states:,}.")
    bounds = Bounds(planner)
    limit = MAX_NODES_IF_SMALL if states <= SMALL_MDP else MAX_NODES
    may_be_too_large = math.prod(map(len, bounds.choices)) > limit
    if may_be_too_large:
        _require_within_limit(quick_forecast(bounds, enough=limit), limit)

    known = mixed_vertices(planner)
    if (_to_beat(known[0]) >= bounds.start @ bounds.ideal).all():  # one policy is optimal in every objective
        return known
    sets = bounds.optimistic_sets()
    if may_be_too_large:
        _require_within_limit(forecast(bounds, sets, known, enough=limit), limit)

    search = _Search(bounds, sets, known)
    for nodes, _ in enumerate(counting(search.nodes(), "partial policies"), start=1):
        _require_within_limit(nodes, limit)
    return undominated_points(search.points)


def _require_within_limit(nodes: float, limit: int) -> None:
    if nodes > limit:
        raise ValueError(
            f"The deterministic front needs more than {limit:,} partial policies, which is the limit. "
            "The convex coverage set, from policies='mixed', is much faster to compute."
        )


def _to_beat(point: Point) -> Floats:
    return point.values + SLACK * point.error


class _Search:
    """The `points` found so far, and the queue of nodes that may lead to more."""

    def __init__(self, bounds: Bounds, sets: StateSets, known: list[Point]) -> None:
        self.bounds = bounds
        self.sets = sets
        self.points = list(known)
        self._to_beat = np.array([_to_beat(point) for point in known])
        sizes = abs(self._to_beat).max(axis=0)
        self._units = np.where(sizes > 0, sizes, 1)
        self._queue = [_Node(priority=0, age=0, policy=bounds.root())]
        self._tried = 0

    def nodes(self) -> Iterator[PartialPolicy]:
        """Search to the end, and give each node as it is tried."""
        while self._queue:
            children = self._branch(self._next_batch())
            if not children:
                continue
            for child, promise in zip(children, self._promises(children), strict=True):
                self._tried += 1
                if promise > -np.inf:
                    # The most promising node goes first. Among equals the newest does, since it is nearest to complete.
                    heapq.heappush(self._queue, _Node(priority=-promise, age=-self._tried, policy=child))
                yield child

    def _next_batch(self) -> list[PartialPolicy]:
        """The first nodes of the queue. Of those that tie only one is taken, since its point may drop the others."""
        width = min(1 + self._tried // NODES_TO_WIDEN, MAX_BATCH, len(self._queue))
        batch: dict[float, PartialPolicy] = {}
        for node in [heapq.heappop(self._queue) for _ in range(width)]:
            if node.priority in batch:
                heapq.heappush(self._queue, node)
            else:
                batch[node.priority] = node.policy
        return list(batch.values())

    def _branch(self, policies: list[PartialPolicy]) -> list[PartialPolicy]:
        """The children of these nodes. A complete policy has none, and its point is kept."""
        parents = []
        for policy, promise in zip(policies, self._promises(policies), strict=True):
            if promise == -np.inf:  # points have been found since this node joined the queue
                continue
            if policy.next_state == COMPLETE:
                self.points.append(self.bounds.point(policy, elsewhere=self.points[0]))
                self._to_beat = np.vstack([self._to_beat, _to_beat(self.points[-1])])
            else:
                parents.append(policy)
        return [child for _, child in self.bounds.children(parents)]

    def _promises(self, policies: list[PartialPolicy]) -> list[float]:
        """Each policy's highest sum of objectives, in units of their own sizes, among its vectors that nothing matches.

        It is −∞ if the points match them all.
        """
        bound = self.sets.bound(policies)
        totals = np.where(are_matched(bound.vectors, self._to_beat), -np.inf, bound.vectors @ (1 / self._units))
        return list(bound.highest(totals).round(PROMISE_DECIMALS).tolist())
