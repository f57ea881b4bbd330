"""What `fit` returns."""

from collections.abc import Hashable, Mapping
from contextlib import AbstractContextManager
from functools import cached_property
from typing import Any

import numpy as np
from scipy import sparse
from scipy.special import expit

from rewardlab.preferences.fitting import checks, report
from rewardlab.preferences.fitting.discounts import hyperbolic_rate
from rewardlab.preferences.fitting.estimates import DISAGREE, Estimate
from rewardlab.preferences.fitting.identification import NO_EFFECT
from rewardlab.preferences.fitting.intervals import Intervals
from rewardlab.preferences.fitting.models import dense
from rewardlab.preferences.fitting.notes import notes_on, notes_without_intervals, unidentified_names
from rewardlab.preferences.fitting.profiles import Profiles
from rewardlab.preferences.fitting.questions import as_matrix
from rewardlab.preferences.lotteries import Lottery, Transition
from rewardlab.preferences.tallies import Tally
from rewardlab.preferences.utilities import ExpectedUtility, HyperbolicUtility, MarkovUtility, as_lottery
from rewardlab.progress import shows_progress

SHOWN_ROWS = 20
"""How many estimates a notebook or `repr` lists."""

SHOWN_SECONDS = 2
FULL_SECONDS = 10
"""About how long a short report and a full one may spend on profiles. Any further interval is left out."""

SHOWN_MISFITS = 3
"""How many of the worst questions they list."""


