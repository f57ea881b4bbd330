"""The two jobs that we leave to nbgrader: starting a gradebook, and making the students' version of an assignment.

Both are done in this process. nbgrader's own commands would each spend several seconds on loading it again.
"""

import io
import logging
import sqlite3
import sys
from collections.abc import Iterator
from contextlib import chdir, closing, contextmanager
from pathlib import Path

from alembic.script import ScriptDirectory
from nbgrader.apps.baseapp import NbGrader
from nbgrader.converters import GenerateAssignment, NbGraderException
from nbgrader.coursedir import CourseDirectory
from nbgrader.dbutil import ALEMBIC_DIR


def start_gradebook(file: Path) -> None:
    """A database that holds only the version of nbgrader's tables. nbgrader adds the tables when it opens it."""
    version = ScriptDirectory(ALEMBIC_DIR).get_current_head()
    with closing(sqlite3.connect(file)) as database, database:
        database.execute("BEGIN")
        database.execute("CREATE TABLE alembic_version (version_num VARCHAR(32) NOT NULL)")
        database.execute("INSERT INTO alembic_version VALUES (?)", [version])


def generate_assignment(folder: Path, name: str) -> str:
    """Do as `nbgrader generate_assignment NAME --force` does in `folder`. Give its complaints if it fails."""
    complaints = io.StringIO()
    log = logging.Logger("nbgrader", logging.ERROR)
    log.addHandler(logging.StreamHandler(complaints))
    with _working_in(folder):
        settings = NbGrader(log=log)
        settings.load_config_file()
        layout = CourseDirectory(parent=settings, assignment_id=name)
        try:
            GenerateAssignment(coursedir=layout, parent=settings, force=True).start()
        except NbGraderException as error:
            return complaints.getvalue() or str(error)
    return ""


@contextmanager
def _working_in(folder: Path) -> Iterator[None]:
    """Nbgrader reads its settings from the working folder, and they may name modules that lie there."""
    sys.path.insert(0, str(folder))
    try:
        with chdir(folder):
            yield
    finally:
        sys.path.remove(str(folder))
