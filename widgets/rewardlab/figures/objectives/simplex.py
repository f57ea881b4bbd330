"""The triangle of all mixtures of three policies, with the duels between the policies along its sides."""

from collections.abc import Iterable
from fractions import Fraction
from itertools import combinations

import numpy as np

from rewardlab.explorer.drawing import Panel, blank
from rewardlab.explorer.theme import GREY, INK, tint
from rewardlab.figures.objectives.names import wrapped
from rewardlab.figures.shared.words import short
from rewardlab.objectives.duelling import Duels, duels
from rewardlab.tasks.dynamics import Floats
from rewardlab.worlds.counterexamples import three_ranks

CORNERS = np.array([[0.5, 0.866], [1, 0], [0, 0]])
"""Where the three policies are drawn: at the corners of an equilateral triangle."""

CORNER_LETTERS = 11
"""The most letters on one line of the name at a corner."""

OUTER_SIDES = {(0, 1): "right", (0, 2): "left", (1, 2): "below"}
"""For each pair of corners, the side of their edge that is outside the triangle."""


def contest_of_three(contest: Duels | None) -> Duels:
    """The reader's contest, checked, or else the book's."""
    if contest is None:
        task = three_ranks()
        policies = {str(rank): {"here": rank} for rank in task.world.available("here")}
        return duels(task, policies, steps=1)
    if len(contest.names) != 3:
        raise ValueError(f"This figure needs three policies, not {len(contest.names)}.")
    return contest


def place(weights: Iterable[Fraction | float]) -> Floats:
    """Where a mixture lies in the triangle, to the nearest pixel or better."""
    return np.asarray((np.array(list(weights), dtype=float) @ CORNERS).round(3))


def triangle(contest: Duels) -> Panel:
    """The triangle of all mixtures, with an arrow from each policy to any that it beats."""
    names = [wrapped(name, CORNER_LETTERS) for name in contest.names]
    room = 0.29 if any("\n" in name for name in names) else 0.17
    panel = Panel("All mixtures", x=blank(-0.24, 1.24), y=blank(-room, 0.866 + room), square=True)
    panel.area(CORNERS, GREY, 0.15)
    panel.key("nearer a corner, more of that policy", "area", tint(GREY, 0.15))

    for i, j in combinations(range(3), 2):
        margin = contest.margins[i][j]
        if margin == 0:
            words = "tie"
        else:
            winner, loser = (i, j) if margin > 0 else (j, i)
            panel.arrow(CORNERS[winner], CORNERS[loser], GREY, 1.5, gap=9)
            panel.key("beats, by this margin", "arrow", GREY)
            words = short(float(abs(margin)), 3)
        panel.label((CORNERS[i] + CORNERS[j]) / 2, words, GREY, OUTER_SIDES[i, j], 12, gap=10)

    panel.points(CORNERS, INK, 7)
    for name, corner, side in zip(names, CORNERS, ("above", "below", "below"), strict=True):
        panel.label(corner, name, side=side, gap=11)
    return panel
