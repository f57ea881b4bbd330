"""Reading the answers to two questions from a poll's CSV export.

Polling tools save titles, several rows of headings, times, names and comments along with the answers. This module finds
the header and the two columns of answers. Where a file could be read in two ways, it raises an error and does not
guess.
"""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import takewhile
from pathlib import Path
from statistics import mode
from typing import NamedTuple, TypeAlias

from rewardlab.spreadsheets import Line, Reading, readings

Pattern: TypeAlias = tuple[str | None, ...]
"""One person's two answers. Each is "safe" or "risky", or None for a blank."""

_MEANINGS = {"a": "risky", "b": "safe"}
_LETTERS = {"a", "b"}
_WORDS = {"safe", "risky"}

_ANSWER = re.compile(
    r"""
    (?: option \s+ )?
    (?:
        (?: [ab] \s* [.:)(–-] \s* )? (?P<word> safe | risky ) \b    # "safe", or "B: safe"
      | (?P<letter> [ab] ) (?: $ | \s* [.:)(–-] )                   # "B", or "B: 3,000"
    )
    """,
    re.IGNORECASE | re.VERBOSE,
)

_QUESTION = re.compile(
    r"""
    \?                                                              # a question mark, or else a second option:
    | \b (?: or | vs\.? | versus ) \s+ (?: option \s+ )?
      (?: [ab] \s* (?: $ | [.:)(–-] ) | safe | risky )              # "… or B", or "… versus risky"
    """,
    re.IGNORECASE | re.VERBOSE,
)

_ROW_IN_ONE_CELL = re.compile(
    r"""
    [,;\t|] \W* [ab] \b                                             # "9:03;A;B"
    | \w \W+ (?: safe | risky ) \W* $                               # "Bob safe risky"
    """,
    re.IGNORECASE | re.VERBOSE,
)


class _Layout(NamedTuple):
    """Where a file's answers are: in two `columns`, which count from 0, and below a `header` if there is one."""

    header: Line | None
    columns: list[int]


def read_poll(path: str | Path, columns: Sequence[str] | None = None) -> Counter[Pattern]:
    """How many gave each pair of answers, with None for a blank.

    An answer is "safe" or "risky", or A (risky) or B (safe). If it has both a letter and a word, the word counts.
    The header may be missing, unless `columns` names two.
    """
    reading = max(readings(path), key=_plausibility)
    reading.require_closed_quotes()
    if not any(_count_answers(line) for line in reading.lines):
        raise ValueError(f"{path} has no header above answers that read safe or risky, or A or B.")
    layout = _named_layout(reading, columns) if columns else _found_layout(reading)
    body = _lines_below(layout.header, reading.lines)
    width = len(layout.header.cells) if layout.header else _usual_width(body)

    counts = Counter[Pattern]()
    for line in body:
        _check_line(line, reading, layout, width)
        if not _is_a_note(line):
            pattern = tuple(_answer(line.cell(column)) for column in layout.columns)
            counts[pattern] += 1
    return counts


def _answer(cell: str) -> str | None:
    """What a cell says: "safe" or "risky", or None if it is not an answer."""
    found = _ANSWER.match(cell)
    if found is None or _QUESTION.search(cell):
        return None
    said = (found["word"] or found["letter"]).lower()
    return _MEANINGS.get(said, said)


def _count_answers(line: Line) -> int:
    return sum(_answer(cell) is not None for cell in line.cells)


def _is_a_note(line: Line) -> bool:
    """Whether a line is a single cell with no answer in it, such as "Exported on Monday"."""
    return len(line.cells) == 1 and _count_answers(line) == 0


def _plausibility(reading: Reading) -> tuple[int, int]:
    """The right separator finds the most answers, or if none does, the most cells."""
    answers = sum(_count_answers(line) for line in reading.lines)
    cells = sum(len(line.cells) for line in reading.lines)
    return answers, cells


def _usual_width(lines: Sequence[Line]) -> int:
    return mode(len(line.cells) for line in lines)


def _heading(header: Line | None, column: int) -> str:
    """How an error message refers to a column."""
    if header and header.cell(column):
        return f"'{header.cell(column)}'"
    return f"column {column + 1}"


def _lines_below(header: Line | None, lines: Sequence[Line]) -> list[Line]:
    """The lines after the header, without the copies of it that are left when exports are joined."""
    if header is None:
        return list(lines)
    body = []
    for line in lines:
        is_a_copy = line.cells == header.cells and _count_answers(line) < 2
        if line.number > header.number and not is_a_copy:
            body.append(line)
    return body


def _check_line(line: Line, reading: Reading, layout: _Layout, width: int) -> None:
    """Refuse a line whose answers would be lost or misread. A whole row has `width` cells."""
    where = f"In {reading.path}, line {line.number}"
    if _is_a_note(line) and _ROW_IN_ONE_CELL.search(line.text):
        raise ValueError(f"{where} is one cell. Separate its cells by {reading.separator!r}.")
    for column in layout.columns:
        cell = line.cell(column)
        if cell and not _answer(cell):
            raise ValueError(f"{where}, '{cell}' under {_heading(layout.header, column)} is not safe, risky, A or B.")
    for column in range(width, len(line.cells)):
        if column not in layout.columns and _answer(line.cell(column)):
            raise ValueError(
                f"{where} has an answer beyond the last column, so its cells may have moved. "
                f"Put quotes round any cell that holds {reading.separator!r}."
            )


