"""Products with (I − M)⁻¹ = I + M + M² + …, for many vectors.

`Series` finds the quickest way to one such sum. For many, LU factors repay their cost much sooner. Those of a band
are quickest to find by LAPACK, as `Series` does, but quicker to use in SuperLU's form.
"""

from functools import cached_property
from typing import Any

import numpy as np
from scipy import sparse
from scipy.linalg import lapack

from rewardlab.arithmetic import ConvergenceError
from rewardlab.progress import counting
from rewardlab.tasks.dynamics import Floats
from rewardlab.tasks.planning.factors import SINGULAR, Solver, is_narrow, sparse_factors
from rewardlab.tasks.planning.linear import Series

MAX_DENSE = 5_000
"""A dense matrix of this many rows takes 200 MB."""

ALWAYS_DENSE = 150
"""Up to this many states, dense factors take less time than it takes to choose another way."""

ENTRIES_PER_SUM = 30_000
"""Dense factors cost about as much as one sum by iteration, for each this many of their entries."""

FEW_SUMS = 8
MANY_SUMS = 30
"""About how many vectors to expect, when they come one at a time: few at first, and many once a search has begun."""

SUMS_BEFORE_A_SEARCH = 4
"""A norm that is right at the first guess takes no more sums than this."""


class Resolvent:
    """(I − M)⁻¹, for a matrix M with no negative entry, whose rows sum to at most 1 and whose powers die out.

    The factors of a grid or a path stay sparse. Those of a random graph fill in, so it is factorised as a dense matrix
    if there are enough vectors to pay for that. Otherwise each vector is summed by iteration.
    """

    def __init__(self, matrix: sparse.csr_array) -> None:
        self.matrix = matrix
        self._states = matrix.shape[0]
        self._sums = 0

    def __reduce__(self) -> tuple[Any, ...]:
        """SciPy's factors cannot be pickled, so they are left to be found again."""
        return Resolvent, (self.matrix,)

    def times(self, b: Floats) -> Floats:
        """The solution of x = b + Mx, for a vector or for each column of a matrix."""
        self._sums += 1
        if self._suits_dense_factors(b.size // self._states):
            return self._solve_densely(b, trans=1)
        if b.ndim == 1 or self._has_sparse_factors:
            return np.asarray(self._forward(b))
        x = np.empty(b.shape)
        for column in counting(range(b.shape[1]), "columns"):
            x[:, column] = self._forward(b[:, column].copy())
        return x

    def transposed_times(self, b: Floats) -> Floats:
        """The solution of x = b + Mᵀx, for a vector."""
        self._sums += 1
        if self._suits_dense_factors(1):
            return self._solve_densely(b, trans=0)
        return np.asarray(self._backward(b))

    def _suits_dense_factors(self, vectors: int) -> bool:
        if self._states <= ALWAYS_DENSE:
            return True
        expected = FEW_SUMS if self._sums <= SUMS_BEFORE_A_SEARCH else MANY_SUMS
        is_repaid = self._states**2 <= ENTRIES_PER_SUM * max(vectors, expected)
        return is_repaid and self._states <= MAX_DENSE and not self._has_sparse_factors

    @cached_property
    def _has_sparse_factors(self) -> bool:
        return is_narrow(self.matrix)

    @cached_property
    def _forward(self) -> Solver:
        return self._solver(self.matrix)

    @cached_property
    def _backward(self) -> Solver:
        return self._solver(self.matrix.T.tocsr())

    def _solver(self, matrix: sparse.csr_array) -> Solver:
        return sparse_factors(matrix) if self._has_sparse_factors else Series(matrix).sum

    @cached_property
    def _dense_factors(self) -> tuple[Any, Any]:
        """Those of the transpose, where the largest entry of each column is on the diagonal and so is the pivot."""
        system = np.eye(self._states) - self.matrix.toarray()
        factors, pivots, is_singular = lapack.dgetrf(system.T, overwrite_a=True)
        if is_singular:
            raise ConvergenceError(SINGULAR)
        return factors, pivots

    def _solve_densely(self, b: Floats, trans: int) -> Floats:
        return np.asarray(lapack.dgetrs(*self._dense_factors, b, trans=trans)[0])
