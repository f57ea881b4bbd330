"""The lemmas of both bridges, on seeded random tasks."""

import numpy as np
import pytest
from scipy.optimize import linprog

import rewardlab as rl
from rewardlab.objectives.ordinal import history_counts
from tests.strategies import every_point, random_objectives, random_task

seeds = pytest.mark.parametrize("seed", range(10))


def levelled(seed):
    task, rng = random_task(seed, discounts=(0.3, 0.5, 0.9)), np.random.default_rng(seed)
    levels = np.sort(rng.normal(size=3))
    rank = {t: i % 3 for i, t in enumerate(dict.fromkeys(task.world.transitions()))}
    return task.replace(reward=lambda *t: levels[rank[t]]), levels, list(rank)


@seeds
def test_value_is_gaps_times_decumulative_counts(seed):
    task, levels, _ = levelled(seed)
    policy = rl.uniform_policy(task.world)
    counts = rl.objective_values(rl.ordered_rewards(task), policy)
    assert np.diff(levels, prepend=0) @ counts == pytest.approx(rl.evaluate(task, policy).start_value)


@seeds
def test_value_is_gaps_between_histories_times_their_objectives(seed):
    task, _, (a, b, c, *_) = levelled(seed)
    u, policy = rl.utility_of(task), rl.uniform_policy(task.world)
    ranked = sorted([(a, b), (b, c, c), (c,)], key=lambda history: u(rl.sure(*history)))
    worth = [float(u(rl.sure(*history))) for history in ranked]
    counts = rl.objective_values(rl.ordered_histories(task, ranked), policy)
    assert np.diff(worth, prepend=0) @ counts == pytest.approx(rl.evaluate(task, policy).start_value)
    assert history_counts(task, [(c,)]).ravel().tolist() == [0, 0, 1]


@seeds
def test_minimax_regret_is_the_chebyshev_optimum_and_is_undominated(seed):
    task = random_objectives(seed, 3, None)
    points, found = every_point(task), rl.minimax_regret(task)
    n, weights = len(points), np.vstack([np.eye(3), np.random.default_rng(seed).dirichlet(np.ones(3), 300)])
    best = (weights @ points.T).max(axis=1)
    over_mixtures = linprog(
        [0] * n + [1], np.column_stack([-weights @ points.T, -np.ones(303)]), -best, [[1] * n + [0]], [1]
    )
    assert found.regret == pytest.approx(over_mixtures.fun, abs=1e-7)
    assert (best - weights @ rl.objective_values(task, found.policy)).max() == pytest.approx(found.regret, abs=1e-7)
    improved = linprog(-points.sum(axis=1), -points.T, 1e-9 - found.values, [[1] * n], [1])
    assert -improved.fun == pytest.approx(found.values.sum(), abs=1e-5)


@seeds
def test_questions_lead_to_the_hidden_weights_best_policy(seed):
    task, w = random_objectives(seed, 2 + seed % 4, 0.9), np.random.default_rng(seed).dirichlet(np.ones(2 + seed % 4))
    best, asked = (every_point(task) @ w).max(), []

    def prefer(u, v):
        asked.append(u)
        return w @ u >= w @ v

    front = rl.pareto_front(task)
    found = [
        rl.interactive_value_iteration(task, prefer),
        rl.choose_from(front, prefer),
        rl.choose_from(front.cover(0.1), prefer),
    ]
    assert [w @ f.values for f in found[:2]] == pytest.approx([best, best], abs=1e-4)
    assert w @ found[2].values >= best / 1.1
    assert sum(f.queries for f in found) == len(asked)


@seeds
def test_margins_come_from_histories_and_the_optimal_mixture_is_unbeaten(seed):
    task = random_task(seed, successors=1, states=3, actions=3, discounts=[0.5])
    policies = {f"p{k}": {s: {k: 0.5, (k + 1 + s % 2) % 3: 0.5} for s in task.states} for k in range(3)}
    found, u = rl.duels(task, policies, steps=2), rl.utility_of(task)
    a, b = (rl.histories(task, policies[name], 2) for name in ("p0", "p1"))
    assert found.margins[0][1] == sum(
        p * q * u.compare(rl.sure(*g), rl.sure(*h)) for g, p in a.items() for h, q in b.items()
    )
    assert min(found.against(list(found.optimal_mixture.values())).values()) == 0


def test_a_bandit_learns_a_mixture_that_is_hard_to_beat():
    dice = rl.worlds.one_choice({"a": [2], "b": [1, 1, 4], "c": [0, 3, 3]})
    found = rl.duels(dice, {name: {"here": name} for name in "abc"}, 1)
    first, *_, last = (min(found.against(mixture).values()) for mixture in found.bandit(30_000)[[0, -1]])
    assert first == pytest.approx(-2 / 27)
    assert last > first / 2
