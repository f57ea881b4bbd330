"""What the site offers besides its pages: readers' copies to download, and links to GitHub, Colab and Binder."""

import shutil
from pathlib import Path
from typing import Any

from docutils import nodes
from jinja2.utils import htmlsafe_json_dumps
from sphinx.application import Sphinx
from sphinx.config import Config
from sphinx.util import logging

from rewardlab.publishing.copies import readers_copy
from rewardlab.publishing.plain_markdown import MarkupError
from rewardlab.publishing.repository import Repository, find_repository

logger = logging.getLogger(__name__)

FOLDER = "notebooks"
"""Where the site keeps the copies. The same name with .zip holds them all."""

SITE = "REWARDLAB-SITE/"
"""Stands for the site's address in a notebook's links. Only the browser knows it, and `book.js` fills it in."""

PLACEHOLDER = "REPOSITORY"
"""Stands for the repository's address in the commands on *Getting started*."""


def settle_repository(app: Sphinx, config: Config) -> None:
    """Look for the repository once, and keep its name, or "" if there is none."""
    found = find_repository(config.rewardlab_repository, Path(app.srcdir))
    config.rewardlab_repository = found.name if found else ""


def _repository(app: Sphinx) -> Repository | None:
    name = app.config.rewardlab_repository
    return Repository(name) if name else None


def _source(app: Sphinx, page: str) -> Path:
    return Path(app.env.doc2path(page, base=False))


def fill_in_repository(app: Sphinx, page: str, text: list[str]) -> None:
    """Put the repository's address into the commands for getting the software, where it is known."""
    repository = _repository(app)
    if repository and page.endswith("getting-started"):
        lines = [line for line in text[0].splitlines() if f"`{PLACEHOLDER}` stands for" not in line]
        text[0] = "\n".join(lines).replace(PLACEHOLDER, repository.address)


def add_buttons(app: Sphinx, page: str, template: str, context: dict[str, Any], doctree: nodes.document | None) -> None:
    """The buttons above a page, in the form that sphinx-book-theme draws."""
    if doctree is None:
        return
    source = _source(app, page)
    copy = source.relative_to("book")
    repository = _repository(app)

    def in_site(path: str) -> str:
        return str(context["pathto"](path, 1))

    downloads = [_link(in_site(f"{FOLDER}.zip"), "All notebooks", "fa-file-zipper", "download-all")]
    downloads.append({"type": "javascript", "javascript": "window.print()", "text": "Print", "icon": "fas fa-print"})
    launches = [_link(in_site("book/getting-started.html"), "On your computer", "fa-laptop", "getting-started")]
    if source.suffix == ".ipynb":
        downloads.insert(0, _link(in_site(f"{FOLDER}/{copy.as_posix()}"), "This notebook", "fa-file", "notebook"))
        context["body"] += _embedded_notebook(app, source)
    if source.suffix == ".ipynb" and repository:
        launches.append(_link(repository.colab(copy), "Colab", "fa-cloud", "colab"))
        launches.append(_link(repository.binder(copy), "Binder", "fa-cloud", "binder"))

    buttons = [_menu("Run the book", "fa-rocket", launches), _menu("Download", "fa-download", downloads)]
    if repository:
        button = {"type": "link", "url": repository.source(source), "tooltip": "Source", "icon": "fab fa-github"}
        buttons.insert(0, button | {"label": "source"})
    context["header_buttons"] = buttons


def _link(address: str, text: str, icon: str, label: str) -> dict[str, Any]:
    return {"type": "link", "url": address, "text": text, "icon": f"fas {icon}", "label": label}


def _menu(name: str, icon: str, buttons: list[dict[str, Any]]) -> dict[str, Any]:
    return {"type": "group", "tooltip": name, "icon": f"fas {icon}", "buttons": buttons}


def _embedded_notebook(app: Sphinx, source: Path) -> str:
    """A page that was opened from a disk may neither fetch nor download another file, so it carries its notebook."""
    try:
        text = readers_copy(Path(app.srcdir), source, _repository(app), site=SITE)
    except MarkupError:
        return ""  # write_copies reports it
    return f'<script type="application/json" id="notebook">{htmlsafe_json_dumps(text)}</script>'


def write_copies(app: Sphinx, env: object) -> None:
    """Write every page's copy into the site, and zip them."""
    folder = Path(app.outdir, FOLDER)
    repository = _repository(app)
    folder.mkdir(parents=True, exist_ok=True)
    for page in sorted(app.env.found_docs):
        source = _source(app, page)
        target = folder / source.relative_to("book")
        target.parent.mkdir(parents=True, exist_ok=True)
        try:
            target.write_text(readers_copy(Path(app.srcdir), source, repository), encoding="utf-8")
        except MarkupError as error:
            logger.warning(str(error))
    if repository:
        (folder / "requirements.txt").write_text(f"{repository.requirement}\n", encoding="utf-8")  # for Binder
        (folder / "runtime.txt").write_text("python-3.12\n", encoding="utf-8")
    shutil.make_archive(str(folder), "zip", app.outdir, FOLDER)


def setup(app: Sphinx) -> None:
    """Connect these steps to Sphinx."""
    app.add_config_value("rewardlab_repository", "", "env")
    app.connect("config-inited", settle_repository)
    app.connect("source-read", fill_in_repository)
    app.connect("env-updated", write_copies)
    app.connect("html-page-context", add_buttons, priority=900)  # after the theme has made its own
