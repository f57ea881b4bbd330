"""The reader answers the questions of `elicit`, and each transition's box of possible (r, γ) shrinks."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, field
from fractions import Fraction
from itertools import count
from typing import Any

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
R_ENDS, GAMMA_ENDS = (-1.05, 1.05), (-0.04, 1.04)


@dataclass(frozen=True)
class _State:
    """Answers that leave the same questions to ask have the same `key`, and are one state."""

    key: Hashable
    answers: tuple[int, ...] = field(default=(), compare=False)
    refusal: str = ""


def _estimate(name: str, interval: Interval) -> str:
    """The interval as a middle and a width, rounded so that it still holds every value that fits the answers."""
    if interval.low == interval.high:
        return f"{name} = {show(interval.low)}"
    places = next(n for n in count(3) if (interval.high - interval.low) * 10**n >= 10)
    middle = round(interval.middle, places)
    low, high = rounded_outward(interval.low, interval.high, places)
    return f"{name} = {show(middle, places)} ± {show(max(high - middle, middle - low), places)}"


def _what_matters(talk: Interview, answers: tuple[int, ...]) -> Hashable:
    """As much of the past as decides the questions still to come, and which answers to them are refused."""
    if not isinstance(talk.now, Question):
        return bool(talk.anchors)
    if talk.now.about == "discount" and not talk.checks_results:
        return talk.anchors, talk.now, talk.discount(talk.now.transition)
    return answers


def interview(transitions: Sequence[Transition] = ("fare", "wait"), tolerance: Number = Fraction(1, 16)) -> Dialogue:
    """Be asked about `transitions`. A page has room for two at this tolerance, and JupyterLab for more."""
    names = Interview(transitions, tolerance).transitions

    def replay(answers: Sequence[int]) -> Interview:
        talk = Interview(names, tolerance)
        for answer in answers:
            talk.answer(answer)
        return talk

    def boxes() -> list[Panel]:
        ticks = {"showgrid": False, "tickvals": [-1, -0.5, 0, 0.5, 1]}
        return [
            Panel(str(t), x=axis("reward", *R_ENDS, **ticks), y=axis("discount", *GAMMA_ENDS, **ticks)) for t in names
        ]

    def laid_out(offer: Panel, panels: list[Panel]) -> Figure:
        """The question on top, and the boxes in a row under it. Blue lies beneath, for the answers to paint over."""
        drawn = figure(offer, *panels, stacked=True, narrow=[10] * (1 + len(panels)))
        layout, n = drawn["layout"], len(panels)
        layout |= {"height": 370, "margin": {"l": 50, "r": 10, "t": 8, "b": 48}, "meta": {}, "shapes": []}
        layout["yaxis"]["domain"] = [0.66, 1]
        for i in range(n):
            x, y = f"xaxis{i + 2}", f"yaxis{i + 2}"
            layout[x]["domain"], layout[y]["domain"] = (
                [i / n + 0.03 * (i > 0), (i + 1) / n - 0.03 * (i < n - 1)],
                [0, 0.54],
            )
            layout[y] |= {"showticklabels": False, "title": {"text": ""}} if i else {}
            place = {
                "xref": f"x{i + 2}",
                "yref": f"y{i + 2}",
                "x0": R_ENDS[0],
                "x1": R_ENDS[1],
                "y0": GAMMA_ENDS[0],
                "y1": GAMMA_ENDS[1],
            }
            layout["shapes"].append(
                {"type": "rect", "layer": "below", "fillcolor": tint(BLUE, 0.7), "line": {"width": 0}} | place
            )
        return drawn

    def ruled_out(before: Interview, after: Interview) -> list[Any]:
        panels = boxes()
        for t, panel in zip(names, panels, strict=True):
            if (r := after.reward(t)) != before.reward(t):
                for x in [(R_ENDS[0], r.low - Fraction(1, 50)), (r.high + Fraction(1, 50), R_ENDS[1])]:
                    panel.box(x, GAMMA_ENDS, PAPER, 1)
            if (gamma := after.discount(t)) != before.discount(t):
                for y in [(GAMMA_ENDS[0], gamma.low - Fraction(1, 70)), (gamma.high + Fraction(1, 70), GAMMA_ENDS[1])]:
                    panel.box(R_ENDS, y, PAPER, 1)
        return list(laid_out(Panel(x={}, y={}), panels)["data"])

    def answered(before: Interview, question: Question, answers: tuple[int, ...]) -> Answer:
        try:
            after = replay(answers)
        except ElicitationError as error:
            return Answer(_State(None, refusal=f"{error.cause.partition(', ending')[0]}. Undo, and think again."))
        now, notes = after.now, []
        stage = (now.about, now.transition) if isinstance(now, Question) else ("done", None)
        if stage[0] in ("discount", "done") and question.about != "discount" and before.discount(names[0]) == UNIT:
            notes = [_estimate(f"r({t})", after.reward(t)) for t in names]
        if question.about == "discount" and stage != (question.about, question.transition):
            notes = [_estimate(f"γ({question.transition})", after.discount(question.transition))]
        key = _what_matters(after, answers)
        return Answer(_State(key, answers), ruled_out(before, after), " ".join(f"{note}." for note in notes))

    def turn(state: _State) -> Turn:
        talk, offer, panels = replay(state.answers), Panel(x=blank(-0.06, 1), y=blank(0, 2)), boxes()
        for panel in panels:
            panel.line([0, 0], GAMMA_ENDS, GREY, 1, "dot")
            panel.path([(-1, 0), (1, 0), (1, 1), (-1, 1), (-1, 0)], tint(GREY, 0.4), 1)
        if state.refusal or not isinstance(question := talk.now, Question):
            ending = (
                "That is all." if talk.anchors else "Everything is equally good, so the discount is unidentifiable."
            )
            offer.dots([0.5], [1.3], GREY if state.refusal else GREEN, 24, "x" if state.refusal else "circle")
            offer.label((0.5, 0.6), "No reward gives these answers" if state.refusal else "No more questions", size=15)
            return Turn(laid_out(offer, panels), state.refusal or ending, {})

        outcomes = list(dict.fromkeys([*question.left, *question.right]))
        colours = {history: HUES[(i + 2) % len(HUES)] for i, history in enumerate(outcomes)}
        for name, top, option in [("A", 2, question.left), ("B", 1, question.right)]:
            strip(offer, option, (0, 1), (top - 0.9, top - 0.05), colours, letters=46)
            offer.label((0, top - 0.47), name, INK, "left", 16)
        subject = "the empty history" if question.transition is None else spell_history((question.transition,))
        purpose = {
            "order": "To find the best and the worst",
            "reward": f"To place {subject}",
            "discount": f"To find γ({subject})",
            "check": "To check your earlier answers",
        }
        offers = {label: answered(talk, question, (*state.answers, answer)) for label, answer in ANSWERS.items()}
        sentence = f"{purpose[question.about]}: do you prefer A, {question.left}, or B, {question.right}?"
        return Turn(laid_out(offer, panels), sentence, offers)

    return Dialogue(turn, _State(()))
