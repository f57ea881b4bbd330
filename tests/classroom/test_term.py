"""Grading as it goes over a term: the assignment is mended, work is handed in again, and the roster arrives late."""

import os
import shutil
import time
import zipfile

import nbformat
import pytest
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook

from rewardlab.classroom.course import Course, CourseError
from tests.classroom.hand_in import feedback, filled_in, grade, mark_by_hand, save


def write_quiz(course, points=1, expected=42, test="assert x == EXPECTED", release=True):
    def ours(cell, name, **flags):
        kind = {"grade": False, "solution": False, "locked": False, "task": False, "schema_version": 3}
        cell.metadata.nbgrader = kind | {"grade_id": name} | flags
        return cell

    cells = [
        new_markdown_cell("# Quiz 1: a number"),
        new_code_cell('STUDENT = "your id"'),
        ours(new_code_cell(f"EXPECTED = {expected}"), "given", locked=True),
        ours(new_code_cell("### BEGIN SOLUTION\nx = 42\n### END SOLUTION"), "answer", solution=True),
        ours(new_code_cell(test), "first", grade=True, locked=True, points=points),
        ours(new_code_cell("assert True"), "second", grade=True, locked=True, points=1),
    ]
    kernel = {"kernelspec": {"name": "python3", "display_name": "Python 3", "language": "python"}}
    save(new_notebook(cells=cells, metadata=kernel), course.folder / "source/quiz/quiz.ipynb")
    if release:
        course.release("quiz")


@pytest.fixture(scope="module")
def released_quiz(tmp_path_factory):
    """Each test copies this release."""
    course = Course.create(tmp_path_factory.mktemp("quiz") / "course")
    write_quiz(course)
    return course.folder


@pytest.fixture
def quiz(course, released_quiz, tmp_path):
    """Ways to hand in and grade a quiz of two points, in which the right answer is x = 42."""

    class Quiz:
        def hand_in(self, file, student="s1", answer="x = 42"):
            save(filled_in(course, "quiz", student, {"answer": answer}), tmp_path / file)

        def grade(self, batch="in", roster=None, **options):
            if roster:
                (tmp_path / "roster.csv").write_text(roster)
            given = [tmp_path / "roster.csv"] if roster else []
            return grade(course, "quiz", tmp_path / batch, *given, **{"confined": False} | options)

    shutil.copytree(released_quiz, course.folder, dirs_exist_ok=True)
    return Quiz()


def brief(row):
    return row["total"], row["status"], row["note"]


def test_new_points_reach_every_batch(course, quiz):
    quiz.hand_in("in/a.ipynb")
    quiz.hand_in("late/b.ipynb", "s2")
    quiz.grade()
    quiz.grade("late")
    write_quiz(course, points=5, release=False)
    with pytest.raises(CourseError, match="Release it again"):
        quiz.grade()
    course.release("quiz")
    assert [(row["total"], row["out of"]) for row in quiz.grade().values()] == [("6", "6")] * 2


def test_a_graded_cell_cannot_be_renamed_and_the_last_release_survives(course, quiz):
    quiz.hand_in("in/a.ipynb")
    quiz.grade()
    with pytest.raises(CourseError, match="remove 'third' and put back 'second'"):
        change_quiz(course, lambda cells: cells[-1].metadata.nbgrader.update(grade_id="third"))
    assert (course.folder / "release/quiz/quiz.ipynb").exists()


def test_a_mended_cell_applies_to_every_copy_of_the_old_one(course, quiz, tmp_path):
    write_quiz(course, expected=41)
    quiz.hand_in("in/a.ipynb")
    edited = filled_in(course, "quiz", "s2", {"given": "EXPECTED = 41\nhelper = 42", "answer": "x = helper"})
    save(edited, tmp_path / "in/b.ipynb")
    quiz.hand_in("late/c.ipynb", "s3", "x = 41")
    quiz.grade("late")
    assert [row["total"] for row in quiz.grade().values()] == ["1", "1", "2"]
    write_quiz(course, expected=42)
    assert quiz.grade(student="s1")["s2"]["status"] == "not graded yet"
    rows = quiz.grade()
    assert [row["total"] for row in rows.values()] == ["2", "2", "1"]
    assert rows["s3"]["note"] == "first passed before, with the same answers"


