"""Preferences as objectives: when only an order is known, each unknown gap becomes an objective.

Rewards take unknown levels x₁ < … < x_d. If N counts how often each level is earned, discounted, then the value is
x·N = Δx·N↓, where Δx holds x₁ and the gaps, and N↓ counts each level *or better*. The formulas are reconstructed
from section 4.1 of Weng (2016).
"""

from collections.abc import Hashable, Sequence

import numpy as np

from rewardlab.preferences.lotteries import History, sure
from rewardlab.preferences.utilities import discounted_counts
from rewardlab.progress import shows_progress
from rewardlab.rounding import ROUNDING
from rewardlab.tasks.analysis.lotteries import utility_of
from rewardlab.tasks.dynamics import Floats
from rewardlab.tasks.task import Task

MAX_LEVELS = 50
"""The most levels of an order. Each becomes an objective, and a task with more has measured rewards, not ranks."""

MAX_CONDITION = 1e6
"""The largest condition number of the histories' counts. It costs six digits, and leaves the nine that solvers need."""


@shows_progress("Counting the rewards")
def ordered_rewards(task: Task) -> Task:
    """Keep only the order of the task's rewards. Objective k counts the steps that earn level k or better.

    The levels x₁ < x₂ < … are the task's distinct rewards. If Dₖ is a policy's value in objective k, then its value for
    the reward is x₁ D₁ + (x₂ − x₁) D₂ + ….

    So a policy that is no worse in any objective is no worse for any levels in that order, provided that the lowest is
    not negative, or that all policies have the same first objective.

    Parameters
    ----------
    task : Task
        It has one reward, with at most 50 distinct values.

    Returns
    -------
    Task
        The same dynamics and discount, with one objective for each level, from the lowest.

    Raises
    ------
    ValueError
        If the task has objectives already, or has too many levels.

    Examples
    --------
    >>> from rewardlab.worlds import one_choice
    >>> ordered_rewards(one_choice({"low": [3], "high": [70]})).objectives
    {'level 1 or better': array([1., 1.]), 'level 2 or better': array([0., 1.])}
    """
    return _with_decumulative_objectives(task, _level_indicators(task), "level")


@shows_progress("Counting the rewards")
def ordered_histories(task: Task, histories: Sequence[History]) -> Task:
    """Keep only which rows share a reward, and an order on some histories.

    Let H hold the histories' discounted counts of each level, and N a policy's. Then H⁻¹N says how much of each history
    the policy amounts to, and objective k is the total Dₖ of those amounts for history k or better. If the histories
    have the returns r₁ < r₂ < …, then the policy's value is r₁ D₁ + (r₂ − r₁) D₂ + ….

    Parameters
    ----------
    task : Task
        It has one reward, with at most 50 distinct values. These are the levels.
    histories : sequence of tuples of (state, action, next state)
        As many histories as there are levels, from the worst to the best.

    Returns
    -------
    Task
        The same dynamics and discount, with one objective for each history.

    Raises
    ------
    ValueError
        If there are too many or too few histories, if a transition is not in the MDP or has several rewards, or if
        H is singular or nearly so.

    Examples
    --------
    To rest and then work is worse than to work and then rest.

    >>> from rewardlab.worlds import one_choice
    >>> task = one_choice({"rest": [0], "work": [1]}, discount=0.5)
    >>> rest, work = task.world.transitions()
    >>> ordered_histories(task, [(rest, work), (work, rest)]).objectives["history 2 or better"].round(3)
    array([-0.667,  1.333])
    """
    indicators = _level_indicators(task)
    counts = history_counts(task, histories)
    levels = len(indicators)
    if len(histories) != levels:
        raise ValueError(f"The task has {levels} reward levels, so give as many histories, not {len(histories)}.")
    _require_well_conditioned(counts)
    amounts = np.asarray(np.linalg.solve(counts, indicators), dtype=float)  # histories × rows
    return _with_decumulative_objectives(task, amounts, "history")


def history_counts(task: Task, histories: Sequence[History]) -> Floats:
    """H: the discounted number of times that each history earns each level of reward.

    Parameters
    ----------
    task : Task
        Its distinct rewards are the levels, from the lowest.
    histories : sequence of tuples of (state, action, next state)
        Each transition must have a single reward in the task.

    Returns
    -------
    array of shape (levels, histories)
        One column for each history.

    Raises
    ------
    ValueError
        If a transition is not in the MDP, or has several rewards.

    Examples
    --------
    >>> from rewardlab.worlds import one_choice
    >>> task = one_choice({"rest": [0], "work": [1]}, discount=0.5)
    >>> rest, work = task.world.transitions()
    >>> history_counts(task, [(rest, work, work)]).tolist()
    [[1.0], [0.75]]
    """
    indicators = _level_indicators(task)
    level_of = _single_levels(task, indicators)
    discount = utility_of(task).discount

    counts = np.zeros((len(indicators), len(histories)))
    for column, history in enumerate(histories):
        for transition in history:
            if transition not in level_of:
                raise ValueError(
                    f"{transition!r} is not a (state, action, next state) of this MDP with a single reward."
                )
        for transition, count in discounted_counts(sure(*history), discount).items():
            counts[level_of[transition], column] += float(count)
    return counts


def _level_indicators(task: Task) -> Floats:
    """Levels × rows: 1 where a row earns that level. The levels are the task's distinct rewards, from the lowest."""
    levels = np.unique(task.reward)
    if len(levels) > MAX_LEVELS:
        raise ValueError(f"The task has {len(levels):,} different rewards, and an order may have {MAX_LEVELS} levels.")
    return np.asarray(levels[:, None] == task.reward, dtype=float)


def _single_levels(task: Task, indicators: Floats) -> dict[Hashable, int]:
    """The level of each transition. One whose rows earn several different levels is left out."""
    row_levels = indicators.argmax(axis=0).tolist()
    earned: dict[Hashable, set[int]] = {}
    for transition, level in zip(task.world.transitions(), row_levels, strict=True):
        earned.setdefault(transition, set()).add(level)
    return {transition: min(levels) for transition, levels in earned.items() if len(levels) == 1}


def _with_decumulative_objectives(task: Task, amounts: Floats, noun: str) -> Task:
    """The task whose objective k pays line k of `amounts`, plus all the lines after it."""
    decumulative = amounts[::-1].cumsum(axis=0)[::-1]
    objectives = {f"{noun} {k} or better": reward for k, reward in enumerate(decumulative, start=1)}
    return task.replace(objectives=objectives)


def _require_well_conditioned(counts: Floats) -> None:
    condition = np.linalg.cond(counts)
    if condition <= MAX_CONDITION:
        return
    if condition > 1 / ROUNDING:
        fault = "singular"
    else:
        fault = f"ill-conditioned (condition number {condition:.3g}, limit {MAX_CONDITION:g})"
    raise ValueError(
        f"The histories' discounted counts are {fault}. Choose histories that differ more in what they earn."
    )
