"""Comparisons switched on and off, against the constant discounts that fit them; and a box to type them in."""

from collections.abc import Mapping, Sequence
from fractions import Fraction
from itertools import groupby
from typing import NamedTuple

from rewardlab.arithmetic import Number, show
from rewardlab.explorer.controls import Choice
from rewardlab.explorer.core import Explorer, explore
from rewardlab.explorer.drawing import Panel, axis, blank, figure
from rewardlab.explorer.frames import Figure
from rewardlab.explorer.theme import BLUE, GREY, ORANGE
from rewardlab.explorer.typed import Typed
from rewardlab.figures.shared.words import listed
from rewardlab.preferences.comparisons import Comparison, read_comparisons, transitions_in
from rewardlab.preferences.diagnosis.linear import reward_rows
from rewardlab.preferences.diagnosis.verdicts import diagnose
from rewardlab.preferences.inequalities import Row, exact_decision
from rewardlab.preferences.spelling import spelling_note

MAX_LINES = 6
"""Each line has a switch, which doubles the number of frames. More than six switches would also crowd a phone."""

STEPS = 40
"""The strip tries the discounts 0, 1/40, …, 1. Each then has a few pixels of its own, even on a phone."""

LINE_WIDTH = 44
"""A comparison with this many characters would not fit across a phone, so it is written on two lines."""

HOLE = """fare > ()
wait ~ ()
16/19 wait wait fare + 3/19 fare > 16/19 wait fare + 3/19 ()
wait fare > 0.1 fare + 0.9 ()"""

ALLAIS = """# Allais
sure > 0.33 more + 0.66 sure + 0.01 ()
0.33 more + 0.67 () > 0.34 sure + 0.66 ()"""


def discount_strip(text: str = HOLE, on: int = 2) -> Explorer:
    """Switch comparisons on and off, and see which constant discounts fit those that are on.

    For a fixed discount, each comparison is a linear inequality in the rewards. The strip decides exactly whether those
    have a solution, at each of the discounts 0, 1/40, …, 1.

    Parameters
    ----------
    text : str, optional
        Up to six comparisons, one a line, as for `rl.diagnose`. The default ones leave a hole in the strip.
    on : int, default 2
        How many of the first comparisons start switched on.

    Returns
    -------
    Explorer
        It has a control for each comparison, named by its line: `line1`, `line2`, and so on.

    Raises
    ------
    ValueError
        If a line cannot be read, or there are more than six comparisons.

    Examples
    --------
    >>> discount_strip().frame(line3=True).sentence
    'With 3 of the 4 lines on, and trying 41 discounts, a reward fits at 0 to 0.225 and 0.775 to 1.'
    """
    comparisons = read_comparisons(text)
    if len(comparisons) > MAX_LINES:
        raise ValueError(
            f"The strip has switches for {MAX_LINES} comparisons, not {len(comparisons)}. Use rl.diagnose for more."
        )
    inequalities = inequalities_by_discount(comparisons)
    switches = {}
    for index, comparison in enumerate(comparisons):
        switch = Choice({"off": False, "on": True}, value=index < on, label=f"Line {comparison.line}")
        switches[f"line{comparison.line}"] = switch

    def draw(**is_on: bool) -> tuple[Figure, str]:
        chosen = [index for index, name in enumerate(switches) if is_on[name]]
        runs = find_runs(inequalities, chosen)
        panels = [_draw_comparisons(comparisons, chosen), _draw_runs(runs)]
        drawn = figure(*panels, stacked=True, narrow=(34 * len(comparisons), 50))
        return drawn, _sentence(runs, len(chosen), len(comparisons))

    return explore(draw, presets=None, **switches)


class Run(NamedTuple):
    """Neighbouring discounts that all fit, or that all do not.

    Attributes
    ----------
    discounts : list of Fraction
        From low to high.
    fits : bool
        Whether, with each of these discounts, some reward satisfies the chosen comparisons.
    """

    discounts: list[Fraction]
    fits: bool


