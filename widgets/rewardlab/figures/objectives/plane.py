"""The plane of two objectives, in which the figures of Pareto fronts are drawn."""

from typing import Any

from rewardlab.explorer.drawing import Panel, axis
from rewardlab.figures.objectives.names import TITLE_LETTERS
from rewardlab.figures.shared.axes import ends
from rewardlab.figures.shared.words import shortened
from rewardlab.objectives.fronts import Front
from rewardlab.tasks.dynamics import Floats
from rewardlab.tasks.task import Task
from rewardlab.worlds.treasure import deep_sea_treasure

MARGIN = 0.12
"""The room at each end of an axis, as a share of the front's width."""


def task_with_two_objectives(task: Task | None) -> Task:
    """The reader's task, checked, or else the book's."""
    if task is None:
        return deep_sea_treasure()
    if len(task.objectives) != 2:
        raise ValueError(f"This figure needs two objectives, and the task has {len(task.objectives)}.")
    return task


def plane(front: Front, title: str = "") -> Panel:
    """An empty plot that has room for the `front`, with one axis for each objective."""
    first, second = front.objectives
    across = axis(shortened(first, TITLE_LETTERS), *ends(front.values[:, 0], MARGIN))
    up = axis(shortened(second, TITLE_LETTERS), *ends(front.values[:, 1], MARGIN))
    return Panel(title, x=across, y=up)


def mark(panel: Panel, points: Floats, name: str, *style: Any) -> None:
    """Draw some `points` in a `style` for `Panel.points`, and put their `name` in the key, unless there are none."""
    if len(points) > 0:
        panel.points(points, *style, name=name, legend=True)