@pytest.mark.usefixtures("bubblewrap")
@pytest.mark.parametrize("confined", [True, False])
def test_files_beside_the_source_can_be_read_and_count(course, quiz, confined):
    data = course.folder / "source/quiz/data/numbers.csv"
    data.parent.mkdir()
    data.write_text("42")
    (course.folder / "source/quiz/helper.py").write_text("def read(path): return int(open(path).read())")
    spoils = "\nopen('data/numbers.csv', 'w').write('0')\nimport os; assert not os.path.exists('quiz.ipynb')"
    quiz.hand_in("in/a.ipynb", answer="import helper\nx = helper.read('data/numbers.csv')" + spoils)
    assert (quiz.grade(confined=confined)["s1"]["total"], data.read_text()) == ("2", "42")
    data.write_text("43")
    assert quiz.grade(confined=confined)["s1"]["total"] == "1"


def test_an_answer_that_was_turned_into_markdown_is_code(course, quiz, tmp_path):
    notebook = filled_in(course, "quiz", "s1")
    notebook.cells[3] = new_markdown_cell("x = 42", metadata=notebook.cells[3].metadata)
    save(notebook, tmp_path / "in/a.ipynb")
    assert quiz.grade()["s1"]["total"] == "2"


def test_autotest_in_hidden_tests_is_a_test(course, quiz):
    write_quiz(course, test="### BEGIN HIDDEN TESTS\n### AUTOTEST x\n### END HIDDEN TESTS")
    quiz.hand_in("in/a.ipynb")
    quiz.hand_in("in/b.ipynb", "s2", "x = 7")
    assert [row["first"] for row in quiz.grade().values()] == ["1", "0"]
    assert "42" not in feedback(course, "s2", "quiz")
    (course.folder / "source/quiz/data.csv").write_text("new")
    with pytest.raises(CourseError, match=r"data\.csv has changed"):
        quiz.grade()


def change_quiz(course, change):
    notebook = course.notebook("source", "quiz")
    change(notebook.cells)
    save(notebook, course.folder / "source/quiz/quiz.ipynb")
    course.release("quiz")


def test_an_added_cell_runs_where_the_student_put_it(course, quiz, tmp_path):
    change_quiz(course, lambda cells: cells.insert(3, new_code_cell("prices = [40, 2]")))
    notebook = filled_in(course, "quiz", "s1", {"answer": "x = total"})
    notebook.cells.insert(4, new_code_cell("total = sum(prices)"))
    save(notebook, tmp_path / "in/s1.ipynb")
    change_quiz(course, lambda cells: cells[0].update(source="# A better title"))
    assert brief(quiz.grade()["s1"]) == ("2", "graded", "")


def test_a_written_answer_may_go_on_in_an_added_cell(course, tmp_path):
    course.release("ps3")
    for rest, status in [("And so it holds.", "to mark"), ("And so it holds.", "graded"), ("Nonsense.", "to mark")]:
        notebook = filled_in(course, "ps3", "s1", model=False)
        notebook.cells.append(new_markdown_cell(rest))
        save(notebook, tmp_path / "in/s1.ipynb")
        assert grade(course, "ps3", tmp_path / "in", confined=False)["s1"]["status"] == status
        mark_by_hand(course, "ps3", "s1", "argument", 3)


def test_a_missing_package_gives_no_mark_wherever_it_is_imported(course, quiz):
    write_quiz(course, test="assert x() == 42\n### BEGIN HIDDEN TESTS\nimport absent\n### END HIDDEN TESTS")
    quiz.hand_in("in/s1.ipynb", answer="x = lambda: 42")
    quiz.hand_in("in/s2.ipynb", "s2", "def x():\n    import absent")
    assert [(row["first"], row["status"]) for row in quiz.grade().values()] == [("", "to mark")] * 2


def test_a_test_sees_the_instructors_own_data_and_module(course, quiz):
    (course.folder / "source/quiz/n.txt").write_text("42")
    (course.folder / "source/quiz/helper.py").write_text("def check(x):\n    assert x == int(open('n.txt').read())")
    write_quiz(course, test="import helper\nhelper.check(x)")
    quiz.hand_in("in/s1.ipynb")
    quiz.hand_in("in/s2.ipynb", "s2", "x = 0\nopen('n.txt', 'w').write('0')")
    quiz.hand_in("in/s3.ipynb", "s3", "x = 0\nimport helper\nhelper.check = print")
    assert [(row["first"], row["status"]) for row in quiz.grade().values()] == [
        ("1", "graded"),
        ("0", "graded"),
        ("", "needs attention"),
    ]


