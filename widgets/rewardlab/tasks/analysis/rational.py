"""An MDP's probabilities, and a policy's values and occupancy, in fractions, for when rounding would matter."""

from collections import defaultdict
from collections.abc import Mapping
from fractions import Fraction
from functools import cache
from typing import Any, NamedTuple

import numpy as np

from rewardlab.arithmetic import exact
from rewardlab.preferences.lotteries import History
from rewardlab.tasks.chains import Chain
from rewardlab.tasks.dynamics import Action, Dynamics, State
from rewardlab.tasks.endings import classify
from rewardlab.tasks.graphs import reachable
from rewardlab.tasks.policies import (
    AnyPolicy,
    Policy,
    as_mapping,
    choice_probabilities,
    exact_distribution,
    mixture_parts,
    unavailable_action,
)
from rewardlab.tasks.task import Task


class ExactChain:
    """An MDP under a policy, which may have memory, in fractions. They are worked out only where they are needed."""

    def __init__(self, world: Dynamics, policy: AnyPolicy) -> None:
        self.world = world
        self.start = exact_distribution(world.starts(), "The start's chances")
        self.has_memory = callable(policy)
        self._policy: Any = policy
        if not self.has_memory:
            choice_probabilities(world, policy)  # for its checks, in the states that are never reached too
            self._policy = as_mapping(world, policy)
        self._rows_by_action = cache(self._rows_of_state)
        self._rows = cache(self._rows_of_choice)
        self._stationary_step = cache(self._step_without_memory)

    def step(self, state: State, history: History = ()) -> dict[int, Fraction]:
        """The probability of taking each row from `state`, after this `history`."""
        if self.has_memory:
            return self._step_by_rule(state, self._policy(history, state))
        return self._stationary_step(state)

    def next_state(self, row: int) -> State:
        """The state that the MDP goes on from after a row."""
        return self.world.states[int(self.world.next_state[row])]

    def after(self, history: History, row: int) -> tuple[History, State]:
        """The history and the state that the policy sees after a row. The history stays empty unless it has memory."""
        longer = (*history, self.world.transition(row)) if self.has_memory else ()
        return longer, self.next_state(row)

    def _step_without_memory(self, state: State) -> dict[int, Fraction]:
        if state in self._policy:
            return self._step_by_rule(state, self._policy[state])
        [only_action] = self.world.available(state)
        return self._rows(state, only_action)

    def _step_by_rule(self, state: State, rule: Any) -> dict[int, Fraction]:
        """The `rule` is an action, or {action: probability}."""
        if not isinstance(rule, Mapping):
            return self._rows(state, rule)
        chances = {}
        for action, p in exact_distribution(rule, f"The policy's probabilities in state {state!r}").items():
            for row, q in self._rows(state, action).items():
                chances[row] = p * q
        return chances

    def _rows_of_state(self, state: State) -> dict[Action, list[int]]:
        world = self.world
        rows = defaultdict(list)
        for row in world.leaving(state):
            rows[world.actions[world.action[row]]].append(row)
        return rows

    def _rows_of_choice(self, state: State, action: Action) -> dict[int, Fraction]:
        world = self.world
        rows = self._rows_by_action(state).get(action)
        if not rows:
            raise unavailable_action(world, state, action)
        return exact_distribution({row: float(world.probability[row]) for row in rows}, "A choice's rows")


class _Move(NamedTuple):
    """A row from some state. Its `reward` and `discount` have been multiplied by its probability."""

    next_state: State
    reward: Fraction
    discount: Fraction


def exact_values(task: Task, policy: Policy, steps: int) -> list[Fraction]:
    """V₀, V₁, … as `n_step_values` gives them, but in fractions."""
    values = [Fraction(0)] * (steps + 1)
    for weight, part in mixture_parts(policy):
        for n, value in enumerate(_stationary_values(task, part, steps)):
            values[n] += weight * value
    return values


def _stationary_values(task: Task, policy: AnyPolicy, steps: int) -> list[Fraction]:
    chain = ExactChain(task.world, policy)

    @cache
    def moves(state: State) -> list[_Move]:
        return [
            _Move(chain.next_state(row), p * exact(task.reward[row]), p * exact(task.discount[row]))
            for row, p in chain.step(state).items()
        ]

    weights = chain.start  # the discounted chance of being in each state
    values = [Fraction(0)]
    for _ in range(steps):
        total = values[-1]
        following: dict[State, Fraction] = defaultdict(Fraction)
        for state, weight in weights.items():
            for move in moves(state):
                total += weight * move.reward
                following[move.next_state] += weight * move.discount
        weights = {state: weight for state, weight in following.items() if weight}
        values.append(total)
    return values


def exact_occupancy(task: Task, policy: Policy) -> dict[Any, Fraction]:
    """The expected discounted number of times that each (state, action, next state) is taken, in fractions."""
    world = task.world
    transitions = list(world.transitions())
    counts: dict[Any, Fraction] = defaultdict(Fraction)
    for weight, part in mixture_parts(policy):
        chain = ExactChain(world, part)
        for state, visits in _exact_visits(task, chain, _visited_states(task, part)).items():
            for row, p in chain.step(state).items():
                counts[transitions[row]] += weight * visits * p
    return dict(counts)


def _visited_states(task: Task, policy: Any) -> list[State]:
    """The states whose occupancy is not 0. It must be finite."""
    world = task.world
    endings = classify(Chain(world, policy), task.discount)
    endings.require_values(world, world.start > 0, "so its occupancy is infinite")
    return [world.states[s] for s in np.flatnonzero(reachable(endings.matrix, world.start > 0))]


def _exact_visits(task: Task, chain: ExactChain, states: list[State]) -> dict[State, Fraction]:
    """The solution of (I − P_γᵀ) d = start among `states`, by SymPy's elimination."""
    from sympy import QQ
    from sympy.polys.matrices import DomainMatrix

    n = len(states)
    position = {state: i for i, state in enumerate(states)}
    system: dict[tuple[int, int], Fraction] = defaultdict(Fraction)  # the last column is the right side
    for state, i in position.items():
        system[i, i] += 1
        system[i, n] = chain.start.get(state, Fraction(0))
        for row, p in chain.step(state).items():
            if task.discount[row]:
                system[position[chain.next_state(row)], i] -= p * exact(task.discount[row])

    entries = {place: QQ(entry.numerator, entry.denominator) for place, entry in system.items() if entry}
    reduced, _ = DomainMatrix.from_dok(entries, (n, n + 1), QQ).rref()
    solved = reduced.to_dok()
    return {
        state: Fraction(int(solved[i, n].numerator), int(solved[i, n].denominator)) for state, i in position.items()
    }
