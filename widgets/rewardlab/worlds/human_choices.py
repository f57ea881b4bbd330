"""Four choices between hypothetical gambles, and what most people answered.

From Kahneman and Tversky (1979), "Prospect theory", Econometrica 47(2), problems 1 to 4. The figures were checked
against secondary sources only. Each outcome is a history of one transition, named by its payoff.
"""

from typing import NamedTuple

from rewardlab.preferences.lotteries import Lottery


class Problem(NamedTuple):
    """A choice between a `risky` and a `safe` lottery. A `share` of `people` took the one that `majority` names."""

    risky: Lottery
    safe: Lottery
    majority: str
    share: float
    people: int


def _gamble(chances: dict[int, float]) -> Lottery:
    return Lottery({(payoff,): p for payoff, p in chances.items()})


def allais_problems() -> dict[int, Problem]:
    """The problems, by their number in the paper.

    >>> allais_problems()[3].risky
    0.8 4000 + 0.2 0
    """
    return {
        1: Problem(_gamble({2500: 0.33, 2400: 0.66, 0: 0.01}), _gamble({2400: 1}), "safe", 0.82, 72),
        2: Problem(_gamble({2500: 0.33, 0: 0.67}), _gamble({2400: 0.34, 0: 0.66}), "risky", 0.83, 72),
        3: Problem(_gamble({4000: 0.8, 0: 0.2}), _gamble({3000: 1}), "safe", 0.8, 95),
        4: Problem(_gamble({4000: 0.2, 0: 0.8}), _gamble({3000: 0.25, 0: 0.75}), "risky", 0.65, 95),
    }
