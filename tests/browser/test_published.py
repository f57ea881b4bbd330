"""A few pages, built as the workflow builds the book: with a PDF, and with the repository known."""

import os
import re
import subprocess
import sys
from pathlib import Path

import nbformat
import pytest
from bs4 import BeautifulSoup
from pypdf import PdfReader

CHAPTER = "preferences/03-temporal-indifference"


@pytest.fixture(scope="module")
def folder(browser, tmp_path_factory):
    folder = tmp_path_factory.mktemp("published")
    command = [Path(sys.executable).with_name("rewardlab"), "book", "--no-open", "--pdf", "--output", "site"]
    environment = os.environ | {"GITHUB_REPOSITORY": "owner/project"}
    del environment["TQDM_DISABLE"]
    command += ["--only", "getting-started", "--only", "03-"]
    run = subprocess.run(command, cwd=folder, env=environment, stdout=subprocess.PIPE, stderr=subprocess.STDOUT)
    (folder / "log").write_bytes(run.stdout)
    assert run.returncode == 0, run.stdout.decode()
    return folder


def test_the_command_prints_a_progress_bar_and_its_results_and_nothing_else(folder):
    lines = [line for line in (folder / "log").read_text().splitlines() if line.strip()]
    assert any("2 of 2 pages" in line for line in lines)
    assert [line for line in lines if not re.fullmatch(r"(Building the book|Printing).*\[[\d:]+\] *", line)] == [
        f"The book is at {folder / 'site/index.html'}",
        "Printing it, which takes a minute or two.",
        f"The PDF is at {folder / 'site/book.pdf'}",
    ]


def test_the_pdf_has_every_page_with_its_figures_and_solutions(folder):
    pdf = PdfReader(folder / "site/book.pdf")
    text = "".join("".join(page.extract_text() for page in pdf.pages).split())
    assert "Onyourcomputer" in text
    assert "Giveeveryfarethereward10" in text  # from a folded solution
    assert "expectedutility5.00" in text  # from inside the opening figure
    assert "3. Temporal γ-indifference" in [entry.title for entry in pdf.outline if not isinstance(entry, list)]
    assert not list((folder / "site").rglob("whole-book.html"))


def test_buttons_lead_to_the_source_and_to_copies_that_install_the_package(folder):
    page = BeautifulSoup((folder / f"site/book/{CHAPTER}.html").read_text(), "html.parser")
    assert [page.select_one(f"a.btn-{name}")["href"] for name in ("source", "colab", "binder")] == [
        f"https://github.com/owner/project/blob/HEAD/book/{CHAPTER}.ipynb",
        f"https://colab.research.google.com/github/owner/project/blob/notebooks/{CHAPTER}.ipynb",
        f"https://mybinder.org/v2/gh/owner/project/notebooks?labpath={CHAPTER}.ipynb",
    ]
    requirement = (folder / "site/notebooks/requirements.txt").read_text().strip()
    assert requirement.endswith("git+https://github.com/owner/project")
    assert requirement in nbformat.read(folder / f"site/notebooks/{CHAPTER}.ipynb", 4).cells[1].source

    started = BeautifulSoup((folder / "site/book/getting-started.html").read_text(), "html.parser").article.text
    assert "git clone https://github.com/owner/project" in started
    assert "REPOSITORY" not in started
