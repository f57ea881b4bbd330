"""The floating-point counts, against exact arithmetic and finite differences."""

import random
import tracemalloc
from fractions import Fraction

import numpy as np
import pytest

import rewardlab as rl
from rewardlab.preferences.comparisons import read_comparisons
from rewardlab.preferences.counts import CountMatrix
from rewardlab.preferences.deadlines import NEVER
from rewardlab.preferences.diagnosis.search import Search
from rewardlab.preferences.utilities import discounted_counts


def random_triples(rng):
    """Histories may be empty, repeat a transition, or be on both sides."""

    def side():
        first, second = (rl.sure(*rng.choices("abcd", k=rng.choice([0, 1, 1, 2, 3, 9]))) for _ in range(2))
        return rl.mix(Fraction(rng.randint(0, 3), 3), first, second)

    return [(side(), side(), rng.choice([1, 0, -1])) for _ in range(15)]


def central_differences(function, x, step=1e-6):
    return np.column_stack([function(x + step * unit) - function(x - step * unit) for unit in np.eye(len(x))]) / (
        2 * step
    )


@pytest.mark.parametrize("seed", range(10))
def test_counts_and_gaps_agree_with_exact_arithmetic(seed):
    rng = random.Random(seed)
    triples = random_triples(rng)
    matrix = CountMatrix(read_comparisons(triples))
    names = matrix.transitions
    reward = {t: rng.randint(-9, 9) for t in names}
    for given in [0, 1, "1/3", [Fraction(rng.randint(0, 4), 4) for _ in names]]:
        u = rl.MarkovUtility(reward, dict(zip(names, given, strict=True)) if isinstance(given, list) else given)
        counts = matrix.counts(given).toarray()
        gaps = matrix.gaps(list(reward.values()), given)
        for row, gap, (left, right, answer) in zip(counts, gaps, triples, strict=True):
            sign = answer or 1
            plus, minus = discounted_counts(left, u.discount), discounted_counts(right, u.discount)
            assert row == pytest.approx([float(sign * (plus.get(t, 0) - minus.get(t, 0))) for t in names], abs=1e-13)
            assert gap == pytest.approx(float(sign * (u(left) - u(right))), abs=1e-12)


@pytest.mark.parametrize("seed", range(10))
def test_the_derivative_agrees_with_finite_differences(seed):
    rng = random.Random(seed)
    matrix = CountMatrix(read_comparisons(random_triples(rng)))
    reward = [rng.uniform(-3, 3) for _ in matrix.transitions]
    discount = np.array([rng.choice([0, 1, rng.random()]) for _ in matrix.transitions])
    expected = central_differences(lambda gamma: matrix.gaps(reward, gamma), discount)
    assert abs(expected).max() > 0.1
    assert matrix.discount_derivative(reward, discount).toarray() == pytest.approx(expected, abs=1e-7)
    expected = central_differences(lambda gamma: matrix.gaps(reward, gamma[0]), discount[:1])
    assert matrix.discount_derivative(reward, discount[0]).toarray() == pytest.approx(expected, abs=1e-7)


@pytest.mark.parametrize("constant", [False, True])
def test_the_search_has_the_true_jacobian(constant):
    search = Search(read_comparisons(random_triples(random.Random(0))), constant, NEVER)
    rng = np.random.default_rng(0)
    x = np.append(5 * rng.normal(size=4), rng.random(1 if constant else 4))
    assert 0 < np.count_nonzero(search.shortfalls(x)) < 15
    assert search.jacobian(x) == pytest.approx(central_differences(search.shortfalls, x), abs=1e-7)


def test_changing_a_result_does_not_change_the_next():
    matrix = CountMatrix(read_comparisons("a a a > b\nb b > a"))
    first = matrix.counts(1)
    first.sum_duplicates()
    assert first.power(2).toarray().tolist() == [[9, 1], [1, 4]]
    assert matrix.counts(1).toarray().tolist() == [[3, -1], [-1, 2]]


def test_sides_that_cancel_leave_zeros():
    matrix = CountMatrix(read_comparisons("a b > a b\n() ~ ()"))
    assert matrix.counts(0.5).toarray().tolist() == [[0, 0], [0, 0]]
    assert matrix.gaps([1, 2], 0.5).tolist() == [0, 0]
    assert matrix.discount_derivative([1, 2], [0.5, 1]).toarray().tolist() == [[0, 0], [0, 0]]


def test_one_long_history_does_not_make_the_short_ones_cost_more():
    """Padded to the longest history, or dense in the transitions, these would take over 30 MB."""
    comparisons = [rl.Comparison(rl.sure(t, t + 1), rl.sure(), 1) for t in range(2_000)]
    comparisons.append(rl.Comparison(rl.sure(*[0] * 2_000), rl.sure(), 1))
    tracemalloc.start()
    try:
        matrix = CountMatrix(comparisons)
        derivative = matrix.discount_derivative(np.ones(2_001), np.ones(2_001))
        _, peak = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert derivative[2_000, 0] == sum(range(2_000))
    assert peak < 3e6


def test_a_wrong_shape_is_not_broadcast():
    matrix = CountMatrix(read_comparisons("a > b"))
    with pytest.raises(ValueError, match=r"discount has shape \(1,\), and there are 2 transitions"):
        matrix.counts([0.5])
    with pytest.raises(ValueError, match=r"reward has shape \(\)"):
        matrix.gaps(1, 0.5)
