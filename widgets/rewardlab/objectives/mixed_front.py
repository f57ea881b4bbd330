"""The vertices of the front over all policies, by linear support: no policy is ever listed.

The best weighted value, max of w·J over policies, is convex and piecewise linear in the weights w. The points found so
far give a lower envelope of it. If the two agree at every corner of the envelope, they agree everywhere. If not,
planning at that corner gives a new point.

The corners are found in floats, so detail that is tiny beside the whole front would be lost. Points whose values are
much smaller than the others' therefore get a close-up, in units of their own.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from scipy.optimize import linprog
from scipy.spatial import HalfspaceIntersection
from tqdm import tqdm

from rewardlab.objectives.orders import undominated
from rewardlab.rounding import ROUNDING
from rewardlab.tasks.dynamics import Flags, Floats
from rewardlab.tasks.planning.linear import ConvergenceError
from rewardlab.tasks.planning.weighted import Point, WeightedPlanner

MAX_POINTS, MAX_CORNERS = 1_000, 300_000

MARGIN = 1e-8
"""A vertex must stand out by this part of its own size, or of the front's width if that is less."""

CLOSE_UP = 1e-4
"""A point gets a close-up if its units are this much smaller than those of every view so far."""

FRAME = (-1e6, 1e3)
"""A close-up draws far points in to these bounds, where they still show which way the front goes on."""

BANK = 100_000
"""How many values of states to remember, in the hope of not having to plan."""


class _View(NamedTuple):
    """Coordinates in which to look at the points."""

    origin: Floats
    units: Floats


