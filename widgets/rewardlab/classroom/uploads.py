"""Grades and feedback in the forms that Canvas and Moodle take back.

The forms follow their own source. For Canvas, that is `gradebook_importer.rb`, `content_zipper.rb`, and the reading of
a re-uploaded file's name in `assignment.rb`. For Moodle, it is `importgradeslib.php` and `importziplib.php`.
"""

import io
import re
import zipfile
from collections.abc import Container, Mapping, Sequence
from typing import NamedTuple

import nbformat

from rewardlab.classroom.assignment import Assignment
from rewardlab.classroom.collection import path_in_batch
from rewardlab.classroom.course import CourseError
from rewardlab.classroom.headings import letters
from rewardlab.classroom.roster import Roster, participant_number
from rewardlab.classroom.submission import Submission
from rewardlab.spreadsheets import Line, as_csv

CANVAS_COLUMN = re.compile(r"(?P<title>.*) \(\d+\)")
"""The heading of an assignment in Canvas's gradebook, such as "Essay (11)"."""

A_DATE = re.compile(r"-|.{0,60}\d[:.]\d\d.{0,10}")
"""A date in a Moodle worksheet, in any language. It ends with a time of day, or else it is a dash."""

MOODLE_KEPT = ("identifier", "fullname", "grade", "maximumgrade", "lastmodifiedgrade")
"""The columns that Moodle needs in order to take grades back."""


class Upload(NamedTuple):
    """A file's `name` and `content`, and what to do with it. With no content, `about` says why there is none."""

    name: str
    content: bytes
    about: str


def grade_upload(
    assignment: Assignment, roster: Roster, totals: Mapping[str, float], withdrawn: Container[str], column: str | None
) -> Upload:
    """The `totals` of the students who are fully graded, for the system that the roster came from.

    The `withdrawn` students had a total in an earlier file, and now have none.
    """
    if roster.system == "canvas":
        return _for_canvas(assignment, roster, totals, withdrawn, column)
    return _for_moodle(assignment, roster, totals)


def _number(text: str) -> float | None:
    if re.fullmatch(r"\d+([.,]\d+)?", text):
        return float(text.replace(",", "."))
    return None


def _scaled(total: float | None, out_of: float, maximum: float) -> str:
    """A total as a mark out of `maximum`. It is empty if there is no total, or no points to scale from."""
    if total is None or (maximum and not out_of):
        return ""
    mark = total * maximum / out_of if out_of else total
    return f"{mark:.2f}".rstrip("0").removesuffix(".")


def _remark_on_scaling(out_of: float, maximum: float) -> str:
    if out_of == maximum:
        return ""
    return f" Marks out of {out_of:g} are scaled to its maximum of {maximum:g}."


def _canvas_titles(header: Sequence[str]) -> dict[int, str]:
    """The title of each assignment in the gradebook, by its column."""
    titles = {}
    for column, cell in enumerate(header):
        found = CANVAS_COLUMN.fullmatch(cell)
        if found:
            titles[column] = found["title"]
    return titles


def _named_column(header: Sequence[str], wanted: str) -> int:
    """The column that the instructor named, by its title or by its whole heading."""
    titles = _canvas_titles(header)
    name = wanted.strip().casefold()
    named = [column for column, title in titles.items() if name in (title.casefold(), header[column].casefold())]
    if len(named) != 1:
        headings = [header[column] for column in titles]
        raise CourseError(f"--column must name one of the gradebook's assignments: {headings}")
    return named[0]


def _matching_column(header: Sequence[str], assignment: Assignment) -> int | None:
    """The one column whose title is the assignment's name or title, whole or else up to a colon or a dash."""
    titles = _canvas_titles(header)
    names = {letters(assignment.name), letters(assignment.title)}
    same = [column for column, title in titles.items() if letters(title) in names]
    if len(same) == 1:
        return same[0]
    alike = [column for column, title in titles.items() if letters(re.split(r":| [-–] ", title)[0]) in names]
    return alike[0] if len(alike) == 1 else None


def _identifying_columns(roster: Roster) -> list[str]:
    """The columns that say who a student is, in the order that Canvas's importer expects."""
    columns = ["Student"] if "student" in roster.headings else ["LastName", "FirstName"]
    columns.append("ID")
    if "sisloginid" in roster.headings:
        if "sisuserid" in roster.headings:
            columns.append("SIS User ID")
        columns.append("SIS Login ID")
    return [*columns, "Section"]


def _points_possible(roster: Roster, column: int) -> str:
    """The maximum of an assignment, as the export writes it."""
    for line in roster.lines:
        if "pointspossible" in map(letters, line.cells):
            return line.cell(column)
    return ""


