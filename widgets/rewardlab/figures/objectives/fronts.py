"""Fronts of two objectives: what randomising adds, what a cover keeps, and what weights can pick."""

from typing import Any

import numpy as np

from rewardlab.arithmetic import show
from rewardlab.explorer.controls import Choice, Slider
from rewardlab.explorer.core import Explorer, explore
from rewardlab.explorer.drawing import Panel, axis, figure
from rewardlab.explorer.frames import Figure
from rewardlab.explorer.theme import BLUE, GREEN, GREY, ORANGE
from rewardlab.figures.shared.journeys import draw_flow, journey
from rewardlab.figures.shared.layout import ends, short, tied
from rewardlab.figures.shared.maps import board, grid_of, trail
from rewardlab.objectives.fronts import Front, pareto_front
from rewardlab.objectives.orders import epsilon_cover
from rewardlab.tasks.dynamics import Floats
from rewardlab.tasks.task import Task
from rewardlab.worlds.treasure import deep_sea_treasure


def _fronts(task: Task) -> tuple[Front, Front]:
    if len(task.objectives) != 2:
        raise ValueError(f"This figure needs two objectives, and the task has {len(task.objectives)}.")
    return pareto_front(task, "deterministic"), pareto_front(task)


def _plane(front: Front, title: str = "") -> Panel:
    x, y = (axis(name, *ends(column, 0.1)) for name, column in zip(front.objectives, front.values.T, strict=True))
    return Panel(title, x=x, y=y)


def _named(point: Floats) -> str:
    return f"({', '.join(short(x, 2) for x in point.tolist())})"


def front_and_mixture(task: Task | None = None) -> Explorer:
    """A mixture that slides along the mixed front, and the deterministic optima that it dominates."""
    plain, mixed = _fronts(task or deep_sea_treasure())

    def draw(along: float) -> tuple[Figure, str]:
        point = np.array([np.interp(along * (len(mixed) - 1), range(len(mixed)), column) for column in mixed.values.T])
        together = np.column_stack([tied(column) for column in np.vstack([point, plain.values]).T])
        gaps = together[0] - together[1:]
        beaten = (gaps >= 0).all(axis=1) & gaps.any(axis=1)
        panel, low = _plane(plain), [ends(column, 0.1)[0] for column in plain.values.T]
        panel.box((low[0], point[0]), (low[1], point[1]), GREEN, 0.12)
        panel.path(mixed.values, GREEN, 2, name="mixed front", legend=True)
        panel.points(plain.values[~beaten], BLUE, 12, name="deterministic front", legend=True)
        panel.points(plain.values[beaten], ORANGE, 13, "x", name="dominated by the mixture")
        panel.points([point], GREEN, 20, "star", name="the mixture")
        sentence = (
            f"The mixture is worth {_named(point)}, and dominates {beaten.sum()} of the {len(plain)} "
            "deterministic optima."
        )
        return figure(panel, height=260), sentence

    return explore(draw, along=Slider(0, 1, step=0.02, label="Along the mixed front"))


def cover(task: Task | None = None) -> Explorer:
    """An ε-cover of the deterministic front.

    An objective with negative values is measured from just below its worst.
    """
    front, _ = _fronts(task or deep_sea_treasure())
    worst = front.values.min(axis=0)
    floor = np.where(worst < 0, np.floor(worst) - 1, 0)
    names = tuple(
        f"{name} + {show(-f)}" if f else name for name, f in zip(front.objectives, floor.tolist(), strict=True)
    )
    front = Front(names, front.values - floor, front.policies)

    def draw(epsilon: float) -> tuple[Figure, str]:
        kept = front.values[epsilon_cover(front.values, epsilon)]
        x, y = (axis(name, 0, 1.15 * top) for name, top in zip(names, front.values.max(axis=0), strict=True))
        panel = Panel(x=x, y=y)
        for point in kept:
            panel.box((0, (1 + epsilon) * point[0]), (0, (1 + epsilon) * point[1]), BLUE, 0.1)
        panel.points(front.values, GREY, 9, name="the front", legend=True)
        panel.points(kept, BLUE, 16, "diamond", name="the cover", legend=True)
        return figure(
            panel, height=240
        ), f"With ε = {show(epsilon)}, {len(kept)} of the {len(front)} points cover them all."

    return explore(draw, epsilon=Slider([0, 0.05, 0.1, 0.2, 0.3, 0.5, 0.75, 1, 2], value=0.05, label="Tolerance ε"))


def weights_on_a_front(task: Task | None = None) -> Explorer:
    """The deterministic optimum that a weight picks, by a weighted sum or by the larger weighted gap from the ideal."""
    task = task or deep_sea_treasure()
    front, grid = _fronts(task)[0], grid_of(task.world)
    spans = np.where(np.ptp(front.values, axis=0) > 0, np.ptp(front.values, axis=0), 1)
    gaps, weights = (
        (front.values.max(axis=0) - front.values) / spans,
        Slider(0, 1, step=0.01, value=0.2, label=f"Weight on {front.objectives[0]}"),
    )
    rules: dict[str, Any] = {"a weighted sum": np.sum, "the worse weighted gap": np.max}

    def winner(rule: str, w: float) -> int:
        return int(rules[rule](gaps * [w, 1 - w], axis=1).argmin())

    ever = {rule: sorted({winner(rule, w) for w in weights.values}) for rule in rules}

    def draw(rule: str, w: float) -> tuple[Figure, str]:
        best, panel = winner(rule, w), _plane(front)
        score = rules[rule](gaps[best] * [w, 1 - w])
        ideal, reach = front.values.max(axis=0), spans * max(score, 1e-6) / np.maximum([w, 1 - w], 1e-9)
        if rules[rule] is np.sum:
            level = [front.values[best] + side * spans * [1 - w, -w] for side in (-3, 3)]
        else:
            corner = np.maximum(ideal - reach, ideal - 3 * spans)
            level = [(corner[0], ideal[1] + spans[1]), corner, (ideal[0] + spans[0], corner[1])]
        panel.path(level, GREEN, 2)
        panel.points(
            front.values,
            [BLUE if i in ever[rule] else GREY for i in range(len(front))],
            [12 if i in ever[rule] else 8 for i in range(len(front))],
            name="the front",
        )
        panel.points([front.values[best]], ORANGE, 22, "star")
        panels = [panel]
        if grid:
            episode = journey(task, front.policies[best])
            panels.append(board(grid.map, busy=episode.route is None))
            if episode.route is None:
                draw_flow(panels[-1], grid, episode, ORANGE)
            else:
                trail(panels[-1], [grid.cell(state) for state in episode.route], ORANGE)
        sentence = (
            f"With the weight {show(w)}, the winner is {_named(front.values[best])}. Over all weights, "
            f"{len(ever[rule])} of the {len(front)} points ever win."
        )
        return figure(*panels, height=260, narrow=[220, 250][: len(panels)]), sentence

    return explore(draw, rule=Choice(list(rules), label="Score by"), w=weights)
