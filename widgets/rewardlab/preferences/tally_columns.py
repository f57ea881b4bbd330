"""Making a `Tally` from a list of plain rows, a whole column at a time.

That is several times as quick as a row at a time, but it cannot say which row is at fault. So it declines any list
that is unusual or wrong, and leaves that to `Tallier`.
"""

import struct
from collections.abc import Hashable, Sequence
from itertools import compress
from typing import Any, cast

import numpy as np
from numpy.typing import NDArray

from rewardlab.preferences.histories import Histories
from rewardlab.preferences.lotteries import History, Transition, sure_histories
from rewardlab.preferences.numbering import Positions, as_array, end_to_end, numbered, numbered_with_rare_repeats
from rewardlab.preferences.tallies import Options, Tally
from rewardlab.preferences.tallying import (
    MAX_COUNT,
    TALLY_LIMITS,
    OptionReader,
    as_lottery,
    checked_rater,
    is_plain_name,
    notes_on_answers,
    with_spelling,
)
from rewardlab.progress import counting


def tally_of_columns(rows: Sequence[Any], has_names: bool) -> Tally | None:
    """The tally of rows `(a, b, answer)` that all have a count and a rater, or a count, or neither. Otherwise None."""
    if not set(map(type, rows)) <= {tuple, list}:
        return None
    widths = set(map(len, rows))
    if widths not in ({3}, {4}, {5}):
        return None
    try:
        return _tally(rows, widths.pop(), has_names)
    except (ValueError, TypeError, OverflowError, struct.error):
        return None


def _tally(rows: Sequence[Any], width: int, has_names: bool) -> Tally | None:
    cells = end_to_end(rows)
    answer = _numbers(cells[2::width], int | np.integer, np.int8)
    count = _numbers(cells[3::width], int | float | np.integer, float) if width > 3 else np.ones(len(rows))
    if not (-1 <= answer.min() <= answer.max() <= 1 and 0 <= count.min() <= count.max() <= MAX_COUNT and count.any()):
        return None
    line: Positions = np.arange(1, len(rows) + 1)
    if not count.all():
        _raters(cells[4::width] if width == 5 else [])  # a row that is dropped must still be valid
        cells = list(compress(cells, np.repeat(count > 0, width).tolist()))
        answer = answer[count > 0]
        line = line[count > 0]
        count = count[count > 0]
    raters, rater = _raters(cells[4::width]) if width == 5 else ([None], np.zeros(len(line), dtype=np.intp))

    for remaining in range(width, 2, -1):  # take away the last column, until only the sides are left
        del cells[remaining - 1 :: remaining]
    options, offered, transitions = _options(cells, OptionReader("row", has_names))
    first, second = offered.reshape(-1, 2).T
    swap = second - first  # so that the winner comes first
    swap *= answer == -1
    first += swap
    second -= swap
    notes = notes_on_answers({int(answer.min()), int(answer.max())})
    bounds = np.arange(0, len(offered) + 1, 2)
    return Tally(options, offered, bounds, answer == 0, count, line, rater, raters, with_spelling(notes, transitions))


def _numbers(column: list[Any], kinds: Any, dtype: type) -> NDArray[Any]:
    if any(kind is bool or not issubclass(kind, kinds) for kind in set(map(type, column))):
        raise TypeError("A column holds something other than plain numbers.")
    return as_array(column, dtype).copy()


def _raters(column: list[Any]) -> tuple[list[Hashable], Positions]:
    given, position = numbered(column)
    raters, position_of_given = numbered([checked_rater(name) for name in given])
    return raters, position_of_given[position]


def _options(sides: list[Any], reader: OptionReader) -> tuple[Options, Positions, list[Transition]]:
    """The different options, each side's position among them, and their transitions."""
    if not isinstance(sides[0], str):
        return _sure_options(sides, reader)

    texts, position = numbered(sides)
    if set(map(type, texts)) == {str} and all(map(is_plain_name, texts)):
        return _with_checked_histories([(text,) for text in texts], position, reader)
    offered = np.array([reader.position(0, text) for text in counting(texts, "options")])[position]
    return Options(list(reader.options)), offered, list(reader.vocabulary.first_use)


def _sure_options(sides: list[Any], reader: OptionReader) -> tuple[Options, Positions, list[Transition]]:
    """The same, for sides that are sure lotteries or segments."""
    try:
        histories = sure_histories(sides)
    except TypeError:  # some sides may be segments
        histories = sure_histories(map(as_lottery, sides))
    return _with_checked_histories(*numbered_with_rare_repeats(histories), reader)


def _with_checked_histories(
    different: list[History], offered: Positions, reader: OptionReader
) -> tuple[Options, Positions, list[Transition]]:
    options = Options(different, are_sure=True)
    histories = cast(Histories, options.histories)
    if histories.longest > TALLY_LIMITS.steps or len(histories.steps) > TALLY_LIMITS.total_steps:
        raise ValueError("There are too many steps.")
    reader.vocabulary.admit(0, tuple(histories.transitions))
    return options, offered, histories.transitions
