"""Which quantities the answers determine.

A change v in the parameters is invisible if it changes no gap, so that Jv = 0 for the Jacobian J. These changes form
the *null space*. A quantity c·point is *identified* if c is orthogonal to all of them.
"""

from collections.abc import Sequence
from copy import copy
from itertools import compress

import numpy as np
import scipy
from scipy import linalg, sparse
from scipy.sparse.csgraph import connected_components

from rewardlab.arithmetic import ConvergenceError
from rewardlab.preferences.counts import Floats, Positions
from rewardlab.preferences.fitting.models import Matrix, Model, gram
from rewardlab.preferences.fitting.questions import Flags
from rewardlab.preferences.numbering import bounds_of

DEPENDENT = 1e-11
"""A column of length 1 depends on the others if its squared distance from their span is below this."""

NO_EFFECT = 1e-6
"""A discount has no effect if going from 0 to 1 changes the gaps by less than this, as when all rewards are 0."""

ORTHOGONAL = 1e-5
"""Two vectors are orthogonal if their cosine is below this. It allows for the rounding that `DEPENDENT` lets in."""

SAMPLED_ROWS = 500
SAMPLED_ENTRIES = 30
"""A sample of rows usually has the whole matrix's null space if it has this many rows, and entries for each column."""

FEW_CHANGES = 8
"""If a sample cannot see more changes than this, it has missed rare columns, and its null space is not tried."""


class NullSpace:
    """The invisible changes, for the columns of a Jacobian.

    Parameters
    ----------
    jacobian : matrix of shape (rows, parameters)
    linear : int
        How many of the parameters are not discounts.
    rows : array of shape (rows,), optional
        Which rows to use.
    """

    def __init__(self, jacobian: Matrix, linear: int, rows: Flags | None = None) -> None:
        lengths = _column_lengths(jacobian)
        has_effect = lengths > 0
        has_effect[linear:] = lengths[linear:] > NO_EFFECT
        self._lengths = np.where(has_effect, lengths, 1)
        used = jacobian if rows is None else jacobian[np.flatnonzero(rows)]
        self._basis: Matrix  # its columns are orthonormal, in units in which the Jacobian's columns have length 1
        if linear == len(lengths) and _are_games(used):
            self._basis = _leagues(used, self._lengths)
        else:
            self._basis = _invisible(used, has_effect / self._lengths)
        self.rank = len(lengths) - self._basis.shape[1]

    @property
    def changes(self) -> Matrix:
        """A matrix whose columns span the invisible changes."""
        return _scaled_rows(self._basis, 1 / self._lengths)

    def identifies(self, quantities: Matrix) -> Flags:
        """For each row c, whether c·point is identified."""
        scaled = _scaled_rows(quantities.T, 1 / self._lengths).T
        return np.asarray(_squared_rows(scaled @ self._basis) <= ORTHOGONAL**2 * _squared_rows(scaled))

    def contains(self, changes: Matrix) -> Flags:
        """For each row, whether that change in the parameters is invisible."""
        scaled = _scaled_rows(changes.T, self._lengths).T
        return np.asarray(_squared_rows(scaled @ self._basis) >= (1 - ORTHOGONAL**2) * _squared_rows(scaled))

    def centred(self, members: Matrix, means: Matrix) -> "NullSpace":
        """The changes that remain if each row of `means` is kept at 0, by shifting that row of `members`."""
        remaining = copy(self)
        shifts = members.T @ (means @ self.changes)
        remaining._basis = self._basis - _scaled_rows(shifts, self._lengths)
        return remaining

    def shortest(self, point: Floats) -> Floats:
        """The shortest vector that differs from `point` invisibly."""
        changes = self.changes
        if sparse.issparse(changes) or changes.shape[1] <= 1:  # the columns are orthogonal already
            return np.asarray(point - changes @ ((changes.T @ point) / _column_lengths(changes) ** 2))
        orthonormal, _ = linalg.qr(changes, mode="economic")
        return np.asarray(point - orthonormal @ (point @ orthonormal))


def _column_lengths(matrix: Matrix) -> Floats:
    if sparse.issparse(matrix):
        return np.sqrt(np.bincount(matrix.indices, matrix.data**2, matrix.shape[1]), dtype=float)
    return np.asarray(np.sqrt(np.einsum("ij,ij->j", matrix, matrix)))


def _squared_rows(matrix: Matrix) -> Floats:
    return np.asarray((matrix * matrix).sum(axis=1))


def _scaled_rows(matrix: Matrix, factors: Floats) -> Matrix:
    if not sparse.issparse(matrix):
        return matrix * factors[:, np.newaxis]
    matrix = matrix.tocsr()
    entries = matrix.data * np.repeat(factors, np.diff(matrix.indptr))
    return sparse.csr_array((entries, matrix.indices, matrix.indptr), shape=matrix.shape)


def _are_games(jacobian: Matrix) -> bool:
    """Whether the matrix is sparse, and each row is empty, or is one parameter less another."""
    if not sparse.issparse(jacobian) or jacobian.nnz % 2:
        return False
    sizes = np.diff(jacobian.indptr)
    if not ((sizes == 2) | (sizes == 0)).all():
        return False
    return bool((abs(jacobian.data) == 1).all() and (jacobian.data[::2] == -jacobian.data[1::2]).all())


