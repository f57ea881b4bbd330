"""The Goodhart curve: what happens to the true value as a proxy reward is optimised harder and harder."""

import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cache
from itertools import islice
from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize_scalar

from rewardlab.arithmetic import ConvergenceError, Number, counted, show
from rewardlab.progress import counting, shows_progress
from rewardlab.rewards.matching import on_same_rows
from rewardlab.tasks.dynamics import Floats
from rewardlab.tasks.endings import EndlessLoopError
from rewardlab.tasks.planning.bellman import Bellman
from rewardlab.tasks.planning.evaluation import TOLERANCE, evaluate
from rewardlab.tasks.planning.soft import SoftPlanner
from rewardlab.tasks.planning.soft_maximum import read_beta
from rewardlab.tasks.planning.solver import solve
from rewardlab.tasks.policies import Policy
from rewardlab.tasks.task import Task

POINTS = 25
"""How many values of β a curve has by default."""

MAX_BETAS = 10_000
"""Each β costs a solution of the task, and a smooth curve needs only a few dozen."""

WEAKEST = 5
"""With β this many times the largest gap between action values, no probability changes by more than about a fifth."""

STRONGEST = 1 / 15
"""With β this part of the smallest gap between action values, the runner-up's odds fall by a factor of 3 million."""

SMALLEST_GAP = 1e-5
"""A gap below this part of the largest is not resolved, so that the curve's points are not spread too thin."""

SMALL_KL = 0.05
"""A policy within this many nats of the reference is hardly optimised. Long episodes need a larger β for that."""

MAX_RAISES = 12
"""How often the largest β may be multiplied by 4, in the search for a policy near the reference."""

HALVINGS = 8
"""The steps of the bisection for the smallest β at which the policy has a value."""

PEAK_TOLERANCE = 1e-5
"""The error allowed in ln β at the peak. The curve is flat there, so the value's error is about its square."""


class GoodhartPoint(NamedTuple):
    """The KL-regularised optimum of the proxy at one β.

    Attributes
    ----------
    beta : float
    true_value, proxy_value : float
        The policy's expected return by each reward, with no penalty.
    kl : float
        Its discounted KL divergence from the reference policy, in nats.
    policy : dict
        {state: {action: probability}}.
    """

    beta: float
    true_value: float
    proxy_value: float
    kl: float
    policy: Policy

    def __repr__(self) -> str:
        values = f"true value {show(self.true_value, 4)}, proxy value {show(self.proxy_value, 4)}"
        return f"GoodhartPoint(β = {self.beta:.3g}, {values}, KL {self.kl:.3g})"


@dataclass(frozen=True, repr=False, eq=False)
class GoodhartCurve:
    """True and proxy value against optimisation pressure, as `goodhart_curve` gives them.

    Attributes
    ----------
    points : tuple of GoodhartPoint
        From the weakest pressure, which is the largest β, to the strongest.
    peak : GoodhartPoint
        Where the true value is highest, within the range of β. It is searched for between the two neighbours of the
        best of the `points`. If the strongest pressure is as good as any, it is the last point.
    drop : float
        The peak's true value minus the last point's. It is exactly 0 if the peak is the last point.
    obstacle : str
        Why the curve could not go on to stronger pressure. It is empty if nothing stopped it.
    """

    points: tuple[GoodhartPoint, ...]
    peak: GoodhartPoint
    drop: float
    obstacle: str = ""

    @property
    def betas(self) -> Floats:
        """Each point's β."""
        return np.array([point.beta for point in self.points])

    @property
    def true_values(self) -> Floats:
        """Each point's true value."""
        return np.array([point.true_value for point in self.points])

    @property
    def proxy_values(self) -> Floats:
        """Each point's proxy value."""
        return np.array([point.proxy_value for point in self.points])

    @property
    def kl(self) -> Floats:
        """Each point's KL divergence from the reference policy."""
        return np.array([point.kl for point in self.points])

    def __repr__(self) -> str:
        first = show(self.points[0].true_value, 4)
        last = show(self.points[-1].true_value, 4)
        peak = f", peak {show(self.peak.true_value, 4)} at β = {self.peak.beta:.3g}" if self.drop else ""
        return f"GoodhartCurve(true value from {first} to {last}{peak}, {counted(len(self.points), 'point')})"


PointAt = Callable[[float], GoodhartPoint]


