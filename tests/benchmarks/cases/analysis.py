"""What a policy does: its long run, its λ-operator, its options and its returns. Also the textbook's planners."""

from functools import partial

import numpy as np

import rewardlab as rl
from tests.benchmarks.models import DISCOUNTS, MODELS, SHAPES, model
from tests.benchmarks.sweep import by_threes, case

STATES = by_threes(30, 1_000_000)
WORLDS = [(shape,) for shape in SHAPES]
FEATURES = 10
TRACE = 0.9


def uniform(task):
    """The uniform policy as an array, so that reading it takes little of the time."""
    return np.full((len(task.states), 4), 0.25)


def prediction(states, shape, discount, features=FEATURES):
    task = model(states, shape, discount)
    return rl.Prediction(task, uniform(task), np.random.default_rng(1).normal(size=(len(task.states), features)))


@case("action_values", "states", STATES, MODELS)
def action_values(states, shape, discount):
    task = model(states, shape, discount)
    return partial(rl.action_values, task, np.random.default_rng(1).normal(size=len(task.states)))


@case("greedy", "states", STATES, MODELS)
def greedy(states, shape, discount):
    task = model(states, shape, discount)
    values = np.random.default_rng(1).normal(size=len(task.states))
    return lambda: rl.greedy(task.replace(), values)


@case("value_iteration", "states", STATES, MODELS)
def value_iteration(states, shape, discount):
    task = model(states, shape, discount)
    return lambda: rl.value_iteration(task.replace())


@case("policy_iteration", "states", STATES, MODELS)
def policy_iteration(states, shape, discount):
    task = model(states, shape, discount)
    return lambda: rl.policy_iteration(task.replace())


@case("stationary_distribution", "states", STATES, WORLDS)
def stationary_distribution(states, shape):
    task = model(states, shape, 0.9)
    return partial(rl.stationary_distribution, task.world, uniform(task))


@case("average_reward", "states", STATES, WORLDS)
def average_reward(states, shape):
    task = model(states, shape, 0.9)
    return partial(rl.average_reward, task, uniform(task))


@case("n_step_values", "states", STATES, MODELS)
def n_step_values(states, shape, discount):
    task = model(states, shape, discount)
    return partial(rl.n_step_values, task, uniform(task), 100)


@case("n_step_values", "steps", by_threes(100, 1_000_000), [(discount,) for discount in DISCOUNTS])
def n_step_values_by_steps(steps, discount):
    task = model(1_000, "grid", discount)
    return partial(rl.n_step_values, task, uniform(task), steps)


@case("lambda_operator", "states", STATES, MODELS)
def lambda_operator(states, shape, discount):
    task, policy, features, _ = prediction(states, shape, discount)
    return lambda: rl.lambda_operator(task, policy, TRACE)(features[:, 0])


@case("LambdaOperator", "states, for the whole matrix", by_threes(30, 3_000), MODELS)
def lambda_matrix(states, shape, discount):
    task = model(states, shape, discount)
    return lambda: rl.LambdaOperator(task, uniform(task), TRACE).matrix()


@case("emphasis", "states", STATES, MODELS)
def emphasis(states, shape, discount):
    task = model(states, shape, discount)
    return partial(rl.emphasis, task, uniform(task), TRACE)


@case("contraction", "states", STATES, MODELS)
def contraction(states, shape, discount):
    task = model(states, shape, discount)
    return partial(rl.contraction, task, uniform(task), TRACE)


@case("td_fixed_point", "states", STATES, MODELS)
def td_fixed_point(states, shape, discount):
    problem = prediction(states, shape, discount)
    return lambda: rl.td_fixed_point(*problem, trace=TRACE).weights


@case("td_fixed_point", "features", by_threes(3, 1_000), WORLDS)
def td_fixed_point_by_features(features, shape):
    problem = prediction(1_000, shape, 0.9, features)
    return lambda: rl.td_fixed_point(*problem, trace=TRACE).weights


@case("FixedPoint", "steps", by_threes(100, 1_000_000))
def expected_path(steps):
    return partial(rl.td_fixed_point(*prediction(30, "grid", 0.9)).path, 0, 0.1, steps)


@case("error_bound", "states", STATES, MODELS)
def error_bound(states, shape, discount):
    return partial(rl.error_bound, *prediction(states, shape, discount), trace=TRACE)


