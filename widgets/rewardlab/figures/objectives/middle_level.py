"""Choosing when only the order of three rewards is known: which policies can be optimal, and which cannot."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from rewardlab.arithmetic import show
from rewardlab.explorer.controls import Slider
from rewardlab.explorer.core import Explorer, explore
from rewardlab.explorer.drawing import Panel, axis, figure
from rewardlab.explorer.frames import Figure
from rewardlab.explorer.theme import BLUE, GREEN, GREY, INK, ORANGE
from rewardlab.figures.objectives.candidates import candidate_values
from rewardlab.figures.shared.axes import apart, ends
from rewardlab.figures.shared.quantities import tied
from rewardlab.figures.shared.words import listed
from rewardlab.objectives.ordinal import ordered_rewards
from rewardlab.tasks.dynamics import Flags, Floats
from rewardlab.tasks.policies import Policy
from rewardlab.tasks.task import Task
from rewardlab.worlds.counterexamples import ratings


def middle_level(task: Task | None = None, policies: Mapping[str, Policy] | None = None) -> Explorer:
    """Put the lowest of three rewards at 0 and the highest at 1, and slide the middle one.

    Let N₂ be a policy's discounted count of the steps that earn the middle level or better, and N₃ its count of those
    that earn the top level. With the middle level at m, its value is m N₂ + (1 − m) N₃. So a policy that is dominated
    in (N₂, N₃) is not optimal for any m between 0 and 1.

    Parameters
    ----------
    task : Task, optional
        A task with three different rewards. By default, the passengers' ratings of five driving styles.
    policies : mapping from names to policies, optional
        By default, all the deterministic policies, if there are at most twelve.

    Returns
    -------
    Explorer
        With the control `middle`.

    Raises
    ------
    ValueError
        If the task does not have three different rewards, or if it has too many policies to list.

    Examples
    --------
    >>> middle_level().frame(middle=0.8).sentence
    'With the middle level at 0.8, the best is steady. The order alone rules out jerky and sleepy.'
    """
    counting_task = ordered_rewards(task or ratings())
    levels = len(counting_task.objectives)
    if levels != 3:
        raise ValueError(f"This figure needs three different rewards, and the task has {levels}.")
    candidates = find_candidates(counting_task, policies)

    def draw(middle: float) -> tuple[Figure, str]:
        found = find_optimal(candidates, middle)
        return _draw(candidates, found), _describe(candidates, found)

    return explore(draw, middle=Slider(0.05, 0.95, step=0.05, value=0.2, label="The middle level"))


class Candidates(NamedTuple):
    """What the order of the rewards alone says about some policies.

    Attributes
    ----------
    names : list of str
        The policies' names.
    counts : array of shape (policies, 2)
        N₂ and N₃, the discounted counts of the middle level or better, and of the top level.
    is_ruled_out : array of shape (policies,)
        Whether another policy is at least as good in both counts, and better in one.
    """

    names: list[str]
    counts: Floats
    is_ruled_out: Flags


class Optimal(NamedTuple):
    """The policies' values for one middle level.

    Attributes
    ----------
    middle : float
        The middle level m.
    values : array of shape (policies,)
        Each policy's value.
    is_optimal : array of shape (policies,)
        Whether that value is the highest, or ties with it.
    """

    middle: float
    values: Floats
    is_optimal: Flags


def find_candidates(counting_task: Task, policies: Mapping[str, Policy] | None) -> Candidates:
    """The counts of the `policies` in a task that `ordered_rewards` gave."""
    values = candidate_values(counting_task, policies)
    counts = np.array(list(values.values()))[:, 1:]  # the lowest level is 0, so its count adds nothing

    # Of two equal points `pareto_optimal` keeps only one, but neither rules the other out.
    points = np.column_stack([tied(column) for column in counts.T])
    is_ruled_out = []
    for point in points:
        dominates_it = np.all(points >= point, axis=1) & np.any(points > point, axis=1)
        is_ruled_out.append(dominates_it.any())
    return Candidates(list(values), counts, np.array(is_ruled_out))


def find_optimal(candidates: Candidates, middle: float) -> Optimal:
    """Which of the `candidates` are optimal when the middle level is `middle`."""
    values = tied(candidates.counts @ [middle, 1 - middle])
    return Optimal(middle, values, is_optimal=values == values.max())


class _Style(NamedTuple):
    """How one policy is drawn."""

    colour: str
    size: int
    symbol: str


def _style(is_optimal: bool, is_ruled_out: bool) -> _Style:
    if is_optimal:
        return _Style(ORANGE, 20, "star")
    if is_ruled_out:
        return _Style(GREY, 11, "x")
    return _Style(BLUE, 11, "circle")


def _draw(candidates: Candidates, found: Optimal) -> Figure:
    return figure(_counts_panel(candidates, found), _values_panel(candidates, found), height=230, narrow=(200, 190))


def _counts_panel(candidates: Candidates, found: Optimal) -> Panel:
    """Each policy as the point (N₂, N₃), with the line of equal value through an optimal one."""
    counts = candidates.counts
    panel = Panel(
        "What the order alone shows",
        x=axis("middle level or better", *ends(counts[:, 0], 0.2)),
        y=axis("top level", *ends(counts[:, 1], 0.25)),
    )
    _, largest_count = ends(counts.ravel())
    half_line = 3 * largest_count * np.array([1 - found.middle, -found.middle])  # long enough to leave the plot
    optimum = counts[found.is_optimal][0]
    panel.path([optimum - half_line, optimum + half_line], GREEN, 2)

    for i, name in enumerate(candidates.names):
        style = _style(found.is_optimal[i], candidates.is_ruled_out[i])
        panel.points([counts[i]], style.colour, style.size, style.symbol, name=name)
        panel.label(counts[i], name, side="above", size=12, gap=8)
    return panel


def _values_panel(candidates: Candidates, found: Optimal) -> Panel:
    """Each policy's value as a line, which goes from N₃ at m = 0 to N₂ at m = 1."""
    low, high = ends(candidates.counts.ravel())
    panel = Panel("Value", x=axis("the middle level", 0, 1.35, tickvals=[0, 0.5, 1]), y=axis("", low, high))
    panel.line([found.middle, found.middle], [low, high], GREEN, 2)

    label_heights = apart(candidates.counts[:, 0].tolist(), gap=(high - low) / 13)
    for i, name in enumerate(candidates.names):
        middle_or_better, top = candidates.counts[i]
        colour = _style(found.is_optimal[i], candidates.is_ruled_out[i]).colour
        dash = "dot" if candidates.is_ruled_out[i] else "solid"
        panel.line([0, 1], [top, middle_or_better], colour, 2, dash)
        panel.label((1, label_heights[i]), name, INK, "right", 12, gap=3)
    return panel


def _describe(candidates: Candidates, found: Optimal) -> str:
    optimal = [candidates.names[i] for i in np.flatnonzero(found.is_optimal)]
    ruled_out = [candidates.names[i] for i in np.flatnonzero(candidates.is_ruled_out)]
    sentence = f"With the middle level at {show(found.middle)}, the best is {listed(optimal)}."
    if ruled_out:
        sentence += f" The order alone rules out {listed(ruled_out)}."
    return sentence
