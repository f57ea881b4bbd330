"""Many raters as voters: who beats whom by a majority, and the rules that choose a winner from that."""

from collections.abc import Hashable, Mapping, Sequence
from fractions import Fraction
from itertools import combinations
from typing import Any, TypeAlias

import numpy as np
from scipy.optimize import linprog

from rewardlab.arithmetic import ConvergenceError, Number, exact
from rewardlab.objectives.duelling import Duels
from rewardlab.preferences.lotteries import Lottery, sure
from rewardlab.preferences.tallies import Tally
from rewardlab.preferences.tally_reading import read_tally
from rewardlab.progress import counting, shows_progress
from rewardlab.tasks.dynamics import Floats

Rankings: TypeAlias = Mapping[Any, Number]
"""For each ranking, which is a tuple of options from the best down, how many raters gave it."""

MAX_OPTIONS = 500
"""Each pair's margin is a fraction, so this many options take a few seconds."""

MOST_EXACT_WEIGHTS = 64
"""A mixture of more options than this has fractions with thousands of digits, which take minutes to find."""

MAX_RANKED_PAIRS = 2_000_000
"""The most pairs that rankings may hold, which is the most rows that `fit` reads."""


class Votes(Duels):
    """How often each option was preferred to each other, and who wins by each voting rule.

    These are `Duels` in which each option is a policy. So they also have `condorcet_winners`, `borda`, `copeland`,
    `cycle` and `against`.

    Attributes
    ----------
    names : list
        The options, in the order in which they first appear. One that is a single transition is called by that
        transition, as in `Fitted.reward`, and any other by its text.
    shares : list of lists of Fraction
        `shares[i][j]` is W(i, j), the share of the answers about i and j that prefer i. A tie counts as half for each
        side, and W(i, i) is 1/2.
    margins : list of lists of Fraction
        M(i, j) = 2W(i, j) − 1.
    """

    def __init__(self, names: Sequence[Any], shares: list[list[Fraction]]) -> None:
        self.shares = shares

        def margin(i: int, j: int) -> Any:
            return 2 * shares[i][j] - 1

        # Each policy is sure to draw its own position, and a duel's result is its mean over the raters.
        super().__init__({name: {position: 1} for position, name in enumerate(names)}, margin)

    @property
    @shows_progress("Finding an optimal mixture")
    def optimal_mixture(self) -> dict[Any, Any]:
        """Weights for a mixture that loses to no option. They are floats if more than 64 are positive."""
        if len(self.names) > MOST_EXACT_WEIGHTS:
            weights = _mixture_in_floats(np.array(self.margins, dtype=float))
            if np.count_nonzero(weights) > MOST_EXACT_WEIGHTS:
                return dict(zip(self.names, weights.tolist(), strict=True))
        return super().optimal_mixture

    @property
    def maximal_lottery(self) -> dict[Any, Any]:
        """Probabilities p that no option beats by a majority: Σᵢ pᵢ M(i, j) ≥ 0 for every j.

        It is an `optimal_mixture`, and solves Nash learning from human feedback with no KL penalty. Tied votes can
        allow several. Then the Condorcet winners, if there are any, share it equally.
        """
        winners = self.condorcet_winners
        if not winners:
            return self.optimal_mixture
        return dict.fromkeys(self.names, Fraction(0)) | dict.fromkeys(winners, Fraction(1, len(winners)))

    def __repr__(self) -> str:
        return f"<Votes among {len(self.names):,} options, with the Condorcet winners {self.condorcet_winners}>"


def _mixture_in_floats(margins: Floats) -> Floats:
    """A solution of pᵀM ≥ 0, Σ p = 1 and p ≥ 0."""
    zeros = np.zeros(len(margins))
    result = linprog(zeros, A_ub=-margins.T, b_ub=zeros, A_eq=[zeros + 1], b_eq=[1])
    if not result.success:
        raise ConvergenceError(f"The maximal lottery was not found: {result.message}")
    return np.asarray(np.maximum(result.x, 0))


@shows_progress("Counting the votes")
def vote(comparisons: Any, *, unasked: str = "refuse", cells: str | None = None) -> Votes:
    """Count many raters' answers as votes between pairs of options.

    W(i, j) = (wins of i over j + ties / 2) / answers about i and j.

    A *Condorcet winner* has W(i, j) ≥ 1/2 for every j. The *Borda score* is the mean of W(i, j) over all j, with i
    itself among them. If all pairs are compared equally often, the rewards that `fit` gives to single options have
    the same order as the Borda scores. The *maximal lottery* maximises min over q of pᵀWq.

    Parameters
    ----------
    comparisons : mapping from ranking to count, or anything that `fit` takes
        A ranking is a tuple of options, from the best down. A choice among more than two options counts as a win over
        each of the others. An option that is compared with itself gains nothing.
    unasked : "refuse" or "tie"
        What to do about a pair that was never compared. With "tie" its share is 1/2, which flatters a weak option
        that was seldom offered, and may even make it a Condorcet winner.
    cells : "names" or "histories", optional
        As for `fit`.

    Returns
    -------
    Votes
        Its numbers are exact if the counts are whole, except for a maximal lottery that uses more than 64 options.

    Raises
    ------
    ValueError
        If the comparisons cannot be read, if there are more than 500 options, or if some pair was never compared and
        `unasked` is "refuse".

    Examples
    --------
    A majority prefers a to each of the others, but b has the highest Borda score.

    >>> votes = vote({("a", "b", "c"): 3, ("b", "c", "a"): 2})
    >>> votes.condorcet_winners, votes.maximal_lottery["a"]
    (['a'], Fraction(1, 1))
    >>> votes.borda
    {'a': Fraction(17, 30), 'b': Fraction(19, 30), 'c': Fraction(3, 10)}
    """
    if unasked not in ("refuse", "tie"):
        raise ValueError(f"The argument unasked is {unasked!r}. Give 'refuse' or 'tie'.")
    tally = read_tally(ranking_rows(comparisons) if isinstance(comparisons, Mapping) else comparisons, cells=cells)
    if len(tally.options) > MAX_OPTIONS:
        raise ValueError(f"There are {len(tally.options):,} options, and the limit for a vote is {MAX_OPTIONS}.")
    names = _names(tally.options)
    wins = _wins(tally)

    missing = np.argwhere(np.triu(wins + wins.T == 0, 1))
    if len(missing) and unasked == "refuse":
        first, second = (names[position] for position in missing[0])
        others = f" In all, {len(missing):,} pairs were not." if len(missing) > 1 else ""
        raise ValueError(
            f"{first!r} and {second!r} were never compared, so they have no majority.{others} Compare every pair, or "
            "give unasked='tie' to count such a pair as tied."
        )

    shares = [[Fraction(1, 2)] * len(names) for _ in names]
    for i, j in np.argwhere(np.triu(wins + wins.T > 0, 1)).tolist():
        won = exact(wins[i, j])
        shares[i][j] = won / (won + exact(wins[j, i]))
        shares[j][i] = 1 - shares[i][j]
    return Votes(names, shares)


