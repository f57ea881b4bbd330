"""Numbers that many findings need: values with their ties, and counts that must be at least 1."""

import numpy as np
from numpy.typing import ArrayLike

from rewardlab.arithmetic import exact
from rewardlab.rounding import ROUNDING, Measured, merge_ties
from rewardlab.tasks.dynamics import Flags, Floats
from rewardlab.tasks.planning.evaluation import TOLERANCE


def tied(values: ArrayLike, size: ArrayLike = 0) -> Floats:
    """`values`, made equal where a solver cannot tell them apart. `size` is that of any terms that cancelled in them.

    >>> tied([0.1 + 0.2, 0.3, 3e-20, 4e-20]).tolist()
    [0.3, 0.3, 3e-20, 4e-20]
    """
    numbers = np.asarray(values, dtype=float)
    errors = TOLERANCE / 2 * abs(numbers) + ROUNDING * np.asarray(size)
    measured = [Measured(exact(number), error) for number, error in zip(numbers, errors, strict=True)]
    return np.array(merge_ties(measured), dtype=float)


def ties_for_largest(values: ArrayLike) -> Flags:
    """Which of many `values` a solver cannot tell from the largest.

    >>> ties_for_largest([0.1 + 0.2, 0.1, 0.3]).tolist()
    [True, False, True]
    """
    numbers = np.asarray(values, dtype=float)
    rising = np.sort(numbers)
    is_a_step_up = np.diff(rising) > TOLERANCE / 2 * (abs(rising[:-1]) + abs(rising[1:]))
    least_of_them = rising[1:][is_a_step_up].max(initial=rising[0])
    return np.asarray(numbers >= least_of_them)


def require_at_least_one(count: int, name: str) -> None:
    """Raise a ValueError unless the argument called `name` is at least 1."""
    if count < 1:
        raise ValueError(f"{name} is {count}, and must be at least 1.")
