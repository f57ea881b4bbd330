"""Reading the columns of numbers in a model: from text or from floats, in double or single precision."""

from collections.abc import Callable
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from rewardlab.arithmetic import as_float
from rewardlab.rounding import EPSILON, ROUNDING, relative_error

Floats: TypeAlias = NDArray[np.float64]
Indices: TypeAlias = NDArray[np.intp]
Flags: TypeAlias = NDArray[np.bool_]

Namer: TypeAlias = Callable[[int], str]
"""Gives the words with which an error names the number at some position, such as "The reward of state 3"."""

SUM_TOLERANCE = 1e-9
"""How far from 1 probabilities may sum. It allows for a very long sum, or for numbers saved with ten decimals."""

SINGLE_ROUNDING = relative_error(np.float32(1))
"""What rounding may do in single precision (float32), about 5 × 10⁻⁶. Half precision is too coarse to allow for."""

SINGLE_DECIMALS = 6
"""The number of decimals that single precision always keeps."""

LAST_DIGITS = 1e-15
"""A sum this close to 1 is left alone. To divide by it would only spoil short decimals such as 0.1.

So is a long sum that misses 1 by no more than adding up its terms can explain.
"""


def first(flags: Flags) -> int:
    """The position of the first flag that is set."""
    return int(np.argmax(flags))


def distinct(column: NDArray[Any]) -> tuple[NDArray[Any], Indices]:
    """The distinct entries of a column in sorted order, and the position among them of each entry."""
    is_small_integers = column.dtype.kind == "i" and len(column) > 0 and 0 <= column.min() <= column.max() < len(column)
    if not is_small_integers:
        return np.unique(column, return_inverse=True)

    # To count is several times quicker than to sort, as `np.unique` does.
    occurs = np.bincount(column) > 0
    position_of = occurs.cumsum() - 1
    return occurs.nonzero()[0], position_of[column]


def read_numbers(given: Any, name: Namer) -> Floats:
    """A new array of floats. An entry may be text, such as "1/3"."""
    try:
        return np.array(given, dtype=float)
    except (TypeError, ValueError):  # Go through the entries, to read the text or to find the one at fault.
        entries = np.array(given, dtype=object)

    numbers = np.empty(entries.shape)
    for position, entry in enumerate(entries.flat):
        try:
            numbers.flat[position] = as_float(entry)
        except (TypeError, ValueError):
            raise ValueError(f"{name(position)} is {entry!r}, not a number such as 0.25 or '1/4'.") from None
    return numbers


def is_single_precision(given: Any) -> bool:
    """Whether `given` is a float32 number or array, or a list that holds such a number."""
    if isinstance(given, list | tuple):
        return np.float32 in set(map(type, given))
    dtype = getattr(given, "dtype", None)
    return getattr(dtype, "type", None) is np.float32  # This also holds for the nullable Float32 of pandas.


def as_typed(numbers: Floats) -> Floats:
    """Numbers from single precision, with each short decimal restored: 0.9 was stored as 0.89999998."""
    decimals = numbers.round(SINGLE_DECIMALS)
    return np.where(decimals.astype(np.float32) == numbers, decimals, numbers)


def snap_to_unit_interval(numbers: Floats, single_precision: bool) -> Floats:
    """Discounts, with 0 and 1 restored where rounding has missed them, as in 1 − 0.9 − 0.1 and 0.1 + 0.2 + 0.7."""
    rounding = SINGLE_ROUNDING if single_precision else ROUNDING
    is_zero = (numbers < 0) & (numbers >= -rounding)
    is_one = abs(numbers - 1) <= rounding
    if single_precision:
        numbers = as_typed(numbers)
        is_short_decimal = numbers == numbers.round(SINGLE_DECIMALS)
        is_one &= ~is_short_decimal  # 0.999999 was meant
    numbers[is_zero] = 0
    numbers[is_one] = 1
    return numbers


def read_distributions(given: Any, group: Indices, name: Namer, name_sum: Namer) -> Floats:
    """Probabilities, of which those with the same `group` must sum to 1 up to the rounding of their precision.

    The result sums to 1 in double precision. `name_sum` begins the sentence about a group whose sum is wrong.
    """
    probability = read_numbers(given, name)
    if probability.shape != group.shape:
        raise ValueError(f"{name(0)} must be one number, but it has shape {probability.shape[1:]}.")
    totals = np.bincount(group, probability)
    largest_error = abs(totals - 1).max()

    single_precision = is_single_precision(given)
    if not single_precision and largest_error > SUM_TOLERANCE:
        # `tolist` and `astype` drop the dtype, but the digits still show where the numbers came from.
        single_precision = np.array_equal(probability.clip(-1, 2).astype(np.float32), probability)
    below_zero = SINGLE_ROUNDING if single_precision else ROUNDING
    tolerance = SINGLE_ROUNDING if single_precision else SUM_TOLERANCE

    is_outside = ~((probability >= -below_zero) & (probability <= 1 + tolerance))  # NaN is outside too
    if is_outside.any():
        position = first(is_outside)
        raise ValueError(f"{name(position)} is {probability[position]:.12g}, outside [0, 1].")
    if largest_error > tolerance:
        position = first(abs(totals - 1) > tolerance)
        raise ValueError(f"{name_sum(position)} sum to {totals[position]:.12g}, not 1.")

    if single_precision:
        probability = as_typed(probability.clip(0, 1))
        totals = np.bincount(group, probability)
    if single_precision or largest_error >= LAST_DIGITS:
        error_of_adding = np.maximum(LAST_DIGITS, np.bincount(group) * EPSILON / 2)
        totals[abs(totals - 1) < error_of_adding] = 1
        probability /= totals[group]
    return probability.clip(0, 1, out=probability)


def read_start(start: Any) -> dict[Any, float]:
    """A start as {state: probability}, from such a mapping or from one state."""
    if not hasattr(start, "items"):  # A pandas Series has items too.
        try:
            return {start: 1.0}
        except TypeError:
            raise TypeError(
                f"The start is {start!r}. Give {{state: probability}}, or one state: a number, a string or a tuple."
            ) from None

    states = list(start.keys())
    if not states:
        raise ValueError("The start probabilities sum to 0, not 1.")
    chances = [chance for _, chance in start.items()]
    if chances == [1]:
        return {states[0]: 1.0}
    probability = read_distributions(
        chances,
        group=np.zeros(len(states), dtype=np.intp),
        name=lambda position: f"The start probability of state {states[position]!r}",
        name_sum=lambda _: "The start probabilities",
    )
    return dict(zip(states, probability.tolist(), strict=True))


def make_read_only(*arrays: NDArray[Any]) -> None:
    """Protect arrays that several objects may share."""
    for array in arrays:
        array.setflags(write=False)
