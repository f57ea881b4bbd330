"""Words on a figure, in plotly's terms: a label beside a point, and the tooltip of a trace."""

from typing import Any

from rewardlab.explorer.frames import coordinate, escaped


def tooltip(x_axis: dict[str, Any], y_axis: dict[str, Any], trace: dict[str, Any]) -> str:
    """A plotly template that gives the trace's name, and each coordinate under the title of its axis."""
    name = _literal(trace["name"])
    lines = [f"{name}: %{{z:.4~g}}" if "z" in trace else name]
    for letter, properties in (("x", x_axis), ("y", y_axis)):
        title = properties.get("title", {}).get("text", "").replace("<br>", " ")
        if title:
            lines.append(f"{_literal(title)}: %{{{letter}}}")
        elif properties.get("visible", True):
            lines.append(f"%{{{letter}}}")
    return "<br>".join(lines) + "<extra></extra>"


def _literal(words: str) -> str:
    """Words that a plotly template will not take for one of its variables."""
    return words.replace("%{", "%&#123;")


def annotation_for(at: Any, words: object, colour: str, side: str, size: float, gap: float) -> dict[str, Any]:
    """The plotly annotation for `Panel.label`."""
    across = _direction(side, negative="left", positive="right")
    up = _direction(side, negative="below", positive="above")
    # Text on the right of a point is anchored by its left edge, and so on.
    x_anchor = {-1: "right", 0: "center", 1: "left"}[across]
    y_anchor = {-1: "top", 0: "middle", 1: "bottom"}[up]
    return {
        "text": escaped(words),
        "x": coordinate(at[0]),
        "y": coordinate(at[1]),
        "xshift": gap * across,
        "yshift": gap * up,
        "xanchor": x_anchor,
        "yanchor": y_anchor,
        "showarrow": False,
        "font": {"color": colour, "size": size},
        "align": x_anchor,
    }


def _direction(side: str, negative: str, positive: str) -> int:
    """−1 if `side` holds the word `negative`, 1 if it holds the word `positive`, and otherwise 0."""
    direction = 0
    if negative in side:
        direction -= 1
    if positive in side:
        direction += 1
    return direction
