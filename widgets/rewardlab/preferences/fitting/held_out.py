"""Comparing models by how well they predict answers that they were not fitted to."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from rewardlab.arithmetic import Number
from rewardlab.preferences.counts import Floats
from rewardlab.preferences.fitting.discounts import read_discounts
from rewardlab.preferences.fitting.estimates import Estimate
from rewardlab.preferences.fitting.estimation import make_model, read_penalty
from rewardlab.preferences.fitting.likelihood import Likelihood
from rewardlab.preferences.fitting.notes import rounded, some_listed
from rewardlab.preferences.fitting.questions import Options, Questions, as_matrix, gather
from rewardlab.preferences.fitting.report import aligned, wrapped
from rewardlab.preferences.fitting.results import plain
from rewardlab.preferences.histories import Histories
from rewardlab.preferences.tallies import Tally
from rewardlab.preferences.tally_reading import read_entries
from rewardlab.progress import counting, shows_progress

STANDARD_ERRORS = 2
"""A model is clearly worse than the top one only if it is behind by more than this many standard errors."""

SMALLEST_LEAD = 4
"""It must also be behind by this much in total. When two models predict almost alike, the standard error of their
difference is itself unreliable (Sivula and colleagues, 2025)."""

MODEL_ARGUMENTS = ("discount", "reward", "features", "penalty")
"""The arguments of `fit` in which models may differ. They must score ties alike, or their likelihoods mean nothing."""


class HeldOutScore(NamedTuple):
    """How well one model predicted the held-out answers.

    Attributes
    ----------
    log_likelihood : float
        The sum over all the answers, each predicted by a fit that did not see it.
    behind, standard_error : float
        How far it is below the top model's, and the standard error of that difference.
    """

    log_likelihood: float
    behind: float
    standard_error: float


@dataclass(frozen=True, repr=False)
class ModelComparison:
    """Which of several models predicts best, if the answers can tell.

    Attributes
    ----------
    scores : dict from name to HeldOutScore
        From the highest down.
    contenders : list of str
        The top model, and those that are not clearly worse.
    """

    scores: dict[str, HeldOutScore]
    contenders: list[str]

    @property
    def best(self) -> str | None:
        """The model that is clearly better than all the others, or None if the answers cannot tell."""
        return self.contenders[0] if len(self.contenders) == 1 else None

    @property
    def explanation(self) -> str:
        """The finding in a sentence."""
        rule = f"by more than {STANDARD_ERRORS} standard errors, and by more than {SMALLEST_LEAD}"
        if self.best is not None:
            return f"“{self.best}” predicts best. Every other model is behind {rule}."
        names = some_listed([f"“{name}”" for name in self.contenders])
        return f"The answers cannot tell {names} apart. To be ruled out, a model must be behind {rule}."

    def as_json(self) -> dict[str, Any]:
        """Plain data.

        Returns
        -------
        dict
            With the keys "best", "contenders", "scores" and "explanation".
        """
        scores = {name: plain(score._asdict()) for name, score in self.scores.items()}
        return {"best": self.best, "contenders": self.contenders, "scores": scores, "explanation": self.explanation}

    def __repr__(self) -> str:
        rows = [["model", "held-out log-likelihood", "behind by", "standard error"]]
        rows += [[name, *(rounded(number, 1) for number in score)] for name, score in self.scores.items()]
        return f"{wrapped(self.explanation)}\n\n{aligned(rows)}"


def compare_models(
    comparisons: Any,
    models: Iterable[Number] | Mapping[str, Mapping[str, Any]] = ("constant", "transition", "hyperbolic"),
    *,
    folds: int = 5,
    seed: int = 0,
    **arguments: Any,
) -> ModelComparison:
    """Compare models by cross-validation.

    The answers are dealt at random into folds. Each fold is predicted by a fit to the others, and a model's score is
    the sum of ln Pr(answer) over all the folds.

    Parameters
    ----------
    comparisons : str, Path, pandas.DataFrame, or iterable of rows
        As for `fit`.
    models : iterable of discounts, or mapping from name to arguments
        Each discount is as for `fit`. A model's arguments may be `discount`, `reward`, `features` and `penalty`.
    folds : int
    seed : int
    **arguments : keyword arguments
        Arguments of `fit` that all the models share.

    Returns
    -------
    ModelComparison

    Raises
    ------
    ValueError
        If there are fewer than two models, or fewer than two folds, or fewer answers than folds, or as `fit` does.

    Examples
    --------
    >>> rows = [("fare", "()", 1, 360), ("fare", "()", -1, 40)]
    >>> rows += [("wait fare", "()", 1, 300), ("wait fare", "()", -1, 100)]
    >>> compare_models(rows, [1, "constant"], reward={"wait": 0}).best
    'constant'
    >>> compare_models(rows, ["constant", "hyperbolic"], reward={"wait": 0}).best is None
    True
    """
    if isinstance(models, str):
        raise ValueError(f"Give at least two models, such as [{models!r}, 1].")
    named = models if isinstance(models, Mapping) else {str(discount): {"discount": discount} for discount in models}
    if len(named) < 2:
        raise ValueError("Give at least two models to compare.")
    for name, own in named.items():
        if not isinstance(own, Mapping) or not set(own) <= set(MODEL_ARGUMENTS):
            raise ValueError(f"Model {name!r} must be a mapping with some of the keys {list(MODEL_ARGUMENTS)}.")

    with shows_progress("Reading and comparing", arguments.pop("progress", None)):
        tally = read_entries(comparisons, arguments.pop("cells", None))
        return _compare(tally, named, not isinstance(models, Mapping), folds, seed, arguments)


def _compare(
    tally: Tally,
    named: Mapping[str, Mapping[str, Any]],
    is_only_discounts: bool,
    folds: int,
    seed: int,
    arguments: dict[str, Any],
) -> ModelComparison:
    options = as_matrix(tally.options)
    questions = gather(tally)
    counts = np.append(questions.wins, questions.ties)
    if not 2 <= folds <= counts.sum():
        raise ValueError(f"There are {folds} folds and {counts.sum():g} answers. Give from 2 folds to one an answer.")
    dealt = _deal(counts, folds, np.random.default_rng(seed))
    if is_only_discounts and options.histories.longest < 2:
        for own in named.values():  # no discount matters, but each must still be valid
            read_discounts(own["discount"], [], Histories.of([]))
        logs = dict.fromkeys(named, _held_out(options, questions, dealt, arguments | {"discount": 1}))
    else:
        logs = {name: _held_out(options, questions, dealt, arguments | dict(own)) for name, own in named.items()}

    totals = {name: float((dealt * own).sum()) for name, own in logs.items()}
    ranked = sorted(totals, key=lambda name: -totals[name])
    scores = {}
    for name in ranked:
        behind = totals[ranked[0]] - totals[name]
        deviations = logs[ranked[0]] - logs[name] - behind / counts.sum()
        scores[name] = HeldOutScore(totals[name], behind, float(np.sqrt((dealt * deviations**2).sum())))
    contenders = [
        name
        for name, score in scores.items()
        if score.behind <= max(STANDARD_ERRORS * score.standard_error, SMALLEST_LEAD)
    ]
    return ModelComparison(scores, contenders)


def _deal(counts: Floats, folds: int, rng: np.random.Generator) -> Floats:
    """Put each answer into a random fold. What is left of a fractional count goes into one fold."""
    equal = np.full(folds, 1 / folds)
    whole = np.floor(counts)
    rest = rng.multinomial(1, equal, len(counts)) * (counts - whole)[:, np.newaxis]
    return np.asarray((rng.multinomial(whole.astype(np.int64), equal) + rest).T)


def _held_out(options: Options, questions: Questions, dealt: Floats, arguments: dict[str, Any]) -> Floats:
    """For each fold, the log-probability of each kind of answer under a fit to the other folds."""
    penalty = read_penalty(arguments.pop("penalty", None))
    likelihood = Likelihood(make_model(options, questions, **arguments), options, questions)
    logs = np.zeros(dealt.shape)
    for fold in counting(range(len(dealt)), "folds"):
        others = np.delete(dealt, fold, axis=0).sum(axis=0)
        point = likelihood.model.start()
        if others.any():
            training = questions.answered(*np.split(others, [len(questions.wins)]))
            point = Estimate(likelihood.with_questions(training), penalty).best.point
        logs[fold] = np.concatenate(likelihood.log_probabilities(likelihood.at(point)))
    return logs
