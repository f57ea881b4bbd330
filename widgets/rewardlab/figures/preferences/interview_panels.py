"""The picture of an interview: the two lotteries of a question, and each transition's box of possible (r, γ).

Each box begins all blue. An answer paints the parts that it rules out in the colour of the paper, and that paint stays
in every later frame. So a frame need not know the earlier answers, and a page has far fewer frames to record.
"""

import math
import textwrap
from collections.abc import Mapping, Sequence
from fractions import Fraction
from itertools import cycle
from typing import Any

from rewardlab.explorer.drawing import Panel, axis, blank, figure
from rewardlab.explorer.frames import Figure
from rewardlab.explorer.theme import BLUE, GOLD, GREEN, GREY, INK, ORANGE, PAPER, PINK, SKY, tint
from rewardlab.figures.shared.strips import OPACITY, strip
from rewardlab.preferences.elicitation import Question
from rewardlab.preferences.lotteries import History, Transition
from rewardlab.preferences.ranking import Interval

REWARD_ENDS = (-1.1, 1.1)
DISCOUNT_ENDS = (-0.07, 1.07)

REWARD_MARGIN = Fraction(1, 35)
"""The blue that is left is this much wider on each side than the possible rewards, so that an exact one shows."""

DISCOUNT_MARGIN = Fraction(1, 50)
"""The same margin for the possible discounts."""

POSSIBLE = tint(BLUE, 0.6)

STRIP_HUES = (GREEN, ORANGE, PINK, GOLD, SKY)
"""The colours of histories. Blue is kept for the boxes, and grey for the empty history."""

COLUMNS = 2
"""How many boxes fit side by side on a phone."""

FIRST_BOX_AXIS = 2
"""plotly counts axes from 1, and the top panel has the first."""

TITLE_LETTERS = 17
"""How many characters fit on a line over a box on a phone."""

# Heights, in pixels
QUESTION_HEIGHT = 104
BOX_HEIGHT = 150
BOX_TITLE_HEIGHT = 42
BOX_AXIS_HEIGHT = 48


def in_words(history: History) -> str:
    """A history as the interview says it.

    >>> in_words(("wait", "fare")), in_words(())
    ('“wait, then fare”', 'nothing')
    """
    if not history:
        return "nothing"
    return f"“{', then '.join(map(str, history))}”"


def question_panel(question: Question, transitions: Sequence[Transition]) -> Panel:
    """The two lotteries, as strips."""
    panel = _top_panel("Two lotteries")
    colours = history_colours([*question.left, *question.right], transitions)
    for name, top, option in [("A", 2, question.left), ("B", 1, question.right)]:
        strip(panel, option, (0, 1), (top - 0.9, top - 0.05), colours, letters=36, name=f"lottery {name}")
        panel.label((0, top - 0.47), name, INK, side="left", size=16)
    for history, colour in colours.items():
        words = in_words(history).strip("“”") if history else "() is nothing"
        panel.key(words, "area", tint(colour, OPACITY))
    panel.key("probability", text_sample="%")
    return panel


def history_colours(histories: Sequence[History], transitions: Sequence[Transition]) -> dict[History, str]:
    """A colour for each history. The empty one and the first few transitions keep theirs from question to question."""
    fixed: dict[History, str] = {(): GREY}
    fixed |= {(transition,): hue for transition, hue in zip(transitions, STRIP_HUES[:2], strict=False)}
    spare = cycle(STRIP_HUES[2:])
    return {history: fixed.get(history) or next(spare) for history in dict.fromkeys(histories)}


def notice_panel(words: str, mark: str, colour: str) -> Panel:
    """What takes the place of the two lotteries when there is no question."""
    panel = _top_panel()
    panel.label((0.47, 1.45), mark, colour, size=28)
    panel.label((0.47, 0.7), words, size=15)
    return panel


def _top_panel(title: str = "") -> Panel:
    return Panel(title, x=blank(-0.08, 1), y=blank(0, 2))


def _box_panel(transition: Transition) -> Panel:
    title = "\n".join(textwrap.wrap(str(transition), TITLE_LETTERS, max_lines=2, placeholder="…"))
    x = axis("reward r", *REWARD_ENDS, showgrid=False, showline=False, tickvals=[-1, 0, 1])
    y = axis("discount γ", *DISCOUNT_ENDS, showgrid=False, showline=False, tickvals=[0, 0.5, 1])
    return Panel(title, x=x, y=y)


