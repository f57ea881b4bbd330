"""The transitions whose discount a slider moves: which they are, what they are called, and where they are on a map."""

from collections.abc import Callable
from typing import Any, TypeAlias

import numpy as np

from rewardlab.explorer.theme import PINK
from rewardlab.figures.shared.journeys import episode_ends
from rewardlab.figures.shared.value_maps import Marked
from rewardlab.tasks.dynamics import Flags
from rewardlab.tasks.task import Task, per_row

Where: TypeAlias = Callable[[Any, Any, Any], Any]


def chosen_rows(task: Task, where: Where | None) -> Flags:
    """The rows that `where(state, action, next state)` picks. By default, those with the lowest discount."""
    if where is None:
        return np.asarray(task.discount == task.discount.min())
    chosen = np.asarray(per_row(task.world, where, "choice of rows") != 0)
    if not chosen.any():
        raise ValueError("`where` is false for every transition, so the slider would change nothing.")
    return chosen


def chosen_steps(task: Task, chosen: Flags) -> str:
    """What to call the `chosen` rows."""
    if chosen.all():
        return "every step"
    return "an episode's last step" if np.array_equal(chosen, episode_ends(task)) else "the chosen steps"


def chosen_marks(task: Task, chosen: Flags) -> list[Marked]:
    """The states that the `chosen` rows enter, if that describes them, or else those that they leave.

    There is nothing to mark if every state has such a row.
    """
    world = task.world
    sources = np.unique(world.state[chosen])
    targets = np.unique(world.arrival[chosen])
    if np.array_equal(chosen, np.isin(world.state, sources)):
        states = sources
        steps = "the step from here"
    elif np.array_equal(chosen, np.isin(world.arrival, targets)):
        states = targets
        steps = "the step into here"
    else:
        states = sources
        steps = "some steps from here"
    if len(states) == len(world.states):
        return []
    return [Marked(f"the slider discounts {steps}", [world.states[s] for s in states], PINK)]


def with_discount(task: Task, chosen: Flags, gamma: float) -> Task:
    """The task with the discount `gamma` on the `chosen` rows."""
    return task.replace(discount=np.where(chosen, gamma, task.discount))


def last_steps(task: Task, chosen: Flags, gamma: float) -> Flags:
    """The rows at which a drawn episode stops: the task's own endings, and the `chosen` rows if `gamma` is 0."""
    return episode_ends(task) | chosen if gamma == 0 else episode_ends(task)
