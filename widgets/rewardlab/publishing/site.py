"""Build the site in a scratch folder, and put it in place only if the build is clean.

Sphinx runs in a process of its own, as `python -m rewardlab.publishing.site`. It and the kernels print a great deal,
which is of use only if the build fails.
"""

import json
import os
import shutil
import subprocess
import sys
from collections.abc import Iterator, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import yaml

from rewardlab.progress import counting, shows_progress
from rewardlab.publishing.imports import load_jsonschema_quickly
from rewardlab.publishing.repository import find_repository
from rewardlab.publishing.sources import ROOT, pages

MARK = Path("_static", "explorer.js")
"""A file that only a built book has."""

MAX_JOBS = 4
"""The most chapters that run at a time. Each has a kernel of its own, and needs the memory for it."""

PAGE_DONE = "rewardlab: one page has run"
"""The line by which Sphinx's process moves the progress bar."""


class BuildError(RuntimeError):
    """The site was not built, and the output folder is as it was."""


@shows_progress("Building the book")
def build_site(output: Path, only: Sequence[str] = (), root: Path = ROOT, repository: str = "") -> Path:
    """Build the book into `output`, and return its front page.

    With `only`, build just the pages whose file names contain one of those texts, as a preview. `repository` is the
    book's place on GitHub, for the buttons that lead there.
    """
    if _holds_something_else(output):
        raise BuildError(f"{output} holds something other than this book. Choose a new or empty folder.")
    chosen = chosen_pages(only, root)
    found = find_repository(repository, root)
    with TemporaryDirectory(prefix="rewardlab-") as scratch:
        built = Path(scratch, "html")
        overrides: dict[str, Any] = {"external_toc_path": str(root / "_toc.yml"), "latex_individualpages": False}
        overrides |= {"rewardlab_repository": found.name if found else "", "rewardlab_page_done": PAGE_DONE}
        if only:
            overrides |= _preview(chosen, Path(scratch, "_toc.yml"))
        for _ in counting(_pages_built([str(root), str(built), json.dumps(overrides)]), "pages", total=len(chosen)):
            pass
        shutil.copytree(built, output, dirs_exist_ok=True, ignore=shutil.ignore_patterns(".doctrees"))
    return output / "index.html"


def chosen_pages(only: Sequence[str], root: Path = ROOT) -> list[Path]:
    """The pages whose file names contain one of the texts in `only`, or all pages if it is empty."""
    all_pages = pages(root)
    for text in only:
        if not any(text in page.name for page in all_pages):
            names = ", ".join(page.stem for page in all_pages)
            raise BuildError(f"No page has {text!r} in its name. The pages are {names}.")
    return [page for page in all_pages if not only or any(text in page.name for text in only)]


def _holds_something_else(output: Path) -> bool:
    if not output.exists() or (output / MARK).exists():
        return False
    return output.is_file() or any(output.iterdir())


def _preview(chosen: Sequence[Path], toc: Path) -> dict[str, Any]:
    """Settings for a book of the chosen pages, whose links to the other pages may dangle."""
    first, *rest = chosen
    contents: dict[str, Any] = {"format": "jb-book", "root": first.as_posix()}
    if rest:
        contents["chapters"] = [{"file": page.as_posix()} for page in rest]
    toc.write_text(yaml.safe_dump(contents), encoding="utf-8")
    return {"external_toc_path": str(toc), "suppress_warnings": ["myst.xref_missing", "etoc"]}


def _pages_built(arguments: list[str]) -> Iterator[None]:
    """Run Sphinx, and yield each time that a page has run."""
    command = [sys.executable, "-X", "utf8", "-P", "-m", __name__, *arguments]
    printed = []
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, encoding="utf-8") as sphinx:
        for line in sphinx.stdout or ():
            if PAGE_DONE in line:
                yield
            else:
                printed.append(line)
        if sphinx.wait() != 0:
            raise BuildError("".join(printed) + "The book did not build. The warnings above name what failed.")


def _run_sphinx(root: str, built: str, overrides: str) -> None:
    load_jsonschema_quickly()
    from jupyter_book.sphinx import build_sphinx

    status = build_sphinx(
        Path(root),
        Path(built),
        noconfig=True,
        path_config=str(Path(root, "_config.yml")),
        confoverrides=json.loads(overrides),
        quiet=True,
        warningiserror=True,
        keep_going=True,
        jobs=min(os.cpu_count() or 1, MAX_JOBS),
    )
    sys.exit(0 if status == 0 else 1)


if __name__ == "__main__":
    _run_sphinx(*sys.argv[1:])
