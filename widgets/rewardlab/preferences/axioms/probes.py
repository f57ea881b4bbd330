"""Lotteries to try a preference on: simple ones first, so that a witness is small, and then ones close to a tie."""

import math
import random
from collections.abc import Callable, Iterator, Sequence
from fractions import Fraction

from rewardlab.preferences.axioms.findings import Witness
from rewardlab.preferences.axioms.margins import Margins
from rewardlab.preferences.comparisons import Comparison, answered
from rewardlab.preferences.lotteries import Compare, Lottery, Transition, mix, sure

WEIGHTS = [Fraction(n, d) for n, d in [(1, 2), (1, 2), (1, 4), (3, 4), (1, 5), (4, 5), (1, 10), (9, 10)]]
MAX_LANDMARKS = 20


def simplest_between(low: Fraction, high: Fraction) -> Fraction:
    """The fraction with the least denominator strictly between `low` and `high`, which are not negative.

    >>> simplest_between(Fraction(1, 2), Fraction(3, 4))
    Fraction(2, 3)
    """
    whole = math.floor(low)
    if whole + 1 < high:
        return Fraction(whole + 1)
    if low == whole:
        return whole + Fraction(1, math.floor(1 / (high - whole)) + 1)
    return whole + 1 / simplest_between(1 / (high - whole), 1 / (low - whole))


def narrow(side: Callable[[Fraction], int | None], steps: int) -> tuple[Fraction, Fraction]:
    """Close in on the point of (0, 1) where `side` goes from 1 to −1. Any other answer stops it there.

    It guesses simple fractions, so it hits a simple point exactly. Every other guess is from the middle third.
    """
    low, high = Fraction(0), Fraction(1)
    for step in range(steps):
        margin = (high - low) / 3 * (step % 2)
        guess = simplest_between(low + margin, high - margin)
        if not (answer := side(guess)):
            return guess, guess
        low, high = (guess, high) if answer > 0 else (low, guess)
    return low, high


class Probe:
    """A preference, and a seeded supply of lotteries over its transitions. `effort` is about how many cases to try."""

    def __init__(
        self, compare: Compare, transitions: Sequence[Transition], seed: str, effort: int, steps: int | None
    ) -> None:
        self.compare, self.transitions, self.effort = compare, transitions, effort
        self.random, self.steps = random.Random(seed), steps
        landmarks = [(t,) * (steps or 1) for t in transitions[:MAX_LANDMARKS]]
        self.margins = Margins(compare, landmarks, any_length=not steps)
        self.doubtful: Witness | None = None

    def counts(self, witness: Witness) -> bool:
        """Whether `witness` does not hang on rounding."""
        if self.margins.are_firm(witness.comparisons):
            return True
        self.doubt(witness)
        return False

    def doubt(self, witness: Witness) -> None:
        """Keep the first witness that may be rounding. With a utility's numbers in view, we mostly know that it is."""
        if self.doubtful is None and (self.margins.utility is None or self.margins.is_grainy(witness.comparisons)):
            self.doubtful = witness

    def ask(self, left: Lottery, right: Lottery) -> Comparison:
        return answered(left, right, self.compare(left, right))

    def transition(self) -> Transition:
        return self.random.choice(self.transitions)

    def weight(self) -> Fraction:
        return self.random.choice(WEIGHTS)

    def history(self, longest: int) -> Lottery:
        length = self.steps or self.random.randint(longest // 2, longest)
        return sure(*self.random.choices(self.transitions, k=length))

    def lottery(self, case: int) -> Lottery:
        """A lottery that is more elaborate the later the `case`."""
        stage = min(10 * case // self.effort, 9)
        longest = (1, 1, 2, 1, 2, 2, 1, 3, 2, 5)[stage]
        a = self.history(longest)
        for _ in range(self.random.randint(0, (0, 1, 0, 1, 1, 1, 2, 1, 2, 1)[stage])):
            a = mix(self.weight(), a, self.history(longest))
        return a

    def ranked(self, case: int, *prefix: Transition) -> list[Lottery] | None:
        """Three lotteries that are strictly ranked after `prefix`, best first, if three drawn at random are."""
        trio = [self.lottery(case) for _ in range(3)]
        wins = [sum(self.ask(a.after(*prefix), b.after(*prefix)).answer == 1 for b in trio if b is not a) for a in trio]
        return [trio[wins.index(n)] for n in (2, 1, 0)] if sorted(wins) == [0, 1, 2] else None

    def pair(self, case: int, *prefix: Transition) -> tuple[Lottery, Lottery]:
        """Two lotteries. Later cases are often nearly tied after `prefix`, where a small inconsistency shows."""
        if 5 * case < self.effort or case % 3 or not (trio := self.ranked(case, *prefix)):
            return self.lottery(case), self.lottery(case)
        best, middle, worst = trio
        ends = narrow(
            lambda p: self.ask(middle.after(*prefix), mix(p, best, worst).after(*prefix)).answer,
            2 + 10 * case // self.effort,
        )
        return middle, mix(self.random.choice(ends), best, worst)

    def strict_pair(self) -> Comparison | None:
        """A simple comparison whose left side is strictly better, if one can be found."""
        for a, b in self._simple_pairs():
            if (asked := self.ask(a, b)).answer:
                return asked if asked.answer == 1 else self.ask(b, a)
        return None

    def _simple_pairs(self) -> Iterator[tuple[Lottery, Lottery]]:
        yield from ((sure(t), sure()) for t in self.transitions)
        yield from ((self.lottery(case), self.lottery(case)) for case in range(self.effort))
