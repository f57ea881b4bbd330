"""Eventual dominance: π is at least as good as π′ when Vₙ ≥ V′ₙ for all large n (Bowling et al. 2023).

If the limits, or the average rewards, differ, that settles it. Otherwise the gap Vₙ − V′ₙ is worked out in fractions.
It obeys a linear recurrence, and its signs for large n are fixed by the recurrence's largest roots.
"""

from contextlib import suppress
from typing import Any

import numpy as np

from rewardlab.arithmetic import ConvergenceError
from rewardlab.progress import shows_progress
from rewardlab.tasks.analysis.long_run import average_reward
from rewardlab.tasks.analysis.rational import exact_values
from rewardlab.tasks.analysis.recurrences import UndecidedError, lasting_signs
from rewardlab.tasks.chains import Chain
from rewardlab.tasks.endings import EndlessLoopError
from rewardlab.tasks.graphs import reachable
from rewardlab.tasks.planning.distant_goals import FAINT
from rewardlab.tasks.planning.evaluation import evaluate
from rewardlab.tasks.policies import Policy, choice_probabilities, mixture_parts
from rewardlab.tasks.task import Task

MAX_STATES = 80
"""The recurrence has a root for each state that is visited, and finding more than this many takes too long."""

CLEAR_GAIN = 1e-6
"""Numbers that come with no bound on their error must differ by this part of the size of their terms."""

CLEAR_LEAD = 100
"""Limits must differ by this many times their error bounds. Anything closer is left to exact arithmetic."""


@shows_progress("Comparing the policies")
def eventual_dominance(task: Task, policy: Policy, other: Policy) -> str:
    """Which of two policies has the higher n-step value for all large n. An answer is given only if it is certain.

    π is at least as good as π′ if there is an N such that Vₙ ≥ V′ₙ for all n ≥ N. Here Vₙ is the expected discounted
    reward of the first n steps.

    Parameters
    ----------
    task : Task
    policy, other : mapping, array or mixture
        As for `evaluate`.

    Returns
    -------
    {"better", "worse", "equal", "incomparable"}
        How `policy` compares with `other`. They are incomparable if the lead changes hands for ever.

    Raises
    ------
    UndecidedError
        If the limits do not settle it, and the exact analysis cannot, for example with over 80 states.

    Examples
    --------
    >>> from rewardlab.worlds import streams
    >>> task = streams({"swing": ([1], [-2, 2]), "still": ([], [0])}, discount=1)
    >>> eventual_dominance(task, {"start": "swing"}, {"start": "still"})
    'incomparable'
    """
    if _fingerprint(task, policy) == _fingerprint(task, other):
        return "equal"
    lead = _clear_lead(task, policy, other)
    signs = {int(np.sign(lead))} if lead else _exact_signs(task, policy, other)
    if signs == {1, -1}:
        return "incomparable"
    if not signs:
        return "equal"
    return "better" if signs == {1} else "worse"


def _fingerprint(task: Task, policy: Policy) -> list[Any]:
    """Something that is equal for two ways of writing the same policy."""
    return [(weight, choice_probabilities(task.world, part).tobytes()) for weight, part in mixture_parts(policy)]


def _clear_lead(task: Task, policy: Policy, other: Policy) -> float:
    """The gap between the limits, or failing those, between the average rewards. It is 0 if floats cannot tell."""
    try:
        first = evaluate(task, policy)
        second = evaluate(task, other)
    except (EndlessLoopError, ConvergenceError):
        if (task.discount < 1).any():
            return 0
        lead = average_reward(task, policy).start_gain - average_reward(task, other).start_gain
        margin = CLEAR_GAIN * abs(task.reward).max()
    else:
        lead = first.start_value - second.start_value
        margin = CLEAR_LEAD * (first.error_bound + second.error_bound)
        if abs(lead) <= margin:  # the bound is for the largest value, and the start's may be far smaller
            absolute = task.replace(reward=abs(task.reward))
            with suppress(EndlessLoopError, ConvergenceError):
                size = evaluate(absolute, policy).start_value + evaluate(absolute, other).start_value
                margin = CLEAR_GAIN * size + FAINT
    return lead if abs(lead) > margin else 0


def _exact_signs(task: Task, policy: Policy, other: Policy) -> set[int]:
    """The signs that Vₙ − V′ₙ takes for ever."""
    states = _count_visited(task, policy) + _count_visited(task, other)
    if states > MAX_STATES:
        raise UndecidedError(
            f"The limits do not settle it, and the policies visit over {MAX_STATES} states between them."
        )
    # The recurrence has one root for each state, and one for the running total. Whatever dies out in finitely many
    # steps has died after that many, and twice as many more terms then fix the recurrence.
    order = states + 1
    first = exact_values(task, policy, 3 * order + 1)
    second = exact_values(task, other, 3 * order + 1)
    gaps = [a - b for a, b in zip(first, second, strict=True)]
    return lasting_signs(gaps[order:])


def _count_visited(task: Task, policy: Policy) -> int:
    """How many states the policy visits before its discount is 0. Each part of a mixture counts by itself."""
    count = 0
    parts: list[Any] = [part for _, part in mixture_parts(policy)]
    for part in parts:
        steps = Chain(task.world, part).matrix(task.discount)
        count += int(reachable(steps, task.world.start > 0).sum())
    return count
