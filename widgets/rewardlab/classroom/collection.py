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
from contextlib import suppress
from functools import partial
from pathlib import Path, PurePosixPath
from typing import Any, NamedTuple

import nbformat
from nbgrader import utils

from rewardlab.classroom.course import CourseError
from rewardlab.classroom.identities import identify
from rewardlab.classroom.ledger import merge
from rewardlab.classroom.roster import Student, participant
from rewardlab.classroom.submission import Owner, Submission

MAX_FILES, MAX_TOTAL, MAX_NOTEBOOK = 10_000, 2 * 10**9, 30 * 10**6
MOODLE = re.compile(r"(?P<name>[^/]*?)_(?P<number>\d+)_assignsubmission_")
CANVAS = re.compile(
    r"(?P<name>[^_]+(?:_[^\W\d_]+)*?)_(?:late_)?(?P<id>\d+)_(?:(?P<upload>\d+)_.*|(?:link|text)\.html)", re.IGNORECASE
)
CLUTTER = re.compile(r"(^|/)(\.[^./]|__MACOSX|Thumbs\.db|desktop\.ini)")
UNREADABLE = (ValueError, KeyError, TypeError, AttributeError, RuntimeError, OSError, zipfile.BadZipFile, zlib.error)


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
        found = [file for file in sorted(path.rglob("*")) if file.is_file() and not file.is_symlink()]
        files = {
            file.relative_to(path).as_posix(): _File(file.stat().st_size, file.stat().st_mtime, file.read_bytes)
            for file in found
        }
        batch = _submissions(files, origin, assignment)
    elif zipfile.is_zipfile(path):
        with zipfile.ZipFile(path) as archive:
            entries = [entry for entry in archive.infolist() if not entry.is_dir()]
            files = {
                entry.filename: _File(entry.file_size, _date(entry), partial(archive.read, entry)) for entry in entries
            }
            batch = _submissions(files, origin, assignment)
    else:
        raise CourseError(f"{path} is neither a folder nor a zip file.")
    everything = merge(earlier, batch, is_folder=path.is_dir())
    identify(everything, roster, origin)
    return everything


def _date(entry: zipfile.ZipInfo) -> float:
    """Some programs give every entry the first date that a zip can hold, which tells nothing."""
    return time.mktime((*entry.date_time, 0, 0, -1)) if entry.date_time[0] > 1980 else 0


def _submissions(files: dict[str, _File], origin: str, assignment: str) -> list[Submission]:
    if len(files) > MAX_FILES or sum(file.size for file in files.values()) > MAX_TOTAL:
        raise CourseError(
            f"The submissions may have {MAX_FILES:,} files and {MAX_TOTAL // 10**9} GB, and these have more."
        )
    names = [name for name in files if not CLUTTER.search(name)]
    if not names:
        raise CourseError("There are no submissions there.")
    notebooks = [name for name in names if ".ipynb" in name.lower()]
    folders = Counter(part for name in notebooks for part in set(_path(name).parts[:-1]))
    shared = {folder for folder, count in folders.items() if count == len(notebooks) > 1}
    found = {
        name: Submission(name, origin, owner_of(name, assignment, shared), date=files[name].date) for name in names
    }
    for name in notebooks:
        _read(found[name], files[name])

    with_a_notebook = {found[name].owner.id for name in notebooks}
    others = {each.owner.id: each for each in found.values() if each.owner.id not in with_a_notebook}
    for each in others.values():
        is_entry = each.file.endswith(("_link.html", "_text.html", "onlinetext.html"))
        each.fault = "it is a link or typed text, and not a notebook" if is_entry else "it is not a notebook"
    return [found[name] for name in notebooks] + list(others.values())


def _path(file: str) -> PurePosixPath:
    return PurePosixPath(file.replace("\\", "/"))


def owner_of(file: str, assignment: str, shared: Container[str] = ()) -> Owner:
    """What the file's name tells. A `shared` folder holds the whole class's files, and is nobody's."""
    path = _path(file)
    for part in path.parts:
        if moodle := MOODLE.match(part):
            return Owner(participant(moodle["number"]), moodle["name"], "moodle")
    canvas = CANVAS.fullmatch(path.name)
    if canvas and canvas["name"] != "anon":
        return Owner(canvas["id"], canvas["name"], "canvas", int(canvas["upload"] or 0))
    stem = re.sub(rf"(?i)\.ipynb.*|\.\w+$|[ _-]*(\(\d+\)|{re.escape(assignment)}(?![a-z0-9]))[ _-]*", "", path.name)
    folders = [part for part in path.parts[:-1] if part not in (assignment, "..", "/")]
    is_in_own_folder = folders and not (folders[-1] in shared and stem)
    return Owner((folders[-1] if is_in_own_folder else stem).casefold())


def _read(submission: Submission, file: _File) -> None:
    if file.size > MAX_NOTEBOOK:
        submission.fault = f"it is larger than {MAX_NOTEBOOK // 10**6} MB: clear its outputs"
        return
    try:
        for cell in json.loads(file.read())["cells"]:
            cell_id = cell.get("metadata", {}).get("nbgrader", {}).get("grade_id")
            submission.cells.append((str(cell["cell_type"]), "".join(cell["source"]), cell_id and str(cell_id)))
            if cell_id and _is_untouched(cell):
                submission.untouched.append(str(cell_id))
        json.dumps(submission.cells, ensure_ascii=False).encode()
    except UNREADABLE as error:
        submission.cells, submission.fault = [], f"it cannot be read as a notebook ({type(error).__name__}: {error})"


def _is_untouched(cell: Any) -> bool:
    """A cell carries the checksum of the text that was handed out, whichever release that was."""
    node = nbformat.from_dict({**cell, "source": "".join(cell["source"]), "outputs": []})
    with suppress(*UNREADABLE):
        return bool(utils.compute_checksum(node) == node.metadata.nbgrader.checksum)
    return False
