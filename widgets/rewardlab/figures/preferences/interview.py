"""The reader answers the questions of `elicit`, and each transition's box of possible (r, γ) shrinks.

Each box begins all blue. An answer paints the parts that it rules out in the colour of the paper, and that paint stays
in every later frame. So a frame need not know the earlier answers, and a page has far fewer frames to record.
"""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, field
from fractions import Fraction
from typing import Any, NamedTuple

from rewardlab.arithmetic import Number, rounded_outward, show
from rewardlab.explorer.dialogue import Answer, Dialogue, Turn
from rewardlab.explorer.drawing import Panel, axis, blank, figure
from rewardlab.explorer.frames import Figure
from rewardlab.explorer.theme import BLUE, GREEN, GREY, HUES, INK, PAPER, tint
from rewardlab.figures.shared.strips import strip
from rewardlab.preferences.elicitation import ElicitationError, Interview, Question
from rewardlab.preferences.lotteries import Transition, spell_history
from rewardlab.preferences.ranking import UNIT, Interval

ANSWERS = {"A is better": 1, "Equally good": 0, "B is better": -1}

REWARD_ENDS = (-1.05, 1.05)
DISCOUNT_ENDS = (-0.04, 1.04)

REWARD_MARGIN = Fraction(1, 50)
"""The blue that is left is this much wider on each side than the possible rewards, so that an exact one shows."""

DISCOUNT_MARGIN = Fraction(1, 70)
"""The same margin for the possible discounts."""


def interview(transitions: Sequence[Transition] = ("fare", "wait"), tolerance: Number = Fraction(1, 16)) -> Dialogue:
    """Answer the questions of `rl.elicit` yourself, and watch it find your rewards and discounts.

    Each transition has a box that holds every pair (r, γ) that fits your answers so far. An answer that contradicts
    earlier ones is refused, and you can undo it.

    Parameters
    ----------
    transitions : sequence, default ("fare", "wait")
        What you are asked about. A page has room for two at the default tolerance, and JupyterLab for more.
    tolerance : number, default 1/16
        How closely each reward and discount is found. It is below 1, and at least 1e-100.

    Returns
    -------
    Dialogue
        Its answers are "A is better", "Equally good" and "B is better".

    Examples
    --------
    >>> interview(["fare"]).frame().sentence
    'To find the best and the worst: do you prefer A, fare, or B, ()?'
    """
    names = Interview(transitions, tolerance).transitions  # this also checks the arguments

    def reply(before: Progress, answers: tuple[int, ...]) -> Answer:
        """Where the last of `answers` leads."""
        try:
            after = find_progress(names, tolerance, answers)
        except ElicitationError as error:
            return Answer(_State(key=None, refusal=_refusal(error)))
        return Answer(_State(after.key, answers), _draw_ruled_out(before, after), _note(before, after))

    def turn(state: _State) -> Turn:
        progress = find_progress(names, tolerance, state.answers)
        if state.refusal:
            return Turn(_draw(_refusal_panel(), names), state.refusal, answers={})
        if progress.question is None:
            return Turn(_draw(_ending_panel(), names), _ending(progress), answers={})
        replies = {label: reply(progress, (*state.answers, answer)) for label, answer in ANSWERS.items()}
        return Turn(_draw(_question_panel(progress.question), names), _asking(progress.question), replies)

    return Dialogue(turn, _State(key=()))


@dataclass(frozen=True)
class _State:
    """Answers that leave the same questions to ask have the same `key`, and are one state."""

    key: Hashable
    answers: tuple[int, ...] = field(default=(), compare=False)
    refusal: str = ""


class Progress(NamedTuple):
    """What some answers have established, and what is asked next.

    Attributes
    ----------
    rewards, discounts : dict from transition to Interval
        Where each must lie.
    question : Question or None
        The next question, or None if the interview is over.
    has_a_scale : bool
        Whether a best and a worst history have been found, and are not equally good.
    key : hashable
        As much of the past as decides the questions still to come, and which answers to them are refused.
    """

    rewards: dict[Transition, Interval]
    discounts: dict[Transition, Interval]
    question: Question | None
    has_a_scale: bool
    key: Hashable


