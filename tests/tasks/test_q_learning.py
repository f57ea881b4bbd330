"""Q-learning, held against exact action values."""

import pickle
from decimal import Decimal
from fractions import Fraction

import gymnasium as gym
import numpy as np
import pytest

import rewardlab as rl
from tests.tasks.learning_tasks import random_task

ONE_STATE = rl.Dynamics([("here", "stay", "here", 1)], start={"here": 1})


def exact_action_values(task):
    return rl.action_values(task, rl.solve(task).values)


@pytest.mark.parametrize("seed", range(10))
def test_it_learns_the_action_values_of_a_random_task(seed):
    task = random_task(seed, scale=[1, 1e-9, 1e9][seed % 3])
    exact, learned = exact_action_values(task), rl.q_learning(task, 30_000, seed)
    tolerance = 0.05 * abs(exact[np.isfinite(exact)]).max()
    assert learned.action_values == pytest.approx(exact, abs=tolerance)
    assert learned.values == pytest.approx(exact.max(axis=1), abs=tolerance)
    assert learned.start_value == pytest.approx(rl.solve(task).start_value, abs=tolerance)
    assert rl.evaluate(task, learned.policy).values == pytest.approx(exact.max(axis=1), abs=tolerance)
    assert np.array_equal(learned.visits > 0, np.isfinite(exact))
    assert learned.visits.sum() == 30_000


def test_frozen_lake():
    lake = rl.from_gymnasium(gym.make("FrozenLake-v1"), 0.99)
    learned = rl.q_learning(lake, 200_000)
    # Beside a hole, a target varies by about 0.35 and the last step size is about 1/40, which leaves noise of 0.04.
    errors = abs(learned.action_values - exact_action_values(lake))
    assert errors.max() < 3 * 0.04
    assert errors.mean() < 0.02
    assert rl.evaluate(lake, learned.policy).start_value == pytest.approx(0.542026, abs=0.015)


@pytest.mark.parametrize("discount", [0.99, 0.999])
def test_a_long_horizon(discount):
    learned = rl.q_learning(rl.Task(ONE_STATE, reward=1, discount=discount), round(50 / (1 - discount)))
    assert learned.start_value == pytest.approx(1 / (1 - discount), rel=0.021)


def test_an_undiscounted_maze():
    maze = rl.worlds.maze("S . #\n. . G", exits={"G": 0}, step=-1, discount=1)
    assert rl.q_learning(maze, 5_000).start_value == pytest.approx(-3, abs=1e-3)


def test_states_beyond_a_zero_discount_are_learned_without_restarts():
    rows = [("a", "go", "b", 1), ("b", "go", "c", 1), ("c", "go", "a", 1)]
    task = rl.Task(rl.Dynamics(rows, start={"a": 1}), reward=[1, 2, 4], discount=[0, 0.5, 0.25])
    assert rl.q_learning(task, 9, restart=0, step_size=1).values.tolist() == [1, 2 + 4.25 / 2, 4.25]


def test_restarts_leave_an_absorbing_state():
    rows = [("a", "fall", "pit", 1), ("a", "jump", "pit", 1), ("pit", "wait", "pit", 1)]
    task = rl.Task(rl.Dynamics(rows, start={"a": 1}), reward=[0, 1, -1], discount=0.5)
    assert rl.q_learning(task, 2_000, restart=0).visits[0].sum() == 1
    assert rl.q_learning(task, 2_000).action_values[0] == pytest.approx([-1, 0, -np.inf], abs=0.01)


@pytest.mark.parametrize(("exploration", "share"), [(0, 0), ("1/5", 0.1), (1, 0.5)])
def test_how_often_it_explores(exploration, share):
    world = rl.Dynamics([("here", "bad", "here", 1), ("here", "good", "here", 1)], start={"here": 1})
    learned = rl.q_learning(rl.Task(world, reward=[-1, 1], discount=0), 4_000, exploration=exploration)
    assert learned.visits[0, 0] / 4_000 == pytest.approx(share, abs=0.02)


@pytest.mark.parametrize(
    ("step_size", "expected"),
    [
        (None, 1 + 2 / 3 * 0.5),  # the horizon is 2, so α is 1 and then ⅔
        (lambda n: f"1/{n}", 1.25),
        *[(half, 0.875) for half in (0.5, "1/2", Fraction(1, 2), Decimal("0.5"))],
    ],
)
def test_two_updates_by_hand(step_size, expected):
    learned = rl.q_learning(rl.Task(ONE_STATE, reward=1, discount=0.5), 2, step_size=step_size, restart="1/3")
    assert learned.start_value == pytest.approx(expected)


def test_a_seed_fixes_the_run_and_the_result_can_be_pickled():
    first, again, other = (rl.q_learning(random_task(0), 200, seed) for seed in (1, 1, 2))
    copy = pickle.loads(pickle.dumps(again))
    assert np.array_equal(first.action_values, copy.action_values)
    assert dict(first.policy) == dict(copy.policy)
    assert not np.array_equal(first.action_values, other.action_values)


@pytest.mark.parametrize(
    ("options", "error", "message"),
    [
        ({"steps": 0}, ValueError, "at least 1"),
        ({"steps": 1e4}, TypeError, "must be an integer"),
        ({"exploration": 2}, ValueError, "exploration is 2"),
        ({"restart": -1}, ValueError, "restart is -1"),
        ({"step_size": 0}, ValueError, "step size is 0"),
        ({"step_size": lambda n: n}, ValueError, "step size is 2"),
        ({"task": rl.Task(ONE_STATE, objectives={"a": 1}, discount=0)}, ValueError, "has the objectives"),
    ],
)
def test_bad_input(options, error, message):
    with pytest.raises(error, match=message):
        rl.q_learning(**{"task": rl.Task(ONE_STATE, reward=1, discount=0.5), "steps": 10} | options)
