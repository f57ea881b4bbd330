"""A short way to write figures: draw on panels, then lay the panels out.

The result is a plain plotly dictionary, which is far quicker to make than a `go.Figure`. All text is escaped, so a
state called `<b>` stays `<b>`; a newline breaks a line, and `markupsafe.Markup` passes plotly's tags through.

>>> panel = Panel("Patience", x=axis("step"), y=axis("weight", 0, 1))
>>> panel.line(range(4), [0.5**n for n in range(4)], name="γ = 0.5")
>>> figure(panel)["data"][0]["y"]
[1.0, 0.5, 0.25, 0.125]
"""

from collections.abc import Iterable, Sequence
from numbers import Real
from typing import Any, TypeAlias

from markupsafe import escape
from numpy.typing import NDArray

from rewardlab.explorer.frames import Figure
from rewardlab.explorer.theme import BLUE, GREY, INK, PAPER, SEQUENTIAL, tint

Options: TypeAlias = dict[str, Any]
Point: TypeAlias = Sequence[Any] | NDArray[Any]


def text(words: object) -> str:
    """`words` as plotly should show them."""
    return str(escape(words)).replace("\n", "<br>")


def axis(title: str = "", low: Any = None, high: Any = None, **options: Any) -> Options:
    """An axis with ticks. Give it ends, so that it holds still while a control moves."""
    ends = {} if low is None else {"range": [float(low), float(high)]}
    return {"title": {"text": text(title)}, "showline": True, "ticks": "outside", "zeroline": False} | ends | options


def blank(low: Any, high: Any) -> Options:
    """An axis that only gives coordinates to a drawing."""
    return {"visible": False, "range": [float(low), float(high)]}


def _value(value: Any) -> Any:
    """Seven digits are more than a screen can show, and keep a recording small."""
    return float(f"{float(value):.7g}") if isinstance(value, Real) else text(value) if isinstance(value, str) else value


def _values(values: Iterable[Any]) -> list[Any]:
    return [_value(value) for value in values]


