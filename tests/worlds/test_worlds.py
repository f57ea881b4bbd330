"""Each world against published or independently computed values."""

import numpy as np
import pytest

import rewardlab as rl


def test_the_small_taxi_agrees_with_its_driver():
    trip = "0.8 drive drive drive fare + 0.2 drive drive dent drive fare"
    assert rl.evaluate(rl.worlds.taxi(), rl.worlds.taxi_policy()).start_value == pytest.approx(rl.worlds.driver()(trip))


def test_the_gridworld():
    task = rl.worlds.gridworld()
    random = rl.evaluate(task, rl.uniform_policy(task.world))
    assert random.values[:5] == pytest.approx([3.3090, 8.7893, 4.4276, 5.3224, 1.4922], abs=1e-4)
    assert rl.solve(task).values[:5] == pytest.approx([21.9775, 24.4194, 21.9775, 19.4194, 17.4775], abs=1e-4)


def test_the_walk():
    walk, k = rl.worlds.random_walk(), np.arange(1, 20)
    assert rl.evaluate(walk, {}).values == pytest.approx(k / 10 - 1, abs=1e-12)
    assert rl.stationary_distribution(walk.world, {}) == pytest.approx(np.minimum(k, 20 - k) / 100)
    assert rl.contraction(walk, {}) == pytest.approx(1)


def test_four_rooms_and_its_options():
    task, options = rl.worlds.four_rooms(), rl.worlds.hallway_options()
    north, goal = options["north-west", "north"], task.world.index((7, 9))
    assert (len(task.states), len(options)) == (104, 8)
    assert rl.solve(task).start_value == pytest.approx(0.083798, abs=1e-6)
    for discount, duration in [(1, 12.455), (0.9, 7.003)]:
        steps = rl.evaluate(rl.option_task(task.world, north, discount=discount), north.policy)
        assert steps.start_value == pytest.approx(duration, abs=1e-3)

    def sweeps(backup):
        values = np.eye(104)[goal]
        for _ in range(200):
            values = backup(values)
            values[goal] = 1
            yield values

    models = [rl.option_model(task, option) for option in options.values()]
    by_options = list(sweeps(lambda v: np.max([model.backup(v) for model in models], axis=0)))
    by_steps = list(sweeps(lambda v: rl.action_values(task, v).max(axis=1)))
    assert [np.count_nonzero(v) for v in by_options[:2] + by_steps[:4]] == [53, 104, 3, 9, 19, 29]
    assert by_options[-1][0] == pytest.approx(0.083468, abs=1e-6)


@pytest.mark.parametrize(
    ("settings", "shift"),
    [
        ({"pickup_discount": 0.1}, (7.6310, 7.0707, 5.4685)),
        ({"pickup_discount": 0}, (7.6310, 7.0707, 5.7835)),
        ({"pickup_discount": 0.3}, (7.6310, 7.0707, 5.1752)),
        ({"pickup_discount": 0, "state_based": True}, (1, 0, 29.0205)),
        ({"pickup_discount": 0.1, "discount": 0.1}, (1.0950, 0.5849, 3.0954)),
        ({"pickup_discount": 0.5, "discount": 0.5}, (2.2706, 1.7721, 3.6985)),
        ({"pickup_discount": 0.8, "discount": 0.8}, (7.5658, 7.0019, 5.2269)),
        ({"pickup_discount": 0.99}, (7.4754, 6.9261, 4.7997)),
    ],
)
def test_the_large_taxi(settings, shift):
    assert rl.worlds.taxi_shift(rl.solve(rl.worlds.large_taxi(**settings)).policy) == pytest.approx(shift, abs=1e-4)


@pytest.mark.parametrize(
    ("pickup", "factors"),
    [
        (0.99, [0.990000, 0.980198, 0.908257, 0.497487, 0.090082]),
        (0, [0.990000, 0.976731, 0.889671, 0.440810, 0.072559]),
        (0.1, [0.990000, 0.976944, 0.891142, 0.445363, 0.073884]),
    ],
)
def test_contraction_on_the_large_taxi(pickup, factors):
    task = rl.worlds.large_taxi(pickup)
    policy = rl.uniform_policy(task.world)
    assert np.count_nonzero(rl.stationary_distribution(task.world, policy)) == 1088
    assert [rl.contraction(task, policy, lam) for lam in (0, 0.5, 0.9, 0.99, 0.999)] == pytest.approx(factors, abs=1e-6)


@pytest.mark.parametrize("text", ["S.#\n..G", "\ufeff\r\n  S . #\r\n\r\n\t. . G  \r\n"])
def test_a_map_as_people_type_it(text):
    assert rl.solve(rl.worlds.maze(text, step=-1, discount=1)).start_value == -2


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("S..\n.G", "Line 2 of the map has 2 cells"),
        ("S.\n|G", "Line 2, cell 1"),
        ("S..", "no cell 'G'"),
        ("s.G", "no cell 'S'"),
        (" ", "empty"),
    ],
)
def test_a_bad_map_is_named(text, message):
    with pytest.raises(ValueError, match=message):
        rl.worlds.maze(text)
