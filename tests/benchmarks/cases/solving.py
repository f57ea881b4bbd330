"""Planning for one reward."""

import rewardlab as rl
from tests.benchmarks.models import MODELS, model
from tests.benchmarks.sweep import by_threes, case

STATES = by_threes(30, 1_000_000)


@case("solve", "states", STATES, MODELS)
def solve(states, shape, discount):
    task = model(states, shape, discount)
    return lambda: rl.solve(task.replace())  # a new task has remembered nothing


@case("evaluate", "states", STATES, MODELS)
def evaluate(states, shape, discount):
    task = model(states, shape, discount)
    policy = rl.uniform_policy(task.world)
    return lambda: rl.evaluate(task, policy)
