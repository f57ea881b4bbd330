"""Active queries: which pair of segments to ask about next.

Give the reward's weights w a normal prior, and let d be the difference between two segments' discounted features. The
first is chosen with probability p = σ(d·w). After some answers, Laplace's approximation to the posterior is normal,
around the most probable w, with the covariance

    Σ = (αI + Σᵢ pᵢ(1 − pᵢ) dᵢ dᵢᵀ)⁻¹.

One more answer divides det Σ by 1 + p(1 − p) dᵀΣd. Greedy D-optimal design asks the pair for which that is largest.
"""

from collections.abc import Iterable, Sequence
from itertools import chain, pairwise
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse
from scipy.special import expit

from rewardlab.arithmetic import Number, as_float, counted
from rewardlab.preferences.counts import discounted_counts
from rewardlab.preferences.fitting.climbing import Climb
from rewardlab.preferences.fitting.information import inverse
from rewardlab.preferences.fitting.likelihood import Likelihood
from rewardlab.preferences.numbering import bounds_of
from rewardlab.preferences.tallies import Tally
from rewardlab.progress import counting, shows_progress
from rewardlab.rewards.answers import likelihood_of, read_answers
from rewardlab.rewards.features import Features, RewardForm, read_features
from rewardlab.rewards.segments import Pair, require_a_count, require_a_task, rows_in
from rewardlab.rounding import cancelled
from rewardlab.tasks.dynamics import Flags, Floats, Indices
from rewardlab.tasks.task import Task

BLOCK = 1_000
"""How many candidates to multiply by the covariance at once, so that memory does not grow with their number."""


def next_pair(
    task: Task, candidates: Iterable[Pair], answers: Any = (), *, reward: RewardForm = "transition", penalty: Number = 1
) -> Pair:
    """The pair of segments whose answer should teach the most, given the answers so far.

    It maximises p(1 − p) dᵀΣd, as `next_pairs` explains. A pair that has been answered is not asked again.

    Parameters
    ----------
    task : Task
        Only its dynamics and discounts are used, and not its reward.
    candidates : iterable of (Segment, Segment)
        Such as `sample_pairs` gives.
    answers : list of (segment, segment, answer), or anything that `fit` takes
    reward : str, mapping or function
        The form of the reward, as for `learn_reward`.
    penalty : number
        The precision α of the normal prior on each weight. It is above 0.

    Returns
    -------
    (Segment, Segment)

    Raises
    ------
    ValueError
        If no candidate is left, or if the answers are not about this task.

    Examples
    --------
    >>> import rewardlab as rl
    >>> task = rl.worlds.tiles()
    >>> candidates = rl.sample_pairs(task, pairs=200, length=3)
    >>> rater = rl.simulated_rater(task)
    >>> answers = []
    >>> for _ in range(5):
    ...     a, b = next_pair(task, candidates, answers, reward="state")
    ...     answers.append((a, b, rater(a, b)))
    >>> len({(a, b) for a, b, _ in answers})
    5
    """
    [pair] = next_pairs(task, candidates, answers, 1, reward=reward, penalty=penalty)
    return pair


@shows_progress("Choosing questions")
def next_pairs(
    task: Task,
    candidates: Iterable[Pair],
    answers: Any = (),
    count: int = 10,
    *,
    reward: RewardForm = "transition",
    penalty: Number = 1,
) -> list[Pair]:
    """A batch of pairs to ask about, by greedy D-optimal design.

    Each maximises p(1 − p) dᵀΣd, where d is the difference between the segments' discounted features, p is the
    predicted probability of choosing the first, and Σ is the covariance of the weights in Laplace's approximation.
    After each choice Σ shrinks as if the pair had been answered, so that the batch does not ask one thing many times.
    No pair is chosen twice, or if it has been answered, since a person's second answer is not independent of the first.

    Parameters
    ----------
    task : Task
        Only its dynamics and discounts are used, and not its reward.
    candidates : iterable of (Segment, Segment)
        Such as `sample_pairs` gives.
    answers : list of (segment, segment, answer), or anything that `fit` takes
    count : int
        How many pairs to choose.
    reward : str, mapping or function
        The form of the reward, as for `learn_reward`.
    penalty : number
        The precision α of the normal prior on each weight. It is above 0.

    Returns
    -------
    list of (Segment, Segment)
        The most informative comes first.

    Raises
    ------
    ValueError
        If too few candidates are left, if the answers are not about this task, or if they involve over 5,000 weights.

    Examples
    --------
    With no answers yet, the best question is between walks that share no cell.

    >>> import rewardlab as rl
    >>> task = rl.worlds.tiles()
    >>> (a, b), _ = next_pairs(task, rl.sample_pairs(task, pairs=200, length=3), count=2, reward="state")
    >>> set(a.states[:3]) & set(b.states[:3])
    set()
    """
    require_a_task(task)
    require_a_count(count, "The number of pairs")
    precision = read_precision(penalty)
    features = read_features(task.world, reward).in_own_units()
    pairs = read_pairs(candidates)
    differences = feature_differences(task, pairs, features)

    tally = None
    posterior = Posterior.before_any_answer(len(features.names), precision)
    if not isinstance(answers, list | tuple) or answers:
        tally, is_seen = read_answers(task, answers)
        posterior = _posterior(likelihood_of(task, tally, features, features.sharing(is_seen)), features, precision)

    is_open = _is_new(pairs, tally) & (abs(differences).sum(axis=1) > 0)
    if is_open.sum() < count:
        raise ValueError(
            f"{counted(count, 'pair')} cannot be chosen from the {is_open.sum():,} left, after those that repeat, have "
            "been answered, or do not differ in any feature. Give more candidates."
        )
    return [pairs[position] for position in _greedy_batch(differences, posterior, is_open, count)]


