"""From a starting point to the nearest maximum of the log-likelihood, less a penalty α|θ|²/2.

At fixed discounts the problem is concave, and Newton's method solves it. The discounts move by damped steps of Fisher
scoring, and the rewards are fitted again after each, so that the search can follow a curved ridge. SciPy's bounded
minimisers do not use the information matrix, and need hundreds of steps here, where this needs about five.
"""

from dataclasses import dataclass

import numpy as np

from rewardlab.arithmetic import ConvergenceError
from rewardlab.preferences.counts import Floats
from rewardlab.preferences.fitting.information import Information, Jacobian
from rewardlab.preferences.fitting.likelihood import Evaluation, Likelihood
from rewardlab.preferences.fitting.warm_start import warm_start

PRECISE = 1e-10
"""Stop when a step promises less than this gain. The estimate is then within 10⁻⁵ standard errors of the maximum."""

ROUGH = 1e-6
"""The same, where only the height matters, and not the place."""

ROUNDING = 1e-14
"""The relative error of a log-likelihood. A smaller gain cannot be seen."""

STEP_ACCURACY = 1e-2
"""The relative residual of a Newton step for the rewards. The next step corrects what is left."""

RIDGE_ACCURACY = 1e-6
"""The same, for a step that may follow a flat ridge, where a small residual can hide a large gain."""

MAX_STEPS = 1_000
"""The most steps in one climb. Five is usual, and forty when the answers are perfectly consistent."""

LONGEST_STEP = 10.0
"""One Newton step may change a gap by this much, plus the size of the largest gap."""

COSTLY_STEP = 3
"""A warm start saves time if factorising the information takes as long as this many products with it."""