def find_progress(transitions: Sequence[Transition], tolerance: Number, answers: tuple[int, ...]) -> Progress:
    """Replay an interview as far as `answers` go. If they contradict each other, it is an `ElicitationError`."""
    replay = Interview(transitions, tolerance)
    for answer in answers:
        replay.answer(answer)
    question = replay.now if isinstance(replay.now, Question) else None
    has_a_scale = replay.anchors is not None

    key: Hashable
    if question is None:
        key = has_a_scale
    elif question.about == "discount" and not replay.checks_results:
        # With no check at the end, the rest of the interview does not depend on the rewards that were found.
        key = (replay.anchors, question, replay.discount(question.transition))
    else:
        key = answers

    rewards = {transition: replay.reward(transition) for transition in transitions}
    discounts = {transition: replay.discount(transition) for transition in transitions}
    return Progress(rewards, discounts, question, has_a_scale, key)


def _question_panel(question: Question) -> Panel:
    """The two lotteries, as strips."""
    panel = _top_panel()
    histories = dict.fromkeys([*question.left, *question.right])
    first_hue = 2  # past the blue of the boxes, and its opposite
    colours = {history: HUES[index % len(HUES)] for index, history in enumerate(histories, start=first_hue)}
    for name, top, option in [("A", 2, question.left), ("B", 1, question.right)]:
        strip(panel, option, (0, 1), (top - 0.9, top - 0.05), colours, letters=46)
        panel.label((0, top - 0.47), name, INK, side="left", size=16)
    return panel


def _ending_panel() -> Panel:
    return _notice_panel("No more questions", GREEN, "circle")


def _refusal_panel() -> Panel:
    return _notice_panel("No reward gives these answers", GREY, "x")


def _notice_panel(words: str, colour: str, symbol: str) -> Panel:
    panel = _top_panel()
    panel.dots([0.5], [1.3], colour, 24, symbol)
    panel.label((0.5, 0.6), words, size=15)
    return panel


def _top_panel() -> Panel:
    return Panel(x=blank(-0.06, 1), y=blank(0, 2))


def _box_panel(transition: Transition) -> Panel:
    ticks = {"showgrid": False, "tickvals": [-1, -0.5, 0, 0.5, 1]}
    return Panel(str(transition), x=axis("reward", *REWARD_ENDS, **ticks), y=axis("discount", *DISCOUNT_ENDS, **ticks))


def _draw(top: Panel, transitions: Sequence[Transition]) -> Figure:
    """The panel `top`, and under it a row with each transition's box."""
    boxes = []
    for transition in transitions:
        box = _box_panel(transition)
        box.line([0, 0], DISCOUNT_ENDS, GREY, 1, "dot")
        box.path([(-1, 0), (1, 0), (1, 1), (-1, 1), (-1, 0)], tint(GREY, 0.4), 1)
        boxes.append(box)

    # `figure` makes only a row or a column, so its places for the panels are replaced here.
    drawn = figure(top, *boxes, stacked=True)
    layout = drawn["layout"]
    layout |= {"height": 370, "margin": {"l": 50, "r": 10, "t": 8, "b": 48}, "meta": {}, "shapes": []}
    layout["yaxis"]["domain"] = [0.66, 1]
    for index in range(len(boxes)):
        _place_box(layout, index, len(boxes))
    return drawn


