"""How numbers come in (as exact fractions) and how they go out (as short text that never misleads)."""

import math
import re
from bisect import bisect_left
from collections.abc import Iterable
from contextlib import suppress
from decimal import Decimal
from fractions import Fraction
from numbers import Integral, Real
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from rewardlab.rounding import relative_error

Number: TypeAlias = int | float | Fraction | Decimal | str

NUMERAL = re.compile(r"[-+]?(\d+\s*/\s*\d+|(\d+\.?\d*|\.\d+)([eE][-+]?\d{1,3})?)\s*%?")
"""A sign, then a fraction or a decimal, then a percent sign. An exponent is short, so that reading it is quick."""

TYPED_DIGITS = 12
"""A float that prints with more digits than this was computed, and not typed."""

TYPED_DIGITS_IN_SINGLE_PRECISION = 6
"""The same for a float32, which keeps any decimal of six digits."""

WHOLE_FLOATS = 2**53
"""Every whole number below this is a float, so such a float has lost nothing."""

LARGEST_DENOMINATOR = 10**6
"""A float is read as a fraction with a denominator up to this, if that fraction rounds to the very same float."""

LARGEST_NEARBY_DENOMINATOR = 10**4
"""A fraction that is only near the float must be simpler, since otherwise it could be near by chance."""

PROBABILITY_PLACES = 9
"""A computed probability is read as a decimal with this many places, if it equals one up to rounding."""

DISPLAY_NOISE = 1e-12
"""`show` takes a float this near to 0 or 1 for 0 or 1. It is the size of the rounding error in a long computation."""


class ConvergenceError(RuntimeError):
    """A solver did not reach the accuracy asked for."""


def exact(number: Number, what: str = "The number") -> Fraction:
    """The fraction that someone who typed `number` meant.

    A float is read as the decimal that it prints as. If that takes more than 12 digits, and a short decimal or a simple
    fraction is the same up to rounding, it is read as that.

    Parameters
    ----------
    number : int, float, Fraction, Decimal or str
        Text may be a decimal, a fraction or a percentage, such as "0.25", "1/4" or "25%".
    what : str
        The number's name in an error message.

    Returns
    -------
    Fraction

    Raises
    ------
    ValueError
        If `number` is not a finite number.

    Examples
    --------
    >>> exact(0.8), exact(1 / 3), exact(0.1 + 0.2), exact("33%")
    (Fraction(4, 5), Fraction(1, 3), Fraction(3, 10), Fraction(33, 100))
    """
    if isinstance(number, Fraction):
        return number
    if isinstance(number, Integral):
        return Fraction(int(number))
    if isinstance(number, str):
        return _read(number, what)
    if not isinstance(number, Real | Decimal) or not math.isfinite(number):
        raise ValueError(f"{what} is {number}, not a finite number.")
    simple = _simple_reading(number)
    return Fraction(Decimal(str(number))) if simple is None else simple


def as_float(number: Number, what: str = "The number") -> float:
    """`number` as a float, for work in floating point. Text is read as `exact` reads it, and infinities are kept.

    >>> as_float("1/4"), as_float(Fraction(1, 2)), as_float(float("-inf"))
    (0.25, 0.5, -inf)
    """
    if isinstance(number, str):
        return float(_read(number, what))
    try:
        return float(number)
    except (TypeError, ValueError):
        raise TypeError(f"{what} is {number!r}, not a number.") from None


def as_floats(numbers: Any, what: str = "An entry") -> NDArray[np.float64]:
    """A new array of floats, from a number or from nested sequences of them. Each is read as `as_float` reads it.

    >>> as_floats([["1/4", 2], ["50%", 0.5]]).tolist()
    [[0.25, 2.0], [0.5, 0.5]]
    """
    with suppress(ValueError):  # NumPy is quick, but cannot read text such as "1/4"
        floats = np.array(numbers, dtype=float)
        if not np.isnan(floats).any() or np.asarray(numbers).dtype.kind == "f":  # and it reads None as NaN
            return floats
    entries = np.array(numbers, dtype=object)
    return np.reshape([as_float(entry, what) for entry in entries.flat], entries.shape)


def reading_error(number: Number) -> float:
    """The relative error of `exact(number)`. It is 0 unless `number` is a float with no short form.

    >>> reading_error(0.9), reading_error(1 / 3), reading_error(0.9**20)
    (0.0, 0.0, 1e-14)
    """
    error = relative_error(number)
    return error if error and _simple_reading(number) is None else 0.0


def _simple_reading(number: Any) -> Fraction | None:
    """The short decimal or simple fraction that a float stands for, if there is one."""
    printed = Decimal(str(number))
    value = Fraction(printed)
    digits = len(printed.as_tuple().digits)
    if isinstance(number, Decimal):
        return value
    if not isinstance(number, float):
        return value if digits <= TYPED_DIGITS_IN_SINGLE_PRECISION else None
    if digits <= TYPED_DIGITS or (number.is_integer() and abs(number) < WHOLE_FLOATS):
        return value

    # Large floats are far apart, so they equal fractions with large denominators by chance. They get smaller limits.
    room = math.sqrt(max(abs(number), 1))
    if room <= LARGEST_DENOMINATOR:
        fraction = value.limit_denominator(int(LARGEST_DENOMINATOR / room))
        if float(fraction) == number:
            return fraction
    candidates = [Fraction(f"{number:.{TYPED_DIGITS}g}")]
    if room <= LARGEST_NEARBY_DENOMINATOR:
        candidates.append(value.limit_denominator(int(LARGEST_NEARBY_DENOMINATOR / room)))
    for nearby in candidates:
        if abs(nearby - value) <= relative_error(number) * abs(number):
            return nearby
    return None


