"""From tokens to whole responses: the episodes of a small task, and the log-ratio of two policies along one."""

import math
from collections import defaultdict
from collections.abc import Iterator
from fractions import Fraction
from typing import Any, NamedTuple, cast

import numpy as np

from rewardlab.arithmetic import exact
from rewardlab.preferences.lotteries import History
from rewardlab.progress import counting, shows_progress
from rewardlab.rewards.paths import COUNTED_STEPS, path_counts
from rewardlab.tasks.analysis.lotteries import MAX_HISTORIES, MAX_STEPS, MAX_TRANSITIONS
from rewardlab.tasks.analysis.rational import ExactChain
from rewardlab.tasks.dynamics import Dynamics, State
from rewardlab.tasks.planning.soft import reference_probabilities
from rewardlab.tasks.policies import AnyPolicy, Policy, choice_probabilities, mixture_parts, uniform_policy
from rewardlab.tasks.task import Task


class Responses(NamedTuple):
    """The whole episodes of a task under a policy, by name, as `responses` gives them.

    Attributes
    ----------
    probability : dict from name to float
    reward : dict from name to float
        The episode's return.
    history : dict from name to tuple of (state, action, next state)
    """

    probability: dict[str, float]
    reward: dict[str, float]
    history: dict[str, History]


class _Path(NamedTuple):
    """A `history` with its `chance`, its `total` return and the product `weight` of its discounts."""

    history: History
    state: State
    chance: Fraction
    total: Fraction = Fraction(0)
    weight: Fraction = Fraction(1)


@shows_progress("Listing the responses")
def responses(task: Task, policy: AnyPolicy | None = None) -> Responses:
    """Every episode that a policy can make, with its probability and its return, ready for `tilt` and `best_of_n`.

    Pr(episode) = start(s₀) Π π(aₜ | sₜ) Pr(sₜ₊₁ | sₜ, aₜ)

    An episode ends with a discount of 0. Its name is its actions, with spaces between them, and without an end token
    that all episodes share. If chance lets the same actions make different episodes, all names list the states too.
    Rows that repeat a transition make one episode, with their mean return.

    Parameters
    ----------
    task : Task
    policy : mapping, array, mixture or function, optional
        As for `histories`. By default, each available action is equally likely.

    Returns
    -------
    Responses

    Raises
    ------
    ValueError
        If an episode can go on for ever, or there are more than 100,000 episodes.

    Examples
    --------
    >>> from rewardlab.worlds import tiny_language_model, tiny_reference
    >>> responses(tiny_language_model(), tiny_reference()).probability
    {'Maybe': 0.4, 'Maybe not': 0.1, 'Only just': 0.3, 'Yes': 0.18, 'Yes your majesty': 0.02}
    """
    chances: dict[History, Fraction] = defaultdict(Fraction)
    weighted_totals: dict[History, Fraction] = defaultdict(Fraction)
    for weight, part in mixture_parts(uniform_policy(task.world) if policy is None else policy):
        for path in counting(_episodes(task, part), "responses"):
            chances[path.history] += weight * path.chance
            weighted_totals[path.history] += weight * path.chance * path.total
    named = dict(zip(_names(list(chances)), chances, strict=True))
    return Responses(
        probability={name: float(chances[history]) for name, history in named.items()},
        reward={name: float(weighted_totals[history] / chances[history]) for name, history in named.items()},
        history=named,
    )


def _episodes(task: Task, policy: AnyPolicy) -> Iterator[_Path]:
    """The whole episodes of a policy that is not a mixture, depth first."""
    chain = ExactChain(task.world, policy)
    if not chain.has_memory:
        _require_few_episodes(task, cast(Policy, policy))
    # With no memory, a path that has more steps than there are states has gone round a loop, and can do so again.
    longest = MAX_STEPS if chain.has_memory else min(len(task.states), MAX_STEPS)
    numbers: dict[int, tuple[Fraction, Fraction]] = {}
    unfinished = [_Path((), state, p) for state, p in reversed(chain.start.items())]
    episodes = 0
    transitions = 0
    while unfinished:
        path = unfinished.pop()
        transitions += len(path.history)
        if path.weight == 0:
            episodes += 1
            yield path
            continue
        if len(path.history) >= longest:
            raise ValueError(
                f"An episode can reach state {path.state!r} after {longest:,} steps with no discount of 0, so the "
                "responses cannot be listed. Use histories for a fixed number of steps, or soft_solve."
            )
        for row, p in reversed(chain.step(path.state, path.history).items()):
            if row not in numbers:
                numbers[row] = (exact(float(task.reward[row])), exact(float(task.discount[row])))
            reward, discount = numbers[row]
            history = (*path.history, task.world.transition(row))
            total = path.total + path.weight * reward
            unfinished.append(_Path(history, chain.next_state(row), path.chance * p, total, path.weight * discount))
        if episodes + len(unfinished) > MAX_HISTORIES or transitions > MAX_TRANSITIONS:
            raise _too_many()


