"""The highest maximum of the likelihood, whether it is finite, and a penalised estimate for when it is not."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.special import chdtri

from rewardlab.preferences.counts import Floats
from rewardlab.preferences.fitting.climbing import ROUGH, Climb
from rewardlab.preferences.fitting.identification import is_separated
from rewardlab.preferences.fitting.likelihood import Evaluation, Likelihood
from rewardlab.preferences.fitting.questions import Flags
from rewardlab.progress import counting

FAINT_PENALTIES = (1e-6, 1e-9, 1e-12)
"""While a discount is free, the rewards can run away along a curved ridge. The search uses the first of these to stop
that, and then the next ones. If the rewards grow at each, there is no finite maximum."""

GROWTH = 1.05
"""Rewards that are multiplied by more than this, when the penalty falls a thousandfold, have grown."""

NEVER = 1e-5
"""An answer that is expected less often than this has been ruled out. A climb that runs away passes it well before
it stops."""

SEARCHED_QUESTIONS = 20_000
"""With more questions than this, the search for starts uses a random sample of about this many."""

GRID_STARTS = 4
"""How many of the peaks on a grid of constant discounts are climbed."""

RANDOM_STARTS = 8
"""How many random starts are added when each transition has its own discount."""

SAME_DISCOUNT = 1e-3
"""Two climbs whose discounts differ by less than this have found the same maximum."""

FEW_UNKNOWNS = 10
"""With this many at most, a penalised estimate must lie inside every 95% interval. With more, that would leave almost
no penalty, and wild estimates, so it need only lie inside their joint region."""


class Maximum(NamedTuple):
    """The result of maximising the likelihood with no penalty.

    Attributes
    ----------
    peaks : list of Evaluation
        The different local maxima that were found, from the highest down.
    is_finite : bool
        If not, the first peak is a point far out, where the likelihood is nearly at its upper limit.
    ruled_out : array of shape (rows,)
        The answers to which the first peak gives no probability.
    """

    peaks: list[Evaluation]
    is_finite: bool
    ruled_out: Flags


def maximise(likelihood: Likelihood) -> Maximum:
    """Maximise the likelihood, and find out whether its maximum is finite."""
    model = likelihood.model
    grows = False
    if model.is_linear.all():
        peaks = [Climb(likelihood).rewards_from_zero()]
    else:
        faint = search(likelihood, FAINT_PENALTIES[0])
        is_perfect = likelihood.reproduces_every_answer(faint[0])
        followed = [_without_penalty(likelihood, peak, is_perfect) for peak in faint]
        peaks = _different_peaks(Climb(likelihood, tolerance=ROUGH), [peak for peak, _ in followed])
        grows = next(grew for peak, grew in followed if peak is peaks[0])

    best = peaks[0]
    ruled_out = likelihood.never_given(best, max(NEVER, 1000 * Climb(likelihood).least_gain(best)))
    if grows or not ruled_out.any():
        return Maximum(peaks, not grows, ruled_out)
    runs_away = is_separated(best.design, model.linear, ruled_out)
    if not (runs_away or model.is_linear.all()):
        runs_away = is_separated(likelihood.jacobian(best), model.linear, ruled_out)
    return Maximum(peaks, not runs_away, ruled_out)


def _without_penalty(likelihood: Likelihood, peak: Evaluation, is_perfect: bool) -> tuple[Evaluation, bool]:
    """Follow a peak as the penalty fades, and say whether its rewards keep growing.

    If some point reproduces every answer, no other discounts can beat it in the limit, so they are not searched.
    """
    linear = likelihood.model.linear
    for penalty in FAINT_PENALTIES[1:]:
        size = max(float(np.linalg.norm(peak.point[:linear])), 1)
        climb = Climb(likelihood, penalty)
        peak = climb.rewards_from(peak.point) if is_perfect else climb.all_from(peak.point)
        if np.linalg.norm(peak.point[:linear]) <= GROWTH * size:
            return peak, False
    return peak, True


def search(likelihood: Likelihood, penalty: float) -> list[Evaluation]:
    """The local maxima of the penalised likelihood that several starts lead to, from the highest down."""
    model = likelihood.model
    if model.is_linear.all():
        return [Climb(likelihood, penalty).rewards_from_zero()]

    rng = np.random.default_rng(0)
    questions = likelihood.questions
    if len(questions) > 2 * SEARCHED_QUESTIONS:
        share = SEARCHED_QUESTIONS / len(questions)
        sample = likelihood.with_questions(questions.only(rng.random(len(questions)) < share))
        starts = [peak.point for peak in search(sample, penalty * share)[:GRID_STARTS]]
    else:
        grid = discount_grid(likelihood.histories.longest)
        starts = _peaks_on_a_grid(Climb(likelihood, penalty, ROUGH), grid)
        discounts = len(model.discounting.parameters)
        if discounts > 1:
            starts += [model.start(rng.choice(grid[1:-1], discounts)) for _ in range(RANDOM_STARTS)]
    climb = Climb(likelihood, penalty, ROUGH)
    peaks = _different_peaks(climb, [climb.all_from(start) for start in counting(starts, "starts")])
    return [Climb(likelihood, penalty).all_from(peaks[0].point), *peaks[1:]]


def discount_grid(longest: int) -> Floats:
    """Discounts from 1 down to 0. Near 1 they are close enough to resolve γⁿ, for n up to `longest`."""
    halvings = max(int(np.ceil(np.log2(2 * max(longest, 1)))), 1)
    near_one = 1 - 0.1 / np.sqrt(2) ** np.arange(1, 2 * halvings)
    return np.concatenate([[1], near_one[::-1], np.linspace(0.9, 0.1, 9), [0.03, 0]])


def _peaks_on_a_grid(climb: Climb, grid: Floats) -> list[Floats]:
    """The points with a constant discount that are higher than their neighbours."""
    model = climb.likelihood.model
    point = model.start()
    points = []
    heights = []
    for phi in counting(grid, "discounts"):
        here = climb.rewards_from(np.where(model.is_linear, point, phi))
        point = here.point
        points.append(point)
        heights.append(climb.height(here))

    # On a level stretch only the first point counts, which is the one that discounts least.
    margin = climb.least_gain(here)
    padded = np.array([-np.inf, *heights, -np.inf])
    is_peak = (padded[1:-1] > padded[:-2] + margin) & (padded[1:-1] >= padded[2:] - margin)
    is_peak[np.argmax(np.array(heights) >= max(heights) - margin)] = True
    best_first = sorted(np.flatnonzero(is_peak), key=lambda position: -heights[position])
    return [points[position] for position in sorted(best_first[:GRID_STARTS])]


def _different_peaks(climb: Climb, peaks: Sequence[Evaluation]) -> list[Evaluation]:
    """The peaks from the highest down, without repeats. Of those that tie for the top, the earliest comes first."""
    top = max(map(climb.height, peaks))
    best = next(peak for peak in peaks if climb.height(peak) >= top - climb.least_gain(peak))
    linear = climb.likelihood.model.linear
    kept = [best]
    for peak in sorted(peaks, key=climb.height, reverse=True):
        if all(abs(peak.point - other.point)[linear:].max() > SAME_DISCOUNT for other in kept):
            kept.append(peak)
    return kept


def penalised(likelihood: Likelihood, maximum: Maximum, fall: float | None = None) -> tuple[Evaluation, float]:
    """A finite estimate in place of an infinite one, and its penalty.

    The penalty is the strongest of 1, 0.1, 0.01, … whose estimate a likelihood-ratio test does not reject at 5%, or
    else is within `fall` of the top. If some point reproduces every answer, the estimate must do so too.
    """
    model = likelihood.model
    best = maximum.peaks[0]
    freedom = 1 if len(model.parameters) <= FEW_UNKNOWNS else len(model.parameters)
    lowest = best.log_likelihood - (fall or chdtri(freedom, 0.05) / 2)
    is_perfect = likelihood.reproduces_every_answer(best)
    starts = [model.start(peak.point[model.linear :]) for peak in maximum.peaks[:GRID_STARTS]]
    for penalty in 1 / 10 ** np.arange(12):
        climb = Climb(likelihood, penalty)
        estimate = max(map(climb.all_from, starts), key=climb.height)
        if estimate.log_likelihood >= lowest and (likelihood.reproduces_every_answer(estimate) or not is_perfect):
            return estimate, float(penalty)
    return best, FAINT_PENALTIES[-1]
