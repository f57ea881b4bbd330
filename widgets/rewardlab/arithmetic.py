"""How numbers come in (as exact fractions) and how they go out (as short text that never misleads)."""

import math
import re
from decimal import Decimal
from fractions import Fraction
from numbers import Integral, Real
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from rewardlab.rounding import relative_error

Number: TypeAlias = int | float | Fraction | Decimal | str

NUMERAL = re.compile(r"[-+]?(\d+\s*/\s*\d+|(\d+\.?\d*|\.\d+)([eE][-+]?\d{1,3})?)\s*%?")

TYPED_DIGITS = 12
"""A float that prints with more digits than this was computed, and not typed."""


def exact(number: Number, what: str = "The number") -> Fraction:
    """The fraction that someone who typed `number` meant. `what` names it in an error.

    A float is read as the decimal that it prints as. If that takes more than 12 digits, and a short decimal or a simple
    fraction is the same up to rounding, it is read as that.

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
    try:
        return np.array(numbers, dtype=float)
    except ValueError:  # NumPy cannot read text such as "1/4"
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
    if not isinstance(number, float):  # a Decimal is as typed, and so is single precision unless it needs every digit
        return value if isinstance(number, Decimal) or len(printed.as_tuple().digits) <= 6 else None
    if len(printed.as_tuple().digits) <= TYPED_DIGITS or (number.is_integer() and abs(number) < 2**53):
        return value
    fraction = value.limit_denominator(10**6)
    if float(fraction) == number:
        return fraction
    for near in (Fraction(f"{number:.{TYPED_DIGITS}g}"), value.limit_denominator(10**4)):
        if abs(near - value) <= relative_error(number) * abs(number):
            return near
    return None


def _read(text: str, what: str) -> Fraction:
    numeral = text.strip().replace("−", "-")
    if not NUMERAL.fullmatch(numeral):
        raise ValueError(f"{what} is {text!r}, not a number such as 0.25, 1/4 or 25%.")
    try:
        return Fraction("".join(numeral.removesuffix("%").split())) / (100 if numeral.endswith("%") else 1)
    except ZeroDivisionError:
        raise ValueError(f"{what} is {text!r}, which divides by zero.") from None


def in_unit_interval(number: Number, what: str) -> Fraction:
    """`exact(number)`, for a probability or a discount. It may be 1 less something, so its rounding is relative to 1.

    >>> in_unit_interval(1 - 0.9999, "p"), in_unit_interval(1 - 0.9 - 0.1, "p")
    (Fraction(1, 10000), Fraction(0, 1))
    """
    value = exact(number, what)
    if reading_error(number) or (relative_error(number) and not 0 <= value <= 1):
        near = min(max(round(value, 9), Fraction(0)), Fraction(1))
        is_tiny = near == 0 < value  # a tiny chance is a chance, however small
        tolerance = relative_error(number) if isinstance(number, float) or not 0 <= value <= 1 else 0
        if abs(near - value) <= tolerance and not is_tiny:
            value = near
    if not 0 <= value <= 1:
        raise ValueError(f"{what} is {number}, outside [0, 1].")
    return value


def decimal_places(value: Fraction) -> int | None:
    """How many decimal places `value` has, or None if they never end."""
    return next((n for n in range(value.denominator.bit_length()) if 10**n % value.denominator == 0), None)


def as_fraction(value: Fraction) -> str:
    """`str(value)`, without Python's limit on the number of digits."""
    return f"{Decimal(value.numerator)}/{Decimal(value.denominator)}".removesuffix("/1")


def spell(value: Fraction) -> str:
    """`value` in full: as a decimal if it has a short one, and otherwise as a fraction.

    >>> spell(Fraction(33, 100)), spell(Fraction(1, 3)), spell(Fraction(1, 256))
    ('0.33', '1/3', '1/256')
    """
    places, fraction = decimal_places(value), as_fraction(value)
    if places is None or places > len(fraction):
        return fraction
    return format(Decimal(f"{as_fraction(value * 10**places)}e-{places}"), "f")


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
    return math.floor(exact(low) / unit) * unit, math.ceil(exact(high) / unit) * unit


def show(number: Number, places: int | None = None) -> Text:
    """`number` for a sentence: in full, or rounded to `places` decimals.

    Rounding never makes a number look like 0 or 1 when it is not: more places are shown instead. A float within
    1e-12 of either is taken for it, since that is the size of rounding error.

    >>> show(Fraction(-1, 14)), show(0.9083, 2), show(0.99995, 2), show(1600)
    (−1/14, 0.91, 0.99995, 1,600)
    """
    value = exact(number)
    if places is None:
        text = f"{value.numerator:,}" if value.denominator == 1 else spell(value)
    else:
        noise = 1e-12 if isinstance(number, float) else 0
        while (size := abs(round(value, places))) in (0, 1) and abs(abs(value) - size) > noise:
            places += 1
        text = format(Decimal(f"{round(value * 10**places)}e-{places}"), ",f")
    return Text(text.replace("-", "−"))
