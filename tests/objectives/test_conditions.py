"""Counterexamples, worked by hand, that mark the edges of each result."""

from fractions import Fraction

import numpy as np
import pytest

import rewardlab as rl
from rewardlab.objectives.ordinal import history_counts
from rewardlab.worlds import one_choice


def options(**vectors):
    return one_choice({name: [v] for name, v in vectors.items()}, [f"o{i}" for i in range(len(vectors["A"]))])


def dice_duels(**faces):
    return rl.duels(one_choice(faces), {name: {"here": name} for name in faces}, steps=1)


def two_levels(low, high, discount):
    return one_choice({"1": [low], "2": [high]}, discount=discount), ("here", "1", "here"), ("here", "2", "here")


def test_dominance_needs_a_lowest_level_that_is_not_negative():
    world = rl.Dynamics([(0, "stop", 0, 1), (0, "on", 1, 1), (1, "stop", 0, 1)], {0: 1})
    task = rl.Task(world, reward=[1, 1, -1], discount=[0, 0.5, 0])
    short, long = {0: "stop"}, {0: "on"}
    assert [rl.objective_values(rl.ordered_rewards(task), p).tolist() for p in (short, long)] == [[1, 1], [1.5, 1]]
    assert [rl.evaluate(task, p).start_value for p in (short, long)] == [1, 0.5]


def test_ordered_histories_need_a_worst_value_that_is_not_negative():
    task, one, two = two_levels(-1, -1.25, 0.5)
    objectives = rl.ordered_histories(task, [(one, one), (two,)])
    assert rl.objective_values(objectives, {"here": "2"}) == pytest.approx([2, 2])
    assert rl.objective_values(objectives, {"here": "1"}) == pytest.approx([4 / 3, 0])
    assert [rl.evaluate(task, {"here": a}).start_value for a in "21"] == pytest.approx([-2.5, -2])


def test_regret_is_over_the_simplex_and_not_the_box():
    found = rl.minimax_regret(options(A=(1, 1, 1, 0), B=(1, 0.5, 0.5, 0.5)))
    assert (found.regret, found.policy["here"]["A"]) == pytest.approx((0.25, 0.5))
    a, b = np.array([1, 1, 1, 0]), np.array([1, 0.5, 0.5, 0.5])
    over_the_box = [max((x - p * a - (1 - p) * b).clip(0).sum() for x in (a, b)) for p in (1 / 2, 2 / 3)]
    assert over_the_box == pytest.approx([1 / 2, 1 / 3])


def test_the_compromise_randomises_and_an_undominated_policy_may_be_best_for_no_weights():
    task = options(A=(1, 1, 0), B=(1, 0.5, 0.5), C=(1, 0.7, 0.2))
    found = rl.minimax_regret(task)
    assert found.regret == pytest.approx(0.25)
    assert found.policy["here"] == pytest.approx({"A": 0.5, "B": 0.5})
    assert [policy["here"] for policy in rl.pareto_front(task, "deterministic").policies] == ["B", "C", "A"]
    assert [policy["here"] for policy in rl.pareto_front(task).policies] == ["B", "A"]


@pytest.mark.parametrize("first", [(1, 0, 1), (1, 0, 0.5)])
def test_the_second_stage_takes_up_slack(first):
    task = options(A=first, B=(0, 1, 1), C=(1, 0, 1.5 - first[2]))
    assert rl.minimax_regret(task).values == pytest.approx([0.5, 0.5, 1])


def test_a_cover_needs_values_that_are_not_negative():
    with pytest.raises(ValueError, match="does not even cover itself"):
        rl.epsilon_cover([[1, -1]], 0.1)


def test_histories_must_be_well_conditioned():
    def objectives(discount):
        task, one, two = two_levels(0, 1, discount)
        return rl.ordered_histories(task, [(one, two), (two, one)])

    assert pytest.approx(np.array([[2, -2], [2, 4]]) / 3) == np.array(list(objectives(0.5).objectives.values())).T
    task, one, two = two_levels(0, 1, 0.99)
    assert np.linalg.cond(history_counts(task, [(one, two), (two, one)])) == pytest.approx(199)
    for discount, fault in [(1, "singular"), (1 - 1e-8, "ill-conditioned")]:
        with pytest.raises(ValueError, match=fault):
            objectives(discount)


