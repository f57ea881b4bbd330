"""Reading many noisy answers, from text, a file, a table or rows."""

import os
from collections.abc import Iterable, Mapping, Sequence, Sized
from contextlib import closing
from functools import lru_cache
from typing import Any

from rewardlab.preferences.comparisons import Comparison, checked_answer, split_comparison, without_comment
from rewardlab.preferences.names import REMEMBERED, without_quotes
from rewardlab.preferences.notation import NotationError
from rewardlab.preferences.sources import Text
from rewardlab.preferences.tables.columns import EXPECTED
from rewardlab.preferences.tables.reading import find_header, read_frame, read_saved_table
from rewardlab.preferences.tallies import Selection, Tally
from rewardlab.preferences.tally_columns import tally_of_columns
from rewardlab.preferences.tallying import (
    TALLY_LIMITS,
    Tallier,
    checked_count,
    checked_rater,
    notes_on_answers,
    too_many_rows,
)
from rewardlab.progress import counting, shows_progress
from rewardlab.spreadsheets import SEPARATORS

TITLE_LINES = 30
"""The headings of a table are looked for in this many lines, not counting empty ones and comments."""


def read_tally(source: Any, cells: str | None = None, progress: bool | None = None) -> Tally:
    r"""Read answers that may repeat, and contradict each other.

    Parameters
    ----------
    source : str, Path, DataFrame, iterable of rows, or Tally
        Text or a UTF-8 file has one comparison a line in the notation, or is a table such as a CSV file. A str of one
        line that is not a comparison is the name of a file. A table has columns for two options and a winner, and
        perhaps a count and a rater. A row is `(a, b, answer)`, with perhaps a count and then a rater, or a
        `Comparison` or a `Selection`. There, a side is a lottery, its text or a `Segment`, and the answer is 1, 0
        or −1.
    cells : "names", "histories" or None
        Whether the text of an option is one name, or a lottery in the notation. With None, a table's headings
        decide (`model_a` or `history_a`), or else its cells if they leave no doubt. Other text is in the notation.
    progress : bool or None
        Whether to show progress on stderr. With None it is shown if reading is slow.

    Returns
    -------
    Tally
        "At least as good" counts as a win, and a row whose count is 0 is dropped. Equal answers are merged.

    Raises
    ------
    NotationError
        If a line or a row cannot be read, or could be read in two ways. Also if there are more than 2,000,000 rows,
        100,000 transitions, 100,000 steps in a history, or 40,000,000 steps in all the different options.
    FileNotFoundError
        If there is no such file.

    Examples
    --------
    >>> tally = read_tally("model_a,model_b,winner\nCommand R+,model-3.5,model_b\nmodel-3.5,Command R+,model_a")
    >>> [tally.options[position] for position in tally.offered], tally.count.tolist()
    ([model-3.5, "Command R+"], [2.0])
    """
    with shows_progress("Reading", progress):
        tally = read_entries(source, cells)
        return tally if tally is source else tally.merged()


def read_entries(source: Any, cells: str | None) -> Tally:
    """What `read_tally` reads, before equal answers are merged."""
    if cells not in (None, "names", "histories"):
        raise ValueError(f"cells is {cells!r}, and not 'names' or 'histories'.")
    if isinstance(source, Tally):
        return source
    if isinstance(source, str | os.PathLike):
        with closing(Text(source, progress=True)) as text:
            return _read_text(text, cells)
    if hasattr(source, "iloc") and hasattr(source, "columns"):
        return read_frame(source, cells)
    return _read_rows(source, cells)


def _read_text(text: Text, cells: str | None) -> Tally:
    first_lines = text.first_lines(TITLE_LINES)
    header = find_header(first_lines, cells)
    if header:
        return read_saved_table(text, header, cells)
    _refuse_a_table_without_headings(first_lines)
    return _read_notation(text.lines(), has_names=cells == "names")


