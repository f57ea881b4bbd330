"""What a check of the axioms reports."""

import textwrap
from dataclasses import dataclass

from rewardlab.preferences.comparisons import SIGNS, Comparison

AXIOMS = (
    "completeness",
    "transitivity",
    "independence",
    "continuity",
    "temporal_indifference",
    "memorylessness",
    "additivity",
    "sequential_consistency",
)
WIDTH = 74


@dataclass(frozen=True)
class Witness:
    """A few comparisons, with the answers that `compare` gave, and why they tell against an axiom."""

    comparisons: tuple[Comparison, ...]
    reason: str

    def __repr__(self) -> str:
        lines = [
            f"  {asked}" if len(repr(asked)) <= WIDTH else f"  {asked.left}\n    {SIGNS[asked.answer]}  {asked.right}"
            for asked in self.comparisons
        ]
        return "\n".join([*lines, textwrap.fill(self.reason, WIDTH)])


@dataclass(frozen=True)
class Finding:
    """`status` is "violated", "inconclusive" (both with a `witness`) or "not_found". `tried` counts the cases.

    A finding that is inconclusive only because its witness may be rounding says so in `hangs_on_rounding`.
    """

    axiom: str
    status: str
    witness: Witness | None
    tried: int
    hangs_on_rounding: bool = False

    @property
    def title(self) -> str:
        return f"Axiom {AXIOMS.index(self.axiom) + 1} ({self.axiom.replace('_', ' ')})"

    @property
    def summary(self) -> str:
        return self.status if self.witness else f"no violation found in {self.tried:,} cases"

    def __repr__(self) -> str:
        return f"{self.title}: {self.summary}" + (f"\n{self.witness}" if self.witness else "")


class Report(dict[str, Finding]):
    """A finding for each axiom, by name."""

    def __repr__(self) -> str:
        return "\n".join(f"{finding.title:34} {finding.summary}" for finding in self.values())
