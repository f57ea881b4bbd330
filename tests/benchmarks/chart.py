"""The speed page's plot and its table of every function, from the curves that `sweep` has saved.

python -m tests.benchmarks.sweep --save curves.jsonl
python -m tests.benchmarks.chart curves.jsonl book/reference/speed.png
"""

import json
import sys
from collections import defaultdict
from pathlib import Path

import plotly.graph_objects as go
from playwright.sync_api import sync_playwright
from plotly.subplots import make_subplots

from rewardlab import theme
from tests.browser.driving import launch

PLOTTED = [
    "solve",
    "evaluate",
    "soft_solve",
    "solve_constrained",
    "minimax_regret",
    "solve_lexicographic",
    "contraction",
    "compare_rewards",
    "audit",
]
COLUMNS = 3
COLOURS = {"grid": theme.BLUE, "chain": theme.ORANGE, "random": theme.GREEN}
SHAPE_NAMES = {"grid": "grid", "chain": "chain", "random": "random graph"}
DASHES = {0.9: "solid", 0.999: "dash", 1: "dot", "mixed": "dashdot"}
STATE_TICKS = {10: "10", 100: "100", 10**3: "10³", 10**4: "10⁴", 10**5: "10⁵", 10**6: "10⁶"}
TIME_TICKS = {1e-4: "0.1 ms", 1e-3: "1 ms", 0.01: "10 ms", 0.1: "0.1 s", 1: "1 s", 10: "10 s"}


def read_curves(file):
    """The last curve that the file has for each function and kind of input."""
    curves = {}
    for line in Path(file).read_text().splitlines():
        curve = json.loads(line)
        curve["seconds"] = dict(curve["seconds"])
        curves[curve["name"], curve["unit"], str(curve["kind"])] = curve
    return list(curves.values())


def plot(curves):
    rows = len(PLOTTED) // COLUMNS
    spacing = {"horizontal_spacing": 0.05, "vertical_spacing": 0.1}
    figure = make_subplots(rows, COLUMNS, shared_yaxes=True, subplot_titles=PLOTTED, **spacing)
    for curve in curves:
        if curve["name"] in PLOTTED and curve["unit"] == "states" and curve["kind"][:-2] in ([], ["alone"]):
            shape, discount = curve["kind"][-2:]
            row, column = divmod(PLOTTED.index(curve["name"]), COLUMNS)
            line = {"color": COLOURS[shape], "dash": DASHES[discount], "width": 1.4}
            points = {"x": list(curve["seconds"]), "y": list(curve["seconds"].values())}
            figure.add_trace(go.Scatter(**points, mode="lines", line=line, showlegend=False), row + 1, column + 1)
            end = {"x": points["x"][-1:], "y": points["y"][-1:], "marker": {"color": COLOURS[shape], "size": 5}}
            figure.add_trace(go.Scatter(**end, mode="markers", showlegend=False), row + 1, column + 1)

    key = {SHAPE_NAMES[shape]: {"color": colour, "width": 3} for shape, colour in COLOURS.items()}
    for discount, dash in DASHES.items():
        key["mixed γ" if discount == "mixed" else f"γ = {discount}"] = {"color": theme.INK, "dash": dash, "width": 1.4}
    for name, line in key.items():
        figure.add_scatter(x=[None], y=[None], mode="lines", line=line, name=name)

    figure.update_xaxes(type="log", range=[1, 6.1], tickvals=list(STATE_TICKS), ticktext=list(STATE_TICKS.values()))
    figure.update_yaxes(type="log", range=[-4.2, 1.7], tickvals=list(TIME_TICKS), ticktext=list(TIME_TICKS.values()))
    figure.update_xaxes(title="states", row=rows)
    figure.update_yaxes(title="time", col=1)
    figure.update_annotations(font_size=14)
    legend = {"orientation": "h", "x": 0.5, "xanchor": "center", "y": 1.05, "yanchor": "bottom", "itemwidth": 36}
    margin = {"l": 70, "r": 15, "t": 70, "b": 50}
    return figure.update_layout(template="plotly_white", width=820, height=800, legend=legend, margin=margin)


def save_picture(figure, file):
    with sync_playwright() as playwright:
        page = launch(playwright).new_page(device_scale_factor=1.5)
        page.set_content(figure.to_html(config={"staticPlot": True}))
        page.locator(".plotly-graph-div .svg-container").screenshot(path=file)


def table(curves):
    """For each function, the largest size that every kind of input reached, and the range of the times there."""
    by_function = defaultdict(list)
    for curve in curves:
        if len(curve["seconds"]) > 1:
            by_function[curve["name"], curve["unit"]].append(curve["seconds"])
    lines = ["| Call | Input | Milliseconds |", "|---|---|---|"]
    for (name, unit), kinds in sorted(by_function.items(), key=lambda item: item[0][0].lower()):
        common = set.intersection(*map(set, kinds))
        if common:
            size = max(common)
            ends = [_milliseconds(end(seconds[size] for seconds in kinds)) for end in (min, max)]
            lines.append(f"| `{name}` | {size:,} {unit} | {' to '.join(dict.fromkeys(ends))} |")
    return "\n".join(lines)


def _milliseconds(seconds):
    return f"{float(f'{1000 * seconds:.2g}'):,.10g}"


if __name__ == "__main__":
    saved = read_curves(sys.argv[1])
    save_picture(plot(saved), sys.argv[2])
    print(table(saved))
