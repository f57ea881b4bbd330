"""The set-up sheet."""

from fractions import Fraction
from typing import Any

from rewardlab.classroom.sheets.sheet import SAME, Sheet, check, close, of_kind, require
from rewardlab.preferences.lotteries import Lottery
from rewardlab.preferences.utilities import MarkovUtility


class SetUp(Sheet):
    def _draw(self) -> None:
        self.chance, self.worth = Fraction(self._between(1, 19), 20), self._between(2, 99)

    @check
    def check_lottery(self, answer: Any) -> None:
        found = of_kind(answer, Lottery, "`mine`", "Make one with rl.lottery or rl.mix.").get(("wait", "fare"), 0)
        require(
            close(found, self.chance, SAME),
            f"Your lottery gives 'wait fare' the probability {found}, and not {self.chance}.",
        )

    @check
    def check_utility(self, answer: Any) -> None:
        found = of_kind(answer, MarkovUtility, "`u`")("wait fare")
        require(
            close(found, self.worth, SAME), f"Your utility gives 'wait fare' the value {found}, and not {self.worth}."
        )
