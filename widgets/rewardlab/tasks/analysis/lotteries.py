"""A policy as a lottery over histories, in exact arithmetic. A transition here is (state, action, next state)."""

from fractions import Fraction
from functools import cache
from typing import Any

from rewardlab.arithmetic import exact, in_unit_interval
from rewardlab.preferences.lotteries import History, Lottery
from rewardlab.preferences.utilities import MarkovUtility
from rewardlab.tasks.analysis.rational import ExactWorld
from rewardlab.tasks.dynamics import State
from rewardlab.tasks.policies import AnyPolicy, mixture_parts
from rewardlab.tasks.task import Task

MAX_HISTORIES, MAX_STEPS, MAX_TRANSITIONS = 100_000, 10_000, 5_000_000


def histories(task: Task, policy: AnyPolicy, steps: int) -> Lottery:
    """The lottery over histories of `steps` transitions that `policy` makes. It refuses past 100,000 histories.

    A policy with memory is a function of (history so far, state), which gives an action or {action: probability}.
    A list of (weight, policy) is a mixture: one coin, at the start, picks the policy.

    >>> from rewardlab.worlds import taxi, taxi_policy
    >>> list(histories(taxi(), [(0.5, taxi_policy("shortcut")), (0.5, taxi_policy("slow road"))], 3).values())
    [Fraction(2, 5), Fraction(1, 10), Fraction(1, 2)]
    """
    check_steps(steps)
    return Lottery((h, weight * p) for weight, part in mixture_parts(policy) for h, p in _paths(task, part, steps))


def check_steps(steps: int) -> None:
    if not 0 <= steps <= MAX_STEPS:
        raise ValueError(f"The number of steps is {steps:,}, and must be from 0 to {MAX_STEPS:,}.")


def _paths(task: Task, policy: AnyPolicy, steps: int) -> list[tuple[History, Fraction]]:
    world, exact_world = task.world, ExactWorld(task.world)
    rule, limit = exact_world.rule(policy), min(MAX_HISTORIES, MAX_TRANSITIONS // max(steps, 1))

    def moves(history: History, state: State) -> dict[Any, Fraction]:
        """The chance of each transition, together with the state that the world goes on from."""
        chances: dict[Any, Fraction] = {}
        for row, p in exact_world.step(state, rule(history, state)).items():
            move = world.transition(row), world.states[world.next_state[row]]
            chances[move] = chances.get(move, 0) + p
        return chances

    usual_moves = cache(lambda state: moves((), state))
    paths: list[tuple[History, State, Fraction]] = [((), state, p) for state, p in exact_world.start.items()]
    for n in range(steps):
        longer = []
        for history, state, p in paths:
            chances = moves(history, state) if callable(policy) else usual_moves(state)
            longer += [((*history, t), onward, p * q) for (t, onward), q in chances.items()]
            if len(longer) > limit:
                raise ValueError(
                    f"By step {n + 1} of {steps} there are more than {limit:,} histories. "
                    "Take fewer steps, or use n_step_values for the expected return alone."
                )
        paths = longer
    return [(history, p) for history, _, p in paths]


def utility_of(task: Task) -> MarkovUtility:
    """The task's goal as a preference over histories. Repeated rows give their mean reward and mean discount."""
    rows: dict[Any, list[int]] = {}
    for row, transition in enumerate(task.world.transitions()):
        rows.setdefault(transition, []).append(row)

    def mean(values: Any, group: list[int]) -> Fraction:
        weights = [in_unit_interval(float(task.world.probability[row]), "A probability") for row in group]
        terms = [exact(float(values[row])) for row in group]
        total = sum((w * x for w, x in zip(weights, terms, strict=True)), Fraction(0))
        return total / sum(weights) if any(weights) else terms[0]

    return MarkovUtility(
        *({t: mean(values, group) for t, group in rows.items()} for values in (task.reward, task.discount))
    )
