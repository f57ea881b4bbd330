"""One file that was handed in."""

import ast
import re
from dataclasses import dataclass, field
from typing import NamedTuple

from rewardlab.classroom.sheets.sheet import PLACEHOLDER

TYPED_ID = re.compile(r"""^STUDENT\s*=\s*("(?:[^"\\\n]|\\.)*"|'(?:[^'\\\n]|\\.)*'|\d+)""", re.MULTILINE)


class Owner(NamedTuple):
    """Whose a file is, as far as its name tells.

    `system` is "canvas" or "moodle" if `id` is that system's own number. Canvas also numbers each `upload`, in order.
    """

    id: str
    name: str = ""
    system: str = ""
    upload: int = 0


@dataclass
class Submission:
    """A `file` of the batch at `origin`. The course keeps the fields down to `is_from_format_1`.

    `cells` holds (type, source, nbgrader's id or None), and `untouched` the ids of the read-only cells that are as they
    were handed out. A `fault` is why the file could not be read. `date` is when it was saved, if that is known, and
    `order` counts the runs, up to the one that first saw it. It is `present` if its batch still held it when last read,
    and `preferred` if the instructor has said that it counts. `record` is the id under which its marks are stored.

    The other fields depend on the roster and on the other files. `instance` is the id that picks the student's
    problems. A `problem` stops the file from being graded, and `notes` do not.
    """

    file: str
    origin: str
    owner: Owner
    cells: list[tuple[str, str, str | None]] = field(default_factory=list)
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
        for _, text, _ in self.cells:
            for literal in TYPED_ID.findall(text):
                try:
                    found.add(str(ast.literal_eval(literal)).strip().casefold())
                except (SyntaxError, ValueError):  # such as a number that starts with 0
                    found.add(literal.strip("'\"").casefold())
        return sorted(found - {"", PLACEHOLDER})

    def answer(self, cell_id: str) -> str:
        """The text of an answer cell. If it was duplicated, that is all its copies."""
        return "\n\n".join(text for _, text, name in self.cells if name == cell_id).replace("\r", "")
