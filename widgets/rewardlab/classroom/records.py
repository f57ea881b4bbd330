"""The marks as they are stored: nbgrader's gradebook, and for each student a result and a notebook to mark."""

import re
import shutil
from collections.abc import Sequence
from pathlib import Path
from typing import Any, TypeAlias

import nbformat
from nbgrader.api import Gradebook, MissingEntry

from rewardlab.classroom.assignment import Assignment
from rewardlab.classroom.course import Course
from rewardlab.classroom.marking import Marks
from rewardlab.classroom.review import notebook_for_review
from rewardlab.classroom.steps import own_cells
from rewardlab.classroom.storage import digest, load, store
from rewardlab.classroom.submission import Submission

Result: TypeAlias = dict[str, Any]
"""What a student's `result.json` holds. It has the fields of `Marks`, and these.

- "stamp": a fingerprint of all that the automatic marks depend on. They hold only while it matches.
- "answers": the text of each answer cell.
- "work": a fingerprint of the whole notebook.
- "context": for each written question, a fingerprint of the student's own cells around it.
- "points": each question's points.
- "changed": for each manual mark that must be given again, what has changed under it, and the mark.
- "lost": the questions that used to pass, and now fail with the same answers.
- "name": the student's name.
"""


class Records:
    """One assignment's records. A manual mark or a comment is never changed, and follows its student to a new id."""

    def __init__(self, course: Course, assignment: Assignment, book: Gradebook) -> None:
        self.course = course
        self.assignment = assignment
        self.name = assignment.name
        self.book = book

    def folder(self, record: str, stage: str = "autograded") -> Path:
        """Where nbgrader keeps one student's files for this assignment."""
        return self.course.folder / stage / record / self.name

    def result(self, record: str) -> Result:
        """The stored result, which is empty if there is none."""
        if not record:
            return {}
        return dict(load(self.folder(record) / "result.json", {}))

    def notebook(self, record: str) -> Any:
        """The gradebook's entry, or None."""
        try:
            return self.book.find_submission_notebook(self.name, self.name, record)
        except MissingEntry:
            return None

    def stamp(self, submission: Submission) -> str:
        """A fingerprint of all that the automatic marks depend on."""
        return digest([submission.instance, submission.cells, submission.untouched, self.assignment.stamp])

    def is_current(self, submission: Submission) -> bool:
        """Whether the stored marks are for this work, this release and this package. Those of format 1 stand."""
        result = self.result(submission.record)
        if not result:
            return False
        return submission.is_from_format_1 or result["stamp"] == self.stamp(submission)

    def settle(self, chosen: Submission, versions: Sequence[Submission], taken: set[str]) -> None:
        """Give a student's work one record, under their present id if that is free. `taken` are other students'."""
        claimed = {version.record for version in versions if version.record} - taken
        existing = [record for record in sorted(claimed) if self.notebook(record)]
        marked = [record for record in existing if self._has_manual_work(record)]
        kept = _record_to_keep(chosen, marked or existing)

        left_behind = [record for record in marked if record != kept]
        for record in left_behind:
            chosen.notes.append(f"there are also manual marks under the id '{record}', which are not counted here")
        for record in existing:
            if record != kept and record not in marked:
                self._remove(record)

        final = self._final_id(chosen.student, kept, taken)
        if kept and kept != final:
            self._move(kept, final)
        for version in versions:
            if version.record and version.record not in left_behind:
                version.record = final
        chosen.record = final
        taken.add(final)

    def _final_id(self, student: str, kept: str, taken: set[str]) -> str:
        """The student's own id if it is free, or else that of the record that they have, or else a new one."""
        if self._is_free(student, taken):
            return student
        if kept:
            return kept
        record = f"{student}+"
        while not self._is_free(record, taken):
            record += "+"
        return record

    def _is_free(self, record: str, taken: set[str]) -> bool:
        return record not in taken and self.notebook(record) is None

    def _has_manual_work(self, record: str) -> bool:
        notebook = self.notebook(record)
        has_marks = any(_is_manual(grade) for grade in notebook.grades)
        return has_marks or any(comment.manual_comment for comment in notebook.comments)

    def _move(self, old: str, new: str) -> None:
        self.folder(new).parent.mkdir(exist_ok=True)
        shutil.copytree(self.folder(old), self.folder(new), dirs_exist_ok=True)
        submission = self.book.find_submission(self.name, old)
        submission.student = self.book.update_or_create_student(new)
        self.book.db.commit()
        self._clear_away(old)

    def _remove(self, record: str) -> None:
        self.book.remove_submission(self.name, record)
        self._clear_away(record)

    def _clear_away(self, record: str) -> None:
        """Remove a record's folders, and its student too if they have no other assignment."""
        shutil.rmtree(self.folder(record), ignore_errors=True)
        submitted = self.folder(record, "submitted")
        for folder in (self.folder(record).parent, submitted, submitted.parent):
            if folder.is_dir() and not any(folder.iterdir()):
                folder.rmdir()
        self.book.db.expire_all()
        if not self.book.find_student(record).submissions:
            self.book.remove_student(record)

    def add(self, submission: Submission, marks: Marks) -> None:
        """Store new marks. The result goes in last, so that a run which is cut short takes this student up again."""
        before = self.result(submission.record)
        result = before | marks._asdict()
        result["stamp"] = self.stamp(submission)
        result["answers"] = {cell_id: submission.answer(cell_id) for cell_id in self.assignment.answer_types}
        result["work"] = digest(submission.cells)
        result["context"] = self._context(submission, marks)
        result["lost"] = _lost(before, result)

        self.book.update_or_create_student(submission.record)
        self.book.update_or_create_submission(self.name, submission.record)
        folder = self.folder(submission.record)
        folder.mkdir(parents=True, exist_ok=True)
        nbformat.write(notebook_for_review(self.assignment, submission, marks), folder / f"{self.name}.ipynb")
        self._reconcile(submission, before, result)

    def _context(self, submission: Submission, marks: Marks) -> dict[str, str]:
        """For each written question, a fingerprint of the student's own cells around it."""
        own = own_cells(self.assignment, submission)
        context = {}
        for question in self.assignment.points:
            if question in marks.passed:
                continue
            nearby = []
            for place in self.assignment.places_around(question):
                nearby += own.get(place, [])
            context[question] = digest(nearby)
        return context

    def refresh(self, submission: Submission) -> None:
        """Bring the gradebook into line with the stored result, the present points, and the student's name."""
        before = self.result(submission.record)
        self._reconcile(submission, before, dict(before))

    def _reconcile(self, submission: Submission, before: Result, result: Result) -> None:
        """Put the `result` into the gradebook, flag the manual marks that it unsettles, and store it."""
        result["points"] = self.assignment.points
        result["changed"] = {}
        for grade in self.notebook(submission.record).grades:
            grade.auto_score = _automatic_score(result["passed"].get(grade.name), grade.max_score)
            change = self._change_under(grade, before, result)
            if change:
                result["changed"][grade.name] = [change, grade.manual_score]
            grade.needs_manual_grade = is_unmarked(grade) or bool(change)

        earlier_name = before.get("name", "")
        self._give_name(submission, earlier_name)
        result["name"] = submission.name or earlier_name
        self.book.db.commit()
        # Formgrader counts these folders. They stay empty, so that its Autograde would have nothing to run.
        self.folder(submission.record, "submitted").mkdir(parents=True, exist_ok=True)
        if result != before:
            store(self.folder(submission.record) / "result.json", result)

    def _change_under(self, grade: Any, before: Result, now: Result) -> str:
        """What has changed since a mark was given by hand: "answer", "result", "points" or nothing."""
        if not _is_manual(grade) or not before:
            return ""
        new_change = self._what_changed(grade.name, before, now)
        if new_change:
            return new_change
        earlier_change, earlier_score = before.get("changed", {}).get(grade.name, ("", None))
        was_marked_again = not grade.needs_manual_grade or grade.manual_score != earlier_score
        return "" if was_marked_again else str(earlier_change)

    def _what_changed(self, question: str, before: Result, now: Result) -> str:
        """How two results differ on one question, if they do."""
        for cell_id in self.assignment.answers_behind(question):
            if before["answers"].get(cell_id) != now["answers"].get(cell_id):
                return "answer"
        # A written answer may go on in cells that the student added around it.
        is_new_work = "work" in before and before["work"] != now["work"]
        if is_new_work and before["context"].get(question) != now["context"].get(question):
            return "answer"
        if before["passed"].get(question) != now["passed"].get(question):
            return "result"
        if before["points"].get(question) != now["points"].get(question):
            return "points"
        return ""

    def _give_name(self, submission: Submission, earlier_name: str) -> None:
        """Give Formgrader the student's name, unless the instructor has typed one there."""
        student = self.book.find_student(submission.record)
        not_typed = [(None, None), _split_name(earlier_name, student.id), _split_name("", student.id)]
        if (student.last_name, student.first_name) in not_typed:
            student.last_name, student.first_name = _split_name(submission.name or earlier_name, student.id)


