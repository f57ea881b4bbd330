"""Grades and feedback in the forms that Canvas and Moodle take back.

The forms follow their own source. For Canvas, that is `gradebook_importer.rb`, `content_zipper.rb`, and the reading of
a re-uploaded file's name in `assignment.rb`. For Moodle, it is `importgradeslib.php` and `importziplib.php`.
"""

import io
import re
import zipfile
from collections.abc import Container, Iterator, Mapping, Sequence
from pathlib import PurePosixPath
from typing import NamedTuple

import nbformat

from rewardlab.classroom.assignment import Assignment
from rewardlab.classroom.course import CourseError
from rewardlab.classroom.roster import Roster, letters, participant_number
from rewardlab.classroom.submission import Submission
from rewardlab.spreadsheets import as_csv

CANVAS_COLUMN = re.compile(r"(?P<title>.*) \(\d+\)")
A_DATE = re.compile(r"-|.{0,60}\d[:.]\d\d.{0,10}")


class Upload(NamedTuple):
    """A file's `name` and `content`, and what to do with it. With no content, `about` says why there is none."""

    name: str
    content: bytes
    about: str


def grade_uploads(
    assignment: Assignment,
    roster: Roster | None,
    totals: Mapping[str, float],
    withdrawn: Container[str],
    column: str | None,
) -> Iterator[Upload]:
    """The `totals` of the students who are fully graded, for the system that the roster came from.

    The `withdrawn` students had a total in an earlier file, and now have none.
    """
    if roster is not None and roster.system == "canvas":
        yield _for_canvas(assignment, roster, totals, withdrawn, column)
    if roster is not None and roster.system == "moodle":
        yield _for_moodle(assignment, roster, totals)


def _number(text: str) -> float | None:
    return float(text.replace(",", ".")) if re.fullmatch(r"\d+([.,]\d+)?", text) else None


def _scaled(total: float, out_of: float, maximum: float) -> str:
    return f"{total * maximum / out_of if out_of else total:.2f}".rstrip("0").removesuffix(".")


def _scaling(out_of: float, maximum: float) -> str:
    return "" if out_of == maximum else f" Marks out of {out_of:g} are scaled to its maximum of {maximum:g}."


def _canvas_column(assignment: Assignment, header: Sequence[str], wanted: str | None) -> int | None:
    """The gradebook's column for this assignment, if exactly one has its name or its title."""
    titles = {i: found["title"] for i, cell in enumerate(header) if (found := CANVAS_COLUMN.fullmatch(cell))}
    if wanted is not None:
        named = [
            i for i, title in titles.items() if wanted.strip().casefold() in (title.casefold(), header[i].casefold())
        ]
        if len(named) != 1:
            raise CourseError(f"--column must name one of the gradebook's assignments: {[header[i] for i in titles]}")
        return named[0]
    names = {letters(assignment.name), letters(assignment.title)}
    same = [i for i, title in titles.items() if letters(title) in names]
    like = [i for i, title in titles.items() if letters(re.split(r":| [-–] ", title)[0]) in names]
    return next((found[0] for found in (same, like) if len(found) == 1), None)


def _for_canvas(
    assignment: Assignment, roster: Roster, totals: Mapping[str, float], withdrawn: Container[str], wanted: str | None
) -> Upload:
    """Only the columns that say who a student is, and this assignment's, so that no other grade can be overwritten."""
    headings, out_of = roster.headings, sum(assignment.points.values())
    who = ["Student"] if "student" in headings else ["LastName", "FirstName"]
    logins = ["SIS User ID", "SIS Login ID"] if "sisuserid" in headings else ["SIS Login ID"]
    kept = [*who, "ID", *(logins if "sisloginid" in headings else []), "Section"]
    column = _canvas_column(assignment, roster.header, wanted)
    possible = next((line for line in roster.lines if "pointspossible" in map(letters, line.cells)), None)
    maximum = _number(possible.cell(column)) if possible and column is not None else None
    maximum = maximum or out_of

    heading = assignment.name if column is None else roster.header[column]
    table = [[*kept, heading], ["Points Possible", *[""] * (len(kept) - 1), f"{maximum:g}"]]
    if column is not None:  # Canvas would take the figure for a new maximum, so leave its own as it is
        table[1][-1] = possible.cell(column) if possible else ""
    for student, line in roster.rows:
        if student.ids[0] in withdrawn:  # Canvas may have a mark that the export does not show, so leave them be
            continue
        cells = [line.cell(headings.index(letters(name))) if letters(name) in headings else "" for name in kept]
        # An empty cell would erase what Canvas has, and EX is a decision that no mark overrides.
        mark = "" if column is None else line.cell(column)
        if student.ids[0] in totals and mark.upper() != "EX" and (out_of or not maximum):
            mark = _scaled(totals[student.ids[0]], out_of, maximum)
        table.append([*cells, mark])
    place = f"It fills the column '{heading}'.{_scaling(out_of, maximum)}"
    if column is None:
        titles = ", ".join(cell for cell in roster.header if CANVAS_COLUMN.fullmatch(cell))
        place = f"No column is plainly '{heading}', so Canvas will offer to make a new assignment."
        if titles:
            place += f" To fill one that exists, name it with --column: {titles}."
    return Upload(f"{assignment.name}-canvas.csv", as_csv(table).encode(), f"import it in Canvas's gradebook. {place}")