def test_indentation_is_a_change(course, quiz):
    write_quiz(course, test="for k in [1, 2]:\n    y = k\nassert x")
    quiz.hand_in("in/s1.ipynb")
    write_quiz(course, test="for k in [1, 2]:\n    y = k\n    assert x", release=False)
    with pytest.raises(CourseError, match="Release it again"):
        quiz.grade()


def test_doubt_about_which_work_counts_stays_in_the_note(quiz):
    for batch, file, student, answer in [
        ("first", "ann", "ann", "x = 42"),
        ("second", "cy", "ann", "x = 0"),
        ("third", "bob", "bob", "x = 42"),
        ("fourth", "bob", "bob", "x = 0"),
        ("fifth", "bob", "bob", "x = 42"),
    ]:
        quiz.hand_in(f"{batch}/{file}.ipynb", student, answer)
        quiz.grade(batch)
    rows = quiz.grade("second")
    assert "the same id but another name" in rows["ann"]["note"]
    assert "repeats older work" in rows["bob"]["note"]


def test_a_broken_cell_of_the_instructors_costs_the_student_nothing(course, quiz):
    write_quiz(course, expected="open('absent.csv')")
    quiz.hand_in("in/a.ipynb")
    row = quiz.grade()["s1"]
    assert (row["first"], row["status"], "absent.csv" in row["note"]) == ("", "to mark", True)


@pytest.mark.parametrize("again", ["class.zip", "downloaded again.zip"])
@pytest.mark.parametrize("first_try", ["wrong", "unreadable"])
def test_newer_work_stays_when_an_old_batch_is_graded_again(course, quiz, tmp_path, again, first_try):
    wrong = nbformat.writes(filled_in(course, "quiz", "s1", {"answer": "x = 0"}))
    for name in ("class.zip", "downloaded again.zip"):
        with zipfile.ZipFile(tmp_path / name, "w") as archive:
            archive.writestr("s1.ipynb", wrong if first_try == "wrong" else "{")
    quiz.hand_in("late/s1.ipynb")
    quiz.grade("class.zip")
    assert brief(quiz.grade("late")["s1"]) == ("2", "graded", "")
    row = quiz.grade(again, student="s1")["s1"]
    assert (row["total"], "older work" in row["note"]) == ("2", True)
    assert quiz.grade(again, student="s1", replace=True)["s1"]["total"] == ("1" if first_try == "wrong" else "")


def test_older_work_that_arrives_later_does_not_count(quiz, tmp_path):
    quiz.hand_in("late/one_501_9002_quiz.ipynb")
    quiz.hand_in("late/s2.ipynb", "s2")
    quiz.hand_in("in/one_501_9001_quiz.ipynb", answer="x = 0")
    quiz.hand_in("in/s2.ipynb", "s2", "x = 0")
    os.utime(tmp_path / "in/s2.ipynb", (time.time() - 7 * 86_400,) * 2)
    quiz.grade("late")
    assert [row["total"] for row in quiz.grade().values()] == ["2", "2"]


def test_work_that_may_be_older_by_hours_gets_a_note(quiz, tmp_path):
    quiz.hand_in("late/s1.ipynb")
    quiz.hand_in("in/s1.ipynb", answer="x = 0")
    os.utime(tmp_path / "in/s1.ipynb", (time.time() - 3 * 3600,) * 2)
    quiz.grade("late")
    assert "which has a later date" in quiz.grade()["s1"]["note"]
    assert brief(quiz.grade("late", student="s1", replace=True)["s1"]) == ("2", "graded", "")


def test_a_file_that_is_edited_back_counts_again(quiz):
    for answer, total in [("x = 0", "1"), ("x = 42", "2"), ("x = 0", "1")]:
        quiz.hand_in("in/s1.ipynb", answer=answer)
        assert brief(quiz.grade()["s1"]) == (total, "graded", "")


def test_a_manual_mark_on_changed_work_is_noted_until_it_is_given_again(course, quiz):
    quiz.hand_in("in/a.ipynb", answer="x = 41")
    quiz.grade()
    mark_by_hand(course, "quiz", "s1", "first", 0.5)
    assert brief(quiz.grade()["s1"]) == ("1.5", "graded", "")
    quiz.hand_in("late/a.ipynb")
    for _ in range(2):
        assert brief(quiz.grade("late")["s1"]) == ("1.5", "to mark", "first has changed since it was marked")
    mark_by_hand(course, "quiz", "s1", "first", 1)
    assert brief(quiz.grade("late")["s1"]) == ("2", "graded", "")
    write_quiz(course, points=5)
    assert "the points for first have changed" in quiz.grade("late")["s1"]["note"]


