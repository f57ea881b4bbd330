"""The same task in other people's terms: a discount on states, or on observation–action pairs."""

from itertools import count

import numpy as np

from rewardlab.preferences.utilities import MarkovUtility
from rewardlab.tasks.dynamics import Dynamics
from rewardlab.tasks.policies import Policy
from rewardlab.tasks.task import Task


def state_based(task: Task) -> Task:
    """An equivalent task whose discount depends only on the state entered (White 2017, Theorem 2).

    Each row gets a state ("via", row) in the middle, which carries its discount. The original states come first and
    keep their values, and the original policies work unchanged.
    """
    world, n = task.world, len(task.world)
    taken = {state[0] for state in world.states if isinstance(state, tuple) and state}
    via = next(tag for primes in count() if (tag := "via" + "′" * primes) not in taken)
    into = [
        (s, a, (via, row), p)
        for row, ((s, a, _), p) in enumerate(zip(world.transitions(), world.probability, strict=True))
    ]
    onward = [((via, row), "go on", world.states[s2], 1) for row, s2 in enumerate(world.next_state)]
    endings = {n + row: ending for row, ending in world.endings.items()}
    order = np.argsort(world.state, kind="stable")
    return Task(
        Dynamics([into[row] for row in order] + onward, world.starts(), endings),
        reward=np.append(task.reward[order], np.zeros(n)),
        discount=np.append(task.discount[order], np.ones(n)),
        interest=np.append(task.interest, np.zeros(n)),
    )


def from_observations(world: Dynamics, utility: MarkovUtility) -> Task:
    """The task of a `utility` whose transitions are (observation, action), where the observation is the state."""
    for state, action, _ in world.transitions():
        if (state, action) not in utility.reward:
            raise ValueError(f"The utility has no reward for {(state, action)!r}.")
    return Task(world, reward=lambda s, a, _: utility.reward[s, a], discount=lambda s, a, _: utility.discount[s, a])


def as_observations(task: Task, policy: Policy) -> tuple[Task, Policy]:
    """The task and policy for an agent that observes its last step, so that r and γ depend on the observation alone.

    An observation is (row just taken, state reached), with None for the row at the start. Each reward comes one step
    late.
    """
    world = task.world
    steps = [
        (action, (row, world.states[world.next_state[row]]), world.probability[row])
        for row, (_, action, _) in enumerate(world.transitions())
    ]
    start = {(None, state): p for state, p in world.starts().items()}
    seen = [*start, *(observation for _, observation, _ in steps)]
    observed = Task(
        Dynamics([(o, *steps[row]) for o in seen for row in world.leaving(o[1])], start),
        reward=lambda o, a, _: 0 if o[0] is None else task.reward[o[0]],
        discount=lambda o, a, _: 1 if o[0] is None else task.discount[o[0]],
    )
    return observed, {o: policy[o[1]] for o in seen if o[1] in policy}
