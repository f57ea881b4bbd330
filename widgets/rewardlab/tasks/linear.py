"""The sparse linear algebra under everything here: x = b + Mx for a matrix M with no negative entry."""

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from scipy.sparse import csgraph
from scipy.sparse.linalg import bicgstab, lgmres, splu

from rewardlab.tasks.dynamics import Floats, Indices

Flags = NDArray[np.bool_]

EPSILON = float(np.finfo(float).eps)
SMALL = 2_000
"""Up to this many states, a sparse LU factorisation is cheap whatever the world's shape."""


class ConvergenceError(RuntimeError):
    """A solver did not reach the accuracy asked for."""


def accumulate(matrix: sparse.csr_array, b: Floats) -> Floats:
    """b + Mb + M²b + …, which must converge.

    LU factors of a large random graph fill in, while Krylov methods solve it in a few dozen steps. For a grid or a
    long path it is the other way round.
    """
    n, scale = len(b), abs(b).max(initial=0)
    if not scale:
        return np.zeros(n)
    system = sparse.eye_array(n, format="csr") - matrix
    if n > SMALL and matrix.nnz > n and not (matrix.sum(axis=1).max() >= 0.9999 and _is_narrow(matrix)):
        x = np.zeros(n)
        for method, steps in [(bicgstab, 100), (bicgstab, 100), (lgmres, 1_000)]:
            if method is lgmres and _is_narrow(matrix):
                break
            with np.errstate(all="ignore"):
                better, _ = method(system, b / scale, x0=x, rtol=1e-15 if method is bicgstab else 1e-13, maxiter=steps)
            x = better if np.isfinite(better).all() else x
            if abs(system @ x - b / scale).max() <= 1e-13 * abs(x).max():
                return np.asarray(x * scale)
        else:
            raise ConvergenceError(
                f"A linear system in {n:,} states did not converge. Its discounts may be too near 1."
            )
    try:
        return np.asarray(splu(system.tocsc()).solve(b))
    except RuntimeError:
        raise ConvergenceError("Some states are left so rarely that rounding hides the way out.") from None


def horizon(matrix: sparse.csr_array) -> float:
    """An upper bound on the expected discounted number of steps from any state, which is the norm of (I − M)⁻¹."""
    if (largest := matrix.sum(axis=1).max()) < 0.9999:
        return float(1 / (1 - largest))
    steps = accumulate(matrix, np.ones(matrix.shape[0]))
    slack = (steps - matrix @ steps).min()
    return float(steps.max() / slack) if slack > 0 and steps.min() > 0 else np.inf


def _is_narrow(matrix: sparse.csr_array) -> bool:
    """Whether the states can be ordered so that steps are short, leaving aside hubs such as a start state."""
    ordinary = np.flatnonzero(np.bincount(matrix.indices, minlength=matrix.shape[0]) <= 100)
    graph = matrix[ordinary][:, ordinary].tocoo()
    if not graph.nnz:
        return True
    place = np.argsort(csgraph.reverse_cuthill_mckee(graph.tocsr()))
    return bool(abs(place[graph.row] - place[graph.col]).mean() <= 4 * matrix.shape[0] ** 0.5)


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
