"""The figures of chapters 4 to 6 and 21, against closed forms and brute force."""

import re
from decimal import Decimal
from fractions import Fraction
from itertools import product

import numpy as np
import pytest

import rewardlab as rl
from rewardlab.figures.practice.diagnosis import HOLE, find_runs, inequalities_by_discount
from rewardlab.figures.preferences.axiom_gallery import as_preference, find_table
from rewardlab.figures.preferences.interview import find_progress
from rewardlab.figures.preferences.markov_line import find_dots, find_fit, short_histories
from rewardlab.figures.preferences.patience import find_offer
from rewardlab.figures.preferences.prefix_map import find_prefixed
from rewardlab.figures.preferences.reward_changes import find_ranking, reward_additions
from rewardlab.figures.preferences.two_estimates import find_estimates
from rewardlab.preferences.comparisons import read_comparisons
from rewardlab.worlds.small_taxi import twice_shy

TENTHS = [Fraction(k, 10) for k in range(11)]
GAMBLER = rl.MarkovUtility({"win": 3, "lose": -2, "rest": "1/2"}, {"win": 1, "lose": "1/2", "rest": "3/10"})


def test_a_wrong_line_misses_each_dot_by_its_errors_in_intercept_and_slope():
    histories = [(), ("win",), ("lose", "win"), ("rest", "lose")]
    values = [0, 3, Fraction(-1, 2), Fraction(-1, 10)]
    dots = find_dots(GAMBLER, "lose", histories)
    for reward, discount in product([-2, 1], TENTHS):
        misses = [(-2 - reward) + (Fraction(1, 2) - discount) * value for value in values]
        found = find_fit(dots, reward, discount)
        assert found.residuals == misses
        assert (found.hits, found.largest_miss) == (misses.count(0), max(map(abs, misses)))


def test_the_twice_shy_driver_leaves_the_line_wherever_there_is_a_dent():
    histories = short_histories(["drive", "dent", "fare"])
    found = find_fit(find_dots(twice_shy(5), "dent", histories), Fraction(-6), Fraction(9, 10))
    # A second dent costs 5. If the history had one already, the line allows for 0.9 of that.
    by_dents = [0, -5, Fraction(-1, 2), Fraction(-1, 2)]
    assert found.residuals == [by_dents[history.count("dent")] for history in histories]
    assert (len(histories), found.hits) == (1 + 3 + 9 + 27, 1 + 2 + 4 + 8)


def test_a_utility_in_floats_is_on_its_line_despite_rounding():
    u = rl.ExpectedUtility(lambda history: 7 + sum(0.1 * 0.7**step for step in range(len(history))) / 3)
    assert find_fit(find_dots(u, "t", short_histories(["t"])), Fraction(1, 30), Fraction(7, 10)).hits == 4


@pytest.mark.parametrize(("sooner", "later"), [(100, 110), (12, 13), (1, 2)])
@pytest.mark.parametrize("kappa", [Fraction(1, 20), Fraction(1, 4), Fraction(2)])
def test_the_choice_reverses_at_the_crossing(sooner, later, kappa):
    for delay in range(31):
        found = find_offer(Fraction(sooner), Fraction(later), delay, kappa)
        now, then = sooner / (1 + kappa * delay), later / (1 + kappa * (delay + 1))
        assert (found.sooner_value, found.later_value) == (now, then)
        assert np.sign(then - now) == np.sign(delay - found.crossing)
        assert found.equivalents[delay] / (1 + kappa * delay) == then
    assert sooner * (1 + kappa * (found.crossing + 1)) == later * (1 + kappa * found.crossing)


@pytest.mark.parametrize("reward", [Fraction(-1), Fraction(7, 3)])
@pytest.mark.parametrize(
    ("slope", "axioms"), [("-0.1", []), ("0", [5]), ("0.6", [5, 6]), ("1", [5, 6, 7]), ("1.1", [6])]
)
def test_each_axiom_is_a_range_of_slopes(reward, slope, axioms):
    slope = Fraction(slope)
    found = find_prefixed(reward, slope)
    assert [axiom for axiom, holds in found.holds.items() if holds] == axioms
    assert found.utilities == [reward + 6 * slope, reward + 2 * slope, reward - 3 * slope]
    assert (found.gap_before, found.gap_after) == (4, 4 * slope)


