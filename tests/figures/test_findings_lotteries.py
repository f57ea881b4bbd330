"""The figures of chapters 1 to 3, against closed forms and brute force."""

from collections import Counter
from fractions import Fraction
from itertools import product

import numpy as np
import pytest

import rewardlab as rl
from rewardlab.figures.preferences.allais import find_choices, indifference_line
from rewardlab.figures.preferences.balance import find_weighing
from rewardlab.figures.preferences.history_tree import mixture_tree
from rewardlab.figures.preferences.pickup_bonus import bonus_response, plan_values
from rewardlab.figures.preferences.poll import find_tally
from rewardlab.figures.preferences.route_choice import break_even_cost, route_values, trips
from rewardlab.figures.preferences.three_balances import find_trial
from rewardlab.figures.preferences.triangle import Outcomes, find_groups, lottery_grid

TENTHS = [Fraction(k, 10) for k in range(11)]
XYZ = Outcomes(("x",), ("y",), ("z",))
GAMBLER = rl.MarkovUtility({"win": 3, "lose": -2, "rest": "1/2"}, {"win": 1, "lose": "1/2", "rest": "3/10"})


@pytest.mark.parametrize(
    ("numbers", "payoffs", "tie", "safe_chances"),
    [
        ((3, 4), (4000, 3000, 0), Fraction(4, 5), (1, Fraction(1, 4))),
        ((1, 2), (2500, 2400, 0), Fraction(33, 34), (1, Fraction(34, 100))),
    ],
)
def test_allais_picks_change_together_and_never_match_both_majorities(numbers, payoffs, tie, safe_chances):
    problems = [rl.worlds.allais_problems()[number] for number in numbers]
    outcomes = Outcomes(*[(payoff,) for payoff in payoffs])
    for middle, pick, matches in [(tie - Fraction(1, 99), "risky", 1), (tie, None, 0), (Fraction(99, 100), "safe", 1)]:
        found = find_choices(problems, outcomes, middle)
        assert (found.picks, found.matches) == ([pick, pick], matches)
        assert found.safe_utilities == [middle * chance for chance in safe_chances]
        for problem, utility in zip(problems, found.risky_utilities, strict=True):
            assert utility == problem.risky[outcomes.best] + middle * problem.risky.get(outcomes.middle, 0)
        (x0, y0), (x1, y1) = indifference_line(middle, Fraction(1, 2))
        assert found.slope == (y1 - y0) / (x1 - x0)


def test_an_indifference_line_has_its_utility_from_edge_to_edge():
    for middle, utility in product(TENTHS[1:-1], repeat=2):
        first, second = indifference_line(middle, utility)
        assert min(first) == 0
        assert sum(second) == 1
        assert [y + middle * (1 - x - y) for x, y in (first, second)] == [utility, utility]


@pytest.mark.parametrize("twentieths", [(6, 10, 4), (0, 20, 0), (2, 0, 18)])
def test_the_triangle_counts_as_whole_numbers_do(twentieths):
    others = [shares for shares in product(range(21), repeat=3) if sum(shares) == 20 and shares != twentieths]
    chosen = rl.Lottery({history: Fraction(n, 20) for history, n in zip(XYZ, twentieths, strict=True)})

    def counts(compare):
        groups = find_groups(compare, chosen, lottery_grid(XYZ))
        return Counter({answer: len(group) for answer, group in groups.by_answer.items()})

    gaps = (np.array(others) - twentieths) @ [5, 2, -1]
    assert counts(rl.MarkovUtility({"x": 5, "y": 2, "z": -1}).compare) == Counter(np.sign(gaps).tolist())

    def needs_the_same_risk(a, b):
        return 0 if a.get(("z",), 0) == b.get(("z",), 0) else None

    same_risk = 20 - twentieths[2]
    assert counts(needs_the_same_risk) == Counter({0: same_risk, None: 230 - same_risk})


def test_the_triangle_refuses_an_answer_that_it_could_not_count():
    with pytest.raises(rl.ExplorerError, match=r"gave 0\.5, and not 1, 0, -1 or None"):
        rl.figures.triangle(lambda a, b: 0.5).frame()


@pytest.mark.parametrize(
    ("u", "transition", "a", "b", "truth"),
    [
        (rl.worlds.driver(), "wait", "fare", "()", (-1, Fraction(9, 10), 10, 0)),
        (GAMBLER, "rest", "lose win", "1/2 win + 1/2 ()", ("1/2", "3/10", "-1/2", "3/2")),
    ],
)
def test_the_balance_tips_by_the_error_in_the_guess(u, transition, a, b, truth):
    reward, discount, value_a, value_b = map(Fraction, truth)
    for guess in TENTHS:
        found = find_weighing(u, transition, rl.lottery(a), rl.lottery(b), guess)
        assert found.gap == (discount - guess) * (value_a - value_b) / (1 + guess)
        assert found.left.reward_term == found.right.reward_term == reward / (1 + guess)
        assert found.left.prompt_term == guess * value_b / (1 + guess)
        assert (found.left.utility, found.right.utility) == (u(found.left.whole), u(found.right.whole))


