"""Grading a batch: mark what is new, keep nbgrader's gradebook up to date, and write the grades and the feedback."""

import copy
import hashlib
import json
import os
import warnings
from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from pathlib import Path
from typing import Any

import nbformat
from markupsafe import escape
from nbgrader import utils
from tqdm import tqdm

from rewardlab.classroom.collection import Submission, collect
from rewardlab.classroom.confinement import sandbox
from rewardlab.classroom.course import Course, CourseError
from rewardlab.classroom.marking import Marker, Marks, grade_id
from rewardlab.classroom.reports import Report, write_reports
from rewardlab.classroom.roster import Student, read_roster


def grade(
    course: Course,
    name: str,
    submissions: Path,
    roster: Path | None = None,
    *,
    student: str | None = None,
    confined: bool = True,
    seconds: float = 60,
) -> Report:
    """Grade the `submissions` that have changed, or with `student`, grade that one again.

    Manual marks are never touched.
    """
    source, release = course.notebook("source", name), course.notebook("release", name)
    if list(map(grade_id, source.cells)) != list(map(grade_id, release.cells)):
        raise CourseError(f"The cells of {name} have changed since its release. Release it again, or put them back.")
    prefix = sandbox([course.folder, submissions]) if confined else []
    marker = Marker(source, release, course.hidden_seeds(name), prefix, seconds)
    students: list[Student] | None = read_roster(roster) if roster else None
    batch = collect(submissions, name, students)
    for submission in batch:
        submission.problem = submission.problem or marker.obstacle(submission)

    def stamp(submission: Submission) -> str:
        inputs = [
            submission.instance,
            submission.cells,
            [cell.source for cell in source.cells + release.cells],
            seconds,
        ]
        return hashlib.sha256(json.dumps(inputs).encode()).hexdigest()

    done = _results(course, name)
    due = [s for s in batch if not s.problem and done.get(s.student, {}).get("stamp") != stamp(s)]
    if student is not None:
        if not (theirs := [s for s in batch if student.strip().casefold() in (s.student, s.instance)]):
            raise CourseError(f"No submission in {submissions} is from '{student}'.")
        due = [s for s in theirs if not s.problem]
    pool = ThreadPoolExecutor(os.cpu_count())
    try:
        running = {pool.submit(marker.mark, submission): submission for submission in due}
        for future in tqdm(as_completed(running), total=len(due), desc=f"Grading {name}", unit=" notebooks"):
            one = running[future]
            _record(course, name, marker, one, future.result(), stamp(one), done.get(one.student, {}))
    finally:
        pool.shutdown(cancel_futures=True)
    listed = [*batch, *_still_troubled(course, name, submissions, batch)]
    return write_reports(course, name, _results(course, name), listed, students or [])


def _still_troubled(course: Course, name: str, path: Path, batch: Sequence[Submission]) -> list[Submission]:
    """What other batches left needing attention, and this one does not replace. This one's troubles are stored too."""
    file, where = course.folder / "grades" / f".{name}.attention.json", str(path.resolve())
    stored = json.loads(file.read_text(encoding="utf-8")) if file.exists() else []
    students = {s.student for s in batch} | {s.instance for s in batch}
    earlier = [(origin, s) for origin, s in stored if origin != where and s["student"] not in students]
    now = [
        (where, {key: getattr(s, key) for key in ("file", "student", "name", "problem")}) for s in batch if s.problem
    ]
    _store(file, earlier + now)
    return [Submission(**fields) for _, fields in earlier]


def _store(file: Path, data: Any) -> None:
    """Whole or not at all."""
    file.parent.mkdir(parents=True, exist_ok=True)
    file.with_suffix(".part").write_text(json.dumps(data), encoding="utf-8")
    file.with_suffix(".part").replace(file)


def _results(course: Course, name: str) -> dict[str, Any]:
    files = sorted(course.folder.glob(f"autograded/*/{name}/result.json"))
    return {file.parents[1].name: json.loads(file.read_text(encoding="utf-8")) for file in files}


def _record(
    course: Course,
    name: str,
    marker: Marker,
    submission: Submission,
    marks: Marks,
    stamp: str,
    before: Mapping[str, Any],
) -> None:
    """The result goes in last, so that a run which is cut short takes this student up again."""
    written = {
        grade_id(cell): [text for _, text, cell_id in submission.cells if cell_id == grade_id(cell)]
        for cell in marker.release.cells
        if utils.is_grade(cell) and utils.is_solution(cell)
    }
    changed = set(before.get("changed", ()))
    with course.gradebook() as book, warnings.catch_warnings(action="ignore"):  # nbgrader's own use of SQLAlchemy warns
        book.update_or_create_student(submission.student)
        book.update_or_create_submission(name, submission.student)
        for check, (passed, _) in marks.items():
            entry = book.find_grade(check, name, name, submission.student)
            entry.auto_score = None if passed is None else entry.max_score * passed
            entry.needs_manual_grade = passed is None and entry.manual_score is None
        for answer in (a for a, text in before.get("written", {}).items() if written.get(a, text) != text):
            if (entry := book.find_grade(answer, name, name, submission.student)).manual_score is not None:
                entry.needs_manual_grade = True
                changed.add(answer)
        book.db.commit()
    folder = course.folder / "autograded" / submission.student / name
    folder.mkdir(parents=True, exist_ok=True)
    nbformat.write(_for_marking(marker, submission, marks), folder / f"{name}.ipynb")
    about = {"stamp": stamp, "name": submission.name, "file": submission.file, "note": submission.note}
    reasons = {check: reason for check, (_, reason) in marks.items()}
    _store(folder / "result.json", about | {"reasons": reasons, "written": written, "changed": sorted(changed)})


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

    notebook, own = copy.deepcopy(marker.release), marker.added(submission)
    ours, notebook.cells = notebook.cells, extra(None)
    for cell in ours:
        if utils.is_solution(cell):
            texts = [text for _, text, is_answer in own.get(grade_id(cell), []) if is_answer]
            cell.source = shown(cell.cell_type, "\n\n".join(texts))
        elif grade_id(cell) in marks:
            cell.outputs = [nbformat.v4.new_output("stream", text=marks[grade_id(cell)][1] or "Correct.")]
        notebook.cells += [cell, *(extra(grade_id(cell)) if grade_id(cell) else [])]
    return notebook
