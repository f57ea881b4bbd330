"""Changes of discount and ranges of rewards, against closed forms and against every policy of small random tasks."""

import math
import os
from fractions import Fraction

import numpy as np
import pytest

import rewardlab as rl
from rewardlab.figures.preferences.route_choice import break_even_cost, trips
from rewardlab.rewards.auditing.expansions import Expansion
from rewardlab.tasks.planning.bellman import Bellman
from rewardlab.tasks.scaling import discount_shape, with_largest_discount
from tests.benchmarks.models import model

SEEDS = range(int(os.environ.get("SEEDS", 14)))


def random_task(seed):
    """Whole or float rewards at any scale, with ties, repeated rows, missing actions, and discounts of 0 and 1."""
    random = np.random.default_rng(seed)
    states = random.integers(2, 6)
    rows = []
    for state in range(states):
        for action in random.choice(3, random.integers(1, 4 if states < 5 else 3), replace=False):
            chances = [[1], [1], [0.5, 0.5], [0.1, 0.9]][random.integers(4)]
            rows += [(state, f"a{action}", int(random.integers(states)), chance) for chance in chances]
    world = rl.Dynamics(rows, start={0: 1} if seed % 4 else {0: 0.3, 1: 0.7})
    reward = random.integers(-3, 3, len(rows)) if seed % 5 else random.normal(size=len(rows))
    discounts = [[0.9], [0, 1, 1], [0, 0.4, 0.8, 0.8], [0, 0.5, 1, 1, 1], [0], [0, 1, 1, 1], [0.5]][seed % 7]
    scale = 10.0 ** random.choice([0, 0, -9, 9])
    return rl.Task(world, reward=scale * reward, discount=random.choice(discounts, len(rows)))


def start_values(task, policies, gammas):
    """Each policy's value at each discount, by dense linear algebra."""
    world = task.world
    chosen = np.array([policy.chosen for policy in policies])
    matrices = world.by_choice(discount_shape(task)).toarray()[chosen]
    systems = np.eye(len(task.states)) - np.multiply.outer(gammas, matrices)
    return np.linalg.solve(systems, world.expect(task.reward)[chosen][None, ..., None])[..., 0] @ world.start


def assert_right_discounts(task, found, policies):
    unit = abs(task.reward).max()
    assert found.is_complete
    assert found.searched == (0, 0.9999)
    for low, high, policy in found.intervals:
        gammas = np.linspace(low + 1e-9, high - 1e-9, 25)
        values = start_values(task, [policy, *policies], gammas)
        assert (values.max(axis=1) - values[:, 0] <= 1e-10 * unit / (1 - gammas) ** 1.5).all()
    for gamma, below, above, _ in found.changes:
        values = start_values(task, [below, above], np.array([gamma - 1e-8, gamma + 1e-8]))
        assert values[0, 0] > values[0, 1]
        assert values[1, 0] < values[1, 1]


@pytest.mark.parametrize("seed", SEEDS)
def test_discounts_against_every_policy(seed):
    task = random_task(seed)
    assert_right_discounts(task, rl.discount_changes(task), list(rl.deterministic_policies(task.world)))


def regret(task, policy):
    """Infinite if the policy has no value, or if some loop gains for ever."""
    try:
        return rl.solve(task).start_value - rl.evaluate(task, policy).start_value
    except rl.EndlessLoopError:
        return math.inf


@pytest.mark.parametrize("seed", SEEDS)
def test_ranges_against_every_policy(seed):
    task = with_largest_discount(random_task(seed), 0.9)
    policies = list(rl.deterministic_policies(task.world))
    direction = np.random.default_rng(seed).normal(size=len(task.world))
    found = rl.reward_ranges(task, None if seed % 2 else {"mine": direction})
    unit = abs(task.reward).max()
    [values] = start_values(task, [found.policy, *policies], np.array([0.9]))
    for each in found.ranges.values():
        for sign, end in [(-1, each.lower), (1, each.upper)]:
            moving = task.replace(reward=sign * each.direction)
            [slopes] = start_values(moving, [found.policy, *policies], np.array([0.9]))
            gains = slopes > slopes[0] + 1e-11
            crossings = (values[0] - values[gains]) / (slopes[gains] - slopes[0])
            assert sign * end.shift == pytest.approx(crossings.min(initial=math.inf), rel=1e-8, abs=1e-9 * unit)
            if gains.any():
                steepest = slopes[gains][crossings <= crossings.min() * (1 + 1e-9) + 1e-10 * unit].max()
                assert start_values(moving, [end.policy], np.array([0.9])).item() == pytest.approx(steepest)
                assert end.switch


