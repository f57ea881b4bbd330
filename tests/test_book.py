"""The form of the notebooks. nbval and `stored_values.py` compare what they store with a fresh run."""

import copy
import os
import re
import subprocess
import sys

import nbformat
import pytest
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook

from rewardlab.publishing.refresh import METADATA, CellError, refresh, refreshed, tidy
from rewardlab.publishing.sources import ROOT, pages

NOTEBOOKS = [ROOT / page for page in pages() if page.suffix == ".ipynb"]
CHAPTERS = [path for path in NOTEBOOKS if path.name[0].isdigit()]


@pytest.mark.parametrize("path", NOTEBOOKS, ids=lambda path: path.stem)
def test_a_notebook_is_stored_as_refresh_leaves_it(path):
    """nbval does not compare a cell that has no count, or that asks it not to."""
    notebook, mend = nbformat.read(path, 4), f"Run: rewardlab refresh {path}"
    assert notebook.metadata == METADATA, mend
    for count, cell in enumerate([cell for cell in notebook.cells if cell.cell_type == "code"], start=1):
        tidied = copy.deepcopy(cell)
        tidy(tidied, path.name)
        assert (cell.execution_count, cell) == (count, tidied), mend
        assert not re.search("nbval|pytest_validate|raises-exception", f"{cell.source} {cell.metadata}".lower())


def test_refresh_leaves_a_fresh_page_as_it_is():
    assert refreshed(NOTEBOOKS[0]) == nbformat.read(NOTEBOOKS[0], 4)


def test_every_notebook_is_in_the_table_of_contents():
    found = {
        path for path in (ROOT / "book").rglob("*.ipynb") if not {".ipynb_checkpoints", "assignments"} & {*path.parts}
    }
    assert found == set(NOTEBOOKS)


@pytest.mark.parametrize("path", CHAPTERS, ids=lambda path: path.stem)
def test_a_chapter_is_whole_and_numbered_in_order(path):
    number, cells = int(path.name[:2]), nbformat.read(path, 4).cells
    text = "\n".join(cell.source for cell in cells if cell.cell_type == "markdown")
    assert text.startswith(f"# {number}. ")
    assert cells[1].outputs[0].data["text/plain"].startswith(("Explorer(", "Dialogue("))
    headings = re.findall(r"^## (.*)", text, re.MULTILINE)
    assert headings[-4:] == ["In practice", "What to remember", "Exercises", "Sources"]
    results = re.findall(r"\{admonition\} (?:Theorem|Proposition|Lemma|Corollary) (\S+)", text)
    exercises = re.findall(r"\{admonition\} Exercise (\S+)", text)
    for labels in (results, exercises):
        assert labels == [f"{number}.{n + 1}" for n in range(len(labels))]
    assert len(exercises) == text.count("{dropdown} Solution") >= 4


def test_every_numbered_result_that_is_cited_exists():
    texts = {path: "\n".join(cell.source for cell in nbformat.read(path, 4).cells) for path in CHAPTERS}
    label = r"((?:Theorem|Proposition|Lemma|Corollary|Exercise) \d+\.\d+)"
    stated = {name for text in texts.values() for name in re.findall(r"\{admonition\} " + label, text)}
    for path, text in texts.items():
        assert set(re.findall(label, text.partition("## Sources")[0])) <= stated, path.name


@pytest.fixture(scope="module")
def little(tmp_path_factory):
    """The text of a notebook that has been refreshed."""
    path = tmp_path_factory.mktemp("little") / "little.ipynb"
    code = new_code_cell("answer = 6 * 7\nprint('Hello')\nanswer")
    cells = [code, new_markdown_cell("Half is {eval}`answer // 2`.")]
    nbformat.write(new_notebook(cells=cells, metadata=METADATA), path)
    refresh(path)
    return path.read_text()


def test_whatever_is_out_of_date_fails(little, tmp_path):
    cleared, reordered = nbformat.reads(little, 4), nbformat.reads(little, 4)
    cleared.cells[0].update(outputs=[], execution_count=None)
    reordered.cells[0].outputs.reverse()
    notebooks = {
        "fresh": little,
        "altered": little.replace('"42"', '"43"'),
        "cleared": nbformat.writes(cleared),
        "reordered": nbformat.writes(reordered),
        "drifted": little.replace('"21"', '"22"'),
        "broken": little.replace("answer // 2", "answr // 2"),
    }
    for name, text in notebooks.items():
        (tmp_path / f"{name}.ipynb").write_text(text)
    command = [sys.executable, "-m", "pytest", "-v", "--nbval", "--nbval-current-env", "-p", "tests.stored_values"]
    environment = os.environ | {"PYTHONPATH": str(ROOT)}
    printed = subprocess.run(command, cwd=tmp_path, env=environment, capture_output=True, text=True).stdout
    verdicts = dict(re.findall(r"^(\w+)\S*::Cell 0 .*?(PASSED|FAILED)", printed, re.MULTILINE))
    assert verdicts == dict.fromkeys(notebooks, "FAILED") | {"fresh": "PASSED"}, printed
    assert "name 'answr' is not defined" in printed


def test_the_book_is_run_with_those_checks(pytestconfig):
    assert pytestconfig.getoption("nbval")
    assert pytestconfig.pluginmanager.has_plugin("tests.stored_values")


def test_a_broken_eval_stops_refresh(little, tmp_path):
    (tmp_path / "little.ipynb").write_text(little.replace("answer // 2", "answr // 2"))
    with pytest.raises(CellError, match="name 'answr' is not defined"):
        refresh(tmp_path / "little.ipynb")
