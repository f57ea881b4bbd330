"""Build the site in a scratch folder, and put it in place only if the build is clean."""

import os
import shutil
from collections.abc import Sequence
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import yaml
from jupyter_book.sphinx import build_sphinx

from rewardlab.publishing.sources import ROOT, pages

MARK = Path("_static", "explorer.js")
"""A file that only a built book has."""

MAX_JOBS = 4
"""The most chapters that run at a time. Each has a kernel of its own, and needs the memory for it."""


class BuildError(RuntimeError):
    """The site was not built, and the output folder is as it was."""


def build_site(output: Path, only: Sequence[str] = (), root: Path = ROOT) -> Path:
    """Build the book into `output`, and return its front page.

    With `only`, build just the pages whose file names contain one of those texts, as a preview.
    """
    if _holds_something_else(output):
        raise BuildError(f"{output} holds something other than this book. Choose a new or empty folder.")
    with TemporaryDirectory(prefix="rewardlab-") as scratch:
        built = Path(scratch, "html")
        overrides: dict[str, Any] = {"external_toc_path": str(root / "_toc.yml"), "latex_individualpages": False}
        if only:
            overrides |= _preview(root, only, Path(scratch, "_toc.yml"))
        status = build_sphinx(
            root,
            built,
            noconfig=True,
            path_config=str(root / "_config.yml"),
            confoverrides=overrides,
            warningiserror=True,
            keep_going=True,
            jobs=min(os.cpu_count() or 1, MAX_JOBS),
        )
        if status != 0:
            raise BuildError("The book did not build. The warnings above name each page and cell that failed.")
        shutil.copytree(built, output, dirs_exist_ok=True)
    return output / "index.html"


def _holds_something_else(output: Path) -> bool:
    if not output.exists() or (output / MARK).exists():
        return False
    return output.is_file() or any(output.iterdir())


def _preview(root: Path, only: Sequence[str], toc: Path) -> dict[str, Any]:
    """Settings for a book of the chosen pages, whose links to the other pages may dangle."""
    all_pages = pages(root)
    for text in only:
        if not any(text in page.name for page in all_pages):
            names = ", ".join(page.stem for page in all_pages)
            raise BuildError(f"No page has {text!r} in its name. The pages are {names}.")

    first, *rest = [page for page in all_pages if any(text in page.name for text in only)]
    contents: dict[str, Any] = {"format": "jb-book", "root": first.as_posix()}
    if rest:
        contents["chapters"] = [{"file": page.as_posix()} for page in rest]
    toc.write_text(yaml.safe_dump(contents), encoding="utf-8")
    return {"external_toc_path": str(toc), "suppress_warnings": ["myst.xref_missing", "etoc"]}
