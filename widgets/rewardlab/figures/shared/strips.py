"""A lottery drawn as a strip, in which each history takes a length equal to its probability."""

from collections.abc import Mapping
from fractions import Fraction
from itertools import accumulate, pairwise

from rewardlab.explorer.drawing import Panel, Point
from rewardlab.explorer.theme import INK, PAPER
from rewardlab.figures.shared.words import percent
from rewardlab.preferences.lotteries import History, Lottery, spell_history

OPACITY = 0.32
"""How strongly a history's colour fills its part of the strip."""


def strip(
    panel: Panel,
    lottery: Lottery,
    x: Point,
    y: Point,
    colours: Mapping[History, str],
    letters: int = 36,
    name: str = "lottery",
) -> None:
    """Fill the box `x` by `y`, in the order of `colours`.

    The box has room for two lines of about `letters` characters. `name` heads the lottery's table.
    """
    histories = [history for history in colours if history in lottery]
    lengths = [float(lottery[history]) * (x[1] - x[0]) for history in histories]
    edges = list(accumulate(lengths, initial=x[0]))
    for history, span in zip(histories, pairwise(edges), strict=True):
        panel.box(span, y, colours[history], OPACITY)
    for edge in edges[1:]:
        panel.line([edge, edge], y, PAPER, 2)

    middles = [(left + right) / 2 for left, right in pairwise(edges)]
    height = (y[0] + y[1]) / 2
    captions = [_caption(history, lottery[history], letters) for history in histories]
    hover = [f"{spell_history(history)}, with probability {percent(lottery[history])}" for history in histories]
    panel.words(middles, [height] * len(histories), captions, INK, 12, name=name, hover=hover)


def _caption(history: History, probability: Fraction, letters: int) -> str:
    """The history and its probability, each on a line of its own if it fits."""
    lines = [spell_history(history), percent(probability)]
    return "\n".join(line for line in lines if len(line) <= probability * letters)