def _for_canvas(
    assignment: Assignment, roster: Roster, totals: Mapping[str, float], withdrawn: Container[str], wanted: str | None
) -> Upload:
    """Only the columns that say who a student is, and this assignment's, so that no other grade can be overwritten."""
    out_of = assignment.out_of
    column = _matching_column(roster.header, assignment) if wanted is None else _named_column(roster.header, wanted)
    if column is None:
        heading = assignment.name
        possible = f"{out_of:g}"
        maximum = out_of
        remark = _remark_on_new_column(roster, heading)
    else:
        heading = roster.header[column]
        possible = _points_possible(roster, column)  # Canvas would take any other figure for a new maximum
        maximum = _number(possible) or out_of
        remark = f"It fills the column '{heading}'.{_remark_on_scaling(out_of, maximum)}"

    identifying = _identifying_columns(roster)
    blanks = ["" for _ in identifying[1:]]
    table = [[*identifying, heading], ["Points Possible", *blanks, possible]]
    for student, line in roster.rows:
        if student.main_id in withdrawn:  # Canvas may have a mark that the export does not show, so leave them be
            continue
        exported = "" if column is None else line.cell(column)
        mark = _scaled(totals.get(student.main_id), out_of, maximum)
        # An empty cell would erase what Canvas has, and EX is a decision that no mark overrides.
        if not mark or exported.upper() == "EX":
            mark = exported
        identity = [roster.cell(line, letters(name)) for name in identifying]
        table.append([*identity, mark])
    about = f"import it in Canvas's gradebook. {remark}"
    return Upload(f"{assignment.name}-canvas.csv", as_csv(table).encode(), about)


def _remark_on_new_column(roster: Roster, heading: str) -> str:
    remark = f"No column is plainly '{heading}', so Canvas will offer to make a new assignment."
    existing = [roster.header[column] for column in _canvas_titles(roster.header)]
    if existing:
        remark += f" To fill one that exists, name it with --column: {', '.join(existing)}."
    return remark


def _for_moodle(assignment: Assignment, roster: Roster, totals: Mapping[str, float]) -> Upload:
    """The worksheet's own headings, which Moodle matches in its language, less the columns that it could overwrite."""
    name = f"{assignment.name}-moodle.csv"
    headings = roster.headings
    lines = [line for _, line in roster.rows]
    maxima = set()
    if "maximumgrade" in headings:
        maxima = {_number(roster.cell(line, "maximumgrade")) for line in lines}
    is_in_points = "grade" in headings and "scale" not in headings and None not in maxima and len(maxima) <= 1
    if not is_in_points:
        return Upload(name, b"", "There is no file for Moodle, since the worksheet has no column of grades in points.")
    maximum = next(iter(maxima), None) or assignment.out_of

    kept = _moodle_columns(headings, lines)
    table = [[roster.header[column] for column in kept]]
    for student, line in roster.rows:
        mark = _scaled(totals.get(student.main_id), assignment.out_of, maximum)
        table.append([mark if headings[column] == "grade" else line.cell(column) for column in kept])
    about = f"choose Upload grading worksheet in Moodle.{_remark_on_scaling(assignment.out_of, maximum)}"
    return Upload(name, as_csv(table).encode(), about)


def _moodle_columns(headings: Sequence[str], lines: Sequence[Line]) -> list[int]:
    """The columns to keep. In another language we cannot tell which date is the grade's, so all the dates stay."""
    keeps_all_dates = "lastmodifiedgrade" not in headings
    kept = []
    for column, heading in enumerate(headings):
        holds_dates = all(A_DATE.fullmatch(line.cell(column)) for line in lines)
        if heading in MOODLE_KEPT or (keeps_all_dates and holds_dates):
            kept.append(column)
    return kept


def feedback_archives(name: str, feedback: Sequence[tuple[Submission, str]], roster: Roster | None) -> list[Upload]:
    """A zip for each system that the files came from. Both find the student from the numbers in a file's name."""
    ids = {student.main_id: student.ids for student in roster or []}
    for_canvas = {}
    for_moodle = {}
    for submission, text in feedback:
        if submission.owner.upload:
            # Canvas shows the file under the name of the student's own, so it has to be a notebook.
            notebook = nbformat.v4.new_notebook(cells=[nbformat.v4.new_raw_cell(text, id="feedback")])
            for_canvas[path_in_batch(submission.file).name] = nbformat.writes(notebook)
        number = participant_number([submission.owner.id, *ids.get(submission.student, ())])
        if number:
            who = re.sub(r"[\W_]+", " ", submission.name).strip() or "Participant"
            for_moodle[f"{who}_{number}_assignsubmission_file_/{name}-feedback.txt"] = text

    archives = []
    if for_canvas:
        about = "choose Re-Upload Submissions in Canvas."
        archives.append(Upload(f"{name}-feedback-canvas.zip", _zipped(for_canvas), about))
    if for_moodle:
        about = "choose Upload multiple feedback files in a zip in Moodle."
        archives.append(Upload(f"{name}-feedback-moodle.zip", _zipped(for_moodle), about))
    return archives


def _zipped(files: Mapping[str, str]) -> bytes:
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w") as archive:
        for name, text in sorted(files.items()):
            archive.writestr(zipfile.ZipInfo(name), text, zipfile.ZIP_DEFLATED)
    return content.getvalue()
