"""From a folder or a zip of submissions to one notebook a student, or the reason why there is none.

An archive is read in memory and never unpacked, so no entry can land anywhere.
"""

import json
import re
import zipfile
import zlib
from collections import Counter
from collections.abc import Callable, Container, Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path, PurePosixPath
from typing import Any

from rewardlab.classroom.course import CourseError
from rewardlab.classroom.roster import Student, letters, participant
from rewardlab.classroom.sheets.sheet import PLACEHOLDER

MAX_FILES, MAX_TOTAL, MAX_NOTEBOOK = 10_000, 2 * 10**9, 30 * 10**6
MOODLE = re.compile(r"(?P<name>[^/]+?)_(?P<number>\d+)_assignsubmission_")
CANVAS = re.compile(r"(?P<name>[^_/]+)_(?:late_)?(?P<id>\d+)_\d+_[^/]*$", re.IGNORECASE)
TYPED_ID = re.compile(r"""^STUDENT\s*=\s*(?:["'](.*?)["']|(\d+))""", re.MULTILINE)
USABLE_ID = re.compile(r"\w[\w.@+-]{0,99}")


@dataclass
class Submission:
    """`cells` holds (type, source, nbgrader's id or None). `instance` is the id that picks the student's problems.

    A `problem` stops it from being graded, and a `note` does not.
    """

    file: str
    student: str = ""
    name: str = ""
    instance: str = ""
    cells: list[tuple[str, str, str | None]] = field(default_factory=list)
    problem: str = ""
    note: str = ""


def collect(path: Path, assignment: str, roster: Sequence[Student] | None) -> list[Submission]:
    """Every submission in `path`. One that cannot be graded has a `problem`."""
    if path.is_dir():
        found = [file for file in sorted(path.rglob("*")) if file.is_file() and not file.is_symlink()]
        files = {file.relative_to(path).as_posix(): (file.stat().st_size, file.read_bytes) for file in found}
        return _submissions(files, assignment, roster)
    if not zipfile.is_zipfile(path):
        raise CourseError(f"{path} is neither a folder nor a zip file.")
    with zipfile.ZipFile(path) as archive:
        entries = [entry for entry in archive.infolist() if not entry.is_dir()]
        unpacked = {entry.filename: (entry.file_size, partial(archive.read, entry)) for entry in entries}
        return _submissions(dict(unpacked), assignment, roster)


def _submissions(
    files: dict[str, tuple[int, Callable[[], bytes]]], assignment: str, roster: Sequence[Student] | None
) -> list[Submission]:
    if len(files) > MAX_FILES or sum(size for size, _ in files.values()) > MAX_TOTAL:
        raise CourseError(
            f"The submissions may have {MAX_FILES:,} files and {MAX_TOTAL // 10**9} GB, and these have more."
        )
    names = [name for name in files if not re.search(r"(^|/)(\.[^./]|__MACOSX|Thumbs\.db|desktop\.ini)", name)]
    if not names:
        raise CourseError("There are no submissions there.")
    notebooks = [name for name in names if ".ipynb" in name.lower()]
    folders = Counter(part for name in notebooks for part in set(_path(name).parts[:-1]))
    shared = {folder for folder, count in folders.items() if count == len(notebooks) > 1}
    owners = {name: _owner(name, assignment, shared) for name in names}
    submissions = [_read(Submission(name), *files[name]) for name in notebooks]
    with_a_notebook = {owners[name] for name in notebooks}
    others = {owners[name]: name for name in names if owners[name] not in with_a_notebook}
    submissions += [Submission(name, problem="it is not a notebook") for name in others.values()]
    for submission in submissions:
        _identify(submission, owners[submission.file], roster)
    counts = Counter(submission.student for submission in submissions)
    for submission in (s for s in submissions if s.student and counts[s.student] > 1):
        submission.problem = f"there are {counts[submission.student]} files for this student: remove all but one"
    return submissions


def _path(file: str) -> PurePosixPath:
    return PurePosixPath(file.replace("\\", "/"))


