"""Deciding the inequalities of a goal on policies, with as few exact occupancies as possible.

An occupancy in fractions may have thousands of digits. So linear programmes in floats suggest the answer, and only
what floats cannot prove is worked out in fractions: a tie, a conflict, or a lead that rounding could account for.
"""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from fractions import Fraction
from typing import Any

import numpy as np
from scipy import sparse
from scipy.linalg import qr
from scipy.optimize import linprog

from rewardlab.arithmetic import ConvergenceError
from rewardlab.preferences.comparisons import Comparison
from rewardlab.preferences.deadlines import NEVER
from rewardlab.preferences.inequalities import (
    DENOMINATORS,
    Decision,
    Row,
    completed,
    decide,
    eliminate,
    in_whole_numbers,
    smallest_solution,
)
from rewardlab.progress import counting
from rewardlab.rewards.occupancy_gaps import Counts, Estimate, OccupancyGaps
from rewardlab.rounding import ROUNDING
from rewardlab.tasks.dynamics import Flags, Floats, Indices
from rewardlab.tasks.task import Task

BLURRED = 1e-3
"""An estimate whose error may be this part of its largest entry is no guide, so the exact gaps are rounded instead."""

BATCH = 500
"""The comparisons that join the linear programme at a time. In a large goal, most follow from a few."""

NEARLY_MET = 1 - 1e-6
"""A lead of this much counts as the 1 that is asked for, since the programme has a tolerance of its own."""


def decide_on_policies(task: Task, goal: Sequence[Comparison]) -> Decision:
    """What `decide` gives for the goal's inequalities (ρ(better) − ρ(worse)) · r > 0, or = 0 for a tie."""
    if not goal:
        return Decision({}, None)
    system = _System(task, goal)
    says_nothing = np.diff(system.gaps.indptr) == 0
    if (says_nothing & system.is_strict).any():  # 0 > 0 is the plainest conflict
        return Decision(None, {int((says_nothing & system.is_strict).argmax()): Fraction(1)})
    if not system.is_strict.any():
        return Decision({}, None)

    reward, used = system.suggestion()
    if reward is not None:
        for guess in system.roundings(reward):
            if system.all_hold(guess):
                return Decision(guess, None)
    else:
        multipliers = system.multipliers(system.suspects(used).tolist())
        if multipliers:
            return Decision(None, multipliers)
    return decide(system.exact_rows(range(len(goal))))


