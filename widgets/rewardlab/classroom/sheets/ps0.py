"""The set-up sheet."""

from fractions import Fraction
from typing import Any

from rewardlab.classroom.sheets.sheet import SAME, Sheet, check, close, of_kind, require
from rewardlab.preferences.lotteries import Lottery
from rewardlab.preferences.utilities import MarkovUtility


class SetUp(Sheet):
    """The sheet `ps0`, which checks an installation.

    Parameters
    ----------
    student : str
        The id that picks the instance.

    Attributes
    ----------
    chance : Fraction
        The probability that the lottery must give to the history `wait fare`.
    worth : int
        The value that the utility must give to that history.

    Examples
    --------
    >>> SetUp("ann")
    sheet.chance = Fraction(13, 20)
    sheet.worth = 20
    """

    def _draw(self) -> None:
        self.chance = Fraction(self._between(1, 19), 20)
        self.worth = self._between(2, 99)

    @check
    def check_lottery(self, answer: Any) -> None:
        """Check a lottery.

        Parameters
        ----------
        answer : Lottery
            It must give `wait fare` the probability `chance`.

        Raises
        ------
        CheckFailed
            If the answer is wrong. The message says why.
        """
        lottery = of_kind(answer, Lottery, "`mine`", "Make one with rl.lottery or rl.mix.")
        probability = lottery.get(("wait", "fare"), 0)
        require(
            close(probability, self.chance, SAME),
            f"Your lottery gives 'wait fare' the probability {probability}, and not {self.chance}.",
        )

    @check
    def check_utility(self, answer: Any) -> None:
        """Check a utility.

        Parameters
        ----------
        answer : MarkovUtility
            It must give `wait fare` the value `worth`.

        Raises
        ------
        CheckFailed
            If the answer is wrong. The message says why.
        """
        utility = of_kind(answer, MarkovUtility, "`u`")
        value = utility("wait fare")
        require(
            close(value, self.worth, SAME), f"Your utility gives 'wait fare' the value {value}, and not {self.worth}."
        )
