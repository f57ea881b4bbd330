"""Confidence intervals by profile likelihood.

The *profile* of a quantity at a value is the highest log-likelihood that any point with that value reaches. The
interval holds the values whose profile is within z²/2 of the maximum, where z = 1.96 for 95%. Unlike the estimate
± z standard errors (Wald's interval), it need not be symmetric, and so it holds near γ = 1 and at infinite estimates.
"""

from copy import copy
from functools import cached_property

import numpy as np
import scipy
from scipy.special import ndtri

from rewardlab.arithmetic import ConvergenceError
from rewardlab.preferences.counts import Floats
from rewardlab.preferences.fitting.climbing import Climb
from rewardlab.preferences.fitting.costs import profile_steps, step_seconds
from rewardlab.preferences.fitting.estimates import Estimate
from rewardlab.preferences.fitting.identification import NullSpace
from rewardlab.preferences.fitting.information import inverse
from rewardlab.preferences.fitting.likelihood import Evaluation
from rewardlab.preferences.fitting.maxima import FAINT_PENALTIES, GRID_STARTS, penalised
from rewardlab.progress import shows_progress

MOST_PROFILED_REWARDS = 50
LONGEST_PROFILE = 0.25
"""With more rewards than this, or if a profile would take more seconds, a finite reward gets Wald's interval."""

FAR = 1_000
"""If the profile has not fallen after this many times the first step, the interval has no end on that side."""

CLOSE = 2e-4
"""An end has been found when it is within this many standard errors. Each climb stops at a tenth of this gain."""

HELD_BACK = 100
"""If the faint penalty holds back rewards that would run away, it costs the likelihood a few times its own size. A
point that misses the interval by less than this many times that size may therefore belong in it."""

NARROW = 1e-6
"""Where the profile falls like a cliff, the end is found to within this share of the step that passed it."""


