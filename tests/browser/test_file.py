"""The kit in a browser, through `to_html`."""

import numpy as np
import plotly.graph_objects as go
import pytest
from playwright.sync_api import expect

import rewardlab as rl
from tests.explorer.mixture_moves import MIXTURE_MOVES

ODD = "a<b & </script><img src=x> $1 and $2"


def draw(gamma, shape, weights):
    figure = go.Figure([go.Scatter(y=[gamma, n], line_color=rl.theme.BLUE) for n in range(1 + (shape == ODD))])
    if shape == ODD:
        figure.add_annotation(text="note")
    return figure, f"{gamma}; {shape}; {' '.join(map(str, weights))}"


@pytest.fixture(scope="module")
def file(tmp_path_factory):
    explorer = rl.explore(
        draw,
        gamma=rl.Slider([0.9, 0.99, 0.99995, 1], value=0.99, label=ODD),
        shape=rl.Choice(["plain", ODD], label="Shape"),
        weights=rl.Mixture(["first", "second", "third"], step=0.25),
        presets={ODD: {"gamma": 1, "weights": (0, 0, 1)}},
    )
    return explorer.to_html(tmp_path_factory.mktemp("file") / "lecture.html", title=ODD)


def test_the_keyboard_moves_a_slider_which_announces_its_real_value(visit, file):
    page = visit(file)
    page.keyboard.press("Tab")
    page.keyboard.press("ArrowRight")
    expect(page.get_by_role("slider", name=ODD)).to_have_attribute("aria-valuetext", "0.99995")
    expect(page.get_by_role("status")).to_have_text("0.99995; plain; 1/2 1/4 1/4")


def test_traces_and_annotations_come_and_go_and_text_stays_text(visit, file):
    page = visit(file)
    for shape, traces in [(ODD, 2), ("plain", 1), (ODD, 2)]:
        page.get_by_role("combobox").select_option(label=shape)
        expect(page.locator(".scatterlayer .trace")).to_have_count(traces)
        expect(page.locator(".annotation")).to_have_count(traces - 1)
    expect(page.get_by_role("status")).to_contain_text(ODD)
    assert page.title() == page.locator(".rl-label").first.inner_text() == ODD
    assert page.locator("img").count() == 0


def test_a_mixture_keeps_the_weights_that_were_set_last(visit, file):
    page = visit(file)
    for part, quarters, weights in MIXTURE_MOVES:
        page.get_by_role("slider", name=part).fill(str(quarters))
        expect(page.get_by_role("status")).to_have_text(f"0.99; plain; {weights}")


def test_a_preset_is_kept_in_the_address(visit, file):
    page = visit(file)
    page.get_by_role("button", name=ODD).click()
    page.wait_for_url(lambda url: "1.gamma=1" in url)
    expect(visit(page.url).get_by_role("status")).to_have_text("1; plain; 0 0 1")


def test_a_mangled_address_opens_at_the_start(visit, file):
    page = visit(file.as_uri() + "?1.gamma=7&1.weights.1=1")
    expect(page.get_by_role("status")).to_have_text("0.99; plain; 1/2 1/4 1/4")


def test_full_screen_has_large_type_and_is_undone(visit, file):
    page = visit(file, viewport={"width": 1920, "height": 1080})
    height = page.locator(".rl-plot").bounding_box()["height"]
    page.get_by_role("button", name="Full screen").press("Enter")
    page.wait_for_function("document.querySelector('.rl-plot')._fullLayout.font.size > 20")
    assert page.get_by_role("status").evaluate("p => parseFloat(getComputedStyle(p).fontSize)") > 24
    page.get_by_role("button", name="Leave full screen").click()
    page.wait_for_function(f"document.querySelector('.rl-plot')._fullLayout.height == {height}")


def test_colours_follow_the_system(visit, file):
    page = visit(file, color_scheme="light")
    for scheme, colour in [("dark", rl.theme.DARK[rl.theme.BLUE]), ("light", rl.theme.BLUE)]:
        page.emulate_media(color_scheme=scheme)
        page.wait_for_function(f"document.querySelector('.rl-plot').data[0].line.color == '{colour}'")


def test_a_still_figure_offers_its_data(visit, tmp_path):
    figure = go.Figure(go.Bar(x=["a", "b"], y=np.array([0.5, 2])))
    page = visit(rl.explore(lambda: (figure, "Two bars.")).to_html(tmp_path / "still.html"))
    page.get_by_role("button", name="Data").click()
    expect(page.locator(".rl-data td")).to_have_text(["a", "0.5", "b", "2"])


def test_back_brings_the_figure_that_the_address_names(visit, file):
    page = visit(file)
    slider, sentence = page.get_by_role("slider", name=ODD), page.get_by_role("status")
    slider.press("Home")
    page.evaluate("document.body.insertAdjacentHTML('beforeend', '<a href=#elsewhere>On</a>')")
    page.get_by_role("link", name="On", exact=True).click()
    slider.press("End")
    page.wait_for_url(lambda url: "1.gamma=1#" in url)
    page.go_back()
    expect(sentence).to_contain_text("0.9;")
    assert page.url.endswith("?1.gamma=0.9#explorer-1")
    page.go_forward()
    expect(sentence).to_contain_text("1;")


def test_a_file_can_be_written_to_the_home_folder(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    assert rl.explore(lambda: ({"data": []}, "Nothing.")).to_html("~/x.html") == tmp_path / "x.html"
    assert "Nothing." in (tmp_path / "x.html").read_text()
