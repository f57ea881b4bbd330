"""Lotteries over histories, in exact arithmetic.

A history is a tuple of transitions, and `()` is the empty one. A lottery gives finitely many histories a
probability each. A preference is a function `compare(a, b)` on two lotteries: 1 if a is better, 0 if they are
equally good, −1 if b is better, and None if they are incomparable (Bowling et al. 2023, section 2).
"""

from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping
from fractions import Fraction
from numbers import Real
from typing import Any, NamedTuple, TypeAlias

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
            mend = " Write an exact fraction, such as 1/3, in place of a rounded one." * (abs(total - 1) < 0.025)
            raise ValueError(f"The probabilities in '{str(self)[:200]}' sum to {spell(total)}, not 1.{mend}")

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

    def minus(self, other: "Lottery") -> dict[History, Fraction]:
        """This lottery's probabilities less the other's, where they differ."""
        return {h: gap for h in [*self, *other] if (gap := self.get(h, Fraction(0)) - other.get(h, 0))}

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


def temporal_lotteries(t: Transition, a: Lottery, b: Lottery, gamma: Number) -> tuple[Lottery, Lottery]:
    """The two lotteries that Axiom 5 calls indifferent when `gamma` is the discount of `t`."""
    weight = 1 / (1 + exact(gamma, "The discount"))
    return mix(weight, a.after(t), b), mix(weight, b.after(t), a)


def continued(c: Lottery, prefix: History, a: Lottery) -> Lottery:
    """C[h → A]: like `c`, except that whenever it begins with `prefix`, it goes on as `a`."""
    moved = sum((p for history, p in c.items() if history[: len(prefix)] == prefix), Fraction(0))
    kept = [(history, p) for history, p in c.items() if history[: len(prefix)] != prefix]
    return Lottery([(prefix + history, moved * p) for history, p in a.items()] + kept)


class Asked(NamedTuple):
    """A comparison, and the answer that it got."""

    left: Lottery
    right: Lottery
    answer: int | None

    def __repr__(self) -> str:
        return f"{self.left}  {SIGNS[self.answer]}  {self.right}"


SIGNS = {1: "≻", 0: "∼", -1: "≺", None: "is incomparable with"}


def answered(left: Lottery, right: Lottery, answer: Any) -> Asked:
    """The comparison with its `answer`, which must be one that a preference can give."""
    if answer is not None and (isinstance(answer, bool) or not isinstance(answer, Real) or answer not in (1, 0, -1)):
        raise ValueError(f"Comparing '{left}' with '{right}' gave {answer!r}, and not 1, 0, -1 or None.")
    return Asked(left, right, None if answer is None else round(float(answer)))


def distinct(transitions: Iterable[Transition]) -> list[Transition]:
    """`transitions` as a list that is not empty, without repeats."""
    if isinstance(transitions, str):
        raise TypeError(f"Give a list of transitions, such as {transitions.split()!r}, and not one text.")
    if not (names := list(dict.fromkeys(transitions))):
        raise ValueError("Give at least one transition.")
    return names
