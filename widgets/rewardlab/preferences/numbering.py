"""Giving numbers to many things at once, so that NumPy can work on them."""

import struct
from collections import defaultdict
from collections.abc import Hashable, Iterable, Sequence
from functools import reduce
from itertools import compress, count
from operator import iadd, itemgetter
from typing import Any, TypeAlias, TypeVar

import numpy as np
from numpy.typing import NDArray

Positions: TypeAlias = NDArray[np.intp]

Item = TypeVar("Item", bound=Hashable)

BLOCK = 4_096
"""About so many items are looked up in one call. Their positions stay in the processor's cache until stored."""


def end_to_end(parts: Iterable[Iterable[Any]]) -> list[Any]:
    """The items of all the parts, in one list."""
    return reduce(iadd, parts, [])


def as_array(numbers: Sequence[Any], dtype: type) -> NDArray[Any]:
    """Python's numbers as a read-only array. This is three times as quick as `np.array`, which first inspects them."""
    return np.frombuffer(struct.Struct(f"{len(numbers)}{np.dtype(dtype).char}").pack(*numbers), dtype)


def numbered(items: Sequence[Item]) -> tuple[list[Item], Positions]:
    """The different items in order of first use, and the position of each item among them.

    >>> numbered("abac")
    (['a', 'b', 'c'], array([0, 1, 0, 2]))
    """
    return numbered_in_blocks((items[start : start + BLOCK] for start in range(0, len(items), BLOCK)), len(items))


def numbered_in_blocks(blocks: Iterable[Sequence[Item]], size: int) -> tuple[list[Item], Positions]:
    """The same, for `size` items in all, which come a block at a time."""
    position: dict[Item, int] = defaultdict(count().__next__)  # a new item gets the next number
    positions = np.empty(size, np.intp)
    start = 0
    for block in filter(len, blocks):
        found = itemgetter(*block)(position) if len(block) > 1 else [position[block[0]]]
        fits_in_bytes = len(position) <= 256  # those are the quickest to convert
        positions[start : start + len(block)] = bytearray(found) if fits_in_bytes else as_array(found, np.intp)
        start += len(block)
    return list(position), positions


def numbered_with_rare_repeats(items: list[Item]) -> tuple[list[Item], Positions]:
    """The same as `numbered`, for items that may nearly all differ.

    A dict of them all would be slow to fill. Only those that share their hash with another need to be in it.
    """
    sample = items[:BLOCK]
    if len(set(sample)) < len(sample):
        return numbered(items)
    first_use = np.arange(len(items))
    if len(sample) == len(items):
        return items, first_use
    hashes = np.fromiter(map(hash, items), np.intp, len(items))
    in_order = np.sort(hashes)
    shared = in_order[1:][in_order[1:] == in_order[:-1]]
    if not len(shared):
        return items, first_use
    suspects = np.flatnonzero(np.isin(hashes, shared))
    seen: dict[Item, int] = {}
    first_use[suspects] = [seen.setdefault(items[place], place) for place in suspects.tolist()]
    is_new = first_use == np.arange(len(items))
    return list(compress(items, is_new.tolist())), (np.cumsum(is_new) - 1)[first_use]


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


def ranges(starts: Positions, counts: Positions) -> Positions:
    """The `counts` numbers from each of the `starts`, one range after another.

    >>> ranges(np.array([10, 3]), np.array([2, 3])).tolist()
    [10, 11, 3, 4, 5]
    """
    places = counts.cumsum(dtype=np.intp) - counts
    numbers: Positions = (starts - places).repeat(counts)
    numbers += np.arange(len(numbers))
    return numbers


def stretches(bounds: Positions, chosen: Positions) -> tuple[Positions, Positions]:
    """The positions from `bounds[i]` up to `bounds[i + 1]` for each chosen i, and their bounds on their own.

    >>> stretches(np.array([0, 2, 3, 6]), np.array([2, 0]))
    (array([3, 4, 5, 0, 1]), array([0, 3, 5]))
    """
    sizes = bounds[chosen + 1] - bounds[chosen]
    return ranges(bounds[chosen], sizes), bounds_of(sizes)
