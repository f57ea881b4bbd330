"""A mixture of three policies in duels with each of them, and a learner that finds the unbeaten one from samples."""

import math
from collections.abc import Iterable, Sequence
from fractions import Fraction
from itertools import permutations
from typing import NamedTuple

import numpy as np

from rewardlab.arithmetic import show
from rewardlab.explorer.controls import Mixture, Slider
from rewardlab.explorer.core import Explorer, explore
from rewardlab.explorer.drawing import Panel, axis, blank, figure
from rewardlab.explorer.frames import Figure
from rewardlab.explorer.theme import BLUE, GREEN, GREY, INK, ORANGE
from rewardlab.figures.shared.words import listed, percent
from rewardlab.objectives.duelling import Duels, duels
from rewardlab.tasks.dynamics import Floats
from rewardlab.worlds.counterexamples import three_ranks

CORNERS = np.array([[0.5, 0.866], [1, 0], [0, 0]])
"""Where the three policies are drawn: at the corners of an equilateral triangle."""

ROUNDS = [10, 30, 100, 300, 1_000, 3_000, 10_000, 30_000]
"""The numbers of duels after which the reader can look at the learner."""

MIN_DIVISIONS = 12
"""The fewest parts into which the mixture's control divides 1, so that the reader can see the margins change."""

MAX_DIVISIONS = 30
"""The most parts into which it divides 1. The number of frames to record grows with the square of this."""

DEFAULT_DIVISIONS = 20
"""The number of parts when the unbeaten mixture is too fine to be set exactly."""

PATH_POINTS = 80
"""The most points of the learner's path that are drawn, which keeps a recording small."""


def duel_mixture(contest: Duels | None = None) -> Explorer:
    """Mix three policies, and see the mixture's margin over each of them.

    The margin of policy i over policy j, M(i, j), is the chance that i wins their duel less the chance that j does.
    A mixture with the weights p has the margin Σᵢ p(i) M(i, j) over policy j.

    Parameters
    ----------
    contest : Duels, optional
        What `rl.duels` gives for three policies. By default, the book's three taxi ranks.

    Returns
    -------
    Explorer
        With the control `weights`.

    Raises
    ------
    ValueError
        If the contest does not have three policies.

    Examples
    --------
    >>> duel_mixture().frame(weights=("1/7", "3/7", "3/7")).sentence
    'The mixture (1/7, 3/7, 3/7) loses to nobody.'
    """
    contest = _contest_of_three(contest)

    def draw(weights: tuple[Fraction, ...]) -> tuple[Figure, str]:
        found = find_margins(contest, weights)
        return _draw_margins(contest, found), _describe_margins(found)

    label = "Chance of following each policy"
    return explore(draw, weights=Mixture(contest.names, _mixture_step(contest), value=(1, 0, 0), label=label))


class Margins(NamedTuple):
    """How one mixture does in duels.

    Attributes
    ----------
    weights : tuple of Fraction
        The chance of following each policy.
    over : dict
        The mixture's margin over each policy, by name.
    loses_to : list of str
        The policies over which that margin is negative.
    exploitability : Fraction
        The largest margin that any policy has over the mixture.
    """

    weights: tuple[Fraction, ...]
    over: dict[str, Fraction]
    loses_to: list[str]
    exploitability: Fraction


def find_margins(contest: Duels, weights: Sequence[Fraction]) -> Margins:
    """The margins of the mixture with these `weights`."""
    over = contest.against(weights)
    loses_to = [name for name, margin in over.items() if margin < 0]
    return Margins(tuple(weights), over, loses_to, exploitability=-min(over.values()))


def _draw_margins(contest: Duels, found: Margins) -> Figure:
    triangle = _triangle(contest)
    triangle.points([_position(found.weights)], ORANGE if found.loses_to else GREEN, 22, "star")

    largest_margin = float(max(max(row) for row in contest.margins))
    limit = 1.25 * largest_margin if largest_margin > 0 else 1
    bars = Panel(
        "The mixture's margin over",
        x=axis(type="category"),
        y=axis("", -limit, limit, zeroline=True, zerolinecolor=GREY),
    )
    colours = [ORANGE if name in found.loses_to else BLUE for name in found.over]
    bars.bars(found.over.keys(), found.over.values(), colours, name="margin")
    return figure(triangle, bars, height=230, widths=(1.3, 1), narrow=(210, 130))


def _describe_margins(found: Margins) -> str:
    weights = ", ".join(str(weight) for weight in found.weights)
    if not found.loses_to:
        return f"The mixture ({weights}) loses to nobody."
    return f"The mixture ({weights}) loses to {listed(found.loses_to)}, by as much as {show(found.exploitability, 3)}."


