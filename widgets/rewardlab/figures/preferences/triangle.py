"""The probability triangle: every lottery over three outcomes is a point.

Across is the probability of the worst outcome, and up is that of the best. The middle outcome has the rest.
"""

from collections.abc import Mapping, Sequence
from fractions import Fraction
from typing import TypeAlias

from rewardlab.explorer.controls import Choice, Mixture
from rewardlab.explorer.core import Explorer, explore
from rewardlab.explorer.drawing import Panel, axis, figure
from rewardlab.explorer.frames import Figure
from rewardlab.explorer.theme import BLUE, GREEN, GREY, INK, ORANGE
from rewardlab.preferences.lotteries import Compare, History, Lottery, spell_history
from rewardlab.preferences.notation import lottery
from rewardlab.preferences.utilities import Utility
from rewardlab.worlds.small_taxi import driver

Outcomes: TypeAlias = tuple[History, History, History]

VERDICTS = {
    1: ("better", BLUE, "triangle-up", 12),
    0: ("equal", GREEN, "circle", 10),
    -1: ("worse", ORANGE, "triangle-down", 12),
    None: ("incomparable", GREY, "circle", 6),
}


def point(a: Lottery, outcomes: Outcomes) -> tuple[Fraction, Fraction]:
    best, _, worst = outcomes
    return a.get(worst, Fraction(0)), a.get(best, Fraction(0))


def empty_triangle(outcomes: Outcomes) -> Panel:
    best, _, worst = map(spell_history, outcomes)
    ticks = {"showgrid": False, "showline": False, "tickvals": [0, 0.2, 0.4, 0.6, 0.8, 1]}
    x, y = (axis(f"probability of {name}", -0.04, 1.04, **ticks) for name in (worst, best))
    panel = Panel(x=x, y=y, square=True)
    panel.path([(0, 0), (1, 0), (0, 1), (0, 0)], GREY, 1)
    return panel


def triangle(
    preferences: Mapping[str, Compare | Utility] | Compare | Utility | None = None,
    outcomes: Sequence[str] = ("fare", "wait fare", "dent fare"),
) -> Explorer:
    """Pick a lottery over three histories, best first, and see how a preference ranks every other against it.

    `preferences` is one `compare` function or utility, or several by name.
    """
    preferences = driver().compare if preferences is None else preferences
    given = preferences if isinstance(preferences, Mapping) else {"": preferences}
    named = {name: each.compare if isinstance(each, Utility) else each for name, each in given.items()}
    corners = tuple(history for text in outcomes for history in lottery(text))
    if len(outcomes) != 3 or len(corners) != 3 or len(set(corners)) != 3:
        raise ValueError(f"A triangle needs three different histories, best first, not {outcomes!r}.")
    fine = Mixture(outcomes, step=0.05)
    grid = [Lottery(zip(corners, fine.value_at(position), strict=True)) for position in fine.positions()]

    def draw(weights: tuple[Fraction, ...], compare: Compare) -> tuple[Figure, str]:
        chosen = Lottery(zip(corners, weights, strict=True))
        answers = [(point(other, corners), compare(other, chosen)) for other in grid if other != chosen]
        panel, counts = empty_triangle(corners), []
        for row, (answer, (word, colour, symbol, size)) in enumerate(VERDICTS.items()):
            points = [at for at, given in answers if given == answer]
            panel.dots([x for x, _ in points], [y for _, y in points], colour, size, symbol, name=word)
            panel.dots([0.62], [0.98 - 0.08 * row], colour, size, symbol)
            panel.label((0.62, 0.98 - 0.08 * row), word, side="right", gap=9)
            counts.append(f"{len(points)} {word}")
        x, y = point(chosen, corners)
        panel.dots([x, 0.62], [y, 0.66], INK, [20, 15], "star")
        panel.label((0.62, 0.66), "your lottery", side="right", gap=9)
        sentence = f"Compared with {chosen}, the other lotteries are: {', '.join(counts)}."
        return figure(panel, height=330, narrow=[270]), sentence

    return explore(
        draw,
        compare=Choice(named, label="Preference"),
        weights=Mixture(outcomes, value=(0.3, 0.5, 0.2), label="Your lottery"),
    )
