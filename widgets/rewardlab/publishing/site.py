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


class BuildError(RuntimeError):
    """The site was not built, and the output folder is as it was."""


def build_site(output: Path, only: Sequence[str] = (), root: Path = ROOT) -> Path:
    """Build the book into `output`, and return its front page.

    With `only`, build just the pages whose file names contain one of those texts, as a preview.
    """
    if output.exists() and not (output / MARK).exists() and (output.is_file() or any(output.iterdir())):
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
            jobs=min(os.cpu_count() or 1, 4),
        )
        if status != 0:
            raise BuildError("The book did not build. The warnings above name each page and cell that failed.")
        shutil.copytree(built, output, dirs_exist_ok=True)
    return output / "index.html"


def _preview(root: Path, only: Sequence[str], toc: Path) -> dict[str, Any]:
    """Settings for a book of the chosen pages, whose links to the other pages may dangle."""
    for text in only:
        if not any(text in page.name for page in pages(root)):
            raise BuildError(
                f"No page has {text!r} in its name. The pages are {', '.join(p.stem for p in pages(root))}."
            )
    first, *rest = [page.as_posix() for page in pages(root) if any(text in page.name for text in only)]
    chapters = {"chapters": [{"file": page} for page in rest]} if rest else {}
    toc.write_text(yaml.safe_dump({"format": "jb-book", "root": first} | chapters), encoding="utf-8")
    return {"external_toc_path": str(toc), "suppress_warnings": ["myst.xref_missing", "etoc"]}
