"""The best policy and its values on a map, as the discount of chosen transitions moves."""

from collections.abc import Callable
from functools import cache
from typing import Any

import numpy as np

from rewardlab.arithmetic import show
from rewardlab.explorer.controls import Slider
from rewardlab.explorer.core import Explorer, explore
from rewardlab.explorer.drawing import figure
from rewardlab.explorer.frames import Figure
from rewardlab.explorer.theme import ORANGE, tint
from rewardlab.figures._maps import grid_of, likeliest_route, value_picture
from rewardlab.tasks.evaluation import Solution
from rewardlab.tasks.planning import solve
from rewardlab.tasks.task import Task, per_row
from rewardlab.worlds.grids import maze

TWO_EXITS = """
a . S . # b
. . . . # .
. # # . . .
"""
Where = Callable[[Any, Any, Any], Any]


def chosen_rows(task: Task, where: Where | None) -> Any:
    """The rows that `where(state, action, next state)` picks. By default, those with the lowest discount."""
    chosen = (
        task.discount == task.discount.min() if where is None else per_row(task.world, where, "choice of rows") != 0
    )
    if not chosen.any():
        raise ValueError("`where` is false for every transition, so the slider would change nothing.")
    return chosen


def discount_map(task: Task | None = None, where: Where | None = None) -> Explorer:
    """Slide the discount of the transitions that `where` picks: by default, those that end an episode."""
    label = "γ of the chosen transitions"
    if task is None:
        task, where, label = (
            maze(TWO_EXITS, {"a": 1, "b": 4}),
            lambda state, action, after: state == (0, 0),
            "γ on leaving a",
        )
    world, chosen, grid = task.world, chosen_rows(task, where), grid_of(task.world)
    gammas = [k / 20 for k in range(21 if not chosen.all() and task.discount[~chosen].max() < 1 else 20)]

    @cache
    def best(gamma: float) -> Solution:
        return solve(task.replace(discount=np.where(chosen, gamma, task.discount)))

    extremes = np.concatenate([best(0).values, best(gammas[-1]).values])

    def draw(gamma: float) -> tuple[Figure, str]:
        found = best(gamma)
        panel = value_picture(world, found.values, (extremes.min(), extremes.max()), found.policy)
        rows = likeliest_route(
            world, found.policy, world.states[int(world.start.argmax())], lambda row: task.discount[row] == 0
        )
        last: Any = world.states[world.state[rows[-1]]]
        if grid:
            cells = [grid.cell(world.states[world.state[row]]) for row in rows]
            panel.path([(x, y - 0.14) for y, x in cells], tint(ORANGE, 0.28), 12)
        place = grid.map.labels.get(grid.cell(last), last) if grid else last
        kind = "an episode ends there" if gamma == 0 else "the future goes on counting"
        sentence = (
            f"At γ = {show(gamma)} {kind}. The start is worth {show(found.start_value, 2)}, "
            f"and the best route leads to {place}."
        )
        return figure(panel, height=270, narrow=[200]), sentence

    return explore(draw, gamma=Slider(gammas, value=0, label=label))
