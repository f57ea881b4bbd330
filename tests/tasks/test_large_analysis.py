"""The methods that large inputs need, each against dense algebra or against listing every path."""

import pickle
from fractions import Fraction

import numpy as np
import pytest

import rewardlab as rl
from rewardlab.tasks.analysis import equivalents, options
from rewardlab.tasks.analysis.path_counts import step_with_too_many_histories, step_with_too_many_returns
from rewardlab.tasks.learning.least_squares import shortest_solution
from tests.benchmarks.models import model
from tests.strategies import random_task

SHAPES = [(120, "random", "mixed"), (170, "chain", 1), (170, "grid", 0.9), (200, "random", 1), (500, "random", "mixed")]
"""Between them they take dense factors, sparse factors and iteration."""


def dense_steps(task, policy, factor):
    return rl.Chain(task.world, policy).matrix(task.discount * factor).toarray()


@pytest.mark.parametrize("shape", SHAPES, ids=str)
def test_the_operator_and_its_norm_are_those_of_dense_algebra(shape):
    task = model(*shape)
    states = len(task.states)
    rng = np.random.default_rng(0)
    policy = rng.dirichlet(np.ones(4), states)
    trace = rng.random(len(task.world))
    dense = np.linalg.solve(np.eye(states) - dense_steps(task, policy, trace), dense_steps(task, policy, 1 - trace))
    operator = rl.lambda_operator(task, policy, trace)
    vectors = rng.normal(size=(states, 2))
    np.testing.assert_allclose(operator.times(vectors), dense @ vectors, atol=1e-12)
    np.testing.assert_allclose(pickle.loads(pickle.dumps(operator)).matrix(), dense, atol=1e-12)
    root = 10 ** rng.uniform(-2, 0, states)
    assert operator.norm(root**2) == pytest.approx(np.linalg.norm(root[:, None] * dense / root, 2), rel=1e-11)


@pytest.mark.parametrize("scale", [1, 1e-100])
def test_states_of_tiny_weight_can_decide_the_norm(scale):
    loops = rl.Dynamics([(state, "stay", state, 1) for state in range(120)], {0: 1})
    task = rl.Task(loops, reward=0, discount=scale * np.array([0.5] * 119 + [0.6]))
    assert rl.contraction(task, {}, weighting=[1] * 119 + [1e-60]) == pytest.approx(0.6 * scale, rel=1e-11, abs=0)


@pytest.mark.parametrize("shape", SHAPES, ids=str)
def test_an_option_arrives_as_each_arrival_task_says(shape):
    task = model(*shape)
    option = rl.Option(np.full((len(task.states), 4), 0.25), lambda state: 0.5 * (state % 60 == 1), task.states)
    found = rl.option_model(task, option)
    for column in (0, -1):
        arriving = rl.arrival_task(task.world, option, found.ends[column], task.discount)
        np.testing.assert_allclose(found.arrival[:, column], rl.evaluate(arriving, option.policy).values, rtol=1e-9)


@pytest.mark.parametrize("seed", range(12))
def test_the_shortest_solution_is_the_pseudoinverse(seed):
    rng = np.random.default_rng(seed)
    rank = [6, 6, 3, 0][seed % 4]
    A = rng.normal(size=(6, rank)) @ rng.normal(size=(rank, 6)) * 10.0 ** rng.integers(-100, 100)
    A[: seed % 3] = 0
    A[:, : seed % 2] = 0
    b = rng.normal(size=6)
    expected = np.linalg.pinv(A, rcond=1e-12) @ b
    np.testing.assert_allclose(shortest_solution(A, b), expected, atol=1e-9 * abs(expected).max())


@pytest.mark.parametrize("seed", range(6))
def test_moments_and_counts_are_those_of_the_listed_paths(seed):
    task = random_task(seed, discounts=(0, 0.5, 1))
    policy = rl.uniform_policy(task.world)
    chances = rl.return_distribution(task, policy, 3)
    mean = sum(p * total for total, p in chances.items())
    variance = sum(p * (total - mean) ** 2 for total, p in chances.items())
    assert rl.mean_variance(task, policy, 3, "1/3") == mean - variance / 3

    count = len(rl.histories(task, policy, 3))
    assert step_with_too_many_histories(task.world, policy, 3, limit=count) is None
    assert step_with_too_many_histories(task.world, policy, 3, limit=count - 1) == 3


def tosses(rewards, discount):
    world = rl.Dynamics([(0, "toss", 0, Fraction(1, len(rewards)))] * len(rewards), {0: 1})
    return rl.Task(world, reward=rewards, discount=discount)


@pytest.mark.parametrize("discount", [1, 0.5, 0.9, 1 / 3])
def test_returns_that_are_equal_as_fractions_count_once(discount):
    task = tosses([-0.1, 0.2, 0.3, 0.1], discount)
    count = len(rl.return_distribution(task, {}, 4))
    assert step_with_too_many_returns(task, {}, 4, limit=count) is None
    assert step_with_too_many_returns(task, {}, 4, limit=count - 1) == 4


def test_a_variance_needs_no_list_of_returns():
    task = tosses([0, 2], discount=0.5)
    with pytest.raises(ValueError, match="By step 17 of 40 there are more than 100,000 different returns"):
        rl.return_distribution(task, {}, 40)
    assert rl.mean_variance(task, {}, 40, 1) == sum(Fraction(1, 2**t) - Fraction(1, 4**t) for t in range(40))


def test_a_result_that_would_fill_the_memory_is_refused(monkeypatch):
    task = model(30, "grid", 0.9)
    policy = rl.uniform_policy(task.world)
    monkeypatch.setattr(options, "MAX_ARRIVALS", 600)
    monkeypatch.setattr(equivalents, "MAX_ROWS", 600)
    with pytest.raises(ValueError, match="may stop in 25 of 25 states"):
        rl.option_model(task, rl.Option(policy, lambda state: 0.5, task.states))
    with pytest.raises(ValueError, match="would have 6,416 rows"):
        rl.as_observations(task, policy)
