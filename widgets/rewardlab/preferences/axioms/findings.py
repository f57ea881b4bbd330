"""What a search for violations hands back."""

import textwrap
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import Literal, TypeAlias

from rewardlab.preferences.answers import Comparison, ask, wrapped
from rewardlab.preferences.lotteries import Compare

Status: TypeAlias = Literal["violated", "not_found", "inconclusive"]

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


@dataclass(frozen=True)
class Witness:
    """A few `comparisons`, and the `reason` why they cannot all hold (or, if inconclusive, why they are suspect)."""

    comparisons: tuple[Comparison, ...]
    reason: str

    def replays(self, compare: Compare) -> bool:
        """Whether `compare` gives these very answers."""
        return all(ask(compare, left, right).answer == answer for left, right, answer in self.comparisons)

    def __repr__(self) -> str:
        lines = (f"({n}) " + textwrap.indent(repr(c), "    ").lstrip() for n, c in enumerate(self.comparisons, 1))
        return "\n".join([*lines, wrapped(self.reason)])


@dataclass(frozen=True)
class Finding:
    """The outcome for one `axiom`, after `tried` cases. There is a `witness` unless the status is "not_found"."""

    axiom: str
    status: Status
    witness: Witness | None
    tried: int

    @property
    def title(self) -> str:
        return f"Axiom {AXIOMS.index(self.axiom) + 1}, {self.axiom.replace('_', ' ')}"

    @property
    def summary(self) -> str:
        if self.status == "not_found":
            return f"no violation found in {self.tried:,} case{'s' * (self.tried != 1)}"
        return self.status

    def __repr__(self) -> str:
        return f"{self.title}: {self.summary}" + (f"\n{self.witness}" if self.witness else "")


class Report(Mapping[str, Finding]):
    """The findings, by the name of the axiom."""

    def __init__(self, findings: Iterable[Finding]) -> None:
        self._findings = {finding.axiom: finding for finding in findings}

    def __getitem__(self, axiom: str) -> Finding:
        if axiom not in self._findings:
            raise KeyError(f"This report has no {axiom!r}. It covers {', '.join(self)}.")
        return self._findings[axiom]

    def __iter__(self) -> Iterator[str]:
        return iter(self._findings)

    def __len__(self) -> int:
        return len(self._findings)

    def __repr__(self) -> str:
        width = max((len(finding.title) for finding in self.values()), default=0)
        return "\n".join(f"{finding.title:{width}}  {finding.summary}" for finding in self.values())


def conclude(axiom: str, cases: Iterable[Witness | None], status: Status = "violated") -> Finding:
    """The finding that stops at the first case with a witness."""
    tried = 0
    for tried, witness in enumerate(cases, 1):
        if witness:
            return Finding(axiom, status, witness, tried)
    return Finding(axiom, "not_found", None, tried)