def _refuse_a_table_without_headings(lines: Sequence[tuple[int, str]]) -> None:
    """Say what headings are needed, if most lines have separators and the first of those is no comparison."""
    with_cells = [(number, line) for number, line in lines if any(mark in line.strip() for mark in SEPARATORS)]
    if 2 * len(with_cells) <= len(lines):
        return
    number, line = with_cells[0]
    try:
        split_comparison(without_comment(line))
    except ValueError:
        raise NotationError(
            f"Line {number}: {line.strip()[:100]!r} is neither a comparison nor a row of known headings. {EXPECTED}"
        ) from None


def _read_notation(lines: Iterable[str], has_names: bool) -> Tally:
    tallier = Tallier("line", has_names)

    @lru_cache(maxsize=REMEMBERED)
    def parts_of(line: str) -> tuple[str, str, int, bool] | None:
        content = without_comment(line)
        if not content:
            return None
        left, right, answer, or_tie = split_comparison(content)
        if has_names:
            return without_quotes(left), without_quotes(right), answer, or_tie
        return left, right, answer, or_tie

    for number, line in enumerate(lines, start=1):
        try:
            parts = parts_of(line)
            if parts:
                left, right, answer, or_tie = parts
                tallier.add_pair(number, left, right, answer)
                if or_tie:
                    tallier.note_weak(number)
        except ValueError as error:
            raise tallier.located(number, error) from None
    return tallier.tally()


def _read_rows(rows: Any, cells: str | None) -> Tally:
    if isinstance(rows, Selection | Comparison):
        rows = [rows]
    if not isinstance(rows, Iterable) or isinstance(rows, bytes | Mapping):
        raise TypeError(
            f"Give the comparisons as text, a Path, a DataFrame or a list of rows, not as {type(rows).__name__}."
        )
    if isinstance(rows, Sized) and len(rows) > TALLY_LIMITS.comparisons:
        raise too_many_rows()
    tally = tally_of_columns(rows, cells == "names") if isinstance(rows, list | tuple) else None
    if tally is not None:
        return tally

    tallier = Tallier("row", has_names=cells == "names")
    for number, row in enumerate(counting(rows, "rows"), start=1):
        try:
            if isinstance(row, Selection):
                _add_selection(tallier, number, row)
            else:
                _add_pair(tallier, number, row)
        except ValueError as error:
            raise tallier.located(number, error) from None
    tallier.notes += notes_on_answers(tallier.answers_seen)
    return tallier.tally()


def _add_selection(tallier: Tallier, number: int, row: Selection) -> None:
    if isinstance(row.others, str | Mapping) or not isinstance(row.others, Iterable):
        raise NotationError(f"Give the other options as a list, such as [{row.others!r:.60}].")
    others = list(row.others)
    if not others:
        raise NotationError("A selection needs at least one other option.")
    tallier.add_selection(number, row.chosen, others, checked_count(row.count), checked_rater(row.rater))


def _add_pair(tallier: Tallier, number: int, row: Any) -> None:
    if isinstance(row, str):
        raise NotationError("This is text, and not a row. Join the lines into one text, with '\\n'.join.")
    if isinstance(row, dict):
        raise NotationError("This is a dict, and not a row. Make a table of such records, with pandas.DataFrame.")
    try:
        left, right, answer, *rest = row
    except (TypeError, ValueError):
        raise NotationError(f"{row!r:.60} is not a row (a, b, answer), with perhaps a count and a rater.") from None
    if len(rest) > 2:
        raise NotationError(f"{row!r:.60} has more than a, b, an answer, a count and a rater.")
    count = checked_count(rest[0]) if rest else 1
    rater = checked_rater(rest[1]) if len(rest) == 2 else None
    tallier.add_pair(number, left, right, checked_answer(answer), count, rater)
    if count and isinstance(row, Comparison) and row.or_tie and answer:
        tallier.note_weak(number)
