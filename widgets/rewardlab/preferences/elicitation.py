"""Recovering a reward and a discount from comparisons alone.

1. A tournament finds the best A and the worst B among the single transitions and the empty history. They are put 1
   apart.
2. Bisection finds the p at which each is as good as pA + (1 − p)B. A reward is its transition's p, less that of ().
3. If that leaves a reward's sign in doubt, one more question settles it.
4. Bisection on the guess in Axiom 5's lotteries, for A and B, finds each discount, whatever the reward is.

This repairs Algorithms 1–3 of Bowling et al. (2023). A person cannot be called like a function, so the core is
`next_question`, from the answers so far to the next question or the result.
"""

from collections.abc import Callable, Generator, Iterable, Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction
from itertools import count
from typing import NamedTuple, TypeAlias, TypeVar

from rewardlab.arithmetic import Number, exact, show
from rewardlab.preferences.lotteries import (
    Asked,
    Compare,
    History,
    Lottery,
    Transition,
    answered,
    distinct,
    mix,
    sure,
    temporal_lotteries,
)
from rewardlab.preferences.utilities import MarkovUtility

FINEST = Fraction(1, 10**100)


class Interval(NamedTuple):
    low: Fraction
    high: Fraction

    @property
    def middle(self) -> Fraction:
        return (self.low + self.high) / 2


UNIT = Interval(Fraction(0), Fraction(1))


class ElicitationError(ValueError):
    """An answer that no reward and discount can give. `asked` is the comparison."""

    def __init__(self, asked: Asked, cause: str) -> None:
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
    """Which is better, `left` or `right`? It is `about` the "order", a "reward", or the "discount" of `transition`."""

    left: Lottery
    right: Lottery
    about: str
    transition: Transition | None


T = TypeVar("T")
Asking: TypeAlias = Generator[Question, int | None, T]


