"""Reward design, reward machines, constraints and risk."""

from fractions import Fraction
from itertools import combinations, permutations, product

import numpy as np
import pytest
from scipy.optimize import linprog

import rewardlab as rl
from rewardlab.tasks.analysis.rational import exact_occupancy
from tests.strategies import every_point, random_objectives, random_task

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
    assert found.conflict == [({0: "stay", 1: "c"}, ">", {0: "stay", 1: "d"})]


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


def test_one_bit_of_memory_repairs_entailment():
    machine = rl.RewardMachine(False, lambda took_a, s, a, s2: (a == "a", int(a == ("d" if took_a else "c"))))
    task = machine.product(TASK)
    values = [rl.evaluate(task, {state: policy[state[0]] for state in task.states}).start_value for policy in POLICIES]
    assert values == pytest.approx([0, 2 / 3, 2 / 3, 0])
    [history] = rl.histories(TASK, AD, 4)
    assert machine.rewards(history) == [0, 1, 0, 1]


def test_a_memory_without_end_is_refused(monkeypatch):
    monkeypatch.setattr("rewardlab.rewards.machines.MAX_STATES", 100)
    with pytest.raises(ValueError, match="grow without end"):
        rl.RewardMachine(0, lambda n, s, a, s2: (n + 1, 0)).product(TASK)


@pytest.mark.parametrize("seed", range(8))
def test_a_constrained_optimum_is_the_best_mixture(seed):
    task = random_objectives(seed, 2, None)
    gain, cost = every_point(task).T
    floor, found = cost.mean(), rl.solve_constrained(task, "o0", {"o1": cost.mean()})
    assert found.values["o0"] == pytest.approx(-linprog(-gain, [-cost], [-floor], [np.ones(len(gain))], [1]).fun)
    assert rl.objective_values(task, found.policy)[1] >= floor - 1e-9
    with pytest.raises(rl.InfeasibleError, match="o1"):
        rl.solve_constrained(task, "o0", {"o1": cost.max() + 0.01})


def test_the_constrained_counterexamples():
    totals = {"LL": (1, -1), "LR": (0, -1), "RL": (1, -1), "RR": (0, 1)}
    for name, total in totals.items():
        assert (
            tuple(rl.objective_values(rl.worlds.two_turns(), {"start": name[0], "L": name[1], "R": name[1]})) == total
        )

    def rank(a):
        pay, safety = (a.expect(lambda h, i=i: totals["".join(h)][i]) for i in (0, 1))
        return safety >= 0, pay

    a, ll, rr, b = map(rl.lottery, ["0.5 R L + 0.5 R R", "L L", "R R", "0.5 L R + 0.5 R R"])
    assert rank(a) > rank(b) > rank(ll)
    assert rank(rl.mix(0.5, a, rr)) < rank(rl.mix(0.5, ll, rr))
    assert all(rank(rl.mix(p, a, ll)) < rank(b) for p in (0, 0.5, 0.999999))
    assert rank(a) > rank(rr)
    assert rank(rl.mix(0.5, ll, a)) < rank(rl.mix(0.5, ll, rr))


@pytest.mark.parametrize("kappa", [0, 1, 2, Fraction(201, 100), 3])
def test_memory_wins_exactly_above_a_penalty_of_two(kappa):
    task = rl.worlds.coin_then_choice()

    def opposite(history, state):
        return f"take {int(history[0][2] == 'paid 0')}" if state == "choice" else task.world.available(state)[0]

    chances = [Fraction(k, 4) for k in range(5)]
    blind = [rl.mean_variance(task, {"choice": {"take 1": q, "take 0": 1 - q}}, 3, kappa) for q in chances]
    assert blind == [Fraction(1, 2) + q - kappa * (Fraction(1, 4) + q * (1 - q)) for q in chances]
    assert (rl.mean_variance(task, opposite, 3, kappa) > max(blind)) == (kappa > 2)


def test_a_goal_that_asks_nothing_has_a_reward():
    task = rl.worlds.one_choice({"a": [0], "b": [0]})
    assert rl.design_reward(task, acceptable=[{"here": "a"}, {"here": "b"}]).verdict == "yes"
