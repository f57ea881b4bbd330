"""Explorers in a real JupyterLab, started by `rewardlab lab`."""

import os
import re
import signal

import pytest
from playwright.sync_api import expect

import rewardlab as rl
from tests.browser.driving import PATIENCE, open_notebook, pixel_of, run, running_lab, wait_for_kernel, write_notebook

ODD = "a<b & </script> $1 and $2"
CELLS = [
    f"""import rewardlab as rl
def draw(n):
    return {{"data": [{{"type": "bar", "y": [n, 1 / (n - 3)]}}]}}, f"n is {{n}}; {ODD}"
explorer = rl.explore(draw, n=rl.Slider(0, 3, step=0.1, label="{ODD}"), presets={{"Half": {{"n": 0.5}}}})
explorer""",
    "rl.figures.triangle()",
]
HANDLED = [
    """import rewardlab as rl
def draw(n):
    return {"data": [{"type": "bar", "x": [0, n, 8], "y": [1, 2, 1]}]}, f"At {n}."
rl.explore(draw, n=rl.Slider(0, 8, play=True, at=lambda n: (n, None)))""",
    'rl.predict("Which?", ["one", "two"], answer="two", explanation="Because.")',
    "rl.figures.diagnosis_box()",
]
RATING = """import os, pathlib, rewardlab as rl
pathlib.Path("kernel").write_text(str(os.getpid()))
rl.figures.rate(file="mine.csv")"""
CLOSE_ALL = """async () => {
  for (const widget of [...window.jupyterapp.shell.widgets("main")]) widget.dispose();
  await window.jupyterapp.serviceManager.sessions.shutdownAll();
}"""
IS_DIRTY = "window.jupyterapp.shell.currentWidget.context.model.dirty"


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    return tmp_path_factory.mktemp("lab")


@pytest.fixture(scope="module")
def server(browser, home):
    with running_lab(home) as address:
        for name, cells in [("mine", CELLS), ("handled", HANDLED), ("rating", [RATING])]:
            write_notebook(home / f"notes/{name}.ipynb", cells)
        yield address


@pytest.fixture(scope="module")
def window(browser, server):
    """JupyterLab takes longer to load than most of the tests take to run, so they share it."""
    return open_notebook(browser, server("mine.ipynb"))


@pytest.fixture
def page(window):
    yield window
    window.evaluate(CLOSE_ALL)
    window.locator(".jp-Launcher").wait_for()  # it opens when nothing else is open, and takes the focus


def open_file(page, path):
    page.evaluate("path => { window.jupyterapp.commands.execute('docmanager:open', {path}) }", path)
    wait_for_kernel(page)


def open_and_run(page, path):
    open_file(page, path)
    run(page, "notebook:run-all-cells")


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


def test_a_session_in_lab(page):
    open_and_run(page, "mine.ipynb")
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


def test_a_chapter_is_live_again_after_it_is_saved_closed_and_reopened(page, server):
    chapter = "preferences/03-temporal-indifference.ipynb"
    open_file(page, chapter)
    expect(page.get_by_text("Run the cell to see it").first).to_be_visible(timeout=PATIENCE)
    filled_in = page.locator("p", has_text="The shortcut is better than doing nothing by 4.976")
    expect(filled_in).to_be_attached(timeout=PATIENCE)
    assert not re.search(r":::|\{eval\}", page.locator(".jp-Notebook").inner_text())

    # Only the first figure is run, as a reader often leaves it.
    run(page, "notebook:run-cell-and-select-next")
    run(page, "notebook:run-cell-and-select-next")
    explorer = page.locator(".rl-explorer").first
    slider, sentence = explorer.get_by_role("slider").first, explorer.get_by_role("status")
    expect(sentence).to_contain_text("too low", timeout=PATIENCE)
    expect(page.locator(".rl-lost")).to_be_hidden()
    page.wait_for_function(IS_DIRTY)
    with page.expect_response(lambda response: response.request.method == "PUT" and chapter in response.url):
        slider.press("Control+s")
    page.wait_for_function(f"!{IS_DIRTY}")

    run(page, "application:close")
    expect(explorer).to_have_count(0)
    open_file(page, chapter)
    expect(sentence).to_contain_text("too low", timeout=PATIENCE)
    slider.press("End")
    expect(sentence).to_contain_text("too high", timeout=PATIENCE)

    # With no kernel, the picture stays and the controls go. Reopened, it says what to do.
    page.evaluate("window.jupyterapp.shell.currentWidget.sessionContext.shutdown()")
    expect(slider).to_be_hidden(timeout=PATIENCE)
    expect(explorer.locator(".rl-plot")).to_be_visible()
    page.goto(server(chapter))
    wait_for_kernel(page)
    expect(page.locator(".rl-lost").get_by_text("Run the cell")).to_be_visible(timeout=PATIENCE)
    expect(page.get_by_text("model not found")).to_be_hidden()
    expect(page.get_by_role("slider")).to_have_count(0)


