"""The KL-regularised optimum, against closed forms, 70-digit arithmetic and a general minimiser."""

import math
import os
from fractions import Fraction

import mpmath
import numpy as np
import pytest
from scipy import optimize, special

import rewardlab as rl
from tests.brute_force import Case
from tests.strategies import random_task, task_of
from tests.tasks.large_models import grid_model, random_model

SEEDS = int(os.environ.get("SEEDS", 40))


def random_reference(task, rng, zeros=True):
    reference = {}
    for state in task.states:
        actions = task.world.available(state)
        weights = rng.choice([0, 1, 1, 3, 1e-3] if zeros else [1, 2, 5], len(actions)).astype(float)
        weights[rng.integers(len(actions))] = 1
        reference[state] = dict(zip(actions, (weights / weights.sum()).tolist(), strict=True))
    return reference


def precise_optimum(task, rows, beta, reference):
    """Values and policy by Newton's method in 70 digits. A leak of 10⁻⁴⁵ sends infinite values past 10³⁰."""
    with mpmath.workdps(70):
        beta = mpmath.mpf(beta)
        place = {state: number for number, state in enumerate(task.states)}
        prior = {s: {a: p / mpmath.fsum(rule.values()) for a, p in rule.items() if p} for s, rule in reference.items()}
        steps = [
            (s, a, place[s2], mpmath.mpf(p.numerator) / p.denominator, mpmath.mpf(g.numerator) / g.denominator, r)
            for s, a, s2, p, g, r in rows
            if a in prior[s]
        ]
        kept = 1 - mpmath.mpf(10) ** -45
        values = mpmath.zeros(len(place), 1)
        for _ in range(400):
            q = {s: dict.fromkeys(rule, 0) for s, rule in prior.items()}
            for s, a, s2, p, gamma, r in steps:
                q[s][a] += p * (mpmath.mpf(r.numerator) / r.denominator + kept * gamma * values[s2])
            policy = {}
            residual = -values
            for s, rule in prior.items():
                top = max(q[s].values())
                weights = {a: p * mpmath.exp(max((q[s][a] - top) / beta, -1000)) for a, p in rule.items()}
                total = mpmath.fsum(weights.values())
                policy[s] = {a: weight / total for a, weight in weights.items()}
                residual[place[s]] += top + beta * mpmath.log(total)
            system = mpmath.eye(len(place))
            for s, a, s2, p, gamma, _ in steps:
                system[place[s], s2] -= policy[s][a] * p * gamma * kept
            change = mpmath.lu_solve(system, residual)
            values += change
            if all(
                abs(c) <= 1e-14 * beta + 1e-23 * abs(v) * (abs(v) > 1e25) for c, v in zip(change, values, strict=True)
            ):
                return np.array([float(v) for v in values]), policy
    raise AssertionError("The oracle did not converge.")


@pytest.mark.parametrize("seed", range(SEEDS))
def test_against_precise_arithmetic(seed):
    rng = np.random.default_rng(seed)
    case = Case(seed, objectives=1)
    task = case.task.weighted([1])
    bonus = int(rng.choice([0, 1])) if case.scale != "each objective" else 0  # some endless loops then pay
    task = task.replace(reward=task.reward + bonus)
    rows = [(*row[:5], Fraction(reward)) for row, reward in zip(case.rows, task.reward, strict=True)]
    reference = random_reference(task, rng)
    beta = 10.0 ** rng.choice([-9, -5, -2, 0, 0, 1, 4, 9])
    values, policy = precise_optimum(task, rows, beta, reference)
    is_infinite = abs(values) > 1e22
    if is_infinite[task.world.start > 0].any():
        with pytest.raises(rl.EndlessLoopError, match="soft value"):
            rl.soft_solve(task, beta, reference)
        return

    found = rl.soft_solve(task, beta, reference)
    assert np.array_equal(np.isnan(found.values), is_infinite)
    assert abs(found.values - values)[~is_infinite].max() <= found.error_bound + 1e-13 * beta
    if case.scale != "a huge penalty":  # beside 10¹⁵, the other rewards are rounding
        for state in np.array(task.states)[~is_infinite]:
            expected = {a: float(policy[state].get(a, 0)) for a in reference[state]}
            assert found.policy[state] == pytest.approx(expected, abs=1e-6)
    size = abs(found.expected_return) + beta * found.kl + abs(task.reward).max()
    assert found.expected_return - beta * found.kl == pytest.approx(found.start_value, abs=1e-9 * size)
    assert rl.evaluate(task, found.policy, 1e-3).start_value == pytest.approx(found.expected_return, abs=1e-9 * size)


@pytest.mark.parametrize("seed", range(4))
def test_it_maximises_the_discounted_objective(seed):
    task = random_task(seed, states=3, discounts=(0, 0.5, 0.9))
    reference = random_reference(task, np.random.default_rng(seed), zeros=False)
    prior = np.array([list(reference[state].values()) for state in task.states])
    beta = 3

    def objective(logits):
        policy = special.softmax(logits.reshape(prior.shape), axis=1)
        penalty = beta * special.rel_entr(policy, prior).sum(axis=1)
        return rl.evaluate(task.replace(reward=task.reward - penalty[task.world.state]), policy, 1e-6).start_value

    best = optimize.minimize(lambda logits: -objective(logits), np.zeros(prior.size))
    assert rl.soft_solve(task, beta, prior).start_value == pytest.approx(-best.fun, abs=1e-5)


