"""The largest eigenvalue of a symmetric matrix with no negative entry, from its products with vectors.

SciPy's `eigsh` restarts every twenty products. That makes it slow when the largest eigenvalues are close together, as
they are on a long path. For one eigenvalue and no eigenvector, Lanczos's method needs no restart.
"""

from collections.abc import Callable

import numpy as np
from scipy.linalg import eigh_tridiagonal, norm

from rewardlab.arithmetic import ConvergenceError
from rewardlab.progress import counting
from rewardlab.tasks.dynamics import Floats

LEAST_SHARE = 0.01
"""No entry of the first vector is under this part of the mean, so that it cannot miss the largest eigenvalue."""

STEPS_PER_TEST = 5
"""A test for convergence can cost more than a step."""

STEPS_PER_ROW = 10
"""With no rounding, the method would end after one step for each row of the matrix."""


def eigenvalue_at(times: Callable[[Floats], Floats], guess: Floats, tolerance: float) -> float | None:
    """The largest eigenvalue, if the positive `guess` is its eigenvector. Otherwise it is None.

    It lies between the mean and the largest of the ratios (Ax)ᵢ / xᵢ (Rayleigh; Collatz and Wielandt).

    >>> eigenvalue_at(np.array([[2.0, 1.0], [1.0, 2.0]]).dot, np.array([5.0, 5.0]), 1e-12)
    3.0
    """
    guess = guess / guess.max()
    ratios = times(guess) / guess
    mean_ratio = float(np.average(ratios, weights=guess**2))
    return mean_ratio if ratios.max() <= (1 + tolerance) * mean_ratio else None


def largest_eigenvalue(times: Callable[[Floats], Floats], guess: Floats, tolerance: float) -> float:
    """The largest eigenvalue of the matrix that `times` multiplies by. `guess` is positive, and near its eigenvector.

    >>> round(largest_eigenvalue(np.array([[2.0, 1.0], [1.0, 2.0]]).dot, np.array([1.0, 5.0]), 1e-12), 9)
    3.0
    """
    vector = np.maximum(guess, LEAST_SHARE * guess.mean())
    vector /= norm(vector)
    previous = np.zeros(len(vector))
    beta = 0.0
    # The matrix is tridiagonal in the basis of these vectors.
    diagonal: list[float] = []
    off_diagonal: list[float] = []
    for _ in counting(iter(range(STEPS_PER_ROW * len(vector))), "steps"):
        following = times(vector) - beta * previous
        diagonal.append(float(vector @ following))
        following -= diagonal[-1] * vector
        beta = float(norm(following))

        has_run_out = beta <= tolerance * diagonal[0]
        if has_run_out or len(diagonal) % STEPS_PER_TEST == 0:
            largest, last_entry = _largest_of_tridiagonal(diagonal, off_diagonal)
            residual = beta * abs(last_entry)
            if residual <= tolerance * largest:
                return largest
        off_diagonal.append(beta)
        previous = vector
        vector = following / beta
    raise ConvergenceError(f"The largest eigenvalue had not converged after {len(diagonal):,} steps.")


def _largest_of_tridiagonal(diagonal: list[float], off_diagonal: list[float]) -> tuple[float, float]:
    """The largest eigenvalue, and the last entry of its eigenvector."""
    unit = diagonal[0]  # LAPACK squares the entries, so they must be neither huge nor tiny
    last = len(diagonal) - 1
    [largest], eigenvector = eigh_tridiagonal(
        np.divide(diagonal, unit), np.divide(off_diagonal, unit), select="i", select_range=(last, last)
    )
    return float(unit * largest), float(eigenvector[last, 0])
