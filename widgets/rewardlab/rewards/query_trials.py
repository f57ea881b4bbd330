"""Simulated trials of three ways to choose questions: actively, at random, and where the answer is least sure."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from itertools import combinations

import numpy as np
from scipy.special import expit, log_expit

from rewardlab.arithmetic import ConvergenceError, Number, as_float, counted, show
from rewardlab.preferences.fitting.climbing import MAX_STEPS, PRECISE
from rewardlab.progress import counting, shows_progress
from rewardlab.rewards.features import Features, RewardForm, for_each_row, read_features
from rewardlab.rewards.queries import answer_variance, feature_differences, read_pairs, read_precision
from rewardlab.rewards.segments import Pair, all_segments, require_a_count, require_a_task, sample_pairs, uniform_table
from rewardlab.tasks.chains import Chain
from rewardlab.tasks.dynamics import Floats, Indices
from rewardlab.tasks.task import Task

STRATEGIES = ("active", "random", "nearest one half")

MAX_WORK = 1e12
"""The most multiplications in one comparison, roughly. They take a few minutes."""

MAX_ENTRIES = 50_000_000
"""The most numbers in the table of candidates by features, or of runs by questions. Each takes 8 bytes."""

FEW_SEGMENTS = 150
"""With at most this many segments, the default candidates are all their pairs."""

SAMPLED_PAIRS = 2_000
"""With more segments, the default candidates are this many random pairs."""


@dataclass(frozen=True, repr=False, eq=False)
class QueryTrials:
    """How fast each strategy learned a reward, as `compare_queries` gives it.

    Attributes
    ----------
    errors : mapping from strategy to array of shape (runs, questions + 1)
        The error of the learned reward after 0, 1, 2, … answers.
    asked : mapping from strategy to array of shape (runs, questions)
        The position in `candidates` of each pair that was asked.
    candidates : list of (Segment, Segment)
    """

    errors: Mapping[str, Floats]
    asked: Mapping[str, Indices]
    candidates: list[Pair]

    def mean_error(self, strategy: str) -> Floats:
        """The mean over the runs of the error after 0, 1, 2, … answers.

        Parameters
        ----------
        strategy : {"active", "random", "nearest one half"}

        Returns
        -------
        array of shape (questions + 1,)

        Raises
        ------
        ValueError
            If there is no such strategy.
        """
        if strategy not in self.errors:
            raise ValueError(f"There is no strategy {strategy!r}. The strategies are {STRATEGIES}.")
        return np.asarray(self.errors[strategy].mean(axis=0))

    def needed(self, strategy: str, error: Number) -> int | None:
        """The number of answers after which the mean error is first at most `error`.

        Parameters
        ----------
        strategy : {"active", "random", "nearest one half"}
        error : number

        Returns
        -------
        int or None
            None if the trials ended before that.
        """
        is_reached = self.mean_error(strategy) <= as_float(error, "The error")
        return int(is_reached.argmax()) if is_reached.any() else None

    def __repr__(self) -> str:
        runs, questions = self.asked["active"].shape
        errors = ", ".join(f"{name} {show(self.mean_error(name)[-1], 3)}" for name in self.errors)
        return f"Mean error after {counted(questions, 'simulated answer')}, in {counted(runs, 'run')}: {errors}."


@shows_progress("Asking")
def compare_queries(
    task: Task,
    candidates: Iterable[Pair] | None = None,
    questions: int = 200,
    runs: int = 10,
    *,
    length: int = 3,
    reward: RewardForm = "transition",
    truth: str = "task",
    penalty: Number = 1,
    seed: int = 0,
) -> QueryTrials:
    """Learn a reward from a simulated rater by three strategies, and record the error after each answer.

    "active" asks the pair with the largest p(1 − p) dᵀΣd, as `next_pair` does. "random" draws a candidate, and
    "nearest one half" asks where the predicted probability p is nearest ½. Any pair may be asked again. The rater
    judges by partial return at temperature 1.

    The error is the root mean square of the learned reward less the true one, after the mean difference is removed. It
    is over the transitions in the candidates, weighted as one step of the uniform policy from each state.

    Parameters
    ----------
    task : Task
    candidates : iterable of (Segment, Segment), optional
        By default, all pairs of segments that differ in their features. With over 150 segments, 2,000 random pairs.
    questions : int
        How many questions each run asks.
    runs : int
        How many times to try each strategy.
    length : int
        The most steps in a segment of the default candidates.
    reward : str, mapping or function
        The form of the reward, as for `learn_reward`.
    truth : {"task", "prior"}
        Whether the rater knows the task's reward, or one that each run draws from the prior.
    penalty : number
        The precision α of the normal prior on each weight. It is above 0.
    seed : int

    Returns
    -------
    QueryTrials

    Raises
    ------
    ValueError
        If no candidate's segments differ in their features, or if the trials would take more than a few minutes.

    Examples
    --------
    >>> import rewardlab as rl
    >>> trials = compare_queries(rl.worlds.tiles(), questions=60, runs=5, reward="state")
    >>> len(trials.candidates)  # the pairs of 68 walks through three cells
    2278
    >>> bool(trials.mean_error("active")[-1] < trials.mean_error("random")[-1])
    True
    """
    require_a_task(task)
    require_a_count(questions, "The number of questions")
    require_a_count(runs, "The number of runs")
    if truth not in ("task", "prior"):
        raise ValueError(f"The truth is {truth!r}, and must be 'task' or 'prior'.")
    features = read_features(task.world, reward).in_own_units()
    pairs = _default_candidates(task, length, features, seed) if candidates is None else read_pairs(candidates)
    trial = _Trial(task, pairs, features, read_precision(penalty), int(questions), int(runs))

    errors = {name: np.zeros((runs, questions + 1)) for name in STRATEGIES}
    asked = {name: np.zeros((runs, questions), dtype=np.intp) for name in STRATEGIES}
    for run in counting(range(runs), "runs"):
        generator = np.random.default_rng([seed, run])
        true_reward = task.reward if truth == "task" else trial.reward_from_prior(generator)
        for name, own_generator in zip(STRATEGIES, generator.spawn(len(STRATEGIES)), strict=True):
            asked[name][run], errors[name][run] = trial.run(name, true_reward, own_generator)
    return QueryTrials(errors, asked, trial.pairs)


def _default_candidates(task: Task, length: int, features: Features, seed: int) -> list[Pair]:
    require_a_count(length, "The length of a segment")
    try:
        segments = all_segments(task, length, limit=SAMPLED_PAIRS)
    except ValueError:  # There are too many to list.
        return sample_pairs(task, SAMPLED_PAIRS, length, seed=seed)
    different = {}
    for segment in segments:
        steps = zip(segment.weights.tolist(), segment.rows, strict=True)
        different[tuple((weight, *features.of_row(row).items()) for weight, row in steps)] = segment
    if len(different) > FEW_SEGMENTS:
        return sample_pairs(task, SAMPLED_PAIRS, length, seed=seed)
    if len(different) < 2:
        raise ValueError("All the segments have the same features, so there is nothing to ask.")
    return list(combinations(different.values(), 2))


class _Trial:
    """What all runs share: the candidates that can teach something, and the features that they involve."""

    def __init__(
        self, task: Task, pairs: list[Pair], features: Features, precision: float, questions: int, runs: int
    ) -> None:
        differences = feature_differences(task, pairs, features)
        useful = np.flatnonzero(np.diff(differences.indptr))
        if not len(useful):
            raise ValueError("No candidate's two segments differ in their features, so there is nothing to ask.")
        self.pairs = [pairs[position] for position in useful]
        self.precision = precision
        self.questions = questions

        is_shown = np.zeros(len(task.world), dtype=bool)
        is_shown[[row for pair in self.pairs for segment in pair for row in segment.rows]] = True
        columns = np.flatnonzero(features.seen_in(is_shown))
        _require_little_work(len(useful), len(columns), questions, runs)
        self.differences = differences[useful][:, columns].toarray()
        self.features = features.matrix[:, columns]
        self.row_differences = feature_differences(task, self.pairs, for_each_row(task.world))
        flow = Chain(task.world, uniform_table(task.world)).flow * is_shown
        self.importance = flow / flow.sum()

    def reward_from_prior(self, generator: np.random.Generator) -> Floats:
        """A reward for each row, from weights that are independent and normal."""
        return np.asarray(self.features @ generator.normal(0, self.precision**-0.5, self.features.shape[1]))

    def run(self, strategy: str, true_reward: Floats, generator: np.random.Generator) -> tuple[Indices, Floats]:
        """The pairs that one strategy asks, and its error before and after each answer."""
        order = generator.permutation(len(self.pairs))  # so that ties between candidates are broken at random
        differences = self.differences[order]
        true_chances = expit(self.row_differences @ true_reward)[order]
        weights = np.zeros(differences.shape[1])
        information = self.precision * np.eye(len(weights))

        asked = np.zeros(self.questions, dtype=np.intp)
        wins = np.zeros((self.questions, len(weights)))  # for each answer, the winner's features less the loser's
        errors = [self._error(weights, true_reward)]
        for turn in range(self.questions):
            choice = _choose(strategy, differences, weights, information, generator)
            asked[turn] = order[choice]
            wins[turn] = differences[choice] if generator.random() < true_chances[choice] else -differences[choice]
            weights, information = most_probable_weights(wins[: turn + 1], self.precision, start=weights)
            errors.append(self._error(weights, true_reward))
        return asked, np.array(errors)

    def _error(self, weights: Floats, true_reward: Floats) -> float:
        difference = self.features @ weights - true_reward
        centred = difference - self.importance @ difference
        return float(np.sqrt(self.importance @ centred**2))


def _require_little_work(candidates: int, features: int, questions: int, runs: int) -> None:
    overhead = 5e5  # A question takes at least as long as this many multiplications.
    per_question = overhead + features**2 * (candidates + 10 * features + 5 * questions)
    entries = max(candidates * features, questions * features, questions * runs)
    if runs * questions * per_question > MAX_WORK or entries > MAX_ENTRIES:
        raise ValueError(
            f"{counted(runs, 'run')} of {counted(questions, 'question')}, with {counted(features, 'unknown weight')} "
            f"and {counted(candidates, 'candidate')}, would take more than a few minutes. Ask fewer, or give the "
            "reward fewer weights, as with reward='state' or with features."
        )


def _choose(
    strategy: str, differences: Floats, weights: Floats, information: Floats, generator: np.random.Generator
) -> int:
    if strategy == "random":
        return int(generator.integers(len(differences)))
    gaps = differences @ weights
    if strategy == "nearest one half":
        return int(abs(gaps).argmin())
    variances = np.einsum("ij,ij->i", differences @ np.linalg.inv(information), differences)
    return int((answer_variance(gaps) * variances).argmax())


def most_probable_weights(wins: Floats, precision: float, start: Floats) -> tuple[Floats, Floats]:
    """The w that maximises Σ ln σ(d·w) − α|w|²/2 over the lines d of `wins`, and the information Σ⁻¹ there.

    It is what `fit` finds. From the last estimate as a `start`, Newton's method needs two or three steps.

    >>> weights, _ = most_probable_weights(np.ones((10, 1)), precision=1, start=np.zeros(1))
    >>> weights.round(4)
    array([1.6335])
    """

    def height(weights: Floats) -> float:
        return float(log_expit(wins @ weights).sum() - precision * (weights @ weights) / 2)

    prior = precision * np.eye(len(start))
    weights = start
    for _ in range(MAX_STEPS):
        surprise = expit(-(wins @ weights))
        slope = surprise @ wins - precision * weights
        information = prior + (wins.T * (surprise * (1 - surprise))) @ wins
        step = np.linalg.solve(information, slope)
        if slope @ step < PRECISE:
            return weights + step, information
        # A step that changes no gap by more than 1 always gains. A longer one can overshoot.
        while abs(wins @ step).max() > 1 and height(weights + step) < height(weights):
            step /= 2
        weights = weights + step
    raise ConvergenceError(f"The weights had not converged after {MAX_STEPS:,} steps of Newton's method.")
