"""Reward design, against counts from the literature and against a linear programme over every policy."""

import pickle
from fractions import Fraction
from itertools import combinations, permutations, product

import numpy as np
import pytest
from scipy.optimize import linprog

import rewardlab as rl
from rewardlab.preferences.inequalities import Decision
from rewardlab.tasks.analysis.rational import exact_occupancy
from tests.strategies import random_task

TASK = rl.worlds.alternation()
POLICIES = [{0: first, 1: second} for first, second in product("ab", "cd")]
AC, AD, BC, BD = POLICIES


def test_how_many_goals_the_alternating_world_can_express():
    sets = [list(chosen) for size in (1, 2, 3) for chosen in combinations(POLICIES, size)]
    count = [
        sum(rl.design_reward(TASK, acceptable=s, equal=equal).verdict == "yes" for s in sets) for equal in (False, True)
    ]
    assert count == [12, 8]
    assert sum(rl.design_reward(TASK, order=list(order)).verdict == "yes" for order in permutations(POLICIES)) == 8
    assert exact_occupancy(TASK, AD) == {(0, "a", 1): Fraction(4, 3), (1, "d", 0): Fraction(2, 3)}


def test_entailment_is_a_conflict_of_two():
    found = rl.design_reward(TASK, acceptable=[AD, BC])
    assert found.weights == [Fraction(1, 2)] * 2
    assert sorted(str(side) for r in found.conflict for side in (r.better, r.worse)) == sorted(map(str, POLICIES))
    a, b, c, d = TASK.world.transitions()
    assert rl.design_reward(TASK, trajectories=[[(a, d), (a, c)], [(b, c), (b, d)]]).verdict == "no"
    u = rl.utility_of(rl.design_reward(TASK, trajectories=[(a, d), (a, c), (b, c)]).task)
    assert u(rl.sure(a, d)) > u(rl.sure(a, c)) > u(rl.sure(b, c))


def test_steady_state_is_a_conflict_of_one():
    found = rl.design_reward(rl.worlds.stay_or_go(), acceptable=[{0: "stay", 1: "c"}])
    assert found.conflict == [rl.Comparison({0: "stay", 1: "c"}, {0: "stay", 1: "d"}, 1)]
    assert "differ only in state 1," in found.explanation


@pytest.mark.parametrize("seed", range(25))
def test_beating_the_neighbours_is_beating_every_policy(seed):
    task = random_task(seed, states=3, successors=3, discounts=(0.5, 0.9))
    policies = list(rl.deterministic_policies(task.world))
    good = np.random.default_rng(seed).permutation(8) < 1 + seed % 4
    rho = np.array([rl.occupancy(task, policy) for policy in policies])
    same = np.array([[t == other for other in task.world.transitions()] for t in task.world.transitions()])
    gaps = (rho[good][:, None] - rho[~good]).reshape(-1, len(task.world)) @ same
    feasible = linprog(np.zeros(len(task.world)), -gaps.round(12), -np.ones(len(gaps)), bounds=(-1e6, 1e6)).success
    found = rl.design_reward(task, acceptable=[p for p, keep in zip(policies, good, strict=True) if keep])
    assert (found.verdict == "yes") == feasible
    if feasible:
        assert (rho[good] @ found.task.reward).min() > (rho[~good] @ found.task.reward).max()


def test_a_goal_that_asks_nothing_has_a_reward():
    task = rl.worlds.one_choice({"a": [0], "b": [0]})
    assert rl.design_reward(task, acceptable=[{"here": "a"}, {"here": "b"}]).verdict == "yes"


def test_a_conflict_prints_its_ties_and_its_preferences():
    found = rl.design_reward(TASK, acceptable=[AC, AD, BC], equal=True)
    lines = repr(found).splitlines()
    assert "  {0: 'a', 1: 'c'}  ∼  {0: 'a', 1: 'd'}" in lines
    assert any(line.endswith("  ≻  {0: 'b', 1: 'd'}") for line in lines)
    assert repr(pickle.loads(pickle.dumps(found))) == repr(found)


def positions(policy):
    return [TASK.world.actions.index(policy[state]) for state in TASK.states]


def table(policy):
    return np.eye(4)[positions(policy)]


FORMS = {
    "an array of positions": lambda policy: np.array(positions(policy)),
    "a list of positions": positions,
    "a list of names": lambda policy: list(policy.values()),
    "a table": table,
    "a table of lists": lambda policy: table(policy).tolist(),
}


@pytest.mark.parametrize("form", FORMS.values(), ids=FORMS)
def test_policies_may_be_arrays(form):
    ac, ad, bc, bd = map(form, POLICIES)
    for goal in ({"acceptable": [ad]}, {"order": [ad, ac, bc]}, {"order": [[ad, ac], [ac, bc]]}):
        designed = rl.design_reward(TASK, **goal).task
        assert rl.evaluate(designed, AD).start_value > rl.evaluate(designed, AC).start_value
    assert rl.design_reward(TASK, acceptable=[ad, bc]).verdict == "no"
    refused = rl.design_reward(TASK, order=[[ad, ac], [bc, bd]])
    assert [(each.better, each.worse) for each in refused.conflict] == [(AD, AC), (BC, BD)]


