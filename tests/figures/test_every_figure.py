"""Every explorer of the package, on the book's own model, over its whole grid."""

import inspect
import re

import plotly.graph_objects as go
import pytest

import rewardlab as rl
from rewardlab.publishing.sources import ROOT


def every_frame(explorer):
    """How many frames there are, and the frames one at a time. A list of them all keeps the garbage collector busy."""
    if isinstance(explorer, rl.Explorer):
        return explorer.size, (explorer.frame(**values) for values in explorer.grid())
    turns = explorer.turns()
    return len(turns), (frame for frame, _ in turns.values())


@pytest.mark.parametrize("name", sorted({*rl.figures.__all__} - {"diagnosis_box"}))
def test_whole_grid(name):
    count, frames = every_frame(getattr(rl.figures, name)())
    sentences = set()
    for number, (figure, sentence) in enumerate(frames):
        assert figure["data"]
        assert sentence.rstrip("”").endswith((".", "?"))
        assert not re.search(r"\b(nan|None|Fraction)\b|np\.|\d\.\d{11}", sentence)
        sentences.add(sentence)
        if number in (0, count // 2, count - 1):
            go.Figure(figure)  # plotly's own validation, which plain dictionaries skip
    assert count == 1 or len(sentences) > 1


def test_the_text_box_answers_in_lab_and_keeps_text_as_text():
    view = rl.figures.diagnosis_box().view
    assert "violates expected utility" in " ".join(view.output.value.split())
    for text, answer in [("a < b", "Yes."), ("<b>", "Line 1"), ("a&b > c", "a&amp;b")]:
        view.box.value = text
        view.button.click()
        assert answer in view.output.value
        assert "<b>" not in view.output.value


def test_the_gallery_page_lists_every_figure_with_its_arguments():
    listed = dict(re.findall(r"^\| `(\w+)\((.*?)\)`", (ROOT / "book/reference/gallery.md").read_text(), re.MULTILINE))
    assert set(listed) == set(rl.figures.__all__)
    for name, arguments in listed.items():
        assert set(arguments.split(", ")) <= set(inspect.signature(getattr(rl.figures, name)).parameters)
