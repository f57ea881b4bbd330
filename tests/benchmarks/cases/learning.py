"""Learning from sampled steps."""

from functools import partial

import rewardlab as rl
from tests.benchmarks.cases.analysis import STATES, TRACE, prediction
from tests.benchmarks.models import MODELS, model
from tests.benchmarks.sweep import by_threes, case

STEPS = by_threes(100, 10_000_000)
FEATURES = by_threes(3, 3_000)
SOME_STEPS = 3_000
METHODS = [("plain",), ("emphatic",)]


def prediction_cases(learner):
    name = learner.__name__

    @case(name, "states", STATES, MODELS)
    def by_states(states, shape, discount):
        return partial(learner, *prediction(states, shape, discount), trace=TRACE, steps=SOME_STEPS)

    @case(name, "steps", STEPS, METHODS)
    def by_steps(steps, method):
        problem = prediction(1_000, "grid", 0.9)
        return partial(learner, *problem, trace=TRACE, steps=steps, emphatic=method == "emphatic")

    @case(name, "features", FEATURES)
    def by_features(features):
        task, policy, x, _ = prediction(3_000, "random", 0.9, features)
        return partial(learner, task, policy, x / features**0.5, trace=TRACE, steps=SOME_STEPS)


prediction_cases(rl.td)
prediction_cases(rl.lstd)


@case("q_learning", "states", STATES, MODELS)
def q_learning(states, shape, discount):
    return partial(rl.q_learning, model(states, shape, discount), SOME_STEPS)


@case("q_learning", "steps", STEPS)
def q_learning_by_steps(steps):
    return partial(rl.q_learning, model(1_000, "grid", 0.9), steps)
