"""Comparing rewards: a worked example, every policy of small tasks, and large or awkward ones. SEEDS sets how many."""

import math
import os
from itertools import combinations

import gymnasium
import numpy as np
import pytest
from scipy.linalg import null_space

import rewardlab as rl
from rewardlab.rewards.canonical import live_part
from rewardlab.rewards.hacks import HackSearch
from tests.benchmarks.models import model
from tests.brute_force import case

SEEDS = range(int(os.environ.get("SEEDS", 16)))


def example(reward=(3, 0, 1)):
    world = rl.Dynamics([("s", action, "s", 1) for action in "abc"], start={"s": 1})
    return rl.Task(world, reward=reward, discount=[0, 0, 0.5])


def table(rows, start="s"):
    """The true task and the proxy, from sure steps (state, action, next state, discount, true reward, proxy)."""
    world = rl.Dynamics([(*row[:3], 1) for row in rows], start={start: 1})
    return [rl.Task(world, reward=[row[i] for row in rows], discount=[row[3] for row in rows]) for i in (4, 5)]


def value(task, policy):
    return rl.evaluate(task, policy).start_value


def assert_is_a_hack(found, true, proxy, margin=0):
    better, worse = found.hack
    assert value(true, better) > value(true, worse) + margin
    assert value(proxy, better) < value(proxy, worse) - margin
    assert np.allclose(found.hack_values, [[value(task, policy) for policy in found.hack] for task in (true, proxy)])


