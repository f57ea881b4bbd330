"""The marks as they are stored: nbgrader's gradebook, and for each student a result and a notebook to mark."""

import copy
import re
import shutil
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import nbformat
from markupsafe import escape
from nbgrader import utils
from nbgrader.api import Gradebook, MissingEntry

from rewardlab.classroom.assignment import Assignment, grade_id
from rewardlab.classroom.course import Course
from rewardlab.classroom.marking import Marker, Marks
from rewardlab.classroom.storage import digest, load, store
from rewardlab.classroom.submission import Submission


class Records:
    """One assignment's records. A manual mark or a comment is never changed, and follows its student to a new id."""

    def __init__(self, course: Course, assignment: Assignment, book: Gradebook) -> None:
        self.course, self.assignment, self.name, self.book = course, assignment, assignment.name, book

    def folder(self, record: str, stage: str = "autograded") -> Path:
        return self.course.folder / stage / record / self.name

    def result(self, record: str) -> dict[str, Any]:
        return dict(load(self.folder(record) / "result.json", {})) if record else {}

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
        result = self.result(submission.record)
        return bool(result) and (submission.is_from_format_1 or result["stamp"] == self.stamp(submission))

    def settle(self, chosen: Submission, versions: Sequence[Submission], taken: set[str]) -> None:
        """Give a student's work one record, under their present id if that is free. `taken` are other students'."""
        records = sorted({each.record for each in versions if each.record and self.notebook(each.record)} - taken)
        marked = [record for record in records if self._has_manual_work(record)]
        record = min(marked or records, key=lambda each: (each != chosen.record, each != chosen.student), default="")
        for other in records:
            if other in marked and other != record:
                chosen.notes.append(f"there are also manual marks under the id '{other}', which are not counted here")
            elif other != record:
                self._remove(other)
        is_free = chosen.student not in taken and self.notebook(chosen.student) is None
        if record and record != chosen.student and is_free:
            self._move(record, chosen.student)
        new = chosen.student
        while not is_free and not record and (new in taken or self.notebook(new)):
            new += "+"
        new = record if record and not is_free else new
        for each in versions:
            if each.record and each.record not in set(marked) - {record}:
                each.record = new
        chosen.record = new
        taken.add(new)

    def _has_manual_work(self, record: str) -> bool:
        notebook = self.notebook(record)
        marks = any(grade.manual_score is not None or grade.extra_credit for grade in notebook.grades)
        return marks or any(comment.manual_comment for comment in notebook.comments)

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
        shutil.rmtree(self.folder(record), ignore_errors=True)
        for folder in (
            self.folder(record).parent,
            self.folder(record, "submitted"),
            self.folder(record, "submitted").parent,
        ):
            if folder.is_dir() and not any(folder.iterdir()):
                folder.rmdir()
        self.book.db.expire_all()
        if not self.book.find_student(record).submissions:
            self.book.remove_student(record)

    def add(self, marker: Marker, submission: Submission, marks: Marks) -> None:
        """Store new marks. The result goes in last, so that a run which is cut short takes this student up again."""
        before = self.result(submission.record)
        answers = {cell_id: submission.answer(cell_id) for cell_id in self.assignment.answer_types}
        result = before | {"stamp": self.stamp(submission), "answers": answers} | marks._asdict()
        added = marker.added(submission)
        result["work"] = digest(submission.cells)
        result["context"] = {
            question: digest(
                [cell for place in self.assignment.places_around(question) for cell in added.get(place, [])]
            )
            for question in self.assignment.points
            if question not in marks.passed
        }
        if before.get("answers") == answers:
            lost = [q for q, passed in marks.passed.items() if passed is False and before["passed"].get(q)]
            result["lost"] = [q for q in dict.fromkeys([*before.get("lost", []), *lost]) if marks.passed[q] is False]
        else:
            result["lost"] = []
        self.book.update_or_create_student(submission.record)
        self.book.update_or_create_submission(self.name, submission.record)
        self.folder(submission.record).mkdir(parents=True, exist_ok=True)
        nbformat.write(_for_marking(marker, submission, marks), self.folder(submission.record) / f"{self.name}.ipynb")
        self._reconcile(submission, before, result)

    def refresh(self, submission: Submission) -> None:
        """Bring the gradebook into line with the stored result, the present points, and the student's name."""
        before = self.result(submission.record)
        self._reconcile(submission, before, dict(before))

    def _reconcile(self, submission: Submission, before: Mapping[str, Any], result: dict[str, Any]) -> None:
        result["points"], result["changed"] = self.assignment.points, {}
        for grade in self.notebook(submission.record).grades:
            passed = result["passed"].get(grade.name)
            grade.auto_score = None if passed is None else grade.max_score * passed
            is_manual = grade.manual_score is not None or bool(grade.extra_credit)
            what, score = before.get("changed", {}).get(grade.name, ("", None))
            if not grade.needs_manual_grade or score != grade.manual_score:  # it has been marked again
                what = ""
            if is_manual and before:
                what = self._what_changed(grade.name, before, result) or what
            if is_manual and what:
                result["changed"][grade.name] = [what, grade.manual_score]
            is_unmarked = grade.auto_score is None and grade.manual_score is None
            grade.needs_manual_grade = is_unmarked or grade.name in result["changed"]
        self._name(submission, before.get("name", ""))
        result["name"] = submission.name or before.get("name", "")
        self.book.db.commit()
        # Formgrader counts these folders. They stay empty, so that its Autograde would have nothing to run.
        self.folder(submission.record, "submitted").mkdir(parents=True, exist_ok=True)
        if result != before:
            store(self.folder(submission.record) / "result.json", result)

    def _what_changed(self, question: str, before: Mapping[str, Any], now: Mapping[str, Any]) -> str:
        """What has changed under a manual mark, if anything."""
        behind = self.assignment.answers_behind(question)
        if any(before["answers"].get(cell_id) != now["answers"].get(cell_id) for cell_id in behind):
            return "answer"
        # A written answer may go on in cells that the student added around it.
        is_new_work = "work" in before and before["work"] != now["work"]
        if is_new_work and before["context"].get(question) != now["context"].get(question):
            return "answer"
        if before["passed"].get(question) != now["passed"].get(question):
            return "result"
        return "points" if before["points"].get(question) != now["points"].get(question) else ""

    def _name(self, submission: Submission, earlier_name: str) -> None:
        """Give Formgrader the student's name, unless the instructor has typed one there."""
        student = self.book.find_student(submission.record)
        ours = [(None, None), _split(earlier_name, student.id), _split("", student.id)]
        if (student.last_name, student.first_name) in ours:
            student.last_name, student.first_name = _split(submission.name or earlier_name, student.id)


