"""Two ways to measure a discount with the same number of questions: by a ratio of utilities, and by Axiom 5."""

import math
from fractions import Fraction
from typing import NamedTuple

from rewardlab.arithmetic import Number, exact, in_unit_interval, rounded_outward, show
from rewardlab.explorer.controls import Slider
from rewardlab.explorer.core import Explorer, explore
from rewardlab.explorer.drawing import Panel, axis, blank, figure
from rewardlab.explorer.frames import Figure
from rewardlab.explorer.theme import BLUE, GREEN, INK, ORANGE
from rewardlab.preferences.elicitation import elicit
from rewardlab.preferences.ranking import Interval
from rewardlab.preferences.utilities import MarkovUtility

RESOLUTION = Fraction(1, 2**10)
"""The width of the interval that is left after ten bisections of [0, 1]."""

OFF_THE_PICTURE = Fraction(3)
"""A range that goes further than this is drawn only to here, which is past the end of the axis."""

BAR_MARGIN = Fraction(1, 150)
"""Each range is drawn this much longer at both ends, so that a very narrow one can still be seen."""


def two_estimates(discount: Number = 0.9) -> Explorer:
    """Measure a discount in two ways, and watch one of them fail as the transition's reward shrinks.

    One way measures u(t) and u(t·t), and takes γ(t) = u(t·t) / u(t) − 1. Its error grows as u(t) nears 0. The other way
    bisects on the guess in Axiom 5, and does not depend on the reward. Every measurement gets ten bisections.

    Parameters
    ----------
    discount : number in [0, 1], default 0.9
        The true discount γ(t).

    Returns
    -------
    Explorer
        Its control is the transition's `reward`, where the best transition has a reward of 1.

    Raises
    ------
    ValueError
        If `discount` is outside [0, 1].

    Examples
    --------
    >>> two_estimates("3/4").frame(reward=0.01).sentence
    'With a reward of 0.01, the ratio puts the discount from 0.545 to 0.800. The scales give 0.750.'
    """
    true_discount = in_unit_interval(discount, "The discount")

    def draw(reward: float) -> tuple[Figure, str]:
        estimates = find_estimates(exact(reward), true_discount)
        return _draw(estimates), _sentence(estimates)

    return explore(draw, reward=Slider([0.5, 0.2, 0.1, 0.05, 0.02, 0.01, 0.005, 0.002, 0.001, 0], label="The reward"))


class Estimates(NamedTuple):
    """What the two methods find out about a transition's discount.

    Attributes
    ----------
    reward, discount : Fraction
        The truth.
    ratio_low : Fraction
        The least discount that fits the measurements of u(t) and u(t·t).
    ratio_high : Fraction or None
        The greatest. It is None if u(t) might be 0, since there is then no limit.
    by_axiom_5 : Fraction
        The estimate from bisecting on the guess in Axiom 5.
    """

    reward: Fraction
    discount: Fraction
    ratio_low: Fraction
    ratio_high: Fraction | None
    by_axiom_5: Fraction


def find_estimates(reward: Fraction, discount: Fraction) -> Estimates:
    """Measure, in both ways, the discount of a transition t with this `reward` and `discount`."""
    u = MarkovUtility({"best": 1, "t": reward}, discount)
    once = _after_bisection(u("t"))
    twice = _after_bisection(u("t t"))
    ratio_low = twice.low / once.high - 1
    ratio_high = twice.high / once.low - 1 if once.low > 0 else None
    elicited = elicit(u.compare, u.transitions, RESOLUTION)
    return Estimates(reward, discount, ratio_low, ratio_high, by_axiom_5=elicited.utility.discount["t"])


def _after_bisection(value: Fraction) -> Interval:
    """The interval in which ten bisections of [0, 1] leave a number."""
    low = math.floor(value / RESOLUTION) * RESOLUTION
    return Interval(low, low + RESOLUTION)


def _draw(estimates: Estimates) -> Figure:
    panel = Panel(x=axis("discounts that fit the answers", -1.1, 2.1, showgrid=False), y=blank(0, 2.3))
    panel.box((0, 1), (0, 2.3), INK, 0.05)  # the discounts that are allowed

    def draw_range(name: str, interval: Interval, colour: str, bottom: float) -> None:
        top = bottom + 0.45
        panel.box((interval.low - BAR_MARGIN, interval.high + BAR_MARGIN), (bottom, top), colour, 0.85)
        panel.label((-1.1, top), name, side="above right", gap=2)

    high = OFF_THE_PICTURE if estimates.ratio_high is None else min(estimates.ratio_high, OFF_THE_PICTURE)
    draw_range("by the ratio u(t·t)/u(t) − 1", Interval(estimates.ratio_low, high), ORANGE, bottom=1.2)
    draw_range("by the scales", _after_bisection(estimates.by_axiom_5), BLUE, bottom=0.2)
    panel.line([estimates.discount, estimates.discount], [0, 2], GREEN, 1.5, "dot")
    panel.label((estimates.discount, 2), "true", side="above", gap=0)
    return figure(panel, height=150)


def _sentence(estimates: Estimates) -> str:
    if estimates.ratio_high is None:
        low, _ = rounded_outward(estimates.ratio_low, estimates.ratio_low, 3)
        where = f"anywhere above {show(low, 3)}"
    else:
        low, high = rounded_outward(estimates.ratio_low, estimates.ratio_high, 3)
        where = f"from {show(low, 3)} to {show(high, 3)}"
    return (
        f"With a reward of {show(estimates.reward)}, the ratio puts the discount {where}. "
        f"The scales give {show(estimates.by_axiom_5, 3)}."
    )
