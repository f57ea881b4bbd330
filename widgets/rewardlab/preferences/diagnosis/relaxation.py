"""A linear relaxation of the comparisons, in a region where the discounts have bounds and some rewards have signs.

A comparison's gap is a sum of terms c·γ(a)·γ(b)·…·r(t). If the sign of r(t) is known, each term is largest with all its
discounts at their upper bounds, or all at their lower bounds. Giving every term its best case leaves an inequality
that is linear in the rewards, and that every fit in the region satisfies. If these have no solution, the region has no
fit. Floats find the multipliers that show this, and only fractions are believed.
"""

import math
from collections.abc import Mapping
from fractions import Fraction
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import nnls

from rewardlab.preferences.counts import Floats, Positions
from rewardlab.preferences.deadlines import Deadline
from rewardlab.preferences.diagnosis.linear import UNIT
from rewardlab.preferences.diagnosis.terms import Condition, Expansion
from rewardlab.preferences.inequalities import Row, completed, eliminate, in_whole_numbers

NO_MARGIN = 1e-10
"""A smaller margin than this is taken for 0. The multipliers that say so are then checked in fractions."""

NEGLIGIBLE = 1e-11
"""A multiplier that is less than this share of the largest is taken for rounding error."""

ITERATIONS_FOR_EACH_ROW = 10
"""SciPy's limit for non-negative least squares is 3, which degenerate systems sometimes exceed."""


class Region(NamedTuple):
    """Each reward's sign is 1 for r ≥ 0, −1 for r ≤ 0, or 0 if it is open. Each discount is from `low` to `high`."""

    signs: NDArray[np.int_]
    low: Floats
    high: Floats


class Solution(NamedTuple):
    """The `rewards` that meet the relaxation with the widest `margin` for their length, scaled to a margin of 1.

    The `multipliers` say how hard each inequality holds them back, and the `sign_multipliers` how hard each reward's
    sign does. If the margin is 0, they add up to the contradiction 0 > 0.
    """

    margin: float
    rewards: Floats
    multipliers: Floats
    sign_multipliers: Floats


