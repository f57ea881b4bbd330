"""Floats get the verdicts that exact arithmetic would give, at any scale."""

import math
import random
from fractions import Fraction
from functools import cache
from itertools import cycle

import numpy as np
import pytest

import rewardlab as rl
from rewardlab.worlds import one_choice

SCALES = [1e-30, 1e-6, 1, 1e9, 1e30]


def random_goal(seed):
    """Rewards that may tie, cancel or be 0, and discounts that may be 0 or 1."""
    rng = random.Random(seed)
    scale = SCALES[seed % len(SCALES)]
    reward = {t: scale * rng.choice([0.1, 0.2, -0.3, 0.0, rng.uniform(-1, 1), rng.uniform(-1, 1)]) for t in "abc"}
    reward["a"] = reward["a"] or scale
    same = rng.choice([1.0, 1.0, 0.9, rng.random(), None, None])
    discount = {t: same or rng.choice([0.0, 1.0, 0.9, rng.random()]) for t in "abc"}

    @cache
    def value(history):
        total, weight = 0.0, 1.0
        for t in history:
            total, weight = total + weight * reward[t], weight * discount[t]
        return total

    return reward, discount, value


def bare(value, tolerance=0, kind=float):
    def compare(a, b):
        first, second = (sum(kind(p) * kind(value(history)) for history, p in c.items()) for c in (a, b))
        return 0 if abs(first - second) <= tolerance else 1 if first > second else -1

    return compare


def half_exact(value):
    u = cache(rl.ExpectedUtility(value))
    return lambda a, b: (u(a) > u(b)) - (u(a) < u(b))


def scored(value):
    return rl.Utility(lambda a: sum(float(p) * value(history) for history, p in a.items())).compare


WAYS = {"expected": lambda value: rl.ExpectedUtility(value).compare, "scored": scored, "bare": bare, "half": half_exact}


def with_status(report, status):
    return {axiom for axiom, finding in report.items() if finding.status == status}


def test_the_discounted_sum_of_floats():
    u = rl.ExpectedUtility(lambda h: sum(0.9**i * (t == "fare") for i, t in enumerate(h)))
    report = rl.check_axioms(u.compare, ["fare", "wait"])
    assert (with_status(report, "violated"), with_status(report, "inconclusive")) == ({"additivity"}, set())


@pytest.mark.parametrize(("seed", "way"), list(zip(range(20), cycle(WAYS))))
def test_a_markov_utility_in_floats_breaks_only_what_the_theorems_say(seed, way):
    """Each way meets each scale once, and each time with another goal."""
    _, discount, value = random_goal(seed)
    report = rl.check_axioms(WAYS[way](value), ["a", "b", "c"], effort=30)
    broken = {"memorylessness": 0 in discount.values(), "additivity": set(discount.values()) != {1}}
    assert with_status(report, "violated") == {axiom for axiom in broken if broken[axiom]}
    doubtful = with_status(report, "inconclusive")
    assert not doubtful or way != "expected"
    assert all("rounding" in report[axiom].witness.reason for axiom in doubtful - {"continuity"})


@pytest.mark.parametrize("options", [{"tolerance": 1e-9}, {"tolerance": 1e-6}, {"kind": np.float32}])
def test_a_coarse_function_is_not_accused(options):
    compare = bare(lambda h: sum(0.83**i * {"a": 0.7, "b": -0.2}[t] for i, t in enumerate(h)), **options)
    assert with_status(rl.check_axioms(compare, ["a", "b"]), "violated") == {"additivity"}


@pytest.mark.parametrize("way", WAYS)
@pytest.mark.parametrize(("scale", "offset"), [*((scale, 0) for scale in SCALES), (1, 1e6), (1, 1e9)])
def test_a_real_violation_is_found_at_any_scale(scale, offset, way):
    def hyperbolic(history):
        return offset + scale * sum((t == "fare") / (1 + 0.1 * i) for i, t in enumerate(history))

    [finding] = rl.check_axioms(WAYS[way](hyperbolic), ["fare", "wait"], axioms="temporal_indifference").values()
    assert finding.status == "violated"


def test_a_preference_that_jumps_is_not_taken_for_rounding():
    worst_case = rl.Utility(lambda a: min(sum({"a": 10, "b": -1, "c": -7}[t] for t in history) for history in a))
    assert rl.check_axioms(worst_case.compare, ["a", "b", "c"])["independence"].status == "violated"


@pytest.mark.parametrize("gamma", [0.9, 1])
@pytest.mark.parametrize(
    "blur", [lambda x: float(np.float32(x)), lambda x: (1e6 + x) - 1e6, lambda x: math.log(math.exp(x / 1000))]
)
def test_precision_that_was_lost_inside_the_function(blur, gamma):
    pay = {"a": 1, "b": -0.1, "c": -0.7}
    u = rl.ExpectedUtility(lambda history: blur(sum(gamma**i * pay[t] for i, t in enumerate(history))))
    assert with_status(rl.check_axioms(u.compare, pay, effort=50), "violated") <= (
        {"additivity"} if gamma < 1 else set()
    )
    assert list(rl.elicit(u.compare, pay).discount.values()) == pytest.approx([gamma] * 3, abs=1e-3)


@pytest.mark.parametrize("slope", [1 + 1e-9, 1 + Fraction(1, 10**40)])
def test_a_tiny_violation_is_found_where_the_numbers_can_hold_it(slope):
    u = rl.ExpectedUtility(lambda history: sum(slope**n for n in range(len(history))))
    assert rl.check_axioms(u.compare, ["t"], effort=30)["temporal_indifference"].status == "violated"


