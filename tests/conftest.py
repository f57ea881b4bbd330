"""The built site and a browser, for the tests that need them."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest
from filelock import FileLock
from playwright.sync_api import sync_playwright

from tests.browser.driving import CHROMIUM, PATIENCE, launch_for_tests
from tests.browser.labels import DESKTOP, DRAWN

OUTSIDE = re.compile(r"^(?!file:|data:|blob:)")


@pytest.fixture(scope="session")
def site(tmp_path_factory, worker_id):
    """The whole book, built once for all workers by the real command, from outside the checkout."""
    shared = tmp_path_factory.getbasetemp() if worker_id == "master" else tmp_path_factory.getbasetemp().parent
    log = shared / "site.log"
    with FileLock(shared / "site.lock"):
        if not log.exists():
            command = [Path(sys.executable).with_name("rewardlab"), "book", "--no-open", "--output", "site"]
            run = subprocess.run(command, cwd=shared, capture_output=True, text=True)
            log.write_text(run.stdout + run.stderr)
    assert (shared / "site/index.html").exists(), log.read_text()[-6000:]
    return shared / "site"


@pytest.fixture(scope="module")
def browser():
    if not CHROMIUM:
        stop = pytest.fail if os.environ.get("CI") else pytest.skip
        stop("Chromium is not on PATH. Install it, or name a Chrome program in $CHROMIUM, to run the browser tests.")
    with sync_playwright() as playwright:
        yield launch_for_tests(playwright)


def watched_page(browser, trouble, **options):
    """A new page. Its outside requests, which are blocked, and its errors are added to `trouble`."""

    def block(route):
        trouble.append(f"outside request: {route.request.url}")
        route.abort()

    page = browser.new_page(**options)
    page.route(OUTSIDE, block)
    page.on("console", lambda message: message.type == "error" and trouble.append(message.text))
    page.on("pageerror", lambda error: trouble.append(str(error)))
    return page


def opened(page, target):
    page.goto(target if isinstance(target, str) else target.as_uri(), timeout=PATIENCE)
    page.wait_for_function(DRAWN, timeout=PATIENCE, polling=50)
    return page


@pytest.fixture
def visit(browser):
    """Opens a file, and waits for its figures. An outside request (blocked) or a console error fails the test."""
    pages, trouble = [], []

    def visit(target, **options):
        pages.append(watched_page(browser, trouble, **options))
        return opened(pages[-1], target)

    yield visit
    for page in pages:
        page.close()
    assert not trouble


@pytest.fixture(scope="module")
def tab(browser):
    trouble = []
    return watched_page(browser, trouble), trouble


@pytest.fixture
def turn_to(tab):
    """As `visit`, but in one tab for the whole module, which then compiles plotly.js and MathJax only once."""
    page, trouble = tab
    trouble.clear()

    def turn_to(target, viewport=DESKTOP["viewport"], color_scheme="light"):
        page.set_viewport_size(viewport)
        page.emulate_media(media="null", color_scheme=color_scheme)
        return opened(page, target)

    yield turn_to
    if page.url != "about:blank":
        page.evaluate("localStorage.clear(); sessionStorage.clear()")
        page.goto("about:blank")
    assert not trouble
