"""The automatic marks of one submission.

The instructor's notebook is run with the student's answers put in, so a student's edits to a check count for nothing.
It runs twice. The first run has no hidden tests in it, and only its messages reach the student.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

from nbformat import NotebookNode
from nbgrader import utils

from rewardlab.classroom.collection import TYPED_ID, Submission
from rewardlab.classroom.confinement import run_cells
from rewardlab.classroom.sheets.sheet import HIDDEN

SET_UP, MAX_CELLS = "set-up", 300
UNSEEN = "It passes the check on your sheet, but not the further tests on cases that you have not seen."


def grade_id(cell: NotebookNode) -> Any:
    return cell.metadata.get("nbgrader", {}).get("grade_id")


def is_automatic(cell: NotebookNode) -> bool:
    return bool(utils.is_grade(cell) and cell.cell_type == "code" and not utils.is_solution(cell))


class _Step(NamedTuple):
    """A cell to run: as the student saw it, and in full. `check` is its id if it carries automatic marks."""

    visible: str
    full: str
    check: str | None = None
    is_answer: bool = False


class Marker(NamedTuple):
    source: NotebookNode
    release: NotebookNode
    seeds: Sequence[str]
    prefix: Sequence[str]
    seconds: float

    def obstacle(self, submission: Submission) -> str:
        """Why this notebook cannot be marked, or nothing."""
        answers = [grade_id(cell) for cell in self.source.cells if utils.is_solution(cell)]
        missing = [name for name in answers if name not in {name for _, _, name in submission.cells}]
        if missing == answers:
            return "none of the answer cells is there: their metadata was stripped, or it is another notebook"
        if missing:
            return f"these answer cells are missing or have lost their metadata: {', '.join(missing)}"
        return f"it has more than {MAX_CELLS} cells" * (len(submission.cells) > MAX_CELLS)

    def _steps(self, submission: Submission) -> list[_Step]:
        """The instructor's cells in order, each followed by the code cells that the student added after it."""
        given = {cell.source for cell in self.release.cells if not grade_id(cell)}
        known, answers = (
            {grade_id(cell) for cell in self.source.cells},
            {grade_id(c) for c in self.source.cells if utils.is_solution(c)},
        )
        own: dict[str | None, list[_Step]] = {}
        place = None
        for kind, text, name in submission.cells:
            place = name if name and name in known else place
            if kind == "code" and (name in answers or ((not name or name not in known) and text not in given)):
                own.setdefault(place, []).append(_Step(text, text, is_answer=name in answers))
        steps, identity = own.get(None, []), f"STUDENT = {submission.instance!r}"
        # Each check begins from the student's own instance, whatever their cells have done to it.
        reset = "\n".join([identity, *(cell.source for cell in self.source.cells if grade_id(cell) == SET_UP)])
        for full, visible in zip(self.source.cells, self.release.cells, strict=True):
            name = grade_id(full)
            if full.cell_type == "code" and name not in answers:
                if is_automatic(full):
                    steps += [_Step(reset, reset), _Step(visible.source, full.source, name)]
                else:
                    steps.append(
                        _Step(identity, identity)
                        if TYPED_ID.search(full.source)
                        else _Step(visible.source, full.source)
                    )
            steps += own.get(name, []) if name else []
        return steps

    def mark(self, submission: Submission) -> dict[str, tuple[bool, str]]:
        """For each automatic check: whether it passed, and the reason if not."""
        steps = self._steps(submission)
        seen = run_cells([step.visible for step in steps], self.prefix, self.seconds, {})
        unseen = seen
        if any(step.full != step.visible and not outcome.error for step, outcome in zip(steps, seen, strict=True)):
            cells = ["" if outcome.fatal else step.full for step, outcome in zip(steps, seen, strict=True)]
            unseen = run_cells(cells, self.prefix, 4 * self.seconds, {HIDDEN: " ".join(self.seeds)})
        marks, trouble = {}, ""
        for step, first, second in zip(steps, seen, unseen, strict=True):
            if step.is_answer:
                unanswered = first.error.startswith("NotImplementedError")
                trouble = (
                    "There is no answer." if unanswered else first.error and f"Your answer's cell failed. {first.error}"
                )
            if step.check:
                reason = (trouble or first.error) if first.error else UNSEEN * bool(second.error)
                marks[step.check] = not reason, reason
        return marks
