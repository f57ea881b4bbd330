"""Lists, numbers and probabilities as a sentence writes them."""

from collections.abc import Iterable

from rewardlab.arithmetic import Number, exact, show


def listed(items: Iterable[object], word: str = "and") -> str:
    """Items as a sentence lists them.

    >>> listed(["a", "b", "c"])
    'a, b and c'
    """
    *most, last = map(str, items)
    return f"{', '.join(most)} {word} {last}" if most else last


def short(number: float, places: int) -> str:
    """A number to at most `places` decimals, or with more if it would otherwise look like 0.

    >>> short(2.0, 2), short(1 / 3, 2), short(0.00012, 2)
    (2, 0.33, 0.0001)
    """
    rounded = round(float(number), places)
    if rounded == 0 and number != 0:
        return show(float(f"{number:.1g}"))
    return show(rounded)


def percent(p: Number) -> str:
    """A probability as a percentage, to one decimal place unless it is whole."""
    hundredths = 100 * exact(p)
    places = None if hundredths.denominator == 1 else 1
    return f"{show(hundredths, places)}%"


def chance_in_words(chance: float) -> str:
    """A whole percentage, which is 0% or 100% only if the chance is, up to rounding.

    >>> chance_in_words(0.823), chance_in_words(0.001), chance_in_words(0.999), chance_in_words(1)
    ('82%', 'under 1%', 'over 99%', '100%')
    """
    is_certain = show(chance, 2) in ("0.00", "1.00")
    if chance < 0.005 and not is_certain:
        return "under 1%"
    if chance > 0.995 and not is_certain:
        return "over 99%"
    return percent(round(chance, 2))
