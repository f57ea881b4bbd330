"""Every page of the built book, from file://, with the network blocked."""

import re

import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

import rewardlab as rl
from rewardlab.publishing.sources import pages
from tests.browser.labels import PHONE, label_faults

PAGES = [page.with_suffix(".html") for page in pages()]
every_page = pytest.mark.parametrize("path", PAGES, ids=[page.stem for page in PAGES])

TYPESET = "[...document.querySelectorAll('.math')].every(math => math.querySelector('mjx-container'))"

# A table scrolls sideways, so a formula in one may lie beyond the edge.
FORMULAS_FIT = """[...document.querySelectorAll('span.math mjx-c')].every(symbol => symbol.closest('table')
  || symbol.getBoundingClientRect().right <= symbol.closest('p, li, h2, h3').getBoundingClientRect().right + 2)"""

SHOWN = """explorer => {
  const plot = explorer.querySelector('.rl-plot');
  return JSON.stringify([plot.data, plot.layout.annotations, explorer.querySelector('[role=status]').textContent]);
}"""


@every_page
def test_a_page_works_offline(site, visit, path):
    page = visit(site / path)
    page.evaluate("document.querySelectorAll('details').forEach(details => details.open = true)")
    page.wait_for_function(TYPESET)
    assert page.locator("mjx-merror, mjx-mtext[style*='red']").count() == 0
    prose = " ".join(page.locator("article p").all_inner_texts())
    assert not re.search(r"\{eval\}|(?<!Scripts)\\[a-z]{2,}|np\.float|Fraction\(", prose)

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

    check_access(page)
    assert not label_faults(page)


def check_access(page):
    options = {"resultTypes": ["violations"], "preload": False}  # it would fetch the style sheets, which file:// bars
    found = Axe().run(page, options=options).response["violations"]
    serious = {
        v["id"]: [n["html"][:150] for n in v["nodes"][:3]] for v in found if v["impact"] in ("serious", "critical")
    }
    assert not serious


@every_page
def test_a_page_fits_a_phone_in_the_dark(site, visit, path):
    page = visit(site / path, **PHONE)
    check_access(page)
    page.evaluate("document.querySelectorAll('details').forEach(details => details.open = true)")
    page.wait_for_function(TYPESET)
    page.wait_for_function(FORMULAS_FIT, timeout=10_000)
    assert page.evaluate("document.documentElement.scrollWidth") <= 375
    assert not label_faults(page)


def test_a_verdict_that_begins_with_no_stays_on_one_line(site, visit):
    page = visit(site / "book/preferences/02-rationality-axioms.html", **PHONE)
    verdicts = page.locator(".cell_output td", has_text="violation")
    lines_of_each = """cells => cells.map(cell => {
      const words = new Range();
      words.setStart(cell.firstChild, 0);
      words.setEnd(cell.firstChild, "no violation found".length);
      return words.getClientRects().length;
    })"""
    assert verdicts.evaluate_all(lines_of_each) == [1, 1, 1]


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


@every_page
def test_a_page_holds_at_most_two_megabytes_of_frames(site, path):
    assert sum(map(len, re.findall(r'class="rl-recording">([^<]*)', (site / path).read_text()))) <= 2_000_000


def test_the_page_asks_what_the_kernel_would_and_undoes(site, visit):
    page, dialogue = visit(site / "book/preferences/06-recovering-reward.html"), rl.figures.interview()
    explorer, u, given = (
        page.locator(".rl-dialogue"),
        rl.MarkovUtility({"fare": 7, "wait": -3}, {"fare": 0, "wait": 0.7}),
        [],
    )
    labels = {1: "A is better", 0: "Equally good", -1: "B is better"}

    def compare(a, b):
        given.append(labels[u.compare(a, b)])
        explorer.get_by_role("button", name=given[-1]).press("Enter")
        expect(explorer.get_by_role("status")).to_have_text(dialogue.frame(*given).sentence)
        return u.compare(a, b)

    found = rl.elicit(compare, u.transitions, 1 / 16)
    assert (
        f"γ(fare) = 0. γ(wait) = {rl.show(found.discount['wait'], 3)} ±" in explorer.get_by_role("status").inner_text()
    )
    assert len(given) <= 18
    explorer.get_by_role("button", name="Undo").click()
    expect(explorer.get_by_role("status")).to_have_text(dialogue.frame(*given[:-1]).sentence)


def test_proofs_unfold_for_printing(site, visit):
    page = visit(site / "book/preferences/02-rationality-axioms.html")
    proof = page.get_by_text("Now assume the axioms.")
    assert not proof.evaluate("p => p.checkVisibility()")
    page.emulate_media(media="print")
    assert proof.evaluate("p => p.checkVisibility()")
