"""The automatic marks of one submission.

The instructor's notebook is run with the student's answers put in, so a student's edits to a check count for nothing.
It runs twice. The first run has no hidden tests in it, and only its messages reach the student. From the second they
learn only which of the sheets' fixed rules was broken.
"""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from rewardlab.classroom.assignment import Assignment
from rewardlab.classroom.confinement import Workplace
from rewardlab.classroom.running import Cell, Outcome, run_cells
from rewardlab.classroom.sheets.sheet import HIDDEN, fixed_texts
from rewardlab.classroom.steps import Step, steps_for
from rewardlab.classroom.submission import Submission

MAX_CELLS = 300
"""The most cells in a notebook. Each has a time limit of its own, so this bounds the time of the whole."""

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


class _CheckRun(NamedTuple):
    """What happened at one check, in the `visible` run and in the `hidden` one, and what had happened before it.

    `answer` is the outcome of the last answer cell. `instructors_error` is the first error in a cell of the
    instructor's, and `import_error` is the last failure to find a package.
    """

    question: str
    visible: Outcome
    hidden: Outcome
    answer: Outcome
    instructors_error: str
    import_error: str


class Marker(NamedTuple):
    """Marks submissions to an `assignment`. Their code runs in the `workplace`, for up to `seconds` a cell."""

    assignment: Assignment
    workplace: Workplace
    seconds: float

    def obstacle(self, submission: Submission) -> str:
        """Why this notebook cannot be marked, or nothing."""
        answers = list(self.assignment.answer_types)
        present = {cell.grade_id for cell in submission.cells}
        missing = [cell_id for cell_id in answers if cell_id not in present]
        if missing == answers:
            return "none of the answer cells is there: their metadata was stripped, or it is another notebook"
        if missing:
            return f"these answer cells are missing or have lost their metadata: {', '.join(missing)}"
        prose = self.assignment.prose
        if prose and prose.isdisjoint(cell.text.strip() for cell in submission.cells):
            return "none of this assignment's text is there, so it seems to be another assignment"
        if len(submission.cells) > MAX_CELLS:
            return f"it has more than {MAX_CELLS} cells"
        return ""

    def mark(self, submission: Submission) -> Marks:
        """Run the notebook without the hidden tests and with them, and judge each check."""
        steps = steps_for(self.assignment, submission)
        visible = self._run_visible(steps)
        hidden = self._run_hidden(steps, visible)
        tampering = _first_tampering([*visible, *hidden])

        marks = Marks(passed={}, reasons={}, timed_out=[], seconds=self.seconds, tampering=tampering)
        for run in _check_runs(steps, visible, hidden):
            passed, reason = _verdict(run)
            marks.passed[run.question] = None if tampering else passed
            marks.reasons[run.question] = reason
            ran_out_of_time = run.answer.timed_out or run.visible.timed_out or run.hidden.timed_out
            if ran_out_of_time and not passed:
                marks.timed_out.append(run.question)
        return marks

    def _run_visible(self, steps: Sequence[Step]) -> list[Outcome]:
        cells = [Cell(step.visible, step.role) for step in steps]
        return run_cells(cells, self.workplace, self.seconds, {})

    def _run_hidden(self, steps: Sequence[Step], visible: list[Outcome]) -> list[Outcome]:
        """The outcomes with the hidden tests in. The cells after the last that could matter need no second run."""
        end = 0
        cells = []
        for step, outcome in zip(steps, visible, strict=True):
            source = "" if outcome.fatal else step.full
            cells.append(Cell(source, step.role))
            if step.full != step.visible and not outcome.error:
                end = len(cells)
        if end == 0:
            return visible
        environment = {HIDDEN: " ".join(self.assignment.seeds)}
        return run_cells(cells[:end], self.workplace, HIDDEN_TIME * self.seconds, environment) + visible[end:]


def _first_tampering(outcomes: Sequence[Outcome]) -> str:
    for outcome in outcomes:
        if outcome.tampering:
            return outcome.tampering
    return ""


def _check_runs(steps: Sequence[Step], visible: Sequence[Outcome], hidden: Sequence[Outcome]) -> Iterator[_CheckRun]:
    """Go down the notebook, and give each check with what came before it."""
    answer = Outcome("")
    instructors_error = ""
    import_error = ""
    for step, outcome, hidden_outcome in zip(steps, visible, hidden, strict=True):
        if "ModuleNotFoundError" in outcome.error:
            import_error = outcome.error
        if step.role == "instructor" and not instructors_error:
            instructors_error = outcome.error
        if step.is_answer:
            answer = outcome
        if step.check:
            yield _CheckRun(step.check, outcome, hidden_outcome, answer, instructors_error, import_error)


def _verdict(run: _CheckRun) -> tuple[bool | None, str]:
    """Whether a check passed, and if not, why. A failure that may be no fault of the student's gets no mark."""
    reason = _visible_reason(run.answer, run.visible) if run.visible.error else _hidden_reason(run.hidden)
    if not reason:
        return True, ""
    excuse = _excuse(run, reason)
    if excuse:
        return None, f"It could not be run here. {excuse}"
    return False, reason


def _excuse(run: _CheckRun, reason: str) -> str:
    """What may have caused a failure, other than the answer: the instructor's own cell, or a missing package."""
    if run.instructors_error:
        return run.instructors_error
    if "NameError" in run.visible.error or "ModuleNotFound" in reason:
        return run.import_error
    if not run.visible.error and "ModuleNotFoundError" in run.hidden.error:
        return "The further tests need a package that this machine lacks."
    return ""


def _visible_reason(answer: Outcome, check: Outcome) -> str:
    if answer.error.startswith("NotImplementedError"):
        return UNANSWERED
    if answer.error:
        return f"Your answer's cell failed. {answer.error}"
    missing = re.fullmatch(r"NameError: name '(\w+)' is not defined", check.error)
    if missing:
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
    if outcome.rule in fixed_texts():
        return f"{UNSEEN} {outcome.rule}"
    return UNSEEN
