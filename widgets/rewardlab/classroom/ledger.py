"""Everything that has been handed in for an assignment, over all batches, and which file counts for each student."""

from collections.abc import Sequence
from dataclasses import fields
from itertools import takewhile
from pathlib import Path

from rewardlab.classroom.storage import load, store
from rewardlab.classroom.submission import Owner, Submission

KEPT = [field.name for field in takewhile(lambda field: field.name != "student", fields(Submission))]

CLOCK_SLACK = 24 * 60 * 60
"""A zip's dates have no time zone, so only a gap of more than a day shows that one file is older than another."""


def read_ledger(file: Path) -> list[Submission]:
    submissions = [Submission(**entry) for entry in load(file, [])]
    for each in submissions:
        each.owner = Owner(*each.owner)
        each.cells = [(kind, text, cell_id) for kind, text, cell_id in each.cells]
    return submissions


def write_ledger(file: Path, submissions: Sequence[Submission]) -> None:
    store(file, [{name: getattr(each, name) for name in KEPT} for each in submissions])


def merge(earlier: Sequence[Submission], batch: Sequence[Submission], is_folder: bool) -> list[Submission]:
    """The ledger after reading `batch`. A file that has left the batch stays only if it was graded."""
    origin, now = batch[0].origin, 1 + max((each.order for each in earlier), default=0)
    ours = [each for each in earlier if each.origin == origin]
    found = []
    for new in batch:
        same = (old for old in ours if (old.file, old.cells, old.fault) == (new.file, new.cells, new.fault))
        old = next((each for each in same if not each.is_from_format_1), None)
        if old is None:
            new.order = now
        elif is_folder and not old.present and new.date > old.date:  # it was edited back to what it had been
            old.order, old.date, old.preferred = now, new.date, True
        found.append(old or new)
    present = set(map(id, found))
    for each in [*ours, *found]:
        each.present = id(each) in present
    kept = [each for each in earlier if id(each) not in present and (each.origin != origin or each.record)]
    return kept + found


def prefer(chosen: Submission, submissions: Sequence[Submission]) -> None:
    """Make `chosen` count for its student, until newer work arrives."""
    chosen.order, chosen.preferred = 1 + max(each.order for each in submissions), True


def newest(versions: Sequence[Submission]) -> Submission:
    """Which of one student's files counts.

    It is the last new work to arrive, unless that is clearly older than what came before. So work that has been
    replaced does not come back when its batch is graded again, or is downloaded again under another name.
    """
    in_order = sorted(versions, key=lambda each: (each.order, each.present))
    current = in_order[0]
    for position, later in enumerate(in_order[1:], start=1):
        if later.preferred or is_same_work(later, current):
            replaces = True
        elif later.owner.upload and current.owner.upload and later.owner.upload != current.owner.upload:
            replaces = later.owner.upload > current.owner.upload
        else:
            was_seen = any(is_same_work(later, each) for each in in_order[:position])
            # Work from format 1 has the date of its grading, and a file that existed by then is no resubmission.
            graded = [each.date for each in in_order if each.is_from_format_1 and is_same_work(each, current)]
            is_older = 0 < later.date < max([current.date - CLOCK_SLACK, *graded])
            is_an_edit = (later.origin, later.file) == (current.origin, current.file) and not is_older
            replaces = is_an_edit or not (was_seen or is_older)
        if replaces:
            current = later
    return current


def doubt_about(chosen: Submission, versions: Sequence[Submission]) -> str:
    """Why `chosen` might not be the work that should count, if there is a reason."""
    if chosen.preferred:
        return ""
    first = min((each for each in versions if is_same_work(each, chosen)), key=lambda each: each.order)
    for other in versions:
        if is_same_work(other, chosen) or other.is_from_format_1 or (other.owner.upload and chosen.owner.upload):
            continue
        place = f"{other.file} of {other.origin}"
        mend = f"To use that file, grade its batch with --student {chosen.student} --replace"
        if other.date > chosen.date > 0 and other.order < first.order:
            return f"it replaces {place}, which has a later date. {mend}"
        if other.date > chosen.date and other.order > first.order:
            return f"{place} came later, but repeats older work, and was not used. {mend}"
        if _is_named_for_another(chosen, other):
            return f"it replaces {place}, which has the same id but another name. {mend}"
    return ""


def _is_named_for_another(chosen: Submission, other: Submission) -> bool:
    new, old = chosen.owner.id, other.owner.id
    if chosen.owner.system or other.owner.system or chosen.origin == other.origin:
        return False
    return new not in old and old not in new and chosen.student not in new


def is_same_work(a: Submission, b: Submission) -> bool:
    if a.fault or b.fault:
        return (a.fault, a.file) == (b.fault, b.file)
    if a.is_from_format_1 or b.is_from_format_1:  # only its answers were kept
        old = a if a.is_from_format_1 else b
        return all(a.answer(cell_id) == b.answer(cell_id) for _, _, cell_id in old.cells if cell_id)
    return a.cells == b.cells
