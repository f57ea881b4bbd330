"""Orders on vectors of values. Each function takes points × objectives, and gives the indices of some points."""

import math
from collections.abc import Iterator

import numpy as np
from numpy.typing import ArrayLike

from rewardlab.arithmetic import Number, as_float, as_floats
from rewardlab.objectives.dominance import are_above, maxima, weight_above
from rewardlab.progress import counting, shows_progress
from rewardlab.rounding import ROUNDING
from rewardlab.tasks.dynamics import Floats, Indices
from rewardlab.tasks.planning.evaluation import TOLERANCE

VALUE_ERROR = TOLERANCE / 2
"""A value may be off by this part of itself. So two values tie if they agree as closely as the solvers promise."""

CANCELLATION_ERROR = ROUNDING / 100
"""A value may also be off by this part of a typical value. It is about what one subtraction leaves in place of 0."""


@shows_progress("Comparing the points")
def pareto_optimal(values: ArrayLike) -> Indices:
    """The points that no other point dominates.

    A point u dominates v if uᵢ ≥ vᵢ for every objective i, and uᵢ > vᵢ for at least one. Of equal points, one is kept.
    Values that agree to nine digits count as equal, since that is what the solvers promise.

    Parameters
    ----------
    values : array of shape (points, objectives)
        Higher is better in every objective.

    Returns
    -------
    array of int
        The indices of the Pareto-optimal points, in increasing order.

    Raises
    ------
    ValueError
        If `values` is empty, has another shape, or holds a number that is not finite.

    Examples
    --------
    >>> pareto_optimal([[1, 1], [0, 2], [1, 0], [1, 1]])
    array([0, 1])
    """
    points = _as_points(values)
    return undominated(points, _errors(points))


@shows_progress("Comparing the points")
def lorenz_optimal(values: ArrayLike) -> Indices:
    """The points that no other point Lorenz-dominates: no other is both as good and as fair.

    Sort a point's values from the worst, v₍₁₎ ≤ v₍₂₎ ≤ …. Its Lorenz vector holds the sums Lₖ = v₍₁₎ + … + v₍ₖ₎.
    A point is kept if its Lorenz vector is Pareto-optimal. Points with the same Lorenz vector are all kept.

    Parameters
    ----------
    values : array of shape (points, objectives)
        The objectives must share one unit, since they are added.

    Returns
    -------
    array of int
        The indices of the Lorenz-optimal points, in increasing order.

    Raises
    ------
    ValueError
        If `values` is empty, has another shape, or holds a number that is not finite.

    Examples
    --------
    The first two points have the same total, and the first shares it more fairly.

    >>> lorenz_optimal([[1, 1], [0, 2], [0, 3]])
    array([0, 2])
    """
    worst_first = np.sort(_as_points(values), axis=1)
    lorenz_vectors = worst_first.cumsum(axis=1)
    errors = _errors(lorenz_vectors) + ROUNDING * abs(worst_first).cumsum(axis=1)

    places = ranks(lorenz_vectors, errors)
    optimal = maxima(places)
    # `maxima` keeps one of each set of equal points. The others are among those with the same total.
    candidates = np.flatnonzero(np.isin(places[:, -1], places[optimal, -1]))
    optimal_places = set(map(tuple, places[optimal].tolist()))
    return candidates[[tuple(own) in optimal_places for own in places[candidates].tolist()]]


@shows_progress("Comparing the points")
def lexicographic_best(values: ArrayLike) -> int:
    """The best point by the first objective, with ties broken by the second, and so on.

    Values that agree to nine digits tie.

    Parameters
    ----------
    values : array of shape (points, objectives)
        The most important objective comes first.

    Returns
    -------
    int
        The index of the best point. If several are equal in every objective, it is the first of them.

    Raises
    ------
    ValueError
        If `values` is empty, has another shape, or holds a number that is not finite.

    Examples
    --------
    >>> lexicographic_best([[1, 100], [2, 0], [2, 1]])
    2
    """
    points = _as_points(values)
    candidates = np.arange(len(points))
    for places in ranks(points, _errors(points)).T:
        best_place = places[candidates].max()
        candidates = candidates[places[candidates] == best_place]
    return int(candidates[0])


@shows_progress("Covering the points")
def epsilon_cover(values: ArrayLike, epsilon: Number) -> Indices:
    """A few of the points, which come within a factor 1 + ε of them all.

    A point c covers v if (1 + ε) cᵢ ≥ vᵢ for every objective i. Every point is covered by one of the result. For two
    objectives, no smaller set does that.

    Parameters
    ----------
    values : array of shape (points, objectives)
        No value may be negative.
    epsilon : number
        ε, which is 0 or more.

    Returns
    -------
    array of int
        The indices of the chosen points, in increasing order.

    Raises
    ------
    ValueError
        If ε or a value is negative or is not finite, or if `values` is empty or has another shape.

    Examples
    --------
    >>> epsilon_cover([[10, 1], [9.5, 2], [1, 10]], "1/10")
    array([1, 2])
    """
    points = _as_points(values)
    factor = 1 + _as_epsilon(epsilon)
    _require_not_negative(points)

    places = ranks(points, _errors(points))
    front = maxima(places)
    front = front[np.argsort(-places[front, 0], kind="stable")]  # from the best in the first objective, up to rounding
    targets = points[front].clip(min=0)
    stretched = factor * (1 + ROUNDING) * targets

    cover = _cover_in_the_plane if points.shape[1] == 2 else _greedy_cover
    return np.sort(front[list(counting(cover(targets, stretched), "points chosen"))])


