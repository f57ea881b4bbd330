"""Every solver against every policy, in fractions. Set SEEDS to try more tasks than the usual few."""

import os
from fractions import Fraction
from functools import partial
from itertools import compress

import numpy as np
import pytest

import rewardlab as rl
from tests.brute_force import best_mixture, case, undominated, vertices

SEEDS = range(int(os.environ.get("SEEDS", 80)))
pytestmark = pytest.mark.parametrize("seed", SEEDS)


def assert_close(found, expected, size, tolerance=1e-9):
    gaps = abs(np.array(found, dtype=float) - np.array(expected, dtype=float))
    assert (gaps <= tolerance * np.array(size, dtype=float)).all(), (found, np.array(expected, dtype=float))


def with_objectives(seed):
    """A case and its points. If no policy has a value, every solver must say so, and there is nothing to compare."""
    model = case(seed, 3 if seed % 3 == 0 else 2)
    points = model.points
    if not points:
        for solver in (rl.pareto_front, rl.ideal_point, rl.solve_lexicographic, rl.minimax_regret):
            with pytest.raises(rl.EndlessLoopError):
                solver(model.task)
        return with_objectives(seed + 10_007)
    return model, points


def test_solve_and_evaluate_are_right_at_each_states_own_scale(seed):
    model = case(seed, 1)
    task = model.task.weighted([1])
    every = [model.values(policy) for policy in model.policies]
    best = [max((values[s][0] for values in every if values[s]), default=None) for s in model.states]
    # Only a state that the start cannot reach may have a loop that gains, and then it has no optimal value.
    best = [None if gains_for_ever(model, s) else value for s, value in zip(model.states, best, strict=True)]
    has_value = np.array([value is not None for value in best])
    best = np.array(best)[has_value]
    solvers = [rl.solve, rl.policy_iteration]
    if task.discount.max() < 1:
        solvers.append(partial(rl.solve, method="modified policy iteration"))
    for solver in solvers:
        if not has_value[task.world.start > 0].all():
            with pytest.raises(rl.EndlessLoopError):
                solver(task)
            continue
        found = solver(task)
        assert np.array_equal(np.isnan(found.values), ~has_value)
        sizes = np.array([size for [size] in model.values(found.policy, absolute=True).values()])[has_value]
        achieved = [value for [value] in compress(model.values(found.policy).values(), has_value)]
        assert_close(achieved, best, sizes)
        assert_close(found.values[has_value], best, sizes)
        assert_close(found.values[has_value], best, found.error_bound + 1e-15 * float(max(sizes)), tolerance=1)
        assert_close(rl.evaluate(task, found.policy).values[has_value], best, sizes)


def gains_for_ever(model, state):
    """Whether some action stays in `state` for sure, with no discount, and pays more than 0 on average."""
    for action in model.task.world.available(state):
        rows = [row for row in model.rows if row[:2] == (state, action)]
        if all(row[2] == state and row[4] == 1 for row in rows) and sum(row[3] * row[5][0] for row in rows) > 0:
            return True
    return False


def test_the_values_of_a_random_policy(seed):
    model, _ = with_objectives(seed)
    policy = rl.uniform_policy(model.task.world)
    expected = model.point(policy)
    if expected is None:
        with pytest.raises(rl.EndlessLoopError):
            rl.objective_values(model.task, policy)
    else:
        assert_close(rl.objective_values(model.task, policy), expected, model.size(policy))


@pytest.mark.parametrize("kind", ["mixed", "deterministic"])
def test_fronts(seed, kind):
    model, points = with_objectives(seed)
    front = rl.pareto_front(model.task, kind)
    achieved = [model.point(policy) for policy in front.policies]
    for values, point, policy in zip(front.values, achieved, front.policies, strict=True):
        assert_close(values, point, model.size(policy))
    expected = vertices(points) if kind == "mixed" else undominated(points)
    if model.scale != "a huge penalty":
        assert achieved == expected
    else:  # beside a penalty of 1e15 that is paid, a float cannot hold a difference of 1
        small = [point for point in expected if min(point) > -1e6]
        assert [point for point in achieved if min(point) > -1e6] == small
        for point in expected:
            reach = {i: x - abs(x) / 10**7 for i, x in enumerate(point)}
            least = reach.pop(0)
            assert best_mixture(achieved, reach) >= least


