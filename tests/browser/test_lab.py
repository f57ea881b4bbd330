"""Explorers in a real JupyterLab, started by `rewardlab lab`."""

import pytest
from playwright.sync_api import expect

from tests.browser.driving import PATIENCE, open_notebook, run, running_lab, write_notebook

ODD = "a<b & </script> $1 and $2"
CELLS = [
    f"""import rewardlab as rl
def draw(n):
    return {{"data": [{{"type": "bar", "y": [n, 1 / (n - 3)]}}]}}, f"n is {{n}}; {ODD}"
explorer = rl.explore(draw, n=rl.Slider(0, 3, step=0.1, label="{ODD}"), presets={{"Half": {{"n": 0.5}}}})
explorer""",
    "rl.figures.triangle()",
]


@pytest.fixture(scope="module")
def server(browser, tmp_path_factory):
    with running_lab(home := tmp_path_factory.mktemp("lab")) as address:
        write_notebook(home / "notes/mine.ipynb", CELLS)
        yield address


def open_and_run(browser, url):
    page = open_notebook(browser, url)
    run(page, "notebook:run-all-cells")
    return page


def expect_drawn(page, count):
    expect(page.locator(".rl-plot.js-plotly-plot:has(.trace path)")).to_have_count(count, timeout=PATIENCE)


def reload(page):
    """On a busy machine, ipywidgets' manager can miss any widget whose state arrives just as its 2 s wait ends."""
    missed = page.get_by_text("model not found")
    for _ in range(3):
        page.reload()
        expect(page.locator(".rl-explorer").or_(missed)).to_have_count(2, timeout=PATIENCE)
        if not missed.count():
            return


def test_a_session_in_lab(browser, server):
    page = open_and_run(browser, server("mine.ipynb"))
    expect_drawn(page, 2)
    explorer = page.locator(".rl-explorer").first
    slider, sentence = explorer.get_by_role("slider", name=ODD), explorer.get_by_role("status")
    expect(explorer.locator(".rl-label")).to_have_text(ODD)

    # Twenty moves by keyboard leave one figure, updated in place.
    explorer.locator(".rl-plot").evaluate("plot => { plot.dataset.original = 'yes' }")
    for k in range(1, 21):
        slider.press("ArrowRight")
        expect(sentence).to_have_text(f"n is {k / 10}; {ODD}", timeout=PATIENCE)
    expect_drawn(page, 2)
    assert explorer.locator(".rl-plot[data-original]").evaluate("plot => plot.data[0].y") == [2, -1]
    expect(slider).to_have_attribute("aria-valuetext", "2")

    # An exception is shown, and a preset leads away from it.
    slider.press("End")
    expect(sentence).to_contain_text("at n = 3. ZeroDivisionError", timeout=PATIENCE)
    explorer.get_by_role("button", name="Half").click()
    expect(sentence).to_contain_text("n is 0.5", timeout=PATIENCE)
    expect(slider).to_have_attribute("aria-valuetext", "0.5")

    # Figures draw again after a reload, and stay live.
    page.evaluate("window.jupyterapp.commands.execute('docmanager:save')")
    reload(page)
    expect_drawn(page, 2)
    slider.press("ArrowRight")
    expect(sentence).to_contain_text("n is 0.6", timeout=PATIENCE)

    # And after a restart and a re-run.
    run(page, "notebook:restart-run-all")
    page.get_by_role("button", name="Confirm Kernel Restart").click()
    expect(sentence).to_contain_text("n is 0.0", timeout=PATIENCE)
    expect_drawn(page, 2)
    slider.press("ArrowRight")
    expect(sentence).to_contain_text("n is 0.1", timeout=PATIENCE)

    page.evaluate("window.jupyterapp.commands.execute('apputils:change-theme', {theme: 'JupyterLab Dark'})")
    page.wait_for_function("document.querySelector('.rl-plot')._fullLayout.paper_bgcolor == '#191e25'")


def test_a_chapter_renders_in_lab(browser, server):
    page = open_and_run(browser, server("preferences/03-temporal-indifference.ipynb"))
    expect(page.locator(".rl-explorer [role=status]").first).to_contain_text("too low", timeout=PATIENCE)
    expect(page.get_by_text("The shortcut is better than doing nothing by 4.976")).to_be_attached(timeout=PATIENCE)


def test_a_dialogue_in_lab(browser, server):
    page = open_and_run(browser, server("preferences/06-recovering-reward.ipynb"))
    dialogue = page.locator(".rl-dialogue")
    for button, words in [("A is better", "A, fare, or B, wait"), ("Undo", "A, fare, or B, ()")]:
        dialogue.get_by_role("button", name=button).click()
        expect(dialogue.get_by_role("status")).to_contain_text(words, timeout=PATIENCE)
