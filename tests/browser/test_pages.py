"""Every page of the built book, from file://, with the network blocked."""

import re

import pytest
from playwright.sync_api import expect

import rewardlab as rl
from rewardlab.publishing.sources import pages
from tests.browser.access import access_faults
from tests.browser.labels import PHONE, label_faults

PAGES = [page.with_suffix(".html") for page in pages()]
every_page = pytest.mark.parametrize("path", PAGES, ids=[page.stem for page in PAGES])

TYPESET = "[...document.querySelectorAll('.math')].every(math => math.querySelector('mjx-container'))"

# A table scrolls sideways, so a formula in one may lie beyond the edge.
FORMULAS_FIT = """[...document.querySelectorAll('span.math mjx-c')].every(symbol => symbol.closest('table')
  || symbol.getBoundingClientRect().right <= symbol.closest('p, li, h2, h3').getBoundingClientRect().right + 2)"""

HAS_MARKS_AND_A_SENTENCE = """explorer => {
  const sentence = explorer.querySelector('[role=status]');
  const mark = explorer.querySelector('.main-svg :is(.trace path, .hm image)');
  return !!(mark && sentence.checkVisibility() && sentence.innerText);
}"""

TAKE_HOLD = """handle => {
  handle.focus({preventScroll: true});
  return [handle.dataset.name, handle.value, handle.matches('select')];
}"""

SHOWN = """explorer => {
  const plot = explorer.querySelector('.rl-plot');
  return JSON.stringify([plot.data, plot.layout.annotations, explorer.querySelector('[role=status]').textContent]);
}"""


@every_page
def test_a_page_works_offline(site, turn_to, path):
    page = turn_to(site / path)
    page.evaluate("document.querySelectorAll('details').forEach(details => details.open = true)")
    page.wait_for_function(TYPESET)
    assert page.locator("mjx-merror, mjx-mtext[style*='red']").count() == 0
    prose = " ".join(page.locator("article p").all_inner_texts())
    assert not re.search(r"\{eval\}|(?<!Scripts)\\[a-z]{2,}|np\.float|Fraction\(", prose)

    for explorer in page.query_selector_all(".rl-explorer"):
        assert explorer.evaluate(HAS_MARKS_AND_A_SENTENCE)
        for handle in explorer.query_selector_all(".rl-handle"):
            name, start, is_a_menu = handle.evaluate(TAKE_HOLD)
            seen = set()
            for key in ("Home", "End", "ArrowUp" if is_a_menu else "ArrowLeft"):
                page.keyboard.press(key)
                seen.add(explorer.evaluate(SHOWN))
                if len(seen) > 1:
                    break
            assert len(seen) > 1, f"{name} changes nothing"
            handle.evaluate("(handle, start) => { handle.value = start; handle.oninput() }", start)

    assert not access_faults(page)
    assert not label_faults(page)


@every_page
def test_a_page_fits_a_phone_in_the_dark(site, turn_to, path):
    page = turn_to(site / path, **PHONE)
    assert not access_faults(page)
    page.evaluate("document.querySelectorAll('details').forEach(details => details.open = true)")
    page.wait_for_function(TYPESET)
    page.wait_for_function(FORMULAS_FIT, timeout=10_000)
    assert page.evaluate("document.documentElement.scrollWidth") <= 375
    assert not label_faults(page)


def test_the_access_check_finds_faint_text_among_much_that_is_alike(turn_to, tmp_path):
    lines = ["<p>Plain words</p>"] * 50
    lines[10:10] = ['<p style="color: #bbb">!</p>', '<p style="color: #bbb">Faint words</p>']
    lines[20:20] = ['<div style="background: #222"><p>Hidden words</p></div>', "<button></button>"]
    (tmp_path / "faint.html").write_text(f"<!doctype html><html lang=en><title>Faint</title>{''.join(lines)}")
    assert access_faults(turn_to(tmp_path / "faint.html")) == {
        "button-name": ["<button></button>"],
        "color-contrast": ['<p style="color: #bbb">Faint words</p>', "<p>Hidden words</p>"],
    }


def test_a_verdict_that_begins_with_no_stays_on_one_line(site, turn_to):
    page = turn_to(site / "book/preferences/02-rationality-axioms.html", **PHONE)
    verdicts = page.locator(".cell_output td", has_text="violation")
    lines_of_each = """cells => cells.map(cell => {
      const words = new Range();
      words.setStart(cell.firstChild, 0);
      words.setEnd(cell.firstChild, "no violation found".length);
      return words.getClientRects().length;
    })"""
    assert verdicts.evaluate_all(lines_of_each) == [1, 1, 1]


def test_the_site_opens_at_the_front_page(site, turn_to):
    page = turn_to(site / "index.html")
    page.wait_for_url("**/book/index.html")
    page.locator(".rl-explorer .main-svg").first.wait_for()


def test_an_align_block_above_two_figures(site, turn_to):
    page = turn_to(site / "book/discounting/11-traces-and-contraction.html")
    block = page.locator(".amsmath mjx-container").first
    block.wait_for()
    below = [plot for plot in page.locator(".rl-plot").all() if plot.bounding_box()["y"] > block.bounding_box()["y"]]
    assert len(below) >= 2


def test_figures_follow_the_books_theme(site, turn_to):
    page = turn_to(site / "book/index.html", color_scheme="light")
    page.evaluate("document.documentElement.dataset.theme = 'dark'")
    page.wait_for_function("document.querySelector('.rl-plot')._fullLayout.paper_bgcolor == '#191e25'")


@every_page
def test_a_page_holds_at_most_two_megabytes_of_frames(site, path):
    assert sum(map(len, re.findall(r'class="rl-recording">([^<]*)', (site / path).read_text()))) <= 2_000_000


def test_the_page_asks_what_the_kernel_would_and_undoes(site, turn_to):
    page, dialogue = turn_to(site / "book/preferences/06-recovering-reward.html"), rl.figures.interview()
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


def test_proofs_unfold_for_printing(site, turn_to):
    page = turn_to(site / "book/preferences/02-rationality-axioms.html")
    proof = page.get_by_text("Now assume the axioms.")
    assert not proof.evaluate("p => p.checkVisibility()")
    page.emulate_media(media="print")
    assert proof.evaluate("p => p.checkVisibility()")
