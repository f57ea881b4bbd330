"""Objectives as preferences: run two policies independently, and ask whose history is better (Weng 2016, section 3).

The margin of i over j is Pr(hᵢ ≿ hⱼ) − Pr(hⱼ ≿ hᵢ). The formulas are reconstructed from the paper's prose.
"""

import math
from collections.abc import Iterable, Mapping, Sequence
from fractions import Fraction
from typing import Any

import numpy as np
from scipy import sparse
from scipy.sparse import csgraph

from rewardlab.arithmetic import Number, exact, in_unit_interval
from rewardlab.objectives.margins import Chances, Winner, margins_among, pareto_winner
from rewardlab.objectives.scalarisation import Scalariser, measure
from rewardlab.preferences.inequalities import Row, decide
from rewardlab.progress import counting, shows_progress
from rewardlab.rounding import merge_ties
from rewardlab.tasks.analysis.returns import Return, measured_returns, merged_totals
from rewardlab.tasks.dynamics import SUM_TOLERANCE, Floats
from rewardlab.tasks.policies import AnyPolicy
from rewardlab.tasks.task import Task


class Duels:
    """Every duel among some named policies, each of which is a lottery over outcomes. `duels` makes one from a task.

    In a duel, two policies each draw an outcome, independently. The margin of policy i over policy j is

    M(i, j) = Pr(i wins) − Pr(j wins).

    Parameters
    ----------
    lotteries : mapping
        For each policy's name, a mapping {outcome: probability}.
    winner : function, optional
        `winner(x, y)` gives 1 if the outcome x wins, −1 if y wins, and 0 for a draw. By default the outcomes are
        numbers or tuples of numbers, and one wins if it Pareto-dominates the other.

    Attributes
    ----------
    names : list of str
        The policies' names, in the order that they were given.
    lotteries : list of mappings
        Each policy's {outcome: probability}, in that order.
    margins : list of lists of Fraction
        `margins[i][j]` is M(i, j), exactly.
    winner : function
        The rule that decides a duel.

    Raises
    ------
    ValueError
        If there is no policy, if a lottery's probabilities do not sum to 1, or if a `winner` of your own would have
        more than 2,000,000 pairs of outcomes to compare.

    Examples
    --------
    The gamble has the higher mean, and loses two duels in three.

    >>> contest = Duels({"sure": {1: 1}, "gamble": {0: "2/3", 9: "1/3"}})
    >>> contest.margins[0][1], contest.condorcet_winners
    (Fraction(1, 3), ['sure'])
    """

    @shows_progress("Playing the duels")
    def __init__(self, lotteries: Mapping[str, Mapping[Any, Number]], winner: Winner = pareto_winner) -> None:
        if not lotteries:
            raise ValueError("Give at least one policy, by name.")
        self.names = list(lotteries)
        self.winner = winner
        self.lotteries = [self._read_lottery(name, lottery) for name, lottery in lotteries.items()]
        self.margins = margins_among(self.lotteries, winner)

    def _read_lottery(self, name: str, lottery: Mapping[Any, Number]) -> Chances:
        outcomes = map(_text_as_numbers, lottery) if self.winner is pareto_winner else lottery
        what = f"A probability of {name!r}"
        chances = _added_up(zip(outcomes, (in_unit_interval(chance, what) for chance in lottery.values()), strict=True))
        total = sum(float(chance) for chance in chances.values())
        if abs(total - 1) > SUM_TOLERANCE:
            raise ValueError(f"The probabilities of {name!r} sum to {total:.12g}, not 1.")
        return chances

    @property
    def _margins_by_name(self) -> dict[str, list[Fraction]]:
        return dict(zip(self.names, self.margins, strict=True))

    @property
    def condorcet_winners(self) -> list[str]:
        """The policies that lose to none: M(i, j) ≥ 0 for every j. There may be no such policy."""
        return [name for name, margins in self._margins_by_name.items() if min(margins) >= 0]

    @property
    def copeland(self) -> dict[str, int]:
        """Each policy's Copeland score: the number of policies that it beats, less the number that beat it."""
        scores = {}
        for name, margins in self._margins_by_name.items():
            wins = sum(margin > 0 for margin in margins)
            losses = sum(margin < 0 for margin in margins)
            scores[name] = wins - losses
        return scores

    @property
    def borda(self) -> dict[str, Fraction]:
        """Each policy's Borda score: its chance of beating one drawn from all the policies. A draw counts as a half."""
        scores = {}
        for name, margins in self._margins_by_name.items():
            mean_margin = sum(margins, Fraction(0)) / len(margins)
            scores[name] = (1 + mean_margin) / 2
        return scores

    @property
    def cycle(self) -> list[str] | None:
        """A shortest list in which each policy beats the next, and the last beats the first. None if there is none."""
        beats = np.array(self.margins) > 0
        distances = csgraph.shortest_path(sparse.csr_array(beats), method="D", unweighted=True)
        # The shortest cycle that begins with the step from i to j goes on by a shortest path from j back to i.
        ways_back = np.where(beats, distances.T, np.inf)
        if np.isinf(ways_back).all():
            return None

        first = int(ways_back.min(axis=1).argmin())
        cycle = [first]
        while not beats[cycle[-1], first]:
            steps_left = np.where(beats[cycle[-1]], distances[:, first], np.inf)
            cycle.append(int(steps_left.argmin()))
        return [self.names[i] for i in cycle]

    def against(self, weights: Iterable[Number] | Mapping[str, Number]) -> dict[str, Fraction]:
        """The margin of a mixture of the policies over each one of them.

        The margin over policy j is Σᵢ wᵢ M(i, j).

        Parameters
        ----------
        weights : sequence of numbers, or mapping
            The chance wᵢ of following each policy, in the order of `names` or by name. A name that is left out has the
            weight 0.

        Returns
        -------
        dict
            For each policy's name, the mixture's margin over it, as a Fraction.

        Raises
        ------
        ValueError
            If there are too many or too few weights, or a name is unknown.

        Examples
        --------
        >>> Duels({"low": {0: 1}, "high": {1: 1}}).against(["1/3", "2/3"])
        {'low': Fraction(2, 3), 'high': Fraction(-1, 3)}
        """
        if isinstance(weights, Mapping):
            unknown = [name for name in weights if name not in self.names]
            if unknown:
                raise ValueError(f"There is no policy {unknown[0]!r}. The policies are {self.names}.")
            weights = [weights.get(name, 0) for name in self.names]
        chances = [exact(weight, "A policy's weight") for weight in weights]
        if len(chances) != len(self.names):
            raise ValueError(f"Give one weight for each of the policies {self.names}, not {len(chances)} weights.")

        margins = {}
        for j, name in enumerate(self.names):
            margins[name] = sum((chance * self.margins[i][j] for i, chance in enumerate(chances)), Fraction(0))
        return margins

    @property
    @shows_progress("Finding an optimal mixture")
    def optimal_mixture(self) -> dict[str, Fraction]:
        """Weights w for a mixture that loses to no policy: Σᵢ wᵢ M(i, j) ≥ 0 for every j.

        The minimax theorem says that there are such weights. The mixture is also called the von Neumann winner.
        """
        policies = range(len(self.names))
        none_is_negative = [Row({i: Fraction(1)}, ">=") for i in policies]
        total_is_positive = Row(dict.fromkeys(policies, Fraction(1)), ">")
        loses_to_none = [Row({i: self.margins[i][j] for i in policies}, ">=") for j in policies]
        weights = decide([*none_is_negative, total_is_positive, *loses_to_none]).solution
        assert weights is not None  # by the minimax theorem
        total = sum(weights.values())
        return {name: weights[i] / total for i, name in enumerate(self.names)}

    @shows_progress("Sampling duels")
    def bandit(self, rounds: int = 5_000, seed: int = 0) -> Floats:
        """Learn a mixture from sampled duels alone, by exponential weights in self-play.

        In round t, each of the n policies is drawn with a probability p ∝ exp(−η L), where L is its estimated total
        loss, and the learning rate is η = √(ln n / (n t)). Two policies are drawn, and they duel once. Each adds
        loss / (p + η/2) to its L, where the loss is 0 for a win, 1/2 for a draw and 1 for a defeat. To divide by p
        makes up for the rounds that the policy sits out, and η/2 keeps the estimate from growing too large.

        Parameters
        ----------
        rounds : int, default 5000
            The number of duels.
        seed : int, default 0
            The same seed gives the same run.

        Returns
        -------
        array of shape (rounds, policies)
            After each round, the mean of all the p so far. It is this mean that nears an optimal mixture.

        Examples
        --------
        >>> means = Duels({"low": {0: 1}, "high": {1: 1}}).bandit(rounds=1_000)
        >>> means[[0, -1]].round(1).tolist()
        [[0.5, 0.5], [0.0, 1.0]]
        """
        rng = np.random.default_rng(seed)
        n = len(self.names)
        # Everything random is drawn beforehand, for both sides of each duel, since that is much faster.
        outcomes = [list(lottery) for lottery in self.lotteries]
        draws = []
        for lottery in self.lotteries:
            chances = np.array(list(lottery.values()), dtype=float)
            draws.append(rng.choice(len(lottery), size=(rounds, 2), p=chances))
        rolls = rng.random((rounds, 2))

        losses = np.zeros(n)
        mixtures = np.empty((rounds, n))
        for t in counting(range(rounds), "duels"):
            learning_rate = (math.log(n) / (n * (t + 1))) ** 0.5
            exponents = -learning_rate * (losses - losses.min())
            # The last digit of np.exp differs between processors, and self-play magnifies it until the duels differ.
            weights = np.array([math.exp(exponent) for exponent in exponents.tolist()])
            p = weights / weights.sum()
            mixtures[t] = p

            i, j = p.cumsum()[:-1].searchsorted(rolls[t])
            outcome_of_i = outcomes[i][draws[i][t, 0]]
            outcome_of_j = outcomes[j][draws[j][t, 1]]
            result = self.winner(outcome_of_i, outcome_of_j)
            losses[i] += (1 - result) / 2 / (p[i] + learning_rate / 2)
            losses[j] += (1 + result) / 2 / (p[j] + learning_rate / 2)

        rounds_so_far = np.arange(1, rounds + 1)
        return np.asarray(mixtures.cumsum(axis=0) / rounds_so_far[:, None])


