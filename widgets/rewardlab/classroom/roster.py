"""A class list, as typed by hand or exported from Canvas or Moodle."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from rewardlab.classroom.course import CourseError
from rewardlab.classroom.headings import ID_HEADINGS, NAME_HEADINGS, find_header, letters, plausibility, system_of
from rewardlab.spreadsheets import SEPARATORS, Line, Reading, readings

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

    @property
    def main_id(self) -> str:
        """The id in the grades."""
        return self.ids[0]

    @property
    def words(self) -> list[str]:
        """The words of the name."""
        return self.name.replace(",", " ").split()

    @cached_property
    def keys(self) -> set[str]:
        """What a file's name might call this student: an id, or the name with its words in any rotation."""
        keys = set(self.ids)
        for start in range(len(self.words)):
            rotated = self.words[start:] + self.words[:start]
            keys.add(letters("".join(rotated)))
        return keys


class Roster(list[Student]):
    """The students, with the table that they came from, for writing grades back into it.

    `system` is "canvas", "moodle" or nothing. `header` is as it was saved, and `headings` is what its cells mean, in
    the form that `letters` gives. `lines` are all those under it, and `rows` pairs each student with their own.
    """

    def __init__(self, header: list[str], headings: list[str], lines: list[Line]) -> None:
        super().__init__()
        self.system = system_of(headings)
        self.header = header
        self.headings = headings
        self.lines = lines
        self.rows: list[tuple[Student, Line]] = []

    def cells(self, line: Line, heading: str) -> list[str]:
        """A line's cells under a heading, which the header may have more than once."""
        return [line.cell(column) for column, found in enumerate(self.headings) if found == heading]

    def cell(self, line: Line, heading: str) -> str:
        """A line's first cell under a heading. It is empty if there is no such column."""
        if heading not in self.headings:
            return ""
        return line.cell(self.headings.index(heading))


def read_roster(path: Path) -> Roster:
    """The students in a CSV file. A line that cannot be read for certain is an error, and is never skipped."""
    try:
        reading = max(readings(path), key=plausibility)
        reading.require_closed_quotes()
    except ValueError as error:
        raise CourseError(str(error)) from None
    header, headings = find_header(reading)
    roster = Roster(header.cells, headings, _lines_under(header, reading))
    roster.rows = _students_and_lines(reading, roster)
    roster.extend(student for student, _ in roster.rows)
    _check_numbered_ids(reading, header, roster)
    _check_for_changed_worksheet(path, roster)
    return roster


def _lines_under(header: Line, reading: Reading) -> list[Line]:
    """The lines after the header, less any that repeat it, as happens where two lists were joined."""
    headings = list(map(letters, header.cells))
    below = [line for line in reading.lines if line.number > header.number]
    return [line for line in below if list(map(letters, line.cells)) != headings]


def _students_and_lines(reading: Reading, roster: Roster) -> list[tuple[Student, Line]]:
    """Each student with their first line. One who is listed twice has the ids from both lines."""
    found: dict[str, tuple[Student, Line]] = {}
    for line in roster.lines:
        student = _student(reading, roster, line)
        if student is None:
            continue
        earlier, first_line = found.get(student.main_id, (student, line))
        if earlier.name != student.name:
            raise CourseError(
                f"In {reading.path}, both {earlier.name} (line {first_line.number}) and {student.name} "
                f"(line {line.number}) have the id {student.main_id}."
            )
        all_ids = _each_once(earlier.ids + student.ids)
        found[student.main_id] = (replace(earlier, ids=all_ids), first_line)
    return list(found.values())


def _each_once(ids: Iterable[str]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(ids))


def _check_numbered_ids(reading: Reading, header: Line, roster: Roster) -> None:
    """Where the ids are numbers, they show up a line whose cells have moved, and students above the header."""
    lines = {student.main_id: line for student, line in roster.rows}
    numbered = [main_id for main_id, line in lines.items() if main_id.isdigit() and main_id in line.cells]
    if not numbered or len(numbered) < len(lines) / 2:
        return
    example = numbered[0]
    column = lines[example].cells.index(example)

    def is_an_id(cell: str) -> bool:
        return cell.isdigit() and len(cell) == len(example)

    for main_id, line in lines.items():
        if line.cell(column).casefold() == main_id and not is_an_id(main_id) and is_an_id(line.cell(column + 1)):
            raise CourseError(
                f"In {reading.path}, line {line.number} has the id {line.cell(column)!r}, and a likelier one in the "
                f"next cell. {_advice_on_quotes(reading)}"
            )
    above = [line for line in reading.lines if line.number < header.number and is_an_id(line.cell(column))]
    if len(above) > 1:  # one may be a title, such as the year
        raise CourseError(
            f"In {reading.path}, line {above[0].number} looks like a student, but the header is on line "
            f"{header.number}. Move the header to the top."
        )


