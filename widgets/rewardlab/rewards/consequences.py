"""What it truly costs to plan with another reward than the task's own.

Where the other reward ties several actions, it does not say which policy an agent will follow. So the cost is given
for the solver's policy, and also for the best and the worst ways to break the ties.
"""

import math
from typing import NamedTuple

import numpy as np

from rewardlab.rewards.optima import optimum
from rewardlab.tasks.dynamics import Flags, Floats
from rewardlab.tasks.endings import EndlessLoopError
from rewardlab.tasks.planning.bellman import Bellman
from rewardlab.tasks.planning.evaluation import TOLERANCE, Solution, evaluate
from rewardlab.tasks.planning.solver import solve
from rewardlab.tasks.policies import Choices, Policy
from rewardlab.tasks.task import Task

FITTED_TIE = 1e-7
"""Action values tie if they differ by less than this part of their size. A fitted reward has about that error."""


class Consequence(NamedTuple):
    """The `policy` that a reward leads to, its true `value` and `regret`, and the `regret_range` over the ties.

    If the reward has no optimal policy, `policy` is None, the numbers are NaN, and `obstacle` says why.
    """

    policy: Choices | None
    value: float
    regret: float
    regret_range: tuple[float, float]
    obstacle: str = ""


def consequence(task: Task, optimal: Solution, planned: Task) -> Consequence:
    """Solve the `planned` task, and judge its policy in the true `task`, whose solution is `optimal`."""
    try:
        plan = solve(planned)
    except EndlessLoopError as error:
        return Consequence(None, math.nan, math.nan, (math.nan, math.nan), str(error))
    value = start_value(task, plan.policy)
    regret = _regret(optimal, value)

    is_greedy = _greedy_choices(planned, plan.values)
    regrets = [regret]
    if is_greedy.sum() > len(task.states):
        regrets += [_regret(optimal, extreme) for extreme in _extreme_values(task, is_greedy)]
    others = [other for other in regrets if not math.isclose(other, regret, abs_tol=_solver_error(optimal))]
    return Consequence(plan.policy, value, regret, (min([regret, *others]), max([regret, *others])))


def start_value(task: Task, policy: Policy) -> float:
    """A policy's value at the start. It is −∞ if it has none, because it collects reward for ever with no discount."""
    try:
        return evaluate(task, policy).start_value
    except EndlessLoopError:
        return -math.inf


def _solver_error(optimal: Solution) -> float:
    return 2 * optimal.error_bound + TOLERANCE * abs(optimal.start_value)


def _regret(optimal: Solution, value: float) -> float:
    loss = optimal.start_value - value
    return loss if loss > _solver_error(optimal) else 0.0


def _greedy_choices(task: Task, values: Floats) -> Flags:
    """The choices with the highest action value. A state with no value keeps all of its own, since none leads there."""
    bellman = Bellman(task)
    action_values = np.nan_to_num(bellman.choice_values(values), nan=-np.inf)
    size = bellman.size + bellman.matrix @ np.nan_to_num(abs(values))
    return bellman.greedy_choices(action_values, FITTED_TIE / 2 * size)


def _extreme_values(task: Task, is_allowed: Flags) -> list[float]:
    """The highest and the lowest value at the start, among the policies that make only the allowed choices."""
    allowed = Bellman(task).keeping(is_allowed)
    values = []
    for sign in (1, -1):
        try:
            best = optimum(allowed.paying(sign * allowed.reward, allowed.size))
        except EndlessLoopError:  # The true task has an optimal value, so this loop cannot be one that gains.
            values.append(-math.inf)
        else:
            values.append(sign * float(task.world.start @ np.nan_to_num(best.values)))
    return values
