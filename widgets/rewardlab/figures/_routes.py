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
from rewardlab.figures._discount_map import Where, chosen_rows
from rewardlab.figures._layout import ends
from rewardlab.figures._maps import board, likeliest_route, trail, value_picture
from rewardlab.tasks.dynamics import State
from rewardlab.tasks.evaluation import evaluate
from rewardlab.tasks.planning import solve
from rewardlab.tasks.policies import Policy
from rewardlab.tasks.task import Task
from rewardlab.worlds.grids import GridWorld
from rewardlab.worlds.heading_taxi import Cab, large_taxi, taxi_shift, turn_cost

FIRST_JOB = Cab(3, 3, "east", "G", "Y")
SYMBOLS = {"north": "triangle-up", "east": "triangle-right", "south": "triangle-down", "west": "triangle-left"}


def _job(task: Task, policy: Policy, start: State | None) -> tuple[Panel, str]:
    """One job on the map, and in words: until the drop-off, the end of an episode, or a state seen before.

    A world with no map shows its values instead.
    """
    world = task.world
    if not isinstance(world, GridWorld):
        values, first = evaluate(task, policy).values, start or world.states[int(world.start.argmax())]
        picture = value_picture(world, values, (values.min(), values.max()), policy)
        return picture, f"the best action in {first} is {policy[first]}"
    is_taxi = isinstance(world.states[0], Cab)
    start = start or (FIRST_JOB if is_taxi else world.states[int(world.start.argmax())])

    def finishes(row: int) -> bool:
        return bool(world.actions[world.action[row]] == "drop off" if is_taxi else task.discount[row] == 0)

    rows = likeliest_route(world, policy, start, finishes)
    visited: list[Any] = [world.states[world.state[row]] for row in rows]
    visited += [] if finishes(rows[-1]) else [world.states[world.next_state[rows[-1]]]]
    panel = board(world.map)
    if not is_taxi:
        trail(panel, cells := [world.cell(state) for state in visited])
        return panel, f"the route goes through {len(cells)} cells, to {world.map.labels.get(cells[-1], cells[-1])}"

    empty, loaded = ([cab for cab in visited if (cab.passenger == "aboard") == aboard] for aboard in (False, True))
    trail(panel, empty, BLUE, -0.08)
    trail(panel, loaded, ORANGE, 0.12)
    panel.dots([empty[0].column - 0.08], [empty[0].row - 0.08], INK, 20, SYMBOLS[empty[0].heading])
    for name, colour in [("empty", BLUE), ("with the passenger", ORANGE)]:
        panel.line([None], [None], colour, 4, name=name, legend=True, hoverinfo="skip")
    if not finishes(rows[-1]):
        return panel, f"the taxi {'picks the passenger up, and then ' * bool(loaded)}goes round in circles for ever"
    before, after = (sum(turn_cost(cab, policy[cab]) for cab in leg) for leg in (empty, loaded))
    return (
        panel,
        f"the taxi arrives facing {loaded[0].heading}, "
        f"and its turns cost {show(before, 2)} before the pickup and {show(after, 2)} after",
    )


def soft_termination(task: Task | None = None, where: Where | None = None, start: State | None = None) -> Explorer:
    """The best route from `start`, over the discount of the transitions that `where` picks: by default, the lowest."""
    task = task or large_taxi(pickup_discount=0)
    chosen, gammas = chosen_rows(task, where), [0, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 0.99]
    best = {gamma: solve(task.replace(discount=np.where(chosen, gamma, task.discount))) for gamma in gammas}
    is_taxi = isinstance(task.states[0], Cab)
    scores = [taxi_shift(found.policy).turn_cost if is_taxi else found.start_value for found in best.values()]
    measure = "turn cost in 100 steps" if is_taxi else "value of the start"

    def draw(gamma: float) -> tuple[Figure, str]:
        town, story = _job(task, best[gamma].policy, start)
        chart = Panel(x=axis("the discount", -0.03, 1.03), y=axis(measure, *ends(scores)))
        chart.line(gammas, scores, INK, 1.5, name=measure)
        chart.dots([gamma], [scores[gammas.index(gamma)]], INK, 14)
        return figure(
            town, chart, height=260, widths=(1.2, 1), narrow=(240, 140)
        ), f"With a discount of {show(gamma)}, {story}."

    return explore(
        draw, gamma=Slider(gammas, label="Discount at the pickup" if is_taxi else "Discount of the chosen steps")
    )


def routes(tasks: Mapping[str, Task] | None = None, start: State | None = None) -> Explorer:
    """The best route from `start` for each of the named `tasks`."""
    tasks = tasks or {
        "soft 0.3": large_taxi(0.3),
        "state-based": large_taxi(0, state_based=True),
        **{f"constant {gamma}": large_taxi(gamma, gamma) for gamma in (0.1, 0.5, 0.8, 0.99)},
    }

    @cache
    def draw(name: str) -> tuple[Figure, str]:
        town, story = _job(tasks[name], solve(tasks[name]).policy, start)
        return figure(town, height=260), f"Under “{name}”, {story}."

    return explore(draw, name=Choice(list(tasks), label="Discount"))
