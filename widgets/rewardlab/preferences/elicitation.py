"""Recovering a reward and a discount from comparisons alone.

1. A tournament finds the best A and the worst B among the single transitions and the empty history. They are put 1
   apart.
2. Bisection finds the p at which each is as good as pA + (1 − p)B. A reward is its transition's p, less that of ().
3. If that leaves a reward's sign in doubt, one more question settles it.
4. Bisection on the guess in Axiom 5's lotteries, for A and B, finds each discount, whatever the reward is.

Every answer is checked against the earlier ones. A and B need no bisection, and a few of the questions that this saves
are spent on checks: one question is asked again the other way round, and four test the results all together.

This repairs Algorithms 1–3 of Bowling et al. (2023). A person cannot be called like a function, so the core is
`next_question`, from the answers so far to the next question or the result.
"""

from collections.abc import Callable, Generator, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction
from statistics import mean
from typing import NamedTuple, TypeAlias, TypeVar, cast

from rewardlab.arithmetic import Number, counted, exact, show
from rewardlab.preferences.axioms.margins import NUDGE
from rewardlab.preferences.comparisons import Comparison, answered
from rewardlab.preferences.lotteries import (
    Compare,
    History,
    Lottery,
    Transition,
    distinct,
    mix,
    sure,
    temporal_lotteries,
)
from rewardlab.preferences.ranking import UNIT, Interval, Ranking
from rewardlab.preferences.utilities import ExpectedUtility, MarkovUtility, Utility, utility_behind
from rewardlab.progress import counting, shows_progress
from rewardlab.rounding import Measured

FINEST = Fraction(1, 10**100)
"""The least tolerance. It already costs some 660 questions for each transition."""

DEFAULT_TOLERANCE = 1e-3
"""Three decimal places, for about twenty questions a transition."""

EXTRA_QUESTIONS = 3.5
"""The book's budget for a transition, beyond its bisections: 1.5 in the tournament, 1 for a sign and 1 for an end."""

NEGLIGIBLE_SHARE = Fraction(1, 1000)
"""A discount that is outside [0, 1] by less than this share of the tolerance is put down to rounding."""

STEPS_FOR_CHECKS = 5
"""With bisections shorter than this, the results are too coarse for a check on their average to be worth asking."""

COARSEST_ROUNDING = Fraction(1, 10**6)
"""But never one that is further outside than this. Rounding in single precision is nearly as large."""

CONTRADICTION = "The latest answer contradicts earlier answers"

SWAPPED = "The same two lotteries were compared twice, in opposite orders"


class ElicitationError(ValueError):
    """An answer that no reward and discount can give.

    Attributes
    ----------
    asked : Comparison
        The question, with the answer that it got.
    cause : str
        What is wrong with that answer.
    """

    def __init__(self, asked: Comparison, cause: str) -> None:
        super().__init__(asked, cause)
        self.asked = asked
        self.cause = cause

    def __str__(self) -> str:
        return f"{self.cause}. The answer was: {self.asked}."


@dataclass(frozen=True, repr=False)
class Elicited:
    """The reward and the discount that an interview found.

    Attributes
    ----------
    reward : mapping from transition to Fraction
        In the unit that puts the best and the worst of the single transitions and the empty history 1 apart.
    discount : mapping from transition to Fraction, or None
        If everything was equally good, the rewards are 0, and this is None because it is unidentifiable.
    queries : int
        How many questions were asked.
    """

    reward: Mapping[Transition, Fraction]
    discount: Mapping[Transition, Fraction] | None
    queries: int

    @property
    def utility(self) -> MarkovUtility:
        """The result as a utility. An unidentifiable discount is taken to be 1."""
        return MarkovUtility(self.reward, 1 if self.discount is None else self.discount)

    def __repr__(self) -> str:
        rows = [f"After {counted(self.queries, 'question')}:"]
        for t, reward in self.reward.items():
            discount = f"γ = {show(self.discount[t], 4)}" if self.discount else "γ is unidentifiable"
            rows.append(f"  {t}: r = {show(reward, 4)}, {discount}")
        return "\n".join(rows)


