"""Following and printing weights that may grow without bound."""

from collections.abc import Callable
from typing import TypeVar

from rewardlab.arithmetic import show

Result = TypeVar("Result")

SUPERSCRIPTS = str.maketrans("0123456789", "⁰¹²³⁴⁵⁶⁷⁸⁹")

LARGEST_IN_FULL = 1e6
"""A larger weight is written with a power of ten."""


def before_overflow(run: Callable[[int], Result], steps: int) -> Result:
    """`run(steps)`, with the steps halved until the weights do not overflow."""
    while steps > 1:
        try:
            return run(steps)
        except OverflowError:
            steps //= 2
    return run(steps)


def weight_text(weight: float) -> str:
    """A weight of any size, to at most two decimals.

    >>> [weight_text(weight) for weight in (6.7692, 44680.9, -3.2e15, 1e-30)]
    ['6.77', '44,681', '−3.2 × 10¹⁵', '0']
    """
    if abs(weight) >= LARGEST_IN_FULL:
        digits, power = f"{weight:.1e}".split("e")
        return f"{show(digits, 1)} × 10{str(int(power)).translate(SUPERSCRIPTS)}"
    return str(show(round(float(weight), 2 if abs(weight) < 100 else 0)))
