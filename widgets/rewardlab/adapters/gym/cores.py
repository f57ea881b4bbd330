"""What an unwrapped environment does: from the table that it publishes, or by trying every action in every state."""

import random
from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from rewardlab.adapters.gym.sandbox import can_run, class_names, sandbox
from rewardlab.adapters.gym.tables import Outcome, Table
from rewardlab.tasks.dynamics import State, as_state

PROBE_STEPS = 200
"""How many steps we watch, to find the attribute in which an environment keeps its state."""


@dataclass
class Core:
    """What we know of an unwrapped environment.

    Attributes
    ----------
    table : Table
    start : mapping from state to probability, or None if the environment does not tell
    state_attributes : mapping
        The names of the attributes that hold the state. Each has its part of the state, or None for the whole state.
        It is empty if the attributes are not known.
    observations : dict
        What the environment shows in each state, where that is not the state itself.
    objectives : tuple of str
        The names of the entries of a vector reward, if they are known.
    """

    table: Table
    start: Mapping[State, float] | None
    state_attributes: Mapping[str, slice | int | None] = field(default_factory=dict)
    observations: dict[State, Any] = field(default_factory=dict)
    objectives: tuple[str, ...] = ()

    def place(self, env: Any, state: State) -> None:
        """Put the unwrapped `env` into `state`."""
        for name, part in self.state_attributes.items():
            if part is None:
                setattr(env, name, state)
            else:
                setattr(env, name, np.array(state, dtype=np.int32)[part])


def read_core(env: Any) -> Core:
    """What the unwrapped `env` does."""
    for name in class_names(env):
        if name in _RECIPES:
            return _explore(env, _RECIPES[name])
    table = _published_table(env)
    return Core(
        table,
        start=_published_start(env),
        state_attributes=dict.fromkeys(_find_state_attributes(env, table)),
        objectives=tuple(getattr(env, "objective_names", ())),
    )


# Environments that publish a table


def _published_table(env: Any) -> Table:
    if not isinstance(getattr(env, "P", None), Mapping | Sequence):
        raise ValueError(
            f"{type(env).__name__} publishes no transition table (unwrapped.P). Write its rows for rl.Dynamics."
        )
    table: Table = {}
    for state, actions in _items(env.P):
        available = {}
        for action, entries in _items(actions):
            if len(entries) > 0:
                available[as_state(action)] = _possible_outcomes(entries)
        table[as_state(state)] = available
    return table


def _possible_outcomes(entries: Iterable[Any]) -> list[Outcome]:
    outcomes = []
    for probability, next_state, reward, terminated in entries:
        if probability != 0:
            outcomes.append(Outcome(probability, as_state(next_state), reward, bool(terminated)))
    return outcomes


def _published_start(env: Any) -> dict[State, float] | None:
    if not hasattr(env, "initial_state_distrib"):
        return None
    probabilities = _items(env.initial_state_distrib)
    return {as_state(state): float(probability) for state, probability in probabilities if probability != 0}


def _items(collection: Any) -> Iterable[tuple[Any, Any]]:
    """The keys and values of a mapping, or the positions and values of a sequence."""
    return collection.items() if isinstance(collection, Mapping) else enumerate(collection)


def _find_state_attributes(env: Any, table: Table) -> list[str]:
    """The attributes that equal the observation at every step of a walk in which it changes."""
    if not can_run(env):
        return []
    generator = random.Random(0)
    visited = set()
    with sandbox(env):
        observation, _ = env.reset(seed=0)
        candidates = list(vars(env))
        for _ in range(PROBE_STEPS):
            state = as_state(observation)
            if state not in table:
                return []
            visited.add(state)
            candidates = [name for name in candidates if _holds(env, name, state)]
            observation, _, terminated, truncated, _ = env.step(generator.choice(list(table[state])))
            if terminated or truncated:
                observation, _ = env.reset()
    return candidates if len(visited) > 1 else []


def _holds(env: Any, name: str, state: State) -> bool:
    value = vars(env).get(name)
    return isinstance(value, Hashable) and as_state(value) == state


# MO-Gymnasium's environments, which publish no table


class _Recipe(NamedTuple):
    """How to explore an MO-Gymnasium environment. The first two fields are as in `Core`.

    `rolls` has one number that the environment's generator might return for each effect that a roll can have, with
    the probability of that effect.
    """

    state_attributes: Mapping[str, slice | int]
    objectives: tuple[str, ...]
    rolls: Mapping[float, float] = {0.5: 1}


_RECIPES = {
    "DeepSeaTreasure": _Recipe(
        state_attributes={"current_state": slice(2)},
        objectives=("treasure", "time"),
    ),
    "FruitTreeEnv": _Recipe(
        state_attributes={"current_state": slice(2)},
        objectives=("protein", "carbs", "fats", "vitamins", "minerals", "water"),
    ),
    "ResourceGathering": _Recipe(
        state_attributes={"current_pos": slice(2), "has_gold": 2, "has_gem": 3},
        objectives=("enemy", "gold", "gem"),
        rolls={0: 0.1, 0.5: 0.9},  # an enemy attacks on a roll below 0.1
    ),
}


class _FixedGenerator(NamedTuple):
    """Stands in for a random generator, and always rolls `value`."""

    value: float

    def random(self) -> float:
        return self.value


def _explore(env: Any, recipe: _Recipe) -> Core:
    """Try every action from every state that can be reached."""
    with sandbox(env):
        observation, _ = env.reset(seed=0)
        start = _current_state(env, recipe)
        core = Core({}, {start: 1}, recipe.state_attributes, {start: observation}, recipe.objectives)
        states = [start]
        for state in states:  # the list grows as we go
            core.table[state] = {}
            for action in range(env.action_space.n):
                outcomes = _try_action(env, core, recipe, state, action)
                core.table[state][action] = outcomes
                for outcome in outcomes:
                    if not outcome.terminated and outcome.next_state not in states:
                        states.append(outcome.next_state)
    return core


def _try_action(env: Any, core: Core, recipe: _Recipe, state: State, action: int) -> list[Outcome]:
    """The outcomes of `action` in `state`, over all the rolls. It adds what it sees to `core.observations`."""
    outcomes: dict[Hashable, Outcome] = {}
    for roll, probability in recipe.rolls.items():
        core.place(env, state)
        env.terminal = False
        env.np_random = _FixedGenerator(roll)
        observation, reward, terminated, _, _ = env.step(action)
        next_state = _current_state(env, recipe)
        core.observations[next_state] = observation

        effect = (next_state, tuple(reward), terminated)
        so_far = outcomes[effect].probability if effect in outcomes else 0
        outcomes[effect] = Outcome(so_far + probability, next_state, reward, bool(terminated))
    return list(outcomes.values())


def _current_state(env: Any, recipe: _Recipe) -> State:
    """The whole numbers in the environment's state attributes, as one flat tuple."""
    numbers: list[int] = []
    for name in recipe.state_attributes:
        numbers.extend(int(number) for number in np.ravel(getattr(env, name)))
    return tuple(numbers)
