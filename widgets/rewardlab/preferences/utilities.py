"""Preferences that come from a number.

A `Utility` ranks lotteries by a score. An `ExpectedUtility` scores a lottery by the mean of its histories' scores.
A `MarkovUtility` scores a history by its discounted rewards (Bowling et al. 2023, Theorem 4.1):

    u(()) = 0,    u(t·h) = r(t) + γ(t) u(h).
"""

from collections.abc import Callable, Mapping
from fractions import Fraction
from types import MappingProxyType
from typing import Any

from rewardlab.arithmetic import Number, exact, in_unit_interval, spell
from rewardlab.preferences.lotteries import History, Lottery, Transition
from rewardlab.preferences.notation import lottery


class Utility:
    """The preference that ranks lotteries by `score(lottery)`. Lotteries may be given as text."""

    def __init__(self, score: Callable[[Lottery], Number]) -> None:
        self._score = score

    def __call__(self, a: Lottery | str) -> Fraction:
        return exact(self._score(a if isinstance(a, Lottery) else lottery(a)), "The utility of a lottery")

    def compare(self, a: Lottery | str, b: Lottery | str) -> int:
        """1 if `a` is better, 0 if the two are equally good, −1 if `b` is better."""
        gap = self(a) - self(b)
        return (gap > 0) - (gap < 0)


class ExpectedUtility(Utility):
    """The preference that ranks lotteries by the expectation of `value(history)`.

    >>> ExpectedUtility(len)("1/2 wait wait wait + 1/2 ()")
    Fraction(3, 2)
    """

    def __init__(self, value: Callable[[History], Number]) -> None:
        super().__init__(lambda a: a.expect(value))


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

    def __repr__(self) -> str:
        rows = (f"{t}: r = {spell(self.reward[t])}, γ = {spell(self.discount[t])}" for t in self.reward)
        return f"MarkovUtility({'; '.join(rows)})"


def discounted_counts(chances: Mapping[History, Fraction], discount: Mapping[Any, Fraction]) -> dict[Any, Fraction]:
    """The weight of each transition's reward in the utility of a lottery, or of a difference of two."""
    counts: dict[Any, Fraction] = {}
    for history, weight in chances.items():
        for t in history:
            counts[t] = counts.get(t, 0) + weight
            weight *= discount[t]
    return counts
