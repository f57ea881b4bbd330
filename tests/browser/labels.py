"""Find clipped or overprinted labels. For authors, it also takes pictures:

    python -m tests.browser.labels FOLDER "rl.figures.race()" "rl.figures.cover()?1.epsilon=0.2" site/page.html

Each argument is an expression for an explorer or the path of a built page, with the controls' values after a "?".
The picture of an explorer shows it at desktop width in the light, beside a phone in the dark.
"""

import base64
import re
import sys
from pathlib import Path

from playwright.sync_api import sync_playwright

import rewardlab as rl
from tests.browser.driving import launch

FAULTS = Path(__file__).with_suffix(".js").read_text()
DRAWN = "[...document.querySelectorAll('.rl-plot')].every(plot => plot.querySelector('.main-svg'))"

PHONE = {"viewport": {"width": 375, "height": 700}, "color_scheme": "dark"}
DESKTOP = {"viewport": {"width": 1280, "height": 720}}

NO_HEADERS = ".bd-header, .bd-header-article, #pst-skip-link, #pst-back-to-top { display: none !important }"

# The widths that the book's pages give an explorer on those two screens.
AS_IN_THE_BOOK = "body { margin: 0 } main { max-width: min(700px, 100vw - 54px) !important }"


def label_faults(page):
    """What cannot be read in the page's explorers, in words."""
    faults = []
    for number, explorer in enumerate(page.locator(".rl-explorer").all(), start=1):
        faults += [f"explorer {number}: {fault}" for fault in explorer.evaluate(FAULTS)]
    return faults


def look(browser, folder, argument):
    source, _, query = argument.partition("?")
    name = re.sub(r"\W+", "-", argument.removeprefix("rl.figures.").rpartition("/book/")[2]).strip("-")[:60]
    is_a_page = source.endswith(".html")
    file = Path(source) if is_a_page else eval(source, {"rl": rl}).to_html(folder / f"{name}.html")

    shots = []
    for screen, options in [("desktop", DESKTOP), ("phone", PHONE)]:
        page = browser.new_page(**options)
        page.on("pageerror", lambda error: print("error:", error))
        page.goto(f"{file.resolve().as_uri()}?{query}")
        page.add_style_tag(content=NO_HEADERS if is_a_page else AS_IN_THE_BOOK)
        page.wait_for_function(DRAWN, timeout=120_000)
        shots.append([explorer.screenshot() for explorer in page.locator(".rl-explorer").all()])
        for fault in label_faults(page):
            print(f"{name}, {screen}, {fault}")
        page.close()

    sheet = browser.new_page(viewport={"width": 1100, "height": 100})
    for number, pair in enumerate(zip(*shots, strict=True), start=1):
        images = [f'<img align=top src="data:image/png;base64,{base64.b64encode(shot).decode()}"> ' for shot in pair]
        sheet.set_content("".join(images))
        sheet.screenshot(path=folder / f"{name}-{number}.png", full_page=True)
        print("picture:", folder / f"{name}-{number}.png")
    sheet.close()


if __name__ == "__main__":
    folder = Path(sys.argv[1])
    folder.mkdir(parents=True, exist_ok=True)
    with sync_playwright() as playwright:
        browser = launch(playwright)
        for argument in sys.argv[2:]:
            look(browser, folder, argument)
