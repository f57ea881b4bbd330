"""Lotteries over histories, in exact arithmetic.

A history is a tuple of transitions, and `()` is the empty one. A lottery gives finitely many histories a
probability each. A preference is a function `compare(a, b)` on two lotteries: 1 if a is better, 0 if they are
equally good, −1 if b is better, and None if they are incomparable (Bowling et al. 2023, section 2).
"""

from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping
from fractions import Fraction
from itertools import groupby
from typing import Any, TypeAlias

from rewardlab.arithmetic import Number, as_float, exact, in_unit_interval, reading_error, spell
from rewardlab.preferences.names import spell_name
from rewardlab.rounding import relative_error

Transition: TypeAlias = Hashable
History: TypeAlias = tuple[Transition, ...]

NEARLY_ONE = Fraction(1, 40)
"""Probabilities whose sum is this near to 1 were probably rounded by hand, as in 0.33 + 0.33 + 0.33."""

SHORT_RUN = 4
"""A transition that comes up to this many times in a row is written out. A longer run is written as `wait^5`."""

CERTAIN = Fraction(1)


class Lottery(Mapping[History, Fraction]):
    """A read-only mapping from history to probability. Repeated histories add up, and impossible ones drop out.

    Probabilities are kept as fractions that sum to exactly 1. Floats need only sum to 1 up to rounding.

    Parameters
    ----------
    chances : mapping from history to number, or iterable of (history, number)
        A history is a tuple of transitions. A probability may be text, such as "1/3".
    rounding : number
        The relative error that the probabilities are already known to have.

    Attributes
    ----------
    rounding : float
        The relative error of the probabilities, which a utility allows for when it compares. It is 0 unless one of
        them came from a float with no short form.

    Raises
    ------
    TypeError
        If a history is not a tuple.
    ValueError
        If a probability is outside [0, 1], or they do not sum to 1.

    Examples
    --------
    >>> Lottery({("wait", "fare"): 0.95, (): 1 - 0.95})
    0.95 wait fare + 0.05 ()
    """

    # Only a sure lottery has `_sure_history`. It is the one key of `_chances`, and is quicker to reach.
    __slots__ = ("_chances", "_sure_history", "rounding")

    def __init__(
        self, chances: Mapping[Any, Number] | Iterable[tuple[History, Number]], rounding: Number = 0.0
    ) -> None:
        self._chances: dict[History, Fraction] = {}
        self.rounding = as_float(rounding, "The rounding")
        float_errors: dict[History, float] = {}  # the relative error of each probability that was given as a float
        pairs = chances.items() if isinstance(chances, Mapping) else chances
        for history, given in pairs:
            if not isinstance(history, tuple):
                raise TypeError(f"A history is a tuple of transitions: write ({history!r},), not {history!r}.")
            if isinstance(given, Fraction) and given.numerator >= 0:
                chance = given
            else:
                chance = in_unit_interval(given, f"The probability of '{spell_history(history)}'")
                if chance and relative_error(given):
                    float_errors[history] = relative_error(given)
                    self.rounding = max(self.rounding, reading_error(given))
            if history in self._chances:
                self._chances[history] += chance
            elif chance:
                self._chances[history] = chance
        total = sum(self._chances.values(), Fraction(0))
        if total != 1:
            self._make_up_the_sum(total, float_errors)
        if len(self._chances) == 1:
            [self._sure_history] = self._chances

    def _make_up_the_sum(self, total: Fraction, float_errors: Mapping[History, float]) -> None:
        """Let the largest float absorb an error that rounding explains, and refuse any other."""
        excess = total - 1
        error = max(float_errors.values(), default=0.0)
        largest = max(float_errors, key=lambda history: self._chances[history], default=())
        if abs(excess) > error or self._chances[largest] <= excess:
            message = f"The probabilities in '{str(self)[:200]}' sum to {spell(total)}, not 1."
            if abs(excess) <= NEARLY_ONE:
                message += " Write an exact fraction, such as 1/3, in place of a rounded one."
            raise ValueError(message)
        self._chances[largest] -= excess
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
        terms = []
        for history, p in self.items():
            names = spell_history(history)
            terms.append(names if p == 1 else f"{spell(p)} {names}")
        return " + ".join(terms)

    def after(self, *prefix: Transition) -> "Lottery":
        """t·A: the lottery in which `prefix` happens first, and then this one is drawn.

        Parameters
        ----------
        *prefix : transitions
            In the order in which they happen.

        Returns
        -------
        Lottery

        Examples
        --------
        >>> mix(0.5, sure("fare"), sure()).after("wait")
        0.5 wait fare + 0.5 wait
        """
        chances = [(prefix + history, p) for history, p in self.items()]
        return Lottery(chances, self.rounding)

    def minus(self, other: "Lottery") -> dict[History, Fraction]:
        """The probabilities of this lottery less those of the other, where they differ.

        Parameters
        ----------
        other : Lottery

        Returns
        -------
        dict from history to Fraction
            The differences sum to 0.

        Examples
        --------
        >>> sure("fare").minus(mix("1/4", sure("fare"), sure()))
        {('fare',): Fraction(3, 4), (): Fraction(-3, 4)}
        """
        differences = dict(self._chances)
        for history, p in other.items():
            differences[history] = differences[history] - p if history in differences else -p
        return {history: difference for history, difference in differences.items() if difference}

    def expect(self, value: Callable[[History], Number]) -> Fraction:
        """The expectation of `value`, which is Σ Pr(h) value(h).

        Parameters
        ----------
        value : function from history to number

        Returns
        -------
        Fraction

        Examples
        --------
        >>> mix("1/3", sure("wait", "fare"), sure()).expect(len)
        Fraction(2, 3)
        """
        total = Fraction(0)
        for history, p in self.items():
            total += p * exact(value(history), "A history's value")
        return total


