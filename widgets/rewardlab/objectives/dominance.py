"""Which vectors are as good as which others in every objective, without comparing every pair.

The method is divide and conquer. Split the vectors into a higher and a lower half by the first objective. Between the
halves that objective is settled, so what is left is a problem with one objective fewer. For n vectors and d objectives
the time grows as n logᵈ n at most. All arrays are vectors × objectives, and all comparisons are exact.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from rewardlab.tasks.dynamics import Flags, Indices

FEW_POINTS = 160
"""NumPy compares every pair among this many points in about the time that it takes to split them."""

PAIRS_FOR_EACH_VECTOR = 24
"""To split a long list of vectors costs about as much as to compare each of them with this many others."""


def weight_above(targets: NDArray[Any], points: NDArray[Any], weights: NDArray[Any]) -> NDArray[Any]:
    """For each of the `targets`, the total weight of the `points` that are at least as high in every objective.

    >>> weight_above(np.array([[0, 0], [1, 2]]), np.array([[1, 3], [2, 1]]), weights=np.array([10, 1]))
    array([11, 10])
    """
    if points.shape[1] == 1:
        order = np.argsort(points[:, 0])
        from_each_place_up = np.append(weights[order][::-1].cumsum()[::-1], np.zeros(1, weights.dtype))
        return np.asarray(from_each_place_up[np.searchsorted(points[order, 0], targets[:, 0])])
    if _are_few(targets, points):
        return np.asarray(weights @ are_above(targets, points))

    lower, higher, is_high = _halves(targets, points)
    low_targets = targets[~is_high]
    totals = np.zeros(len(targets), dtype=weights.dtype)
    totals[is_high] = weight_above(targets[is_high], points[higher], weights[higher])
    totals[~is_high] = weight_above(low_targets, points[lower], weights[lower])
    totals[~is_high] += weight_above(low_targets[:, 1:], points[higher, 1:], weights[higher])
    return totals


def are_matched(targets: NDArray[Any], points: NDArray[Any]) -> Flags:
    """For each of the `targets`, whether one of the `points` is at least as high in every one of several objectives."""
    if points.shape[1] == 2:  # in the plane, what the points match lies under a staircase
        across, up = points[np.argsort(points[:, 0])].T
        heights = np.append(np.maximum.accumulate(up[::-1])[::-1], -np.inf)
        return np.asarray(heights[np.searchsorted(across, targets[:, 0])] >= targets[:, 1])
    if _are_few(targets, points):
        return np.asarray(are_above(targets, points).any(axis=0))

    lower, higher, is_high = _halves(targets, points)
    is_matched = np.zeros(len(targets), dtype=bool)
    is_matched[is_high] = are_matched(targets[is_high], points[higher])
    is_matched[~is_high] = are_matched(targets[~is_high, 1:], points[higher, 1:])
    is_open = ~is_high & ~is_matched
    is_matched[is_open] = are_matched(targets[is_open], points[lower])
    return is_matched


def are_above(targets: NDArray[Any], points: NDArray[Any]) -> Flags:
    """Points × targets: whether the point is at least as high as the target in every objective."""
    is_above: Flags = points[:, 0, None] >= np.ascontiguousarray(targets[:, 0])
    for objective in range(1, points.shape[1]):
        is_above &= points[:, objective, None] >= np.ascontiguousarray(targets[:, objective])
    return is_above


def _are_few(targets: NDArray[Any], points: NDArray[Any]) -> bool:
    """Whether to compare every pair is quicker than to divide."""
    return len(targets) * len(points) <= PAIRS_FOR_EACH_VECTOR * (len(targets) + len(points)) + FEW_POINTS**2


def _halves(targets: NDArray[Any], points: NDArray[Any]) -> tuple[Indices, Indices, Flags]:
    """The lower and the higher half of the points in the first objective, and the targets that are above the divide."""
    lower, higher = np.array_split(np.argsort(points[:, 0]), 2)
    return lower, higher, targets[:, 0] > points[higher[0], 0]


def maxima(points: NDArray[Any]) -> Indices:
    """The indices of the points that no other dominates, in increasing order. Of equal points, the first is kept."""
    # In a cloud, the point with the highest sum dominates most of the others, and it is quick to drop those.
    leader = points.sum(axis=1).argmax()
    is_left = ~are_above(points, points[[leader]])[0]
    is_left[leader] = True
    left = np.flatnonzero(is_left)
    best_first = left[np.lexsort(-points[left].T[::-1])]  # lexsort takes its last key first
    return np.sort(best_first[_unmatched_by_earlier(points[best_first, 1:])])


def _unmatched_by_earlier(points: NDArray[Any]) -> Indices:
    """The indices of the points that no earlier point matches."""
    count, objectives = points.shape
    if objectives == 0:
        return np.arange(1)
    if objectives == 1:
        records = np.maximum.accumulate(points[:, 0])
        return np.flatnonzero(np.append(True, records[1:] > records[:-1]))
    if count <= FEW_POINTS:
        first_match = are_above(points, points).argmax(axis=0)
        return np.flatnonzero(first_match == np.arange(count))
    half = count // 2
    earlier = _unmatched_by_earlier(points[:half])
    later = half + _unmatched_by_earlier(points[half:])
    return np.append(earlier, later[~are_matched(points[later], points[earlier])])
