"""The kit's short cuts through plotly.js, against plotly.js as it is installed, drawing each figure afresh."""

import base64
import json
from importlib.resources import files

import pytest

import rewardlab as rl
from rewardlab.explorer import assets, lab, plotly_js
from rewardlab.explorer.drawing import Panel, axis, figure

STATIC = files("rewardlab.explorer") / "static"

# All that a plot shows, and what it would tell the pointer, apart from plotly's random names and attributes' order.
PICTURE = """function picture(plot) {
  const names = new RegExp([plot._fullLayout._uid, ...plot._fullData.map((trace) => trace.uid)].join("|"), "g");
  const inOrder = ({ name, value }) => [name, value.split(name === "class" ? " " : /; ?/).filter(Boolean).sort()];
  const drawn = [...plot.querySelectorAll(".main-svg :not(.textpoint:empty)")].map((element) =>
    [element.nodeName, [...element.attributes].map(inOrder).sort(), element.parentNode.nodeName, element.textContent]);
  const points = plot.calcdata.map((points) => [points[0].trace.type, points.map(({ x, y, htx }) => [x, y, htx])]);
  const labels = plot._fullLayout.annotations.map(({ text, visible }) => [text, visible]);
  const unnamed = drawn.map((line) => JSON.stringify(line).replace(names, ""));
  return [...unnamed, ...[...points, ...labels].map((line) => JSON.stringify(line))];
}"""

# The pointer rests near the first panel's point (1, 1), so each picture holds a tooltip if there is a mark there.
DRAW_IN_TURN = """([figures, library]) => {
  const [ours, theirs] = [0, 1].map(() => document.body.appendChild(document.createElement("div")));
  for (const plot of [ours, theirs]) plot.style.position = "absolute"; // in one place, so that they measure alike
  const draw = plotterIn(ours, window[library]);
  const labels = () => [...ours.querySelectorAll(".annotation")];
  const pointedAt = (plot, Plotly) => {
    if (plot._fullLayout._plots.xy) Plotly.Fx.hover(plot, { xval: 1, yval: 1 }, "xy");
    const lines = picture(plot);
    Plotly.Fx.unhover(plot);
    return lines;
  };
  const results = JSON.parse(figures).map((figure) => {
    const before = labels();
    draw(structuredClone(figure));
    whole.newPlot(theirs, figure.data, figure.layout, CONFIG);
    const keptALabel = labels().some((label) => before.includes(label));
    return [pointedAt(ours, window[library]), pointedAt(theirs, whole), keptALabel];
  });
  for (const plot of [ours, theirs]) plot.remove();
  return JSON.stringify(results);
}"""

LOAD_AS_IN_LAB = """async (base64) => {
  const before = window.Plotly, bytes = Uint8Array.from(atob(base64), (character) => character.charCodeAt(0));
  window.inLab = await loadPlotly(() => new Map([["deflated", bytes]]));
  return window.Plotly === before;
}"""


@pytest.fixture(scope="module")
def page(browser):
    """A page with three copies of plotly.js: `whole`, `onPage` and `inLab`."""
    page = browser.new_page(viewport={"width": 200, "height": 200})
    page.add_script_tag(content=plotly_js.installed().decode() + "\nwindow.whole = window.Plotly;")
    page.add_script_tag(content=assets.plotly_script() + "\nwindow.onPage = window.Plotly;")
    names = ("common", "modules", "changes", "plotting", "library")
    scripts = [(STATIC / f"{name}.js").read_text("utf-8") for name in names]
    page.add_script_tag(content="\n".join([*scripts, PICTURE]))
    assert page.evaluate(LOAD_AS_IN_LAB, base64.b64encode(lab._library().deflated).decode())
    yield page
    page.close()


def draw_in_turn(page, figures, library="onPage"):
    """Check each picture, and say for each whether any annotation was kept from the one before."""
    figures = [{"data": f["data"], "layout": f.get("layout", {}) | {"width": 600, "meta": None}} for f in figures]
    results = json.loads(page.evaluate(DRAW_IN_TURN, [json.dumps(figures), library]))
    for ours, theirs, _ in results:
        assert ours == theirs
    return [kept for _, _, kept in results]


