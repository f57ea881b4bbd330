"""Where an axis ends, and where labels go along it."""

import math
from collections.abc import Iterable, Sequence
from typing import Any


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
