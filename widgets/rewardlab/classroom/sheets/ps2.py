"""Elicitation: a reward and a discount, within a budget, when one answer may be false."""

from collections.abc import Callable, Mapping
from fractions import Fraction
from functools import cache
from itertools import product
from typing import Any

from rewardlab.arithmetic import exact
from rewardlab.classroom.sheets.sheet import (
    SAME,
    USE_ARGUMENTS,
    CheckFailed,
    Sheet,
    advising,
    as_function,
    check,
    close,
    require,
)
from rewardlab.preferences.lotteries import Lottery, mix, sure
from rewardlab.preferences.utilities import MarkovUtility

TOLERANCE = 1 / 64
VERDICTS = {1: "better than", 0: "as good as", -1: "worse than", None: "incomparable with"}
EARLIER = "If this uses your earlier functions, make sure that their own checks pass first."


class _Witness:
    """Answers by `truth`, and counts. Answer number `lie` is false: `shift`, 1 or 2, picks which way."""

    def __init__(self, truth: Callable[..., int], budget: int, lie: int, shift: int) -> None:
        self._truth, self._budget, self._lie, self._shift, self._asked = truth, budget, lie, shift, 0

    def __call__(self, *question: Any) -> int:
        self._asked += 1
        require(
            self._asked <= self._budget,
            "You must keep within the budget of questions.",
            f"You asked more than {self._budget}{_when(self._lie)}.",
        )
        answer = self._truth(*question)
        return (answer + 1 + self._shift) % 3 - 1 if self._asked == self._lie else answer


def _when(lie: int) -> str:
    return f", when answer number {lie} was false" if lie else ", when every answer was true"


class Elicitation(Sheet):
    def _draw(self) -> None:
        self.transitions = self._names(4)
        self.best, self.worst = self.transitions[0], self.transitions[-1]
        zero, *levels = (Fraction(self._between(1, 96), 97) for _ in range(3))
        levels = [Fraction(1), *levels, Fraction(0)]
        rewards = {t: level - zero for t, level in zip(self.transitions, levels, strict=True)}
        self._driver = MarkovUtility(rewards, {t: Fraction(self._between(1, 96), 97) for t in rewards})

    def _check_search(self, search: Any, budget: int, lies: range) -> None:
        edges = [Fraction(k, 64) for k in (0, 24, 32, 64)]
        for target in [*self._driver.discount.values(), Fraction(1, 997), Fraction(996, 997), *edges]:
            for lie, shift in product(lies, (1, 2)):
                found = search(_Witness(lambda x, target=target: (target > x) - (target < x), budget, lie, shift))
                require(
                    close(found, target, TOLERANCE / 2),
                    "The result must be within 1/128 of the hidden number.",
                    f"You found {found} for {float(target):.4f}{_when(lie)}.",
                )

    @check
    def check_search(self, search: Any) -> None:
        self._check_search(as_function(search, "search(above)"), 6, range(1))

    @check
    def check_question(self, question: Any) -> None:
        best, worst = sure(self.best), sure(self.worst)
        self._check_question(as_function(question, "question(t, best, worst, guess)"), best, worst)
        with advising(USE_ARGUMENTS):
            other = self._other("best", "worst")
            best, worst = sure(other.best), sure(other.worst)
            other._check_question(question, mix(0.75, best, worst), worst)

    def _check_question(self, question: Any, best: Lottery, worst: Lottery) -> None:
        for t, gamma in self._driver.discount.items():
            for guess, side in [(gamma - Fraction(1, 200), 1), (gamma, 0), (gamma + Fraction(1, 200), -1)]:
                pair = question(t, best, worst, guess)
                is_a_pair = isinstance(pair, tuple | list) and [type(x) for x in pair] == [Lottery] * 2
                require(is_a_pair, "Return a pair of lotteries.", f"You returned {pair!r}.")
                steps = [step for lottery in pair for history in lottery for step in history]
                require(
                    not any(isinstance(step, Lottery) for step in steps),
                    "A history must hold only names, and here `best` and `worst` are lotteries.",
                    "To put t in front of one, use best.after(t).",
                )
                _require_known(self._driver, *pair)
                gap = self._driver(pair[0]) - self._driver(pair[1])
                found = 0 if side == 0 and abs(gap) <= SAME else (gap > 0) - (gap < 0)
                require(
                    found == side,
                    "The two lotteries must compare as the discount does with the guess.",
                    f"With the guess {float(guess):.4f} for a discount of {float(gamma):.4f}, the first lottery should "
                    f"be {VERDICTS[side]} the second, but it is {VERDICTS[found]} it.",
                )

    @check
    def check_careful_search(self, search: Any) -> None:
        as_function(search, "careful_search(above)")
        with advising(EARLIER):
            self._check_search(search, 14, range(15))

    @check
    def check_recovery(self, recover: Any) -> None:
        as_function(recover, "recover(ask, transitions, best, worst)")
        with advising(EARLIER):
            _check_recovery(recover, self._driver, shifts=(1, 2))
        # A driver whose numbers are ones that a search asks about, so that true answers are often ties.
        names = self._other("best", "worst").transitions
        rewards = dict(zip(names, [Fraction(k, 8) for k in (4, 0, -1, -4)], strict=True))
        discounts = dict(
            zip(names, [Fraction(0), self._driver.discount[self.best], Fraction(1), Fraction(0)], strict=True)
        )
        with advising("That driver had other names, and discounts of exactly 0 and 1, for which a tie is the truth."):
            _check_recovery(recover, MarkovUtility(rewards, discounts), shifts=(2, 1))

    @check
    def check_thrifty_search(self, search: Any) -> None:
        self._check_search(as_function(search, "thrifty_search(above)"), 11, range(12))


def _require_known(driver: MarkovUtility, *lotteries: Lottery) -> None:
    steps = {step for lottery in lotteries for history in lottery for step in history}
    require(
        steps <= set(driver.transitions),
        "Ask only about the transitions in the function's arguments, and not those of `sheet`.",
        f"This driver knows {', '.join(map(str, driver.transitions))}.",
    )


def _check_recovery(recover: Any, driver: MarkovUtility, shifts: tuple[int, int]) -> None:
    """Try it with the false answer in every place. `shifts` says which way it is false, in even and in odd places."""
    names = driver.transitions

    @cache
    def truth(a: Lottery | str, b: Lottery | str) -> int:
        _require_known(driver, *(each for each in (a, b) if isinstance(each, Lottery)))
        return driver.compare(a, b)

    for lie in range(65):
        result = recover(_Witness(truth, 64, lie, shifts[lie % 2]), list(names), names[0], names[-1])
        is_a_pair = isinstance(result, tuple | list) and len(result) == 2
        require(
            is_a_pair and all(isinstance(part, Mapping) and set(names) <= set(part) for part in result),
            "Return (reward, discount), as two dictionaries with a value for every transition.",
        )
        for found, true, rule in [
            (result[0], driver.reward, "Every reward must be within 1/64, with the empty history worth 0."),
            (result[1], driver.discount, "Every discount must be within 1/64."),
        ]:
            for t in names:
                if not close(found[t], true[t], TOLERANCE):
                    raise CheckFailed(rule, f"For '{t}' you found {float(exact(found[t])):.3f}{_when(lie)}.")
