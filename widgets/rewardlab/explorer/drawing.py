"""A short way to write figures: draw on panels, then lay the panels out.

The result is a plain plotly dictionary, which is far quicker to make than a `go.Figure`. All text is escaped, so a
state called `<b>` stays `<b>`; a newline breaks a line, and `markupsafe.Markup` passes plotly's tags through.

A coordinate is a number, or text that names a category. So `"1/3"` as a coordinate is a name, and not a third.

>>> panel = Panel("Patience", x=axis("step"), y=axis("weight", 0, 1))
>>> panel.line(range(4), [0.5**n for n in range(4)], name="γ = 0.5")
>>> figure(panel)["data"][0]["y"]
[1.0, 0.5, 0.25, 0.125]
"""

from collections.abc import Iterable, Sequence
from typing import Any, TypeAlias

from numpy.typing import NDArray

from rewardlab.arithmetic import Number, as_float
from rewardlab.explorer import keys
from rewardlab.explorer.arrangement import Outline, axis_suffix, in_a_column, in_a_row
from rewardlab.explorer.frames import Figure, coordinate, escaped
from rewardlab.explorer.labels import annotation_for, tooltip
from rewardlab.explorer.theme import BLUE, GREY, INK, PAPER, SEQUENTIAL, tint

Options: TypeAlias = dict[str, Any]
Point: TypeAlias = Sequence[Any] | NDArray[Any]

MAX_NARROW_HEIGHT = 260
"""On a phone a panel is by default no taller than this many pixels, so that two fit on the screen."""


def text(words: object) -> str:
    r"""Text as plotly should be given it, so that it shows as it was written.

    Parameters
    ----------
    words : object
        It is turned into a string.

    Returns
    -------
    str
        With HTML's special characters escaped, and a `<br>` for each newline.

    Examples
    --------
    >>> text("a < b\nb < c")
    'a &lt; b<br>b &lt; c'
    """
    return escaped(words)


def axis(title: str = "", low: Any = None, high: Any = None, **options: Any) -> Options:
    """An axis with a line and ticks.

    Parameters
    ----------
    title : str, optional
    low, high : number, optional
        The ends. Give them, so that the axis holds still while a control moves.
    **options : object
        Further properties of a plotly axis. Under `narrow`, a dictionary of those that differ on a phone.

    Returns
    -------
    dict
        For the `x` or the `y` of a `Panel`.

    Examples
    --------
    >>> axis("discount", "1/2", 1)["range"]
    [0.5, 1.0]
    """
    properties = {"title": {"text": text(title)}, "showline": True, "ticks": "outside", "zeroline": False}
    if low is not None:
        properties["range"] = _range(low, high)
    return properties | options


def blank(low: Any, high: Any, title: str = "") -> Options:
    """An axis that is not drawn, and only gives coordinates to a drawing.

    Parameters
    ----------
    low, high : number
        The ends.
    title : str, optional
        What tooltips and the figure's table call this coordinate, such as "row". With none, they leave it out.

    Returns
    -------
    dict
        For the `x` or the `y` of a `Panel`.

    Examples
    --------
    >>> blank(0, 2)
    {'visible': False, 'range': [0.0, 2.0]}
    """
    properties: Options = {"visible": False, "range": _range(low, high)}
    if title:
        properties["title"] = {"text": text(title)}
    return properties


def _range(low: Number, high: Number) -> list[float]:
    return [as_float(low, "An axis's lower end"), as_float(high, "An axis's upper end")]


def _coordinates(values: Iterable[Any]) -> list[Any]:
    return [coordinate(value) for value in values]


