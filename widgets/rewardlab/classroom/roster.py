"""A class list, as typed by hand or exported from Canvas or Moodle."""

import re
import unicodedata
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from rewardlab.classroom.course import CourseError
from rewardlab.spreadsheets import readings

IDS = ["studentid", "sisuserid", "idnumber", "studentnumber", "id", "username", "sisloginid", "email", "emailaddress"]
IDS += ["identifier", "otherid"]
NAMES = [("name",), ("fullname",), ("studentname",), ("student",), ("firstname", "lastname"), ("firstname", "surname")]


@dataclass(frozen=True)
class Student:
    """`ids` holds every id in the student's row. The first is the one in the grades."""

    ids: tuple[str, ...]
    name: str

    @cached_property
    def keys(self) -> set[str]:
        """What a file's name might call this student: an id, or the name with its words in any rotation."""
        words = self.name.replace(",", " ").split()
        return {*self.ids, *(letters("".join(words[k:] + words[:k])) for k in range(len(words)))}


def letters(text: str) -> str:
    """`text` without case, accents, spaces or punctuation."""
    return re.sub(r"[\W_]", "", unicodedata.normalize("NFKD", text)).casefold()


def read_roster(path: Path) -> list[Student]:
    for rows in readings(path):
        for start, row in enumerate(rows):
            header = list(map(letters, row))
            if set(header) & set(IDS):
                return _students(path, [dict(zip(header, row, strict=False)) for row in rows[start + 1 :]], header)
    raise CourseError(f"{path} has no header with a column of ids. Call one 'id', 'student id', 'username' or 'email'.")


def participant(number: str) -> str:
    """Moodle numbers those who hand in. Such a number must not be taken for a student id."""
    return f"participant-{number}"


def _ids(row: dict[str, str]) -> tuple[str, ...]:
    if moodle := re.fullmatch(r"participant (\d+)", row.get("identifier", ""), re.IGNORECASE):
        row = row | {"identifier": participant(moodle[1])}
    filled = [row[column] for column in IDS if letters(row.get(column, ""))]  # a dash or a ruled line is no id
    ids = [re.sub(r"^(\d+)\.0$", r"\1", cell.casefold()) for cell in filled]
    return tuple(dict.fromkeys(ids + [address.partition("@")[0] for address in ids if "@" in address[1:]]))


def _students(path: Path, rows: list[dict[str, str]], header: list[str]) -> list[Student]:
    name_parts = next((parts for parts in NAMES if set(parts) <= set(header)), ())
    students: dict[str, Student] = {}
    for row in rows:
        ids = _ids(row)
        name = " ".join(row.get(part, "") for part in name_parts).strip()
        if not ids and letters(name) not in ("", "pointspossible"):
            raise CourseError(f"In {path}, {name} has no id.")
        if ids and re.fullmatch(r"\d[.,]\d+e\+\d+", ids[0]):
            raise CourseError(
                f"In {path}, the id {ids[0]} has been rounded. Format that column as text, and save again."
            )
        if ids and students.setdefault(ids[0], Student(ids, name)).name != name:
            raise CourseError(f"In {path}, both {students[ids[0]].name} and {name} have the id {ids[0]}.")
    return list(students.values())
