"""Which student a file belongs to, from its name, the id typed in it, and the roster."""

import re
from collections import Counter
from collections.abc import Sequence

from rewardlab.classroom.headings import letters
from rewardlab.classroom.roster import Student
from rewardlab.classroom.submission import Owner, Submission

USABLE_ID = re.compile(r"\w[\w.@+'’-]{0,99}")
"""An id becomes the name of a folder, so it must be short, and hold nothing that has a meaning in a path."""

MAX_QUOTED_ID = 40
"""A note quotes at most this many characters of an id, since a student may have typed anything there."""

MEND = "put it in the student's row, in a column 'other id'. Do not edit the notebook, since the id picks its problems"


def identify(submissions: Sequence[Submission], roster: Sequence[Student] | None, origin: str) -> None:
    """Fill in each one's student, name, instance and problem. The batch now being graded is the one at `origin`."""
    latest_typed = _latest_typed_ids(submissions)
    for submission in submissions:
        owner = submission.owner
        claimed = _claimed_id(submission)
        # With no roster, a Canvas or Moodle number stands for the id that its owner typed most recently.
        submission.student = latest_typed.get((owner.system, owner.id)) or claimed or submission.record or owner.id
        submission.name = owner.name
        submission.notes = []

        mismatch = ""
        if roster is not None:
            mismatch = _match(submission, claimed, roster, submission.is_in_batch(origin))
        submission.instance = claimed or submission.student
        submission.problem = submission.fault or _several_ids(submission) or mismatch or _unusable_id(submission)
        if not submission.typed_ids and not submission.is_from_format_1:
            submission.notes.append(
                f"no id was typed, so it was checked against the problems for '{submission.instance}'"
            )
    _find_clashes([submission for submission in submissions if submission.student])


def _claimed_id(submission: Submission) -> str:
    """The id that is typed in the notebook, if there is exactly one."""
    typed = submission.typed_ids
    return typed[0] if len(typed) == 1 else ""


def _latest_typed_ids(submissions: Sequence[Submission]) -> dict[tuple[str, str], str]:
    """The id that each account typed last, by the account's system and number."""
    latest = {}
    for submission in sorted(submissions, key=lambda submission: submission.order):
        owner = submission.owner
        if owner.system and _claimed_id(submission):
            latest[owner.system, owner.id] = _claimed_id(submission)
    return latest


def _several_ids(submission: Submission) -> str:
    typed = submission.typed_ids
    if len(typed) <= 1:
        return ""
    listed = ", ".join(typed)[: 2 * MAX_QUOTED_ID]
    return f"the notebook gives several ids, {listed}: keep the one that it was solved with"


def _unusable_id(submission: Submission) -> str:
    if USABLE_ID.fullmatch(submission.student):
        return ""
    return f"there is no usable student id in the notebook or its name (found '{submission.student[:MAX_QUOTED_ID]}')"


def _find_clashes(submissions: Sequence[Submission]) -> None:
    """Give a problem to two files of one student in one batch, and to two accounts that use one id."""
    file_counts: Counter[tuple[str, str]] = Counter()
    accounts: dict[tuple[str, str], set[str]] = {}
    for submission in submissions:
        if submission.present:
            file_counts[submission.origin, submission.student] += 1
        if submission.owner.system:
            accounts.setdefault((submission.student, submission.owner.system), set()).add(submission.owner.id)

    for submission in submissions:
        system = submission.owner.system
        file_count = file_counts[submission.origin, submission.student]
        numbers = sorted(accounts.get((submission.student, system), ()))
        if submission.present and file_count > 1:
            submission.problem = f"there are {file_count} files for this student: remove all but one"
        elif len(numbers) > 1:
            submission.problem = (
                f"the {system.title()} accounts {' and '.join(numbers)} have both handed in under this id: "
                "give that system's own export as the roster"
            )


def _match(submission: Submission, claimed: str, roster: Sequence[Student], is_in_batch: bool) -> str:
    """Give `submission` its student from the roster, and say what is wrong, if anything."""
    owner = submission.owner
    by_file = _by_file(owner, roster)
    by_claim = [student for student in roster if claimed in student.ids]
    by_both = [student for student in by_file if student in by_claim]
    matches = by_both or by_file or by_claim
    if not matches and submission.is_from_format_1:
        matches = [student for student in roster if submission.student in student.ids]

    if len(matches) > 1:
        return f"more than one student on the roster matches '{submission.name or submission.student}'"
    if not matches and submission.record and not is_in_batch:  # graded earlier, and since gone from the list
        submission.student = submission.record
        submission.notes.append("not on the roster")
        return ""
    if not matches:
        if owner.system == "canvas" and not claimed:  # its number must not pass for somebody's id
            submission.student = f"canvas-{owner.id}"
        return f"nobody on the roster matches '{claimed or owner.name or owner.id}'. If it is a slip, {MEND}"

    [student] = matches
    if not by_file and owner.system and not _could_be(owner.name, student):
        submission.student = f"canvas-{owner.id}" if owner.system == "canvas" else owner.id
        return (
            f"the file is from '{owner.name}', who is not on the roster, but the notebook gives the id of "
            f"{student.name}. If they are one person, write the name on the roster as {owner.system.title()} does"
        )
    submission.student = student.main_id
    submission.name = student.name
    if not claimed or claimed in student.ids:
        return ""
    wrong = f"the notebook gives the id '{claimed}', which is not this student's ({', '.join(student.ids)})"
    if by_claim:
        return f"{wrong}, but {by_claim[0].name or 'another'}'s"
    return f"{wrong}. If it is a slip, {MEND}"


def _by_file(owner: Owner, roster: Sequence[Student]) -> list[Student]:
    """The students whom a file's name points to."""
    if owner.system == "canvas":
        return _by_canvas_file(owner, roster)
    by_id = [student for student in roster if owner.id in student.ids]
    if by_id:
        return by_id
    spellings = {letters(owner.id), letters(owner.name)} - {""}
    return [student for student in roster if spellings & student.keys]


def _by_canvas_file(owner: Owner, roster: Sequence[Student]) -> list[Student]:
    """Canvas's number for a student is not the university's, so it passes for an id only if the names agree too."""
    by_canvas_id = [student for student in roster if student.canvas_id == owner.id]
    if by_canvas_id:
        return by_canvas_id
    spelling = letters(owner.name)
    by_name = [student for student in roster if spelling in student.keys]
    if by_name:
        return by_name
    same_number = [student for student in roster if owner.id in student.ids and not student.canvas_id]
    return [student for student in same_number if student.name and _could_be(owner.name, student)]


def _could_be(name: str, student: Student) -> bool:
    """Whether a name from a file shares a word with the student's, or either is unknown. An initial is no word."""
    spelling = letters(name)
    words = [word for word in map(letters, student.words) if len(word) > 1]
    if spelling in ("", "participant") or not words:
        return True
    return any(word in spelling for word in words)
