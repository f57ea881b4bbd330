"""Comparisons multiplied out: each gap is a sum of terms c·γ(a)·γ(b)·…·r(t), in unknowns that are numbered."""

from fractions import Fraction
from typing import NamedTuple

from rewardlab.preferences.comparisons import Comparison, transitions_in
from rewardlab.preferences.deadlines import Deadline
from rewardlab.preferences.diagnosis.linear import UNIT, implied_rows
from rewardlab.preferences.diagnosis.problems import Problem


class Term(NamedTuple):
    """The `coefficient`, times the `discounts` with these numbers, times the `reward` with this number."""

    coefficient: Fraction
    discounts: tuple[int, ...]
    reward: int


class Condition(NamedTuple):
    """The sum of the `terms` must be `sense` 0. It follows from the comparison at the position `source`."""

    terms: list[Term]
    sense: str
    source: int | None


class Expansion:
    """A problem's `conditions`. Each has its like terms merged, and is scaled to have a largest coefficient of 1.

    The `rewards` are numbered as in `Search`: the transitions whose reward is unknown, and then `UNIT`, if some known
    reward is not 0. It stands for the largest of them, and a last condition makes it positive. The discounts are
    numbered like the `transitions`, unless there is one for all.

    >>> from rewardlab.preferences.comparisons import read_comparisons
    >>> problem = Problem(read_comparisons("wait fare > fare"), "transition", {"wait": Fraction(0)})
    >>> [tuple(term) for term in Expansion(problem, Deadline()).conditions[0].terms]
    [(Fraction(1, 1), (0,), 0), (Fraction(-1, 1), (), 0)]
    """

    def __init__(self, problem: Problem, deadline: Deadline) -> None:
        self.problem = problem
        self.transitions = transitions_in(problem.comparisons)
        self._unit = max(map(abs, problem.known.values()), default=0)
        self.rewards = [t for t in self.transitions if t not in problem.known] + ([UNIT] if self._unit else [])
        self._reward_number = {t: number for number, t in enumerate(self.rewards)}
        is_constant = problem.discounting == "constant"
        self.discount_count = 1 if is_constant else len(self.transitions)
        self.discount_number = {t: 0 if is_constant else number for number, t in enumerate(self.transitions)}

        self.conditions = []
        for source, comparison in enumerate(problem.comparisons):
            deadline.check()
            self.conditions.append(Condition(self._terms_of(comparison), comparison.sense, source))
        if self._unit:
            self.conditions.append(Condition([Term(Fraction(1), (), self._reward_number[UNIT])], ">", None))

    def _terms_of(self, comparison: Comparison) -> list[Term]:
        """The terms of the gap. In a strict comparison, steps that all histories begin with are left out."""
        known = self.problem.known
        *_, shortest = implied_rows(comparison)
        merged: dict[tuple[tuple[int, ...], int], Fraction] = {}
        for history, difference in shortest.terms.items():
            for step, t in enumerate(history):
                if known.get(t) != 0:
                    discounts = tuple(sorted(self.discount_number[before] for before in history[:step]))
                    key = (discounts, self._reward_number[UNIT if t in known else t])
                    coefficient = difference * known[t] / self._unit if t in known else difference
                    merged[key] = merged[key] + coefficient if key in merged else coefficient
        largest = max(map(abs, merged.values()), default=0)
        return [Term(coefficient / largest, *key) for key, coefficient in merged.items() if coefficient]
