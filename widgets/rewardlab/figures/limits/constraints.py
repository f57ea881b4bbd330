"""A constraint on an expectation, under which mixing two policies with a third can reverse their order."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from rewardlab.arithmetic import Number, exact, show
from rewardlab.explorer.controls import Slider
from rewardlab.explorer.core import Explorer, explore
from rewardlab.explorer.drawing import Panel, axis, figure
from rewardlab.explorer.frames import Figure
from rewardlab.explorer.theme import BLUE, GREEN, INK, ORANGE, tint
from rewardlab.figures.limits.labelling import GAP, label_sides, same_places
from rewardlab.figures.shared.axes import ends
from rewardlab.figures.shared.quantities import tied
from rewardlab.figures.shared.words import short, shortened
from rewardlab.progress import shows_progress
from rewardlab.rounding import cancelled
from rewardlab.tasks.dynamics import Floats
from rewardlab.tasks.planning.occupancies import objective_values
from rewardlab.tasks.policies import Policy
from rewardlab.tasks.task import Task
from rewardlab.worlds.counterexamples import two_turns

PANEL = 250 + 240j
"""The width and height of the panel on a phone, in pixels."""


class ConstrainedChoice(NamedTuple):
    """Three policies, under the goal of maximising one objective while another reaches a floor.

    Attributes
    ----------
    goal, limited : str
        The objective to maximise, and the one that has the floor.
    floor : float
    names : list of three str
    points : array of shape (3, 2)
        Each policy's values, as they are drawn: (limited, goal).
    """

    goal: str
    limited: str
    floor: float
    names: list[str]
    points: Floats


class MixedPair(NamedTuple):
    """The first two policies, each mixed with the third.

    Attributes
    ----------
    weight : float
        The probability of following the third.
    points : array of shape (2, 2)
        Each mixture's values: (limited, goal).
    is_feasible : list of two bools
        Whether each reaches the floor.
    goal_values : list of two floats
        Their values in the goal, made equal if they differ only by rounding.
    better : int or None
        The position of the better mixture, or None for a tie.
    """

    weight: float
    points: Floats
    is_feasible: list[bool]
    goal_values: list[float]
    better: int | None


def constrained_choice(task: Task, policies: Mapping[str, Policy], floor: Number) -> ConstrainedChoice:
    """Evaluate the policies in both of the task's objectives. The second has the floor."""
    goal, limited = task.objectives
    values = np.array([objective_values(task, policy) for policy in policies.values()])
    return ConstrainedChoice(goal, limited, float(exact(floor, "The floor")), list(policies), np.fliplr(values))


def mix_with_third(choice: ConstrainedChoice, weight: float) -> MixedPair:
    """Compare the two mixtures. One that reaches the floor beats one that does not, and otherwise the goal decides."""
    pair = choice.points[:2]
    third = choice.points[2]
    term_sizes = (1 - weight) * abs(pair) + weight * abs(third)
    points = cancelled((1 - weight) * pair + weight * third, term_sizes)

    *limited_values, floor = tied([*points[:, 0], choice.floor], [*term_sizes[:, 0], 0]).tolist()
    is_feasible = [value >= floor for value in limited_values]
    goal_values = tied(points[:, 1], term_sizes[:, 1]).tolist()
    if is_feasible[0] != is_feasible[1]:
        better = is_feasible.index(True)
    elif goal_values[0] != goal_values[1]:
        better = goal_values.index(max(goal_values))
    else:
        better = None
    return MixedPair(weight, points, is_feasible, goal_values, better)


def _mixture_name(choice: ConstrainedChoice, index: int) -> str:
    return f"{choice.names[index]} mixed with {choice.names[2]}"


def _tooltip(choice: ConstrainedChoice, name: str, point: Floats) -> str:
    return f"{name}\nexpected {choice.limited} {short(point[0], 3)}\nexpected {choice.goal} {short(point[1], 3)}"


