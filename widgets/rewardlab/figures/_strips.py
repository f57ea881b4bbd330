"""A lottery drawn as a strip, in which each history takes a length equal to its probability."""

from collections.abc import Mapping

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
    left, middle = x[0], (y[0] + y[1]) / 2
    for history in (h for h in colours if h in lottery):
        p, name = lottery[history], spell_history(history)
        right = left + float(p) * (x[1] - x[0])
        panel.box((left, right), y, colours[history], 0.32)
        panel.line([right, right], y, PAPER, 2)
        fitting = "\n".join(words for words in (name, percent(p)) if len(words) <= p * letters)
        panel.words([(left + right) / 2], [middle], [fitting], INK, 12, hover=[f"{name}: {percent(p)}"])
        left = right