def test_the_balance_names_the_figure_for_other_utilities():
    with pytest.raises(TypeError, match="Use three_balances"):
        rl.figures.balance(rl.ExpectedUtility(len))


@pytest.mark.parametrize("prize", [10, -4])
def test_a_hyperbolic_driver_needs_another_guess_for_each_delay(prize):
    u = rl.ExpectedUtility(lambda history: Fraction(prize, len(history)) if "fare" in history else 0)
    for delay, twelfths in product(range(3), range(13)):
        guess = Fraction(twelfths, 12)
        level = Fraction(delay + 1, delay + 2)
        found = find_trial(u, "wait", "wait " * delay + "fare", guess)
        assert found.stake == Fraction(prize, delay + 1)
        assert found.gap == found.left_utility - found.right_utility == (level - guess) * found.stake / (1 + guess)
        assert found.verdict == ("right" if guess == level else "too low" if guess < level else "too high")


def test_a_poll_counts_those_who_changed_their_pick():
    people = [tuple(row) for row in np.random.default_rng(0).choice(["safe", "risky", None], (200, 2))]
    complete = [(first, second) for first, second in people if first and second]
    found = find_tally(Counter(people))
    assert (found.people, found.incomplete) == (len(complete), 200 - len(complete))
    assert found.violators == sum(first != second for first, second in complete)
    assert found.counts == Counter(complete)


@pytest.mark.parametrize("risk", [Fraction(1, 5), Fraction(1, 3)])
@pytest.mark.parametrize("gamma", [Fraction(1, 2), Fraction(9, 10), 1])
def test_the_routes_and_the_cost_at_which_they_tie(risk, gamma):
    slow = -1 - gamma - gamma**2 - gamma**3 + 10 * gamma**4
    free_dent = (1 - risk) * (-1 - gamma + 10 * gamma**2) + risk * (-1 - gamma**2 + 10 * gamma**3)
    tie = (free_dent - slow) / (risk * gamma)
    lotteries = trips(risk)
    assert route_values(lotteries, gamma, 7).values == {"shortcut": free_dent - 7 * risk * gamma, "slow road": slow}
    assert break_even_cost(lotteries, gamma) == tie
    best = [route_values(lotteries, gamma, cost).best for cost in (tie - 1, tie, tie + 1)]
    assert best == [["shortcut"], ["shortcut", "slow road"], ["slow road"]]


@pytest.mark.parametrize(("gamma", "risk"), [(0.9, 0.2), (0.8, 0)])
def test_a_bonus_is_hacked_once_the_loop_pays_more(gamma, risk):
    task = rl.worlds.taxi(gamma, risk=risk)
    pickups = rl.worlds.layout_of(task.world).pickups
    from_bridge = (1 - risk) * (-1 + 14 * gamma) + risk * (-6 - gamma + 14 * gamma**2)

    def deliver(bonus):
        return bonus - 1 - gamma + gamma**2 * from_bridge

    def loop(bonus):
        return (bonus - 1 - gamma) / (1 - gamma**2)

    plans = plan_values(task, pickups)
    assert [*plans.deliver, *plans.undo] == pytest.approx([deliver(0), deliver(8), loop(0), loop(8)])
    responses = [bonus_response(task, pickups, bonus) for bonus in range(9)]
    assert [found.value for found in responses] == pytest.approx([max(deliver(b), loop(b)) for b in range(9)])
    assert [found.itinerary.turns_back for found in responses] == [loop(b) > deliver(b) for b in range(9)]


@pytest.mark.parametrize("risk", [Fraction(1, 5), Fraction(2, 3)])
@pytest.mark.parametrize("weight", [Fraction(1, 10), Fraction(1, 2)])
def test_each_level_of_the_tree_splits_the_one_above(risk, weight):
    task = rl.worlds.taxi(risk=risk)
    lotteries = [rl.histories(task, rl.worlds.taxi_policy(route), 3) for route in ("shortcut", "slow road")]
    tree = mixture_tree(lotteries, [weight, 1 - weight], 3)
    by_place = [{history[-1][2][0]: p for history, p in level.items()} for level in tree.levels]
    assert by_place == [
        {"rank": 1},
        {"bridge": weight, "park": 1 - weight},
        {"airport": weight * (1 - risk), "garage": weight * risk, "school": 1 - weight},
    ]