class Interview:
    """The questions, one at a time, and what the answers so far have established."""

    def __init__(self, transitions: Iterable[Transition], tolerance: Number) -> None:
        self.transitions, delta = distinct(transitions), exact(tolerance, "The tolerance")
        if not FINEST <= delta < 1:
            raise ValueError(f"The tolerance is {tolerance}, and must be below 1 and at least 1e-100.")
        self._steps = next(k for k in count() if Fraction(1, 2 ** (k + 1)) < delta)
        # A reward is a difference of two estimates, so the empty history gets what is left of the tolerance.
        self._empty_steps = next(
            k for k in count() if Fraction(1, 2 ** (k + 1)) <= delta - Fraction(1, 2 ** (self._steps + 1))
        )
        self._level: dict[History, Interval] = {}
        self._sign: dict[Transition, int] = {}
        self._discount: dict[Transition, Interval] = {}
        self.anchors: tuple[History, History] | None = None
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
        level, empty = self._level.get((t,), UNIT), self._level.get((), UNIT)
        low, high, sign = level.low - empty.high, level.high - empty.low, self._sign.get(t)
        return Interval(
            max(low, Fraction(0)) if sign in (0, 1) else low, min(high, Fraction(0)) if sign in (0, -1) else high
        )

    def discount(self, t: Transition) -> Interval:
        """Where the discount of `t` must lie."""
        return self._discount.get(t, UNIT)

    def _ask(self, left: Lottery, right: Lottery, about: str, t: Transition | None = None) -> Asking[int]:
        asked = answered(left, right, (yield Question(left, right, about, t)))
        self.queries += 1
        if asked.answer is None:
            raise ElicitationError(asked, "A reward ranks any two lotteries, so none gives this answer")
        return asked.answer

    def _bisect(
        self, known: dict[T, Interval], key: T, steps: int, above: Callable[[Fraction], Asking[int]]
    ) -> Asking[None]:
        for _ in range(steps):
            low, high = known.get(key, UNIT)
            if low < high:
                middle = (low + high) / 2
                answer = yield from above(middle)
                known[key] = Interval(middle if answer >= 0 else low, middle if answer <= 0 else high)

    def _extremes(self) -> Asking[tuple[History, History] | None]:
        """The best and the worst, in three questions for every two histories. None if all are equally good."""
        items: list[History] = [(), *((t,) for t in self.transitions)]
        winners, losers, strict = items[len(items) // 2 * 2 :], items[len(items) // 2 * 2 :], False
        for a, b in zip(items[::2], items[1::2], strict=False):
            answer = yield from self._ask(sure(*b), sure(*a), "order")
            winners.append(b if answer > 0 else a)
            losers.append(a if answer > 0 else b)
            strict |= answer != 0
        extremes = []
        for (leader, *others), direction in [(winners, 1), (losers, -1)]:
            for other in others:
                answer = yield from self._ask(sure(*other), sure(*leader), "order")
                leader = other if answer == direction else leader
                strict |= answer != 0
            extremes.append(leader)
        if strict and extremes[0] == extremes[1]:
            raise ElicitationError(
                Asked(sure(*other), sure(*leader), answer), "The answers go round in a circle, ending with"
            )
        return (extremes[0], extremes[1]) if strict else None

    def _find_reward(self, history: History, best: Lottery, worst: Lottery) -> Asking[None]:
        t = history[0] if history else None
        steps = self._steps if history else self._empty_steps
        yield from self._bisect(
            self._level, history, steps, lambda p: self._ask(sure(*history), mix(p, best, worst), "reward", t)
        )
        low, high = self.reward(t)
        if history and low <= 0 <= high and low < high:
            sign = self._sign[t] = yield from self._ask(sure(t), sure(), "reward", t)
            if sign and not self.reward(t).middle:
                raise ElicitationError(Asked(sure(t), sure(), sign), "This contradicts earlier answers")

    def _find_discount(self, t: Transition, best: Lottery, worst: Lottery) -> Asking[None]:
        def above(g: Fraction) -> Asking[int]:
            return self._ask(*temporal_lotteries(t, best, worst, g), "discount", t)

        yield from self._bisect(self._discount, t, self._steps, above)
        for end, outward in [(UNIT.low, -1), (UNIT.high, 1)]:
            if end in self.discount(t):
                answer = yield from above(end)
                if answer == outward:
                    cause = f"This answer needs a discount {'above 1' if end else 'below 0'} for {t!r}"
                    raise ElicitationError(Asked(*temporal_lotteries(t, best, worst, end), answer), cause)
                if answer == 0:
                    self._discount[t] = Interval(end, end)

    def _run(self) -> Asking[Elicited]:
        self.anchors = yield from self._extremes()
        if self.anchors is None:
            self._sign = dict.fromkeys(self.transitions, 0)
            return Elicited(dict.fromkeys(self.transitions, Fraction(0)), None, self.queries)
        self._level = {anchor: Interval(p, p) for anchor, p in zip(self.anchors, reversed(UNIT), strict=True)}
        best, worst = (sure(*anchor) for anchor in self.anchors)
        for history in [(), *((t,) for t in self.transitions)]:
            yield from self._find_reward(history, best, worst)
        for t in self.transitions:
            yield from self._find_discount(t, best, worst)
        rewards = {t: self.reward(t).middle for t in self.transitions}
        return Elicited(rewards, {t: self.discount(t).middle for t in self.transitions}, self.queries)


def next_question(
    transitions: Iterable[Transition], answers: Sequence[int | None], tolerance: Number = 1e-3
) -> Question | Elicited:
    """What to ask after `answers`, or the result if nothing is left to ask. To undo, drop the last answer.

    >>> next_question(["fare"], answers=[1])[:2]
    (2/3 fare fare + 1/3 (), fare)
    """
    interview = Interview(transitions, tolerance)
    for answer in answers:
        interview.answer(answer)
    return interview.now


def elicit(compare: Compare, transitions: Iterable[Transition], tolerance: Number = 1e-3) -> Elicited:
    """The reward and discount behind `compare`, each within `tolerance`, if it obeys Axioms 1–5.

    Rewards are scaled so that the best and the worst of the single transitions and the empty history are 1 apart.
    The sign of a reward, a reward of 0, and a discount of 0 or 1 come out exact.

    >>> elicit(MarkovUtility({"fare": 6, "wait": -2}, {"fare": 0, "wait": 0.75}).compare, ["fare", "wait"])
    After 17 questions:
      fare: r = 0.7500, γ = 0.0000
      wait: r = −0.2500, γ = 0.7500
    """
    interview = Interview(transitions, tolerance)
    while isinstance(interview.now, Question):
        interview.answer(compare(interview.now.left, interview.now.right))
    return interview.now
