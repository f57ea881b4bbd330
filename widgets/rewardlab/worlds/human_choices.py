"""Four choices between hypothetical gambles, and what most people answered.

From Kahneman and Tversky (1979), "Prospect theory", Econometrica 47(2), problems 1 to 4. The figures were checked
against secondary sources only. Each outcome is a history of one transition, named by its payoff.
"""

from typing import NamedTuple

from rewardlab.preferences.lotteries import Lottery


class Problem(NamedTuple):
    """A choice between two gambles, and what people answered.

    Attributes
    ----------
    risky, safe : Lottery
    majority : str
        "risky" or "safe": the gamble that most people took.
    share : float
        The share of people who took it.
    people : int
        How many people were asked.
    """

    risky: Lottery
    safe: Lottery
    majority: str
    share: float
    people: int


def _gamble(chances: dict[int, float]) -> Lottery:
    return Lottery({(payoff,): chance for payoff, chance in chances.items()})


def allais_problems() -> dict[int, Problem]:
    """Problems 1 to 4 of Kahneman and Tversky (1979), whose popular answers no expected utility gives.

    Returns
    -------
    dict from int to Problem
        By their numbers in the paper. Each outcome is a history of one transition, named by its payoff.

    Examples
    --------
    >>> allais_problems()[3].risky
    0.8 4000 + 0.2 0
    """
    return {
        1: Problem(_gamble({2500: 0.33, 2400: 0.66, 0: 0.01}), _gamble({2400: 1}), "safe", 0.82, 72),
        2: Problem(_gamble({2500: 0.33, 0: 0.67}), _gamble({2400: 0.34, 0: 0.66}), "risky", 0.83, 72),
        3: Problem(_gamble({4000: 0.8, 0: 0.2}), _gamble({3000: 1}), "safe", 0.8, 95),
        4: Problem(_gamble({4000: 0.2, 0: 0.8}), _gamble({3000: 0.25, 0: 0.75}), "risky", 0.65, 95),
    }
