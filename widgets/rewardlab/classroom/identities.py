"""Which student a file belongs to, from its name, the id typed in it, and the roster."""

import re
from collections import Counter
from collections.abc import Sequence

from rewardlab.classroom.roster import Student, letters
from rewardlab.classroom.submission import Submission

USABLE_ID = re.compile(r"\w[\w.@+'’-]{0,99}")
MEND = "put it in the student's row, in a column 'other id'. Do not edit the notebook, since the id picks its problems"


def identify(submissions: Sequence[Submission], roster: Sequence[Student] | None, origin: str) -> None:
    """Fill in each one's student, name, instance and problem. The batch now being graded is the one at `origin`."""
    # With no roster, a Canvas or Moodle number stands for the id that its owner typed most recently.
    typed_by = {
        (each.owner.system, each.owner.id): each.typed_ids[0]
        for each in sorted(submissions, key=lambda each: each.order)
        if each.owner.system and len(each.typed_ids) == 1
    }
    for each in submissions:
        typed, owner = each.typed_ids, each.owner
        claimed = typed[0] if len(typed) == 1 else ""
        each.student = typed_by.get((owner.system, owner.id)) or claimed or each.record or owner.id
        each.name, each.notes = owner.name, []
        problems = [each.fault]
        if len(typed) > 1:
            several = ", ".join(typed)[:80]
            problems.append(f"the notebook gives several ids, {several}: keep the one that it was solved with")
        if roster is not None:
            problems.append(_match(each, claimed, roster, is_in_batch=each.origin == origin and each.present))
        if not USABLE_ID.fullmatch(each.student):
            problems.append(f"there is no usable student id in the notebook or its name (found '{each.student[:40]}')")
        each.instance, each.problem = claimed or each.student, next(filter(None, problems), "")
        if not typed and not each.is_from_format_1:
            each.notes.append(f"no id was typed, so it was checked against the problems for '{each.instance}'")
    _find_clashes([each for each in submissions if each.student])


def _find_clashes(submissions: Sequence[Submission]) -> None:
    counts = Counter((each.origin, each.student) for each in submissions if each.present)
    accounts: dict[tuple[str, str], set[str]] = {}
    for each in submissions:
        if each.owner.system:
            accounts.setdefault((each.student, each.owner.system), set()).add(each.owner.id)
    for each in submissions:
        if each.present and counts[each.origin, each.student] > 1:
            each.problem = f"there are {counts[each.origin, each.student]} files for this student: remove all but one"
        elif len(accounts.get((each.student, each.owner.system), ())) > 1:
            numbers = " and ".join(sorted(accounts[each.student, each.owner.system]))
            each.problem = (
                f"the {each.owner.system.title()} accounts {numbers} have both handed in under this id: "
                "give that system's own export as the roster"
            )


def _match(submission: Submission, claimed: str, roster: Sequence[Student], is_in_batch: bool) -> str:
    """Give `submission` its student from the roster, and say what is wrong, if anything."""
    owner = submission.owner
    by_file = _by_file(submission, roster)
    by_claim = [student for student in roster if claimed in student.ids]
    matches = [student for student in by_file if student in by_claim] or by_file or by_claim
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
    submission.student, submission.name = student.ids[0], student.name
    if claimed and claimed not in student.ids:
        wrong = f"the notebook gives the id '{claimed}', which is not this student's ({', '.join(student.ids)})"
        return f"{wrong}, but {by_claim[0].name or 'another'}'s" if by_claim else f"{wrong}. If it is a slip, {MEND}"
    return ""


def _by_file(submission: Submission, roster: Sequence[Student]) -> list[Student]:
    """The students whom the file's name points to. Canvas's number for a student is not the university's."""
    owner = submission.owner
    if owner.system == "canvas":
        by_id = [student for student in roster if student.canvas_id == owner.id]
        same_number = [
            s for s in roster if owner.id in s.ids and s.name and not s.canvas_id and _could_be(owner.name, s)
        ]
        return by_id or [student for student in roster if letters(owner.name) in student.keys] or same_number
    spellings = {letters(owner.id), letters(owner.name)} - {""}
    return [student for student in roster if owner.id in student.ids] or [s for s in roster if spellings & s.keys]


def _could_be(name: str, student: Student) -> bool:
    """Whether a name from a file shares a word with the student's, or either is unknown."""
    words = [word for word in map(letters, student.name.replace(",", " ").split()) if len(word) > 1]
    is_anonymous = letters(name) in ("", "participant")
    return is_anonymous or not words or any(word in letters(name) for word in words)
