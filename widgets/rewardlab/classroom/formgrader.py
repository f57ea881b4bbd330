"""Making nbgrader's *Autograde* and *Generate Feedback* refuse in a course folder.

The first would run student code unconfined, and the second could show hidden tests. A course's `nbgrader_config.py`
names `Refusal`. This module is also a Jupyter server extension, which covers a folder whose file does not do so yet.
"""

from pathlib import Path
from typing import Any

from nbconvert.exporters import Exporter
from nbgrader.converters import Autograde, BaseConverter, GenerateFeedback, NbGraderException

MESSAGE = (
    "This is turned off in a rewardlab course, because it would run student code unconfined or show hidden tests. "
    "To grade, and to write the feedback, run: rewardlab course grade"
)


class Refusal(Exporter):
    """An exporter that stops a converter before it has touched a file."""

    def __init__(self, parent: BaseConverter, **options: Any) -> None:
        parent.log.error(MESSAGE)  # nbgrader's commands end on this exception without printing it
        raise NbGraderException(MESSAGE)


def guard_the_buttons() -> None:
    """From now on in this process, the two converters refuse in our course folders, and work as usual in others."""

    def start(converter: BaseConverter) -> None:
        if Path(converter.coursedir.root, "course.json").is_file():
            converter.log.error(MESSAGE)
            raise NbGraderException(MESSAGE)
        BaseConverter.start(converter)

    Autograde.start = start
    GenerateFeedback.start = start
