"""How fast figures are: their functions, the static page, and JupyterLab against `interact` with `go.Figure`."""

import random
import statistics
import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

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
PAGE_MOVE = """async n => {
  const handle = document.querySelector('.rl-handle');
  await new Promise(requestAnimationFrame);
  const start = performance.now();
  handle.value = n % (handle.max ? +handle.max + 1 : handle.options.length);
  handle.oninput();
  await new Promise(done => requestAnimationFrame(() => setTimeout(done)));
  return performance.now() - start;
}"""


def _explorers():
    made = {name: getattr(rl.figures, name)() for name in rl.figures.__all__}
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


def pages():
    milliseconds = {}
    with TemporaryDirectory() as folder, sync_playwright() as playwright:
        page = launch(playwright).new_page(viewport={"width": 760, "height": 900})
        for name, explorer in _explorers().items():
            page.goto(explorer.to_html(Path(folder, f"{name}.html")).as_uri())
            page.wait_for_selector(".main-svg")
            milliseconds[name] = statistics.median(page.evaluate(PAGE_MOVE, n) for n in range(1, 16))
    return _summary(milliseconds)


def lab():
    results = {}
    with TemporaryDirectory() as folder, running_lab(Path(folder)) as address, sync_playwright() as playwright:
        browser = launch(playwright)
        for name, cell in CELLS.items():
            write_notebook(Path(folder, f"notes/{name}.ipynb"), [SET_UP, *[cell] * 5])
            page = open_notebook(browser, address(f"{name}.ipynb"), height=3600)
            page.wait_for_timeout(2000)
            start = time.perf_counter()
            run(page, "notebook:run-all-cells")
            page.wait_for_function("document.querySelectorAll('.js-plotly-plot .bars').length == 5")
            drawn = 1000 * (time.perf_counter() - start)
            page.wait_for_timeout(2000)
            results[name] = drawn, statistics.median(page.evaluate(LAB_MOVE, n) for n in range(1, 21))
            page.close()
    rows = zip(["Run All to five figures", "slider to paint"], results["ours"], results["peer"], strict=True)
    return rl.Table(
        ["what", "ours, ms", "peer, ms", "ratio"], [[w, round(a), round(b), a / b] for w, a, b in rows], places=2
    )


def imports():
    ours, peer = (
        best_seconds(lambda m=m: subprocess.run([sys.executable, "-c", f"import {m}"], check=True), 7)
        for m in ("rewardlab", "numpy")
    )
    return f"import rewardlab ÷ import numpy: {ours / peer:.2f}"
