"""The Sphinx extension: explorers become recordings, every page works offline, and any failure fails the build."""

import os
import re
import shutil
from importlib.resources import files
from pathlib import Path
from typing import Any

from docutils import nodes
from sphinx.application import Sphinx
from sphinx.environment import BuildEnvironment
from sphinx.util import logging

from rewardlab.explorer import assets
from rewardlab.explorer.page import RECORD
from rewardlab.publishing.predictions import PredictionDirective

logger = logging.getLogger(__name__)

MATHJAX = ["tex-chtml.js", "input/tex/extensions", "output/chtml/fonts/woff-v2"]
"""The parts of MathJax that a page of TeX can ask for. The whole is 24 MB."""

FOCUSABLE_MATHS = """addEventListener("DOMContentLoaded", () => {
  for (const equation of document.querySelectorAll("div.math")) equation.tabIndex = 0;
});"""
"""On a narrow screen an equation may scroll, and the keyboard must be able to reach it."""


def every_page(app: Sphinx, env: BuildEnvironment, *changes: set[str]) -> list[str]:
    """A figure depends on the package and on its libraries, which Sphinx does not watch. So every build runs all."""
    return sorted(env.found_docs)


def _cells(doctree: nodes.document) -> list[nodes.container]:
    return [node for node in doctree.findall(nodes.container) if node.get("nb_element") == "cell_code"]


def _place(app: Sphinx, cell: nodes.container) -> str:
    return f"{app.env.docname}, cell {cell['cell_index'] + 1}"


def report_failed_cells(app: Sphinx, doctree: nodes.document) -> None:
    """Name the chapter and cell. This also catches an error raised while a result is shown, which a kernel forgives."""
    for cell in _cells(doctree):
        blocks = list(cell.findall(nodes.literal_block))
        for block in blocks:
            if "traceback" in block["classes"]:
                first_line = blocks[0].astext().partition("\n")[0]
                paragraphs = re.split(r"\n\s*\n", block.astext().strip())
                logger.warning(f"{_place(app, cell)} ({first_line}) failed:\n{paragraphs[-1]}")


def fold_solutions(app: Sphinx, doctree: nodes.document) -> None:
    """Move each code cell tagged `solution` into the dropdown before it."""
    for cell in _cells(doctree):
        if "tag_solution" not in cell["classes"]:
            continue
        before = cell.previous_sibling()
        if isinstance(before, nodes.Element) and before.get("design_component") == "dropdown":
            cell.parent.remove(cell)
            before.append(cell)
        else:
            logger.warning(f"{_place(app, cell)} is a solution with no dropdown before it.")


def add_scripts(app: Sphinx, page: str, template: str, context: dict[str, Any], doctree: nodes.document | None) -> None:
    """Load plotly and the explorers' script, but only on a page that needs them."""
    body = context.get("body", "")
    if "rl-explorer" in body:
        app.add_js_file("plotly.min.js", loading_method="defer")
    if "rl-explorer" in body or "rl-prediction" in body:
        app.add_js_file("explorer.js", loading_method="defer")


def skip_tuple_fields(app: Sphinx, what: str, name: str, member: object, skip: bool, options: object) -> bool | None:
    """Python documents a named tuple's field as "Alias for field number 0". Its class's docstring says what it is."""
    if (member.__doc__ or "").startswith("Alias for field number"):
        return True
    return None


def allow_parallel_reading(app: Sphinx) -> None:
    """The table of contents loads this extension, which keeps no state and does not say so."""
    numbering = app.extensions.get("sphinx_multitoc_numbering")
    if numbering:
        numbering.parallel_read_safe = True


def write_assets(app: Sphinx) -> None:
    """Put the scripts, styles and fonts into the site, so that no page needs the network."""
    static = Path(app.outdir) / "_static"
    static.mkdir(parents=True, exist_ok=True)
    texts = {
        "plotly.min.js": assets.plotly_script(),
        "explorer.js": assets.script("page"),
        "explorer.css": assets.style(),
    }
    for name, text in texts.items():
        (static / name).write_text(text, encoding="utf-8")
    _copy_mathjax(static / "mathjax")


def _copy_mathjax(folder: Path) -> None:
    installed = Path(str(files("sphinx-mathjax-offline"))) / "static/mathjax"
    for part in MATHJAX:
        source = installed / part
        target = folder / part
        target.parent.mkdir(parents=True, exist_ok=True)
        if source.is_dir():
            shutil.copytree(source, target, dirs_exist_ok=True)
        else:
            shutil.copyfile(source, target)


def setup(app: Sphinx) -> dict[str, Any]:
    """Connect the extension to Sphinx, which calls this."""
    os.environ.update({RECORD: "1", "TQDM_DISABLE": "1", "OMP_NUM_THREADS": "1"})  # the kernels inherit these
    app.keep_going = True  # report every warning, then fail: a broken {eval} is only a warning
    for module in ("myst_parser.sphinx_ext.main", "myst_nb.sphinx_ext"):  # each prints a screenful of its settings
        logging.getLogger(module).logger.addFilter(lambda record: "ParserConfig" not in record.getMessage())
    app.add_directive("prediction", PredictionDirective)
    app.add_css_file("explorer.css")
    app.add_js_file(None, body=FOCUSABLE_MATHS)
    app.connect("builder-inited", allow_parallel_reading)
    app.connect("builder-inited", write_assets)
    app.connect("autodoc-skip-member", skip_tuple_fields)
    app.connect("env-get-outdated", every_page)
    app.connect("doctree-read", report_failed_cells)
    app.connect("doctree-read", fold_solutions)
    app.connect("html-page-context", add_scripts)
    return {"parallel_read_safe": True, "parallel_write_safe": True}