class Question(NamedTuple):
    """Which is better, `left` or `right`? With its answer, it makes a `Comparison`.

    Attributes
    ----------
    left, right : Lottery
    about : str
        What the answer is for: the "order" of single transitions, a "reward", a "discount", or a "check" on earlier
        answers.
    transition : transition or None
        The transition that it is about, if there is just one.
    """

    left: Lottery
    right: Lottery
    about: str
    transition: Transition | None


class _EndAnswer(NamedTuple):
    """The `answer` about Axiom 5's lotteries for a `transition`, when the guess was an `end` of [0, 1]."""

    transition: Transition
    end: Fraction
    answer: int


T = TypeVar("T")
Asking: TypeAlias = Generator[Question, int | None, T]
"""A part of the interview. It yields questions, is sent their answers, and returns a T."""


def _error_after(steps: int) -> Fraction:
    """How far the middle of an interval may be from the truth, after that many bisections of [0, 1]."""
    return Fraction(1, 2 ** (steps + 1))


def _bisection_steps(tolerance: Fraction) -> tuple[int, int]:
    """How many bisections a transition needs, and how many the empty history needs.

    A reward is a difference of two estimates, so the empty history gets what is left of the tolerance.
    """
    steps = 0
    while _error_after(steps) >= tolerance:
        steps += 1
    left_over = tolerance - _error_after(steps)
    empty_steps = 0
    while _error_after(empty_steps) > left_over:
        empty_steps += 1
    return steps, empty_steps


