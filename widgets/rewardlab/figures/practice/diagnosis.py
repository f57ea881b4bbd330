"""Comparisons switched on and off, against the constant discounts that fit them; and a box to type them in."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from fractions import Fraction
from functools import cache
from itertools import combinations, groupby
from typing import Any, NamedTuple

from rewardlab.arithmetic import Number, counted, listed, show
from rewardlab.explorer.controls import Choice
from rewardlab.explorer.core import Explorer, explore
from rewardlab.explorer.drawing import Panel, blank, figure
from rewardlab.explorer.frames import Figure
from rewardlab.explorer.theme import BLUE, GREY, INK, ORANGE, tint
from rewardlab.explorer.typed import Typed
from rewardlab.figures.practice import discount_strips as strips
from rewardlab.figures.shared.comparison_lists import LINE_HEIGHT, comparison_lines, key_notation
from rewardlab.preferences.comparisons import Comparison, Source, read_comparisons, transitions_in
from rewardlab.preferences.deadlines import Deadline, OutOfTime
from rewardlab.preferences.diagnosis.linear import reward_rows, with_known
from rewardlab.preferences.diagnosis.one_discount import Conditions
from rewardlab.preferences.diagnosis.problems import Known, Problem, read_known
from rewardlab.preferences.diagnosis.ranges import DiscountRange, intervals_of
from rewardlab.preferences.diagnosis.verdicts import diagnose
from rewardlab.preferences.inequalities import Row, exact_decision
from rewardlab.preferences.spelling import spelling_note
from rewardlab.progress import shows_progress

MAX_LINES = 6
"""Each switch doubles the number of frames. More than six switches would also crowd a phone."""

SECONDS = 10
"""The time for the exact ranges of all the settings together."""

STEPS = 40
"""If time runs out, the strip tries the discounts 0, 1/40, …, 1. Each has a few pixels, even on a phone."""

LINE_WIDTH = 36
"""How many characters of a comparison fit across a phone, beside its number."""

DIGIT_WIDTH = 8
"""In pixels, for the lines' numbers."""

ITEM_GAP = 8
"""The pixels between one comparison and the next."""

HOLE = """fare > ()
wait ~ ()
16/19 wait wait fare + 3/19 fare > 16/19 wait fare + 3/19 ()
wait fare > 0.1 fare + 0.9 ()"""

ALLAIS = """# Allais
sure > 0.33 more + 0.66 sure + 0.01 ()
0.33 more + 0.67 () > 0.34 sure + 0.66 ()"""