def _require_few_episodes(task: Task, policy: Policy) -> None:
    """Count the episodes before listing them. If some go on for long, the listing will find out why."""
    world = task.world
    is_possible = (choice_probabilities(world, policy)[world.choice] > 0) & (world.probability > 0)
    ended, going_on = path_counts(task, is_possible, world.start > 0, min(len(world.states), COUNTED_STEPS))
    if ended > MAX_HISTORIES and not going_on:
        raise _too_many()


def _too_many() -> ValueError:
    return ValueError(f"There are more than {MAX_HISTORIES:,} responses, or they are too long to list. Use soft_solve.")


def _names(episodes: list[Any]) -> list[str]:
    """The shortest form of name that tells all the episodes apart."""
    tokens = [[str(action) for _, action, _ in episode] for episode in episodes]
    has_an_end_token = len({words[-1] for words in tokens}) == 1 and min(map(len, tokens)) > 1
    names = [" ".join(words[:-1] if has_an_end_token else words) for words in tokens]
    if len(set(names)) < len(names):
        names = [_with_states(episode) for episode in episodes]
    if len(set(names)) < len(names):
        names = [repr(episode) for episode in episodes]
    return names


def _with_states(episode: Any) -> str:
    steps = [f"{action} → {next_state}" for _, action, next_state in episode]
    return f"{episode[0][0]}: {', '.join(steps)}"


@shows_progress("Following the history")
def discounted_log_ratio(task: Task, history: History, policy: Policy, reference: Policy | None = None) -> float:
    """How much likelier a policy makes a history's actions than the reference does, with each step discounted.

    Σₖ Γₖ ln(π(aₖ | sₖ) / π₀(aₖ | sₖ)), where Γₖ is the product of the discounts before step k.

    If π is the KL-regularised optimum, β times this is u + Γ V(end) − V(start), for the history's return u, the product
    Γ of its discounts, and the soft values V. That holds for each history if the dynamics are deterministic, and
    otherwise in expectation. Rows that repeat a transition give it their mean discount.

    Parameters
    ----------
    task : Task
    history : sequence of (state, action, next state)
        As `histories` and `responses` give it.
    policy : mapping or array
        A stationary policy π.
    reference : mapping or array, optional
        A stationary policy π₀. By default, each available action is equally likely.

    Returns
    -------
    float
        −inf if the policy never takes one of the actions that count.

    Raises
    ------
    ValueError
        If the task has no such transition, or the reference never takes one of the actions that count.

    Examples
    --------
    >>> import rewardlab as rl
    >>> task = rl.worlds.tiny_language_model()
    >>> reference = rl.worlds.tiny_reference()
    >>> best = rl.soft_solve(task, 1, reference)
    >>> history = rl.responses(task, reference).history["Only just"]
    >>> round(discounted_log_ratio(task, history, best.policy, reference) + best.start_value, 9)  # its reward
    2.0
    """
    world = task.world
    probability = choice_probabilities(world, policy)
    prior = reference_probabilities(world, reference)
    total = 0.0
    weight = 1.0
    for rows in [_rows_of(world, transition) for transition in counting(history, "steps")]:
        choice = world.choice[rows[0]]
        if prior[choice] == 0:
            raise ValueError(f"The reference never takes {world.describe(rows[0])}, so it has no log-ratio.")
        if probability[choice] == 0:
            total = -math.inf
        else:
            total += weight * (math.log(probability[choice]) - math.log(prior[choice]))
        weight *= float(np.average(task.discount[rows], weights=world.probability[rows]))
        if weight == 0:
            break
    return total


def _rows_of(world: Dynamics, transition: Any) -> list[int]:
    """The rows that can make a transition."""
    if not isinstance(transition, tuple | list) or len(transition) != 3:
        raise ValueError(f"A history is a sequence of (state, action, next state), but this one has {transition!r}.")
    rows = [row for row in world.leaving(transition[0]) if world.transition(row) == tuple(transition)]
    if not world.probability[rows].any():
        raise ValueError(f"The history has the step {transition!r}, which cannot happen in this task.")
    return rows