def inequalities_by_discount(comparisons: Sequence[Comparison]) -> dict[Fraction, list[Row]]:
    """For each discount that is tried, the inequality in the rewards that each comparison makes."""
    transitions = transitions_in(comparisons)
    discounts = [Fraction(step, STEPS) for step in range(STEPS + 1)]
    return {discount: reward_rows(comparisons, dict.fromkeys(transitions, discount)) for discount in discounts}


def find_runs(inequalities: Mapping[Fraction, Sequence[Row]], chosen: Sequence[int]) -> list[Run]:
    """Which discounts fit the comparisons at the positions `chosen`, as runs from 0 to 1."""

    def fits(discount: Fraction) -> bool:
        rows = inequalities[discount]
        refutation = exact_decision([rows[index] for index in chosen]).multipliers
        return refutation is None

    return [Run(list(discounts), verdict) for verdict, discounts in groupby(inequalities, key=fits)]


def _draw_comparisons(comparisons: Sequence[Comparison], chosen: Sequence[int]) -> Panel:
    panel = Panel(x=blank(0, 1), y=blank(-len(comparisons) - 0.3, 0))
    for index, comparison in enumerate(comparisons):
        written = str(comparison)
        if len(written) >= LINE_WIDTH:
            written = f"{comparison.left}\n      {comparison.relation} {comparison.right}"
        colour = BLUE if index in chosen else GREY
        opacity = 1 if index in chosen else 0.6
        panel.label((0, -index - 0.6), f"{comparison.line}.  {written}", colour, side="right", gap=0, opacity=opacity)
    return panel


def _draw_runs(runs: Sequence[Run]) -> Panel:
    panel = Panel(x=axis("constant discount γ", -0.02, 1.02, showgrid=False), y=blank(0, 1))
    half_a_step = Fraction(1, 2 * STEPS)
    for run in runs:
        low = run.discounts[0]
        high = run.discounts[-1]
        colour = BLUE if run.fits else ORANGE
        opacity = 0.55 if run.fits else 0.15
        panel.box((low - half_a_step, high + half_a_step), (0, 1), colour, opacity)

        verdict = "fits" if run.fits else "no reward"
        has_room_for_words = len(run.discounts) > 5
        hover = f"{show(low)} to {show(high)}: {verdict}"
        panel.words([(low + high) / 2], [0.5], [verdict if has_room_for_words else ""], hover=[hover])
    return panel


def _span(run: Run) -> str:
    if len(run.discounts) == 1:
        return show(run.discounts[0])
    return f"{show(run.discounts[0])} to {show(run.discounts[-1])}"


def _sentence(runs: Sequence[Run], lines_on: int, lines: int) -> str:
    spans = [_span(run) for run in runs if run.fits]
    found = f"a reward fits at {listed(spans)}" if spans else "none was found to fit, though one between them might"
    return f"With {lines_on} of the {lines} lines on, and trying {STEPS + 1} discounts, {found}."


def diagnosis_box(text: str = ALLAIS, discount: Number = "transition") -> Typed:
    """Type comparisons in a box, and read what `rl.diagnose` says of them.

    Typing needs JupyterLab. A web page shows `text` and its answer.

    Parameters
    ----------
    text : str, optional
        The comparisons that the box starts with, one a line. By default, the Allais pattern.
    discount : str or number, default "transition"
        Which discounts are allowed, as for `rl.diagnose`.

    Returns
    -------
    Typed
        Its method `answer(text)` gives what the box would show for any text.

    Examples
    --------
    >>> diagnosis_box().answer("fare > wait fare").startswith("Yes.")
    True
    """

    def respond(typed: str) -> str:
        verdict = repr(diagnose(typed, discount))
        note = spelling_note(transitions_in(read_comparisons(typed)))
        return f"{verdict}\n\n{note}" if note else verdict

    return Typed(respond, text, "Comparisons")
