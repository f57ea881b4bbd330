"""How numbers come in (as exact fractions) and how they go out (as short text that never misleads)."""

import math
import re
from decimal import Decimal
from fractions import Fraction
from numbers import Integral, Real
from typing import TypeAlias

Number: TypeAlias = int | float | Fraction | Decimal | str

NUMERAL = re.compile(r"[-+]?(\d+\s*/\s*\d+|(\d+\.?\d*|\.\d+)([eE][-+]?\d{1,3})?)\s*%?")


def exact(number: Number, what: str = "The number") -> Fraction:
    """The fraction that someone who typed `number` meant. `what` names it in an error.

    A float is read as the decimal that it prints as. If that takes more than 12 digits, and a fraction with a
    denominator up to a million gives the very same float, it is read as that fraction.

    >>> exact(0.8), exact(1 / 3), exact("33%")
    (Fraction(4, 5), Fraction(1, 3), Fraction(33, 100))
    """
    if isinstance(number, Fraction):
        return number
    if isinstance(number, Integral):
        return Fraction(int(number))
    if isinstance(number, str):
        return _read(number, what)
    if not isinstance(number, Real | Decimal) or not math.isfinite(number):
        raise ValueError(f"{what} is {number}, not a finite number.")
    printed = Decimal(str(number))
    if len(printed.as_tuple().digits) > 12:
        simple = Fraction(printed).limit_denominator(10**6)
        if float(simple) == number:
            return simple
    return Fraction(printed)


def _read(text: str, what: str) -> Fraction:
    numeral = text.strip().replace("−", "-")
    if not NUMERAL.fullmatch(numeral):
        raise ValueError(f"{what} is {text!r}, not a number such as 0.25, 1/4 or 25%.")
    try:
        return Fraction("".join(numeral.removesuffix("%").split())) / (100 if numeral.endswith("%") else 1)
    except ZeroDivisionError:
        raise ValueError(f"{what} is {text!r}, which divides by zero.") from None


def in_unit_interval(number: Number, what: str) -> Fraction:
    """`exact(number)`, for a probability or a discount."""
    value = exact(number, what)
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
