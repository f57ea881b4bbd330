from decimal import Decimal
from fractions import Fraction
from types import SimpleNamespace

import gymnasium as gym
import mo_gymnasium as mo_gym
import numpy as np
import pytest

import rewardlab as rl

pytestmark = pytest.mark.filterwarnings("ignore:.*precision lowered")


@pytest.mark.parametrize(
    ("name", "options", "values"),
    [
        ("FrozenLake-v1", {}, (0.542025932, 14 / 17)),
        ("FrozenLake-v1", {"map_name": "8x8"}, (0.414640362, 1)),
        ("CliffWalking-v1", {}, (-12.2478977, -13)),
        ("CliffWalking-v1", {"is_slippery": True}, (-46.352672182, -64.70917591)),
        ("Taxi-v4", {}, (6.327464315, 7.93)),
    ],
)
def test_optimal_values(name, options, values):
    for discount, value in zip((0.99, 1), values, strict=True):
        task = rl.from_gymnasium(gym.make(name, **options), discount)
        best = rl.solve(task)
        assert (best.start_value, rl.evaluate(task, best.policy).start_value) == pytest.approx((value, value), abs=1e-7)


def test_our_policy_gets_the_predicted_value_in_the_real_environment():
    env = gym.make("FrozenLake-v1").unwrapped
    best, returns = rl.solve(rl.from_gymnasium(env, 0.99)), []
    for seed in range(2000):
        (state, _), total, weight, done = env.reset(seed=seed), 0, 1, False
        while not done:
            state, reward, done, *_ = env.step(best.policy[state])
            total, weight = total + weight * reward, weight * 0.99
        returns.append(total)
    assert abs(np.mean(returns) - best.start_value) < 3 * np.std(returns) / 2000**0.5


def test_wrappers():
    doubled = gym.wrappers.RecordEpisodeStatistics(
        gym.wrappers.TransformReward(gym.make("CliffWalking-v1"), lambda r: 2 * r)
    )
    assert rl.solve(rl.from_gymnasium(doubled, 1)).start_value == pytest.approx(-26)
    with pytest.raises(ValueError, match="NormalizeReward may change"):
        rl.from_gymnasium(gym.wrappers.NormalizeReward(doubled))
    with pytest.raises(ValueError, match="CartPoleEnv publishes no transition table"):
        rl.from_gymnasium(gym.make("CartPole-v1"))


def published(env, discount):
    points = np.array(env.unwrapped.pareto_front(discount), dtype=float)
    return points[np.lexsort(points.round(6).T[::-1])]


@pytest.mark.parametrize(("kind", "states"), [("", 62), ("-concave", 62), ("-mirrored", 112)])
@pytest.mark.parametrize("discount", [1, 0.99])
def test_deep_sea_treasure_matches_its_own_front(kind, states, discount):
    env = mo_gym.make(f"deep-sea-treasure{kind}-v0")
    task = rl.from_gymnasium(env, discount)
    assert len(task.states) == states
    assert rl.pareto_front(task, "deterministic").values == pytest.approx(published(env, discount), rel=1e-6)


@pytest.mark.parametrize(("kind", "discount", "size"), [("", 0.95, 6), ("", 0.9, 3), ("-concave", 0.9, 9)])
def test_the_published_treasure_list_keeps_dominated_points(kind, discount, size):
    env = mo_gym.make(f"deep-sea-treasure{kind}-v0")
    listed, front = published(env, discount), rl.pareto_front(rl.from_gymnasium(env, discount), "deterministic")
    assert (len(listed), len(front)) == (10, size)
    assert front.values == pytest.approx(listed[rl.pareto_optimal(listed)], rel=1e-6)


@pytest.mark.parametrize("depth", [5, 7])
def test_every_fruit_is_a_vertex(depth):
    env = mo_gym.make("fruit-tree-v0", depth=depth)
    assert rl.pareto_front(rl.from_gymnasium(env, 0.99)).values == pytest.approx(published(env, 0.99), abs=1e-5)


def test_resource_gathering():
    env = mo_gym.make("resource-gathering-v0")
    fronts = {discount: rl.pareto_front(rl.from_gymnasium(env, discount)).values for discount in (1, 0.99, 0.95, 0.9)}
    assert len(rl.from_gymnasium(env).states) == 93
    assert fronts[1] == pytest.approx(np.array([[0, 1, 1]]))
    assert fronts[0.99] == pytest.approx(
        np.array([[0, 0, 0.913517], [0, 0.842943, 0.842943], [0, 0.895338, 0]]), abs=1e-6
    )
    assert len(fronts[0.95]) == 4
    assert fronts[0.9] == pytest.approx(published(env, 0.9), abs=1e-6)
    # Waiting one step before the risky route gives a fifth point, but a stationary policy cannot wait just once.
    assert rl.pareto_front(rl.from_gymnasium(env, 0.95), "deterministic").values == pytest.approx(fronts[0.95])
    assert len(rl.pareto_optimal([*fronts[0.95], 0.95 * fronts[0.95][0]])) == 5


def test_tables_as_lists_and_with_tuples_for_states():
    listed = SimpleNamespace(P=[[[(1, 1, 0, False)]], [[(1, 1, 4, True)]]], initial_state_distrib=[1, 0])
    tupled = SimpleNamespace(P={(0, 0): {0: [(1, (0, 1), 0, False)]}, (0, 1): {0: [(1, (0, 1), 4, True)]}})
    for task in (rl.from_gymnasium(listed, 0.5), rl.from_gymnasium(tupled, 0.5, {(0, 0): 1})):
        assert rl.solve(task).start_value == pytest.approx(2)


@pytest.mark.parametrize("half", ["1/2", Fraction(1, 2), Decimal("0.5")])
def test_numbers_in_any_form(half):
    lake = rl.from_gymnasium(gym.make("FrozenLake-v1", is_slippery=False), half, start={13: half, 14: half})
    assert rl.solve(lake).start_value == pytest.approx(0.75)


def test_a_start_is_a_mapping():
    with pytest.raises(TypeError, match=r"write start=\{0: 1\}"):
        rl.from_gymnasium(gym.make("FrozenLake-v1"), start=0)
