"""Modified policy iteration, for discounted tasks. It evaluates each policy by a few sweeps, with no solve."""

from typing import NamedTuple

import numpy as np
from scipy import sparse

from rewardlab.progress import counting
from rewardlab.rounding import EPSILON
from rewardlab.tasks.dynamics import Flags, Floats, Indices
from rewardlab.tasks.planning.bellman import Bellman
from rewardlab.tasks.planning.extrapolation import Sweeper
from rewardlab.tasks.planning.factors import entry_rows, is_narrow
from rewardlab.tasks.planning.improvement import Plan, first_guess, improve

FIRST_BACKUPS = 4
"""The first policies are too poor to evaluate at all, so it begins with a few steps of value iteration."""

SWEEPS = (6, 10, 14, 16, 16, 16, 24, 24, 24, 24, 32)
"""The most sweeps of each round. They grow as the policy settles."""

STRETCH = 1.6
"""A round may be this many times as long, if that is likely to make it the last."""

FEWEST_ROUNDS = 50
MOST_ROUNDS = 1_000
ENTRIES_FOR_A_ROUND = 10_000
"""Where states mix slowly, sweeps may not converge, and policy iteration takes over. Its factors may have states²
entries. So the sweeps get the fewest rounds and one more for each this many entries, up to the most."""

MARGIN = 8
"""The last sweeps aim at an error this many times below the tolerance, since most values are below the largest."""

SAME_DISCOUNT = 1e-12
"""Expected discounts that are this close are one constant discount, apart from rounding."""

LONG_HORIZON = 150
"""With a longer horizon than this, linear solves are quicker than sweeps along a path."""


class Bounds(NamedTuple):
    """What one backup shows: every optimal value is within `error` of the backed-up value plus `shift`.

    `rounding` is the part of the error that no sweep can remove, and `largest` is the size of the largest value.
    The lead of one action over another is sure to within `doubt`.
    """

    shift: float
    error: float
    rounding: float
    largest: float
    doubt: float


def modified_policy_iteration(bellman: Bellman, tolerance: float) -> tuple[Plan, float | None]:
    """A plan in which each value is within `tolerance` times its own scale, and a bound on the error.

    It stops by MacQueen's bounds, once they also leave no doubt about any state's best action. They give one bound for
    all states, which cannot go below the rounding of the largest value. If some state's values are smaller than that
    allows, or if linear solves would be quicker, policy iteration finishes the work, and the bound is None.
    """
    discounts = [float(bellman.expected_discount.min()), float(bellman.expected_discount.max())]
    horizons = [discount / (1 - discount) for discount in discounts]
    sweeper = Sweeper(bellman.matrix, one_discount=discounts[1] - discounts[0] <= SAME_DISCOUNT)
    may_suit_solves = horizons[1] > LONG_HORIZON

    values = bellman.highest(bellman.reward)
    for _ in range(FIRST_BACKUPS - 1):
        values = bellman.highest(bellman.choice_values(values))

    rounds = min(FEWEST_ROUNDS + len(values) ** 2 // ENTRIES_FOR_A_ROUND, MOST_ROUNDS)
    for number in counting(range(rounds), "rounds", total=0):
        choice_values = bellman.choice_values(values)
        backed_up, chosen = bellman.best(choice_values)
        change = backed_up - values
        bounds = _macqueen_bounds(backed_up, change, horizons)
        finished = _finish(bellman, choice_values, chosen, bounds, tolerance)
        if finished is not None:
            return finished

        sweeper.follow(chosen)
        enough = sweeper.sweeps_for(tolerance * bounds.largest / MARGIN / bounds.error)
        usual = SWEEPS[min(number, len(SWEEPS) - 1)]
        values += sweeper.sum(change, enough if enough <= STRETCH * usual else usual)
        if may_suit_solves and not sweeper.is_quick:
            if _suits_solves(sweeper.matrix, horizons[1]):
                break
            may_suit_solves = False
    return improve(bellman, chosen), None


def _suits_solves(matrix: sparse.csr_array, horizon: float) -> bool:
    """Sweeps take time in proportion to the horizon, and a factorisation in proportion to the length of a step."""
    return is_narrow(matrix, longest=(horizon - LONG_HORIZON) / 2)


def _macqueen_bounds(backed_up: Floats, change: Floats, horizons: list[float]) -> Bounds:
    """Bounds from the least and the most that all later backups can add, when the last one made this `change`.

    Each backup passes on a part γ of the change before it, and γ + γ² + … is the horizon γ / (1 − γ). `horizons` has
    its smallest and its largest value over the choices.
    """
    least_change = float(change.min())
    most_change = float(change.max())
    low = min(horizon * least_change for horizon in horizons)
    high = max(horizon * most_change for horizon in horizons)
    shift = (low + high) / 2
    largest = float(max(backed_up.max() + shift, -backed_up.min() - shift))
    rounding = 2 * EPSILON * largest * (1 + horizons[1])
    error = (high - low) / 2 + rounding
    return Bounds(shift, error, rounding, largest, doubt=2 * error + most_change - least_change)


def _finish(
    bellman: Bellman, choice_values: Floats, chosen: Indices, bounds: Bounds, tolerance: float
) -> tuple[Plan, float | None] | None:
    """The answer, or None if more sweeps are needed and can still help."""
    is_stuck = bounds.error <= 3 * bounds.rounding
    if bounds.error > tolerance * bounds.largest and not is_stuck:
        return None
    is_final = _final_states(bellman)
    values = np.where(is_final, bellman.highest(bellman.reward), choice_values[chosen] + bounds.shift)
    plan = Plan(chosen, values, np.maximum(abs(values), bellman.size[chosen]))
    needed = tolerance * plan.scale[~is_final].min(initial=bounds.largest)
    if bounds.error <= needed:
        settled = _with_ties_settled(bellman, plan, choice_values, bounds.doubt)
        if settled is not None:
            return settled, bounds.error
    if is_stuck or needed < 2 * bounds.rounding:
        is_informed = plan.scale > 2 * bounds.error
        return improve(bellman, np.where(is_informed, chosen, first_guess(bellman))), None
    return None


def _final_states(bellman: Bellman) -> Flags:
    """The states in which every choice ends the episode, or stays put and pays nothing."""
    ends = bellman.expected_discount == 0
    stays = np.zeros(len(ends), dtype=bool)
    unpaid = (bellman.size == 0).nonzero()[0]
    if len(unpaid):
        steps = bellman.matrix[unpaid]
        rows = entry_rows(steps)
        stays[unpaid] = np.bincount(rows, steps.indices != bellman.state[unpaid][rows], len(unpaid)) == 0
    if not (ends.any() or stays.any()):
        return np.zeros(len(bellman.first), dtype=bool)
    return np.asarray(np.logical_and.reduceat(ends | stays, bellman.first))


def _with_ties_settled(bellman: Bellman, plan: Plan, choice_values: Floats, doubt: float) -> Plan | None:
    """The plan, with ties going to the first action. It is None if an error of `doubt` could hide a tie or a gain."""
    may_be_best = choice_values >= (choice_values[plan.chosen] - doubt)[bellman.state]
    if np.count_nonzero(may_be_best) == len(plan.chosen):
        return plan
    is_best = bellman.greedy_choices(choice_values, bellman.noise(plan.scale))
    if (may_be_best & ~is_best).any():
        return None
    return plan._replace(chosen=bellman.first_of(is_best))
