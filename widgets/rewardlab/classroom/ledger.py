"""Everything that has been handed in for an assignment, over all batches, and which file counts for each student."""

from collections.abc import Sequence
from pathlib import Path

from rewardlab.classroom.storage import load, store
from rewardlab.classroom.submission import Owner, Submission, SubmittedCell

STORED_FIELDS = (
    "file",
    "origin",
    "owner",
    "cells",
    "untouched",
    "fault",
    "date",
    "order",
    "present",
    "preferred",
    "record",
    "is_from_format_1",
)
"""What the ledger keeps of a submission. A change here is a change to the format of a course folder."""

CLOCK_SLACK = 24 * 60 * 60
"""A zip's dates have no time zone, so only a gap of more than a day shows that one file is older than another."""


def read_ledger(file: Path) -> list[Submission]:
    """The submissions that earlier runs stored in `file`. There are none if it does not exist."""
    submissions = []
    for entry in load(file, []):
        entry["owner"] = Owner(*entry["owner"])
        entry["cells"] = [SubmittedCell(*cell) for cell in entry["cells"]]
        submissions.append(Submission(**entry))
    return submissions


def write_ledger(file: Path, submissions: Sequence[Submission]) -> None:
    """Store the submissions for the next run."""
    entries = []
    for submission in submissions:
        entries.append({name: getattr(submission, name) for name in STORED_FIELDS})
    store(file, entries)


def merge(earlier: Sequence[Submission], batch: Sequence[Submission], is_folder: bool) -> list[Submission]:
    """The ledger after reading `batch`. A file that has left the batch stays only if it was graded."""
    origin = batch[0].origin
    this_run = _next_order(earlier)
    last_reading = [old for old in earlier if old.origin == origin]

    this_reading = []
    for new in batch:
        old = _same_file(new, last_reading)
        if old is None:
            new.order = this_run
            this_reading.append(new)
            continue
        was_edited_back = is_folder and not old.present and new.date > old.date
        if was_edited_back:
            old.order = this_run
            old.date = new.date
            old.preferred = True
        this_reading.append(old)

    for submission in last_reading:
        submission.present = False
    for submission in this_reading:
        submission.present = True
    kept = [old for old in earlier if old.origin != origin or (old.record and not old.present)]
    return kept + this_reading


def _next_order(submissions: Sequence[Submission]) -> int:
    return 1 + max((submission.order for submission in submissions), default=0)


def _same_file(new: Submission, known: Sequence[Submission]) -> Submission | None:
    """The ledger's entry for a file of this name and content, if it has one."""
    for old in known:
        if (old.file, old.cells, old.fault) == (new.file, new.cells, new.fault) and not old.is_from_format_1:
            return old
    return None


def prefer(chosen: Submission, submissions: Sequence[Submission]) -> None:
    """Make `chosen` count for its student, until newer work arrives."""
    chosen.order = _next_order(submissions)
    chosen.preferred = True


def newest(versions: Sequence[Submission]) -> Submission:
    """Which of one student's files counts.

    It is the last new work to arrive, unless that is plainly older than what came before. So work that has been
    replaced does not come back when its batch is graded again, or is downloaded again under another name.
    """
    by_arrival = sorted(versions, key=lambda version: (version.order, version.present))
    current = by_arrival[0]
    for position in range(1, len(by_arrival)):
        if _replaces(by_arrival[position], current, by_arrival[:position], versions):
            current = by_arrival[position]
    return current


def _replaces(
    later: Submission, current: Submission, arrived_before: Sequence[Submission], versions: Sequence[Submission]
) -> bool:
    """Whether a file that arrived `later` counts in place of the `current` one. The first rule that applies decides."""
    if later.preferred or is_same_work(later, current):
        return True
    if _have_upload_numbers(later, current) and later.owner.upload != current.owner.upload:
        return later.owner.upload > current.owner.upload
    if _is_plainly_older(later, current, versions):
        return False
    is_an_edit = later.origin == current.origin and later.file == current.file
    if is_an_edit:
        return True
    repeats_old_work = any(is_same_work(later, version) for version in arrived_before)
    return not repeats_old_work


def _have_upload_numbers(a: Submission, b: Submission) -> bool:
    return bool(a.owner.upload and b.owner.upload)


def _is_plainly_older(later: Submission, current: Submission, versions: Sequence[Submission]) -> bool:
    """Whether the dates show that `later` was saved before `current`. A date of 0 shows nothing."""
    cutoff = current.date - CLOCK_SLACK
    for version in versions:
        # Work from format 1 has the date of its grading, and a file that existed by then is no resubmission.
        if version.is_from_format_1 and is_same_work(version, current):
            cutoff = max(cutoff, version.date)
    return 0 < later.date < cutoff


def doubt_about(chosen: Submission, versions: Sequence[Submission]) -> str:
    """Why `chosen` might not be the work that should count, if there is a reason."""
    if chosen.preferred:
        return ""
    first_arrival = min(version.order for version in versions if is_same_work(version, chosen))
    mend = f"To use that file, grade its batch with --student {chosen.student} --replace"
    for other in versions:
        if is_same_work(other, chosen) or other.is_from_format_1 or _have_upload_numbers(other, chosen):
            continue
        place = f"{other.file} of {other.origin}"
        if other.date > chosen.date > 0 and other.order < first_arrival:
            return f"it replaces {place}, which has a later date. {mend}"
        if other.date > chosen.date and other.order > first_arrival:
            return f"{place} came later, but repeats older work, and was not used. {mend}"
        if _is_named_for_another(chosen, other):
            return f"it replaces {place}, which has the same id but another name. {mend}"
    return ""


def _is_named_for_another(chosen: Submission, other: Submission) -> bool:
    """Whether the name of the chosen file fits neither the other file's name nor the student's id."""
    if chosen.owner.system or other.owner.system or chosen.origin == other.origin:
        return False
    new_name = chosen.owner.id
    old_name = other.owner.id
    return new_name not in old_name and old_name not in new_name and chosen.student not in new_name


def is_same_work(a: Submission, b: Submission) -> bool:
    """Whether two files hold the same work, whatever their names and dates."""
    if a.fault or b.fault:
        return a.fault == b.fault and a.file == b.file
    if a.is_from_format_1 or b.is_from_format_1:  # only its answers were kept
        old = a if a.is_from_format_1 else b
        answer_ids = [cell.grade_id for cell in old.cells if cell.grade_id]
        return all(a.answer(cell_id) == b.answer(cell_id) for cell_id in answer_ids)
    return a.cells == b.cells
