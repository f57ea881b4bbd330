"""Every explorer of the package, on the book's own model, over its whole grid."""

import re

import plotly.graph_objects as go
import pytest

import rewardlab as rl


def every_frame(explorer):
    if isinstance(explorer, rl.Explorer):
        return [explorer.frame(**values) for values in explorer.grid()]
    return [frame for frame, _ in explorer.turns().values()]


@pytest.mark.parametrize("name", rl.figures.__all__)
def test_whole_grid(name):
    explorer = getattr(rl.figures, name)()
    frames = every_frame(explorer)
    for figure, sentence in frames:
        assert figure["data"]
        assert sentence.rstrip("”").endswith((".", "?"))
        assert not re.search(r"\b(nan|None|Fraction)\b|np\.|\d\.\d{11}", sentence)
    assert len(frames) == 1 or len({sentence for _, sentence in frames}) > 1
    for figure, _ in (frames[0], frames[len(frames) // 2], frames[-1]):
        go.Figure(figure)  # plotly's own validation, which plain dictionaries skip