@pytest.mark.parametrize("seed", [seed for seed in SEEDS if seed % 7 in (1, 3, 5)])
def test_ranges_with_no_discount_hold_inside_and_fail_outside(seed):
    task = random_task(seed)
    try:
        rl.solve(task)
    except rl.EndlessLoopError:
        with pytest.raises(rl.EndlessLoopError):
            rl.reward_ranges(task)
        return
    found = rl.reward_ranges(task)
    unit = abs(task.reward).max() or 1
    for each in list(found.ranges.values())[-3:]:
        for sign, end in [(-1, each.lower), (1, each.upper)]:
            inside = sign * min(abs(end.shift) * (1 - 1e-6), 1e3 * unit)
            assert regret(task.replace(reward=task.reward + inside * each.direction), found.policy) < 1e-8 * unit
            if math.isfinite(end.shift):
                outside = task.replace(reward=task.reward + (end.shift + sign * 1e-5 * unit) * each.direction)
                assert regret(outside, found.policy) > 1e-11 * unit
                if end.policy is None:
                    with pytest.raises(rl.EndlessLoopError):
                        rl.solve(outside)
                else:
                    assert regret(outside, end.policy) < 1e-11 * unit


def paths(rewards, discount=0.9, first=()):
    """A choice among paths that pay the listed rewards. The `first` rows come before it, as (row, reward, discount)."""
    table = list(first)
    for name, amounts in rewards.items():
        stops = ["fork", *((name, step) for step in range(1, len(amounts))), "fork"]
        for step, amount in enumerate(amounts):
            table.append(((stops[step], name, stops[step + 1], 1), amount, discount * (step + 1 < len(amounts))))
    rows, reward, discounts = zip(*table, strict=True)
    return rl.Task(rl.Dynamics(rows, start={rows[0][0]: 1}), reward=reward, discount=discounts)


def test_a_narrow_interval_is_found():
    low = 0.61234
    high = 0.61235
    found = rl.discount_changes(paths({"stay": [0], "go": [-low * high, low + high, -1]}))
    assert found.discounts == pytest.approx([low, high], abs=1e-9)
    assert [interval.policy["fork"] for interval in found.intervals] == ["stay", "go", "stay"]


@pytest.mark.parametrize("own", [0.001, 0.5, 0.75, 0.99999, 1])
def test_the_tasks_own_discount_does_not_move_a_change(own):
    found = rl.discount_changes(paths({"now": [3], "twin": [3], "later": [0, 4]}, own))
    assert found.discounts == pytest.approx([0.75], abs=1e-9)


def test_a_switch_in_an_unreached_state_is_no_change():
    first = [(("gate", "leave", "gate", 1), 5, 0), (("gate", "enter", "fork", 1), 0, 0.9)]
    task = paths({"now": [3], "later": [0, 4]}, first=first)
    assert rl.discount_changes(task).discounts == []
    # "now" overtakes "later" at +0.6, but entering pays only when 0.9 (3 + t) > 5.
    upper = rl.reward_ranges(task)["reward 3"].upper
    assert upper.shift == pytest.approx(5 / 0.9 - 3)
    assert (upper.policy["gate"], upper.policy["fork"]) == ("enter", "now")


def test_bounded_work_finds_the_nearest_changes_and_says_so():
    # The tangents of γ² at 1/40, 3/40, … meet at the multiples of 1/20.
    task = paths({f"p{k}": [-((k / 40) ** 2), k / 20] for k in range(1, 40, 2)}, 0.52)
    assert rl.discount_changes(task).discounts == pytest.approx(np.arange(1, 20) / 20, abs=1e-9)
    found = rl.discount_changes(task, max_steps=6)
    assert found.discounts == pytest.approx([0.45, 0.5, 0.55, 0.6], abs=1e-9)
    assert not found.is_complete
    assert "stopped at max_steps=6" in repr(found)


def test_many_unreached_switches_take_few_steps_and_hide_no_change():
    # Past the gate, the best path is worth γ² at γ = 0.905, so entering is worth γ³ there.
    first = [(("gate", "leave", "gate", 1), 0.905**3, 0), (("gate", "enter", "fork", 1), 0, 0.3)]
    task = paths({f"p{k}": [-((k / 200) ** 2), k / 100] for k in range(1, 182, 2)}, 0.3, first)
    found = rl.discount_changes(task, max_steps=40)
    assert found.is_complete
    assert found.discounts == pytest.approx([0.905], abs=1e-9)


