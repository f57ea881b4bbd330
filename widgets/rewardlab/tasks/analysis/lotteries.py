"""A policy as a lottery over histories, in exact arithmetic. A transition here is (state, action, next state)."""

from collections import defaultdict
from fractions import Fraction
from functools import cache, partial
from typing import Any, cast

from rewardlab.arithmetic import exact, in_unit_interval
from rewardlab.preferences.lotteries import History, Lottery
from rewardlab.preferences.utilities import MarkovUtility
from rewardlab.progress import counting, shows_progress
from rewardlab.tasks.analysis.path_counts import WORTH_COUNTING, step_with_too_many_histories
from rewardlab.tasks.analysis.rational import ExactChain
from rewardlab.tasks.dynamics import State
from rewardlab.tasks.policies import AnyPolicy, Policy, mixture_parts
from rewardlab.tasks.task import Task

MAX_HISTORIES = 100_000
"""Their number grows exponentially with the steps, and this many take a few seconds."""

MAX_STEPS = 10_000
"""Fractions grow longer at every step, so that even one history becomes slow after this many."""

MAX_TRANSITIONS = 5_000_000
"""The most transitions in all the histories together, which bounds the memory."""


@shows_progress("Listing the histories")
def histories(task: Task, policy: AnyPolicy, steps: int) -> Lottery:
    """The lottery over histories that a policy makes.

    Pr(history) = start(s₀) Π π(aₜ|sₜ) Pr(sₜ₊₁|sₜ, aₜ)

    Parameters
    ----------
    task : Task
    policy : mapping, array, mixture or function
        As for `evaluate`. It may also have memory, as a function of (history so far, state) that gives an action or
        {action: probability}.
    steps : int
        The length of each history.

    Returns
    -------
    Lottery
        Each history is a tuple of (state, action, next state).

    Raises
    ------
    ValueError
        If there are more than 100,000 histories, or 10,000 steps.

    Examples
    --------
    >>> from rewardlab.worlds import taxi, taxi_policy
    >>> list(histories(taxi(), [(0.5, taxi_policy("shortcut")), (0.5, taxi_policy("slow road"))], 3).values())
    [Fraction(2, 5), Fraction(1, 10), Fraction(1, 2)]
    """
    check_steps(steps)
    chances = []
    for weight, part in mixture_parts(policy):
        for history, p in _paths(task, part, steps):
            chances.append((history, weight * p))
    return Lottery(chances)


def check_steps(steps: int) -> None:
    """Refuse a number of steps that exact arithmetic cannot follow."""
    if not 0 <= steps <= MAX_STEPS:
        raise ValueError(f"The number of steps is {steps:,}, and must be from 0 to {MAX_STEPS:,}.")


def _paths(task: Task, policy: AnyPolicy, steps: int) -> list[tuple[History, Fraction]]:
    """Each history of a policy that is not a mixture, with its probability."""
    chain = ExactChain(task.world, policy)
    limit = min(MAX_HISTORIES, MAX_TRANSITIONS // max(steps, 1))

    def moves(state: State, history: History = ()) -> dict[Any, Fraction]:
        """The chance of each transition, together with the state that the MDP goes on from."""
        chances: dict[Any, Fraction] = defaultdict(Fraction)
        for row, p in chain.step(state, history).items():
            chances[task.world.transition(row), chain.next_state(row)] += p
        return chances

    def refusal(step: int) -> ValueError:
        return ValueError(
            f"By step {step} of {steps} there are more than {limit:,} histories. "
            "Take fewer steps, or use n_step_values for the expected return alone."
        )

    moves_without_memory = cache(moves)
    may_count_ahead = not chain.has_memory
    paths: list[tuple[list[Any], State, Fraction]] = [([], state, p) for state, p in chain.start.items()]
    for step in counting(range(1, steps + 1), "steps"):
        if may_count_ahead and len(paths) > WORTH_COUNTING:
            may_count_ahead = False
            too_far = step_with_too_many_histories(task.world, cast(Policy, policy), steps, limit)
            if too_far:
                raise refusal(too_far)

        longer = []
        for history, state, p in paths:
            chances = moves(state, tuple(history)) if chain.has_memory else moves_without_memory(state)
            if len(chances) == 1:  # to copy the history at every step would take time that grows as its length squared
                [(transition, next_state)] = chances
                history.append(transition)
                longer.append((history, next_state, p))
            else:
                for (transition, next_state), q in chances.items():
                    longer.append(([*history, transition], next_state, p * q))
            if len(longer) > limit:
                raise refusal(step)
        paths = longer
    return [(tuple(history), p) for history, _, p in paths]


@shows_progress("Reading the task in fractions")
def utility_of(task: Task) -> MarkovUtility:
    """The task's goal as a preference over histories of (state, action, next state).

    u(t · h) = r(t) + γ(t) u(h), for a transition t that is followed by a history h.

    Rows that repeat a transition give it their mean reward and their mean discount.

    Parameters
    ----------
    task : Task

    Returns
    -------
    MarkovUtility

    Examples
    --------
    >>> from rewardlab import Dynamics
    >>> forever = Task(Dynamics([("rank", "wait", "rank", 1)], start={"rank": 1}), reward=1, discount=0.5)
    >>> utility_of(forever)(histories(forever, {}, steps=3))
    Fraction(7, 4)
    """
    rows_of: dict[Any, list[int]] = defaultdict(list)
    for row, transition in enumerate(task.world.transitions()):
        rows_of[transition].append(row)
    probabilities = task.world.probability.tolist()
    read_number = cache(exact)  # most tasks repeat a few numbers
    read_probability = cache(partial(in_unit_interval, what="A probability"))

    def mean(values: list[float], rows: list[int]) -> Fraction:
        """The mean of `values` over some rows. If they all have probability 0, it is the first row's value."""
        if len({values[row] for row in rows}) == 1 or not any(probabilities[row] for row in rows):
            return read_number(values[rows[0]])
        weights = [read_probability(probabilities[row]) for row in rows]
        terms = (weight * read_number(values[row]) for weight, row in zip(weights, rows, strict=True))
        return sum(terms, Fraction(0)) / sum(weights)

    rewards = task.reward.tolist()
    discounts = task.discount.tolist()
    reward = {}
    discount = {}
    for transition, rows in counting(rows_of.items(), "transitions"):
        reward[transition] = mean(rewards, rows)
        discount[transition] = mean(discounts, rows)
    return MarkovUtility(reward, discount)
