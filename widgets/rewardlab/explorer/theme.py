"""The one theme: Okabe and Ito's colour-blind-safe hues, on light or dark paper.

Figures are written in the light colours. On a dark page the renderer swaps each for its partner in `DARK`, and
keeps its opacity. Any other colour is left as it is.
"""

from typing import Any

from rewardlab.arithmetic import Number, as_float

BLUE = "#0072b2"
ORANGE = "#d55e00"
GREEN = "#009e73"
PINK = "#cc79a7"
GOLD = "#e69f00"
SKY = "#56b4e9"
HUES = (BLUE, ORANGE, GREEN, PINK, GOLD, SKY)

INK = "#1f2933"
GREY = "#66707c"
FAINT = "#dfe3e8"
PAPER = "#fdfdfc"

DARK = {
    BLUE: "#5fb3ec",
    ORANGE: "#f58a42",
    GREEN: "#2fc79c",
    PINK: "#e39cc3",
    GOLD: "#f0c145",
    SKY: "#b3e0fa",
    INK: "#e6e9ee",
    GREY: "#9ba5b1",
    FAINT: "#353d48",
    PAPER: "#191e25",
}


def tint(colour: str, opacity: Number) -> str:
    """A see-through version of a theme colour.

    Parameters
    ----------
    colour : str
        In the form "#rrggbb".
    opacity : number
        From 0, which is invisible, to 1, which is solid.

    Returns
    -------
    str
        A colour that plotly and CSS can read.

    Examples
    --------
    >>> tint(BLUE, 0.2)
    'rgba(0,114,178,0.2)'
    """
    red, green, blue = bytes.fromhex(colour[1:])
    alpha = as_float(opacity, "An opacity")
    return f"rgba({red},{green},{blue},{alpha:.3g})"


SEQUENTIAL = [[0, tint(BLUE, 0.03)], [1, tint(BLUE, 0.75)]]
DIVERGING = [[0, tint(ORANGE, 0.75)], [0.5, tint(ORANGE, 0)], [0.5, tint(BLUE, 0)], [1, tint(BLUE, 0.75)]]

_AXIS = {
    "gridcolor": tint(FAINT, 0.6),
    "linecolor": GREY,
    "tickcolor": GREY,
    "zerolinecolor": FAINT,
    "tickfont": {"size": 12, "color": GREY},
    "title": {"font": {"size": 13}, "standoff": 8},
    "automargin": True,
}

LAYOUT: dict[str, Any] = {
    "font": {"family": 'system-ui, -apple-system, "Segoe UI", Roboto, sans-serif', "size": 13, "color": INK},
    "paper_bgcolor": PAPER,
    "plot_bgcolor": PAPER,
    "colorway": HUES,
    "colorscale": {"sequential": SEQUENTIAL, "diverging": DIVERGING},
    "margin": {"l": 48, "r": 16, "t": 44, "b": 44},
    "legend": {"orientation": "h", "x": 0, "y": 1, "yanchor": "bottom", "bgcolor": tint(PAPER, 0)},
    "hoverlabel": {"bgcolor": PAPER, "bordercolor": GREY, "font": {"size": 13, "color": INK}},
    "annotationdefaults": {"arrowcolor": INK},
    "shapedefaults": {"line": {"color": INK}},
    "dragmode": False,
    "xaxis": _AXIS,
    "yaxis": _AXIS,
}
