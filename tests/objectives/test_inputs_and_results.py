"""The forms in which numbers and policies come in, and in which results go out."""

import pickle
from decimal import Decimal
from fractions import Fraction
from itertools import permutations

import numpy as np
import pytest

import rewardlab as rl
from rewardlab.worlds import one_choice

TASK = one_choice({"A": [(10, 1)], "B": [(9, 5)], "C": [(1, 10)]}, ["x", "y"])


def by_total(u, v):
    return u.sum() >= v.sum()


@pytest.mark.parametrize("quarter", ["1/4", "25%", Fraction(1, 4), Decimal("0.25")])
def test_a_number_may_be_text_a_fraction_or_a_decimal(quarter):
    points = [[quarter, 1], [0.24, 1], [0.26, 0]]
    assert rl.pareto_optimal(points).tolist() == [0, 2]
    assert rl.lorenz_optimal(points).tolist() == [0]
    assert rl.lexicographic_best(points[:2]) == 0
    assert rl.epsilon_cover(points, quarter).tolist() == [0]
    assert rl.pareto_front(TASK).cover(quarter).values.tolist() == [[1, 10], [9, 5]]
    close = one_choice({"A": [(10, 10)], "B": [(11, 11)]}, ["x", "y"])
    assert rl.interactive_value_iteration(close, by_total, tolerance=quarter).policy == {"here": "A"}
    assert rl.scalarise(TASK, {"here": "A"}, lambda vector: quarter, 1) == (Fraction(1, 4),) * 3

    contest = rl.Duels({"sure": {quarter: 1}, "gamble": {0: quarter, "1/3": "3/4"}})
    assert contest.margins[0][1] == Fraction(-1, 2)
    assert contest.against([quarter, "3/4"]) == {"sure": Fraction(3, 8), "gamble": Fraction(-1, 8)}


def test_a_policy_may_be_an_array_or_a_mixture():
    forms = {
        "positions": np.array([1]),
        "table": [["1/2", 0, "1/2"]],
        "mixture": [("1/2", np.array([0])), ("1/2", {"here": "C"})],
    }
    assert [rl.scalarise(TASK, policy, min, 1) for policy in forms.values()] == [(5, 5, 5), (1, 1, 5.5), (1, 1, 5.5)]
    assert rl.duels(TASK, forms, 1, scalariser=min).margins == [[0, 1, 1], [-1, 0, 0], [-1, 0, 0]]


def test_a_lexicographic_result_has_names_and_unpacks():
    found = rl.solve_lexicographic(TASK, ["y", "x"])
    policy, values = found
    assert isinstance(found, rl.Lexicographic)
    assert found.policy == policy == {"here": "C"}
    assert found.values.tolist() == values.tolist() == [1, 10]


def test_results_survive_pickling():
    def copied(result):
        return pickle.loads(pickle.dumps(result))

    front = copied(rl.pareto_front(TASK))
    assert [policy["here"] for policy in front.policies] == ["C", "B", "A"]
    assert copied(rl.solve_lexicographic(TASK)).policy == {"here": "A"}
    assert copied(rl.choose_from(front, by_total)).policy == {"here": "B"}
    assert copied(rl.minimax_regret(TASK)).ideal.tolist() == [10, 10]
    assert copied(rl.scalarise(TASK, {"here": "B"}, min, 1)).per_value == 5
    contest = copied(rl.duels(TASK, {name: {"here": name} for name in "AB"}, 1, lambda vector: vector[0]))
    assert contest.condorcet_winners == ["A"]


def test_a_long_front_prints_only_its_first_points():
    task = one_choice({str(k): [(k, -k * k)] for k in range(13)}, ["x", "y"])
    assert repr(rl.pareto_front(task)).splitlines()[-2:] == ["  11.0000, −121.0000", "  …"]


@pytest.mark.parametrize("density", [0.4, 0.6])
def test_a_cycle_is_the_first_of_the_shortest(density):
    rng = np.random.default_rng(0)
    lengths = set()
    for _ in range(60):
        results = np.triu(rng.choice([-1, 1], (6, 6)) * (rng.random((6, 6)) < density), 1)
        results = (results - results.T).tolist()
        every_list = (list(order) for length in range(3, 7) for order in permutations(range(6), length))
        cycles = (order for order in every_list if all(results[order[i - 1]][j] > 0 for i, j in enumerate(order)))
        expected = next(cycles, None)
        contest = rl.Duels({i: {i: 1} for i in range(6)}, lambda x, y, results=results: results[x][y])
        assert contest.cycle == expected
        lengths.add(len(expected or []))
    assert lengths >= {0, 3, 4}


def test_a_mixture_may_be_given_by_name():
    contest = rl.Duels({"1": {0: 1}, "0": {1: 1}})
    assert contest.against({"0": 1}) == {"1": 1, "0": 0}


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: rl.pareto_optimal([1, 2]), r"not the shape \(2,\)"),
        (lambda: rl.pareto_optimal([[1, 2], [np.nan, 0]]), "Point 1 is"),
        (lambda: rl.pareto_optimal([[1, "two"]]), "'two', not a number"),
        (lambda: rl.epsilon_cover([[1, 0]], "-1/10"), "ε is -1/10"),
        (lambda: rl.epsilon_cover([[1, 0]], np.inf), "ε is inf"),
        (lambda: rl.interactive_value_iteration(TASK, by_total, tolerance=-1), "tolerance is -1"),
        (lambda: rl.interactive_value_iteration(TASK, lambda u, v: 1), "not True or False"),
        (lambda: rl.Duels({}), "at least one policy"),
        (lambda: rl.Duels({"a": {0: 0.5}}), "of 'a' sum to 0.5"),
        (lambda: rl.Duels({"a": {0: 1}}).against([0.5, 0.5]), "not 2 weights"),
        (lambda: rl.Duels({"a": {0: 1}}).against({"b": 1}), "no policy 'b'"),
        (lambda: rl.ordered_histories(one_choice({"a": [0, 1]}), [[("here", "a", "here")]] * 2), "a single reward"),
        (lambda: rl.ordered_histories(one_choice({"a": [0]}), []), "as many histories, not 0"),
    ],
)
def test_bad_input_is_named(call, message):
    with pytest.raises(ValueError, match=message):
        call()
