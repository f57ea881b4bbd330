"""Grading an assignment.

A row of the grades is a function of four things: the student's newest work, the assignment as it was last released,
the roster, and the instructor's own marks. The course keeps all four. So a run takes in one more batch, and then marks
whatever is out of date, whichever batch it came in.
"""

import os
import warnings
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from pathlib import Path
from typing import Any

from tqdm import tqdm

from rewardlab.classroom.assignment import Assignment
from rewardlab.classroom.collection import collect
from rewardlab.classroom.confinement import Workplace
from rewardlab.classroom.course import Course, CourseError
from rewardlab.classroom.ledger import doubt_about, is_same_work, newest, prefer, read_ledger, write_ledger
from rewardlab.classroom.marking import Marker
from rewardlab.classroom.records import Records
from rewardlab.classroom.reports import Report, write_reports
from rewardlab.classroom.roster import read_roster
from rewardlab.classroom.storage import write_whole
from rewardlab.classroom.submission import Submission


def grade(
    course: Course,
    name: str,
    submissions: Path,
    roster: Path | None = None,
    *,
    student: str | None = None,
    replace: bool = False,
    column: str | None = None,
    confined: bool = True,
    seconds: float = 60,
) -> Report:
    """Take in the `submissions`, and grade all that is out of date, or with `student`, grade that one again.

    With `replace`, that student's file in this batch counts even if it seems to be older than their other work.
    `column` names the assignment in a Canvas gradebook. Manual marks are never touched.
    """
    assignment = Assignment(course, name)
    with Workplace([course.folder, submissions], assignment.files, confined) as workplace:
        marker = Marker(assignment, workplace, seconds)
        last_roster, ledger = course.kept(name, "roster.csv"), course.kept(name, "ledger.json")
        students = read_roster(roster or last_roster) if roster or last_roster.exists() else None
        everything = collect(submissions, name, students, read_ledger(ledger))
        batch = [each for each in everything if each.origin == str(submissions.resolve()) and each.present]
        for each in everything:
            each.problem = each.problem or ("" if each.is_from_format_1 else marker.obstacle(each))
        wanted = _one_student(student, replace, batch, everything)
        if roster:
            write_whole(last_roster, roster.read_bytes())

        with course.gradebook() as book, warnings.catch_warnings(action="ignore"):  # nbgrader's use of SQLAlchemy warns
            records = Records(course, assignment, book)
            counted = _choose(everything, batch, records)
            write_ledger(ledger, everything)
            gradable = [each for each in counted if not each.problem and not each.is_from_format_1]
            if wanted is None:
                _mark(marker, records, [each for each in gradable if _is_due(each, records, seconds)])
            else:
                _mark(marker, records, [each for each in gradable if each.student == wanted])
            return write_reports(records, counted, students, column)


def _one_student(
    student: str | None, replace: bool, batch: Sequence[Submission], everything: Sequence[Submission]
) -> str | None:
    """The id in the grades of the `student` whom the instructor named."""
    if student is None:
        if replace:
            raise CourseError("Say whose work to replace, with --student ID.")
        return None
    given = student.strip().casefold()
    theirs = [each for each in (batch if replace else everything) if given in (each.student, each.instance)]
    if not theirs:
        raise CourseError(f"No submission in {batch[0].origin} is from '{student}'.")
    chosen = min(theirs, key=lambda each: each.student != given)
    if replace:
        prefer(chosen, everything)
    return chosen.student


def _choose(everything: Sequence[Submission], batch: Sequence[Submission], records: Records) -> list[Submission]:
    """The file that counts for each student, each with its record, and any file that is nobody's."""
    versions: dict[str, list[Submission]] = {}
    for each in everything:
        versions.setdefault(each.student, []).append(each)
    counted, in_batch = [each for each in versions.pop("", []) if each.present], set(map(id, batch))
    taken: set[str] = set()
    # A student whose record already has their id comes first, so that nobody else can claim it.
    for files in sorted(versions.values(), key=lambda files: all(each.record != each.student for each in files)):
        chosen = newest(files)
        is_passed_over = any(id(each) in in_batch and not is_same_work(each, chosen) for each in files)
        if doubt := doubt_about(chosen, files):
            chosen.notes.append(doubt)
        elif is_passed_over and id(chosen) not in in_batch:
            chosen.notes.append(
                f"this batch has older work, which was not used. To use it, add --student {chosen.student} --replace"
            )
        replaced = [each for each in files if each.is_from_format_1 and not is_same_work(each, chosen)]
        if replaced and not chosen.is_from_format_1 and len(files) == len(replaced) + 1:
            chosen.notes.append(f"it replaces other work, from {replaced[0].file}, that rewardlab 0.1 had graded")
        if not chosen.problem:
            records.settle(chosen, files, taken)
        counted.append(chosen)
    return counted


def _is_due(submission: Submission, records: Records, seconds: float) -> bool:
    """Marks are out of date if anything has changed, or if this machine, or a shorter time limit, held them back."""
    if not records.is_current(submission):
        return True
    result = records.result(submission.record)
    is_undecided = None in result["passed"].values() and not result["tampering"]
    return bool(is_undecided or (result["timed_out"] and seconds > result["seconds"]))


def _mark(marker: Marker, records: Records, due: Sequence[Submission]) -> None:
    pool = ThreadPoolExecutor(os.cpu_count())
    try:
        running: dict[Any, Submission] = {pool.submit(marker.mark, each): each for each in due}
        for future in tqdm(as_completed(running), total=len(due), desc=f"Grading {records.name}", unit=" notebooks"):
            records.add(marker, running[future], future.result())
    finally:
        pool.shutdown(cancel_futures=True)
