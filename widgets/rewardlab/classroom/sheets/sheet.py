"""What every sheet shares: a seeded instance, and checks that say what is wrong."""

import math
import os
import random
from collections.abc import Callable
from functools import wraps
from typing import Any, ParamSpec, TypeVar

from rewardlab.arithmetic import exact

HIDDEN = "REWARDLAB_HIDDEN"
PLACEHOLDER = "your id"
WORDS = ["airport", "bridge", "coffee", "detour", "engine", "ferry", "garage", "harbour"]
WORDS += ["island", "jam", "kerb", "lorry", "market", "night", "office", "park"]

P = ParamSpec("P")
T = TypeVar("T")


class CheckFailed(AssertionError):
    """An answer is wrong. A notebook shows the reason, and no traceback."""

    def _render_traceback_(self) -> list[str]:
        return [f"Not yet: {self}"]


def require(holds: Any, reason: str) -> None:
    if not holds:
        raise CheckFailed(reason)


def of_kind(answer: Any, kind: type[T], name: str) -> T:
    require(isinstance(answer, kind), f"{name} should be a {kind.__name__}, and it is a {type(answer).__name__}.")
    return answer  # type: ignore[no-any-return]


def close(answer: Any, expected: Any, tolerance: float = 1e-6) -> bool:
    return math.isclose(exact(answer, "The answer"), expected, abs_tol=tolerance)


def check(function: Callable[P, None]) -> Callable[P, None]:
    """Report a pass, and turn the library's complaints about an answer into reasons."""

    @wraps(function)
    def checked(*args: P.args, **kwargs: P.kwargs) -> None:
        try:
            function(*args, **kwargs)
        except NotImplementedError:
            raise CheckFailed("This question has no answer yet.") from None
        except (ValueError, TypeError) as error:
            raise CheckFailed(str(error)) from error
        print("Correct.")

    return checked


def hidden_seeds() -> list[str]:
    """Ids for instances that no student has seen. In grading they come from the course's secret."""
    return os.environ.get(HIDDEN, "practice-1 practice-2 practice-3").split()


class Sheet:
    """A student's own instance of an assignment. Case and spaces around the id do not matter."""

    def __init__(self, student: str) -> None:
        seed = str(student).strip().casefold()
        require(seed not in ("", PLACEHOLDER), "Type your student id in the first cell, and run it.")
        self._random = random.Random(f"{type(self).__name__} {seed}")
        self._draw()

    def _draw(self) -> None:
        raise NotImplementedError

    def _between(self, low: int, high: int) -> int:
        """Only `random()` is promised to give the same numbers in every version of Python."""
        return low + int(self._random.random() * (high - low + 1))

    def _names(self, n: int) -> list[str]:
        return sorted(WORDS, key=lambda _: self._random.random())[:n]

    def __repr__(self) -> str:
        return "\n".join(f"sheet.{name} = {value!r}" for name, value in vars(self).items() if not name.startswith("_"))
