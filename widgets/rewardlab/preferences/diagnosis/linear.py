"""The questions about comparisons that are linear: in a free utility for each history, or in the reward alone."""

from collections.abc import Iterator, Mapping, Sequence
from fractions import Fraction
from typing import Any

from rewardlab.preferences.comparisons import Comparison
from rewardlab.preferences.inequalities import NEVER, Deadline, Row
from rewardlab.preferences.utilities import discounted_counts


def utility_rows(comparisons: Sequence[Comparison]) -> list[Row]:
    """One row a comparison, in the utilities of its histories. No solution means no expected utility."""
    return [Row(c.gap, c.sense) for c in comparisons]


def implied_rows(comparison: Comparison) -> Iterator[Row]:
    """The comparison's row, and what Axiom 5 adds: t·A ≻ t·B implies A ≻ B, since no discount is negative."""
    gap = comparison.gap
    yield Row(gap, comparison.sense)
    while comparison.sense == ">" and gap and all(gap) and len({history[0] for history in gap}) == 1:
        gap = {history[1:]: c for history, c in gap.items()}
        yield Row(gap, ">")


def reward_rows(
    comparisons: Sequence[Comparison], discount: Mapping[Any, Fraction], deadline: Deadline = NEVER
) -> list[Row]:
    """One row a comparison, in the rewards, for given discounts."""
    return [Row(discounted_counts(c.gap, discount), c.sense) for c in comparisons if deadline.left()]