def mixed_vertices(planner: WeightedPlanner) -> list[Point]:
    """Each vertex, with a deterministic policy that achieves it."""
    search = _Search(planner)
    checked: set[bytes] = set()
    corners = np.eye(len(planner.payoff))
    with tqdm(desc="Finding the front", unit=" corners", delay=3, leave=False) as progress:
        while len(corners):
            for chunk in np.array_split(corners, -(-len(corners) // 64)):
                search.check(chunk)
                progress.update(len(chunk))
            fresh = {key: weights for key, weights in _all_corners(search.points) if key not in checked}
            checked |= fresh.keys()
            corners = np.array(list(fresh.values()))
            if len(search.points) > MAX_POINTS or len(corners) > MAX_CORNERS:
                raise ValueError(
                    f"The front has more than {MAX_POINTS:,} vertices or {MAX_CORNERS:,} faces, which is the limit."
                )
    return _vertices(undominated_points(search.points))


def undominated_points(points: list[Point]) -> list[Point]:
    values, errors = np.array([point.values for point in points]), np.array([point.error for point in points])
    return [points[i] for i in undominated(values, errors)]


class _Search:
    """The points found so far."""

    def __init__(self, planner: WeightedPlanner) -> None:
        self.planner = planner
        self.points: list[Point] = []
        self.bank: dict[bytes, Floats] = {}  # for each policy met, its values: states × objectives

    def check(self, corners: Floats) -> None:
        """Plan at each corner that needs it, and keep any point that raises the envelope."""
        for weights in corners[~self._settled(corners)]:
            chosen = self.planner.plan(weights, method="auto").chosen
            point = self.planner.point(chosen)
            if not self.points or weights @ (point.values - point.error) > self._envelope(weights[None])[0]:
                self.points.append(point)
            if (len(self.bank) + 1) * len(chosen) <= BANK and chosen.tobytes() not in self.bank:
                self.bank[chosen.tobytes()] = self.planner.state_values(chosen)

    def _envelope(self, corners: Floats) -> Floats:
        """At each corner, the most that the points found so far may be worth."""
        return np.asarray((np.array([point.values + point.error for point in self.points]) @ corners.T).max(axis=0))

    def _settled(self, corners: Floats) -> Flags:
        """Where there is no need to plan.

        Take the best of the known policies' values, state by state. If that obeys the Bellman equation, it is optimal.
        But it may combine several policies, and then be better at the start than any point found, so check that too.
        """
        if not self.bank:
            return np.zeros(len(corners), dtype=bool)
        bellman, payoff = self.planner.bellman, self.planner.payoff.T
        values = (np.array(list(self.bank.values())) @ corners.T).max(axis=0)
        gains = payoff @ corners.T + bellman.matrix @ values - values[bellman.state]
        sizes = abs(payoff) @ corners.T + bellman.matrix @ abs(values)
        is_optimal = (gains <= ROUNDING * sizes).all(axis=0)
        return np.asarray(is_optimal & (self.planner.world.start @ values <= self._envelope(corners)))


def _units(points: list[Point]) -> tuple[Floats, Floats]:
    """The front's width in each objective, and for each point the units in which to see the detail around it."""
    values, sizes = np.array([point.values for point in points]), np.array([point.size for point in points])
    smallest = np.where(sizes > 0, sizes, np.inf).min(axis=0)
    sizes = np.where(sizes > 0, sizes, np.where(smallest < np.inf, smallest, 1))
    finest = np.maximum(np.array([point.error for point in points]), ROUNDING * sizes) / MARGIN
    width = np.maximum(np.ptp(values, axis=0), finest.max(axis=0))
    return width, np.maximum(np.minimum(sizes, width), finest)


def _views(points: list[Point]) -> list[_View]:
    """The whole front, and any close-ups."""
    width, detail = _units(points)
    views = [_View(points[0].values, width)]
    for point, units in zip(points, detail, strict=True):
        if not any((abs(np.log(units / view.units)) <= -np.log(CLOSE_UP)).all() for view in views):
            views.append(_View(point.values, units))
    return views


def _all_corners(points: list[Point]) -> Iterator[tuple[bytes, Floats]]:
    """The corners in every view, as weights on the objectives themselves, each with a key that tells it from others."""
    points = undominated_points(points)
    values = np.array([point.values for point in points])
    for origin, units in _views(points):
        units = 16 ** np.round(np.log(units) / np.log(16))  # so that a view, and its keys, seldom change
        seen = np.unique(((values - origin) / units).clip(*FRAME).round(12), axis=0)
        for corner in _corners(seen):
            weights = corner / units
            yield units.tobytes() + (corner.round(10) + 0.0).tobytes(), weights / weights.max()


def _corners(points: Floats) -> Floats:
    """The weights at the vertices of {(w, t): t ≥ w·p for every point p}, with w in the simplex."""
    n, d = points.shape
    top = points.max() + 2
    # The coordinates are w₁ … w_{d−1} and t. Each row (a, b) means a·x + b ≤ 0.
    above = np.column_stack([points[:, :-1] - points[:, -1:], -np.ones(n), points[:, -1]])
    walls = np.vstack([-np.eye(d - 1, d + 1), [1] * (d - 1) + [0, -1], [0] * (d - 1) + [1, -top]])
    found = HalfspaceIntersection(
        np.vstack([above, walls]), np.append(np.full(d - 1, 1 / d), top - 1), qhull_options="Qx Q12"
    ).intersections
    weights = np.column_stack([found[:, :-1], 1 - found[:, :-1].sum(axis=1)])[found[:, -1] < top - 0.5]
    return np.where(weights > ROUNDING, weights, 0)


def _vertices(points: list[Point]) -> list[Point]:
    """The points that some weights put ahead of all the others."""
    _, detail = _units(points)
    values = np.array([point.values for point in points])
    kept = list(range(len(points)))
    for i in range(len(points)):
        others = [k for k in kept if k != i]
        if others and _lead((values[others] - values[i]) / detail[i]) <= MARGIN:
            kept.remove(i)
    return [points[i] for i in kept]


def _lead(others: Floats) -> float:
    """The most by which some weights put the origin ahead of all the `others`."""
    n, d = others.shape
    others = others / np.maximum(abs(others).max(axis=1, keepdims=True), 1)  # only a far point's direction matters
    behind = np.column_stack([others, np.ones(n)])
    bounds, tight = [(0, None)] * d + [(None, None)], {"primal_feasibility_tolerance": MARGIN / 100}
    result = linprog([0] * d + [-1], behind, np.zeros(n), [[1] * d + [0]], [1], bounds, options=tight)
    if not result.success:
        raise ConvergenceError("Rounding hides whether a point is a vertex. Give the objectives more similar sizes.")
    return float(-result.fun)
