"""A class list, as typed by hand or exported from Canvas or Moodle."""

import re
import unicodedata
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import dropwhile
from pathlib import Path

from rewardlab.classroom.course import CourseError
from rewardlab.spreadsheets import SEPARATORS, Line, Reading, readings

IDS = ["studentid", "sisuserid", "idnumber", "studentnumber", "id", "username", "sisloginid", "email", "emailaddress"]
IDS += ["identifier", "otherid"]
NAMES = [("name",), ("fullname",), ("studentname",), ("student",), ("firstname", "lastname"), ("firstname", "surname")]
HEADINGS = {*IDS, *(part for parts in NAMES for part in parts)}

MOODLE_COLUMNS = 6
"""A grading worksheet has at least this many columns."""

MOODLE_ID = re.compile(r"[^\W\d]+[ /:*][^\W\d]*\d+")
"""Such as "Teilnehmer/in11". No university's id has that form."""


@dataclass(frozen=True)
class Student:
    """`ids` holds every id in the student's row. The first is the one in the grades.

    `canvas_id` is the number in the names of their files, if the roster is Canvas's own.
    """

    ids: tuple[str, ...]
    name: str
    canvas_id: str = ""

    @cached_property
    def keys(self) -> set[str]:
        """What a file's name might call this student: an id, or the name with its words in any rotation."""
        words = self.name.replace(",", " ").split()
        return {*self.ids, *(letters("".join(words[k:] + words[:k])) for k in range(len(words)))}


def letters(text: str) -> str:
    """`text` without case, accents, spaces or punctuation."""
    return re.sub(r"[\W_]", "", unicodedata.normalize("NFKD", text)).casefold()


class Roster(list[Student]):
    """The students, with the table that they came from, for writing grades back into it.

    `system` is "canvas", "moodle" or nothing. `header` is as it was saved, and `headings` is what its cells mean, in
    the form that `letters` gives. `lines` are all those under it, and `rows` pairs each student with their own.
    """

    def __init__(self, system: str, header: list[str], headings: list[str], lines: list[Line]) -> None:
        super().__init__()
        self.system, self.header, self.headings, self.lines = system, header, headings, lines
        self.rows: list[tuple[Student, Line]] = []


def read_roster(path: Path) -> Roster:
    """The students in a CSV file. A line that cannot be read for certain is an error, and is never skipped."""
    try:
        reading = max(readings(path), key=_plausibility)
        reading.require_closed_quotes()
    except ValueError as error:
        raise CourseError(str(error)) from None
    translated = _moodle_headings(reading)
    header = _without_titles(reading)[0] if translated else _header(reading)
    saved = list(map(letters, header.cells))
    headings = translated or saved
    # Joined lists repeat the header.
    lines = [line for line in reading.lines if line.number > header.number and list(map(letters, line.cells)) != saved]
    roster = Roster(_system(headings), header.cells, headings, lines)
    students: dict[str, Student] = {}
    first_lines: dict[str, Line] = {}
    for line in lines:
        student = _student(reading, roster, line)
        if student is None:
            continue
        main_id = student.ids[0]
        earlier = students.get(main_id, student)
        if earlier.name != student.name:
            raise CourseError(
                f"In {path}, both {earlier.name} (line {first_lines[main_id].number}) and {student.name} "
                f"(line {line.number}) have the id {main_id}."
            )
        students[main_id] = replace(earlier, ids=tuple(dict.fromkeys(earlier.ids + student.ids)))
        first_lines.setdefault(main_id, line)
    _check_numbered_ids(reading, header, first_lines)
    if not roster.system and sum(bool(MOODLE_ID.fullmatch(main_id)) for main_id in students) > len(students) / 2:
        raise CourseError(
            f"{path} seems to be a Moodle worksheet whose columns or rows have been changed, so that it is not clear "
            "which column is which. Download it again, and use it as it is."
        )
    roster += students.values()
    roster.rows = [(student, first_lines[main_id]) for main_id, student in students.items()]
    return roster


