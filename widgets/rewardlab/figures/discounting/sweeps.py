"""How far values spread in each sweep of planning, with single steps and with options."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from rewardlab.arithmetic import counted
from rewardlab.explorer.controls import Slider
from rewardlab.explorer.core import Explorer, explore
from rewardlab.explorer.drawing import figure
from rewardlab.explorer.frames import Figure
from rewardlab.explorer.theme import GREY
from rewardlab.figures.discounting.options import task_and_options
from rewardlab.figures.shared.map_labels import add_meanings, label_meanings
from rewardlab.figures.shared.maps import grid_of, phone_height, whole
from rewardlab.figures.shared.value_maps import Shading, value_picture
from rewardlab.progress import counting, shows_progress
from rewardlab.rounding import cancelled
from rewardlab.tasks.analysis.options import Option, option_model
from rewardlab.tasks.dynamics import Dynamics, Floats
from rewardlab.tasks.planning.textbook import action_values
from rewardlab.tasks.task import Task


@shows_progress("Planning, sweep by sweep")
def planning_sweeps(
    task: Task | None = None, options: Mapping[Any, Option] | None = None, sweeps: int = 14
) -> Explorer:
    """Compare value iteration with single actions, and value iteration with options alone.

    With actions, a sweep sets v(s) to the highest action value. With options, it sets v(s) to the highest
    r(s, o) + Σ p(s′ | s, o) v(s′), where r and p are the discounted reward and arrival of the option o. A state whose
    every action ends the episode has its value from the beginning, and all other values begin at 0.

    Parameters
    ----------
    task : Task, optional
        By default, the four rooms.
    options : mapping from names to Option, optional
        By default, the eight hallway options. You must give them with your own task.
    sweeps : int, default 14
        How many sweeps the slider offers.

    Returns
    -------
    Explorer
        With the control `n`, the number of sweeps so far, which has a play button.

    Raises
    ------
    ValueError
        If there are no options, or if `sweeps` is negative.
    EndlessLoopError
        If an option can collect reward for ever with no discount.

    Examples
    --------
    >>> planning_sweeps().frame(n=2).sentence
    'After 2 sweeps, the value is nonzero in 9 of the 104 states with single steps, and in 104 with options.'
    """
    if sweeps < 0:
        raise ValueError(f"sweeps is {sweeps}, and cannot be negative.")
    task, named = task_and_options(task, options)
    history = find_sweeps(task, list(named.values()), sweeps)
    values = np.concatenate([[found.with_actions, found.with_options] for found in history])
    limits = values.min(), values.max()
    meanings = label_meanings(task)

    def draw(n: int) -> tuple[Figure, str]:
        return _draw_sweep(task.world, history[n], limits, meanings), _describe_sweep(history[n])

    return explore(draw, n=Slider(range(sweeps + 1), label="Sweeps", play=True))


class Sweep(NamedTuple):
    """The values after some sweeps of value iteration.

    Attributes
    ----------
    number : int
        How many sweeps have been made.
    with_actions, with_options : array of shape (states,)
        The values from planning with single actions, and with the options alone.
    """

    number: int
    with_actions: Floats
    with_options: Floats


def find_sweeps(task: Task, options: Sequence[Option], sweeps: int) -> list[Sweep]:
    """The values after 0, 1, …, `sweeps` sweeps."""
    models = [option_model(task, option) for option in counting(options, "options")]
    unsigned_task = task.replace(reward=abs(task.reward))

    def action_backup(values: Floats) -> Floats:
        # A fair gamble must come to exactly 0, or its state would count as having been given a value.
        sizes = action_values(unsigned_task, abs(values))
        return np.asarray(cancelled(action_values(task, values), sizes).max(axis=1))

    is_terminal = np.bincount(task.world.state, task.discount) == 0
    first_values = np.where(is_terminal, action_backup(np.zeros(len(task.states))), 0)

    def option_backup(values: Floats) -> Floats:
        best = np.max([model.backup(values) for model in models], axis=0)  # −inf where no option can start
        return np.where(np.isfinite(best) & ~is_terminal, best, first_values)

    history = [Sweep(0, first_values, first_values)]
    for number in counting(range(1, sweeps + 1), "sweeps"):
        before = history[-1]
        history.append(Sweep(number, action_backup(before.with_actions), option_backup(before.with_options)))
    return history


def _draw_sweep(world: Dynamics, found: Sweep, limits: tuple[float, float], meanings: dict[str, str]) -> Figure:
    """The values that are not 0. Even the smallest is shaded enough to be told from a blank cell."""
    grid = grid_of(world)
    panels = []
    for title, values in [("With single steps", found.with_actions), ("With options", found.with_options)]:
        shown = np.where(values != 0, values, np.nan) if grid else values
        panel = value_picture(world, Shading("value so far", shown, limits, never_pale=True), title=title)
        if grid:
            add_meanings(panel, meanings)
        if grid and not (found.with_actions.all() and found.with_options.all()):
            panel.key("the value is 0", colour=GREY, text_sample="blank:")
        panels.append(panel)
    height = phone_height(whole(grid.map), most=250) if grid else 220
    return figure(*panels, height=290, narrow=(height, height))


def _describe_sweep(found: Sweep) -> str:
    return (
        f"After {counted(found.number, 'sweep')}, the value is nonzero in "
        f"{np.count_nonzero(found.with_actions):,} of the {len(found.with_actions):,} states with single steps, "
        f"and in {np.count_nonzero(found.with_options):,} with options."
    )
