"""LU factors of I − M, for a matrix M with no negative entry, and what they would cost.

Every pivot is taken from the diagonal. That never mixes one state's equation into that of a state which it cannot
reach, so each entry of a solution is accurate at its own scale.
"""

from collections.abc import Callable
from typing import NamedTuple, TypeAlias

import numpy as np
from scipy import sparse
from scipy.linalg import lapack
from scipy.sparse import csgraph
from scipy.sparse.linalg import splu

from rewardlab.arithmetic import ConvergenceError
from rewardlab.tasks.dynamics import Floats, Indices

Solver: TypeAlias = Callable[[Floats], Floats]

NARROW_BAND = 36
"""Factorising a band of this half-width costs about as much as a quick iteration, however many states there are."""

SMALL_WORK = 3e6
"""This many operations on a band cost about as much as the calls that an iteration makes, whatever its size."""

HUB = 100
"""A state that more states than this step to, such as the start, says nothing about the shape of the MDP."""

STRUCTURED = 1 / 8
"""In a random graph, a step passes at least a fifth of the states, however they are ordered. An MDP whose steps pass
under this part has some structure, and its factors fill in much less."""

LONGEST_STRUCTURED_STEP = 400
"""Even so, longer steps than this make factors too costly, unless they are as short as on a grid."""

FORKS_FOR_A_SIDE = 10
"""With this many forks times √states, even factors that fill in completely among them have few entries a state."""

FEW_FORKS = 600
"""With this many forks, factors cost less than the calls that an iteration makes, however few the states."""

SINGULAR = "The probability of leaving some states is so small that it is lost to rounding."


def is_thin(states: int, reach: int) -> bool:
    """Whether it is cheap to factorise a band, when no step changes a state's position by more than `reach`."""
    return states * reach**2 <= SMALL_WORK + states * NARROW_BAND**2


def entry_rows(matrix: sparse.csr_array) -> Indices:
    """The row of each stored entry."""
    return np.arange(len(matrix.indptr) - 1).repeat(matrix.indptr[1:] - matrix.indptr[:-1])


def longest_step(matrix: sparse.csr_array, states: Indices) -> int:
    """The most that an entry changes a state's position by. `states` has the state of each entry's row."""
    return int(abs(matrix.indices - states).max(initial=0))


def thin_factors(matrix: sparse.csr_array) -> Solver | None:
    """A solver for a matrix that is small, or whose entries are all near the diagonal. For any other it is None.

    LAPACK takes the largest entry of a column as its pivot. That is the diagonal one if no column of M sums to more
    than 1, as for visits. For values it is the rows that sum to at most 1, so the transpose is factorised.
    """
    states = matrix.shape[0]
    rows = entry_rows(matrix)
    reach = longest_step(matrix, rows)
    if not is_thin(states, reach):
        return None
    factorise = _full_factors if 3 * reach >= states else _band_factors
    for row, column, transposed in [(matrix.indices, rows, True), (rows, matrix.indices, False)]:
        solver, pivots = factorise(Entries(row, column, matrix.data, states, reach), transposed)
        if (pivots == np.arange(states)).all():
            return solver
    return sparse_factors(matrix)


class Entries(NamedTuple):
    """The entries of a square matrix of this `size`. None is further than `reach` from the diagonal."""

    row: Indices
    column: Indices
    value: Floats
    size: int
    reach: int


def _full_factors(entries: Entries, transposed: bool) -> tuple[Solver, Indices]:
    """A solver for I minus the matrix, or for its transpose, and the row of each pivot."""
    size = entries.size
    system = _by_columns(entries, entries.row, size)
    system[np.arange(size), np.arange(size)] += 1
    factors, pivots, is_singular = lapack.dgetrf(system, overwrite_a=True)
    if is_singular:
        raise ConvergenceError(SINGULAR)
    return lambda b: lapack.dgetrs(factors, pivots, b, trans=transposed)[0], pivots


def _band_factors(entries: Entries, transposed: bool) -> tuple[Solver, Indices]:
    """The same in LAPACK's band storage, which has a line for each diagonal, and `reach` spare lines above those."""
    reach = entries.reach
    system = _by_columns(entries, 2 * reach + entries.row - entries.column, 3 * reach + 1)
    system[2 * reach] += 1
    factors, pivots, is_singular = lapack.dgbtrf(system, reach, reach, overwrite_ab=True)
    if is_singular:
        raise ConvergenceError(SINGULAR)
    return lambda b: lapack.dgbtrs(factors, reach, reach, b, pivots, trans=transposed)[0], pivots


def _by_columns(entries: Entries, line: Indices, lines: int) -> Floats:
    """Minus the entries, each on its `line`, in an array that is laid out column by column. Repeated entries add up."""
    places = entries.column.astype(np.intp, copy=False) * lines + line
    sums = np.bincount(places, -entries.value, entries.size * lines)
    return sums.astype(float, copy=False).reshape(entries.size, lines).T


def sparse_factors(matrix: sparse.csr_array) -> Solver:
    """A solver by SuperLU, for a matrix of any shape. It is slow unless the matrix `is_narrow`."""
    system = (sparse.eye_array(matrix.shape[0], format="csr") - matrix).tocsc()
    most_neighbours = max(np.diff(system.indptr).max(), np.diff(matrix.indptr).max())
    order = "COLAMD" if most_neighbours > HUB else "MMD_AT_PLUS_A"  # the second is better, but a hub makes it slow
    try:
        factors = splu(system, order, diag_pivot_thresh=0, relax=1, panel_size=1, options={"SymmetricMode": True})
    except RuntimeError:
        raise ConvergenceError(SINGULAR) from None
    solver: Solver = factors.solve
    return solver


def mean_step(matrix: sparse.csr_array) -> float:
    """How far a step moves on average, in an order of the states that keeps steps short. Hubs are left aside."""
    states = matrix.shape[0]
    is_hub = (np.bincount(matrix.indices, minlength=states) > HUB) | (np.diff(matrix.indptr) > HUB)
    if is_hub.any():
        ordinary = np.flatnonzero(~is_hub)
        matrix = matrix[ordinary][:, ordinary]
    if not matrix.nnz:
        return 0.0
    place = np.argsort(csgraph.reverse_cuthill_mckee(matrix))
    return float(abs(place[entry_rows(matrix)] - place[matrix.indices]).mean())


def short_step(states: int) -> float:
    """The longest `mean_step` with which the factors stay sparse. Steps on a grid are shorter."""
    return float(max(2 * states**0.5, min(STRUCTURED * states, LONGEST_STRUCTURED_STEP)))


def is_narrow(matrix: sparse.csr_array) -> bool:
    """Whether the factors stay sparse, because few states fork, or because there is an order with short steps."""
    return has_few_forks(matrix) or mean_step(matrix) <= short_step(matrix.shape[0])


def has_few_forks(matrix: sparse.csr_array) -> bool:
    """Whether nearly every state has just one successor. Only the others can make the factors fill in."""
    forks = matrix.nnz - np.count_nonzero(matrix.indptr[1:] > matrix.indptr[:-1])
    return bool(forks <= max(FORKS_FOR_A_SIDE * matrix.shape[0] ** 0.5, FEW_FORKS))
