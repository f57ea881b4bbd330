"""`solve`: the fast and careful way to an optimal policy.

It joins policy iteration with safeguards (`improvement.py`), modified policy iteration for large tasks (`sweeps.py`),
the rule for a discount of 1 (`undiscounted.py`), and a second look at states far from any goal (`distant_goals.py`).
"""

import numpy as np

from rewardlab.arithmetic import Number
from rewardlab.progress import shows_progress
from rewardlab.tasks.endings import resting_choices
from rewardlab.tasks.planning.bellman import Bellman
from rewardlab.tasks.planning.distant_goals import steer_from_afar
from rewardlab.tasks.planning.evaluation import (
    TOLERANCE,
    Evaluation,
    Solution,
    read_tolerance,
    require_accuracy,
    solution,
)
from rewardlab.tasks.planning.improvement import PayingLoopError, Plan, error_bound
from rewardlab.tasks.planning.sweeps import optimal_plan
from rewardlab.tasks.planning.undiscounted import finite_part
from rewardlab.tasks.policies import Choices
from rewardlab.tasks.task import Task

METHODS = ("auto", "policy iteration", "modified policy iteration")


@shows_progress("Planning")
def solve(task: Task, tolerance: Number = TOLERANCE, method: str = "auto") -> Solution:
    """An optimal policy and its values, which solve the Bellman optimality equation.

    v(s) = max over a of Σ Pr(s′ | s, a) [r(s, a, s′) + γ(s, a, s′) v(s′)]

    Each state's action is judged at the scale of its own values, however small they are beside the largest. So a huge
    penalty somewhere else does not blur the choice, and a reward a thousand steps away still steers it.

    With a discount of 1, the policy is the best of those that have a value, so it avoids a costly loop with no way
    out. A state that has no optimal value gets NaN, and any action. `error_bound` is then for the values of the policy
    that is returned, and no change of one action gains more than rounding.

    Parameters
    ----------
    task : Task
    tolerance : number
        Each value must be sure to within this part of the largest value.
    method : {"auto", "policy iteration", "modified policy iteration"}
        By default, modified policy iteration is used for large tasks whose discounts are not very near 1.

    Returns
    -------
    Solution

    Raises
    ------
    EndlessLoopError
        If the start can reach a loop that gains for ever, or cannot be sure to avoid one that pays for ever.
    ConvergenceError
        If rounding does not allow the tolerance.

    See Also
    --------
    value_iteration, policy_iteration : The same answer by the plain textbook algorithms.

    Examples
    --------
    >>> from rewardlab.worlds import taxi
    >>> solve(taxi()).policy["rank", "tourist"]
    'shortcut'
    """
    if method not in METHODS:
        raise ValueError(f"There is no method {method!r}. The methods are {METHODS}.")
    tolerance = read_tolerance(tolerance)
    bellman = Bellman(task).with_rests()
    if method == "modified policy iteration" and not bellman.discounted:
        raise ValueError("Modified policy iteration needs a discount below 1 on every choice. Use policy iteration.")

    has_value = np.full(len(task.states), True)
    try:
        plan, error = optimal_plan(bellman, tolerance, method)
    except PayingLoopError:  # most tasks have no such loop, so we look for the states without a value only now
        bellman, has_value = finite_part(bellman)
        plan, error = optimal_plan(bellman, tolerance, method)
    if error is None:
        error = error_bound(bellman, plan, good_enough=tolerance * abs(plan.values).max())

    evaluation = Evaluation(np.where(has_value, plan.values, np.nan), error)
    require_accuracy(evaluation, tolerance)
    chosen = steer_from_afar(bellman, plan)
    return solution(task, evaluation, Choices(task.world, bellman.choices[chosen]))


def best_plan(bellman: Bellman, method: str = "auto") -> Plan:
    """What `solve` finds, for choices that may have been restricted or given another reward. They include no trap."""
    plan, _ = optimal_plan(bellman, TOLERANCE, method)
    return plan._replace(chosen=steer_from_afar(bellman, plan))


def can_loop(task: Task) -> bool:
    """Whether some policy can go on for ever with no discount."""
    return bool(resting_choices(Bellman(task.replace(reward=0))).any())
