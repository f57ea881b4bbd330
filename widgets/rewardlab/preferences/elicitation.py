"""Recovering a reward and a discount from comparisons alone.

1. A tournament finds the best A and the worst B among the single transitions and the empty history. They are put 1
   apart.
2. Bisection finds the p at which each is as good as pA + (1 − p)B. A reward is its transition's p, less that of ().
3. If that leaves a reward's sign in doubt, one more question settles it.
4. Bisection on the guess in Axiom 5's lotteries, for A and B, finds each discount, whatever the reward is.

Every answer is held against the earlier ones. A and B need no bisection, and a few of the questions that this saves
are spent on checks: one question is asked again the other way round, and four test the results all together.

This repairs Algorithms 1–3 of Bowling et al. (2023). A person cannot be called like a function, so the core is
`next_question`, from the answers so far to the next question or the result.
"""

from collections.abc import Callable, Generator, Iterable, Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction
from itertools import count
from typing import NamedTuple, TypeAlias, TypeVar

from rewardlab.arithmetic import Number, exact, show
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
from rewardlab.preferences.utilities import ExpectedUtility, MarkovUtility, utility_behind
from rewardlab.rounding import Measured

FINEST = Fraction(1, 10**100)

STEPS_FOR_CHECKS = 5
"""With bisections shorter than this, the results are too coarse for a check on their average to be worth asking."""

COARSEST_ROUNDING = Fraction(1, 10**6)
"""A discount this little outside [0, 1] is put down to rounding, which in single precision is nearly as large."""

CONTRADICTION = "This contradicts earlier answers"


class ElicitationError(ValueError):
    """An answer that no reward and discount can give. `asked` is the comparison."""

    def __init__(self, asked: Comparison, cause: str) -> None:
        super().__init__(f"{cause}: {asked}.")
        self.asked, self.cause = asked, cause


@dataclass(frozen=True, repr=False)
class Elicited:
    """A `reward` and a `discount` for each transition, after `queries` questions.

    If everything was equally good, the rewards are 0, and `discount` is None because it is unidentifiable.
    """

    reward: Mapping[Transition, Fraction]
    discount: Mapping[Transition, Fraction] | None
    queries: int

    @property
    def utility(self) -> MarkovUtility:
        return MarkovUtility(self.reward, 1 if self.discount is None else self.discount)

    def __repr__(self) -> str:
        gamma = {t: f"= {show(self.discount[t], 4)}" if self.discount else "is unidentifiable" for t in self.reward}
        rows = [f"  {t}: r = {show(r, 4)}, γ {gamma[t]}" for t, r in self.reward.items()]
        return "\n".join([f"After {self.queries:,} question{'s' * (self.queries > 1)}:", *rows])


class Question(NamedTuple):
    """Which is better, `left` or `right`?

    It is `about` the "order", the "reward" or the "discount" of `transition`, or it is a "check" on earlier answers.
    """

    left: Lottery
    right: Lottery
    about: str
    transition: Transition | None


T = TypeVar("T")
Asking: TypeAlias = Generator[Question, int | None, T]