def test_luck_cannot_be_chosen():
    task = task_of(("s", "gamble", "s", 0.5, 0, 0), ("s", "gamble", "s", 0.5, 2, 0), ("s", "sure", "s", 1, 1, 0))
    assert rl.soft_solve(task, 1).policy["s"] == pytest.approx({"gamble": 0.5, "sure": 0.5})


def test_the_goodhart_curve_of_a_shifted_reward():
    truth = task_of(("s", "a", "s", 1, 3, 0), ("s", "b", "s", 1, 0, 0), ("s", "c", "s", 1, 1, 0.5))
    policy = rl.soft_solve(truth.replace(reward=truth.reward + 2), 0.913).policy
    assert rl.evaluate(truth, policy).start_value == pytest.approx(2.499350, abs=1e-6)


def stay_or_leave(reward):
    return task_of(("s", "stay", "s", 1, reward, 1), ("s", "leave", "s", 1, 0, 0))


@pytest.mark.parametrize("unit", [1e-30, 1, 1e30])
def test_a_paying_loop_is_finite_only_if_the_penalty_outweighs_it(unit):
    task = stay_or_leave(unit)
    for beta in (1.4427, 2, 1e6):
        expected = -beta * math.log1p(-math.expm1(1 / beta))
        assert rl.soft_solve(task, beta * unit).start_value == pytest.approx(expected * unit, rel=1e-8, abs=0)
    for beta in (1e-9, 1, 1.4426, 1 / math.log(2)):
        with pytest.raises(rl.EndlessLoopError, match=r"soft value is infinite.*'s'"):
            rl.soft_solve(task, beta * unit)


def test_a_free_loop_that_the_reference_leaves_is_no_refuge():
    task = task_of(("s", "stay", "s", 1, 0, 1), ("s", "leave", "s", 1, -1e9, 0))
    found = rl.soft_solve(task, 1e-9)
    assert (found.start_value, found.kl) == (-1e9, 0)
    assert rl.soft_solve(task, 1e-9, {"s": "stay"}).start_value == 0


def test_a_trap_is_avoided_at_the_price_of_its_penalty():
    task = task_of(("s", "fall", "pit", 1, 0, 1), ("s", "leave", "s", 1, 1, 0), ("pit", "wait", "pit", 1, -1, 1))
    found = rl.soft_solve(task, 2)
    assert found.policy["s"] == {"fall": 0, "leave": 1}
    assert (found.start_value, found.kl) == pytest.approx((1 - 2 * math.log(2), math.log(2)))
    assert np.isnan(found.values[1])
    with pytest.raises(rl.EndlessLoopError, match="−∞"):
        rl.soft_solve(task, 2, {"s": "fall"})


@pytest.mark.parametrize("reward", [1, 1e12])
def test_a_tiny_beta_shares_ties_by_the_reference_probability_of_their_paths(reward):
    rows = [("s", "a", "s", 1, reward, 0), ("s", "b", "t", 1, 0, 1)]
    task = task_of(*rows, ("t", "a", "s", 1, reward, 0), ("t", "b", "s", 1, 0, 0))
    found = rl.soft_solve(task, 1e-9)
    assert found.policy["s"] == pytest.approx({"a": 2 / 3, "b": 1 / 3})
    assert found.kl == pytest.approx(math.log(4 / 3))


def test_a_huge_beta_keeps_the_digits_of_the_value_and_the_divergence():
    found = rl.soft_solve(task_of(("s", "a", "s", 1, 1, 0), ("s", "b", "s", 1, -1, 0)), 1e9)
    assert found.kl == pytest.approx(0.5e-18, rel=1e-6, abs=0)
    assert found.start_value == pytest.approx(0.5e-9, rel=1e-5, abs=0)


def test_a_discount_near_one():
    task = task_of(("s", "a", "s", 1, 1, 0.999999), ("s", "b", "s", 1, 0, 0.999999))
    assert rl.soft_solve(task, 1).start_value == pytest.approx(math.log((1 + math.e) / 2) * 1e6, rel=1e-9)
    with pytest.raises(rl.ConvergenceError, match="larger tolerance"):
        rl.soft_solve(task.replace(discount=1 - 1e-12), 1)


def test_a_reference_that_would_take_for_ever_to_end():
    """A random walk needs 2²⁰⁰ steps to climb this ladder. The optimum does not."""
    rows = [(s, "up", (s + 1) % 200, 1, -1, int(s < 199)) for s in range(200)]
    task = task_of(*rows, *[(s, "fall", 0, 1, -1, 1) for s in range(200)])
    assert rl.soft_solve(task, 0.01).start_value == pytest.approx(-200 * (1 + 0.01 * math.log(2)))


@pytest.mark.parametrize(("model", "beta"), [(random_model, 0.05), (grid_model, 1)])
def test_large_tasks_satisfy_the_equation(model, beta):
    task = model(2_500, varying=True)
    found = rl.soft_solve(task, beta)
    backed_up = beta * special.logsumexp(rl.action_values(task, found.values) / beta, b=1 / 4, axis=1)
    assert found.values == pytest.approx(backed_up, abs=1e-11)


@pytest.mark.parametrize(
    ("beta", "cause"), [(0, "use solve"), (-1, "negative"), (math.nan, "must be a number"), (math.inf, "must be a n")]
)
def test_beta_must_be_positive_and_finite(beta, cause):
    with pytest.raises(ValueError, match=cause):
        rl.soft_solve(stay_or_leave(0), beta)
