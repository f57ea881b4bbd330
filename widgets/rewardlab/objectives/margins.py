"""The margin of each lottery over each other: M(i, j) = Σ pᵢ(x) pⱼ(y) winner(x, y), in fractions."""

import math
from collections.abc import Callable, Sequence
from fractions import Fraction
from itertools import combinations, pairwise
from numbers import Real
from typing import Any, TypeAlias

import numpy as np

from rewardlab.objectives.dominance import weight_above
from rewardlab.progress import counting
from rewardlab.tasks.dynamics import Indices

Chances: TypeAlias = dict[Any, Fraction]
Winner: TypeAlias = Callable[[Any, Any], int]

MAX_PAIRS = 2_000_000
"""The most pairs of outcomes to compare one by one. This many take a few seconds."""


def pareto_winner(x: Any, y: Any) -> int:
    """1 if the return x dominates y, −1 if y dominates x, and 0 if they are equal or incomparable.

    >>> pareto_winner(2, 1), pareto_winner((1, 1), (1, 2)), pareto_winner((0, 2), (1, 1))
    (1, -1, 0)
    """
    pairs = zip(x, y, strict=True) if isinstance(x, tuple) else [(x, y)]
    x_is_as_good = True
    y_is_as_good = True
    for x_entry, y_entry in pairs:
        x_is_as_good = x_is_as_good and x_entry >= y_entry
        y_is_as_good = y_is_as_good and y_entry >= x_entry
    return int(x_is_as_good) - int(y_is_as_good)


def margins_among(lotteries: Sequence[Chances], winner: Winner) -> list[list[Fraction]]:
    """M(i, j) for every i and j.

    >>> margins_among([{1: Fraction(1)}, {0: Fraction(2, 3), 9: Fraction(1, 3)}], pareto_winner)[0]
    [Fraction(0, 1), Fraction(1, 3)]
    """
    # Whole numbers add up much faster than fractions, so each lottery's chances go over one denominator.
    denominators = [math.lcm(*{chance.denominator for chance in lottery.values()}) for lottery in lotteries]
    tickets = []
    for lottery, denominator in zip(lotteries, denominators, strict=True):
        tickets.append([chance.numerator * (denominator // chance.denominator) for chance in lottery.values()])

    places = _places(lotteries) if winner is pareto_winner else None
    leads = _leads_pair_by_pair(lotteries, tickets, winner) if places is None else _leads_by_sorting(places, tickets)

    margins = [[Fraction(0)] * len(lotteries) for _ in lotteries]
    for i, j in combinations(range(len(lotteries)), 2):
        margins[i][j] = leads[i, j] * Fraction(1, denominators[i] * denominators[j])
        margins[j][i] = -margins[i][j]
    return margins


def _leads_pair_by_pair(lotteries: Sequence[Chances], tickets: list[list[int]], winner: Winner) -> Any:
    """For i < j, how many more pairs of tickets lottery i wins than j does. `winner` may be any rule."""
    sizes = [len(lottery) for lottery in lotteries]
    pairs = (sum(sizes) ** 2 - sum(size**2 for size in sizes)) // 2
    if pairs > MAX_PAIRS:
        raise ValueError(
            f"These duels compare {pairs:,} pairs of outcomes, and the limit is {MAX_PAIRS:,}. Take fewer steps."
        )
    draws = [list(zip(lottery, counts, strict=True)) for lottery, counts in zip(lotteries, tickets, strict=True)]
    leads = {}
    for i, j in counting(combinations(range(len(draws)), 2), "duels", total=math.comb(len(draws), 2)):
        leads[i, j] = sum(p * q * _plain(winner(x, y)) for x, p in draws[i] for y, q in draws[j])
    return leads


def _plain(result: Any) -> Any:
    """A NumPy number as a Python one, which cannot overflow."""
    return result.item() if isinstance(result, np.generic) else result


def _leads_by_sorting(places: Indices, tickets: list[list[int]]) -> Any:
    """The same for Pareto dominance, whose margin is Pr(x ≥ y) − Pr(y ≥ x). `places` has a line for each outcome."""
    weights = np.array([count for counts in tickets for count in counts], dtype=object)
    bounds = np.cumsum([0, *map(len, tickets)])
    is_as_good = []
    for i in counting(range(len(tickets)), "policies"):
        own = slice(bounds[i], bounds[i + 1])
        matched_by = weight_above(places, places[own], weights[own])
        is_as_good.append(np.add.reduceat(weights * matched_by, bounds[:-1]))
    return np.array(is_as_good) - np.array(is_as_good).T


def _places(lotteries: Sequence[Chances]) -> Indices | None:
    """Outcomes × objectives: each value's place in its objective. None unless all are numbers, of one shape."""
    outcomes = [outcome for lottery in lotteries for outcome in lottery]
    lengths = {len(outcome) if isinstance(outcome, tuple) else None for outcome in outcomes}
    if len(lengths) > 1 or lengths == {0}:
        return None
    columns = [outcomes] if lengths == {None} else list(zip(*outcomes, strict=True))
    if not all(isinstance(value, Real) and value == value for column in columns for value in column):  # NaN is not
        return None
    return np.column_stack([_places_in_order(column) for column in columns])


def _places_in_order(numbers: Sequence[Any]) -> Indices:
    """Each number's place, from the lowest. Equal numbers share one."""
    keys = [(_nearest_float(number), number) for number in numbers]  # floats compare quickly, and settle most pairs
    order = sorted(range(len(keys)), key=keys.__getitem__)
    places = np.zeros(len(keys), dtype=np.intp)
    places[order[1:]] = np.cumsum([keys[lower] != keys[higher] for lower, higher in pairwise(order)])
    return places


def _nearest_float(number: Any) -> float:
    try:
        return float(number)
    except OverflowError:
        return math.inf if number > 0 else -math.inf
