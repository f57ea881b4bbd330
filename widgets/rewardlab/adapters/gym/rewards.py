"""A task's rewards in the form that Gymnasium and MO-Gymnasium expect."""

from typing import Any

import numpy as np
from gymnasium import spaces

from rewardlab.tasks.task import Task


class Rewards:
    """The reward of each row of a task: a float, or a vector if the task has objectives."""

    def __init__(self, task: Task) -> None:
        self._names = tuple(task.objectives)
        self._by_row = np.column_stack(list(task.objectives.values())) if task.objectives else task.reward

    def of(self, row: int) -> Any:
        """The reward of `row`. A vector is a new array, which the agent may keep or change."""
        if self._names:
            return self._by_row[row].copy()
        return self._by_row.item(row)

    def declare_objectives(self, env: Any) -> None:
        """Give `env` the attributes that describe a vector reward."""
        env.reward_space = spaces.Box(self._by_row.min(axis=0), self._by_row.max(axis=0), dtype=np.float64)
        env.reward_dim = len(self._names)
        env.objective_names = self._names
