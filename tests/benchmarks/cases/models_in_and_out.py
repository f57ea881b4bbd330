"""Each way to build a model or to export one, and the book's worlds."""

import inspect
from functools import partial

import gymnasium
import numpy as np
from gymnasium.envs.toy_text.frozen_lake import generate_random_map
from scipy import sparse

import rewardlab as rl
from tests.benchmarks.cases.analysis import STATES, WORLDS, uniform
from tests.benchmarks.models import COLUMNS, model
from tests.benchmarks.sweep import by_threes, case

STEPS = by_threes(100, 1_000_000)


def columns(states, shape):
    return COLUMNS[shape](states, np.random.default_rng(0))


def rows(states, shape):
    return list(zip(*(column.tolist() for column in columns(states, shape)), strict=True))


def outcomes(states, shape):
    """{state: {action: [(probability, next state, reward), …]}}."""
    table = {}
    for state, action, next_state, probability in rows(states, shape):
        table.setdefault(state, {}).setdefault(action, []).append((probability, next_state, action))
    return table


@case("Dynamics", "states, from rows", STATES, WORLDS)
def from_rows(states, shape):
    return partial(rl.Dynamics, rows(states, shape), {0: 1})


@case("Dynamics", "states, from columns", STATES, WORLDS)
def from_columns(states, shape):
    return partial(rl.Dynamics.from_columns, *columns(states, shape), {0: 1})


@case("Dynamics", "states, from a step function", STATES, WORLDS)
def dynamics_from_step(states, shape):
    return partial(rl.Dynamics.from_step, outcomes(states, shape).get, 0, limit=3 * states)


@case("Dynamics", "states, from a DataFrame", STATES, WORLDS)
def dynamics_from_frame(states, shape):
    return partial(rl.Dynamics, rl.to_frame(model(states, shape, 0.9).world), {0: 1})


@case("Task", "states, from arrays", STATES)
def task_from_arrays(states):
    task = model(states, "grid", "mixed")
    return partial(rl.Task, task.world, reward=task.reward, discount=task.discount)


@case("Task", "states, from functions", STATES)
def task_from_functions(states):
    world = model(states, "grid", 0.9).world
    return partial(rl.Task, world, reward=lambda s, a, s2: s2 - s, discount=lambda s, a, s2: 0.9 if a else 0)


@case("Task", "states, from a step function", STATES, WORLDS)
def task_from_step(states, shape):
    return partial(rl.Task.from_step, outcomes(states, shape).get, 0, 0.9, limit=3 * states)


@case("Task", "states, by weighting objectives", STATES)
def weighted(states):
    return partial(model(states, "grid", 0.9, objectives=3).weighted, [1, 2, 3])


@case("uniform_policy", "states", STATES, WORLDS)
def uniform_policy(states, shape):
    return partial(rl.uniform_policy, model(states, shape, 0.9).world)


@case("deterministic_policies", "policies", [3**states for states in range(2, 11)])
def deterministic_policies(count):
    states = round(np.log(count) / np.log(3))
    world = rl.Dynamics([(state, action, state, 1) for state in range(states) for action in "abc"], {0: 1})
    return lambda: list(rl.deterministic_policies(world))


@case("Chain", "states", STATES, [("array",), ("mapping",)])
def chain(states, form):
    task = model(states, "random", 0.9)
    policy = uniform(task) if form == "array" else rl.uniform_policy(task.world)
    return lambda: rl.Chain(task.world, policy).matrix(task.discount)


@case("from_arrays", "states, sparse", STATES, WORLDS)
def from_sparse_arrays(states, shape):
    task = model(states, shape, 0.9)
    reward = task.world.expect(task.reward).reshape(-1, 4)
    return partial(rl.from_arrays, sparse.csr_array(task.world.by_choice()), reward, 0.9)


@case("from_arrays", "entries of a dense P", by_threes(1_000, 30_000_000))
def from_dense_arrays(entries):
    return partial(rl.from_arrays, *rl.to_arrays(model(round((entries / 4) ** 0.5), "random", "mixed")))


@case("to_arrays", "entries of a dense P", by_threes(1_000, 100_000_000))
def to_arrays(entries):
    return partial(rl.to_arrays, model(round((entries / 4) ** 0.5), "random", "mixed"))


@case("from_frame", "states", STATES, [("numbers",), ("names",)])
def from_frame(states, labels):
    frame = rl.to_frame(model(states, "random", "mixed"))
    if labels == "names":
        for heading in ("state", "action", "next_state"):
            frame[heading] = "the " + frame[heading].astype(str)
    return partial(rl.from_frame, frame)


