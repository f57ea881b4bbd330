"""Small helpers that many figures share."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from rewardlab.tasks.dynamics import Floats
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


def listed(items: Iterable[object]) -> str:
    """Items as a sentence lists them.

    >>> listed(["a", "b", "c"])
    'a, b and c'
    """
    *most, last = map(str, items)
    return f"{', '.join(most)} and {last}" if most else last


def discount_shape(task: Task) -> Floats:
    """The task's discounts, scaled so that the largest is 1.

    A γ slider multiplies these, and so keeps episodes' ends.
    """
    largest = task.discount.max()
    return task.discount / largest if largest else np.ones(len(task.world))
