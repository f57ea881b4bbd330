"""The grades file, each student's feedback, and a summary. A mark that nobody has given is empty, and never 0."""

from collections import Counter
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from rewardlab.classroom.records import Records
from rewardlab.classroom.roster import Roster
from rewardlab.classroom.storage import Outputs, load, store
from rewardlab.classroom.submission import Submission
from rewardlab.classroom.uploads import feedback_archives, grade_uploads
from rewardlab.spreadsheets import as_csv

CHANGES = {
    "answer": "{0} has changed since it was marked",
    "result": "the automatic result of {0} has changed since it was marked",
    "points": "the points for {0} have changed since it was marked",
}


class Report(NamedTuple):
    """The grades `file` and its `rows`, and `messages` about the other files that were written or set aside."""

    file: Path
    rows: list[dict[str, Any]]
    messages: list[str]


class _Entry(NamedTuple):
    row: dict[str, Any]
    feedback: str = ""
    reasons: Mapping[str, str] = {}


def write_reports(records: Records, counted: Sequence[Submission], roster: Roster | None, column: str | None) -> Report:
    course, assignment, name = records.course, records.assignment, records.name
    entries = [_entry(records, submission) for submission in counted]
    listed = {submission.student for submission in counted}
    absent = [student for student in roster or [] if student.ids[0] not in listed]
    rows = [entry.row for entry in entries]
    rows += [{"student": student.ids[0], "name": student.name, "status": "no submission"} for student in absent]
    rows.sort(key=lambda row: row["student"])

    columns = ["student", "name", "total", "out of", "status", "note", "automatic", *assignment.points, "file"]
    table: list[list[Any]] = [columns, *([row.get(heading) for heading in columns] for row in rows)]
    grades = course.folder / "grades"
    files = {
        grades / f"{name}.csv": as_csv(table).encode("utf-8-sig"),
        grades / f"{name}-summary.txt": _summary(name, assignment.points, entries).encode(),
    }
    feedback = [(each, entry.feedback) for each, entry in zip(counted, entries, strict=True) if entry.feedback]
    files |= {course.folder / "feedback" / each.student / f"{name}.txt": text.encode() for each, text in feedback}
    totals = {row["student"]: row["total"] for row in rows if row["status"] == "graded"}
    earlier = load(course.kept(name, "uploads.json"), {"column": None, "students": []})
    column, withdrawn = column or earlier["column"], set(earlier["students"]) - set(totals)
    uploads = [
        *grade_uploads(assignment, roster, totals, withdrawn, column),
        *feedback_archives(name, feedback, roster),
    ]
    store(course.kept(name, "uploads.json"), {"column": column, "students": sorted({*totals, *withdrawn})})
    files |= {grades / upload.name: upload.content for upload in uploads if upload.content}

    outputs = Outputs(course.folder, course.kept(name, "written.json"))
    try:
        for file, content in files.items():
            outputs.write(file, content)
        outputs.remove_others(set(files))
        for file in course.folder.glob("feedback/*/*.txt"):  # feedback that format 1 wrote, and that no longer holds
            if file.name == f"{name}.txt" and file not in files:
                outputs.remove(file)
    finally:
        outputs.save()
    messages = [f"{grades / upload.name}: {upload.about}" if upload.content else upload.about for upload in uploads]
    messages += [f"A file that you may have edited is kept as {file}" for file in outputs.set_aside]
    return Report(grades / f"{name}.csv", rows, messages)


def _entry(records: Records, submission: Submission) -> _Entry:
    about = {"student": submission.student, "name": submission.name, "file": submission.file}
    if submission.problem:
        return _Entry(about | {"status": "needs attention", "note": submission.problem})
    if not records.is_current(submission):
        return _Entry(about | {"status": "not graded yet", "note": "run again without --student"})
    records.refresh(submission)
    result, notebook = records.result(submission.record), records.notebook(submission.record)
    about["name"] = result["name"]
    if result.get("tampering"):
        note = f"its code replaces or changes what the checks rely on ({result['tampering'][:100]}): remove that code"
        return _Entry(about | {"status": "needs attention", "note": note})

    points, grades = records.assignment.points, {grade.name: grade for grade in notebook.grades}
    marks = {
        q: None if grades[q].manual_score is None and grades[q].auto_score is None else grades[q].score for q in points
    }
    unmarked = [q for q in points if marks[q] is None]
    total = None if unmarked else sum(mark or 0 for mark in marks.values())
    automatic = sum(marks[q] or 0 for q in result["reasons"])
    status = "to mark" if unmarked or result["changed"] else "graded"
    overridden = {q for q in points if grades[q].manual_score is not None}
    note = "; ".join(_notes(submission, result, unmarked, overridden))
    row = marks | about | {"status": status, "note": note, "total": total, "automatic": automatic}
    row["out of"] = sum(points.values())

    comments = {comment.name: comment.manual_comment for comment in notebook.comments}
    score = "not all marked yet" if status != "graded" else f"{total:g} out of {row['out of']:g}"
    lines = [f"{records.name}, for {submission.student}: {score}"]
    for q in points:
        lines += ["", f"{q}: {'not marked yet' if marks[q] is None else f'{marks[q]:g}'} (out of {points[q]:g})"]
        lines += filter(None, [result["reasons"].get(q), comments.pop(q, None)])
    lines += [f"\nOn {cell}: {comment}" for cell, comment in comments.items() if comment]
    return _Entry(row, "\n".join(lines) + "\n", result["reasons"])


def _notes(submission: Submission, result: Mapping[str, Any], unmarked: list[str], overridden: set[str]) -> list[str]:
    """Whatever the instructor should know before trusting the row."""
    notes = [f"unmarked: {', '.join(unmarked)}"] if unmarked else []
    notes += submission.notes
    if submission.is_from_format_1:
        notes += [result.get("note", ""), "marked by rewardlab 0.1: grade its batch again to check"]
    notes += dict.fromkeys(result["reasons"].get(q, "") for q in unmarked)
    notes += [CHANGES[what].format(q) for q, (what, _) in result["changed"].items()]
    notes += [f"{q} ran out of time" for q in result.get("timed_out", []) if q not in overridden]
    notes += [f"{q} passed before, with the same answers" for q in result.get("lost", []) if q not in overridden]
    return [note for note in notes if note]


def _summary(name: str, points: Mapping[str, float], entries: Sequence[_Entry]) -> str:
    """The questions from the hardest to the easiest, by the share of their points that the class earned."""
    ranked = []
    for question, worth in points.items():
        marked = [entry for entry in entries if entry.row.get(question) is not None]
        if not marked or not worth:
            continue
        share = sum(entry.row[question] for entry in marked) / (worth * len(marked))
        full = sum(entry.row[question] >= worth for entry in marked)
        line = f"{question}: {share:.0%} of the points. {full} of {len(marked)} got full marks."
        # A reason's first sentence is its rule. The rest is about the student's own instance.
        reasons = [entry.reasons.get(question, "") for entry in marked if entry.row[question] < worth]
        rules = Counter(reason.rpartition("have not seen. ")[2].partition(". ")[0].rstrip(".") for reason in reasons)
        for rule, count in rules.most_common(1):
            if rule and count > 1:
                line += f"\n    {count} were told: {' '.join(rule.split())[:200]}."
        ranked.append((share, line))
    lines = [line for _, line in sorted(ranked, key=lambda item: item[0])]
    return "\n".join([f"{name}, from the hardest question to the easiest", "", *(lines or ["No marks yet."])]) + "\n"
