"""The profile log-likelihood of a constant discount, and its two intervals. `likelihood_profile` draws them."""

from collections.abc import Mapping
from functools import cached_property
from typing import Any

import numpy as np
from scipy.special import chdtri

from rewardlab.arithmetic import Number
from rewardlab.preferences.fitting.checks import Misfit, worst_questions
from rewardlab.preferences.fitting.climbing import Climb
from rewardlab.preferences.fitting.estimates import Estimate
from rewardlab.preferences.fitting.estimation import make_model
from rewardlab.preferences.fitting.information import solve
from rewardlab.preferences.fitting.intervals import Interval
from rewardlab.preferences.fitting.likelihood import Evaluation, Likelihood
from rewardlab.preferences.fitting.profiles import Profiles
from rewardlab.preferences.fitting.questions import as_matrix, gather
from rewardlab.preferences.fitting.rewards import Features
from rewardlab.preferences.tallies import Tally

LEVEL = 0.95

THRESHOLD = float(chdtri(1, 1 - LEVEL)) / 2
"""A discount is in the profile interval if its profile is at most this far below the top: 1.96²/2, or 1.92."""


class DiscountProfile:
    """What some answers say about one constant discount, by the search and the intervals that `fit` uses.

    The profile at γ is the highest log-likelihood that any rewards reach with that γ.

    Attributes
    ----------
    gamma : float
        The estimate, as `fit` gives it.
    is_finite : bool
        Whether the likelihood has a finite maximum.
    is_identified : bool
        Whether the discounts next to the estimate predict different answers from it, whatever the rewards.
    interval : (low, high)
        The profile interval. With several peaks it covers them all, and any dip between them.
    peaks : list of float
        The discounts that tie for the top. There are none unless the maximum is finite and γ is identified.
    questions : int
        How many different questions were answered.
    """

    def __init__(
        self, tally: Tally, reward: Mapping[Any, Number] | None = None, features: Features | None = None
    ) -> None:
        options = as_matrix(tally.options)
        questions = gather(tally)
        model = make_model(options, questions, "constant", reward, features)
        self._options = tally.options
        self._likelihood = Likelihood(model, options, questions)
        self._estimate = Estimate(self._likelihood, None)
        self.questions = len(questions)
        self.is_finite = self._estimate.maximum.is_finite
        self.gamma = self._gamma_of(self._estimate.best)

        discount = (~model.is_linear).astype(float)  # all 0 if no history has a second step
        self.is_identified = bool(discount.any() and self._estimate.is_determined(discount[np.newaxis])[0])
        self.interval = Profiles(self._estimate, LEVEL).interval(discount) if self.is_identified else (0.0, 1.0)
        self.peaks: list[float] = []
        if self.is_finite and self.is_identified:
            self.peaks = sorted([self.gamma, *map(self._gamma_of, self._estimate.ties)])

    @cached_property
    def standard_error(self) -> float | None:
        """The standard error of γ, from the inverse of the information matrix. None if there is no peak."""
        if not self.peaks:
            return None
        best = self._estimate.best
        _, information = self._likelihood.slope_and_information(best, self._likelihood.jacobian(best))
        covariance = solve(information, np.eye(len(information)), np.ones(len(information), dtype=bool))
        return float(np.sqrt(covariance[-1, -1])) or None

    @property
    def wald(self) -> Interval | None:
        """The estimate ± 1.96 standard errors. It may reach outside [0, 1]."""
        if self.standard_error is None:
            return None
        reach = float(np.sqrt(2 * THRESHOLD)) * self.standard_error
        return self.gamma - reach, self.gamma + reach

    def refit(self, gamma: float) -> Evaluation:
        """The best rewards for this discount. If they run to infinity, they stop where no more can be gained."""
        return Climb(self._likelihood).rewards_from(self._likelihood.model.start(gamma))

    def fall(self, refitted: Evaluation) -> float:
        """How far a refitted point's log-likelihood is below the top."""
        return max(self._estimate.maximum.peaks[0].log_likelihood - refitted.log_likelihood, 0.0)

    def worst(self, refitted: Evaluation, most: int) -> list[Misfit]:
        """The questions that a refitted point explains least well, in the order in which they were first asked."""
        misfits = worst_questions(self._likelihood, refitted, self._options, most)
        return sorted(map(_for_the_majority, misfits), key=lambda misfit: misfit.line)

    def _gamma_of(self, here: Evaluation) -> float:
        return float(here.point[self._likelihood.model.linear :].prod())


def _for_the_majority(misfit: Misfit) -> Misfit:
    """A pair is told for the side that most answers chose, so that its row does not turn round as γ moves."""
    if len(misfit.others) > 1:
        return misfit
    other = misfit._replace(
        option=misfit.others[0],
        others=(misfit.option,),
        chosen=misfit.answers - misfit.chosen,
        predicted=1 - misfit.predicted,
    )
    return max(misfit, other, key=lambda side: (side.chosen, str(side.option)))