def _added_up(draws: Iterable[tuple[Any, Fraction]]) -> Chances:
    """Each outcome's total chance. Fractions are slow to hash, so a new outcome is looked up only once."""
    chances: Chances = {}
    for outcome, chance in draws:
        count = len(chances)
        earlier = chances.setdefault(outcome, chance)
        if len(chances) == count:
            chances[outcome] = earlier + chance
    return chances


def _text_as_numbers(outcome: Any) -> Any:
    """The outcome, with any text such as "1/3" read as a number."""
    if isinstance(outcome, tuple):
        return tuple(_text_as_numbers(entry) for entry in outcome)
    return exact(outcome, "An outcome") if isinstance(outcome, str) else outcome


@shows_progress("Playing the duels")
def duels(task: Task, policies: Mapping[str, AnyPolicy], steps: int, scalariser: Scalariser | None = None) -> Duels:
    """The duels among named policies, in which the history with the higher return wins.

    Two policies run independently, and have the returns Gᵢ and Gⱼ. The margin of i over j is

    M(i, j) = Pr(Gᵢ ≻ Gⱼ) − Pr(Gⱼ ≻ Gᵢ).

    Returns or scores that differ only by rounding are a draw.

    Parameters
    ----------
    task : Task
        It has one reward, or it is multi-objective.
    policies : mapping
        For each name, a policy: a mapping, an array, a mixture or a function, as for `histories`.
    steps : int
        The length of the histories.
    scalariser : function, optional
        It turns a return into a score, and the higher score wins. It should have no side effects. Without it, a
        multi-objective return wins only if it Pareto-dominates the other.

    Returns
    -------
    Duels
        The exact margins, and the ways to choose a winner from them.

    Raises
    ------
    ValueError
        If there is no policy, or there are too many different returns.

    Examples
    --------
    Each of these three dice beats the next, and the last beats the first.

    >>> from rewardlab.worlds import one_choice
    >>> dice = one_choice({"a": [2], "b": [1, 1, 4], "c": [0, 3, 3]})
    >>> duels(dice, {name: {"here": name} for name in "abc"}, steps=1).cycle
    ['a', 'b', 'c']
    """
    returns = {name: measured_returns(task, policy, steps) for name, policy in policies.items()}
    # All the policies' returns go in one list, so that ties between different policies can be found.
    outcomes = iter(_outcomes([each for own in returns.values() for each in own], scalariser))
    return Duels({name: _added_up((next(outcomes), each.chance) for each in own) for name, own in returns.items()})


def _outcomes(returns: Sequence[Return], scalariser: Scalariser | None) -> Sequence[Any]:
    """What each return counts as in a duel. Those that differ only by rounding are made equal."""
    totals = merged_totals(returns)
    if scalariser is None:
        return totals
    scores = [measure(scalariser, total, each.errors) for total, each in zip(totals, returns, strict=True)]
    return merge_ties(scores)
