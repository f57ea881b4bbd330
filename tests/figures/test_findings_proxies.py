"""The figures that compare a proxy with a true reward, and the audit's check against an intended reward."""

import math

import numpy as np
import plotly.graph_objects as go
import pytest

import rewardlab as rl
from rewardlab.figures.auditing.added_constant import ADDING, SHAPING, find_changes
from rewardlab.figures.auditing.intended import check_intended
from rewardlab.figures.auditing.policy_picture import find_shares
from rewardlab.figures.auditing.reward_map import find_map, maze_rewards

JOBS = rl.worlds.three_jobs()
STAY_OR_LEAVE = rl.Task(
    rl.Dynamics([("s", "stay", "s", 1), ("s", "leave", "s", 1)], {"s": 1}), reward=[-1, 0], discount=[1, 0]
)


def trace(figure, name):
    return next(each for each in figure["data"] if each["name"] == name)


def test_a_constant_moves_the_distance_smoothly_and_the_regret_at_once():
    found = find_changes(JOBS)
    added = dict(zip(found.constants, found.effects[ADDING], strict=True))
    assert [added[c].distance for c in (0, 1, 2)] == pytest.approx([0, 0.210702, 0.393850], abs=1e-6)
    for c, effect in added.items():
        assert effect.values == pytest.approx([3 + c, c, 2 + 2 * c])
        assert effect.regret == pytest.approx(1 if c >= 1 else 0)
    for c, effect in zip(found.constants, found.effects[SHAPING], strict=True):
        assert effect.values == pytest.approx([3 - c, -c, 2 - c])
        assert (effect.distance, effect.regret) == (0, 0)


def test_with_no_discount_a_constant_can_make_the_task_endless():
    explorer = rl.figures.added_constant(STAY_OR_LEAVE)
    assert "regret is 0" in explorer.frame(c=0.95).sentence
    assert "no finite value" in explorer.frame(c=1).sentence
    assert trace(explorer.frame(c=0.1).figure, "distance")["x"] == [0, 0.05, 0.1]


def test_the_goodhart_figure_reveals_the_peak_only_after_passing_it():
    explorer = rl.figures.goodhart()
    assert "peak" not in str(explorer.frame()) + str(explorer.frame(pressure=1.09))
    last = explorer.frame(pressure=14.9).figure
    assert trace(last, "peak")["y"] == pytest.approx([2.499350], abs=1e-5)
    assert trace(last, "probability")["x"] == pytest.approx([0, 0, 1], abs=1e-5)
    with pytest.raises(ValueError, match="both tasks"):
        rl.figures.goodhart(JOBS)


def test_shares_of_steps_are_discounted_and_exist_for_an_endless_policy():
    corridor = rl.worlds.maze("S . G", discount=0.5)
    shares = find_shares(corridor, dict.fromkeys(corridor.states, "east"))
    assert shares.states == pytest.approx(np.array([4, 2, 1]) / 7)
    assert find_shares(STAY_OR_LEAVE, {"s": "stay"}).actions.tolist() == [1, 0]


def test_shaping_keeps_the_canonical_map_and_a_one_sided_bonus_does_not():
    tasks = list(maze_rewards().values())
    goal, shaped, bonus = (find_map(tasks[0], task) for task in tasks)
    assert shaped.canonical == pytest.approx(goal.canonical, abs=1e-9)
    assert shaped.distance == 0
    assert shaped.reward.min() < 0 <= bonus.reward.min()
    # Walking to and fro for ever never reaches the goal, which is six steps away.
    assert bonus.regret == pytest.approx(0.9**6)
    paid = dict(zip(bonus.moves, bonus.reward, strict=True))
    assert [paid[(0, 1), move] for move in ("east", "west", "north")] == pytest.approx([0.3, 0, 0])


def test_a_triangle_touches_the_side_that_its_move_goes_to():
    task = rl.worlds.maze("S . G").replace(reward=lambda cell, move, _: -float((cell, move) == ((0, 1), "north")))
    darkest = rl.figures.reward_map(task).frame().figure["data"][0]
    assert set(zip(darkest["x"], darkest["y"], strict=True)) == {(1, 0), (0.5, -0.5), (1.5, -0.5), (None, None)}


def test_a_map_needs_a_grid_and_takes_named_rewards():
    with pytest.raises(ValueError, match="no grid"):
        rl.figures.reward_map(JOBS)
    task = rl.worlds.maze("S . G")
    explorer = rl.figures.reward_map(task, {"reversed": -task.reward})
    assert "is 2, so" in explorer.frame(reward="reversed").sentence


def test_a_tie_that_can_go_wrong_is_an_alarm_whose_witness_shows_the_loss():
    alarm, hack, curve = check_intended(JOBS.replace(reward=JOBS.reward + 1), [3, 0, 1]).findings
    assert [alarm.is_alarm, hack.is_alarm, curve.is_alarm] == [True, False, False]
    assert [alarm.witness.value(policy, "true value") for policy in alarm.witness.policies] == pytest.approx([3, 2])
    assert hack.witness.value("policy A", "true value") > hack.witness.value("policy B", "true value")
    assert hack.witness.value("policy A", "proxy value") < hack.witness.value("policy B", "proxy value")
    go.Figure(alarm.figure)


def test_a_scaled_and_shaped_reward_raises_no_alarm():
    same, curve = check_intended(rl.shape(JOBS.replace(reward=2 * JOBS.reward), 4), JOBS).findings
    assert not same.is_alarm
    assert "2 times the intended reward" in same.sentence
    assert same.witness.value("acting at random", "proxy value") == pytest.approx(2 * 1.6 - 4)
    assert "No pressure" in curve.sentence


def test_a_loop_that_the_proxy_does_not_mind_is_an_alarm_without_bound():
    proxy = STAY_OR_LEAVE.replace(reward=0)
    assert rl.compare_rewards(STAY_OR_LEAVE, proxy).regret == math.inf
    alarm = check_intended(proxy, STAY_OR_LEAVE).findings[0]
    assert alarm.is_alarm
    assert alarm.witness.value("the proxy's worst optimum", "true value") is None
