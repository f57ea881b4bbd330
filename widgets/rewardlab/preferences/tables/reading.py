"""Finding the headings and the rows of a table, in saved text or in a pandas DataFrame."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import repeat
from typing import Any, NamedTuple

from rewardlab.preferences.lotteries import Lottery
from rewardlab.preferences.notation import NotationError
from rewardlab.preferences.sources import Text
from rewardlab.preferences.tables.answers import tally_of_table
from rewardlab.preferences.tables.columns import EXPECTED, Columns, find_columns, squeezed
from rewardlab.preferences.tables.winners import TIE_WORDS
from rewardlab.preferences.tallies import Tally
from rewardlab.preferences.tallying import TALLY_LIMITS, checked_rater, too_many_rows
from rewardlab.progress import counting
from rewardlab.spreadsheets import SEPARATORS, long_cells, streamed_rows

MAX_HEADER = 100_000
"""A line with more characters than this is not a row of headings."""


class Header(NamedTuple):
    """The `columns` that the headings on the line with this `number` stand for, and the `separator` between them."""

    number: int
    separator: str
    columns: Columns


def find_header(lines: Iterable[tuple[int, str]], cells: str | None) -> Header | None:
    """The first of these numbered lines that holds the headings of a table. Whatever is above it is a title."""
    for number, line in lines:
        for separator in SEPARATORS:
            try:
                columns = find_columns(_headings(line, separator), cells)
            except NotationError as error:
                raise NotationError(f"Line {number}: {error}") from None
            if columns:
                return Header(number, separator, columns)
    return None


def _headings(line: str, separator: str) -> list[str]:
    if separator in line and len(line) <= MAX_HEADER:
        with suppress(ValueError):  # a title may have any quotes
            return [cell.strip() for _, _, row in streamed_rows([line], separator) for cell in row]
    return []


def read_saved_table(text: Text, header: Header, cells: str | None) -> Tally:
    """The answers below the header, in a CSV file or its like."""
    with long_cells():
        return tally_of_table(header.columns, lambda: _saved_rows(text, header), "line", cells, header.separator == ";")


def _saved_rows(text: Text, header: Header) -> Iterator[tuple[int, list[str]]]:
    """Each row that is not empty, a comment or the headings again, with as many cells as there are headings."""
    headings = header.columns.headings
    width = len(headings)
    first = header.columns.pair.first
    try:
        for number, last, row in streamed_rows(text.lines(), header.separator, skip=header.number):
            if len(row) != width:
                if _is_a_comment(row, width):
                    continue
                row = _fitted_to_width(number, row, width, header.separator)
            option = row[first].strip()
            if not option and not "".join(row).strip():
                continue
            if option.lstrip("\ufeff") == headings[first] and list(map(squeezed, row)) == list(map(squeezed, headings)):
                continue
            if last > number:
                _require_one_row(number, row, header)
            yield number, row
    except ValueError as error:
        raise NotationError(str(error)) from None


def _is_a_comment(row: Sequence[str], width: int) -> bool:
    """A name may start with #, as "#1 seed" does. So a comment is short: one cell, or a few that start with "# "."""
    return 0 < len(row) < width and row[0].startswith("#" if len(row) == 1 else "# ")


def _fitted_to_width(number: int, row: list[str], width: int, separator: str) -> list[str]:
    if "".join(row[width:]).strip():
        raise NotationError(
            f"Line {number}: There are {len(row)} cells, and only {width} headings. "
            f"Put double quotes around a cell that holds {separator!r}."
        )
    return (row + [""] * width)[:width]


def _require_one_row(number: int, row: Sequence[str], header: Header) -> None:
    """Refuse a cell of several lines if one of them is like a row of the table. Two stray quotes have made it."""
    options = (header.columns.pair.first, header.columns.pair.second)
    for column, cell in enumerate(row):
        lines = [line.split(header.separator) for line in cell.split("\n")]
        if len(lines) == 1:
            continue
        joins_two_rows = column in options and len(lines[0]) == len(row) - column and len(lines[-1]) == column + 1
        if joins_two_rows or any(len(line) == len(row) and _has_a_winner(line, header.columns) for line in lines[1:]):
            raise NotationError(
                f'Line {number}: A quote (") is not closed, so it swallows the lines after it. Close it, or remove it.'
            )


def _has_a_winner(row: Sequence[str], columns: Columns) -> bool:
    options = [row[columns.pair.first], row[columns.pair.second]]
    if columns.winner is None:
        return all(len(option.split()) == 1 and option == option.strip() for option in options)
    sides = [columns.headings[columns.pair.first], columns.headings[columns.pair.second], *columns.pair.marks]
    winner = squeezed(row[columns.winner])
    return bool(winner) and (winner in TIE_WORDS or winner in map(squeezed, options + sides))


def read_frame(frame: Any, cells: str | None) -> Tally:
    """The answers in a DataFrame. Its rows are numbered from 1, whatever its index is."""
    headings = [str(heading) for heading in frame.columns]
    columns = find_columns(headings, cells)
    if columns is None:
        raise NotationError(f"The columns are {', '.join(headings)[:200]}. {EXPECTED}")
    if len(frame) > TALLY_LIMITS.comparisons:
        raise too_many_rows()

    values: list[Iterable[Any]] = [repeat("")] * len(headings)
    for column in columns.used:
        values[column] = _cells(frame.iloc[:, column], checked_rater if column == columns.rater else _as_saved)

    def rows() -> Iterator[tuple[int, Sequence[Any]]]:
        shown = counting(zip(*values, strict=False), "rows", len(frame))
        return ((number, row) for number, row in enumerate(shown, start=1) if any(row))

    return tally_of_table(columns, rows, "row", cells)


def _cells(series: Any, read: Callable[[Any], Any]) -> list[Any]:
    pairs = zip(series.tolist(), series.isna().tolist(), strict=True)
    return ["" if is_missing else read(value) for value, is_missing in pairs]


def _as_saved(value: Any) -> str | Lottery:
    """A value as a file would hold it. pandas turns a column of whole numbers into floats if one is missing."""
    if isinstance(value, str | Lottery):
        return value
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    return str(value)
