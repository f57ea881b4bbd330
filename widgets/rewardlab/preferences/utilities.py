"""Preferences that come from a number.

A `Utility` ranks lotteries by a score. An `ExpectedUtility` scores a lottery by the mean of its histories' scores.
A `MarkovUtility` scores a history by its discounted rewards (Bowling et al. 2023, Theorem 4.1):

    u(()) = 0,    u(t·h) = r(t) + γ(t) u(h).

Scores that are whole numbers or fractions are compared exactly. Floats follow the rule in `rewardlab.rounding`.
"""

import math
from collections.abc import Callable, Mapping
from contextlib import suppress
from fractions import Fraction
from types import MappingProxyType
from typing import Any

from rewardlab.arithmetic import Number, exact, in_unit_interval, reading_error, spell
from rewardlab.preferences.lotteries import Compare, History, Lottery, Transition, sure
from rewardlab.preferences.notation import lottery
from rewardlab.rounding import Measured, relative_error

PARTIAL_SUMS = 16
"""How many of a history's beginnings are scored, to learn the size of the numbers in its own score."""


class Utility:
    """The preference that ranks lotteries by `score(lottery)`. Lotteries may be given as text."""

    def __init__(self, score: Callable[[Lottery], Number]) -> None:
        self._score = score

    def __call__(self, a: Lottery | str) -> Fraction:
        return exact(self._score(_as_lottery(a)), "The utility of a lottery")

    def compare(self, a: Lottery | str, b: Lottery | str) -> int:
        """1 if `a` is better, 0 if the two are equally good, −1 if `b` is better.

        Scores that are floats count as equal if they differ by less than 1e-14 times the size of their terms.

        >>> pay = {"a": 0.1, "b": 0.2, "c": -0.3}
        >>> ExpectedUtility(lambda history: sum(pay[t] for t in history)).compare("a b c", "()")
        0
        """
        return self.gap(_as_lottery(a), _as_lottery(b)).sign

    def gap(self, a: Lottery, b: Lottery) -> Measured:
        """How much better `a` is than `b`, and how much of that may be rounding."""
        return self._measure(a).minus(self._measure(b))

    def _measure(self, a: Lottery) -> Measured:
        score = self._score(a)
        value = exact(score, "The utility of a lottery")
        error = max(relative_error(score), a.rounding)
        if not error:
            return Measured(value)
        terms = sum(float(p) * _size_of_terms(lambda h: self._score(sure(*h)), history) for history, p in a.items())
        return Measured(value, error * (abs(float(value)) + terms))


class ExpectedUtility(Utility):
    """The preference that ranks lotteries by the expectation of `value(history)`.

    >>> ExpectedUtility(len)("1/2 wait wait wait + 1/2 ()")
    Fraction(3, 2)
    """

    def __init__(self, value: Callable[[History], Number]) -> None:
        self._value = value
        super().__init__(lambda a: a.expect(value))

    def gap(self, a: Lottery, b: Lottery) -> Measured:
        """How much better `a` is than `b`. What the two have in common cancels exactly, and so adds no error."""
        gap, error = Fraction(0), 0.0
        for history in dict.fromkeys([*a, *b]):
            value = self._measure_history(history)
            p, q = a.get(history, Fraction(0)), b.get(history, Fraction(0))
            if p == q:
                continue
            gap += (p - q) * value.value
            if value.error:
                error += float(abs(p - q)) * value.error
            if a.rounding or b.rounding:
                error += (a.rounding * p + b.rounding * q) * abs(value.value)
        return Measured(gap, error)

    def _measure_history(self, history: History) -> Measured:
        number = self._value(history)
        value = exact(number, "A history's value")
        error = relative_error(number)
        if not error:
            return Measured(value)
        return Measured(value, error * _size_of_terms(self._value, history))


class MarkovUtility(ExpectedUtility):
    """Expected discounted reward. `discount` is one number, or one for each transition.

    >>> u = MarkovUtility(reward={"win": 1, "wait": 0}, discount={"win": 1, "wait": 0.9})
    >>> u("1/2 wait win + 1/2 ()"), u.compare("win", "wait win")
    (Fraction(9, 20), 1)
    """

    def __init__(self, reward: Mapping[Any, Number], discount: Mapping[Any, Number] | Number = 1) -> None:
        discounts = discount if isinstance(discount, Mapping) else dict.fromkeys(reward, discount)
        for t in [*reward, *discounts]:
            if t not in reward or t not in discounts:
                raise ValueError(f"Transition {t!r} has no {'discount' if t in reward else 'reward'}.")
        self.reward: Mapping[Transition, Fraction] = MappingProxyType(
            {t: exact(reward[t], f"The reward of {t!r}") for t in reward}
        )
        self.discount: Mapping[Transition, Fraction] = MappingProxyType(
            {t: in_unit_interval(discounts[t], f"The discount of {t!r}") for t in reward}
        )
        self._rounding = {t: max(reading_error(reward[t]), reading_error(discounts[t])) for t in reward}
        super().__init__(self._discounted_reward)

    @property
    def transitions(self) -> tuple[Transition, ...]:
        return tuple(self.reward)

    def _discounted_reward(self, history: History) -> Fraction:
        total = Fraction(0)
        for t in reversed(history):
            if t not in self.reward:
                known = ", ".join(map(repr, self.transitions[:10])) + (", …" if len(self.reward) > 10 else "")
                raise ValueError(f"Transition {t!r} is unknown: this utility has rewards for {known}.")
            total = self.reward[t] + self.discount[t] * total
        return total

    def _measure_history(self, history: History) -> Measured:
        """The sum is exact, so its only error is from a reward or a discount that was itself a computed float."""
        value = self._discounted_reward(history)
        error = max((self._rounding[t] for t in history), default=0.0)
        if not error:
            return Measured(value)
        size = 0.0
        for t in reversed(history):
            size = abs(float(self.reward[t])) + float(self.discount[t]) * size
        return Measured(value, error * size)

    def __repr__(self) -> str:
        rows = (f"{t}: r = {spell(self.reward[t])}, γ = {spell(self.discount[t])}" for t in self.reward)
        return f"MarkovUtility({'; '.join(rows)})"


def utility_behind(compare: Compare) -> Utility | None:
    """The utility whose own `compare` this is, or None for a bare function, whose numbers cannot be seen."""
    owner = getattr(compare, "__self__", None)
    if isinstance(owner, Utility) and getattr(compare, "__func__", None) is Utility.compare:
        return owner
    return None


def _as_lottery(a: Lottery | str) -> Lottery:
    return a if isinstance(a, Lottery) else lottery(a)


def _size_of_terms(value: Callable[[History], Number], history: History) -> float:
    """The size of the numbers that were added up to score `history`.

    The score alone does not show it: 0.1 + 0.2 − 0.3 comes to 5.6e-17, and all of that is rounding. But the scores of
    the history's beginnings are the partial sums, and they do.
    """
    stride = max(math.ceil(len(history) / PARTIAL_SUMS), 1)
    size = 0.0
    for length in range(len(history), -1, -stride):
        with suppress(Exception):  # the reader's function need not be defined on a part of a history
            part = abs(float(value(history[:length])))
            if math.isfinite(part):
                size += part
    return size


def discounted_counts(chances: Mapping[History, Fraction], discount: Mapping[Any, Fraction]) -> dict[Any, Fraction]:
    """The weight of each transition's reward in the utility of a lottery, or of a difference of two."""
    counts: dict[Any, Fraction] = {}
    for history, weight in chances.items():
        for t in history:
            counts[t] = counts.get(t, 0) + weight
            weight *= discount[t]
    return counts
