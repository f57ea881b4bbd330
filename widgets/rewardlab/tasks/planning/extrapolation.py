"""Partial policy evaluation: a few sweeps, and an estimate of what all the later ones would add."""

import math
from collections import deque
from itertools import pairwise

import numpy as np
from scipy import sparse

from rewardlab.preferences.numbering import ranges
from rewardlab.tasks.dynamics import Floats, Indices
from rewardlab.tasks.planning.linear import TINY

STEPS = 4
"""Extrapolation looks at this many steps, each of two sweeps."""

QUICK_DECAY = 0.7
"""If each sweep leaves less than this part of the error, extrapolating costs more than it saves."""

FEW_CHANGES = 0.2
"""If at most this part of the states change their choice, it is quicker to overwrite their rows than to take all."""

FEW_STATES = 2_000
"""Up to this many states, taking all rows is as quick."""

_DIFFERENCES = np.diff(np.eye(STEPS), axis=0)


class Sweeper:
    """Sweeps for one policy after another. `matrix` is the present policy's P_γ, from the rows of `by_choice`.

    With `one_discount`, adding a constant to all values adds a constant to each later sweep, and changes no action.
    MacQueen's bounds know that constant exactly, so here it is left out.
    """

    matrix: sparse.csr_array

    def __init__(self, by_choice: sparse.csr_array, one_discount: bool) -> None:
        self._by_choice = by_choice
        self._chosen: Indices = np.full(by_choice.shape[1], -1)
        self._one_discount = one_discount
        self._decay = 1.0  # the part of the error that each of the last sweeps left

    def follow(self, chosen: Indices) -> None:
        """Change to the policy that makes the `chosen` choices."""
        changed = (chosen != self._chosen).nonzero()[0]
        self._chosen = chosen
        if len(changed) and not self._overwrite(changed):
            self.matrix = self._by_choice[chosen]

    def _overwrite(self, states: Indices) -> bool:
        """Put these states' new rows in the places of their old ones, if they are few and they fit."""
        if len(self._chosen) <= FEW_STATES or len(states) > FEW_CHANGES * len(self._chosen):
            return False
        choices = self._chosen[states]
        sources = self._by_choice.indptr[choices]
        counts = self._by_choice.indptr[choices + 1] - sources
        targets = self.matrix.indptr[states]
        if (self.matrix.indptr[states + 1] - targets != counts).any():
            return False
        source = ranges(sources, counts)
        target = ranges(targets, counts)
        self.matrix.data[target] = self._by_choice.data[source]
        self.matrix.indices[target] = self._by_choice.indices[source]
        return True

    @property
    def is_quick(self) -> bool:
        """Whether the last sweeps converged quickly by themselves."""
        return self._decay <= QUICK_DECAY

    def sweeps_for(self, reduction: float) -> float:
        """About how many sweeps would multiply the error by `reduction`, to judge by the last ones."""
        if not 0 < self._decay < 1 or not 0 < reduction < 1:
            return math.inf
        plain_sweeps = math.log(reduction, self._decay)
        return plain_sweeps if self.is_quick else max(plain_sweeps / 2, 2 * STEPS)  # extrapolation saves about half

    def sum(self, change: Floats, sweeps: float) -> Floats:
        """An estimate of change + M·change + M²·change + …, from the first few terms."""
        if self._one_discount:
            change = change - change.sum() / len(change)
        steps = math.ceil(sweeps / 2)
        iterates = deque([change], maxlen=STEPS + 1)
        for _ in range(steps):
            total = self.matrix @ iterates[-1]
            total += change
            total = self.matrix @ total
            total += change
            iterates.append(total)
        if steps >= 2:
            last_step = self._spread(iterates[-1] - iterates[-2])
            step_before = self._spread(iterates[-2] - iterates[-3])
            self._decay = math.sqrt(last_step / (step_before + TINY))
        return iterates[-1] if self.is_quick or steps < STEPS else self._extrapolated(iterates)

    def _spread(self, change: Floats) -> float:
        """The size of a change, apart from any constant that does not matter."""
        return float(change.max() - change.min() if self._one_discount else abs(change).max())

    def _extrapolated(self, iterates: deque[Floats]) -> Floats:
        """Reduced rank extrapolation: the combination of the iterates that the next sweeps would change least.

        The slowest parts of the error shrink as a few geometric series, and this adds the rest of those at once.
        """
        steps = np.empty((STEPS, len(iterates[0])))
        for step, (before, after) in zip(steps, pairwise(iterates), strict=True):
            np.subtract(after, before, out=step)
        products = np.array([steps @ step for step in steps])
        if self._one_discount:
            sums = steps.sum(axis=1)
            products -= np.outer(sums, sums) / steps.shape[1]
        with_differences = _DIFFERENCES @ products
        weights = np.linalg.lstsq(with_differences @ _DIFFERENCES.T, with_differences[:, -1])[0]
        return np.asarray(iterates[-1] - weights @ steps[1:])
