"""A constraint that mixing can cross, and a variance penalty that makes memory pay."""

from collections.abc import Mapping
from fractions import Fraction
from itertools import cycle
from typing import NamedTuple

import numpy as np

from rewardlab.arithmetic import Number, exact, show
from rewardlab.explorer.controls import Slider
from rewardlab.explorer.core import Explorer, explore
from rewardlab.explorer.drawing import Panel, axis, figure
from rewardlab.explorer.frames import Figure
from rewardlab.explorer.theme import BLUE, GREEN, GREY, HUES, INK, ORANGE
from rewardlab.figures.shared.axes import ends
from rewardlab.figures.shared.quantities import tied
from rewardlab.figures.shared.words import listed
from rewardlab.tasks.analysis.returns import return_distribution
from rewardlab.tasks.dynamics import Floats
from rewardlab.tasks.planning.occupancies import objective_values
from rewardlab.tasks.policies import AnyPolicy, Policy
from rewardlab.tasks.task import Task
from rewardlab.worlds.counterexamples import coin_then_choice, opposite_of_the_coin, two_turns

LARGEST_PENALTY = 4
"""The end of the slider for κ. The book's two policies tie half way along it."""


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
    points = (1 - weight) * pair + weight * third
    term_sizes = (1 - weight) * abs(pair) + weight * abs(third)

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


def _flip_picture(choice: ConstrainedChoice, pair: MixedPair) -> Figure:
    left, right = ends([*choice.points[:, 0], choice.floor], 0.15)
    bottom, top = ends(choice.points[:, 1], 0.2)
    panel = Panel(x=axis(f"expected {choice.limited}", left, right), y=axis(f"expected {choice.goal}", bottom, top))
    panel.box((choice.floor, right), (bottom, top), GREEN, 0.1)
    panel.label((right, top), "feasible", INK, "below left")
    for index, colour in enumerate([BLUE, ORANGE]):
        panel.path([choice.points[index], choice.points[2]], colour, 1.5, "dot")
        size, symbol = (24, "star") if index == pair.better else (13, "circle")
        name = f"{choice.names[index]}, mixed with {choice.names[2]}"
        panel.points([pair.points[index]], colour, size, symbol, name=name, legend=True)
    panel.points(choice.points, GREY, 7)
    for name, point in zip(choice.names, choice.points, strict=True):
        panel.label(point, name, side="below left", size=15)
    return figure(panel, height=240)


def _flip_sentence(choice: ConstrainedChoice, pair: MixedPair) -> str:
    opening = f"With weight {show(pair.weight)} on {choice.names[2]}"
    if pair.better is None:
        return f"{opening}, they are equally good."
    if pair.is_feasible[0] != pair.is_feasible[1]:
        reason = "only it is feasible"
    else:
        less, more = sorted(pair.goal_values)
        reason = f"it has more {choice.goal}, {show(more, 2)} against {show(less, 2)}"
    return f"{opening}, the mixture with {choice.names[pair.better]} is better: {reason}."


def constraint_flip(
    task: Task | None = None, policies: Mapping[str, Policy] | None = None, floor: Number = 0
) -> Explorer:
    """Two policies, each mixed with a third, when the first objective is maximised and the second must reach a floor.

    Mixing can reverse the preference between the two, which breaks the independence axiom.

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
    >>> constraint_flip().frame(weight=0).sentence
    'With weight 0 on C, the mixture with A is better: only it is feasible.'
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

    return explore(draw, weight=Slider(0, 0.95, step=0.05, label=f"Mix both with {choice.names[2]}"))


class Returns(NamedTuple):
    """The `distribution` of a policy's return, from each return to its probability, with its `mean` and `variance`."""

    distribution: Mapping[Fraction, Fraction]
    mean: Fraction
    variance: Fraction

    def score(self, kappa: Number) -> Fraction:
        """The mean, less κ times the variance."""
        return self.mean - exact(kappa) * self.variance


class PenalisedScores(NamedTuple):
    """Each policy's score at the penalty `kappa`, and the names of the `best`. There are several if they tie."""

    kappa: Number
    scores: dict[str, Fraction]
    best: list[str]


def returns_of(task: Task, policy: AnyPolicy, steps: int) -> Returns:
    """A policy's return over `steps` steps, exactly."""
    single_reward = task.replace(reward=task.reward)  # this refuses a task with several objectives
    distribution = return_distribution(single_reward, policy, steps)
    mean = sum((probability * value for value, probability in distribution.items()), Fraction(0))
    variance = sum((probability * (value - mean) ** 2 for value, probability in distribution.items()), Fraction(0))
    return Returns(distribution, mean, variance)


def penalised_scores(returns: Mapping[str, Returns], kappa: Number) -> PenalisedScores:
    """Score the named policies by their mean, less κ times their variance."""
    scores = {name: found.score(kappa) for name, found in returns.items()}
    highest = max(scores.values())
    return PenalisedScores(kappa, scores, [name for name, score in scores.items() if score == highest])


def _penalty_picture(returns: Mapping[str, Returns], found: PenalisedScores) -> Figure:
    lines = {name: [returns[name].mean, returns[name].score(LARGEST_PENALTY)] for name in returns}
    score_axis = axis("", *ends(score for line in lines.values() for score in line))
    bars = Panel("Returns", x=axis("return"), y=axis("probability", 0, 1.05))
    chart = Panel("Mean − κ · variance", x=axis("penalty κ", 0, LARGEST_PENALTY), y=score_axis)
    for name, colour in zip(returns, cycle(HUES)):
        distribution = returns[name].distribution
        bars.bars(distribution.keys(), distribution.values(), colour, name=name, legend=True)
        chart.line([0, LARGEST_PENALTY], lines[name], colour)
        chart.dots([found.kappa], [found.scores[name]], colour, 14)
    return figure(bars, chart, height=190, narrow=(120, 150))


def _penalty_sentence(found: PenalisedScores) -> str:
    scores = listed(show(score, 2) for score in found.scores.values())
    best = listed(f"“{name}”" for name in found.best)
    verdict = "is best" if len(found.best) == 1 else "tie"
    return f"At κ = {show(found.kappa)} the scores are {scores}: {best} {verdict}."


def variance_penalty(
    task: Task | None = None, policies: Mapping[str, AnyPolicy] | None = None, steps: int = 3
) -> Explorer:
    """The distributions of some policies' returns G, and their scores E[G] − κ Var[G] over the penalty κ.

    Parameters
    ----------
    task : Task, optional
        By default, `rl.worlds.coin_then_choice()`.
    policies : mapping from str to policy, optional
        Each is anything that `rl.return_distribution` takes, so it may have memory. They are needed with your own task.
    steps : int
        How many steps the return adds up.

    Returns
    -------
    Explorer

    Raises
    ------
    ValueError
        If a task comes without policies.

    Examples
    --------
    >>> variance_penalty().frame(kappa=3).sentence
    'At κ = 3 the scores are 0.75 and 1.00: “take the opposite” is best.'
    """
    if task is None:
        task = coin_then_choice()
        policies = {"always take 1": {"choice": "take 1"}, "take the opposite": opposite_of_the_coin}
    if not policies:
        raise ValueError("With your own task, also give the policies to compare, by name.")
    returns = {name: returns_of(task, policy, steps) for name, policy in policies.items()}

    def draw(kappa: float) -> tuple[Figure, str]:
        found = penalised_scores(returns, kappa)
        return _penalty_picture(returns, found), _penalty_sentence(found)

    return explore(draw, kappa=Slider(0, LARGEST_PENALTY, step=0.1, value=0.5, label="Penalty κ"))