def _read(text: str, what: str) -> Fraction:
    """The number that `text` spells."""
    numeral = text.strip().replace("−", "-")
    if not NUMERAL.fullmatch(numeral):
        raise ValueError(f"{what} is {text!r}, not a number such as 0.25, 1/4 or 25%.")
    without_spaces = "".join(numeral.split())
    try:
        value = Fraction(without_spaces.removesuffix("%"))
    except ZeroDivisionError:
        raise ValueError(f"{what} is {text!r}, which divides by zero.") from None
    return value / 100 if numeral.endswith("%") else value


def in_unit_interval(number: Number, what: str) -> Fraction:
    """`exact(number)`, for a probability or a discount. It may be 1 less something, so its rounding is relative to 1.

    >>> in_unit_interval(1 - 0.9999, "p"), in_unit_interval(1 - 0.9 - 0.1, "p")
    (Fraction(1, 10000), Fraction(0, 1))
    """
    value = exact(number, what)
    if relative_error(number):
        value = _without_rounding(number, value)
    if not 0 <= value <= 1:
        raise ValueError(f"{what} is {number}, outside [0, 1].")
    return value


def _without_rounding(number: Number, value: Fraction) -> Fraction:
    """The short decimal in [0, 1] that a float misses only by rounding, or else its own `value`."""
    is_outside = not 0 <= value <= 1
    is_computed = isinstance(number, float) and reading_error(number) > 0
    if not (is_outside or is_computed):
        return value
    nearby = min(max(round(value, PROBABILITY_PLACES), Fraction(0)), Fraction(1))
    if nearby == 0 and value > 0:  # a tiny chance is a chance, however small
        return value
    return nearby if abs(nearby - value) <= relative_error(number) else value


def decimal_places(value: Fraction) -> int | None:
    """How many decimal places `value` has, or None if they never end."""
    denominator = value.denominator
    twos = (denominator & -denominator).bit_length() - 1  # the largest power of 2 that divides it
    fives = round(math.log(denominator >> twos, 5))
    return max(twos, fives) if denominator == 2**twos * 5**fives else None


def as_fraction(value: Fraction) -> str:
    """`str(value)`, without Python's limit on the number of digits."""
    return f"{Decimal(value.numerator)}/{Decimal(value.denominator)}".removesuffix("/1")


def spell(value: Fraction) -> str:
    """`value` in full: as a decimal if it has a short one, and otherwise as a fraction.

    >>> spell(Fraction(33, 100)), spell(Fraction(1, 3)), spell(Fraction(1, 256))
    ('0.33', '1/3', '1/256')
    """
    places = decimal_places(value)
    fraction = as_fraction(value)
    if places is None or places > len(fraction):
        return fraction
    digits = as_fraction(value * 10**places)
    return format(Decimal(f"{digits}e-{places}"), "f")


class Text(str):
    """Text that a notebook shows without quotes."""

    def __repr__(self) -> str:
        return str(self)


def rounded_outward(low: Number, high: Number, places: int) -> tuple[Fraction, Fraction]:
    """The ends of an interval to `places` decimals, such that nothing that was inside it falls outside.

    >>> [show(end) for end in rounded_outward(0.0625, 0.3125, 3)]
    [0.062, 0.313]
    """
    unit = Fraction(1, 10**places)
    rounded_down = math.floor(exact(low) / unit) * unit
    rounded_up = math.ceil(exact(high) / unit) * unit
    return rounded_down, rounded_up


def show(number: Number, places: int | None = None) -> Text:
    """`number` for a sentence: in full, or rounded to `places` decimals.

    Rounding never makes a number look like 0 or 1 when it is not: more places are shown instead. A float within
    1e-12 of either is taken for it, since that is the size of rounding error.

    Parameters
    ----------
    number : int, float, Fraction, Decimal or str
    places : int, optional
        Without it, the number is written exactly, as a short decimal or as a fraction.

    Returns
    -------
    str
        Text with a true minus sign, and commas between thousands. A notebook shows it without quotes.

    Examples
    --------
    >>> show(Fraction(-1, 14)), show(0.9083, 2), show(0.99995, 2), show(1600.5)
    (−1/14, 0.91, 0.99995, 1,600.5)
    """
    value = exact(number)
    if places is not None:
        noise = DISPLAY_NOISE if isinstance(number, float) else 0
        text = _rounded(value, places, noise)
    elif value.denominator == 1:
        text = f"{value.numerator:,}"
    else:
        in_full = spell(value)
        text = in_full if "/" in in_full else format(Decimal(in_full), ",f")
    return Text(text.replace("-", "−"))


def _rounded(value: Fraction, places: int, noise: float) -> str:
    """`value` to `places` decimals, or to as many more as show that it is not 0 or ±1."""

    def misleads(places: int) -> bool:
        size = abs(round(value, places))
        return size in (0, 1) and abs(abs(value) - size) > noise

    if misleads(places):  # it stops misleading at the latest when it has a place for each bit of its denominator
        more_places = range(places, max(places, 0) + value.denominator.bit_length())
        places += bisect_left(more_places, True, key=lambda more: not misleads(more))
    digits = round(value * 10**places)
    return format(Decimal(f"{digits}e-{places}"), ",f")


def counted(count: int, noun: str) -> str:
    """A count and its noun, in the singular or the plural.

    >>> counted(1, "state"), counted(1200, "row")
    ('1 state', '1,200 rows')
    """
    return f"1 {noun}" if count == 1 else f"{count:,} {noun}s"


def listed(items: Iterable[object], word: str = "and") -> str:
    """Items as a sentence lists them.

    >>> listed(["a", "b", "c"])
    'a, b and c'
    """
    *most, last = map(str, items)
    return f"{', '.join(most)} {word} {last}" if most else last