def test_a_mixture_lies_between_its_parts():
    mixture = [("1/3", AC), ("2/3", np.array(positions(BD)))]
    for order in ([AC, mixture, BD], [[AC, mixture], [mixture, BD]]):
        designed = rl.design_reward(TASK, order=order).task
        assert rl.evaluate(designed, AC).start_value > rl.evaluate(designed, BD).start_value
    # The mixture is 1/3 of AC and 2/3 of BD, so these weights cancel.
    refused = rl.design_reward(TASK, order=[[mixture, AC], [mixture, BD]])
    assert refused.weights == [Fraction(1, 3), Fraction(2, 3)]


def test_an_order_of_mixtures_alone_is_not_read_as_chains():
    halves = [[(0.5, AC), (0.5, BD)], [(0.5, AD), (0.5, BC)]]  # each takes every action half of the time
    assert "same value under every Markov reward" in " ".join(repr(rl.design_reward(TASK, order=halves)).split())


def test_a_list_that_could_be_a_table_or_a_chain_is_never_guessed_at():
    task = rl.Task(rl.Dynamics([(s, a, 1 - s, 1) for s in (0, 1) for a in (0, 1)], {0: 1}), reward=0, discount=0.5)
    with pytest.raises(ValueError, match="one table of probabilities, or a chain of 2 policies"):
        rl.design_reward(task, order=[[[0, 1], [1, 0]], [[1, 0], [0, 1]]])
    chains = [[[0, 0], [1, 1]], [[1, 1], [0, 0]]]
    assert len(rl.design_reward(task, order=chains).conflict) == 2
    chains_of_tables = [[[[1, 0], [1, 0]], [[0, 1], [0, 1]]], [[[0, 1], [0, 1]], [[1, 0], [1, 0]]]]
    assert len(rl.design_reward(task, order=chains_of_tables).conflict) == 2
    tables = [[["1/4", "3/4"], [1, 0]], [["3/4", "1/4"], [1, 0]]]
    designed = rl.design_reward(task, order=tables).task
    assert designed.reward[1] > designed.reward[0]


@pytest.mark.parametrize(
    ("goal", "error", "message"),
    [
        ({}, ValueError, "exactly one"),
        ({"order": []}, ValueError, "not empty"),
        ({"order": [AC], "acceptable": [AC]}, ValueError, "exactly one"),
        ({"acceptable": AC}, TypeError, "a list of policies"),
        ({"acceptable": positions(AC)}, TypeError, "a list of policies"),
        ({"order": table(AC)}, TypeError, "a list of policies"),
        ({"order": [(0.5, AC), (0.5, BD)]}, TypeError, "a list of policies"),
        ({"order": [AC, [AD, BD]]}, TypeError, "both policies and lists"),
        ({"acceptable": [[(0.5, AC), (0.5, BD)]]}, TypeError, "mixture"),
        ({"acceptable": [rl.uniform_policy(TASK.world)]}, ValueError, "must be deterministic"),
        ({"trajectories": [((0, "a", 0),), ()]}, ValueError, r"\(0, 'a', 0\) is not a"),
        ({"trajectories": [(), ()], "everywhere": True}, ValueError, "applies only to policies"),
    ],
)
def test_a_bad_goal_is_refused(goal, error, message):
    with pytest.raises(error, match=message):
        rl.design_reward(TASK, **goal)


def test_everywhere_makes_an_unvisited_state_count_and_keeps_the_start():
    task = rl.worlds.stay_or_go()
    designed = rl.design_reward(task, acceptable=[{0: "stay", 1: "c"}], everywhere=True).task
    assert rl.solve(designed).policy == {0: "stay", 1: "c"}
    assert designed.world.starts() == {0: 1}


@pytest.mark.parametrize("goal", [{"order": [AC, BD]}, {"trajectories": [((0, "a", 1),), ()]}])
def test_a_reward_that_breaks_the_goal_is_never_given(goal, monkeypatch):
    wrong = Decision({(0, "a", 1): Fraction(-1)}, None)
    for name in ("decide", "decide_on_policies"):
        monkeypatch.setattr(f"rewardlab.rewards.design.{name}", lambda *_: wrong)
    with pytest.raises(rl.ConvergenceError, match="rounding to floats loses them"):
        rl.design_reward(TASK, **goal)


def test_weights_with_thousands_of_digits_are_printed_rounded():
    weight = Fraction(1, 4) + Fraction(1, 3**10_000)
    found = rl.Design("no", conflict=[rl.Comparison(AC, AD, 1), rl.Comparison(AD, AC, 1)], weights=[weight, 1 - weight])
    assert "0.25, 0.75 (rounded from .weights)" in " ".join(repr(found).split())
