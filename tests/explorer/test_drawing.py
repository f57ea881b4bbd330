import pickle
from decimal import Decimal
from fractions import Fraction

import numpy as np
import pytest

import rewardlab as rl
from rewardlab.explorer.drawing import Panel, axis, blank, figure


def empty(title=""):
    return Panel(title, x=axis(), y=axis())


@pytest.mark.parametrize("quarter", ["1/4", Fraction(1, 4), Decimal("0.25")])
def test_any_kind_of_number_gives_an_end_an_opacity_or_a_width(quarter):
    panel = Panel(x=axis("", quarter, 1), y=blank(0, quarter))
    panel.box((0, 1), (0, 1), "#000000", quarter)
    drawn = figure(panel, Panel(x=blank(0, 1), y=blank(0, 1)), widths=(quarter, 0.75))
    assert drawn["layout"]["xaxis"]["range"] == [0.25, 1]
    assert drawn["layout"]["yaxis"]["range"] == [0, 0.25]
    assert drawn["data"][0]["fillcolor"] == "rgba(0,0,0,0.25)"
    first, second = (np.ptp(drawn["layout"][name]["domain"]) for name in ("xaxis", "xaxis2"))
    assert second == pytest.approx(3 * first)


def test_lines_are_joined_only_if_they_look_alike_and_have_no_name():
    panel = empty()
    panel.line([0, 1], [2, 3])
    panel.line([4], [5])
    panel.line([6], [7], dash="dot")
    panel.line([8], [9], dash="dot", name="data")
    panel.line([10], [11], dash="dot", name="data")
    assert [trace["x"] for trace in panel.traces] == [[0, 1, None, 4], [6], [8], [10]]


def test_stacked_panels_have_the_heights_that_were_asked_for():
    layout = figure(empty("Title"), empty(), stacked=True, narrow=(100, 40))["layout"]
    plotting_area = layout["height"] - layout["margin"]["t"] - layout["margin"]["b"]
    upper, lower = (np.multiply(layout[name]["domain"], plotting_area) for name in ("yaxis", "yaxis2"))
    assert [np.ptp(upper), np.ptp(lower)] == pytest.approx([100, 40], abs=0.1)
    assert lower[1] < upper[0]


def test_marks_and_arrows_stay_on_their_own_panel():
    second = empty()
    second.dots([0], [0])
    second.arrow((0, 1), (2, 3))
    drawn = figure(empty(), second)
    (arrow,) = drawn["layout"]["annotations"]
    assert (drawn["data"][0]["xaxis"], drawn["data"][0]["yaxis"]) == ("x2", "y2")
    assert [arrow[key] for key in ("xref", "axref", "ayref", "ax", "ay", "x", "y")] == ["x2", "x2", "y2", 0, 1, 2, 3]


def test_a_table_rounds_floats_of_any_precision_and_survives_pickle():
    row = [1 / 3, np.float32(1 / 3), Fraction(1, 3), np.int64(1600), -np.inf, np.nan, None, True]
    table = pickle.loads(pickle.dumps(rl.Table(range(len(row)), [row], places=2)))
    assert table.rows == [["0.33", "0.33", "1/3", "1,600", "−∞", "nan", "–", "True"]]
