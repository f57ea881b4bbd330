"""The questions about comparisons that are linear: in a free utility for each history, or in the reward alone."""

from collections.abc import Iterator, Mapping, Sequence
from fractions import Fraction
from typing import Any

from rewardlab.preferences.comparisons import Comparison
from rewardlab.preferences.deadlines import NEVER, Deadline
from rewardlab.preferences.inequalities import Row
from rewardlab.preferences.lotteries import History
from rewardlab.preferences.utilities import discounted_counts


def utility_rows(comparisons: Sequence[Comparison]) -> list[Row]:
    """One row a comparison, in the utilities of its histories. No solution means no expected utility."""
    return [Row(comparison.gap, comparison.sense) for comparison in comparisons]


def implied_rows(comparison: Comparison) -> Iterator[Row]:
    """The comparison's row, and what Axiom 5 adds: t·A ≻ t·B implies A ≻ B, since no discount is negative."""
    gap = comparison.gap
    yield Row(gap, comparison.sense)
    while comparison.sense == ">" and _begin_alike(gap):
        gap = {history[1:]: difference for history, difference in gap.items()}
        yield Row(gap, ">")


def _begin_alike(gap: Mapping[History, Fraction]) -> bool:
    """Whether all the histories in `gap` begin with the same transition."""
    beginnings = {history[:1] for history in gap}
    return len(beginnings) == 1 and () not in beginnings


def reward_rows(
    comparisons: Sequence[Comparison], discount: Mapping[Any, Fraction], deadline: Deadline = NEVER
) -> list[Row]:
    """One row a comparison, in the rewards, for given discounts."""
    rows = []
    for comparison in comparisons:
        deadline.check()
        rows.append(Row(discounted_counts(comparison.gap, discount), comparison.sense))
    return rows