@dataclass(frozen=True)
class Climb:
    """One way to climb a likelihood.

    Attributes
    ----------
    likelihood : Likelihood
    penalty : float
        α, which applies to all the parameters but the discounts.
    tolerance : float
        `PRECISE` or `ROUGH`.
    held : array of shape (parameters,), optional
        A vector c. The climb keeps c·point as it starts.
    """

    likelihood: Likelihood
    penalty: float = 0.0
    tolerance: float = PRECISE
    held: Floats | None = None

    def height(self, here: Evaluation) -> float:
        """The penalised log-likelihood."""
        if not self.penalty:
            return here.log_likelihood
        theta = here.point[: self.likelihood.model.linear]
        return here.log_likelihood - self.penalty * float(theta @ theta) / 2

    def least_gain(self, here: Evaluation) -> float:
        """The smallest gain that is worth a step."""
        return max(self.tolerance, ROUNDING * abs(here.log_likelihood))

    def rewards_from(self, point: Floats) -> Evaluation:
        """The best point that has the same discounts."""
        here = self.likelihood.at(point)
        return self._by_newton(here, Jacobian(here.design))

    def rewards_from_zero(self) -> Evaluation:
        """The best point of a model that has no unknown discounts."""
        likelihood = self.likelihood
        point = likelihood.model.start()
        jacobian = Jacobian(likelihood.design(point))
        is_unbounded = np.isinf(likelihood.model.low).all()
        if jacobian.most_products >= COSTLY_STEP and likelihood.only_pairs and is_unbounded:
            point = warm_start(likelihood, jacobian, self.penalty, self.tolerance)
        return self._by_newton(likelihood.at(point, jacobian.matrix), jacobian)

    def _by_newton(self, here: Evaluation, jacobian: Jacobian) -> Evaluation:
        likelihood = self.likelihood
        for _ in range(MAX_STEPS):
            slope, information = self._derivatives(here, jacobian)
            step = self._step(here.point, slope, information)
            gain = float(slope @ step[: len(slope)])
            if gain < self.least_gain(here):
                last = likelihood.at(self._clipped(here.point + step), here.design)
                return last if self.height(last) >= self.height(here) - self.least_gain(here) else here

            # Far from the maximum, a full step can overshoot. Halve it until it gains a fair part of its promise.
            trial = likelihood.at(self._clipped(here.point + step), here.design)
            change = abs(trial.gaps - here.gaps).max(initial=0)
            share = 1.0 if change <= LONGEST_STEP else min(1.0, (LONGEST_STEP + abs(here.gaps).max()) / change)
            while True:
                if share < 1:
                    trial = likelihood.at(self._clipped(here.point + share * step), here.design)
                promised = float(slope @ (trial.point - here.point)[: len(slope)])
                if self.height(trial) - self.height(here) > max(promised, 0) / 8:
                    break
                share /= 2
                if share * gain < ROUNDING * max(abs(here.log_likelihood), 1):
                    return here

            # Where the likelihood rises as a straight line, the ridge has made the step far too short.
            while self.height(trial) - self.height(here) > 3 / 4 * share * gain:
                share *= 2
                longer = likelihood.at(self._clipped(here.point + share * step), here.design)
                trial = max(trial, longer, key=self.height)
            here = trial
        raise ConvergenceError(f"The rewards had not converged after {MAX_STEPS:,} steps of Newton's method.")

    def all_from(self, point: Floats) -> Evaluation:
        """The nearest maximum over the rewards and the discounts."""
        model = self.likelihood.model
        here = self.rewards_from(point)
        if model.is_linear.all():
            return here
        damping = 0.0
        for _ in range(MAX_STEPS):
            slope, information = self._derivatives(here, Jacobian(self.likelihood.jacobian(here)))
            while True:
                step = self._step(here.point, slope, information, damping)
                gain = float(slope @ step)
                length = float(np.linalg.norm(step[model.linear :]))
                if gain < self.least_gain(here) or length == 0:
                    return here
                trial = self._after(here, step)
                achieved = (self.height(trial) - self.height(here)) / gain  # ½ if the quadratic model is right
                if achieved < 1 / 8:
                    damping = 2 * damping + gain / length**2 * max(length, 1)  # this at least halves the step
                elif achieved > 3 / 8:
                    damping /= 4
                if achieved > 0:
                    break
            here = self._further(here, trial) if achieved > 3 / 4 else trial
        raise ConvergenceError(f"The discounts had not converged after {MAX_STEPS:,} steps of Fisher scoring.")

    def _after(self, here: Evaluation, step: Floats) -> Evaluation:
        """Take a step, as far as the bounds allow, and fit the rewards again."""
        point = self._clipped(here.point + step)
        linear = self.likelihood.model.linear
        wanted = abs(step[linear:]).sum()
        taken = abs(point - here.point)[linear:].sum() / wanted if wanted else 1.0
        point[:linear] = here.point[:linear] + taken * step[:linear]
        return self.rewards_from(self._clipped(point))

    def _further(self, start: Evaluation, end: Evaluation) -> Evaluation:
        """Double a step for as long as that gains. The information can overstate the curvature many times over."""
        while True:
            trial = self._after(end, end.point - start.point)
            if self.height(trial) <= self.height(end) + self.least_gain(end):
                return end
            end = trial

    def _clipped(self, point: Floats) -> Floats:
        return np.asarray(np.minimum(np.maximum(point, self.likelihood.model.low), self.likelihood.model.high))

    def _derivatives(self, here: Evaluation, jacobian: Jacobian) -> tuple[Floats, Information]:
        """The slope of the height, and the information of the likelihood alone."""
        slope, information = self.likelihood.derivatives(here, jacobian)
        if self.penalty:
            linear = self.likelihood.model.linear
            slope[:linear] -= self.penalty * here.point[:linear]
        return slope, information

    def _step(self, point: Floats, slope: Floats, information: Information, damping: float = 0.0) -> Floats:
        """Newton's step in the first parameters. One that is at a bound, and would cross it, stays where it is."""
        model = self.likelihood.model
        size = len(slope)
        extra = np.where(model.is_linear[:size], self.penalty, damping)
        held = None if self.held is None else self.held[:size]
        accuracy = STEP_ACCURACY if held is None and size == model.linear else RIDGE_ACCURACY
        at_low = (point <= model.low)[:size]
        at_high = (point >= model.high)[:size]
        is_inside = not (at_low | at_high).any()
        stays = np.zeros(size, dtype=bool) if is_inside else (at_low & (slope <= 0)) | (at_high & (slope >= 0))
        if held is not None and np.count_nonzero(held) == 1:
            stays |= held != 0
        step = np.zeros(len(point))
        while True:
            step[:size] = information.step(slope, extra, ~stays, held, accuracy)
            if is_inside:
                return step
            crosses = (at_low & (step[:size] < 0)) | (at_high & (step[:size] > 0))
            if not crosses.any():
                return step
            stays |= crosses