def option_with_ends(task, ends):
    """An option that wanders until it comes to one of some evenly spread states."""
    spacing = len(task.states) // ends
    return rl.Option(uniform(task), lambda state: state % spacing == 0, task.states)


@case("option_task", "states", STATES, WORLDS)
def option_task(states, shape):
    task = model(states, shape, 0.9)
    return partial(rl.option_task, task.world, option_with_ends(task, 10))


@case("arrival_task", "states", STATES, WORLDS)
def arrival_task(states, shape):
    task = model(states, shape, 0.9)
    return partial(rl.arrival_task, task.world, option_with_ends(task, 10), 0)


@case("option_model", "states", STATES, MODELS)
def option_model(states, shape, discount):
    task = model(states, shape, discount)
    return partial(rl.option_model, task, option_with_ends(task, 10))


@case("option_model", "ends", by_threes(1, 1_000), WORLDS)
def option_model_by_ends(ends, shape):
    task = model(1_000, shape, 0.9)
    return partial(rl.option_model, task, option_with_ends(task, ends))


def die(sides):
    """A die that is thrown for ever, and pays what it shows."""
    world = rl.Dynamics([(0, "throw", 0, f"1/{sides}")] * sides, {0: 1})
    return rl.Task(world, reward=np.arange(sides), discount=1)


@case("histories", "states", STATES, WORLDS)
def histories(states, shape):
    task = model(states, shape, 0.9)
    return partial(rl.histories, task, uniform(task), 2)


@case("histories", "histories", [3**steps for steps in range(3, 13)])
def histories_by_number(count):
    world = rl.Dynamics([(0, action, 0, 1) for action in "abc"], {0: 1})
    steps = round(np.log(count) / np.log(3))
    return partial(rl.histories, rl.Task(world, reward=0, discount=1), rl.uniform_policy(world), steps)


@case("histories", "steps", by_threes(10, 10_000))
def one_long_history(steps):
    return partial(rl.histories, die(1), {}, steps)


@case("return_distribution", "states", STATES, MODELS)
def return_distribution(states, shape, discount):
    task = model(states, shape, discount)
    return partial(rl.return_distribution, task, uniform(task), 2)


@case("return_distribution", "steps", by_threes(3, 10_000))
def return_distribution_by_steps(steps):
    return partial(rl.return_distribution, die(2), {}, steps)


@case("mean_variance", "states", STATES, MODELS)
def mean_variance(states, shape, discount):
    task = model(states, shape, discount)
    return partial(rl.mean_variance, task, uniform(task), 2, kappa=1)


@case("mean_variance", "steps", by_threes(3, 10_000))
def mean_variance_by_steps(steps):
    return partial(rl.mean_variance, die(2), {}, steps, kappa=1)


@case("eventual_dominance", "states", STATES, MODELS)
def eventual_dominance(states, shape, discount):
    task = model(states, shape, discount)
    return partial(rl.eventual_dominance, task, uniform(task), np.tile([0.3, 0.2, 0.3, 0.2], (len(task.states), 1)))


@case("eventual_dominance", "steps in a loop, with equal averages", by_threes(3, 30))
def eventual_dominance_by_fractions(length):
    rewards = np.random.default_rng(0).integers(10, size=length).tolist()
    task = rl.worlds.streams({"rising": ([], sorted(rewards)), "shuffled": ([], rewards)})
    return partial(rl.eventual_dominance, task, {"start": "rising"}, {"start": "shuffled"})


@case("utility_of", "states", STATES, WORLDS)
def utility_of(states, shape):
    return partial(rl.utility_of, model(states, shape, "mixed"))


@case("state_based", "states", STATES, WORLDS)
def state_based(states, shape):
    return partial(rl.state_based, model(states, shape, "mixed"))


@case("as_observations", "states", STATES, WORLDS)
def as_observations(states, shape):
    task = model(states, shape, "mixed")
    return partial(rl.as_observations, task, uniform(task))


@case("from_observations", "states", STATES, WORLDS)
def from_observations(states, shape):
    world = model(states, shape, 0.9).world
    utility = rl.MarkovUtility({(state, action): action for state in world.states for action in world.actions}, 0.9)
    return partial(rl.from_observations, world, utility)