@case("to_frame", "states", STATES, [("task",), ("solution",)])
def to_frame(states, thing):
    task = model(states, "random", 0.9)
    return partial(rl.to_frame, task if thing == "task" else rl.solve(task))


def lake(states):
    return gymnasium.make("FrozenLake-v1", desc=generate_random_map(round(states**0.5), p=0.9, seed=0))


@case("from_gymnasium", "states", by_threes(10, 100_000), [("plain",), ("wrapped",)])
def from_gymnasium(states, kind):
    env = lake(states)
    if kind == "wrapped":
        env = gymnasium.wrappers.TransformReward(env, lambda reward: reward - 1)
    return partial(rl.from_gymnasium, env)


@case("from_gymnasium", "steps in the time limit", by_threes(3, 100_000))
def from_gymnasium_with_a_clock(steps):
    return partial(rl.from_gymnasium, lake(16), time_limit=steps)


def played(env, steps):
    """The total reward of some steps, which take each action in turn."""
    env.reset(seed=0)
    total = 0
    for step in range(steps):
        _, reward, terminated, truncated, _ = env.step(step % 4)
        total += reward
        if terminated or truncated:
            env.reset()
    return total


@case("to_gymnasium", "states", STATES, WORLDS)
def to_gymnasium(states, shape):
    task = model(states, shape, "mixed")
    return lambda: played(rl.to_gymnasium(task), 100)


@case("to_gymnasium", "steps", STEPS)
def to_gymnasium_by_steps(steps):
    task = model(1_000, "random", "mixed")
    return lambda: played(rl.to_gymnasium(task), steps)


@case("with_reward", "states", by_threes(10, 100_000))
def with_reward(states):
    env = lake(states)
    task = rl.from_gymnasium(env).replace(reward=-1)
    return lambda: played(rl.with_reward(env, task), 100)


@case("with_reward", "steps", STEPS)
def with_reward_by_steps(steps):
    env = lake(16)
    task = rl.from_gymnasium(env).replace(reward=-1)
    return lambda: played(rl.with_reward(env, task), steps)


def square_map(cells):
    side = round(cells**0.5)
    return "\n".join(["S" + "." * (side - 1), *["." * side] * (side - 2), "." * (side - 1) + "G"])


@case("worlds.grid_world", "cells", STATES)
def grid_world(cells):
    return partial(rl.worlds.grid_world, square_map(cells), slip=0.2)


@case("worlds.maze", "cells", STATES)
def maze(cells):
    return partial(rl.worlds.maze, square_map(cells), slip=0.2)


@case("worlds.tiles", "cells", STATES)
def tiles(cells):
    side = round(cells**0.5)
    return partial(rl.worlds.tiles, np.ones((side, side)))


@case("worlds.random_walk", "states", STATES)
def random_walk(states):
    return partial(rl.worlds.random_walk, states)


@case("worlds.streams", "rewards", STATES)
def streams(rewards):
    return partial(rl.worlds.streams, {"long": ([], range(rewards)), "short": ([1], [0])})


@case("worlds.one_choice", "options", STATES)
def one_choice(options):
    return partial(rl.worlds.one_choice, {f"option {number}": [0, number] for number in range(options)})


@case("worlds.expected_meals", "steps", STEPS)
def expected_meals(steps):
    task = rl.worlds.hungry_thirsty()
    return partial(rl.worlds.expected_meals, task, rl.uniform_policy(task.world), steps)


@case("worlds.taxi_shift", "steps", STEPS)
def taxi_shift(steps):
    return partial(rl.worlds.taxi_shift, rl.uniform_policy(rl.worlds.large_taxi().world), steps)


@case("worlds.layout_of")
def layout_of(_):
    return partial(rl.worlds.layout_of, rl.worlds.taxi().world)


@case("worlds.with_layout", "states", STATES)
def with_layout(states):
    return partial(rl.worlds.with_layout, model(states, "grid", 0.9).world, rl.worlds.Layout(agent="robot"))


SIZED_WORLDS = {"tiles", "random_walk"}


def worlds_of_one_size():
    """The functions that need no argument, and have none that makes their world grow."""
    for name in sorted(set(rl.worlds.__all__) - SIZED_WORLDS):
        make = getattr(rl.worlds, name)
        if inspect.isfunction(make):
            parameters = inspect.signature(make).parameters.values()
            if all(parameter.default is not parameter.empty for parameter in parameters):
                yield name, make


for name, make in worlds_of_one_size():
    case(f"worlds.{name}")(lambda _, make=make: make)
