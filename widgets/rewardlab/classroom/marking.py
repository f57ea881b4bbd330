"""The automatic marks of one submission.

The instructor's notebook is run with the student's answers put in, so a student's edits to a check count for nothing.
It runs twice. The first run has no hidden tests in it, and only its messages reach the student. From the second they
learn only which of the sheets' fixed rules was broken.
"""

import re
from collections.abc import Sequence
from typing import NamedTuple

from nbformat import NotebookNode
from nbgrader import utils

from rewardlab.classroom.assignment import Assignment, grade_id, is_automatic
from rewardlab.classroom.confinement import Workplace
from rewardlab.classroom.running import Cell, Outcome, run_cells
from rewardlab.classroom.sheets.sheet import HIDDEN, fixed_texts
from rewardlab.classroom.submission import TYPED_ID, Submission

SET_UP, MAX_CELLS = "set-up", 300
IMPORT = re.compile(r"^(?:from|import) +(?P<package>\w+)(?:[^(\n]*\([^)]*\)|.*)", re.MULTILINE)
HIDDEN_TIME = 4
"""The hidden tests try several instances, so a cell that has them may run this many times as long."""

UNANSWERED = "There is no answer."
UNSEEN = "It passes the check on your sheet, but not the further tests on cases that you have not seen."


class Marks(NamedTuple):
    """For each automatic check, whether it `passed` (None if that cannot be told), and the `reasons` if not.

    `timed_out` lists the checks that failed for want of more than `seconds`. `tampering` says what the student's code
    did to the checks, if anything.
    """

    passed: dict[str, bool | None]
    reasons: dict[str, str]
    timed_out: list[str]
    seconds: float
    tampering: str


class _Step(NamedTuple):
    """A cell to run: as the student saw it, and in full. `check` is its id if it carries automatic marks."""

    visible: str
    full: str
    role: str = "instructor"
    check: str | None = None
    is_answer: bool = False


