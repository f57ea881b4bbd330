"""Finding things in the built book, and taking them away: links, search, shared addresses and downloads."""

import re
import zipfile
from functools import cache
from urllib.parse import unquote, urlsplit

import nbformat
import pytest
from bs4 import BeautifulSoup
from playwright.sync_api import expect

import rewardlab as rl
from rewardlab.publishing.sources import ROOT, pages

PAGES = [page.with_suffix(".html") for page in pages()]
CHAPTER_2 = "book/preferences/02-rationality-axioms.html"
LABEL = r"(?:Axiom|Assumption|Theorem|Proposition|Lemma|Corollary|Exercise) \d+(?:\.\d+)?"


@cache
def article(file):
    return BeautifulSoup(file.read_text(), "html.parser").select_one("article")


@cache
def anchors(file):
    """Each id of a page, with the first element that has it."""
    return {element["id"]: element for element in reversed(article(file).find_all(id=True))}


def target_of(file, link):
    address = urlsplit(link["href"])
    page = (file.parent / (address.path or file.name)).resolve()
    return anchors(page).get(unquote(address.fragment)) if address.fragment else article(page)


def test_every_link_has_a_target_and_every_mention_leads_to_the_thing_itself(site):
    mentions = 0
    for file in (site / page for page in PAGES):
        for link in article(file).select("a[href]:not([href^=http])"):
            target = target_of(file, link)
            assert target, (file.name, link)
            if re.fullmatch(LABEL, link.text):
                assert re.match(LABEL, target.select_one(".admonition-title").text)[0] == link.text
                mentions += 1
    assert mentions > 100


def test_no_mention_in_a_chapter_is_left_unlinked(site):
    for page in PAGES:
        if page.name[0].isdigit():
            for text in article(site / page).find_all(string=re.compile(LABEL)):
                around = [parent for parent in text.parents if parent.name in ("a", "pre", "h2", "h3", "script")]
                is_exempt = text.find_parent(class_=["admonition-title", "cell"]) or text.find_parent(id="sources")
                assert around or is_exempt or text.find_parent(class_="rl-options"), (page.name, text)


def test_a_papers_theorem_is_not_taken_for_ours(site):
    sources = article(site / CHAPTER_2).find(id="sources")
    linked = [link.text for link in sources.select("a")]
    assert "Theorem 2.1 is Theorem 3.1" in " ".join(sources.text.split())
    assert "Theorem 2.1" in linked
    assert "Theorem 3.1" not in linked


def test_the_glossary_and_the_gallery_lead_to_the_things_themselves(site):
    glossary, gallery = (site / f"book/reference/{name}.html" for name in ("glossary", "gallery"))
    for row in article(glossary).select("tbody tr"):
        first_word = row.td.text.split()[0].lower()
        assert first_word in target_of(glossary, row.select("a")[-1]).parent.text.lower()
    cards = article(gallery).select(".gallery-card")
    assert len(cards) == len(rl.figures.__all__)
    for card in cards:
        assert card.select_one(".rl-picture")
        if "chapter" in card.a.text:
            assert target_of(gallery, card.a).select_one(".rl-explorer, .rl-typed"), card.text


@pytest.mark.parametrize(
    ("query", "anchor"), [("Theorem 4.1", "theorem-4-1"), ("Exercise 2.3", "exercise-2-3"), ("witness", "term-witness")]
)
def test_the_first_search_result_is_the_thing_itself(site, visit, query, anchor):
    page = visit(f"{(site / 'search.html').as_uri()}?q={query}")
    page.locator("ul.search li a").first.click()
    page.wait_for_url(f"**#{anchor}")
    expect(page.locator(f"#{anchor}")).to_be_in_viewport(timeout=30_000)


def test_words_that_a_search_found_are_unfolded_and_brought_into_view(site, visit):
    page = visit(f"{(site / 'search.html').as_uri()}?q=rescale")
    page.locator("ul.search").get_by_role("link", name="2. The rationality axioms").click()
    expect(page.locator("details span.highlighted").first).to_be_in_viewport(timeout=30_000)


def test_a_shared_address_lands_on_its_explorer(site, visit):
    page = visit(site / CHAPTER_2)
    triangle = page.locator("#explorer-triangle")
    triangle.get_by_role("combobox").first.select_option(index=2)
    page.wait_for_url("**#explorer-triangle")
    for address in (page.url, page.url.partition("#")[0]):
        shared = visit(address).locator("#explorer-triangle")
        expect(shared.get_by_role("combobox").first).to_be_in_viewport()
        expect(shared.get_by_role("status")).to_have_text(triangle.get_by_role("status").inner_text())


def test_a_notebook_downloads_from_a_disk_with_links_back_to_the_site(site, visit):
    page = visit(site / CHAPTER_2)
    page.get_by_role("button", name="Download").click()
    with page.expect_download() as download:
        page.get_by_role("link", name="This notebook").click()
    assert download.value.suggested_filename == "02-rationality-axioms.ipynb"
    prose = "\n".join(cell.source for cell in nbformat.read(download.value.path(), 4).cells)
    assert f"]({site.as_uri()}/book/reference/bibliography.html)" in prose
    assert ":::" not in prose
    assert "notebooks/preferences/02-rationality-axioms.ipynb" in zipfile.ZipFile(site / "notebooks.zip").namelist()


def test_no_solution_is_in_the_site(site):
    assert not [file for file in site.rglob("*.*") if file.is_file() and b"def careful_search" in file.read_bytes()]
    assert "def careful_search" in (ROOT / "book/assignments/ps2.ipynb").read_text()


def test_the_text_box_says_how_to_get_the_software(site):
    box = article(site / "book/practice/21-can-my-goal-be-a-reward.html").select_one(".rl-typed")
    assert box.find_next("a")["href"] == "../getting-started.html"


def test_the_api_reference_has_every_public_name_with_its_types(site):
    topics = [article(site / page) for page in PAGES if page.parent.name == "api"]
    documented = [entry["id"] for topic in topics for entry in topic.select("dt[id]")]
    for prefix, module in [("rewardlab", rl), ("rewardlab.worlds", rl.worlds), ("rewardlab.figures", rl.figures)]:
        for name in module.__all__:
            assert documented.count(f"{prefix}.{name}") == callable(getattr(module, name)), name
    planning = article(site / "book/reference/api/planning.html")
    assert "policy: Policy" in " ".join(planning.find(id="rewardlab.evaluate").text.split())
    assert planning.select_one(".api-summary a[href='#rewardlab.evaluate']")