@shows_progress("Breaking up the rankings")
def ranking_rows(rankings: Rankings) -> list[tuple[Lottery, Lottery, int, Fraction]]:
    """Break rankings into the comparisons that they imply, as rows for `fit`.

    A ranking of n options gives n(n − 1)/2 comparisons. These come from one rater, so they are not independent: the
    fit's rewards are those of pooled comparisons, but its intervals are too narrow.

    Parameters
    ----------
    rankings : mapping from tuple to number
        For each ranking, from the best option down and with no ties, how many raters gave it. An option is a Lottery,
        or else one name, even if it has spaces. A ranking says nothing about an option that it leaves out.

    Returns
    -------
    list of (better, worse, 1, count)
        One row for each ordered pair that some rater gave.

    Raises
    ------
    ValueError
        If a ranking is not a tuple of two or more different options, if a count is negative, if no count is positive,
        or if the rankings hold more than 2,000,000 pairs.

    Examples
    --------
    >>> from rewardlab import fit
    >>> rows = ranking_rows({("a", "b", "c"): 3, ("b", "c", "a"): 2})
    >>> {name: round(reward, 6) for name, reward in fit(rows).reward.items()}
    {'a': 0.311873, 'b': 0.616977, 'c': -0.92885}
    """
    counts: dict[tuple[Hashable, Hashable], Any] = {}
    for ranking, count in counting(_checked(rankings).items(), "rankings"):
        for pair in combinations(ranking, 2):
            counts[pair] = counts.get(pair, 0) + count
    return [(_as_option(better), _as_option(worse), 1, Fraction(count)) for (better, worse), count in counts.items()]


def _checked(rankings: Rankings) -> dict[tuple[Hashable, ...], Fraction | int]:
    """The rankings that someone gave. A whole count is an int, since those add up much faster."""
    if not isinstance(rankings, Mapping):
        raise ValueError("Give each ranking with its count, as in {('a', 'b'): 3}. collections.Counter can count them.")
    checked: dict[tuple[Hashable, ...], Fraction | int] = {}
    for ranking, given in rankings.items():
        if not isinstance(ranking, tuple) or len(ranking) < 2:
            raise ValueError(f"The ranking {ranking!r} must be a tuple of two or more options, such as ('a', 'b').")
        if len(set(ranking)) < len(ranking):
            raise ValueError(f"The ranking {ranking!r} has an option twice.")
        if any(isinstance(option, frozenset) for option in ranking):
            raise ValueError(f"The ranking {ranking!r} holds a set. Give ties as rows (a, b, 0, count) instead.")
        count = exact(given, "A ranking's count")
        if count < 0:
            raise ValueError(f"The ranking {ranking!r} has the count {given}, which is negative.")
        if count:
            checked[ranking] = int(count) if count.denominator == 1 else count
    if not checked:
        raise ValueError("Give at least one ranking with a positive count.")
    pairs = sum(len(ranking) * (len(ranking) - 1) // 2 for ranking in checked)
    if pairs > MAX_RANKED_PAIRS:
        raise ValueError(f"These rankings hold {pairs:,} pairs, and the limit is {MAX_RANKED_PAIRS:,}.")
    return checked


def _as_option(option: Hashable) -> Lottery:
    return option if isinstance(option, Lottery) else sure(option)


def _names(options: Sequence[Lottery]) -> list[Any]:
    """Each option's transition or text. If a transition is spelt like another option's text, all are called by text."""
    names = []
    for option in options:
        history = next(iter(option))
        names.append(history[0] if len(option) == 1 and len(history) == 1 else str(option))
    return names if len(set(names)) == len(names) else [str(option) for option in options]


def _wins(tally: Tally) -> Floats:
    """The matrix of how often each option was chosen over each other, with a tie as half a win for each side."""
    firsts = tally.bounds[:-1]
    entry = np.repeat(np.arange(len(firsts)), np.diff(tally.bounds) - 1)
    chosen = tally.offered[firsts[entry]]
    passed_over = np.delete(tally.offered, firsts)
    half_of_a_tie = (tally.count * tally.is_tie / 2)[entry]
    wins = np.zeros((len(tally.options), len(tally.options)))
    np.add.at(wins, (chosen, passed_over), tally.count[entry] - half_of_a_tie)
    np.add.at(wins, (passed_over, chosen), half_of_a_tie)
    return wins
