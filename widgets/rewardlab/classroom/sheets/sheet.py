"""What every sheet shares: a seeded instance, and checks that say what is wrong."""

import ast
import inspect
import math
import os
import random
import traceback
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from fractions import Fraction
from functools import cache, wraps
from itertools import count
from pathlib import Path
from typing import Any, ParamSpec, Self, TypeVar

from rewardlab.arithmetic import exact

HIDDEN = "REWARDLAB_HIDDEN"
PLACEHOLDER = "your id"
WORDS = ["airport", "bridge", "coffee", "detour", "engine", "ferry", "garage", "harbour"]
WORDS += ["island", "jam", "kerb", "lorry", "market", "night", "office", "park"]

USE_ARGUMENTS = "That was another instance than yours. Use the function's arguments, and not `sheet`."

SAME = 1e-9
"""An answer that must be exact may be this far off, so that one computed in floats passes."""

P = ParamSpec("P")
T = TypeVar("T")


class CheckFailed(AssertionError):
    """An answer is wrong. A notebook shows the reason, and no traceback.

    The `rule` that it broke is the same for every case, so a student may be told it even when the case is hidden.
    The `details` are about the case.
    """

    def __init__(self, rule: str, details: str = "") -> None:
        super().__init__(f"{rule} {details}".strip())
        self.rule, self.details = rule, details

    def _render_traceback_(self) -> list[str]:
        return [f"Not yet: {self}"]


@cache
def fixed_texts() -> frozenset[str]:
    """The sentences that are written out whole in the sheets' own source. None of them can reveal a hidden case."""
    trees = [ast.parse(file.read_text(encoding="utf-8")) for file in Path(__file__).parent.glob("*.py")]
    constants = [node.value for tree in trees for node in ast.walk(tree) if isinstance(node, ast.Constant)]
    return frozenset(text for text in constants if isinstance(text, str) and text[:1].isupper() and text.endswith("."))


def require(holds: Any, rule: str, details: str = "") -> None:
    if not holds:
        raise CheckFailed(rule, details)


def of_kind(answer: Any, kind: type[T], name: str, mend: str = "") -> T:
    if not isinstance(answer, kind):
        if answer is None:
            mend = f"Does your function return its result? {mend}"
        found = f"{name} should be a {kind.__name__}, and it is a {type(answer).__name__}. {mend}"
        raise CheckFailed("The answer has the wrong type.", found)
    return answer


def as_function(answer: Any, form: str) -> Callable[..., Any]:
    """`answer`, if it can be called as `form` shows, as in "search(above)"."""
    name, _, arguments = form.removesuffix(")").partition("(")
    require(
        callable(answer),
        f"`{name}` should be a function, and it is a {type(answer).__name__}.",
        f"Define it with `def {form}:`, and give the check the function itself.",
    )
    try:
        inspect.signature(answer).bind(*arguments.split(", "))
    except TypeError:
        raise CheckFailed(f"`{name}` has the wrong arguments.", f"Define it with `def {form}:`.") from None
    function: Callable[..., Any] = answer
    return function


def as_number(answer: Any, name: str) -> Fraction:
    try:
        return exact(answer)
    except ValueError:
        mend = " Does your function return its result?" if answer is None else ""
        raise CheckFailed("The answer should be a number.", f"{name} is {answer!r}.{mend}") from None


def close(answer: Any, expected: Any, tolerance: float = 1e-6) -> bool:
    return math.isclose(as_number(answer, "Yours"), expected, abs_tol=tolerance + SAME / 1000)


@contextmanager
def advising(advice: str) -> Iterator[None]:
    """Add `advice` to any failure within."""
    try:
        yield
    except CheckFailed as error:
        raise CheckFailed(error.rule, f"{error.details} {advice}".strip()) from None


def check(function: Callable[P, None]) -> Callable[P, None]:
    """Report a pass, and turn an error in an answer, or the library's complaint about one, into a reason."""

    @wraps(function)
    def checked(*args: P.args, **kwargs: P.kwargs) -> None:
        try:
            function(*args, **kwargs)
        except CheckFailed:
            raise
        except Exception as error:
            raise _explained(error) from error
        print("Correct.")

    return checked


def _explained(error: Exception) -> CheckFailed:
    """An error is the student's own if it came through one of their cells."""
    theirs = [frame for frame in traceback.extract_tb(error.__traceback__) if _is_a_cell(frame.filename)]
    if isinstance(error, NotImplementedError):
        if len({frame.name for frame in theirs}) > 1:
            return CheckFailed(
                f"This uses `{theirs[-1].name}`, which has no answer yet.", "Answer that question first."
            )
        return CheckFailed("This question has no answer yet.")
    if theirs:
        place = f"At line {theirs[-1].lineno} of its cell, `{theirs[-1].name}` got {type(error).__name__}: {error}"
        return CheckFailed("Your code raised an error.", place)
    return CheckFailed("The answer is not in the form that the question asks for.", f"{error}")


def _is_a_cell(filename: str) -> bool:
    return filename.startswith(("<ipython", "<string>")) or "ipykernel_" in filename


def hidden_seeds() -> list[str]:
    """Ids for instances that no student has seen. In grading they come from the course's secret."""
    return os.environ.get(HIDDEN, "practice-1 practice-2 practice-3").split()


class Sheet:
    """A student's own instance of an assignment. Case and spaces around the id do not matter."""

    def __init__(self, student: str) -> None:
        seed = str(student).strip().casefold()
        require(seed not in ("", PLACEHOLDER), "Type your student id in the first cell, and run it.")
        self._seed = seed
        self._random = random.Random(f"{type(self).__name__} {seed}")
        self._draw()

    def _other(self, *attributes: str) -> Self:
        """An instance that differs from this one in all these attributes.

        A check tries it too, to catch a function that reads the sheet in place of its own arguments.
        """
        others = (type(self)(f"{self._seed}, practice {n}") for n in count())
        return next(other for other in others if all(getattr(other, a) != getattr(self, a) for a in attributes))

    def _draw(self) -> None:
        raise NotImplementedError

    def _between(self, low: int, high: int) -> int:
        """Only `random()` is promised to give the same numbers in every version of Python."""
        return low + int(self._random.random() * (high - low + 1))

    def _names(self, n: int) -> list[str]:
        return sorted(WORDS, key=lambda _: self._random.random())[:n]

    def __repr__(self) -> str:
        return "\n".join(f"sheet.{name} = {value!r}" for name, value in vars(self).items() if not name.startswith("_"))
