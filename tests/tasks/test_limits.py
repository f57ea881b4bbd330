"""Constraints and risk."""

from fractions import Fraction

import numpy as np
import pytest
from scipy.optimize import linprog

import rewardlab as rl
from tests.strategies import every_point, random_objectives


@pytest.mark.parametrize("seed", range(8))
def test_a_constrained_optimum_is_the_best_mixture(seed):
    task = random_objectives(seed, 2, None)
    task = task.replace(objectives={"o0": task.objectives["o0"], "o1": -task.objectives["o1"]})
    gain, cost = every_point(task).T
    floor = (cost[gain.argmax()] + cost.max()) / 2
    found = rl.solve_constrained(task, "o0", {"o1": floor})
    assert found.values["o0"] < gain.max() - 1e-6  # the floor binds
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
