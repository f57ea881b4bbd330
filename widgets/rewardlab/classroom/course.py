"""A course folder: nbgrader's layout and gradebook, and a secret for the hidden instances."""

import hashlib
import hmac
import json
import os
import secrets
import shutil
import subprocess
import sys
import sysconfig
from pathlib import Path

import nbformat
import nbgrader
from nbformat import NotebookNode
from nbgrader.api import Gradebook
from nbgrader.utils import is_solution

from rewardlab.classroom.storage import load, store

FORMAT = 2
COURSE_ID = "rewardlab"
AUTOTEST = "AUTOTEST"
SOURCES = Path(__file__).resolve().parents[3] / "book" / "assignments"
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
    def __init__(self, folder: Path) -> None:
        self.folder = folder.resolve()
        if not (settings := self.folder / "course.json").is_file():
            raise CourseError(f"{folder} is not a course. Make one with: rewardlab course init {folder}")
        stored = json.loads(settings.read_text(encoding="utf-8"))
        if stored["format"] > FORMAT:
            raise CourseError(f"{folder} was made by a newer rewardlab. Upgrade to open it.")
        self._secret: str = stored["secret"]
        if stored["format"] < FORMAT:
            from rewardlab.classroom.upgrading import upgrade

            upgrade(self)
            store(settings, stored | {"format": FORMAT})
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
            if not (target := folder / "source" / source.stem / source.name).exists():
                target.parent.mkdir(parents=True, exist_ok=True)
                shutil.copyfile(source, target)
        return cls(folder)

    def notebook(self, stage: str, name: str) -> NotebookNode:
        """An assignment's notebook, from "source" or "release"."""
        known = sorted(
            path.parent.name for path in (self.folder / "source").glob("*/*.ipynb") if path.stem == path.parent.name
        )
        if name not in known:
            raise CourseError(f"There is no source/{name}/{name}.ipynb. The assignments are {', '.join(known)}.")
        if not (path := self.folder / stage / name / f"{name}.ipynb").exists():
            raise CourseError(f"Release it first: rewardlab course release {self.folder} {name}")
        notebook: NotebookNode = nbformat.read(path, as_version=4)
        return notebook

    def kept(self, name: str, what: str) -> Path:
        """A file in which grading keeps something about the assignment `name` from one run to the next."""
        return self.folder / "grades" / f".{name}.{what}"

    def gradebook(self) -> Gradebook:
        return Gradebook(f"sqlite:///{self.folder / 'gradebook.db'}", COURSE_ID)

    def hidden_seeds(self, name: str) -> list[str]:
        return [hmac.new(self._secret.encode(), f"{name} {k}".encode(), hashlib.sha256).hexdigest() for k in range(3)]

    def release(self, name: str) -> Path:
        """Write the students' version, with no solutions, hidden tests or mark schemes."""
        if has_autotests(self.notebook("source", name)):
            self._provide_autotests()
        if (self.folder / "release" / name / f"{name}.ipynb").exists():  # students may hold that version
            earlier = self.kept(name, "prose.json")
            store(earlier, sorted(prose_of(self.notebook("release", name)).union(load(earlier, []))))
        command = [sys.executable, "-m", "nbgrader", "generate_assignment", name, "--force", "--log-level=ERROR"]
        path = os.pathsep.join([sysconfig.get_path("scripts"), *os.get_exec_path()])  # nbgrader runs alembic by name
        run = subprocess.run(command, cwd=self.folder, env=os.environ | {"PATH": path}, capture_output=True, text=True)
        if run.returncode:
            raise CourseError(f"nbgrader did not release {name}:\n{run.stderr}")
        return self.folder / "release" / name / f"{name}.ipynb"

    def _provide_autotests(self) -> None:
        """`### AUTOTEST` needs a file of templates. Unless the course has its own, it gets nbgrader's."""
        if not (self.folder / "autotests.yml").exists():
            standard = Path(nbgrader.__file__).parent / "docs/source/user_guide/autotests.yml"
            shutil.copyfile(standard, self.folder / "autotests.yml")


def has_autotests(source: NotebookNode) -> bool:
    return any(AUTOTEST in cell.source for cell in source.cells)


def prose_of(notebook: NotebookNode) -> set[str]:
    """The instructor's own text cells."""
    return {cell.source.strip() for cell in notebook.cells if cell.cell_type == "markdown" and not is_solution(cell)}
