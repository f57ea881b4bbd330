"""Partial policy evaluation: a few sweeps, and an estimate of what all the later ones would add.

The sweeps are in single precision, which is quicker. They find only a correction to the values, and the next backup, in
double precision, shows what is left of the error. So their rounding never reaches the answer.
"""

import math
from collections import deque

import numpy as np
from numpy.typing import NDArray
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
    MacQueen's bounds know that constant exactly, so here it does not count as an error. `count` is the sweeps so far.
    """

    matrix: sparse.csr_array

    def __init__(self, by_choice: sparse.csr_array, one_discount: bool) -> None:
        self.states = by_choice.shape[1]
        self.count = 0
        self._by_choice = by_choice
        self._chosen: Indices = np.full(self.states, -1)
        self._one_discount = one_discount
        self._decay = 1.0  # the part of the error that each of the last sweeps left

    def follow(self, chosen: Indices) -> bool:
        """Follow the policy that makes the `chosen` choices, and say whether that is a change."""
        changed = (chosen != self._chosen).nonzero()[0]
        self._chosen = chosen
        if len(changed) and not self._overwrite(changed):
            self.matrix = self._by_choice[chosen]
            self.matrix.data = self.matrix.data.astype(np.float32)
        return len(changed) > 0

    def _overwrite(self, states: Indices) -> bool:
        """Put these states' new rows in the places of their old ones, if they are few and they fit."""
        if self.states <= FEW_STATES or len(states) > FEW_CHANGES * self.states:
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

    def sum(self, change: Floats, sweeps: float, extrapolate: bool) -> Floats:
        """An estimate of change + M·change + M²·change + …, from the first few terms. Each step adds two of them."""
        unit = float(max(change.max(), -change.min(), TINY))
        step = (change / unit).astype(np.float32)
        step += self.matrix @ step
        total = step.copy()
        steps = deque([step], maxlen=STEPS)
        for _ in range(math.ceil(sweeps / 2) - 1):
            step = self.matrix @ (self.matrix @ step)
            total += step
            steps.append(step)
        self.count += math.ceil(sweeps)
        if len(steps) >= 2:
            self._decay = math.sqrt(self._spread(steps[-1]) / (self._spread(steps[-2]) + TINY))
        if extrapolate and len(steps) == STEPS and not self.is_quick:
            return unit * (total + self._rest(np.array(steps, dtype=float)))
        return np.asarray(total * np.float64(unit))

    def _spread(self, change: NDArray[np.float32]) -> float:
        """The size of a change, apart from any constant that does not matter."""
        return float(change.max() - change.min() if self._one_discount else abs(change).max())

    def _rest(self, steps: Floats) -> Floats:
        """Reduced rank extrapolation: the combination of the last steps after which more sweeps would change least.

        The slowest parts of the error shrink as a few geometric series, and this adds the rest of those at once.
        """
        products = np.array([steps @ step for step in steps])
        if self._one_discount:
            sums = steps.sum(axis=1)
            products -= np.outer(sums, sums) / steps.shape[1]
        with_differences = _DIFFERENCES @ products
        weights = np.linalg.lstsq(with_differences @ _DIFFERENCES.T, with_differences[:, -1])[0]
        return np.asarray(-weights @ steps[1:])