def _check_for_changed_worksheet(path: Path, roster: Roster) -> None:
    """Refuse a table that has Moodle's numbers as most of its ids, but was not recognised as Moodle's."""
    with_moodle_ids = [student for student in roster if MOODLE_ID.fullmatch(student.main_id)]
    if not roster.system and len(with_moodle_ids) > len(roster) / 2:
        raise CourseError(
            f"{path} seems to be a Moodle worksheet whose columns or rows have been changed, so that it is not clear "
            "which column is which. Download it again, and use it as it is."
        )


def _advice_on_quotes(reading: Reading) -> str:
    return f"If a name holds {reading.separator!r}, put it in quotes."


def participant(number: str) -> str:
    """Moodle numbers those who hand in. Such a number must not be taken for a student id."""
    return f"participant-{number}"


def participant_number(ids: Iterable[str]) -> str | None:
    """Moodle's number, from the first of these ids that `participant` made."""
    for student_id in ids:
        found = re.fullmatch(r"participant-(\d+)", student_id)
        if found:
            return found[1]
    return None


class _IdCell(NamedTuple):
    heading: str
    text: str


def _student(reading: Reading, roster: Roster, line: Line) -> Student | None:
    """The student on a line, or None for a line such as Canvas's "Points Possible"."""
    place = f"In {reading.path}, line {line.number}"
    surplus = line.cells[len(roster.header) :]
    if any(surplus):
        raise CourseError(
            f"{place} has {len(line.cells)} cells, and the header has {len(roster.header)}. "
            f"{_advice_on_quotes(reading)}"
        )

    name = _name(roster, line)
    id_cells = _id_cells(roster, line)
    if not id_cells:
        who = line.text.strip() if name is None else name
        if letters(who) in ("", "pointspossible"):
            return None
        raise CourseError(f"{place}, {who} has no id.")
    _check_separation(id_cells[0].text, reading, line, place)

    ids = _ids(id_cells, is_moodle=roster.system == "moodle")
    if re.fullmatch(r"\d[.,]\d+e\+\d+", ids[0]):
        raise CourseError(f"{place}, the id {ids[0]} has been rounded. Format that column as text, and save again.")
    canvas_id = _plain_id(roster.cell(line, "id")) if roster.system == "canvas" else ""
    words = (name or "").split()
    return Student(ids, " ".join(words), canvas_id)


def _name(roster: Roster, line: Line) -> str | None:
    """The name on a line, or None if the table has no column of names."""
    for headings in NAME_HEADINGS:
        if all(heading in roster.headings for heading in headings):
            parts = [roster.cell(line, heading) for heading in headings]
            return " ".join(parts).strip()
    return None


def _id_cells(roster: Roster, line: Line) -> list[_IdCell]:
    """The cells that hold an id, with the main one first."""
    found = []
    for heading in ID_HEADINGS:
        for text in roster.cells(line, heading):
            if letters(text):  # a dash is no id
                found.append(_IdCell(heading, text))
    return found


def _check_separation(main_id: str, reading: Reading, line: Line, place: str) -> None:
    """Refuse an id which shows that its line was cut into cells at the wrong places."""
    holds_a_separator = any(mark in main_id for mark in f"{SEPARATORS}\n")
    has_a_decimal_comma = re.match(r"\d+,\d+(e\+\d+)?$", main_id, re.IGNORECASE)
    if holds_a_separator and not has_a_decimal_comma:
        raise CourseError(f"{place} has the id {main_id!r}. Separate its cells by {reading.separator!r}.")

    # In "Lee, Ann,1001", only the comma inside the name has a space after it.
    could_be_a_name = not re.search(r"[\d@]", main_id)
    if could_be_a_name and re.search(rf", +{re.escape(main_id)},\S", line.text):
        raise CourseError(
            f"{place} has the id {main_id!r}, which looks like the rest of a name. {_advice_on_quotes(reading)}"
        )


def _ids(id_cells: list[_IdCell], is_moodle: bool) -> tuple[str, ...]:
    """Every id in these cells. The part of an email address before the @ is one too."""
    main, *others = id_cells
    ids = [_read_id(main, is_moodle)]
    for heading, text in others:
        for part in re.split(r"[,;]\s*(?=\S+@)", text):  # such a cell may list several addresses
            ids.append(_read_id(_IdCell(heading, part), is_moodle))
    logins = [address.partition("@")[0] for address in ids if "@" in address[1:]]
    return _each_once(ids + logins)


def _read_id(cell: _IdCell, is_moodle: bool) -> str:
    word_and_number = re.fullmatch(r"\D*[^\W\d_]\W*(\d+)", cell.text)
    is_from_moodle = is_moodle or cell.text.casefold().startswith("participant")
    if cell.heading == "identifier" and word_and_number and is_from_moodle:
        return participant(word_and_number[1])
    return _plain_id(cell.text)


def _plain_id(text: str) -> str:
    """An id in lower case, without the ".0" that a spreadsheet may add to a number."""
    return re.sub(r"^(\d+)[.,]0+$", r"\1", text.casefold())
