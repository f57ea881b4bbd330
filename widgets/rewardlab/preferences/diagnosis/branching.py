"""Branch and bound: prove that nothing fits, by cutting the rewards and discounts into regions that each hold no fit.

A region is cut at 0 in one reward, or at the middle of one discount, until its linear relaxation has no solution. The
cuts make a tree. Floats grow it, and it counts as a proof only when every leaf has been checked in fractions.
"""

from collections.abc import Generator, Iterator
from itertools import islice
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from rewardlab.preferences.counts import Floats, Positions
from rewardlab.preferences.deadlines import Deadline
from rewardlab.preferences.diagnosis.problems import Conflict
from rewardlab.preferences.diagnosis.relaxation import Region, Relaxation, Solution
from rewardlab.preferences.diagnosis.terms import Expansion

CUTS_TRIED = 10
"""The most promising cuts are tried, and the best is kept. That costs less than the larger tree of a first guess."""

DEEPEST = 300
"""The search gives up after this many cuts, one inside another. Python limits the depth of a recursion."""

NARROWEST = 2.0**-20
"""A narrower range of a discount is not cut. A region that needs it probably holds a fit, or touches one."""

LEAST_GAIN = 0.05
"""This is added to what a cut gains on each side, so that a gain on one side counts even if the other has none."""

ONE_SIDED_SHARE = 0.05
"""A discount that is pulled only one way is worth cutting this much, against one that is pulled both ways."""

SLACK_SHARE = 1e-3
"""An inequality with a multiplier of 0 still pulls this much, since those that bind may have no discount in them."""

OPEN_SIGN_FACTOR = 0.3
"""An inequality is worth this much less for each reward whose sign must be fixed before it joins the relaxation."""

BROKEN_WEIGHT = 3
"""It is worth this much more if the present solution breaks it."""


class Cut(NamedTuple):
    """The reward with this `number` is cut at 0, or if there is a `middle`, that discount is cut there."""

    number: int
    middle: float | None = None

    def halves(self, region: Region) -> tuple[Region, Region]:
        """The part of the region below the cut, and the part above it."""
        if self.middle is None:
            return region._replace(signs=self._set(region.signs, -1)), region._replace(signs=self._set(region.signs, 1))
        below = region._replace(high=self._set(region.high, self.middle))
        above = region._replace(low=self._set(region.low, self.middle))
        return below, above

    def _set(self, values: NDArray[Any], value: float) -> NDArray[Any]:
        changed = values.copy()
        changed[self.number] = value
        return changed


class Leaf(NamedTuple):
    """The `multipliers` of inequalities that conflict, by row, and the rewards that are `balanced` in their sum."""

    multipliers: dict[int, float]
    balanced: Positions


class Fork(NamedTuple):
    """A `cut`, and a proof for each half."""

    cut: Cut
    halves: list["Leaf | Fork"]


Side: TypeAlias = tuple[Cut, int]
"""A cut, and 0 for the half below it or 1 for the half above."""


class Refutation(NamedTuple):
    """A `proof` that a region has no fit, and the `sides` of earlier cuts that it relies on."""

    proof: Leaf | Fork
    sides: set[Side]


class _Trial(NamedTuple):
    """A `cut` that was tried: how good it is, and the `solutions` in its two halves."""

    score: float
    cut: Cut
    solutions: list[Solution]


class _Stuck(Exception):
    """A region can be neither refuted nor cut, or its proof fails in fractions."""


