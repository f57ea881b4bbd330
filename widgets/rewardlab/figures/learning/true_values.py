"""The finding of `overoptimisation`: the true value that each β and each n achieve, when a proxy is optimised."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize_scalar

from rewardlab.figures.learning.pressure import digits_for
from rewardlab.figures.shared.quantities import tied
from rewardlab.progress import counting
from rewardlab.rewards.tilting import ByResponse, ResponsePolicy, best_of_n, read_reference, read_rewards, tilt
from rewardlab.rounding import cancelled

DRAWS = (1, 2, 3, 4, 5, 6, 8, 12, 16, 32, 64)

CURVE_POINTS = 80
"""So many values of β make the curve look smooth, and bracket its peak."""

MOST_BARS = 6
"""With more responses than this, those that no policy favours share one row of bars."""


class Contest(NamedTuple):
    """The `reference` probability, the `proxy` reward and the `truth` of each response that the reference may give."""

    reference: dict[object, float]
    proxy: dict[object, float]
    truth: dict[object, float]


class Outcome(NamedTuple):
    """A `policy`, its `kl` divergence from the reference, and its expected `proxy` and `true` rewards."""

    policy: dict[object, float]
    kl: float
    proxy: float
    true: float


class Curves(NamedTuple):
    """What each method achieves.

    Attributes
    ----------
    reference : Outcome
    tilted, best_of : dict from number to Outcome
        By β from large to small, and by n from small to large.
    peak : float
        The β with the highest true value.
    rows : list of responses
        Those that get bars of their own.
    contest : Contest
    digits : int
        How many significant digits tell the true values apart.
    """

    reference: Outcome
    tilted: dict[float, Outcome]
    best_of: dict[int, Outcome]
    peak: float
    rows: list[object]
    contest: Contest
    digits: int

    @property
    def ceiling(self) -> float:
        """The highest true value over all β. The reference is their limit as β grows."""
        return max(self.tilted[self.peak].true, self.reference.true)

    def beats_every_beta(self, n: int) -> bool:
        """Whether best-of-n has a true value above the `ceiling`."""
        drawn, ceiling = tied([self.best_of[n].true, self.ceiling])
        return bool(drawn > ceiling)


def read_contest(reference: ByResponse, proxy: ByResponse, truth: ByResponse) -> Contest:
    """The three mappings, checked and in floats."""
    possible = {response: p for response, p in read_reference(reference).items() if p > 0}
    proxies, truths = (read_rewards(reward, list(possible)) for reward in (proxy, truth))
    if np.ptp(tied([proxies.min(), proxies.max()])) == 0:
        raise ValueError("The proxy is the same for every response of the reference, so there is nothing to optimise.")
    return Contest(possible, dict(zip(possible, proxies, strict=True)), dict(zip(possible, truths, strict=True)))


def draws_for(contest: Contest) -> list[int]:
    """Enough draws to make the proxy's favourite all but sure, however rare it is."""
    favourite = max(contest.proxy, key=lambda response: contest.proxy[response])
    most = min(4 / contest.reference[favourite], 1e9)
    if most <= DRAWS[-1]:
        return list(DRAWS)
    return [1, 2, 3, *(int(float(f"{n:.2g}")) for n in np.geomspace(4, most, len(DRAWS) - 3))]


def find_curves(contest: Contest, betas: Sequence[float], draws: Sequence[int]) -> Curves:
    """The outcome of each n, and of each β together with many between and beyond them."""
    sizes = {response: abs(reward) for response, reward in contest.truth.items()}

    def outcome(found: ResponsePolicy) -> Outcome:
        true = cancelled(np.array(found.expect(contest.truth)), np.array(found.expect(sizes)))
        return Outcome(found.policy, found.kl, found.expect(contest.proxy), float(true))

    def at(beta: float) -> Outcome:
        return outcome(tilt(contest.reference, contest.proxy, beta))

    grid = sorted({*betas, *np.geomspace(min(betas) / 4, 10 * max(betas), CURVE_POINTS).tolist()})
    tilted = {beta: at(beta) for beta in counting(grid, "penalties")}
    highest = int(np.argmax([tilted[beta].true for beta in grid]))
    bracket = np.log([grid[max(highest - 1, 0)], grid[min(highest + 1, len(grid) - 1)]])
    refined = math.exp(minimize_scalar(lambda x: -at(math.exp(x)).true, bounds=bracket, method="bounded").x)
    tilted[refined] = at(refined)
    peak = max(grid[highest], refined, key=lambda beta: tilted[beta].true)

    best_of = {n: outcome(best_of_n(contest.reference, contest.proxy, n)) for n in draws}
    shown = [*best_of.values(), *(tilted[beta] for beta in betas)]
    likeliest = sorted(contest.reference, key=lambda response: -max(each.policy[response] for each in shown))
    kept = likeliest if len(likeliest) <= MOST_BARS else likeliest[: MOST_BARS - 1]
    rows = sorted(kept, key=lambda response: contest.proxy[response])
    reference = outcome(ResponsePolicy(contest.reference, 0.0))
    digits = digits_for(list(contest.truth.values()))
    return Curves(reference, dict(sorted(tilted.items(), reverse=True)), best_of, peak, rows, contest, digits)
