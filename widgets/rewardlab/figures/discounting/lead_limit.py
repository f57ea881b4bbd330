"""The limit of one policy's lead over another, Vₙ − V′ₙ, found by solving equations and not by looking far ahead."""

import math
from typing import Any, NamedTuple

import numpy as np

from rewardlab.arithmetic import ConvergenceError
from rewardlab.figures.shared.quantities import tied
from rewardlab.tasks.analysis.long_run import average_reward, stationary_distribution
from rewardlab.tasks.chains import Chain
from rewardlab.tasks.dynamics import Dynamics, Floats
from rewardlab.tasks.endings import EndlessLoopError, classify, expected_reward
from rewardlab.tasks.graphs import distances, reachable
from rewardlab.tasks.planning.evaluation import evaluate
from rewardlab.tasks.policies import Policy, mean_over_mixture, mixture_parts
from rewardlab.tasks.task import Task

MAX_CLOCKED_STATES = 20_000
"""Loops with a period need a copy of the states for each step of the period. More copies than this take too long."""

STOPPED = -1
"""The state that stands for all that discounting takes away. It pays nothing, and is never left."""


class Limit(NamedTuple):
    """Where the lead Vₙ − V′ₙ goes as n grows.

    Attributes
    ----------
    kind : str
        "finite", "infinite", "none" if the lead swings for ever, or "unknown" if it could not be found.
    value : float
        The limit, which is exactly 0 if the policies tie. If it is infinite, the lead's average growth in a step.
        Otherwise 0.
    """

    kind: str
    value: float = 0.0


def find_limit(task: Task, first: Policy, second: Policy) -> Limit:
    """The limit of the first policy's lead. If both policies have values, it is the difference of those.

    >>> from rewardlab.worlds import streams
    >>> task = streams({"swing": ([1], [-2, 2]), "still": ([], [0]), "wage": ([], [1])}, discount=1)
    >>> [find_limit(task, {"start": name}, {"start": "still"}).kind for name in ("swing", "still", "wage")]
    ['none', 'finite', 'infinite']
    """
    try:
        try:
            values = [evaluate(task, policy).start_value for policy in (first, second)]
        except EndlessLoopError:
            return _limit_without_values(task, first, second)
    except ConvergenceError:
        return Limit("unknown")
    return Limit("finite", _difference(task, *values))


def _difference(task: Task, first: float, second: float) -> float:
    """The difference of two sums of the task's rewards. It is 0 if they tie."""
    merged = tied([first, second], size=abs(task.reward).max())
    return float(merged[0] - merged[1])


def _limit_without_values(task: Task, first: Policy, second: Policy) -> Limit:
    """The limit, when a policy collects rewards for ever with no discount.

    In the long run, each policy's expected rewards repeat with some period. If their means differ, the lead grows
    without bound. If the means agree and some step of the period does not, the lead swings. If every step agrees, the
    lead tends to the difference of the biases.
    """
    parts: list[Any] = [part for policy in (first, second) for _, part in mixture_parts(policy)]
    period = math.lcm(*(_period(task, part) for part in parts))
    if period > 1 and period * len(task.states) > MAX_CLOCKED_STATES:
        return Limit("unknown")
    first_bias, *first_rewards = mean_over_mixture(first, lambda part: _bias_and_rewards(task, part, period))
    second_bias, *second_rewards = mean_over_mixture(second, lambda part: _bias_and_rewards(task, part, period))

    growth = _difference(task, np.mean(first_rewards), np.mean(second_rewards))
    if growth != 0:
        return Limit("infinite", growth)
    if any(_difference(task, *pair) != 0 for pair in zip(first_rewards, second_rewards, strict=True)):
        return Limit("none")
    return Limit("finite", _difference(task, first_bias, second_bias))


def _period(task: Task, policy: Policy) -> int:
    """A number of steps after which all the undiscounted loops that the policy reaches repeat together."""
    endings = classify(Chain(task.world, policy), task.discount)
    is_reached = reachable(endings.matrix, task.world.start > 0)
    in_a_loop = np.flatnonzero(is_reached & (endings.loop >= 0))
    loops, first_members = np.unique(endings.loop[in_a_loop], return_index=True)
    if len(loops) == 0:
        return 1
    is_first = np.isin(np.arange(len(is_reached)), in_a_loop[first_members])
    depth = distances(endings.matrix, is_first)  # no loop leads to another, so each is measured from its own first

    # Any two paths to one state differ in length by a multiple of the loop's period.
    members, targets = endings.matrix[in_a_loop].nonzero()
    sources = in_a_loop[members]
    detours = depth[sources] + 1 - depth[targets]
    periods = np.zeros(loops.max() + 1, dtype=int)
    np.gcd.at(periods, endings.loop[sources], detours.astype(int))
    return math.lcm(*periods[loops].tolist())


def _bias_and_rewards(task: Task, policy: Policy, period: int) -> Floats:
    """The policy's bias, and then its long-run expected discounted reward at each step of the period."""
    chain = Chain(task.world, policy)
    state_rewards = np.append(expected_reward(chain, task.reward), 0)  # the last is for STOPPED
    world = _with_a_clock(task, chain, period)
    states, times = np.array(world.states).T
    rewards = state_rewards[states]
    bias = average_reward(Task(world, reward=rewards[world.state], discount=1), {}).start_bias
    by_time = period * np.bincount(times, stationary_distribution(world, {}) * rewards, period)
    return np.array([bias, *by_time])


def _with_a_clock(task: Task, chain: Chain, period: int) -> Dynamics:
    """The chain on pairs (state, n mod period), in which a discount of γ becomes a chance of 1 − γ of stopping."""
    world = task.world
    moves = [(STOPPED, STOPPED, 1.0)]
    for row in np.flatnonzero(chain.flow):
        state = int(world.state[row])
        moves.append((state, int(world.next_state[row]), chain.flow[row] * task.discount[row]))
        moves.append((state, STOPPED, chain.flow[row] * (1 - task.discount[row])))
    rows = [
        ((state, time), "step", (next_state, (time + 1) % period), float(chance))
        for state, next_state, chance in moves
        for time in range(period)
        if chance > 0
    ]
    return Dynamics(rows, start={(int(state), 0): world.start[state] for state in np.flatnonzero(world.start)})