class Branching:
    """The search for a proof, which can be paused and resumed. It `has_ended` when it has one, or has given up."""

    def __init__(self, expansion: Expansion, deadline: Deadline) -> None:
        self.comparisons = expansion.problem.comparisons
        self.relaxation = Relaxation(expansion, deadline)
        self.has_ended = False
        self._conflict: Conflict | None = None
        self._steps = self._run()

    def advance(self, cuts: int) -> Conflict | None:
        """Make up to so many more cuts. The result is a conflict once one has been proved."""
        for _ in islice(self._steps, cuts):
            pass
        return self._conflict

    def _run(self) -> Iterator[None]:
        whole = self.relaxation.whole()
        try:
            refutation = yield from self._refute(whole, self.relaxation.solve(whole), depth=0)
            rows = self.checked_rows(whole, refutation.proof)
        except (_Stuck, RuntimeError):  # SciPy raises the second if its iterations run out
            pass
        else:
            sources = {self.relaxation.inequalities[row].source for row in rows}
            self._conflict = [each for k, each in enumerate(self.comparisons) if k in sources]
        self.has_ended = True

    def checked_rows(self, region: Region, proof: Leaf | Fork) -> set[int]:
        """The inequalities that a proof uses, once it has been checked exactly. Nothing else is taken on trust."""
        if isinstance(proof, Fork):
            below, above = map(self.checked_rows, proof.cut.halves(region), proof.halves)
            return below | above
        if not self.relaxation.is_refuted(region, proof.multipliers, proof.balanced):
            raise _Stuck
        return set(proof.multipliers)

    def _refute(self, region: Region, solution: Solution, depth: int) -> Generator[None, None, Refutation]:
        """Refute a region, depth first, with a pause before each cut."""
        if not solution.margin:
            return self._leaf(region, solution)
        if depth == DEEPEST:
            raise _Stuck
        yield
        _, cut, solutions = self._best_cut(region, solution)
        halves = cut.halves(region)
        found = {}
        for side in sorted([0, 1], key=lambda side: solutions[side].margin):
            found[side] = yield from self._refute(halves[side], solutions[side], depth + 1)
            if (cut, side) not in found[side].sides:  # the same proof serves for the other half
                return found[side]
        sides = (found[0].sides | found[1].sides) - {(cut, 0), (cut, 1)}
        return Refutation(Fork(cut, [found[0].proof, found[1].proof]), sides)

    def _leaf(self, region: Region, solution: Solution) -> Refutation:
        """The proof in a solution with no margin, and the signs and the bounds that its inequalities use."""
        relaxation = self.relaxation
        is_used = solution.multipliers > 0
        needs_its_sign = (solution.sign_multipliers > 0) | relaxation.is_discounted[:, is_used].any(axis=1)
        sides = {(Cut(number), int(region.signs[number] > 0)) for number in np.flatnonzero(needs_its_sign).tolist()}
        is_a_gain = relaxation.is_a_gain(region.signs)
        for side, (ends, terms) in enumerate([(region.high, is_a_gain), (region.low, ~is_a_gain)]):
            numbers = set(relaxation.factors[:, terms & is_used[relaxation.row]].ravel().tolist())
            sides |= {(Cut(number, ends[number]), side) for number in numbers - {relaxation.discount_count}}
        multipliers = {row: solution.multipliers[row] for row in np.flatnonzero(is_used).tolist()}
        return Refutation(Leaf(multipliers, np.flatnonzero(solution.sign_multipliers == 0)), sides)

    def _best_cut(self, region: Region, solution: Solution) -> _Trial:
        """The cut that most narrows the margin in both halves, or the first that leaves none in one half.

        Each candidate comes with a weight, which multiplies what it gains.
        """
        trials = []
        for cut, weight in self._cuts_of_signs(region, solution) or self._cuts_of_discounts(region, solution):
            solutions = [self.relaxation.solve(half) for half in cut.halves(region)]
            below, above = (1 - half.margin / solution.margin + LEAST_GAIN for half in solutions)
            trials.append(_Trial(weight * below * above, cut, solutions))
            if not all(half.margin for half in solutions):
                return trials[-1]
        if not trials:
            raise _Stuck
        return max(trials, key=lambda trial: trial.score)

    def _cuts_of_signs(self, region: Region, solution: Solution) -> list[tuple[Cut, float]]:
        """The open signs that keep the most inequalities out of the relaxation, if the solution breaks any of those."""
        relaxation = self.relaxation
        if region.signs.all():
            return []
        keeps_out = relaxation.is_discounted & (region.signs == 0)[:, np.newaxis]
        best_gaps = solution.rewards @ relaxation.best_counts(region, np.sign(solution.rewards))
        is_broken = keeps_out.any(axis=0) & (best_gaps < relaxation.is_strict)
        if not is_broken.any():
            return []
        weights = keeps_out @ (np.where(is_broken, BROKEN_WEIGHT, 1) * OPEN_SIGN_FACTOR ** keeps_out.sum(axis=0))
        return [(Cut(number), weights[number]) for number in _most_promising(weights)]

    def _cuts_of_discounts(self, region: Region, solution: Solution) -> list[tuple[Cut, float]]:
        """The discounts that the solution most needs to be high in some terms and low in others.

        Wide ranges are preferred. Halving a narrow one may halve the margin again and again, and never end it.
        """
        relaxation = self.relaxation
        values = relaxation.coefficient * solution.rewards[relaxation.reward] * relaxation.products(region.high)
        multipliers = solution.multipliers + SLACK_SHARE * solution.multipliers.max()
        pulls = values * multipliers[relaxation.row]
        up = relaxation.by_discount(np.maximum(pulls, 0))
        down = relaxation.by_discount(np.maximum(-pulls, 0))
        widths = region.high - region.low
        promise = (np.minimum(up, down) + ONE_SIDED_SHARE * (up + down)) * widths**2 / region.high
        middles = (region.low + region.high) / 2
        numbers = _most_promising(np.where(widths > NARROWEST, promise, 0))
        return [(Cut(number, middles[number]), widths[number] ** 2) for number in numbers]


def _most_promising(promise: Floats) -> list[int]:
    """The positions of the largest few numbers, largest first, without any that is 0."""
    return [number for number in np.argsort(-promise, kind="stable")[:CUTS_TRIED].tolist() if promise[number] > 0]
