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
from rewardlab.figures.shared.journeys import draw_flow, episode_ends, how_it_ends, journey, place_name
from rewardlab.figures.shared.maps import grid_of, value_picture
from rewardlab.tasks.planning.evaluation import Solution
from rewardlab.tasks.planning.solver import can_loop, solve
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


def chosen_steps(task: Task, chosen: Any) -> str:
    """What to call the `chosen` rows."""
    if chosen.all():
        return "every step"
    return "an episode's last step" if np.array_equal(chosen, episode_ends(task)) else "the chosen steps"


def discount_map(task: Task | None = None, where: Where | None = None) -> Explorer:
    """Slide the discount of the transitions that `where` picks: by default, those that end an episode."""
    steps = ""
    if task is None:
        task, where, steps = (
            maze(TWO_EXITS, {"a": 1, "b": 4}),
            lambda state, action, after: state == (0, 0),
            "leaving a",
        )
    world, chosen, grid = task.world, chosen_rows(task, where), grid_of(task.world)
    steps = steps or chosen_steps(task, chosen)
    can_reach_one = not can_loop(task.replace(discount=np.where(chosen, 1, task.discount)))
    gammas = [k / 20 for k in range(21 if can_reach_one else 20)]

    @cache
    def best(gamma: float) -> Solution:
        return solve(task.replace(discount=np.where(chosen, gamma, task.discount)))

    extremes = np.concatenate([best(0).values, best(gammas[-1]).values])

    def draw(gamma: float) -> tuple[Figure, str]:
        found = best(gamma)
        episode = journey(task, found.policy, ends=episode_ends(task) | (chosen & (gamma == 0)))
        values = found.values.copy()
        if grid and episode.route is None:  # where episodes only end, the chance of that takes the place of a value
            never_left = np.bincount(world.state, episode.taken) == 0
            values[never_left & np.array([state in episode.endings for state in world.states])] = np.nan
        panel = value_picture(world, values, (extremes.min(), extremes.max()), found.policy)
        if episode.route is None:
            story = f"under the best policy an episode {how_it_ends(task, episode)}"
        elif episode.endless:
            story = f"the best route keeps coming back to {place_name(task, episode.route[-1])}"
        else:
            story = f"the best route leads to {place_name(task, episode.route[-1])}"
        if grid and episode.route is None:
            draw_flow(panel, grid, episode, ORANGE, behind=True)
        elif grid and episode.route:
            panel.path([(x, y - 0.14) for y, x in map(grid.cell, episode.route)], tint(ORANGE, 0.28), 12)
        worth = show(found.start_value, 2)
        sentence = f"With γ = {show(gamma)} on {steps}, the start is worth {worth}, and {story}."
        return figure(panel, height=270, narrow=[200]), sentence

    return explore(draw, gamma=Slider(gammas, value=0, label=f"γ on {steps}"))
