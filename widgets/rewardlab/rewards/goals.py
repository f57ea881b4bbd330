"""The three kinds of goal of Abel et al. (2021), each read as a list of comparisons.

They are a set of acceptable policies, an order on policies, and an order on trajectories. In every comparison, the
left side must be better than the right, or else the two must tie.
"""

from collections.abc import Iterator, Mapping, Sequence
from itertools import pairwise, product
from typing import Any, TypeAlias

import numpy as np

from rewardlab.arithmetic import Number, as_floats
from rewardlab.preferences.comparisons import Comparison
from rewardlab.tasks.dynamics import Dynamics
from rewardlab.tasks.policies import PolicyMapping, as_mapping, choice_probabilities, is_mixture, mixture_parts
from rewardlab.tasks.task import Task

ChoiceTuple: TypeAlias = tuple[int, ...]
"""A deterministic policy, as the position of its choice in each state."""

MAX_STATES = 120
"""The most states for a goal on policies. A conflict needs occupancies in fractions, which grow long."""

MAX_POLICIES = 2_000
"""The most policies that a goal may involve, since each must be evaluated."""

MAX_COMPARISONS = 20_000
"""The most comparisons that a set of acceptable policies may make. Each is an inequality to be decided exactly."""

BETTER = 1
"""The answer of a comparison whose left side must be better."""

TIE = 0
"""The answer of a comparison whose sides must tie."""


def sides_of(goal: Sequence[Comparison]) -> dict[int, Any]:
    """Each policy or trajectory of the goal, once. The key is its `id`, since a dictionary cannot be a key."""
    sides = {}
    for comparison in goal:
        sides[id(comparison.left)] = comparison.left
        sides[id(comparison.right)] = comparison.right
    return sides


def require_few_policies(goal: Sequence[Comparison]) -> None:
    """Raise a ValueError if a goal on policies involves too many."""
    count = len(sides_of(goal))
    if count > MAX_POLICIES:
        raise ValueError(f"This goal involves {count:,} policies, and the limit is {MAX_POLICIES:,}.")


def starting_everywhere(task: Task) -> Task:
    """The task in which each state is equally likely to be the start."""
    uniform = dict.fromkeys(task.states, 1 / len(task.states))
    return Task(task.world.starting(uniform), reward=task.reward, discount=task.discount)


def acceptable_set(world: Dynamics, acceptable: Sequence[Any], equal: bool) -> list[Comparison]:
    """Each acceptable policy must beat every other deterministic policy. If they are `equal`, they must also tie.

    It is enough to beat the *neighbours*, which differ from an acceptable policy in a single state. From any policy,
    changes of one state at a time climb to an optimal policy without ever losing value. So if every way into the
    acceptable set is a step up from below all of it, every policy outside is below all of it.
    """
    _require_a_list_of_policies(acceptable)
    good: dict[ChoiceTuple, PolicyMapping] = {}
    for given in acceptable:
        policy = as_mapping(world, given)
        chosen = np.flatnonzero(choice_probabilities(world, policy))
        if len(chosen) != len(world.states):
            raise ValueError(f"An acceptable policy must be deterministic, and {policy} is not.")
        good[tuple(chosen.tolist())] = policy

    neighbours: dict[ChoiceTuple, None] = {}  # a set that keeps its order
    for good_choices in good:
        for neighbour in _neighbours(world, good_choices):
            if neighbour not in good:
                neighbours[neighbour] = None
        count = len(good) * len(neighbours)
        if count > MAX_COMPARISONS:
            raise ValueError(
                f"This goal makes at least {count:,} comparisons, and the limit is {MAX_COMPARISONS:,}. "
                "Give fewer acceptable policies, or a smaller MDP."
            )

    goal = []
    if equal:
        goal += [Comparison(first, second, TIE) for first, second in pairwise(good.values())]
    bad = [_decisions(world, neighbour) for neighbour in neighbours]
    goal += [Comparison(better, worse, BETTER) for better, worse in product(good.values(), bad)]
    return goal


def _neighbours(world: Dynamics, chosen: ChoiceTuple) -> Iterator[ChoiceTuple]:
    for choice, state in enumerate(world.choice_state.tolist()):
        yield (*chosen[:state], choice, *chosen[state + 1 :])


