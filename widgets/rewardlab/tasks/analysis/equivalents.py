"""The same task in two other formalisms: a discount on states, or on observation–action pairs."""

from typing import Any

import numpy as np

from rewardlab.arithmetic import as_floats
from rewardlab.preferences.utilities import MarkovUtility
from rewardlab.progress import shows_progress
from rewardlab.tasks.analysis.path_counts import rows_by_state
from rewardlab.tasks.dynamics import Action, Dynamics, Indices, State
from rewardlab.tasks.policies import Policy, as_mapping, is_mixture, mixture_parts
from rewardlab.tasks.task import Task, episodic_discount

MAX_ROWS = 50_000_000
"""The most rows that `as_observations` makes. So many take about five gigabytes to build."""


@shows_progress("Splitting the steps")
def state_based(task: Task) -> Task:
    """An equivalent task whose discount depends only on the state entered (White 2017, Theorem 2).

    Each row s → s′ becomes two steps, s → ("via", row) → s′. The first has the row's reward and discount, and the
    second has reward 0 and discount 1.

    Parameters
    ----------
    task : Task

    Returns
    -------
    Task
        The original states come first and keep their values. A policy given as a mapping works unchanged.

    Examples
    --------
    >>> forever = Task(Dynamics([("rank", "wait", "rank", 1)], start={"rank": 1}), reward=1, discount=0.9)
    >>> split = state_based(forever)
    >>> split.states, split.discount.tolist()
    (('rank', ('via', 0)), [0.9, 1.0])
    """
    world = task.world
    count = len(world)
    via = _unused_tag(world.states)
    by_state = np.argsort(world.state, kind="stable")  # so that the original states keep their order
    via_states = len(world.states) + np.arange(count)

    names = tuple(dict.fromkeys([*world.actions, "go on"]))
    actions, action = _by_first_use(names, np.append(world.action[by_state], np.full(count, names.index("go on"))))
    split = Dynamics._from_positions(
        states=(*world.states, *((via, row) for row in range(count))),
        actions=actions,
        state=np.append(world.state[by_state], via_states),
        action=action,
        next_state=np.append(via_states[by_state], world.next_state),
        probability=np.append(world.probability[by_state], np.ones(count)),
        start=world.starts(),
    )
    split.endings.update({count + row: ending for row, ending in world.endings.items()})
    split.episodic = world.episodic
    return Task(
        split,
        reward=np.append(task.reward[by_state], np.zeros(count)),
        discount=np.append(task.discount[by_state], np.ones(count)),
        interest=np.append(task.interest, np.zeros(count)),
    )


def _by_first_use(actions: tuple[Action, ...], column: Indices) -> tuple[tuple[Action, ...], Indices]:
    """The `actions` that a column of positions uses, in the order of first use, and the column for that order."""
    first_row = np.full(len(actions), len(column))
    np.minimum.at(first_row, column, np.arange(len(column)))
    order = np.argsort(first_row)
    used = order[first_row[order] < len(column)]
    return tuple(actions[position] for position in used), np.argsort(order)[column]


def _unused_tag(states: tuple[State, ...]) -> str:
    """The word "via", with enough primes that no state begins with it."""
    taken = {state[0] for state in states if isinstance(state, tuple) and state}
    tag = "via"
    while tag in taken:
        tag += "′"
    return tag


@shows_progress("Reading the utility")
def from_observations(world: Dynamics, utility: MarkovUtility) -> Task:
    """The task of a utility whose transitions are (observation, action), where the observation is the state.

    r(s, a, s′) = r(s, a), and γ(s, a, s′) = γ(s, a)

    Parameters
    ----------
    world : Dynamics
    utility : MarkovUtility
        With a reward and a discount for each (state, action) of the MDP.

    Returns
    -------
    Task

    Raises
    ------
    ValueError
        If the utility leaves out a (state, action).

    Examples
    --------
    >>> world = Dynamics([("rank", "wait", "rank", 1)], start={"rank": 1})
    >>> from_observations(world, MarkovUtility({("rank", "wait"): -1}, 0.5)).reward
    array([-1.])
    """
    pairs = [
        (world.states[state], world.actions[action])
        for state, action in zip(world.choice_state.tolist(), world.choice_action.tolist(), strict=True)
    ]
    is_missing = np.array([pair not in utility.reward for pair in pairs])[world.choice]
    if is_missing.any():
        raise ValueError(f"The utility has no reward for {pairs[world.choice[is_missing.argmax()]]!r}.")
    reward = as_floats([utility.reward[pair] for pair in pairs])[world.choice]
    discount = as_floats([utility.discount[pair] for pair in pairs])[world.choice]
    return Task(world, reward=reward, discount=episodic_discount(world, discount) if world.episodic else discount)


@shows_progress("Listing the observations")
def as_observations(task: Task, policy: Policy) -> tuple[Task, Policy]:
    """The task and policy for an agent that observes its last step, so that r and γ depend on the observation alone.

    An observation is (row just taken, state reached), with None for the row at the start. Each reward comes one step
    late, and the start value stays the same.

    Parameters
    ----------
    task : Task
    policy : mapping, array or mixture
        As for `evaluate`.

    Returns
    -------
    task : Task
        Its states are the observations.
    policy : mapping or mixture
        The same policy, for that task.

    Raises
    ------
    ValueError
        If the task would have more than 50 million rows. It has one for each two rows that can follow one another.

    Examples
    --------
    >>> forever = Task(Dynamics([("rank", "wait", "rank", 1)], start={"rank": 1}), reward=1, discount=0.9)
    >>> observed, policy = as_observations(forever, {"rank": "wait"})
    >>> observed.states, observed.reward.tolist()
    (((None, 'rank'), (0, 'rank')), [0.0, 1.0])
    """
    world = task.world
    start = {(None, state): p for state, p in world.starts().items()}
    reached = np.append(np.flatnonzero(world.start), world.next_state)  # the state in each observation
    branches = np.bincount(world.state)[reached]
    if branches.sum() > MAX_ROWS:
        raise ValueError(
            f"This task would have {branches.sum():,} rows, and the limit is {MAX_ROWS:,}. Use a smaller task."
        )

    observations = (*start, *((row, world.states[s]) for row, s in enumerate(world.next_state.tolist())))
    observation = np.arange(len(observations)).repeat(branches)
    row = rows_by_state(world, np.arange(len(world)))[reached].indices.astype(np.intp)
    actions, action = _by_first_use(world.actions, world.action[row])
    observed = Task(
        Dynamics._from_positions(
            observations, actions, observation, action, len(start) + row, world.probability[row], start
        ),
        reward=np.append(np.zeros(len(start)), task.reward)[observation],
        discount=np.append(np.ones(len(start)), task.discount)[observation],
    )

    def on_observations(part: Any) -> Policy:
        rules = as_mapping(world, part)
        given = {state: rules[state] for state in world.states if state in rules}
        return {(row, state): given[state] for row, state in observations if state in given}

    if is_mixture(policy):
        return observed, [(weight, on_observations(part)) for weight, part in mixture_parts(policy)]
    return observed, on_observations(policy)
