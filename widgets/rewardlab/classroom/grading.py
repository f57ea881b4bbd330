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

from rewardlab.classroom.assignment import Assignment
from rewardlab.classroom.collection import collect
from rewardlab.classroom.confinement import Workplace
from rewardlab.classroom.course import Course, CourseError
from rewardlab.classroom.ledger import doubt_about, is_same_work, newest, prefer, read_ledger, write_ledger
from rewardlab.classroom.marking import Marker
from rewardlab.classroom.records import Records
from rewardlab.classroom.reports import Report, write_reports
from rewardlab.classroom.roster import Roster, read_roster
from rewardlab.classroom.storage import write_whole
from rewardlab.classroom.submission import Submission
from rewardlab.progress import counting, shows_progress


@shows_progress("Grading")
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
        last_roster = course.kept(name, "roster.csv")
        students = _students(roster, last_roster)
        ledger = course.kept(name, "ledger.json")
        everything = collect(submissions, name, students, read_ledger(ledger))
        for submission in everything:
            if not submission.problem and not submission.is_from_format_1:
                submission.problem = marker.obstacle(submission)

        origin = str(submissions.resolve())
        wanted = _one_student(student, replace, origin, everything)
        if roster:
            write_whole(last_roster, roster.read_bytes())

        with course.gradebook() as book, warnings.catch_warnings(action="ignore"):  # nbgrader's use of SQLAlchemy warns
            records = Records(course, assignment, book)
            counted = _choose(everything, origin, records)
            write_ledger(ledger, everything)
            _mark(marker, records, _due(counted, wanted, records, seconds))
            return write_reports(records, counted, students, column)


def _students(roster: Path | None, last_roster: Path) -> Roster | None:
    """The roster that was given, or else the last one that was, if any."""
    if roster:
        return read_roster(roster)
    if last_roster.exists():
        return read_roster(last_roster)
    return None


def _one_student(student: str | None, replace: bool, origin: str, everything: Sequence[Submission]) -> str | None:
    """The id in the grades of the `student` whom the instructor named."""
    if student is None:
        if replace:
            raise CourseError("Say whose work to replace, with --student ID.")
        return None

    candidates = everything
    if replace:
        candidates = [submission for submission in everything if submission.is_in_batch(origin)]
    given = student.strip().casefold()
    by_student = [submission for submission in candidates if submission.student == given]
    by_instance = [submission for submission in candidates if submission.instance == given]
    theirs = by_student or by_instance
    if not theirs:
        raise CourseError(f"No submission in {origin} is from '{student}'.")
    if replace:
        prefer(theirs[0], everything)
    return theirs[0].student


def _choose(everything: Sequence[Submission], origin: str, records: Records) -> list[Submission]:
    """The file that counts for each student, each with its record, and any file that is nobody's."""
    by_student: dict[str, list[Submission]] = {}
    for submission in everything:
        by_student.setdefault(submission.student, []).append(submission)
    without_a_student = by_student.pop("", [])
    counted = [submission for submission in without_a_student if submission.present]

    taken: set[str] = set()
    # A student whose record already has their id comes first, so that nobody else can claim it.
    for versions in sorted(by_student.values(), key=_has_own_record, reverse=True):
        chosen = newest(versions)
        chosen.notes += _notes_on_choice(chosen, versions, origin)
        if not chosen.problem:
            records.settle(chosen, versions, taken)
        counted.append(chosen)
    return counted


def _has_own_record(versions: Sequence[Submission]) -> bool:
    return any(version.record == version.student for version in versions)


def _notes_on_choice(chosen: Submission, versions: Sequence[Submission], origin: str) -> list[str]:
    """What the instructor should know about the student's files that do not count."""
    notes = []
    other_work = [version for version in versions if not is_same_work(version, chosen)]
    doubt = doubt_about(chosen, versions)
    if doubt:
        notes.append(doubt)
    elif not chosen.is_in_batch(origin) and any(version.is_in_batch(origin) for version in other_work):
        notes.append(
            f"this batch has older work, which was not used. To use it, add --student {chosen.student} --replace"
        )

    replaced = [version for version in other_work if version.is_from_format_1]
    is_first_since_upgrade = not chosen.is_from_format_1 and len(versions) == len(replaced) + 1
    if replaced and is_first_since_upgrade:
        notes.append(f"it replaces other work, from {replaced[0].file}, that rewardlab 0.1 had graded")
    return notes


def _due(counted: Sequence[Submission], wanted: str | None, records: Records, seconds: float) -> list[Submission]:
    """The files to mark now: that of the `wanted` student, or else all whose marks are out of date."""
    gradable = [submission for submission in counted if not submission.problem and not submission.is_from_format_1]
    if wanted is not None:
        return [submission for submission in gradable if submission.student == wanted]
    return [submission for submission in gradable if _is_out_of_date(submission, records, seconds)]


def _is_out_of_date(submission: Submission, records: Records, seconds: float) -> bool:
    """Marks are out of date if anything has changed, or if this machine, or a shorter time limit, held them back."""
    if not records.is_current(submission):
        return True
    result = records.result(submission.record)
    could_not_run = None in result["passed"].values() and not result["tampering"]
    has_more_time = bool(result["timed_out"]) and seconds > result["seconds"]
    return could_not_run or has_more_time


def _mark(marker: Marker, records: Records, due: Sequence[Submission]) -> None:
    """Mark several files at a time, and store each one's marks as soon as they are known."""
    pool = ThreadPoolExecutor(os.cpu_count())
    try:
        running = {}
        for submission in due:
            running[pool.submit(marker.mark, submission)] = submission
        for future in counting(as_completed(running), "notebooks", total=len(due)):
            records.add(running[future], future.result())
    finally:
        pool.shutdown(cancel_futures=True)
