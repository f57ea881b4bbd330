"""What a fit says about infinite estimates, unidentified quantities and its own uncertainty."""

import json
import math
import os

import numpy as np
import pytest
from bs4 import BeautifulSoup
from scipy.optimize import brentq, linprog, minimize_scalar
from scipy.special import expit
from scipy.stats import binom

import rewardlab as rl
from tests.preferences.fitting.simulated import random_lottery, utility, votes

SEEDS = int(os.environ.get("SEEDS", 60))
TWO_QUESTIONS = votes("x", "()", 36, 4) + votes("w x", "w", 30, 10)
FALL = 1.959964**2 / 2


def test_ten_wins_in_ten():
    fitted = rl.fit("x > ()\n" * 10)
    assert (fitted.is_finite, fitted.penalty) == (False, 1)
    assert fitted.reward["x"] == pytest.approx(1.633506, abs=1e-6)
    assert fitted.intervals.reward["x"] == pytest.approx((-math.log(math.expm1(FALL / 10)), math.inf), abs=1e-4)
    assert "penalised estimate" in repr(fitted)
    assert fitted.notes[0].startswith("No finite estimate exists. The answers are perfectly consistent")


@pytest.mark.parametrize("wins", [1, 100, 10**9])
def test_a_penalised_estimate_lies_in_its_interval(wins):
    fitted = rl.fit([("x", "()", 1, wins)])
    assert not fitted.is_finite
    assert fitted.intervals.reward["x"][0] < fitted.reward["x"] < 30


@pytest.mark.parametrize("seed", [*range(SEEDS), 1167])  # the last runs away along a very thin ridge
def test_separation_and_identification_against_linear_algebra(seed):
    rng = np.random.default_rng(seed)
    names = list("abcd")[: rng.integers(1, 5)]
    discount = {t: float(rng.choice([0, 0.5, 1])) for t in names}
    questions = [[random_lottery(rng, names, 2) for _ in range(2)] for _ in range(rng.integers(1, 9))]
    answers = rng.choice([1, -1, 0], len(questions), p=[0.45, 0.45, 0.1]).tolist()
    rows = [(*pair, y, rng.choice([1, 3, 10**5])) for pair, y in zip(questions, answers, strict=True)]
    fitted = rl.fit(rows, discount)

    names = list(fitted.reward)
    if not names:
        return
    unit_rewards = [{t: float(t == name) for t in names} for name in names]
    d = np.array([[utility(a, r, discount) - utility(b, r, discount) for r in unit_rewards] for a, b in questions])
    d = d.round(12)
    signed = d * np.array(answers)[:, np.newaxis]
    tied = d * (np.array(answers) == 0)[:, np.newaxis]
    zeros = np.zeros(len(d))
    separation = linprog(-signed.sum(axis=0), -signed, zeros, tied, zeros, bounds=(-1, 1))
    assert fitted.is_finite == (-separation.fun < 1e-9)

    for name, row in zip(names, np.eye(len(names)), strict=True):
        if np.linalg.matrix_rank(np.vstack([d, row])) == np.linalg.matrix_rank(d):
            assert 0 <= fitted.predict(rl.sure(name), rl.sure()) <= 1
            assert f"r({name})" not in fitted.unidentified
        else:
            with pytest.raises(ValueError, match="do not determine"):
                fitted.predict(rl.sure(name), rl.sure())


@pytest.mark.parametrize(
    "rows",
    [
        votes("x", "()", 10, 0) + votes("w x", "w", 30, 10),  # r runs away as γ falls to 0
        votes("w x", "x", 40, 60) + votes("w w x", "x", 10, 90),  # and here as γ rises to 1
    ],
)
def test_a_reward_that_runs_away_along_a_ridge(rows):
    fitted = rl.fit(rows, reward={"w": 0})
    assert not fitted.is_finite
    assert fitted.intervals.reward["x"][1] == math.inf


def test_the_faint_penalty_does_not_end_an_interval():
    # Any γ above 0 fits, with r = ln 3 / γ⁴.
    fitted = rl.fit(votes("x", "()", 10, 0) + votes("w^4 x", "()", 30, 10), reward={"w": 0})
    assert fitted.intervals.discount["w"][0] < 1e-3