class Interview:
    """The questions, one at a time, and what the answers so far have established.

    `now` is the question that waits for an answer, or the result. A history's level is the p at which it is as good as
    pA + (1 − p)B, where the `anchors` A and B are the best and the worst.

    If the answers `may_be_rounded`, then a discount is not taken to miss 0 or 1 on the strength of one answer.
    """

    def __init__(self, transitions: Iterable[Transition], tolerance: Number, may_be_rounded: bool = False) -> None:
        self.transitions = distinct(transitions)
        delta = exact(tolerance, "The tolerance")
        if not FINEST <= delta < 1:
            raise ValueError(f"The tolerance is {tolerance}, and must be below 1 and at least 1e-100.")
        self._steps, self._empty_steps = _bisection_steps(delta)
        self._budget = len(self.transitions) * (2 * self._steps + EXTRA_QUESTIONS) + self._empty_steps
        self._may_be_rounded = may_be_rounded
        self._negligible = max(min(NEGLIGIBLE_SHARE * delta, COARSEST_ROUNDING), NUDGE)
        self.checks_results = self._steps >= STEPS_FOR_CHECKS
        self._histories: list[History] = [(), *((t,) for t in self.transitions)]

        # What the answers have established
        self._ranking = Ranking()
        self._sign: dict[Transition, int] = {}
        self._discount: dict[Transition, Interval] = {}
        self._near_ends: list[_EndAnswer] = []
        self.order_answers: list[Comparison] = []
        self.anchors: tuple[History, History] | None = None

        # Where the interview has got to
        self.bisecting = False
        self.queries = 0
        self._script = self._run()
        self.now: Question | Elicited = next(self._script)

    def answer(self, answer: int | None) -> None:
        """Answer the question in `now`, as `compare` would."""
        if isinstance(self.now, Elicited):
            raise ValueError(f"The interview ended after {self.queries} answers, but more answers were given.")
        try:
            self.now = self._script.send(answer)
        except StopIteration as end:
            self.now = end.value

    def reward(self, t: Transition) -> Interval:
        """Where the reward of `t` must lie."""
        level = self._ranking.level((t,))
        empty = self._ranking.level(())
        low = level.low - empty.high
        high = level.high - empty.low
        if self._sign.get(t) in (0, 1):
            low = max(low, Fraction(0))
        if self._sign.get(t) in (0, -1):
            high = min(high, Fraction(0))
        return Interval(low, high)

    def discount(self, t: Transition) -> Interval:
        """Where the discount of `t` must lie."""
        return self._discount.get(t, UNIT)

    def _run(self) -> Asking[Elicited]:
        """The whole interview, in the steps that the top of this file lists."""
        best, worst = yield from self._tournament()
        strict = [asked for asked in self.order_answers if asked.answer != 0]
        if not strict:
            return (yield from self._confirm_indifference())
        yield from self._check_swapped(strict[0])
        self._set_anchors(best, worst)

        yield from self._find_level((), self._empty_steps)
        for t in self.transitions:
            yield from self._find_level((t,), self._steps)
            yield from self._find_sign(t)
        for t in self.transitions:
            yield from self._find_discount(t)

        if self.checks_results:
            yield from self._check_results()
        for near_end in self._near_ends:
            if self.queries + 1 <= self._budget:
                yield from self._confirm_or_tie(near_end, NUDGE)

        reward = {t: self.reward(t).middle for t in self.transitions}
        discount = {t: self.discount(t).middle for t in self.transitions}
        return Elicited(reward, discount, self.queries)

    def _ask(self, left: Lottery, right: Lottery, about: str, t: Transition | None = None) -> Asking[int]:
        answer = yield Question(left, right, about, t)
        asked = answered(left, right, answer)
        self.queries += 1
        if asked.answer is None:
            cause = "The latest answer violates completeness (Axiom 1), because it leaves two lotteries unranked"
            raise ElicitationError(asked, cause)
        return asked.answer

    def _tournament(self) -> Asking[tuple[History, History]]:
        """The best and the worst, in three questions for every two histories."""
        winners = []
        losers = []
        if len(self._histories) % 2 == 1:  # the last has no opponent, and may be either
            winners.append(self._histories[-1])
            losers.append(self._histories[-1])
        for first, second in zip(self._histories[::2], self._histories[1::2], strict=False):
            answer = yield from self._order(second, first)
            winners.append(second if answer > 0 else first)
            losers.append(first if answer > 0 else second)

        best = winners[0]
        for challenger in winners[1:]:
            answer = yield from self._order(challenger, best)
            if answer > 0:
                best = challenger
        worst = losers[0]
        for challenger in losers[1:]:
            answer = yield from self._order(challenger, worst)
            if answer < 0:
                worst = challenger
        return best, worst

    def _order(self, a: History, b: History) -> Asking[int]:
        """Ask about two histories, and check the answer against the earlier ones."""
        answer = yield from self._ask(sure(*a), sure(*b), "order")
        asked = Comparison(sure(*a), sure(*b), answer)
        if self._ranking.implied(a, b) not in (None, answer):
            cause = "The latest answer forms a cycle with earlier answers, which violates transitivity (Axiom 2)"
            raise ElicitationError(asked, cause)
        self._ranking.record(a, b, answer)
        self.order_answers.append(asked)
        return answer

    def _check_swapped(self, asked: Comparison) -> Asking[None]:
        """A function that can only say "better" or "not better" shows itself when the two sides change places."""
        answer = yield from self._ask(asked.right, asked.left, "check")
        if -answer != asked.answer:
            cause = f"{SWAPPED}. The earlier answer was {asked}, and the latest answer contradicts it"
            raise ElicitationError(Comparison(asked.right, asked.left, answer), cause)

    def _confirm_indifference(self) -> Asking[Elicited]:
        """The end of an interview in which every answer so far was a tie."""
        for asked in self.order_answers:
            yield from self._check_swapped(asked)
        self._sign = dict.fromkeys(self.transitions, 0)
        return Elicited(dict.fromkeys(self.transitions, Fraction(0)), None, self.queries)

    def _set_anchors(self, best: History, worst: History) -> None:
        self.anchors = (best, worst)
        self._best = sure(*best)
        self._worst = sure(*worst)
        self._ranking.place(best, Interval(Fraction(1), Fraction(1)))
        self._ranking.place(worst, Interval(Fraction(0), Fraction(0)))

    def _find_level(self, history: History, steps: int) -> Asking[None]:
        """Bisect for the p at which `history` is as good as pA + (1 − p)B."""
        if self._ranking.is_placed(history):  # it is the best, or the worst, or ties with one whose level is known
            return
        certain = sure(*history)
        t = history[0] if history else None
        limits = self._ranking.limits(history)
        level = UNIT
        self._ranking.place(history, level)
        self.bisecting = True
        for _ in range(steps):
            p = level.middle
            gamble = mix(p, self._best, self._worst)
            answer = yield from self._ask(certain, gamble, "reward", t)
            is_too_high = answer >= 0 and p >= limits.high
            is_too_low = answer <= 0 and p <= limits.low
            if is_too_high or is_too_low:
                raise ElicitationError(Comparison(certain, gamble, answer), CONTRADICTION)
            level = level.halved(answer)
            self._ranking.place(history, level)
            if answer == 0:
                break
        self.bisecting = False

    def _find_sign(self, t: Transition) -> Asking[None]:
        """Settle the sign of the reward of `t`, if the levels leave it in doubt."""
        low, high = self.reward(t)
        if not low < 0 < high:
            return
        sign = self._ranking.implied((t,), ())
        if sign is None:
            sign = yield from self._ask(sure(t), sure(), "reward", t)
            self._ranking.record((t,), (), sign)
        self._sign[t] = sign

    def _temporal_lotteries(self, t: Transition, guess: Fraction) -> tuple[Lottery, Lottery]:
        """Axiom 5's two lotteries. The first is better if the discount of `t` is above `guess`."""
        return temporal_lotteries(t, self._best, self._worst, guess)

    def _find_discount(self, t: Transition) -> Asking[None]:
        """Bisect for the guess at which Axiom 5's two lotteries tie."""
        self.bisecting = True
        for _ in range(self._steps):
            left, right = self._temporal_lotteries(t, self.discount(t).middle)
            answer = yield from self._ask(left, right, "discount", t)
            self._discount[t] = self.discount(t).halved(answer)
            if answer == 0:
                break
        self.bisecting = False
        if self.discount(t).low == 0:
            yield from self._try_end(t, UNIT.low)
        if self.discount(t).high == 1:
            yield from self._try_end(t, UNIT.high)

    def _try_end(self, t: Transition, end: Fraction) -> Asking[None]:
        """Ask whether the discount of `t` is exactly `end`, which is 0 or 1. It must not lie beyond."""
        left, right = self._temporal_lotteries(t, end)
        answer = yield from self._ask(left, right, "discount", t)
        if answer == 0:
            self._discount[t] = Interval(end, end)
            return
        end_answer = _EndAnswer(t, end, answer)
        inward = 1 if end == 0 else -1
        if answer == inward:
            if self._may_be_rounded:  # it will be asked again at the end, if there is a question to spare
                self._near_ends.append(end_answer)
            return
        if self._may_be_rounded:
            is_confirmed = yield from self._confirm_or_tie(end_answer, self._negligible)
            if not is_confirmed:
                return
        beyond = "below 0" if end == 0 else "above 1"
        cause = f"The latest answer implies a discount {beyond} for {t!r}, but Axiom 5 requires a discount in [0, 1]"
        raise ElicitationError(Comparison(left, right, answer), cause)

    def _confirm_or_tie(self, end_answer: _EndAnswer, nudge: Fraction) -> Asking[bool]:
        """Whether an answer survives a nudge against it. If not, it was a tie, and the discount is that end."""
        t, end, answer = end_answer
        left, right = self._temporal_lotteries(t, end)
        nudged_left = mix(1 - nudge, left, self._worst if answer > 0 else self._best)
        nudged_right = mix(1 - nudge, right, self._best if answer > 0 else self._worst)
        again = yield from self._ask(nudged_left, nudged_right, "check", t)
        if again != answer:
            self._discount[t] = Interval(end, end)
        return again == answer

    def _check_results(self) -> Asking[None]:
        """One wrong answer sends a bisection far astray, and so moves the average of all the levels or discounts."""

        def against_a_level(p: Fraction) -> tuple[Lottery, Lottery]:
            average = _evenly([sure(*history) for history in self._histories])
            return average, mix(p, self._best, self._worst)

        def against_a_discount(guess: Fraction) -> tuple[Lottery, Lottery]:
            pairs = [self._temporal_lotteries(t, guess) for t in self.transitions]
            lefts, rights = zip(*pairs, strict=True)
            return _evenly(lefts), _evenly(rights)

        levels = [self._ranking.level(history) for history in self._histories]
        yield from self._check_average(levels, against_a_level)
        discounts = [self.discount(t) for t in self.transitions]
        yield from self._check_average(discounts, against_a_discount)

    def _check_average(
        self, intervals: Sequence[Interval], lotteries: Callable[[Fraction], tuple[Lottery, Lottery]]
    ) -> Asking[None]:
        """Ask whether the average is above a number just below where it should be, and below one just above."""
        margin = max(_error_after(self._steps), NUDGE)
        low = mean(interval.low for interval in intervals) - margin
        high = mean(interval.high for interval in intervals) + margin
        for bound, expected in [(low, 1), (high, -1)]:
            if 0 <= bound <= 1:
                left, right = lotteries(bound)
                answer = yield from self._ask(left, right, "check")
                if answer != expected:
                    raise ElicitationError(Comparison(left, right, answer), CONTRADICTION)


