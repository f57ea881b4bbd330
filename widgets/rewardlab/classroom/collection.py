"""From a folder or a zip to the files that were handed in, each with its student or the reason why there is none.

An archive is read in memory and never unpacked, so no entry can land anywhere.
"""

import json
import re
import time
import zipfile
import zlib
from collections import Counter
from collections.abc import Callable, Container, Sequence
from functools import partial
from pathlib import Path, PurePosixPath
from typing import Any, NamedTuple

import nbformat
from nbgrader import utils

from rewardlab.classroom.course import CourseError
from rewardlab.classroom.identities import identify
from rewardlab.classroom.ledger import merge
from rewardlab.classroom.roster import Student, participant
from rewardlab.classroom.submission import Owner, Submission, SubmittedCell

MAX_FILES = 10_000
"""The most files in a batch. No class hands in more, so a larger batch is probably the wrong folder."""

MAX_TOTAL = 2 * 10**9
"""The most bytes in a batch once it is unpacked, since a small zip can hold a great deal."""

MAX_NOTEBOOK = 30 * 10**6
"""The most bytes in one notebook, which is read into memory whole. Only stored outputs make one so large."""

FIRST_ZIP_YEAR = 1980
"""The earliest year that a zip can hold. Some programs give it to every entry, so it tells nothing."""

MOODLE = re.compile(r"(?P<name>[^/]*?)_(?P<number>\d+)_assignsubmission_")
"""The start of a name such as "Ann Lee_7_assignsubmission_file"."""

CANVAS = re.compile(
    r"(?P<name>[^_]+(?:_[^\W\d_]+)*?)_(?:late_)?(?P<id>\d+)_(?:(?P<upload>\d+)_.*|(?:link|text)\.html)", re.IGNORECASE
)
"""A name such as "leeann_LATE_501_9001_ps1.ipynb" or "leeann_501_link.html"."""

CLUTTER = re.compile(r"(^|/)(\.[^./]|__MACOSX|Thumbs\.db|desktop\.ini)")
"""Hidden files, and others that an operating system adds."""

UNREADABLE = (ValueError, KeyError, TypeError, AttributeError, RuntimeError, OSError, zipfile.BadZipFile, zlib.error)
"""The errors that a damaged notebook, or a damaged entry of a zip, can cause."""


class _File(NamedTuple):
    size: int
    date: float
    read: Callable[[], bytes]


def collect(
    path: Path, assignment: str, roster: Sequence[Student] | None, earlier: Sequence[Submission] = ()
) -> list[Submission]:
    """The files in `path`, and the `earlier` ones that still count. One that cannot be graded has a problem."""
    origin = str(path.resolve())
    if path.is_dir():
        batch = _submissions(_files_in_folder(path), origin, assignment)
    elif zipfile.is_zipfile(path):
        with zipfile.ZipFile(path) as archive:
            batch = _submissions(_files_in_archive(archive), origin, assignment)
    else:
        raise CourseError(f"{path} is neither a folder nor a zip file.")
    everything = merge(earlier, batch, is_folder=path.is_dir())
    identify(everything, roster, origin)
    return everything


def _files_in_folder(folder: Path) -> dict[str, _File]:
    files = {}
    for file in sorted(folder.rglob("*")):
        if file.is_file() and not file.is_symlink():
            status = file.stat()
            files[file.relative_to(folder).as_posix()] = _File(status.st_size, status.st_mtime, file.read_bytes)
    return files


def _files_in_archive(archive: zipfile.ZipFile) -> dict[str, _File]:
    files = {}
    for entry in archive.infolist():
        if not entry.is_dir():
            files[entry.filename] = _File(entry.file_size, _date(entry), partial(archive.read, entry))
    return files


def _date(entry: zipfile.ZipInfo) -> float:
    year = entry.date_time[0]
    if year <= FIRST_ZIP_YEAR:
        return 0
    return time.mktime((*entry.date_time, 0, 0, -1))


