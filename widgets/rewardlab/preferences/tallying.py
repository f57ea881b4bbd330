"""Making a `Tally` from one answer at a time, whatever the source of the answers."""

import math
import unicodedata
from array import array
from collections.abc import Hashable, Iterable, Sequence
from decimal import Decimal
from functools import partial
from itertools import chain, filterfalse
from numbers import Real
from typing import Any

import numpy as np

from rewardlab.preferences.comparisons import Limits, Vocabulary, require_a_lottery
from rewardlab.preferences.lotteries import History, Lottery, Transition
from rewardlab.preferences.names import REMEMBERED, is_bare
from rewardlab.preferences.notation import MAX_CHARACTERS, NotationError, lottery
from rewardlab.preferences.numbering import bounds_of
from rewardlab.preferences.spelling import spelling_note
from rewardlab.preferences.tallies import LaterNotes, Options, Tally

TALLY_LIMITS = Limits(
    characters=4_000_000_000, comparisons=2_000_000, transitions=100_000, steps=100_000, total_steps=40_000_000
)
"""As much as work in floating point can deal with in minutes. A file may hold whole conversations."""

MAX_COUNT = 10**15
"""The largest count. Beyond it, a float cannot tell whether one more answer was added."""


class OptionReader:
    """Gives each different option a position, and checks it the first time. The parameters are as for `Tallier`."""

    def __init__(self, unit: str, has_names: bool) -> None:
        self.has_names = has_names
        self.vocabulary = Vocabulary(TALLY_LIMITS, unit)
        self.options: dict[Lottery | History, int] = {}
        self._texts: dict[str, int] = {}
        self._bare_names: dict[str, str] = {}  # all histories share one copy of each

    def position(self, number: int, side: Any) -> int:
        """The position among the options of a side on the line or row with this `number`."""
        if not isinstance(side, str):
            return self._position_of_option(number, _as_option(as_lottery(side)))
        if side in self._texts:
            return self._texts[side]
        position = self._position_of_option(number, (_as_one_name(side),) if self.has_names else self._read(side))
        if len(self._texts) < 2 * REMEMBERED:
            self._texts[side] = position
        return position

    def _read(self, text: str) -> Lottery | History:
        """The option that a text describes. Most texts are only bare names with spaces between them."""
        words = text.split()
        for word in filterfalse(self._bare_names.__contains__, words):
            if not is_plain_name(word):
                return _as_option(lottery(text))
            self._bare_names[word] = word
        if not words or len(text) > MAX_CHARACTERS:
            return _as_option(lottery(text))
        return tuple(map(self._bare_names.__getitem__, words))

    def _position_of_option(self, number: int, option: Lottery | History) -> int:
        known = len(self.options)
        position = self.options.setdefault(option, known)
        if position == known:
            for history in [option] if isinstance(option, tuple) else option:
                self.vocabulary.admit(number, history)
        return position


def is_plain_name(text: str) -> bool:
    """Whether a text is one name, which the notation reads exactly as it stands."""
    return len(text) <= MAX_CHARACTERS and is_bare(text) and unicodedata.is_normalized("NFC", text)


def as_lottery(side: Any) -> Lottery:
    """A side that is not text, which must be a lottery or a segment. A tuple could be a history or one transition."""
    return require_a_lottery(getattr(side, "lottery", side))


def _as_option(side: Lottery) -> Lottery | History:
    return next(iter(side)) if len(side) == 1 else side