def _place_box(layout: dict[str, Any], index: int, boxes: int) -> None:
    """Put the box at `index` in the lower row, and lay blue beneath it for the answers to paint over."""
    number = index + 2  # plotly counts axes from 1, and the top panel has the first
    x_axis = layout[f"xaxis{number}"]
    y_axis = layout[f"yaxis{number}"]
    left = index / boxes
    right = (index + 1) / boxes
    if index > 0:
        left += 0.03
        y_axis["showticklabels"] = False
        y_axis["title"] = {"text": ""}
    if index < boxes - 1:
        right -= 0.03
    x_axis["domain"] = [left, right]
    y_axis["domain"] = [0, 0.54]

    blue = {"type": "rect", "layer": "below", "fillcolor": tint(BLUE, 0.7), "line": {"width": 0}}
    across = {"xref": f"x{number}", "x0": REWARD_ENDS[0], "x1": REWARD_ENDS[1]}
    up = {"yref": f"y{number}", "y0": DISCOUNT_ENDS[0], "y1": DISCOUNT_ENDS[1]}
    layout["shapes"].append(blue | across | up)


def _draw_ruled_out(before: Progress, after: Progress) -> list[Any]:
    """The traces that paint over what one answer has ruled out."""
    boxes = []
    for transition, reward in after.rewards.items():
        box = _box_panel(transition)
        if reward != before.rewards[transition]:
            box.box((REWARD_ENDS[0], reward.low - REWARD_MARGIN), DISCOUNT_ENDS, PAPER, 1)
            box.box((reward.high + REWARD_MARGIN, REWARD_ENDS[1]), DISCOUNT_ENDS, PAPER, 1)
        discount = after.discounts[transition]
        if discount != before.discounts[transition]:
            box.box(REWARD_ENDS, (DISCOUNT_ENDS[0], discount.low - DISCOUNT_MARGIN), PAPER, 1)
            box.box(REWARD_ENDS, (discount.high + DISCOUNT_MARGIN, DISCOUNT_ENDS[1]), PAPER, 1)
        boxes.append(box)
    return list(figure(_top_panel(), *boxes, stacked=True)["data"])


def _asking(question: Question) -> str:
    subject = "the empty history" if question.transition is None else spell_history((question.transition,))
    purposes = {
        "order": "To find the best and the worst",
        "reward": f"To place {subject}",
        "discount": f"To find γ({subject})",
        "check": "To check your earlier answers",
    }
    return f"{purposes[question.about]}: do you prefer A, {question.left}, or B, {question.right}?"


def _ending(progress: Progress) -> str:
    if progress.has_a_scale:
        return "That is all."
    return "Everything is equally good, so the discount is unidentifiable."


def _refusal(error: ElicitationError) -> str:
    cause, _, _ = error.cause.partition(", ending")  # what follows would introduce the question that was just asked
    return f"{cause}. Undo, and think again."


def _note(before: Progress, after: Progress) -> str:
    """The results that one answer has completed: all the rewards, or one discount, or nothing."""
    asked = before.question
    coming = after.question
    discount_comes_next = coming is not None and coming.about == "discount"
    if asked is not None and asked.about == "discount":
        if coming is not None and discount_comes_next and coming.transition == asked.transition:
            return ""
        return _estimate(f"γ({asked.transition})", after.discounts[asked.transition])

    discounts_have_begun = any(interval != UNIT for interval in before.discounts.values())
    rewards_are_complete = coming is None or discount_comes_next
    if rewards_are_complete and not discounts_have_begun:
        return " ".join(_estimate(f"r({transition})", reward) for transition, reward in after.rewards.items())
    return ""


def _estimate(name: str, interval: Interval) -> str:
    """The interval as a middle and a width, rounded so that it still holds every value that fits the answers."""
    width = interval.high - interval.low
    if width == 0:
        return f"{name} = {show(interval.low)}."
    places = 3
    while width * 10**places < 10:  # until the width has two digits
        places += 1
    middle = round(interval.middle, places)
    low, high = rounded_outward(interval.low, interval.high, places)
    radius = max(high - middle, middle - low)
    return f"{name} = {show(middle, places)} ± {show(radius, places)}."
