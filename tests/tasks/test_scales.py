"""A state's action is judged at the scale of that state's values, whatever lies elsewhere."""

import gymnasium as gym
import numpy as np
import pytest

import rewardlab as rl
from tests.strategies import every_point, random_objectives, random_task
from tests.tasks.large_models import random_model


def corridor(n, discount, step=0, left_prize=None):
    """Stepping off the right end pays 1 and ends the episode. So may the left end, with another prize."""
    rows = [(s, a, min(max(s + move, 0), n - 1), 1) for s in range(n) for a, move in [("left", -1), ("right", 1)]]
    prizes = {(n - 1, "right"): 1} | ({(0, "left"): left_prize} if left_prize else {})
    return rl.Task(
        rl.Dynamics(rows, {0: 1}),
        reward=lambda s, a, _: prizes.get((s, a), step),
        discount=lambda s, a, _: 0 if (s, a) in prizes else discount,
    )


@pytest.mark.parametrize("step", [0, -1, -0.3])
@pytest.mark.parametrize(("n", "discount"), [(40, 0.1), (400, 0.9), (1_500, 0.5), (2_500, 0.9), (9_000, 0.9)])
def test_every_state_walks_towards_a_distant_goal(n, discount, step):
    found = rl.solve(corridor(n, discount, step))
    assert set(found.policy.values()) == {"right"}
    weight = discount ** np.arange(n - 1.0, -1, -1)
    assert found.values == pytest.approx(weight + step * (1 - weight) / (1 - discount), rel=1e-8, abs=1e-300)


def test_two_goals_divide_the_corridor_in_the_right_place_though_the_values_underflow():
    n = 3_000
    policy = rl.solve(corridor(n, 0.5, left_prize=2**10.5)).policy
    assert [policy[s] for s in range(n)] == ["left" if 10.5 - s > -(n - 1 - s) else "right" for s in range(n)]


@pytest.mark.parametrize("penalty", [-1e15, -1e100])
@pytest.mark.parametrize("discount", [0, 0.9, 1])
def test_a_penalty_elsewhere_does_not_hide_the_better_reward(penalty, discount):
    rows = [(0, "one", 0, 1), (0, "wait", 1, 1), (0, "two", 0, 1), (0, "fall", 2, 1), (1, "go", 0, 1), (2, "pay", 0, 1)]
    task = rl.Task(
        rl.Dynamics(rows, {0: 1}), reward=[1, 0, 2, 0, 5, penalty], discount=[0, discount, 0, discount, 0, 0]
    )
    found = rl.solve(task)
    assert (found.policy[0], found.start_value) == (("wait", pytest.approx(5 * discount)) if discount else ("two", 2))


def test_a_large_model_is_planned_alike_whatever_the_size_of_a_penalty_that_it_avoids():
    plain = random_model(3_000)
    world, n = plain.world, 3_000
    columns = [(world.state, [0, n]), (world.action, [4, 0]), (world.next_state, [n, 0]), (world.probability, [1, 1])]
    larger = rl.Dynamics.from_columns(*(np.append(*column) for column in columns), {0: 1})
    task = rl.Task(larger, reward=np.append(plain.reward, [0, -1e15]), discount=0.99)
    found = rl.solve(task)
    for values in (found.values, rl.evaluate(task, found.policy).values):
        assert values[:n] == pytest.approx(rl.solve(plain).values, rel=1e-8)


@pytest.mark.parametrize("gap", [1e-6, 1e-9, 1e-12])
def test_a_discount_near_one_solves_when_episodes_end(gap):
    found = rl.solve(rl.from_gymnasium(gym.make("FrozenLake-v1"), 1 - gap))
    assert 14 / 17 - 100 * gap < found.start_value < 14 / 17


@pytest.mark.parametrize("seed", range(10))
def test_a_continuing_task_solves_with_a_horizon_of_a_million(seed):
    task = random_task(seed, discounts=[0.999999])
    assert rl.solve(task).start_value == pytest.approx(every_point(task.replace(objectives={"r": task.reward})).max())


@pytest.mark.parametrize("seed", range(20))
def test_a_floor_at_the_ideal_with_a_long_horizon(seed):
    task = random_objectives(seed, 2, 0.9999)
    points = every_point(task)
    best = points[points[:, 1] > points[:, 1].max() - 1e-7].max(axis=0)
    found = rl.solve_constrained(task, "o0", {"o1": rl.ideal_point(task)[1]})
    assert list(found.values.values()) == pytest.approx(best, rel=1e-6)


def test_objectives_see_a_distant_goal_too():
    task = corridor(400, 0.9)
    task = task.replace(objectives={"goal": task.reward, "left": lambda s, a, _: a == "left"})
    assert rl.solve_lexicographic(task)[1] == pytest.approx([0.9**399, 0], rel=1e-9, abs=0)
    assert rl.solve_constrained(task, "goal", {"left": 0}).values["goal"] == pytest.approx(0.9**399, rel=1e-9, abs=0)


def test_a_loop_that_trades_one_objective_for_another_is_taken_as_often_as_the_floor_allows():
    world = rl.Dynamics([(0, "lap", 0, 1), (0, "leave", 0, 1)], {0: 1})
    task = rl.Task(world, objectives={"fun": [2, 0], "fuel": [-1, 0]}, discount=[1, 0])
    found = rl.solve_constrained(task, "fun", {"fuel": -3})
    assert (found.values, found.policy[0]["lap"]) == ({"fun": 6, "fuel": -3}, pytest.approx(3 / 4))
    with pytest.raises(rl.EndlessLoopError):
        rl.solve_constrained(task, "fun", {})


def test_a_tiny_lead_far_from_the_goal_is_settled_without_fractions():
    """The two visit too many states for the exact analysis, and both start values are below 10⁻⁵⁰."""
    rows = [(s, action, s + 1, 1) for s in range(100) for action in ("walk", "dawdle")] + [(100, "walk", 0, 1)]
    world = rl.Dynamics(rows, start={0: 1})
    task = rl.Task(world, reward=lambda s, a, s2: s == 100, discount=lambda s, a, s2: 0.3 if a == "walk" else 0.29)
    walk = dict.fromkeys(range(101), "walk")
    assert rl.eventual_dominance(task, walk, walk | {50: "dawdle"}) == "better"