def read_precision(penalty: Number) -> float:
    """The precision of the prior, which must be above 0 for the posterior to exist from the first question."""
    precision = as_float(penalty, "The penalty")
    if not 0 < precision < np.inf:
        raise ValueError(f"The penalty is {penalty}. To choose questions it must be a finite number above 0.")
    return precision


def read_pairs(candidates: Iterable[Pair]) -> list[Pair]:
    """The candidates as a list of at least one pair."""
    pairs = list(candidates)
    if not pairs:
        raise ValueError("There is no candidate. Draw some with sample_pairs.")
    for pair in pairs:
        if not isinstance(pair, tuple | list) or len(pair) != 2:
            raise TypeError(f"A candidate is a pair of segments, but one is {pair!r:.100}.")
    return pairs


def feature_differences(task: Task, pairs: Sequence[Pair], features: Features) -> sparse.csr_array:
    """For each pair, d: the discounted features of its first segment, less those of its second."""
    first = _discounted_counts(task, [a for a, _ in pairs])
    second = _discounted_counts(task, [b for _, b in pairs])
    differences = sparse.csr_array((first - second) @ features.matrix)
    if differences.nnz:
        sizes = sparse.csr_array((first + second) @ abs(features.matrix))
        differences.data = cancelled(differences.data, sizes[differences.tocoo().coords])
    differences.eliminate_zeros()
    return differences


def _discounted_counts(task: Task, segments: Sequence[Any]) -> sparse.csr_array:
    """A line for each segment, with the discounted number of times that it takes each row."""
    rows = [rows_in(task, segment) for segment in segments]
    bounds = bounds_of(np.fromiter(map(len, rows), np.intp))
    return discounted_counts(np.fromiter(chain.from_iterable(rows), np.intp), bounds, task.discount)


def answer_variance(gaps: Floats) -> Floats:
    """p(1 − p), for p = σ(gap)."""
    return np.asarray(expit(gaps) * expit(-gaps))


class Posterior(NamedTuple):
    """Laplace's approximation. Only the `informed` weights have a `covariance`, and the others keep the prior's."""

    weights: Floats
    informed: Indices
    covariance: Floats
    precision: float

    @classmethod
    def before_any_answer(cls, size: int, precision: float) -> "Posterior":
        """The prior, for so many weights."""
        return cls(np.zeros(size), np.arange(0), np.zeros((0, 0)), precision)

    def times(self, vector: Floats) -> Floats:
        """The product Σv."""
        product = vector / self.precision
        product[self.informed] = self.covariance @ vector[self.informed]
        return product

    def variances(self, differences: sparse.csr_array) -> Floats:
        """The variance dᵀΣd of the gap, for each line d."""
        is_uninformed = np.ones(len(self.weights))
        is_uninformed[self.informed] = 0
        variances = (differences * differences) @ is_uninformed / self.precision
        informed = differences[:, self.informed]
        for start in range(0, len(variances), BLOCK):
            block = informed[start : start + BLOCK]
            variances[start : start + BLOCK] += (block * (block @ self.covariance)).sum(axis=1)
        return np.asarray(variances)


def _posterior(likelihood: Likelihood, features: Features, precision: float) -> Posterior:
    model = likelihood.model
    mode = Climb(likelihood, precision).rewards_from(model.start())
    _, information = likelihood.slope_and_information(mode, mode.design)

    column = {name: position for position, name in enumerate(features.names)}
    informed = np.array([column[parameter.name] for parameter in model.parameters], dtype=np.intp)
    weights = np.zeros(len(column))
    weights[informed] = mode.point
    covariance = inverse(information + precision * np.eye(len(informed)))
    return Posterior(weights, informed, covariance, precision)


def _greedy_batch(differences: sparse.csr_array, posterior: Posterior, is_open: Flags, count: int) -> list[int]:
    """The positions of the pairs to ask. Each subtracts a term vvᵀ from Σ, by the Sherman–Morrison formula."""
    noise = answer_variance(differences @ posterior.weights)
    variances = posterior.variances(differences)
    is_open = is_open.copy()
    terms = np.zeros((count, len(posterior.weights)))
    chosen = []
    for turn in counting(range(count), "pairs"):
        best = int(np.where(is_open, noise * variances, -np.inf).argmax())
        chosen.append(best)
        is_open[best] = False
        d = differences[[best]].toarray()[0]
        spread = posterior.times(d) - (terms[:turn] @ d) @ terms[:turn]
        terms[turn] = spread * np.sqrt(noise[best] / (1 + noise[best] * variances[best]))
        variances = variances - (differences @ terms[turn]) ** 2
    return chosen


def _is_new(pairs: Sequence[Pair], tally: Tally | None) -> Flags:
    """For each pair, whether it has not been answered, and does not repeat an earlier one in either order."""
    asked = set()
    if tally is not None:
        options = list(tally.options)
        offered = tally.offered.tolist()
        for start, end in pairwise(tally.bounds.tolist()):
            asked.add(frozenset(history for option in offered[start:end] for history in options[option]))
    is_new = []
    for a, b in pairs:
        question = frozenset([a.history, b.history])
        is_new.append(question not in asked)
        asked.add(question)
    return np.array(is_new)