class Panel:
    """One plot. With `square`, a unit is as long on both axes.

    A mark with a `name` is data: it answers to the pointer, and is in the figure's table. With `hover`, each point
    shows its own text. Any other mark is decoration. Further options go to plotly as they are.
    """

    def __init__(self, title: str = "", *, x: Options, y: Options, square: bool = False) -> None:
        self.title, self.x, self.y, self.square = title, x, y, square
        self.traces: list[Options] = []
        self.annotations: list[Options] = []

    def add(self, trace: Options, name: str = "", hover: Iterable[str] | None = None, legend: bool = False) -> None:
        """Add any plotly trace."""
        about: Options = {"name": text(name), "hoverinfo": "x+y+name" if name else "skip", "showlegend": legend}
        if hover is not None:
            about |= {"hoverinfo": "text", "hovertext": [text(words) for words in hover]}
        self.traces.append(about | {"hoverlabel": {"namelength": -1}} | trace)

    def _mark(self, x: Iterable[Any], y: Iterable[Any], style: Options, options: Options) -> None:
        about = {key: options.pop(key) for key in ("name", "hover", "legend") if key in options}
        self.add({"type": "scatter", "x": _values(x), "y": _values(y)} | style | options, **about)

    def line(
        self,
        x: Iterable[Any],
        y: Iterable[Any],
        colour: str = BLUE,
        width: float = 2.5,
        dash: str = "solid",
        **options: Any,
    ) -> None:
        """A line through the points. A None lifts the pen."""
        plain = not options and len(self.traces) > 0
        self._mark(x, y, {"mode": "lines", "line": {"color": colour, "width": width, "dash": dash}}, options)
        if plain and (last := self.traces[-2]) | {"x": 0, "y": 0} == self.traces[-1] | {"x": 0, "y": 0}:
            new = self.traces.pop()  # one trace draws faster than two that look alike
            last.update({key: [*last[key], None, *new[key]] for key in "xy"})

    def path(self, points: Iterable[Point], *style: Any, **options: Any) -> None:
        """`line`, for a list of (x, y)."""
        x, y = zip(*points, strict=True)
        self.line(x, y, *style, **options)

    def area(self, points: Iterable[Point], colour: str = BLUE, opacity: float = 0.15, **options: Any) -> None:
        """A filled polygon."""
        self.path(points, colour, 0, fill="toself", fillcolor=tint(colour, opacity), **options)

    def box(self, x: Point, y: Point, colour: str = BLUE, opacity: float = 0.15, **options: Any) -> None:
        """A filled rectangle, from x[0] to x[1] and from y[0] to y[1]."""
        self.area([(x[0], y[0]), (x[1], y[0]), (x[1], y[1]), (x[0], y[1])], colour, opacity, **options)

    def dots(
        self,
        x: Iterable[Any],
        y: Iterable[Any],
        colour: Any = BLUE,
        size: Any = 11,
        symbol: Any = "circle",
        **options: Any,
    ) -> None:
        """Markers. `colour`, `size` and `symbol` are one value, or a list with one a point."""
        marker = {"color": colour, "size": size, "symbol": symbol, "opacity": 1, "line": {"color": PAPER, "width": 1.5}}
        self._mark(x, y, {"mode": "markers", "marker": marker, "cliponaxis": False}, options)

    def points(self, points: Iterable[Point], *style: Any, **options: Any) -> None:
        """`dots`, for a list of (x, y)."""
        pairs = list(points)
        self.dots([x for x, _ in pairs], [y for _, y in pairs], *style, **options)

    def bars(self, x: Iterable[Any], y: Iterable[Any], colour: Any = BLUE, **options: Any) -> None:
        self._mark(x, y, {"type": "bar", "marker": {"color": colour, "line": {"width": 0}}}, options)

    def heat(self, x: Iterable[Any], y: Iterable[Any], z: Iterable[Iterable[Any]], **options: Any) -> None:
        """A coloured grid, with one row of `z` for each y. A None leaves a cell empty."""
        style = {"type": "heatmap", "z": [_values(row) for row in z], "colorscale": SEQUENTIAL, "showscale": False}
        self._mark(x, y, style | ({"hoverinfo": "x+y+z", "hoverongaps": False} if "name" in options else {}), options)

    def words(
        self,
        x: Iterable[Any],
        y: Iterable[Any],
        words: Iterable[object],
        colour: Any = INK,
        size: float = 13,
        **options: Any,
    ) -> None:
        """Many short texts at once, each centred on its point. This draws faster than many labels."""
        font = {"color": colour, "size": size}
        self._mark(
            x, y, {"mode": "text", "text": [text(w) for w in words], "textfont": font, "cliponaxis": False}, options
        )

    def label(
        self,
        at: Point,
        words: object,
        colour: str = INK,
        side: str = "",
        size: float = 13,
        gap: float = 7,
        **options: Any,
    ) -> None:
        """Text on a point, or beside it: `side` is "left", "right", "above", "below", or two of those."""
        across, up = ("right" in side) - ("left" in side), ("above" in side) - ("below" in side)
        anchors = {"xanchor": ("center", "left", "right")[across], "yanchor": ("middle", "bottom", "top")[up]}
        place = {"x": _value(at[0]), "y": _value(at[1]), "xshift": gap * across, "yshift": gap * up} | anchors
        style = {"showarrow": False, "font": {"color": colour, "size": size}, "align": anchors["xanchor"]}
        self.annotations.append({"text": text(words)} | place | style | options)

    def arrow(self, start: Point, end: Point, colour: str = GREY, width: float = 2, gap: float = 0) -> None:
        """An arrow that stops `gap` pixels short of both ends."""
        ends = dict(zip(("ax", "ay", "x", "y"), _values([*start, *end]), strict=True))
        style = {"arrowcolor": colour, "arrowwidth": width, "arrowhead": 2, "standoff": gap, "startstandoff": gap}
        self.annotations.append({"text": "", "axref": "x", "ayref": "y"} | ends | style)

    def _room(self, side: Options, pixels: int) -> int:
        return pixels if side.get("visible", True) else 6


