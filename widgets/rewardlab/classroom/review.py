"""The notebook that nbgrader's interface shows to whoever marks the written answers."""

import copy
from collections.abc import Sequence

from markupsafe import escape
from nbformat import NotebookNode
from nbformat.v4 import new_code_cell, new_markdown_cell, new_output
from nbgrader import utils

from rewardlab.classroom.assignment import Assignment, grade_id
from rewardlab.classroom.marking import Marks
from rewardlab.classroom.steps import OwnCell, own_cells
from rewardlab.classroom.submission import Submission


def notebook_for_review(assignment: Assignment, submission: Submission, marks: Marks) -> NotebookNode:
    """The released notebook, with the student's answers, the cells that they added, and each check's verdict."""
    own = own_cells(assignment, submission)
    notebook = copy.deepcopy(assignment.release)
    cells = _added_cells(own.get(None, []))
    for place, cell in zip(assignment.places, notebook.cells, strict=True):
        theirs = own.get(place, [])
        if utils.is_solution(cell):
            copies = [answer.text for answer in theirs if answer.is_answer]
            cell.source = _shown(cell.cell_type, "\n\n".join(copies))
        elif grade_id(cell) in marks.reasons:
            verdict = marks.reasons[grade_id(cell)] or "Correct."
            cell.outputs = [new_output("stream", text=verdict)]
        cells += [cell, *_added_cells(theirs)]
    notebook.cells = cells
    return notebook


def _added_cells(own: Sequence[OwnCell]) -> list[NotebookNode]:
    cells = []
    for cell in own:
        if cell.text.strip() and not cell.is_answer:
            new_cell = new_code_cell if cell.kind == "code" else new_markdown_cell
            cells.append(new_cell(_shown(cell.kind, cell.text)))
    return cells


def _shown(kind: str, text: str) -> str:
    """A student's prose is shown as plain text, so that it can run no script."""
    if kind == "code":
        return text
    plain = str(escape(text)).replace("\n", "&#10;").replace("\r", "")
    return f'<pre style="white-space: pre-wrap">{plain}</pre>'