class Tallier:
    """Takes answers one at a time, and keeps a few numbers for each.

    Parameters
    ----------
    unit : "line" or "row"
        What the source is made of, for messages.
    has_names : bool
        Whether the text of an option is one name. Otherwise it is a lottery in the notation.
    """

    def __init__(self, unit: str, has_names: bool = False) -> None:
        self.unit = unit
        self.notes: list[str] = []
        self._reader = OptionReader(unit, has_names)
        self._raters: dict[Hashable, int] = {}
        self._entries = array("q")  # five numbers for each: the first two options, is_tie, the rater, the line
        self._count = array("d")
        self._further: dict[int, list[int]] = {}  # the other options of each entry that has more than two
        self.answers_seen: set[int] = set()
        self._rows = 0
        self._last_row = 0
        self._weak_rows = 0
        self._first_weak_row = 0

    def add_pair(self, number: int, left: Any, right: Any, answer: int, count: float = 1, rater: Any = None) -> None:
        """Add an answer of 1, 0 or −1 about two lotteries or texts, from the line or row with this `number`."""
        if number != self._last_row:  # a row of a table may hold wins, losses and ties
            self._last_row = number
            self._rows += 1
            if self._rows > TALLY_LIMITS.comparisons:
                raise too_many_rows()
        if not count:
            return
        first = self._reader.position(number, left)
        second = self._reader.position(number, right)
        self.answers_seen.add(answer)
        if answer == -1:
            first, second = second, first
        self._entries.fromlist([first, second, answer == 0, self._raters.setdefault(rater, len(self._raters)), number])
        self._count.append(count)

    def add_selection(self, number: int, chosen: Any, others: Sequence[Any], count: float, rater: Any) -> None:
        """Add the choice of one option over one or more others."""
        self.add_pair(number, chosen, others[0], 1, count, rater)
        if count and len(others) > 1:
            self._further[len(self._count) - 1] = [self._reader.position(number, side) for side in others[1:]]

    def note_weak(self, number: int) -> None:
        """Record that an answer of "at least as good" was counted as a win."""
        self._weak_rows += 1
        self._first_weak_row = self._first_weak_row or number

    def located(self, number: int, error: Exception) -> NotationError:
        """The error, with the number of its line or row."""
        return NotationError(f"{self.unit.capitalize()} {number}: {error}")

    def tally(self) -> Tally:
        """All the answers so far, with an entry for each."""
        if not self._count:
            cause = "Every count is 0." if self._rows else "Give some, such as: fare > wait fare"
            raise NotationError(f"There is no comparison. {cause}")
        table = np.asarray(self._entries).reshape(-1, 5)
        _, _, is_tie, rater, line = table.T
        larger = np.array(list(self._further), dtype=np.intp)
        sizes = np.full(len(table), 2)
        sizes[larger] += np.array([len(further) for further in self._further.values()], dtype=np.intp)
        places = np.repeat(2 * larger + 2, sizes[larger] - 2)
        return Tally(
            options=Options(list(self._reader.options)),
            offered=np.insert(table[:, :2].ravel(), places, list(chain.from_iterable(self._further.values()))),
            bounds=bounds_of(sizes),
            is_tie=is_tie.astype(bool),
            count=np.array(self._count),
            line=line.copy(),
            rater=rater.copy(),
            raters=list(self._raters),
            notes=with_spelling([*self.notes, *self._notes_on_weak_rows()], self._reader.vocabulary.first_use),
        )

    def _notes_on_weak_rows(self) -> list[str]:
        if not self._weak_rows:
            return []
        where = f"{self.unit} {self._first_weak_row}"
        if self._weak_rows > 1:
            where += f" and {self._weak_rows - 1:,} more"
        return [f"“At least as good” (>= or <=) is counted as a win, on {where}. Write ~ for a tie."]


def with_spelling(notes: Sequence[str], transitions: Iterable[Transition]) -> Sequence[str]:
    """The notes, and after them one on any names that are nearly the same."""
    return LaterNotes(partial(_written_notes, notes, list(transitions)))


def _written_notes(notes: Sequence[str], transitions: Iterable[Transition]) -> tuple[str, ...]:
    return tuple(note for note in [*notes, spelling_note(transitions)] if note)


def notes_on_answers(answers_seen: set[int]) -> list[str]:
    """A warning for rows whose answers look like those of a library in which 0 is a loss."""
    if answers_seen != {1, 0}:
        return []
    return ["Every answer is 1 or 0, and 0 is read as a tie. If it means that b won, write -1."]


def too_many_rows() -> NotationError:
    """The error for a source that is past the limit."""
    return NotationError(
        f"There are more than {TALLY_LIMITS.comparisons:,} comparisons, which is the limit. "
        "Give equal ones once, with a count."
    )


def checked_count(count: Any) -> float:
    """How many times an answer was given, which must be a number that is not negative."""
    is_a_number = isinstance(count, int | float | Real | Decimal) and not isinstance(count, bool)
    if not is_a_number or count != count or not 0 <= count <= MAX_COUNT:
        raise NotationError(f"The count is {count!r:.60}, and not a number from 0 to {MAX_COUNT:.0e}.")
    return float(count)


def checked_rater(rater: Any) -> Hashable:
    """A rater's name as a plain Python value. NaN, which is how a table leaves a name out, becomes None."""
    name = rater.item() if isinstance(rater, np.generic) else rater
    if isinstance(name, float) and math.isnan(name):
        return None
    try:
        hash(name)
    except TypeError:
        raise NotationError(f"The rater {rater!r:.60} cannot serve as a name. Give text or a number.") from None
    return name  # type: ignore[no-any-return]


def _as_one_name(text: str) -> str:
    """The name without spaces at its ends, and with single spaces inside it."""
    name = " ".join(unicodedata.normalize("NFC", text).split())
    if not name:
        raise NotationError("An option is missing.")
    return name
