"""Histories, occupancy, averages, eventual dominance and equivalent tasks, each against another route to the same
number.
"""

from fractions import Fraction

import numpy as np
import pytest

import rewardlab as rl
from rewardlab.tasks.analysis.rational import exact_values
from rewardlab.tasks.analysis.recurrences import lasting_signs
from tests.strategies import random_task

seeds = pytest.mark.parametrize("seed", range(12))


@seeds
def test_a_lottery_is_worth_the_n_step_value_and_occupancy_the_whole(seed):
    task = random_task(seed)
    policy, u = rl.uniform_policy(task.world), rl.utility_of(task)
    assert [float(u(rl.histories(task, policy, n))) for n in range(5)] == pytest.approx(
        rl.n_step_values(task, policy, 4)
    )
    assert rl.occupancy(task, policy) @ task.reward == pytest.approx(rl.n_step_values(task, policy, 4000)[-1])


def test_memory_and_mixtures():
    task = rl.Task(rl.Dynamics([(0, "a", 0, 1), (0, "b", 0, 1)], {0: 1}), reward=0, discount=1)
    a, b = (0, "a", 0), (0, "b", 0)

    def repeat(history, state):
        return history[0][1] if history else {"a": 1 - 0.7, "b": 0.7}

    expected = {(a, a): Fraction(3, 10), (b, b): Fraction(7, 10)}
    assert rl.histories(task, repeat, 2) == rl.histories(task, [(0.3, {0: "a"}), (0.7, {0: "b"})], 2) == expected
    with pytest.raises(ValueError, match="By step 13 of 1000"):
        rl.histories(task, rl.uniform_policy(task.world), 1000)
    with pytest.raises(ValueError, match="takes 'c' in state 0"):
        rl.histories(task, lambda history, state: "c", 1)


@seeds
def test_long_run_figures_are_time_averages(seed):
    """One successor a choice gives periodic chains with several classes."""
    task, policy = random_task(seed, states=6, successors=1 + seed % 2, discounts=[1]), dict.fromkeys(range(6), 0)
    chain = rl.Chain(task.world, policy)
    matrix, reward = chain.matrix().toarray(), chain.expect(task.reward)
    limit = np.linalg.matrix_power((np.eye(6) + matrix) / 2, 2**16)
    found = rl.average_reward(task, policy)
    assert rl.stationary_distribution(task.world, policy) == pytest.approx(limit[0], abs=1e-9)
    assert found.gain == pytest.approx(limit @ reward, abs=1e-9)
    assert found.bias == pytest.approx((np.linalg.inv(np.eye(6) - matrix + limit) - limit) @ reward, abs=1e-7)


@pytest.mark.parametrize(
    ("first", "second", "discount", "verdict"),
    [
        (([1], [-2, 2]), ([], [0]), 1, "incomparable"),
        (([2], [0]), ([], [1]), 0.5, "better"),
        (([1], [-3, 3]), ([], [0]), 0.5, "incomparable"),
        (([], [1, 0]), ([], [0, 1]), 1, "better"),
        (([1, 0], [3]), ([0, 1], [3]), 1, "equal"),
        (([1000], [0]), ([], [0.001]), 1, "worse"),
        (([], [1, 0, 0]), ([], [0, 0, 0, 0, 2, 0]), 1, "better"),
        (([], [0, 0, 1]), ([], [0, 2, 0, 0, 0, 0]), 1, "worse"),
        (([], [0, 1, 0]), ([], [0, 0, 2, 0, 0, 0]), 1, "incomparable"),
        (([1e-12], [1]), ([0], [1]), 1, "better"),
    ],
)
def test_streams_worked_by_hand(first, second, discount, verdict):
    task = rl.worlds.streams({"x": first, "y": second}, discount)
    assert rl.eventual_dominance(task, {"start": "x"}, {"start": "y"}) == verdict


@pytest.mark.parametrize("seed", range(30))
def test_lasting_signs_are_those_seen_far_out(seed):
    task = random_task(seed, states=3, successors=1 + seed % 2, discounts=(1, 1, 0.5))
    gaps = [a - b for a, b in zip(*(exact_values(task, dict.fromkeys(range(3), k), 200) for k in (0, 1)), strict=True)]
    assert lasting_signs(gaps[7:22]) == {1 if gap > 0 else -1 for gap in gaps[150:] if gap}


@seeds
def test_the_state_based_equivalent(seed):
    task = random_task(seed)
    policy, larger = rl.uniform_policy(task.world), rl.state_based(task)
    v, d = rl.evaluate(task, policy).values, rl.stationary_distribution(task.world, policy)
    assert rl.evaluate(larger, policy).values == pytest.approx([*v, *v[task.world.next_state]])
    flow = d[task.world.state] * rl.Chain(task.world, policy).flow
    assert rl.stationary_distribution(larger.world, policy) == pytest.approx(np.append(d, flow) / 2)
    assert len(set(zip(larger.world.next_state, larger.discount, strict=True))) == len(set(larger.world.next_state))


@seeds
def test_the_bridge_goes_both_ways(seed):
    task = random_task(seed)
    policy = rl.uniform_policy(task.world)
    observed, lifted = rl.as_observations(task, policy)
    assert rl.n_step_values(observed, lifted, 7)[1:] == pytest.approx(rl.n_step_values(task, policy, 6))
    pairs = [(o, a) for o, a, _ in observed.world.transitions()]
    u = rl.MarkovUtility(
        dict(zip(pairs, observed.reward, strict=True)), dict(zip(pairs, observed.discount, strict=True))
    )
    assert rl.solve(rl.from_observations(observed.world, u)).start_value == pytest.approx(rl.solve(task).start_value)


def drifting(n, feeders=0):
    """Nine steps in ten go up. The feeders all lead to the state that is rarest in the long run."""
    rows = [(s, "go", min(max(s + step, 0), n - 1), p) for s in range(n) for step, p in [(1, 0.9), (-1, 0.1)]]
    world = rl.Dynamics(rows + [(f"in {i}", "go", 0, 1) for i in range(feeders)], {0: 1})
    return rl.Task(world, reward=lambda s, a, s2: s == n - 1, discount=0.9)


def test_a_drifting_chain_has_geometric_shares_and_a_bias_that_solves_its_equation():
    task = drifting(20, feeders=3)
    shares = 9.0 ** np.arange(20)
    assert rl.stationary_distribution(task.world, {})[:20] == pytest.approx(shares / shares.sum(), rel=1e-9, abs=0)
    long_run, world = rl.average_reward(task, {}), task.world
    onward = np.bincount(world.state, world.probability * (task.reward + long_run.bias[world.next_state]))
    assert long_run.gain + long_run.bias == pytest.approx(onward)
    assert rl.contraction(task, {}) == pytest.approx(0.9)


def test_weights_lost_to_rounding_are_an_error():
    with pytest.raises(RuntimeError, match="lost to rounding"):
        rl.contraction(drifting(400), {})
    wells = [
        (s, "go", min(max(s + d, 0), 59), 0.5 + 0.4 * d * (1 if s > 29 else -1)) for s in range(60) for d in (1, -1)
    ]
    with pytest.raises(RuntimeError, match="rounding"):
        rl.stationary_distribution(rl.Dynamics(wells, {0: 1}), {})
