"""Ties that rounding would break are solved in fractions, without z3."""

import math
import random
from fractions import Fraction

import numpy as np
import pytest

from rewardlab.preferences.deadlines import NEVER
from rewardlab.preferences.diagnosis import algebraic
from rewardlab.preferences.diagnosis.blocks import linear_blocks
from tests.benchmarks.random_comparisons import random_comparisons
from tests.preferences.diagnosis.test_verdicts import check_fit


@pytest.fixture(autouse=True)
def without_z3(monkeypatch):
    monkeypatch.setattr(algebraic, "available", lambda: False)


def test_discounts_that_no_rounding_finds():
    p = Fraction(123_456_789_123, 10**12)
    q = Fraction(98_765_432_987, 10**12)
    found = check_fit(f"x > ()\na ~ ()\nb ~ ()\na x ~ {p} x + {1 - p} ()\nb a x ~ {q} x + {1 - q} ()")
    assert (found.discount["a"], found.discount["b"]) == (p, q / p)


def test_ties_that_share_both_their_discounts():
    """γ(a) + γ(b) and γ(a) − γ(b) are given, and the last line repeats the first of those."""
    a = Fraction(523_456_789_123, 10**12)
    b = Fraction(98_765_432_987, 10**12)
    total = f"1/2 a x + 1/2 b x ~ {(a + b) / 2} x + {1 - (a + b) / 2} ()"
    difference = f"1/2 a x + 1/2 () ~ 1/2 b x + {(a - b) / 2} x + {(1 - a + b) / 2} ()"
    found = check_fit(f"x > ()\na ~ ()\nb ~ ()\n{total}\n{difference}\n{total}")
    assert (found.discount["a"], found.discount["b"]) == (a, b)


@pytest.mark.parametrize(("seed", "transitions", "lines"), [(1, 10, 50), (1, 30, 200)])
def test_more_ties_than_rewards(seed, transitions, lines):
    """The large set has no linear blocks until a discount is 0. Its long fractions can be printed."""
    found = check_fit(random_comparisons(seed, transitions, lines, "ties" if lines > 50 else "ties and flipped"))
    assert repr(found).startswith("Yes.")
    assert {t: Fraction(text) for t, text in found.as_json()["discount"].items()} == found.discount


@pytest.mark.parametrize("seed", range(10))
def test_each_block_is_linear_and_needs_no_later_one(seed):
    rng = random.Random(seed)
    x = [rng.uniform(1, 2) for _ in range(14)]
    equations = [[tuple(rng.choices(range(14), k=rng.randint(1, 2))) for _ in range(3)] for _ in range(7)]
    equations.append(equations[0])
    jacobian = np.zeros((8, 14))
    for gradient, terms in zip(jacobian, equations, strict=True):
        for factors in terms:
            for unknown in factors:
                gradient[unknown] += math.prod(x[each] for each in factors) / x[unknown]

    blocks = linear_blocks(equations, jacobian, np.ones(14), NEVER)
    unsolved = {unknown for block in blocks for unknown in block.unknowns}
    assert len(unsolved) == np.linalg.matrix_rank(jacobian)
    for block in blocks:
        assert np.linalg.matrix_rank(jacobian[np.ix_(*block)]) == len(block.equations)
        for factors in (factors for number in block.equations for factors in equations[number]):
            assert [unknown for unknown in factors if unknown in unsolved] in [[], *([own] for own in block.unknowns)]
        unsolved -= set(block.unknowns)


def test_a_square_is_never_called_linear():
    assert linear_blocks([[(0, 0), ()]], np.array([[1.4]]), np.ones(1), NEVER) == []
