"""Objectives as preferences: run two policies independently, and ask whose history is better (Weng 2016, section 3).

The margin of i over j is Pr(hᵢ ≿ hⱼ) − Pr(hⱼ ≿ hᵢ). The formulas are reconstructed from the paper's prose.
"""

from collections.abc import Callable, Mapping, Sequence
from fractions import Fraction
from itertools import combinations
from typing import Any

import numpy as np

from rewardlab.arithmetic import exact
from rewardlab.objectives.scalarisation import Scalariser, measure
from rewardlab.preferences.inequalities import Row, decide
from rewardlab.rounding import merge_ties
from rewardlab.tasks.analysis.returns import Return, measured_returns, merged_totals
from rewardlab.tasks.dynamics import Floats
from rewardlab.tasks.policies import AnyPolicy
from rewardlab.tasks.task import Task

MAX_PAIRS = 2_000_000


def pareto_winner(x: Any, y: Any) -> int:
    """1 if the return x dominates y, −1 if y dominates x, and 0 if they are equal or incomparable."""
    pairs = list(zip(x, y, strict=True)) if isinstance(x, tuple) else [(x, y)]
    return all(a >= b for a, b in pairs) - all(b >= a for a, b in pairs)


class Duels:
    """Every duel among named lotteries over outcomes. `margins[i][j]` is exact, and in the order of `names`."""

    def __init__(
        self, lotteries: Mapping[str, Mapping[Any, Fraction]], winner: Callable[[Any, Any], int] = pareto_winner
    ) -> None:
        self.names, self.lotteries, self.winner = list(lotteries), list(lotteries.values()), winner
        if not self.names:
            raise ValueError("Give at least one policy, by name.")
        if (pairs := sum(len(a) * len(b) for a, b in combinations(self.lotteries, 2))) > MAX_PAIRS:
            raise ValueError(
                f"These duels compare {pairs:,} pairs of outcomes, and the limit is {MAX_PAIRS:,}. Take fewer steps."
            )
        self.margins = [[Fraction(0)] * len(self.names) for _ in self.names]
        for (i, a), (j, b) in combinations(enumerate(self.lotteries), 2):
            margin = sum((p * sum(q * winner(x, y) for y, q in b.items()) for x, p in a.items()), Fraction(0))
            self.margins[i][j], self.margins[j][i] = margin, -margin

    def _by_name(self, score: Callable[[Sequence[Fraction]], Any]) -> dict[str, Any]:
        return {name: score(row) for name, row in zip(self.names, self.margins, strict=True)}

    @property
    def condorcet_winners(self) -> list[str]:
        """The policies that lose to none."""
        return [name for name, worst in self._by_name(min).items() if worst >= 0]

    @property
    def copeland(self) -> dict[str, int]:
        """Duels won, less duels lost."""
        return self._by_name(lambda row: sum((m > 0) - (m < 0) for m in row))

    @property
    def borda(self) -> dict[str, Fraction]:
        """The chance of beating an opponent drawn from all the policies, with a draw counted as a half."""
        return self._by_name(lambda row: sum((1 + m) / 2 for m in row) / len(row))

    @property
    def cycle(self) -> list[str] | None:
        """A shortest list in which each policy strictly beats the next, and the last beats the first."""
        paths = [[i] for i in range(len(self.names))]
        seen = {(i, i) for i in range(len(self.names))}
        for path in paths:
            for j in (j for j, margin in enumerate(self.margins[path[-1]]) if margin > 0):
                if j == path[0]:
                    return [self.names[i] for i in path]
                if (path[0], j) not in seen:
                    seen.add((path[0], j))
                    paths.append([*path, j])
        return None

    def against(self, weights: Sequence[Any]) -> dict[str, Fraction]:
        """The margin of a mixture of the policies over each one."""
        return self._by_name(lambda row: -sum(exact(w) * m for w, m in zip(weights, row, strict=True)))

    @property
    def optimal_mixture(self) -> dict[str, Fraction]:
        """Weights for a mixture that loses to no policy. The minimax theorem says that there are some."""
        n = len(self.names)
        rows = [Row({i: Fraction(1)}, ">=") for i in range(n)] + [Row(dict.fromkeys(range(n), Fraction(1)), ">")]
        weights = decide(rows + [Row({i: self.margins[i][j] for i in range(n)}, ">=") for j in range(n)]).solution or {}
        return {name: weights[i] / sum(weights.values()) for i, name in enumerate(self.names)}

    def bandit(self, rounds: int = 5_000, seed: int = 0) -> Floats:
        """Learn a mixture from sampled duels alone, by exponential weights in self-play.

        One running average a round.
        """
        rng, n = np.random.default_rng(seed), len(self.names)
        outcomes = [list(lottery) for lottery in self.lotteries]
        draws = [
            rng.choice(len(lottery), (rounds, 2), p=np.array(list(lottery.values()), float))
            for lottery in self.lotteries
        ]
        losses, played = np.zeros(n), np.empty((rounds, n))
        for t, rolls in enumerate(rng.random((rounds, 2))):
            rate = (np.log(n) / (n * (t + 1))) ** 0.5
            weights = np.exp(-rate * (losses - losses.min()))
            p = played[t] = weights / weights.sum()
            i, j = np.searchsorted(p.cumsum()[:-1], rolls)
            result = self.winner(outcomes[i][draws[i][t, 0]], outcomes[j][draws[j][t, 1]])
            losses[i] += (1 - result) / 2 / (p[i] + rate / 2)
            losses[j] += (1 + result) / 2 / (p[j] + rate / 2)
        return np.asarray(played.cumsum(axis=0) / np.arange(1, rounds + 1)[:, None])


def duels(task: Task, policies: Mapping[str, AnyPolicy], steps: int, scalariser: Scalariser | None = None) -> Duels:
    """The duels among named policies, over histories of `steps` steps.

    A history is better if its return is higher: by Pareto dominance if there are objectives, or by a `scalariser`.
    Returns or scores that differ only by rounding are a draw.

    >>> from rewardlab.worlds import one_choice
    >>> dice = one_choice({"a": [2], "b": [1, 1, 4], "c": [0, 3, 3]})
    >>> duels(dice, {name: {"here": name} for name in "abc"}, steps=1).cycle
    ['a', 'b', 'c']
    """
    returns = [(name, each) for name, policy in policies.items() for each in measured_returns(task, policy, steps)]
    outcomes = _outcomes([each for _, each in returns], scalariser)
    lotteries: dict[str, dict[Any, Fraction]] = {name: {} for name in policies}
    for (name, each), outcome in zip(returns, outcomes, strict=True):
        lotteries[name][outcome] = lotteries[name].get(outcome, 0) + each.chance
    return Duels(lotteries)


def _outcomes(returns: Sequence[Return], scalariser: Scalariser | None) -> Sequence[Any]:
    """What each return counts as in a duel."""
    totals = merged_totals(returns)
    if not scalariser:
        return totals
    return merge_ties([measure(scalariser, total, each.errors) for total, each in zip(totals, returns, strict=True)])
