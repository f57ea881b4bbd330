"""Tasks from Gymnasium and MO-Gymnasium environments.

A step that ends an episode becomes rows to the start, with discount 0. Each has as its ending the state in which the
episode really ended, and that is the next state that a reward function sees.
"""

from collections.abc import Mapping
from numbers import Integral
from typing import Any, cast

import numpy as np

from rewardlab.adapters.gym.cores import can_run, kinds_of, read_core
from rewardlab.adapters.gym.sandbox import layers
from rewardlab.adapters.gym.tables import Table
from rewardlab.adapters.gym.trials import check_table
from rewardlab.adapters.gym.wrappers import look_through
from rewardlab.tasks.dynamics import Dynamics, State
from rewardlab.tasks.task import Task
from rewardlab.worlds.grids import GridWorld, Map, read_map

MAX_ROWS = 5_000_000


def from_gymnasium(
    env: Any, discount: float = 0.99, start: Mapping[Any, float] | None = None, *, time_limit: bool | int = False
) -> Task:
    """The task of an environment that publishes a table `P`, or of deep-sea treasure, fruit tree or resource gathering.

    States and actions are the observations and actions of `env` itself, wrappers included, so a policy runs in it as
    it is. The table is checked against some thousands of seeded steps, which leave `env` as it was.
    Its wrappers do run, so one that calls out to a logger will log those steps.

    Parameters
    ----------
    env : gymnasium.Env
    discount : float
        The discount of every step that does not end an episode.
    start : mapping from observation to probability, optional
        Needed if the environment has no `initial_state_distrib`.
    time_limit : bool or int
        By default a time limit is not part of the task. With True for the environment's own limit, or with a number
        of steps, a state is (observation, steps taken), and the last step ends the episode.

    Returns
    -------
    Task
        With objectives, if the rewards are vectors.

    Raises
    ------
    ValueError
        If there is no table, or if a step disagrees with it. The message shows the step.
    """
    inner = layers(env)[-1]
    if inner is not env and not can_run(inner):
        raise ValueError(f"The wrappers of {type(inner).__name__} cannot be tried out. Pass env.unwrapped.")
    core = read_core(inner)
    if not start and core.start is None:
        raise ValueError(f"{type(inner).__name__} does not publish where it starts. Pass start={{state: probability}}.")
    seen = look_through(env, core)
    own_start = {seen.names.get(state): p for state, p in (core.start or {}).items()}
    truncated_at = None
    if can_run(inner):
        truncated_at = check_table(env, core, seen, start or own_start, check_start=not start, timed=bool(time_limit))
    limit = _limit(env, time_limit, truncated_at)

    table, start = seen.table, start or own_start
    plan, directions = _layout(inner)
    cells = {name: plan.cell(state) for state, name in seen.names.items()} if plan else {}
    if limit:
        table, start = _with_a_clock(table, start, limit), {(state, 0): p for state, p in start.items()}
        cells = {(name, steps): cell for name, cell in cells.items() for steps in range(limit + 1)}
    rows, endings, rewards = _rows(table, start)
    if plan:
        moves = {action: directions[cast(int, passed_on)] for action, passed_on in seen.inner_actions.items()}
        world: Dynamics = GridWorld(rows, start, plan, moves, endings, cells)
    else:
        world = Dynamics(rows, start, endings)
    discounts = [0 if row in endings else discount for row in range(len(rows))]
    reward = np.array(rewards)
    if reward.ndim == 1:
        return Task(world, reward=reward, discount=discounts)
    names = core.objectives
    if len(names) != reward.shape[1]:
        names = tuple(f"objective {i + 1}" for i in range(reward.shape[1]))
    return Task(world, objectives=dict(zip(names, reward.T, strict=True)), discount=discounts)


def _limit(env: Any, time_limit: bool | int, truncated_at: int | None) -> int | None:
    """The number of steps that `time_limit` asks for, if episodes were seen to be `truncated_at` some step."""
    if time_limit is False or time_limit is None:
        return None
    if time_limit is True:
        limits = [vars(layer)["_max_episode_steps"] for layer in layers(env) if "TimeLimit" in kinds_of(layer)]
        if truncated_at is not None:
            limits.append(truncated_at)
        if not limits:
            raise ValueError("This environment has no time limit of its own. Give a number, as in time_limit=100.")
        return int(min(limits))
    if not isinstance(time_limit, Integral) or time_limit < 1:
        raise ValueError(f"time_limit is {time_limit!r}. Give True, or a whole number of steps that is at least 1.")
    return int(time_limit)


def _with_a_clock(table: Table, start: Mapping[State, float], limit: int) -> Table:
    """The table on the states (state, steps taken) that can be reached, in which step number `limit` is the last."""
    for state in start:
        if state not in table:
            raise ValueError(f"The start {state!r} is not an observation of this environment.")
    _check_size(limit * sum(len(lines) for row in table.values() for lines in row.values()))
    timed: Table = {}
    states = list(start)
    for steps in range(limit):
        following = {}
        for state in states:
            timed[state, steps] = {}
            for action, lines in table[state].items():
                timed[state, steps][action] = [
                    line._replace(
                        next_state=(line.next_state, steps + 1), terminated=line.terminated or steps + 1 == limit
                    )
                    for line in lines
                ]
                following.update({line.next_state: True for line in lines if not line.terminated})
        states = list(following)
    return timed


def _rows(table: Table, start: Mapping[State, float]) -> tuple[list[Any], dict[int, State], list[Any]]:
    """The rows for `Dynamics`, their endings, and their rewards."""
    steps = [(state, action, line) for state, row in table.items() for action, lines in row.items() for line in lines]
    _check_size(sum(len(start) if line.terminated else 1 for _, _, line in steps))
    rows: list[Any] = []
    endings, rewards = {}, []
    for state, action, line in steps:
        for next_state, p in (start if line.terminated else {line.next_state: 1}).items():
            if line.terminated:
                endings[len(rows)] = line.next_state
            rows.append((state, action, next_state, line.probability * p))
            rewards.append(line.reward)
    return rows, endings, rewards


def _check_size(rows: int) -> None:
    if rows > MAX_ROWS:
        raise ValueError(f"This task would have about {rows:,} rows, and the limit is {MAX_ROWS:,}.")


def _layout(env: Any) -> tuple[Map | None, list[str]]:
    """The map of an unwrapped environment and the directions of its actions, if we know how it is laid out."""
    kinds = kinds_of(env)
    if "FrozenLakeEnv" in kinds:
        text = "\n".join(b"".join(line).decode().replace("F", ".") for line in env.desc)
        return read_map(text), ["west", "south", "east", "north"]
    if "CliffWalkingEnv" in kinds:
        return read_map(("." * 12 + "\n") * 3 + "S" + "C" * 10 + "G"), ["north", "east", "south", "west"]
    if "DeepSeaTreasure" in kinds:
        cells = {(int(row), int(column)): value for (row, column), value in np.ndenumerate(env.sea_map) if value >= 0}
        height, width = env.sea_map.shape
        plan = Map(height, width, tuple(cells), {cell: f"{value:g}" for cell, value in cells.items() if value})
        return plan, ["north", "south", "west", "east"]
    return None, []
