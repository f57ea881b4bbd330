"""Every function follows the same rule for a discount of 1."""

import os
from itertools import product

import numpy as np
import pytest

import rewardlab as rl
from tests.strategies import task_of

SOLVERS = [rl.solve, rl.value_iteration, rl.policy_iteration]


def with_one_objective(task):
    return task.replace(objectives={"pay": task.reward})


def start_values_of(task, policy):
    """The ways to ask for one policy's start value."""
    return [
        lambda: rl.evaluate(task, policy).start_value,
        lambda: rl.objective_values(with_one_objective(task), policy)[0],
    ]


def optimal_start_values(task):
    """The ways to ask for the optimal start value."""
    several = with_one_objective(task)
    return [
        *(lambda solver=solver: solver(task).start_value for solver in SOLVERS),
        lambda: rl.ideal_point(several)[0],
        lambda: rl.solve_lexicographic(several)[1][0],
        lambda: rl.solve_constrained(several, "pay", {}).values["pay"],
        lambda: rl.minimax_regret(several).values[0],
    ]


@pytest.mark.parametrize("pay", [1, -1])
def test_a_paying_loop_that_the_start_cannot_reach_is_no_obstacle(pay):
    task = task_of(("a", "end", "a", 1, 1, 0), ("loop", "stay", "loop", 1, pay, 1))
    for ask in start_values_of(task, {}) + optimal_start_values(task):
        assert ask() == 1
    for found in [rl.evaluate(task, {}), *(solver(task) for solver in SOLVERS)]:
        assert found.values == pytest.approx([1, np.nan], nan_ok=True)
        assert repr(found) == "Solution(start value 1.0000, 2 states, 1 with no value)"
    assert rl.occupancy(task, {}).tolist() == [1, 0]
    assert rl.emphasis(task, {}).tolist() == [1, 0]
    assert rl.error_bound(task, {}, features=[1, 1]).actual == 0


def test_a_costly_trap_is_avoided():
    task = task_of(("a", "fall", "pit", 1, 100, 1), ("a", "end", "a", 1, 1, 0), ("pit", "stay", "pit", 1, -1, 1))
    for ask in optimal_start_values(task):
        assert ask() == 1
    assert rl.greedy(task, rl.solve(task).values)["a"] == "end"
    for ask in start_values_of(task, {"a": "fall"}):
        with pytest.raises(rl.EndlessLoopError, match="loop through 'pit'"):
            ask()


@pytest.mark.parametrize("back", [0, -1], ids=["gains", "swings"])
def test_a_trap_that_does_not_lose_is_an_error_and_is_not_passed_over(back):
    loop = [("b", "on", "c", 1, 1, 1), ("c", "on", "b", 1, back, 1)]
    task = task_of(("a", "end", "a", 1, 1, 0), ("a", "enter", "b", 1, 100, 1), *loop)
    for ask in optimal_start_values(task):
        with pytest.raises(rl.EndlessLoopError, match="loop through 'b', 'c'"):
            ask()


def test_a_fair_gamble_between_actions_rests():
    task = task_of(("a", "in", "b", 1, 3, 1), ("b", "win", "b", 1, 1, 1), ("b", "lose", "b", 1, -1, 1))
    for ask in start_values_of(task, {"b": {"win": 0.5, "lose": 0.5}}):
        assert ask() == 3


def test_an_option_needs_a_value_only_where_it_may_start():
    task = task_of(("loop", "stay", "loop", 1, 1, 1), ("a", "go", "b", 1, 2, 1), ("b", "go", "a", 1, 0, 1))
    model = rl.option_model(task, rl.Option({}, lambda state: state == "b", initiation=["a"]))
    assert model.backup([np.nan, 0, 5]).tolist() == [-np.inf, 7, -np.inf]
    with pytest.raises(rl.EndlessLoopError, match="loop through 'loop'"):
        rl.option_model(task, rl.Option({}, lambda state: state == "b", initiation=["loop"]))


def looping_task(seed):
    """Up to five states, with few discounts and rewards of both signs, so that every kind of loop is common."""
    rng = np.random.default_rng(seed)
    states = int(rng.integers(2, 6))
    rows = []
    for state in range(states):
        for action in range(rng.choice([1, 1, 2, 3])):
            reward = int(rng.choice([-2, -1, -1, 0, 0, 1]))
            discount = rng.choice([1, 1, 1, 0.5, 0]) if state else rng.choice([1, 0])
            successors = rng.integers(rng.choice([0, state]), states, size=rng.choice([1, 1, 2]))
            rows += [(state, action, int(s), 1 / len(successors), reward, discount) for s in successors]
    return states, rows


def brute_force(states, rows):
    """Each state's optimal value or NaN, from dense matrices for every policy."""
    best = np.full(states, -np.inf)
    loops = []
    for actions in product(*({row[1] for row in rows if row[0] == s} for s in range(states))):
        steps, reward = np.zeros((states, states)), np.zeros(states)
        for s, a, s2, p, r, gamma in rows:
            if actions[s] == a:
                steps[s, s2] += p * gamma
                reward[s] += p * r
        long_run = np.linalg.matrix_power((np.eye(states) + steps) / 2, 2**16)
        in_a_loop = np.diag(long_run) > 1e-9
        pays = long_run @ abs(reward) > 1e-9
        loops += [(s, long_run[s] @ reward) for s in np.flatnonzero(in_a_loop & pays)]
        steps[in_a_loop] = 0
        best = np.maximum(best, np.where(pays, -np.inf, np.linalg.solve(np.eye(states) - steps, reward)))
    unbounded = {s for s, gain in loops if gain > 1e-9 or (gain > -1e-9 and best[s] == -np.inf)}
    for _ in range(states):
        unbounded |= {s for s, _, s2, _, _, gamma in rows if gamma and s2 in unbounded}
    best[list(unbounded)] = np.nan
    return np.where(np.isfinite(best), best, np.nan)


@pytest.mark.parametrize("seed", range(int(os.environ.get("SEEDS", 120))))
def test_every_kind_of_loop_against_brute_force(seed):
    states, rows = looping_task(seed)
    task = task_of(*rows)
    expected = brute_force(states, rows)
    has_value = ~np.isnan(expected)
    for solver in SOLVERS:
        if not has_value[0]:
            with pytest.raises(rl.EndlessLoopError):
                solver(task)
            continue
        found = solver(task)
        assert found.values == pytest.approx(expected, abs=1e-8, nan_ok=True)
        for policy in (found.policy, rl.greedy(task, found.values)):
            assert rl.evaluate(task, policy).values[has_value] == pytest.approx(expected[has_value], abs=1e-8)


def test_the_brute_force_tasks_have_every_outcome():
    has_values = [~np.isnan(brute_force(*looping_task(seed))) for seed in range(120)]
    assert sum(flags.all() for flags in has_values) >= 15
    assert sum(flags[0] and not flags.all() for flags in has_values) >= 15
    assert sum(not flags[0] for flags in has_values) >= 15