def test_a_busy_explorer_keeps_what_does_not_change(page):
    explorer = rl.figures.allais()
    settings = list(explorer.grid())
    figures = [explorer.frame(**settings[index]).figure for index in (0, 1, -1)]
    for one in figures:
        one["data"] = [trace | {"showlegend": False} for trace in one["data"]]  # the renderer draws the key itself
    assert draw_in_turn(page, figures) == [False, True, True]


def scene(level=1, top=3, names=("a", "b"), dots=(1,), word="", extra=False, **options):
    """Three panels, in which something that moves lies between things that do not."""
    left = Panel("Left", x=axis("x", 0, 3), y=axis("y", 0, top))
    left.heat([0, 1], [0, 1], [[0, 1], [2, level]])
    left.box((0, 2), (0, 2))
    left.line([0, 4], [1, 2], name="still")
    left.line([0, 4], [level, 2], name="moving", **options)
    left.dots(dots, dots, [level * dot for dot in dots], name="come and go", hover=[f"at {level}"] * len(dots))
    left.dots([3], [3], hover=["on the edge"], name="corner")
    left.words([1, 2], [2, 2], ["word", word])
    left.label((1, level), "moving")
    left.arrow((0, 0), (2, 2))
    right = Panel("Right", x=axis("name", -1, 2, type="category" if names[0] == "a" else "-"), y=axis("y", 0, 3))
    right.bars(names, [1, 2])
    right.bars(names, [2, level])
    right.label((names[0], 1), "on a bar")
    if extra:
        right.bars(names, [1, 1])
        left.line([0, 1], [2, 1], name="extra")
        left.label((2, 2), "extra")
    caption = Panel(x=axis("x", 0, 1), y=axis("y", 0, 1))
    caption.label((0.5, 0.5), "only words")
    return figure(left, right, caption)


@pytest.mark.parametrize("library", ["onPage", "inLab"])
def test_both_copies_of_plotly_can_draw_a_part(page, library):
    assert draw_in_turn(page, [scene(), scene(level=2)], library) == [False, True]


@pytest.mark.parametrize("names", [(0, 1), ("a", "b")], ids=["numbers", "names"])
def test_marks_and_the_ends_of_an_axis_change_without_the_rest(page, names):
    changes = [{}, {"level": 2}, {"top": 500}, {"word": "new"}, {"dots": ()}, {"dots": (1, 2)}]
    assert draw_in_turn(page, [scene(names=names, **change) for change in changes]) == [False] + [True] * 5


def test_marks_come_and_go(page):
    assert draw_in_turn(page, [scene(names=(0, 1), extra=extra) for extra in (False, True, False)]) == [
        False,
        True,
        True,
    ]


@pytest.mark.parametrize(
    "changes",
    [
        [{"names": ("a", "c")}, {"names": ("c", "d")}, {"names": ("d", "c")}],
        [{"fill": "tonexty"}, {"fill": "tonexty", "level": 2}],
        [{"level": 2}, {"type": "bar"}],
    ],
    ids=["other names", "a fill between traces", "another layer"],
)
def test_a_new_outline_is_drawn_whole(page, changes):
    kept = draw_in_turn(page, [scene(), *(scene(**change) for change in changes), scene()])
    assert not any(kept[2:])


def test_a_figure_with_plotlys_own_legend_is_drawn_whole(page):
    assert draw_in_turn(page, [scene(level, legend=True) for level in (1, 2)]) == [False, False]


@pytest.mark.parametrize("library", ["onPage", "inLab"])
def test_each_module_starts_when_it_is_first_needed(page, library):
    dates = {"x": ["5760-01-01", "5760-02-01"], "y": [1, 2], "xcalendar": "hebrew"}
    figures = [
        {"data": [{"type": "heatmap", "z": [[1, 2], [3, 4]]}]},
        {"data": [{"type": "pie", "values": [1, 2]}]},
        {"data": [{"type": "scatterpolar", "r": [1, 2], "theta": [0, 90]}]},
        {"data": [dates], "layout": {"xaxis": {"calendar": "hebrew"}}},
    ]
    for one in figures:
        draw_in_turn(page, [one], library)
    schema = "library => JSON.stringify(Object.keys(window[library].PlotSchema.get().traces))"
    assert page.evaluate(schema, library) == page.evaluate(schema, "whole")
