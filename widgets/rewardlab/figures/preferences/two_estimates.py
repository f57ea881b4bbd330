"""Two ways to measure a discount with the same number of questions: by a ratio of utilities, and by Axiom 5."""

from fractions import Fraction

from rewardlab.arithmetic import Number, exact, rounded_outward, show
from rewardlab.explorer.controls import Slider
from rewardlab.explorer.core import Explorer, explore
from rewardlab.explorer.drawing import Panel, axis, blank, figure
from rewardlab.explorer.frames import Figure
from rewardlab.explorer.theme import BLUE, GREEN, INK, ORANGE
from rewardlab.preferences.elicitation import elicit
from rewardlab.preferences.utilities import MarkovUtility

CELLS = 2**10


def two_estimates(discount: Number = 0.9) -> Explorer:
    """The range of discounts that ten bisections leave, for a transition with this `discount` and a shrinking
    reward.
    """
    gamma = exact(discount)

    def cell(value: Fraction) -> tuple[Fraction, Fraction]:
        """Where ten bisections of [0, 1] leave a number."""
        return Fraction(int(value * CELLS), CELLS), Fraction(int(value * CELLS) + 1, CELLS)

    def draw(reward: float) -> tuple[Figure, str]:
        u = MarkovUtility({"best": 1, "t": reward}, gamma)
        once, twice = cell(u("t")), cell(u("t t"))
        ratio = twice[0] / once[1] - 1, twice[1] / once[0] - 1 if once[0] else Fraction(10**6)
        weighed = elicit(u.compare, u.transitions, Fraction(1, CELLS)).utility.discount["t"]

        panel = Panel(x=axis("discounts that fit the answers", -1.1, 2.1, showgrid=False), y=blank(0, 2.3))
        panel.box((0, 1), (0, 2.3), INK, 0.05)
        rows = [("by the ratio u(t·t)/u(t) − 1", ratio, ORANGE, 1.2), ("by the scales", cell(weighed), BLUE, 0.2)]
        for name, (low, high), colour, y in rows:
            panel.box((low - Fraction(1, 150), min(high, Fraction(3)) + Fraction(1, 150)), (y, y + 0.45), colour, 0.85)
            panel.label((-1.1, y + 0.45), name, side="above right", gap=2)
        panel.line([gamma, gamma], [0, 2], GREEN, 1.5, "dot")
        panel.label((gamma, 2), "true", side="above", gap=0)
        least, most = (show(end, 3) for end in rounded_outward(*ratio, 3))
        span = f"from {least} to {most}" if once[0] else f"anywhere above {least}"
        sentence = (
            f"With a reward of {show(reward)}, the ratio puts the discount {span}. The scales give {show(weighed, 3)}."
        )
        return figure(panel, height=150), sentence

    return explore(draw, reward=Slider([0.5, 0.2, 0.1, 0.05, 0.02, 0.01, 0.005, 0.002, 0.001, 0], label="The reward"))
