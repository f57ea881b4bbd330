"""The best policy and its values on a map, as the discount of chosen transitions moves."""

from collections.abc import Callable
from functools import cache
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from rewardlab.arithmetic import show
from rewardlab.explorer.controls import Slider
from rewardlab.explorer.core import Explorer, explore
from rewardlab.explorer.drawing import figure
from rewardlab.explorer.frames import Figure
from rewardlab.explorer.theme import ORANGE, tint
from rewardlab.figures.shared.flows import draw_flow
from rewardlab.figures.shared.journeys import Journey, episode_ends, how_it_ends, journey, place_name
from rewardlab.figures.shared.maps import grid_of, value_picture
from rewardlab.tasks.dynamics import Flags, Floats
from rewardlab.tasks.planning.evaluation import Solution
from rewardlab.tasks.planning.solver import can_loop, solve
from rewardlab.tasks.task import Task, per_row
from rewardlab.worlds.grids import maze

Where: TypeAlias = Callable[[Any, Any, Any], Any]

TWO_EXITS = """
a . S . # b
. . . . # .
. # # . . .
"""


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


def with_discount(task: Task, chosen: Flags, gamma: float) -> Task:
    """The task with the discount `gamma` on the `chosen` rows."""
    return task.replace(discount=np.where(chosen, gamma, task.discount))


def last_steps(task: Task, chosen: Flags, gamma: float) -> Flags:
    """The rows at which a drawn episode stops: the task's own endings, and the `chosen` rows if `gamma` is 0."""
    return episode_ends(task) | chosen if gamma == 0 else episode_ends(task)


class OptimalEpisode(NamedTuple):
    """The optimal `solution` when the chosen rows have the discount `gamma`, and an `episode` under it."""

    gamma: float
    solution: Solution
    episode: Journey


def optimal_episode(task: Task, chosen: Flags, gamma: float) -> OptimalEpisode:
    """Solve the task with the discount `gamma` on the `chosen` rows, and follow the optimal policy."""
    solution = solve(with_discount(task, chosen, gamma))
    episode = journey(task, solution.policy, ends=last_steps(task, chosen, gamma))
    return OptimalEpisode(gamma, solution, episode)


def _picture(task: Task, found: OptimalEpisode, limits: tuple[float, float]) -> Figure:
    grid = grid_of(task.world)
    route = found.episode.route
    shows_flow = grid is not None and route is None
    values = _without_endings(task, found) if shows_flow else found.solution.values
    panel = value_picture(task.world, values, limits, found.solution.policy)
    if grid and route:
        through_arrows = [(column, row - 0.14) for row, column in map(grid.cell, route)]
        panel.path(through_arrows, tint(ORANGE, 0.28), 12)
    elif grid:
        draw_flow(panel, grid, found.episode, ORANGE, behind=True)
    return figure(panel, height=270, narrow=[200])


def _without_endings(task: Task, found: OptimalEpisode) -> Floats:
    """The values, but NaN where episodes only end. The chance of ending there is written in place of a value."""
    is_never_left = np.bincount(task.world.state, found.episode.taken) == 0
    is_an_ending = np.array([state in found.episode.endings for state in task.states])
    return np.where(is_never_left & is_an_ending, np.nan, found.solution.values)


def _sentence(task: Task, found: OptimalEpisode, steps: str) -> str:
    episode = found.episode
    if episode.route is None:
        story = f"under the best policy an episode {how_it_ends(task, episode)}"
    elif episode.endless:
        story = f"the best route keeps coming back to {place_name(task, episode.route[-1])}"
    else:
        story = f"the best route leads to {place_name(task, episode.route[-1])}"
    value = show(found.solution.start_value, 2)
    return f"With γ = {show(found.gamma)} on {steps}, the start is worth {value}, and {story}."


def discount_map(task: Task | None = None, where: Where | None = None) -> Explorer:
    """The optimal policy and its values on the world's map, as a slider moves the discount of some transitions.

    Parameters
    ----------
    task : Task, optional
        By default, a maze with a near exit that pays 1 and a far one that pays 4. A world with no map gets one bar a
        state.
    where : function of (state, action, next state), optional
        True for the transitions whose discount moves. By default, those with the lowest discount.

    Returns
    -------
    Explorer

    Raises
    ------
    ValueError
        If `where` picks no transition.

    Examples
    --------
    >>> discount_map().frame(gamma=0).sentence
    'With γ = 0 on leaving a, the start is worth 1.91, and the best route leads to b.'
    """
    if task is None:
        task = maze(TWO_EXITS, exits={"a": 1, "b": 4})
        chosen = chosen_rows(task, lambda state, action, next_state: state == (0, 0))
        steps = "leaving a"
    else:
        chosen = chosen_rows(task, where)
        steps = chosen_steps(task, chosen)

    gammas = [twentieths / 20 for twentieths in range(20)]
    if not can_loop(with_discount(task, chosen, 1)):
        gammas.append(1.0)

    @cache
    def finding(gamma: float) -> OptimalEpisode:
        return optimal_episode(task, chosen, gamma)

    extremes = np.concatenate([finding(gammas[0]).solution.values, finding(gammas[-1]).solution.values])
    limits = np.nanmin(extremes), np.nanmax(extremes)

    def draw(gamma: float) -> tuple[Figure, str]:
        return _picture(task, finding(gamma), limits), _sentence(task, finding(gamma), steps)

    return explore(draw, gamma=Slider(gammas, value=0, label=f"γ on {steps}"))