@shows_progress("Finding the discounts that fit")
def discount_strip(text: Source = HOLE, on: int | None = None, reward: Mapping[Any, Number] | None = None) -> Explorer:
    r"""Switch comparisons on and off, and see exactly which constant discounts fit those that are on.

    Where two ends of the range are too close to tell apart, a second strip magnifies them. If the exact ranges take
    more than ten seconds, the strip tries the discounts 0, 1/40, …, 1 instead, and says so.

    Parameters
    ----------
    text : str, Path, or iterable of (left, right, answer), optional
        The comparisons, as for `rl.diagnose`. The default ones leave a hole in the strip. If there are more than six,
        up to six that decide the range get a switch, and the others are always on.
    on : int, optional
        How many of the first switches start on. By default it is 2, or all if there are more than six comparisons.
    reward : mapping from transition to number, optional
        The rewards that are already known, as for `rl.diagnose`.

    Returns
    -------
    Explorer
        It has a control for each switch, named by its line: `line1`, `line2`, and so on.

    Raises
    ------
    ValueError
        If a line or a known reward cannot be read, or there are over six comparisons and their range takes too long.

    Examples
    --------
    >>> print(discount_strip().frame(line3=True).sentence)
    Some reward satisfies lines 1, 2 and 3 exactly when 0 ≤ γ < 0.25 or 0.75 < γ ≤ 1.
    >>> money = {"wait": 0, "£50": 50, "£60": 60}
    >>> print(discount_strip("£50 < wait^30 £60 \n £50 > wait^31 £60", reward=money).frame().sentence)
    The known rewards satisfy lines 1 and 2 exactly when 0.99394 < γ < 0.99414 (rounded).
    """
    comparisons = read_comparisons(text)
    transitions = transitions_in(comparisons)
    known = read_known(reward, transitions)
    switched, ranges = find_ranges(comparisons, known)
    always_on = [index for index in range(len(comparisons)) if index not in switched]
    is_magnified = any(strips.closest_ends(found) for found in ranges.values())
    grid = cache(lambda: inequalities_by_discount(comparisons, known))

    shown = {index: comparisons[index] for index in switched}
    written = {index: comparison_lines(c, c.relation, LINE_WIDTH) for index, c in shown.items()}
    list_height = sum(LINE_HEIGHT * len(lines) + ITEM_GAP for lines in written.values())
    if always_on:
        list_height += LINE_HEIGHT + ITEM_GAP
    if on is None:
        on = MAX_LINES if always_on else 2
    switches = {}
    for position, comparison in enumerate(shown.values()):
        switch = Choice({"off": False, "on": True}, value=position < on, label=f"Line {comparison.line}")
        switches[f"line{comparison.line}"] = switch

    def draw(**is_on: bool) -> tuple[Figure, str]:
        chosen = tuple(index for index, name in zip(switched, switches, strict=True) if is_on[name])
        lines = _named([comparisons[index].line for index in chosen], len(always_on))
        panels = [_draw_comparisons(shown, written, chosen, len(always_on), list_height)]
        heights = [list_height, strips.STRIP_HEIGHT]
        found = ranges.get(chosen)
        if found is None:
            unit = [len(comparisons)] if known else []  # the last row keeps the known rewards' unit positive
            runs = find_runs(grid(), [*always_on, *chosen, *unit])
            panels.append(_draw_runs(runs))
            sentence = _grid_sentence(runs, lines)
        else:
            panels.append(strips.draw_range(found))
            sentence = _sentence(found, lines, len(known), len(transitions))
        if is_magnified:
            panels.append(strips.draw_magnified(found))
            heights.append(strips.MAGNIFIED_HEIGHT)
        return figure(*panels, stacked=True, narrow=heights, barmode="overlay"), sentence

    return explore(draw, presets=None, **switches)


def find_ranges(
    comparisons: Sequence[Comparison], known: Known
) -> tuple[list[int], dict[tuple[int, ...], DiscountRange]]:
    """The positions of the comparisons that get a switch, and the range for each set of them that is done in time."""
    deadline = Deadline(SECONDS)
    everything = range(len(comparisons))
    switched = list(everything)
    ranges = {}
    with suppress(OutOfTime):
        conditions = Conditions(Problem(comparisons, "constant", known), deadline)
        if len(switched) > MAX_LINES:
            switched = conditions.deciding(everything)[:MAX_LINES] or [0]
        always_on = [index for index in everything if index not in switched]
        for size in range(len(switched) + 1):
            for chosen in combinations(switched, size):
                stretches = conditions.stretches([*chosen, *always_on])
                ranges[chosen] = DiscountRange(intervals_of(stretches, deadline))
    if len(switched) > MAX_LINES:
        raise ValueError(
            f"In {SECONDS} seconds it was not clear which of the {len(comparisons):,} comparisons decide the range. "
            f"Give at most {MAX_LINES} of them, or more known rewards, or use rl.diagnose."
        )
    return switched, ranges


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


def inequalities_by_discount(
    comparisons: Sequence[Comparison], known: Known | None = None
) -> dict[Fraction, list[Row]]:
    """For each discount that is tried, the inequality in the rewards that each comparison makes."""
    transitions = transitions_in(comparisons)
    discounts = [Fraction(step, STEPS) for step in range(STEPS + 1)]
    rows = {discount: reward_rows(comparisons, dict.fromkeys(transitions, discount)) for discount in discounts}
    return {discount: with_known(rows[discount], known or {}) for discount in discounts}


def find_runs(inequalities: Mapping[Fraction, Sequence[Row]], chosen: Sequence[int]) -> list[Run]:
    """Which discounts fit the comparisons at the positions `chosen`, as runs from 0 to 1."""

    def fits(discount: Fraction) -> bool:
        rows = inequalities[discount]
        refutation = exact_decision([rows[index] for index in chosen]).multipliers
        return refutation is None

    return [Run(list(discounts), verdict) for verdict, discounts in groupby(inequalities, key=fits)]


