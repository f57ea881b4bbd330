"""What the algorithms in `textbook.py` need beyond their equations: checks, rounding, and a discount of 1.

The rules for ties, for a first policy and for states with no value are the ones that `solve` uses.
"""

from collections.abc import Callable, Mapping
from functools import wraps
from typing import Any, TypeVar, cast

import numpy as np

from rewardlab.arithmetic import as_floats
from rewardlab.rounding import EPSILON
from rewardlab.tasks.dynamics import Dynamics, Flags, Floats, Indices
from rewardlab.tasks.planning.bellman import Bellman
from rewardlab.tasks.planning.evaluation import Evaluation, Solution, policy_values, require_accuracy, solution
from rewardlab.tasks.planning.undiscounted import finite_part
from rewardlab.tasks.policies import Choices, Policy, choice_probabilities
from rewardlab.tasks.task import Task

Algorithm = TypeVar("Algorithm", bound=Callable[..., Solution])

BACKUP_ROUNDING = 4 * EPSILON
"""The part of the largest value by which a backup may go on changing values for ever, through rounding alone."""


def read_values(world: Dynamics, values: Any) -> Floats:
    """One number for each state, from an array or from {state: value}. NaN stands for no value."""
    if isinstance(values, Solution):
        raise TypeError("Give one value for each state. For a Solution, pass its .values.")
    if isinstance(values, Mapping):
        missing = [state for state in world.states if state not in values]
        if missing:
            raise ValueError(f"There is no value for state {missing[0]!r}.")
        values = [values[state] for state in world.states]
    numbers = as_floats(values, "A value")
    if numbers.shape != (len(world.states),):
        raise ValueError(f"Give one value for each of the {len(world.states):,} states, not shape {numbers.shape}.")
    if np.isinf(numbers).any():
        state = world.states[np.isinf(numbers).argmax()]
        raise ValueError(f"The value of state {state!r} is infinite. Write NaN for a state that has no value.")
    return numbers


def next_values(task: Task, values: Any) -> Floats:
    """v(s′) for each row. A NaN counts only where it has some weight, which it has not after the end of an episode."""
    world = task.world
    values = read_values(world, values)
    following: Floats = values[world.next_state]
    if np.isnan(values).any():
        following[task.discount * world.probability == 0] = 0
    return following


def argmax(task: Task, q: Floats, values: Any, keep: Policy | None) -> Choices:
    """The action with the highest `q` in each state. `greedy` says how ties are broken."""
    world = task.world
    bellman = Bellman(task)
    values = np.nan_to_num(read_values(world, values))
    choice_values = q[world.choice_state, world.choice_action]
    choice_values[np.isnan(choice_values)] = -np.inf
    noise = bellman.noise(scale=abs(values))
    is_best = bellman.greedy_choices(choice_values, noise)

    if keep is not None:
        is_kept = is_best & (choice_probabilities(world, keep) > 0)
        has_one_kept = np.bincount(bellman.state, is_kept) > 0
        is_best = np.where(has_one_kept[bellman.state], is_kept, is_best)
    if bellman.leaks.all():
        return Choices(world, bellman.first_of(is_best))

    # Resting for ever has the value 0, so it is as good as the tied actions only in a state whose value is 0.
    tied = bellman.keeping(is_best).with_rests()
    loses_by_resting = tied.rests & (abs(choice_values) > noise)[tied.choices]
    tied = tied.keeping(~loses_by_resting)
    return Choices(world, tied.choices[tied.way_out()])


def first_policy(task: Task) -> Choices:
    """A policy to start from. It has a value in every state, and rests wherever it can."""
    bellman = Bellman(task).with_rests()
    return Choices(task.world, bellman.choices[bellman.way_out()])


def first_values(task: Task) -> Floats:
    """Values to start from. With a discount, any will do, so they are 0.

    Without one, the Bellman equation has other solutions above the optimal values, and sweeps from 0 may end at one of
    those. Sweeps from the values of `first_policy` rise to the right one.
    """
    if Bellman(task).discounted:
        return np.zeros(len(task.states))
    return policy_values(task, first_policy(task)).values


def negligible_change(task: Task, tolerance: float) -> float:
    """The part of the largest value by which the last sweep may change a value, for an error within `tolerance`."""
    gamma = float(Bellman(task).expected_discount.max())
    return max(tolerance * (1 - gamma) / 2, BACKUP_ROUNDING)


def certified(task: Task, values: Floats, policy: Choices, tolerance: float) -> Solution:
    """The solution, with a bound on its error that must be within `tolerance`.

    A backup contracts by γ, so the values are within residual / (1 − γ) of the optimal ones. If γ is too near 1 for
    that to help, the bound is on their distance from the true values of `policy`.
    """
    bellman = Bellman(task)
    largest = abs(values).max()
    error = np.inf
    if bellman.discounted:
        backed_up, _ = bellman.best(bellman.choice_values(values))
        residual = abs(backed_up - values).max() + BACKUP_ROUNDING * largest
        error = residual / (1 - bellman.expected_discount.max())
    if error > tolerance * largest:
        true = policy_values(task, policy)
        error = abs(true.values - values).max() + true.error
    evaluation = Evaluation(values, float(error))
    require_accuracy(evaluation, tolerance)
    return solution(task, evaluation, policy)


def where_values_exist(algorithm: Algorithm) -> Algorithm:
    """Run a planning algorithm on the part of a task in which optimal values exist, and give NaN elsewhere."""

    @wraps(algorithm)
    def guarded(task: Task, *args: Any, **kwargs: Any) -> Solution:
        if task.discount.max() < 1:
            return algorithm(task, *args, **kwargs)
        part = finite_part(Bellman(task).with_rests())
        kept = np.unique(part.bellman.choices)
        found = algorithm(_restricted(task, kept, part.has_value), *args, **kwargs)
        evaluation = Evaluation(np.where(part.has_value, found.values, np.nan), found.error_bound)
        return solution(task, evaluation, Choices(task.world, kept[found.policy.chosen]))

    return cast(Algorithm, guarded)


def _restricted(task: Task, kept: Indices, has_value: Flags) -> Task:
    """The task with only the `kept` choices, in which a state that has no value ends at once with nothing."""
    world = task.world
    rows = np.isin(world.choice, kept)
    smaller = Dynamics._from_positions(
        world.states,
        world.actions,
        world.state[rows],
        world.action[rows],
        world.next_state[rows],
        world.probability[rows],
        world.starts(),
    )
    counts = has_value[world.state[rows]]
    return Task(smaller, reward=task.reward[rows] * counts, discount=task.discount[rows] * counts)
