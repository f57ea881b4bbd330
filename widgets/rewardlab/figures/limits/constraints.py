"""A constraint that mixing can cross, and a variance penalty that makes memory pay."""

from collections.abc import Mapping
from fractions import Fraction
from typing import Any

import numpy as np

from rewardlab.arithmetic import Number, exact, show
from rewardlab.explorer.controls import Slider
from rewardlab.explorer.core import Explorer, explore
from rewardlab.explorer.drawing import Panel, axis, figure
from rewardlab.explorer.frames import Figure
from rewardlab.explorer.theme import BLUE, GREEN, GREY, HUES, INK, ORANGE
from rewardlab.figures.shared.layout import ends, listed, tied
from rewardlab.tasks.analysis.returns import mean_variance, return_distribution
from rewardlab.tasks.planning.occupancies import objective_values
from rewardlab.tasks.policies import AnyPolicy, Policy
from rewardlab.tasks.task import Task
from rewardlab.worlds.counterexamples import coin_then_choice, opposite_of_the_coin, two_turns


def constraint_flip(
    task: Task | None = None, policies: Mapping[str, Policy] | None = None, floor: Number = 0
) -> Explorer:
    """Maximise the first objective while the second reaches `floor`.

    The first two `policies` are each mixed with the third.
    """
    if task is None:
        task = two_turns()
        policies = {
            "A": {"start": "R", "L": "L", "R": {"L": 0.5, "R": 0.5}},
            "B": {"start": "L", "L": "L", "R": "L"},
            "C": {"start": "R", "L": "L", "R": "R"},
        }
    if not policies or len(policies) != 3 or len(task.objectives) != 2:
        raise ValueError("Give a task with two objectives, and three policies by name.")
    (goal, limited), names, least = task.objectives, list(policies), float(exact(floor))
    points = np.array([objective_values(task, policy)[::-1] for policy in policies.values()])
    across, up = ends([*points[:, 0], least], 0.15), ends(points[:, 1], 0.2)

    def draw(weight: float) -> tuple[Figure, str]:
        mixed = (1 - weight) * points[:2] + weight * points[2]
        sizes = (1 - weight) * abs(points[:2]) + weight * abs(points[2])
        *reached, needed = tied([*mixed[:, 0], least], [*sizes[:, 0], 0]).tolist()
        ranks = [(x >= needed, y) for x, y in zip(reached, tied(mixed[:, 1], sizes[:, 1]).tolist(), strict=True)]
        panel = Panel(x=axis(f"expected {limited}", *across), y=axis(f"expected {goal}", *up))
        panel.box((least, across[1]), up, GREEN, 0.1)
        panel.label((across[1], up[1]), "feasible", INK, "below left")
        for name, start, now, rank, colour in zip(names, points, mixed, ranks, (BLUE, ORANGE), strict=False):
            panel.path([start, points[2]], colour, 1.5, "dot")
            panel.points(
                [now],
                colour,
                24 if rank > min(ranks) else 13,
                "star" if rank > min(ranks) else "circle",
                name=f"{name}, mixed with {names[2]}",
                legend=True,
            )
        panel.points(points, GREY, 7)
        for name, point in zip(names, points, strict=True):
            panel.label(point, name, side="below left", size=15)
        better = ranks.index(max(ranks))
        why = (
            "only it is feasible"
            if ranks[0][0] != ranks[1][0]
            else f"it has more {goal}, {show(max(ranks)[1], 2)} against {show(min(ranks)[1], 2)}"
        )
        finding = (
            "they are equally good" if ranks[0] == ranks[1] else f"the mixture with {names[better]} is better: {why}"
        )
        return figure(panel, height=240), f"With weight {show(weight)} on {names[2]}, {finding}."

    return explore(draw, weight=Slider(0, 0.95, step=0.05, label=f"Mix both with {names[2]}"))


def variance_penalty(
    task: Task | None = None, policies: Mapping[str, AnyPolicy] | None = None, steps: int = 3
) -> Explorer:
    """The return distributions of named `policies`, and their mean less κ times their variance."""
    if task is None:
        task = coin_then_choice()
        policies = {"always take 1": {"choice": "take 1"}, "take the opposite": opposite_of_the_coin}
    if not policies:
        raise ValueError("With your own task, also give the policies to compare, by name.")
    chances: dict[str, Any] = {name: return_distribution(task, policy, steps) for name, policy in policies.items()}
    lines = {
        name: (mean_variance(task, policy, steps, 0), mean_variance(task, policy, steps, 4))
        for name, policy in policies.items()
    }

    def draw(kappa: float) -> tuple[Figure, str]:
        scores: dict[str, Fraction] = {name: a + (b - a) * exact(kappa) / 4 for name, (a, b) in lines.items()}
        spread = Panel("Returns", x=axis("return"), y=axis("probability", 0, 1.05))
        chart = Panel(
            "Mean − κ · variance",
            x=axis("penalty κ", 0, 4),
            y=axis("", *ends(x for line in lines.values() for x in line)),
        )
        for i, name in enumerate(scores):
            colour = HUES[i % len(HUES)]
            spread.bars(chances[name], chances[name].values(), colour, name=name, legend=True)
            chart.line([0, 4], lines[name], colour)
            chart.dots([kappa], [scores[name]], colour, 14)
        best = [f"“{name}”" for name, score in scores.items() if score == max(scores.values())]
        verdict = f"{best[0]} is best" if len(best) == 1 else f"{listed(best)} tie"
        sentence = f"At κ = {show(kappa)} the scores are {listed(show(s, 2) for s in scores.values())}: {verdict}."
        return figure(spread, chart, height=190, narrow=(120, 150)), sentence

    return explore(draw, kappa=Slider(0, 4, step=0.1, value=0.5, label="Penalty κ"))
