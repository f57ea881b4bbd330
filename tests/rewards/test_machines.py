"""Reward machines, and their products with a task."""

from fractions import Fraction
from itertools import product

import pytest

import rewardlab as rl

TASK = rl.worlds.alternation()
POLICIES = [{0: first, 1: second} for first, second in product("ab", "cd")]
AC, AD, BC, BD = POLICIES


def test_one_bit_of_memory_repairs_entailment():
    machine = rl.RewardMachine(False, lambda took_a, s, a, s2: (a == "a", int(a == ("d" if took_a else "c"))))
    task = machine.product(TASK)
    values = [rl.evaluate(task, {state: policy[state[0]] for state in task.states}).start_value for policy in POLICIES]
    assert values == pytest.approx([0, 2 / 3, 2 / 3, 0])
    [history] = rl.histories(TASK, AD, 4)
    assert machine.rewards(history) == [0, 1, 0, 1]


def test_a_memory_without_end_is_refused(monkeypatch):
    monkeypatch.setattr("rewardlab.rewards.machines.MAX_STATES", 100)
    with pytest.raises(ValueError, match="grow without end"):
        rl.RewardMachine(0, lambda n, s, a, s2: (n + 1, 0)).product(TASK)


def test_a_reward_may_be_text():
    machine = rl.RewardMachine(0, lambda memory, s, a, s2: (memory, "1/3"))
    assert machine.rewards([(0, "a", 1)]) == [Fraction(1, 3)]
    assert rl.solve(machine.product(TASK)).start_value == pytest.approx(2 / 3)


def test_a_step_must_give_a_memory_and_a_reward():
    with pytest.raises(TypeError, match=r"step gave 1 and not \(next memory, reward\)"):
        rl.RewardMachine(0, lambda memory, s, a, s2: 1).product(TASK)


def test_a_product_keeps_endings_discounts_and_interest_and_drops_impossible_rows():
    rows = [("a", "go", "b", 1), ("a", "go", "a", 0), ("b", "quit", "a", 1)]
    world = rl.Dynamics(rows, {"a": 1}, endings={2: "goal"})
    task = rl.Task(world, reward=0, discount=[0.9, 0.5, 0], interest=[2, 3])
    found = rl.RewardMachine(False, lambda won, s, a, s2: (s2 == "goal", int(won))).product(task)
    assert list(found.world.transitions()) == [
        (("a", False), "go", ("b", False)),
        (("b", False), "quit", ("goal", True)),
        (("a", True), "go", ("b", False)),
    ]
    assert found.reward.tolist() == [0, 0, 1]
    assert found.discount.tolist() == [0.9, 0, 0.9]
    assert found.interest.tolist() == [2, 3, 2]
