"""Elicitation: a reward and a discount, within a budget, when one answer may be false."""

from collections.abc import Callable
from fractions import Fraction
from functools import cache
from itertools import product
from typing import Any

from rewardlab.classroom.sheets.sheet import Sheet, check, close, require
from rewardlab.preferences.lotteries import Lottery, sure
from rewardlab.preferences.utilities import MarkovUtility

TOLERANCE = 1 / 64
VERDICTS = {1: "better than", 0: "as good as", -1: "worse than", None: "incomparable with"}


class _Witness:
    """Answers by `truth`, and counts. Answer number `lie` is false: `shift`, 1 or 2, picks which way."""

    def __init__(self, truth: Callable[..., int], budget: int, lie: int, shift: int) -> None:
        self._truth, self._budget, self._lie, self._shift, self._asked = truth, budget, lie, shift, 0

    def __call__(self, *question: Any) -> int:
        self._asked += 1
        require(self._asked <= self._budget, f"You asked more than {self._budget} questions{_when(self._lie)}.")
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
                require(close(found, target, TOLERANCE / 2), f"You found {found} for {float(target):.4f}{_when(lie)}.")

    @check
    def check_search(self, search: Any) -> None:
        self._check_search(search, 6, range(1))

    @check
    def check_question(self, question: Any) -> None:
        for t, gamma in self._driver.discount.items():
            for guess, side in [(gamma / 2, 1), (gamma, 0), ((1 + gamma) / 2, -1)]:
                pair = question(t, sure(self.best), sure(self.worst), guess)
                require([type(x) for x in pair] == [Lottery] * 2, "Return a pair of lotteries.")
                found = self._driver.compare(*pair)
                require(
                    found == side,
                    f"With the guess {guess} for a discount of {gamma}, the first lottery should be "
                    f"{VERDICTS[side]} the second, but it is {VERDICTS[found]} it.",
                )

    @check
    def check_careful_search(self, search: Any) -> None:
        self._check_search(search, 14, range(15))

    @check
    def check_recovery(self, recover: Any) -> None:
        truth = cache(self._driver.compare)
        for lie in range(65):
            reward, discount = recover(_Witness(truth, 64, lie, 1 + lie % 2), self.transitions, self.best, self.worst)
            for name, found, true in [
                ("reward", reward, self._driver.reward),
                ("discount", discount, self._driver.discount),
            ]:
                for t in self.transitions:
                    require(t in found, f"There is no {name} for '{t}'.")
                    require(
                        close(found[t], true[t], TOLERANCE), f"The {name} of '{t}' is off by over 1/64{_when(lie)}."
                    )

    @check
    def check_thrifty_search(self, search: Any) -> None:
        self._check_search(search, 11, range(12))
