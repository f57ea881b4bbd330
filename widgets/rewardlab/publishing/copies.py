"""Readers' copies of the pages: plain notebooks, with the numbers filled in and the solutions folded.

They are made from the sources and the outputs that those store, so nothing has to run.
"""

import base64
import posixpath
import re
from functools import cache
from pathlib import Path
from urllib.parse import quote

import nbformat
from myst_parser.mdit_to_docutils.base import default_slugify
from nbformat import NotebookNode
from nbformat.v4 import new_code_cell

from rewardlab.explorer.rendering import render
from rewardlab.publishing.plain_markdown import END_OF_FOLD, MarkupError, fenced, plain
from rewardlab.publishing.repository import Repository

_EXPLORER = re.compile(r"(?:Explorer|Dialogue)\(.*?\): (?P<sentence>.*)", re.DOTALL)

_INSTALL = """# This installs the book's package where it is missing, as on Colab.
from importlib.util import find_spec

if find_spec("rewardlab") is None:
    %pip install -q "{requirement}\""""


def readers_copy(root: Path, page: Path, repository: Repository | None = None, site: str | None = None) -> str:
    """The text of the file that a reader gets for `page`, which is relative to `root`.

    With a `repository`, a notebook begins by installing the package from it. Links lead to the copies of the other
    pages, or else to the built pages under the address `site`, for a file that travels alone.
    """

    def relink(target: str) -> str:
        if target.endswith(".png"):  # a copy is one file, so it carries its pictures
            return "data:image/png;base64," + base64.b64encode((root / page.parent / target).read_bytes()).decode()
        return _link_to_site(page, target, site) if site else _link_to_copy(root / page, target)

    try:
        if page.suffix == ".md":
            return plain((root / page).read_text(encoding="utf-8"), {}, relink)
        notebook = nbformat.read(root / page, as_version=4)
        for cell in notebook.cells:
            if cell.cell_type == "markdown":
                cell.source = plain(cell.source, _stored_values(cell), relink)
    except MarkupError as error:
        raise MarkupError(f"{page}: {error}") from None

    notebook.cells = _with_solutions_folded(notebook.cells)
    for cell in notebook.cells:
        cell.metadata = {}
        _ask_to_run_explorers(cell)
    if repository:
        install = new_code_cell(_INSTALL.format(requirement=repository.requirement), id="install")
        notebook.cells.insert(1, install)
    text: str = nbformat.writes(notebook)
    return text + "\n"


def _stored_values(cell: NotebookNode) -> dict[str, str]:
    stored = cell.metadata.get("user_expressions", [])
    return {entry["expression"]: entry["result"]["data"]["text/plain"].strip("'\"") for entry in stored}


def _with_solutions_folded(cells: list[NotebookNode]) -> list[NotebookNode]:
    """The cells, with each solution's code and output moved into the fold before it.

    A collapsed code cell would not do. GitHub and Colab show it in full, and running it unfolds its output.
    """
    kept: list[NotebookNode] = []
    for cell in cells:
        if "solution" not in cell.metadata.get("tags", []):
            kept.append(cell)
            continue
        blocks = [kept[-1].source.rstrip().removesuffix(END_OF_FOLD).rstrip(), fenced(cell.source, "python")]
        printed = "".join(output.get("text") or output.data["text/plain"] + "\n" for output in cell.outputs)
        if printed:
            blocks += ["This gives:", fenced(printed, "text")]
        kept[-1].source = "\n\n".join([*blocks, END_OF_FOLD])
    return kept


def _ask_to_run_explorers(cell: NotebookNode) -> None:
    for output in cell.get("outputs", []):
        explorer = _EXPLORER.fullmatch(output.get("data", {}).get("text/plain", ""))
        if explorer:
            output.data["text/html"] = render("saved", summary=explorer["sentence"])


def _link_to_site(page: Path, target: str, site: str) -> str:
    file, mark, section = target.partition("#")
    from_root = posixpath.normpath((page.parent / (file or page.name)).as_posix())
    return f"{site}{posixpath.splitext(from_root)[0]}.html{mark}{section}"


def _link_to_copy(source: Path, target: str) -> str:
    """JupyterLab names a section by its heading, with a hyphen for each space. The site's names are in lower case."""
    file, _, section = target.partition("#")
    if not section:
        return target
    heading = _headings((source.parent / (file or source.name)).resolve()).get(section)
    if heading is None:
        raise MarkupError(f"The link {target} leads to no heading.")
    return f"{file}#{quote(heading.replace(' ', '-'))}"


@cache
def _headings(source: Path) -> dict[str, str]:
    """A page's headings, by their names on the site."""
    text = source.read_text(encoding="utf-8")
    if source.suffix == ".ipynb":
        cells = nbformat.reads(text, as_version=4).cells
        text = "\n".join(cell.source for cell in cells if cell.cell_type == "markdown")
    return {default_slugify(heading): heading for heading in re.findall(r"^#+ (.*)", text, re.MULTILINE)}
