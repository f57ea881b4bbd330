"""Modified policy iteration, for discounted tasks. It evaluates each policy by a few sweeps, with no solve."""

from rewardlab.progress import counting
from rewardlab.tasks.dynamics import Floats, Indices
from rewardlab.tasks.planning.bellman import Bellman
from rewardlab.tasks.planning.evaluation import TOLERANCE
from rewardlab.tasks.planning.extrapolation import Sweeper
from rewardlab.tasks.planning.improvement import Plan, first_guess, improve
from rewardlab.tasks.planning.methods import Patience, suits_sweeps
from rewardlab.tasks.planning.stopping import StoppingRule, is_settled

FIRST_BACKUPS = 4
"""The first policies are too poor to evaluate at all, so it begins with a few steps of value iteration."""

SWEEPS = (6, 10, 14, 16, 16, 16, 24, 24, 24, 24, 32)
"""The most sweeps of each round. They grow as the policy settles."""

STRETCH = 1.6
"""A round may be this many times as long, if that is likely to make it the last."""

MARGIN = 8
"""The last sweeps aim at an error this many times below the tolerance, since most values are below the largest."""


def modified_policy_iteration(bellman: Bellman, tolerance: float) -> tuple[Plan, float | None]:
    """A plan in which each value is within `tolerance` times its own scale, and a bound on the error if it has one.

    It stops by MacQueen's bounds, once they also leave no doubt about any state's best action. They give one bound for
    all states, which cannot go below the rounding of the largest value. If some state needs more than that, the sweeps
    go on until every state's equation holds to its own last digits. If they are slow to get there, or if linear solves
    would be quicker, policy iteration finishes the work.
    """
    rule = StoppingRule(bellman, tolerance)
    sweeper = Sweeper(bellman.matrix, rule.one_discount)
    patience = Patience(sweeper, rule.horizon, may_end=not rule.one_discount)
    values, chosen = _first_backups(bellman)

    for number in counting(range(patience.most_rounds), "rounds", total=0):
        choice_values = bellman.choice_values(values)
        backup = bellman.improved(chosen, choice_values)
        chosen = backup.chosen
        change = backup.values - values
        bounds = rule.macqueen_bounds(backup, change)
        plan = rule.proven_plan(backup, choice_values, bounds)
        if plan is not None:
            return plan, bounds.error

        if bounds.common and bounds.are_near_rounding:
            # Until this is added, all values are off by one constant, whose rounding would hide the small ones.
            values = backup.values + rule.horizon * bounds.common
            continue

        has_changed = sweeper.follow(chosen)
        if bounds.common:
            change -= bounds.common
        if bounds.are_near_rounding:
            size_of_terms = bellman.size[chosen] + sweeper.matrix @ abs(values)
            change[is_settled(change, size_of_terms)] = 0
            if not change.any():
                return rule.settled_plan(backup, choice_values), None
            patience.reached_rounding()

        enough = sweeper.sweeps_for(tolerance * bounds.largest / MARGIN / bounds.error)
        usual = SWEEPS[min(number, len(SWEEPS) - 1)]
        sweeps = enough if enough <= STRETCH * usual else usual
        # Extrapolation overshoots in some states. In the last digits, that would keep near ties changing for ever.
        values += sweeper.sum(change, sweeps, extrapolate=not (bounds.are_near_rounding and has_changed))
        if patience.has_run_out():
            break
    return improve(bellman, chosen), None


def _first_backups(bellman: Bellman) -> tuple[Floats, Indices]:
    choice_values = bellman.reward
    for _ in range(FIRST_BACKUPS - 1):
        choice_values = bellman.choice_values(bellman.highest(choice_values))
    return first_guess(bellman, choice_values)


def optimal_plan(bellman: Bellman, tolerance: float = TOLERANCE, method: str = "auto") -> tuple[Plan, float | None]:
    """An optimal plan, by sweeps where they suit the task, with a bound on its error if the method gives one."""
    if method == "modified policy iteration" or (method == "auto" and suits_sweeps(bellman)):
        return modified_policy_iteration(bellman, tolerance)
    return improve(bellman), None
