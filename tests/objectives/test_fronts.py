import gymnasium as gym
import numpy as np
import pytest
from scipy.optimize import LinearConstraint, linprog, milp

import rewardlab as rl
from tests.strategies import every_point, random_objectives


def undominated(points):
    points = np.unique(points.round(9), axis=0)
    return points[[not ((points >= p - 1e-9).all(axis=1) & (points > p + 1e-9).any(axis=1)).any() for p in points]]


def vertices(points):
    """The undominated points that no mixture of the others matches."""
    front = undominated(points)

    def matched(i):
        others = np.delete(front, i, axis=0)
        return len(others) and linprog(np.zeros(len(others)), -others.T, -front[i], [np.ones(len(others))], [1]).success

    return front[[not matched(i) for i in range(len(front))]]


@pytest.mark.parametrize("discount", [0.5, 0.99, None])
@pytest.mark.parametrize(("objectives", "seed"), [(2, 0), (2, 1), (2, 2), (3, 3), (3, 4), (4, 5), (6, 6)])
def test_both_fronts_against_every_policy(objectives, seed, discount):
    task = random_objectives(seed, objectives, discount)
    points = every_point(task)
    for kind, expected in [("mixed", vertices(points)), ("deterministic", undominated(points))]:
        front = rl.pareto_front(task, kind)
        assert front.values == pytest.approx(expected, abs=1e-7)
        assert np.array([rl.objective_values(task, policy) for policy in front.policies]) == pytest.approx(front.values)


@pytest.mark.parametrize("seed", range(8))
def test_lexicographic_planning_against_every_policy(seed):
    """The first two objectives only punish some actions, so that many policies tie and later stages have work to do."""
    task = random_objectives(seed, 3, None, actions=4)
    world = task.world
    kind = (world.state + world.action) % 4
    task = task.replace(objectives=task.objectives | {"o0": -1.0 * (kind == 0), "o1": -1.0 * (kind == 1)})
    points = every_point(task)
    expected = max(map(tuple, points.round(9)))
    assert len({point[2] for point in points.round(9) if tuple(point[:2]) == expected[:2]}) > 1
    assert rl.solve_lexicographic(task)[1] == pytest.approx(expected, abs=1e-6)
    assert points[rl.lexicographic_best(points)] == pytest.approx(expected)


def test_deep_sea_treasure():
    steps = np.array([1, 3, 5, 7, 8, 9, 13, 14, 17, 19])
    expected = np.column_stack([[1, 2, 3, 5, 8, 16, 24, 50, 74, 124], -steps])
    assert rl.pareto_front(rl.worlds.deep_sea_treasure(), "deterministic").values == pytest.approx(expected)
    assert rl.pareto_front(rl.worlds.deep_sea_treasure()).values == pytest.approx(expected[[0, -1]])
    assert len(rl.pareto_front(rl.worlds.deep_sea_treasure("convex"))) == 9


@pytest.mark.parametrize("epsilon", [0, 0.05, 0.3])
@pytest.mark.parametrize("objectives", [2, 4])
def test_a_cover_covers_with_few_points(objectives, epsilon):
    rng = np.random.default_rng(0)
    points = rng.dirichlet(np.full(objectives, 10), 100) * rng.uniform(0.9, 1, (100, 1))
    covers = ((1 + epsilon) * points[:, None] >= points).all(axis=2)
    chosen = rl.epsilon_cover(points, epsilon)
    assert covers[chosen].any(axis=0).all()

    fewest = round(milp(np.ones(100), constraints=LinearConstraint(covers.T, lb=1), integrality=1).fun)
    if objectives == 2 or epsilon == 0:
        assert len(chosen) == fewest < len(points)
    else:  # the search is greedy, and promises no more than few
        assert len(chosen) <= 1.25 * fewest < len(undominated(points))


def test_limits_and_bad_input(monkeypatch):
    with pytest.raises(ValueError, match="two to six"):
        rl.pareto_front(random_objectives(0, 7, 0.5))
    with pytest.raises(ValueError, match="has one reward"):
        rl.pareto_front(rl.worlds.taxi())
    monkeypatch.setattr("rewardlab.objectives.deterministic_front.MAX_NODES", 5)
    with pytest.raises(ValueError, match="more than 5 partial policies"):
        rl.pareto_front(rl.worlds.deep_sea_treasure(), "deterministic")


def test_a_start_that_is_spread_over_states():
    world = rl.Dynamics([(s, a, s, 1) for s in "AB" for a in "xy"], {"A": 0.5, "B": 0.5})
    task = rl.Task(world, objectives={"pay": [10, 0, 1, 0], "rest": [0, 1, 0, 10]}, discount=0)
    assert rl.pareto_front(task).values.tolist() == [[0, 5.5], [5, 5], [5.5, 0]]


def test_no_weights_find_a_better_policy_for_gymnasiums_taxi_than_its_front_has():
    taxi = rl.from_gymnasium(gym.make("Taxi-v4"), 0.9)
    task = taxi.replace(objectives={"reward": taxi.reward, "north": lambda s, a, _: -(a == 1)})
    front = rl.pareto_front(task)
    for w in np.linspace(0, 1, 21):
        assert (front.values @ [w, 1 - w]).max() == pytest.approx(rl.solve(task.weighted([w, 1 - w])).start_value)


@pytest.mark.parametrize("kind", ["mixed", "deterministic"])
@pytest.mark.parametrize(
    "points",
    [
        [(-1e15, 5), (0, 2.5), (1, 2), (2, 1)],
        [(1e9, 2.5), (1e9 + 1, 2), (1e9 + 2, 1)],
        [(0, 2.5), (1, 2), (2, 1), (1e12, -5e12)],
        [(-1e15, 5, 0), (0, 2.5, 0), (0, 0, 1e-9), (1, 2, 0), (2, 1, 0)],
    ],
)
def test_detail_survives_beside_huge_values(points, kind):
    task = rl.worlds.one_choice({str(point): [point] for point in points}, "xyz"[: len(points[0])])
    assert list(map(tuple, rl.pareto_front(task, kind).values)) == sorted(points)


def test_rounding_in_a_constant_objective_does_not_change_a_cover():
    rng = np.random.default_rng(0)
    points = np.column_stack([np.full(40, 10.0), rng.dirichlet(np.ones(3), 40)])
    rounded = points + [1e-14, 0, 0, 0] * rng.normal(size=(40, 1))
    assert rl.epsilon_cover(rounded, 0.3).tolist() == rl.epsilon_cover(points, 0.3).tolist()
