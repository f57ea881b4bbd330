"""Every page of the built book, from file://, with the network blocked."""

import re

import pytest

from rewardlab.publishing.sources import pages

PAGES = [page.with_suffix(".html") for page in pages()]
every_page = pytest.mark.parametrize("path", PAGES, ids=[page.stem for page in PAGES])

SHOWN = """explorer => {
  const plot = explorer.querySelector('.rl-plot');
  return JSON.stringify([plot.data, plot.layout.annotations, explorer.querySelector('[role=status]').textContent]);
}"""


@every_page
def test_a_page_works_offline(site, visit, path):
    page = visit(site / path)
    page.evaluate("document.querySelectorAll('details').forEach(details => details.open = true)")
    page.wait_for_function("[...document.querySelectorAll('.math')].every(math => math.querySelector('mjx-container'))")
    assert page.locator("mjx-merror, mjx-mtext[style*='red']").count() == 0
    prose = " ".join(page.locator("article p").all_inner_texts())
    assert not re.search(r"\{eval\}|\\[a-z]{2,}|np\.float|Fraction\(", prose)

    for explorer in page.locator(".rl-explorer").all():
        assert explorer.locator(".main-svg :is(.trace path, .hm image)").count() > 0
        assert explorer.get_by_role("status").inner_text()
        for handle in explorer.locator(".rl-handle").all():
            start, seen = handle.input_value(), set()
            for key in ("Home", "End", "ArrowUp" if handle.get_attribute("type") is None else "ArrowLeft"):
                handle.press(key)
                seen.add(explorer.evaluate(SHOWN))
            assert len(seen) > 1, f"{handle.get_attribute('data-name')} changes nothing"
            handle.evaluate("(handle, start) => { handle.value = start; handle.oninput() }", start)


@every_page
def test_a_page_fits_a_phone(site, visit, path):
    page = visit(site / path, viewport={"width": 375, "height": 700})
    assert page.evaluate("document.documentElement.scrollWidth") <= 375
    for explorer in page.locator(".rl-explorer").all():
        assert explorer.evaluate("explorer => explorer.scrollWidth <= explorer.clientWidth")


def test_the_site_opens_at_the_front_page(site, visit):
    page = visit(site / "index.html")
    page.wait_for_url("**/book/index.html")
    page.locator(".rl-explorer .main-svg").first.wait_for()


def test_an_align_block_above_two_figures(site, visit):
    page = visit(site / "book/discounting/11-traces-and-contraction.html")
    block = page.locator(".amsmath mjx-container").first
    block.wait_for()
    below = [plot for plot in page.locator(".rl-plot").all() if plot.bounding_box()["y"] > block.bounding_box()["y"]]
    assert len(below) >= 2


def test_figures_follow_the_books_theme(site, visit):
    page = visit(site / "book/index.html", color_scheme="light")
    page.evaluate("document.documentElement.dataset.theme = 'dark'")
    page.wait_for_function("document.querySelector('.rl-plot')._fullLayout.paper_bgcolor == '#191e25'")
