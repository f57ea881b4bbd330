"""Comparisons switched on and off, against the constant discounts that fit them; and a box to type them in."""

from fractions import Fraction
from itertools import groupby

from rewardlab.arithmetic import Number, show
from rewardlab.explorer.controls import Choice
from rewardlab.explorer.core import Explorer, explore
from rewardlab.explorer.drawing import Panel, axis, blank, figure
from rewardlab.explorer.frames import Figure
from rewardlab.explorer.theme import BLUE, GREY, ORANGE
from rewardlab.explorer.typed import Typed
from rewardlab.figures.shared.layout import listed
from rewardlab.preferences.comparisons import read_comparisons, transitions_in
from rewardlab.preferences.diagnosis.linear import reward_rows
from rewardlab.preferences.diagnosis.verdicts import diagnose
from rewardlab.preferences.inequalities import exact_decision

MAX_LINES, STEPS = 6, 40
HOLE = """fare > ()
wait ~ ()
16/19 wait wait fare + 3/19 fare > 16/19 wait fare + 3/19 ()
wait fare > 0.1 fare + 0.9 ()"""
ALLAIS = """# Allais
sure > 0.33 more + 0.66 sure + 0.01 ()
0.33 more + 0.67 () > 0.34 sure + 0.66 ()"""


def discount_strip(text: str = HOLE, on: int = 2) -> Explorer:
    """Which of the discounts 0, 1/40, …, 1 fit the chosen lines of `text`, each decided exactly.

    The first `on` start on.
    """
    lines = read_comparisons(text)
    if len(lines) > MAX_LINES:
        raise ValueError(
            f"The strip has switches for {MAX_LINES} comparisons, not {len(lines)}. Use rl.diagnose for more."
        )
    gammas = [Fraction(k, STEPS) for k in range(STEPS + 1)]
    rows = [reward_rows(lines, dict.fromkeys(transitions_in(lines), gamma)) for gamma in gammas]

    def draw(**switches: bool) -> tuple[Figure, str]:
        chosen = [i for i, c in enumerate(lines) if switches[f"line{c.line}"]]
        fits = [exact_decision([at[i] for i in chosen]).multipliers is None for at in rows]
        listing = Panel(x=blank(0, 1), y=blank(-len(lines) - 0.3, 0))
        for i, c in enumerate(lines):
            written = f"{c.line}.  {c}" if len(str(c)) < 44 else f"{c.line}.  {c.left}\n      {c.relation} {c.right}"
            listing.label(
                (0, -i - 0.6), written, BLUE if i in chosen else GREY, "right", gap=0, opacity=1 if i in chosen else 0.6
            )
        panel = Panel(x=axis("constant discount γ", -0.02, 1.02, showgrid=False), y=blank(0, 1))
        runs = [
            (fit, [g for g, _ in run]) for fit, run in groupby(zip(gammas, fits, strict=True), lambda pair: pair[1])
        ]
        for fit, run in runs:
            panel.box(
                (run[0] - Fraction(1, 2 * STEPS), run[-1] + Fraction(1, 2 * STEPS)),
                (0, 1),
                BLUE if fit else ORANGE,
                0.55 if fit else 0.15,
            )
            words = ("fits" if fit else "no reward") * (len(run) > 5)
            panel.words(
                [(run[0] + run[-1]) / 2],
                [0.5],
                [words],
                hover=[f"{show(run[0])} to {show(run[-1])}: {'fits' if fit else 'no reward'}"],
            )
        spans = [show(run[0]) + (f" to {show(run[-1])}" if len(run) > 1 else "") for fit, run in runs if fit]
        found = f"a reward fits at {listed(spans)}" if spans else "none was found to fit, though one between them might"
        sentence = f"With {len(chosen)} of the {len(lines)} lines on, and trying {STEPS + 1} discounts, {found}."
        return figure(listing, panel, stacked=True, narrow=(34 * len(lines), 50)), sentence

    switches = {
        f"line{c.line}": Choice({"off": False, "on": True}, value=i < on, label=f"Line {c.line}")
        for i, c in enumerate(lines)
    }
    return explore(draw, presets=None, **switches)


def diagnosis_box(text: str = ALLAIS, discount: Number = "transition") -> Typed:
    """A text box for `rl.diagnose`."""
    return Typed(lambda typed: repr(diagnose(typed, discount)), text, "Comparisons")
