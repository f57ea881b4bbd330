"""What decides that stored marks still hold, and the forms in which a course folder of format 2 keeps them."""

import hashlib
import json

import pytest
from nbformat.v4 import new_markdown_cell

from rewardlab.classroom import assignment, grading
from rewardlab.classroom.assignment import package_stamp
from rewardlab.classroom.marking import Marks
from tests.classroom.hand_in import filled_in, grade, mark_by_hand, save

PACKAGE = {"a.py": "x = 1\n", "b.py": "y = 2\n", "__init__.pyi": "from .a import x\n"}


def package(folder, files):
    folder.mkdir()
    for name, text in files.items():
        (folder / name).write_text(text)
    return folder


@pytest.mark.parametrize(
    "change",
    [{"a.py": "x = 3\n"}, {"__init__.pyi": "from .b import y\n"}, {"a.py": "", "b.py": "x = 1\ny = 2\n"}],
    ids=["code", "public names", "moved code"],
)
def test_any_change_to_the_package_changes_its_fingerprint(tmp_path, change):
    before = package_stamp(package(tmp_path / "before", PACKAGE))
    assert package_stamp(package(tmp_path / "elsewhere", PACKAGE)) == before
    assert package_stamp(package(tmp_path / "after", PACKAGE | change)) != before


def test_an_upgrade_marks_again_and_keeps_the_manual_marks(course, tmp_path, monkeypatch):
    course.release("ps5")
    notebook = filled_in(course, "ps5", "s1", {"argument": "It holds."}, model=False)
    notebook.cells.append(new_markdown_cell("And so on."))
    save(notebook, tmp_path / "in/s1.ipynb")
    marked = []

    def mark(marker, submission):
        marked.append(submission.student)
        questions = ["question-1", "question-2", "question-3"]
        return Marks(dict.fromkeys(questions, True), dict.fromkeys(questions, ""), [], marker.seconds, "")

    monkeypatch.setattr(grading.Marker, "mark", mark)
    grade(course, "ps5", tmp_path / "in", confined=False)
    mark_by_hand(course, "ps5", "s1", "argument", 2)
    grade(course, "ps5", tmp_path / "in", confined=False)
    assert marked == ["s1"]
    monkeypatch.setattr(assignment, "PACKAGE", package(tmp_path / "newer", PACKAGE))
    row = grade(course, "ps5", tmp_path / "in", confined=False)["s1"]
    assert (marked, row["total"], row["status"]) == (["s1", "s1"], "14", "graded")

    # Results outlive an upgrade. If these fingerprints changed their form, manual marks would seem out of date.
    def sha256(data):
        return hashlib.sha256(json.dumps(data).encode()).hexdigest()

    result = json.loads((course.folder / "autograded/s1/ps5/result.json").read_text())
    cells = [
        [cell.cell_type, cell.source, cell.metadata.get("nbgrader", {}).get("grade_id")] for cell in notebook.cells
    ]
    assert result["work"] == sha256(cells)
    assert result["context"] == {
        "argument": sha256([["markdown", "It holds.", True], ["markdown", "And so on.", False]])
    }
    [entry] = json.loads((course.folder / "grades/.ps5.ledger.json").read_text())
    assert (entry["cells"], entry["owner"]) == (cells, ["s1", "", "", 0])
