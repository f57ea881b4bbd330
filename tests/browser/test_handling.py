"""Clicking, dragging, playing and predicting, and the key and the tables, through `to_html`."""

import pytest
from playwright.sync_api import expect

import rewardlab as rl
from rewardlab.explorer.drawing import Panel, axis, blank, figure
from tests.browser.driving import pixel_of
from tests.browser.labels import PHONE, label_faults

ODD = "a<b & <img src=x> %{x}"


def draw(weights, row, step):
    triangle = Panel("Triangle", x=axis("first", 0, 1), y=axis("second", 0, 1))
    triangle.dots([weights[0]], [weights[1]], symbol="star", name=ODD, legend=True)
    table = Panel("Table", x=blank(-0.5, 1.5, "day"), y=axis("shift", type="category"))
    table.heat([0, 1], ["early", "late"], [[1, 2], [3, 5]], name="pay", legend=True)
    table.key("a move", "arrow")
    return figure(triangle, table), f"{' '.join(map(str, weights))}; {row}; {step}"


@pytest.fixture(scope="module")
def file(tmp_path_factory):
    explorer = rl.explore(
        draw,
        weights=rl.Mixture(["a", "b", "c"], step="1/4", at=lambda weights: weights[:2]),
        row=rl.Choice(["early", "late"], at=lambda row: (None, row), panel=1),
        step=rl.Slider(0, 3, play=True),
    )
    return explorer.to_html(tmp_path_factory.mktemp("file") / "handled.html")


@pytest.mark.parametrize("screen", [{}, PHONE], ids=["desktop", "phone"])
def test_a_click_or_a_drag_sets_the_control_of_that_panel(visit, file, screen):
    page = visit(file, **screen)
    plot, sentence = page.locator(".rl-plot"), page.get_by_role("status")
    page.mouse.click(*pixel_of(plot, 0.05, 0.7))
    expect(sentence).to_have_text("0 3/4 1/4; early; 0")
    page.mouse.click(*pixel_of(plot, 0, "late", panel=1))
    expect(sentence).to_have_text("0 3/4 1/4; late; 0")

    page.mouse.move(*pixel_of(plot, 0.25, 0.25))
    page.mouse.down()
    page.mouse.move(*pixel_of(plot, 0.55, 0.55), steps=3)  # outside the triangle
    expect(sentence).to_have_text("1/2 1/2 0; late; 0")
    page.mouse.up()
    page.mouse.move(*pixel_of(plot, 0, 0))
    expect(sentence).to_have_text("1/2 1/2 0; late; 0")
    expect(page.get_by_role("slider", name="b")).to_have_attribute("aria-valuetext", "0.5")


def test_a_control_may_have_its_places_in_several_panels(visit, tmp_path):
    def two_panels(n):
        panels = [Panel(x=axis("n", 0, 9), y=blank(0, 1)) for _ in range(2)]
        for panel in panels:
            panel.dots([n], [0.5])
        return figure(*panels), f"At {n}."

    explorer = rl.explore(two_panels, n=rl.Slider(0, 9, at=lambda n: (n, None), panel=[0, 1]))
    page = visit(explorer.to_html(tmp_path / "two.html"))
    for n, panel in [(7, 1), (3, 0)]:
        page.mouse.click(*pixel_of(page.locator(".rl-plot"), n, 0.5, panel))
        expect(page.get_by_role("status")).to_have_text(f"At {n}.")


def test_a_tap_sets_a_control(visit, file):
    page = visit(file, has_touch=True, **PHONE)
    page.touchscreen.tap(*pixel_of(page.locator(".rl-plot"), 1, 0))
    expect(page.get_by_role("status")).to_have_text("1 0 0; early; 0")


def test_arrow_keys_move_in_the_figure(visit, file):
    page = visit(file)
    for key, sentence in [
        ("Left", "1/4 1/4 1/2; early"),
        ("Up", "1/4 1/2 1/4; late"),
        ("Left", "0 1/2 1/2; late"),
        ("Left", "0 1/2 1/2; late"),
    ]:
        page.locator(".rl-plot").press(f"Arrow{key}")
        expect(page.get_by_role("status")).to_have_text(f"{sentence}; 0")


def test_play_waits_to_be_asked_pauses_and_stops_at_the_end(visit, file):
    page = visit(file)
    page.clock.install()
    page.clock.pause_at("2100-01-01")
    button, sentence = page.locator(".rl-play"), page.get_by_role("status")
    for press, wait, step, offer in [
        (False, 5000, 0, "Play"),
        (True, 800, 2, "Pause"),
        (True, 5000, 2, "Play"),
        (True, 5000, 3, "Play"),
        (True, 0, 0, "Pause"),
    ]:
        if press:
            button.press("Enter")
        page.clock.run_for(wait)
        expect(sentence).to_contain_text(f"early; {step}")
        expect(button).to_have_text(offer)


def test_the_key_the_tooltip_and_the_tables_use_the_figures_own_words(visit, file):
    page = visit(file)
    expect(page.locator(".rl-key li")).to_have_text(["Triangle", ODD, "Table", "pay135", "a move"])
    assert page.locator(".legend, img").count() == 0
    page.mouse.move(*pixel_of(page.locator(".rl-plot"), 0.5, 0.25))
    expect(page.locator(".hovertext")).to_have_text(f"{ODD}first: 0.5second: 0.25")
    page.get_by_role("button", name="Data").click()
    expect(page.locator("caption")).to_have_text([f"Triangle: {ODD}", "Table: pay"])
    expect(page.locator("th")).to_have_text(["first", "second", "shift ↓, day →", "0", "1", "early", "late"])
    expect(page.locator("td")).to_have_text(["0.5", "0.25", "1", "2", "3", "5"])


@pytest.mark.parametrize(("pressed", "verdict"), [(ODD, "That is right."), ("no", "Not this time.")])
def test_a_prediction_unfolds_after_one_answer(visit, tmp_path, pressed, verdict):
    page = visit(rl.predict("Which?", ["no", ODD], answer=ODD, explanation="Because.").to_html(tmp_path / "p.html"))
    expect(page.get_by_text("Because.")).to_be_hidden()
    page.get_by_role("button", name=pressed).press("Enter")
    expect(page.get_by_text("Because.")).to_be_visible()
    page.locator("button[aria-pressed=false]").click(force=True)
    expect(page.get_by_role("status")).to_contain_text(verdict)
    expect(page.locator("button[aria-pressed=true]")).to_have_text(pressed)


def test_the_label_check_finds_each_kind_of_fault(visit, tmp_path):
    def draw(x, menu):
        panel = Panel(x=blank(0, 1), y=blank(0, 1))
        panel.label((0.5, 0.5), "fixed")
        panel.label((x, 0.5), "moving label")
        panel.label((2, 0.5), "lost")
        panel.words([0.3], [0.2], ["covered"])
        panel.dots([0.3], [0.2], size=20)
        return figure(panel), "Faults."

    explorer = rl.explore(draw, x=rl.Slider(0, 1, step=0.004, value=0.2), menu=rl.Choice(["a", "long " * 20]))
    faults = " ".join(label_faults(visit(explorer.to_html(tmp_path / "faults.html"), **PHONE)))
    for fault in [
        "“fixed” overlaps “moving label” (x = 0.5",
        "“moving label” is clipped (x = 0,",
        "“lost” is off its axes",
        "a marker hides “covered”",
        "a menu cuts off “long",
        "the slider x has 251 values",
    ]:
        assert fault in faults
    assert "“fixed” is clipped" not in faults
