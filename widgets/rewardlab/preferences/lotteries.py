"""Lotteries over histories, in exact arithmetic.

A history is a tuple of transitions, and `()` is the empty one. A lottery gives finitely many histories a
probability each. A preference is a function `compare(a, b)` on two lotteries: 1 if a is better, 0 if they are
equally good, −1 if b is better, and None if they are incomparable (Bowling et al. 2023, section 2).
"""

from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping
from fractions import Fraction
from typing import Any, TypeAlias

from rewardlab.arithmetic import Number, exact, in_unit_interval, reading_error, spell
from rewardlab.rounding import relative_error

Transition: TypeAlias = Hashable
History: TypeAlias = tuple[Transition, ...]


class Lottery(Mapping[History, Fraction]):
    """A read-only mapping from history to probability. Repeated histories add up, and impossible ones drop out.

    Probabilities are kept as fractions that sum to exactly 1. Floats need only sum to 1 up to rounding. If one of them
    had no short form, `rounding` is its relative error, which a utility allows for when it compares.

    >>> Lottery({("wait", "fare"): 0.95, (): 1 - 0.95})
    0.95 wait fare + 0.05 ()
    """

    __slots__ = ("_chances", "rounding")

    def __init__(self, chances: Mapping[Any, Number] | Iterable[tuple[History, Number]], rounding: float = 0.0) -> None:
        self._chances: dict[History, Fraction] = {}
        self.rounding = rounding
        floats: dict[History, float] = {}  # the relative error of each probability that was given as a float
        for history, given in chances.items() if isinstance(chances, Mapping) else chances:
            if not isinstance(history, tuple):
                raise TypeError(f"A history is a tuple of transitions: write ({history!r},), not {history!r}.")
            if isinstance(given, Fraction) and given.numerator >= 0:
                chance = given
            else:
                chance = in_unit_interval(given, f"The probability of '{spell_history(history)}'")
                if chance and relative_error(given):
                    floats[history] = relative_error(given)
                    self.rounding = max(self.rounding, reading_error(given))
            if chance:
                self._chances[history] = self._chances.get(history, 0) + chance
        total = sum(self._chances.values(), Fraction(0))
        if total != 1:
            self._make_up_the_sum(total, floats)

    def _make_up_the_sum(self, total: Fraction, floats: Mapping[History, float]) -> None:
        """Let the largest float absorb an error that rounding explains, and refuse any other."""
        error = max(floats.values(), default=0.0)
        largest = max(floats, key=self._chances.__getitem__, default=())
        if abs(total - 1) > error or self._chances[largest] <= total - 1:
            mend = " Write an exact fraction, such as 1/3, in place of a rounded one." if abs(total - 1) < 0.025 else ""
            raise ValueError(f"The probabilities in '{str(self)[:200]}' sum to {spell(total)}, not 1.{mend}")
        self._chances[largest] += 1 - total
        self.rounding = max(self.rounding, error)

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
        return Lottery(((prefix + history, p) for history, p in self.items()), self.rounding)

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
    for part in (a, b):
        if not isinstance(part, Lottery):
            raise TypeError(f"Only lotteries can be mixed, and {part!r} is not one. Make one with sure or lottery.")
    chances = [(h, w * chance) for w, part in [(weight, a), (1 - weight, b)] for h, chance in part.items()]
    return Lottery(chances, max(reading_error(p), a.rounding, b.rounding))


def spell_history(history: History) -> str:
    """A history as the notation writes it."""
    return " ".join(map(str, history)) or "()"


def temporal_lotteries(t: Transition, a: Lottery, b: Lottery, gamma: Number) -> tuple[Lottery, Lottery]:
    """The two lotteries that Axiom 5 calls indifferent when `gamma` is the discount of `t`."""
    weight = 1 / (1 + exact(gamma, "The discount"))
    left, right = mix(weight, a.after(t), b), mix(weight, b.after(t), a)
    left.rounding = right.rounding = max(left.rounding, reading_error(gamma))
    return left, right


def continued(c: Lottery, prefix: History, a: Lottery) -> Lottery:
    """C[h → A]: like `c`, except that whenever it begins with `prefix`, it goes on as `a`."""
    moved = sum((p for history, p in c.items() if history[: len(prefix)] == prefix), Fraction(0))
    kept = [(history, p) for history, p in c.items() if history[: len(prefix)] != prefix]
    return Lottery([(prefix + history, moved * p) for history, p in a.items()] + kept, max(a.rounding, c.rounding))


def distinct(transitions: Iterable[Transition]) -> list[Transition]:
    """`transitions` as a list that is not empty, without repeats."""
    if isinstance(transitions, str):
        raise TypeError(f"Give a list of transitions, such as {transitions.split()!r}, and not one text.")
    if not (names := list(dict.fromkeys(transitions))):
        raise ValueError("Give at least one transition.")
    return names
