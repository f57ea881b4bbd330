"""Reading the answers to two questions from a poll's CSV export."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import takewhile
from pathlib import Path
from statistics import mode

from rewardlab.spreadsheets import Line, Reading, readings

_ANSWER = re.compile(r"(?:option\s+)?(?:(?:[ab]\s*[.:)(–-]\s*)?(safe|risky)\b|([ab])(?:$|\s*[.:)(–-]))", re.IGNORECASE)
_QUESTION = re.compile(r"\?|\b(?:or|vs\.?|versus)\s+(?:option\s+)?(?:[ab]\s*(?:$|[.:)(–-])|safe|risky)", re.IGNORECASE)
_LETTERS, _WORDS = {"a", "b"}, {"safe", "risky"}


def read_poll(path: str | Path, columns: Sequence[str] | None = None) -> Counter[tuple[str | None, ...]]:
    """How many gave each pair of answers, with None for a blank.

    An answer is "safe" or "risky", or A (risky) or B (safe). If it has both a letter and a word, the word counts.
    The header may be missing, unless `columns` names two.
    """
    reading = max(readings(path), key=_plausibility)
    reading.require_closed_quotes()
    if not any(_count_answers(line) for line in reading.lines):
        raise ValueError(f"{path} has no header above answers that read safe or risky, or A or B.")
    header, chosen = _named_columns(reading, columns) if columns else _found_columns(reading)
    body = [line for line in reading.lines if header is None or line.number > header.number]
    if header:  # an export may have more lines of headings, and joined exports repeat them
        body = [line for line in body if line.cells != header.cells or _count_answers(line) > 1]
    width = len(header.cells) if header else _usual_width(body)
    for line in body:
        if (
            len(line.cells) == 1
            and not _count_answers(line)
            and re.search(r"[,;\t|]\W*[ab]\b|\w\W+(safe|risky)\W*$", line.text, re.IGNORECASE)
        ):
            raise ValueError(f"In {path}, line {line.number} is one cell. Separate its cells by {reading.separator!r}.")
        for i in chosen:
            if line.cell(i) and not _answer(line.cell(i)):
                raise ValueError(
                    f"In {path}, line {line.number}, '{line.cell(i)}' under {_heading(header, i)} is not safe, risky, "
                    "A or B."
                )
        if any(_answer(line.cells[i]) for i in range(width, len(line.cells)) if i not in chosen):
            raise ValueError(
                f"In {path}, line {line.number} has an answer beyond the last column, so its cells may have moved. "
                f"Put quotes round any cell that holds {reading.separator!r}."
            )
    people = [line for line in body if len(line.cells) > 1 or _count_answers(line)]  # and not a note at the foot
    return Counter(tuple(_answer(line.cell(i)) for i in chosen) for line in people)


def _answer(cell: str) -> str | None:
    found = None if _QUESTION.search(cell) else _ANSWER.match(cell)
    if found is None:
        return None
    word = (found[1] or found[2]).lower()
    return {"a": "risky", "b": "safe"}.get(word, word)


def _count_answers(line: Line) -> int:
    return sum(_answer(cell) is not None for cell in line.cells)


def _plausibility(reading: Reading) -> tuple[int, int]:
    """The right separator finds the most answers, or if none does, the most cells."""
    return sum(map(_count_answers, reading.lines)), sum(len(line.cells) for line in reading.lines)


def _usual_width(lines: Sequence[Line]) -> int:
    return mode(len(line.cells) for line in lines)


def _heading(header: Line | None, column: int) -> str:
    return f"'{header.cell(column)}'" if header and header.cell(column) else f"column {column + 1}"


def _named_columns(reading: Reading, columns: Sequence[str]) -> tuple[Line, list[int]]:
    if isinstance(columns, str) or len(columns) != 2:
        raise ValueError(f'Name two columns, as in columns=["First", "Second"], and not {columns!r}.')
    wanted = [name.strip().casefold() for name in columns]
    for position, line in enumerate(reading.lines):
        names = [cell.casefold() for cell in line.cells]
        if all(name in names for name in wanted):
            chosen = [names.index(name) for name in wanted]
            return _header_among(reading.lines[position + 1 :], chosen) or line, chosen
    above = takewhile(lambda line: not _count_answers(line), reading.lines)
    header = max(above, key=lambda line: len(line.cells), default=reading.lines[0])
    raise ValueError(f"{reading.path} has the columns {header.cells} on line {header.number}, and not {list(columns)}.")


def _found_columns(reading: Reading) -> tuple[Line | None, list[int]]:
    """The header, if there is one, and the two columns that hold mostly answers."""
    lines = reading.lines
    most = min(max(map(_count_answers, lines)), 2)
    first = next(i for i, line in enumerate(lines) if _count_answers(line) >= most)
    answers, filled = Counter[int](), Counter[int]()
    for line in lines[first:]:
        answers.update(i for i, cell in enumerate(line.cells) if _answer(cell))
        filled.update(i for i, cell in enumerate(line.cells) if cell)
    chosen = sorted(i for i in answers if 2 * answers[i] >= filled[i])
    width = _usual_width(lines[first:])
    if sum(i < width for i in chosen) >= 2:  # then an answer beyond the usual row is a fault in its own line
        chosen = [i for i in chosen if i < width]
    header = _header_among(lines, chosen)
    if len(chosen) != 2:
        raise ValueError(
            f"{reading.path} needs two columns of answers that read safe or risky, or A or B. From line "
            f"{lines[first].number} on, it has {len(chosen)}: {', '.join(_heading(header, i) for i in chosen)}. "
            "Name them with columns=."
        )
    if header is None and _is_a_header(reading, lines[first], lines[first + 1 :], chosen):
        header = lines[first]
    if header is None:  # there may be titles, or a header that is too short, and people who answered only once
        titles = [line for line in _before_the_answers(lines, chosen) if not _is_like(line, lines[first], chosen)]
        return (titles[-1]._replace(cells=[""] * len(lines[first].cells)) if titles else None), chosen
    return header, chosen


def _before_the_answers(lines: Sequence[Line], chosen: Sequence[int]) -> list[Line]:
    return list(takewhile(lambda line: not any(_answer(line.cell(i)) for i in chosen), lines))


def _header_among(lines: Sequence[Line], chosen: Sequence[int]) -> Line | None:
    """Of the lines before the first answer, the last that has a heading for each chosen column, and is no person's."""
    above = _before_the_answers(lines, chosen)
    if len(above) == len(lines):
        return None
    person = lines[len(above)]
    headers = [line for line in above if all(map(line.cell, chosen)) and not _is_like(line, person, chosen)]
    return headers[-1] if headers else None


