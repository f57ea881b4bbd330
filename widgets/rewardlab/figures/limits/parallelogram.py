"""Four policies as the corners of a parallelogram of occupancies. A reward is a direction, and cuts it with a line."""

import cmath
from itertools import product

import numpy as np

from rewardlab.explorer.controls import Choice, Slider
from rewardlab.explorer.core import Explorer, explore
from rewardlab.explorer.drawing import Panel, axis, figure
from rewardlab.explorer.frames import Figure
from rewardlab.explorer.theme import BLUE, GREEN, GREY, INK, ORANGE
from rewardlab.figures.shared.diagram import graph
from rewardlab.figures.shared.layout import listed, tied
from rewardlab.tasks.planning.occupancies import occupancy
from rewardlab.tasks.task import Task
from rewardlab.worlds.counterexamples import alternation

GOALS = {"one policy": [1], "one side": [0, 1], "all but one": [0, 1, 2], "a diagonal": [1, 2]}


def occupancy_plane(task: Task | None = None) -> Explorer:
    """For a task in which two states have two actions each, and no other state has a choice."""
    task = task or alternation()
    world = task.world
    forks = {state: world.available(state) for state in world.states if len(world.available(state)) > 1}
    if [len(actions) for actions in forks.values()] != [2, 2]:
        raise ValueError(f"This figure needs exactly two states with two actions each, not {forks}.")
    policies = [dict(zip(forks, actions, strict=True)) for actions in product(*forks.values())]
    names = [
        (" " * (max(len(str(a)) for a in world.actions) > 1)).join(map(str, policy.values())) for policy in policies
    ]
    axes = [[(s, a) == (state, actions[1]) for s, a, _ in world.transitions()] for state, actions in forks.items()]
    corners = np.array([np.array(axes) @ occupancy(task, policy) for policy in policies])
    size, centre = corners.max(), complex(*corners.mean(axis=0))
    labels = {row: (str(action), GREY) for row, (_, action, _) in enumerate(world.transitions())}

    def draw(goal: list[int], degrees: int) -> tuple[Figure, str]:
        direction = cmath.exp(1j * np.radians(degrees))
        values = tied(corners @ [direction.real, direction.imag], size)
        bar = values[goal].min()
        spoilers = [names[i] for i in range(4) if i not in goal and values[i] >= bar]

        titles = [f"occupancy of {actions[1]}" for actions in forks.values()]
        x, y = (
            axis(title, low - 0.35 * size, high + 0.35 * size)
            for title, low, high in zip(titles, corners.min(axis=0), corners.max(axis=0), strict=True)
        )
        plane = Panel(x=x, y=y, square=True)
        offsets = [
            (bar + 9 * size * across + 9j * size * along) * direction
            for across, along in [(0, -1), (0, 1), (1, 1), (1, -1)]
        ]
        plane.area([(z.real, z.imag) for z in offsets], GREEN, 0.13)
        plane.path([(z.real, z.imag) for z in offsets[:2]], GREEN, 2)
        plane.path(corners[[0, 1, 3, 2, 0]], GREY, 1.5)
        tip = centre + 0.2 * size * direction
        plane.arrow((centre.real, centre.imag), (tip.real, tip.imag), GREEN, 2.5)
        for i, name in enumerate(names):
            colour, symbol = (BLUE, "star") if i in goal else (ORANGE, "x") if name in spoilers else (GREY, "circle")
            plane.points([corners[i]], colour, 19 if i in goal else 13, symbol, hover=[f"{name}: {values[i]:.2f}"])
            plane.label(corners[i], name, INK, "above" if i % 2 else "below", gap=10)
        wanted = listed(f"“{names[i]}”" for i in goal)
        result = (
            f"is not realised: it does not beat {listed(f'“{name}”' for name in spoilers)}"
            if spoilers
            else "is realised"
        )
        sentence = f"With the reward pointing at {degrees}°, the goal of {wanted} {result}."
        return figure(graph(world, labels), plane, height=240, widths=(1, 1.3), narrow=(150, 210)), sentence

    return explore(
        draw,
        goal=Choice(GOALS, label="Acceptable"),
        degrees=Slider(0, 355, step=5, value=20, label="Reward", text=lambda d: f"{d}°"),
    )
