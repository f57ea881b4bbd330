"""The commands that hand out assignments, and grade them."""

from collections import Counter
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Annotated, Any

import typer

from rewardlab.cli.failures import reported, require
from rewardlab.publishing.imports import load_jsonschema_quickly

course = typer.Typer(help="Hand out assignments, and grade them.", no_args_is_help=True)
Folder = Annotated[Path, typer.Argument(metavar="DIR", help="The course's folder.")]
Name = Annotated[str, typer.Argument(help="The assignment: ps0 to ps8, or one of your own.")]


@course.command()
def init(folder: Folder) -> None:
    """Make a private course folder, with sources that you can edit."""
    require("classroom")
    load_jsonschema_quickly()
    from rewardlab.classroom.course import Course

    with reported(ValueError):
        sources = Course.create(folder).folder / "source"
    typer.echo(f"The sources are in {sources}. They hold the solutions.")


@course.command()
def release(folder: Folder, name: Name) -> None:
    """Write the students' version of an assignment."""
    require("classroom")
    load_jsonschema_quickly()
    from rewardlab.classroom.course import Course

    with reported(ValueError):
        notebook = Course(folder).release(name)
    typer.echo(f"Hand out {notebook}")


@course.command()
def grade(
    folder: Folder,
    name: Name,
    submissions: Annotated[Path, typer.Argument(exists=True, help="A folder, or a zip from Canvas or Moodle.")],
    roster: Annotated[Path | None, typer.Option(metavar="FILE", help="The class list, as CSV.")] = None,
    student: Annotated[str | None, typer.Option(metavar="ID", help="Grade this student again, and no other.")] = None,
    replace: Annotated[
        bool, typer.Option("--replace", help="With --student: use this batch's file, even if it seems older.")
    ] = False,
    column: Annotated[str | None, typer.Option(metavar="TITLE", help="The assignment's name in Canvas.")] = None,
    seconds: Annotated[float, typer.Option(min=1, help="How long one cell may run.")] = 60,
    unconfined: Annotated[
        bool, typer.Option("--unconfined", help="Let student code reach your files and network.")
    ] = False,
) -> None:
    """Grade what is new or out of date, and write the grades and the feedback. Run it again after marking."""
    require("classroom")
    load_jsonschema_quickly()
    from rewardlab.classroom import grading
    from rewardlab.classroom.course import Course

    with reported(ValueError):
        report = grading.grade(
            Course(folder),
            name,
            submissions,
            roster,
            student=student,
            replace=replace,
            column=column,
            confined=not unconfined,
            seconds=seconds,
        )
    _print_notes(report.rows)
    for message in report.messages:
        typer.echo(message)
    counts = Counter(row["status"] for row in report.rows)
    tally = ", ".join(f"{count} {status}" for status, count in counts.items())
    typer.echo(f"{report.file}: {tally}")


def _print_notes(rows: Sequence[Mapping[str, Any]]) -> None:
    """Print what needs attention, and then the other notes. They are quoted, since they may hold a student's text."""
    for row in rows:
        if row["status"] == "needs attention":
            typer.echo(f"Needs attention: {row['file']!r}: {row['note']!r}")
    for row in rows:
        if row["status"] in ("graded", "to mark"):
            notes = [note for note in row["note"].split("; ") if note and not note.startswith("unmarked:")]
            if notes:
                typer.echo(f"Note on {row['student']}: {'; '.join(notes)!r}")
