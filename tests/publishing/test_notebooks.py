"""Readers' copies, against what MyST's own parser finds in the sources."""

import re
import subprocess
import sys
from pathlib import Path
from urllib.parse import unquote

import nbformat
import pytest
from markdown_it import MarkdownIt
from mdit_py_plugins.dollarmath import dollarmath_plugin
from nbformat.sign import NotebookNotary

from rewardlab.publishing.copies import readers_copy
from rewardlab.publishing.notebooks import copy_pages, trust
from rewardlab.publishing.plain_markdown import MarkupError, plain
from rewardlab.publishing.repository import Repository
from rewardlab.publishing.sources import ROOT, pages

CHAPTER = Path("book/preferences/03-temporal-indifference.ipynb")
MARKDOWN = MarkdownIt().enable("table").use(dollarmath_plugin)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("copies")
    copy_pages(folder)
    return folder


def prose_of(file):
    if file.suffix == ".md":
        return file.read_text()
    return "\n\n".join(cell.source for cell in nbformat.read(file, 4).cells if cell.cell_type == "markdown")


def test_a_second_copy_keeps_edits_and_restores_only_what_is_missing(tmp_path):
    edited, deleted, *_ = copied = copy_pages(tmp_path).new
    assert len(copied) == len(pages())
    edited.write_text("my notes")
    deleted.unlink()
    assert copy_pages(tmp_path) == ([deleted], [edited])
    assert edited.read_text() == "my notes"


@pytest.mark.parametrize("page", pages(), ids=lambda page: page.stem)
def test_a_copy_is_plain_and_its_links_lead_somewhere(folder, page):
    copy = folder / page.relative_to("book")
    html = MARKDOWN.render(prose_of(copy))
    outside_code = re.sub(r'<(code|\w+ class="math \w+").*?</(code|span|div)>', "", html, flags=re.DOTALL)
    assert not re.search(r":::|\{eval|:class:|\\begin|(?<!<span>)\$", outside_code)
    assert html.count("<details>") == html.count("</details>")
    for target in re.findall(r'href="(?!http)([^"]*)"', html):
        file, _, section = target.partition("#")
        linked = prose_of(copy.parent / (file or copy.name))
        assert not section or f"# {unquote(section)}\n".replace("-", " ") in linked.replace("-", " ")


def test_no_cell_needs_a_name_from_a_folded_solution(folder):
    run = subprocess.run([sys.executable, "-m", "ruff", "check", "--isolated", "--no-cache", "--select=F821", folder])
    assert run.returncode == 0


def test_numbers_are_filled_in_and_solutions_are_folded_with_their_outputs(folder):
    copy = nbformat.read(folder / CHAPTER.relative_to("book"), 4)
    nbformat.validate(copy)
    prose = prose_of(folder / CHAPTER.relative_to("book"))
    assert "better than doing nothing by 4.976" in prose
    folds = "".join(re.findall("<details>.*?</details>", prose, flags=re.DOTALL))
    solutions = [cell for cell in nbformat.read(ROOT / CHAPTER, 4).cells if "solution" in cell.metadata.get("tags", [])]
    assert len(solutions) >= 3
    for cell in solutions:
        assert cell.source in folds
        assert (cell.outputs[0].get("text") or cell.outputs[0].data["text/plain"]).rstrip() in folds
        assert cell.source not in [kept.source for kept in copy.cells]
    assert "Run the cell" in copy.cells[1].outputs[0].data["text/html"]


def test_new_copies_are_trusted(folder, tmp_path, monkeypatch):
    monkeypatch.setenv("JUPYTER_DATA_DIR", str(tmp_path))
    file = folder / CHAPTER.relative_to("book")
    with NotebookNotary() as notary:
        assert not notary.check_signature(nbformat.read(file, 4))
        trust([file, folder / "getting-started.md"])
        assert notary.check_signature(nbformat.read(file, 4))


def test_a_notebook_that_travels_alone_installs_the_package_and_links_to_the_site():
    text = readers_copy(ROOT, CHAPTER, Repository("owner/project"), site="https://example.org/book-site/")
    assert "git+https://github.com/owner/project" in nbformat.reads(text, 4).cells[1].source
    assert "](https://example.org/book-site/book/reference/bibliography.html)" in text
    assert ".ipynb)" not in text


def convert(text, **values):
    return plain(text, values, relink=str.upper)


def test_values_stay_text_and_code_and_formulas_stay_as_they_are():
    assert convert("{eval}`x` [a](b) `[a](b)` $f[a](b)$ \\$5", x="*$1*") == (
        r"\*<span>\$</span>1\* [a](B) `[a](b)` $f[a](b)$ <span>\$</span>5"
    )


def test_each_option_of_a_prediction_has_a_fold_of_its_own():
    html = MARKDOWN.render(convert(":::{prediction}\n:answer: 2\n\nWhich?\n\n1. This\n2. That\n\nBecause.\n:::"))
    shown, first, second = html.split("<details>")
    assert "<li>That</li>" in shown
    assert "Because" not in shown
    assert "The right answer is 2." in first
    assert "That is right." in second
    assert "Because." in first
    assert "Because." in second


@pytest.mark.parametrize(
    "text", [":::{figure} a.png\n:::", "::::{note}\n:::{note}\nA\n:::\n::::", "See {ref}`a`.", "{eval}`x`"]
)
def test_markup_with_no_plain_form_is_refused(text):
    with pytest.raises(MarkupError):
        convert(text)
