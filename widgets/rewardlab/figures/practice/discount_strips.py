"""The discounts that fit, drawn as a strip from 0 to 1, and as a magnified strip where two ends lie close together."""

from collections.abc import Iterable, Mapping
from fractions import Fraction
from itertools import pairwise
from typing import NamedTuple

from rewardlab.arithmetic import show
from rewardlab.explorer.drawing import Panel, axis, blank
from rewardlab.explorer.theme import BLUE, GREY, INK, ORANGE, tint
from rewardlab.preferences.diagnosis.ranges import DiscountRange, nearly
from rewardlab.preferences.diagnosis.roots import Root

CLOSE = Fraction(1, 25)
"""On a phone, the marks of two ends that are closer than this overlap."""

MARGIN = 0.03
"""The room on each side of a strip, as a share of its length, for a mark at its very end."""

STRIP_HEIGHT = 40
"""In pixels, for the band and for the row of marks above it."""

MAGNIFIED_HEIGHT = 60
"""In pixels. It also has a row of labels."""

BAND = (0, 16)
"""The bottom and top of the coloured band. The vertical axis counts pixels."""

MARKS = 26
"""The height of the marks of the ends."""

LONGEST_LABEL = 11
"""A longer number is written with … for its middle, so that it fits on a phone."""

MOST_TIMES = 10**9
"""A greater magnification is not written out."""

FITS = "the discount fits"
FAILS = "the discount does not fit"
FAINT = 0.3
"""The opacity of the discounts that do not fit."""


class Window(NamedTuple):
    """The discounts from `low` to `high`."""

    low: Fraction
    high: Fraction

    def position(self, discount: Fraction | Root) -> Fraction:
        """0 at `low` and 1 at `high`. It is exact, so a window may be too narrow for floats."""
        return (nearly(discount) - self.low) / (self.high - self.low)


WHOLE = Window(Fraction(0), Fraction(1))


def closest_ends(found: DiscountRange) -> Window | None:
    """The closest two of the ends, 0 and 1, if they are too close to tell apart in the whole strip."""
    ends = sorted({*WHOLE, *map(nearly, found.ends)})
    low, high = min(pairwise(ends), key=lambda pair: pair[1] - pair[0])
    return Window(low, high) if high - low < CLOSE else None


def whole_strip(title: str) -> Panel:
    """An empty strip from 0 to 1."""
    x = axis("constant discount γ", -MARGIN, 1 + MARGIN, showgrid=False, tickvals=[0, 0.25, 0.5, 0.75, 1])
    return Panel(title, x=x, y=blank(0, STRIP_HEIGHT))


def draw_range(found: DiscountRange) -> Panel:
    """The strip from 0 to 1. The two closest ends have one mark between them, if they are magnified."""
    panel = whole_strip("Discounts that fit")
    close = closest_ends(found)
    _draw_bands(panel, found, WHOLE)
    _mark_ends(panel, found, WHOLE, [end for end in found.ends if not close or nearly(end) not in close])
    if close:
        middle = (close.low + close.high) / 2
        name = "the part that is magnified"
        panel.dots([middle], [MARKS], INK, 13, "triangle-down", name=name, legend=True, hover=[name])
        if middle in found:  # the band is less than a pixel wide
            panel.line([middle, middle], BAND, BLUE, 2)
    return panel


def draw_magnified(found: DiscountRange | None) -> Panel:
    """The two closest ends, with as much again on each side. With no such ends, the panel says so."""
    panel = Panel("γ, magnified", x=blank(-MARGIN, 1 + MARGIN), y=blank(0, MAGNIFIED_HEIGHT))
    close = closest_ends(found) if found else None
    if not found or not close:
        panel.label((0.5, MAGNIFIED_HEIGHT / 2), "There is nothing to magnify.", GREY)
        return panel
    gap = close.high - close.low
    window = Window(max(close.low - gap, WHOLE.low), min(close.high + gap, WHOLE.high))
    times = round(1 / (window.high - window.low))
    panel.title = f"γ, magnified {times:,} times" if times < MOST_TIMES else "γ, greatly magnified"
    _draw_bands(panel, found, window)
    _mark_ends(panel, found, window, [end for end in found.ends if 0 <= window.position(end) <= 1])

    written = {nearly(end): text for end, text in found.ends.items()}
    for end in close:
        panel.label((window.position(end), MARKS), _shortened(written.get(end) or show(end)), INK, side="above", gap=9)
    return panel


def _shortened(number: str) -> str:
    kept = LONGEST_LABEL // 2
    return number if len(number) <= LONGEST_LABEL else f"{number[:kept]}…{number[-kept:]}"


def _draw_bands(panel: Panel, found: DiscountRange, window: Window) -> None:
    """The intervals that fit and those between them, as far as they are in the window."""
    written = {window.position(end): text for end, text in found.ends.items()}
    written = {window.position(end): show(end) for end in WHOLE} | written
    edges = [WHOLE.low, *(end for interval in found for end in (interval.low, interval.high)), WHOLE.high]
    for number, (low, high) in enumerate(pairwise(map(window.position, edges))):
        left = max(low, Fraction(0))
        right = min(high, Fraction(1))
        if left < right:
            name, colour, opacity = (FITS, BLUE, 1) if number % 2 else (FAILS, ORANGE, FAINT)
            panel.box((left, right), BAND, colour, opacity)
            panel.key(name, "square", tint(colour, opacity))
            hover = [f"{name} for γ between {written[low]} and {written[high]}"]
            panel.dots([(left + right) / 2], [sum(BAND) / 2], colour, opacity=0, name=name, hover=hover)


def _mark_ends(panel: Panel, found: DiscountRange, window: Window, ends: Iterable[Fraction | Root]) -> None:
    """A dot above each end, which is filled if that very discount fits. A line joins it to the band."""
    written = found.ends
    fits: Mapping[Fraction | Root, bool] = {end: end in found for end in ends}
    for is_in, name, symbol in [
        (True, "an end or a lone γ that fits", "circle"),
        (False, "an end that does not fit", "circle-open"),
    ]:
        marked = [end for end in fits if fits[end] == is_in]
        for end in marked:
            x = window.position(end)
            panel.line([x, x], [BAND[0], MARKS - 5], BLUE if is_in else INK, 2 if is_in else 1)
        if marked:
            hover = [f"γ = {written[end]} {'fits' if is_in else 'does not fit'}" for end in marked]
            x_values = [window.position(end) for end in marked]
            panel.dots(
                x_values, [MARKS] * len(marked), BLUE, 11 if is_in else 9, symbol, name=name, legend=True, hover=hover
            )
