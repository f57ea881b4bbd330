"""What an unwrapped environment does: from the table that it publishes, or by trying every action in every state."""

import inspect
import random
from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from rewardlab.adapters.gym.sandbox import sandbox
from rewardlab.adapters.gym.tables import Outcome, Table
from rewardlab.tasks.dynamics import State, as_state

PROBE_STEPS = 200
"""How many steps we watch, to find the attribute in which an environment keeps its state."""


@dataclass
class Core:
    """An unwrapped environment's `table`, and its `start` if it tells.

    `fields` names the attributes that hold its state, each with its part of the state, and is empty if they are not
    known. `observations` gives what it shows in a state, where that is not the state itself.
    """

    table: Table
    start: Mapping[State, float] | None
    fields: Mapping[str, slice | int | None] = field(default_factory=dict)
    observations: dict[State, Any] = field(default_factory=dict)
    objectives: tuple[str, ...] = ()

    def place(self, env: Any, state: State) -> None:
        """Put the unwrapped `env` into `state`."""
        for name, part in self.fields.items():
            setattr(env, name, state if part is None else np.array(state, dtype=np.int32)[part])


class _Known(NamedTuple):
    """How an MO-Gymnasium environment keeps its state, and the names of its objectives."""

    fields: Mapping[str, slice | int]
    objectives: tuple[str, ...]
    rolls: Mapping[float, float] = {0.5: 1}
    """What its generator might return, and with what probability a roll has that effect."""


_KNOWN = {
    "DeepSeaTreasure": _Known({"current_state": slice(2)}, ("treasure", "time")),
    "FruitTreeEnv": _Known({"current_state": slice(2)}, ("protein", "carbs", "fats", "vitamins", "minerals", "water")),
    "ResourceGathering": _Known(
        {"current_pos": slice(2), "has_gold": 2, "has_gem": 3}, ("enemy", "gold", "gem"), {0: 0.1, 0.5: 0.9}
    ),
}


class _Loaded(NamedTuple):
    """A generator that always rolls `value`."""

    value: float

    def random(self) -> float:
        return self.value


def kinds_of(env: Any) -> list[str]:
    """The names of an environment's class and of those that it inherits from."""
    return [kind.__name__ for kind in type(env).__mro__]


def can_run(env: Any) -> bool:
    """Whether `env` steps and resets as Gymnasium says, and is not only a holder of a table, or of an older kind."""
    stepping = [kind for kind in type(env).__mro__ if "step" in vars(kind)]
    if len(stepping) < 2 or stepping[-1].__module__ != "gymnasium.core":
        return False
    try:
        inspect.signature(env.reset).bind(seed=0)
    except TypeError:
        return False
    with sandbox(env):
        result = env.reset(seed=0)
    return isinstance(result, tuple) and len(result) == 2 and isinstance(result[1], dict)


def read_core(env: Any) -> Core:
    """What the unwrapped `env` does."""
    for kind in kinds_of(env):
        if kind in _KNOWN:
            return _explored(env, _KNOWN[kind])
    if not isinstance(getattr(env, "P", None), Mapping | Sequence):
        raise ValueError(
            f"{type(env).__name__} publishes no transition table (unwrapped.P). Write its rows for rl.Dynamics."
        )
    table: Table = {}
    for state, actions in _items(env.P):
        table[as_state(state)] = {
            as_state(action): [
                Outcome(p, as_state(after), reward, bool(done)) for p, after, reward, done in entries if p
            ]
            for action, entries in _items(actions)
            if len(entries)
        }
    start = None
    if hasattr(env, "initial_state_distrib"):
        start = {as_state(state): float(p) for state, p in _items(env.initial_state_distrib) if p}
    return Core(table, start, _state_fields(env, table), objectives=getattr(env, "objective_names", ()))


def _items(table: Any) -> Iterable[tuple[Any, Any]]:
    return table.items() if isinstance(table, Mapping) else enumerate(table)


def _state_fields(env: Any, table: Table) -> dict[str, None]:
    """The attributes that equal the observation at every step of a walk in which it changes."""
    if not can_run(env):
        return {}
    with sandbox(env):
        choose = random.Random(0).choice
        state = as_state(env.reset(seed=0)[0])
        names, seen = list(vars(env)), set()
        for _ in range(PROBE_STEPS):
            held = vars(env)
            names = [
                name for name in names if isinstance(held.get(name), Hashable) and as_state(held.get(name)) == state
            ]
            seen.add(state)
            if state not in table:
                return {}
            observation, _, done, truncated, _ = env.step(choose(list(table[state])))
            state = as_state(env.reset()[0] if done or truncated else observation)
    return dict.fromkeys(names) if len(seen) > 1 else {}


def _explored(env: Any, known: _Known) -> Core:
    """Try every action from every state that can be reached."""

    def state() -> State:
        return tuple(int(x) for name in known.fields for x in np.ravel(getattr(env, name)))

    with sandbox(env):
        observation, _ = env.reset(seed=0)
        core = Core({}, {state(): 1}, known.fields, {state(): observation}, known.objectives)
        waiting = [state()]
        for here in waiting:
            core.table[here] = {}
            for action in range(env.action_space.n):
                outcomes: dict[Any, Outcome] = {}
                for roll, p in known.rolls.items():
                    core.place(env, here)
                    env.terminal, env.np_random = False, _Loaded(roll)
                    observation, reward, done, *_ = env.step(action)
                    core.observations[state()] = observation
                    key = state(), tuple(reward), done
                    so_far = outcomes[key].probability if key in outcomes else 0
                    outcomes[key] = Outcome(so_far + p, state(), reward, bool(done))
                    if not done and state() not in waiting:
                        waiting.append(state())
                core.table[here][action] = list(outcomes.values())
    return core
