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
UNANSWERED = "There is no answer."
UNSEEN = "It passes the check on your sheet, but not the further tests on cases that you have not seen."

Marks = dict[str, tuple[bool | None, str]]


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
        prose = {c.source.strip() for c in self.release.cells if c.cell_type == "markdown" and not utils.is_solution(c)}
        if prose and prose.isdisjoint(text.strip() for _, text, _ in submission.cells):
            return "none of this assignment's text is there, so it seems to be another assignment"
        return f"it has more than {MAX_CELLS} cells" * (len(submission.cells) > MAX_CELLS)

    def added(self, submission: Submission) -> dict[str | None, list[tuple[str, str, bool]]]:
        """The student's own cells as (type, source, is an answer), by the id of the last of ours before them.

        One of our cells that they changed is theirs too, unless it is a check.
        """
        ours = {grade_id(cell): cell for cell in self.release.cells if grade_id(cell)}
        given = {cell.source for cell in self.release.cells}
        own: dict[str | None, list[tuple[str, str, bool]]] = {}
        place = None
        for kind, text, name in submission.cells:
            place = name if name in ours else place
            is_answer = name in ours and bool(utils.is_solution(ours[name]))
            if is_answer or not (text in given or (name in ours and is_automatic(ours[name]))):
                own.setdefault(place, []).append((kind, text, is_answer))
        return own

    def _steps(self, submission: Submission) -> list[_Step]:
        """The instructor's cells in order, each followed by the student's code cells that came after it."""
        own = {
            place: [_Step(text, text, is_answer=is_answer) for kind, text, is_answer in cells if kind == "code"]
            for place, cells in self.added(submission).items()
        }
        steps, identity = own.get(None, []), f"STUDENT = {submission.instance!r}"
        # Each check begins from the student's own instance, whatever their cells have done to it.
        reset = "\n".join([identity, *(cell.source for cell in self.source.cells if grade_id(cell) == SET_UP)])
        for full, visible in zip(self.source.cells, self.release.cells, strict=True):
            name = grade_id(full)
            if full.cell_type == "code" and not utils.is_solution(full):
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

    def mark(self, submission: Submission) -> Marks:
        """For each automatic check: whether it passed, and the reason if not.

        A failure after an import that this machine lacks may be no fault of the student's, and gets no mark.
        """
        steps = self._steps(submission)
        seen = run_cells([step.visible for step in steps], self.prefix, self.seconds, {})
        unseen = seen
        if any(step.full != step.visible and not outcome.error for step, outcome in zip(steps, seen, strict=True)):
            cells = ["" if outcome.fatal else step.full for step, outcome in zip(steps, seen, strict=True)]
            unseen = run_cells(cells, self.prefix, 4 * self.seconds, {HIDDEN: " ".join(self.seeds)})
        marks: Marks = {}
        trouble = lacking = ""
        for step, first, second in zip(steps, seen, unseen, strict=True):
            lacking = first.error if first.error.startswith("ModuleNotFoundError") else lacking
            if step.is_answer:
                unanswered = first.error.startswith("NotImplementedError")
                trouble = UNANSWERED if unanswered else first.error and f"Your answer's cell failed. {first.error}"
            if step.check:
                reason = (trouble or first.error) if first.error else UNSEEN * bool(second.error)
                undecided = lacking and ("NameError" in reason or "ModuleNotFoundError" in reason)
                marks[step.check] = (
                    (None, f"It could not be run here. {lacking}") if undecided else (not reason, reason)
                )
        return marks