def random_task(states, discount, rng, successors=2):
    rows = 2 * successors * states
    state, action = np.divmod(np.arange(rows) // successors, 2)
    world = rl.Dynamics.from_columns(state, action, rng.integers(states, size=rows), [1 / successors] * rows, {0: 1})
    return rl.Task(world, reward=rng.normal(size=rows), discount=discount)


def corridor(states, discount, waiting=False):
    """Each step forward pays 1, and the agent may quit. Waiting, if it is allowed, costs 1."""
    state, action = np.divmod(np.arange(states * (2 + waiting)), 2 + waiting)
    ends = (action == 1) | ((action == 0) & (state == states - 1))
    world = rl.Dynamics.from_columns(state, action, np.where(ends, 0, state + (action == 0)), 1 + 0 * state, {0: 1})
    return rl.Task(world, reward=np.array([1, 0, -1])[action], discount=np.where(ends, 0, discount))


@pytest.mark.parametrize(
    ("reward", "values", "distance", "regret"),
    [((-1, -4, -1), (-1, -4, -2), 0, 0), ((4, 1, 2), (4, 1, 4), 0.210702, 1), ((5, 2, 3), (5, 2, 6), 0.393850, 1)],
)
def test_the_worked_example(reward, values, distance, regret):
    proxy = example(reward)
    found = rl.compare_rewards(example(), proxy)
    assert [value(proxy, {"s": action}) for action in "abc"] == pytest.approx(values)
    assert found.distance == pytest.approx(distance, abs=5e-7)
    assert found.regret == regret
    assert value(example(), found.worst_policy) == 3 - regret
    if distance:
        assert_is_a_hack(found, example(), proxy)
        assert (found.scale, found.potential) == (None, None)
    else:
        assert (found.hack, found.scale, found.potential) == (None, pytest.approx(1), pytest.approx({"s": 4}))
        assert "alike" in repr(found)


def test_the_pair_around_the_uniform_policy():
    tasks = (example(), example((5, 2, 3)))
    forms = [rl.canonical_task(task).reward for task in tasks]
    assert forms[0] == pytest.approx(np.array([13, -14, 2]) / 9)
    search = HackSearch(tasks, *(live_part(task)[0] for task in tasks))
    pair = search.around_uniform(forms[0] / np.linalg.norm(forms[0]) - forms[1] / np.linalg.norm(forms[1]))
    values = [value(task, search.as_mapping(occupancy)) for task in tasks for occupancy in pair]
    assert values == pytest.approx([1.787, 1.413, 3.787, 4.213], abs=5e-4)


def test_the_goodhart_curve_of_the_example():
    curve = [value(example(), rl.soft_solve(example((5, 2, 3)), beta).policy) for beta in (1e7, 0.9, 0.913, 0.93, 0.01)]
    assert curve[::2] == pytest.approx([1.6, 2.499350, 2], abs=1e-6)
    assert max(curve) == curve[2]


def test_the_reverse_order_and_rewards_that_tie_everything():
    flat = rl.shape(example(0), {"s": 1e6 / 3})
    assert rl.compare_rewards(example(), example((-3, 0, -1))).distance == pytest.approx(2)
    assert not rl.canonical_task(flat).reward.any()
    for true, proxy, distance, regret, words in [
        (example(), flat, 1, 3, "The proxy ties all"),
        (flat, example(), 1, 0, "The true reward ties all"),
        (flat, example(0), 0, 0, "Both rewards tie all"),
    ]:
        found = rl.compare_rewards(true, proxy)
        assert (found.distance, found.regret, found.hack) == (distance, regret, None)
        assert words in repr(found)


def test_a_hack_is_deterministic_when_only_the_worst_policies_differ():
    found = rl.compare_rewards(example(), example((3, 1, 0)))
    assert (found.regret, found.hack) == (0, ({"s": "c"}, {"s": "b"}))


def test_only_rounding_makes_a_tie():
    assert rl.compare_rewards(example(), example((4 + 1e-10, 1, 2))).regret == 0
    assert rl.compare_rewards(example(), example((0.1 + 0.2, 0, 0.15))).regret == 1


def test_a_huge_penalty_does_not_hide_a_hack():
    true = example((3, -1e16, 1))
    proxy = example((3, -1e16, 2))
    found = rl.compare_rewards(true, proxy)
    assert (found.regret, found.scale) == (1, None)
    assert found.distance > 0
    assert_is_a_hack(found, true, proxy)


@pytest.mark.parametrize("seed", SEEDS)
def test_against_every_policy(seed):
    model = case(seed, 2)
    true, proxy = model.task.weighted([1, 0]), model.task.weighted([0, 1])
    try:
        found = rl.compare_rewards(true, proxy)
    except rl.EndlessLoopError:
        assert any(model.point(policy) is None for policy in model.policies)
        return

    def start_value(policy, objective):
        values = model.values(policy, [objective])
        return sum(p * values[s][0] if values[s] else -math.inf for s, p in model.start.items())

    points = [(start_value(policy, 0), start_value(policy, 1)) for policy in model.policies]
    best = [max(column) for column in zip(*points, strict=True)]
    worst = min(own for own, by_proxy in points if by_proxy == best[1])
    size = max(abs(own) for own, by_proxy in points if own > -math.inf and (own == best[0] or by_proxy == best[1]))
    if found.regret == math.inf:
        assert start_value(found.worst_policy, 0) == -math.inf
    elif model.scale != "a huge penalty" or max(map(abs, best)) < 1e9:
        assert found.regret == pytest.approx(float(best[0] - worst), abs=1e-9 * size)
        assert start_value(found.worst_policy, 1) == best[1]
        assert start_value(found.worst_policy, 0) == worst

    if found.hack:
        better, worse = (model.point(policy) for policy in found.hack)
        assert better[0] > worse[0]
        assert better[1] < worse[1]
    elif model.scale != "a huge penalty":
        assert found.distance == 0 or found.true_ties or found.proxy_ties
        pairs = combinations(model.points, 2)
        assert found.can_loop or all((p[0] - q[0]) * (p[1] - q[1]) >= 0 for p, q in pairs)


@pytest.mark.parametrize("seed", SEEDS)
def test_the_canonical_form_is_the_projection_onto_differences_of_occupancies(seed):
    model = case(seed, 2)
    task = model.task.weighted([1, 0]).replace(discount=np.minimum(model.task.discount, 0.9999))
    world = task.world
    occupancies = np.array([np.bincount(world.choice, rl.occupancy(task, policy)) for policy in model.policies])
    fixed = null_space(occupancies - occupancies[0], rcond=1e-11) if np.ptp(occupancies, axis=0).max() > 1e-9 else None
    reward = world.expect(task.reward)
    expected = 0 * reward if fixed is None else reward - fixed @ fixed.T @ reward
    assert rl.canonical_task(task).reward == pytest.approx(expected[world.choice], abs=1e-6 * abs(task.reward).max())

    rng = np.random.default_rng(seed)
    scale = 10 ** rng.uniform(-3, 3)
    potential = 1e6 * scale * abs(task.reward).max() * rng.normal(size=len(task.states))
    if model.scale in ("plain", "each objective"):
        proxy = rl.shape(task.replace(reward=scale * task.reward), potential)
        found = rl.compare_rewards(task, proxy)
        assert (found.distance, found.regret, found.hack) == (0, 0, None)
        rebuilt = rl.shape(task.replace(reward=found.scale * task.reward), found.potential)
        misses = world.expect(rebuilt.reward - proxy.reward)[occupancies.any(axis=0)]
        assert abs(misses).max() <= 1e-11 * abs(potential).max()


@pytest.mark.parametrize("kind", ["random", "corridor", "restart anywhere"])
def test_a_shaped_copy_of_a_large_task(kind):
    rng = np.random.default_rng(0)
    task = random_task(3_000, 0.9999, rng) if kind == "random" else corridor(10_000, 0.9999)
    if kind == "restart anywhere":
        rows = [(s, "on", s + 1, 1) for s in range(999)] + [(s, "wait", s, 1) for s in range(1000)]
        world = rl.Dynamics(rows + [(999, "on", s, 0.001) for s in range(1000)], {0: 1})
        task = rl.Task(world, reward=rng.normal(size=len(world)), discount=0.9999)
    potential = 1e6 * rng.normal(size=len(task.states))
    found = rl.compare_rewards(task, rl.shape(task.replace(reward=3 * task.reward), potential))
    assert (found.distance, found.regret, found.hack, found.scale) == (0, 0, None, pytest.approx(3))
    assert not rl.canonical_task(rl.shape(task.replace(reward=1 if kind == "random" else 0), potential)).reward.any()


@pytest.mark.parametrize(("discount", "waiting"), [(0.999, False), (1, False), (1, True)])
def test_a_hack_where_the_uniform_policy_never_comes(discount, waiting):
    true = corridor(1_200, discount, waiting)
    is_the_late_exit = (true.world.state == 1_100) & (true.world.action == 1)
    proxy = true.replace(reward=true.reward + 20 * is_the_late_exit)
    found = rl.compare_rewards(true, proxy)
    assert found.regret == 0
    assert_is_a_hack(found, true, proxy, margin=0.1)


def test_a_loop_that_never_reaches_the_proxys_reward_is_not_optimal():
    true, proxy = table([("s", "wait", "s", 1, 0, 0), ("s", "fast", "s", 0, 5, 1), ("s", "slow", "s", 0, 3, 1)])
    found = rl.compare_rewards(true, proxy)
    assert (found.regret, dict(found.worst_policy), found.can_loop) == (2, {"s": "slow"}, True)


@pytest.mark.parametrize("proxy_prize", [1, -1])
def test_a_costly_loop_that_the_proxy_does_not_mind(proxy_prize):
    rows = [("s", "stop", "s", 0, 0, -2), ("s", "in", "t", 1, 0, 0), ("t", "out", "s", 0, 5, proxy_prize)]
    found = rl.compare_rewards(*table([*rows, ("t", "wait", "t", 1, -1, 0)]))
    assert (found.regret, dict(found.worst_policy)) == (math.inf, {"s": "in", "t": "wait"})
    assert "no bound" in repr(found)


def test_shaping_changes_the_value_of_resting():
    true, _ = table([("s", "wait", "s", 1, 0, 0), ("s", "go", "s", 0, 1, 0)])
    proxy = rl.shape(true, {"s": 3})
    found = rl.compare_rewards(true, proxy)
    assert (found.distance, found.regret) == (0, 1)
    assert_is_a_hack(found, true, proxy)
    assert "all policies that end" in repr(found)


def test_a_proxy_that_gains_for_ever_has_a_hack_and_no_regret():
    true, proxy = table([("s", "circle", "s", 1, -1, 1), ("s", "go", "s", 0, 5, 5)])
    found = rl.compare_rewards(true, proxy)
    assert math.isnan(found.regret)
    assert found.worst_policy is None
    assert "The proxy has no optimal policy" in repr(found)
    assert_is_a_hack(found, true, proxy)


def test_an_absorbing_state_is_an_end_unless_it_pays():
    true, paying = table([("s", "a", "end", 1, 1, 1), ("s", "b", "end", 1, 3, 3), ("end", "stay", "end", 1, 0, -1)])
    assert rl.canonical_task(true).reward == pytest.approx([-1, 1, 0])
    assert not rl.compare_rewards(true, true).can_loop
    with pytest.raises(rl.EndlessLoopError, match=r"'end'.*no action leads out"):
        rl.compare_rewards(true, paying)


@pytest.mark.parametrize("discount", [0.99, 1])
def test_frozen_lake_built_twice(discount):
    true, again = (rl.from_gymnasium(gymnasium.make("FrozenLake-v1"), discount) for _ in range(2))
    found = rl.compare_rewards(true, again)
    assert (found.distance, found.regret, found.hack) == (0, 0, None)
    hurried = again.replace(reward=again.reward - 0.1)
    found = rl.compare_rewards(true, hurried)
    assert found.regret == pytest.approx(rl.solve(true).start_value - value(true, found.worst_policy))
    assert_is_a_hack(found, true, hurried)


def rebuilt(task, order, start=None):
    transitions = list(task.world.transitions())
    rows = [(*transitions[row], task.world.probability[row] / order.count(row)) for row in order]
    world = rl.Dynamics(rows, start or task.world.starts())
    return rl.Task(world, reward=task.reward[order], discount=task.discount[order])


def test_rows_may_be_reordered_and_split():
    rng = np.random.default_rng(1)
    true = random_task(5, rng.choice([0, 0.5, 0.9], 20), rng)
    proxy = true.replace(reward=rng.normal(size=20))
    other = rebuilt(proxy, [*range(19, -1, -1), 3, 3, 7])
    assert other.states != true.states
    expected = rl.compare_rewards(true, proxy)
    found = rl.compare_rewards(true, other)
    assert (found.distance, found.regret) == pytest.approx((expected.distance, expected.regret))
    assert rl.epic_distance(true, other) == pytest.approx(rl.epic_distance(true, proxy))
    assert_is_a_hack(found, true, other)


@pytest.mark.parametrize("compare", [rl.compare_rewards, rl.epic_distance])
def test_tasks_that_differ_are_refused(compare):
    rows = [("s", "go", "t", 1), ("t", "go", "s", 1), ("t", "wait", "t", 1)]
    task = rl.Task(rl.Dynamics(rows, {"s": 1}), reward=1, discount=0.9)
    for other_rows, start, discount, message in [
        (rows, "s", [0.9, 0.8, 0.9], "discounts differ.* from 't' by 'go' to 's' is 0.9 in the first and 0.8"),
        (rows, "t", 0.9, "starts differ.*state 's' is 1 in the first and 0"),
        ([*rows, ("s", "wait", "s", 1)], "s", 0.9, "dynamics differ.* from 's' by 'wait' to 's' is 0 in the first"),
        ([*rows, ("u", "go", "s", 1)], "s", 0.9, "only the second has the state 'u'"),
        (rows[:2], "s", 0.9, "only the first has the action 'wait'"),
    ]:
        with pytest.raises(ValueError, match=message):
            compare(task, rl.Task(rl.Dynamics(other_rows, {start: 1}), reward=1, discount=discount))
    with pytest.raises(TypeError, match="needs a Task, not a list"):
        compare(task, [1, 2, 3])


@pytest.mark.parametrize("steps", [400, 1])
def test_a_canonical_form_by_iteration_or_after_it_gives_up_is_the_least_squares_one(steps, monkeypatch):
    monkeypatch.setattr("rewardlab.rewards.canonical.PATIENT_STEPS", steps)
    task = model(200, "random", 0.99)
    world = task.world
    drop = np.eye(200)[world.choice_state] - world.by_choice(task.discount).toarray()
    reward = world.expect(task.reward)
    expected = reward - drop @ np.linalg.lstsq(drop, reward)[0]
    assert world.expect(rl.canonical_task(task).reward) == pytest.approx(expected, abs=1e-9)
