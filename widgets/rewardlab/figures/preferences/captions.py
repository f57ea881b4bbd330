"""Names and numbers for the small spaces of a figure."""

from fractions import Fraction

from rewardlab.arithmetic import Number, exact, show

LEAST_LETTERS = 4
"""A name that is cut shorter than this says nothing, and is left out."""


def shortened(name: object, letters: float | Fraction) -> str:
    """`name` in at most so many letters. If it is cut, it ends in an ellipsis.

    >>> shortened("airport", 7), shortened("airport", 5), shortened("airport", 2)
    ('airport', 'airp…', '')
    """
    whole = str(name)
    if len(whole) <= letters:
        return whole
    if letters < LEAST_LETTERS:
        return ""
    return whole[: int(letters) - 1].rstrip() + "…"


def places_apart(first: Number, second: Number) -> int:
    """How many decimals to show, two or more, so that two numbers look equal only if they are.

    >>> places_apart(1, 2), places_apart(1.1101, 1.1104), places_apart(3, 3)
    (2, 4, 2)
    """
    places = 2
    while exact(first) != exact(second) and show(exact(first), places) == show(exact(second), places):
        places += 1
    return places