def _for_moodle(assignment: Assignment, roster: Roster, totals: Mapping[str, float]) -> Upload:
    """The worksheet's own headings, which Moodle matches in its language, less the columns that it could overwrite."""
    name, headings, out_of = f"{assignment.name}-moodle.csv", roster.headings, sum(assignment.points.values())
    maxima = {
        _number(line.cell(headings.index("maximumgrade"))) for _, line in roster.rows if "maximumgrade" in headings
    }
    if "grade" not in headings or "scale" in headings or None in maxima or len(maxima) > 1:
        return Upload(name, b"", "There is no file for Moodle, since the worksheet has no column of grades in points.")
    maximum = (maxima.pop() if maxima else None) or out_of

    def is_kept(i: int) -> bool:
        if headings[i] in ("identifier", "fullname", "grade", "maximumgrade", "lastmodifiedgrade"):
            return True
        # In another language we cannot tell which date is the grade's, so all the dates stay.
        return "lastmodifiedgrade" not in headings and all(A_DATE.fullmatch(line.cell(i)) for _, line in roster.rows)

    kept = [i for i in range(len(headings)) if is_kept(i)]
    table = [[roster.header[i] for i in kept]]
    for student, line in roster.rows:
        is_marked = student.ids[0] in totals and (out_of or not maximum)
        mark = _scaled(totals[student.ids[0]], out_of, maximum) if is_marked else ""
        table.append([mark if headings[i] == "grade" else line.cell(i) for i in kept])
    about = f"choose Upload grading worksheet in Moodle.{_scaling(out_of, maximum)}"
    return Upload(name, as_csv(table).encode(), about)


def feedback_archives(name: str, feedback: Sequence[tuple[Submission, str]], roster: Roster | None) -> Iterator[Upload]:
    """A zip for each system that the files came from. Both find the student from the numbers in a file's name."""
    canvas, moodle = {}, {}
    ids = {student.ids[0]: student.ids for student in roster or []}
    for submission, text in feedback:
        if submission.owner.upload:
            # Canvas shows the file under the name of the student's own, so it has to be a notebook.
            notebook = nbformat.v4.new_notebook(cells=[nbformat.v4.new_raw_cell(text, id="feedback")])
            canvas[PurePosixPath(submission.file.replace("\\", "/")).name] = nbformat.writes(notebook)
        numbers = map(participant_number, [submission.owner.id, *ids.get(submission.student, ())])
        if number := next(filter(None, numbers), None):
            who = re.sub(r"[\W_]+", " ", submission.name).strip() or "Participant"
            moodle[f"{who}_{number}_assignsubmission_file_/{name}-feedback.txt"] = text
    if canvas:
        yield Upload(f"{name}-feedback-canvas.zip", _zipped(canvas), "choose Re-Upload Submissions in Canvas.")
    if moodle:
        about = "choose Upload multiple feedback files in a zip in Moodle."
        yield Upload(f"{name}-feedback-moodle.zip", _zipped(moodle), about)


def _zipped(files: Mapping[str, str]) -> bytes:
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w") as archive:
        for name, text in sorted(files.items()):
            archive.writestr(zipfile.ZipInfo(name), text, zipfile.ZIP_DEFLATED)
    return content.getvalue()
