"""Starting Chromium and JupyterLab, for tests and benchmarks."""

import json
import os
import shutil
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path

import nbformat
from nbformat.v4 import new_code_cell, new_notebook

from rewardlab.publishing.refresh import METADATA

CHROMIUM = os.environ.get("CHROMIUM") or shutil.which("chromium") or shutil.which("chromium-browser")
PATIENCE = 120_000

# The same engine with no window around it. A full Chromium spends a second or two on the window of each new page.
HEADLESS_SHELL = None if os.environ.get("CHROMIUM") else shutil.which("chromium-headless-shell")


def launch(playwright):
    return playwright.chromium.launch(executable_path=CHROMIUM, args=["--disable-background-networking"])


def launch_for_tests(playwright):
    """The cheapest Chromium that there is. It paints without imitating a graphics card."""
    options = ["--disable-background-networking", "--disable-gpu"]
    return playwright.chromium.launch(executable_path=HEADLESS_SHELL or CHROMIUM, args=options)


def write_notebook(path, cells):
    nbformat.write(new_notebook(cells=list(map(new_code_cell, cells)), metadata=METADATA), path)


@contextmanager
def running_lab(home):
    """`rewardlab lab` on home/notes, with its own settings and no reason to call out. Gives a notebook's address."""
    folders = {
        f"JUPYTER{name}_DIR": str(home / name)
        for name in ("_RUNTIME", "_DATA", "_CONFIG", "LAB_SETTINGS", "LAB_WORKSPACES")
    }
    quiet = ["--LabApp.news_url=", "--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate"]
    options = ["--LabApp.expose_app_in_browser=True", "--LabApp.extension_manager=readonly", "--ip=127.0.0.1", *quiet]
    command = [Path(sys.executable).with_name("rewardlab"), "lab", home / "notes", "--no-open", "--", *options]
    with (home / "log").open("w") as log:
        process = subprocess.Popen(command, env=os.environ | folders, stdout=log, stderr=log)
    try:
        deadline = time.monotonic() + PATIENCE / 1000
        while "is running at" not in (home / "log").read_text():
            assert process.poll() is None, (home / "log").read_text()
            assert time.monotonic() < deadline, (home / "log").read_text()
            time.sleep(0.2)
        info = json.loads(next((home / "_RUNTIME").glob("jpserver-*.json")).read_text())
        yield lambda name: f"{info['url']}lab/tree/{name}?token={info['token']}&reset"
    finally:
        process.terminate()
        process.wait()


def run(page, command):
    page.evaluate("command => { window.jupyterapp.commands.execute(command) }", command)


def open_notebook(browser, url, height=1600):
    page = browser.new_page(viewport={"width": 1300, "height": height})
    page.set_default_timeout(PATIENCE)
    page.goto(url)
    wait_for_kernel(page)
    return page


def wait_for_kernel(page):
    status = "window.jupyterapp?.shell.currentWidget?.sessionContext?.session?.kernel?.status"
    page.wait_for_function(f"{status} == 'idle'", polling=50)


def pixel_of(plot, x, y, panel=0):
    """Where a point of a panel is on the screen."""
    plot.scroll_into_view_if_needed()
    script = """(plot, [x, y, suffix]) => {
      const box = plot.getBoundingClientRect(), pixel = (axis, value) => axis._offset + axis.d2p(value);
      const layout = plot._fullLayout;
      return [box.left + pixel(layout['xaxis' + suffix], x), box.top + pixel(layout['yaxis' + suffix], y)];
    }"""
    return plot.evaluate(script, [x, y, panel + 1 if panel else ""])
