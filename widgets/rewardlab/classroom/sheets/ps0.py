"""The set-up sheet."""

from fractions import Fraction
from typing import Any

from rewardlab.classroom.sheets.sheet import Sheet, check, of_kind, require
from rewardlab.preferences.lotteries import Lottery
from rewardlab.preferences.utilities import MarkovUtility


class SetUp(Sheet):
    def _draw(self) -> None:
        self.chance, self.worth = Fraction(self._between(1, 19), 20), self._between(2, 99)

    @check
    def check_lottery(self, answer: Any) -> None:
        found = of_kind(answer, Lottery, "The answer").get(("wait", "fare"), 0)
        require(found == self.chance, f"Your lottery gives 'wait fare' the probability {found}, and not {self.chance}.")

    @check
    def check_utility(self, answer: Any) -> None:
        found = of_kind(answer, MarkovUtility, "The answer")("wait fare")
        require(found == self.worth, f"Your utility gives 'wait fare' the value {found}, and not {self.worth}.")