class Panel:
    """One plot, on which marks are drawn in order.

    A mark with a `name` is data: it answers to the pointer, and is in the figure's table. With `hover`, each point
    shows its own text. Any other mark is decoration. With `legend=True`, a mark and its name go into the key under
    the figure, and a heat map gets a colour bar there.

    Parameters
    ----------
    title : str, optional
    x, y : dict
        The two axes, from `axis` or `blank`.
    square : bool, default False
        Whether a unit is as long on one axis as on the other.

    Examples
    --------
    >>> panel = Panel(x=axis("route"), y=axis("value", 0, 5))
    >>> panel.bars(["shortcut", "slow road"], [3.9, 1.8], name="value")
    >>> panel.traces[0]["y"]
    [3.9, 1.8]
    """

    def __init__(self, title: str = "", *, x: Options, y: Options, square: bool = False) -> None:
        self.title = title
        self.x = x
        self.y = y
        self.square = square
        self.traces: list[Options] = []
        self.annotations: list[Options] = []
        self.key_entries: list[keys.Entry] = []

    def add(self, trace: Options, name: str = "", hover: Iterable[Any] | None = None, legend: bool = False) -> None:
        """Add any plotly trace.

        Parameters
        ----------
        trace : dict
            A trace is plotly's name for a set of marks.
        name : str, optional
            What the trace shows. A trace with a name is data.
        hover : iterable of str, of shape (points,), optional
            The text that each point shows under the pointer. For a heat map, a list of texts for each row. By
            default, a point shows the name, and its coordinates under the axes' titles.
        legend : bool, default False
            Whether the name is listed in the key.
        """
        defaults: Options = {"name": text(name), "hoverinfo": "x+y+name" if name else "skip", "showlegend": legend}
        if hover is not None:
            defaults["hoverinfo"] = "text"
            defaults["hovertext"] = [
                [text(cell) for cell in words] if isinstance(words, list) else text(words) for words in hover
            ]
        elif name and "hoverinfo" not in trace:
            defaults["hovertemplate"] = tooltip(self.x, self.y, defaults | trace)
        whole = defaults | trace
        entry = keys.entry_for(whole) if legend else None
        if entry:
            self._add_to_key(entry)
            whole["meta"] = "keyed"  # so that the renderer leaves it out of plotly's own legend
        self.traces.append(whole)

    def key(self, words: object, mark: str = "circle", colour: str = INK, text_sample: object = None) -> None:
        """Say in the key what a mark means, where `legend=True` cannot: for arrows, numbers or mixed colours.

        Parameters
        ----------
        words : object
            What the mark means.
        mark : str, default "circle"
            A line ("line", "dot", "dash", "dashdot", "longdash" or "band"), an "arrow", an "area", or a symbol:
            "circle", "square", "diamond", "star", "x", "cross", or "triangle-up" and so on. A symbol may end in
            "-open".
        colour : str, optional
        text_sample : object, optional
            Text to show in place of a mark, such as "82%".

        Raises
        ------
        ValueError
            If there is no such mark.
        """
        if mark not in keys.MARKS:
            raise ValueError(f"A key has no mark {mark!r}. It has {', '.join(keys.MARKS)}.")
        entry = {"label": text(words), "mark": mark, "color": colour}
        if text_sample is not None:
            entry |= {"mark": "text", "text": text(text_sample)}
        self._add_to_key(entry)

    def colour_bar(self, words: object, colorscale: Sequence[Sequence[Any]], ticks: Iterable[object]) -> None:
        """Say in the key what some shading means.

        Parameters
        ----------
        words : object
            The quantity that the shading shows.
        colorscale : list of [position, colour]
            As for plotly, with positions from 0 to 1.
        ticks : iterable
            Two or more texts, which are spaced evenly from one end of the bar to the other.
        """
        self._add_to_key(keys.scale_entry(text(words), colorscale, [text(tick) for tick in ticks]))

    def _add_to_key(self, entry: keys.Entry) -> None:
        if entry not in self.key_entries:
            self.key_entries.append(entry)

    def line(
        self,
        x: Iterable[Any],
        y: Iterable[Any],
        colour: str = BLUE,
        width: float = 2.5,
        dash: str = "solid",
        **options: Any,
    ) -> None:
        """Draw a line through some points.

        Parameters
        ----------
        x, y : iterable, of shape (points,)
            A None makes a break in the line.
        colour : str, optional
        width : float, default 2.5
            In pixels.
        dash : str, default "solid"
            One of plotly's styles, such as "dot" or "dash".
        **options : object
            `name`, `hover` and `legend`, as for `add`. Any others go to plotly as they are.
        """
        self._mark(x, y, {"mode": "lines", "line": {"color": colour, "width": width, "dash": dash}}, options)
        if not options:
            self._join_last_two_lines()

    def path(self, points: Iterable[Point], *style: Any, **options: Any) -> None:
        """Draw a line through some points, which are given as pairs.

        Parameters
        ----------
        points : iterable of (x, y)
        *style : object
            The colour, the width and the dash, as for `line`.
        **options : object
            As for `line`.
        """
        x, y = zip(*points, strict=True)
        self.line(x, y, *style, **options)

    def area(self, points: Iterable[Point], colour: str = BLUE, opacity: Number = 0.15, **options: Any) -> None:
        """Fill a polygon.

        Parameters
        ----------
        points : iterable of (x, y)
            The corners, in order. The pair `(None, None)` begins another polygon.
        colour : str, optional
            In the form "#rrggbb", as the theme's colours are.
        opacity : number, default 0.15
        **options : object
            As for `line`.
        """
        outline_width = 0
        self.path(points, colour, outline_width, fill="toself", fillcolor=tint(colour, opacity), **options)

    def box(self, x: Point, y: Point, colour: str = BLUE, opacity: Number = 0.15, **options: Any) -> None:
        """Fill a rectangle.

        Parameters
        ----------
        x : pair of numbers
            The left and right edges.
        y : pair of numbers
            The bottom and top edges.
        colour : str, optional
            In the form "#rrggbb", as the theme's colours are.
        opacity : number, default 0.15
        **options : object
            As for `line`.
        """
        corners = [(x[0], y[0]), (x[1], y[0]), (x[1], y[1]), (x[0], y[1])]
        self.area(corners, colour, opacity, **options)

    def dots(
        self,
        x: Iterable[Any],
        y: Iterable[Any],
        colour: Any = BLUE,
        size: Any = 11,
        symbol: Any = "circle",
        **options: Any,
    ) -> None:
        """Draw a marker at each of some points.

        Parameters
        ----------
        x, y : iterable, of shape (points,)
        colour : str, or list of shape (points,), optional
        size : float, or list of shape (points,), default 11
            In pixels.
        symbol : str, or list of shape (points,), default "circle"
            One of plotly's symbols, such as "diamond" or "star".
        **options : object
            As for `line`.
        """
        marker = {"color": colour, "size": size, "symbol": symbol, "opacity": 1, "line": {"color": PAPER, "width": 1.5}}
        self._mark(x, y, {"mode": "markers", "marker": marker, "cliponaxis": False}, options)

    def points(self, points: Iterable[Point], *style: Any, **options: Any) -> None:
        """Draw a marker at each of some points, which are given as pairs.

        Parameters
        ----------
        points : iterable of (x, y)
        *style : object
            The colour, the size and the symbol, as for `dots`.
        **options : object
            As for `line`.
        """
        pairs = list(points)
        self.dots([x for x, _ in pairs], [y for _, y in pairs], *style, **options)

    def bars(self, x: Iterable[Any], y: Iterable[Any], colour: Any = BLUE, **options: Any) -> None:
        """Draw a bar chart.

        Parameters
        ----------
        x : iterable, of shape (bars,)
            Each bar's place, or its name.
        y : iterable, of shape (bars,)
            Each bar's height.
        colour : str, or list of shape (bars,), optional
        **options : object
            As for `line`.
        """
        self._mark(x, y, {"type": "bar", "marker": {"color": colour, "line": {"width": 0}}}, options)

    def heat(self, x: Iterable[Any], y: Iterable[Any], z: Iterable[Iterable[Any]], **options: Any) -> None:
        """Draw a heat map, which is a grid of cells that are coloured by their values.

        Parameters
        ----------
        x : iterable, of shape (columns,)
        y : iterable, of shape (rows,)
        z : nested iterable, of shape (rows, columns)
            The values. A None leaves a cell empty.
        **options : object
            As for `line`.
        """
        rows = [_coordinates(row) for row in z]
        style = {"type": "heatmap", "z": rows, "colorscale": SEQUENTIAL, "showscale": False}
        if "name" in options:
            style["hoverongaps"] = False
        self._mark(x, y, style, options)

    def words(
        self,
        x: Iterable[Any],
        y: Iterable[Any],
        words: Iterable[object],
        colour: Any = INK,
        size: float = 13,
        **options: Any,
    ) -> None:
        """Write many short texts at once, each centred on its point. This draws faster than many labels.

        Parameters
        ----------
        x, y : iterable, of shape (points,)
        words : iterable, of shape (points,)
        colour : str, or list of shape (points,), optional
        size : float, default 13
            In pixels.
        **options : object
            As for `line`.
        """
        texts = [text(word) for word in words]
        font = {"color": colour, "size": size}
        self._mark(x, y, {"mode": "text", "text": texts, "textfont": font, "cliponaxis": False}, options)

    def label(
        self,
        at: Point,
        words: object,
        colour: str = INK,
        side: str = "",
        size: float = 13,
        gap: float = 7,
        narrow: Options | None = None,
        **options: Any,
    ) -> None:
        """Write text on a point, or beside it.

        Parameters
        ----------
        at : (x, y)
        words : object
        colour : str, optional
        side : str, optional
            "left", "right", "above", "below", or two of those, as in "above left". By default the text is centred.
        size : float, default 13
            In pixels.
        gap : float, default 7
            The pixels between the point and text that is beside it.
        narrow : dict, optional
            The arguments that differ on a phone, as in `{"words": "shorter", "side": "above"}`.
        **options : object
            Further properties of a plotly annotation.
        """
        arguments: Options = {"at": at, "words": words, "colour": colour, "side": side, "size": size, "gap": gap}
        annotation = annotation_for(**arguments) | options
        if narrow:
            annotation["narrow"] = annotation_for(**arguments | narrow) | options
        self.annotations.append(annotation)

    def arrow(self, start: Point, end: Point, colour: str = GREY, width: float = 2, gap: float = 0) -> None:
        """Draw an arrow.

        Parameters
        ----------
        start, end : (x, y)
        colour : str, optional
        width : float, default 2
            In pixels.
        gap : float, default 0
            The arrow stops this many pixels short of both ends.
        """
        tail_x, tail_y = _coordinates(start)
        head_x, head_y = _coordinates(end)
        ends = {"axref": "x", "ayref": "y", "ax": tail_x, "ay": tail_y, "x": head_x, "y": head_y}
        style = {"arrowcolor": colour, "arrowwidth": width, "arrowhead": 2, "standoff": gap, "startstandoff": gap}
        self.annotations.append({"text": ""} | ends | style)

    def _mark(self, x: Iterable[Any], y: Iterable[Any], style: Options, options: Options) -> None:
        """Add a trace. Three of the caller's `options` are for `add`, and the rest are for plotly."""
        trace: Options = {"type": "scatter", "x": _coordinates(x), "y": _coordinates(y)} | style | options
        name = trace.pop("name", "")
        hover = trace.pop("hover", None)
        legend = trace.pop("legend", False)
        self.add(trace, name, hover, legend)

    def _join_last_two_lines(self) -> None:
        """Make the last two traces one, if they differ only in their points. One trace draws faster than two."""
        if len(self.traces) < 2:
            return
        earlier, later = self.traces[-2:]
        no_points = {"x": None, "y": None}
        if earlier | no_points == later | no_points:
            earlier["x"] = [*earlier["x"], None, *later["x"]]
            earlier["y"] = [*earlier["y"], None, *later["y"]]
            self.traces.pop()


