"""A second look at the states that are so far from a goal that a float cannot show which way it lies.

At 400 steps from the goal, with γ = 0.9 and a cost of 1 a step, every action's value is −10 to 16 digits. With no cost,
and at 8,000 steps, every action's value underflows to 0. The cure is to plan for those states alone, with values
measured from their common level, and magnified. That changes no preference between actions.
"""

import numpy as np

from rewardlab.rounding import cancelled
from rewardlab.tasks.dynamics import Flags, Floats, Indices
from rewardlab.tasks.planning.bellman import Bellman
from rewardlab.tasks.planning.evaluation import TOLERANCE
from rewardlab.tasks.planning.improvement import Plan
from rewardlab.tasks.planning.sweeps import optimal_plan
from rewardlab.tasks.task import HUGE

FAINT = 1e-200
"""Values below this are near enough to underflow that the states beyond them are planned for again, magnified."""

FLAT = 1e-5
"""Values this close to a common level, relatively, are planned for again, measured from that level."""


def steer_from_afar(bellman: Bellman, plan: Plan) -> Indices:
    """The plan's choices, decided again where a goal is too far away to show in a float."""
    chosen = plan.chosen.copy()
    level = _common_level(bellman, plan)
    is_far = abs(plan.values - level) <= FLAT * abs(level) if level else _fading(plan)
    while is_far.any():
        bellman = _magnified(bellman, plan.values, is_far, level)
        plan, _ = optimal_plan(bellman)
        chosen[is_far] = plan.chosen[is_far]
        level = 0
        is_far = is_far & _fading(plan)
    return chosen


def _common_level(bellman: Bellman, plan: Plan) -> float:
    """A value that many states have because all they can see is the same reward for ever. It is 0 if there is none."""
    if not bellman.discounted:
        return 0
    discount = bellman.expected_discount[plan.chosen]
    for_ever = bellman.reward[plan.chosen] / (1 - discount)
    sees_nothing_else = abs(plan.values - for_ever) <= TOLERANCE * abs(for_ever)
    is_flat = (discount > 0) & (for_ever != 0) & sees_nothing_else
    if is_flat.sum() < 2:
        return 0
    return float(np.quantile(for_ever[is_flat], 0.5, method="lower"))


def _fading(plan: Plan) -> Flags:
    """The states whose values are faint, if any of them is faint without being 0."""
    is_faint = plan.scale < FAINT
    if plan.scale[is_faint].any():
        return is_faint
    return np.zeros(len(is_faint), dtype=bool)


def _magnified(bellman: Bellman, values: Floats, inside: Flags, level: float) -> Bellman:
    """The problem for the states `inside`, where stepping outside ends it, and pays the value there less `level`."""
    reward_at_level = level * (1 - bellman.expected_discount)
    extra_reward = cancelled(bellman.reward - reward_at_level, bellman.size + abs(level))
    extra_outside = np.where(inside, 0, values - level)
    reward = extra_reward + bellman.matrix @ extra_outside
    size = abs(extra_reward) + bellman.matrix @ abs(extra_outside)
    factor = 1 / abs(level) if level else 1 / FAINT
    with np.errstate(over="ignore"):  # a choice that is that bad stays bad when it is clipped
        reward = np.clip(factor * reward, -HUGE, HUGE)
        size = np.clip(factor * size, 0, HUGE)
    return bellman.paying(reward, size).within(inside)