class Relaxation:
    """An expansion's conditions as `inequalities`, of which a tie makes two."""

    def __init__(self, expansion: Expansion, deadline: Deadline) -> None:
        self.deadline = deadline
        self.rewards = expansion.rewards
        self.discount_count = expansion.discount_count
        self.inequalities = []
        for terms, sense, source in expansion.conditions:
            deadline.check()
            self.inequalities.append(Condition(terms, ">=" if sense == "=" else sense, source))
            if sense == "=":
                opposite = [term._replace(coefficient=-term.coefficient) for term in terms]
                self.inequalities.append(Condition(opposite, ">=", source))

        # The same in arrays, with an entry for each term. A short product is filled up with a discount that is 1.
        terms = [term for inequality in self.inequalities for term in inequality.terms]
        self.is_strict = np.array([inequality.sense == ">" for inequality in self.inequalities])
        self.row = np.repeat(np.arange(len(self.inequalities)), [len(each.terms) for each in self.inequalities])
        self.reward = np.array([term.reward for term in terms], dtype=np.intp)
        self.coefficient = np.array([float(term.coefficient) for term in terms])
        self.factors = np.full((max([1, *(len(term.discounts) for term in terms)]), len(terms)), self.discount_count)
        for number, term in enumerate(terms):
            self.factors[: len(term.discounts), number] = term.discounts
        self.is_discounted = self._table(self.factors[0] < self.discount_count) > 0

    def _table(self, by_term: NDArray[Any]) -> NDArray[Any]:
        """The sums of the terms' values, with a row for each reward and a column for each inequality."""
        shape = (len(self.rewards), len(self.inequalities))
        return np.bincount(self.reward * shape[1] + self.row, by_term, math.prod(shape)).reshape(shape)

    def whole(self) -> Region:
        """The region that holds every fit."""
        signs = np.array([int(t is UNIT) for t in self.rewards], dtype=int)
        return Region(signs, np.zeros(self.discount_count), np.ones(self.discount_count))

    def products(self, discounts: Floats) -> Floats:
        """Each term's product of discounts."""
        return np.asarray(np.append(discounts, 1.0)[self.factors].prod(axis=0))

    def by_discount(self, by_term: Floats) -> NDArray[Any]:
        """For each discount, the sum of the values of the terms that it is a factor of."""
        values = np.tile(by_term, len(self.factors))
        return np.bincount(self.factors.ravel(), values, self.discount_count + 1)[:-1]

    def is_a_gain(self, signs: NDArray[Any]) -> NDArray[np.bool_]:
        """Whether each term is positive if the rewards have these signs, and so is largest with high discounts."""
        return np.asarray(self.coefficient * signs[self.reward] > 0)

    def best_counts(self, region: Region, signs: NDArray[Any]) -> Floats:
        """The table of the rewards' coefficients, if each term has its best case for rewards with these `signs`."""
        ends = np.concatenate([region.low, [1], region.high, [1]])
        best_ends = ends[self.factors + (self.discount_count + 1) * self.is_a_gain(signs)]
        return self._table(self.coefficient * best_ends.prod(axis=0))

    def solve(self, region: Region) -> Solution:
        """The shortest solution, by Lawson and Hanson's reduction of that problem to non-negative least squares.

        An inequality is left out if it discounts a reward whose sign is open, since its best case is then not linear.
        """
        self.deadline.check()
        kept = np.flatnonzero(~self.is_discounted[region.signs == 0].any(axis=0))
        signed = np.flatnonzero(region.signs)
        matrix = np.zeros((len(self.rewards) + 1, len(kept) + len(signed) + 1))  # nnls needs at least one column
        matrix[:-1, : len(kept)] = self.best_counts(region, region.signs)[:, kept]
        matrix[-1, : len(kept)] = self.is_strict[kept]
        matrix[signed, len(kept) + np.arange(len(signed))] = region.signs[signed]
        target = np.zeros(len(matrix))
        target[-1] = 1
        weights, distance = nnls(matrix, target, maxiter=ITERATIONS_FOR_EACH_ROW * matrix.shape[1])

        rewards = matrix[:-1] @ weights
        weights[weights < NEGLIGIBLE * weights.max()] = 0
        multipliers = np.zeros(len(self.inequalities))
        multipliers[kept] = weights[: len(kept)]
        sign_multipliers = np.zeros(len(self.rewards))
        sign_multipliers[signed] = weights[len(kept) : -1]
        if distance < NO_MARGIN:
            return Solution(0.0, np.zeros(len(self.rewards)), multipliers, sign_multipliers)
        return Solution(distance, rewards / distance**2, multipliers, sign_multipliers)

    def is_refuted(self, region: Region, guess: Mapping[int, float], balanced: Positions) -> bool:
        """Whether some inequalities prove that the region has no fit. This is decided in fractions.

        `guess` has their multipliers, by row. It is corrected so that the `balanced` rewards cancel exactly.
        """
        low = list(map(Fraction, region.low))
        high = list(map(Fraction, region.high))
        signs = region.signs.tolist()
        counts: dict[int, dict[int, Fraction]] = {}
        for row in guess:
            self.deadline.check()
            for coefficient, discounts, reward in self.inequalities[row].terms:
                if discounts and not signs[reward]:
                    return False
                ends = high if coefficient.numerator * signs[reward] > 0 else low
                count = math.prod((ends[number] for number in discounts), start=coefficient)
                by_row = counts.setdefault(reward, {})
                by_row[row] = by_row[row] + count if row in by_row else count

        equations = [Row(counts[reward], "=") for reward in balanced.tolist() if reward in counts]
        solved = completed({row: Fraction(y) for row, y in guess.items()}, eliminate(equations, self.deadline))
        multipliers = in_whole_numbers(solved)
        if min(multipliers.values()) < 0 or not any(y and self.is_strict[row] for row, y in multipliers.items()):
            return False
        return all(_adds_nothing(by_row, multipliers, signs[reward]) for reward, by_row in counts.items())


def _adds_nothing(counts: Mapping[int, Fraction], multipliers: Mapping[int, int], sign: int) -> bool:
    """Whether a reward with this sign cannot make the weighted sum of the inequalities positive."""
    total = sum(count * multipliers[row] for row, count in in_whole_numbers(counts).items())
    return total == 0 or total * sign < 0
