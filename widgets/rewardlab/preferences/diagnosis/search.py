"""A floating-point search for discounts that might fit. It only suggests; whatever it finds is checked exactly."""

from collections.abc import Iterator, Sequence
from fractions import Fraction
from itertools import compress
from typing import Any, NamedTuple

import numpy as np
from scipy.optimize import least_squares

from rewardlab.preferences.comparisons import Comparison
from rewardlab.preferences.counts import CountMatrix, Floats
from rewardlab.preferences.deadlines import Deadline
from rewardlab.preferences.diagnosis.problems import Known

EVALUATIONS = 60
"""The length of one descent. Many short descents from new starts are a better use of time than one long one."""

NEARLY_THE_MARGIN = 0.99
"""A strict comparison aims at a margin of 1. If every shortfall is less than this, each still has some margin."""

UNMET = 1e-4
"""A larger shortfall than this marks a comparison as hard. It only chooses which lines z3 tries first."""

CONVERGED = 0.1
"""A descent that ends with a smaller error than this is probably near a solution."""

INSIDE = 0.005
"""A discount that is kept this far from 0 and from 1 can move either way, and so can be solved for."""

ZEROS_TRIED = 6
"""So many of the smallest discounts are tried at 0. A larger one seldom gets there."""

DENOMINATORS = (2, 10, 100, 10**4, 10**7)
"""The discounts are rounded to fractions with each of these limits in turn, so that the simplest are tried first."""


class Attempt(NamedTuple):
    """The end `x` of one descent: round discounts near it, simplest first, and the comparisons that it left unmet."""

    x: Floats
    discounts: list[dict[Any, Fraction]]
    unmet: list[Comparison]
    error: float


class Search:
    """Least squares over rewards and discounts, on how far each comparison is from holding with a margin of 1.

    The unknowns x are the rewards, and then the discounts: one for each transition, or one for all if `constant`.
    The `known` rewards are multiples of one unknown unit, which is at least 1 and comes after the other rewards.
    """

    def __init__(
        self, comparisons: Sequence[Comparison], constant: bool, deadline: Deadline, known: Known | None = None
    ) -> None:
        self.comparisons = comparisons
        self.constant = constant
        self.deadline = deadline
        self.matrix = CountMatrix(comparisons)
        self.has_unit = any((known or {}).values())
        self.to_rewards = _reward_basis(self.matrix.transitions, known or {})
        self.reward_count = self.to_rewards.shape[1]
        self.discount_count = 1 if constant else len(self.matrix.transitions)
        self.margins = np.array([float(comparison.sense == ">") for comparison in comparisons])
        self.is_tie = np.array([comparison.sense == "=" for comparison in comparisons])
        self.always_last = set() if constant else set(self.matrix.transitions) - _followed(comparisons)

    def attempts(self) -> Iterator[Attempt]:
        """Descents from seeded random starts, until the deadline."""
        rng = np.random.default_rng(0)
        while True:
            rewards = rng.standard_normal((self.reward_count,))
            rewards *= 10 ** rng.uniform(0, 2)
            discounts = rng.random(self.discount_count)
            if self.has_unit:
                rewards[-1] = 1 + abs(rewards[-1])
            yield self._descend(np.concatenate([rewards, discounts]))

    def with_more_zeros(self, start: Attempt) -> Iterator[Floats]:
        """Solutions near `start` in which ever more discounts are 0, and the others are well inside their range.

        A discount of 0 removes every term that it is a factor of, which makes the ties easier to solve exactly.
        """
        if start.error >= CONVERGED:
            return
        x = start.x
        smallest = (self.reward_count + np.argsort(x[self.reward_count :])[:ZEROS_TRIED]).tolist()
        zeros: list[int] = []
        for unknown in smallest:
            attempt = self._descend(x, [*zeros, unknown], INSIDE)
            if attempt.error < CONVERGED:
                zeros.append(unknown)
                x = attempt.x
                yield x

    def shortfalls(self, x: Floats) -> Floats:
        """How far each comparison's gap is from its margin. It is 0 for an inequality that has margin to spare."""
        self.deadline.check()
        excess: Floats = self.matrix.gaps(*self._split(x)) - self.margins
        excess[~self.is_tie & (excess > 0)] = 0
        return excess

    def jacobian(self, x: Floats) -> Floats:
        """The derivative of each shortfall with respect to each unknown."""
        reward, discount = self._split(x)
        by_reward = self.matrix.counts(discount).toarray()
        by_discount = self.matrix.discount_derivative(reward, discount).toarray()
        derivatives = np.hstack([by_reward @ self.to_rewards, by_discount])
        has_margin_to_spare = ~self.is_tie & (by_reward @ reward >= self.margins)
        derivatives[has_margin_to_spare] = 0
        return derivatives

    def _split(self, x: Floats) -> tuple[Floats, Floats | float]:
        reward = self.to_rewards @ x[: self.reward_count]
        discount = x[-1] if self.constant else x[self.reward_count :]
        return reward, discount

    def _descend(self, start: Floats, zeros: Sequence[int] = (), inside: float = 0) -> Attempt:
        """One descent, with the unknowns in `zeros` held at 0, and the other discounts so far `inside` 0 and 1."""
        is_a_discount = np.arange(len(start)) >= self.reward_count
        lowest = np.where(is_a_discount, inside, -np.inf)
        highest = np.where(is_a_discount, 1 - inside, np.inf)
        if self.has_unit:
            lowest[self.reward_count - 1] = 1
        moves = np.ones(len(start))
        moves[list(zeros)] = 0
        with np.errstate(all="ignore"):
            end = least_squares(
                lambda x: self.shortfalls(moves * x),
                start.clip(lowest, highest),
                lambda x: self.jacobian(moves * x) * moves,
                (lowest, highest),
                x_scale="jac",
                max_nfev=EVALUATIONS,
            )
        x = moves * end.x
        shortfalls = abs(end.fun)
        unmet = list(compress(self.comparisons, shortfalls > UNMET))
        is_promising = shortfalls.max() < NEARLY_THE_MARGIN
        discounts = self._round_discounts(x) if is_promising else []
        return Attempt(x, discounts, unmet, end.cost)

    def _round_discounts(self, x: Floats) -> list[dict[Any, Fraction]]:
        _, discount = self._split(x)
        found = dict(zip(self.matrix.transitions, np.broadcast_to(discount, len(self.to_rewards)), strict=True))
        # These discounts multiply nothing. The descent moves them by its rounding, which differs between processors.
        found |= dict.fromkeys(self.always_last, 1)
        candidates = []
        for denominator in DENOMINATORS:
            rounded = {t: Fraction(gamma).limit_denominator(denominator) for t, gamma in found.items()}
            if rounded not in candidates:
                candidates.append(rounded)
        return candidates


def _followed(comparisons: Sequence[Comparison]) -> set[Any]:
    """The transitions that come before another step in some history."""
    sides = [side for comparison in comparisons for side in (comparison.left, comparison.right)]
    return {transition for side in sides for history in side for transition in history[:-1]}


def _reward_basis(transitions: Sequence[Any], known: Known) -> Floats:
    """The matrix that turns the search's unknowns into a reward for each transition."""
    columns = np.eye(len(transitions))[:, [t not in known for t in transitions]]
    largest = max(map(abs, known.values()), default=0)
    if not largest:
        return columns
    return np.column_stack([columns, [float(known.get(t, 0) / largest) for t in transitions]])
