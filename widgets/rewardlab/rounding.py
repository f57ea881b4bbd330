"""The one rule for rounding: a computed float may be off by `ROUNDING` times the size of the numbers that made it.

Two results are equal if they differ by no more than that. The rule is relative, so it gives the same verdicts whatever
the unit. Whole numbers and fractions have no error, and are compared exactly.
"""

from collections.abc import Sequence
from fractions import Fraction
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

ROUNDING = 1e-14
"""About 45 units in a float's last place, which allows for a sum or a product of many terms."""

EPSILON = float(np.finfo(float).eps)
"""The error of a single operation. It is for bounds on errors, and decides no ties."""


def relative_error(number: object) -> float:
    """`ROUNDING` for a float, more for a float of lower precision, and 0 for an exact number.

    >>> relative_error(0.1), relative_error(Fraction(1, 10))
    (1e-14, 0.0)
    """
    if isinstance(number, float):
        return ROUNDING
    if isinstance(number, np.floating):
        coarseness = float(np.finfo(type(number)).eps) / EPSILON
        return ROUNDING * max(coarseness, 1)
    return 0.0


class Measured(NamedTuple):
    """A `value`, and the most that rounding may have changed it by."""

    value: Fraction
    error: float = 0.0

    def minus(self, other: "Measured") -> "Measured":
        """The difference of the two values. Their errors add up."""
        return Measured(self.value - other.value, self.error + other.error)

    @property
    def sign(self) -> int:
        """1 or −1, or else 0 if rounding could account for the whole value."""
        if abs(self.value) <= self.error:
            return 0
        return 1 if self.value > 0 else -1


def merge_ties(numbers: Sequence[Measured]) -> list[Fraction]:
    """The values, with those that differ only by rounding replaced by the simplest of them.

    >>> merge_ties([Measured(Fraction(0.1 + 0.2), 1e-15), Measured(Fraction(1)), Measured(Fraction(3, 10))])
    [Fraction(3, 10), Fraction(1, 1), Fraction(3, 10)]
    """
    groups: list[list[Measured]] = []
    for number in sorted(set(numbers)):
        ties_with_the_last = bool(groups) and number.minus(groups[-1][-1]).sign == 0
        if ties_with_the_last:
            groups[-1].append(number)
        else:
            groups.append([number])
    merged = {}
    for group in groups:
        simplest = min(group, key=lambda number: number.value.denominator)
        for number in group:
            merged[number] = simplest.value
    return [merged[number] for number in numbers]


def cancelled(total: NDArray[Any], size: NDArray[Any]) -> NDArray[np.float64]:
    """`total`, with exact zeros where terms of that `size` cancel up to rounding."""
    return np.where(abs(total) <= ROUNDING * size, 0.0, total)
