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

from rewardlab.arithmetic import Number, as_float, exact, in_unit_interval, reading_error, spell
from rewardlab.preferences.lotteries import Compare, History, Lottery, Transition, sure
from rewardlab.preferences.notation import lottery
from rewardlab.rounding import Measured, relative_error

ZERO = Fraction(0)

PARTIAL_SUMS = 16
"""How many of a history's beginnings are scored, to learn the size of the numbers in its own score."""

NAMES_IN_AN_ERROR = 10
"""How many of a utility's transitions an error lists, so that the message stays short."""


class Utility:
    """The preference that ranks lotteries by a score.

    Call it on a lottery, or on a lottery's text, to get the score as a fraction. It can be pickled if `score` can.

    Parameters
    ----------
    score : function from Lottery to number
        Higher is better. It should have no side effects.

    Examples
    --------
    >>> worst_case = Utility(lambda a: min(history.count("fare") for history in a))
    >>> worst_case.compare("fare", "0.9 fare fare + 0.1 ()")
    1
    """

    def __init__(self, score: Callable[[Lottery], Number]) -> None:
        self._score = score

    def __call__(self, a: Lottery | str) -> Fraction:
        """The score of `a`."""
        return exact(self._score(as_lottery(a)), "The utility of a lottery")

    def compare(self, a: Lottery | str, b: Lottery | str) -> int:
        """Which of two lotteries is better.

        Scores that are floats count as equal if they differ by less than 1e-14 times the size of their terms.

        Parameters
        ----------
        a, b : Lottery, or its text

        Returns
        -------
        int
            1 if `a` is better, 0 if the two are equally good, and −1 if `b` is better.

        Examples
        --------
        >>> pay = {"a": 0.1, "b": 0.2, "c": -0.3}
        >>> ExpectedUtility(lambda history: sum(pay[t] for t in history)).compare("a b c", "()")
        0
        """
        return self.gap(as_lottery(a), as_lottery(b)).sign

    def gap(self, a: Lottery, b: Lottery) -> Measured:
        """How much better `a` is than `b`, and how much of that may be rounding.

        Parameters
        ----------
        a, b : Lottery

        Returns
        -------
        Measured
            Its `value` is u(A) − u(B), and its `error` is the most that rounding may have changed that by.

        Examples
        --------
        >>> Utility(len).gap(lottery("1/2 fare + 1/2 ()"), sure("fare"))
        Measured(value=Fraction(1, 1), error=0.0)
        """
        return self._measure(a).minus(self._measure(b))

    def _measure(self, a: Lottery) -> Measured:
        score = self._score(a)
        value = exact(score, "The utility of a lottery")
        error = max(relative_error(score), a.rounding)
        if not error:
            return Measured(value)
        size = sum(float(p) * _size_of_terms(self._score_if_sure, history) for history, p in a.items())
        return Measured(value, error * (abs(float(value)) + size))

    def _score_if_sure(self, history: History) -> Number:
        return self._score(sure(*history))


class ExpectedUtility(Utility):
    """The preference that ranks lotteries by the expected value of their histories.

    u(A) = Σ A(h) value(h)

    Parameters
    ----------
    value : function from history to number
        A history is a tuple of transitions. The utility can be pickled if this function can.

    Examples
    --------
    >>> ExpectedUtility(len)("1/2 wait wait wait + 1/2 ()")
    Fraction(3, 2)
    """

    def __init__(self, value: Callable[[History], Number]) -> None:
        self._value = value
        super().__init__(self._expected_value)

    def _expected_value(self, a: Lottery) -> Fraction:
        return a.expect(self._value)

    def gap(self, a: Lottery, b: Lottery) -> Measured:
        """How much better `a` is than `b`. What the two have in common cancels exactly, and so adds no error.

        Parameters
        ----------
        a, b : Lottery

        Returns
        -------
        Measured
            Its `value` is Σ (A(h) − B(h)) value(h), and its `error` is the most that rounding may have changed that by.

        Examples
        --------
        >>> ExpectedUtility(len).gap(sure("wait", "fare"), lottery("1/2 fare + 1/2 ()"))
        Measured(value=Fraction(3, 2), error=0.0)
        """
        gap = ZERO
        error = 0.0
        for history in dict.fromkeys([*a, *b]):
            measured = self._measure_history(history)
            p = a.get(history, ZERO)
            q = b.get(history, ZERO)
            if p == q:
                continue
            gap += (p - q) * measured.value
            if measured.error:
                error += float(abs(p - q)) * measured.error
            if a.rounding or b.rounding:
                error += (a.rounding * p + b.rounding * q) * abs(measured.value)
        return Measured(gap, error)

    def _measure_history(self, history: History) -> Measured:
        number = self._value(history)
        value = exact(number, "A history's value")
        error = relative_error(number)
        if not error:
            return Measured(value)
        return Measured(value, error * _size_of_terms(self._value, history))


