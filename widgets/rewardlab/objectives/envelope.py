"""The geometry of a set of points: the weights at which the best point changes, and which points are vertices.

This is done in floats, so detail that is tiny beside the whole front would be lost. Points whose values are much
smaller than the others' therefore get a close-up, in units of their own.
"""

from collections.abc import Iterator
from functools import reduce
from typing import NamedTuple

import numpy as np
from scipy.optimize import linprog

from rewardlab.arithmetic import ConvergenceError
from rewardlab.objectives.orders import undominated
from rewardlab.objectives.polytopes import envelope_corners
from rewardlab.rounding import ROUNDING
from rewardlab.tasks.dynamics import Floats
from rewardlab.tasks.planning.weighted import Point

MARGIN = 1e-8
"""A vertex must stand out by this part of its own size, or of the front's width if that is less."""

FEASIBILITY_TOLERANCE = MARGIN / 100
"""The linear programme that measures a margin must be well more accurate than `MARGIN`."""

CLOSE_UP = 1e-4
"""A point gets a close-up if its units are this much smaller than those of every view so far."""

FRAME = (-1e6, 1e3)
"""A close-up draws far points in to these bounds, where they still show which way the front goes on."""

UNIT_BASE = 16
"""A view's units are rounded to a power of this, so that the view and its corners seldom change as points are added."""

POINT_DECIMALS = 12
"""Points that agree to this many decimals in a view are one point there. Qhull could not tell them apart."""

CORNER_DECIMALS = 10
"""Corners that agree to this many decimals in a view are one corner, which has been computed twice."""


class _View(NamedTuple):
    """Coordinates in which to look at the points. A point is seen at (values − origin) / units."""

    origin: Floats
    units: Floats


class _Scales(NamedTuple):
    """The front's `width` in each objective, and for each point the units in which to see the `detail` around it."""

    width: Floats
    detail: Floats


def values_of(points: list[Point]) -> Floats:
    """The start values, as points × objectives."""
    return np.array([point.values for point in points])


def errors_of(points: list[Point]) -> Floats:
    """The rounding errors of the start values, as points × objectives."""
    return np.array([point.error for point in points])


def undominated_points(points: list[Point]) -> list[Point]:
    """The Pareto-optimal points. Of points that are equal up to their rounding errors, one is kept."""
    return [points[i] for i in undominated(values_of(points), errors_of(points))]


def corner_weights(points: list[Point]) -> dict[bytes, Floats]:
    """The weights at the corners of the points' envelope, in every view. A corner keeps its key from call to call."""
    points = undominated_points(points)
    values = values_of(points)
    corners = {}
    for view in _views(points):
        units = UNIT_BASE ** np.round(np.log(view.units) / np.log(UNIT_BASE))
        seen = ((values - view.origin) / units).clip(*FRAME)
        distinct = np.unique(seen.round(POINT_DECIMALS), axis=0)
        for corner in envelope_corners(distinct):
            rounded = corner.round(CORNER_DECIMALS) + 0.0  # adding 0 turns −0.0 into 0.0
            weights = corner / units  # on the objectives themselves, and not on the view's coordinates
            corners[units.tobytes() + rounded.tobytes()] = weights / weights.max()
    return corners


def vertices(points: list[Point]) -> list[Point]:
    """The points that some weights put ahead of all the others."""
    points = undominated_points(points)
    values = values_of(points)
    detail = _scales(points).detail
    is_kept = np.full(len(points), True)
    for candidate, likely_weights in enumerate(_central_weights(points)):
        is_kept[candidate] = False
        offsets = (values[is_kept] - values[candidate]) / detail[candidate]
        is_kept[candidate] = not len(offsets) or _leads(offsets, likely_weights * detail[candidate])
    return [points[i] for i in np.flatnonzero(is_kept)]


def _central_weights(points: list[Point]) -> Iterator[Floats]:
    """For each point, the sum of the corners at which it is the best. If it is a vertex, it leads there."""
    corners = np.array(list(corner_weights(points).values()))
    envelope = reduce(np.maximum, (corners @ point.values for point in points))
    for point in points:
        yield corners[corners @ (point.values + MARGIN / 10 * point.size) >= envelope].sum(axis=0)


def _leads(others: Floats, likely_weights: Floats) -> bool:
    """Whether some weights put the origin ahead of all the `others` by more than `MARGIN`."""
    distances = abs(others).max(axis=1, keepdims=True)
    others = others / np.maximum(distances, 1)  # only a far point's direction matters
    if -(others @ likely_weights).max() > MARGIN * likely_weights.sum():
        return True
    return _largest_lead(others) > MARGIN


def _largest_lead(others: Floats) -> float:
    """The largest m such that w·p + m ≤ 0 for every p among the `others`, with w in the simplex."""
    count, objectives = others.shape
    # The variables are the weights w, and then m.
    result = linprog(
        c=np.append(np.zeros(objectives), -1),
        A_ub=np.column_stack([others, np.ones(count)]),
        b_ub=np.zeros(count),
        A_eq=[np.append(np.ones(objectives), 0)],
        b_eq=[1],
        bounds=[(0, None)] * objectives + [(None, None)],
        options={"primal_feasibility_tolerance": FEASIBILITY_TOLERANCE},
    )
    if not result.success:
        raise ConvergenceError("Rounding hides whether a point is a vertex. Give the objectives more similar sizes.")
    return float(-result.fun)


def _views(points: list[Point]) -> list[_View]:
    """The whole front, and a close-up of each point that no view shows at about its own scale."""
    scales = _scales(points)
    views = [_View(points[0].values, scales.width)]
    for point, units in zip(points, scales.detail, strict=True):
        if not any(_are_similar(units, view.units) for view in views):
            views.append(_View(point.values, units))
    return views


def _are_similar(units: Floats, other_units: Floats) -> bool:
    ratios = units / other_units
    return bool(ratios.min() >= CLOSE_UP and ratios.max() <= 1 / CLOSE_UP)


def _scales(points: list[Point]) -> _Scales:
    sizes = _positive_sizes(points)
    # In finer units than these, rounding alone could make a point stand out by `MARGIN`.
    finest = np.maximum(errors_of(points), ROUNDING * sizes) / MARGIN
    width = np.maximum(np.ptp(values_of(points), axis=0), finest.max(axis=0))
    detail = np.maximum(np.minimum(sizes, width), finest)
    return _Scales(width, detail)


def _positive_sizes(points: list[Point]) -> Floats:
    """Each value's size. A size of 0 is replaced by the smallest other size in its objective, or else by 1."""
    sizes = np.array([point.size for point in points])
    smallest = np.where(sizes > 0, sizes, np.inf).min(axis=0)
    replacement = np.where(smallest < np.inf, smallest, 1)
    return np.where(sizes > 0, sizes, replacement)
