"""Preferences as objectives: when only an order is known, each unknown gap becomes an objective.

Rewards take unknown levels x₁ < … < x_d. If N counts how often each level is earned, discounted, then the value is
x·N = Δx·N↓, where Δx holds x₁ and the gaps, and N↓ counts each level *or better*. The formulas are reconstructed
from section 4.1 of Weng (2016).
"""

from collections.abc import Sequence

import numpy as np

from rewardlab.preferences.lotteries import History, sure
from rewardlab.preferences.utilities import discounted_counts
from rewardlab.tasks.analysis.lotteries import utility_of
from rewardlab.tasks.dynamics import Floats
from rewardlab.tasks.task import Task

MAX_LEVELS, MAX_CONDITION = 50, 1e6


def _indicators(task: Task) -> Floats:
    """Levels × rows: 1 where a row earns that level. The levels are the task's distinct rewards, from the lowest."""
    levels = np.unique(task.reward)
    if len(levels) > MAX_LEVELS:
        raise ValueError(f"The task has {len(levels):,} different rewards, and an order may have {MAX_LEVELS} levels.")
    return np.asarray(levels[:, None] == task.reward, dtype=float)


def decumulative(counts: Floats) -> Floats:
    """Each line, plus all those after it."""
    return np.asarray(counts[::-1].cumsum(axis=0)[::-1])


def ordered_rewards(task: Task) -> Task:
    """Keep only the order of the task's rewards. Objective k counts the steps that earn level k or better.

    A policy that is no worse in any objective is no worse for any levels in that order, provided that the lowest is
    not negative, or that all policies have the same first objective.

    >>> from rewardlab.worlds import one_choice
    >>> ordered_rewards(one_choice({"low": [3], "high": [70]})).objectives
    {'level 1 or better': array([1., 1.]), 'level 2 or better': array([0., 1.])}
    """
    return task.replace(
        objectives={f"level {k} or better": r for k, r in enumerate(decumulative(_indicators(task)), 1)}
    )


def history_counts(task: Task, histories: Sequence[History]) -> Floats:
    """H: for each history of (state, action, next state), a column of its discounted counts of each level."""
    indicators, discount = _indicators(task), utility_of(task).discount
    levels: dict[object, Floats] = {}
    for transition, column in zip(task.world.transitions(), indicators.T, strict=True):
        levels[transition] = np.maximum(levels.get(transition, column), column)
    for t in (t for history in histories for t in history if t not in levels or levels[t].sum() > 1):
        raise ValueError(f"{t!r} is not a (state, action, next state) of this world with a single reward.")
    counts = [discounted_counts(sure(*history), discount) for history in histories]
    return np.array(
        [sum((float(c) * levels[t] for t, c in each.items()), np.zeros(len(indicators))) for each in counts]
    ).T


def ordered_histories(task: Task, histories: Sequence[History]) -> Task:
    """Keep only which rows share a reward, and an order on `histories`, worst first: one for each level.

    If they are worth r₁ < … < r_d, then a policy's value is Δr times its vector of objectives.
    """
    indicators, counts = _indicators(task), history_counts(task, histories)
    if counts.shape != (len(indicators),) * 2:
        raise ValueError(
            f"The task has {len(indicators)} reward levels, so give as many histories, not {len(histories)}."
        )
    if not (condition := np.linalg.cond(counts)) <= MAX_CONDITION:
        fault = (
            "singular"
            if condition > 1e14
            else f"ill-conditioned (condition number {condition:.3g}, limit {MAX_CONDITION:g})"
        )
        raise ValueError(
            f"The histories' discounted counts are {fault}. Choose histories that differ more in what they earn."
        )
    rewards = decumulative(np.asarray(np.linalg.solve(counts, indicators), dtype=float))
    return task.replace(objectives={f"history {k} or better": r for k, r in enumerate(rewards, 1)})
