"""Goodhart curves, against the reference's numbers and a soft value iteration that is written out here."""

import itertools

import numpy as np
import pytest
from scipy import special

import rewardlab as rl
from tests.benchmarks.models import model


def plus(task, constant):
    return task.replace(reward=task.reward + constant)


def test_the_three_jobs_rise_to_a_peak_and_fall():
    true = rl.worlds.three_jobs()
    curve = rl.goodhart_curve(true, plus(true, 2))
    assert curve.peak.beta == pytest.approx(0.913, abs=5e-4)
    assert curve.peak.true_value == pytest.approx(2.499350, abs=1e-6)
    assert curve.drop == pytest.approx(0.499350, abs=1e-5)
    assert curve.kl[0] < 0.05
    assert rl.goodhart_curve(true, plus(true, 2), [1e-3, 1e9]).true_values == pytest.approx([1.6, 2])


@pytest.mark.parametrize("unit", [1e-9, 1e9])
def test_the_default_range_follows_the_scale_and_ignores_shaping(unit):
    true = rl.worlds.three_jobs()
    proxy = rl.shape(true.replace(reward=unit * (true.reward + 2)), 100 * unit)
    curve = rl.goodhart_curve(true, proxy)
    assert curve.peak.beta / unit == pytest.approx(0.913, abs=5e-4)
    assert curve.true_values[-1] == pytest.approx(2, abs=1e-4)


@pytest.mark.parametrize("seed", range(6))
def test_each_point_agrees_with_soft_value_iteration(seed):
    random = np.random.default_rng(seed)
    states, actions = random.integers(1, 4, 2)
    shape = (states, actions, states)
    chance = random.dirichlet(np.ones(states), (states, actions))
    discount = random.choice([0, 0.5, 0.8], shape)
    true, proxy = random.normal(size=(2, *shape))
    prior = random.dirichlet(np.ones(actions), states)
    start = random.dirichlet(np.ones(states))
    beta = random.uniform(0.2, 3)
    world = rl.Dynamics([(*row, chance[row]) for row in np.ndindex(shape)], dict(enumerate(start)))
    tasks = [rl.Task(world, reward=reward.ravel(), discount=discount.ravel()) for reward in (true, proxy)]

    values = np.zeros(states)
    for _ in range(150):
        weights = prior * np.exp((chance * (proxy + discount * values)).sum(axis=2) / beta)
        values = beta * np.log(weights.sum(axis=1))
    policy = weights / weights.sum(axis=1, keepdims=True)
    visits = start @ np.linalg.inv(np.eye(states) - np.einsum("sa,sat->st", policy, chance * discount))
    amounts = [(chance * true).sum(axis=2), (chance * proxy).sum(axis=2), np.log(policy / prior)]

    (point,) = rl.goodhart_curve(*tasks, [beta], reference=prior).points
    expected = [visits @ (policy * amount).sum(axis=1) for amount in amounts]
    assert [point.true_value, point.proxy_value, point.kl] == pytest.approx(expected, abs=1e-8)


def test_a_reward_that_is_its_own_proxy_has_no_drop():
    true = rl.worlds.three_jobs()
    curve = rl.goodhart_curve(true, true)
    assert curve.drop == 0
    assert curve.peak is curve.points[-1]


def test_a_loop_that_pays_stops_the_curve_where_the_soft_value_becomes_infinite():
    # The soft value solves e^(V/β) = ½ e^((1 + V)/β) + ½, which needs β > 1 / ln 2.
    world = rl.Dynamics([("s", "stay", "s", 1), ("s", "leave", "s", 1)], {"s": 1})
    true = rl.Task(world, reward=[-1, 0], discount=[1, 0])
    proxy = true.replace(reward=[1, 0])
    curve = rl.goodhart_curve(true, proxy)
    assert 1 < curve.betas[-1] * np.log(2) < 1.15
    assert "infinite" in curve.obstacle
    assert curve.peak is curve.points[0]
    with pytest.raises(ValueError, match="infinite at β = 1"):
        rl.goodhart_curve(true, proxy, [2, 1])


@pytest.mark.parametrize(
    ("betas", "message"), [([], "from 1 to"), ([1, 0], "more than 0"), (itertools.count(1), "10,000"), (2, "a list")]
)
def test_bad_betas_are_named(betas, message):
    true = rl.worlds.three_jobs()
    with pytest.raises((ValueError, TypeError), match=message):
        rl.goodhart_curve(true, true, betas)


def test_tasks_with_different_discounts_are_refused():
    true = rl.worlds.three_jobs()
    with pytest.raises(ValueError, match="discounts"):
        rl.goodhart_curve(true, true.replace(discount=0.5))


@pytest.mark.parametrize(("shape", "discount"), [("grid", 0.999), ("chain", 1), ("random", "mixed")])
def test_a_point_that_begins_from_its_neighbour_solves_the_soft_equation(shape, discount):
    task = model(64, shape, discount)
    for point in rl.goodhart_curve(task, task, [3, 1, 0.3, 1e-4, 4e-5]).points:
        table = np.array([list(rule.values()) for rule in point.policy.values()])
        penalty = point.beta * special.rel_entr(table, 1 / 4).sum(axis=1)
        values = rl.evaluate(task.replace(reward=task.reward - penalty[task.world.state]), table).values
        assert table == pytest.approx(special.softmax(rl.action_values(task, values) / point.beta, axis=1), abs=1e-6)
