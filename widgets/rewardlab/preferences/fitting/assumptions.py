"""Statistical tests of the axioms, on noisy answers.

Each axiom takes away some freedom, so the models form a ladder. On the top rung, each question has its own
probabilities. Then each lottery has a utility, then each history, then each transition has a reward and a discount, and
at last the discount is constant. An assumption is rejected if its rung fits much worse than the one above.
"""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse
from scipy.special import chdtrc

from rewardlab.preferences.counts import Floats
from rewardlab.preferences.fitting.checks import FEWEST_EXPECTED, GoodnessOfFit, goodness_of_fit
from rewardlab.preferences.fitting.identification import NullSpace
from rewardlab.preferences.fitting.likelihood import Evaluation, Likelihood
from rewardlab.preferences.fitting.maxima import maximise
from rewardlab.preferences.fitting.models import MAX_PARAMETERS, Model
from rewardlab.preferences.fitting.notes import rounded
from rewardlab.preferences.fitting.questions import Options, Questions, as_matrix, gather
from rewardlab.preferences.fitting.report import aligned, wrapped
from rewardlab.preferences.histories import Histories
from rewardlab.preferences.tallies import Tally
from rewardlab.preferences.tally_reading import read_entries
from rewardlab.progress import shows_progress

ASSUMPTIONS = ("transitivity", "expected utility", "Axiom 5", "constant discount")

SIGNIFICANCE = 0.01
"""An assumption is rejected if p is below this. With four tests, a false alarm then has a chance of about 4%."""

FEWEST_ANSWERS = 10
"""The χ² approximation needs about this many answers for each unknown of the freer model."""


class AxiomTest(NamedTuple):
    """The test of one assumption, given those before it.

    Attributes
    ----------
    verdict : str
        "rejected", "not rejected", or "cannot tell" if the questions do not test it or have too few answers.
    statistic : float or None
        If the assumption holds, this follows a χ² distribution.
    freedom : int or None
        Its degrees of freedom.
    p : float or None
        The probability of so large a statistic, if the assumption holds.
    """

    verdict: str
    statistic: float | None = None
    freedom: int | None = None
    p: float | None = None


@dataclass(frozen=True, repr=False)
class AxiomTests:
    """Which of the assumptions behind a reward some noisy answers reject.

    Attributes
    ----------
    tests : dict from assumption to AxiomTest
        For "transitivity", "expected utility", "Axiom 5" and "constant discount", in that order.
    """

    tests: dict[str, AxiomTest]

    @property
    def breaks(self) -> str | None:
        """The first assumption that is rejected, or None if none is."""
        return next((name for name, test in self.tests.items() if test.verdict == "rejected"), None)

    def __repr__(self) -> str:
        rows = [["assumption", "χ²", "degrees of freedom", "p", "verdict"]]
        for name, (verdict, statistic, freedom, p) in self.tests.items():
            if statistic is None or p is None:
                rows.append([name, "–", "–", "–", verdict])
            else:
                chance = rounded(p, 3) if p >= 0.001 else "< 0.001"
                rows.append([name, rounded(statistic, 1), f"{freedom:,}", chance, verdict])
        finding = f"The first assumption that the answers reject is: {self.breaks}."
        if self.breaks is None:
            finding = "No violation was found, which does not prove that there is none."
        return f"{wrapped(f'{finding} Each test assumes logistic noise, and the rows above it.')}\n\n{aligned(rows)}"


def axiom_tests(comparisons: Any, *, cells: str | None = None, progress: bool | None = None) -> AxiomTests:
    """Test the axioms on noisy answers, by comparing ever stricter Bradley–Terry models.

    "transitivity" is tested in the strong form that Bradley–Terry needs: each lottery has one utility, and the
    log-odds of a choice are the difference. That is Pearson's test. The others are likelihood-ratio tests: that a
    lottery's utility is the mean of its histories', that a history's comes from a reward and a discount for each
    transition, and that the discount is constant. Each rejects at 1%.

    Parameters
    ----------
    comparisons : str, Path, pandas.DataFrame, or iterable of rows
    cells : "names" or "histories", optional
    progress : bool, optional
        All three are as for `fit`.

    Returns
    -------
    AxiomTests

    Examples
    --------
    Tea is usually preferred to coffee, but after a meal it is the other way round.

    >>> shares = [("tea", "coffee", 80), ("meal tea", "meal coffee", 20)]
    >>> rows = [row for a, b, wins in shares for row in [(a, b, 1, wins), (a, b, -1, 100 - wins)]]
    >>> axiom_tests(rows).breaks
    'Axiom 5'
    """
    with shows_progress("Reading and testing", progress):
        return _tests_of(read_entries(comparisons, cells))