def _decisions(world: Dynamics, chosen: ChoiceTuple) -> PolicyMapping:
    """The policy as a person would write it, without the states that have only one action."""
    actions = world.choice_action[list(chosen)].tolist()
    with_several_actions = np.flatnonzero(np.bincount(world.choice_state) > 1).tolist()
    return {world.states[state]: world.actions[actions[state]] for state in with_several_actions}


def trajectory_order(trajectories: Sequence[Any]) -> list[Comparison]:
    """Each trajectory must beat the next. A list of lists is a partial order, in which each inner list is a chain."""
    is_partial = all(isinstance(item, list) for item in trajectories)
    return _each_beats_the_next(trajectories if is_partial else [trajectories])


def policy_order(world: Dynamics, order: Sequence[Any]) -> list[Comparison]:
    """Each policy must beat the next. A list of lists of policies is a partial order, in which each list is a chain."""
    _require_a_list_of_policies(order)
    are_chains = [_is_a_chain(world, item) for item in order]
    if any(are_chains) and not all(are_chains):
        raise TypeError("order= holds both policies and lists of policies. For a partial order, give only lists.")
    chains = order if all(are_chains) else [order]

    policies: dict[int, Any] = {}  # a policy may be in several chains, and is read only once
    for chain in chains:
        for given in chain:
            if id(given) not in policies:
                policies[id(given)] = _stationary_or_mixture(world, given)
    read_chains = [[policies[id(given)] for given in chain] for chain in chains]
    return _each_beats_the_next(read_chains)


def _each_beats_the_next(chains: Sequence[Sequence[Any]]) -> list[Comparison]:
    goal = []
    for chain in chains:
        goal += [Comparison(better, worse, BETTER) for better, worse in pairwise(chain)]
    return goal


def _stationary_or_mixture(world: Dynamics, policy: Any) -> Any:
    """A mapping, or a mixture of mappings. An array is turned into a mapping, so that a conflict names its actions."""
    if _is_a_mixture(policy):
        return [(weight, as_mapping(world, part)) for weight, part in mixture_parts(policy)]
    return as_mapping(world, policy)


def _require_a_list_of_policies(given: Any) -> None:
    """One policy may itself be a list or an array, so look inside."""
    if isinstance(given, Mapping | np.ndarray) or _is_flat(given) or _is_a_mixture(given):
        raise TypeError("Give a list of policies, even if there is only one.")


def _is_a_chain(world: Dynamics, item: Any) -> bool:
    """Whether an item of `order` is a list of policies, and not one policy that is written as a list."""
    if not isinstance(item, list) or _is_flat(item) or _is_a_mixture(item):
        return False
    return not _is_a_table_of_probabilities(world, item)


def _is_a_table_of_probabilities(world: Dynamics, item: list[Any]) -> bool:
    """Whether a list is one policy, as states × actions, and not a chain of policies with one action for each state."""
    states = len(world.states)
    actions = len(world.actions)
    if len(item) != states or not all(_is_flat(row) and len(row) == actions for row in item):
        return False
    if states != actions:  # its rows have the wrong length to be policies
        return True
    try:
        table = as_floats(item)
    except ValueError:  # it holds the names of actions
        return False
    if (table != table.round()).any():  # the position of an action is a whole number
        return True
    if (table.sum(axis=1) != 1).any():  # a state's probabilities sum to 1
        return False
    raise ValueError(
        f"In order=, {item} could be one table of probabilities, or a chain of {states} policies. "
        "Write a table as one NumPy array, or the policies of a chain as mappings."
    )


def _is_a_mixture(item: Any) -> bool:
    """A chain of tables with two rows each is also a list of pairs. Only in a mixture does each begin with a weight."""
    return is_mixture(item) and all(_is_one_entry(weight) for weight, _ in item)


def _is_flat(item: Any) -> bool:
    """Whether `item` is one row of numbers or of names, such as an action for each state."""
    if isinstance(item, np.ndarray):
        return item.ndim == 1
    return isinstance(item, list | tuple) and len(item) > 0 and all(_is_one_entry(entry) for entry in item)


def _is_one_entry(item: Any) -> bool:
    return isinstance(item, Number | np.generic)