def _flip_picture(choice: ConstrainedChoice, pair: MixedPair) -> Figure:
    left, right = ends([*choice.points[:, 0], choice.floor], 0.15)
    bottom, top = ends(choice.points[:, 1], 0.22)
    x = axis(shortened(f"expected {choice.limited}", 36), left, right)
    y = axis(shortened(f"expected {choice.goal}", 34), bottom, top)
    panel = Panel(x=x, y=y)
    panel.box((choice.floor, right), (bottom, top), GREEN, 0.12)
    panel.line([choice.floor] * 2, [bottom, top], GREEN, 1.5)

    # The two paths may lie along one line, as the book's do, so one is a wide band and the other is drawn over it.
    panel.path(choice.points[[0, 2]], tint(BLUE, 0.3), 7)
    panel.path(choice.points[[1, 2]], ORANGE, 1.5, "dot")
    _mark_policies(panel, choice, low=np.array([left, bottom]), high=np.array([right, top]))
    for index, style in enumerate([(BLUE, 18, "circle"), (ORANGE, 13, "diamond")]):
        name = _mixture_name(choice, index)
        hover = [_tooltip(choice, name, pair.points[index])]
        panel.points([pair.points[index]], *style, name=name, hover=hover, legend=True)
    if pair.better is not None:
        panel.points([pair.points[pair.better]], INK, 25, "circle-open")
        panel.key("the better mixture", "circle-open", INK)

    panel.key(f"other mixtures of {choice.names[0]}", "band", tint(BLUE, 0.3))
    panel.key(f"other mixtures of {choice.names[1]}", "dot", ORANGE)
    panel.key(f"feasible: expected {choice.limited} ≥ {show(choice.floor)}", "area", tint(GREEN, 0.25))
    return figure(panel, height=round(PANEL.imag))


def _mark_policies(panel: Panel, choice: ConstrainedChoice, low: Floats, high: Floats) -> None:
    """A dot and a name for each unmixed policy. `low` and `high` are the ends of the axes."""
    hover = [_tooltip(choice, name, point) for name, point in zip(choice.names, choice.points, strict=True)]
    panel.points(choice.points, INK, 9, name="unmixed policies", hover=hover)

    places = [complex(x * PANEL.real, y * PANEL.imag) for x, y in (choice.points - low) / (high - low)]
    groups = same_places(places)
    texts = ["\n".join(shortened(choice.names[index], 20) for index in group) for group in groups]
    lowest = min(place.imag for place in places)
    wishes = ["below" if places[group[0]].imag == lowest else "above right" for group in groups]
    sides = label_sides([places[group[0]] for group in groups], texts, wishes, PANEL)
    for group, text, side in zip(groups, texts, sides, strict=True):
        gap = GAP - 2 if " " in side else GAP + 3  # a corner of the label may come nearer to the ring than a side
        panel.label(choice.points[group[0]], text, INK, side, 13, gap)


def _flip_sentence(choice: ConstrainedChoice, pair: MixedPair) -> str:
    opening = f"With weight {show(pair.weight)} on {choice.names[2]}"
    feasibility = "both are feasible" if all(pair.is_feasible) else "neither is feasible"
    less, more = (short(value, 3) for value in sorted(pair.goal_values))
    if pair.better is None:
        return f"{opening}, the mixtures tie: {feasibility}, and each has expected {choice.goal} {more}."

    if pair.is_feasible[0] == pair.is_feasible[1]:
        reason = f"{feasibility}, and it has more expected {choice.goal}, {more} against {less}"
    else:
        shortfall = short(pair.points[1 - pair.better, 0], 3)
        reason = f"it is feasible, and the other is not, with expected {choice.limited} {shortfall}"
    return f"{opening}, {_mixture_name(choice, pair.better)} is better: {reason}."


@shows_progress("Evaluating the policies")
def constraint_flip(
    task: Task | None = None, policies: Mapping[str, Policy] | None = None, floor: Number = 0
) -> Explorer:
    """Two policies, each mixed with a third, when the first objective is maximised and the second must reach a floor.

    Mixing can reverse the preference between the two, which breaks the independence axiom. A feasible mixture beats one
    that is not, and otherwise the first objective decides. Drag the second policy's mixture to change both.

    Parameters
    ----------
    task : Task, optional
        With two objectives. By default, `rl.worlds.two_turns()`.
    policies : mapping from str to policy, optional
        Three, each anything that `rl.objective_values` takes. They are needed with your own task.
    floor : number
        The least that the second objective's value may be.

    Returns
    -------
    Explorer

    Raises
    ------
    ValueError
        If there are not two objectives and three policies.

    Examples
    --------
    >>> constraint_flip().frame(weight=0.5).sentence.split(":")[0]
    'With weight 0.5 on C, B mixed with C is better'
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
    choice = constrained_choice(task, policies, floor)

    def draw(weight: float) -> tuple[Figure, str]:
        pair = mix_with_third(choice, weight)
        return _flip_picture(choice, pair), _flip_sentence(choice, pair)

    def place(weight: float) -> tuple[float, float]:
        x, y = mix_with_third(choice, weight).points[1].tolist()
        return x, y

    return explore(draw, weight=Slider(0, 1, step=0.05, label=f"Weight on {choice.names[2]}", at=place))