def test_consistent_choices_of_money_keep_the_discount_in_its_narrow_range():
    lines = "£69 > wait^91 £85\n£25 < wait^14 £60\n£34 > wait^30 £50\n£47 < wait^12 £55"
    money = {f"£{amount}": amount for amount in (69, 85, 25, 60, 34, 50, 47, 55)}
    fitted = rl.fit(lines, reward=money | {"wait": 0})
    lowest = (47 / 55) ** (1 / 12)
    highest = (34 / 50) ** (1 / 30)
    assert not fitted.is_finite
    assert lowest < fitted.discount["wait"] < highest < lowest + 0.0003
    low, high = fitted.intervals.discount["wait"]
    assert low < lowest < highest < high


def test_one_unbeaten_player_leaves_the_others_their_intervals():
    league = votes("a", "b", 60, 40) + votes("b", "c", 70, 30) + votes("c", "a", 40, 60)
    without = rl.fit(league).intervals.reward
    fitted = rl.fit([*league, ("d", "a", 1, 3)])
    assert fitted.intervals.reward["b"] == pytest.approx(without["b"], abs=1e-3)
    assert fitted.intervals.reward["d"][1] == math.inf


def test_a_reward_that_cancels_is_not_identified():
    fitted = rl.fit(TWO_QUESTIONS)
    assert fitted.unidentified == ["r(w)"]
    assert fitted.intervals.reward["w"] == (-math.inf, math.inf)
    assert fitted.predict("w w x", "w w") == pytest.approx(1 / (1 + 9**-0.25), abs=1e-5)
    with pytest.raises(ValueError, match="do not determine"):
        fitted.predict("w x", "x")


def test_a_reward_that_cancels_only_up_to_rounding():
    fitted = rl.fit(votes("0.1 a b + 0.2 a a b + 0.7 ()", "0.5 a + 0.5 ()", 7, 3), discount=1)
    assert fitted.unidentified == ["r(a)"]
    assert fitted.reward == pytest.approx({"a": 0, "b": math.log(7 / 3) / 0.3})


@pytest.mark.parametrize(("kind", "name"), [("constant", "γ"), ("transition", "γ(a)"), ("hyperbolic", "κ")])
def test_single_steps_say_nothing_about_the_discount(kind, name):
    fitted = rl.fit(votes("a", "()", 7, 3), kind)
    assert fitted.unidentified == [name]
    with pytest.raises(ValueError, match="do not determine"):
        fitted.predict("a a", "a")


def test_one_question_cannot_separate_reward_from_discount():
    fitted = rl.fit(votes("w x", "()", 30, 10), reward={"w": 0})
    assert sorted(fitted.unidentified) == ["r(x)", "γ"]
    assert fitted.intervals.discount["w"] == (0, 1)
    assert fitted.predict("w x", "()") == pytest.approx(0.75, abs=1e-5)


def test_groups_that_never_meet_cannot_be_compared():
    fitted = rl.fit(votes("a", "b", 6, 4) + votes("c", "d", 7, 3))
    assert "2 groups" in fitted.notes[0]
    with pytest.raises(ValueError, match="do not determine"):
        fitted.predict("a", "c")


def test_two_peaks():
    rows = votes("16/19 w w x + 3/19 x", "16/19 w x + 3/19 ()", 500, 500) + votes("x", "()", 900, 100)
    fitted = rl.fit(rows, reward={"w": 0})
    assert abs(fitted.discount["w"] - 0.5) == pytest.approx(0.25, abs=1e-4)
    assert fitted.unidentified == ["γ"]
    low, high = fitted.intervals.discount["w"]
    assert low < 0.25 < 0.75 < high
    with pytest.raises(ValueError, match="do not determine"):
        fitted.predict("w x", "()")


def test_answers_against_the_known_rewards_give_a_scale_of_zero():
    fitted = rl.fit(votes("big", "small", 2, 8), reward={"big": 10, "small": 1})
    assert fitted.scale == 0
    assert any("The scale is 0" in note for note in fitted.notes)


def test_profile_intervals_against_nested_searches():
    def height(r, gamma):
        return binom.logpmf([36, 30], 40, 1 / (1 + np.exp([-r, -gamma * r]))).sum()

    def highest(function, bounds):
        return -minimize_scalar(lambda x: -function(x), bounds=bounds, options={"xatol": 1e-9}).fun

    cut = height(math.log(9), 0.5) - FALL
    gamma_low = brentq(lambda gamma: highest(lambda r: height(r, gamma), (0, 9)) - cut, 0, 0.5)
    reward_ends = [brentq(lambda r: highest(lambda g, r=r: height(r, g), (0, 1)) - cut, 2, end) for end in (0, 9)]
    intervals = rl.fit(TWO_QUESTIONS, reward={"w": 0}).intervals
    assert intervals.discount["w"] == pytest.approx((gamma_low, 1), abs=1e-4)
    assert intervals.reward["x"] == pytest.approx(reward_ends, abs=1e-4)
    rate = rl.fit(TWO_QUESTIONS, "hyperbolic", reward={"w": 0}).intervals.rate
    assert rate == pytest.approx((0, 1 / gamma_low - 1), abs=1e-2)


