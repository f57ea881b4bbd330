"""A policy's occupancy measure, and the start values that follow from it."""

import numpy as np

from rewardlab.progress import shows_progress
from rewardlab.rounding import cancelled
from rewardlab.tasks.chains import Chain
from rewardlab.tasks.dynamics import Floats
from rewardlab.tasks.endings import Endings, classify, expected_reward
from rewardlab.tasks.graphs import reachable, without_rows
from rewardlab.tasks.planning.linear import accumulate
from rewardlab.tasks.policies import Policy, mean_over_mixture
from rewardlab.tasks.task import Task


@shows_progress("Finding the occupancy")
def occupancy(task: Task, policy: Policy) -> Floats:
    """The occupancy measure: the expected discounted number of times that each row is taken, from the start.

    The discounted visits to the states solve d = start + P_γᵀ d, and a row's occupancy is d(s) π(a | s) Pr(s′ | s, a).
    Its product with any reward is that reward's start value.

    Parameters
    ----------
    task : Task
    policy : mapping, array or mixture
        As for `evaluate`.

    Returns
    -------
    array of shape (rows,)
        `np.bincount(task.world.state, occupancy(task, policy))` gives it by state.

    Raises
    ------
    EndlessLoopError
        If the policy may go on for ever with no discount, so that some occupancy is infinite.

    Examples
    --------
    >>> from rewardlab import Dynamics
    >>> world = Dynamics([("a", "go", "b", 1), ("b", "go", "b", 1)], start={"a": 1})
    >>> occupancy(Task(world, reward=0, discount=0.75), {})
    array([1., 3.])
    """
    world = task.world

    def occupancy_of(part: Policy) -> Floats:
        chain = Chain(world, part)
        endings = classify(chain, task.discount)
        endings.require_values(world, world.start > 0, "so its occupancy is infinite")
        return np.asarray(discounted_visits(endings, world.start)[world.state] * chain.flow)

    return mean_over_mixture(policy, occupancy_of)


@shows_progress("Evaluating the policy")
def objective_values(task: Task, policy: Policy) -> Floats:
    """The start value of a policy in each objective.

    Jᵢ = Σ occupancy(s, a, s′) rᵢ(s, a, s′)

    Parameters
    ----------
    task : Task
        With objectives.
    policy : mapping, array or mixture
        As for `evaluate`.

    Returns
    -------
    array of shape (objectives,)
        In the order of `task.objectives`.

    Raises
    ------
    EndlessLoopError
        If the start has no value in some objective, because the policy may pay for ever with no discount.

    Examples
    --------
    >>> from rewardlab.worlds import taxi_objectives, taxi_policy
    >>> objective_values(taxi_objectives(), taxi_policy("shortcut"))
    array([-4.2, -0.2])
    """
    world = task.world
    rewards = objective_rows(task)

    def values_of(part: Policy) -> Floats:
        chain = Chain(world, part)
        by_state = np.array([expected_reward(chain, reward) for reward in rewards])
        endings = classify(chain, task.discount, pays=np.asarray(by_state.any(axis=0)))
        endings.require_values(world, world.start > 0)
        visits = discounted_visits(endings, world.start)
        return cancelled(by_state @ visits, abs(by_state) @ visits)

    return mean_over_mixture(policy, values_of)


def discounted_visits(endings: Endings, start: Floats) -> Floats:
    """The solution of d = start + P_γᵀ d. A policy that comes to rest is counted once, in the state where it does."""
    is_reached = reachable(endings.matrix, start > 0)
    steps = without_rows(endings.matrix, ~(is_reached & endings.ending))
    return np.where(is_reached, accumulate(steps.T.tocsr(), start), 0)


def objective_rows(task: Task) -> Floats:
    """The objectives as a matrix, with one line for each objective and one column for each row of the MDP."""
    if not task.objectives:
        raise ValueError("This task has one reward. Give it several with task.replace(objectives={...}).")
    return np.array(list(task.objectives.values()))


def payoffs(task: Task) -> Floats:
    """Each objective's expected reward for each choice: objectives × choices."""
    world = task.world
    return np.array([cancelled(world.expect(reward), world.expect(abs(reward))) for reward in objective_rows(task)])