def test_a_link_in_a_copy_opens_its_section(page):
    open_file(page, "preferences/04-markov-reward-theorem.ipynb")
    page.locator("a[href*='02-rationality-axioms.ipynb'][href*='Expected-utility']").first.click()
    expect(page.get_by_role("heading", name="Expected utility")).to_be_in_viewport(timeout=PATIENCE)


def test_picking_playing_predicting_and_typing_in_lab(page):
    open_and_run(page, "handled.ipynb")
    expect_drawn(page, 1)
    explorer = page.locator(".rl-explorer")
    plot, sentence = explorer.locator(".rl-plot"), explorer.get_by_role("status")
    page.mouse.click(*pixel_of(plot, 6.2, 0))
    expect(sentence).to_have_text("At 6.", timeout=PATIENCE)
    plot.press("ArrowLeft")
    expect(sentence).to_have_text("At 5.", timeout=PATIENCE)
    explorer.get_by_role("button", name="Play").click()
    expect(explorer.get_by_role("slider")).to_have_attribute("aria-valuetext", "8", timeout=PATIENCE)
    expect(explorer.get_by_role("button", name="Play")).to_be_visible()

    expect(page.locator(".rl-explanation p")).to_be_hidden()
    page.locator(".rl-prediction").get_by_role("button", name="two").click()
    expect(page.locator(".rl-explanation p")).to_be_visible()

    box = page.locator(".rl-typing")
    box.get_by_role("textbox").fill("coffee > tea\ntea > cofee")
    expect(box.get_by_role("alert")).to_contain_text("out of date", timeout=PATIENCE)
    box.get_by_role("textbox").press("Shift+Enter")
    expect(box.get_by_role("status")).to_contain_text("“coffee” and “cofee”", timeout=PATIENCE)
    expect(box.get_by_role("alert")).to_have_count(0)
    expect(box.get_by_role("textbox")).to_have_value("coffee > tea\ntea > cofee")


def test_a_dialogue_in_lab(page):
    open_and_run(page, "preferences/06-recovering-reward.ipynb")
    dialogue = page.locator(".rl-dialogue")
    for button, words in [("A is better", "With B you get “wait”"), ("Undo", "With B you get nothing")]:
        dialogue.get_by_role("button", name=button).click()
        expect(dialogue.get_by_role("status")).to_contain_text(words, timeout=PATIENCE)


def test_ratings_outlive_a_killed_kernel(page, home):
    def press(label, outcome):
        page.locator(".rl-dialogue").get_by_role("button", name=label).click()
        expect(page.locator(".rl-sentence")).to_contain_text(outcome, timeout=PATIENCE)

    open_file(page, "rating.ipynb")
    run(page, "notebook:run-all-cells")
    for label, pair in [("B is better", 2), ("Tie", 3), ("Undo", 2), ("A is better", 3)]:
        press(label, f"Pair {pair} of 4")

    os.kill(int((home / "notes/kernel").read_text()), signal.SIGKILL)
    page.locator(".jp-Dialog").get_by_role("button", name="Ok").click()
    wait_for_kernel(page)
    run(page, "notebook:run-all-cells")
    press("B is better", "Pair 4 of 4")
    press("A is better", "nearer to regret")

    saved = rl.figures.rate(file=home / "notes/mine.csv").answers
    assert [answer for _, _, answer in saved] == [-1, 1, -1, 1]
