"""An assignment as it was released: everything on the instructor's side that a mark depends on."""

import copy
import filecmp
from functools import cache
from pathlib import Path
from typing import Any

from nbformat import NotebookNode
from nbgrader import utils

from rewardlab.classroom.course import AUTOTEST, PACKAGE, Course, CourseError, has_autotests, prose_of
from rewardlab.classroom.storage import digest, load

MAX_DATA = 500 * 10**6
"""The most bytes of data beside an assignment. They are copied for every run of a student's notebook."""


def grade_id(cell: NotebookNode) -> Any:
    """The id that nbgrader knows a cell by, or None."""
    return cell.metadata.get("nbgrader", {}).get("grade_id")


def is_automatic(cell: NotebookNode) -> bool:
    """Whether a cell is a test that carries automatic marks."""
    return bool(utils.is_grade(cell) and cell.cell_type == "code" and not utils.is_solution(cell))


def is_instructors_code(cell: NotebookNode) -> bool:
    """Whether a cell is code, and not an answer."""
    return cell.cell_type == "code" and not utils.is_solution(cell)


class Assignment:
    """One assignment of a course, as it was last released.

    Attributes
    ----------
    name : str
        Such as "ps1".
    seeds : list of str
        The ids of the hidden instances.
    release : notebook
        What the students saw.
    full : list of cells
        The same cells, with the hidden tests in them.
    places : list of str
        A name for each cell: its id, or else its position.
    points : dict
        Each question's points, in order.
    files : dict
        The data that lie beside the source, by relative name.
    prose : set of str
        The text cells of this release and of earlier ones, by which a student's notebook is recognised.
    stamp : str
        A fingerprint of the cells, the data, the seeds and this package.
    """

    def __init__(self, course: Course, name: str) -> None:
        self.name = name
        self.seeds = course.hidden_seeds(name)
        self.release = course.notebook("release", name)
        source = course.notebook("source", name)
        self.full = _as_released(course, name, source, self.release)
        self.places: list[str] = [grade_id(cell) or f"cell {i}" for i, cell in enumerate(self.release.cells)]

        questions = [cell for cell in self.release.cells if utils.is_grade(cell) or utils.is_task(cell)]
        self.points: dict[str, float] = {grade_id(cell): float(_points(cell)) for cell in questions}

        self.files = _data_files(course.folder / "source" / name)
        if has_autotests(source):
            _require_released_data(course, name, self.files)

        earlier_prose = load(course.kept(name, "prose.json"), [])
        self.prose = prose_of(self.release).union(earlier_prose)
        self.stamp = self._fingerprint()

    def _fingerprint(self) -> str:
        cells = [(cell.cell_type, cell.source, grade_id(cell)) for cell in [*self.full, *self.release.cells]]
        data = {relative: digest(file.read_bytes()) for relative, file in self.files.items()}
        return digest([cells, data, self.seeds, package_stamp(PACKAGE)])

    @property
    def title(self) -> str:
        """The notebook's first heading, up to any colon."""
        opening: str = self.release.cells[0].source if self.release.cells else ""
        if not opening.startswith("#"):
            return self.name
        heading = opening.partition("\n")[0].lstrip("# ")
        return heading.partition(":")[0]

    @property
    def out_of(self) -> float:
        """The points of all the questions together."""
        return sum(self.points.values())

    @property
    def answer_types(self) -> dict[str, str]:
        """The type of each answer cell, by its id."""
        return {grade_id(cell): cell.cell_type for cell in self.release.cells if utils.is_solution(cell)}

    def places_around(self, question: str) -> list[str | None]:
        """The cells from the question before this one, up to the next answer. None is the top of the notebook."""
        cells = self.release.cells
        here = self.places.index(question)
        earlier_questions = [i for i in range(here) if utils.is_grade(cells[i])]
        later_answers = [i for i in range(here + 1, len(cells)) if utils.is_solution(cells[i])]
        end = min(later_answers, default=len(cells))
        if earlier_questions:
            return list(self.places[earlier_questions[-1] : end])
        return [None, *self.places[:end]]

    def answers_behind(self, question: str) -> list[str]:
        """The answer cells that a question marks: itself, or those since the question before, or for a task, all."""
        since_last_question: list[str] = []
        for cell in self.release.cells:
            if grade_id(cell) == question:
                if utils.is_solution(cell):
                    return [question]
                if since_last_question and is_automatic(cell):
                    return since_last_question
                return list(self.answer_types)
            if utils.is_grade(cell):
                since_last_question = []
            elif utils.is_solution(cell):
                since_last_question.append(grade_id(cell))
        return []