def figure(
    *panels: Panel,
    height: int = 300,
    widths: Sequence[Number] | None = None,
    narrow: Sequence[int] | None = None,
    stacked: bool = False,
    **layout: Any,
) -> Figure:
    """Lay panels out side by side. On a phone, they go one above another.

    Parameters
    ----------
    *panels : Panel
    height : int, default 300
        The panels' height inside their axes, in pixels.
    widths : sequence of numbers, of shape (panels,), optional
        The panels' widths are in proportion to these. By default they are equal.
    narrow : sequence of int, of shape (panels,), optional
        The panels' heights when they are one above another. By default each is `height`, but at most 260.
    stacked : bool, default False
        Whether the panels go one above another on every screen.
    **layout : object
        Further properties of a plotly layout.

    Returns
    -------
    dict
        A plotly figure, with the keys "data" and "layout".

    Examples
    --------
    >>> left = Panel(x=blank(0, 1), y=blank(0, 1))
    >>> right = Panel(x=blank(0, 1), y=blank(0, 1))
    >>> figure(left, right, widths=(1, 3))["layout"]["xaxis2"]["domain"]
    [0.28, 1.0]
    """
    traces: list[Options] = []
    annotations = []
    for index, panel in enumerate(panels):
        suffix = axis_suffix(index)
        traces += [trace | {"xaxis": f"x{suffix}", "yaxis": f"y{suffix}"} for trace in panel.traces]
        annotations += _annotations(panel, suffix)

    outlines = [_outline(panel) for panel in panels]
    narrow_heights = narrow or [min(height, MAX_NARROW_HEIGHT) for _ in panels]
    on_a_phone = in_a_column(outlines, narrow_heights)
    if stacked:
        whole = dict(on_a_phone)
    else:
        proportions = [as_float(width, "A panel's width") for width in widths or [1] * len(panels)]
        whole = in_a_row(outlines, proportions, height)

    for index, panel in enumerate(panels):
        for name, properties in _axes(panel, axis_suffix(index)).items():
            on_a_phone[name] = on_a_phone[name] | properties.pop("narrow", {})
            whole[name] = whole[name] | properties
    if any("narrow" in annotation for annotation in annotations):
        on_a_phone["annotations"] = [annotation | annotation.pop("narrow", {}) for annotation in annotations]

    described = [{"title": text(panel.title), "key": panel.key_entries} for panel in panels]
    whole["meta"] = {"narrow": on_a_phone, "panels": described}  # for the renderer. plotly itself ignores it
    whole["annotations"] = annotations
    whole["showlegend"] = any(trace["showlegend"] for trace in traces)
    whole["legend"] = {"yref": "container", "y": 1, "yanchor": "top", "itemclick": False, "itemdoubleclick": False}
    return {"data": traces, "layout": whole | layout}


