"""Which line of a class list is its header, and what each column means."""

import re
import unicodedata
from collections.abc import Sequence

from rewardlab.classroom.course import CourseError
from rewardlab.spreadsheets import Line, Reading

ID_HEADINGS = [
    "studentid",
    "sisuserid",
    "idnumber",
    "studentnumber",
    "id",
    "username",
    "sisloginid",
    "email",
    "emailaddress",
    "identifier",
    "otherid",
]
"""The columns that hold ids. The first of them that a student has filled in gives their id in the grades."""

NAME_HEADINGS = [
    ("name",),
    ("fullname",),
    ("studentname",),
    ("student",),
    ("firstname", "lastname"),
    ("firstname", "surname"),
]
"""The ways to give a name, in one column or in two. The first that the table has is used."""

KNOWN_HEADINGS = set(ID_HEADINGS).union(*NAME_HEADINGS)

MOODLE_COLUMNS = 6
"""A grading worksheet has at least this many columns."""

MOODLE_LAST_COLUMNS = 3
"""A grading worksheet has a column of dates among this many at its end."""


def letters(text: str) -> str:
    """`text` without case, accents, spaces or punctuation."""
    return re.sub(r"[\W_]", "", unicodedata.normalize("NFKD", text)).casefold()


def plausibility(reading: Reading) -> tuple[int, bool]:
    """A key that is greatest for the right separator.

    That one shows the best header. If none shows any, an open quote may have swallowed it.
    """
    if _moodle_headings(reading):
        return len(KNOWN_HEADINGS), False
    best = max(map(_count_headings, reading.lines), default=0)
    return best, best == 0 and reading.unclosed is not None


def find_header(reading: Reading) -> tuple[Line, list[str]]:
    """The header, and what its cells mean, in English and in the form that `letters` gives."""
    translated = _moodle_headings(reading)
    if translated:
        return _without_titles(reading)[0], translated
    header = _english_header(reading)
    return header, _headings(header)


def system_of(headings: Sequence[str]) -> str:
    """Which system exports a table with these headings: "canvas", "moodle" or nothing."""
    found = set(headings)
    has_logins = bool(found & {"sisuserid", "sisloginid"})
    has_canvas_names = bool(found & {"student", "lastname"})
    if {"student", "id", "section"} <= found or ("id" in found and has_logins and has_canvas_names):
        return "canvas"
    if "identifier" in found and found & {"maximumgrade", "lastmodifiedgrade", "scale"}:
        return "moodle"
    return ""


def _headings(line: Line) -> list[str]:
    return [letters(cell) for cell in line.cells]


def _count_filled(line: Line) -> int:
    return len([cell for cell in line.cells if cell])


def _count_headings(line: Line) -> int:
    """How many headings a line has, if it could be the header. A title such as `Email,staff@example.org` could not."""
    headings = set(_headings(line))
    if headings.isdisjoint(ID_HEADINGS) or any(re.fullmatch(r"\S+@\S+", cell) for cell in line.cells):
        return 0
    return len(headings & KNOWN_HEADINGS)


def _english_header(reading: Reading) -> Line:
    """The line with the most headings, unless a different line is as likely to be the header."""
    candidates = [line for line in reading.lines if _count_headings(line)]
    if not candidates:
        raise CourseError(
            f"{reading.path} has no header with a column of ids. Call one 'id', 'student id', 'username' or 'email'."
        )
    header = max(candidates, key=_count_headings)
    for other in candidates:
        if _headings(other) == _headings(header):
            continue
        is_all_headings = _count_headings(other) == _count_filled(other)
        if is_all_headings or _count_headings(other) == _count_headings(header):
            first, second = sorted([header.number, other.number])
            raise CourseError(
                f"In {reading.path}, lines {first} and {second} both look like the header. Keep one table, and "
                "remove any title that has a heading such as 'id' in a cell of its own."
            )
    return header


def _without_titles(reading: Reading) -> list[Line]:
    """The lines from the first that is wide enough to be a grading worksheet's header."""
    for position, line in enumerate(reading.lines):
        if _count_filled(line) >= MOODLE_COLUMNS:
            return reading.lines[position:]
    return []


def _moodle_headings(reading: Reading) -> list[str] | None:
    """What the columns are, if this is a Moodle grading worksheet in a language other than English.

    The first column is a word and a number, and the second the name. The grade comes just before the maximum grade,
    which is the same in every row. Between those come the ids.
    """
    lines = _without_titles(reading)
    if len(lines) < 2:
        return None
    header, *rows = lines
    word = _word_before_numbers([row.cell(0) for row in rows])
    if not word or letters(header.cell(0)) == "identifier":
        return None

    columns = []
    for position in range(len(header.cells)):
        columns.append([row.cell(position) for row in rows])
    maximum = _column_of_maximum(columns)
    has_dates = any(_holds_dates(cells) for cells in columns[-MOODLE_LAST_COLUMNS:])
    could_be_usernames = re.fullmatch(r"[A-Za-z_-]+", word)  # such as s1, s2, s3
    if not has_dates or (maximum is None and could_be_usernames):
        return None

    headings = ["identifier", "fullname", *("" for _ in columns[2:])]
    if maximum is None:  # it is graded on a scale, whose column we cannot find and do not need
        headings[-1] = "scale"
        end_of_ids = len(columns)
    else:
        headings[maximum - 1] = "grade"
        headings[maximum] = "maximumgrade"
        end_of_ids = maximum - 1
    for position in range(2, end_of_ids):
        headings[position] = _kind_of_ids(columns[position]) or headings[position]
    if letters(header.cells[-1]) == "otherid":
        headings[-1] = "otherid"
    return headings


def _word_before_numbers(cells: Sequence[str]) -> str:
    """The word, if each cell is the same word and a number, such as "Teilnehmer/in7". Otherwise nothing."""
    words = set()
    for cell in cells:
        found = re.fullmatch(r"(\D+)\d+", cell)
        if not found:
            return ""
        words.add(found[1])
    return words.pop() if len(words) == 1 else ""


def _column_of_maximum(columns: Sequence[list[str]]) -> int | None:
    """The last column that has the same number, such as "100,00", in every row."""
    for position in reversed(range(len(columns))):
        cells = columns[position]
        if len(set(cells)) == 1 and re.fullmatch(r"\d+[.,]\d\d", cells[0]):
            return position
    return None


def _holds_dates(cells: Sequence[str]) -> bool:
    """Whether each cell has a time of day in it, or is a dash."""
    return all(re.fullmatch(r"-|.*\d[:.]\d\d.*", cell) for cell in cells)


def _kind_of_ids(cells: Sequence[str]) -> str:
    """The heading for a column of ids, which all differ, and have a digit or an @ and no space. Otherwise nothing."""
    filled = [cell for cell in cells if cell]
    all_differ = len(set(filled)) == len(filled)
    if not (filled and all_differ and all(re.fullmatch(r"\S*[\d@]\S*", cell) for cell in filled)):
        return ""
    return "emailaddress" if all("@" in cell for cell in filled) else "idnumber"
