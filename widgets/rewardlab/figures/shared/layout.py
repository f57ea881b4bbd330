"""Small helpers that many figures share."""

import math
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
    """The ends of an axis that holds `values`, with some room to spare. A NaN is left out, since it is not drawn.

    >>> ends([0, float("nan"), 10], margin=0.1), ends([3])
    ((-1.0, 11.0), (2.0, 4.0))
    """
    numbers = [float(value) for value in values]
    known = [number for number in numbers if not math.isnan(number)]
    low = min(known, default=0)
    high = max(known, default=0)
    room = margin * (high - low) or 1
    return low - room, high + room


def apart(heights: Sequence[Any], gap: float) -> list[float]:
    """Heights for labels: near `heights`, in the same order, and at least `gap` from each other.

    >>> apart([5, 0, 5], gap=3)
    [4.0, -1.0, 7.0]
    """
    lowest_first = sorted(range(len(heights)), key=lambda label: heights[label])
    placed = {}
    lowest_free = -math.inf
    for label in lowest_first:
        placed[label] = max(float(heights[label]), lowest_free)
        lowest_free = placed[label] + gap

    # Labels were only ever pushed up, so move them all down until their mean is where it was.
    drift = (sum(placed.values()) - float(sum(heights))) / len(placed)
    return [placed[label] - drift for label in range(len(heights))]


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
    if rounded == 0 and number != 0:
        return show(float(f"{number:.1g}"))
    return show(rounded)


def discount_shape(task: Task) -> Floats:
    """The task's discounts, scaled so that the largest is 1.

    A γ slider multiplies these, and so keeps episodes' ends.
    """
    largest = task.discount.max()
    return task.discount / largest if largest else np.ones(len(task.world))
