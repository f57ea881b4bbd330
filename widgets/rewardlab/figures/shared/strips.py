"""A lottery drawn as a strip, in which each history takes a length equal to its probability."""

from collections.abc import Mapping
from itertools import accumulate, pairwise

from rewardlab.arithmetic import Number, exact, show
from rewardlab.explorer.drawing import Panel, Point
from rewardlab.explorer.theme import INK, PAPER
from rewardlab.preferences.lotteries import History, Lottery, spell_history


def percent(p: Number) -> str:
    """A probability as a percentage, to one decimal place unless it is whole."""
    hundredths = 100 * exact(p)
    return f"{show(hundredths, None if hundredths.denominator == 1 else 1)}%"


def strip(
    panel: Panel, lottery: Lottery, x: Point, y: Point, colours: Mapping[History, str], letters: int = 36
) -> None:
    """Fill the box `x` by `y`, in the order of `colours`. It has room for two lines of about `letters` characters."""
    parts = [(spell_history(h), lottery[h], colours[h]) for h in colours if h in lottery]
    edges = list(accumulate((float(p) * (x[1] - x[0]) for _, p, _ in parts), initial=x[0]))
    for ends, (*_, colour) in zip(pairwise(edges), parts, strict=True):
        panel.box(ends, y, colour, 0.32)
    for edge in edges[1:]:
        panel.line([edge, edge], y, PAPER, 2)
    panel.words(
        [(left + right) / 2 for left, right in pairwise(edges)],
        [(y[0] + y[1]) / 2] * len(parts),
        ["\n".join(w for w in (name, percent(p)) if len(w) <= p * letters) for name, p, _ in parts],
        INK,
        12,
        hover=[f"{name}: {percent(p)}" for name, p, _ in parts],
    )
