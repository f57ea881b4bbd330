"""Routes on a grid world's map, as the discount at a subgoal changes."""

from collections.abc import Mapping
from functools import cache
from typing import Any

import numpy as np

from rewardlab.arithmetic import show
from rewardlab.explorer.controls import Choice, Slider
from rewardlab.explorer.core import Explorer, explore
from rewardlab.explorer.drawing import Panel, axis, figure
from rewardlab.explorer.frames import Figure
from rewardlab.explorer.theme import BLUE, INK, ORANGE
from rewardlab.figures.discounting.discount_map import Where, chosen_rows, chosen_steps
from rewardlab.figures.shared.journeys import draw_flow, episode_ends, how_it_ends, journey, place_name
from rewardlab.figures.shared.layout import ends
from rewardlab.figures.shared.maps import board, trail, value_picture
from rewardlab.tasks.dynamics import Flags, State
from rewardlab.tasks.planning.evaluation import Solution
from rewardlab.tasks.planning.solver import solve
from rewardlab.tasks.policies import Policy
from rewardlab.tasks.task import Task, per_row
from rewardlab.worlds.grids import GridWorld
from rewardlab.worlds.heading_taxi import Cab, large_taxi, taxi_shift, turn_cost

FIRST_JOB = Cab(3, 3, "east", "G", "Y")
SYMBOLS = {"north": "triangle-up", "east": "triangle-right", "south": "triangle-down", "west": "triangle-left"}


def _job(task: Task, best: Solution, start: State | None, last_steps: Flags | None = None) -> tuple[Panel, str]:
    """One episode on the map, and in words. A world with no map shows its values instead."""
    world, policy = task.world, best.policy
    if isinstance(world, GridWorld) and isinstance(world.states[0], Cab):
        return _taxi_job(task, board(world.map), policy, FIRST_JOB if start is None else start)
    found = journey(task, policy, start, last_steps)
    if not isinstance(world, GridWorld):
        first = world.states[int(world.start.argmax())] if start is None else start
        picture = value_picture(world, best.values, (best.values.min(), best.values.max()), policy)
        return picture, f"the best action in {first} is {policy[first]}, and an episode {how_it_ends(task, found)}"
    panel = board(world.map, busy=found.route is None)
    if found.route is None:
        draw_flow(panel, world, found, BLUE)
        return panel, f"an episode {how_it_ends(task, found)}"
    cells = [world.cell(state) for state in found.route]
    trail(panel, cells)
    last = place_name(task, found.route[-1])
    if found.endless:
        return panel, f"the route never ends: it keeps coming back to {last}"
    count = len(set(cells))
    return panel, f"the route goes through {count} {'cell' if count == 1 else 'cells'}, to {last}"


def _taxi_job(task: Task, panel: Panel, policy: Policy, start: State) -> tuple[Panel, str]:
    """The large taxi's moves are certain until the drop-off, which ends a job whatever its discount."""
    drops_off = per_row(task.world, lambda state, action, next_state: action == "drop off", "drop-off") > 0
    found = journey(task, policy, start, drops_off)
    visited: list[Any] = found.route or [start]
    empty, loaded = ([cab for cab in visited if (cab.passenger == "aboard") == aboard] for aboard in (False, True))
    trail(panel, empty, BLUE, -0.08)
    trail(panel, loaded, ORANGE, 0.12)
    panel.dots([empty[0].column - 0.08], [empty[0].row - 0.08], INK, 20, SYMBOLS[empty[0].heading])
    for name, colour in [("empty", BLUE), ("with the passenger", ORANGE)]:
        panel.line([None], [None], colour, 4, name=name, legend=True, hoverinfo="skip")
    if found.endless:
        return panel, f"the taxi {'picks the passenger up, and then ' * bool(loaded)}goes round in circles for ever"
    before, after = (sum(turn_cost(cab, policy[cab]) for cab in leg) for leg in (empty, loaded))
    return (
        panel,
        f"the taxi arrives facing {loaded[0].heading}, "
        f"and its turns cost {show(before, 2)} before the pickup and {show(after, 2)} after",
    )


def soft_termination(task: Task | None = None, where: Where | None = None, start: State | None = None) -> Explorer:
    """The best route from `start`, over the discount of the transitions that `where` picks: by default, the lowest.

    If the moves or the start are random, it shows the flow of visits, and the chance of each ending.
    """
    task = task or large_taxi(pickup_discount=0)
    chosen, gammas = chosen_rows(task, where), [0, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 0.99]
    best = {gamma: solve(task.replace(discount=np.where(chosen, gamma, task.discount))) for gamma in gammas}
    is_taxi = isinstance(task.states[0], Cab)
    scores = [taxi_shift(found.policy).turn_cost if is_taxi else found.start_value for found in best.values()]
    measure = "turn cost in 100 steps" if is_taxi else "value of the start"
    steps = chosen_steps(task, chosen)
    place = "" if is_taxi else f" on {steps}"

    def draw(gamma: float) -> tuple[Figure, str]:
        town, story = _job(task, best[gamma], start, episode_ends(task) | (chosen & (gamma == 0)))
        chart = Panel(x=axis("the discount", -0.03, 1.03), y=axis(measure, *ends(scores)))
        chart.line(gammas, scores, INK, 1.5, name=measure)
        chart.dots([gamma], [scores[gammas.index(gamma)]], INK, 14)
        return figure(
            town, chart, height=260, widths=(1.2, 1), narrow=(240, 140)
        ), f"With a discount of {show(gamma)}{place}, {story}."

    return explore(draw, gamma=Slider(gammas, label="Discount at the pickup" if is_taxi else f"Discount on {steps}"))


def routes(tasks: Mapping[str, Task] | Task | None = None, start: State | None = None) -> Explorer:
    """The best route from `start` for each of the named `tasks`, or its flow of visits if it is random."""
    tasks = {"": tasks} if isinstance(tasks, Task) else tasks
    tasks = tasks or {
        "soft 0.3": large_taxi(0.3),
        "state-based": large_taxi(0, state_based=True),
        **{f"constant {gamma}": large_taxi(gamma, gamma) for gamma in (0.1, 0.5, 0.8, 0.99)},
    }

    @cache
    def draw(name: str) -> tuple[Figure, str]:
        town, story = _job(tasks[name], solve(tasks[name]), start)
        setting = f"“{name}”" if name else "the best policy"
        return figure(town, height=260), f"Under {setting}, {story}."

    return explore(draw, name=Choice(list(tasks), label="Discount"))
