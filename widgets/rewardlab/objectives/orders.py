"""Orders on vectors of values. Each function takes points × objectives, and gives the indices of some points."""

import numpy as np
from numpy.typing import ArrayLike

from rewardlab.tasks.dynamics import Floats, Indices

TIE = 1e-9
"""Values of one objective this close, relative to its largest, count as equal."""


def as_points(values: ArrayLike) -> Floats:
    points = np.asarray(values, dtype=float)
    if points.ndim != 2 or not points.size:
        raise ValueError(
            f"Give one row for each point and one column for each objective, not the shape {points.shape}."
        )
    for i in np.flatnonzero(~np.isfinite(points).all(axis=1)):
        raise ValueError(f"Point {i} is {points[i]}, which is not all finite.")
    return points


def pareto_optimal(values: ArrayLike) -> Indices:
    """The points that no other matches in every objective and beats in one. Of equal points, one is kept.

    >>> pareto_optimal([[1, 1], [0, 2], [1, 0], [1, 1]])
    array([0, 1])
    """
    points = as_points(values)
    points = points / np.where((size := abs(points).max(axis=0)) > 0, size, 1)
    left, kept = np.argsort(-points.sum(axis=1), kind="stable"), []
    while len(left):
        kept.append(left[0])
        left = left[(points[left] > points[left[0]] + TIE).any(axis=1)]
    return np.sort(kept)


def lorenz(values: ArrayLike) -> Floats:
    """For each point: its worst objective, the sum of its two worst, and so on."""
    return np.sort(as_points(values), axis=1).cumsum(axis=1)


def lorenz_optimal(values: ArrayLike) -> Indices:
    """The points that are Pareto-optimal in their `lorenz` sums: no other is both as good and as fair."""
    sums = lorenz(values)
    return np.flatnonzero(
        np.any([np.isclose(sums, best, rtol=TIE, atol=0).all(axis=1) for best in sums[pareto_optimal(sums)]], axis=0)
    )


def lexicographic_best(values: ArrayLike) -> int:
    """The best point by the first objective, with ties broken by the second, and so on."""
    points = as_points(values)
    left = np.arange(len(points))
    for column in points.T:
        left = left[column[left] >= column[left].max() - TIE * abs(column).max()]
    return int(left[0])


def epsilon_cover(values: ArrayLike, epsilon: float) -> Indices:
    """Few points, such that every point v has one, c, with (1 + ε)c ≥ v. For two objectives, the fewest possible.

    >>> epsilon_cover([[10, 1], [9.5, 2], [1, 10]], 0.1)
    array([1, 2])
    """
    points = as_points(values)
    if not epsilon >= 0:
        raise ValueError(f"ε is {epsilon}, and cannot be negative.")
    for i in np.flatnonzero((points < -1e-12 * abs(points).max()).any(axis=1)):
        raise ValueError(
            f"A cover needs values that are not negative, and point {i} is {points[i]}: (1 + ε) times a negative "
            "number is lower, so the point does not even cover itself. Measure each objective from a floor."
        )
    front = pareto_optimal(points)
    front = front[np.argsort(-points[front, 0], kind="stable")]
    points, chosen = points[front].clip(0), []
    left = np.arange(len(front))
    while len(left):  # cover the first point left, by the candidate that covers the most others
        candidates = np.flatnonzero(((1 + epsilon) * points >= points[left[0]]).all(axis=1))
        covered = np.asarray(((1 + epsilon) * points[candidates, None] >= points[left]).all(axis=2))
        best = covered.sum(axis=1).argmax()
        chosen.append(front[candidates[best]])
        left = left[~covered[best]]
    return np.sort(chosen)
