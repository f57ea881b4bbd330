"""The numbers that the figures of Part III find, against closed forms and brute force."""

import math
from fractions import Fraction

import numpy as np
import pytest

import rewardlab as rl
from rewardlab.figures.limits.constraints import constrained_choice, mix_with_third, penalised_scores, returns_of
from rewardlab.figures.limits.machine import best_runs
from rewardlab.figures.limits.parallelogram import GOALS, cut_by_reward, policy_corners
from rewardlab.figures.shared.diagram import task_size
from rewardlab.worlds.counterexamples import opposite_of_the_coin

TURNS = {
    "A": {"start": "R", "L": "L", "R": {"L": 0.5, "R": 0.5}},
    "B": {"start": "L", "L": "L", "R": "L"},
    "C": {"start": "R", "L": "L", "R": "R"},
}


@pytest.mark.parametrize(("weight", "better"), [(0, 0), (0.45, 0), (0.5, 1), (0.95, 1), (1, None)])
def test_mixing_flips_the_preference_at_one_half(weight, better):
    pair = mix_with_third(constrained_choice(rl.worlds.two_turns(), TURNS, 0), weight)
    assert pair.points == pytest.approx(np.array([[weight, (1 - weight) / 2], [2 * weight - 1, 1 - weight]]))
    assert pair.is_feasible == [True, weight >= 0.5]
    assert pair.better == better


@pytest.mark.parametrize("unit", [1e-12, 1, 1e12])
def test_a_floor_that_is_met_exactly_is_met_in_any_unit(unit):
    outcomes = {"a": [(1, 0.9 * unit)], "b": [(2, 0.1 * unit)], "c": [(0, 0.8 * unit)]}
    task = rl.worlds.one_choice(outcomes, ["pay", "safety"])
    choice = constrained_choice(task, {name: {"here": name} for name in outcomes}, 0.59 * unit)
    assert [mix_with_third(choice, weight).better for weight in (0.65, 0.7, 0.75)] == [0, 1, 1]


@pytest.mark.parametrize(
    ("kappa", "best"), [(0, ["fixed"]), (1.9, ["fixed"]), (2, ["fixed", "memory"]), (4, ["memory"])]
)
def test_memory_pays_above_a_penalty_of_two(kappa, best):
    policies = {"fixed": {"choice": "take 1"}, "memory": opposite_of_the_coin}
    returns = {name: returns_of(rl.worlds.coin_then_choice(), policy, 3) for name, policy in policies.items()}
    found = penalised_scores(returns, kappa)
    assert found.scores == pytest.approx({"fixed": 1.5 - kappa / 4, "memory": 1})
    assert found.best == best


def test_the_returns_of_two_discounted_dice():
    die = rl.worlds.one_choice({"roll": [1, 2, 3, 4]}, discount=0.5)
    found = returns_of(die, {}, 2)
    assert (found.mean, found.variance) == (Fraction(5, 2) * Fraction(3, 2), Fraction(5, 4) * Fraction(5, 4))


@pytest.mark.parametrize("gamma", [0.9, 0.95])
def test_taking_turns_needs_memory(gamma):
    task = rl.worlds.taxi(gamma, dropoff_discount=gamma, risk=0)
    runs = best_runs(task, rl.worlds.take_turns().product(task), 8)
    blind, seeing = runs["the state alone"], runs["the state and the memory"]
    every_step = -1 / (1 - gamma)
    assert blind.value == pytest.approx(every_step + 11 * gamma**3)
    assert seeing.value == pytest.approx(every_step + 11 * gamma**3 / (1 - gamma**4))
    assert seeing.rewards == [-1, -1, -1, 10, -1, -1, -1, 10]
    assert seeing.memories == ["commuter"] * 4 + ["tourist"] * 4 + ["commuter"]
    assert (blind.probability, seeing.probability) == (1, 1)


@pytest.mark.parametrize(
    ("steps", "states", "probability"), [(1, "ab", 0.6), (2, "acc", 0.4), (3, "accc", 0.4)], ids=str
)
def test_the_likeliest_run_need_not_begin_with_the_likeliest_step(steps, states, probability):
    rows = [("a", "go", "b", 0.3), ("a", "go", "b", 0.3), ("a", "go", "c", 0.4)]
    rows += [("b", "go", "a", 0.5), ("b", "go", "b", 0.5), ("c", "go", "c", 1)]
    task = rl.Task(rl.Dynamics(rows, {"a": 1}), reward=0, discount=0.5)
    product = rl.RewardMachine(0, lambda memory, s, a, s2: (0, 1)).product(task)
    run = best_runs(task, product, steps)["the state alone"]
    assert ("".join(run.states), run.probability, run.value) == (states, pytest.approx(probability), pytest.approx(2))


@pytest.mark.parametrize("gamma", [0.5, 0.9])
def test_the_corners_are_discounted_counts(gamma):
    first, second = 1 / (1 - gamma**2), gamma / (1 - gamma**2)
    corners = policy_corners(rl.worlds.alternation(gamma))
    assert corners.names == ["ac", "ad", "bc", "bd"]
    assert corners.points == pytest.approx(np.array([[0, 0], [0, second], [first, 0], [first, second]]))
    staying = 1 / (1 - gamma)
    corners = policy_corners(rl.worlds.stay_or_go(gamma))
    assert corners.points == pytest.approx(np.array([[0, 0], [0, second], [staying, 0], [staying, 0]]))


@pytest.mark.parametrize(
    ("goal", "angles"),
    [("one policy", range(95, 180, 5)), ("one side", range(120, 245, 5)), ("a diagonal", [])],
)
def test_the_rewards_that_realise_a_goal(goal, angles):
    """The corners make a rectangle 2 by 1, so a reward (x, y) prefers its left side if −2x > |y|."""
    corners = policy_corners(rl.worlds.alternation())
    cuts = [cut_by_reward(corners, GOALS[goal], degrees) for degrees in range(0, 360, 5)]
    assert [cut.degrees for cut in cuts if not cut.spoilers] == list(angles)
    assert cuts[6].values[3] == pytest.approx(4 / 3 * math.sqrt(3) / 2 + 2 / 3 / 2)


def test_a_diagram_counts_its_task():
    assert task_size(rl.worlds.random_walk(5)) == (5, 10, 2)
    with pytest.raises(ValueError, match="State 1 has no position"):
        rl.figures.diagram(positions={0: ("1/2", 0)})


def test_policies_may_be_arrays_and_mixtures():
    task = rl.worlds.two_turns()
    arrays = {"A": [(0.5, [1, 0, 0]), ("1/2", [1, 0, 1])], "B": np.array([0, 0, 0]), "C": np.eye(2)[[1, 0, 1]]}
    assert rl.figures.constraint_flip(task, arrays, "0").frame().sentence.endswith("A is better: only it is feasible.")
    pay = task.weighted({"pay": 1})
    assert "are 0.38, 1.00 and 0.00" in rl.figures.variance_penalty(pay, arrays, 2).frame(kappa=0.5).sentence
    assert rl.figures.history_tree(pay, arrays, 2).frame().sentence.endswith("probabilities 0.5, 0.5.")
