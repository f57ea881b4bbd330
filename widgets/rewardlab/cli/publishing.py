"""The commands that build the book, open it in JupyterLab, and refresh its stored outputs."""

import webbrowser
from pathlib import Path
from typing import Annotated, Any

import typer
from typer.core import TyperCommand

from rewardlab.cli.failures import reported, require
from rewardlab.publishing.imports import load_jsonschema_quickly

NoOpen = Annotated[bool, typer.Option("--no-open", help="Do not open a browser.")]


def book(
    output: Annotated[Path, typer.Option(metavar="DIR", help="The site's folder.")] = Path("_build/html"),
    no_open: NoOpen = False,
    only: Annotated[
        list[str] | None, typer.Option(metavar="TEXT", help="Preview the pages with this in their name.")
    ] = None,
    pdf: Annotated[bool, typer.Option("--pdf", help="Also print the whole book to DIR/book.pdf.")] = False,
    repository: Annotated[
        str, typer.Option(metavar="OWNER/NAME", help="The book on GitHub, for source, Colab and Binder buttons.")
    ] = "",
) -> None:
    """Run every chapter, build the site, and open it."""
    require("book")
    from rewardlab.publishing.pdf import PdfError, find_browser, write_pdf
    from rewardlab.publishing.site import BuildError, build_site, chosen_pages

    output = output.expanduser()
    with reported(BuildError, PdfError, ValueError):
        if pdf:
            find_browser()  # so that a missing one is found before the build, and not after it
        result = build_site(output, only or (), repository=repository).resolve()
        typer.echo(f"The book is at {result}")
        if pdf:
            typer.echo("Printing it, which takes a minute or two.")
            result = write_pdf(output, [page.with_suffix(".html") for page in chosen_pages(only or ())]).resolve()
            typer.echo(f"The PDF is at {result}")
    if not no_open:
        webbrowser.open(result.as_uri())


class PassingOn(TyperCommand):
    """A command that leaves everything after -- in `context.args`, where it might otherwise fill an argument."""

    def parse_args(self, context: Any, args: list[str]) -> list[str]:
        """Parse what comes before --, and keep the rest."""
        end = args.index("--") if "--" in args else len(args)
        super().parse_args(context, args[:end])
        context.args = args[end + 1 :]
        return args[end + 1 :]


def lab(
    context: typer.Context,
    folder: Annotated[Path, typer.Argument(metavar="[DIR]", help="Your copy of the chapters.")] = Path(
        "rewardlab-notebooks"
    ),
    no_open: NoOpen = False,
) -> None:
    """Copy the chapters to DIR and start JupyterLab there. Your edits are never overwritten.

    Anything after -- goes to JupyterLab, as in: rewardlab lab -- --port 9000
    """
    require("book")
    load_jsonschema_quickly()
    from rewardlab.publishing.notebooks import copy_pages, start_lab, trust

    folder = folder.expanduser()
    with reported():
        copied = copy_pages(folder)
        trust(copied.new)
    typer.echo(f"Copied {len(copied.new)} new pages to {folder}.")
    for path in copied.kept:
        typer.echo(f"Kept your {path}. For the book's version, rename yours and run this again.")
    start_lab(folder, not no_open, context.args)


def refresh(notebooks: Annotated[list[Path], typer.Argument(exists=True, dir_okay=False)]) -> None:
    """For authors: run NOTEBOOKS, and store their text outputs and {eval} values."""
    require("book")
    load_jsonschema_quickly()
    from rewardlab.publishing import refresh

    for path in notebooks:
        with reported(refresh.CellError):
            refresh.refresh(path)
        typer.echo(f"Refreshed {path}")
