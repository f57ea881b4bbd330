"""Small tasks whose rewards are learned from a rater's comparisons."""

import numpy as np
from numpy.typing import ArrayLike

from rewardlab.arithmetic import Number, as_floats
from rewardlab.progress import shows_progress
from rewardlab.tasks.dynamics import Dynamics
from rewardlab.tasks.task import Task
from rewardlab.worlds.grids import MOVES, GridWorld, beside, read_map

TILES = ((0.5, -1.0, 1.5), (-0.5, 0.0, -1.5), (1.0, -1.0, 1.0))
"""The rewards of the book's 3 × 3 grid. Like standard normal numbers, they have mean 0 and a spread of about 1."""


def last_fare(finish: Number = 2, stay: Number = 1, discount: Number = 0.9) -> Task:
    """A taxi at the rank can end the shift, or take a fare and choose again.

    Always taking a fare is worth stay / (1 − discount). By default that is 10, although one fare pays less than ending.

    Parameters
    ----------
    finish : number
        The reward of "end the shift", whose discount is 0.
    stay : number
        The reward of "take a fare".
    discount : number
        The discount of "take a fare".

    Returns
    -------
    Task
        Its one state is "rank".

    Examples
    --------
    >>> from rewardlab import solve
    >>> solve(last_fare()).policy
    {'rank': 'take a fare'}
    """
    rows = [("rank", "end the shift", "rank", 1), ("rank", "take a fare", "rank", 1)]
    world = Dynamics(rows, start={"rank": 1}, endings={0: "home"})
    return Task(world, reward=as_floats([finish, stay], "A reward"), discount=as_floats([0, discount], "The discount"))


@shows_progress("Building the grid")
def tiles(rewards: ArrayLike = TILES, discount: Number = 0.9) -> Task:
    """An open grid in which each step pays the reward of the cell that it leaves. Every cell is a start.

    A move off the grid is unavailable, so every step goes to a neighbouring cell. No episode ends.

    Parameters
    ----------
    rewards : array of shape (rows, columns)
        Each cell's reward. By default the grid is 3 × 3.
    discount : number

    Returns
    -------
    Task
        A state is (row, column), from the top left.

    Raises
    ------
    ValueError
        If `rewards` is not a table with at least two cells.

    Examples
    --------
    >>> tiles().world.available((0, 0))
    ('east', 'south')
    """
    table = as_floats(rewards, "A cell's reward")
    if table.ndim != 2 or table.size < 2:
        raise ValueError(f"The rewards must be a table with two or more cells, but have shape {table.shape}.")
    height, width = table.shape
    plan = read_map("\n".join(["." * width] * height))
    floor = set(plan.floor)
    rows = [(cell, move, beside(cell, move), 1) for cell in plan.floor for move in MOVES if beside(cell, move) in floor]
    world = GridWorld(rows, dict.fromkeys(plan.floor, 1 / table.size), plan)
    return Task(world, reward=np.ravel(table)[world.state], discount=discount)
