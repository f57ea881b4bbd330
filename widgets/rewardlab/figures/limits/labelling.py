"""Which side of a point its label goes on, when the points come from the reader's own model."""

from collections.abc import Sequence

import numpy as np

from rewardlab.figures.shared.routing import Box, text_size

SIDES = {
    "above": 1j,
    "below": -1j,
    "left": -1 + 0j,
    "right": 1 + 0j,
    "above left": -1 + 1j,
    "above right": 1 + 1j,
    "below left": -1 - 1j,
    "below right": 1 - 1j,
}

GAP = 11
"""The pixels between a point and its label, which leave room for the point's marker."""


def same_places(points: Sequence[complex]) -> list[list[int]]:
    """The positions of some points, which are in pixels, in groups whose markers would cover one another.

    >>> same_places([0j, 50j, 1 + 1j])
    [[0, 2], [1]]
    """
    groups: list[list[int]] = []
    for index, point in enumerate(points):
        near = [group for group in groups if abs(points[group[0]] - point) < GAP]
        if near:
            near[0].append(index)
        else:
            groups.append([index])
    return groups


def label_sides(points: Sequence[complex], texts: Sequence[str], wishes: Sequence[str], size: complex) -> list[str]:
    """For each text, the side in `wishes`, unless another keeps it in the panel and off the other points and labels.

    The `points` are pixels x + iy from the panel's bottom left corner, and `size` is its top right corner.

    >>> label_sides([50 + 50j, 70 + 50j], ["first", "second"], ["above", "above"], 200 + 100j)
    ['above', 'below']
    """
    placed: list[Box] = []

    def faults(box: Box) -> int:
        low, high = box.corners()
        is_outside = min(low.real, low.imag, (size - high).real, (size - high).imag) < 0
        covers_a_point = box.distance(np.array(points)) < GAP - 1
        return int(is_outside) + int(covers_a_point) + 2 * sum(box.overlaps(other) for other in placed)

    sides = []
    for point, text, wish in zip(points, texts, wishes, strict=True):
        boxes = {side: _box(point, text, side) for side in (wish, *SIDES)}
        counts = {side: faults(box) for side, box in boxes.items()}
        side = min(counts, key=counts.__getitem__)
        sides.append(side)
        placed.append(boxes[side])
    return sides


def _box(point: complex, text: str, side: str) -> Box:
    width, height = text_size(text)
    way = SIDES[side]
    return Box(point + complex(way.real * (GAP + width / 2), way.imag * (GAP + height / 2)), width, height)