def _system(headings: list[str]) -> str:
    found = set(headings)
    has_logins = bool({"sisuserid", "sisloginid"} & found)
    if {"student", "id", "section"} <= found or (has_logins and "id" in found and {"student", "lastname"} & found):
        return "canvas"
    return "moodle" if "identifier" in found and {"maximumgrade", "lastmodifiedgrade", "scale"} & found else ""


def _without_titles(reading: Reading) -> list[Line]:
    """The lines from the first that is wide enough to be a grading worksheet's header."""
    return list(dropwhile(lambda line: sum(map(bool, line.cells)) < MOODLE_COLUMNS, reading.lines))


def _moodle_headings(reading: Reading) -> list[str] | None:
    """What the columns are, if this is a Moodle grading worksheet in a language other than English.

    The first column is a word and a number, and the second the name. The grade comes just before the maximum grade,
    which is the same in every row. Between those come the ids.
    """
    if len(_without_titles(reading)) < 2:
        return None
    header, *rows = _without_titles(reading)
    words = {re.sub(r"\d+$", "", line.cell(0)) if re.fullmatch(r"\D+\d+", line.cell(0)) else "" for line in rows}
    if letters(header.cell(0)) == "identifier" or len(words) != 1 or "" in words:
        return None
    columns = [[line.cell(i) for line in rows] for i in range(len(header.cells))]
    constant = [i for i, cells in enumerate(columns) if len(set(cells)) == 1 and re.fullmatch(r"\d+[.,]\d\d", cells[0])]
    has_dates = any(all(re.fullmatch(r"-|.*\d[:.]\d\d.*", cell) for cell in cells) for cells in columns[-3:])
    if not has_dates or not (constant or re.search(r"[^A-Za-z_-]", words.pop())):
        return None
    headings = ["identifier", "fullname", *[""] * (len(columns) - 2)]
    if constant:
        headings[constant[-1] - 1 : constant[-1] + 1] = ["grade", "maximumgrade"]
    else:  # it is graded on a scale, whose column we cannot find and do not need
        headings[-1] = "scale"
    for i in range(2, constant[-1] - 1 if constant else len(columns)):
        filled = [cell for cell in columns[i] if cell]
        if filled and len(set(filled)) == len(filled) and all(re.fullmatch(r"\S*[\d@]\S*", cell) for cell in filled):
            headings[i] = "emailaddress" if all("@" in cell for cell in filled) else "idnumber"
    if letters(header.cell(len(columns) - 1)) == "otherid":
        headings[-1] = "otherid"
    return headings


def _check_numbered_ids(reading: Reading, header: Line, lines: dict[str, Line]) -> None:
    """Where the ids are numbers, they show up a line whose cells have moved, and students above the header."""
    numbered = {main_id: line for main_id, line in lines.items() if main_id.isdigit() and main_id in line.cells}
    if not numbered or 2 * len(numbered) < len(lines):
        return
    example, its_line = next(iter(numbered.items()))
    column = its_line.cells.index(example)

    def is_an_id(cell: str) -> bool:
        return cell.isdigit() and len(cell) == len(example)

    for main_id, line in lines.items():
        if line.cell(column).casefold() == main_id and not is_an_id(main_id) and is_an_id(line.cell(column + 1)):
            raise CourseError(
                f"In {reading.path}, line {line.number} has the id {line.cell(column)!r}, and a likelier one in the "
                f"next cell. If a name holds {reading.separator!r}, put it in quotes."
            )
    above = [line for line in reading.lines if line.number < header.number and is_an_id(line.cell(column))]
    if len(above) > 1:  # one may be a title, such as the year
        raise CourseError(
            f"In {reading.path}, line {above[0].number} looks like a student, but the header is on line "
            f"{header.number}. Move the header to the top."
        )


def _known_headings(line: Line) -> int:
    """How many headings a line has, if it could be the header. A title such as `Email,staff@example.org` could not."""
    headings = set(map(letters, line.cells))
    if headings.isdisjoint(IDS) or any(re.fullmatch(r"\S+@\S+", cell) for cell in line.cells):
        return 0
    return len(headings & HEADINGS)


