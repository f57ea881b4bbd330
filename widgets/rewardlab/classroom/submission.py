"""One file that was handed in."""

import ast
import re
from dataclasses import dataclass, field
from typing import NamedTuple

from rewardlab.classroom.sheets.sheet import PLACEHOLDER

TYPED_ID = re.compile(r"""^STUDENT\s*=\s*("(?:[^"\\\n]|\\.)*"|'(?:[^'\\\n]|\\.)*'|\d+)""", re.MULTILINE)
"""A line that gives `STUDENT` a string or a whole number."""


class Owner(NamedTuple):
    """Whose a file is, as far as its name tells.

    `system` is "canvas" or "moodle" if `id` is that system's own number. Canvas also numbers each `upload`, in order.
    """

    id: str
    name: str = ""
    system: str = ""
    upload: int = 0


class SubmittedCell(NamedTuple):
    """A cell of a student's notebook. Its `kind` is "code", "markdown" or "raw", and `grade_id` is nbgrader's id."""

    kind: str
    text: str
    grade_id: str | None


@dataclass
class Submission:
    """A file of one batch.

    The ledger stores the fields down to `is_from_format_1`. The others depend on the roster and on the other files,
    so each run works them out again.

    Attributes
    ----------
    file : str
        Its name within the batch.
    origin : str
        The path of the batch.
    owner : Owner
        What the name tells about the student.
    cells : list of SubmittedCell
        The notebook, without its outputs.
    untouched : list of str
        The ids of the cells that are as they were handed out.
    fault : str
        Why the file could not be read, if it could not.
    date : float
        When it was saved, or 0 if that is not known.
    order : int
        The number of the run that first saw it.
    present : bool
        Whether its batch still held it when the batch was last read.
    preferred : bool
        Whether it counts even if it seems to be older than the student's other work.
    record : str
        The id under which its marks are stored.
    is_from_format_1 : bool
        Whether rewardlab 0.1 graded it, so that only its answers are known.
    student, name : str
        The student's id and name in the grades.
    instance : str
        The id that picks the student's problems.
    problem : str
        What stops the file from being graded, if anything.
    notes : list of str
        Remarks for the instructor, which do not stop it.
    """

    file: str
    origin: str
    owner: Owner
    cells: list[SubmittedCell] = field(default_factory=list)
    untouched: list[str] = field(default_factory=list)
    fault: str = ""
    date: float = 0
    order: int = 0
    present: bool = True
    preferred: bool = False
    record: str = ""
    is_from_format_1: bool = False

    student: str = ""
    name: str = ""
    instance: str = ""
    problem: str = ""
    notes: list[str] = field(default_factory=list)

    @property
    def typed_ids(self) -> list[str]:
        """The ids that the notebook gives to `STUDENT`."""
        found = set()
        for cell in self.cells:
            for literal in TYPED_ID.findall(cell.text):
                found.add(_read_id(literal))
        return sorted(found - {"", PLACEHOLDER})

    def answer(self, cell_id: str) -> str:
        """The text of an answer cell. If it was duplicated, that is all its copies."""
        copies = [cell.text for cell in self.cells if cell.grade_id == cell_id]
        return "\n\n".join(copies).replace("\r", "")

    def is_in_batch(self, origin: str) -> bool:
        """Whether the batch at `origin` held this file when it was last read."""
        return self.origin == origin and self.present


def _read_id(literal: str) -> str:
    try:
        return str(ast.literal_eval(literal)).strip().casefold()
    except (SyntaxError, ValueError):  # such as a number that starts with 0
        return literal.strip("'\"").casefold()