def _points(cell: NotebookNode) -> Any:
    return cell.metadata.get("nbgrader", {}).get("points")


def _release_again(course: Course, name: str) -> str:
    return f"Release it again: rewardlab course release {course.folder} {name}"


def _as_released(course: Course, name: str, source: NotebookNode, release: NotebookNode) -> list[NotebookNode]:
    """The source's cells, as nbgrader stored them at the release. Only there are `### AUTOTEST` lines real tests."""
    cells = copy.deepcopy(source.cells)
    mend = _release_again(course, name)
    if [grade_id(cell) for cell in cells] != [grade_id(cell) for cell in release.cells]:
        raise CourseError(f"The cells of {name} have changed since its release. Put them back, or else: {mend}")
    with course.gradebook() as book:
        stored = {cell.name: cell.source for cell in book.find_notebook(name, name).source_cells}

    for cell, shown in zip(cells, release.cells, strict=True):
        released_code = stored.get(grade_id(cell), shown.source)
        has_new_code = is_instructors_code(cell) and not _could_become(cell.source, released_code)
        if has_new_code or _points(cell) != _points(shown):
            raise CourseError(f"The cell {grade_id(cell) or ''!r} of {name} has changed since its release. {mend}")
        if utils.is_solution(cell):
            cell.source = shown.source  # the model answer plays no part in a mark
        elif cell.cell_type == "code":
            cell.source = released_code
    return list(cells)


def _require_released_data(course: Course, name: str, files: dict[str, Path]) -> None:
    """`### AUTOTEST` works out its expected values at the release, from the data as they then were."""
    for relative, file in files.items():
        released = course.folder / "release" / name / relative
        if not released.is_file() or not filecmp.cmp(file, released, shallow=False):
            raise CourseError(
                f"{relative} has changed since the release of {name}, and its AUTOTEST lines may depend on it. "
                f"{_release_again(course, name)}"
            )


def _lines(code: str) -> list[str]:
    return [line.rstrip() for line in code.strip().splitlines() if line.strip()]


def _could_become(source: str, released: str) -> bool:
    """Whether releasing `source` could have given `released`."""
    if AUTOTEST not in source:
        return _lines(source) == _lines(released)
    expected = []
    for line in source.splitlines():
        if AUTOTEST in line and line.lstrip().startswith("#"):
            expressions = line.partition(AUTOTEST)[2]
            expected += expressions.split(";")
        else:
            expected.append(line)
    return all(text.strip() in released for text in expected)


def _data_files(folder: Path) -> dict[str, Path]:
    """What nbgrader hands out beside the notebook, less any hidden file."""
    found = {}
    for file in sorted(folder.rglob("*")):
        relative = file.relative_to(folder)
        is_hidden = any(part.startswith(".") or part in ("__pycache__", "feedback") for part in relative.parts)
        if file.is_file() and file.suffix not in (".ipynb", ".pyc") and not is_hidden:
            found[relative.as_posix()] = file
    if sum(file.stat().st_size for file in found.values()) > MAX_DATA:
        raise CourseError(f"The files in {folder} come to more than {MAX_DATA // 10**6} MB, which is the limit.")
    return found


@cache
def package_stamp(package: Path) -> str:
    """A fingerprint of the code in `package`. The checks are there, so another version may give other marks.

    The `.pyi` files count, because they decide which function a name such as `rl.solve` loads.
    """
    sources = [*package.rglob("*.py"), *package.rglob("*.pyi")]
    return digest({file.relative_to(package).as_posix(): digest(file.read_bytes()) for file in sources})
