"""The shortest least-squares solution of Aw = b. LSTD needs one at each point of its path."""

import numpy as np
from scipy.linalg import lapack, lstsq

from rewardlab.tasks.dynamics import Floats

RANK_TOLERANCE = 1e-12
"""A singular value this far below the largest is taken for 0. Summing many steps leaves rounding of about that size."""

CLEARLY_INVERTIBLE = 1e-9
"""A matrix with an estimate of 1 / (condition number) above this has full rank, even if the estimate is poor."""


def shortest_solution(A: Floats, b: Floats) -> Floats:
    """The shortest w that makes ‖Aw − b‖ least.

    A feature that has not been seen has only zeros in A, and its weight is 0. If the rest of A is invertible, Gaussian
    elimination solves it, in a small part of the time that it takes to find a rank.

    >>> shortest_solution(np.array([[1.0, 1.0, 0.0], [2.0, 2.0, 0.0], [0.0, 0.0, 0.0]]), np.array([2.0, 4.0, 0.0]))
    array([1., 1., 0.])
    """
    equations = A.any(axis=1)
    unknowns = np.asarray(A.any(axis=0))
    w = np.zeros(A.shape[1])
    if unknowns.any():
        w[unknowns] = _solve(A[equations].compress(unknowns, axis=1), b[equations])
    return w


def _solve(A: Floats, b: Floats) -> Floats:
    if A.shape[0] == A.shape[1]:
        factors, _, w, is_singular = lapack.dgesv(A, b)
        if not is_singular:
            inverse_condition, _ = lapack.dgecon(factors, np.linalg.norm(A, 1))
            if inverse_condition > CLEARLY_INVERTIBLE:
                return np.asarray(w)
    return np.asarray(lstsq(A, b, cond=RANK_TOLERANCE, check_finite=False, lapack_driver="gelsy")[0])
