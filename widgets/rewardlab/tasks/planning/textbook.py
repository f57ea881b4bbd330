"""The textbook algorithms."""

import numpy as np

from rewardlab.tasks.dynamics import Floats
from rewardlab.tasks.task import Task


def action_values(task: Task, values: Floats) -> Floats:
    """The value of taking each action once, when `values` describe what follows."""
    world = task.world
    targets = task.reward + task.discount * values[world.next_state]
    return world.as_table(world.expect(targets), unavailable=-np.inf)
