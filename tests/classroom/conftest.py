import os

import pytest

from rewardlab.classroom.confinement import sandbox
from rewardlab.classroom.course import Course, CourseError


@pytest.fixture
def course(tmp_path):
    return Course.create(tmp_path / "course")


@pytest.fixture(scope="session")
def bubblewrap():
    try:
        sandbox([])
    except CourseError as error:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(str(error))