class Interview:
    """The questions, one at a time, and what the answers so far have established.

    If the answers `may_be_rounded`, then a discount is not taken to miss 0 or 1 on the strength of one answer.
    """

    def __init__(self, transitions: Iterable[Transition], tolerance: Number, may_be_rounded: bool = False) -> None:
        self.transitions, delta = distinct(transitions), exact(tolerance, "The tolerance")
        if not FINEST <= delta < 1:
            raise ValueError(f"The tolerance is {tolerance}, and must be below 1 and at least 1e-100.")
        self._steps = next(k for k in count() if Fraction(1, 2 ** (k + 1)) < delta)
        # A reward is a difference of two estimates, so the empty history gets what is left of the tolerance.
        self._empty_steps = next(
            k for k in count() if Fraction(1, 2 ** (k + 1)) <= delta - Fraction(1, 2 ** (self._steps + 1))
        )
        self._budget = len(self.transitions) * (2 * self._steps + 3.5) + self._empty_steps
        self._may_be_rounded = may_be_rounded
        self._negligible = max(min(delta / 1000, COARSEST_ROUNDING), NUDGE)
        self.checks_results = self._steps >= STEPS_FOR_CHECKS
        self._histories: list[History] = [(), *((t,) for t in self.transitions)]
        self._ranking = Ranking()
        self._sign: dict[Transition, int] = {}
        self._discount: dict[Transition, Interval] = {}
        self._near_ends: list[tuple[Transition, Fraction, int]] = []
        self.order_answers: list[Comparison] = []
        self.anchors: tuple[History, History] | None = None
        self.bisecting = False
        self.queries = 0
        self._script = self._run()
        self.now: Question | Elicited = next(self._script)

    def answer(self, answer: int | None) -> None:
        """Answer the question in `now`, as `compare` would."""
        if isinstance(self.now, Elicited):
            raise ValueError(f"The interview ended after {self.queries} answers, and there are more.")
        try:
            self.now = self._script.send(answer)
        except StopIteration as end:
            self.now = end.value

    def reward(self, t: Transition) -> Interval:
        """Where the reward of `t` must lie."""
        level, empty = self._ranking.level((t,)), self._ranking.level(())
        low, high = level.low - empty.high, level.high - empty.low
        if self._sign.get(t) in (0, 1):
            low = max(low, Fraction(0))
        if self._sign.get(t) in (0, -1):
            high = min(high, Fraction(0))
        return Interval(low, high)

    def discount(self, t: Transition) -> Interval:
        """Where the discount of `t` must lie."""
        return self._discount.get(t, UNIT)

    def _run(self) -> Asking[Elicited]:
        best, worst = yield from self._knock_out()
        strict = next((asked for asked in self.order_answers if asked.answer), None)
        # A function that can only say "better" or "not better" shows itself when the two sides change places.
        for asked in [strict] if strict else self.order_answers:
            yield from self._check_swapped(asked)
        if not strict:
            self._sign = dict.fromkeys(self.transitions, 0)
            return Elicited(dict.fromkeys(self.transitions, Fraction(0)), None, self.queries)

        self.anchors = best, worst
        self._best, self._worst = sure(*best), sure(*worst)
        self._ranking.place(best, Interval(Fraction(1), Fraction(1)))
        self._ranking.place(worst, Interval(Fraction(0), Fraction(0)))
        yield from self._find_level((), self._empty_steps)
        for t in self.transitions:
            yield from self._find_level((t,), self._steps)
            yield from self._find_sign(t)
        for t in self.transitions:
            yield from self._find_discount(t)
        if self.checks_results:
            yield from self._check_results()
        for t, end, answer in self._near_ends:
            if self.queries + 1 <= self._budget:
                yield from self._is_off_the_end(t, end, answer, NUDGE)
        rewards = {t: self.reward(t).middle for t in self.transitions}
        return Elicited(rewards, {t: self.discount(t).middle for t in self.transitions}, self.queries)

    def _ask(self, left: Lottery, right: Lottery, about: str, t: Transition | None = None) -> Asking[int]:
        asked = answered(left, right, (yield Question(left, right, about, t)))
        self.queries += 1
        if asked.answer is None:
            raise ElicitationError(asked, "A reward ranks any two lotteries, so none gives this answer")
        return asked.answer

    def _knock_out(self) -> Asking[tuple[History, History]]:
        """The best and the worst, in three questions for every two histories."""
        unpaired = self._histories[-1:] if len(self._histories) % 2 else []
        winners, losers = list(unpaired), list(unpaired)
        for a, b in zip(self._histories[::2], self._histories[1::2], strict=False):
            answer = yield from self._order(b, a)
            winners.append(b if answer > 0 else a)
            losers.append(a if answer > 0 else b)
        best, worst = winners[0], losers[0]
        for other in winners[1:]:
            if (yield from self._order(other, best)) > 0:
                best = other
        for other in losers[1:]:
            if (yield from self._order(other, worst)) < 0:
                worst = other
        return best, worst

    def _order(self, a: History, b: History) -> Asking[int]:
        answer = yield from self._ask(sure(*a), sure(*b), "order")
        asked = Comparison(sure(*a), sure(*b), answer)
        if self._ranking.implied(a, b) not in (None, answer):
            raise ElicitationError(asked, "The answers go round in a circle, ending with")
        self._ranking.record(a, b, answer)
        self.order_answers.append(asked)
        return answer

    def _check_swapped(self, asked: Comparison) -> Asking[None]:
        answer = yield from self._ask(asked.right, asked.left, "check")
        if -answer != asked.answer:
            cause = f"An earlier answer was {asked}, and this contradicts it"
            raise ElicitationError(Comparison(asked.right, asked.left, answer), cause)

    def _find_level(self, history: History, steps: int) -> Asking[None]:
        if self._ranking.is_placed(history):  # it is the best, or the worst, or ties with one whose level is known
            return
        limits, level = self._ranking.limits(history), UNIT
        self._ranking.place(history, level)
        self.bisecting = True
        for _ in range(steps):
            gamble = mix(level.middle, self._best, self._worst)
            answer = yield from self._ask(sure(*history), gamble, "reward", history[0] if history else None)
            if (answer >= 0 and level.middle >= limits.high) or (answer <= 0 and level.middle <= limits.low):
                raise ElicitationError(Comparison(sure(*history), gamble, answer), CONTRADICTION)
            level = level.halved(answer)
            self._ranking.place(history, level)
            if answer == 0:
                break
        self.bisecting = False

    def _find_sign(self, t: Transition) -> Asking[None]:
        low, high = self.reward(t)
        if not low < 0 < high:
            return
        sign = self._ranking.implied((t,), ())
        if sign is None:
            sign = yield from self._ask(sure(t), sure(), "reward", t)
            self._ranking.record((t,), (), sign)
        self._sign[t] = sign

    def _weigh(self, t: Transition, guess: Fraction) -> tuple[Lottery, Lottery]:
        """Axiom 5's two lotteries. The first is better if the discount of `t` is above `guess`."""
        return temporal_lotteries(t, self._best, self._worst, guess)

    def _find_discount(self, t: Transition) -> Asking[None]:
        self.bisecting = True
        for _ in range(self._steps):
            answer = yield from self._ask(*self._weigh(t, self.discount(t).middle), "discount", t)
            self._discount[t] = self.discount(t).halved(answer)
            if answer == 0:
                break
        self.bisecting = False
        for end, outward in [(UNIT.low, -1), (UNIT.high, 1)]:
            if end not in self.discount(t):
                continue
            answer = yield from self._ask(*self._weigh(t, end), "discount", t)
            if answer == 0:
                self._discount[t] = Interval(end, end)
            elif answer != outward:
                if self._may_be_rounded:
                    self._near_ends.append((t, end, answer))
            elif not self._may_be_rounded or (yield from self._is_off_the_end(t, end, answer, self._negligible)):
                cause = f"This answer needs a discount {'above 1' if end else 'below 0'} for {t!r}"
                raise ElicitationError(Comparison(*self._weigh(t, end), answer), cause)

    def _is_off_the_end(self, t: Transition, end: Fraction, answer: int, nudge: Fraction) -> Asking[bool]:
        """Whether an `answer` about the discount `end` survives a nudge. If not, it was a tie but for rounding."""
        left, right = self._weigh(t, end)
        onto_left, onto_right = (self._worst, self._best) if answer > 0 else (self._best, self._worst)
        again = yield from self._ask(mix(1 - nudge, left, onto_left), mix(1 - nudge, right, onto_right), "check", t)
        if again != answer:
            self._discount[t] = Interval(end, end)
        return again == answer

    def _check_results(self) -> Asking[None]:
        """One wrong answer sends a bisection far astray, and so moves the average of all the levels or discounts."""

        def against_a_level(p: Fraction) -> tuple[Lottery, Lottery]:
            return _evenly([sure(*history) for history in self._histories]), mix(p, self._best, self._worst)

        def against_a_discount(guess: Fraction) -> tuple[Lottery, Lottery]:
            pairs = [self._weigh(t, guess) for t in self.transitions]
            return _evenly([left for left, _ in pairs]), _evenly([right for _, right in pairs])

        yield from self._check_average([self._ranking.level(history) for history in self._histories], against_a_level)
        yield from self._check_average([self.discount(t) for t in self.transitions], against_a_discount)

    def _check_average(
        self, intervals: Sequence[Interval], lotteries: Callable[[Fraction], tuple[Lottery, Lottery]]
    ) -> Asking[None]:
        """Ask whether the average is above a number just below where it should be, and below one just above."""
        margin = max(Fraction(1, 2 ** (self._steps + 1)), NUDGE)
        low = sum((interval.low for interval in intervals), Fraction(0)) / len(intervals) - margin
        high = sum((interval.high for interval in intervals), Fraction(0)) / len(intervals) + margin
        for bound, expected in [(low, 1), (high, -1)]:
            if 0 <= bound <= 1:
                left, right = lotteries(bound)
                answer = yield from self._ask(left, right, "check")
                if answer != expected:
                    raise ElicitationError(Comparison(left, right, answer), CONTRADICTION)


