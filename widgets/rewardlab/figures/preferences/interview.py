"""The reader answers the questions of `elicit`, and each transition's box of possible (r, γ) shrinks."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, field
from fractions import Fraction
from functools import cache
from typing import Any, NamedTuple

from rewardlab.arithmetic import Number, listed, rounded_outward, show
from rewardlab.explorer.dialogue import Answer, Dialogue, Turn
from rewardlab.explorer.theme import GREEN, ORANGE
from rewardlab.figures.preferences.interview_panels import (
    draw_turn,
    in_words,
    mark_estimates,
    notice_panel,
    paint_outside,
    question_panel,
)
from rewardlab.figures.shared.words import percent
from rewardlab.preferences.elicitation import SWAPPED, ElicitationError, Interview, Question
from rewardlab.preferences.lotteries import Lottery, Transition
from rewardlab.preferences.ranking import UNIT, Interval

ANSWERS = {"A is better": 1, "Equally good": 0, "B is better": -1}

MAX_DENOMINATOR = 100
"""A probability with a larger denominator is given in full, since a rounded percentage could hide what is asked."""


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
    >>> print(interview(["fare"]).frame().sentence)  # doctest: +NORMALIZE_WHITESPACE
    The first questions find your best and worst outcomes. With A you get “fare” for certain. With B you get nothing.
    Which do you prefer?
    """
    names = Interview(transitions, tolerance).transitions  # this also checks the arguments

    @cache
    def progress_after(answers: tuple[int, ...]) -> Progress:
        return find_progress(names, tolerance, answers)

    def reply(before: Progress, answers: tuple[int, ...]) -> Answer:
        """Where the last of `answers` leads."""
        try:
            after = progress_after(answers)
        except ElicitationError as error:
            return Answer(_State(key=before.has_estimates, answers=answers[:-1], refusal=_refusal(error)))
        completed = find_completed(before, after)
        return Answer(_State(after.key, answers), _marks(before, after, completed), _note(completed))

    def turn(state: _State) -> Turn:
        progress = progress_after(state.answers)
        replies = {}
        if state.refusal:
            top = notice_panel("No reward fits these answers", "✗", ORANGE)
            sentence = state.refusal
        elif progress.question is None:
            top = notice_panel("No more questions", "✓", GREEN)
            sentence = _ending(progress)
        else:
            top = question_panel(progress.question, names)
            sentence = _asking(progress.question)
            replies = {label: reply(progress, (*state.answers, answer)) for label, answer in ANSWERS.items()}
        picture = draw_turn(top, names, progress.has_estimates, anything_fits=not state.refusal)
        return Turn(picture, sentence, replies)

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

    @property
    def has_estimates(self) -> bool:
        """Whether the questions about rewards are over."""
        if self.question is None or self.question.about == "discount":
            return True
        return any(interval != UNIT for interval in self.discounts.values())


class Completed(NamedTuple):
    """The `rewards` and `discounts` about which no more will be asked, each as an interval by its transition."""

    rewards: dict[Transition, Interval]
    discounts: dict[Transition, Interval]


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


def find_completed(before: Progress, after: Progress) -> Completed:
    """The results that one answer has completed: all the rewards, or one discount, or nothing."""
    asked = before.question
    coming = after.question
    if asked is not None and asked.about == "discount":
        goes_on = coming is not None and coming.about == "discount" and coming.transition == asked.transition
        if not goes_on:
            return Completed({}, {asked.transition: after.discounts[asked.transition]})
    if after.has_estimates and not before.has_estimates:
        return Completed(after.rewards, {})
    return Completed({}, {})


def _marks(before: Progress, after: Progress, completed: Completed) -> list[Any]:
    """The traces that one answer leaves: paint over what it has ruled out, and a line for each completed result."""
    transitions = list(after.rewards)
    rewards = {t: reward for t, reward in after.rewards.items() if reward != before.rewards[t]}
    discounts = {t: discount for t, discount in after.discounts.items() if discount != before.discounts[t]}
    marks = []
    if rewards or discounts:
        marks += paint_outside(transitions, rewards, discounts)
    if completed.rewards or completed.discounts:
        marks += mark_estimates(transitions, completed.rewards, completed.discounts)
    return marks


def _asking(question: Question) -> str:
    return (
        f"{_purpose(question)} With A you get {_lottery_in_words(question.left)}. "
        f"With B you get {_lottery_in_words(question.right)}. Which do you prefer?"
    )


def _purpose(question: Question) -> str:
    if question.about == "order":
        return "The first questions find your best and worst outcomes."
    if question.about == "check":
        return "This question checks your earlier answers."
    if question.transition is None:
        return "This question finds how good it is to get nothing, which sets the zero of reward."
    return f"This question narrows down the {question.about} of {in_words((question.transition,))}."


def _lottery_in_words(lottery: Lottery) -> str:
    *others, last = sorted(lottery, key=lambda history: history == ())  # "nothing" reads best at the end
    if not others:
        return f"{in_words(last)} for certain" if last else in_words(last)
    chances = [f"{in_words(history)} with probability {_chance(lottery[history])}" for history in others]
    return f"{listed(chances, 'or')}, and otherwise {in_words(last)}"


def _chance(probability: Fraction) -> str:
    return percent(probability) if probability.denominator <= MAX_DENOMINATOR else show(probability)


def _ending(progress: Progress) -> str:
    if progress.has_a_scale:
        return "These are your rewards r and discounts γ. One unit of reward separates your best and worst outcomes."
    return "You find everything equally good, so every discount fits your answers: the discount is unidentifiable."


def _refusal(error: ElicitationError) -> str:
    cause = error.cause
    if cause.startswith(SWAPPED):
        cause = "That was an earlier question with A and B swapped, and your two answers disagree"
    return f"{cause}. No reward, with discounts from 0 to 1, fits all your answers. Press Undo to change one."


def _note(completed: Completed) -> str:
    rewards = [_estimate(f"r({t})", reward) for t, reward in completed.rewards.items()]
    discounts = [_estimate(f"γ({t})", discount) for t, discount in completed.discounts.items()]
    return " ".join(rewards + discounts)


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
