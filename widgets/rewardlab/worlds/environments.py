"""Tasks from Gymnasium and MO-Gymnasium environments.

A step that ends an episode becomes rows to the start, with discount 0. Time limits are not part of any table.
"""

import copy
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from rewardlab.tasks.dynamics import Dynamics
from rewardlab.tasks.task import Task
from rewardlab.worlds.grids import GridWorld, Map, read_map


class _Step(NamedTuple):
    state: Any
    action: int
    probability: float
    next_state: Any
    reward: Any
    done: bool


class _Puppet(NamedTuple):
    """How to put an MO-Gymnasium environment into a state, and the names of its objectives."""

    fields: Mapping[str, slice | int]
    objectives: tuple[str, ...]
    rolls: Mapping[float, float] = {0.5: 1}
    """What its generator might return, and with what probability a roll has that effect."""


_PUPPETS = {
    "DeepSeaTreasure": _Puppet({"current_state": slice(2)}, ("treasure", "time")),
    "FruitTreeEnv": _Puppet({"current_state": slice(2)}, ("protein", "carbs", "fats", "vitamins", "minerals", "water")),
    "ResourceGathering": _Puppet(
        {"current_pos": slice(2), "has_gold": 2, "has_gem": 3}, ("enemy", "gold", "gem"), {0: 0.1, 0.5: 0.9}
    ),
}


_HARMLESS = {"Wrapper", "ObservationWrapper", "ActionWrapper", "RewardWrapper", "TimeLimit", "Autoreset"}
_HARMLESS |= {"OrderEnforcing", "PassiveEnvChecker", "RecordVideo", "RenderCollection", "HumanRendering"}
"""Wrappers whose step() leaves the table as it is, or changes it in a way that can be read."""


class _Loaded(NamedTuple):
    """A generator that always rolls `value`."""

    value: float

    def random(self) -> float:
        return self.value


def from_gymnasium(env: Any, discount: float = 0.99, start: Mapping[Any, float] | None = None) -> Task:
    """The task of an environment that publishes a table `P`, or of deep-sea treasure, fruit tree or resource gathering.

    States and actions are those of the unwrapped environment. Reward wrappers are applied, and a wrapper that may
    change the table in another way is refused. An environment with no `initial_state_distrib` needs `start`.
    """
    core = getattr(env, "unwrapped", env)
    puppet = next((_PUPPETS[kind.__name__] for kind in type(core).__mro__ if kind.__name__ in _PUPPETS), None)
    if puppet:
        steps = list(_explored(core, puppet))
        start = start or {steps[0].state: 1}
    elif isinstance(getattr(core, "P", None), Mapping | Sequence):
        steps = [
            _Step(_plain(s), _plain(a), p, _plain(after), reward, done)
            for s, actions in _items(core.P)
            for a, entries in _items(actions)
            for p, after, reward, done in entries
            if p
        ]
        if start is None and not hasattr(core, "initial_state_distrib"):
            raise ValueError(
                f"{type(core).__name__} does not publish where it starts. Pass start={{state: probability}}."
            )
        start = start or {s: float(p) for s, p in _items(core.initial_state_distrib) if p}
    else:
        raise ValueError(
            f"{type(core).__name__} publishes no transition table (unwrapped.P). Write its rows for rl.Dynamics."
        )

    for wrapper in _reward_wrappers(env):
        steps = [step._replace(reward=wrapper.reward(step.reward)) for step in steps]
    rows = [
        (step, (step.state, step.action, end, step.probability * p))
        for step in steps
        for end, p in (start if step.done else {step.next_state: 1}).items()
    ]
    world = _world(core, [row for _, row in rows], start)
    reward = np.array([step.reward for step, _ in rows], dtype=float)
    discounts = [0 if step.done else discount for step, _ in rows]
    if reward.ndim == 1:
        return Task(world, reward=reward, discount=discounts)
    names = puppet.objectives if puppet else [f"objective {i + 1}" for i in range(reward.shape[1])]
    return Task(world, objectives=dict(zip(names, reward.T, strict=True)), discount=discounts)


def _items(table: Any) -> Iterable[tuple[Any, Any]]:
    return table.items() if isinstance(table, Mapping) else enumerate(table)


def _plain(name: Any) -> Any:
    return name.item() if isinstance(name, np.generic) else name


def _reward_wrappers(env: Any) -> list[Any]:
    """The wrappers that change rewards one at a time, innermost first."""
    if env is getattr(env, "unwrapped", env):
        return []
    stepper = next(kind.__name__ for kind in type(env).__mro__ if "step" in vars(kind))
    harmless = stepper in _HARMLESS or stepper.endswith(("Observation", "EpisodeStatistics"))
    if not harmless or type(env).__name__ == "StickyAction":
        raise ValueError(
            f"{type(env).__name__} may change rewards or moves in a way that is not in the table. "
            "For the table as it stands, pass the environment inside it, or env.unwrapped."
        )
    return _reward_wrappers(env.env) + [env] * (stepper == "RewardWrapper")


def _explored(core: Any, puppet: _Puppet) -> Iterator[_Step]:
    """Try every action from every state that can be reached, on a copy."""
    env = copy.copy(core)
    env.render_mode = None

    def state() -> tuple[int, ...]:
        return tuple(int(x) for name in puppet.fields for x in np.ravel(getattr(env, name)))

    env.reset()
    states = [state()]
    for here in states:
        for action in range(env.action_space.n):
            outcomes: dict[Any, float] = {}
            for roll, p in puppet.rolls.items():
                for name, part in puppet.fields.items():
                    setattr(env, name, np.array(here, dtype=np.int32)[part])
                env.terminal, env.np_random = False, _Loaded(roll)
                _, reward, done, *_ = env.step(action)
                outcome = state(), tuple(float(str(x)) for x in reward), bool(done)  # single precision, as it prints
                outcomes[outcome] = outcomes.get(outcome, 0) + p
            for (there, reward, done), p in outcomes.items():
                yield _Step(here, action, p, there, np.array(reward), done)
                if not done and there not in states:
                    states.append(there)


def _world(core: Any, rows: list[Any], start: Mapping[Any, float]) -> Dynamics:
    """The world, with a map if we know how the environment is laid out."""
    kind = type(core).__name__
    if kind == "FrozenLakeEnv":
        plan = read_map("\n".join(b"".join(line).decode().replace("F", ".") for line in core.desc))
        return GridWorld(rows, start, plan, dict(enumerate(["west", "south", "east", "north"])))
    if kind == "CliffWalkingEnv":
        plan = read_map(("." * 12 + "\n") * 3 + "S" + "C" * 10 + "G")
        return GridWorld(rows, start, plan, dict(enumerate(["north", "east", "south", "west"])))
    if kind == "DeepSeaTreasure":
        cells = {(int(row), int(column)): value for (row, column), value in np.ndenumerate(core.sea_map) if value >= 0}
        height, width = core.sea_map.shape
        plan = Map(height, width, tuple(cells), {cell: f"{value:g}" for cell, value in cells.items() if value})
        return GridWorld(rows, start, plan, dict(enumerate(["north", "south", "west", "east"])))
    return Dynamics(rows, start)
