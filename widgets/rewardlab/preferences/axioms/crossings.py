"""Finding the weight at which an answer changes, exactly if it is a simple fraction."""

import math
from collections.abc import Callable
from fractions import Fraction
from typing import NamedTuple

from rewardlab.preferences.answers import Comparison


class Crossing(NamedTuple):
    """The answers by weight, in the order asked, and the weights that end the search.

    There are two `ends` if the answer changes between them. There is one if its answer is a tie, is "incomparable",
    or puts the change outside [0, 1].
    """

    probes: dict[Fraction, Comparison]
    ends: tuple[Fraction, ...]


def simplest_between(low: Fraction, high: Fraction) -> Fraction:
    """The fraction with the least denominator strictly between two that are not negative.

    >>> simplest_between(Fraction(3, 10), Fraction(2, 5))
    Fraction(1, 3)
    """
    whole = math.floor(low)
    if whole + 1 < high:
        return Fraction(whole + 1)
    if whole == low:
        return whole + Fraction(1, math.floor(1 / (high - whole)) + 1)
    return whole + 1 / simplest_between(1 / (high - whole), 1 / (low - whole))


def find_crossing(probe: Callable[[Fraction], Comparison], bits: int) -> Crossing:
    """Where in [0, 1] `probe` turns from 1 to −1, to within 2^−bits.

    Halving alone never lands on 1/3, so every other guess is the simplest fraction still possible.
    """
    low, high = Fraction(0), Fraction(1)
    probes = {low: probe(low), high: probe(high)}
    if ties := [end for end in probes if probes[end].answer == 0]:
        return Crossing(probes, (ties[0],))
    for end, expected in [(low, 1), (high, -1)]:
        if probes[end].answer != expected:
            return Crossing(probes, (end,))
    while (high - low) * 2**bits > 1:
        margin = (high - low) * Fraction(2, 5) if len(probes) % 2 else 0
        guess = simplest_between(low + margin, high - margin)
        probes[guess] = probe(guess)
        if not probes[guess].answer:
            return Crossing(probes, (guess,))
        low, high = (guess, high) if probes[guess].answer == 1 else (low, guess)
    return Crossing(probes, (low, high))