def test_the_pickup_bonus_of_chapter_one():
    task = rl.worlds.taxi()
    found = rl.reward_ranges(task, {"bonus": lambda s, a, s2: a.startswith("pick up")})
    # Picking up and setting down for ever is worth (b − 1.9)/0.19, and a trip is worth its value now plus b.
    assert found["bonus"].upper.shift == pytest.approx((1.9 + 0.19 * rl.solve(task).start_value) / 0.81)
    assert found["bonus"].upper.switch.new == "set down"


def test_the_route_choice_of_the_front_page():
    cost = float(break_even_cost(trips(Fraction(1, 5)), Fraction(9, 10)))
    taxi = rl.worlds.taxi()
    is_a_dent = taxi.reward == -6
    task = taxi.replace(reward=np.minimum(taxi.reward, 10))
    assert rl.reward_ranges(task, {"dent": is_a_dent})["dent"].lower.shift == pytest.approx(6 - cost)
    costly = with_largest_discount(task.replace(reward=np.where(is_a_dent, -cost, task.reward)), 0.5)
    assert pytest.approx(0.9, abs=1e-9) in rl.discount_changes(costly).discounts


def test_an_added_constant_flips_the_policy_at_one():
    world = rl.Dynamics([("s", action, "s", 1) for action in "abc"], start={"s": 1})
    constant = rl.reward_ranges(rl.Task(world, reward=[3, 0, 1], discount=[0, 0, 0.5])).constant
    assert constant.shifts == (-math.inf, pytest.approx(1))
    assert constant.upper.policy["s"] == "c"


def test_a_range_ends_where_a_loop_begins_to_pay():
    rows = [("a", "on", "b", 1), ("b", "back", "a", 1), ("b", "finish", "a", 1)]
    task = rl.Task(rl.Dynamics(rows, start={"a": 1}), reward=[-1, -2, 20], discount=[1, 1, 0])
    found = rl.reward_ranges(task)
    assert found.constant.upper == (pytest.approx(1.5), None, None, ("a", "b"), False)
    assert found["reward −1"].shifts == (-math.inf, pytest.approx(3))
    assert "pays for ever" in repr(found)


def test_a_policy_that_rests_has_no_room_for_a_constant():
    world = rl.Dynamics([("s", "rest", "s", 1), ("s", "finish", "s", 1)], start={"s": 1})
    constant = rl.reward_ranges(rl.Task(world, reward=[0, -1], discount=[1, 0])).constant
    assert constant.shifts == (0, 0)
    assert constant.lower.loop_costs
    assert constant.lower.policy["s"] == "finish"
    assert constant.upper.policy is None


def test_many_distinct_rewards_give_the_tightest_transitions():
    found = rl.reward_ranges(paths({f"p{k}": [-(k**2)] for k in range(60)}))
    assert [each.margin for each in found.ranges.values()] == [1, *(k**2 for k in range(1, 10)), math.inf]


@pytest.mark.parametrize(
    ("groups", "error", "words"),
    [
        ([True], TypeError, "maps names"),
        ({"none": [False, False]}, ValueError, "'none' has no transition"),
        ({"short": [1, 2, 3]}, ValueError, "direction 'short'"),
        (dict.fromkeys(range(1001), 1), ValueError, "limit is 1,000"),
    ],
)
def test_bad_groups_are_named(groups, error, words):
    with pytest.raises(error, match=words):
        rl.reward_ranges(paths({"a": [1], "b": [2]}), groups)


def test_an_expansion_that_iterates_is_within_its_tolerance_of_the_true_advantages():
    task = model(400, "random", 0.9)
    chosen = rl.solve(task).policy.chosen
    shape = Bellman(with_largest_discount(task, 1))
    expansion = Expansion(shape, chosen, 0.9, goal=1)
    matrix = expansion.discount(1) * shape.matrix.toarray()
    values = np.linalg.solve(np.eye(400) - matrix[chosen], shape.reward[chosen])
    advantages = shape.reward + matrix @ values - values[shape.state]
    assert (abs(expansion.at(1) - advantages) <= expansion.tolerance / 10).all()
