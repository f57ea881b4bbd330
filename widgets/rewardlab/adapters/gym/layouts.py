"""The maps of the grid environments that we know, so that their tasks can be drawn."""

from typing import Any, NamedTuple

import numpy as np

from rewardlab.adapters.gym.sandbox import class_names
from rewardlab.worlds.grids import Map, read_map

CLIFF = """
............
............
............
SCCCCCCCCCCG
"""


class KnownGrid(NamedTuple):
    """An unwrapped environment's `map`, and the `directions` of its actions 0, 1, 2 and 3."""

    map: Map
    directions: list[str]


def known_grid(env: Any) -> KnownGrid | None:
    """The grid of the unwrapped `env`, if we know how it is laid out."""
    names = class_names(env)
    if "FrozenLakeEnv" in names:
        return KnownGrid(_lake_map(env), ["west", "south", "east", "north"])
    if "CliffWalkingEnv" in names:
        return KnownGrid(read_map(CLIFF), ["north", "east", "south", "west"])
    if "DeepSeaTreasure" in names:
        return KnownGrid(_sea_map(env), ["north", "south", "west", "east"])
    return None


def _lake_map(env: Any) -> Map:
    """The lake is an array of bytes, in which F is plain frozen floor."""
    lines = [b"".join(letters).decode() for letters in env.desc]
    return read_map("\n".join(lines).replace("F", "."))


def _sea_map(env: Any) -> Map:
    """The sea is an array of numbers: negative for rock, 0 for water, and positive for a treasure."""
    floor = []
    labels = {}
    for (row, column), treasure in np.ndenumerate(env.sea_map):
        cell = (int(row), int(column))
        if treasure >= 0:
            floor.append(cell)
        if treasure > 0:
            labels[cell] = f"{treasure:g}"
    height, width = env.sea_map.shape
    return Map(height, width, tuple(floor), labels)
