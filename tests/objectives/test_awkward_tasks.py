"""Tasks whose scales or loops could mislead a solver. Each answer can be read off the task."""

from itertools import permutations

import numpy as np
import pytest

import rewardlab as rl
from rewardlab.worlds import one_choice
from tests.strategies import every_point, random_task


def options(discount=0, **paid):
    return one_choice({name: [outcome] for name, outcome in paid.items()}, ["x", "y"], discount)


def test_objectives_of_very_different_sizes():
    task = options(risky=(1e6, -0.001), safe=(5e5, 0))
    assert rl.solve_constrained(task, "x", {"y": 0}).policy == {"here": "safe"}
    assert rl.solve_lexicographic(task, ["y", "x"])[0] == {"here": "safe"}


def test_a_huge_penalty_that_no_good_policy_pays():
    task = options(0.5, crash=(-1e9, -1e9), a=(1, 1), b=(2, 0))
    assert rl.pareto_front(task).values == pytest.approx(np.array([[2, 2], [4, 0]]))
    assert rl.minimax_regret(task).regret == pytest.approx(1)
    assert rl.interactive_value_iteration(task, lambda u, v: u[0] >= v[0]).policy["here"] == "b"


def test_a_policy_may_rest_for_ever_at_no_cost():
    task = options(wait=(0, 0), a=(-1, -2), b=(-2, -1)).replace(discount=[1, 0, 0])
    assert rl.minimax_regret(task).policy == rl.solve_lexicographic(task)[0] == {"here": "wait"}
    world = rl.Dynamics([("s", "a", "end", 1), ("s", "b", "end", 1), ("end", "stay", "end", 1)], {"s": 1})
    task = rl.Task(world, objectives={"x": [1, 0, 0], "y": [0, 1, 0]}, discount=1)
    assert rl.minimax_regret(task).values == pytest.approx([0.5, 0.5])


def test_resting_only_some_of_the_time_is_refused():
    task = options(wait=(0, 0), go=(1, -1)).replace(discount=[1, 0])
    with pytest.raises(ValueError, match="only some of the time"):
        rl.solve_constrained(task, "x", {"y": -0.5})


@pytest.mark.parametrize("discount", [0.5, 0.999])
def test_later_stages_break_ties_as_brute_force_does(discount):
    for seed in range(25):
        task = random_task(seed, 3, 3)
        rewards = np.random.default_rng(seed).integers(0, 2, (3, 9))[:, task.world.choice]
        task = task.replace(objectives=dict(zip("xyz", rewards, strict=True)), discount=discount)
        points = every_point(task)
        assert rl.solve_lexicographic(task)[1] == pytest.approx(max(map(tuple, points.round(6))), abs=1e-5)
        best = rl.minimax_regret(task)
        assert best.regret <= (points.max(axis=0) - points).max(axis=1).min() + 1e-6
        assert not ((points > best.values - 1e-9).all(axis=1) & (points > best.values + 1e-5).any(axis=1)).any()


@pytest.mark.parametrize("order", list(permutations(["wait", "half", "work"])))
def test_a_stationary_plan_is_found_when_it_ties_with_resting(order):
    paid = {"wait": (0, 0), "half": (1, -1), "work": (2, -2)}
    task = options(**{a: paid[a] for a in order}).replace(discount=lambda s, a, _: a == "wait")
    assert rl.solve_constrained(task, "x", {"y": -1}).values == pytest.approx({"x": 1, "y": -1})


def test_a_plan_rests_where_it_clashes_with_nothing():
    rows = [("s", "wait", "s", 1), ("s", "quit", "z", 1), ("s", "go", "z", 1), ("z", "stay", "z", 1)]
    task = rl.Task(rl.Dynamics(rows, {"s": 1}), objectives={"x": [0, 0, 1, 0], "y": [0, 0, -1, 0]}, discount=1)
    assert rl.solve_constrained(task, "x", {"y": -0.5}).values == {"x": 0.5, "y": -0.5}
    assert rl.minimax_regret(task).values == pytest.approx([0.5, -0.5])


def test_a_floor_at_the_ideal_can_be_met():
    ends = [(0, 0, 1), (0, 0, 1), (0, 1, 0), (0, 1, 1), (1, 0, 1), (1, 0, 0), (1, 1, 0), (1, 1, 1)]
    objectives = {"x": np.array([1, 2, -1, 1, 0, 0, -1, -1]) * 1e6, "y": [0, -1, -1, 1, 2, 0, 0, 2]}
    task = rl.Task(rl.Dynamics([(*row, 0.5) for row in ends], {0: 1}), objectives=objectives, discount=0.999)
    best = rl.solve_constrained(task, "x", {"y": rl.ideal_point(task)[1]})
    assert best.values["y"] == pytest.approx(every_point(task)[:, 1].max())


def test_a_policy_that_loses_without_bound_sets_no_ideal():
    task = options(idle=(0, -1), go=(-5, 0)).replace(discount=[1, 0])
    assert rl.ideal_point(task) == pytest.approx([-5, 0])
