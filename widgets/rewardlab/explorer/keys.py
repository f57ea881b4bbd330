"""A figure's key: for each kind of mark, a small sample and the words that say what it means.

The renderer draws the key as text under the plot, where it can wrap. plotly's own legend cannot, and it does not know
which panel an entry belongs to. An entry is plain data: a `label`, a `mark`, and whatever that mark needs.
"""

from collections.abc import Sequence
from typing import Any, TypeAlias

from rewardlab.arithmetic import show

Entry: TypeAlias = dict[str, Any]

LINES = ("line", "dot", "dash", "dashdot", "longdash")
SHAPES = (
    *("circle", "square", "diamond", "star", "x", "cross"),
    *("triangle-up", "triangle-down", "triangle-left", "triangle-right"),
)
MARKS = (*LINES, "band", "arrow", "area", *SHAPES, *(f"{shape}-open" for shape in SHAPES))
"""The marks of which `static/key.js` can draw a sample."""

BAND_WIDTH = 5
"""A line of at least this many pixels has a thick sample."""


def entry_for(trace: dict[str, Any]) -> Entry | None:
    """The key's entry for a plotly trace, or None if no sample can be drawn, and plotly's legend must show it."""
    sample = _sample(trace)
    if sample is None:
        return None
    return {"label": trace["name"]} | sample


def scale_entry(label: str, colorscale: Sequence[Sequence[Any]], ticks: Sequence[str]) -> Entry:
    """A colour bar, with `ticks` evenly spaced from one end to the other."""
    return {"label": label, "mark": "scale", "colorscale": colorscale, "ticks": list(ticks)}


def _sample(trace: dict[str, Any]) -> Entry | None:
    kind = trace.get("type", "scatter")
    if kind == "heatmap":
        return _scale_sample(trace)
    if kind == "bar":
        return _coloured("area", trace.get("marker", {}).get("color"))
    if kind != "scatter":
        return None
    if trace.get("fill"):
        return _coloured("area", trace.get("fillcolor"))
    if trace.get("mode") == "markers":
        marker = trace.get("marker", {})
        return _coloured(_first(marker.get("symbol", "circle")), marker.get("color"))
    if trace.get("mode") == "lines":
        return _line_sample(trace.get("line", {}))
    if trace.get("mode") == "text":
        return {"mark": "text", "text": _first(trace.get("text")), "color": _first(trace["textfont"].get("color"))}
    return None


def _line_sample(line: dict[str, Any]) -> Entry | None:
    dash = line.get("dash", "solid")
    if dash != "solid":
        return _coloured(dash, line.get("color"))
    is_thick = line.get("width", 0) >= BAND_WIDTH
    return _coloured("band" if is_thick else "line", line.get("color"))


def _scale_sample(trace: dict[str, Any]) -> Entry | None:
    values = [value for row in trace["z"] for value in row if value is not None]
    if not values or not isinstance(trace.get("colorscale"), list):
        return None
    low = float(trace.get("zmin", min(values)))
    high = float(trace.get("zmax", max(values)))
    ticks = [str(show(float(f"{tick:.3g}"))) for tick in (low, (low + high) / 2, high)]
    return scale_entry(trace["name"], trace["colorscale"], ticks)


def _coloured(mark: Any, colours: Any) -> Entry | None:
    colour = _first(colours)
    if mark not in MARKS or not isinstance(colour, str):
        return None
    return {"mark": mark, "color": colour}


def _first(value: Any) -> Any:
    """A style is one value for the whole trace, or a list with one for each point."""
    if isinstance(value, list | tuple):
        return value[0] if value else None
    return value
