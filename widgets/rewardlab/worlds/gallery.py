"""Nine preferences over the small taxi's transitions, to try the axioms on. All are our own constructions.

>>> from rewardlab import lottery
>>> print(pareto().compare(lottery("dent fare"), lottery("wait")))
None
"""

from collections.abc import Callable
from fractions import Fraction
from itertools import pairwise
from typing import NamedTuple

from rewardlab.arithmetic import Number, exact
from rewardlab.preferences.lotteries import Compare, History, Lottery, Transition
from rewardlab.preferences.utilities import ExpectedUtility, Utility
from rewardlab.worlds.small_taxi import driver, twice_shy

_DRIVER = driver()
_PAY = {t: int(r) for t, r in _DRIVER.reward.items()}


class Preference(NamedTuple):
    """A `compare` function on lotteries over `transitions`, with its `utility` if it has one."""

    name: str
    description: str
    compare: Compare
    utility: Utility | None = None
    transitions: tuple[Transition, ...] = _DRIVER.transitions


def _scored(name: str, description: str, utility: Utility) -> Preference:
    return Preference(name, description, utility.compare, utility)


def _total(history: History) -> int:
    return sum(_PAY[t] for t in history)


def _dents(a: Lottery) -> Fraction:
    return a.expect(lambda history: history.count("dent"))


def _order(x: object, y: object) -> int:
    return (x > y) - (x < y)  # type: ignore[operator, no-any-return]


def markov() -> Preference:
    return _scored("Markov", "Expected discounted reward, and the fare ends the episode.", _DRIVER)


def history_dependent(extra: Number = 6) -> Preference:
    return _scored("twice shy", "The Markov driver, but a second dent costs more than the first.", twice_shy(extra))


def hyperbolic(kappa: Number = 1) -> Preference:
    u = ExpectedUtility(lambda h: sum(_PAY[t] / (1 + exact(kappa) * n) for n, t in enumerate(h)))
    return _scored("hyperbolic", "A reward n steps away is divided by 1 + κn.", u)


def lexicographic() -> Preference:
    def compare(a: Lottery, b: Lottery) -> int:
        return _order((-_dents(a), a.expect(_total)), (-_dents(b), b.expect(_total)))

    return Preference("lexicographic", "Fewest expected dents, and then the highest expected total.", compare)


def pareto() -> Preference:
    def compare(a: Lottery, b: Lottery) -> int | None:
        votes = {_order(_dents(b), _dents(a)), _order(a.expect(_total), b.expect(_total))}
        return None if {1, -1} <= votes else sum(votes)

    return Preference("Pareto", "Better only if no worse in expected dents and in expected total.", compare)


def cyclic(slack: Number = 0.5) -> Preference:
    def compare(a: Lottery, b: Lottery) -> int:
        close = abs(_dents(a) - _dents(b)) <= exact(slack)
        return _order(a.expect(_total), b.expect(_total)) if close else _order(_dents(b), _dents(a))

    return Preference("cyclic", "Fewer expected dents, unless they are close, and then the higher total.", compare)


def probability_weighting(value: Callable[[History], Number] = _total) -> Preference:
    def score(a: Lottery) -> Fraction:
        levels = sorted({exact(value(history)) for history in a})
        chances = [a.expect(lambda history: int(exact(value(history)) >= level)) for level in levels[1:]]  # noqa: B023
        return levels[0] + sum(
            (high - low) * p / (2 - p) for (low, high), p in zip(pairwise(levels), chances, strict=True)
        )

    return _scored("Allais-like", "A chance p of doing at least so well feels like p/(2 − p).", Utility(score))


def mean_variance(kappa: Number = 0.25) -> Preference:
    def score(a: Lottery) -> Fraction:
        mean = a.expect(_total)
        return mean - exact(kappa) * (a.expect(lambda history: _total(history) ** 2) - mean**2)

    return _scored("mean–variance", "The mean of the total, less κ times its variance.", Utility(score))


def constrained(budget: Number = 0.5) -> Preference:
    def compare(a: Lottery, b: Lottery) -> int:
        return _order(*((_dents(c) <= exact(budget), c.expect(_total)) for c in (a, b)))

    return Preference("constrained", "The highest expected total, with expected dents within a budget.", compare)


def everything() -> dict[str, Preference]:
    """All nine, by name."""
    makers: list[Callable[[], Preference]] = [markov, history_dependent, hyperbolic, lexicographic, pareto, cyclic]
    makers += [probability_weighting, mean_variance, constrained]
    return {preference.name: preference for preference in (make() for make in makers)}
