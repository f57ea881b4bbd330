"""Rational discounts with which many ties hold exactly, near a solution in floats.

Rounding every discount breaks the ties, unless they are so few that the rewards can make up for it. So only some
unknowns are rounded, and the ties are solved for the rest. Those are chosen so that every equation to be solved is
linear, and so has a solution in fractions. The result is only a suggestion, which the caller checks.
"""

import math
from collections.abc import Iterator, Mapping, Sequence
from fractions import Fraction
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from rewardlab.preferences.counts import Floats
from rewardlab.preferences.deadlines import Deadline
from rewardlab.preferences.diagnosis.blocks import Block, linear_blocks
from rewardlab.preferences.diagnosis.terms import Expansion
from rewardlab.preferences.inequalities import ONE, ZERO, Row, completed, eliminate

Tie: TypeAlias = dict[tuple[int, ...], Fraction]
"""A polynomial that must be 0, as a coefficient for each product of unknowns. The last factor is a reward."""

ROOM = 1e-6
"""An unknown this near to 0, or a discount this near to 1, is put there and stays there."""

NEWTON_STEPS = 8
"""Newton's method doubles the correct digits with each step, so it needs no more if it starts near a solution."""

SOLVED = 1e-12
"""The ties hold in floats if none is out by more than this share of the largest unknown."""

DISCOUNT_PREFERENCE = 1e-3
"""Against 1 for a reward. The ties are solved for rewards where possible, so that most discounts are round."""

DENOMINATORS = (10, 100, 10**4, 10**7)
"""The unknowns that are not solved for are rounded to fractions with each of these limits in turn."""

MOST_BITS = 6000
"""Each block can double the length of the fractions. Longer ones than this are too slow to check, and are given up."""

CONSTANT = -1
"""The number of a variable that stands for 1, so that a linear equation is homogeneous."""


def discounts_for_ties(expansion: Expansion, start: Floats, deadline: Deadline) -> Iterator[dict[Any, Fraction]]:
    """Discounts to try, simplest first. The unknowns in `start` are the rewards, and then the discounts."""
    first_discount = len(expansion.rewards)
    is_a_discount = np.arange(len(start)) >= first_discount
    ties = [
        {(*(first_discount + number for number in term.discounts), term.reward): term.coefficient for term in terms}
        for terms, sense, _ in expansion.conditions
        if sense == "="
    ]
    solution = _newton(ties, start, is_a_discount, deadline)
    if solution is None:
        return
    x, jacobian = solution
    ties = [{factors: c for factors, c in tie.items() if x[list(factors)].all()} for tie in ties]
    blocks = linear_blocks(ties, jacobian, np.where(is_a_discount, DISCOUNT_PREFERENCE, 1), deadline)
    if not any(is_a_discount[block.unknowns].any() for block in blocks):  # the discounts would only be rounded
        return

    for denominator in DENOMINATORS:
        values = {number: Fraction(value).limit_denominator(denominator) for number, value in enumerate(x)}
        for block in blocks:
            solved = _solved(ties, block, values, deadline)
            if any(value.denominator.bit_length() > MOST_BITS for value in solved.values()):
                return
            values |= solved
        discount = {t: values[first_discount + number] for t, number in expansion.discount_number.items()}
        if all(0 <= gamma <= 1 for gamma in discount.values()):
            yield discount


def _newton(
    ties: Sequence[Tie], x: Floats, is_a_discount: NDArray[np.bool_], deadline: Deadline
) -> tuple[Floats, Floats] | None:
    """A nearby solution of the ties in floats, and their Jacobian there, or None if none is found.

    In the Jacobian a reward is measured against the largest, and an unknown that must stay has a column of zeros.
    """
    largest = max(1, abs(x).max())
    for _ in range(NEWTON_STEPS):
        x = np.where(is_a_discount, np.where(x > 1 - ROOM, 1, x.clip(0)), x)
        x[abs(x) < ROOM] = 0
        units = np.where(is_a_discount, x < 1, largest) * (x != 0)
        gaps, jacobian = _linearised(ties, x.tolist(), deadline)
        if abs(gaps).max() <= SOLVED * largest:
            return x, jacobian * units
        x = x - units * np.linalg.lstsq(jacobian * units, gaps)[0]
    return None


def _linearised(ties: Sequence[Tie], x: Sequence[float], deadline: Deadline) -> tuple[Floats, Floats]:
    """The value of each tie, and its derivative with respect to each unknown that is not 0."""
    gaps = np.zeros(len(ties))
    jacobian = np.zeros((len(ties), len(x)))
    for number, tie in enumerate(ties):
        deadline.check()
        for factors, c in tie.items():
            term = float(c) * math.prod(x[unknown] for unknown in factors)
            if term:
                gaps[number] += term
                for unknown in factors:
                    jacobian[number, unknown] += term / x[unknown]
    return gaps, jacobian


def _solved(
    ties: Sequence[Tie], block: Block, values: Mapping[int, Fraction], deadline: Deadline
) -> dict[int, Fraction]:
    """The block's unknowns, with the others at their `values`. It is empty if rounding has left no solution."""
    rows = []
    for number in block.equations:
        deadline.check()
        terms: dict[int, Fraction] = {}
        for factors, c in ties[number].items():
            own = next((unknown for unknown in factors if unknown in block.unknowns), CONSTANT)
            given = (values[unknown] for unknown in factors if unknown != own)
            terms[own] = terms.get(own, ZERO) + math.prod(given, start=c)
        rows.append(Row(terms, "="))
    solution = completed({**values, CONSTANT: ONE}, eliminate(rows, deadline))
    if not solution[CONSTANT]:
        return {}
    return {unknown: solution[unknown] / solution[CONSTANT] for unknown in block.unknowns}
