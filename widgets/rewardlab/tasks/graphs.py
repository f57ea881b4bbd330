"""Searches in the graph of a sparse matrix, which has an edge from state to state wherever an entry is not 0."""

import numpy as np
from scipy import sparse
from scipy.sparse import csgraph

from rewardlab.tasks.dynamics import Flags, Indices


def closed_classes(matrix: sparse.csr_array, leaks: Flags | None = None) -> Indices:
    """A number from 0 for each set of states that reach one another and nothing else, and −1 for any other state.

    A set with a state that `leaks` is not closed.
    """
    matrix.sum_duplicates()  # on repeated entries, SciPy's search may never return
    count, label = csgraph.connected_components(matrix, connection="strong")
    steps = matrix.tocoo()
    is_open = np.zeros(count, dtype=bool)
    is_open[label[steps.row[label[steps.row] != label[steps.col]]]] = True
    if leaks is not None:
        is_open[label[leaks]] = True
    return np.asarray(np.where(is_open, -1, np.cumsum(~is_open) - 1)[label])


def reachable(matrix: sparse.csr_array, sources: Flags) -> Flags:
    """The states that some path from `sources` reaches, those included."""
    distance = csgraph.dijkstra(matrix, indices=np.flatnonzero(sources), unweighted=True, min_only=True)
    return np.asarray(np.isfinite(distance))


def without_rows(matrix: sparse.csr_array, rows: Flags) -> sparse.csr_array:
    return sparse.csr_array(sparse.diags_array(1.0 * ~rows) @ matrix)