def _submissions(files: dict[str, _File], origin: str, assignment: str) -> list[Submission]:
    """Every notebook, and one other file for each student who handed in no notebook."""
    if len(files) > MAX_FILES or sum(file.size for file in files.values()) > MAX_TOTAL:
        raise CourseError(
            f"The submissions may have {MAX_FILES:,} files and {MAX_TOTAL // 10**9} GB, and these have more."
        )
    names = [name for name in files if not CLUTTER.search(name)]
    if not names:
        raise CourseError("There are no submissions there.")
    shared = _shared_folders([name for name in names if _is_a_notebook(name)])
    found = [Submission(name, origin, owner_of(name, assignment, shared), date=files[name].date) for name in names]

    notebooks = [submission for submission in found if _is_a_notebook(submission.file)]
    for submission in notebooks:
        _read(submission, files[submission.file])

    with_a_notebook = {submission.owner.id for submission in notebooks}
    others = {}
    for submission in found:
        if submission.owner.id not in with_a_notebook:
            submission.fault = _why_no_notebook(submission.file)
            others[submission.owner.id] = submission
    return notebooks + list(others.values())


def _is_a_notebook(file: str) -> bool:
    """A browser may add to the name, as in "ps1.ipynb.json"."""
    return ".ipynb" in file.lower()


def _why_no_notebook(file: str) -> str:
    if file.endswith(("_link.html", "_text.html", "onlinetext.html")):
        return "it is a link or typed text, and not a notebook"
    return "it is not a notebook"


def _shared_folders(notebooks: Sequence[str]) -> set[str]:
    """The folders that hold all of several notebooks."""
    if len(notebooks) < 2:
        return set()
    counts: Counter[str] = Counter()
    for name in notebooks:
        counts.update(set(path_in_batch(name).parts[:-1]))
    return {folder for folder, count in counts.items() if count == len(notebooks)}


def path_in_batch(file: str) -> PurePosixPath:
    """A file's name as a path. A zip from Windows may have backslashes in it."""
    return PurePosixPath(file.replace("\\", "/"))


def owner_of(file: str, assignment: str, shared: Container[str] = ()) -> Owner:
    """What the file's name tells. A `shared` folder holds the whole class's files, and is nobody's."""
    path = path_in_batch(file)
    for part in path.parts:
        moodle = MOODLE.match(part)
        if moodle:
            return Owner(participant(moodle["number"]), moodle["name"], "moodle")

    canvas = CANVAS.fullmatch(path.name)
    if canvas and canvas["name"] != "anon":
        return Owner(canvas["id"], canvas["name"], "canvas", int(canvas["upload"] or 0))

    stem = _personal_part(path.name, assignment)
    folders = [part for part in path.parts[:-1] if part not in (assignment, "..", "/")]
    if not folders or (stem and folders[-1] in shared):
        return Owner(stem.casefold())
    return Owner(folders[-1].casefold())


def _personal_part(file_name: str, assignment: str) -> str:
    """The name without its extension, the assignment's name, or a copy's number: "ann" from "ps1_ann (2).ipynb"."""
    extension = r"\.ipynb.*|\.\w+$"
    copy_number = r"\(\d+\)"
    assignment_name = rf"{re.escape(assignment)}(?![a-z0-9])"
    impersonal = rf"{extension}|[ _-]*({copy_number}|{assignment_name})[ _-]*"
    return re.sub(impersonal, "", file_name, flags=re.IGNORECASE)


def _read(submission: Submission, file: _File) -> None:
    """Fill in the submission's cells, or else its fault."""
    if file.size > MAX_NOTEBOOK:
        submission.fault = f"it is larger than {MAX_NOTEBOOK // 10**6} MB: clear its outputs"
        return
    try:
        for cell in json.loads(file.read())["cells"]:
            cell_id = cell.get("metadata", {}).get("nbgrader", {}).get("grade_id")
            if cell_id:
                cell_id = str(cell_id)
            submission.cells.append(SubmittedCell(str(cell["cell_type"]), "".join(cell["source"]), cell_id))
            if cell_id and _is_untouched(cell):
                submission.untouched.append(cell_id)
        json.dumps(submission.cells, ensure_ascii=False).encode()  # this fails if any text is not valid Unicode
    except UNREADABLE as error:
        submission.cells = []
        submission.fault = f"it cannot be read as a notebook ({type(error).__name__}: {error})"


def _is_untouched(cell: Any) -> bool:
    """A cell carries the checksum of the text that was handed out, whichever release that was."""
    node = nbformat.from_dict({**cell, "source": "".join(cell["source"]), "outputs": []})
    try:
        return bool(utils.compute_checksum(node) == node.metadata.nbgrader.checksum)
    except UNREADABLE:
        return False
