"""The methods that only larger inputs reach, against every pair, every policy or SciPy's linear programme."""

from fractions import Fraction

import gymnasium as gym
import numpy as np
import pytest

import rewardlab as rl
from rewardlab.objectives import deterministic_front, dominance, mixed_front
from rewardlab.objectives.margins import pareto_winner
from tests.benchmarks.models import model
from tests.benchmarks.programmes import Peer, contests
from tests.strategies import every_point, random_objectives


@pytest.fixture
def always_dividing(monkeypatch):
    monkeypatch.setattr(dominance, "FEW_POINTS", 3)
    monkeypatch.setattr(dominance, "PAIRS_FOR_EACH_VECTOR", 1)


@pytest.mark.usefixtures("always_dividing")
@pytest.mark.parametrize("objectives", [1, 2, 3, 5])
@pytest.mark.parametrize("total", [4, 100])
def test_dividing_agrees_with_comparing_every_pair(objectives, total):
    rng = np.random.default_rng(objectives)
    points = (total * rng.dirichlet(np.ones(objectives), 60)).round() + rng.integers(2, size=(60, objectives))
    weights = rng.integers(9, size=60)
    is_above = (points[:, None] >= points).all(axis=2)
    assert dominance.weight_above(points, points, weights).tolist() == (weights @ is_above).tolist()

    is_dominated = (is_above & ~is_above.T).any(axis=0)
    is_a_repeat = np.triu(is_above & is_above.T, 1).any(axis=0)
    assert rl.pareto_optimal(points).tolist() == np.flatnonzero(~is_dominated & ~is_a_repeat).tolist()


@pytest.mark.usefixtures("always_dividing")
@pytest.mark.parametrize("objectives", [1, 2, 3])
def test_margins_by_sorting_are_those_of_every_duel(objectives):
    rng = np.random.default_rng(objectives)
    values = [-(10**400), 0, 0.5, Fraction(1, 2), 1, 1 + Fraction(1, 10**30), 10**400]
    lotteries = {}
    for name in "abc":
        outcomes = {tuple(values[i] for i in rng.integers(len(values), size=objectives)) for _ in range(12)}
        lotteries[name] = dict.fromkeys(outcomes, Fraction(1, len(outcomes)))
    expected = [
        [sum(p * q * pareto_winner(x, y) for x, p in a.items() for y, q in b.items()) for b in lotteries.values()]
        for a in lotteries.values()
    ]
    assert rl.Duels(lotteries).margins == expected
    assert rl.Duels(lotteries, lambda x, y: np.int64(pareto_winner(x, y))).margins == expected


def test_only_a_rule_of_ones_own_has_a_limit_on_pairs():
    lotteries = {name: dict.fromkeys(range(low, low + 1500), Fraction(1, 1500)) for name, low in [("a", 1), ("b", 0)]}
    assert rl.Duels(lotteries).margins[0][1] == Fraction(1500 + 1499, 1500**2)
    with pytest.raises(ValueError, match="2,250,000 pairs"):
        rl.Duels(lotteries, lambda x, y: 0)


@pytest.mark.parametrize(
    ("shape", "discount"), [("random", 0.95), ("random", 1), ("random", "mixed"), ("grid", 0.999), ("chain", 1)]
)
def test_programmes_agree_with_highs(shape, discount):
    task = model(80, shape, discount, objectives=3)
    for ours, ask in contests(task).values():
        assert ours() == pytest.approx(ask(Peer(task, "highs", limit=60)), rel=1e-6)


@pytest.mark.parametrize(("objectives", "discount"), [(2, 0.9), (3, None)])
def test_a_search_in_wide_batches_finds_every_point(monkeypatch, objectives, discount):
    monkeypatch.setattr(deterministic_front, "NODES_TO_WIDEN", 1)
    task = random_objectives(0, objectives, discount, states=5)
    points = every_point(task)
    expected = np.unique(points[rl.pareto_optimal(points)], axis=0)
    assert rl.pareto_front(task, "deterministic").values == pytest.approx(expected)


def test_the_lake_has_a_deterministic_front():
    lake = rl.from_gymnasium(gym.make("FrozenLake-v1"), 0.99)
    task = lake.replace(objectives={"goal": lake.reward, "not down": -1.0 * (lake.world.action == 1)})
    assert rl.pareto_front(task, "deterministic").values[-1, 0] == pytest.approx(rl.solve(lake).start_value)


def test_a_hopeless_search_is_refused_before_it_begins(monkeypatch):
    monkeypatch.delattr(deterministic_front, "mixed_vertices")
    with pytest.raises(ValueError, match="more than 60,000 partial policies"):
        rl.pareto_front(model(100, "random", 0.95, objectives=2), "deterministic")


def test_a_sample_of_weights_refuses_only_a_front_that_is_too_large(monkeypatch):
    """The points lie on a circle, so all are vertices."""
    monkeypatch.setattr(mixed_front, "MANY_STATES", 0)
    monkeypatch.setattr(mixed_front, "MAX_POINTS", 20)

    def arc(count):
        angles = np.linspace(0.05, 1.5, count)
        return rl.worlds.one_choice({str(angle): [(np.cos(angle), np.sin(angle))] for angle in angles}, ["x", "y"])

    assert len(rl.pareto_front(arc(20))) == 20
    monkeypatch.delattr(mixed_front, "corner_weights")
    with pytest.raises(ValueError, match="more than 20 vertices"):
        rl.pareto_front(arc(100))
