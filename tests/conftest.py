"""The built site and a browser, for the tests that need them."""

import os
import subprocess
import sys
from pathlib import Path

import pytest
from filelock import FileLock
from playwright.sync_api import sync_playwright

from tests.browser.driving import CHROMIUM, launch
from tests.browser.labels import DRAWN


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
        yield launch(playwright)


@pytest.fixture
def visit(browser):
    """Opens a file, and waits for its figures. An outside request (blocked) or a console error fails the test."""
    pages, trouble = [], []

    def block(route):
        trouble.append(f"outside request: {route.request.url}")
        route.abort()

    def visit(target, **options):
        page = browser.new_page(**options)
        pages.append(page)
        page.route(lambda url: not url.startswith(("file:", "data:", "blob:")), block)
        page.on("console", lambda message: message.type == "error" and trouble.append(message.text))
        page.on("pageerror", lambda error: trouble.append(str(error)))
        page.goto(target if isinstance(target, str) else target.as_uri())
        page.wait_for_function(DRAWN, timeout=120_000)
        return page

    yield visit
    for page in pages:
        page.close()
    assert not trouble