def stay_or_leave():
    """Staying pays 1 for ever, which is worth 2. Leaving pays 3, and ends."""
    world = rl.Dynamics([("in", "stay", "in", 1), ("in", "leave", "out", 1), ("out", "stay", "out", 1)], {"in": 1})
    return rl.Task(
        world,
        reward=lambda state, action, after: 3 if action == "leave" else 1,
        discount=lambda state, action, after: 0 if action == "leave" else 0.5,
    )


@pytest.mark.parametrize("c", [-3, 0, 0.25, 1, 2.5])
def test_only_a_shift_changes_the_ranking(c):
    task = stay_or_leave()
    policies = {"stay": {"in": "stay"}, "leave": {"in": "leave"}}
    additions = reward_additions(task, np.array([5.0 if state == "in" else -7.0 for state in task.states]))
    scaled, shifted, shaped = (
        find_ranking(task.replace(reward=task.reward + c * addition), policies) for addition in additions.values()
    )
    assert scaled.values == pytest.approx({"stay": 2 * (1 + c / 4), "leave": 3 * (1 + c / 4)})
    assert shifted.values == pytest.approx({"stay": 2 + 2 * c, "leave": 3 + c})
    assert shaped.values == pytest.approx({"stay": 2 - 5 * c, "leave": 3 - 5 * c})
    assert scaled.tiers == shaped.tiers == [["leave"], ["stay"]]
    assert (
        shifted.tiers == {-1: [["leave"], ["stay"]], 0: [["stay", "leave"]], 1: [["stay"], ["leave"]]}[np.sign(c - 1)]
    )


def test_the_taxis_routes_have_the_values_of_their_sums():
    routes = {route: rl.worlds.taxi_policy(route) for route in ("slow road", "shortcut")}
    found = find_ranking(rl.worlds.taxi(), routes)
    clean, dented, slow = (
        np.polynomial.polynomial.polyval(0.9, rewards)
        for rewards in ([-1, -1, -1, 10], [-1, -1, -6, -1, 10], [-1, -1, -1, -1, -1, 10])
    )
    assert found.values == pytest.approx({"slow road": slow, "shortcut": 0.8 * clean + 0.2 * dented})


def test_policies_are_ranked_in_any_form():
    task = stay_or_leave()
    stay, leave = {"in": "stay"}, {"in": "leave"}
    as_array = np.array([task.world.actions.index(leave.get(state, "stay")) for state in task.states])
    policies = {"mapping": stay, "array": as_array, "mixture": [("1/4", stay), ("3/4", leave)]}
    assert find_ranking(task, policies).values == pytest.approx({"mapping": 2, "array": 3, "mixture": 2.75})
    sentence = rl.figures.reward_changes(task, policies, ["1/3", Decimal(2)]).frame().sentence
    assert sentence == "At c = 0 the reward is unchanged. The policies rank by value as array ≻ mixture ≻ mapping."


@pytest.mark.parametrize("discount", [Fraction(0), Fraction(1, 3), Fraction(9, 10), Fraction(1)])
@pytest.mark.parametrize("reward", [Fraction(1, 2), Fraction(1, 50), Fraction(1, 1000), Fraction(1, 2000), Fraction(0)])
def test_only_the_ratio_suffers_from_a_small_reward(reward, discount):
    def bisected(value):
        low, high = Fraction(0), Fraction(2)  # u(t·t) may be 1, so the first of these steps only says whether it is
        for _ in range(11):
            middle = (low + high) / 2
            low, high = (middle, high) if value >= middle else (low, middle)
        return low, high

    corners = product(bisected(reward), bisected(reward * (1 + discount)))
    ratios = [twice / once - 1 if once else None for once, twice in corners]
    found = find_estimates(reward, discount)
    assert found.ratio_low == min(ratio for ratio in ratios if ratio is not None)
    assert found.ratio_high == (None if None in ratios else max(ratios))
    assert abs(found.by_axiom_5 - discount) <= Fraction(1, 2048)


