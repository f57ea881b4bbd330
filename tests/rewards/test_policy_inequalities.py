"""Goals on policies, as floats and a few fractions decide them, against the same goals wholly in fractions."""

from fractions import Fraction

import numpy as np
import pytest

import rewardlab as rl
from rewardlab.preferences.inequalities import Row, decide
from rewardlab.rewards import occupancy_gaps, policy_inequalities
from rewardlab.rewards.goals import acceptable_set, policy_order, starting_everywhere
from rewardlab.rewards.occupancy_gaps import OccupancyGaps
from tests.benchmarks.models import model
from tests.strategies import random_task


def ladder(states, chance, discount):
    """Each rung is reached from the one below with a small `chance`."""
    rows = []
    for state in range(states):
        for action, up in [("a", chance), ("b", 2 * chance)]:
            rows += [(state, action, min(state + 1, states - 1), up), (state, action, 0, 1 - up)]
    return rl.Task(rl.Dynamics(rows, {0: 1}), reward=0, discount=discount)


@pytest.mark.parametrize("discount", [0.5, 0.999])
def test_an_estimate_is_within_its_error_and_keeps_its_digits_in_a_rare_state(discount):
    gaps = OccupancyGaps(ladder(8, 0.001, discount))
    usual = dict.fromkeys(range(8), "a")
    others = [usual | {7: "b"}, usual | {5: {"a": np.float32(0.1), "b": np.float32(0.9)}}, usual | {0: "b"}]
    for other in [*others, [("1/3", others[0]), ("2/3", others[2])]]:
        exact = gaps.exactly(usual, other)
        gap, error = gaps.estimate(usual, other)
        assert (abs(gap - [float(exact.get(each, 0)) for each in gaps.transitions]) <= error).all()
    gap, error = gaps.estimate(usual, others[0])
    assert error.max() < 1e-5 * abs(gap).max() < 1e-20


@pytest.mark.parametrize("seed", range(8))
def test_the_decision_is_that_of_fractions(seed, monkeypatch):
    monkeypatch.setattr(policy_inequalities, "BATCH", 2)
    discounts = [(0.5, 0.9), (0, 0.999), (1 - 1e-13,), (0.9,)][seed % 4]
    task = starting_everywhere(random_task(seed, states=3, successors=2, discounts=discounts))
    policies = list(rl.deterministic_policies(task.world))
    chosen = [policies[number] for number in np.random.default_rng(seed).permutation(8)]
    for goal in [acceptable_set(task.world, chosen[:2], equal=seed < 4), policy_order(task.world, chosen[:5])]:
        gaps = OccupancyGaps(task)
        rows = [Row(gaps.exactly(each.better, each.worse), each.sense) for each in goal]
        reward, weights = policy_inequalities.decide_on_policies(task, goal)
        if weights is None:
            assert all(row.holds(reward) for row in rows)
            continue
        for transition in gaps.transitions:
            assert sum(weight * rows[number].terms.get(transition, 0) for number, weight in weights.items()) == 0
        strict = [weight for number, weight in weights.items() if rows[number].sense == ">"]
        assert min(strict) > 0
        assert sum(strict) == 1
        for spared in weights:
            rest = [rows[number] for number in weights if number != spared]
            assert not rest or decide(rest).multipliers is None


def test_a_reward_for_one_policy_needs_no_fractions(monkeypatch):
    monkeypatch.delattr(occupancy_gaps, "exact_occupancy")
    task = model(16, "grid", 0.9)
    wanted = rl.solve(task).policy
    assert rl.solve(rl.design_reward(task, acceptable=[wanted]).task).policy == wanted


def test_a_conflict_is_found_when_floats_lose_the_chance_of_ending():
    rows = [("s", "a", "s", 1), ("s", "a", "s", 1e-20), ("s", "b", "s", 1)]
    task = rl.Task(rl.Dynamics(rows, {"s": 1}), reward=0, discount=[1, 0, 0])
    first = {"s": "a"}
    second = {"s": "b"}
    assert rl.design_reward(task, order=[[first, second], [second, first]]).weights == [Fraction(1, 2)] * 2


def test_too_many_acceptable_policies_are_refused():
    task = model(100, "chain", 0.9)
    policies = list(np.random.default_rng(0).integers(4, size=(20, 100)))
    with pytest.raises(ValueError, match=r"at least 24,000 comparisons.*Give fewer"):
        rl.design_reward(task, acceptable=policies)