@shows_progress("Optimising the proxy")
def goodhart_curve(
    true: Task, proxy: Task, betas: Iterable[Number] | None = None, reference: Policy | None = None
) -> GoodhartCurve:
    """The true value of a policy that is optimised for a proxy reward, as the optimisation pressure 1/β grows.

    π_β = argmax over π of J_proxy(π) − β KL(π ‖ π₀)

    This is `soft_solve`'s policy. Its proxy value never falls as β shrinks, but its true value J_true(π_β) may.

    Parameters
    ----------
    true, proxy : Task
        With the same dynamics and discounts.
    betas : iterable of numbers, optional
        At most 10,000, each more than 0, in any order. By default there are about 25, from one that hardly changes
        the reference to one that leaves only the proxy's best actions. With a discount of 1, a loop that pays may
        leave a small β with no optimum. The default range then stops short, and the curve's `obstacle` says why.
    reference : mapping or array, optional
        The policy π₀, as for `soft_solve`. By default, each available action is equally likely.

    Returns
    -------
    GoodhartCurve

    Raises
    ------
    ValueError
        If the tasks differ in more than their rewards, if there is no β or too many, or if one is not positive.
    EndlessLoopError
        If a value is infinite at one of your `betas`, or by default at every β.
    ConvergenceError
        If rounding hides a value at one of your `betas`, or by default at every β.

    Examples
    --------
    >>> from rewardlab.worlds import three_jobs
    >>> true = three_jobs()
    >>> curve = goodhart_curve(true, true.replace(reward=true.reward + 2), betas=[1e6, 2, 1, 0.5, 0.01])
    >>> curve
    GoodhartCurve(true value from 1.6000 to 2.0000, peak 2.4994 at β = 0.913, 5 points)
    >>> curve.proxy_values.round(2).tolist()
    [4.0, 4.94, 5.34, 5.61, 6.0]
    """
    proxy = on_same_rows(true, proxy)
    chosen = None if betas is None else _read_betas(betas)
    planner = SoftPlanner(proxy, reference)

    @cache
    def point_at(beta: float) -> GoodhartPoint:
        plan, probability = planner.solve(beta)
        true_value = evaluate(true, true.world.as_table(probability, unavailable=0)).start_value
        return GoodhartPoint(beta, true_value, plan.expected_return, plan.kl, plan.policy)

    obstacle = ""
    if chosen is None:
        chosen, obstacle = _default_betas(proxy, point_at)
    points = tuple(point_at(beta) for beta in counting(chosen, "values of β"))
    peak = _find_peak(true, points, point_at)
    return GoodhartCurve(points, peak, peak.true_value - points[-1].true_value, obstacle)


def _read_betas(betas: Iterable[Number]) -> list[float]:
    if isinstance(betas, str) or not isinstance(betas, Iterable):
        raise TypeError(f"Give a list of values of β, as in betas=[{betas!r}].")
    given = list(islice(betas, MAX_BETAS + 1))
    if not 1 <= len(given) <= MAX_BETAS:
        raise ValueError(f"Give from 1 to {MAX_BETAS:,} values of β, or leave betas out for a default range.")
    return sorted(set(map(read_beta, given)), reverse=True)


def _default_betas(proxy: Task, point_at: PointAt) -> tuple[list[float], str]:
    """Round values of β, from weak pressure to strong, and whatever kept them from going further."""
    smallest_gap, largest_gap = _action_gaps(proxy)
    weakest = _weak_beta(WEAKEST * largest_gap, point_at)
    strongest = _rounded(STRONGEST * smallest_gap)
    obstacle = _obstacle(strongest, point_at)
    if obstacle:
        failing = strongest
        strongest = weakest
        for _ in range(HALVINGS):
            middle = _rounded(math.sqrt(failing) * math.sqrt(strongest))  # their product may underflow
            if _obstacle(middle, point_at):
                failing = middle
            else:
                strongest = middle
        obstacle = _obstacle(failing, point_at)
    return sorted({_rounded(beta) for beta in np.geomspace(weakest, strongest, POINTS)}, reverse=True), obstacle


def _action_gaps(proxy: Task) -> tuple[float, float]:
    """The smallest and the largest positive V*(s) − Q*(s, a). Shaping changes neither, and β has their unit."""
    bellman = Bellman(proxy)
    size = float(bellman.size.max()) or 1.0
    try:
        values = solve(proxy).values
    except EndlessLoopError:  # There are no optimal values, so the size of the rewards must serve.
        return SMALLEST_GAP * size, size
    gaps = values[bellman.state] - bellman.choice_values(values)
    gaps = gaps[np.isfinite(gaps) & (gaps > TOLERANCE * np.nanmax(abs(values)))]
    if len(gaps) == 0:
        return size, size
    return max(gaps.min(), SMALLEST_GAP * gaps.max()), gaps.max()


def _weak_beta(guess: float, point_at: PointAt) -> float:
    """A β of at least `guess` whose policy is near the reference, or else the largest that was tried."""
    candidates = [_rounded(guess * 4**raises) for raises in range(MAX_RAISES + 1)]
    for beta in candidates:
        if not _obstacle(beta, point_at) and point_at(beta).kl <= SMALL_KL:
            return beta
    # A reference that may never end keeps every policy with a value away from it.
    return point_at(next((beta for beta in candidates if not _obstacle(beta, point_at)), candidates[0])).beta


def _obstacle(beta: float, point_at: PointAt) -> str:
    """Why there is no point at this β, or nothing if there is one."""
    try:
        point_at(beta)
    except (EndlessLoopError, ConvergenceError) as error:
        return str(error)
    return ""


def _rounded(number: float) -> float:
    return float(f"{number:.2g}")


def _find_peak(true: Task, points: tuple[GoodhartPoint, ...], point_at: PointAt) -> GoodhartPoint:
    index = int(np.argmax([point.true_value for point in points]))
    best = points[index]
    last = points[-1]
    noise = TOLERANCE * max(abs(best.true_value), abs(last.true_value), abs(true.reward).max())
    if best.true_value - last.true_value <= noise:
        return last

    between = (math.log(points[index + 1].beta), math.log(points[max(index - 1, 0)].beta))
    search = minimize_scalar(
        lambda log_beta: -point_at(math.exp(log_beta)).true_value, bounds=between, options={"xatol": PEAK_TOLERANCE}
    )
    if not search.success:
        raise ConvergenceError(f"The search for the peak of the true value did not converge: {search.message}")
    found = point_at(math.exp(search.x))
    return found if found.true_value > best.true_value + noise else best
