"""Orders on vectors of values. Each function takes points × objectives, and gives the indices of some points."""

import numpy as np
from numpy.typing import ArrayLike

from rewardlab.rounding import ROUNDING
from rewardlab.tasks.dynamics import Floats, Indices
from rewardlab.tasks.planning.evaluation import TOLERANCE


def as_points(values: ArrayLike) -> Floats:
    points = np.asarray(values, dtype=float)
    if points.ndim != 2 or not points.size:
        raise ValueError(
            f"Give one row for each point and one column for each objective, not the shape {points.shape}."
        )
    for i in np.flatnonzero(~np.isfinite(points).all(axis=1)):
        raise ValueError(f"Point {i} is {points[i]}, which is not all finite.")
    return points


def _errors(points: Floats) -> Floats:
    """How far each value may be off, given that it may come from a solver.

    That is relative to the value itself, so that one huge entry blurs no other. A value that should have cancelled to
    0 has no size of its own, so it gets the rounding error of a typical value of its objective.
    """
    typical = [np.quantile(np.unique(abs(column)), 0.5, method="higher") for column in points.T]
    return np.asarray(TOLERANCE / 2 * abs(points) + ROUNDING / 100 * np.array(typical))


def ranks(points: Floats, errors: Floats) -> Indices:
    """The place of each value among those of its objective. Values that differ by less than their errors share one."""
    order = np.argsort(points, axis=0)
    values, errors = np.take_along_axis(points, order, axis=0), np.take_along_axis(errors, order, axis=0)
    rises = np.diff(values, axis=0) > errors[1:] + errors[:-1]
    places = np.zeros(points.shape, dtype=np.intp)
    np.put_along_axis(places, order[1:], rises.cumsum(axis=0), axis=0)
    return places


def undominated(points: Floats, errors: Floats) -> Indices:
    """`pareto_optimal`, for points whose rounding `errors` are known."""
    places = ranks(points, errors)
    left, kept = np.argsort(-places.sum(axis=1), kind="stable"), []
    while len(left):
        kept.append(left[0])
        left = left[(places[left] > places[left[0]]).any(axis=1)]
    return np.sort(kept)


def pareto_optimal(values: ArrayLike) -> Indices:
    """The points that no other matches in every objective and beats in one. Of equal points, one is kept.

    Values that agree to nine digits count as equal, since that is what the solvers promise.

    >>> pareto_optimal([[1, 1], [0, 2], [1, 0], [1, 1]])
    array([0, 1])
    """
    points = as_points(values)
    return undominated(points, _errors(points))


def lorenz(values: ArrayLike) -> Floats:
    """For each point: its worst objective, the sum of its two worst, and so on."""
    return np.sort(as_points(values), axis=1).cumsum(axis=1)


def lorenz_optimal(values: ArrayLike) -> Indices:
    """The points that are Pareto-optimal in their `lorenz` sums: no other is both as good and as fair."""
    sums = lorenz(values)
    errors = _errors(sums) + ROUNDING * abs(np.sort(as_points(values), axis=1)).cumsum(axis=1)
    places = ranks(sums, errors)
    return np.flatnonzero(np.any([(places == best).all(axis=1) for best in places[undominated(sums, errors)]], axis=0))


def lexicographic_best(values: ArrayLike) -> int:
    """The best point by the first objective, with ties broken by the second, and so on."""
    points = as_points(values)
    left = np.arange(len(points))
    for column in ranks(points, _errors(points)).T:
        left = left[column[left] == column[left].max()]
    return int(left[0])


def epsilon_cover(values: ArrayLike, epsilon: float) -> Indices:
    """Few points, such that every point v has one, c, with (1 + ε)c ≥ v. For two objectives, the fewest possible.

    >>> epsilon_cover([[10, 1], [9.5, 2], [1, 10]], 0.1)
    array([1, 2])
    """
    points = as_points(values)
    if not epsilon >= 0:
        raise ValueError(f"ε is {epsilon}, and cannot be negative.")
    for i in np.flatnonzero((points < -ROUNDING * abs(points).max(axis=0)).any(axis=1)):
        raise ValueError(
            f"A cover needs values that are not negative, and point {i} is {points[i]}: (1 + ε) times a negative "
            "number is lower, so the point does not even cover itself. Measure each objective from a floor."
        )
    front = pareto_optimal(points)
    front = front[np.argsort(-points[front, 0], kind="stable")]
    points, chosen = points[front].clip(0), []
    reach = (1 + epsilon) * (1 + ROUNDING) * points
    left = np.arange(len(front))
    while len(left):  # cover the first point left, by the candidate that covers the most others
        candidates = np.flatnonzero((reach >= points[left[0]]).all(axis=1))
        covered = np.asarray((reach[candidates, None] >= points[left]).all(axis=2))
        best = covered.sum(axis=1).argmax()
        chosen.append(front[candidates[best]])
        left = left[~covered[best]]
    return np.sort(chosen)
