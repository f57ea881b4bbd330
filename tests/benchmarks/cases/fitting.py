"""Lotteries, fits to noisy answers, learning a reward from segments, and policies over whole responses."""

from fractions import Fraction

import numpy as np

import rewardlab as rl
from tests.benchmarks.answers import DISCOUNT, as_rows, as_text, games, segments
from tests.benchmarks.models import MODELS, model
from tests.benchmarks.sweep import by_threes, case

ANSWERS = by_threes(100, 1_000_000)
STATES = by_threes(30, 100_000)
ITEMS = by_threes(10, 1_000_000)

DATA = {
    "games": lambda count: games(count, 5),
    "league": lambda count: games(count, min(count // 30 + 2, 2_000)),
    "ladder": lambda count: [(f"p{i // 10}", f"p{i // 10 + 1}", 1 if i % 10 < 6 else -1) for i in range(count)],
    "each-once": lambda count: [(f"chosen{i}", f"rejected{i}", 1) for i in range(count)],
    "segments": lambda count: as_rows(segments(count, min(count // 30 + 2, 300))),
    "text": lambda count: as_text(games(count, 5)),
    "segment-text": lambda count: as_text(segments(count, 5)),
    "table": lambda count: "model_a,model_b,answer\n" + "\n".join(f"{a},{b},{x}" for a, b, x in games(count, 5)),
}
"""Answers of any number. In a ladder each player meets only its neighbours, and in each-once no option comes twice."""

UNKNOWN_DISCOUNTS = [("segments", discount) for discount in ("constant", "hyperbolic", "transition")]


@case("fit", "answers", ANSWERS, [*((kind, DISCOUNT) for kind in DATA), *UNKNOWN_DISCOUNTS])
def fit(count, kind, discount):
    answers = DATA[kind](count)
    return lambda: rl.fit(answers, discount)


@case("Fitted", "answers", ANSWERS, [("games", 1), ("league", 1), ("each-once", 1), *UNKNOWN_DISCOUNTS[:1]])
def fit_and_report(count, kind, discount):
    answers = DATA[kind](count)
    return lambda: repr(rl.fit(answers, discount))


@case("fit_each_rater", "answers", ANSWERS)
def fit_each_rater(count):
    rows = [(*game, 1, number // 100) for number, game in enumerate(games(count, 5))]
    return lambda: rl.fit_each_rater(rows)


@case("compare_models", "answers", ANSWERS)
def compare_models(count):
    rows = as_rows(segments(count, 3, steps=3))
    return lambda: rl.compare_models(rows, [DISCOUNT, "constant"], folds=2)


@case("axiom_tests", "answers", ANSWERS, [("games",), ("league",), ("segments",)])
def axiom_tests(count, kind):
    answers = DATA[kind](count)
    return lambda: rl.axiom_tests(answers)


@case("dpo", "answers", ANSWERS, [("games",), ("league",), ("ladder",), ("each-once",)])
def dpo(count, kind):
    answers = DATA[kind](count)
    return lambda: rl.dpo(answers, beta=1)


def _even_chances(histories, name):
    return {(name, number): Fraction(1, histories) for number in range(histories)}


@case("Lottery", "histories", ITEMS)
def lottery(histories):
    chances = _even_chances(histories, "a")
    return lambda: rl.Lottery(chances)


@case("sure", "steps", ITEMS)
def sure(steps):
    history = list(range(steps))
    return lambda: rl.sure(*history)


@case("mix", "histories", ITEMS)
def mix(histories):
    a, b = [rl.Lottery(_even_chances(histories, name)) for name in "ab"]
    return lambda: rl.mix(0.3, a, b)


@case("temporal_lotteries", "histories", ITEMS)
def temporal_lotteries(histories):
    a, b = [rl.Lottery(_even_chances(histories, name)) for name in "ab"]
    return lambda: rl.temporal_lotteries("wait", a, b, DISCOUNT)


@case("transition_names", "states", STATES, MODELS)
def transition_names(states, shape, discount):
    world = model(states, shape, discount).world
    return lambda: rl.transition_names(world.starting({0: 1}))  # a new world has no names yet


@case("sample_pairs", "states", STATES, MODELS)
def sample_pairs(states, shape, discount):
    task = model(states, shape, discount)
    return lambda: rl.sample_pairs(task, pairs=states, length=5)


@case("all_segments", "states", STATES, MODELS)
def all_segments(states, shape, discount):
    task = model(states, shape, discount)
    return lambda: rl.all_segments(task, length=1)


@case("Segment", "steps", ITEMS)
def segment(steps):
    task = rl.worlds.last_fare()
    return lambda: rl.Segment(task, [1] * steps).partial_return


@case("simulated_rater", "states", STATES, MODELS)
def simulated_rater(states, shape, discount):
    task = model(states, shape, discount)
    pairs = rl.sample_pairs(task, pairs=states, length=5)
    return lambda: rl.simulated_rater(task.replace(), "regret").answer(pairs)


def _answered(states, shape, discount):
    """A task, as many candidates as it has states, and as many answers about other pairs."""
    task = model(states, shape, discount)
    pairs = rl.sample_pairs(task, pairs=2 * states, length=3)
    return task, pairs[:states], rl.simulated_rater(task).answer(pairs[states:])


@case("learn_reward", "states", STATES, MODELS)
def learn_reward(states, shape, discount):
    task, _, answers = _answered(states, shape, discount)
    return lambda: rl.learn_reward(task.replace(), answers, reward="state")


@case("next_pair", "states", STATES, MODELS)
def next_pair(states, shape, discount):
    task, candidates, answers = _answered(states, shape, discount)
    return lambda: rl.next_pair(task, candidates, answers, reward="state")


@case("next_pairs", "states", STATES, MODELS)
def next_pairs(states, shape, discount):
    task, candidates, answers = _answered(states, shape, discount)
    return lambda: rl.next_pairs(task, candidates, answers, 10, reward="state")


@case("compare_queries", "states", STATES, MODELS)
def compare_queries(states, shape, discount):
    task, candidates, _ = _answered(states, shape, discount)
    return lambda: rl.compare_queries(task, candidates, questions=10, runs=1, reward="state")


def _reference_and_reward(size):
    rng = np.random.default_rng(0)
    return dict(enumerate(rng.dirichlet(np.ones(size)).tolist())), dict(enumerate(rng.normal(size=size).tolist()))


@case("tilt", "responses", ITEMS)
def tilt(size):
    reference, reward = _reference_and_reward(size)
    return lambda: rl.tilt(reference, reward, beta=1)


@case("best_of_n", "responses", ITEMS)
def best_of_n(size):
    reference, reward = _reference_and_reward(size)
    return lambda: rl.best_of_n(reference, reward, 16)


@case("responses", "responses", ITEMS)
def responses(size):
    """Three tokens, each from a vocabulary of the same size."""
    tokens = round(size ** (1 / 3))
    rows = [(place, f"t{token}", (place + 1) % 3, 1) for place in range(3) for token in range(tokens)]
    reward = np.random.default_rng(0).normal(size=len(rows))
    task = rl.Task(rl.Dynamics(rows, start={0: 1}), reward=reward, discount=np.repeat([1, 1, 0], tokens))
    return lambda: rl.responses(task)


@case("discounted_log_ratio", "states", STATES, MODELS)
def discounted_log_ratio(states, shape, discount):
    task = model(states, shape, discount)
    history = [task.world.transition(row) for row in np.flatnonzero(task.discount)[:states].tolist()]
    policy = rl.uniform_policy(task.world)
    return lambda: rl.discounted_log_ratio(task, history, policy)
