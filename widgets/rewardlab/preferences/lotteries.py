"""Lotteries over histories, in exact arithmetic.

A history is a tuple of transitions, and `()` is the empty one. A lottery gives finitely many histories a
probability each. A preference is a function `compare(a, b)` on two lotteries: 1 if a is better, 0 if they are
equally good, −1 if b is better, and None if they are incomparable (Bowling et al. 2023, section 2).
"""

from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping
from fractions import Fraction
from typing import Any, TypeAlias

from rewardlab.arithmetic import Number, exact, in_unit_interval, spell

Transition: TypeAlias = Hashable
History: TypeAlias = tuple[Transition, ...]


class Lottery(Mapping[History, Fraction]):
    """A read-only mapping from history to probability. Repeated histories add up, and impossible ones drop out.

    >>> Lottery({("wait", "fare"): 0.8, (): 0.2})
    0.8 wait fare + 0.2 ()
    """

    __slots__ = ("_chances",)

    def __init__(self, chances: Mapping[Any, Number] | Iterable[tuple[History, Number]]) -> None:
        self._chances: dict[History, Fraction] = {}
        for history, chance in chances.items() if isinstance(chances, Mapping) else chances:
            if not isinstance(history, tuple):
                raise TypeError(f"A history is a tuple of transitions: write ({history!r},), not {history!r}.")
            if not isinstance(chance, Fraction) or chance.numerator < 0:
                chance = in_unit_interval(chance, f"The probability of '{spell_history(history)}'")
            if chance:
                self._chances[history] = self._chances.get(history, 0) + chance
        if (total := sum(self._chances.values(), Fraction(0))) != 1:
            raise ValueError(f"The probabilities in '{str(self)[:200]}' sum to {spell(total)}, not 1.")

    def __getitem__(self, history: History) -> Fraction:
        return self._chances[history]

    def __iter__(self) -> Iterator[History]:
        return iter(self._chances)

    def __len__(self) -> int:
        return len(self._chances)

    def __hash__(self) -> int:
        return hash(frozenset(self._chances.items()))

    def __repr__(self) -> str:
        return " + ".join(spell_history(h) if p == 1 else f"{spell(p)} {spell_history(h)}" for h, p in self.items())

    def after(self, *prefix: Transition) -> "Lottery":
        """t·A: the lottery in which `prefix` happens first, and then this one is drawn.

        >>> mix(0.5, sure("fare"), sure()).after("wait")
        0.5 wait fare + 0.5 wait
        """
        return Lottery((prefix + history, p) for history, p in self.items())

    def expect(self, value: Callable[[History], Number]) -> Fraction:
        """The expectation of `value(history)`."""
        return sum((p * exact(value(history), "A history's value") for history, p in self.items()), Fraction(0))


Compare: TypeAlias = Callable[[Lottery, Lottery], int | None]


def sure(*history: Transition) -> Lottery:
    """The lottery in which `history` is certain."""
    return Lottery([(history, Fraction(1))])


def mix(p: Number, a: Lottery, b: Lottery) -> Lottery:
    """pA + (1 − p)B: draw from `a` with probability `p`, and otherwise from `b`."""
    weight = in_unit_interval(p, "The weight of a mixture")
    return Lottery((h, w * chance) for w, part in [(weight, a), (1 - weight, b)] for h, chance in part.items())


def spell_history(history: History) -> str:
    """A history as the notation writes it."""
    return " ".join(map(str, history)) or "()"