def test_large_fits_get_wald_intervals():
    fitted = rl.fit([row for i in range(60) for row in votes(f"m{i}", "()", 30, 10)], level=0.9)
    reach = 1.644854 * math.sqrt(1 / 30 + 1 / 10)
    assert fitted.intervals.reward["m7"] == pytest.approx((math.log(3) - reach, math.log(3) + reach), abs=1e-5)


@pytest.mark.parametrize(("kind", "gamma"), [("constant", 1), ("constant", 0.97), ("hyperbolic", 0.6)])
def test_the_intervals_cover_the_truth(kind, gamma):
    """The intervals are those of a likelihood-ratio test on a grid, and that test accepts the truth often enough."""
    delays = np.array([0, 1, 3])

    def gaps(rewards, weights):
        reward, weight = (axis.reshape(-1, 1) for axis in np.meshgrid(rewards, weights))
        return reward * (weight**delays if kind == "constant" else 1 / (1 + (1 / weight - 1) * delays))

    def height(wins, rewards, weights):
        grid = gaps(rewards, weights)
        return (wins @ grid.T - 40 * np.logaddexp(0, grid).sum(axis=1)).max(axis=-1)

    studies = np.random.default_rng(0).binomial(40, expit(gaps(1.5, gamma)), (500, 3))
    rewards = np.linspace(0, 4, 101)
    weights = np.linspace(0.01, 1, 100)
    lowest = height(studies, rewards, weights) - FALL
    for at_the_truth in [height(studies, 1.5, weights), height(studies, rewards, gamma)]:
        assert (at_the_truth >= lowest).sum() >= binom.ppf(0.002, len(studies), 0.95)

    for wins in studies[: SEEDS // 10]:
        rows = [row for n, won in zip(delays, wins, strict=True) for row in votes("w " * n + "x", "()", won, 40 - won)]
        intervals = rl.fit(rows, kind, reward={"w": 0}).intervals
        edge = height(wins, rewards, weights) - FALL
        for end in intervals.reward["x"]:
            assert height(wins, end, np.linspace(0.001, 1, 1_000)) == pytest.approx(edge, abs=0.02)
        for end in intervals.discount["w"] if kind == "constant" else 1 / (1 + np.array(intervals.rate)):
            excess = height(wins, np.linspace(0, 10, 1_000), max(end, 1e-9)) - edge
            assert excess > -0.02
            assert excess < 0.02 or end in (0, 1)


def test_a_cycle_is_reported_with_its_worst_questions():
    fitted = rl.fit(votes("a", "b", 90, 10) + votes("b", "c", 90, 10) + votes("a", "c", 10, 90))
    assert "misses the answers" in fitted.notes[0]
    worst = fitted.worst(3)
    assert {(str(misfit.option), str(misfit.others[0]), misfit.line) for misfit in worst} == {
        ("a", "b", 1),
        ("b", "c", 3),
        ("c", "a", 5),
    }
    assert worst[0].deviance == pytest.approx(2 * (90 * math.log(1.8) + 10 * math.log(0.2)))


def test_calibration_pools_equal_predictions():
    rows = votes("a", "()", 90, 10) + votes("b", "()", 1, 9) + votes("c", "()", 60, 40)
    points = rl.fit(rows).calibration()
    assert [point[:3] for point in points] == [pytest.approx((0.6, 0.6, 100)), pytest.approx((0.9, 0.9, 110))]
    assert points[0][3:] == pytest.approx((0.5020, 0.6906), abs=1e-4)


def test_names_stay_text_and_json_is_strict():
    name = "<script>alert(1)</script> $x$"
    fitted = rl.fit([(rl.sure(name), rl.sure(), 1)])
    page = BeautifulSoup(fitted._repr_html_(), "html.parser")
    assert not page.find("script")
    assert f"r({name})" in page.get_text()
    assert len(page.select("svg circle")) == 1
    data = json.loads(json.dumps(fitted.as_json(), allow_nan=False))
    assert data["intervals"]["reward"][name][1] is None
    assert data["is_finite"] is False