def _draw_comparisons(
    comparisons: Mapping[int, Comparison],
    written: Mapping[int, list[str]],
    chosen: Sequence[int],
    others: int,
    height: int,
) -> Panel:
    """The comparisons with switches, `written` in lines, and a count of the `others`. The y-axis counts pixels."""
    panel = Panel("Comparisons", x=blank(0, 1), y=blank(-height, 0))
    top = 0
    indent = 36 + DIGIT_WIDTH * (1 + max(len(str(comparison.line)) for comparison in comparisons.values()))
    for index, comparison in comparisons.items():
        is_on = index in chosen
        colour = INK if is_on else GREY
        panel.label((0, top), "on" if is_on else "off", BLUE if is_on else GREY, side="below right", gap=0)
        panel.label((0, top), f"{comparison.line}.", colour, side="below right", gap=0, xshift=28)
        panel.label((0, top), "\n".join(written[index]), colour, side="below right", gap=0, xshift=indent)
        top -= LINE_HEIGHT * len(written[index]) + ITEM_GAP
    if others:
        panel.label((0, top), "on", BLUE, side="below right", gap=0)
        panel.label(
            (0, top), f"{counted(others, 'other line')}, with no switch", INK, side="below right", gap=0, xshift=28
        )
    key_notation(panel, comparisons.values(), [comparison.relation for comparison in comparisons.values()])
    return panel


def _draw_runs(runs: Sequence[Run]) -> Panel:
    """A cell for each discount that was tried."""
    panel = strips.whole_strip("Discounts tried")
    for fits, name, colour in [(True, strips.FITS, BLUE), (False, strips.FAILS, tint(ORANGE, strips.FAINT))]:
        discounts = [discount for run in runs if run.fits == fits for discount in run.discounts]
        if discounts:
            panel.bars(
                discounts, [strips.BAND[1] for _ in discounts], colour, width=0.82 / STEPS, name=name, legend=True
            )
    return panel


def _span(run: Run) -> str:
    if len(run.discounts) == 1:
        return f"equal to {show(run.discounts[0])}"
    return f"from {show(run.discounts[0])} to {show(run.discounts[-1])}"


def _named(lines_on: Sequence[int | None], others: int) -> str:
    """The lines that are on, or "" if there are none."""
    rest = f"the {counted(others, 'line')} with no switch"
    if not lines_on:
        return rest if others else ""
    lines = f"line {lines_on[0]}" if len(lines_on) == 1 else f"lines {listed(lines_on)}"
    return f"{lines}, together with {rest}," if others else lines


def _sentence(found: DiscountRange, lines: str, known: int, transitions: int) -> str:
    if not lines:
        return "No comparison is switched on, so every reward fits, with any discount."
    if known and known == transitions:
        some = "The known rewards satisfy"
        none = "The known rewards do not satisfy"
    else:
        reward = "reward that keeps the known values" if known else "reward"
        some = f"Some {reward} satisfies"
        none = f"No {reward} satisfies"
    return f"{some} {lines} exactly when {found}." if found else f"{none} {lines} for any γ."


def _grid_sentence(runs: Sequence[Run], lines: str) -> str:
    lines = lines or "an empty list of lines"
    tried = f"The exact range took too long, and only multiples of {show(Fraction(1, STEPS))} were tried"
    spans = [_span(run) for run in runs if run.fits]
    if not spans:
        caveat = f"{tried}, so a discount between two of them might still fit."
        return f"No reward satisfies {lines} for any γ in the strip. {caveat}"
    return f"Some reward satisfies {lines} for γ {listed(spans)}. {tried}."


def diagnosis_box(
    text: str = ALLAIS, discount: Number = "transition", reward: Mapping[Any, Number] | None = None
) -> Typed:
    """Type comparisons in a box, and read what `rl.diagnose` says of them.

    Typing needs JupyterLab. A web page shows `text` and its answer.

    Parameters
    ----------
    text : str, optional
        The comparisons that the box starts with, one a line. By default, the Allais pattern.
    discount : str or number, default "transition"
        Which discounts are allowed, as for `rl.diagnose`.
    reward : mapping from transition to number, optional
        The rewards that are already known, as for `rl.diagnose`.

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
        verdict = repr(diagnose(typed, discount, reward=reward))
        note = spelling_note(transitions_in(read_comparisons(typed)))
        return f"{verdict}\n\n{note}" if note else verdict

    return Typed(respond, text, "Comparisons")