def test_an_impossible_discount_is_refused_at_once():
    with pytest.raises(ValueError, match=r"The discount is 3/2, outside \[0, 1\]"):
        rl.figures.two_estimates("3/2")


def test_the_axiom_table_marks_what_the_theory_says():
    """With a constant discount, all the axioms hold at 1. Below 1 only Axiom 7 fails, and at 0 so does Axiom 6."""
    utilities = {discount: rl.MarkovUtility({"t": 1}, discount) for discount in ("1", "1/2", "0")}
    table = find_table({name: as_preference(name, u, None) for name, u in utilities.items()})
    assert table.cells["violated"] == [("1/2", 2, 7), ("0", 3, 6), ("0", 3, 7)]
    assert len(table.cells["not_found"]) == 3 * 8 - 3


@pytest.mark.parametrize(
    ("rewards", "discounts", "tolerance"),
    [
        ({"fare": 10, "wait": -1}, {"fare": 0, "wait": Fraction(9, 10)}, Fraction(1, 16)),
        ({"a": 7, "b": -3, "c": 2}, {"a": Fraction(1, 3), "b": 1, "c": Fraction(4, 7)}, Fraction(1, 100)),
    ],
)
def test_the_interviews_boxes_shrink_round_the_truth(rewards, discounts, tolerance):
    u = rl.MarkovUtility(rewards, discounts)
    spread = max(rewards.values()) - min(rewards.values())
    answers = ()
    while True:
        found = find_progress(list(rewards), tolerance, answers)
        for name in rewards:
            assert found.rewards[name].low <= Fraction(rewards[name], spread) <= found.rewards[name].high
            assert found.discounts[name].low <= discounts[name] <= found.discounts[name].high
        if found.question is None:
            break
        answers += (u.compare(found.question.left, found.question.right),)
    assert max(high - low for low, high in [*found.rewards.values(), *found.discounts.values()]) <= 2 * tolerance

    labels = [{1: "A is better", 0: "Equally good", -1: "B is better"}[answer] for answer in answers]
    sentence = rl.figures.interview(list(rewards), tolerance).frame(*labels).sentence
    assert re.findall(r"(r|γ)\((\w+)\) =", sentence) == list(product("rγ", rewards))


@pytest.mark.parametrize(
    ("text", "chosen", "fits"),
    [
        (HOLE, [], lambda g: True),
        (HOLE, [0, 1, 2], lambda g: 16 * g**2 + 3 > 16 * g),
        (HOLE, [0, 1, 2, 3], lambda g: 16 * g**2 + 3 > 16 * g and 10 * g > 1),
        (HOLE, [0, 2, 3], lambda g: True),
        ("a < ()\na a ~ 1/2 a a a + 1/2 a", [0, 1], lambda g: g in (0, 1)),
        ("a > ()\nb ~ ()\nb a >= 1/4 a + 3/4 ()", [0, 1, 2], lambda g: 4 * g >= 1),
    ],
)
def test_the_strip_shows_where_a_polynomial_allows(text, chosen, fits):
    runs = find_runs(inequalities_by_discount(read_comparisons(text)), chosen)
    verdicts = [(discount, run.fits) for run in runs for discount in run.discounts]
    assert verdicts == [(Fraction(k, 40), fits(Fraction(k, 40))) for k in range(41)]
    assert len(runs) == 1 + np.count_nonzero(np.diff([verdict for _, verdict in verdicts]))


@pytest.mark.parametrize("quarter", ["1/4", Fraction(1, 4), Decimal("0.25")])
def test_the_interview_and_the_text_box_take_any_kind_of_number(quarter):
    assert len(rl.figures.interview(["t"], quarter).turns()) == len(rl.figures.interview(["t"], 0.25).turns())
    box = rl.figures.diagnosis_box(discount=quarter)
    assert box.answer("a > ()\nb ~ ()\nb a ~ 1/4 a + 3/4 ()").startswith("Yes")
    assert box.answer("a > ()\nb ~ ()\nb a ~ 1/3 a + 2/3 ()").startswith("No")