def is_unmarked(grade: Any) -> bool:
    """Whether a grade in the gradebook has neither an automatic mark nor a manual one."""
    return grade.auto_score is None and grade.manual_score is None


def _is_manual(grade: Any) -> bool:
    return grade.manual_score is not None or bool(grade.extra_credit)


def _automatic_score(passed: bool | None, points: float) -> float | None:
    if passed is None:
        return None
    return points if passed else 0.0


def _record_to_keep(chosen: Submission, records: Sequence[str]) -> str:
    """The record that the chosen work already has, or else the one under the student's id, or else the first."""
    for record in (chosen.record, chosen.student):
        if record in records:
            return record
    return records[0] if records else ""


def _lost(before: Result, now: Result) -> list[str]:
    """The questions that fail now, although they passed at some time with the same answers."""
    if before.get("answers") != now["answers"]:
        return []
    failing = [question for question, passed in now["passed"].items() if passed is False]
    still_lost = [question for question in before.get("lost", []) if question in failing]
    newly_lost = [question for question in failing if before["passed"].get(question)]
    return still_lost + newly_lost


def _split_name(name: str, student_id: str) -> tuple[str, str]:
    """(last name, first name). Formgrader puts these into its pages as they are, so they must hold no markup."""
    plain = re.sub(r'[<>&"\\]', "", name).strip()
    if "," in plain:
        last, _, first = plain.partition(",")
    else:
        first, _, last = plain.rpartition(" ")
    if not last.strip():
        return student_id, "(no name)"
    return last.strip(), first.strip() or f"({student_id})"
