"""Giving numbers to many things at once, so that NumPy can work on them."""

from collections import defaultdict
from collections.abc import Hashable, Iterable
from itertools import count
from typing import TypeAlias, TypeVar

import numpy as np
from numpy.typing import NDArray

Positions: TypeAlias = NDArray[np.intp]

Item = TypeVar("Item", bound=Hashable)


def numbered(items: Iterable[Item], size: int) -> tuple[list[Item], Positions]:
    """The different items in order of first use, and the position among them of each of the `size` items.

    >>> numbered("abac", 4)
    (['a', 'b', 'c'], array([0, 1, 0, 2]))
    """
    position: dict[Item, int] = defaultdict(count().__next__)  # a new item gets the next number
    positions = np.fromiter(map(position.__getitem__, items), np.intp, size)
    return list(position), positions


def grouped(keys: Positions) -> tuple[Positions, Positions]:
    """Where each different key first comes, from the smallest key up, and each key's place in that order.

    The keys are whole numbers from 0. `np.unique` gives the same by a stable sort, which is several times slower.

    >>> grouped(np.array([7, 3, 7]))
    (array([1, 0]), array([1, 0, 1]))
    """
    if keys.max() < 2 * len(keys):  # a table of all the possible keys is small, and needs no sort
        group = (np.cumsum(np.bincount(keys) > 0) - 1)[keys]
    else:
        order = np.argsort(keys)
        group = np.empty_like(keys)
        group[order] = np.cumsum(np.diff(keys[order], prepend=-1) > 0) - 1
    first = np.full(group.max() + 1, len(keys))
    np.minimum.at(first, group, np.arange(len(keys)))
    return first, group


def bounds_of(sizes: Positions) -> Positions:
    """Where each of some stretches starts when they are laid end to end, and where the last one ends."""
    bounds = np.zeros(len(sizes) + 1, dtype=np.intp)
    np.cumsum(sizes, out=bounds[1:])
    return bounds


def stretches(bounds: Positions, chosen: Positions) -> tuple[Positions, Positions]:
    """The positions from `bounds[i]` up to `bounds[i + 1]` for each chosen i, and their bounds on their own.

    >>> stretches(np.array([0, 2, 3, 6]), np.array([2, 0]))
    (array([3, 4, 5, 0, 1]), array([0, 3, 5]))
    """
    sizes = bounds[chosen + 1] - bounds[chosen]
    new_bounds = bounds_of(sizes)
    return np.arange(new_bounds[-1]) + np.repeat(bounds[chosen] - new_bounds[:-1], sizes), new_bounds
