"""The information matrix Σ wᵢ dᵢ dᵢᵀ over the rows dᵢ of a Jacobian, and the Newton step that it gives.

A small one is formed and factorised. For a large one, conjugate gradients need only products with the Jacobian, and
usually only a few. They are tried for about as long as factorising would take.
"""

from collections.abc import Sequence
from functools import cached_property

import numpy as np
from scipy import sparse
from scipy.linalg import lapack

from rewardlab.arithmetic import ConvergenceError
from rewardlab.preferences.counts import Floats
from rewardlab.preferences.fitting.costs import products_for_a_factorisation
from rewardlab.preferences.fitting.models import Matrix, blocks, gram
from rewardlab.preferences.fitting.questions import Flags

RIDGE = 1e-11
"""This is added to the information, scaled to a diagonal of 1, so that an unidentified direction does not stop it."""

NO_INFORMATION = 1e-200
"""A parameter with less information than this stays where it is, since the step would overflow."""

FEWEST_PRODUCTS = 6
"""Conjugate gradients are not tried if factorising takes as little time as this many of their products."""


class Jacobian:
    """A matrix of derivatives, with what several Newton steps can share.

    Attributes
    ----------
    matrix, transposed : matrix
    most_products : int
        How long conjugate gradients may go on. It becomes 0 once they have failed.
    """

    def __init__(self, matrix: Matrix) -> None:
        self.matrix = matrix
        self.transposed = matrix.T
        self.most_products = products_for_a_factorisation(matrix)

    def diagonal(self, weights: Floats) -> Floats:
        """The diagonal of Jᵀ diag(weights) J."""
        if sparse.issparse(self.matrix):
            return np.asarray(self._sparse_squares @ weights)
        return np.asarray(sum(weights[rows] @ self.matrix[rows] ** 2 for rows in blocks(self.matrix)))

    @cached_property
    def _sparse_squares(self) -> sparse.csc_array:
        layout = (self.matrix.data**2, self.matrix.indices, self.matrix.indptr)
        return sparse.csc_array(layout, shape=self.transposed.shape)


class Information:
    """The sum of Jᵀ diag(w) J over some `terms` (J, w). The first has the Jacobian of the gaps."""

    def __init__(self, terms: Sequence[tuple[Jacobian, Floats]]) -> None:
        self._terms = terms

    @cached_property
    def matrix(self) -> Floats:
        """The whole matrix."""
        first, *others = [gram(jacobian.matrix, weights) for jacobian, weights in self._terms]
        return sum(others, first)

    def step(self, slope: Floats, extra: Floats, moves: Flags, held: Floats | None, accuracy: float) -> Floats:
        """The s that maximises slope·s − sᵀ(information + diag(extra))s / 2, with held·s = 0.

        Only the parameters that `moves` flags may change. The relative residual is at most `accuracy`.
        """
        if held is not None and not held[moves].any():
            held = None
        jacobian, _ = self._terms[0]
        if jacobian.most_products >= FEWEST_PRODUCTS:
            step = self._by_conjugate_gradients(slope, extra, moves, held, accuracy, jacobian.most_products)
            if step is not None:
                return step
            jacobian.most_products = 0

        matrix = self.matrix + np.diag(extra) if extra.any() else self.matrix
        if held is None:
            return solve(matrix, slope[:, np.newaxis], moves)[:, 0]
        free_step, correction = solve(matrix, np.column_stack([slope, held]), moves).T
        multiplier = (held @ free_step) / (held @ correction) if correction.any() else 0
        return np.asarray(free_step - multiplier * correction)

    def _by_conjugate_gradients(
        self, slope: Floats, extra: Floats, moves: Flags, held: Floats | None, accuracy: float, most_products: int
    ) -> Floats | None:
        """The step, with the diagonal as the preconditioner, or None if it takes too many products."""
        diagonal = sum((jacobian.diagonal(weights) for jacobian, weights in self._terms), extra)
        moves = moves & (diagonal > NO_INFORMATION)
        inverse = moves / np.where(moves, diagonal, 1)
        added = extra + RIDGE * diagonal

        def along_the_constraint(residual: Floats) -> Floats:
            if held is None or not held[moves].any():
                return residual
            return np.asarray(residual - held * ((inverse * held) @ residual) / ((inverse * held) @ held))

        step = np.zeros(len(slope))
        residual = along_the_constraint(slope)
        direction = inverse * residual
        size = residual @ direction
        small_enough = accuracy**2 * size
        for _ in range(most_products):
            if size <= small_enough:
                return step
            product = added * direction
            for jacobian, weights in self._terms:
                product += jacobian.transposed @ (weights * (jacobian.matrix @ direction))
            curvature = direction @ product
            if not 0 < curvature < np.inf:
                return None
            step += size / curvature * direction
            residual = along_the_constraint(residual - size / curvature * product)
            last_size = size
            size = residual @ (inverse * residual)
            direction = inverse * residual + size / last_size * direction
        return None


def solve(information: Floats, right: Floats, moves: Flags) -> Floats:
    """Solve information @ x = right, for the parameters that may move and are informed. The others get 0."""
    if not len(information):
        return np.zeros(right.shape)
    factor, unit = _cholesky(information, moves)
    solution, _ = lapack.dpotrs(factor, unit * right)
    return np.asarray(unit * solution)


def inverse(information: Floats) -> Floats:
    """The covariance. It is huge in the directions that are not identified, and 0 for a parameter with no effect."""
    if not len(information):
        return information
    factor, unit = _cholesky(information, np.ones(len(information), dtype=bool))
    upper = np.triu(lapack.dpotri(factor, overwrite_c=True)[0])
    covariance = upper + np.triu(upper, 1).T
    covariance *= unit
    covariance *= unit.T
    return np.asarray(covariance)


def _cholesky(information: Floats, moves: Flags) -> tuple[Floats, Floats]:
    """The factor of the information, scaled to a diagonal of 1, and the scale as a column, with 0 for what stays."""
    diagonal = information.diagonal()
    moves = moves & (diagonal > NO_INFORMATION)
    unit = (moves / np.sqrt(np.where(moves, diagonal, 1)))[:, np.newaxis]
    ridge = RIDGE
    while True:
        scaled = unit * information
        scaled *= unit.T
        scaled.flat[:: len(scaled) + 1] = 1 + ridge
        factor, failed = lapack.dpotrf(scaled.T, overwrite_a=True, clean=False)
        if not failed:
            return factor, unit
        if ridge > 1:
            raise ConvergenceError("The information matrix has overflowed. Rescale the rewards or the features.")
        ridge *= 100  # rounding has made the matrix slightly indefinite