def _mixture_step(contest: Duels) -> Fraction:
    """A step for the control that lets the reader set the unbeaten mixture exactly, unless that is too fine."""
    denominator = math.lcm(*(weight.denominator for weight in contest.optimal_mixture.values()))
    if denominator > MAX_DIVISIONS:
        return Fraction(1, DEFAULT_DIVISIONS)
    return Fraction(1, denominator * math.ceil(MIN_DIVISIONS / denominator))


def duelling_bandit(contest: Duels | None = None, seed: int = 0) -> Explorer:
    """Follow a learner that sees only who won each sampled duel.

    The figure shows the average of the mixtures that the learner has played, (p₁ + … + pₙ) / n. The sentence gives the
    largest margin that any policy has over that average, which is 0 for the unbeaten mixture.

    Parameters
    ----------
    contest : Duels, optional
        What `rl.duels` gives for three policies. By default, the book's three taxi ranks.
    seed : int, default 0
        The seed of the sampled duels.

    Returns
    -------
    Explorer
        With the control `rounds`.

    Raises
    ------
    ValueError
        If the contest does not have three policies.

    Examples
    --------
    >>> duelling_bandit().frame(rounds=30_000).sentence
    'After 30,000 duels the average mixture is 16%, 32% and 52%, and it can be beaten by 0.019.'
    """
    contest = _contest_of_three(contest)
    averages = contest.bandit(max(ROUNDS), seed)

    def draw(rounds: int) -> tuple[Figure, str]:
        found = find_progress(contest, averages, rounds)
        return _draw_progress(contest, found), _describe_progress(found)

    return explore(draw, rounds=Slider(ROUNDS, label="Duels"))


class Progress(NamedTuple):
    """How near the learner has come to the unbeaten mixture.

    Attributes
    ----------
    averages : array of shape (rounds, policies)
        The average mixture after each round so far.
    exploitability : float
        The largest margin that any policy has over the last of them.
    """

    averages: Floats
    exploitability: float


def find_progress(contest: Duels, averages: Floats, rounds: int) -> Progress:
    """The progress after some `rounds` of a run, whose `averages` come from `contest.bandit`."""
    so_far = averages[:rounds]
    margins = contest.against(so_far[-1])
    return Progress(so_far, exploitability=-float(min(margins.values())))


def _draw_progress(contest: Duels, found: Progress) -> Figure:
    # The average moves less and less, so the rounds that are drawn get further and further apart.
    drawn_rounds = np.unique(np.geomspace(1, len(found.averages), PATH_POINTS).astype(int))
    path = found.averages[drawn_rounds - 1] @ CORNERS

    triangle = _triangle(contest)
    triangle.points([_position(contest.optimal_mixture.values())], GREEN, 20, "star")
    triangle.path(path.round(3), BLUE, 1.5)
    triangle.points([_position(found.averages[-1])], BLUE, 12)
    return figure(triangle, height=260)


def _describe_progress(found: Progress) -> str:
    shares = listed(percent(round(float(weight), 2)) for weight in found.averages[-1])
    return (
        f"After {len(found.averages):,} duels the average mixture is {shares}, "
        f"and it can be beaten by {show(found.exploitability, 3)}."
    )


def _contest_of_three(contest: Duels | None) -> Duels:
    """The reader's contest, checked, or else the book's."""
    if contest is None:
        task = three_ranks()
        policies = {str(rank): {"here": rank} for rank in task.world.available("here")}
        return duels(task, policies, steps=1)
    if len(contest.names) != 3:
        raise ValueError(f"This figure needs three policies, not {len(contest.names)}.")
    return contest


def _position(weights: Iterable[Fraction | float]) -> Floats:
    """Where a mixture lies in the triangle."""
    return np.asarray(np.array(list(weights), dtype=float) @ CORNERS)


def _triangle(contest: Duels) -> Panel:
    """The triangle of all mixtures, with an arrow from each winner to the policy that it beats."""
    panel = Panel(x=blank(-0.25, 1.25), y=blank(-0.17, 1.02), square=True)
    panel.area(CORNERS, GREY, 0.08)
    for winner, loser in permutations(range(3), 2):
        margin = contest.margins[winner][loser]
        if margin > 0:
            midpoint = (CORNERS[winner] + CORNERS[loser]) / 2
            panel.arrow(CORNERS[winner], CORNERS[loser], GREY, 1.5, gap=8)
            panel.label(midpoint, f"by {show(margin, 2)}", GREY, _outer_side(midpoint), 12)
    panel.points(CORNERS, INK, 8)
    for name, corner, side in zip(contest.names, CORNERS, ("above", "below", "below"), strict=True):
        panel.label(corner, name, side=side)
    return panel


def _outer_side(midpoint: Floats) -> str:
    """The side of an edge's midpoint that is outside the triangle."""
    x, y = midpoint
    if y == 0:
        return "below"
    return "left" if x < 0.5 else "right"
