"""A policy's occupancy measure, and the start values that follow from it."""

import numpy as np

from rewardlab.rounding import cancelled
from rewardlab.tasks.dynamics import Floats
from rewardlab.tasks.endings import EndlessLoopError, describe_loop
from rewardlab.tasks.graphs import closed_classes, reachable, without_rows
from rewardlab.tasks.planning.linear import accumulate
from rewardlab.tasks.policies import Chain, Policy
from rewardlab.tasks.task import Task


def occupancy(task: Task, policy: Policy) -> Floats:
    """The expected discounted number of times that each row is taken. Its product with a reward is the start value.

    `np.bincount(task.world.state, occupancy(task, policy))` gives it by state.
    """
    world, chain = task.world, Chain(task.world, policy)
    matrix = chain.matrix(task.discount)
    seen = reachable(matrix, world.start > 0)
    loop = closed_classes(matrix, chain.expect(task.discount < 1) > 0)
    for state in np.flatnonzero(seen & (loop >= 0)):
        raise EndlessLoopError(f"{describe_loop(world, loop == loop[state])}, so its occupancy is infinite.")
    visits = accumulate(without_rows(matrix, ~seen).T.tocsr(), world.start) * seen
    return np.asarray(visits[world.state] * chain.flow)


def objective_rows(task: Task) -> Floats:
    """The objectives as a matrix, with one line for each objective and one column for each row of the world."""
    if not task.objectives:
        raise ValueError("This task has one reward. Give it several with task.replace(objectives={...}).")
    return np.array(list(task.objectives.values()))


def payoffs(task: Task) -> Floats:
    """Each objective's expected reward for each choice: objectives × choices."""
    return np.array([cancelled(task.world.expect(r), task.world.expect(abs(r))) for r in objective_rows(task)])


def objective_values(task: Task, policy: Policy) -> Floats:
    """The start value of `policy` for each objective, in order."""
    payoff = payoffs(task)[:, task.world.choice]
    if task.discount.max() == 1:  # an endless loop that pays nothing is as good as an end
        chain = Chain(task.world, policy)
        pays_or_leaks = chain.expect(payoff.any(axis=0) | (task.discount < 1)) > 0
        loop = closed_classes(chain.matrix(task.discount), pays_or_leaks)
        task = task.replace(discount=task.discount * (loop < 0)[task.world.state])
    visits = occupancy(task, policy)
    return cancelled(payoff @ visits, abs(payoff) @ visits)
