"""Counting a task's paths without listing them, so that a list that would be too long is refused at once."""

import numpy as np
from scipy import sparse

from rewardlab.tasks.dynamics import Flags
from rewardlab.tasks.task import HUGE, Task

COUNTED_STEPS = 100
"""Before paths are listed, they are counted for this many steps. Paths that branch pass any limit well before that."""


def path_counts(task: Task, is_possible: Flags, starts: Flags, steps: int) -> tuple[float, float]:
    """How many paths of possible rows end within so many steps, at a discount of 0, and how many go on.

    >>> from rewardlab import Dynamics
    >>> world = Dynamics([("rank", "finish", "rank", 1), ("rank", "stay", "rank", 1)], start={"rank": 1})
    >>> path_counts(Task(world, reward=0, discount=[0, 0.9]), np.array([True, True]), np.array([True]), steps=3)
    (3.0, 1.0)
    """
    world = task.world
    size = len(world.states)
    goes_on = is_possible & (task.discount > 0)
    onward = sparse.csr_array((np.ones(goes_on.sum()), (world.next_state[goes_on], world.state[goes_on])), (size, size))
    endings = np.bincount(world.state[is_possible & ~goes_on], minlength=size)
    paths = starts.astype(float)
    ended = 0.0
    for _ in range(steps):
        ended += float(endings @ paths)
        paths = np.minimum(onward @ paths, HUGE)
        if not paths.any():
            break
    return ended, float(paths.sum())