@pytest.mark.parametrize("way", WAYS)
def test_every_float_utility_is_elicited(way):
    for seed in range(list(WAYS).index(way), 160, len(WAYS)):
        reward, discount, value = random_goal(seed)
        found = rl.elicit(WAYS[way](value), list(reward))
        unit = max(0, *reward.values()) - min(0, *reward.values())
        for t in reward:
            assert found.reward[t] == pytest.approx(reward[t] / unit, abs=1e-3)
            assert found.discount[t] == pytest.approx(discount[t], abs=1e-3)
            assert np.sign(found.reward[t]) == np.sign(reward[t])
            assert (found.discount[t] in (0, 1)) == (discount[t] in (0, 1))


def test_a_reward_far_smaller_than_the_others_keeps_its_sign():
    reward = {"tiny": math.pi * 1e-20, "good": 1.0, "bad": -1.0}
    u = rl.ExpectedUtility(lambda history: sum(reward[t] for t in history))
    assert rl.elicit(u.compare, reward).reward["tiny"] > 0


def test_probabilities_need_only_sum_to_one_up_to_rounding():
    assert rl.Lottery({("a",): 0.95, ("b",): 1 - 0.95}) == rl.lottery("0.95 a + 0.05 b")
    assert rl.Lottery({("a",): 0.9, ("b",): 0.1, ("c",): 1 - 0.9 - 0.1}) == rl.lottery("0.9 a + 0.1 b")
    assert rl.Lottery({("a",): 1e-20, ("b",): 1 - 1e-20})["a",] == Fraction(1, 10**20)
    for kind in (np.float64, np.float32):
        for chances in np.random.default_rng(0).dirichlet(np.ones(30), 20).astype(kind):
            assert sum(rl.Lottery({(i,): p for i, p in enumerate(chances)}).values()) == 1
    for chances in ([0.5, 0.500001], [Fraction(1, 2), Fraction(1, 2) + Fraction(1, 10**20)]):
        with pytest.raises(ValueError, match="not 1"):
            rl.Lottery({(i,): p for i, p in enumerate(chances)})
    world = rl.Dynamics([(0, "a", 0, p) for p in (0.9, 0.1, 1 - 0.9 - 0.1)], {0: 0.1 + 0.2 + 0.7})
    assert rl.solve(rl.Task(world, reward=1, discount=1 - 0.9 - 0.1)).start_value == 1


def test_computed_floats_tie_where_exact_ones_would_and_fractions_stay_exact():
    u, win, nothing = rl.MarkovUtility({"wait": 0, "win": 1}, 0.9), rl.sure("win"), rl.sure()
    late = win.after(*["wait"] * 40)
    assert [u.compare(late, rl.mix(p, win, nothing)) for p in (0.9**40, 0.9**40 * (1 + 1e-12))] == [0, -1]
    assert u.compare(late, rl.mix(Fraction(9, 10) ** 40 + Fraction(1, 10**50), win, nothing)) == -1
    root = rl.MarkovUtility({"wait": 0, "win": 1}, 0.5**0.5)
    assert root.compare("wait wait win", "1/2 win + 1/2 ()") == 0
    floats = rl.ExpectedUtility(lambda h: sum(0.9**i * (t == "win") for i, t in enumerate(h)))
    assert floats.compare(win.after(*["wait"] * 500), nothing) == 1


@pytest.mark.parametrize("scale", SCALES)
@pytest.mark.parametrize(
    ("first", "second", "weights"),
    [((3, 0), (0, 1), (0.1, 0.3)), ((3, 1), (0, 0), (0.1, -0.3)), ((7, 0), (0, 1), (math.pi / 7, math.pi))],
)
def test_a_tie_in_a_duel_is_a_tie(first, second, weights, scale):
    better = (first[0] + 1e-9, first[1])
    task = one_choice({"a": [first], "b": [second], "c": [better]}, ["x", "y"])
    policies = {name: {"here": name} for name in "abc"}

    def score(v):
        return scale * weights[0] * v[0] + scale * weights[1] * v[1]

    assert rl.duels(task, policies, 1, score).margins == [[0, 0, -1], [0, 0, -1], [1, 1, 0]]
    assert len(set(rl.scalarise(task.replace(discount=0.9), rl.uniform_policy(task.world), score, 3))) == 1


def test_returns_that_differ_by_rounding_are_one_return():
    task = rl.worlds.streams({"now": ([0.9**30], [0]), "later": ([0] * 30 + [1], [0])}, discount=0.9)
    policies = {name: {"start": name} for name in ("now", "later")}
    assert rl.duels(task, policies, 40).margins[0][1] == 0
    assert len(rl.return_distribution(task, [(0.5, policy) for policy in policies.values()], 40)) == 1


def test_one_huge_value_blurs_no_others():
    points = [(-1e15, 5), (1, 2), (2, 1), (0.1 + 0.2, 2.5), (0.3, 2.5)]
    assert rl.pareto_optimal(points).tolist() == [0, 1, 2, 3]
    assert rl.lexicographic_best(points) == 2


def test_a_rule_about_sure_things_is_not_rounding():
    def compare(a, b):
        if (len(a) == 1) != (len(b) == 1):
            return None
        x, y = (sum(float(p) * len(history) for history, p in each.items()) for each in (a, b))
        return (x > y) - (x < y)

    assert rl.check_axioms(compare, ["a", "b"], axioms="completeness")["completeness"].status == "violated"


@pytest.mark.parametrize("size", [1, 1e3, 1e6, 1e9])
def test_large_computed_floats_are_not_taken_for_exact_fractions(size):
    for x, y in np.random.default_rng(0).random((100, 2)) * size:
        assert rl.MarkovUtility({"x": x, "y": y, "sum": x + y}).compare("x y", "sum") == 0
    assert rl.exact(1_000_000 / 7) == Fraction(1_000_000, 7)
