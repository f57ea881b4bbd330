"""The notebook that is run for a student: the instructor's cells, with the student's own put in among them."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from nbformat import NotebookNode
from nbgrader import utils

from rewardlab.classroom.assignment import Assignment, grade_id, is_automatic, is_instructors_code
from rewardlab.classroom.submission import TYPED_ID, Submission

SET_UP = "set-up"
"""The id of the cell that is run again before each check."""

IMPORT = re.compile(r"^(?:from|import) +(?P<package>\w+)(?:[^(\n]*\([^)]*\)|.*)", re.MULTILINE)
"""An import statement, which may go on over several lines in brackets."""


class OwnCell(NamedTuple):
    """A cell that the student wrote. Stored results hold fingerprints of these fields, in this order."""

    kind: str
    text: str
    is_answer: bool


class Step(NamedTuple):
    """A cell to run: as the student saw it, and in full. `check` is its id if it carries automatic marks."""

    visible: str
    full: str
    role: str = "instructor"
    check: str | None = None
    is_answer: bool = False


def own_cells(assignment: Assignment, submission: Submission) -> dict[str | None, list[OwnCell]]:
    """The student's own cells, by the place of the last of the instructor's before them. None is the top.

    A released cell that they changed is theirs too, unless it is a check. An answer has the type that it was given.
    """
    released = {grade_id(cell): cell for cell in assignment.release.cells if grade_id(cell)}
    released_texts = [cell.source for cell in assignment.release.cells]
    own: dict[str | None, list[OwnCell]] = {}
    place = None
    for cell in submission.cells:
        original = released.get(cell.grade_id)
        is_new_text = cell.text not in released_texts
        if original is not None:
            place = cell.grade_id
            if utils.is_solution(original):
                own.setdefault(place, []).append(OwnCell(original.cell_type, cell.text, is_answer=True))
            elif is_new_text and not is_automatic(original) and _was_edited(grade_id(original), submission):
                own.setdefault(place, []).append(OwnCell(cell.kind, cell.text, is_answer=False))
        elif is_new_text:
            own.setdefault(place, []).append(OwnCell(cell.kind, cell.text, is_answer=False))
        else:
            place = _place_of_text(assignment, cell.text, after=place)
    return own


def _was_edited(cell_id: str, submission: Submission) -> bool:
    """Whether any copy of a cell differs from what was handed out."""
    copies = [cell for cell in submission.cells if cell.grade_id == cell_id]
    return submission.untouched.count(cell_id) != len(copies)


def _place_of_text(assignment: Assignment, text: str, after: str | None) -> str | None:
    """A released cell that has no id is known by its text. If no later cell has this text, the place stays."""
    if text.strip():
        start = assignment.places.index(after) + 1 if after else 0
        for position in range(start, len(assignment.places)):
            if assignment.release.cells[position].source == text:
                return assignment.places[position]
    return after


def steps_for(assignment: Assignment, submission: Submission) -> list[Step]:
    """The instructor's cells in order, each followed by the student's code cells that came after it."""
    own = own_cells(assignment, submission)
    handed_in = {cell.grade_id: cell.text for cell in submission.cells if cell.grade_id}
    identity = f"STUDENT = {submission.instance!r}"
    # Each check begins from the student's own instance, whatever their cells have done to it.
    set_up = [cell.source for cell in assignment.full if grade_id(cell) == SET_UP]
    reset = "\n".join([identity, *set_up])

    loading = Step(_imports(assignment, assignment.release.cells), _imports(assignment, assignment.full), "start")
    steps = [loading, Step(reset, reset), *_students_steps(own.get(None, []))]
    for place, visible, full in zip(assignment.places, assignment.release.cells, assignment.full, strict=True):
        instructors = _instructors_steps(visible, full, identity, reset)
        steps += instructors
        for step in _students_steps(own.get(place, [])):
            steps.append(step)
            # What they added to a read-only cell stays. The instructor's lines run again after it, and so win.
            if step.full == handed_in.get(place):
                steps += instructors
    return steps


def _students_steps(cells: Sequence[OwnCell]) -> list[Step]:
    return [Step(cell.text, cell.text, "student", is_answer=cell.is_answer) for cell in cells if cell.kind == "code"]


def _instructors_steps(visible: NotebookNode, full: NotebookNode, identity: str, reset: str) -> list[Step]:
    """What to run for one cell of the assignment."""
    if is_automatic(full):
        return [Step(reset, reset), Step(visible.source, full.source, "check", grade_id(full))]
    if not is_instructors_code(full):
        return []
    if TYPED_ID.search(full.source):
        return [Step(identity, identity)]
    return [Step(visible.source, full.source)]


def _imports(assignment: Assignment, cells: Sequence[NotebookNode]) -> str:
    """Code that loads the modules with checks in them, so that they are watched before any student code runs."""
    packages = {"rewardlab"}
    for file in assignment.files:
        packages.add(file.partition("/")[0].removesuffix(".py"))
    code = "\n".join(cell.source for cell in cells if is_instructors_code(cell))
    statements = [found[0] for found in IMPORT.finditer(code) if found["package"] in packages]
    return "\n".join(f"try:\n    exec({statement!r}, {{}})\nexcept Exception:\n    pass" for statement in statements)
