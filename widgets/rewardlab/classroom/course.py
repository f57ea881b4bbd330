"""A course folder: nbgrader's layout and gradebook, and a secret for the hidden instances."""

import hashlib
import hmac
import json
import secrets
import shutil
from pathlib import Path

import nbformat
import nbgrader
from nbformat import NotebookNode
from nbgrader.api import Gradebook, MissingEntry
from nbgrader.utils import is_grade, is_locked, is_solution, is_task

from rewardlab.classroom.releasing import generate_assignment, start_gradebook
from rewardlab.classroom.storage import load, store
from rewardlab.progress import shows_progress

FORMAT = 2
"""The layout of a course folder. A change to it needs a new number, and a migration in `upgrading.py`."""

HIDDEN_INSTANCES = 3
"""How many unseen instances a hidden test tries. Each makes the grading as slow again as a visible check does."""

COURSE_ID = "rewardlab"
AUTOTEST = "AUTOTEST"
PACKAGE = Path(__file__).resolve().parents[1]
SOURCES = PACKAGE.parents[1] / "book" / "assignments"
CONFIG = f"""c = get_config()
c.CourseDirectory.course_id = "{COURSE_ID}"
c.ClearSolutions.code_stub = {{"python": "raise NotImplementedError  # replace this line with your answer"}}
"""
REFUSALS = """
# Grade with `rewardlab course grade`. These two would run student code unconfined, and could show hidden tests.
c.Autograde.exporter_class = "rewardlab.classroom.formgrader.Refusal"
c.GenerateFeedback.exporter_class = "rewardlab.classroom.formgrader.Refusal"
"""


class CourseError(ValueError):
    """Something that the instructor must put right. Nothing has been changed."""


