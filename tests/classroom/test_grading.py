import copy
import socket
import zipfile

import nbformat
import pytest

from rewardlab.classroom import grading
from rewardlab.classroom.assignment import grade_id
from rewardlab.classroom.collection import collect
from rewardlab.classroom.course import SOURCES, Course, CourseError
from rewardlab.classroom.roster import read_roster
from tests.classroom.hand_in import feedback, filled_in, grade, save

confined = pytest.mark.usefixtures("bubblewrap")
MARKER = "planted-7f3a"


@confined
@pytest.mark.parametrize("name", [f"ps{n}" for n in range(1, 9)])
def test_the_model_gets_full_marks_and_a_blank_sheet_none(course, tmp_path, name):
    assert "BEGIN" not in course.release(name).read_text()
    save(filled_in(course, name, "s1"), tmp_path / "in" / f"{name} (1).ipynb")
    save(filled_in(course, name, "s2", model=False), tmp_path / "in/other.ipynb")
    rows = grade(course, name, tmp_path / "in")
    assert [(row["automatic"], row["total"], row["status"]) for row in rows.values()] == [
        ("12", "", "to mark"),
        ("0", "", "to mark"),
    ]


@confined
def test_trouble_costs_only_its_own_question(course, tmp_path):
    course.release("ps6")
    troubles = {
        "loop": ("while True: pass", "still running"),
        "output": ("while True: print('x' * 999)", "printed more than"),
        "memory": ("hog = bytearray(8 * 2**30)", "MemoryError"),
        "dead": ("import os; os._exit(1)", "stopped Python"),
    }
    for student, (code, _) in troubles.items():
        save(filled_in(course, "ps6", student, {"answer-1": code}), tmp_path / f"in/{student}.ipynb")
    rows = grade(course, "ps6", tmp_path / "in", seconds=12)
    for student, (_, reason) in troubles.items():
        assert [rows[student][f"question-{n}"] for n in (1, 2, 3)] == ["0", "3", "2"]
        assert reason in feedback(course, student, "ps6")


@confined
def test_student_code_sees_no_private_file_and_no_network(course, tmp_path):
    course.release("ps0")
    with socket.create_server(("127.0.0.1", 0)) as server:
        paths = [course.folder / "course.json", SOURCES / "ps0.ipynb", tmp_path / "in/s1.ipynb"]
        probe = (
            f"import os, socket\nseen = [os.path.exists(p) for p in {list(map(str, paths))}]\n"
            f"seen.append(socket.socket().connect_ex({server.getsockname()}) == 0)\nraise Exception(seen)"
        )
        save(filled_in(course, "ps0", "s1", {"answer-1": probe}), paths[-1])
        for option, seen in [(True, False), (False, True)]:
            grade(course, "ps0", tmp_path / "in", confined=option, student="s1")
            assert str([seen] * 4) in feedback(course, "s1", "ps0")


def test_without_bubblewrap_it_refuses(course, tmp_path, monkeypatch):
    course.release("ps0")
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(CourseError, match=r"--unconfined.*your files"):
        grading.grade(course, "ps0", tmp_path)


@confined
def test_a_hard_coded_answer_fails_and_nothing_hidden_leaks(course, tmp_path):
    source = course.folder / "source/ps6/ps6.ipynb"
    source.write_text(source.read_text().replace("### END", f"# {MARKER}\\n### END"))
    assert MARKER not in course.release("ps6").read_text()
    fixed = (
        "def build(alone, mixed):\n    assert alone in (sheet.alone, sheet.mixed / 20), f'another instance: {alone}'\n"
        "    return rl.worlds.one_choice({'x': [(alone, 0)], 'y': [(0, alone * mixed / (alone - mixed))]}, 'xy')"
    )
    answers = {
        "answer-3": fixed,
        "question-2": "pass",
        "answer-2": "task = policies = None",
        "argument": "<script>x</script>",
    }
    save(filled_in(course, "ps6", "s1", answers), tmp_path / "in/s1.ipynb")
    assert grade(course, "ps6", tmp_path / "in")["s1"]["automatic"] == "7"
    text = feedback(course, "s1", "ps6")
    assert "not seen" in text
    assert not any(secret in text for secret in [MARKER, "a different instance", *course.hidden_seeds("ps6")])
    assert "<script>" not in (course.folder / "autograded/s1/ps6/ps6.ipynb").read_text()


