"""How fast figures are: their functions, the static page, and JupyterLab against `interact` with `go.Figure`."""

import random
import statistics
import subprocess
import sys
import time
from itertools import product
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from playwright.sync_api import sync_playwright

import rewardlab as rl
from tests.benchmarks.timing import best_seconds
from tests.browser.driving import launch, open_notebook, run, running_lab, write_notebook

FIGURE = "go.Figure([go.Scatter(y=[(n / 40) ** k for k in range(200)]), go.Bar(y=[n, 1, 2])])"
SET_UP = "import ipywidgets, plotly.graph_objects as go, rewardlab as rl"
CELLS = {
    "ours": f"rl.explore(lambda n: ({FIGURE}, str(n)), n=rl.Slider(0, 40))",
    "peer": f"ipywidgets.interact(lambda n: {FIGURE}.show(), n=ipywidgets.IntSlider(0, 0, 40));",
}
LAB_MOVE = """async n => {
  const frame = () => new Promise(requestAnimationFrame), start = performance.now();
  const handle = document.querySelector('.noUi-handle'), output = handle.closest('.jp-OutputArea');
  handle.dispatchEvent(new KeyboardEvent('keydown', {key: 'ArrowRight'}));
  const drawn = () => output.querySelector('.js-plotly-plot')?.data?.[1].y[0] === n && output.querySelector('.bars');
  do await frame(); while (!drawn());
  await frame();
  return performance.now() - start;
}"""
LAB_DRAG = """async () => {
  const frame = () => new Promise(requestAnimationFrame), handle = document.querySelector('.noUi-handle');
  for (let n = 0; n < 100; n++) handle.dispatchEvent(new KeyboardEvent('keydown', {key: 'ArrowRight'})), await frame();
  const start = performance.now();
  do await frame(); while (document.querySelector('.rl-sentence').textContent !== '100');
  return performance.now() - start;
}"""
PAGE_MOVE = """async n => {
  const handle = document.querySelector('.rl-handle');
  await new Promise(requestAnimationFrame);
  const start = performance.now();
  handle.value = n % (handle.max ? +handle.max + 1 : handle.options.length);
  handle.oninput();
  await new Promise(done => requestAnimationFrame(() => setTimeout(done)));
  return performance.now() - start;
}"""


def _explorers(names=()):
    made = {name: getattr(rl.figures, name)() for name in names or rl.figures.__all__}
    return {name: explorer for name, explorer in made.items() if getattr(explorer, "size", 0) > 1}


def _summary(milliseconds):
    slowest = sorted(milliseconds, key=milliseconds.get, reverse=True)[:4]
    rows = [["the median explorer", statistics.median(milliseconds.values())], *([n, milliseconds[n]] for n in slowest)]
    return rl.Table(["explorer", "median ms"], rows, places=0)


def functions():
    def median(explorer):
        sample = random.Random(0).choices(list(explorer.grid()), k=15)
        return 1000 * statistics.median(best_seconds(lambda v=v: explorer.frame(**v), 1) for v in sample)

    return _summary({name: median(explorer) for name, explorer in _explorers().items()})


def pages(*names):
    """The time from a move to the new picture, for the explorers that are named, or else for all."""
    milliseconds = {}
    with TemporaryDirectory() as folder, sync_playwright() as playwright:
        page = launch(playwright).new_page(viewport={"width": 760, "height": 900})
        for name, explorer in _explorers(names).items():
            page.goto(explorer.to_html(Path(folder, f"{name}.html")).as_uri())
            page.wait_for_selector(".main-svg")
            milliseconds[name] = statistics.median(page.evaluate(PAGE_MOVE, n) for n in range(1, 16))
    return _summary(milliseconds)


def _drawn(browser, address, folder, name, cells):
    """A new notebook with its own kernel, once Run All has drawn its figures, and the milliseconds that took."""
    write_notebook(Path(folder, f"notes/{name}.ipynb"), [SET_UP, *cells])
    page = open_notebook(browser, address(f"{name}.ipynb"), height=3600)
    page.wait_for_timeout(2000)
    start = time.perf_counter()
    run(page, "notebook:run-all-cells")
    page.wait_for_function(f"document.querySelectorAll('.js-plotly-plot .bars').length == {len(cells)}")
    milliseconds = 1000 * (time.perf_counter() - start)
    page.wait_for_timeout(2000)
    return page, milliseconds


def lab(rounds=5):
    results = {name: [] for name in CELLS}
    with TemporaryDirectory() as folder, running_lab(Path(folder)) as address, sync_playwright() as playwright:
        browser = launch(playwright)
        for k, (name, cell) in product(range(rounds), CELLS.items()):
            page, drawn = _drawn(browser, address, folder, f"{name}{k}", [cell] * 5)
            results[name].append([drawn, statistics.median(page.evaluate(LAB_MOVE, n) for n in range(1, 21))])
            page.close()
        slow = f"import time\nrl.explore(lambda n: (time.sleep(0.05) or {FIGURE}, str(n)), n=rl.Slider(0, 100))"
        lag = _drawn(browser, address, folder, "drag", [slow])[0].evaluate(LAB_DRAG)
    rows = zip(["Run All to five figures", "slider to paint"], *np.median(list(results.values()), axis=1), strict=True)
    table = rl.Table(
        ["what", "ours, ms", "peer, ms", "ratio"], [[w, round(a), round(b), a / b] for w, a, b in rows], places=2
    )
    return f"{table}\nAfter 100 quick moves of a 50 ms function, the last is drawn {lag:.0f} ms later."


def imports():
    ours, peer = (
        best_seconds(
            lambda m=m: subprocess.run([sys.executable, "-c", f"import {m}"], check=True), 7, time.perf_counter
        )
        for m in ("rewardlab", "numpy")
    )
    return f"import rewardlab ÷ import numpy: {ours / peer:.2f}"
