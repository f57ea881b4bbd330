"""Decide one set of comparisons, by methods in order of cost.

1. A free utility for each history, with t·A ≻ t·B implying A ≻ B. If that linear system fails, the answer is no.
2. A few round discounts, then a numerical search. Whatever is found must pass in fractions: yes.
3. z3, which decides any polynomial system, given time.
"""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from fractions import Fraction
from itertools import islice
from typing import Literal, NamedTuple, TypeAlias

from rewardlab.preferences.comparisons import Comparison, transitions_in
from rewardlab.preferences.diagnosis import algebraic
from rewardlab.preferences.diagnosis.algebraic import Root
from rewardlab.preferences.diagnosis.linear import implied_rows, reward_rows
from rewardlab.preferences.diagnosis.search import Search
from rewardlab.preferences.inequalities import Deadline, OutOfTime, decide, quick_refutation, quick_solution

Discounting: TypeAlias = Literal["transition", "constant"] | Fraction

ROUND_DISCOUNTS = (Fraction(1), Fraction(9, 10), Fraction(1, 2), Fraction(0))


class Fit(NamedTuple):
    """A reward and a discount for each transition, which satisfy every comparison exactly."""

    reward: Mapping[str, Fraction | Root]
    discount: Mapping[str, Fraction | Root]

    @property
    def roots(self) -> list[tuple[str, Root]]:
        return [(t, gamma) for t, gamma in self.discount.items() if isinstance(gamma, Root)]


Conflict: TypeAlias = list[Comparison]


def settle(comparisons: Sequence[Comparison], discounting: Discounting, deadline: Deadline) -> Fit | Conflict:
    """A fit, or some of the comparisons that no fit satisfies. Raises `OutOfTime` if there is no answer."""
    names = transitions_in(comparisons)
    if isinstance(discounting, Fraction):
        return with_discounts(comparisons, dict.fromkeys(names, discounting), deadline)
    if all(c.sense != ">" for c in comparisons):
        return Fit(dict.fromkeys(names, Fraction(0)), dict.fromkeys(names, Fraction(1)))

    implied = [(c, row) for c in comparisons for row in implied_rows(c) if deadline.left()]
    if multipliers := quick_refutation([row for _, row in implied], deadline):
        return list({implied[i][0].line: implied[i][0] for i in multipliers}.values())
    for gamma in ROUND_DISCOUNTS:
        if fit := guess(comparisons, dict.fromkeys(names, gamma), deadline):
            return fit

    # The search and z3 take turns, each longer than the last. z3 first tries the lines that the search found hardest.
    constant = discounting == "constant"
    attempts, best = Search(comparisons, constant).attempts(deadline), None
    for effort in (2**k for k in range(60)):
        for attempt in islice(attempts, 4 * effort):
            for discounts in attempt.discounts:
                if fit := guess(comparisons, discounts, deadline):
                    return fit
            best = attempt if best is None or attempt.error < best.error else best
        if algebraic.available() and best:
            for part in [best.unmet] * (0 < len(best.unmet) < len(comparisons) / 2) + [list(comparisons)]:
                with suppress(OutOfTime):
                    outcome = algebraic.solve_system(part, constant, min(0.7 * effort, deadline.left()))
                    if outcome.core:
                        return outcome.core
                    if len(part) == len(comparisons):
                        return simplest(comparisons, Fit(outcome.reward, outcome.discount), deadline)
    raise OutOfTime


def with_discounts(
    comparisons: Sequence[Comparison], discount: Mapping[str, Fraction], deadline: Deadline
) -> Fit | Conflict:
    solution, multipliers = decide(reward_rows(comparisons, discount, deadline), deadline)
    return [comparisons[i] for i in multipliers] if multipliers else _fit(solution or {}, discount)


def guess(comparisons: Sequence[Comparison], discount: Mapping[str, Fraction], deadline: Deadline) -> Fit | None:
    solution = quick_solution(reward_rows(comparisons, discount, deadline), deadline)
    return _fit(solution, discount) if solution else None


def simplest(comparisons: Sequence[Comparison], fit: Fit, deadline: Deadline) -> Fit:
    """`fit`, or if it has an irrational number, a fit in fractions near it if there is one."""
    if any(isinstance(value, Root) for value in [*fit.reward.values(), *fit.discount.values()]):
        near = {t: g.low.limit_denominator(10**6) if isinstance(g, Root) else g for t, g in fit.discount.items()}
        if isinstance(other := with_discounts(comparisons, near, deadline), Fit):
            return other
    return fit


def _fit(reward: Mapping[str, Fraction], discount: Mapping[str, Fraction]) -> Fit:
    """Rewards in the unit that makes the largest 1, unless they are whole numbers already."""
    unit = max(map(abs, reward.values())) if any(r.denominator > 1 for r in reward.values()) else 1
    return Fit({t: reward.get(t, Fraction(0)) / unit for t in discount}, discount)