def test_a_front_depends_on_the_class_of_policies():
    task = options(A=(1, 0), B=(0, 1), C=(0.4, 0.4)).replace(discount=0.5)
    assert rl.pareto_front(task, "deterministic").values == pytest.approx(np.array([[0, 2], [0.8, 0.8], [2, 0]]))
    [total] = rl.return_distribution(task, lambda history, state: "B" if history else "A", 40)
    assert list(map(float, total)) == pytest.approx([1, 1])


def test_best_in_each_state_is_not_best_at_the_start():
    world = rl.Dynamics([(s, a, s, 1) for s in (0, 1) for a in "xy"], {0: 0.5, 1: 0.5})
    task = rl.Task(world, objectives={"a": [2, 0, 1, 0], "b": [0, 1, 0, 2]}, discount=0)
    assert rl.objective_values(task, {0: "y", 1: "x"}).tolist() == [0.5, 0.5]
    assert rl.pareto_front(task, "deterministic").values == pytest.approx(np.array([[0, 1.5], [1, 1], [1.5, 0]]))


def test_lorenz_dominance_does_not_survive_addition():
    points = np.array([[1, 1], [0, 2]])
    assert (rl.lorenz_optimal(points).tolist(), rl.lorenz_optimal(points + np.array([2, 0])).tolist()) == ([0], [1])


def test_the_level_of_scalarisation_matters():
    rows = [(0, "A", 0, 1), (0, "B", 1, 1), (1, "B", 0, 1), (0, "C", 0, 0.5), (0, "C", 0, 0.5)]
    task = rl.Task(
        rl.Dynamics(rows, {0: 1}), objectives={"a": [1, 2, 0, 6, 0], "b": [1, 0, 2, 0, 6]}, discount=[0, 1, 0, 0, 0]
    )
    assert [rl.scalarise(task, {0: name}, min, 2) for name in "ABC"] == [(1, 1, 1), (0, 2, 2), (0, 0, 3)]
    assert [len(set(rl.scalarise(task, {0: name}, lambda v: v[0] + 2 * v[1], 2))) for name in "ABC"] == [1, 1, 1]


def test_there_may_be_no_condorcet_winner():
    found = dice_duels(a=[2], b=[1, 1, 4], c=[0, 3, 3])
    assert [found.margins[i][(i + 1) % 3] for i in range(3)] == [Fraction(1, 3), Fraction(1, 9), Fraction(1, 3)]
    assert (found.condorcet_winners, set(found.copeland.values())) == ([], {0})
    assert [54 * score for score in found.borda.values()] == [27, 25, 29]
    assert [7 * weight for weight in found.optimal_mixture.values()] == [1, 3, 3]


def test_borda_can_miss_a_condorcet_winner():
    found = dice_duels(a=[0, 0, 3, 3, 3], b=[2], c=[1])
    assert (found.condorcet_winners, found.cycle, [30 * s for s in found.borda.values()]) == (["a"], None, [17, 19, 9])


def test_a_duel_can_oppose_expectation():
    assert dice_duels(a=[1], b=[0, 0, 0, 10, 10]).margins[0][1] == Fraction(1, 5)


def test_mixing_policies_is_not_randomising_actions():
    task = one_choice({"0": [0], "1": [1], "sure": [0.75]}, discount=1)
    policies = {
        "sure": {"here": "sure"},
        "one coin": [(0.5, {"here": a}) for a in "01"],
        "two coins": {"here": {"0": 0.5, "1": 0.5}},
    }
    assert [row[0] for row in rl.duels(task, policies, 2).margins] == [0, 0, Fraction(-1, 2)]


def test_what_has_been_earned_matters_in_a_duel():
    rows = [("s", "toss", x, 0.5) for x in (0, 1)] + [
        (x, a, "s", p) for x in (0, 1) for a, p in [("safe", 1), ("bet", 0.5), ("bet", 0.5)]
    ]
    task = rl.Task(rl.Dynamics(rows, {"s": 1}), reward=[0, 1, 2, 0, 3, 2, 0, 3], discount=[1, 1] + [0] * 6)
    policies = {"safe": {0: "safe", 1: "safe"}, "bet": {0: "bet", 1: "bet"}, "bet if behind": {0: "bet", 1: "safe"}}
    assert rl.duels(task, policies, 2).margins[0] == [0, Fraction(1, 8), Fraction(-1, 8)]
