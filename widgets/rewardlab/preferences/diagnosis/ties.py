"""Rational discounts with which many ties hold exactly, near a solution in floats.

Rounding every discount breaks the ties, unless they are so few that the rewards can make up for it. But a tie is mostly
linear in each unknown by itself. So one that has an unknown of its own, which no other tie uses, can be set aside and
solved for that unknown at the end. Setting it aside may leave another tie with an unknown of its own, and so on. The
ties that remain, the core, are solved for the rewards.
"""

import math
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from fractions import Fraction
from typing import Any, TypeAlias

from rewardlab.preferences.counts import Floats
from rewardlab.preferences.deadlines import Deadline
from rewardlab.preferences.diagnosis.terms import Expansion
from rewardlab.preferences.inequalities import ZERO, Row, completed, eliminate

Tie: TypeAlias = dict[tuple[int, ...], Fraction]
"""A polynomial that must be 0, as a coefficient for each product of unknowns. The last factor is a reward."""

ROOM = 1e-3
"""A discount is solved for only if it is this far from 0 and from 1, so that it can move either way."""

LEAST_SLOPE = 1e-3
"""A tie is solved for an unknown only if it depends on it this much, where a strict comparison has a margin of 1."""

DENOMINATORS = (100, 10**4, 10**7)
"""The unknowns that are not solved for are rounded to fractions with each of these limits in turn."""


def discounts_for_ties(expansion: Expansion, x: Floats, deadline: Deadline) -> Iterator[dict[Any, Fraction]]:
    """Discounts to try, simplest first. The unknowns `x` are the rewards, and then the discounts."""
    first_discount = len(expansion.rewards)
    ties = [
        {(*(first_discount + number for number in term.discounts), term.reward): term.coefficient for term in terms}
        for terms, sense, _ in expansion.conditions
        if sense == "="
    ]
    can_move = [number < first_discount or ROOM < value < 1 - ROOM for number, value in enumerate(x)]
    core, set_aside = _peel(ties, x, can_move, deadline)
    if all(unknown < first_discount for _, unknown in set_aside):  # the discounts would only be rounded
        return

    for denominator in DENOMINATORS:
        values = {number: Fraction(value).limit_denominator(denominator) for number, value in enumerate(x)}
        values = completed(values, eliminate([_in_rewards(tie, values) for tie in core], deadline))
        for tie, unknown in reversed(set_aside):
            deadline.check()
            slope = _slope(tie, unknown, values)
            if slope:
                values[unknown] -= _value(tie, values) / slope
        discount = {t: values[first_discount + number] for t, number in expansion.discount_number.items()}
        if all(0 <= gamma <= 1 for gamma in discount.values()):
            yield discount


def _peel(
    ties: Sequence[Tie], x: Floats, can_move: Sequence[bool], deadline: Deadline
) -> tuple[list[Tie], list[tuple[Tie, int]]]:
    """The core, and the other ties in the order in which they were set aside, each with its own unknown."""
    values = dict(enumerate(x))
    core = list(ties)
    set_aside: list[tuple[Tie, int]] = []
    uses = Counter(unknown for tie in ties for unknown in _unknowns(tie))
    while True:
        remaining = []
        for tie in core:
            deadline.check()
            own = [unknown for unknown in _unknowns(tie) if uses[unknown] == 1 and can_move[unknown]]
            slopes = {unknown: abs(_slope(tie, unknown, values)) for unknown in own}
            if max(slopes.values(), default=0) > LEAST_SLOPE:
                set_aside.append((tie, max(slopes, key=slopes.__getitem__)))
                uses.subtract(_unknowns(tie))
            else:
                remaining.append(tie)
        if len(remaining) == len(core):
            return core, set_aside
        core = remaining


def _unknowns(tie: Tie) -> set[int]:
    return {unknown for factors in tie for unknown in factors}


def _value(tie: Tie, values: Mapping[int, Any]) -> Any:
    return sum(math.prod((values[unknown] for unknown in factors), start=c) for factors, c in tie.items())


def _slope(tie: Tie, unknown: int, values: Mapping[int, Any]) -> Any:
    """The coefficient of `unknown`, with the others at their `values`. It is 0 if the tie is not linear in it."""
    if any(factors.count(unknown) > 1 for factors in tie):
        return 0
    return _value(tie, {**values, unknown: 1}) - _value(tie, {**values, unknown: 0})


def _in_rewards(tie: Tie, values: Mapping[int, Fraction]) -> Row:
    """The tie as an equation in the rewards, with the discounts at their `values`."""
    counts: dict[int, Fraction] = {}
    for (*discounts, reward), c in tie.items():
        counts[reward] = counts.get(reward, ZERO) + math.prod((values[number] for number in discounts), start=c)
    return Row(counts, "=")
