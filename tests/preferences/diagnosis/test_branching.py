"""Branch and bound, and the rounding that keeps ties, against planted utilities, a grid of discounts and z3."""

import random
from fractions import Fraction
from itertools import product

import numpy as np
import pytest

import rewardlab as rl
from rewardlab.preferences.comparisons import read_comparisons
from rewardlab.preferences.deadlines import NEVER
from rewardlab.preferences.diagnosis import algebraic, relaxation
from rewardlab.preferences.diagnosis.branching import Branching
from rewardlab.preferences.diagnosis.deciding import settle
from rewardlab.preferences.diagnosis.problems import Problem
from rewardlab.preferences.diagnosis.terms import Expansion
from tests.benchmarks.random_comparisons import random_comparisons
from tests.preferences.diagnosis.test_verdicts import NONLINEAR, PLENTY


def branch(comparisons, discounting="transition", known=None, cuts=200):
    problem = Problem(read_comparisons(comparisons), discounting, known or {})
    return Branching(Expansion(problem, NEVER), NEVER).advance(cuts)


def planted(seed):
    """Truthful answers with ties, rewards of very different sizes, discounts of 0 and 1, and some known rewards."""
    rng = random.Random(seed)
    reward = {t: rng.randint(-2, 2) * Fraction(10) ** rng.choice([0, 0, -14, 14]) for t in "abc"}
    discount = {t: rng.choice([0, 1, Fraction(1, 2), Fraction(1, 3), Fraction(1, 10**14)]) for t in "abc"}
    discounting = rng.choice(["transition", "constant"])
    u = rl.MarkovUtility(reward, discount if discounting == "transition" else discount["a"])

    def side():
        return rl.mix(
            Fraction(rng.randint(1, 3), 3), *(rl.sure(*rng.choices("abc", k=rng.randint(0, 4))) for _ in "12")
        )

    pairs = [(side(), side()) for _ in range(20)]
    known = {t: reward[t] for t in rng.sample("abc", rng.choice([0, 0, 1, 3]))}
    return [(a, b, u.compare(a, b)) for a, b in pairs], discounting, known


@pytest.mark.parametrize("no_margin", [relaxation.NO_MARGIN, 0.05], ids=["honest floats", "floats that lie"])
def test_comparisons_that_have_a_fit_are_never_refuted(no_margin, monkeypatch):
    monkeypatch.setattr(relaxation, "NO_MARGIN", no_margin)
    assert [seed for seed in range(25) if branch(*planted(seed), cuts=20)] == []


def test_no_multipliers_refute_a_region_that_holds_a_fit():
    """With r(a) = 2, r(b) = 1 and γ(a) = γ(b) = 1/2, each line holds. The first and the last nearly conflict."""
    text = "a b > 0.6 a a + 0.4 b\nb b ~ 1/2 a + 1/2 b\na > b\n0.7 a a + 0.3 a > a b"
    relaxed = relaxation.Relaxation(Expansion(Problem(read_comparisons(text), "transition", {}), NEVER), NEVER)
    for signs, used, balanced in product(product([0, 1], repeat=2), product([0, 1], repeat=5), [[], [0], [1], [0, 1]]):
        region = relaxation.Region(np.array(signs), np.array([0.5, 0.25]), np.array([0.75, 0.5]))
        guess = {row: 1.0 for row, is_used in enumerate(used) if is_used}
        assert not guess or not relaxed.is_refuted(region, guess, np.array(balanced))


def test_z3_agrees_with_a_conflict():
    lines = branch(random_comparisons(7, 3, 10, "ties and flipped"))
    assert algebraic.solve_system(Problem(lines, "transition", {}), PLENTY).core


@pytest.mark.parametrize(
    ("known", "discounting"), [({}, "transition"), ({"x": Fraction(-1)}, "transition"), ({}, "constant")]
)
def test_a_product_of_discounts_is_refuted(known, discounting):
    """γ(a) = 0.9 and γ(b) = 0.5, but their product must be 0.5."""
    assert branch(NONLINEAR, discounting, known)


@pytest.mark.parametrize(("seed", "transitions", "lines"), [(4, 10, 50), (2, 30, 200)])
def test_the_lines_of_a_large_conflict_fail_with_given_discounts(seed, transitions, lines):
    conflict = branch(random_comparisons(seed, transitions, lines, "ties and flipped"))
    assert len(conflict) < lines
    for discount in [Fraction(0), Fraction(1, 2), Fraction(1)]:
        assert isinstance(settle(Problem(conflict, discount, {}), NEVER), list)
