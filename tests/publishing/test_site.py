"""The build, on a one-page book made with the real configuration."""

import shutil
import subprocess
import sys
from pathlib import Path

import nbformat
import pytest
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook

from rewardlab.publishing.refresh import METADATA
from rewardlab.publishing.site import BuildError, build_site
from rewardlab.publishing.sources import ROOT

BUILD = (
    "import sys, pathlib, rewardlab.publishing.site as s; s.build_site(pathlib.Path('site'), root=pathlib.Path.cwd())"
)


def little_book(root, *cells):
    shutil.copy(ROOT / "_config.yml", root)
    shutil.copytree(ROOT / "book/_static", root / "book/_static")
    (root / "_toc.yml").write_text("format: jb-book\nroot: book/little\n")
    notebook = new_notebook(cells=[new_markdown_cell("# Little"), *cells], metadata=METADATA)
    nbformat.write(notebook, root / "book/little.ipynb")


def run(root, *command):
    return subprocess.run(command, cwd=root, text=True, stdout=subprocess.PIPE, stderr=subprocess.STDOUT)


EXPLORER = 'import rewardlab as rl\nrl.explore(lambda x: ({"data": []}, str(1 / x)), x=rl.Slider(-1, 1, value=1))'


@pytest.mark.parametrize(
    ("cell", "messages"),
    [
        (new_code_cell("1 / 0"), ["book/little, cell 2 (1 / 0) failed", "ZeroDivisionError"]),
        (new_code_cell(EXPLORER), ["book/little, cell 2", "failed at x = 0. ZeroDivisionError"]),
        (new_markdown_cell("It is {eval}`missing`."), ["little.ipynb", "name 'missing' is not defined"]),
    ],
    ids=["cell", "explorer", "eval"],
)
def test_a_failure_stops_the_build_and_is_named(tmp_path, cell, messages):
    little_book(tmp_path, cell)
    result = run(tmp_path, sys.executable, "-c", BUILD)
    assert result.returncode != 0
    assert all(message in result.stdout for message in messages), result.stdout
    assert not (tmp_path / "site").exists()


def test_jupyter_book_itself_builds_and_leaves_nothing_stale(tmp_path):
    little_book(tmp_path, new_code_cell("import model\nmodel.answer"))
    for answer in (123456, 7654321):
        (tmp_path / "book/model.py").write_text(f"answer = {answer}")
        result = run(tmp_path, Path(sys.executable).with_name("jupyter-book"), "build", ".")
        assert result.returncode == 0, result.stdout
        assert str(answer) in (tmp_path / "_build/html/book/little.html").read_text()


def test_a_folder_with_other_files_is_left_alone(tmp_path):
    (tmp_path / "index.html").write_text("mine")
    with pytest.raises(BuildError, match="something other than this book"):
        build_site(tmp_path)
    assert (tmp_path / "index.html").read_text() == "mine"


def test_a_preview_of_no_page_is_refused(tmp_path):
    with pytest.raises(BuildError, match="No page has 'xyz'"):
        build_site(tmp_path / "site", only=["xyz"])
