"""What an option predicts from each cell, and how far values spread in one sweep of planning."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from rewardlab.arithmetic import show
from rewardlab.explorer.controls import Choice, Slider
from rewardlab.explorer.core import Explorer, explore
from rewardlab.explorer.drawing import figure
from rewardlab.explorer.frames import Figure
from rewardlab.figures.shared.maps import grid_of, value_picture
from rewardlab.tasks.analysis.options import Option, arrival_task, option_model, option_task
from rewardlab.tasks.dynamics import Flags, Floats, State
from rewardlab.tasks.endings import EndlessLoopError
from rewardlab.tasks.graphs import reachable
from rewardlab.tasks.planning.bellman import Bellman
from rewardlab.tasks.planning.evaluation import evaluate
from rewardlab.tasks.planning.linear import ConvergenceError
from rewardlab.tasks.planning.occupancies import occupancy
from rewardlab.tasks.policies import Chain
from rewardlab.tasks.task import Task
from rewardlab.worlds.rooms import four_rooms, hallway_options

GAMMAS = [0.5, 0.6, 0.7, 0.8, 0.9, 0.95, 0.99, 1]

ALMOST_ONE = 1 - 1e-6
"""A discount that hardly changes where an option stops, and gives an answer even if it may never stop."""


def _model(task: Task | None, options: Mapping[Any, Option] | None) -> tuple[Task, dict[str, Option]]:
    if task is not None and not options:
        raise ValueError("With your own task, also give its options, by name.")
    if options is None:
        options = {f"{room} room, to the {side}": option for (room, side), option in hallway_options().items()}
    return task or four_rooms(), {str(name): option for name, option in options.items()}


def _usual_stop(task: Task, option: Option, goes_on: Flags) -> State:
    """The state in which the option most often stops, when it starts anywhere that it can."""
    world = task.world
    if not option.initiation:
        raise ValueError("An option needs at least one state to start in.")
    anywhere = world.starting(dict.fromkeys(option.initiation, 1 / len(set(option.initiation))))
    running = option_task(anywhere, option, discount=ALMOST_ONE * goes_on)
    stops = occupancy(running, option.policy) * (ALMOST_ONE * goes_on - running.discount)
    chances: dict[State, float] = {}
    for row in np.flatnonzero(stops):
        state = world.transition(row)[2]
        chances[state] = chances.get(state, 0) + stops[row]
    return max(chances, key=chances.__getitem__, default=next(iter(anywhere.starts())))


def option_predictions(task: Task | None = None, options: Mapping[Any, Option] | None = None) -> Explorer:
    """For an option: its discounted duration, and the discounted chance of stopping where it most often does."""
    task, named = _model(task, options)
    world = task.world

    # An episode that ends by leaving an exit cuts an option short. One that ends in a state of its own stops it there.
    goes_on = task.discount > 0
    goes_on[list(world.endings)] = True
    targets = {name: _usual_stop(task, option, goes_on) for name, option in named.items()}

    def predictions(name: str, gamma: float) -> tuple[Floats, Floats]:
        option, discount = named[name], gamma * goes_on
        questions = option_task(world, option, 1, discount), arrival_task(world, option, targets[name], discount)
        inside = questions[0].interest > 0
        running = reachable(Chain(world, option.policy).matrix(questions[0].discount), inside)
        answers = [evaluate(q.replace(discount=q.discount * running[world.state]), option.policy) for q in questions]
        time, arrival = (np.where(inside, answer.values, np.nan) for answer in answers)
        return time, arrival

    gammas = GAMMAS
    try:
        longest = {name: float(np.nanmax(predictions(name, 1)[0])) for name in named}
    except (EndlessLoopError, ConvergenceError):  # an option that may never stop has no undiscounted duration
        gammas = GAMMAS[:-1]
        longest = {name: float(np.nanmax(predictions(name, gammas[-1])[0])) for name in named}

    def draw(name: str, gamma: float) -> tuple[Figure, str]:
        time, arrival = predictions(name, gamma)
        left = value_picture(world, time, (0, longest[name]), named[name].policy, "Cumulant 1: time")
        right = value_picture(world, arrival, (0, 1), None, "Cumulant at the exit: arrival", 2)
        far = int(np.nanargmax(time))
        sentence = (
            f"From state {world.states[far]}, where it takes longest, with γ = {show(gamma)}, the time counts as "
            f"{show(time[far], 2)} steps "
            f"and the arrival at {targets[name]} as {show(arrival[far], 3)}."
        )
        return figure(left, right, height=290, narrow=(250, 250)), sentence

    gamma = Slider(gammas, value=0.9, label="Discount γ")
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
        plain.append(bellman.best(bellman.choice_values(plain[-1]))[0])
        best = np.max([model.backup(long[-1]) for model in models], axis=0)
        long.append(np.where(final | np.isinf(best), start, best))
    limits = min(0, plain[-1].min()), max(0, plain[-1].max() * 0.6)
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

    return explore(draw, n=Slider(range(sweeps + 1), label="Sweeps"))
