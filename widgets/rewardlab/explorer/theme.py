"""The one theme: Okabe and Ito's colour-blind-safe hues, on light or dark paper.

Figures are written in the light colours. On a dark page the renderer swaps each for its partner in `DARK`, and
keeps its opacity. Any other colour is left as it is.
"""

from typing import Any

BLUE, ORANGE, GREEN, PINK, GOLD, SKY = "#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9"
INK, GREY, FAINT, PAPER = "#1f2933", "#66707c", "#dfe3e8", "#fdfdfc"
HUES = (BLUE, ORANGE, GREEN, PINK, GOLD, SKY)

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


def tint(colour: str, opacity: float) -> str:
    """A see-through version of a theme colour.

    >>> tint(BLUE, 0.2)
    'rgba(0,114,178,0.2)'
    """
    red, green, blue = bytes.fromhex(colour[1:])
    return f"rgba({red},{green},{blue},{opacity:.3g})"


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