class Fitted:
    """A reward and a discount that were fitted to noisy choices.

    It displays as a table of estimates and intervals, with its notes and, in a notebook, a calibration plot.

    Attributes
    ----------
    reward : dict from transition to float
        At temperature 1. Where several rewards fit equally well, these are the smallest, so rewards that are known only
        up to a constant have the mean 0. See `unidentified` before you rely on one.
    discount : dict from transition to float, or None
        A discount that has no effect on any answer is given as 1. It is None for a hyperbolic fit.
    rate : float or None
        For a hyperbolic fit, the κ in the weight 1/(1 + κ × delay).
    weights : dict from feature to float
    scale : float or None
        What the known rewards were multiplied by. Its inverse is the temperature in their units.
    tie_tendency : float or None
        Davidson's ν, if ties were modelled so.
    utility : MarkovUtility, or ExpectedUtility for a hyperbolic fit
    log_likelihood : float
        At the estimate, without the penalty.
    answers : float
        How many answers were fitted.
    penalty : float
        The α of the penalty α|r|²/2, or 0 if there is none.
    is_finite : bool
        Whether the likelihood has a finite maximum. If not, the estimate is penalised.
    intervals : Intervals
    unidentified : list of str
        The quantities that the answers do not determine, such as "r(wait)" or "γ".
    notes : list of str
        What a reader of the estimates must know, in sentences.
    """

    def __init__(self, tally: Tally, estimate: Estimate, level: float, progress: bool | None = None) -> None:
        self._progress = progress
        self._tally = tally
        self._estimate = estimate
        self._profiles = Profiles(estimate, level, progress)
        self.intervals = Intervals(self._profiles, level)
        self.log_likelihood = estimate.best.log_likelihood
        self.answers = float(estimate.likelihood.total.sum())
        self.penalty = estimate.penalty

        model = estimate.model
        point = estimate.best.point
        phi = point[model.linear :]
        transitions = model.basis.transitions
        self.reward: dict[Transition, float] = dict(zip(transitions, model.reward(point).tolist(), strict=True))
        self.discount: dict[Transition, float] | None = None
        self.rate: float | None = None
        if model.discounting.name == "hyperbolic":
            self.rate = hyperbolic_rate(float(phi.prod()))
        else:
            self.discount = dict(zip(transitions, model.discounting.by_transition(phi).tolist(), strict=True))

        self.weights: dict[Hashable, float] = {}
        self.scale: float | None = None
        self.tie_tendency: float | None = None
        for position, (kind, name) in enumerate(model.parameters):
            if kind == "weight":
                self.weights[name] = model.in_own_units(position, point[position])
            elif kind == "scale":
                self.scale = model.in_own_units(position, point[position])
            elif kind == "tie":
                self.tie_tendency = model.in_own_units(position, point[position])

    @property
    def is_finite(self) -> bool:
        """Whether the likelihood has a finite maximum."""
        with self._checking():
            return self._estimate.maximum.is_finite

    @cached_property
    def utility(self) -> ExpectedUtility:
        """The fit as a utility, for the rest of the package. It scores even what the answers do not determine."""
        if self.discount is None:
            return HyperbolicUtility(self.reward, self.rate or 0)
        return MarkovUtility(self.reward, self.discount)

    @cached_property
    def unidentified(self) -> list[str]:
        """The quantities that the answers do not determine."""
        with self._checking():
            return unidentified_names(self._estimate)

    @cached_property
    def notes(self) -> list[str]:
        """What a reader of the estimates must know."""
        with self._checking():
            return notes_on(self._tally, self._estimate, self._profiles)

    def _checking(self) -> AbstractContextManager[None]:
        return shows_progress("Checking the fit", self._progress)

    def _notes_without_intervals(self) -> list[str]:
        return notes_without_intervals(self._tally, self._estimate)

    def predict(self, a: Lottery | str, b: Lottery | str) -> float:
        """The probability that `a` is chosen over `b`, which is σ(u(A) − u(B)).

        A tie counts as half a choice. In Davidson's model, this is the probability given that there is no tie.

        Parameters
        ----------
        a, b : Lottery, or its text
            They need not have been compared.

        Returns
        -------
        float

        Raises
        ------
        ValueError
            If a transition is unknown, or if fits that are equally likely give different probabilities.
        """
        estimate = self._estimate
        model = estimate.model
        lotteries = [self._as_option(a), self._as_option(b)]
        options = as_matrix(lotteries)
        unknown = [t for t in options.histories.transitions if t not in model.column]
        if unknown:
            raise ValueError(f"No answer, known reward or feature mentions {unknown[0]!r}, so it has no reward.")
        histories = model.counts_of(options, sparse.csr_array([[1.0, -1.0]]))

        def gap_and_slope(point: Any) -> tuple[float, Any]:
            design = model.design(histories, point[model.linear :], np.zeros(1))
            return float((design @ point[: model.linear])[0]), dense(model.jacobian(histories, point, design))

        point = estimate.best.point
        gap, slope = gap_and_slope(point)
        slope[0, model.linear :] *= abs(slope[0, model.linear :]) > NO_EFFECT
        unfitted = model.discounting.unfitted_slopes(histories.runs, model.reward(point), point[model.linear :])
        is_determined = (
            estimate.null_space.identifies(slope)[0]
            and abs(unfitted).max(initial=0) <= NO_EFFECT
            and all(abs(gap_and_slope(other.point)[0] - gap) <= DISAGREE for other in estimate.ties)
        )
        if not is_determined:
            raise ValueError(
                f"The answers do not determine how '{lotteries[0]}' compares with '{lotteries[1]}': fits that are "
                "equally likely disagree. Ask this question, or give a known reward or a discount."
            )
        return float(expit(gap))

    def _as_option(self, side: Lottery | str) -> Lottery:
        """A text that is exactly a transition's name needs no quotes."""
        if isinstance(side, str) and side in self.reward:
            return Lottery({(side,): 1})
        return as_lottery(side)

    def worst(self, most: int = 5) -> list[checks.Misfit]:
        """The questions whose answers the fit explains least well.

        Parameters
        ----------
        most : int
            How many to list.

        Returns
        -------
        list of Misfit
            From the worst down.
        """
        return checks.worst_questions(self._estimate.likelihood, self._estimate.best, self._tally.options, most)

    def calibration(self, groups: int = 10) -> list[checks.CalibrationPoint]:
        """The predicted probabilities beside the observed shares, on the answers that were fitted.

        Parameters
        ----------
        groups : int
            The most groups to make. Each has about equally many answers.

        Returns
        -------
        list of CalibrationPoint
            From the lowest probability up. Of two options, only the favourite counts.
        """
        return checks.calibration(self._estimate.likelihood, self._estimate.best, groups)

    def describe(self, rows: int | None = SHOWN_ROWS) -> str:
        """The fit in plain text.

        Parameters
        ----------
        rows : int or None
            The most estimates to list. None lists them all.

        Returns
        -------
        str
        """
        return report.as_text(self._report(rows))

    def as_json(self) -> dict[str, Any]:
        """Plain data, in which each name is text, and an infinite number is None.

        Returns
        -------
        dict
            With a key for each attribute except `utility`, and the keys "level" and "worst". In a large fit, an
            interval that would take long to find has None at both ends. `intervals` still gives it.
        """
        estimates = ["reward", "discount", "rate", "weights", "scale"]
        others = ["tie_tendency", "log_likelihood", "answers", "penalty", "is_finite", "unidentified", "notes"]
        with self._checking():
            data = {name: getattr(self, name) for name in [*estimates, *others]}
            data["level"] = self.intervals.level
            intervals = self.intervals._within(FULL_SECONDS)
            data["intervals"] = {name: getattr(intervals, name) for name in estimates}
            data["worst"] = [misfit._asdict() for misfit in self.worst()]
            return {name: plain(value) for name, value in data.items()}

    def _report(self, rows: int | None) -> report.Report:
        intervals = self.intervals._within(SHOWN_SECONDS if rows == SHOWN_ROWS else FULL_SECONDS)
        with self._checking():
            return report.gather(self._estimate, intervals, self.notes, self.worst(SHOWN_MISFITS), rows)

    def __repr__(self) -> str:
        return self.describe()

    def _repr_html_(self) -> str:
        return report.as_html(self._report(SHOWN_ROWS), self.calibration())


def plain(value: Any) -> Any:
    """`value` in the types of strict JSON."""
    if isinstance(value, Lottery):
        return str(value)
    if isinstance(value, Mapping):
        return {str(key): plain(entry) for key, entry in value.items()}
    if isinstance(value, list | tuple):
        return [plain(entry) for entry in value]
    if isinstance(value, float):
        return float(value) if np.isfinite(value) else None
    return value