def _split(name: str, student_id: str) -> tuple[str, str]:
    """(last name, first name). Formgrader puts these into its pages as they are, so they must hold no markup."""
    plain = re.sub(r'[<>&"\\]', "", name).strip()
    if "," in plain:
        last, _, first = plain.partition(",")
    else:
        first, _, last = plain.rpartition(" ")
    return (last.strip(), first.strip() or f"({student_id})") if last.strip() else (student_id, "(no name)")


def _for_marking(marker: Marker, submission: Submission, marks: Marks) -> Any:
    """The notebook that nbgrader's interface shows. A student's prose is plain text there, so it can run no script."""

    def shown(kind: str, text: str) -> str:
        plain = str(escape(text)).replace("\n", "&#10;").replace("\r", "")
        return text if kind == "code" else f'<pre style="white-space: pre-wrap">{plain}</pre>'

    def extra(place: str | None) -> list[Any]:
        make = {"code": nbformat.v4.new_code_cell}
        return [
            make.get(kind, nbformat.v4.new_markdown_cell)(shown(kind, text))
            for kind, text, is_answer in own.get(place, [])
            if text.strip() and not is_answer
        ]

    notebook, own = copy.deepcopy(marker.assignment.release), marker.added(submission)
    ours, notebook.cells = notebook.cells, extra(None)
    for place, cell in zip(marker.assignment.places, ours, strict=True):
        if utils.is_solution(cell):
            texts = [text for _, text, is_answer in own.get(grade_id(cell), []) if is_answer]
            cell.source = shown(cell.cell_type, "\n\n".join(texts))
        elif grade_id(cell) in marks.reasons:
            cell.outputs = [nbformat.v4.new_output("stream", text=marks.reasons[grade_id(cell)] or "Correct.")]
        notebook.cells += [cell, *extra(place)]
    return notebook
