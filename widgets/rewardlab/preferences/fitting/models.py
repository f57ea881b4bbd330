"""A model of choice: which numbers are unknown, and how a gap in utility depends on them.

A *point* is a vector of all the unknowns. It has the rewards' parameters θ, then the logarithm of Davidson's tendency
to tie if that is wanted, and then the discount's parameters φ. The gaps are linear in everything but φ.
"""

from collections.abc import Mapping
from functools import cached_property
from typing import Any, TypeAlias

import numpy as np
from scipy import sparse

from rewardlab.arithmetic import Number
from rewardlab.preferences.counts import Floats, HistorySums
from rewardlab.preferences.fitting.discounts import hyperbolic_rate, read_discounts
from rewardlab.preferences.fitting.questions import Options
from rewardlab.preferences.fitting.rewards import Features, Parameter, reward_basis
from rewardlab.preferences.histories import Histories

Matrix: TypeAlias = Any
"""A NumPy array or a sparse array, whichever is quicker at its size."""

MAX_PARAMETERS = 5_000
"""The intervals, and some of Newton's steps, factorise a square matrix with this many rows, in a second or two."""

CANCELLED = 1e-12
"""A column of counts that is this small beside its terms is only rounding, as in 0.1 + 0.2 − 0.3."""

SMALL_MATRIX = 30_000
"""With at most this many entries, a dense matrix is quicker than a sparse one, however empty it is."""

DENSE_ENOUGH = 1 / 8
"""A larger matrix is quicker dense if at least this share of its entries are filled."""

BLOCK_ENTRIES = 30_000
"""Two arrays with this many entries fit in the cache of an ordinary processor."""


class Model:
    """The unknowns of a fit.

    Attributes
    ----------
    basis : Basis
    discounting : Given, or one of its subclasses
    parameters : list of Parameter
    linear : int
        How many parameters come before φ.
    low, high : array of shape (parameters,)
        The bounds. A scale is at least 0, and each φ is in [0, 1].
    """

    def __init__(
        self,
        histories: Histories,
        discount: Number | Mapping[Any, Number],
        known: Mapping[Any, Number] | None = None,
        features: Features | None = None,
        davidson: bool = False,
    ) -> None:
        self.basis = reward_basis(histories.transitions, known, features)
        self.column = {t: position for position, t in enumerate(self.basis.transitions)}
        self.discounting = read_discounts(discount, self.basis.transitions, histories)
        self.davidson = davidson

        tie = [Parameter("tie")] if davidson else []
        self.parameters = [*self.basis.parameters, *tie, *self.discounting.parameters]
        self.linear = len(self.basis.parameters) + len(tie)
        require_few_parameters(len(self.parameters))
        kinds = [parameter.kind for parameter in self.parameters]
        self.is_linear = np.arange(len(kinds)) < self.linear
        self.low = np.array([-np.inf if kind in ("reward", "weight", "tie") else 0 for kind in kinds], dtype=float)
        self.high = np.where(self.is_linear, np.inf, 1.0)
        self._is_plain = kinds.count("reward") == len(self.column)

    @cached_property
    def _basis_sizes(self) -> sparse.csr_array:
        return abs(self.basis.matrix).T.tocsr()

    def start(self, phi: float | Floats = 1.0) -> Floats:
        """The point with these discounts, and no rewards."""
        point = np.zeros(len(self.parameters))
        point[self.linear :] = phi
        return point

    def reward(self, point: Floats) -> Floats:
        """r(t) for each transition."""
        theta = point[: len(self.basis.parameters)]
        return theta.copy() if self._is_plain else np.asarray(self.basis.matrix @ theta)

    def in_own_units(self, position: int, value: float) -> float:
        """An entry of a point, as the reader knows it: a weight for each unit of its feature, κ, or ν."""
        kind = self.parameters[position].kind
        if kind == "rate":
            return hyperbolic_rate(float(value))
        if kind == "tie":
            return float(np.exp(value))
        return float(value if kind == "discount" else value / self.basis.units[position])

    def counts_of(self, options: Options, weights: sparse.csr_array) -> HistorySums:
        """Weighted sums of options. `weights` has a row for each sum, and a column for each option."""
        by_history = weights if options.mixtures is None else weights @ options.mixtures
        histories = options.histories.renumbered(self.column)
        used = np.flatnonzero(np.bincount(by_history.indices, minlength=len(histories)))
        if len(used) == len(histories):
            return HistorySums(histories, by_history)
        return HistorySums(histories.only(used), by_history[:, used])

    def design(self, histories: HistorySums, phi: Floats, tie_column: Floats) -> Matrix:
        """The matrix that turns the linear parameters into gaps, at these discounts."""
        if self.discounting.parameters:
            counts = self.discounting.counts(histories.runs, phi)
            size_of_terms = column_sizes(counts)
            if self._is_plain and not _is_quicker_dense(counts):
                counts = counts @ self.basis.matrix  # this merges a transition's entries, without sorting them
        else:
            counts, size_of_terms = histories.known_counts(self.discounting.values)
        if not self._is_plain:
            counts = counts @ self.basis.matrix
            size_of_terms = self._basis_sizes @ size_of_terms
        design = counts.toarray() if _is_quicker_dense(counts) else counts
        is_rounding = (column_sizes(design) <= CANCELLED * size_of_terms) & (size_of_terms > 0)
        if is_rounding.any():
            design = design @ sparse.diags_array(np.where(is_rounding, 0.0, 1.0))
        return beside(design, tie_column[:, np.newaxis]) if self.davidson else design

    def jacobian(self, histories: HistorySums, point: Floats, design: Matrix) -> Matrix:
        """The derivative of the gaps with respect to every parameter."""
        if self.linear == len(point):
            return design
        return beside(design, self.discounting.slopes(histories.runs, self.reward(point), point[self.linear :]))