def figure(
    *panels: Panel,
    height: int = 300,
    widths: Sequence[float] | None = None,
    narrow: Sequence[int] | None = None,
    stacked: bool = False,
    **layout: Any,
) -> Figure:
    """Panels side by side, `height` pixels tall inside their axes, with `widths` in proportion.

    On a phone, or always if `stacked`, they go one above another, with the heights `narrow`.
    """
    legend = sum(trace["showlegend"] for panel in panels for trace in panel.traces)
    column = _column(panels, narrow or [min(height, 260)] * len(panels), legend)
    whole = column if stacked else _row(panels, widths or [1] * len(panels), height, legend)
    whole = whole | {"meta": {"narrow": column}, "annotations": [], "showlegend": legend > 0}
    whole["legend"] = {"yref": "container", "y": 1, "yanchor": "top", "itemclick": False, "itemdoubleclick": False}
    data = []
    for i, panel in enumerate(panels):
        x, y = f"x{i + 1 if i else ''}", f"y{i + 1 if i else ''}"
        square = {"scaleanchor": x} if panel.square else {}
        fixed = {"fixedrange": True, "constrain": "domain", "automargin": False}  # the margins are set here
        whole[f"xaxis{x[1:]}"] = whole[f"xaxis{x[1:]}"] | fixed | {"anchor": y} | panel.x
        whole[f"yaxis{y[1:]}"] = whole[f"yaxis{y[1:]}"] | fixed | {"anchor": x} | square | panel.y
        data += [trace | {"xaxis": x, "yaxis": y} for trace in panel.traces]
        for note in panel.annotations:
            whole["annotations"].append(
                note | {"xref": x, "yref": y} | ({"axref": x, "ayref": y} if "ax" in note else {})
            )
        if panel.title:
            place = {"xref": f"{x} domain", "yref": f"{y} domain", "x": 0.5, "y": 1, "yanchor": "bottom", "yshift": 4}
            whole["annotations"].append({"text": f"<b>{text(panel.title)}</b>", "showarrow": False} | place)
    return {"data": data, "layout": whole | layout}


def _layout(domains: Sequence[tuple[list[float], list[float]]], height: int, **margin: int) -> Options:
    axes = {
        f"{name}axis{i + 1 if i else ''}": {"domain": [round(min(max(end, 0), 1), 4) for end in ends]}
        for i, pair in enumerate(domains)
        for name, ends in zip("xy", pair, strict=True)
    }
    return axes | {"height": height + margin["t"] + margin["b"], "margin": margin}


def _row(panels: Sequence[Panel], widths: Sequence[float], height: int, legend: int) -> Options:
    gaps = [0.0] + [0.11 if panel.y.get("visible", True) else 0.04 for panel in panels[1:]]
    domains, right = [], 0.0
    for gap, width in zip(gaps, widths, strict=True):
        left, right = right + gap, right + gap + width / sum(widths) * (1 - sum(gaps))
        domains.append(([left, right], [0.0, 1.0]))
    top = (30 if any(panel.title for panel in panels) else 10) + 28 * (legend > 0)
    bottom = max(panel._room(panel.x, 48) for panel in panels)
    return _layout(domains, height, l=panels[0]._room(panels[0].y, 56), r=12, t=top, b=bottom)


def _column(panels: Sequence[Panel], heights: Sequence[int], legend: int) -> Options:
    above = [32 if panel.title else 12 for panel in panels]
    below = [panel._room(panel.x, 50) for panel in panels]
    total = sum(heights) + sum(above[1:]) + sum(below[:-1])
    domains, top = [], total + above[0]
    for height, over, under in zip(heights, above, below, strict=True):
        domains.append(([0.0, 1.0], [(top - over - height) / total, (top - over) / total]))
        top -= over + height + under
    left = max(panel._room(panel.y, 50) for panel in panels)
    return _layout(domains, total, l=left, r=10, t=above[0] + 22 * min(legend, 3), b=below[-1])