def _plausibility(reading: Reading) -> tuple[int, bool]:
    """The right separator shows the best header. If none shows any, an open quote may have swallowed it."""
    best = len(HEADINGS) if _moodle_headings(reading) else max(map(_known_headings, reading.lines), default=0)
    return best, best == 0 and reading.unclosed is not None


def _header(reading: Reading) -> Line:
    candidates = [line for line in reading.lines if _known_headings(line)]
    if not candidates:
        raise CourseError(
            f"{reading.path} has no header with a column of ids. Call one 'id', 'student id', 'username' or 'email'."
        )
    header = max(candidates, key=_known_headings)
    for other in candidates:
        if list(map(letters, other.cells)) == list(map(letters, header.cells)):
            continue
        is_all_headings = _known_headings(other) == sum(map(bool, other.cells))
        if is_all_headings or _known_headings(other) == _known_headings(header):
            first, second = sorted([header.number, other.number])
            raise CourseError(
                f"In {reading.path}, lines {first} and {second} both look like the header. Keep one table, and "
                "remove any title that has a heading such as 'id' in a cell of its own."
            )
    return header


def participant(number: str) -> str:
    """Moodle numbers those who hand in. Such a number must not be taken for a student id."""
    return f"participant-{number}"


def participant_number(student_id: str) -> str | None:
    """Moodle's number, if this id is one that `participant` made."""
    found = re.fullmatch(r"participant-(\d+)", student_id)
    return found[1] if found else None


def _student(reading: Reading, roster: Roster, line: Line) -> Student | None:
    """The student on a line, or None for a line such as Canvas's "Points Possible"."""
    place = f"In {reading.path}, line {line.number}"
    row: dict[str, list[str]] = {}
    for i, heading in enumerate(roster.headings):
        row.setdefault(heading, []).append(line.cell(i))
    id_cells = [(column, cell) for column in IDS for cell in row.get(column, []) if letters(cell)]  # a dash is no id
    name_parts = next((parts for parts in NAMES if set(parts) <= row.keys()), ())
    name = " ".join(row[part][0] for part in name_parts).strip()

    quote_it = f"If a name holds {reading.separator!r}, put it in quotes."
    if any(line.cells[len(roster.header) :]):
        raise CourseError(f"{place} has {len(line.cells)} cells, and the header has {len(roster.header)}. {quote_it}")
    for _, cell in id_cells[:1]:
        if any(mark in cell for mark in f"{SEPARATORS}\n") and not re.match(r"\d+,\d+(e\+\d+)?$", cell, re.I):
            raise CourseError(f"{place} has the id {cell!r}. Separate its cells by {reading.separator!r}.")
        if not re.search(r"[\d@]", cell) and re.search(rf", +{re.escape(cell)},\S", line.text):
            raise CourseError(f"{place} has the id {cell!r}, which looks like the rest of a name. {quote_it}")
    if not id_cells:
        who = name if name_parts else line.text.strip()
        if letters(who) in ("", "pointspossible"):
            return None
        raise CourseError(f"{place}, {who} has no id.")
    # A cell other than the main id may list several, such as two addresses.
    others = [(column, part) for column, cell in id_cells[1:] for part in re.split(r"[,;]\s*(?=\S+@)", cell)]
    ids = [_plain_id(column, cell, roster.system == "moodle") for column, cell in [id_cells[0], *others]]
    if re.fullmatch(r"\d[.,]\d+e\+\d+", ids[0]):
        raise CourseError(f"{place}, the id {ids[0]} has been rounded. Format that column as text, and save again.")
    logins = [address.partition("@")[0] for address in ids if "@" in address[1:]]
    canvas_id = _plain_id("id", row["id"][0]) if roster.system == "canvas" else ""
    return Student(tuple(dict.fromkeys(ids + logins)), " ".join(name.split()), canvas_id)


def _plain_id(column: str, cell: str, is_moodle: bool = False) -> str:
    moodle = re.fullmatch(r"\D*[^\W\d_]\W*(\d+)", cell)
    if column == "identifier" and moodle and (is_moodle or cell.casefold().startswith("participant")):
        return participant(moodle[1])
    return re.sub(r"^(\d+)[.,]0+$", r"\1", cell.casefold())
