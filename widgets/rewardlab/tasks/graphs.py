"""Searches in the graph of a sparse matrix, which has an edge from state to state wherever an entry is not 0."""

import numpy as np
from scipy import sparse
from scipy.sparse import csgraph

from rewardlab.tasks.dynamics import Flags, Floats, Indices


def closed_classes(matrix: sparse.csr_array, leaks: Flags | None = None) -> Indices:
    """A number from 0 for each set of states that reach one another and nothing else, and −1 for any other state.

    A set with a state that `leaks` is not closed.
    """
    matrix.sum_duplicates()  # on repeated entries, SciPy's search may never return
    count, component = csgraph.connected_components(matrix, connection="strong")
    edges = matrix.tocoo()
    leaves = component[edges.row] != component[edges.col]
    is_open = np.zeros(count, dtype=bool)
    is_open[component[edges.row[leaves]]] = True
    if leaks is not None:
        is_open[component[leaks]] = True
    numbers = np.where(is_open, -1, np.cumsum(~is_open) - 1)
    return np.asarray(numbers[component])


def distances(matrix: sparse.sparray, sources: Flags) -> Floats:
    """The fewest steps from any of the `sources` to each state. It is infinite where no path leads."""
    if not sources.any():
        return np.full(len(sources), np.inf)
    return np.asarray(csgraph.dijkstra(matrix, indices=np.flatnonzero(sources), unweighted=True, min_only=True))


def reachable(matrix: sparse.sparray, sources: Flags) -> Flags:
    """The states that some path from `sources` reaches, those included."""
    return np.isfinite(distances(matrix, sources))


def leading_to(matrix: sparse.sparray, targets: Flags) -> Flags:
    """The states from which some path reaches `targets`, those included."""
    return reachable(matrix.T, targets)


def without_rows(matrix: sparse.csr_array, rows: Flags) -> sparse.csr_array:
    """The matrix with no entries in the flagged `rows`. If none is flagged, it is the same matrix and not a copy."""
    if not rows.any():
        return matrix
    return sparse.csr_array(sparse.diags_array(1.0 * ~rows) @ matrix)
