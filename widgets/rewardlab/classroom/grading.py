"""Grading a batch: mark what is new, keep nbgrader's gradebook up to date, and write the grades and the feedback."""

import copy
import hashlib
import json
import os
import warnings
from collections.abc import Sequence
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
from rewardlab.classroom.marking import Marker, grade_id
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
            _record(course, name, marker, running[future], future.result(), stamp(running[future]))
    finally:
        pool.shutdown(cancel_futures=True)
    return write_reports(course, name, _results(course, name), batch, students or [])


def _results(course: Course, name: str) -> dict[str, Any]:
    files = sorted(course.folder.glob(f"autograded/*/{name}/result.json"))
    return {file.parents[1].name: json.loads(file.read_text(encoding="utf-8")) for file in files}


def _record(
    course: Course, name: str, marker: Marker, submission: Submission, marks: dict[str, tuple[bool, str]], stamp: str
) -> None:
    """The result goes in last, so that a run which is cut short takes this student up again."""
    with course.gradebook() as book, warnings.catch_warnings(action="ignore"):  # nbgrader's own use of SQLAlchemy warns
        book.update_or_create_student(submission.student)
        book.update_or_create_submission(name, submission.student)
        for check, (passed, _) in marks.items():
            entry = book.find_grade(check, name, name, submission.student)
            entry.auto_score, entry.needs_manual_grade = entry.max_score * passed, False
        book.db.commit()
    folder = course.folder / "autograded" / submission.student / name
    folder.mkdir(parents=True, exist_ok=True)
    nbformat.write(_for_marking(marker, submission, marks), folder / f"{name}.ipynb")
    result = {
        "stamp": stamp,
        "name": submission.name,
        "file": submission.file,
        "reasons": {c: r for c, (_, r) in marks.items()},
    }
    (folder / "result.part").write_text(json.dumps(result), encoding="utf-8")
    (folder / "result.part").replace(folder / "result.json")


def _for_marking(marker: Marker, submission: Submission, marks: dict[str, tuple[bool, str]]) -> Any:
    """The notebook that nbgrader's interface shows. Written answers are plain text there, so they can run no script."""
    notebook = copy.deepcopy(marker.release)
    for cell in notebook.cells:
        if utils.is_solution(cell):
            texts: Sequence[str] = [text for _, text, name in submission.cells if name == grade_id(cell)]
            cell.source = "\n\n".join(texts)
            if cell.cell_type != "code":
                written = str(escape(cell.source)).replace("\n", "&#10;").replace("\r", "")
                cell.source = f'<pre style="white-space: pre-wrap">{written}</pre>'
        elif grade_id(cell) in marks:
            cell.outputs = [nbformat.v4.new_output("stream", text=marks[grade_id(cell)][1] or "Correct.")]
    return notebook
