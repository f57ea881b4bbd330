"""Notebooks as students would hand them in, and what an instructor does with them."""

import csv
import os
import time
import zipfile
from pathlib import Path

import nbformat
from nbgrader.utils import is_solution

from rewardlab.classroom import grading
from rewardlab.classroom.assignment import grade_id


def filled_in(course, name, student, answers=None, model=True):
    """The released notebook with the id typed, the model's answers if `model`, and then `answers` by cell."""
    notebook = course.notebook("release", name)
    for cell, source in zip(notebook.cells, course.notebook("source", name).cells, strict=True):
        cell.source = source.source if model and is_solution(cell) else cell.source
        cell.source = (answers or {}).get(grade_id(cell), cell.source).replace('"your id"', repr(student))
    return notebook


def grade(course, name, folder, *roster, **options):
    report = grading.grade(course, name, folder, *roster, **options)
    with report.file.open(encoding="utf-8-sig") as stream:
        return {row["student"]: row for row in csv.DictReader(stream)}


def feedback(course, student, name):
    return (course.folder / "feedback" / student / f"{name}.txt").read_text()


def mark_by_hand(course, name, student, question, score):
    """As Formgrader does it."""
    with course.gradebook() as book:
        entry = book.find_grade(question, name, name, student)
        entry.manual_score, entry.needs_manual_grade = score, False
        book.db.commit()


def released_term(folder):
    """A course folder that rewardlab 0.1.0 made, with its batches and its roster."""
    with zipfile.ZipFile(Path(__file__).with_name("format-1.zip")) as archive:
        for entry in archive.infolist():
            saved = time.mktime((*entry.date_time, 0, 0, -1))
            os.utime(archive.extract(entry, folder), (saved, saved))
    return folder


def save(notebook, path):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(nbformat.v4.writes(notebook))
