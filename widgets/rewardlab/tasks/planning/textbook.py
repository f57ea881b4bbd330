"""Value iteration and policy iteration as a textbook gives them, with a discount on each transition.

What a textbook leaves out is in `safeguards.py`: ties that rounding blurs, and the loops that a discount of 1 allows.
"""

import numpy as np
from numpy.typing import ArrayLike

from rewardlab.arithmetic import ConvergenceError, Number
from rewardlab.progress import counting, shows_progress
from rewardlab.tasks.dynamics import Floats
from rewardlab.tasks.planning import safeguards
from rewardlab.tasks.planning.evaluation import TOLERANCE, Solution, policy_values, read_tolerance
from rewardlab.tasks.policies import Choices, Policy
from rewardlab.tasks.task import Task


def action_values(task: Task, values: ArrayLike) -> Floats:
    """The value of taking each action once, when `values` describe what follows.

    q(s, a) = Σ Pr(s′ | s, a) [r(s, a, s′) + γ(s, a, s′) v(s′)]

    Parameters
    ----------
    task : Task
    values : array of shape (states,)
        In the order of `task.states`. A mapping from each state to its value also works.

    Returns
    -------
    array of shape (states, actions)
        In the order of `task.world.actions`. It is −inf where an action is unavailable, and NaN where it may lead to
        a state whose value is NaN.

    Raises
    ------
    ValueError
        If there is not one value for each state.

    Examples
    --------
    >>> from rewardlab import Dynamics
    >>> world = Dynamics([(0, "stay", 0, 1), (0, "go", 1, 1), (1, "stay", 1, 1)], start={0: 1})
    >>> action_values(Task(world, reward=[1, 0, 2], discount=0.5), [2, 4])
    array([[  2.,   2.],
           [  4., -inf]])
    """
    world = task.world
    next_values = safeguards.next_values(task, values)
    targets = task.reward + task.discount * next_values
    return world.as_table(world.expect(targets), unavailable=-np.inf)


def greedy(task: Task, values: ArrayLike, keep: Policy | None = None) -> Choices:
    """The policy that takes the action with the highest action value in each state.

    π(s) = argmax over a of q(s, a)

    Action values that differ only by rounding tie, and a tie goes to the first action. With a discount of 1, walking
    into a wall can tie with walking to the goal, so there a tie goes to an action that leads towards an end.

    Parameters
    ----------
    task : Task
    values : array of shape (states,)
        As for `action_values`.
    keep : mapping or array, optional
        A policy whose action wins any tie that it is in.

    Returns
    -------
    mapping
        {state: action}.

    Examples
    --------
    >>> from rewardlab import Dynamics
    >>> world = Dynamics([(0, "stay", 0, 1), (0, "go", 1, 1), (1, "stay", 1, 1)], start={0: 1})
    >>> greedy(Task(world, reward=[1, 0, 3], discount=0.5), [2, 6])
    {0: 'go', 1: 'stay'}
    """
    q = action_values(task, values)
    return safeguards.argmax(task, q, values, keep)


@shows_progress("Value iteration")
@safeguards.where_values_exist
def value_iteration(task: Task, tolerance: Number = TOLERANCE, max_sweeps: int = 100_000) -> Solution:
    """The optimal values, by repeating the Bellman backup until they stop changing, and a policy greedy for them.

    v(s) ← max over a of q(s, a)

    If no action's expected discount is above γ, then after a sweep that changes no value by more than Δ, none is
    further than Δ·γ / (1 − γ) from the optimal one. With a discount of 1, it sweeps until only rounding is left.

    Accuracy is measured against the largest value. So where values are tiny beside that, the action may be a poor
    one. `solve` is faster, and judges each state at its own scale.

    Parameters
    ----------
    task : Task
    tolerance : number
        Each value must be sure to within this part of the largest value.
    max_sweeps : int
        The most backups to make.

    Returns
    -------
    Solution
        As from `solve`.

    Raises
    ------
    ConvergenceError
        If the values are still changing after `max_sweeps`.
    EndlessLoopError
        If the start has no optimal value, as for `solve`.

    Examples
    --------
    >>> from rewardlab.worlds import maze
    >>> value_iteration(maze("S . G", discount=0.5))
    Solution(start value 0.2500, 3 states)
    """
    tolerance = read_tolerance(tolerance)
    negligible = safeguards.negligible_change(task, tolerance)
    values = safeguards.first_values(task)
    for _ in counting(iter(range(max_sweeps)), "sweeps"):
        new_values = action_values(task, values).max(axis=1)
        change = abs(new_values - values).max()
        values = new_values
        if change <= negligible * abs(values).max():
            return safeguards.certified(task, values, greedy(task, values), tolerance)
    raise ConvergenceError(f"Value iteration had not converged after {max_sweeps:,} sweeps. Allow more, or use solve.")


@shows_progress("Policy iteration")
@safeguards.where_values_exist
def policy_iteration(task: Task, tolerance: Number = TOLERANCE, max_rounds: int = 10_000) -> Solution:
    """An optimal policy, by evaluating a policy and then improving it, until it no longer changes.

    Evaluation solves v = r_π + P_γ v. Improvement takes π(s) ← argmax over a of q(s, a).

    Parameters
    ----------
    task : Task
    tolerance : number
        Each value must be sure to within this part of the largest value.
    max_rounds : int
        The most policies to evaluate.

    Returns
    -------
    Solution
        As from `solve`.

    Raises
    ------
    ConvergenceError
        If the policy is still changing after `max_rounds`, or if rounding does not allow the tolerance.
    EndlessLoopError
        If the start has no optimal value, as for `solve`.

    Examples
    --------
    >>> from rewardlab.worlds import taxi
    >>> policy_iteration(taxi()).policy["rank", "tourist"]
    'shortcut'
    """
    tolerance = read_tolerance(tolerance)
    policy = safeguards.first_policy(task)
    for _ in counting(iter(range(max_rounds)), "rounds"):
        values = policy_values(task, policy).values
        improved = greedy(task, values, keep=policy)
        if improved == policy:
            return safeguards.certified(task, values, policy, tolerance)
        policy = improved
    raise ConvergenceError(
        f"Policy iteration was still changing after {max_rounds:,} rounds. Allow more, or use solve."
    )
