"""Find what would keep someone from using a page, with axe."""

from pathlib import Path

from axe_playwright_python.base import AXE_FILE_PATH

FAULTS = Path(__file__).with_suffix(".js").read_text()


def access_faults(page):
    """The rules that a page from a file breaks seriously, each with a few of the elements that break it."""
    page.add_script_tag(url=AXE_FILE_PATH.as_uri())
    return page.evaluate(FAULTS)
