"""The grades file, and each student's feedback. A mark that nobody has given is empty, and never 0."""

import csv
import io
from collections.abc import Mapping, Sequence
from itertools import count
from pathlib import Path
from typing import Any, NamedTuple

from nbgrader import utils

from rewardlab.classroom.collection import Submission
from rewardlab.classroom.course import Course
from rewardlab.classroom.marking import grade_id
from rewardlab.classroom.roster import Student


class Report(NamedTuple):
    """The grades `file` and its `rows`. If the last one had been edited, it was moved to `set_aside`."""

    file: Path
    rows: list[dict[str, Any]]
    set_aside: Path | None


def write_reports(
    course: Course, name: str, results: Mapping[str, Any], batch: Sequence[Submission], roster: Sequence[Student]
) -> Report:
    questions = [grade_id(c) for c in course.notebook("release", name).cells if utils.is_grade(c) or utils.is_task(c)]
    rows = [
        {"student": s.student, "name": s.name, "status": "needs attention", "note": s.problem, "file": s.file}
        for s in batch
        if s.problem
    ]
    troubled = {row["student"] for row in rows}
    with course.gradebook() as book:
        for student, result in results.items():
            feedback = course.folder / "feedback" / student / f"{name}.txt"
            if student in troubled:  # an earlier result no longer stands for what was handed in
                feedback.unlink(missing_ok=True)
                continue
            notebook = book.find_submission_notebook(name, name, student)
            rows.append(_marked(student, result, notebook, questions, feedback))
    listed = {row["student"] for row in rows}
    waiting = {s.student: (s.name, "not graded yet") for s in batch}
    absent = {s.ids[0]: (s.name, "no submission") for s in roster} | waiting
    rows += [{"student": s, "name": who, "status": status} for s, (who, status) in absent.items() if s not in listed]
    rows.sort(key=lambda row: row["student"])
    columns = ["student", "name", "total", "out of", "status", "note", "automatic", *questions, "file"]
    file = course.folder / "grades" / f"{name}.csv"
    return Report(file, rows, _write_csv(file, columns, rows))


def _marked(
    student: str, result: Mapping[str, Any], notebook: Any, questions: Sequence[str], feedback: Path
) -> dict[str, Any]:
    grades, comments = {g.name: g for g in notebook.grades}, {c.name: c.manual_comment for c in notebook.comments}
    marks = {
        q: None if grades[q].manual_score is None and grades[q].auto_score is None else grades[q].score
        for q in questions
    }
    unmarked, out_of = [q for q in questions if marks[q] is None], sum(grades[q].max_score for q in questions)
    total = None if unmarked else sum(mark or 0 for mark in marks.values())

    lines = [
        f"{notebook.name}, for {student}: {'not all marked yet' if total is None else f'{total:g} out of {out_of:g}'}"
    ]
    for q in questions:
        lines += [
            "",
            f"{q}: {'not marked yet' if marks[q] is None else f'{marks[q]:g}'} (out of {grades[q].max_score:g})",
        ]
        lines += filter(None, [result["reasons"].get(q), comments.pop(q, None)])
    lines += [f"\nOn {cell}: {comment}" for cell, comment in comments.items() if comment]
    feedback.parent.mkdir(parents=True, exist_ok=True)
    feedback.write_text("\n".join(lines) + "\n", encoding="utf-8")

    automatic = sum(marks[q] or 0 for q in result["reasons"])
    notes = [f"unmarked: {', '.join(unmarked)}" * bool(unmarked), result["note"]]
    notes += dict.fromkeys(result["reasons"].get(q, "") for q in unmarked)
    notes += [f"{q} has changed since it was marked" for q in result["changed"] if grades[q].needs_manual_grade]
    status = {"status": "to mark" if unmarked else "graded", "note": "; ".join(filter(None, notes))}
    about = {"student": student, "name": result["name"], "file": result["file"]}
    return marks | about | status | {"total": total, "out of": out_of, "automatic": automatic}


def _cell(value: Any) -> Any:
    """A spreadsheet reads text that starts with =, +, − or @ as a formula, unless an apostrophe comes first."""
    if isinstance(value, str):
        return "'" * value.lstrip().startswith(("=", "+", "-", "@")) + value
    return f"{value:g}" if isinstance(value, float) else value


def _write_csv(file: Path, columns: Sequence[str], rows: Sequence[Mapping[str, Any]]) -> Path | None:
    text, copy, set_aside = io.StringIO(), file.with_name(f".{file.name}.as-written"), None
    writer = csv.DictWriter(text, columns, quoting=csv.QUOTE_ALL)
    writer.writeheader()
    writer.writerows({column: _cell(value) for column, value in row.items()} for row in rows)
    file.parent.mkdir(exist_ok=True)
    if file.exists() and (not copy.exists() or file.read_bytes() != copy.read_bytes()):
        names = (file.with_name(f"{file.stem}.edited-{n}.csv") for n in count(1))
        set_aside = file.rename(next(path for path in names if not path.exists()))
    for path in (copy, file):
        path.write_text(text.getvalue(), encoding="utf-8-sig", newline="")
    return set_aside