class Marker(NamedTuple):
    assignment: Assignment
    workplace: Workplace
    seconds: float

    def obstacle(self, submission: Submission) -> str:
        """Why this notebook cannot be marked, or nothing."""
        answers, present = list(self.assignment.answer_types), {name for _, _, name in submission.cells}
        missing = [name for name in answers if name not in present]
        if missing == answers:
            return "none of the answer cells is there: their metadata was stripped, or it is another notebook"
        if missing:
            return f"these answer cells are missing or have lost their metadata: {', '.join(missing)}"
        prose = self.assignment.prose
        if prose and prose.isdisjoint(text.strip() for _, text, _ in submission.cells):
            return "none of this assignment's text is there, so it seems to be another assignment"
        return f"it has more than {MAX_CELLS} cells" if len(submission.cells) > MAX_CELLS else ""

    def added(self, submission: Submission) -> dict[str | None, list[tuple[str, str, bool]]]:
        """The student's own cells as (type, source, is an answer), by the place of the last of ours before them.

        One of our cells that they changed is theirs too, unless it is a check. An answer has the type that we gave it.
        """
        ours = {grade_id(cell): cell for cell in self.assignment.release.cells if grade_id(cell)}
        given, places = [cell.source for cell in self.assignment.release.cells], self.assignment.places
        copies = [name for _, _, name in submission.cells]
        own: dict[str | None, list[tuple[str, str, bool]]] = {}
        place = None
        for kind, text, name in submission.cells:
            if name in ours:
                place = name
                if utils.is_solution(ours[name]):
                    own.setdefault(place, []).append((ours[name].cell_type, text, True))
                    continue
                if is_automatic(ours[name]) or submission.untouched.count(name or "") == copies.count(name):
                    continue
            if text not in given:
                own.setdefault(place, []).append((kind, text, False))
            elif name not in ours:  # one of ours that has no id is known by its text
                after = places.index(place) + 1 if place else 0
                if text.strip() and text in given[after:]:
                    place = places[given.index(text, after)]
        return own

    def _imports(self, cells: Sequence[NotebookNode]) -> str:
        """Code that loads the modules with checks in them, so that they are watched before any student code runs."""
        ours = {"rewardlab", *(name.partition("/")[0].removesuffix(".py") for name in self.assignment.files)}
        code = "\n".join(cell.source for cell in cells if cell.cell_type == "code" and not utils.is_solution(cell))
        lines = [found[0] for found in IMPORT.finditer(code) if found["package"] in ours]
        return "\n".join(f"try:\n    exec({line!r}, {{}})\nexcept Exception:\n    pass" for line in lines)

    def _steps(self, submission: Submission) -> list[_Step]:
        """The instructor's cells in order, each followed by the student's code cells that came after it."""
        own = {
            place: [_Step(text, text, "student", None, is_answer) for kind, text, is_answer in cells if kind == "code"]
            for place, cells in self.added(submission).items()
        }
        edited = {name: text for _, text, name in submission.cells if name}
        identity = f"STUDENT = {submission.instance!r}"
        # Each check begins from the student's own instance, whatever their cells have done to it.
        reset = "\n".join([identity, *(cell.source for cell in self.assignment.full if grade_id(cell) == SET_UP)])
        loading = _Step(self._imports(self.assignment.release.cells), self._imports(self.assignment.full), "start")
        steps = [loading, _Step(reset, reset), *own.get(None, [])]
        cells = zip(self.assignment.places, self.assignment.full, self.assignment.release.cells, strict=True)
        for place, full, visible in cells:
            name, ours = grade_id(full), []
            if is_automatic(full):
                ours = [_Step(reset, reset), _Step(visible.source, full.source, "check", name)]
            elif full.cell_type == "code" and not utils.is_solution(full):
                ours = [
                    _Step(identity, identity) if TYPED_ID.search(full.source) else _Step(visible.source, full.source)
                ]
            steps += ours
            for step in own.get(place, []):
                steps.append(step)
                if step.full == edited.get(place):  # what they added to a read-only cell stays, and our own lines win
                    steps += ours
        return steps

    def mark(self, submission: Submission) -> Marks:
        """A failure after an import that this machine lacks may be no fault of the student's, and gets no mark."""
        steps = self._steps(submission)
        seen = unseen = run_cells([Cell(step.visible, step.role) for step in steps], self.workplace, self.seconds, {})
        hidden = [i for i, step in enumerate(steps) if step.full != step.visible and not seen[i].error]
        if hidden:
            end = hidden[-1] + 1  # the cells after the last hidden test need no second run
            cells = [Cell("" if first.fatal else step.full, step.role) for step, first in zip(steps, seen, strict=True)]
            seeds = {HIDDEN: " ".join(self.assignment.seeds)}
            unseen = run_cells(cells[:end], self.workplace, HIDDEN_TIME * self.seconds, seeds) + seen[end:]

        marks = Marks({}, {}, [], self.seconds, next(filter(None, (each.tampering for each in [*seen, *unseen])), ""))
        answer, lacking, broken = Outcome(""), "", ""
        for step, first, second in zip(steps, seen, unseen, strict=True):
            if "ModuleNotFoundError" in first.error:
                lacking = first.error
            if step.role == "instructor" and first.error:
                broken = broken or first.error
            if step.is_answer:
                answer = first
            if step.check:
                reason = _visible_reason(answer, first) if first.error else _hidden_reason(second)
                cause = broken or (lacking if "NameError" in first.error or "ModuleNotFound" in reason else "")
                if not first.error and "ModuleNotFoundError" in second.error:
                    cause = cause or "The further tests need a package that this machine lacks."
                is_undecided = bool(marks.tampering or (reason and cause))
                marks.passed[step.check] = None if is_undecided else not reason
                marks.reasons[step.check] = f"It could not be run here. {cause}" if reason and cause else reason
                if reason and any(outcome.timed_out for outcome in (answer, first, second)):
                    marks.timed_out.append(step.check)
        return marks


def _visible_reason(answer: Outcome, check: Outcome) -> str:
    if answer.error.startswith("NotImplementedError"):
        return UNANSWERED
    if answer.error:
        return f"Your answer's cell failed. {answer.error}"
    if missing := re.fullmatch(r"NameError: name '(\w+)' is not defined", check.error):
        return (
            f"The check needs `{missing[1]}`, and your cells do not define it. Use the names that the question gives."
        )
    return check.error


def _hidden_reason(outcome: Outcome) -> str:
    """The student's code sees the hidden cases, so no text of its making may come out. A sheet's fixed text may."""
    if not outcome.error:
        return ""
    if outcome.timed_out:
        return f"{UNSEEN} There it ran out of time."
    return f"{UNSEEN} {outcome.rule}" if outcome.rule in fixed_texts() else UNSEEN
