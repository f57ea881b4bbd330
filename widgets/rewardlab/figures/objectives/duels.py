"""A mixture of three policies in duels with each of them, and a learner that finds the unbeaten one from samples."""

from collections.abc import Iterable
from fractions import Fraction
from itertools import permutations
from math import lcm
from typing import Any

import numpy as np

from rewardlab.arithmetic import show
from rewardlab.explorer.controls import Mixture, Slider
from rewardlab.explorer.core import Explorer, explore
from rewardlab.explorer.drawing import Panel, axis, blank, figure
from rewardlab.explorer.frames import Figure
from rewardlab.explorer.theme import BLUE, GREEN, GREY, INK, ORANGE
from rewardlab.figures.shared.layout import listed
from rewardlab.figures.shared.strips import percent
from rewardlab.objectives.duelling import Duels, duels
from rewardlab.worlds.counterexamples import three_ranks

CORNERS = np.array([[0.5, 0.866], [1, 0], [0, 0]])


def _three(contest: Duels | None) -> Duels:
    contest = contest or duels(
        three_ranks(), {str(name): {"here": name} for name in three_ranks().world.available("here")}, steps=1
    )
    if len(contest.names) != 3:
        raise ValueError(f"This figure needs three policies, not {len(contest.names)}.")
    return contest


def _place(weights: Iterable[Any]) -> Any:
    return np.array(list(weights), dtype=float) @ CORNERS


def _simplex(contest: Duels) -> Panel:
    """The mixtures, with an arrow from each winner to the policy that it beats."""
    panel = Panel(x=blank(-0.25, 1.25), y=blank(-0.17, 1.02), square=True)
    panel.area(CORNERS, GREY, 0.08)
    for i, j in permutations(range(3), 2):
        if (margin := contest.margins[i][j]) > 0:
            panel.arrow(CORNERS[i], CORNERS[j], GREY, 1.5, gap=8)
            middle = (CORNERS[i] + CORNERS[j]) / 2
            panel.label(
                middle,
                f"by {show(margin, 2)}",
                GREY,
                "below" if middle[1] == 0 else "left" if middle[0] < 0.5 else "right",
                12,
            )
    panel.points(CORNERS, INK, 8)
    for name, corner, side in zip(contest.names, CORNERS, ("above", "below", "below"), strict=True):
        panel.label(corner, name, side=side)
    return panel


def duel_mixture(contest: Duels | None = None) -> Explorer:
    """Mix the three policies of `rl.duels(...)`, and see the mixture's margin over each."""
    contest = _three(contest)
    units = lcm(*(weight.denominator for weight in contest.optimal_mixture.values()))
    size = float(max(map(max, contest.margins))) * 1.25 or 1

    def draw(weights: tuple[Fraction, ...]) -> tuple[Figure, str]:
        margins, plane = contest.against(weights), _simplex(contest)
        victors = [name for name, margin in margins.items() if margin < 0]
        plane.points([_place(weights)], ORANGE if victors else GREEN, 22, "star")
        bars = Panel(
            "The mixture's margin over",
            x=axis(type="category"),
            y=axis("", -size, size, zeroline=True, zerolinecolor=GREY),
        )
        bars.bars(margins, margins.values(), [ORANGE if m < 0 else BLUE for m in margins.values()], name="margin")
        finding = (
            f"loses to {listed(victors)}, by as much as {show(-min(margins.values()), 3)}"
            if victors
            else "loses to nobody"
        )
        return figure(
            plane, bars, height=230, widths=(1.3, 1), narrow=(210, 130)
        ), f"The mixture ({', '.join(map(str, weights))}) {finding}."

    step = Fraction(1, units * -(-12 // units) if units <= 30 else 20)
    return explore(draw, weights=Mixture(contest.names, step, value=(1, 0, 0), label="Chance of following each policy"))


def duelling_bandit(contest: Duels | None = None, seed: int = 0) -> Explorer:
    """The average mixture played by a learner that sees only who won each sampled duel."""
    contest = _three(contest)
    path = contest.bandit(30_000, seed)

    def draw(rounds: int) -> tuple[Figure, str]:
        plane = _simplex(contest)
        plane.points([_place(contest.optimal_mixture.values())], GREEN, 20, "star")
        plane.path((path[np.unique(np.geomspace(1, rounds, 80).astype(int)) - 1] @ CORNERS).round(3), BLUE, 1.5)
        plane.points([_place(path[rounds - 1])], BLUE, 12)
        worst = -float(min(contest.against(path[rounds - 1]).values()))
        shares = listed(percent(round(float(p), 2)) for p in path[rounds - 1])
        return figure(
            plane, height=260
        ), f"After {rounds:,} duels the average mixture is {shares}, and it can be beaten by {show(worst, 3)}."

    return explore(draw, rounds=Slider([10, 30, 100, 300, 1_000, 3_000, 10_000, 30_000], label="Duels"))
