"""Eighty model submissions of the assignment that is slowest to check."""

from pathlib import Path
from tempfile import TemporaryDirectory
from time import perf_counter

from rewardlab.classroom.course import Course
from rewardlab.classroom.grading import grade
from tests.benchmarks.timing import best_seconds
from tests.classroom.hand_in import filled_in, save


def grading(name="ps1", students=80):
    with TemporaryDirectory() as folder:
        course, rows = Course.create(Path(folder, "course")), []
        course.release(name)
        for n in range(students):
            save(filled_in(course, name, f"s{n}"), Path(folder, f"in/s{n}.ipynb"))
        seconds = best_seconds(lambda: rows.extend(grade(course, name, Path(folder, "in")).rows), 1, perf_counter)
    full = sum(row["automatic"] == 12 for row in rows)
    return f"{students} submissions of {name} in {seconds:.0f} s, {full} with full marks"
