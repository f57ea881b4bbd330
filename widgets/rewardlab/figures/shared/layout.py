"""Small helpers that many figures share."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from rewardlab.arithmetic import exact, show
from rewardlab.rounding import ROUNDING, Measured, merge_ties
from rewardlab.tasks.dynamics import Floats
from rewardlab.tasks.planning.evaluation import TOLERANCE
from rewardlab.tasks.task import Task


def ends(values: Iterable[Any], margin: float = 0.08) -> tuple[float, float]:
    """The ends of an axis that holds `values`, with some room to spare."""
    numbers = [float(value) for value in values]
    low, high = min(numbers), max(numbers)
    room = margin * (high - low) or 1
    return low - room, high + room


def apart(heights: Sequence[Any], gap: float) -> list[float]:
    """Heights for labels: near `heights`, in the same order, and at least `gap` from each other."""
    order = sorted(range(len(heights)), key=lambda i: heights[i])
    placed: list[float] = []
    for i in order:
        placed.append(max(float(heights[i]), placed[-1] + gap) if placed else float(heights[i]))
    drift = (sum(placed) - float(sum(heights))) / len(placed)
    return [placed[order.index(i)] - drift for i in range(len(heights))]


def listed(items: Iterable[object], word: str = "and") -> str:
    """Items as a sentence lists them.

    >>> listed(["a", "b", "c"])
    'a, b and c'
    """
    *most, last = map(str, items)
    return f"{', '.join(most)} {word} {last}" if most else last


def tied(values: ArrayLike, size: ArrayLike = 0) -> Floats:
    """`values`, made equal where a solver cannot tell them apart. `size` is that of any terms that cancelled in them.

    >>> tied([0.1 + 0.2, 0.3, 3e-20, 4e-20]).tolist()
    [0.3, 0.3, 3e-20, 4e-20]
    """
    numbers = np.asarray(values, dtype=float)
    errors = TOLERANCE / 2 * abs(numbers) + ROUNDING * np.asarray(size)
    measured = [Measured(exact(number), error) for number, error in zip(numbers, errors, strict=True)]
    return np.array(merge_ties(measured), dtype=float)


def short(number: float, places: int) -> str:
    """A number to at most `places` decimals, or with more if it would otherwise look like 0.

    >>> short(2.0, 2), short(1 / 3, 2), short(0.00012, 2)
    (2, 0.33, 0.0001)
    """
    rounded = round(float(number), places)
    return show(rounded) if rounded or not number else show(float(f"{number:.1g}"))


def discount_shape(task: Task) -> Floats:
    """The task's discounts, scaled so that the largest is 1.

    A γ slider multiplies these, and so keeps episodes' ends.
    """
    largest = task.discount.max()
    return task.discount / largest if largest else np.ones(len(task.world))
