"""A time limit for computations that may run for very long."""

import math
import time


class OutOfTime(Exception):
    """The deadline passed before there was an answer."""


class Deadline:
    """A moment, `seconds` from now, that long computations check as they go."""

    def __init__(self, seconds: float = math.inf) -> None:
        self._end = time.monotonic() + seconds

    def left(self) -> float:
        """The seconds left. Raises `OutOfTime` if there are none."""
        seconds = self._end - time.monotonic()
        if seconds <= 0:
            raise OutOfTime
        return seconds

    def check(self) -> None:
        """Raise `OutOfTime` if the moment has passed."""
        self.left()


NEVER = Deadline()
