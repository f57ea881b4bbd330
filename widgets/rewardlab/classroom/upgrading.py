"""From a course folder of format 1 to format 2. No mark, comment or secret changes, and it may be run again.

Format 1 kept each student's marks but not the file that they came from. So those marks stand, with a note, until
their batch is graded again.
"""

import html
import re
from pathlib import Path
from typing import Any

import nbformat
from nbgrader import utils

from rewardlab.classroom.assignment import grade_id
from rewardlab.classroom.collection import owner_of
from rewardlab.classroom.course import Course
from rewardlab.classroom.ledger import write_ledger
from rewardlab.classroom.storage import Outputs, load, store
from rewardlab.classroom.submission import TYPED_ID, Owner, Submission

SHOWN_AS_TEXT = re.compile(r'<pre style="white-space: pre-wrap">(.*)</pre>', re.DOTALL)


def upgrade(course: Course) -> None:
    graded = {file.parent.name for file in course.folder.glob("autograded/*/*/result.json")}
    troubled = {
        file.name[1:].removesuffix(".attention.json") for file in course.folder.glob("grades/.*.attention.json")
    }
    for name in sorted(graded | troubled):
        results = sorted(file for file in course.folder.glob("autograded/*/*/result.json") if file.parent.name == name)
        submissions = [_graded(course, name, file) for file in results]
        for origin, entry in load(course.folder / "grades" / f".{name}.attention.json", []):
            owner = owner_of(entry["file"], name)
            owner = owner if owner.system else Owner(entry["student"])
            submissions.append(Submission(entry["file"], origin, owner, fault=entry["problem"], order=1))
        write_ledger(course.kept(name, "ledger.json"), submissions)

        outputs = Outputs(course.folder, course.kept(name, "written.json"))
        as_written = course.folder / "grades" / f".{name}.csv.as-written"
        if as_written.exists():
            outputs.vouch_for(course.folder / "grades" / f"{name}.csv", as_written.read_bytes())
        outputs.save()


def _graded(course: Course, name: str, file: Path) -> Submission:
    """What is known of the work behind a result, from the notebook that was shown for marking."""
    student, result = file.parents[1].name, load(file)
    cells: list[tuple[str, str, str | None]] = []
    for cell in nbformat.read(file.with_name(f"{name}.ipynb"), as_version=4).cells:
        if utils.is_solution(cell):
            shown = SHOWN_AS_TEXT.fullmatch(cell.source) if cell.cell_type != "code" else None
            cells.append((cell.cell_type, html.unescape(shown[1]) if shown else cell.source, grade_id(cell)))
        elif cell.cell_type == "code" and TYPED_ID.search(cell.source):
            cells.append(("code", cell.source, None))
    owner = owner_of(result["file"], name)
    submission = Submission(
        result["file"],
        origin="",
        owner=owner if owner.system else Owner(student, result["name"]),
        cells=cells,
        date=result.setdefault("date", file.stat().st_mtime),
        present=False,
        record=student,
        is_from_format_1=True,
    )
    if "passed" not in result:
        answers = {cell_id: submission.answer(cell_id) for _, _, cell_id in cells if cell_id}
        store(file, result | {"answers": answers} | _from_the_gradebook(course, name, student, result))
    return submission


def _from_the_gradebook(course: Course, name: str, student: str, result: dict[str, Any]) -> dict[str, Any]:
    with course.gradebook() as book:
        grades = {grade.name: grade for grade in book.find_submission_notebook(name, name, student).grades}
        return {
            "passed": {q: None if grades[q].auto_score is None else not why for q, why in result["reasons"].items()},
            "points": {q: grade.max_score for q, grade in grades.items()},
            "changed": {
                q: ["answer", grades[q].manual_score] for q in result["changed"] if grades[q].needs_manual_grade
            },
        }
