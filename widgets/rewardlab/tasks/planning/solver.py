"""An optimal policy, and its values.

A state's actions are judged at the scale of that state's own values, so a huge penalty somewhere else does not blur
them, and a reward a thousand steps away still steers them.
"""

import numpy as np

from rewardlab.rounding import cancelled
from rewardlab.tasks.dynamics import Flags, Floats, Indices
from rewardlab.tasks.planning.bellman import Bellman
from rewardlab.tasks.planning.evaluation import TOLERANCE, Solution, certified
from rewardlab.tasks.planning.improvement import Plan, error_bound, policy_iteration
from rewardlab.tasks.planning.linear import SMALL
from rewardlab.tasks.planning.sweeps import modified_policy_iteration
from rewardlab.tasks.policies import Choices
from rewardlab.tasks.task import HUGE, Task

METHODS = ("auto", "policy iteration", "modified policy iteration")

PATIENT = 0.9995
"""With a larger discount than this, sweeps converge too slowly to beat linear solves."""

FAINT = 1e-200
"""Values below this are near enough to underflow that the states beyond them are planned for again, magnified."""

FLAT = 1e-5
"""Values this close to a common level, relatively, are planned for again, measured from that level."""


def solve(task: Task, tolerance: float = TOLERANCE, method: str = "auto") -> Solution:
    """A best policy, and values within `tolerance` times the largest of the best values, or else an error.

    Each state's action is judged at the scale of its own values, however small they are beside the largest.

    If some choice is wholly undiscounted, `error_bound` is for the values of the policy returned, and no change of one
    action gains more than rounding. A loop that gains for ever, or a costly one with no way out, is an
    `EndlessLoopError`.

    >>> from rewardlab.worlds import taxi
    >>> solve(taxi()).policy["rank", "tourist"]
    'shortcut'
    """
    if method not in METHODS:
        raise ValueError(f"There is no method {method!r}. The methods are {METHODS}.")
    bellman = Bellman(task).with_rests()
    if method == "modified policy iteration" and not bellman.discounted:
        raise ValueError("Modified policy iteration needs a discount below 1 on every choice. Use policy iteration.")
    plan, error = _plan(bellman, tolerance, method)
    if error is None:
        error = error_bound(bellman, plan, good_enough=tolerance * abs(plan.values).max())
    policy = Choices(task.world, bellman.choices[_steer_from_afar(bellman, plan)])
    return certified(task, plan.values, policy, error, tolerance)


def best_plan(bellman: Bellman, method: str = "auto") -> Plan:
    """What `solve` finds, for choices that may have been restricted or given another reward."""
    plan, _ = _plan(bellman, TOLERANCE, method)
    return plan._replace(chosen=_steer_from_afar(bellman, plan))


def can_loop(task: Task) -> bool:
    """Whether some policy can go on for ever with no discount."""
    return bool(Bellman(task.replace(reward=0)).idle_choices().any())


def _plan(bellman: Bellman, tolerance: float, method: str) -> tuple[Plan, float | None]:
    suits_sweeps = len(bellman.first) > SMALL and bellman.discounted and bellman.sums.max() <= PATIENT
    if method == "modified policy iteration" or (method == "auto" and suits_sweeps):
        return modified_policy_iteration(bellman, tolerance)
    return policy_iteration(bellman), None


def _steer_from_afar(bellman: Bellman, plan: Plan) -> Indices:
    """The plan's choices, decided again where a goal is too far away to show in a float.

    At 400 steps from the goal, with γ = 0.9 and a cost of 1 a step, every action is worth −10 to 16 digits. With no
    cost, and at 8,000 steps, every action's value underflows to 0. The cure is to plan for those states alone, with
    values measured from their common level, and magnified. That changes no preference between actions.
    """
    chosen = plan.chosen.copy()
    level = _common_level(bellman, plan)
    far = abs(plan.values - level) <= FLAT * abs(level) if level else _fading(plan)
    while far.any():
        bellman = _magnified(bellman, plan.values, far, level)
        plan = policy_iteration(bellman)
        chosen[far] = plan.chosen[far]
        level = 0
        far = far & _fading(plan)
    return chosen


def _common_level(bellman: Bellman, plan: Plan) -> float:
    """A value that many states have because all they can see is the same reward for ever. It is 0 if there is none."""
    if not bellman.discounted:
        return 0
    onward = bellman.sums[plan.chosen]
    for_ever = bellman.reward[plan.chosen] / (1 - onward)
    is_flat = (onward > 0) & (for_ever != 0) & (abs(plan.values - for_ever) <= TOLERANCE * abs(for_ever))
    if is_flat.sum() < 2:
        return 0
    return float(np.quantile(for_ever[is_flat], 0.5, method="lower"))


def _fading(plan: Plan) -> Flags:
    """The states whose values are faint, if any of them is faint without being 0."""
    is_faint = plan.scale < FAINT
    return is_faint if plan.scale[is_faint].any() else np.zeros(len(is_faint), dtype=bool)


def _magnified(bellman: Bellman, values: Floats, inside: Flags, level: float) -> Bellman:
    """The problem for the states `inside`, where stepping outside ends it, and pays the value there less `level`."""
    upkeep = level * (1 - bellman.sums)
    reward = cancelled(bellman.reward - upkeep, bellman.size + abs(level))
    outside = np.where(inside, 0, values - level)
    size = abs(reward) + bellman.matrix @ abs(outside)
    factor = 1 / abs(level) if level else 1 / FAINT
    with np.errstate(over="ignore"):  # a choice that is that bad stays bad when it is clipped
        reward = np.clip(factor * (reward + bellman.matrix @ outside), -HUGE, HUGE)
        size = np.clip(factor * size, 0, HUGE)
    return bellman.paying(reward, size).within(inside)