def _greedy_cover(targets: Floats, stretched: Floats) -> Iterator[int]:
    """Again and again, of the points that cover the first one left, take the one that covers the most others.

    The `targets` are a front, from the best in the first objective. A point covers what its `stretched` values match.
    """
    targets = np.asfortranarray(targets)  # each objective is read by itself, many times
    stretched = np.asfortranarray(stretched)
    is_left = np.full(len(targets), True)
    for first in range(len(targets)):
        if not is_left[first]:
            continue
        candidates = np.flatnonzero(are_above(targets[[first]], stretched))
        reaches = stretched[candidates]
        is_within_reach = are_above(targets[first:], reaches.max(axis=0, keepdims=True))[0]
        near = first + np.flatnonzero(is_within_reach & is_left[first:])
        best = weight_above(-reaches, -targets[near], np.ones(len(near))).argmax()
        is_left[near] = (targets[near] > reaches[best]).any(axis=1)
        yield int(candidates[best])


def _cover_in_the_plane(targets: Floats, stretched: Floats) -> Iterator[int]:
    """What `_greedy_cover` takes for two objectives. The front is then a line, of which each point covers a stretch."""
    last_to_cover = np.searchsorted(-stretched[:, 0], -targets[:, 0], side="right") - 1
    end_of_stretch = np.searchsorted(targets[:, 1], stretched[:, 1], side="right")
    best_to_cover = np.searchsorted(end_of_stretch, end_of_stretch[last_to_cover])  # the first that goes as far
    first = 0
    while first < len(targets):
        yield int(best_to_cover[first])
        first = end_of_stretch[best_to_cover[first]]


def ranks(points: Floats, errors: Floats) -> Indices:
    """The place of each value among those of its objective. Values that differ by less than their errors share one.

    >>> ranks(np.array([[5.0], [1.0], [1.1]]), errors=np.full((3, 1), 0.1)).ravel()
    array([1, 0, 0])
    """
    order = np.argsort(points, axis=0)
    sorted_values = np.take_along_axis(points, order, axis=0)
    sorted_errors = np.take_along_axis(errors, order, axis=0)
    is_a_rise = np.diff(sorted_values, axis=0) > sorted_errors[1:] + sorted_errors[:-1]

    places = np.zeros(points.shape, dtype=np.intp)
    np.put_along_axis(places, order[1:], is_a_rise.cumsum(axis=0), axis=0)
    return places


def undominated(points: Floats, errors: Floats) -> Indices:
    """`pareto_optimal`, for points whose rounding `errors` are known."""
    return maxima(ranks(points, errors))


def _errors(points: Floats) -> Floats:
    """How far each value may be off, given that it may come from a solver.

    That is relative to the value itself, so that one huge entry blurs no other. A value that should have cancelled to
    0 has no size of its own, so it gets the rounding error of a typical value of its objective.
    """
    sizes = abs(points)
    typical = np.array([np.quantile(np.unique(column), 0.5, method="higher") for column in sizes.T])
    return np.asarray(VALUE_ERROR * sizes + CANCELLATION_ERROR * typical)


def _as_points(values: ArrayLike) -> Floats:
    points = as_floats(values, "A point's value")
    if points.ndim != 2 or not points.size:
        raise ValueError(
            f"Give one row for each point and one column for each objective, not the shape {points.shape}."
        )
    is_finite = np.isfinite(points).all(axis=1)
    if not is_finite.all():
        first = np.flatnonzero(~is_finite)[0]
        raise ValueError(f"Point {first} is {points[first]}, which is not all finite.")
    return points


def _as_epsilon(given: Number) -> float:
    epsilon = as_float(given, "ε")
    if not 0 <= epsilon < math.inf:
        raise ValueError(f"ε is {given}, and cannot be negative or infinite.")
    return epsilon


def _require_not_negative(points: Floats) -> None:
    rounding = ROUNDING * abs(points).max(axis=0)
    is_negative = (points < -rounding).any(axis=1)
    if is_negative.any():
        first = np.flatnonzero(is_negative)[0]
        raise ValueError(
            f"A cover needs values that are not negative, and point {first} is {points[first]}: (1 + ε) times a "
            "negative number is lower, so the point does not even cover itself. Measure each objective from a floor."
        )
