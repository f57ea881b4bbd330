"""Irrational rewards and discounts, kept exactly as roots of polynomials."""

import math
from fractions import Fraction
from typing import NamedTuple


class Root(NamedTuple):
    """An irrational number: the one root between `low` and `high` of Σ coefficients[k]·xᵏ.

    >>> Root((-1, 0, 2), Fraction(7, 10), Fraction(71, 100))
    √2/2
    >>> Root((-2, 0, 0, 1), Fraction(125, 100), Fraction(127, 100))
    the root of x^3 - 2 nearest 1.26
    """

    coefficients: tuple[int, ...]
    low: Fraction
    high: Fraction

    def __float__(self) -> float:
        return float(self.low + self.high) / 2

    def __repr__(self) -> str:
        degree = len(self.coefficients) - 1
        if degree == 2:
            return self._as_a_surd()
        return f"the root of {self._polynomial()} nearest {float(self):.15g}"

    def _polynomial(self) -> str:
        import sympy  # it is slow to import, and most diagnoses never need it

        polynomial = sympy.Poly(self.coefficients[::-1], sympy.Symbol("x"))
        written: str = sympy.sstr(polynomial.as_expr(), order="lex")
        return written.replace("**", "^").replace("*", "")

    def _as_a_surd(self) -> str:
        """The quadratic formula, which SymPy simplifies, written as (whole ± multiple·√n)/denominator."""
        import sympy

        c, b, a = self.coefficients
        centre = Fraction(-b, 2 * a)
        is_the_larger = (self.low + self.high) / 2 > centre
        distance = sympy.sqrt(b * b - 4 * a * c) / abs(2 * a)
        denominator = math.lcm(centre.denominator, int(sympy.denom(distance)))

        whole = centre * denominator
        surd = str(distance * denominator).replace("*", "").replace("sqrt(", "√").replace(")", "")
        if whole:
            numerator = f"({whole} + {surd})" if is_the_larger else f"({whole} - {surd})"
        else:
            numerator = surd if is_the_larger else f"-{surd}"
        return numerator if denominator == 1 else f"{numerator}/{denominator}"
