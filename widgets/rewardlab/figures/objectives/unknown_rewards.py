"""Choosing when only the order of the rewards is known: who can win, how much one can regret, and what to ask."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from rewardlab.arithmetic import show
from rewardlab.explorer.controls import Mixture, Slider
from rewardlab.explorer.core import Explorer, explore
from rewardlab.explorer.dialogue import Answer, Dialogue, Turn
from rewardlab.explorer.drawing import Panel, axis, figure
from rewardlab.explorer.frames import Figure
from rewardlab.explorer.theme import BLUE, GREEN, GREY, HUES, INK, ORANGE
from rewardlab.figures.shared.layout import apart, ends, listed, short, tied
from rewardlab.objectives.fronts import pareto_front
from rewardlab.objectives.orders import pareto_optimal
from rewardlab.objectives.ordinal import ordered_rewards
from rewardlab.objectives.questions import choose_from, interactive_value_iteration
from rewardlab.rounding import cancelled
from rewardlab.tasks.dynamics import Floats
from rewardlab.tasks.planning.occupancies import objective_values
from rewardlab.tasks.policies import Policy, deterministic_policies
from rewardlab.tasks.task import Task
from rewardlab.worlds.counterexamples import ratings
from rewardlab.worlds.treasure import deep_sea_treasure


def _points(task: Task, policies: Mapping[str, Policy] | None) -> dict[str, Floats]:
    """The values of named policies: by default, of all the deterministic ones, if there are at most twelve."""
    if policies is None:
        forks = [state for state in task.states if len(task.world.available(state)) > 1]
        policies = {" ".join(str(p[state]) for state in forks): p for p in deterministic_policies(task.world, 12)}
    return {name: objective_values(task, policy) for name, policy in policies.items()}


def middle_level(task: Task | None = None, policies: Mapping[str, Policy] | None = None) -> Explorer:
    """For a task with three reward levels: put the lowest at 0 and the highest at 1, and slide the middle one."""
    counted = ordered_rewards(task or ratings())
    if len(counted.objectives) != 3:
        raise ValueError(f"This figure needs three different rewards, and the task has {len(counted.objectives)}.")
    points = {name: value[1:] for name, value in _points(counted, policies).items()}
    names, values = list(points), np.array(list(points.values()))
    alive, (low, high) = pareto_optimal(values), ends(values.ravel())

    def draw(middle: float) -> tuple[Figure, str]:
        worth = tied(values @ [middle, 1 - middle])
        winners = np.flatnonzero(worth == worth.max())
        plane = Panel(
            "What the order alone shows",
            x=axis("middle level or better", *ends(values[:, 0], 0.2)),
            y=axis("top level", *ends(values[:, 1], 0.25)),
        )
        lines = Panel("Value", x=axis("the middle level", 0, 1.35, tickvals=[0, 0.5, 1]), y=axis("", low, high))
        plane.path([values[winners[0]] + side * high * np.array([1 - middle, -middle]) for side in (-3, 3)], GREEN, 2)
        lines.line([middle, middle], [low, high], GREEN, 2)
        for i, (name, height) in enumerate(zip(names, apart(values[:, 0].tolist(), (high - low) / 13), strict=True)):
            colour = ORANGE if i in winners else BLUE if i in alive else GREY
            plane.points(
                [values[i]],
                colour,
                20 if i in winners else 11,
                "star" if i in winners else "circle" if i in alive else "x",
                name=name,
            )
            plane.label(values[i], name, side="above", size=12, gap=8)
            lines.line([0, 1], values[i, ::-1], colour, 2, "solid" if i in alive else "dot")
            lines.label((1, height), name, INK, "right", 12, gap=3)
        out = [name for i, name in enumerate(names) if i not in alive]
        sentence = f"With the middle level at {show(middle)}, the best is {listed(names[i] for i in winners)}."
        return figure(plane, lines, height=230, narrow=(200, 190)), sentence + (
            f" The order alone rules out {listed(out)}." if out else ""
        )

    return explore(draw, middle=Slider(0.05, 0.95, step=0.05, value=0.2, label="The middle level"))


def regret(task: Task | None = None, policies: Mapping[str, Policy] | None = None) -> Explorer:
    """A mixture of two to four named `policies` of a task with two objectives, and its regret for each weight."""
    if task is None:
        counts = list(ordered_rewards(ratings()).objectives.values())
        task = ratings().replace(objectives={"fair or better": counts[1], "good": counts[2]})
        policies = {name: {"here": name} for name in ("fast", "steady", "brisk")}
    points = _points(task, policies)
    if len(task.objectives) != 2 or not 2 <= len(points) <= 4:
        raise ValueError("This figure needs a task with two objectives, and two to four policies by name.")
    values, w = np.array(list(points.values())), np.linspace(0, 1, 41)
    weights = np.column_stack([w, 1 - w])
    best = (weights @ pareto_front(task).values.T).max(axis=1)
    alone = cancelled(best - values @ weights.T, abs(best) + abs(values) @ weights.T)

    def draw(mixture: tuple[Any, ...]) -> tuple[Figure, str]:
        mixed = np.array(mixture, dtype=float) @ alone
        panel = Panel(
            x=axis(f"weight on “{next(iter(task.objectives))}”", 0, 1),
            y=axis("regret", -0.02 * alone.max(), 1.1 * alone.max()),
        )
        for i, name in enumerate(points):
            panel.line(w, alone[i], HUES[i], 1.5, "dot", name=name, legend=True)
        panel.area([*zip(w, mixed, strict=True), (1, 0), (0, 0)], GREY, 0.18)
        panel.line(w, mixed, INK, 3, name="your mixture", legend=True)
        worst = np.flatnonzero(tied(mixed) == tied(mixed).max())[[0, -1]]
        panel.dots(w[worst], mixed[worst], INK, 14)
        sentence = (
            f"This mixture's worst regret is {short(mixed.max(), 3)}. "
            f"The least for any one of these policies is {short(alone.max(axis=1).min(), 3)}."
        )
        return figure(panel, height=230), sentence

    return explore(
        draw, mixture=Mixture(points, value=[1] + [0] * (len(points) - 1), label="Chance of following each policy")
    )


class _Unanswered(Exception):
    """Carries the two vectors of the first question that has no answer yet."""


def questions(task: Task | None = None, epsilon: float | None = 0) -> Dialogue:
    """Answer for yourself: a knock-out over the ε-cover of the mixed front, or with None, interactive value
    iteration.
    """
    task = task or deep_sea_treasure("convex")
    names = list(task.objectives)
    front = None if epsilon is None else pareto_front(task).cover(epsilon) if epsilon else pareto_front(task)

    def words(vector: Floats) -> str:
        return listed(f"{name} {short(x, 2)}" for name, x in zip(names, vector.tolist(), strict=True))

    def picture(shown: Mapping[str, Floats]) -> Figure:
        if front is None or len(names) > 2:
            panel = Panel(x=axis(type="category"), y=axis("value", zeroline=True))
            for (name, vector), colour in zip(shown.items(), (BLUE, ORANGE), strict=False):
                panel.bars(names, vector, colour, name=name, legend=True)
        else:
            panel = Panel(
                x=axis(names[0], *ends(front.values[:, 0])), y=axis(names[1], *ends(front.values[:, 1], 0.15))
            )
            panel.points(front.values, GREY, 8, name="candidates")
            for (name, vector), colour in zip(shown.items(), (BLUE, ORANGE), strict=False):
                panel.points([vector], colour, 17)
                panel.label(vector, name, side="above right", size=15)
        return figure(panel, height=220)

    def turn(answers: tuple[bool, ...]) -> Turn:
        given = iter(answers)

        def prefer(u: Floats, v: Floats) -> bool:
            if (answer := next(given, None)) is None:
                raise _Unanswered(u, v)
            return answer

        try:
            chosen = interactive_value_iteration(task, prefer) if front is None else choose_from(front, prefer)
        except _Unanswered as question:
            a, b = question.args
            offers = {"A is as good or better": Answer((*answers, True)), "B is better": Answer((*answers, False))}
            return Turn(
                picture({"A": a, "B": b}),
                f"Question {len(answers) + 1}: A has {words(a)}, and B has {words(b)}. Which?",
                offers,
            )
        return Turn(
            picture({"yours": chosen.values}),
            f"Your best policy has {words(chosen.values)}. Questions asked: {chosen.queries}.",
            {},
        )

    return Dialogue(turn, ())