class Course:
    """A course folder that exists. Opening one of an older format upgrades it."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder.resolve()
        settings = self.folder / "course.json"
        if not settings.is_file():
            raise CourseError(f"{folder} is not a course. Make one with: rewardlab course init {folder}")
        stored = json.loads(settings.read_text(encoding="utf-8"))
        if stored["format"] > FORMAT:
            raise CourseError(f"{folder} was made by a newer rewardlab. Upgrade to open it.")
        self._secret: str = stored["secret"]
        if stored["format"] < FORMAT:
            from rewardlab.classroom.upgrading import upgrade

            upgrade(self)
            store(settings, stored | {"format": FORMAT})
        self._turn_off_autograde()

    def _turn_off_autograde(self) -> None:
        """Add our refusals to nbgrader's settings, and keep whatever the instructor has written there."""
        config = self.folder / "nbgrader_config.py"
        text = config.read_text(encoding="utf-8") if config.exists() else CONFIG
        if "formgrader.Refusal" not in text:
            config.write_text(text + REFUSALS, encoding="utf-8")

    @classmethod
    def create(cls, folder: Path) -> "Course":
        """A private folder with the assignments' sources. Nothing that is already there is changed."""
        if not SOURCES.is_dir():
            raise CourseError("The assignments hold solutions, so they are not installed. Run this from a clone.")
        if folder.exists() and any(folder.iterdir()) and not (folder / "course.json").exists():
            raise CourseError(f"{folder} is not empty. Choose a new folder for the course.")
        folder.mkdir(parents=True, exist_ok=True)
        folder.chmod(0o700)
        files = {
            "course.json": json.dumps({"format": FORMAT, "secret": secrets.token_hex(32)}),
            ".gitignore": "*\n",
        }
        for name, text in files.items():
            if not (folder / name).exists():
                (folder / name).write_text(text, encoding="utf-8")
        for source in sorted(SOURCES.glob("*.ipynb")):
            target = folder / "source" / source.stem / source.name
            if not target.exists():
                target.parent.mkdir(parents=True, exist_ok=True)
                shutil.copyfile(source, target)
        return cls(folder)

    def notebook(self, stage: str, name: str) -> NotebookNode:
        """An assignment's notebook, from "source" or "release"."""
        sources = (self.folder / "source").glob("*/*.ipynb")
        known = sorted(path.stem for path in sources if path.stem == path.parent.name)
        if name not in known:
            message = f"There is no source/{name}/{name}.ipynb. The assignments are {', '.join(known)}."
            if name in [source.stem for source in SOURCES.glob("*.ipynb")]:
                message += f" To add {name} and keep all your edits: rewardlab course init {self.folder}"
            raise CourseError(message)
        path = self._notebook_file(stage, name)
        if not path.exists():
            raise CourseError(f"Release it first: rewardlab course release {self.folder} {name}")
        notebook: NotebookNode = nbformat.read(path, as_version=4)
        return notebook

    def _notebook_file(self, stage: str, name: str) -> Path:
        return self.folder / stage / name / f"{name}.ipynb"

    def kept(self, name: str, what: str) -> Path:
        """A file in which grading keeps something about the assignment `name` from one run to the next."""
        return self.folder / "grades" / f".{name}.{what}"

    def gradebook(self) -> Gradebook:
        """The database in which nbgrader keeps the marks. Open it in a `with` statement."""
        file = self.folder / "gradebook.db"
        if not file.exists():
            start_gradebook(file)
        return Gradebook(f"sqlite:///{file}", COURSE_ID)

    def hidden_seeds(self, name: str) -> list[str]:
        """The ids of an assignment's hidden instances. Nobody can work them out without the course's secret."""
        messages = [f"{name} {number}".encode() for number in range(HIDDEN_INSTANCES)]
        return [hmac.new(self._secret.encode(), message, hashlib.sha256).hexdigest() for message in messages]

    @shows_progress("Releasing")
    def release(self, name: str) -> Path:
        """Write the students' version, with no solutions, hidden tests or mark schemes."""
        source = self.notebook("source", name)
        self._require_graded_cells(name, source)
        if has_autotests(source):
            self._provide_autotests()
        released = self._notebook_file("release", name)
        if released.exists():
            self._remember_prose(name)

        complaints = generate_assignment(self.folder, name)
        if complaints:
            raise CourseError(f"nbgrader did not release {name}:\n{complaints}")
        return released

    def _require_graded_cells(self, name: str, source: NotebookNode) -> None:
        """Marks belong to cells, so those must stay. nbgrader refuses too, but only after deleting the last release."""
        with self.gradebook() as book:
            try:
                stored = book.find_notebook(name, name)
            except MissingEntry:
                return
            if not stored.submissions:
                return
            graded_ids = {cell.name for cell in stored.source_cells}
        source_ids = {cell.metadata.nbgrader.get("grade_id", "") for cell in source.cells if _is_in_gradebook(cell)}
        changes = [f"remove {cell_id!r}" for cell_id in sorted(source_ids - graded_ids)]
        changes += [f"put back {cell_id!r}" for cell_id in sorted(graded_ids - source_ids)]
        if changes:
            raise CourseError(
                f"{name} has been graded, so its answers, tests and read-only cells cannot be added or removed. "
                f"In the source, {' and '.join(changes)}. Or release the new version under another name."
            )

    def _remember_prose(self, name: str) -> None:
        """Keep the text of the release that is about to be replaced, since students may hold that version."""
        file = self.kept(name, "prose.json")
        prose = prose_of(self.notebook("release", name))
        store(file, sorted(prose.union(load(file, []))))

    def _provide_autotests(self) -> None:
        """`### AUTOTEST` needs a file of templates. Unless the course has its own, it gets nbgrader's."""
        if not (self.folder / "autotests.yml").exists():
            standard = Path(nbgrader.__file__).parent / "docs/source/user_guide/autotests.yml"
            shutil.copyfile(standard, self.folder / "autotests.yml")


def has_autotests(source: NotebookNode) -> bool:
    """Whether a notebook uses `### AUTOTEST`, from which nbgrader writes tests at the release."""
    return any(AUTOTEST in cell.source for cell in source.cells)


def _is_in_gradebook(cell: NotebookNode) -> bool:
    return bool(is_grade(cell) or is_solution(cell) or is_locked(cell) or is_task(cell))


def prose_of(notebook: NotebookNode) -> set[str]:
    """The instructor's own text cells."""
    return {cell.source.strip() for cell in notebook.cells if cell.cell_type == "markdown" and not is_solution(cell)}
