"""An assignment as it was released: everything on the instructor's side that a mark depends on."""

import copy
import filecmp
from functools import cache
from pathlib import Path
from typing import Any

from nbformat import NotebookNode
from nbgrader import utils

from rewardlab.classroom.course import AUTOTEST, Course, CourseError, has_autotests, prose_of
from rewardlab.classroom.storage import digest, load

MAX_DATA = 500 * 10**6


def grade_id(cell: NotebookNode) -> Any:
    return cell.metadata.get("nbgrader", {}).get("grade_id")


def is_automatic(cell: NotebookNode) -> bool:
    return bool(utils.is_grade(cell) and cell.cell_type == "code" and not utils.is_solution(cell))


class Assignment:
    """`release` is what the students saw, and `full` is the same cells with the hidden tests in them.

    `points` has each question's worth, in order, and `files` the data that lie beside the source, by relative name.
    `places` has a name for each cell: its id, or else its position.
    `prose` is the text cells of this release and of earlier ones, by which a student's notebook is recognised.
    """

    def __init__(self, course: Course, name: str) -> None:
        self.name, self.seeds = name, course.hidden_seeds(name)
        self.release = course.notebook("release", name)
        source = course.notebook("source", name)
        self.full = _as_released(course, name, source, self.release)
        self.places: list[str] = [grade_id(cell) or f"cell {i}" for i, cell in enumerate(self.release.cells)]
        self.points: dict[str, float] = {
            grade_id(cell): float(cell.metadata.nbgrader.points)
            for cell in self.release.cells
            if utils.is_grade(cell) or utils.is_task(cell)
        }
        self.files = _data_files(course.folder / "source" / name)
        if has_autotests(source):
            _require_released_data(course, name, self.files)
        self.prose = set(load(course.kept(name, "prose.json"), [])) | prose_of(self.release)
        cells = [(cell.cell_type, cell.source, grade_id(cell)) for cell in [*self.full, *self.release.cells]]
        data = {relative: digest(file.read_bytes()) for relative, file in self.files.items()}
        self.stamp = digest([cells, data, self.seeds, _package_stamp()])

    @property
    def title(self) -> str:
        """The notebook's first heading, up to any colon."""
        first = self.release.cells[0].source if self.release.cells else ""
        return str(first.partition("\n")[0].lstrip("# ").partition(":")[0]) if first.startswith("#") else self.name

    def places_around(self, question: str) -> list[str | None]:
        """The cells from the question before this one, up to the next answer. None is the top of the notebook."""
        cells, here = self.release.cells, self.places.index(question)
        first = max((i for i in range(here) if utils.is_grade(cells[i])), default=-1)
        end = next((i for i in range(here + 1, len(cells)) if utils.is_solution(cells[i])), len(cells))
        return [None, *self.places][first + 1 : end + 1]

    @property
    def answer_types(self) -> dict[str, str]:
        """The type of each answer cell, by its id."""
        return {grade_id(cell): cell.cell_type for cell in self.release.cells if utils.is_solution(cell)}

    def answers_behind(self, question: str) -> list[str]:
        """The answer cells that a question marks: itself, or those since the question before, or for a task, all."""
        since: list[str] = []
        for cell in self.release.cells:
            if utils.is_solution(cell):
                since.append(grade_id(cell))
            if grade_id(cell) == question:
                if utils.is_solution(cell):
                    return [question]
                return since if since and is_automatic(cell) else list(self.answer_types)
            if utils.is_grade(cell):
                since = []
        return []


def _as_released(course: Course, name: str, source: NotebookNode, release: NotebookNode) -> list[NotebookNode]:
    """The source's cells, as nbgrader stored them at the release. Only there are `### AUTOTEST` lines real tests."""
    cells = copy.deepcopy(source.cells)
    again = f"Release it again: rewardlab course release {course.folder} {name}"
    if list(map(grade_id, cells)) != list(map(grade_id, release.cells)):
        raise CourseError(f"The cells of {name} have changed since its release. Put them back, or else: {again}")
    with course.gradebook() as book:
        stored = {cell.name: cell.source for cell in book.find_notebook(name, name).source_cells}
    for cell, shown in zip(cells, release.cells, strict=True):
        points = [each.metadata.get("nbgrader", {}).get("points") for each in (cell, shown)]
        has_changed = points[0] != points[1]
        if utils.is_solution(cell):
            cell.source = shown.source  # the model answer plays no part in a mark
        elif cell.cell_type == "code":
            released = stored.get(grade_id(cell), shown.source)
            has_changed |= not _became(cell.source, released)
            cell.source = released
        if has_changed:
            raise CourseError(f"The cell {grade_id(cell) or ''!r} of {name} has changed since its release. {again}")
    return list(cells)


def _require_released_data(course: Course, name: str, files: dict[str, Path]) -> None:
    """`### AUTOTEST` works out its expected values at the release, from the data as they then were."""
    for relative, file in files.items():
        released = course.folder / "release" / name / relative
        if not released.is_file() or not filecmp.cmp(file, released, shallow=False):
            raise CourseError(
                f"{relative} has changed since the release of {name}, and its AUTOTEST lines may depend on it. "
                f"Release it again: rewardlab course release {course.folder} {name}"
            )


def _lines(code: str) -> list[str]:
    return [line.rstrip() for line in code.strip().splitlines() if line.strip()]


def _became(source: str, released: str) -> bool:
    """Whether releasing `source` could have given `released`."""
    if AUTOTEST not in source:
        return _lines(source) == _lines(released)
    for line in source.splitlines():
        parts = line.partition(AUTOTEST)[2].split(";") if AUTOTEST in line and line.lstrip().startswith("#") else [line]
        if not all(part.strip() in released for part in parts):
            return False
    return True


def _data_files(folder: Path) -> dict[str, Path]:
    """What nbgrader hands out beside the notebook, less any hidden file."""
    found = {}
    for file in sorted(folder.rglob("*")):
        parts = file.relative_to(folder).parts
        is_hidden = any(part.startswith(".") or part in ("__pycache__", "feedback") for part in parts)
        if file.is_file() and file.suffix not in (".ipynb", ".pyc") and not is_hidden:
            found["/".join(parts)] = file
    if sum(file.stat().st_size for file in found.values()) > MAX_DATA:
        raise CourseError(f"The files in {folder} come to more than {MAX_DATA // 10**6} MB, which is the limit.")
    return found


@cache
def _package_stamp() -> str:
    """The checks are in this package, so another version of it may give other marks."""
    package = Path(__file__).resolve().parents[1]
    return digest(b"".join(file.read_bytes() for file in sorted(package.rglob("*.py"))))
