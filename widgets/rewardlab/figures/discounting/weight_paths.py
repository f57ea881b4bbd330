"""The weights of off-policy TD as it runs: in expectation under a changing weighting, and sampled."""

import cmath

import numpy as np
from numpy.typing import ArrayLike

from rewardlab.arithmetic import show
from rewardlab.explorer.controls import Choice, Slider
from rewardlab.explorer.core import Explorer, explore
from rewardlab.explorer.drawing import Panel, axis, figure
from rewardlab.explorer.frames import Figure
from rewardlab.explorer.theme import BLUE, GREY, INK, ORANGE, tint
from rewardlab.figures.shared.diagram import MAX_ROWS, graph
from rewardlab.figures.shared.strips import percent
from rewardlab.tasks.analysis.approximation import Prediction, feature_matrix, td_fixed_point
from rewardlab.tasks.learning.prediction import td
from rewardlab.tasks.policies import Chain
from rewardlab.worlds.chains import baird, theta_to_two_theta


def weight_paths(
    problem: Prediction | None = None, start: ArrayLike | None = None, step_size: float = 0.01, steps: int = 3000
) -> Explorer:
    """Expected TD(0) from the weights `start`, as the weighting slides from the behaviour's to the emphasis."""
    if problem is None:
        problem, start = baird(), [1] * 6 + [10, 1]
    world = problem.task.world
    usual, emphatic = (td_fixed_point(*problem, weighting=w).state_weights for w in ("stationary", "emphasis"))
    first = (
        np.ones(feature_matrix(world, problem.features).shape[1]) if start is None else np.asarray(start, dtype=float)
    )
    hub, n = int(emphatic.argmax()), len(world.states)
    rim = [cmath.exp(2j * cmath.pi * k / max(n - 1, 1)) for k in range(n - 1)]
    positions = {state: (z.real, z.imag) for state, z in zip(world.states, [*rim[:hub], 0j, *rim[hub:]], strict=True)}
    edges = {
        int(row): ("", GREY)
        for row in np.flatnonzero(Chain(world, problem.policy).flow)
        if world.state[row] != world.next_state[row]
    }
    reach = 5 * max(abs(first).max(), abs(td_fixed_point(*problem, weighting="emphasis").weights).max())

    def draw(shift: float) -> tuple[Figure, str]:
        point = td_fixed_point(*problem, weighting=(1 - shift) * usual + shift * emphatic)
        d = point.state_weights / point.state_weights.sum()
        path, shown = point.path(first, step_size, steps), np.linspace(0, steps, 61).astype(int)
        paths = Panel(
            "The features' weights", x=axis("expected updates", 0, steps), y=axis("", -reach, reach, zeroline=True)
        )
        for k in range(min(len(first), 20)):
            paths.line(
                shown,
                path[shown, k].clip(-9 * reach, 9 * reach).round(3),
                BLUE if point.stable else ORANGE,
                1.8,
                name=f"w{k + 1}",
            )
        panels = [paths]
        if len(world) <= MAX_ROWS:
            panels.insert(
                0, graph(world, edges, positions, "How much each state counts", [round(12 + 50 * w**0.5, 1) for w in d])
            )
        fate = "stable" if point.stable else "unstable"
        sentence = (
            f"With {percent(round(d[hub], 3))} of the weighting on state {world.states[hub]}, TD is {fate}: "
            f"after {steps:,} updates the largest weight is {abs(path[-1]).max():,.1f} in size."
        )
        return figure(*panels, height=230, widths=(1, 1.3)[-len(panels) :], narrow=(190, 180)[-len(panels) :]), sentence

    return explore(
        draw, shift=Slider([0, 0.002, 0.005, 0.01, 0.015, 0.02, 0.03, 0.05, 0.1, 0.2, 0.5, 1], label="Towards emphasis")
    )


def sampled_paths(problem: Prediction | None = None, steps: int = 300, runs: int = 6) -> Explorer:
    """The first weight in seeded runs from weights of 1, beside its expected path."""
    problem = problem or theta_to_two_theta()

    def draw(emphatic: bool, step_size: float) -> tuple[Figure, str]:
        point = td_fixed_point(*problem, weighting="emphasis" if emphatic else "stationary")
        expected = point.path(np.ones(len(point.b)), step_size, steps)[:, 0]
        samples = [
            td(*problem, emphatic=emphatic, step_size=step_size, steps=steps, start=1, seed=seed)
            for seed in range(runs)
        ]
        panel = Panel(x=axis("steps", 0, steps), y=axis("the first weight", -2, 4, zeroline=True))
        for run in samples:
            panel.line(
                run.steps[::2], run.path[::2, 0].clip(-50, 50).round(2), tint(BLUE if emphatic else ORANGE, 0.55), 1.2
            )
        panel.line(
            range(0, steps + 1, 5), expected[::5].clip(-50, 50), INK, 2.5, "dash", name="expected updates", legend=True
        )
        finals = [round(run.weights[0], 3) for run in samples]
        sentence = (
            f"After {steps} steps of size {show(step_size)}, expected updates reach {show(round(expected[-1], 3))}, "
            f"and the {runs} runs lie between {show(min(finals))} and {show(max(finals))}."
        )
        return figure(panel, height=220), sentence

    return explore(
        draw,
        emphatic=Choice({"TD": False, "emphatic TD": True}, label="Method"),
        step_size=Slider([0.001, 0.002, 0.005, 0.01, 0.02, 0.05, 0.1, 0.2], value=0.01, label="Step size α"),
    )
