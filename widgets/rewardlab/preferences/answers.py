"""Putting a question to a preference, and keeping its answer in a form that can be read and asked again."""

import textwrap
from collections import Counter
from collections.abc import Iterable
from numbers import Real
from typing import Any, NamedTuple

from rewardlab.preferences.lotteries import Compare, Lottery, Transition

SYMBOLS = {1: "≻", 0: "∼", -1: "≺", None: "is incomparable with"}
WIDTH = 88


def wrapped(text: str, indent: str = "") -> str:
    """`text` in lines short enough for a page. All but the first begin with `indent`."""
    return textwrap.fill(text, WIDTH - 4, subsequent_indent=indent, break_on_hyphens=False)


class Comparison(NamedTuple):
    """Two lotteries, and the `answer` that a preference gave: 1, 0, −1 or None."""

    left: Lottery
    right: Lottery
    answer: int | None

    def swapped(self) -> "Comparison":
        """The same statement, read from right to left."""
        return Comparison(self.right, self.left, self.answer and -self.answer)

    def __repr__(self) -> str:
        line = f"{self.left}  {SYMBOLS[self.answer]}  {self.right}"
        if len(line) <= WIDTH - 4:
            return line
        return "\n".join([wrapped(str(self.left), "    "), wrapped(f"  {SYMBOLS[self.answer]}  {self.right}", "    ")])


def answered(left: Lottery, right: Lottery, answer: Any) -> Comparison:
    """The comparison with this answer, if it is one of the four that a preference may give."""
    if answer is None:
        return Comparison(left, right, None)
    if isinstance(answer, bool) or not isinstance(answer, Real) or answer not in (1, 0, -1):
        raise ValueError(
            f"The answer to '{left}' against '{right}' is {answer!r}. It must be 1 (the first is better), "
            "0 (they are equally good), −1 (the second is better) or None (they are incomparable)."
        )
    return Comparison(left, right, int(float(answer)))


def ask(compare: Compare, left: Lottery, right: Lottery) -> Comparison:
    """What `compare` says of two lotteries.

    >>> from rewardlab import ExpectedUtility, sure
    >>> ask(ExpectedUtility(len).compare, sure("wait"), sure())
    wait  ≻  ()
    """
    try:
        answer = compare(left, right)
    except Exception as error:
        error.add_note(f"This happened in compare(a, b), with a = '{left}' and b = '{right}'.")
        raise
    return answered(left, right, answer)


def distinct_transitions(transitions: Iterable[Transition]) -> tuple[Transition, ...]:
    """`transitions` as a tuple. A set is sorted, so that the same call always asks the same questions."""
    if isinstance(transitions, str):
        raise TypeError(f"The transitions are a list, such as {transitions.split()}, not the text {transitions!r}.")
    listed = tuple(sorted(transitions, key=repr) if isinstance(transitions, set | frozenset) else transitions)
    if not listed:
        raise ValueError("There are no transitions. Give at least one.")
    for t, count in Counter(listed).items():
        if count > 1:
            raise ValueError(f"Transition {t!r} is listed {count} times.")
    return listed