def _tests_of(tally: Tally) -> AxiomTests:
    options = as_matrix(tally.options)
    questions = gather(tally)
    per_lottery = np.bincount(questions.offered, questions.answers[questions.question]).astype(float)
    per_history = per_lottery @ (options.chances != 0).astype(float)

    # A rung is fitted only if some test has enough answers to use it.
    has_repeats = bool((questions.answers >= 2 * FEWEST_EXPECTED).any())
    tests_lotteries = _are_enough(per_lottery)
    tests_histories = _are_enough(per_history)
    each_lottery = None
    each_history = None
    if has_repeats or tests_lotteries:
        each_lottery = _rung(_as_single_steps(sparse.eye_array(len(per_lottery), format="csr")), questions, 1)
    if tests_lotteries or tests_histories:
        each_history = _rung(_as_single_steps(options.chances), questions, 1)
    markov = _rung(options, questions, "transition")
    constant = _rung(options, questions, "constant")
    per_parameter = np.array([questions.answers.sum() / max(markov.rank, 1)]) if markov else np.zeros(1)
    results = [
        goodness_of_fit(each_lottery.likelihood, each_lottery.best, each_lottery.rank) if each_lottery else None,
        _likelihood_ratio(each_lottery, each_history, per_lottery),
        _likelihood_ratio(each_history, markov, per_history),
        _likelihood_ratio(markov, constant, per_parameter),
    ]
    return AxiomTests(dict(zip(ASSUMPTIONS, map(_verdict, results), strict=True)))


class _Rung(NamedTuple):
    """A fitted model. Its `rank` counts what it identifies, and its `inner_rank` leaves out discounts of 0 or 1."""

    likelihood: Likelihood
    best: Evaluation
    rank: int
    inner_rank: int


def _as_single_steps(chances: sparse.csr_array) -> Options:
    """Options in which each column is a history with one step of its own, and so has a free utility."""
    size = chances.shape[1]
    return Options(Histories(list(range(size)), np.arange(size), np.arange(size + 1)), chances)


def _rung(options: Options, questions: Questions, discount: int | str) -> _Rung | None:
    """The fitted model, or None if it could have more unknowns than can be fitted."""
    transitions = len(options.histories.transitions)
    if transitions * (2 if discount == "transition" else 1) >= MAX_PARAMETERS:
        return None
    model = Model(options.histories, discount)
    likelihood = Likelihood(model, options, questions)
    best = maximise(likelihood).peaks[0]
    jacobian = likelihood.jacobian(best)
    inner = np.flatnonzero((model.low < best.point) & (best.point < model.high))
    return _Rung(
        likelihood, best, NullSpace(jacobian, model.linear).rank, NullSpace(jacobian[:, inner], model.linear).rank
    )


def _likelihood_ratio(freer: _Rung | None, stricter: _Rung | None, answers: Floats) -> GoodnessOfFit | None:
    """The test of one rung against the one above, which has these `answers` for each of its unknowns.

    A discount that is held at 0 or 1 counts as a restriction, which errs on the side of not rejecting.
    """
    if freer is None or stricter is None or not _are_enough(answers):
        return None
    freedom = freer.rank - stricter.inner_rank
    if freedom < 1:
        return None
    inflation = 1 + 2 * float(np.mean(1 / answers))  # few answers make the statistic too large, by less than this
    statistic = 2 * max(freer.best.log_likelihood - stricter.best.log_likelihood, 0) / inflation
    return GoodnessOfFit(statistic, freedom, float(chdtrc(freedom, statistic)))


def _are_enough(answers: Floats) -> bool:
    """Whether nine unknowns in ten have enough answers."""
    return bool(np.quantile(answers, 0.1) >= FEWEST_ANSWERS)


def _verdict(result: GoodnessOfFit | None) -> AxiomTest:
    if result is None:
        return AxiomTest("cannot tell")
    return AxiomTest("rejected" if result.p < SIGNIFICANCE else "not rejected", *result)
