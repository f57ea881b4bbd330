"""Notebooks as students would hand them in."""

import nbformat
from nbgrader.utils import is_solution

from rewardlab.classroom.marking import grade_id


def filled_in(course, name, student, answers=None, model=True):
    """The released notebook with the id typed, the model's answers if `model`, and then `answers` by cell."""
    notebook = course.notebook("release", name)
    for cell, source in zip(notebook.cells, course.notebook("source", name).cells, strict=True):
        cell.source = source.source if model and is_solution(cell) else cell.source
        cell.source = (answers or {}).get(grade_id(cell), cell.source).replace('"your id"', repr(student))
    return notebook


def save(notebook, path):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(nbformat.v4.writes(notebook))
