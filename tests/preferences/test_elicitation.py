import math
import random
from fractions import Fraction

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import rewardlab as rl
from tests.strategies import markov_utilities


def check(u, tolerance):
    found = rl.elicit(u.compare, u.transitions, tolerance)
    unit = max(0, *u.reward.values()) - min(0, *u.reward.values())
    if not unit:
        assert (found.discount, set(found.reward.values())) == (None, {0})
        assert "unidentifiable" in repr(found)
    for t in u.transitions if unit else ():
        r, gamma = u.reward[t] / unit, u.discount[t]
        assert abs(found.reward[t] - r) <= tolerance
        assert abs(found.discount[t] - gamma) <= tolerance
        assert (found.reward[t] > 0, found.reward[t] < 0) == (r > 0, r < 0)
        assert (found.discount[t] == 0, found.discount[t] == 1) == (gamma == 0, gamma == 1)
    return found


@settings(max_examples=150, derandomize=True, deadline=None)
@given(markov_utilities(), st.sampled_from([0.9, 0.5, 1 / 16, 1e-3, 1e-6]))
def test_the_reward_and_discount_are_recovered(u, tolerance):
    check(u, tolerance)


@pytest.mark.parametrize(
    ("size", "tolerance"), [(n, d) for n in (4, 5, 6, 7, 50) for d in (1e-3, 1e-6)] + [(300, 1e-3)]
)
def test_the_most_awkward_preferences_stay_within_the_budget(size, tolerance):
    """Rewards near 0 and discounts at the ends each cost one more question, and thirds never end a bisection early."""
    rng = random.Random(size)
    reward = {t: Fraction(rng.choice([-1, 0, 1]), 10**12) for t in range(size)} | {0: 2, 1: -1}
    u = rl.MarkovUtility(reward, {t: rng.choice([0, 1]) for t in reward})
    assert check(u, tolerance).queries <= 1.1 * 2 * size * math.log2(1 / tolerance)


def test_the_pure_core_asks_what_elicit_asks():
    u, answers = rl.worlds.driver(), []
    while hasattr(now := rl.next_question(u.transitions, answers, 0.1), "left"):
        answers.append(u.compare(now.left, now.right))
    assert now == rl.elicit(u.compare, u.transitions, 0.1)
    assert now.queries == len(answers)


def test_an_incomparable_answer_is_shown():
    with pytest.raises(rl.ElicitationError, match="is incomparable with") as error:
        rl.elicit(rl.gallery.pareto().compare, rl.gallery.pareto().transitions)
    assert rl.gallery.pareto().compare(*error.value.asked[:2]) is None


@pytest.mark.parametrize(
    ("slope", "message"),
    [
        ("1.0001", "above 1 for 't', but .* The answer was: .* ≻ "),
        ("-0.0001", "below 0 for 't', but .* The answer was: .* ≺ "),
    ],
)
def test_a_discount_out_of_range_is_shown(slope, message):
    u = rl.ExpectedUtility(lambda history: sum(Fraction(slope) ** n for n in range(len(history))))
    with pytest.raises(rl.ElicitationError, match=message):
        rl.elicit(u.compare, ["t"])


@pytest.mark.parametrize("tolerance", [0, 1, -0.1, float("nan")])
def test_a_bad_tolerance_is_named(tolerance):
    with pytest.raises(ValueError, match="The tolerance is"):
        rl.elicit(rl.worlds.driver().compare, ["fare"], tolerance)