class MarkovUtility(ExpectedUtility):
    """The preference that ranks lotteries by their expected discounted reward.

    u(()) = 0, and u(t·h) = r(t) + γ(t) u(h)

    So a transition's discount weighs what follows it, and not its own reward.

    Parameters
    ----------
    reward : mapping from transition to number
    discount : number, or mapping from transition to number
        From 0 to 1.

    Raises
    ------
    ValueError
        If a transition has only one of a reward and a discount, or a discount is outside [0, 1].

    Examples
    --------
    >>> u = MarkovUtility(reward={"win": 1, "wait": 0}, discount={"win": 1, "wait": 0.9})
    >>> u("1/2 wait win + 1/2 ()"), u.compare("win", "wait win")
    (Fraction(9, 20), 1)
    """

    def __init__(self, reward: Mapping[Any, Number], discount: Mapping[Any, Number] | Number = 1) -> None:
        discounts = discount if isinstance(discount, Mapping) else dict.fromkeys(reward, discount)
        for t in [*reward, *discounts]:
            if t not in discounts:
                raise ValueError(f"Transition {t!r} has no discount.")
            if t not in reward:
                raise ValueError(f"Transition {t!r} has no reward.")
        self._reward = {t: exact(reward[t], f"The reward of {t!r}") for t in reward}
        self._discount = {t: in_unit_interval(discounts[t], f"The discount of {t!r}") for t in reward}
        self._rounding = {t: max(reading_error(reward[t]), reading_error(discounts[t])) for t in reward}
        super().__init__(self._discounted_reward)

    @property
    def reward(self) -> Mapping[Transition, Fraction]:
        """Each transition's reward r(t), in a read-only mapping."""
        return MappingProxyType(self._reward)

    @property
    def discount(self) -> Mapping[Transition, Fraction]:
        """Each transition's discount γ(t), in a read-only mapping."""
        return MappingProxyType(self._discount)

    @property
    def transitions(self) -> tuple[Transition, ...]:
        """The transitions that have a reward, in the order in which they were given."""
        return tuple(self._reward)

    def _discounted_reward(self, history: History) -> Fraction:
        """u(t·h) = r(t) + γ(t) u(h), from the last step back. It is kept in whole numbers, and reduced only once."""
        try:
            steps = [(self._reward[t], self._discount[t]) for t in reversed(history)]
        except KeyError as error:
            t = error.args[0]
            raise ValueError(
                f"Transition {t!r} is unknown: this utility has rewards for {self._some_names()}."
            ) from None
        unit = math.lcm(*{reward.denominator for reward, _ in steps})
        numerator = 0
        denominator = 1
        for reward, discount in steps:
            denominator *= discount.denominator
            numerator = reward.numerator * (unit // reward.denominator) * denominator + discount.numerator * numerator
        return Fraction(numerator, unit * denominator)

    def _some_names(self) -> str:
        names = [repr(t) for t in self.transitions[:NAMES_IN_AN_ERROR]]
        if len(self._reward) > NAMES_IN_AN_ERROR:
            names.append("…")
        return ", ".join(names)

    def _measure_history(self, history: History) -> Measured:
        """The sum is exact, so its only error is from a reward or a discount that was itself a computed float."""
        value = self._discounted_reward(history)
        error = max((self._rounding[t] for t in history), default=0.0)
        if not error:
            return Measured(value)
        size = 0.0
        for t in reversed(history):
            size = abs(float(self._reward[t])) + float(self._discount[t]) * size
        return Measured(value, error * size)

    def __repr__(self) -> str:
        rows = [f"{t}: r = {spell(self._reward[t])}, γ = {spell(self._discount[t])}" for t in self._reward]
        return f"MarkovUtility({'; '.join(rows)})"


class HyperbolicUtility(ExpectedUtility):
    """The preference that gives a reward the weight 1/(1 + κn) if it comes after n other steps.

    It violates Axiom 5, unless the `rate` κ is 0 or infinite.

    >>> HyperbolicUtility({"wait": 0, "fare": 6}, rate=1)("wait wait fare")
    Fraction(2, 1)
    """

    def __init__(self, reward: Mapping[Any, float], rate: float) -> None:
        self.reward = dict(reward)
        self.rate = rate
        super().__init__(self._weighted_reward)

    def _weighted_reward(self, history: History) -> float:
        total = 0.0
        for delay, t in enumerate(history):
            if t not in self.reward:
                raise ValueError(f"Transition {t!r} is unknown: this utility has no reward for it.")
            total += self.reward[t] / (1 + self.rate * delay) if delay else self.reward[t]
        return total


def utility_behind(compare: Compare) -> Utility | None:
    """The utility whose own `compare` this is, or None for a bare function, whose numbers cannot be seen."""
    owner = getattr(compare, "__self__", None)
    function = getattr(compare, "__func__", None)
    if isinstance(owner, Utility) and function is Utility.compare:
        return owner
    return None


def as_lottery(a: Lottery | str) -> Lottery:
    """A lottery, from itself or from its text."""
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
            part = abs(as_float(value(history[:length])))
            if math.isfinite(part):
                size += part
    return size


def discounted_counts(chances: Mapping[History, Fraction], discount: Mapping[Any, Fraction]) -> dict[Any, Fraction]:
    """The weight of each transition's reward in the utility of a lottery, or of a difference of two.

    Each time that a transition occurs, it counts as its history's probability times all the discounts before it.
    `rewardlab.preferences.counts` does the same in floating point, for many comparisons at once.

    >>> discounted_counts(sure("wait", "wait", "fare"), {"wait": Fraction(1, 2), "fare": Fraction(0)})
    {'wait': Fraction(3, 2), 'fare': Fraction(1, 4)}
    """
    counts: dict[Any, Fraction] = {}
    for history, weight in chances.items():
        for t in history:
            counts[t] = counts.get(t, 0) + weight
            weight *= discount[t]
    return counts
