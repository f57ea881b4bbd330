"""Names that may differ only by a slip of the keyboard. A misspelt transition is a new one, with its own reward."""

from collections.abc import Iterable
from itertools import combinations

SHORTEST = 4
"""Shorter names, such as `win` and `bin`, often differ by one letter on purpose."""

MAX_PAIRS = 5
"""A note names at most this many pairs. With more, the names are alike by design."""


def spelling_note(names: Iterable[str]) -> str:
    """A sentence about the names that are nearly the same, or "" if there are none.

    >>> spelling_note(["coffee", "tea", "cofee"])
    'Check the spelling of “coffee” and “cofee”. Names that differ count as different transitions.'
    """
    pairs = [f"“{first}” and “{second}”" for first, second in combinations(names, 2) if nearly_same(first, second)]
    if not pairs:
        return ""
    listed = ", and of ".join(pairs[:MAX_PAIRS])
    return f"Check the spelling of {listed}. Names that differ count as different transitions."


def nearly_same(first: str, second: str) -> bool:
    """Whether two names differ only in case and underscores, or by one letter that is added, changed or swapped.

    Names that are numbered or lettered, such as `wait1` and `wait2`, or `room_a` and `room_b`, are meant to differ.
    """
    if max(len(first), len(second)) == 1:
        return False
    if first.replace("_", "").casefold() == second.replace("_", "").casefold():
        return True
    if max(len(first), len(second)) < SHORTEST:
        return False

    start = _shared_start(first, second)
    end = _shared_start(first[len(start) :][::-1], second[len(start) :][::-1])[::-1]
    middles = [name[len(start) : len(name) - len(end)] for name in (first, second)]
    is_lettered = start[-1:] in ("", "_") and end[:1] in ("", "_")
    if is_lettered or not "".join(middles).isalpha() or "".join(middles).isupper():
        return False
    is_a_swap = len(middles[0]) == 2 and middles[0] == middles[1][::-1]
    return is_a_swap or max(map(len, middles)) == 1


def _shared_start(first: str, second: str) -> str:
    length = 0
    while length < min(len(first), len(second)) and first[length] == second[length]:
        length += 1
    return first[:length]