def _owner(file: str, assignment: str, shared: Container[str]) -> tuple[str, str]:
    """(id, name) as far as the file's name tells. A `shared` folder holds the whole class's files, and is nobody's."""
    path = _path(file)
    if found := next(filter(None, map(MOODLE.match, path.parts)), None):
        return participant(found["number"]), found["name"]
    if found := CANVAS.match(path.name):
        return found["id"], found["name"]
    stem = re.sub(rf"(?i)\.ipynb.*|\.\w+$|[ _-]*(\(\d+\)|{re.escape(assignment)}(?![a-z0-9]))[ _-]*", "", path.name)
    folders = [part for part in path.parts[:-1] if part not in (assignment, "..", "/")]
    return (folders[-1] if folders and not (folders[-1] in shared and stem) else stem).casefold(), ""


def _read(submission: Submission, size: int, read: Callable[[], bytes]) -> Submission:
    if size > MAX_NOTEBOOK:
        submission.problem = f"it is larger than {MAX_NOTEBOOK // 10**6} MB: clear its outputs"
        return submission
    try:
        cells: list[Any] = json.loads(read())["cells"]
        ids = [cell.get("metadata", {}).get("nbgrader", {}).get("grade_id") for cell in cells]
        submission.cells = [
            (cell["cell_type"], "".join(cell["source"]), i and str(i)) for cell, i in zip(cells, ids, strict=True)
        ]
        json.dumps(submission.cells, ensure_ascii=False).encode()
    except (
        ValueError,
        KeyError,
        TypeError,
        AttributeError,
        RuntimeError,
        OSError,
        zipfile.BadZipFile,
        zlib.error,
    ) as error:
        submission.cells, submission.problem = [], f"it cannot be read as a notebook ({type(error).__name__}: {error})"
    return submission


def _identify(submission: Submission, owner: tuple[str, str], roster: Sequence[Student] | None) -> None:
    code = [text for kind, text, _ in submission.cells if kind == "code"]
    typed = sorted(
        {(a or b).strip().casefold() for text in code for a, b in TYPED_ID.findall(text)} - {"", PLACEHOLDER}
    )
    claimed = typed[0] if len(typed) == 1 else ""
    submission.student, submission.name = claimed or owner[0] or letters(owner[1]), owner[1]
    problems = [submission.problem]
    if len(typed) > 1:
        problems.append(
            f"the notebook gives several ids, {', '.join(typed)[:80]}: keep the one that it was solved with"
        )
    if roster is not None:
        problems.append(_match(submission, owner, claimed, roster))
    if not USABLE_ID.fullmatch(submission.student):
        problems.append(
            f"there is no usable student id in the notebook or its name (found '{submission.student[:40]}')"
        )
    submission.instance, submission.problem = claimed or submission.student, next(filter(None, problems), "")
    if not typed:
        submission.note = f"no id was typed, so it was checked against the problems for '{submission.instance}'"


def _match(submission: Submission, owner: tuple[str, str], claimed: str, roster: Sequence[Student]) -> str:
    """Give `submission` its student from the roster, and say what is wrong, if anything."""
    spellings = set(map(letters, owner))
    by_file = [s for s in roster if owner[0] in s.ids] or [s for s in roster if spellings & s.keys]
    by_claim = [s for s in roster if claimed in s.ids]
    matches = [s for s in by_file if s in by_claim] or by_file or by_claim
    mend = (
        "put it in the student's row, in a column 'other id'. Do not edit the notebook, since the id picks its problems"
    )
    if len(matches) > 1:
        return f"more than one student on the roster matches '{submission.name or submission.student}'"
    if not matches:
        return f"nobody on the roster matches '{submission.student}'. If it is a slip, {mend}"
    [student] = matches
    submission.student, submission.name = student.ids[0], student.name
    if claimed and claimed not in student.ids:
        wrong = f"the notebook gives the id '{claimed}', which is not this student's ({', '.join(student.ids)})"
        return f"{wrong}, but {by_claim[0].name or 'another'}'s" if by_claim else f"{wrong}. If it is a slip, {mend}"
    return ""
