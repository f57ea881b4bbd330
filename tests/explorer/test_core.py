import json
from fractions import Fraction

import ipywidgets
import numpy as np
import plotly.graph_objects as go
import pytest

import rewardlab as rl
from rewardlab.explorer.page import RECORD


def bars(**values):
    return {"data": [{"type": "bar", "y": [1, 2]}]}, " ".join(f"{name}={value}" for name, value in values.items())


def reciprocal(x, name):
    return {"data": []}, f"{name} {1 / x}"


def shown(explorer):
    return json.loads(explorer.view.plot.frame)


def test_a_figure_may_hold_fractions_arrays_and_gaps():
    figure = go.Figure(go.Scatter(x=[Fraction(1, 4), 1], y=[np.float32(2), float("nan")]))
    frame = rl.explore(lambda: (figure, "Still.")).frame()
    assert frame == ({"data": [{"type": "scatter", "x": [0.25, 1], "y": [2, None]}], "layout": {}}, "Still.")


def test_the_grid_is_every_combination():
    explorer = rl.explore(bars, a=rl.Slider([1, 2]), b=rl.Choice(["x", "y"]))
    assert [explorer.frame(**values).sentence for values in explorer.grid()] == [
        "a=1 b=x",
        "a=1 b=y",
        "a=2 b=x",
        "a=2 b=y",
    ]


def test_a_failed_recording_names_the_control_values_and_writes_nothing(tmp_path):
    explorer = rl.explore(reciprocal, x=rl.Slider(-1, 1, value=1), name=rl.Choice(["one", "two"]))
    with pytest.raises(rl.ExplorerError, match=r"at x = 0, name = one\. ZeroDivisionError"):
        explorer.to_html(tmp_path / "page.html")
    assert not list(tmp_path.iterdir())


def test_a_sweep_past_the_budget_is_refused_before_any_frame():
    calls = []
    explorer = rl.explore(lambda **values: calls.append(values), **{name: rl.Slider(0, 1, 0.05) for name in "abc"})
    with pytest.raises(ValueError, match="9,261 frames"):
        explorer.element()
    assert not calls


def test_what_does_not_change_is_stored_once():
    noise = np.random.default_rng(0).random(20_000).tolist()

    def size(frames):
        def draw(n):
            return {"data": [{"y": noise, "name": str(n)}]}, ""

        return len(rl.explore(draw, n=rl.Slider(1, frames)).element())

    assert size(20) < 1.05 * size(3)


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: rl.explore(reciprocal, x=rl.Slider(0, 1)), "missing a required argument: 'name'"),
        (lambda: rl.explore(bars, x=(0, 1)), "not a control"),
        (lambda: rl.explore(bars, x=rl.Slider(0, 1), presets={"p": {"y": 0}}), "no control 'y'"),
        (lambda: rl.explore(bars, x=rl.Slider(0, 1), presets={"p": {"x": 2}}), "no value 2"),
        (lambda: rl.explore(lambda: go.Figure()).frame(), r"returns \(figure, sentence\)"),
        (lambda: rl.explore(lambda: (3, "Three.")).frame(), "plotly Figure"),
    ],
)
def test_bad_explorers_name_the_cause(make, message):
    with pytest.raises((TypeError, ValueError, rl.ExplorerError), match=message):
        make()


def test_a_notebook_gets_widgets_and_a_build_gets_a_recording(monkeypatch):
    explorer = rl.explore(bars, a=rl.Slider(0, 1))
    live, _ = explorer._repr_mimebundle_()
    assert set(live) == {"text/plain", "text/html", "application/vnd.jupyter.widget-view+json"}
    assert "Run the cell" in live["text/html"]
    assert explorer.frame().sentence in live["text/html"]
    assert "<input" not in live["text/html"]
    monkeypatch.setenv(RECORD, "1")
    assert set(explorer._repr_mimebundle_()[0]) == {"text/plain", "text/html"}


def test_widgets_can_be_read_set_and_linked():
    first, second = (rl.explore(bars, g=rl.Slider(0, 1, step=0.1, value=0.9)) for _ in range(2))
    assert first.widgets["g"].value == 0.9
    ipywidgets.link((first.widgets["g"], "value"), (second.widgets["g"], "value"))
    first.widgets["g"].value = 0.1 + 0.2
    assert shown(first)["sentence"] == shown(second)["sentence"] == "g=0.3"


def test_a_mixture_widget_always_sums_to_one():
    explorer = rl.explore(bars, w=rl.Mixture(["a", "b", "c"], step=0.25))
    widget = explorer.widgets["w"]
    widget.value = (0, 0.25, 0.75)
    widget.sliders[0].value = 0.5
    assert widget.value == tuple(slider.value for slider in widget.sliders) == (0.5, 0, 0.5)
    with pytest.raises(ValueError, match=r"sum to 1\.5"):
        widget.value = (0.5, 0.5, 0.5)


def test_lab_shows_an_exception_and_recovers():
    explorer = rl.explore(reciprocal, x=rl.Slider(-1, 1, value=1), name=rl.Choice(["one", "two"]))
    explorer.widgets["x"].value = 0
    assert "at x = 0, name = one. ZeroDivisionError" in shown(explorer)["error"]
    explorer.widgets["x"].value = -1
    assert shown(explorer)["sentence"] == "one -1.0"


def test_plots_share_one_copy_of_plotly():
    first, second = rl.explore(bars).view.plot, rl.explore(bars).view.plot
    assert first.library == second.library
    assert len(json.dumps(first.get_state())) < 50_000


def test_tables_and_drawings_keep_text_as_text():
    assert "&lt;b&gt;" in rl.Table(["<b>"], [["<b>"]])._repr_html_()
    assert "<b>" not in rl.Table(["<b>"], [["<b>"]])._repr_html_()
    panel = rl.drawing.Panel("<i>", x=rl.drawing.axis("<i>"), y=rl.drawing.blank(0, 1))
    panel.label((0, 0), "<i>")
    panel.dots(["<i>"], [0], name="<i>", hover=["<i>"])
    assert "<i>" not in json.dumps(rl.drawing.figure(panel))


def test_showing_an_explorer_draws_its_opening_frame_once():
    drawn = []
    explorer = rl.explore(lambda n: (drawn.append(n) or {"data": [], "layout": {}}, str(n)), n=rl.Slider(0, 3))
    explorer._repr_mimebundle_()
    assert drawn == [explorer.controls["n"].value]