def test_a_late_roster_gives_one_row_and_keeps_the_manual_marks(course, quiz):
    quiz.hand_in("in/a.ipynb", "jsmith", "x = 0")
    quiz.hand_in("late/b.ipynb", "o'brien")
    quiz.grade()
    mark_by_hand(course, "quiz", "jsmith", "first", 0.5)
    roster = "name,id,username\nJo Smith,1001,jsmith\n<b>Pat</b> O'Brien,1002,o'brien\n"
    for rows in (quiz.grade("late", roster), quiz.grade()):
        assert {s: brief(row) for s, row in rows.items()} == {
            "1001": ("1.5", "graded", ""),
            "1002": ("2", "graded", ""),
        }
    assert sorted(file.parent.name for file in course.folder.glob("feedback/*/quiz.txt")) == ["1001", "1002"]
    with course.gradebook() as book:
        assert [(s.id, s.last_name, s.first_name) for s in sorted(book.students, key=lambda s: s.id)] == [
            ("1001", "Smith", "Jo"),
            ("1002", "O'Brien", "bPat/b"),
        ]


def test_an_id_with_an_apostrophe(quiz):
    quiz.hand_in("in/a.ipynb", "O'Brien")
    assert brief(quiz.grade()["o'brien"]) == ("2", "graded", "")


@pytest.mark.parametrize("typed", ["your id", "501", "777"])
def test_canvas_s_number_is_not_a_student_id(quiz, typed):
    quiz.hand_in("in/lastfirst_501_9001_quiz.ipynb", typed)
    rows = quiz.grade(roster="name,id\nOther Person,501\nFirst Last,777\n")
    assert rows["501"]["status"] == "no submission"
    assert rows["777"]["status"] == ("needs attention" if typed == "501" else "graded")
    rows = quiz.grade(roster="name,id\nOther Person,501\n")
    assert [row["status"] for row in rows.values()] == ["no submission", "needs attention"]


def test_two_accounts_cannot_share_an_id(quiz):
    quiz.hand_in("in/one_501_9001_quiz.ipynb")
    quiz.hand_in("late/two_502_9002_quiz.ipynb", answer="x = 0")
    quiz.grade()
    assert "501 and 502" in quiz.grade("late")["s1"]["note"]


@pytest.mark.parametrize("entry", ["leeann_502_link.html", "leeann_LATE_502_text.html"])
def test_a_link_keeps_its_owner(quiz, tmp_path, entry):
    (tmp_path / "in").mkdir()
    (tmp_path / "in" / entry).write_text("<a>")
    [row] = quiz.grade(roster='Student,ID,SIS User ID,Section\n"Lee, Ann",502,s2,A\n').values()
    assert (row["student"], row["status"], "link or typed text" in row["note"]) == ("s2", "needs attention", True)


def test_edited_feedback_is_kept(course, quiz):
    quiz.hand_in("in/a.ipynb")
    quiz.grade()
    (course.folder / "feedback/s1/quiz.txt").write_text("Well done.")
    quiz.grade()
    assert (course.folder / "feedback/s1/quiz.edited-1.txt").read_text() == "Well done."


def test_running_out_of_time_is_noted_and_more_time_is_tried(quiz):
    quiz.hand_in("in/a.ipynb", answer="import time; time.sleep(3); x = 42")
    assert brief(quiz.grade(seconds=1.5)["s1"]) == ("1", "graded", "first ran out of time")
    assert brief(quiz.grade()["s1"]) == ("2", "graded", "")


CANVAS = """Student,ID,SIS User ID,SIS Login ID,Section,Essay (11),Quiz 1: a number (12),Current Score
,,,,,,Manual Posting,
    Points Possible,,,,,20.00,10.00,(read only)
"Lee, Ann",501,s1,alee,A,17.00,,85
"=Bo, Bo",502,s2,bo,A,,,
"Dee, Cy",503,s3,cy,A,,EX,
"Eve, Di",504,s4,di,B,,7.00,
"Fay, Ed",505,s5,ed,B,,,
"""