@confined
def test_manual_marks_and_edits_survive_and_a_run_resumes(course, tmp_path, monkeypatch):
    course.release("ps6")
    notebook = filled_in(course, "ps6", "s1")
    notebook.cells.insert(5, copy.deepcopy(notebook.cells[4]))
    notebook.cells.insert(4, nbformat.v4.new_code_cell("%time helper = 1"))
    save(notebook, tmp_path / "in/s1.ipynb")
    grade(course, "ps6", tmp_path / "in")
    with course.gradebook() as book:
        book.find_grade("argument", "ps6", "ps6", "s1").manual_score = 2.5
        book.find_comment("argument", "ps6", "ps6", "s1").manual_comment = "Say why gaps are not negative."
        book.db.commit()
    (course.folder / "grades/ps6.csv").write_text("my own marks")
    Course.create(course.folder).release("ps6")
    assert grade(course, "ps6", tmp_path / "in", student="S1")["s1"]["total"] == "14.5"
    assert "Say why" in feedback(course, "s1", "ps6")
    assert (course.folder / "grades/ps6.edited-1.csv").read_text() == "my own marks"
    monkeypatch.setattr(grading.Marker, "mark", None)
    assert grade(course, "ps6", tmp_path / "in")["s1"]["status"] == "graded"
    monkeypatch.undo()
    save(filled_in(course, "ps6", "s1", {"argument": "Second thoughts."}), tmp_path / "in/s1.ipynb")
    row = grade(course, "ps6", tmp_path / "in")["s1"]
    assert (row["argument"], row["note"]) == ("2.5", "argument has changed since it was marked")


def test_what_cannot_be_graded_has_no_mark(course, tmp_path):
    course.release("ps0")
    roster = tmp_path / "roster.csv"
    roster.write_text("Class list\n\nName;ID\n=1+1;s1\nTwo;s2\nThree;s3\nFour;s4\nFive;s5\nSix;s6\nSeven;s7\n;\n")
    stripped = filled_in(course, "ps0", "s1")
    for cell in stripped.cells:
        cell.metadata.clear()
    files = {"s1": stripped, "a": "s3", "b": "s3", "c": "s99", "s4": "s5", "s7": "s7"}
    for file, given in files.items():
        save(filled_in(course, "ps0", given) if isinstance(given, str) else given, tmp_path / f"in/{file}.ipynb")
    (tmp_path / "in/s2.ipynb").write_text("{broken")
    (tmp_path / "in/s6.pdf").write_text("a printout")
    rows = grade(course, "ps0", tmp_path / "in", roster, confined=False)
    causes = {
        "s1": "stripped",
        "s2": "cannot be read",
        "s3": "2 files",
        "s4": "not this student's",
        "s6": "not a notebook",
        "s99": "nobody",
    }
    for student, cause in causes.items():
        assert (rows[student]["status"], rows[student]["total"], rows[student]["question-1"]) == (
            "needs attention",
            "",
            "",
        )
        assert cause in rows[student]["note"]
    assert (rows["s5"]["status"], rows["s7"]["status"], rows["s1"]["name"]) == ("no submission", "graded", "'=1+1")


@pytest.mark.parametrize(
    "entry",
    [
        "onestudent_LATE_4711_90210_ps0-1.ipynb",
        "Student Óne_123_assignsubmission_file_/ps0 (1).ipynb",
        "Student One_123_assignsubmission_file_ps0.ipynb",
        "submitted/s1/ps0/ps0.ipynb",
        "../../ps0_s1.ipynb",
    ],
)
def test_archives_and_their_names(course, tmp_path, entry):
    course.release("ps0")
    (tmp_path / "roster.csv").write_text(
        '\ufeffStudent,ID,SIS User ID\r\n  Points Possible,,\r\n"One, Student",4711.0,S1\r\n'
    )
    with zipfile.ZipFile(tmp_path / "in.zip", "w") as archive:
        archive.writestr(entry, nbformat.writes(filled_in(course, "ps0", "your id")))
        archive.writestr("__MACOSX/._ps0.ipynb", "")
    before = set(tmp_path.parent.rglob("ps0_s1*"))
    [found] = collect(tmp_path / "in.zip", "ps0", read_roster(tmp_path / "roster.csv"))
    assert (found.student, found.problem, "answer-1" in {name for *_, name in found.cells}) == ("s1", "", True)
    assert set(tmp_path.parent.rglob("ps0_s1*")) == before


