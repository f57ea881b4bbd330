"""The whole book as one PDF file. The built pages are joined into one, and a browser draws and prints it."""

import os
import posixpath
import shutil
from collections.abc import Mapping, Sequence
from io import BytesIO
from pathlib import Path
from urllib.parse import urlsplit

from bs4 import BeautifulSoup, Tag
from playwright.sync_api import Error, sync_playwright
from pypdf import PdfReader, PdfWriter

from rewardlab.progress import shows_progress

BROWSERS = (
    *("chromium", "chromium-browser", "google-chrome", "google-chrome-stable", "chrome", "msedge"),
    "/Applications/Google Chrome.app/Contents/MacOS/Google Chrome",
    r"C:\Program Files (x86)\Microsoft\Edge\Application\msedge.exe",
)

PATIENCE = 600_000
"""The milliseconds that the browser may take to draw every figure and formula."""

TEXT_WIDTH = 680
"""The pixels between the margins of an A4 page, so that figures are drawn as wide as they are printed."""

_PRINT_STYLE = """
@page { size: A4; margin: 15mm 15mm 18mm; @bottom-center { content: counter(page); font: 9pt sans-serif; } }
html { font-size: 14px; } body { display: block; background: white; }
.bd-article { break-before: page; padding: 0 !important; }
.bd-article pre { white-space: pre-wrap; }
h1, h2, h3, .admonition-title, summary { break-after: avoid; }
.title-page { padding-top: 40mm; } .title-page ul { columns: 2; padding: 0; list-style: none; }
"""

_IS_DRAWN = """[...document.querySelectorAll('.rl-plot')].every(plot => plot.querySelector('.main-svg'))
  && [...document.querySelectorAll('.math')].every(math => math.querySelector('mjx-container'))
  && document.fonts.status === 'loaded'"""


class PdfError(RuntimeError):
    """The PDF was not written."""


def find_browser() -> str:
    """The program that will print the book."""
    named = os.environ.get("CHROMIUM")
    for program in [named] if named else BROWSERS:
        path = shutil.which(program)
        if path:
            return path
    raise PdfError("A PDF needs Chromium, Chrome or Edge. Install one, or put the path of its program in $CHROMIUM.")


@shows_progress("Printing")
def write_pdf(site: Path, pages: Sequence[Path]) -> Path:
    """Print `pages`, which are relative to the built `site`, into its file book.pdf."""
    joined = site.resolve() / pages[0].with_name("whole-book.html")  # beside the first page, whose scripts it uses
    joined.write_text(_joined(site, pages), encoding="utf-8")
    try:
        with sync_playwright() as playwright:
            browser = playwright.chromium.launch(executable_path=find_browser())
            tab = browser.new_page(viewport={"width": TEXT_WIDTH, "height": 1000}, color_scheme="light")
            tab.set_default_timeout(PATIENCE)
            tab.emulate_media(media="print")
            tab.goto(joined.as_uri())
            tab.wait_for_function(_IS_DRAWN, polling=500)
            contents = {link.inner_text(): link.get_attribute("href") for link in tab.locator(".title-page a").all()}
            printed = tab.pdf(prefer_css_page_size=True, print_background=True)
    except Error as error:
        raise PdfError(f"The browser could not print the book. {error}") from error
    finally:
        joined.unlink()
    _with_bookmarks(printed, contents).write(site / "book.pdf")
    return site / "book.pdf"


def _with_bookmarks(printed: bytes, contents: Mapping[str, str | None]) -> PdfWriter:
    """The PDF with a bookmark for each title and its link. The browser's own bookmarks repeat their words."""
    reader = PdfReader(BytesIO(printed))
    writer = PdfWriter(reader, incremental=True)
    places = {f"#{name.lstrip('/')}": place for name, place in reader.named_destinations.items()}
    for title, link in contents.items():
        writer.add_outline_item(title, reader.get_destination_page_number(places[str(link)]))
    return writer


def _joined(site: Path, pages: Sequence[Path]) -> str:
    """One page with a title, a table of contents, and every page's article."""
    soups = [BeautifulSoup((site / page).read_text(encoding="utf-8"), "html.parser") for page in pages]
    articles = [soup.select("article.bd-article")[0].extract() for soup in soups]
    whole = soups[0]
    head, body = whole.select("head, body")
    body.clear()

    title_page = whole.new_tag("div", attrs={"class": "title-page"})
    title = whole.select("title")[0].get_text().rpartition(" — ")[2]
    contents = whole.new_tag("ul")
    title_page.extend([whole.new_tag("h1", string=title), contents])
    body.append(title_page)
    for page, article in zip(pages, articles, strict=True):
        _prepare(article, page)
        contents.append(whole.new_tag("li"))
        heading = article.select("h1")[0].get_text()
        contents.select("li")[-1].append(whole.new_tag("a", href=f"#{_anchor(page.as_posix(), '')}", string=heading))
        body.append(article)

    for script in head.select("script"):
        script.decompose()
    static = posixpath.relpath("_static", pages[0].parent.as_posix())
    for name in ("plotly.min.js", "explorer.js", "mathjax/tex-chtml.js"):
        body.append(whole.new_tag("script", src=f"{static}/{name}"))
    head.append(whole.new_tag("script", string=_mathjax_settings()))
    head.append(whole.new_tag("style", string=_PRINT_STYLE))
    whole.select("title")[0].string = title
    whole.select("html")[0]["data-theme"] = "light"
    return str(whole)


def _mathjax_settings() -> str:
    """As on the site: only what the build marked as mathematics is typeset."""
    return (
        'window.MathJax = {options: {enableMenu: false, ignoreHtmlClass: "mathjax_ignore", processHtmlClass: "math"}}'
    )


def _prepare(article: Tag, page: Path) -> None:
    """Unfold everything, and make anchors and links that hold among all the other pages."""
    for unwanted in article.select(".headerlink, script#notebook"):
        unwanted.decompose()
    for fold in article.select("details"):
        fold["open"] = ""
    for element in article.select("[id]"):
        element["id"] = _anchor(page.as_posix(), str(element["id"]))
    article["id"] = _anchor(page.as_posix(), "")
    for link in article.select("a[href]"):
        address = urlsplit(str(link["href"]))
        if not address.scheme:
            target = posixpath.normpath((page.parent / (address.path or page.name)).as_posix())
            link["href"] = f"#{_anchor(target, address.fragment)}"


def _anchor(page: str, name: str) -> str:
    return f"{page.removesuffix('.html').replace('/', '.')}.{name}"
