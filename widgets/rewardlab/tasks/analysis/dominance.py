"""Eventual dominance: π is at least as good as π′ when Vₙ ≥ V′ₙ for all large n (Bowling et al. 2023).

If the limits, or the average rewards, differ, that settles it. Otherwise the gap Vₙ − V′ₙ is worked out in fractions.
It obeys a linear recurrence, and its signs for large n are fixed by the recurrence's largest roots.
"""

from contextlib import suppress

import numpy as np

from rewardlab.tasks.analysis.long_run import average_reward
from rewardlab.tasks.analysis.rational import exact_values
from rewardlab.tasks.analysis.recurrences import UndecidedError, lasting_signs
from rewardlab.tasks.endings import EndlessLoopError
from rewardlab.tasks.graphs import reachable
from rewardlab.tasks.planning.evaluation import evaluate
from rewardlab.tasks.planning.linear import ConvergenceError
from rewardlab.tasks.policies import Chain, Policy, choice_probabilities
from rewardlab.tasks.task import Task

MAX_STATES = 80
VERDICTS = {(False, False): "equal", (True, False): "better", (False, True): "worse", (True, True): "incomparable"}


def eventual_dominance(task: Task, policy: Policy, other: Policy) -> str:
    """Whether `policy` is "better" than `other`, "worse", "equal" or "incomparable". It never guesses.

    >>> from rewardlab.worlds import streams
    >>> task = streams({"swing": ([1], [-2, 2]), "still": ([], [0])}, discount=1)
    >>> eventual_dominance(task, {"start": "swing"}, {"start": "still"})
    'incomparable'
    """
    if np.array_equal(choice_probabilities(task.world, policy), choice_probabilities(task.world, other)):
        return "equal"
    gap = 0.0
    if (task.discount == 1).all():
        gap = average_reward(task, policy).start_gain - average_reward(task, other).start_gain
        gap *= abs(gap) > 1e-6 * abs(task.reward).max()
    with suppress(EndlessLoopError, ConvergenceError):
        first, second = evaluate(task, policy), evaluate(task, other)
        gap = first.start_value - second.start_value
        gap *= abs(gap) > 100 * (first.error_bound + second.error_bound)
    if gap:
        return "better" if gap > 0 else "worse"

    order = 1 + sum(
        int(reachable(Chain(task.world, p).matrix(task.discount), task.world.start > 0).sum()) for p in (policy, other)
    )
    if order > MAX_STATES + 1:
        raise UndecidedError(
            f"The limits do not settle it, and the policies visit over {MAX_STATES} states between them."
        )
    gaps = [a - b for a, b in zip(*(exact_values(task, p, 3 * order + 1) for p in (policy, other)), strict=True)]
    signs = lasting_signs(gaps[order:])  # by then, whatever dies out in finitely many steps has died
    return VERDICTS[1 in signs, -1 in signs]