def _evenly(lotteries: Sequence[Lottery]) -> Lottery:
    """The lottery that draws from one of `lotteries`, each equally often."""
    chances = []
    for part in lotteries:
        chances += [(history, p / len(lotteries)) for history, p in part.items()]
    return Lottery(chances)


@shows_progress("Going through the answers")
def next_question(
    transitions: Iterable[Transition], answers: Sequence[int | None], tolerance: Number = DEFAULT_TOLERANCE
) -> Question | Elicited:
    """What to ask after `answers`, or the result if nothing is left to ask. To undo, drop the last answer.

    This is `elicit` for a person, who cannot be called like a function.

    Parameters
    ----------
    transitions : iterable of transitions
    answers : sequence of 1, 0 or −1
        One for each earlier question: 1 if its left lottery was better, 0 for a tie, and −1 if its right one was.
    tolerance : number
        The largest error in a reward or a discount. It is below 1, and at least 1e-100.

    Returns
    -------
    Question or Elicited

    Raises
    ------
    ElicitationError
        If no reward and discount can give these answers.
    ValueError
        If there are more answers than questions, or the tolerance is out of range.

    Examples
    --------
    >>> next_question(["fare"], answers=[1, -1])[:2]
    (2/3 fare fare + 1/3 (), fare)
    """
    interview = Interview(transitions, tolerance)
    for answer in counting(answers, "answers"):
        interview.answer(answer)
    return interview.now