def draw_turn(top: Panel, transitions: Sequence[Transition], has_estimates: bool, anything_fits: bool) -> Figure:
    """The panel `top`, and under it each transition's box. The boxes have blue in them only if `anything_fits`."""
    boxes = []
    for transition in transitions:
        box = _box_panel(transition)
        box.path([(-1, 0), (1, 0), (1, 1), (-1, 1), (-1, 0)], tint(GREY, 0.4), 1)
        if anything_fits:
            box.key("r and γ that fit your answers so far", "area", POSSIBLE)
        if has_estimates:
            box.key("final estimate", "dot", INK)
        boxes.append(box)

    # `figure` makes only a row or a column, so its places for the panels are replaced here.
    drawn = figure(top, *boxes, stacked=True)
    layout = drawn["layout"]
    rows = math.ceil(len(boxes) / COLUMNS)
    height = QUESTION_HEIGHT + rows * (BOX_TITLE_HEIGHT + BOX_HEIGHT) + (rows - 1) * BOX_AXIS_HEIGHT
    margin = {"l": 50, "r": 10, "t": 28, "b": BOX_AXIS_HEIGHT}
    layout |= {"height": height + margin["t"] + margin["b"], "margin": margin, "shapes": []}
    del layout["meta"]["narrow"]
    layout["yaxis"]["domain"] = [1 - QUESTION_HEIGHT / height, 1]
    for index in range(len(boxes)):
        _place_box(layout, index, len(boxes), height)
        if anything_fits:
            layout["shapes"].append(_blue_beneath(index))
    return drawn


def _place_box(layout: dict[str, Any], index: int, boxes: int, height: int) -> None:
    """Put the box at `index` in its row and column."""
    number = index + FIRST_BOX_AXIS
    x_axis = layout[f"xaxis{number}"]
    y_axis = layout[f"yaxis{number}"]
    row, column = divmod(index, COLUMNS)
    if boxes > 1:
        x_axis["domain"] = [0, 0.47] if column == 0 else [0.53, 1]
    if column > 0:
        y_axis["showticklabels"] = False
        y_axis["title"] = {"text": ""}
    top = height - QUESTION_HEIGHT - BOX_TITLE_HEIGHT - row * (BOX_TITLE_HEIGHT + BOX_HEIGHT + BOX_AXIS_HEIGHT)
    y_axis["domain"] = [(top - BOX_HEIGHT) / height, top / height]


def _blue_beneath(index: int) -> dict[str, Any]:
    """The blue that lies under the box at `index`, for the answers to paint over."""
    number = index + FIRST_BOX_AXIS
    blue = {"type": "rect", "layer": "below", "fillcolor": POSSIBLE, "line": {"width": 0}}
    across = {"xref": f"x{number}", "x0": float(-1 - REWARD_MARGIN), "x1": float(1 + REWARD_MARGIN)}
    up = {"yref": f"y{number}", "y0": float(-DISCOUNT_MARGIN), "y1": float(1 + DISCOUNT_MARGIN)}
    return blue | across | up


def paint_outside(
    transitions: Sequence[Transition], rewards: Mapping[Transition, Interval], discounts: Mapping[Transition, Interval]
) -> list[Any]:
    """The traces that paint over whatever is outside these intervals."""
    boxes = {transition: _box_panel(transition) for transition in transitions}
    for transition, reward in rewards.items():
        boxes[transition].box((REWARD_ENDS[0], reward.low - REWARD_MARGIN), DISCOUNT_ENDS, PAPER, 1)
        boxes[transition].box((reward.high + REWARD_MARGIN, REWARD_ENDS[1]), DISCOUNT_ENDS, PAPER, 1)
    for transition, discount in discounts.items():
        boxes[transition].box(REWARD_ENDS, (DISCOUNT_ENDS[0], discount.low - DISCOUNT_MARGIN), PAPER, 1)
        boxes[transition].box(REWARD_ENDS, (discount.high + DISCOUNT_MARGIN, DISCOUNT_ENDS[1]), PAPER, 1)
    return _traces(boxes)


def mark_estimates(
    transitions: Sequence[Transition], rewards: Mapping[Transition, Interval], discounts: Mapping[Transition, Interval]
) -> list[Any]:
    """A dotted line through the middle of each interval. A box's two lines cross at what is left of its blue."""
    boxes = {transition: _box_panel(transition) for transition in transitions}
    over_later_paint = 1
    for transition, reward in rewards.items():
        ends = [(reward.middle, 0), (reward.middle, 1)]
        boxes[transition].path(ends, INK, 1, "dot", name="estimate of r", zorder=over_later_paint)
    for transition, discount in discounts.items():
        ends_across = [(-1, discount.middle), (1, discount.middle)]
        boxes[transition].path(ends_across, INK, 1, "dot", name="estimate of γ", zorder=over_later_paint)
    return _traces(boxes)


def _traces(boxes: Mapping[Transition, Panel]) -> list[Any]:
    """What has been drawn on the boxes, with each trace tied to its own box's axes."""
    return list(figure(_top_panel(), *boxes.values(), stacked=True)["data"])