def _leagues(games: sparse.csr_array, lengths: Floats) -> sparse.csr_array:
    """The null basis of games. Adding a constant to each set of players that games connect is all that is invisible."""
    players = len(lengths)
    for stride in (max(games.nnz // (SAMPLED_ENTRIES * players), 1), 1):  # a sample may connect them all
        ends = (games.indices[:: 2 * stride], games.indices[1 :: 2 * stride])
        links = sparse.coo_array((np.ones(len(ends[0])), ends), shape=(players, players))
        count, league = connected_components(links, directed=False)
        if count == 1 or stride == 1:
            break
    entries = lengths / np.sqrt(np.bincount(league, lengths**2))[league]
    return sparse.csr_array((entries, league, np.arange(players + 1)), shape=(players, count))


def _invisible(jacobian: Matrix, unit: Floats) -> Floats:
    """The null basis, once each column is multiplied by its `unit`. That of a sample of the rows is tried first."""
    rows, columns = jacobian.shape
    entries_in_a_row = jacobian.nnz / max(rows, 1) if sparse.issparse(jacobian) else 2
    stride = int(rows / max(SAMPLED_ROWS, 3 * columns, SAMPLED_ENTRIES * columns / max(entries_in_a_row, 1)))
    if stride > 1:
        basis = _null_basis(jacobian[::stride], unit * stride**0.5)
        is_few = basis.shape[1] <= FEW_CHANGES
        if is_few and (_column_lengths(jacobian @ _scaled_rows(basis, unit)) ** 2 <= DEPENDENT).all():
            return basis
    return _null_basis(jacobian, unit)


def _null_basis(jacobian: Matrix, unit: Floats) -> Floats:
    """An orthonormal basis of the null space of JᵀJ, by Cholesky's method with pivoting."""
    products = gram(jacobian, np.ones(jacobian.shape[0]))
    products *= unit
    products *= unit[:, np.newaxis]
    size = len(products)
    if products.diagonal().max(initial=0) <= DEPENDENT:
        return np.eye(size)
    factor, pivots, rank, _ = linalg.lapack.dpstrf(products.T, tol=DEPENDENT, overwrite_a=True)
    basis = np.zeros((size, size - rank))
    if rank == size:
        return basis
    basis[pivots[:rank] - 1] = -linalg.lapack.dtrtrs(factor[:rank, :rank], factor[:rank, rank:])[0]
    basis[pivots[rank:] - 1] = np.eye(size - rank)
    if rank == size - 1:
        return np.asarray(basis / np.linalg.norm(basis))
    return np.asarray(linalg.qr(basis, mode="economic")[0])


def is_separated(jacobian: Matrix, linear: int, ruled_out: Flags) -> bool:
    """Whether some change lowers the gaps of answers that were never given, raises none, and keeps all the others.

    Such a change can be repeated for ever, and the likelihood rises each time. A linear programme finds it. It is
    small, because only the changes that the other answers cannot see need to be tried.
    """
    unseen = NullSpace(jacobian, linear, ~ruled_out)
    if unseen.rank == NullSpace(jacobian, linear).rank:
        return False
    if ruled_out.all():
        return True
    effects = sparse.csr_array(jacobian[np.flatnonzero(ruled_out)] @ unseen.changes)
    effects.data /= abs(effects.data).max()
    effects.data[abs(effects.data) < ORTHOGONAL] = 0
    effects.eliminate_zeros()
    # SciPy loads `optimize` on first use. That takes longer than most fits, and few of them need it.
    result = scipy.optimize.linprog(effects.sum(axis=0), A_ub=effects, b_ub=np.zeros(effects.shape[0]), bounds=(-1, 1))
    if not result.success:
        raise ConvergenceError(f"The test for separation failed: {result.message}")
    return bool(result.fun < -ORTHOGONAL)


def floating_groups(model: Model, design: Matrix, null_space: NullSpace) -> list[Positions]:
    """Sets of rewards that are compared only with each other, such that adding a constant to all is invisible."""
    can_float = [parameter.kind in ("reward", "weight") for parameter in model.basis.parameters]
    candidates = np.flatnonzero(np.array(can_float, dtype=bool) & (model.basis.units == 1))
    groups = [group for group in linked_sets(design, candidates) if len(group) > 1]
    is_invisible = null_space.contains(indicators(groups, len(model.parameters)))
    return list(compress(groups, is_invisible))


def indicators(sets: Sequence[Positions], size: int) -> sparse.csr_array:
    """A row for each set, with a 1 in the column of each of its members."""
    members = np.concatenate([np.arange(0), *sets])
    bounds = bounds_of(np.array([len(own) for own in sets], dtype=np.intp))
    return sparse.csr_array((np.ones(len(members)), members, bounds), shape=(len(sets), size))


def linked_sets(design: Matrix, columns: Positions) -> list[Positions]:
    """Split the columns into sets, such that no row has entries in two of them."""
    if not len(columns):
        return []
    row, column = design[:, columns].nonzero()  # row by row
    is_linked = row[1:] == row[:-1]  # it is enough to link each entry to the next in its row
    ends = (column[:-1][is_linked], column[1:][is_linked])
    links = sparse.coo_array((np.ones(len(ends[0])), ends), shape=(len(columns), len(columns)))
    _, label = connected_components(links, directed=False)
    return np.split(columns[np.argsort(label, kind="stable")], np.cumsum(np.bincount(label))[:-1])
