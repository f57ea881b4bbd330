"""A world's probabilities, and a policy's values and occupancy, in fractions, for when rounding would matter."""

from collections.abc import Mapping
from fractions import Fraction
from functools import cache
from typing import Any

import numpy as np

from rewardlab.arithmetic import exact
from rewardlab.tasks.dynamics import Action, Dynamics, State
from rewardlab.tasks.planning.occupancies import occupancy
from rewardlab.tasks.policies import (
    AnyPolicy,
    Policy,
    PolicyWithMemory,
    as_mapping,
    choice_probabilities,
    exact_distribution,
)
from rewardlab.tasks.task import Task


class ExactWorld:
    """A world's probabilities as fractions, worked out only for the states that are asked about."""

    def __init__(self, world: Dynamics) -> None:
        self.world = world
        self.start = exact_distribution(world.starts(), "The start's chances")
        self.rows = cache(self._rows)

    def _rows(self, state: State, action: Action) -> dict[int, Fraction]:
        """The probability of each row of one choice."""
        world = self.world
        rows = [row for row in world.leaving(state) if world.actions[world.action[row]] == action]
        if not rows:
            raise ValueError(
                f"The policy takes {action!r} in state {state!r}, where the actions are {world.available(state)}."
            )
        return exact_distribution({i: float(world.probability[i]) for i in rows}, "A choice's rows")

    def step(self, state: State, rule: Any) -> dict[int, Fraction]:
        """The probability of each row from `state`, under an action or {action: probability}."""
        actions = (
            exact_distribution(rule, f"The policy's chances in state {state!r}")
            if isinstance(rule, Mapping)
            else {rule: 1}
        )
        return {row: p * q for action, p in actions.items() for row, q in self.rows(state, action).items()}

    def rule(self, policy: AnyPolicy) -> PolicyWithMemory:
        if callable(policy):
            return policy
        choice_probabilities(self.world, policy)  # for its checks
        rules = as_mapping(self.world, policy)
        return lambda history, state: rules[state] if state in rules else self.world.available(state)[0]


def exact_values(task: Task, policy: Policy, steps: int) -> list[Fraction]:
    """V₀, V₁, … in fractions."""
    world, exact_world = task.world, ExactWorld(task.world)
    rule, weights, values = exact_world.rule(policy), exact_world.start, [Fraction(0)]
    moves: dict[Any, list[tuple[Any, Fraction, Fraction]]] = {}
    for _ in range(steps):
        total = values[-1]
        following: dict[State, Fraction] = {}
        for state, weight in weights.items():
            if state not in moves:
                moves[state] = [
                    (world.states[world.next_state[row]], p * exact(task.reward[row]), p * exact(task.discount[row]))
                    for row, p in exact_world.step(state, rule((), state)).items()
                ]
            for next_state, reward, onward in moves[state]:
                total += weight * reward
                following[next_state] = following.get(next_state, 0) + weight * onward
        weights = {state: weight for state, weight in following.items() if weight}
        values.append(total)
    return values


def exact_occupancy(task: Task, policy: Policy) -> dict[Any, Fraction]:
    """The expected discounted number of times that each (state, action, next state) is taken, in fractions."""
    from sympy import QQ
    from sympy.polys.matrices import DomainMatrix

    world, exact_world = task.world, ExactWorld(task.world)
    seen = {int(s): i for i, s in enumerate(np.unique(world.state[occupancy(task, policy) > 0]))}
    rule, n = exact_world.rule(policy), len(seen)
    steps = {row: p for s in seen for row, p in exact_world.step(world.states[s], rule((), world.states[s])).items()}
    system = [{i: Fraction(1), n: exact_world.start.get(world.states[s], Fraction(0))} for s, i in seen.items()]
    for row, p in steps.items():
        if task.discount[row]:
            line, i = system[seen[world.next_state[row]]], seen[world.state[row]]
            line[i] = line.get(i, 0) - p * exact(task.discount[row])
    entries = {i: {j: QQ(c.numerator, c.denominator) for j, c in line.items() if c} for i, line in enumerate(system)}
    solved = DomainMatrix(entries, (n, n + 1), QQ).rref()[0].to_dok()
    visits = {s: Fraction(*map(int, (solved[i, n].numerator, solved[i, n].denominator))) for s, i in seen.items()}
    counts: dict[Any, Fraction] = {}
    transitions = list(world.transitions())
    for row, p in steps.items():
        counts[transitions[row]] = counts.get(transitions[row], 0) + p * visits[world.state[row]]
    return counts
