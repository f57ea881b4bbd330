"""Each world against published or independently computed values."""

import pickle
from decimal import Decimal
from fractions import Fraction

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


def numbers_in(made):
    task = getattr(made, "task", made)
    rewards = task.objectives.values() if task.objectives else [task.reward]
    columns = [column.tolist() for column in (task.world.probability, task.discount, *rewards)]
    return columns, getattr(made, "behaviour", None)


WITH_A_NUMBER = {
    "alternation": rl.worlds.alternation,
    "baird": rl.worlds.baird,
    "deep_sea_treasure": lambda x: rl.worlds.deep_sea_treasure(discount=x),
    "large_taxi": lambda x: rl.worlds.large_taxi(x, x),
    "maze": lambda x: rl.worlds.maze("S.G", {"G": x}, x, x, x),
    "one_choice": lambda x: rl.worlds.one_choice({"a": [x, 1]}, discount=x),
    "one_choice with objectives": lambda x: rl.worlds.one_choice({"a": [(x, 1)]}, ["x", "y"]),
    "ratings": rl.worlds.ratings,
    "stay_or_go": rl.worlds.stay_or_go,
    "streams": lambda x: rl.worlds.streams({"a": ([x], [1, x])}, x),
    "taxi": lambda x: rl.worlds.taxi(x, dropoff_discount=x, risk=x),
    "taxi_objectives": lambda x: rl.worlds.taxi_objectives(x, x),
    "theta_to_two_theta": lambda x: rl.worlds.theta_to_two_theta(x, x),
    "two_states": rl.worlds.two_states,
}


@pytest.mark.parametrize("name", WITH_A_NUMBER)
def test_a_number_may_be_text_a_fraction_or_a_decimal(name):
    make = WITH_A_NUMBER[name]
    expected = numbers_in(make(0.25))
    assert expected != numbers_in(make(0.5))
    for quarter in ("1/4", Fraction(1, 4), Decimal("0.25")):
        assert numbers_in(make(quarter)) == expected


WITHOUT_ARGUMENTS = ["coin_then_choice", "four_rooms", "gridworld", "random_walk", "three_ranks", "two_turns"]


@pytest.mark.parametrize("name", [*WITH_A_NUMBER, *WITHOUT_ARGUMENTS])
def test_a_task_survives_pickling(name):
    made = WITH_A_NUMBER[name](0.25) if name in WITH_A_NUMBER else getattr(rl.worlds, name)()
    copy = pickle.loads(pickle.dumps(made))
    assert numbers_in(copy) == numbers_in(made)
    assert rl.worlds.layout_of(getattr(copy, "task", copy).world) == rl.worlds.layout_of(
        getattr(made, "task", made).world
    )


def test_options_machines_and_problems_survive_pickling():
    made = rl.worlds.hallway_options(), rl.worlds.take_turns(), rl.worlds.allais_problems(), rl.worlds.driver()
    options, machine, problems, driver = pickle.loads(pickle.dumps(made))
    option = options["north-west", "north"]
    assert (option.policy[3, 5], option.termination((3, 5)), option.termination((3, 6))) == ("east", False, True)
    assert machine.step("tourist", ("airport", "tourist"), "drop off", ("rank", "empty")) == ("commuter", 10)
    assert problems[3].risky[(4000,)] == Fraction(4, 5)
    assert driver("drive fare") == 8


@pytest.mark.parametrize(
    ("name", "verdict"),
    [
        ("Markov", 1),  # (−6 + 9)/4 + 10 · 3/4 against 8
        ("twice shy", 1),
        ("hyperbolic", 1),
        ("lexicographic", -1),
        ("Pareto", -1),
        ("cyclic", -1),
        ("Allais-like", -1),
        ("mean–variance", -1),
        ("constrained", -1),
    ],
)
def test_a_preference_survives_pickling(name, verdict):
    preference = pickle.loads(pickle.dumps(rl.gallery.everything()[name]))
    assert preference.compare(rl.lottery("1/4 dent fare + 3/4 fare"), rl.lottery("drive fare")) == verdict


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: rl.worlds.taxi(risk=2), "The risk is 2"),
        (lambda: rl.worlds.theta_to_two_theta(right=-1), "going right is -1"),
        (lambda: rl.worlds.random_walk(0), "at least 1"),
        (lambda: rl.worlds.one_choice({"a": [(1, 2, 3)]}, ["x", "y"]), "one number for each"),
        (lambda: rl.worlds.streams({"a": ([1], [])}), "nothing to repeat"),
        (lambda: rl.gallery.hyperbolic("much"), "κ is 'much'"),
    ],
)
def test_a_bad_argument_is_named(make, message):
    with pytest.raises(ValueError, match=message):
        make()
