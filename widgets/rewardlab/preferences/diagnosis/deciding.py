"""Decide one set of comparisons, by methods in order of cost.

1. A free utility for each history, with t·A ≻ t·B implying A ≻ B. If that linear system fails, the answer is no.
2. A few round discounts, then a numerical search. Whatever is found must pass in fractions: yes.
3. z3, which decides any polynomial system, given time.
"""

from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from fractions import Fraction
from itertools import islice
from typing import Literal, NamedTuple, TypeAlias

from rewardlab.preferences.comparisons import Comparison, transitions_in
from rewardlab.preferences.deadlines import Deadline, OutOfTime
from rewardlab.preferences.diagnosis import algebraic
from rewardlab.preferences.diagnosis.linear import implied_rows, reward_rows
from rewardlab.preferences.diagnosis.roots import Root
from rewardlab.preferences.diagnosis.search import Attempt, Search
from rewardlab.preferences.inequalities import decide, quick_refutation, quick_solution

Discounting: TypeAlias = Literal["transition", "constant"] | Fraction
Conflict: TypeAlias = list[Comparison]
"""Comparisons that cannot all hold, in the order in which they were given."""

ROUND_DISCOUNTS = (Fraction(1), Fraction(9, 10), Fraction(1, 2), Fraction(0))
"""Constant discounts that are tried first, since they often fit and are easy to read."""

FIRST_DESCENTS = 4
"""The length of the numerical search's first turn. Each later turn is twice as long as the one before."""

FIRST_Z3_SECONDS = 0.7
"""The length of z3's first turn, which allows for starting its process. Its turns double too."""

NEARBY_DENOMINATOR = 10**6
"""The limit on the denominator of a fraction that is tried in place of an irrational discount."""


class Fit(NamedTuple):
    """A reward and a discount for each transition, which satisfy every comparison exactly."""

    reward: Mapping[str, Fraction | Root]
    discount: Mapping[str, Fraction | Root]

    @property
    def irrational_discounts(self) -> list[tuple[str, Root]]:
        """Each transition whose discount is not a fraction, with that discount."""
        return [(t, gamma) for t, gamma in self.discount.items() if isinstance(gamma, Root)]

    @property
    def is_rational(self) -> bool:
        """Whether every reward and every discount is a fraction."""
        numbers = [*self.reward.values(), *self.discount.values()]
        return not any(isinstance(number, Root) for number in numbers)


def settle(comparisons: Sequence[Comparison], discounting: Discounting, deadline: Deadline) -> Fit | Conflict:
    """A fit, or some of the comparisons that no fit satisfies. Raises `OutOfTime` if there is no answer."""
    names = transitions_in(comparisons)
    if isinstance(discounting, Fraction):
        return _settle_given_discounts(comparisons, dict.fromkeys(names, discounting), deadline)
    if none_is_strict(comparisons):
        return Fit(dict.fromkeys(names, Fraction(0)), dict.fromkeys(names, Fraction(1)))

    conflict = _linear_conflict(comparisons, deadline)
    if conflict:
        return conflict
    fit = _first_fit(comparisons, [dict.fromkeys(names, gamma) for gamma in ROUND_DISCOUNTS], deadline)
    if fit:
        return fit
    return _take_turns(comparisons, discounting == "constant", deadline)


def none_is_strict(comparisons: Sequence[Comparison]) -> bool:
    """Whether every comparison allows a tie, so that a reward of 0 fits."""
    return all(comparison.sense != ">" for comparison in comparisons)


def simplest(comparisons: Sequence[Comparison], fit: Fit, deadline: Deadline) -> Fit:
    """`fit`, or if it has an irrational number, a fit in fractions near it if there is one."""
    if fit.is_rational:
        return fit
    nearby = {}
    for t, gamma in fit.discount.items():
        nearby[t] = gamma.low.limit_denominator(NEARBY_DENOMINATOR) if isinstance(gamma, Root) else gamma
    result = _settle_given_discounts(comparisons, nearby, deadline)
    return result if isinstance(result, Fit) else fit


def _settle_given_discounts(
    comparisons: Sequence[Comparison], discount: Mapping[str, Fraction], deadline: Deadline
) -> Fit | Conflict:
    """With the discounts known, the comparisons are linear in the rewards."""
    solution, multipliers = decide(reward_rows(comparisons, discount, deadline), deadline)
    if multipliers:
        return [comparisons[number] for number in multipliers]
    return _scaled_fit(solution or {}, discount)


def _linear_conflict(comparisons: Sequence[Comparison], deadline: Deadline) -> Conflict:
    """Comparisons that conflict even with a free utility for each history, or an empty list if none are found."""
    rows = []
    sources = []
    for position, comparison in enumerate(comparisons):
        for row in implied_rows(comparison):
            deadline.check()
            rows.append(row)
            sources.append(position)
    multipliers = quick_refutation(rows, deadline) or {}
    positions = {sources[number] for number in multipliers}
    return [comparisons[position] for position in sorted(positions)]


def _first_fit(
    comparisons: Sequence[Comparison], candidates: Iterable[Mapping[str, Fraction]], deadline: Deadline
) -> Fit | None:
    """A fit with the first of the candidate discounts for which rewards are quickly found."""
    for discount in candidates:
        reward = quick_solution(reward_rows(comparisons, discount, deadline), deadline)
        if reward:
            return _scaled_fit(reward, discount)
    return None


def _take_turns(comparisons: Sequence[Comparison], constant: bool, deadline: Deadline) -> Fit | Conflict:
    """The numerical search and z3 take ever longer turns, until one has an answer or the deadline passes."""
    attempts = Search(comparisons, constant, deadline).attempts()
    best: Attempt | None = None
    effort = 1
    while True:
        for attempt in islice(attempts, FIRST_DESCENTS * effort):
            fit = _first_fit(comparisons, attempt.discounts, deadline)
            if fit:
                return fit
            if best is None or attempt.error < best.error:
                best = attempt
        if best and algebraic.available():
            result = _ask_z3(comparisons, best.unmet, constant, FIRST_Z3_SECONDS * effort, deadline)
            if result:
                return result
        effort *= 2


def _ask_z3(
    comparisons: Sequence[Comparison], hardest: Sequence[Comparison], constant: bool, seconds: float, deadline: Deadline
) -> Fit | Conflict | None:
    """One turn of z3, which may end with no answer. If the `hardest` comparisons are few, it tries them alone first."""
    if 0 < len(hardest) < len(comparisons) / 2:
        with suppress(OutOfTime):
            outcome = algebraic.solve_system(hardest, constant, min(seconds, deadline.left()))
            if outcome.core:
                return outcome.core
    with suppress(OutOfTime):
        outcome = algebraic.solve_system(comparisons, constant, min(seconds, deadline.left()))
        if outcome.core:
            return outcome.core
        return simplest(comparisons, Fit(outcome.reward, outcome.discount), deadline)
    return None


def _scaled_fit(reward: Mapping[str, Fraction], discount: Mapping[str, Fraction]) -> Fit:
    """Rewards in the unit that makes the largest 1, unless they are whole numbers already."""
    are_whole = all(r.denominator == 1 for r in reward.values())
    unit = 1 if are_whole else max(map(abs, reward.values()))
    scaled = {t: reward.get(t, Fraction(0)) / unit for t in discount}
    return Fit(scaled, discount)