def _outline(panel: Panel) -> Outline:
    return Outline(
        title_lines=len(str(panel.title).splitlines()),
        has_x_axis=panel.x.get("visible", True),
        has_y_axis=panel.y.get("visible", True),
        has_long_ticks=_may_have_long_ticks(panel.y),
    )


def _may_have_long_ticks(properties: Options) -> bool:
    """Whether a tick may have more than three characters. plotly chooses the ticks, so this goes by the axis's ends."""
    ends = properties.get("range")
    if not ends or properties.get("type") == "log":
        return True
    low, high = sorted(ends)
    least_span = 10 if low < 0 else 0.9  # on a shorter axis, ticks get another decimal place
    return bool(high - low < least_span or low <= -100 or high >= 1000)


def _axes(panel: Panel, suffix: str) -> dict[str, Options]:
    """A panel's two axes, under their names in a plotly layout."""
    fixed = {"fixedrange": True, "constrain": "domain", "automargin": False}  # the arrangement sets the margins
    x_axis = fixed | {"anchor": f"y{suffix}"}
    y_axis = fixed | {"anchor": f"x{suffix}"}
    if panel.square:
        y_axis["scaleanchor"] = f"x{suffix}"
    return {f"xaxis{suffix}": x_axis | panel.x, f"yaxis{suffix}": y_axis | panel.y}


def _annotations(panel: Panel, suffix: str) -> list[Options]:
    """A panel's labels, arrows and title, each tied to that panel's axes."""
    x_name = f"x{suffix}"
    y_name = f"y{suffix}"
    annotations = []
    for annotation in panel.annotations:
        references = {"xref": x_name, "yref": y_name}
        is_an_arrow = "ax" in annotation
        if is_an_arrow:
            references |= {"axref": x_name, "ayref": y_name}
        annotations.append(annotation | references)
    if panel.title:
        title = {"text": f"<b>{text(panel.title)}</b>", "showarrow": False}
        above_the_middle = {"xref": f"{x_name} domain", "yref": f"{y_name} domain", "x": 0.5, "y": 1}
        annotations.append(title | above_the_middle | {"yanchor": "bottom", "yshift": 4})
    return annotations
