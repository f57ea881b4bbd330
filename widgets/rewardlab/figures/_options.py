"""What an option predicts from each cell, and how far values spread in one sweep of planning."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from rewardlab.arithmetic import show
from rewardlab.explorer.controls import Choice, Slider
from rewardlab.explorer.core import Explorer, explore
from rewardlab.explorer.drawing import figure
from rewardlab.explorer.frames import Figure
from rewardlab.figures._maps import grid_of, value_picture
from rewardlab.tasks.dynamics import Floats
from rewardlab.tasks.evaluation import evaluate
from rewardlab.tasks.options import Option, arrival_task, option_model, option_task
from rewardlab.tasks.planning import Bellman
from rewardlab.tasks.task import Task
from rewardlab.worlds.rooms import four_rooms, hallway_options


def _model(task: Task | None, options: Mapping[Any, Option] | None) -> tuple[Task, dict[str, Option]]:
    if task is not None and not options:
        raise ValueError("With your own task, also give its options, by name.")
    if options is None:
        options = {f"{room} room, to the {side}": option for (room, side), option in hallway_options().items()}
    return task or four_rooms(), {str(name): option for name, option in options.items()}


def option_predictions(task: Task | None = None, options: Mapping[Any, Option] | None = None) -> Explorer:
    """For an option: its discounted duration, and the discounted chance of stopping where it most often does."""
    task, named = _model(task, options)
    world = task.world

    def predictions(option: Option, gamma: float) -> tuple[Floats, Floats]:
        inside = option_task(world, option).interest > 0
        model = option_model(task.replace(discount=1), option)
        target = world.states[model.ends[model.arrival[inside].sum(axis=0).argmax()]]
        questions = option_task(world, option, 1, gamma), arrival_task(world, option, target, gamma)
        time, arrival = (np.where(inside, evaluate(q, option.policy).values, np.nan) for q in questions)
        return time, arrival

    longest = {name: float(np.nanmax(predictions(option, 1)[0])) for name, option in named.items()}

    def draw(name: str, gamma: float) -> tuple[Figure, str]:
        time, arrival = predictions(named[name], gamma)
        left = value_picture(world, time, (0, longest[name]), named[name].policy, "Cumulant 1: time")
        right = value_picture(world, arrival, (0, 1), None, "Cumulant at the exit: arrival", 2)
        far = int(np.nanargmax(time))
        sentence = (
            f"From the farthest state, {world.states[far]}, with γ = {show(gamma)}, the time counts as "
            f"{show(time[far], 2)} steps and the arrival as {show(arrival[far], 3)}."
        )
        return figure(left, right, height=290, narrow=(250, 250)), sentence

    gamma = Slider([0.5, 0.6, 0.7, 0.8, 0.9, 0.95, 0.99, 1], value=0.9, label="Discount γ")
    return explore(draw, name=Choice(list(named), label="Option"), gamma=gamma)


def planning_sweeps(
    task: Task | None = None, options: Mapping[Any, Option] | None = None, sweeps: int = 14
) -> Explorer:
    """Value iteration with the actions, and with the options alone. States that end an episode hold their values."""
    task, named = _model(task, options)
    bellman, models = Bellman(task), [option_model(task, option) for option in named.values()]
    final = np.bincount(task.world.state, task.discount) == 0
    start = np.where(final, bellman.best(bellman.reward)[0], 0)
    plain, long = [start], [start]
    for _ in range(sweeps):
        plain.append(bellman.best(bellman.worth(plain[-1]))[0])
        best = np.max([model.backup(long[-1]) for model in models], axis=0)
        long.append(np.where(final | np.isinf(best), start, best))
    limits = min(0, plain[-1].min()), plain[-1].max() * 0.6
    grid = grid_of(task.world)

    def draw(n: int) -> tuple[Figure, str]:
        pictures = [
            value_picture(task.world, np.where(values[n] != 0, values[n], np.nan), limits, None, title, 2)
            for values, title in [(plain, "With single steps"), (long, "With options")]
        ]
        for picture, values in zip(pictures, (plain, long), strict=True):
            if grid:
                reached = [grid.cell(task.states[s]) for s in np.flatnonzero(values[n])]
                picture.dots([x for _, x in reached], [y for y, _ in reached], size=7)
        counts = [np.count_nonzero(values[n]) for values in (plain, long)]
        sentence = (
            f"After sweep {n}, single steps have given a value to {counts[0]} of the {len(start)} states, "
            f"and options to {counts[1]}."
        )
        return figure(*pictures, height=290, narrow=(250, 250)), sentence

    return explore(draw, n=Slider(0, sweeps, label="Sweeps"))