def _is_like(line: Line, person: Line, chosen: Sequence[int]) -> bool:
    """Whether, outside the answers, `line` has a time, a number or an address where a `person` has one."""

    def shape(cell: str) -> str:
        return "@" if "@" in cell else re.sub(r"\d+", "0", cell) if re.search(r"\d", cell) else ""

    others = [i for i in range(len(person.cells)) if i not in chosen]
    return any(shape(line.cell(i)) and shape(line.cell(i)) == shape(person.cell(i)) for i in others)


def _is_a_header(reading: Reading, line: Line, rest: Sequence[Line], chosen: Sequence[int]) -> bool:
    """Whether the first line that reads as answers is really a header, such as `A,B`. It does not guess."""
    if not rest or _is_like(line, rest[0], chosen):
        return False
    own = [line.cell(i).casefold() for i in chosen]
    later = {other.cell(i).casefold() for other in rest for i in chosen} - {""}
    style = next((bare for bare in (_LETTERS, _WORDS) if later <= bare), later)
    if set(own) <= _WORDS or (set(own) <= style and own != ["a", "b"]):
        return False
    if style in (_LETTERS, _WORDS) and not set(own) & style:
        return True
    raise ValueError(
        f"In {reading.path}, line {line.number} could be the header or the first person's answers. "
        "Start the file with a header such as First,Second."
    )