class _System:
    """A goal's inequalities in floats. Each has a row of `gaps`, whose largest entry is 1, and a row of `errors`."""

    def __init__(self, task: Task, goal: Sequence[Comparison]) -> None:
        self.goal = goal
        self.occupancies = OccupancyGaps(task)
        self.transitions = self.occupancies.transitions
        self.is_strict: Flags = np.array([comparison.sense == ">" for comparison in goal], dtype=bool)
        gaps = []
        errors = []
        for comparison in counting(goal, "comparisons"):
            estimate = self._scaled_estimate(comparison)
            gaps.append(_without_zeros(estimate.gap))
            errors.append(_without_zeros(estimate.error))
        self.gaps = _stacked(gaps, len(self.transitions))
        self.errors = _stacked(errors, len(self.transitions))

    def _scaled_estimate(self, comparison: Comparison) -> Estimate:
        with suppress(ConvergenceError):  # a chance of ending may be too small for floats
            gap, error = self.occupancies.estimate(comparison.better, comparison.worse)
            largest = abs(gap).max()
            if error.max() < BLURRED * largest:
                return Estimate(gap / largest, error / largest)
        exact = self.occupancies.exactly(comparison.better, comparison.worse)
        unit = max(map(abs, exact.values()), default=1)
        gap = np.array([float(exact.get(transition, 0) / unit) for transition in self.transitions])
        return Estimate(gap, ROUNDING * abs(gap))

    def exact_rows(self, numbers: Sequence[int]) -> list[Row]:
        """Some of the inequalities, in fractions."""
        comparisons = counting([self.goal[number] for number in numbers], "exact comparisons")
        return [Row(self.occupancies.exactly(each.better, each.worse), each.sense) for each in comparisons]

    def suggestion(self) -> tuple[Floats | None, Flags]:
        """The reward with the least Σ |r| that gives each strict inequality a lead of 1, and the inequalities used.

        If the reward is None, those seem to conflict.
        """
        used = ~self.is_strict | (np.arange(len(self.goal)) < BATCH)
        while True:
            senses = [">" if strict else "=" for strict in self.is_strict[used]]
            reward = smallest_solution(senses, self.gaps[used], NEVER)
            if reward is None:
                return None, used
            leads = self.gaps @ reward
            unmet = np.flatnonzero(~used & (leads < NEARLY_MET))
            if not len(unmet):
                return reward, used
            used[unmet[np.argsort(leads[unmet])[:BATCH]]] = True

    def suspects(self, used: Flags) -> Indices:
        """A few of the `used` inequalities that seem to add up to 0 > 0. A tie may be added with either sign."""
        numbers = np.sort(np.append(np.flatnonzero(used), np.flatnonzero(~self.is_strict)))
        signs = np.where(np.diff(numbers, prepend=-1) == 0, -1.0, 1.0)
        signed = sparse.diags_array(signs) @ self.gaps[numbers]
        sums = sparse.vstack([signed.T, 1.0 * self.is_strict[None, numbers]])
        wanted = np.append(np.zeros(len(self.transitions)), 1)
        result = linprog(np.ones(len(numbers)), A_eq=sums, b_eq=wanted, method="highs-ds")
        return np.unique(numbers[result.x > 0]) if result.success else numbers[:0]

    def multipliers(self, suspects: list[int]) -> dict[int, Fraction] | None:
        """The exact weights by which the `suspects` add up to 0 > 0, if there is just one way. So none can be spared.

        Each transition gives an equation in the weights. Floats choose enough of those, and fractions check the rest.
        """
        if not suspects:
            return None
        rows = self.exact_rows(suspects)
        whole = [in_whole_numbers(row.terms) for row in rows]
        denominators = [_multiple(scaled, row.terms) for scaled, row in zip(whole, rows, strict=True)]
        equations = [
            Row({place: Fraction(terms[transition]) for place, terms in enumerate(whole) if transition in terms}, "=")
            for transition in self.transitions
        ]
        _, most_telling = qr(self.gaps[suspects].toarray(), mode="r", pivoting=True)
        dependent = eliminate([equations[number] for number in most_telling[: len(suspects) - 1]], NEVER)
        solution = completed(dict.fromkeys(range(len(suspects)), Fraction(1)), dependent)
        if len(dependent) < len(suspects) - 1 or not all(equation.holds(solution) for equation in equations):
            return None

        weights = {number: solution[place] * denominators[place] for place, number in enumerate(suspects)}
        strict = [weight for number, weight in weights.items() if self.is_strict[number]]
        total = sum(strict)
        if not total or any(weight / total < 0 for weight in strict):
            return None
        return {number: weight / total for number, weight in weights.items() if weight}

    def roundings(self, reward: Floats) -> Iterator[Counts]:
        """The reward in fractions, from the simplest. Only what the ties leave free is rounded."""
        dependent = eliminate(self.exact_rows(np.flatnonzero(~self.is_strict).tolist()), NEVER)
        paid = {self.transitions[number]: Fraction(reward[number]) for number in np.flatnonzero(reward)}
        for denominator in DENOMINATORS:
            guess = {transition: amount.limit_denominator(denominator) for transition, amount in paid.items()}
            yield completed(guess, dependent)

    def all_hold(self, guess: Counts) -> bool:
        """Whether a reward meets every strict inequality. Fractions decide those that are within their error."""
        reward = np.array([float(guess.get(transition, 0)) for transition in self.transitions])
        leads = self.gaps @ reward
        doubt = self.errors @ abs(reward)
        if (leads < -doubt)[self.is_strict].any():
            return False
        doubtful = np.flatnonzero(self.is_strict & (leads <= doubt)).tolist()
        return all(row.holds(guess) for number in doubtful for row in self.exact_rows([number]))


def _multiple(scaled: Mapping[Any, int], terms: Mapping[Any, Fraction]) -> Fraction:
    """The number that the `terms` were multiplied by."""
    return next((scaled[transition] / term for transition, term in terms.items()), Fraction(1))


def _without_zeros(row: Floats) -> tuple[Indices, Floats]:
    places = np.flatnonzero(row)
    return places, row[places]


def _stacked(rows: list[tuple[Indices, Floats]], width: int) -> sparse.csr_array:
    """The sparse matrix whose rows have these places and entries."""
    places, entries = zip(*rows, strict=True)
    boundaries = np.cumsum([0, *map(len, places)])
    return sparse.csr_array((np.concatenate(entries), np.concatenate(places), boundaries), shape=(len(rows), width))
