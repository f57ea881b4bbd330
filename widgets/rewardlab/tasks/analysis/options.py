"""Options and general value functions, as tasks (White 2017; Sutton, Precup and Singh 1999).

An option is a policy π, a probability β(s′) of stopping on entering each state, and a set I of states to start in.
To ask what it accumulates before it stops is to evaluate π on a task whose discount is γ·(1 − β(s′)), whose reward is
that quantity (the cumulant), and whose interest is 1 on I.
"""

from collections.abc import Callable, Collection
from typing import Any, NamedTuple

import numpy as np

from rewardlab.arithmetic import Number
from rewardlab.tasks.dynamics import Dynamics, Flags, Floats, State
from rewardlab.tasks.graphs import reachable
from rewardlab.tasks.planning.evaluation import evaluate
from rewardlab.tasks.policies import Chain, Policy
from rewardlab.tasks.task import PerRow, Task, per_row, per_state


class Option(NamedTuple):
    """`policy` needs an action for every state, although only those before it stops matter."""

    policy: Policy
    termination: Callable[[Any], Number]
    initiation: Collection[State]


def _stopping(world: Dynamics, option: Option) -> Floats:
    """β for each row. An option always stops when its episode does."""
    stopping = per_state(world, option.termination, "termination", within=(0, 1))[world.next_state]
    stopping[list(world.endings)] = 1
    return stopping


def _arriving(world: Dynamics, target: State) -> Flags:
    """The rows that arrive in `target`, which may be a state in which episodes only end."""
    if target in world.endings.values():
        return np.array([next_state == target for _, _, next_state in world.transitions()])
    return np.asarray(world.arrival == world.index(target))


def option_task(world: Dynamics, option: Option, cumulant: PerRow = 1, discount: PerRow = 1) -> Task:
    """The task whose value, under the option's policy, is the discounted sum of `cumulant` until the option stops."""
    inside = {world.index(state) for state in option.initiation}
    gamma = per_row(world, discount, "discount", within=(0, 1)) * (1 - _stopping(world, option))
    return Task(world, reward=cumulant, discount=gamma, interest=[s in inside for s in range(len(world.states))])


def arrival_task(world: Dynamics, option: Option, target: State, discount: PerRow = 1) -> Task:
    """The task whose value is the discounted probability that the option stops in `target`."""
    arrives = _stopping(world, option) * _arriving(world, target)
    return option_task(world, option, per_row(world, discount, "discount", within=(0, 1)) * arrives, discount)


class OptionModel(NamedTuple):
    """From each state: the discounted `reward` until it stops, and the discounted `arrival` at each of `ends`."""

    available: Any
    reward: Floats
    ends: Any
    arrival: Floats

    def backup(self, values: Floats) -> Floats:
        """The value of taking the option and then getting `values`. It is −∞ where the option cannot start."""
        return np.where(self.available, self.reward + self.arrival @ values[self.ends], -np.inf)


def option_model(task: Task, option: Option) -> OptionModel:
    """The option as one long action in `task`, for planning with."""
    world = task.world
    earning = option_task(world, option, task.reward, task.discount)
    chain = Chain(world, option.policy)
    running = reachable(chain.matrix(earning.discount), earning.interest > 0)
    stopping = _stopping(world, option)
    ends = np.unique(world.next_state[running[world.state] & (chain.flow * stopping > 0)])
    # These are the states that planning goes on from, so after the end of an episode it is the start that counts.
    cumulants = [task.discount * stopping * (world.next_state == end) for end in ends]
    arrival = [evaluate(earning.replace(reward=cumulant), option.policy).values for cumulant in cumulants]
    reward = evaluate(earning, option.policy).values
    return OptionModel(earning.interest > 0, reward, ends, np.reshape(arrival, (len(ends), len(reward))).T)
