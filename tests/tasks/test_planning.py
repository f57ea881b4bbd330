import tracemalloc
from itertools import product

import numpy as np
import pytest

import rewardlab as rl
from rewardlab.tasks.planning.solver import METHODS
from tests.strategies import random_task, task_of
from tests.tasks.large_models import grid_model, random_model


def brute_values(task, policy):
    """A billion steps of the recursion, by squaring a dense matrix."""
    n = len(task.states)
    step = np.zeros((n + 1, n + 1))
    step[n, n] = 1
    for (s, a, s2), p, r, gamma in zip(
        task.world.transitions(), task.world.probability, task.reward, task.discount, strict=True
    ):
        if policy[s] == a:
            step[s, s2] += p * gamma
            step[s, n] += p * r
    return np.linalg.matrix_power(step, 2**30)[:n, n]


def best_by_brute_force(task):
    policies = (dict(enumerate(actions)) for actions in product(task.world.actions, repeat=len(task.states)))
    return np.max([brute_values(task, policy) for policy in policies], axis=0)


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize(
    ("reward", "discount", "value"), [(1, 0.99, 100), (0, 0.99, 0), (3, 0, 3), (1e-20, 0.5, 2e-20), (-1e15, 0.5, -2e15)]
)
def test_equal_rewards(method, reward, discount, value):
    for world in (task_of((0, "stay", 0, 1, 0, 0)).world, random_task(0).world):
        found = rl.solve(rl.Task(world, reward=reward, discount=discount), method=method)
        assert found.values == pytest.approx([value] * len(world.states), rel=1e-9, abs=0)


@pytest.mark.parametrize("method", METHODS[1:])
@pytest.mark.parametrize("seed", range(15))
def test_against_every_policy(method, seed):
    task = random_task(seed)
    found = rl.solve(task, method=method)
    assert abs(found.values - best_by_brute_force(task)).max() <= found.error_bound + 1e-11
    assert rl.evaluate(task, found.policy).values == pytest.approx(brute_values(task, found.policy))


@pytest.mark.parametrize("seed", range(60))
def test_undiscounted_tasks_with_free_and_costly_loops(seed):
    task = random_task(seed, successors=1 + seed % 2, discounts=(1, 1, 1, 0))
    task = task.replace(reward=np.where(task.discount < 1, task.reward, np.minimum(task.reward, 0)))
    best = best_by_brute_force(task)
    has_value = best > -1e6
    if not has_value[task.world.start > 0].all():
        with pytest.raises(rl.EndlessLoopError):
            rl.solve(task)
    else:
        found = rl.solve(task)
        assert found.values == pytest.approx(np.where(has_value, best, np.nan), abs=1e-6, nan_ok=True)
        assert brute_values(task, found.policy)[has_value] == pytest.approx(best[has_value], abs=1e-6)


def test_a_loop_that_pays_is_named():
    task = task_of(("a", "quit", "a", 1, 5, 0), ("a", "on", "b", 1, 2, 1), ("b", "back", "a", 1, -1, 1))
    for attempt in (lambda: rl.solve(task), lambda: rl.evaluate(task, {"a": "on"})):
        with pytest.raises(rl.EndlessLoopError, match="loop through 'a', 'b'"):
            attempt()


def test_repeated_rows_add_up():
    task = task_of((0, "a", 0, 0.25, 4, 0), (0, "a", 0, 0.25, 8, 1), (0, "a", 0, 0.5, 0, 0.5))
    assert rl.solve(task).start_value == pytest.approx(3 / (1 - 0.5))


def test_a_tolerance_that_floats_cannot_meet_is_an_error():
    task = random_task(0, discounts=[1 - 1e-12])
    with pytest.raises(rl.ConvergenceError, match="larger tolerance"):
        rl.solve(task)
    assert rl.solve(task.replace(discount=0.99999)).error_bound > 0


@pytest.mark.parametrize("model", [random_model, grid_model])
def test_a_hundred_thousand_states_fit_in_a_gigabyte(model):
    tracemalloc.start()
    task = model(100_000, varying=True)
    found = rl.solve(task)
    values = rl.evaluate(task, found.policy).values
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 2**29
    assert values == pytest.approx(found.values, abs=1e-5)


def test_a_long_undiscounted_corridor():
    n = 20_000
    rows = [(s, a, end, 1, -1, 1) for s in range(n) for a, end in [("back", max(s - 1, 0)), ("on", s + 1)]]
    assert rl.solve(task_of(*rows, (n, "leave", 0, 1, 0, 0))).start_value == pytest.approx(-n)


def test_a_large_fair_walk_lasts_as_long_as_it_should():
    walk = rl.worlds.random_walk(2_999).replace(reward=1)
    assert rl.evaluate(walk, {}, tolerance=1e-6).start_value == pytest.approx(1_500**2)


def test_a_trap_with_no_way_out_is_named():
    world = rl.Dynamics([(0, "try", 0, 0.5), (0, "try", "pit", 0.5), ("pit", "stay", "pit", 1)], {0: 1})
    with pytest.raises(ValueError, match=r"'pit'.*no policy ends with probability 1"):
        rl.solve(rl.Task(world, reward=[1, 0, -1], discount=[0, 1, 1]))


def test_numbers_as_text_and_numbers_too_large():
    world = rl.Dynamics([(0, "a", 0, "1/3"), (0, "a", 0, "2/3")], {0: 1})
    task = rl.Task(world, reward=1, discount="9/10")
    assert rl.solve(rl.state_based(rl.state_based(task))).start_value == pytest.approx(10)
    with pytest.raises(ValueError, match=r"1e\+308, outside"):
        task.replace(reward=1e308)


def test_a_long_corridor_with_no_discount_and_a_place_to_rest():
    n = 3_000
    rows = [(s, "rest", s, 1) for s in range(n)] + [(s, "on", min(s + d, n - 1), 0.5) for s in range(n) for d in (0, 1)]
    task = rl.Task(
        rl.Dynamics(rows, {0: 1}),
        reward=lambda s, a, _: 0 if a == "rest" else 2_001 if s == n - 1 else -1,
        discount=lambda s, a, _: (s, a) != (n - 1, "on"),
    )
    assert rl.solve(task).values == pytest.approx([max(0, 2_001 - 2 * (n - 1 - s)) for s in range(n)], abs=1e-6)