Compare: TypeAlias = Callable[[Lottery, Lottery], int | None]


def sure(*history: Transition) -> Lottery:
    """The lottery in which `history` is certain.

    Parameters
    ----------
    *history : transitions
        Any hashable values, in the order in which they happen. With none, it is the empty history.

    Returns
    -------
    Lottery

    Examples
    --------
    >>> dict(sure("wait", "fare"))
    {('wait', 'fare'): Fraction(1, 1)}
    """
    certain = Lottery.__new__(Lottery)  # there is nothing to check, and a file may hold millions of these
    certain._chances = {history: CERTAIN}
    certain._sure_history = history
    certain.rounding = 0.0
    return certain


def sure_histories(lotteries: Iterable[Lottery]) -> list[History]:
    """The one history of each lottery. It raises a TypeError unless they are all sure lotteries."""
    try:
        return [lottery._sure_history for lottery in lotteries]
    except AttributeError:
        raise TypeError("Not all of these are sure lotteries.") from None


def mix(p: Number, a: Lottery, b: Lottery) -> Lottery:
    """The mixture pA + (1 − p)B: draw from `a` with probability `p`, and otherwise from `b`.

    Parameters
    ----------
    p : number from 0 to 1
    a, b : Lottery

    Returns
    -------
    Lottery

    Raises
    ------
    ValueError
        If `p` is not a probability.
    TypeError
        If `a` or `b` is not a lottery.

    Examples
    --------
    >>> mix("1/3", sure("fare"), sure())
    1/3 fare + 2/3 ()
    """
    weight = in_unit_interval(p, "The weight of a mixture")
    chances = []
    for share, part in [(weight, a), (1 - weight, b)]:
        if not isinstance(part, Lottery):
            raise TypeError(f"Only lotteries can be mixed, and {part!r} is not one. Make one with sure or lottery.")
        chances += [(history, share * chance) for history, chance in part.items()]
    return Lottery(chances, max(reading_error(p), a.rounding, b.rounding))


def spell_history(history: History) -> str:
    """A history as the notation writes it. If its transitions are text, it reads back as the same history.

    >>> print(spell_history(("wait",) * 157 + ("£80", "go home")))
    wait^157 £80 "go home"
    """
    words = []
    for transition, run in groupby(history):
        name = spell_name(transition) if isinstance(transition, str) else str(transition)
        length = len(list(run))
        words += [name] * length if length <= SHORT_RUN else [f"{name}^{length}"]
    return " ".join(words) or "()"


def temporal_lotteries(t: Transition, a: Lottery, b: Lottery, gamma: Number) -> tuple[Lottery, Lottery]:
    """The two lotteries that Axiom 5 calls indifferent when `gamma` is the discount of `t`.

    With w = 1/(1 + γ), the axiom says that w (t·A) + (1 − w) B ∼ w (t·B) + (1 − w) A.

    Parameters
    ----------
    t : transition
    a, b : Lottery
    gamma : number
        A guess at the discount of `t`.

    Returns
    -------
    left, right : Lottery
        If A ≻ B, then `left` is the better one when the true discount is above the guess.

    Raises
    ------
    ValueError
        If `gamma` is negative.

    Examples
    --------
    >>> temporal_lotteries("wait", sure("fare"), sure(), "1/2")
    (2/3 wait fare + 1/3 (), 2/3 wait + 1/3 fare)
    """
    discount = exact(gamma, "The discount")
    if discount < 0:
        raise ValueError(f"The discount is {gamma}, and must not be negative.")
    weight = 1 / (1 + discount)
    left = mix(weight, a.after(t), b)
    right = mix(weight, b.after(t), a)
    rounding = max(left.rounding, reading_error(gamma))
    left.rounding = rounding
    right.rounding = rounding
    return left, right


def continued(c: Lottery, prefix: History, a: Lottery) -> Lottery:
    """C[h → A]: like `c`, except that whenever it begins with `prefix`, it goes on as `a`.

    Parameters
    ----------
    c : Lottery
    prefix : tuple of transitions
    a : Lottery

    Returns
    -------
    Lottery

    Examples
    --------
    >>> continued(mix(0.5, sure("wait", "wait"), sure()), ("wait",), sure("fare"))
    0.5 wait fare + 0.5 ()
    """
    chance_of_prefix = Fraction(0)
    kept = []
    for history, p in c.items():
        if history[: len(prefix)] == prefix:
            chance_of_prefix += p
        else:
            kept.append((history, p))
    replaced = [(prefix + history, chance_of_prefix * p) for history, p in a.items()]
    return Lottery(replaced + kept, max(a.rounding, c.rounding))


def distinct(transitions: Iterable[Transition]) -> list[Transition]:
    """`transitions` as a list that is not empty, without repeats."""
    if isinstance(transitions, str):
        raise TypeError(f"Give a list of transitions, such as {transitions.split()!r}, and not one text.")
    names = list(dict.fromkeys(transitions))
    if not names:
        raise ValueError("Give at least one transition.")
    return names