class Profiles:
    """The intervals of one estimate, each computed on first use."""

    def __init__(self, estimate: Estimate, level: float, progress: bool | None = None) -> None:
        self.estimate = estimate
        self.progress = progress
        self._seconds_left = np.inf
        self._last_step = np.inf  # no climb starts once the likelihood has taken this many steps
        # Each profiled interval, with the steps that it took. The copies that `within` makes share this.
        self._profiled: dict[bytes, tuple[tuple[float, float], int]] = {}
        self.model = estimate.model
        self.z = float(ndtri((1 + level) / 2))
        self._known: dict[tuple[bytes, bytes], tuple[float, float]] = {}

    @property
    def uses_wald(self) -> bool:
        """Whether the fit is so large that the finite rewards get Wald's intervals."""
        return self.model.linear > MOST_PROFILED_REWARDS or self._profile_seconds(is_finite=True) > LONGEST_PROFILE

    def _profile_seconds(self, is_finite: bool) -> float:
        return profile_steps(self.model, is_finite) * self._step_seconds

    @property
    def _step_seconds(self) -> float:
        return step_seconds(self.model, self.estimate.likelihood.histories.runs.size)

    @cached_property
    def peaks(self) -> list[Evaluation]:
        """The local maxima that are high enough to be inside every interval."""
        peaks = self.estimate.maximum.peaks
        return [peak for peak in peaks if self._distance(peak) < self.z][:GRID_STARTS]

    @cached_property
    def _starts(self) -> list[Evaluation]:
        """Where the walks begin. If the highest peak is infinitely far out, a penalised point is a better first."""
        if self.estimate.maximum.is_finite:
            return self.peaks
        nearer = self.estimate.best
        if self._distance(nearer) >= self.z:
            nearer, _ = penalised(self.estimate.likelihood, self.estimate.maximum, fall=self.z**2 / 4)
        return [nearer, *self.peaks]

    def within(self, seconds: float) -> "Profiles":
        """The same intervals, except that after about this much work, any that needs a profile is (NaN, NaN).

        The interval of a single discount is what the fit is for. It is always found, unless the fit is large and has
        no finite maximum. Then it is tried for about that long.
        """
        limited = copy(self)
        limited._seconds_left = seconds
        limited._known = {}
        return limited

    def interval(self, quantity: Floats) -> tuple[float, float]:
        """The interval of c·point, for a vector c."""
        used = np.flatnonzero(quantity)
        if not len(used):
            return 0.0, 0.0
        factor = float(quantity[used[0]])
        key = (used.tobytes(), (quantity[used] / factor).tobytes())
        if key not in self._known:
            with shows_progress("Finding an interval", self.progress):
                self._known[key] = self._interval(quantity / factor)
        low, high = self._known[key]
        return (factor * low, factor * high) if factor > 0 else (factor * high, factor * low)

    def _interval(self, uncentred: Floats) -> tuple[float, float]:
        is_determined = self.estimate.is_determined(uncentred[np.newaxis])[0]
        quantity = self.estimate.centred(uncentred)
        used = np.flatnonzero(quantity)
        is_one_parameter = len(used) == 1
        low = float(self.model.low[used[0]]) if is_one_parameter else -np.inf
        high = float(self.model.high[used[0]]) if is_one_parameter else np.inf
        if not is_determined:
            return low, high

        is_a_reward = np.isinf(high)
        if is_a_reward and self.uses_wald and self._is_finite(quantity):
            reach = self._reach(uncentred)
            at_peaks = [float(quantity @ peak.point) for peak in self.peaks]
            return max(min(at_peaks) - reach, low), max(at_peaks) + reach

        if is_a_reward or len(self.model.discounting.parameters) > 1:
            self._seconds_left -= self._profile_seconds(self.estimate.maximum.is_finite)
            if self._seconds_left < 0:
                return np.nan, np.nan
        return self._profiled_interval(quantity, uncentred, low, high)

    def _profiled_interval(self, quantity: Floats, uncentred: Floats, low: float, high: float) -> tuple[float, float]:
        """Both ends by profile. In a large fit that runs away, the work is hard to foresee, so it is counted."""
        likelihood = self.estimate.likelihood
        is_counted = self.uses_wald and not self.estimate.maximum.is_finite
        foreseen = profile_steps(self.model, is_finite=False)
        key = quantity.tobytes()
        if key not in self._profiled:
            first_step = likelihood.steps
            self._last_step = first_step + foreseen + self._seconds_left / self._step_seconds if is_counted else np.inf
            try:
                ends = self._both_ends(quantity, self._reach(uncentred), low, high)
            except TimeoutError:
                self._seconds_left = 0
                return np.nan, np.nan
            self._profiled[key] = (ends, likelihood.steps - first_step)
        ends, steps = self._profiled[key]
        if is_counted:
            self._seconds_left -= max(steps - foreseen, 0) * self._step_seconds
        return ends

    def _reach(self, uncentred: Floats) -> float:
        """Half the width of Wald's interval for a quantity, once the groups are centred."""
        used = np.flatnonzero(uncentred)
        variance = float(uncentred[used] @ self._centred_covariance[np.ix_(used, used)] @ uncentred[used])
        return float(self.z * max(variance, 0) ** 0.5)

    def _both_ends(self, quantity: Floats, reach: float, low: float, high: float) -> tuple[float, float]:
        """Walk both ways. The first step goes as far as Wald's interval reaches, unless that is very far."""
        is_a_reward = np.isinf(high)
        widest = (1 + abs(float(quantity @ self._starts[0].point))) / 2 if is_a_reward else 1 / 4
        step = reach if 0 < reach < widest else widest
        return self._furthest_end(quantity, -step, low), self._furthest_end(quantity, step, high)

    def _furthest_end(self, quantity: Floats, step: float, bound: float) -> float:
        """The end that the first start leads to, unless the slopes of another reach past it."""
        first, *others = self._starts
        end = self._end(quantity, first, step, bound)
        for peak in others:
            if end == bound:
                break
            is_past = (quantity @ peak.point - end) * step > 0
            here = peak if is_past else self._profile(quantity, end, peak, quantity)
            if here is not None and self._distance(here) < self.z - CLOSE:
                other = self._end(quantity, peak, step, bound)
                end = max(end, other) if step > 0 else min(end, other)
        return end

    def _profile(self, quantity: Floats, value: float, start: Evaluation, direction: Floats) -> Evaluation | None:
        """The highest point at which the quantity has this value. The climb begins in this direction from `start`.

        It is None if the other rewards run away too far to follow. The value has then not been ruled out.
        """
        if self.estimate.likelihood.steps > self._last_step:
            raise TimeoutError
        model = self.model
        point = start.point + (value - quantity @ start.point) / (quantity @ direction) * direction
        has_a_free_discount = (quantity[model.linear :] == 0).any()
        penalty = FAINT_PENALTIES[1] if has_a_free_discount else 0
        climb = Climb(self.estimate.likelihood, penalty, CLOSE / 10, held=quantity)
        try:
            here = climb.all_from(np.clip(point, model.low, model.high))
        except ConvergenceError:
            return None
        others = here.point[: model.linear][quantity[: model.linear] == 0]
        shortfall = (self._distance(here) ** 2 - self.z**2) / 2
        is_held_back = CLOSE < shortfall < HELD_BACK * penalty * (others @ others)
        return None if is_held_back else here

    def _end(self, quantity: Floats, peak: Evaluation, step: float, bound: float) -> float:
        """Walk from a peak towards the bound, until the profile has fallen far enough."""
        start = float(quantity @ peak.point)
        inside = peak  # the latest point that is inside the interval, from which the next climb starts
        direction = self._direction(quantity, peak)
        excesses = {start: self._distance(peak) - self.z}

        def excess(value: float) -> float:
            nonlocal inside
            if value not in excesses:
                here = self._profile(quantity, value, inside, direction)
                excesses[value] = -self.z if here is None else self._distance(here) - self.z
                if here is not None and excesses[value] < 0:
                    inside = here
            return excesses[value] if abs(excesses[value]) > CLOSE else 0

        previous = start
        multiple = 1.0
        while previous != bound:
            value = start + multiple * step
            if (value - bound) * step > 0:
                value = bound
            if excess(value) >= 0:
                return float(scipy.optimize.brentq(excess, previous, value, xtol=NARROW * abs(value - previous)))
            if np.isinf(bound) and multiple * abs(step) > FAR * max(abs(step), 1):
                break
            previous = value
            multiple *= 1.1 * self.z / max(self.z + excess(value), self.z / 4)  # aim a little past the end
        return bound

    def _direction(self, quantity: Floats, peak: Evaluation) -> Floats:
        """How to change the point to raise the quantity. Near a finite maximum, the covariance knows best."""
        if peak is self.peaks[0] and self.estimate.maximum.is_finite:
            with_the_others = self._covariance @ quantity
            if 0 < abs(with_the_others).max() < FAR * (quantity @ with_the_others):
                return with_the_others
        return quantity

    def _distance(self, here: Evaluation) -> float:
        """The fall from the maximum, in standard errors: √(2 × the fall in log-likelihood)."""
        fall = self.estimate.maximum.peaks[0].log_likelihood - here.log_likelihood
        return float(np.sqrt(2 * max(fall, 0)))

    @cached_property
    def _covariance(self) -> Floats:
        """The inverse of the information at the maximum. It is huge in the directions that are not identified."""
        likelihood = self.estimate.likelihood
        _, information = likelihood.slope_and_information(self.peaks[0], likelihood.jacobian(self.peaks[0]))
        return inverse(information)

    @cached_property
    def _centred_covariance(self) -> Floats:
        if not self.estimate.groups:
            return self._covariance
        return self.estimate.centred_point(self.estimate.centred_point(self._covariance).T)

    def _is_finite(self, quantity: Floats) -> bool:
        """Whether the quantity is determined even without the answers that have been ruled out."""
        return self.estimate.maximum.is_finite or bool(self._running_away.identifies(quantity[np.newaxis])[0])

    @cached_property
    def _running_away(self) -> NullSpace:
        jacobian = self.estimate.likelihood.jacobian(self.peaks[0])
        return NullSpace(jacobian, self.model.linear, ~self.estimate.maximum.ruled_out)