def test_grades_and_feedback_for_canvas(course, quiz):
    files = ["leeann_501_9001_quiz.ipynb", "bobo_LATE_502_9002_quiz-1.ipynb", "deecy_503_9003_quiz.ipynb"]
    for file, student, answer in zip(files, ["s1", "s2", "s3"], ["x = 42", "x = 0", "x = 0"], strict=True):
        quiz.hand_in(f"in/{file}", student, answer)
    quiz.grade(roster=CANVAS)
    assert (course.folder / "grades/quiz-canvas.csv").read_text().replace('"', "").splitlines() == [
        "Student,ID,SIS User ID,SIS Login ID,Section,Quiz 1: a number (12)",
        "Points Possible,,,,,10.00",
        "Lee, Ann,501,s1,alee,A,10",
        "'=Bo, Bo,502,s2,bo,A,5",
        "Dee, Cy,503,s3,cy,A,EX",
        "Eve, Di,504,s4,di,B,7.00",
        "Fay, Ed,505,s5,ed,B,",
    ]
    with zipfile.ZipFile(course.folder / "grades/quiz-feedback-canvas.zip") as archive:
        assert set(archive.namelist()) == set(files)
        assert "2 out of 2" in nbformat.reads(archive.read(files[0]).decode(), 4).cells[0].source
    assert (course.folder / "grades/quiz-summary.txt").read_text().splitlines()[2:5:2] == [
        "first: 33% of the points. 1 of 3 got full marks.",
        "second: 100% of the points. 3 of 3 got full marks.",
    ]
    quiz.grade(column="essay")
    assert "Lee, Ann,501,s1,alee,A,20" in (course.folder / "grades/quiz-canvas.csv").read_text().replace('"', "")
    (course.folder.parent / "late").mkdir()
    (course.folder.parent / "late/leeann_LATE_501_9009_quiz.pdf").write_text("%PDF")
    quiz.grade("late")
    upload = (course.folder / "grades/quiz-canvas.csv").read_text()
    assert ("Essay (11)" in upload, "Lee, Ann" in upload) == (True, False)


MOODLE = {
    "English": (
        "Identifier,Full name,Email address,Status,Grade,Maximum Grade,Grade can be changed,"
        "Last modified (submission),Last modified (grade),Feedback comments",
        'Participant {},{},{}@example.org,Submitted,,100.00,Yes,"Monday, 4 January 2027, 9:00 AM",-,Mine',
        ["Identifier,Full name,Grade,Maximum Grade,Last modified (grade)", "Participant 7,Ann_Lee,50,100.00,-"],
    ),
    "German": (
        "ID,Vollständiger Name,E-Mail-Adresse,Status,Bewertung,Bestwertung,Bewertung kann geändert werden,"
        "Zuletzt geändert (Abgabe),Zuletzt geändert (Bewertung),Feedback als Kommentar",
        'Teilnehmer/in{},{},{}@example.org,Abgegeben,,"100,00",Ja,"Montag, 4. Januar 2027, 09:00",-,Meins',
        [
            "ID,Vollständiger Name,Bewertung,Bestwertung,Zuletzt geändert (Abgabe),Zuletzt geändert (Bewertung)",
            "Teilnehmer/in7,Ann_Lee,50,100,00,Montag, 4. Januar 2027, 09:00,-",
        ],
    ),
}


def test_a_foreign_worksheet_that_has_been_rearranged_is_refused(quiz):
    quiz.hand_in("in/Ann Lee_7_assignsubmission_file/quiz.ipynb", "ann")
    with pytest.raises(CourseError, match="Download it again"):
        quiz.grade(roster="Vollständiger Name,ID\nAnn Lee,Teilnehmer/in7\nBo Dee,Teilnehmer/in8")


@pytest.mark.parametrize("language", MOODLE)
def test_grades_and_feedback_for_moodle(course, quiz, language):
    header, row, expected = MOODLE[language]
    quiz.hand_in("in/Ann Lee_7_assignsubmission_file/quiz.ipynb", "ann", "x = 0")
    rows = quiz.grade(roster="\n".join([header, row.format(7, "Ann_Lee", "ann"), row.format(8, "Bo Dee", "bo")]))
    assert [row["status"] for row in rows.values()] == ["graded", "no submission"]
    lines = (course.folder / "grades/quiz-moodle.csv").read_text().replace('"', "").splitlines()
    assert lines[:2] == expected
    assert "Bo Dee,,100" in lines[2]
    with zipfile.ZipFile(course.folder / "grades/quiz-feedback-moodle.zip") as archive:
        assert archive.namelist() == ["Ann Lee_7_assignsubmission_file_/quiz-feedback.txt"]