def test_the_ideal_and_the_lexicographic_best(seed):
    model, points = with_objectives(seed)
    sizes = [
        max(abs(x) for x in column if abs(x) <= 1e3 * abs(max(column)) + 1e3) for column in zip(*points, strict=True)
    ]
    policy, values = rl.solve_lexicographic(model.task)
    assert_close(values, model.point(policy), model.size(policy))
    if max(points)[0] > -1e6 or model.scale != "a huge penalty":
        assert_close(values, max(points), model.size(policy))
    assert_close(rl.ideal_point(model.task), [max(column) for column in zip(*points, strict=True)], sizes)


@pytest.mark.parametrize("where", ["inside", "at a point", "at the ideal", "out of reach"])
def test_constraints(seed, where):
    model, points = with_objectives(seed)
    front = undominated(points)
    low, high = front[-1], front[0]
    floors = {i: (low[i] + 2 * high[i]) / 3 for i in range(1, len(model.names))}
    if where == "at a point":
        floors = dict(list(enumerate(front[len(front) // 2]))[1:])
    elif where != "inside":
        ideal = max(point[1] for point in points)
        floors = {1: ideal if where == "at the ideal" else ideal + (abs(ideal) or 1) / Fraction(1000)}
    at_least = {model.names[i]: float(floor) for i, floor in floors.items()}
    expected = best_mixture(front, floors)
    if expected is None:
        with pytest.raises(rl.InfeasibleError):
            rl.solve_constrained(model.task, "o0", at_least)
        return
    try:
        found = rl.solve_constrained(model.task, "o0", at_least)
    except rl.EndlessLoopError as error:
        assert_may_rest(model, error)
        return
    achieved, size = model.point(found.policy), model.size(found.policy)
    assert_close(list(found.values.values()), achieved, size)
    assert achieved[0] >= expected - 1e-7 * size[0]
    assert all(achieved[i] >= floor - 1e-8 * size[i] for i, floor in floors.items())


def assert_may_rest(model, error):
    """No stationary policy can rest only some of the time. That is a fair refusal only if resting is on offer."""
    assert "only some of the time" in str(error)
    world = model.task.world
    pays = np.array([abs(world.expect(reward)) for reward in model.task.objectives.values()]).max(axis=0) > 1e-30
    assert (~pays & (world.expect(model.task.discount < 1) == 0)).any()


def test_minimax_regret(seed):
    model, points = with_objectives(seed)
    front = undominated(points)
    ideal = [max(column) for column in zip(*points, strict=True)]
    try:
        found = rl.minimax_regret(model.task)
    except rl.EndlessLoopError as error:
        assert_may_rest(model, error)
        return
    achieved, size = model.point(found.policy), model.size(found.policy)
    assert_close(found.values, achieved, size)
    slack = [Fraction(1e-7 * (s + abs(best))) for s, best in zip(size, ideal, strict=True)]
    assert all(best - x <= Fraction(found.regret) + room for best, x, room in zip(ideal, achieved, slack, strict=True))
    # No mixture has a regret that is clearly less.
    floors = {i: best - Fraction(found.regret) + max(slack) for i, best in enumerate(ideal)}
    least = floors.pop(0)
    rival = best_mixture(front, floors)
    assert rival is None or rival <= least


def test_questions_find_the_best_policy_for_hidden_weights(seed):
    model, points = with_objectives(seed)
    units = [
        max(min(abs(x), 10) if model.scale == "a huge penalty" else abs(x) for x in c) or 1
        for c in zip(*points, strict=True)
    ]
    weights = np.random.default_rng(seed).dirichlet(np.ones(len(units))) / np.array(units, dtype=float)
    best = (np.array(points, dtype=float) @ weights).max()

    def prefer(u, v):
        return bool(weights @ u >= weights @ v)

    found = [rl.choose_from(rl.pareto_front(model.task), prefer)]
    if model.task.discount.max() < 0.999:
        found.append(rl.interactive_value_iteration(model.task, prefer))
    for chosen in found:
        assert_close(weights @ chosen.values, best, weights @ model.size(chosen.policy), tolerance=1e-4)