def _evenly(lotteries: Sequence[Lottery]) -> Lottery:
    """The lottery that draws from one of `lotteries`, each equally often."""
    return Lottery((history, p / len(lotteries)) for part in lotteries for history, p in part.items())


def next_question(
    transitions: Iterable[Transition], answers: Sequence[int | None], tolerance: Number = 1e-3
) -> Question | Elicited:
    """What to ask after `answers`, or the result if nothing is left to ask. To undo, drop the last answer.

    >>> next_question(["fare"], answers=[1, -1])[:2]
    (2/3 fare fare + 1/3 (), fare)
    """
    interview = Interview(transitions, tolerance)
    for answer in answers:
        interview.answer(answer)
    return interview.now


def elicit(compare: Compare, transitions: Iterable[Transition], tolerance: Number = 1e-3) -> Elicited:
    """The reward and discount behind `compare`, each within `tolerance`, if it obeys Axioms 1–5.

    Rewards are scaled so that the best and the worst of the single transitions and the empty history are 1 apart.
    The sign of a reward, a reward of 0, and a discount of 0 or 1 come out exact. Answers that contradict each other
    are an `ElicitationError`. A utility in floats cannot be measured more finely than its own rounding.

    >>> elicit(MarkovUtility({"fare": 6, "wait": -2}, {"fare": 0, "wait": 0.75}).compare, ["fare", "wait"])
    After 22 questions:
      fare: r = 0.7500, γ = 0.0000
      wait: r = −0.2500, γ = 0.7500
    """
    utility = utility_behind(compare)
    names = distinct(transitions)
    is_exact = isinstance(utility, ExpectedUtility) and not any(utility.gap(sure(t, t), sure()).error for t in names)
    interview = Interview(names, tolerance, may_be_rounded=not (is_exact or isinstance(utility, MarkovUtility)))
    while isinstance(interview.now, Question):
        left, right = interview.now.left, interview.now.right
        if utility and interview.bisecting:
            # Either half will do when the gap is within rounding, but a tie would claim to know the number exactly.
            interview.answer(Measured(utility.gap(left, right).value).sign)
        else:
            interview.answer(compare(left, right))
    return interview.now