def elicit(compare: Compare, transitions: Iterable[Transition], tolerance: Number = DEFAULT_TOLERANCE) -> Elicited:
    """The reward and discount behind `compare`, each within `tolerance`, if it obeys Axioms 1–5.

    Rewards are scaled so that the best and the worst of the single transitions and the empty history are 1 apart.
    The sign of a reward, a reward of 0, and a discount of 0 or 1 come out exact. It takes about 2 log₂(1/tolerance)
    questions for each transition.

    Parameters
    ----------
    compare : function of two lotteries
        It gives 1 if the first is better, 0 for a tie, and −1 if the second is better.
    transitions : iterable of transitions
    tolerance : number
        It is below 1, and at least 1e-100. A utility in floats cannot be measured more finely than its own rounding.

    Returns
    -------
    Elicited

    Raises
    ------
    ElicitationError
        If the answers contradict each other, or need a discount outside [0, 1], or call two lotteries incomparable.
    ValueError
        If the tolerance is out of range.

    Examples
    --------
    >>> elicit(MarkovUtility({"fare": 6, "wait": -2}, {"fare": 0, "wait": 0.75}).compare, ["fare", "wait"])
    After 22 questions:
      fare: r = 0.7500, γ = 0.0000
      wait: r = −0.2500, γ = 0.7500
    """
    utility = utility_behind(compare)
    names = distinct(transitions)
    interview = Interview(names, tolerance, _may_be_rounded(utility, names))
    with shows_progress("Asking", wanted=None if utility else False):  # a bare function may be waiting for a person
        for left, right, _, _ in counting(_questions(interview), "questions"):
            if utility and interview.bisecting:
                # Either half will do when the gap is within rounding, but a tie would claim to know the number exactly.
                gap = utility.gap(left, right)
                interview.answer(Measured(gap.value, error=0).sign)
            else:
                interview.answer(compare(left, right))
    return cast(Elicited, interview.now)


def _questions(interview: Interview) -> Iterator[Question]:
    """The questions until the interview ends. Each must be answered before the next is taken."""
    while isinstance(interview.now, Question):
        yield interview.now


def _may_be_rounded(utility: Utility | None, transitions: Sequence[Transition]) -> bool:
    """Whether the answers may come from floating-point arithmetic. Only an expected utility can show otherwise."""
    if isinstance(utility, MarkovUtility):
        return False
    if isinstance(utility, ExpectedUtility):
        return any(utility.gap(sure(t, t), sure()).error for t in transitions)
    return True
