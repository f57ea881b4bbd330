"""Copy the chapters to a folder of the reader's own, and start JupyterLab there."""

import os
from pathlib import Path
from typing import NamedTuple

import nbformat
from nbformat.sign import NotebookNotary

from rewardlab.publishing.copies import readers_copy
from rewardlab.publishing.sources import ROOT, pages


class Copied(NamedTuple):
    """The pages that were new to the folder, and those left alone because they differ from the book's."""

    new: list[Path]
    kept: list[Path]


def copy_pages(folder: Path, root: Path = ROOT) -> Copied:
    """Copy each page that `folder` lacks. A file that is already there is never touched."""
    copied = Copied(new=[], kept=[])
    for page in pages(root):
        content = readers_copy(root, page).encode()
        target = folder / page.relative_to("book")
        if not os.path.lexists(target):
            target.parent.mkdir(parents=True, exist_ok=True)
            target.write_bytes(content)
            copied.new.append(target)
        elif not target.is_file() or target.read_bytes() != content:
            copied.kept.append(target)
    return copied


def trust(files: list[Path]) -> None:
    """Sign the notebooks among `files`, as `jupyter trust` does.

    Jupyter trusts a saved notebook only if it trusts every output in it. So with the book's stored outputs unsigned, a
    reader who had run some of the cells would lose their figures on reopening.
    """
    with NotebookNotary() as notary:
        for file in files:
            if file.suffix == ".ipynb":
                notary.sign(nbformat.read(file, as_version=4))


def start_lab(folder: Path, open_browser: bool, options: list[str]) -> None:
    """Run JupyterLab on `folder`, at the front page, until the reader stops it. `options` go to JupyterLab."""
    from rewardlab.publishing.lab_server import serve  # JupyterLab is slow to import

    arguments = [f"--ServerApp.root_dir={folder.resolve()}", "--LabApp.default_url=/lab/tree/index.ipynb"]
    if not open_browser:
        arguments.append("--no-browser")
    if hasattr(os, "geteuid") and os.geteuid() == 0:  # as in most containers
        arguments.append("--allow-root")
    serve(arguments + options)
