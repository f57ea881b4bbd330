"""The text notation for lotteries: `1/2 wait win + 1/2 ()`.

Terms are joined by `+`. A term is a probability (0.25, 1/4 or 25%; 1 if left out), an optional `*`, and a history.
A history is transition names separated by spaces; `()` or `ε` is the empty one. A name starts with a letter or `_`,
and goes on with letters, digits, `_`, `-` and `'`.
"""

import re
import unicodedata
from fractions import Fraction

from rewardlab.arithmetic import NUMERAL, TYPED_DIGITS, decimal_places, exact
from rewardlab.preferences.lotteries import History, Lottery

MAX_CHARACTERS = 1_000_000


class NotationError(ValueError):
    """Text that is not a lottery. The message gives the cause and the mend."""


def lottery(text: str) -> Lottery:
    """The lottery that `text` describes.

    >>> lottery("1/3 wait win + 2/3 ()")[("wait", "win")]
    Fraction(1, 3)
    """
    if not isinstance(text, str):
        raise TypeError(f"lottery() reads text such as '1/2 wait win + 1/2 ()'. For a mapping, use Lottery({text!r}).")
    if len(text) > MAX_CHARACTERS:
        raise NotationError(f"The text has {len(text):,} characters, and a lottery may have {MAX_CHARACTERS:,}.")
    try:
        terms = [_term(term.strip()) for term in unicodedata.normalize("NFC", text).split("+")]
        if sum(p for _, p in terms) != 1:  # floats that were printed in full need sum to 1 only up to rounding
            return Lottery(
                (history, float(p) if (decimal_places(p) or 0) > TYPED_DIGITS else p) for history, p in terms
            )
        return Lottery(terms)
    except ValueError as error:
        raise NotationError(str(error)) from None


def _term(term: str) -> tuple[History, Fraction]:
    if not term:
        raise NotationError("A term is missing. Write () for the empty history, and a term on each side of a +.")
    if comma := re.match(r"\d+,\d+", term):
        raise NotationError(f"'{comma[0]}' has a comma. Write a decimal with a point, as in 0.5.")
    if word := re.match(r"\d+(?![eE][-+]?\d)[^\W\dεϵ]\w*", term):
        raise NotationError(
            f"'{word[0]}' starts with a digit. Start a name with a letter, or put a space after a probability."
        )
    number = NUMERAL.match(term)
    if not number:
        return _history(term), Fraction(1)
    rest = term[number.end() :].lstrip().lstrip("*·×")
    if not rest:
        raise NotationError(f"The probability '{term}' has no history after it. Write '{term} ()' for the empty one.")
    return _history(rest), exact(number[0], f"The probability in '{term}'")


def _history(text: str) -> History:
    names = tuple(name for name in re.sub(r"\(\s*\)", " ", text).split() if name not in ("ε", "ϵ"))
    for name in names:
        if not re.sub(r"(?<=.)[-']", "_", name).isidentifier():
            raise NotationError(
                f"{name!r} is not a transition name. A name starts with a letter, and goes on with letters, digits, "
                "_, - and '. Separate transitions by spaces, and terms by +."
            )
    return names
