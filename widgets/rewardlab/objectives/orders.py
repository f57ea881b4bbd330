"""Orders on vectors of values. Each function takes points × objectives, and gives the indices of some points."""

import math

import numpy as np
from numpy.typing import ArrayLike

from rewardlab.arithmetic import Number, as_float, as_floats
from rewardlab.rounding import ROUNDING
from rewardlab.tasks.dynamics import Floats, Indices
from rewardlab.tasks.planning.evaluation import TOLERANCE

VALUE_ERROR = TOLERANCE / 2
"""A value may be off by this part of itself. So two values tie if they agree as closely as the solvers promise."""

CANCELLATION_ERROR = ROUNDING / 100
"""A value may also be off by this part of a typical value. It is about what one subtraction leaves in place of 0."""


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
    is_optimal = np.zeros(len(places), dtype=bool)
    for optimal in undominated(lorenz_vectors, errors):
        is_optimal |= (places == places[optimal]).all(axis=1)
    return np.flatnonzero(is_optimal)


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

    front = pareto_optimal(points)
    front = front[np.argsort(-points[front, 0], kind="stable")]  # from the best in the first objective
    targets = points[front].clip(min=0)
    stretched = factor * (1 + ROUNDING) * targets

    chosen = []
    uncovered = np.arange(len(front))
    while len(uncovered):
        # Of the candidates that cover the first point left, take the one that covers the most others.
        candidates = np.flatnonzero((stretched >= targets[uncovered[0]]).all(axis=1))
        covers = np.asarray((stretched[candidates, None] >= targets[uncovered]).all(axis=2))
        best = covers.sum(axis=1).argmax()
        chosen.append(front[candidates[best]])
        uncovered = uncovered[~covers[best]]
    return np.sort(chosen)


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
    places = ranks(points, errors)
    # A point can be dominated only by one with a higher sum of places. So the first candidate is always undominated.
    candidates = np.argsort(-places.sum(axis=1), kind="stable")
    kept = []
    while len(candidates):
        first = candidates[0]
        kept.append(first)
        is_better_somewhere = (places[candidates] > places[first]).any(axis=1)
        candidates = candidates[is_better_somewhere]
    return np.sort(kept)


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
