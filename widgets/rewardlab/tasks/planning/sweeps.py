"""Modified policy iteration, for large discounted tasks. It needs no linear solve."""

import numpy as np
from scipy import sparse

from rewardlab.rounding import EPSILON
from rewardlab.tasks.dynamics import Floats
from rewardlab.tasks.planning.bellman import Bellman
from rewardlab.tasks.planning.improvement import MAX_ROUNDS, Plan, first_guess, policy_iteration, rounds
from rewardlab.tasks.planning.linear import ConvergenceError


def modified_policy_iteration(bellman: Bellman, tolerance: float) -> tuple[Plan, float | None]:
    """A plan in which each value is within `tolerance` times its own scale, and a bound on the error.

    It stops by MacQueen's bounds, in the form that allows rows with different sums. They give one bound for all states,
    which cannot go below the rounding of the largest value. If some state's values are smaller than that allows,
    policy iteration finishes the work, and the bound is None.
    """
    ahead = np.array([bellman.sums.min(), bellman.sums.max()])
    ahead /= 1 - ahead
    is_final = np.maximum.reduceat(bellman.sums, bellman.first) == 0  # nothing follows, so one backup is exact
    values = np.zeros(len(bellman.first))
    for round_ in rounds():
        top, chosen = bellman.best(bellman.choice_values(values))
        change = top - values
        low, high = (ahead * change.min()).min(), (ahead * change.max()).max()
        values = top + (low + high) / 2
        largest = abs(values).max()
        rounding = 2 * EPSILON * largest * (1 + ahead[1])
        error = float((high - low) / 2 + rounding)
        is_stuck = abs(change).max() <= 4 * EPSILON * largest
        if error <= tolerance * largest or is_stuck:
            values[is_final] = top[is_final]
            scale = np.maximum(abs(values), bellman.size[chosen])
            needed = tolerance * scale[~is_final].min(initial=largest)
            if error <= needed:
                return Plan(chosen, values, scale), error
            if is_stuck or needed < 2 * rounding:
                return policy_iteration(bellman, np.where(scale > 2 * error, chosen, first_guess(bellman))), None
        values = _sweep(bellman.matrix[chosen], bellman.reward[chosen], top, min(4 + 3 * round_, 48))
    raise ConvergenceError(f"Modified policy iteration had not converged after {MAX_ROUNDS:,} rounds.")


def _sweep(matrix: sparse.csr_array, reward: Floats, values: Floats, sweeps: int) -> Floats:
    """Some steps towards a policy's values. If the changes have settled into a geometric series, its sum is added."""
    change = reward + matrix @ values - values
    values = values + change
    for _ in range(sweeps):
        before, change = change, matrix @ change
        values += change
    ratio = float(change @ before / (before @ before or 1))
    if 0 < ratio < 1 and abs(change - ratio * before).max() < (1 - ratio) * abs(change).max() / 2:
        values += change * ratio / (1 - ratio)
    return values