def _named_layout(reading: Reading, names: Sequence[str]) -> _Layout:
    """The layout of a file whose two columns of answers have these `names`."""
    if isinstance(names, str) or len(names) != 2:
        raise ValueError(f'Name two columns, as in columns=["First", "Second"], and not {names!r}.')
    wanted = [name.strip().casefold() for name in names]
    for position, line in enumerate(reading.lines):
        headings = [cell.casefold() for cell in line.cells]
        if all(name in headings for name in wanted):
            columns = [headings.index(name) for name in wanted]
            # An export may have more rows of headings under the one with the names.
            lower_header = _header_among(reading.lines[position + 1 :], columns)
            return _Layout(lower_header or line, columns)

    above_the_answers = takewhile(lambda line: _count_answers(line) == 0, reading.lines)
    header = max(above_the_answers, key=lambda line: len(line.cells), default=reading.lines[0])
    raise ValueError(f"{reading.path} has the columns {header.cells} on line {header.number}, and not {list(names)}.")


def _found_layout(reading: Reading) -> _Layout:
    """The layout of a file in which exactly two columns hold mostly answers."""
    first, *rest = _from_first_full_answer(reading.lines)
    columns = _columns_of_answers([first, *rest])
    header = _header_among(reading.lines, columns)
    if len(columns) != 2:
        headings = ", ".join(_heading(header, column) for column in columns)
        raise ValueError(
            f"{reading.path} needs two columns of answers that read safe or risky, or A or B. From line "
            f"{first.number} on, it has {len(columns)}: {headings}. Name them with columns=."
        )
    if header is not None:
        return _Layout(header, columns)
    if _is_a_header(reading, first, rest, columns):
        return _Layout(first, columns)

    # There may still be titles, or a header that is too short. The last of them serves as a header with no headings.
    above = _before_the_answers(reading.lines, columns)
    titles = [line for line in above if not _is_like(line, first, columns)]
    if not titles:
        return _Layout(None, columns)
    no_headings = ["" for _ in first.cells]
    return _Layout(titles[-1]._replace(cells=no_headings), columns)


def _from_first_full_answer(lines: Sequence[Line]) -> Sequence[Line]:
    """The lines from the first that has two answers. If none has two, from the first that has one."""
    counts = [min(_count_answers(line), 2) for line in lines]
    return lines[counts.index(max(counts)) :]


def _columns_of_answers(lines: Sequence[Line]) -> list[int]:
    """The columns in which at least half of the cells that are not empty are answers."""
    answers = Counter[int]()
    filled = Counter[int]()
    for line in lines:
        for column, cell in enumerate(line.cells):
            if cell:
                filled[column] += 1
            if _answer(cell):
                answers[column] += 1
    columns = sorted(column for column in answers if 2 * answers[column] >= filled[column])

    # If a usual row holds two such columns, then an answer beyond it is a fault in its own line, and not a column.
    width = _usual_width(lines)
    within_a_usual_row = [column for column in columns if column < width]
    return within_a_usual_row if len(within_a_usual_row) >= 2 else columns


def _before_the_answers(lines: Sequence[Line], columns: Sequence[int]) -> list[Line]:
    """The lines above the first that has an answer in one of `columns`."""
    above = []
    for line in lines:
        if any(_answer(line.cell(column)) for column in columns):
            break
        above.append(line)
    return above


def _header_among(lines: Sequence[Line], columns: Sequence[int]) -> Line | None:
    """Of the lines before the first answer, the last that has a heading for each of `columns`, and is no person's."""
    above = _before_the_answers(lines, columns)
    if len(above) == len(lines):
        return None
    first_person = lines[len(above)]
    for line in reversed(above):
        has_every_heading = all(line.cell(column) for column in columns)
        if has_every_heading and not _is_like(line, first_person, columns):
            return line
    return None


def _is_like(line: Line, person: Line, columns: Sequence[int]) -> bool:
    """Whether, outside the `columns` of answers, `line` has a time, a number or an address where a `person` has one."""
    for column, cell in enumerate(person.cells):
        shape = _shape(cell)
        if column not in columns and shape is not None and shape == _shape(line.cell(column)):
            return True
    return False


def _shape(cell: str) -> str | None:
    """What cells of one kind have in common: "9:05" and "11:30" both give "0:0". Plain words have no shape."""
    if "@" in cell:
        return "@"
    if re.search(r"\d", cell):
        return re.sub(r"\d+", "0", cell)
    return None


def _is_a_header(reading: Reading, line: Line, rest: Sequence[Line], columns: Sequence[int]) -> bool:
    """Whether the first line that reads as answers is really a header, such as `A,B`. It does not guess."""
    if not rest or _is_like(line, rest[0], columns):
        return False
    cells = [line.cell(column).casefold() for column in columns]
    if set(cells) <= _WORDS:
        return False

    spellings = _spellings(rest, columns)
    is_spelled_like_the_rest = set(cells) <= spellings
    if is_spelled_like_the_rest and cells != ["a", "b"]:
        return False
    others_are_bare = spellings in (_LETTERS, _WORDS)
    if others_are_bare and spellings.isdisjoint(cells):
        return True
    raise ValueError(
        f"In {reading.path}, line {line.number} could be the header or the first person's answers. "
        "Start the file with a header such as First,Second."
    )


def _spellings(lines: Sequence[Line], columns: Sequence[int]) -> set[str]:
    """The ways in which these lines write an answer. If they use only bare letters, or only bare words, both count."""
    used: set[str] = set()
    for line in lines:
        used.update(line.cell(column).casefold() for column in columns)
    used.discard("")
    if used <= _LETTERS:
        return _LETTERS
    if used <= _WORDS:
        return _WORDS
    return used
