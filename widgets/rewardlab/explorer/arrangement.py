"""Where a figure's panels go: side by side in a row, or one above another in a column.

Sizes are in pixels. plotly places each axis by its *domain*, which is the part of the plotting area that the axis
spans, on a scale from 0 to 1. The margins are outside that area.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

BARE_MARGIN = 6
"""The margin beside an axis that is not drawn, and so needs no room for ticks or a title."""


TITLE_LINE = 18
"""The height of one line of a panel's title."""


class Outline(NamedTuple):
    """The things around a panel that need room."""

    title_lines: int
    has_x_axis: bool
    has_y_axis: bool
    has_long_ticks: bool


class Domain(NamedTuple):
    """The part of the plotting area that a panel takes."""

    left: float
    right: float
    bottom: float
    top: float


def axis_suffix(index: int) -> str:
    """How plotly numbers the axes of the panel at `index`: they are x and y, then x2 and y2, and so on."""
    return "" if index == 0 else str(index + 1)


def in_a_row(panels: Sequence[Outline], widths: Sequence[float], height: int) -> dict[str, Any]:
    """The plotly layout of panels side by side, with `widths` in proportion."""
    gaps_before = [0.0]
    for panel in panels[1:]:
        gaps_before.append(0.11 if panel.has_y_axis else 0.04)
    room_for_panels = 1 - sum(gaps_before)

    domains = []
    right = 0.0
    for gap, width in zip(gaps_before, widths, strict=True):
        left = right + gap
        right = left + width / sum(widths) * room_for_panels
        domains.append(Domain(left, right, bottom=0.0, top=1.0))

    title_lines = max(panel.title_lines for panel in panels)
    top_margin = 12 + TITLE_LINE * title_lines
    left_margin = _room_on_the_left(panels[0])
    bottom_margin = 48 if any(panel.has_x_axis for panel in panels) else BARE_MARGIN
    return _layout(domains, height, {"l": left_margin, "r": 12, "t": top_margin, "b": bottom_margin})


def in_a_column(panels: Sequence[Outline], heights: Sequence[int]) -> dict[str, Any]:
    """The plotly layout of panels one above another, with these `heights`."""
    room_above = [12 + TITLE_LINE * panel.title_lines for panel in panels]
    room_below = [50 if panel.has_x_axis else BARE_MARGIN for panel in panels]
    # The room above the first panel and below the last is in the margins, and so outside the plotting area.
    total_height = sum(heights) + sum(room_above[1:]) + sum(room_below[:-1])

    domains = []
    level = total_height + room_above[0]
    for height, above, below in zip(heights, room_above, room_below, strict=True):
        top = level - above
        bottom = top - height
        domains.append(Domain(left=0.0, right=1.0, bottom=bottom / total_height, top=top / total_height))
        level = bottom - below

    left_margin = max(_room_on_the_left(panel) for panel in panels)
    return _layout(domains, total_height, {"l": left_margin, "r": 10, "t": room_above[0], "b": room_below[-1]})


def _room_on_the_left(panel: Outline) -> int:
    """A tick such as −0.05 or 500k needs more room, beside the axis's title, than one such as 0.5 or −10."""
    if not panel.has_y_axis:
        return BARE_MARGIN
    return 66 if panel.has_long_ticks else 56


def _layout(domains: Sequence[Domain], height: int, margin: dict[str, int]) -> dict[str, Any]:
    layout: dict[str, Any] = {}
    for index, domain in enumerate(domains):
        suffix = axis_suffix(index)
        layout[f"xaxis{suffix}"] = {"domain": [_tidied(domain.left), _tidied(domain.right)]}
        layout[f"yaxis{suffix}"] = {"domain": [_tidied(domain.bottom), _tidied(domain.top)]}
    layout["height"] = height + margin["t"] + margin["b"]
    layout["margin"] = margin
    return layout


def _tidied(end: float) -> float:
    """One end of a domain, with few digits. plotly refuses an end that rounding has put outside [0, 1]."""
    return round(min(max(end, 0), 1), 4)
