"""The revised simplex method in exact arithmetic, for a programme with a few rows, whose columns arrive one at a time.

It maximises Σ gain·x over x ≥ 0 with Σ x·column = totals. It needs no tolerances, so the rows may differ in size by any
factor. Fractions would spend most of their time cancelling common factors, so each column is scaled to whole numbers,
and the inverse of the basis is kept as whole numbers over one common denominator. SciPy's solver has
tolerances, and SymPy's cannot go on from its last basis when a column arrives.
"""

import math
from collections.abc import Sequence
from fractions import Fraction
from typing import Any

import numpy as np
from numpy.typing import NDArray


class UnboundedError(ArithmeticError):
    """The gain has no maximum."""


class Simplex:
    """It begins with one artificial column for each row. Until they are driven to 0, the totals are not met."""

    def __init__(self, totals: Sequence[float]) -> None:
        rows = len(totals)
        signs = np.diag([1 if total >= 0 else -1 for total in totals]).astype(object)
        self._rows = rows
        self._columns = list(signs)
        self._gains = [0] * rows
        self._scales = [1] * rows  # what each column was multiplied by, to make it whole
        self._basis = list(range(rows))
        self._inverse = signs.copy()
        self._denominator = 1
        whole_totals, self._totals_scale = _whole(totals)
        self._amounts = abs(whole_totals)  # these too are over the common denominator
        self._prices = np.zeros(rows, dtype=object)

    def add(self, column: Sequence[float], gain: float) -> None:
        """Take in one more column, with the gain from each unit of it."""
        whole, scale = _whole([*column, gain])
        self._columns.append(whole[:-1])
        self._gains.append(whole[-1])
        self._scales.append(scale)

    @property
    def feasible(self) -> bool:
        """Whether the totals are met, which means that no artificial column is in use."""
        return not any(self._is_artificial(j) and amount for j, amount in zip(self._basis, self._amounts, strict=True))

    def _is_artificial(self, column: int) -> bool:
        return column < self._rows

    @property
    def solution(self) -> list[float]:
        """The amount of each column that was added."""
        amounts = dict(zip(self._basis, self._amounts, strict=True))
        denominator = self._denominator * self._totals_scale
        return [amounts.get(j, 0) * self._scales[j] / denominator for j in range(self._rows, len(self._columns))]

    @property
    def prices(self) -> list[float]:
        """After `optimise`: what one more unit of each total would add to the gain, or to meeting the totals."""
        return [price / self._denominator for price in self._prices]

    def would_help(self, column: Sequence[float], gain: float) -> bool:
        """Whether a column's gain is more than its price. While the totals are not met, the gain counts as 0."""
        whole, _ = _whole([*column, gain if self.feasible else 0])
        return bool(whole[-1] * self._denominator > self._prices @ whole[:-1])

    def optimise(self) -> None:
        """Meet the totals as nearly as the columns allow, and if they are met, maximise the gain."""
        if not self.feasible:
            self._climb([-1 if self._is_artificial(j) else 0 for j in range(len(self._columns))])
        if self.feasible:
            self._climb(self._gains)

    def _climb(self, whole_gains: list[int]) -> None:
        """Pivot until no column is more profitable than its price."""
        gains = np.array(whole_gains, dtype=object)
        columns = np.array(self._columns)
        has_moved = True
        while True:
            self._prices = gains[self._basis] @ self._inverse
            profits = gains * self._denominator - columns @ self._prices
            helpful = [j for j in range(self._rows, len(gains)) if profits[j] > 0]
            if not helpful:
                return
            # The most profitable column is the quickest way up. Bland's rule, the first, cannot go round in circles.
            entering = max(helpful, key=lambda j: profits[j] // self._scales[j]) if has_moved else helpful[0]
            has_moved = self._pivot(entering)

    def _pivot(self, entering: int) -> bool:
        """Bring a column into the basis, and say whether that changed the solution."""
        rates = self._inverse @ self._columns[entering]
        step, leaving = self._ratio_test(rates)

        # Bareiss's elimination: the division by the old denominator leaves no remainder.
        table = np.column_stack([self._inverse, self._amounts])
        pivot = rates[leaving]
        pivot_line = table[leaving]
        table = (pivot * table - np.outer(rates, pivot_line)) // self._denominator
        table[leaving] = pivot_line
        if pivot < 0:
            table = -table
        self._inverse = table[:, :-1]
        self._amounts = table[:, -1]
        self._denominator = abs(pivot)
        self._basis[leaving] = entering
        return step > 0

    def _ratio_test(self, rates: NDArray[Any]) -> tuple[Fraction, int]:
        """How much of a column can enter, if it uses up the basis at these `rates`, and which place it takes there."""
        feasible = self.feasible
        limits = []
        for place, (column, amount, rate) in enumerate(zip(self._basis, self._amounts, rates, strict=True)):
            must_stay_zero = feasible and self._is_artificial(column)
            if rate > 0 or (must_stay_zero and rate != 0):
                limits.append((Fraction(amount, rate), column, place))
        if not limits:
            raise UnboundedError
        step, _, place = min(limits)
        return step, place


def _whole(numbers: Sequence[float]) -> tuple[NDArray[Any], int]:
    """The numbers times a scale that makes them all whole, and that scale."""
    fractions = [Fraction(float(number)) for number in numbers]
    scale = math.lcm(*(fraction.denominator for fraction in fractions))
    return np.array([int(fraction * scale) for fraction in fractions], dtype=object), scale