def require_few_parameters(count: int) -> None:
    """Raise a ValueError if a fit cannot have this many unknowns."""
    if count > MAX_PARAMETERS:
        raise ValueError(
            f"There are {count:,} unknown rewards and discounts, and the limit is {MAX_PARAMETERS:,}. "
            "Let transitions share features, or leave out the rarest."
        )


def _is_quicker_dense(matrix: sparse.csr_array) -> bool:
    size = matrix.shape[0] * matrix.shape[1]
    return bool(size <= SMALL_MATRIX or matrix.nnz >= DENSE_ENOUGH * size)


def column_sizes(matrix: Matrix) -> Floats:
    """For each column, the sum of the sizes of its entries."""
    if sparse.issparse(matrix):
        return np.bincount(matrix.indices, abs(matrix.data), matrix.shape[1]).astype(float)
    return np.asarray(sum(np.ones(len(matrix[rows])) @ abs(matrix[rows]) for rows in blocks(matrix)))


def blocks(matrix: Floats) -> list[slice]:
    """The rows of a dense matrix, a few at a time, so that what is made from them stays in the processor's cache."""
    rows = max(BLOCK_ENTRIES // max(matrix.shape[1], 1), matrix.shape[1])
    return [slice(start, start + rows) for start in range(0, max(len(matrix), 1), rows)]


def dense(matrix: Matrix) -> Floats:
    """The matrix as a NumPy array."""
    return np.asarray(matrix.toarray() if sparse.issparse(matrix) else matrix)


def beside(left: Matrix, right: Matrix) -> Matrix:
    """The columns of both, stored as `left` is."""
    if sparse.issparse(left):
        return sparse.hstack([left, sparse.csr_array(right)], format="csr")
    return np.hstack([left, dense(right)])


def gram(matrix: Matrix, weights: Floats) -> Floats:
    """Σ weights[i] dᵢ dᵢᵀ, over the rows dᵢ of the matrix."""
    if sparse.issparse(matrix):
        scaled = matrix.data * np.repeat(weights, np.diff(matrix.indptr))
        return dense(matrix.T @ sparse.csr_array((scaled, matrix.indices, matrix.indptr), shape=matrix.shape))
    return np.asarray(sum(matrix[rows].T @ (weights[rows, np.newaxis] * matrix[rows]) for rows in blocks(matrix)))
