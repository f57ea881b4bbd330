"""The methods that only large fits use, against linear algebra and closed forms."""

import math

import numpy as np
import pytest
from scipy import linalg, sparse
from scipy.special import expit

import rewardlab as rl
from rewardlab.preferences.fitting.identification import NullSpace
from rewardlab.preferences.fitting.information import Information, Jacobian
from rewardlab.preferences.numbering import grouped
from tests.benchmarks.answers import as_rows, segments
from tests.preferences.fitting.simulated import votes


def random_design(rng, kind, rows=3_000, columns=60):
    """Games in three leagues, or segments of four steps. Column 0 comes only in row 1, which any sample misses."""
    if kind == "games":
        first = rng.integers(columns // 3, size=rows)
        second = (first + rng.integers(1, columns // 3, size=rows)) % (columns // 3)
        steps = 1 + np.column_stack([first, second]) + rng.integers(3, size=(rows, 1)) * (columns // 3)
        weights = [1.0, -1.0]
    else:
        steps = 1 + rng.integers(columns, size=(rows, 8))
        weights = np.outer([1, -1], 0.5 ** np.arange(4)).ravel()
    if kind != "common segments":
        steps[1, 0] = 0
    design = np.zeros((rows, columns + 1))
    np.add.at(design, (np.arange(rows)[:, np.newaxis], steps), weights)
    return design


@pytest.mark.parametrize("kind", ["games", "segments", "common segments"])
@pytest.mark.parametrize("form", [sparse.csr_array, np.array])
def test_the_null_space_against_singular_values(kind, form):
    rng = np.random.default_rng(0)
    design = random_design(rng, kind)
    point = rng.normal(size=design.shape[1])
    for rows in (np.ones(len(design), dtype=bool), rng.random(len(design)) < 0.01):
        basis = linalg.null_space(design[rows].T @ design[rows], rcond=1e-10)
        found = NullSpace(form(design), design.shape[1], rows)
        assert found.rank == design.shape[1] - basis.shape[1]
        assert found.shortest(point) == pytest.approx(point - basis @ (point @ basis), abs=1e-8)
        assert list(found.identifies(design[:50])) == list(abs(design[:50] @ basis).max(axis=1) < 1e-8)


@pytest.mark.parametrize("most_products", [0, 6, 500])  # factorising, giving up, and conjugate gradients
@pytest.mark.parametrize("is_held", [False, True])
def test_a_newton_step_against_its_optimality_conditions(most_products, is_held):
    rng = np.random.default_rng(1)
    design = random_design(rng, "segments", rows=200)
    weights = rng.random(len(design))
    slope, extra, held = rng.random((3, design.shape[1]))
    moves = rng.random(len(slope)) < 0.8
    jacobian = Jacobian(sparse.csr_array(design))
    jacobian.most_products = most_products
    step = Information([(jacobian, weights)]).step(slope, extra, moves, held if is_held else None, accuracy=1e-10)

    residual = (slope - design.T @ (weights * (design @ step)) - extra * step)[moves]
    assert not step[~moves].any()
    assert residual == pytest.approx(held[moves] * residual[0] / held[moves][0] * is_held, abs=1e-7)
    assert not is_held or held @ step == pytest.approx(0, abs=1e-9)
    assert jacobian.most_products == (500 if most_products == 500 else 0)


@pytest.mark.parametrize("penalty", [0, 3])
@pytest.mark.parametrize("transitions", [30, 150])  # a dense design, and a sparse one
def test_a_large_fit_has_no_slope_and_the_smallest_rewards(transitions, penalty):
    answers = segments(2_500, transitions, steps=3)
    fitted = rl.fit(as_rows(answers), 0.9, penalty=penalty)
    assert fitted._estimate.likelihood.steps <= 3  # without the warm start, Newton's method takes five or six
    reward = fitted.reward
    slope = {t: -penalty * value for t, value in reward.items()}
    for a, b, answer in answers:
        terms = [(t, sign * 0.9**k) for sign, side in [(answer, a), (-answer, b)] for k, t in enumerate(side)]
        surprise = expit(-sum(weight * reward[t] for t, weight in terms))
        for t, weight in terms:
            slope[t] += surprise * weight
    assert max(map(abs, [*slope.values(), sum(reward.values())])) < 1e-6


@pytest.mark.parametrize(("wins", "losses"), [(5, 5), (3, 2), (10**9, 1), (1e-6, 3e-6)])
def test_a_long_ladder_where_the_warm_start_gives_up(wins, losses):
    rows = [row for i in range(100) for row in votes(f"r{i}", f"r{i + 1}", wins, losses)]
    gaps = np.diff(list(rl.fit(rows).reward.values()))
    assert gaps == pytest.approx(math.log(losses / wins), abs=1e-3)


def test_options_that_each_come_once():
    fitted = rl.fit([(f"chosen{i}", f"rejected{i}", 1) for i in range(1_000)], penalty=None)
    lead = fitted.reward["chosen7"]
    assert not fitted.is_finite
    assert (fitted.reward["rejected7"], fitted.penalty * lead) == pytest.approx((-lead, expit(-2 * lead)))
    assert any("1,000 groups" in note for note in fitted.notes)


def test_one_game_between_two_large_leagues_leaves_no_finite_estimate():
    rng = np.random.default_rng(0)
    meetings = [(side, *rng.choice(100, 2, replace=False)) for side in "ab" for _ in range(1_000)]
    rows = [row for side, i, j in meetings for row in votes(f"{side}{i}", f"{side}{j}", *rng.integers(1, 1_000, 2))]
    assert not rl.fit([*rows, ("a0", "b0", 1, 1)]).is_finite
    assert rl.fit(rows + votes("a0", "b0", 3, 1)).predict("a0", "b0") == pytest.approx(0.75)


def test_a_report_gives_up_on_a_discount_that_takes_too_many_steps(monkeypatch):
    monkeypatch.setattr("rewardlab.preferences.fitting.profiles.MOST_PROFILED_REWARDS", 0)
    monkeypatch.setattr("rewardlab.preferences.fitting.profiles.profile_steps", lambda model, is_finite: 1)
    fitted = rl.fit(votes("x", "()", 10, 0) + votes("w x", "w", 30, 10), reward={"w": 0})
    assert math.isnan(fitted.intervals._within(0).discount["w"][0])
    assert 0 <= fitted.intervals.discount["w"][0] < 1


def test_dpo_on_a_long_ladder():
    rows = [row for i in range(300) for row in votes(f"r{i}", f"r{i + 1}", 3, 2)]
    assert np.diff(list(rl.dpo(rows, beta=1).reward.values())) == pytest.approx(math.log(2 / 3))


@pytest.mark.parametrize("largest", [5, 10**12])
def test_grouping_against_numpy(largest):
    keys = np.random.default_rng(0).choice([0, 1, largest // 2, largest], 50)
    _, *expected = np.unique(keys, return_index=True, return_inverse=True)
    assert np.array_equal(np.concatenate(grouped(keys)), np.concatenate(expected))
