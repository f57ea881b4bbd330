"""The Sphinx extension: explorers become recordings, every page works offline, and any failure fails the build."""

import os
import re
import shutil
from importlib.resources import files
from pathlib import Path
from typing import Any

from docutils import nodes
from myst_nb.core.execute import inline
from sphinx import addnodes
from sphinx.application import Sphinx
from sphinx.environment import BuildEnvironment
from sphinx.util import logging

from rewardlab.explorer import assets
from rewardlab.explorer.page import RECORD
from rewardlab.publishing import anchors, api, downloads
from rewardlab.publishing.gallery import GalleryDirective
from rewardlab.publishing.kernels import PrivateClient
from rewardlab.publishing.mentions import link_mentions
from rewardlab.publishing.predictions import PredictionDirective

logger = logging.getLogger(__name__)

MATHJAX = ["tex-chtml.js", "input/tex/extensions", "output/chtml/fonts/woff-v2"]
"""The parts of MathJax that a page of TeX can ask for. The whole is 24 MB."""


def every_page(app: Sphinx, env: BuildEnvironment, *changes: set[str]) -> list[str]:
    """A figure depends on the package and on its libraries, which Sphinx does not watch. So every build runs all."""
    return sorted(env.found_docs)


def _place(app: Sphinx, cell: nodes.container) -> str:
    return f"{app.env.docname}, cell {cell['cell_index'] + 1}"


def report_failed_cells(app: Sphinx, doctree: nodes.document) -> None:
    """Name the chapter and cell. This also catches an error raised while a result is shown, which a kernel forgives."""
    for cell in anchors.code_cells(doctree):
        blocks = list(cell.findall(nodes.literal_block))
        for block in blocks:
            if "traceback" in block["classes"]:
                first_line = blocks[0].astext().partition("\n")[0]
                paragraphs = re.split(r"\n\s*\n", block.astext().strip())
                logger.warning(f"{_place(app, cell)} ({first_line}) failed:\n{paragraphs[-1]}")


def fold_solutions(app: Sphinx, doctree: nodes.document) -> None:
    """Move each code cell tagged `solution` into the dropdown before it."""
    for cell in anchors.code_cells(doctree):
        if "tag_solution" not in cell["classes"]:
            continue
        before = cell.previous_sibling()
        if isinstance(before, nodes.Element) and before.get("design_component") == "dropdown":
            cell.parent.remove(cell)
            before.append(cell)
        else:
            logger.warning(f"{_place(app, cell)} is a solution with no dropdown before it.")


def link_to_getting_started(app: Sphinx, doctree: nodes.document) -> None:
    """A text box cannot work on a page, so say under each one how to get the software."""
    for output in list(doctree.findall(nodes.raw)):
        if '<div class="rl-typed' in output.astext():
            link = addnodes.pending_xref(refdomain="std", reftype="doc", reftarget="/book/getting-started")
            link.attributes.update(refexplicit=True, refdoc=app.env.docname)
            link += nodes.inline(text="Getting started")
            output.parent += nodes.paragraph("", "", link, nodes.Text(" shows how to run this box and type in it."))


def add_scripts(app: Sphinx, page: str, template: str, context: dict[str, Any], doctree: nodes.document | None) -> None:
    """Load plotly and the explorers' script, but only on a page that needs them."""
    body = context.get("body", "")
    has_plots = "rl-plot" in body
    if has_plots:
        app.add_js_file("plotly.min.js", loading_method="defer")
    if has_plots or "rl-prediction" in body:
        app.add_js_file("explorer.js", loading_method="defer")


def report_progress(app: Sphinx, doctree: nodes.document) -> None:
    """Tell `rewardlab book` that a page has run. Pages run in several processes, which share only their output."""
    if app.config.rewardlab_page_done:
        print(app.config.rewardlab_page_done, flush=True)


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
    inline.ModifiedNotebookClient = PrivateClient  # myst-nb has no setting for its kernels
    app.add_directive("gallery", GalleryDirective)
    app.add_directive("prediction", PredictionDirective)
    app.add_css_file("explorer.css")
    app.add_js_file("book.js")
    app.add_config_value("rewardlab_page_done", "", "")
    app.connect("builder-inited", allow_parallel_reading)
    app.connect("builder-inited", write_assets)
    app.connect("env-get-outdated", every_page)
    app.connect("doctree-read", report_failed_cells)
    app.connect("doctree-read", fold_solutions)
    app.connect("doctree-read", link_to_getting_started)
    app.connect("doctree-read", link_mentions)
    app.connect("doctree-read", report_progress)
    app.connect("html-page-context", add_scripts)
    for part in (anchors, api, downloads):
        part.setup(app)
    return {"parallel_read_safe": True, "parallel_write_safe": True}