def test_an_oversized_archive_is_refused(tmp_path, monkeypatch):
    with zipfile.ZipFile(tmp_path / "in.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("s1.ipynb", " " * 10**6)
    monkeypatch.setattr("rewardlab.classroom.collection.MAX_TOTAL", 10**5)
    with pytest.raises(CourseError, match="these have more"):
        collect(tmp_path / "in.zip", "ps0", None)


def test_an_instructor_can_add_a_question(course, tmp_path):
    source = course.notebook("source", "ps0")
    answer, check = copy.deepcopy(source.cells[-2:])
    answer.update(id="new1", source="### BEGIN SOLUTION\nsix = 6\n### END SOLUTION")
    check.update(id="new2", source="assert six == 6")
    answer.metadata.nbgrader.grade_id, check.metadata.nbgrader.grade_id, check.metadata.nbgrader.points = (
        "six",
        "mine",
        4,
    )
    source.cells += [answer, check]
    save(source, course.folder / "source/ps0/ps0.ipynb")
    assert grade_id(nbformat.read(Course.create(course.folder).release("ps0"), 4).cells[-1]) == "mine"
    save(filled_in(course, "ps0", "s1"), tmp_path / "in/s1.ipynb")
    assert grade(course, "ps0", tmp_path / "in", confined=False)["s1"]["total"] == "4"


def test_a_later_batch_keeps_what_needs_attention_until_it_is_replaced(course, tmp_path):
    course.release("ps0")
    course.release("ps1")
    (roster := tmp_path / "roster.csv").write_text("id\ns1\ns2\n")
    save(filled_in(course, "ps1", "s1"), tmp_path / "first/s1.ipynb")
    save(filled_in(course, "ps0", "s2"), tmp_path / "late/s2.ipynb")
    save(filled_in(course, "ps0", "s1"), tmp_path / "mended/s1.ipynb")
    for batch in ("first", "late"):
        row = grade(course, "ps0", tmp_path / batch, roster, confined=False)["s1"]
        assert (row["status"], row["automatic"], "another assignment" in row["note"]) == ("needs attention", "", True)
    for batch in ("mended", "late"):
        assert grade(course, "ps0", tmp_path / batch, roster, confined=False)["s1"]["status"] == "graded"


def test_a_students_own_cells_count_and_reach_the_marker(course, tmp_path):
    course.release("ps0")
    notebook = filled_in(course, "ps0", "s1", {"answer-1": "mine = helper"})
    notebook.cells[2].source += "\nhelper = rl.mix(sheet.chance, rl.sure('wait', 'fare'), rl.sure())"
    notebook.cells.append(nbformat.v4.new_markdown_cell("My <b>afterthought</b>"))
    save(notebook, tmp_path / "in/s1.ipynb")
    save(filled_in(course, "ps0", "s2", {"answer-2": "import no_such_package"}), tmp_path / "in/s2.ipynb")
    rows = grade(course, "ps0", tmp_path / "in", confined=False)
    assert "NameError" not in feedback(course, "s1", "ps0")
    assert "My &lt;b&gt;afterthought" in (course.folder / "autograded/s1/ps0/ps0.ipynb").read_text()
    assert (rows["s2"]["status"], rows["s2"]["question-2"]) == ("to mark", "")
    assert "no_such_package" in rows["s2"]["note"]


def test_who_is_who(course, tmp_path):
    course.release("ps0")
    (roster := tmp_path / "roster.csv").write_text(
        "Identifier,Full name,Email address,Other id\n"
        + "".join(f"Participant {n},Same Name,s{n}@example.org,{'slip' * (n == 3)}\n" for n in range(1, 6))
    )
    for n, typed in enumerate(["S1", "your id", "slip", "typo", "s5"], start=1):
        notebook = filled_in(course, "ps0", typed)
        notebook.cells += [nbformat.v4.new_code_cell("STUDENT = 's1'")] * (n == 5)
        save(notebook, tmp_path / f"in/Same Name_{n}_assignsubmission_file/ps0.ipynb")
    found = collect(tmp_path / "in", "ps0", read_roster(roster))
    assert [s.student for s in found] == [f"s{n}@example.org" for n in range(1, 6)]
    assert [(s.instance, s.problem) for s in found[:3]] == [("s1", ""), ("s2@example.org", ""), ("slip", "")]
    assert "no id was typed" in found[1].notes[0]
    assert "'other id'" in found[3].problem
    assert "several ids" in found[4].problem
