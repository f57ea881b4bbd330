"""What is found about a reward does not depend on its unit."""

import numpy as np
import pytest

import rewardlab as rl
from rewardlab.figures.auditing.sensitivity import check_ranges
from tests.rewards.test_sensitivity import paths

UNITS = [1e-250, 1e99]


def jobs(unit, added=0):
    task = rl.worlds.three_jobs()
    return task.replace(reward=(task.reward + added) * unit)


@pytest.mark.parametrize("unit", UNITS)
def test_an_audit_finds_the_same_in_any_unit(unit):
    report = rl.audit(jobs(unit, added=2), intended=jobs(unit))
    usual = rl.audit(jobs(1, added=2), intended=jobs(1))
    assert [check.ran for check in report.checks] == [check.ran for check in usual.checks]
    assert len(report.findings) == len(usual.findings)
    for finding, expected in zip(report.findings, usual.findings, strict=True):
        assert (finding.check, finding.is_alarm) == (expected.check, expected.is_alarm)
        assert finding.witness.replay().rows


@pytest.mark.parametrize("unit", UNITS)
def test_a_goodhart_curve_stops_short_of_a_paying_loop_in_any_unit(unit):
    world = rl.Dynamics([("s", "stay", "s", 1), ("s", "leave", "s", 1)], start={"s": 1})
    task = rl.Task(world, reward=[unit, 0], discount=[1, 0])
    curve = rl.goodhart_curve(task, task)
    assert curve.obstacle
    assert 1 < curve.betas[-1] / unit * np.log(2) < 1.2  # the loop pays for its penalty when β ln 2 is the reward


def test_a_range_may_end_beyond_the_largest_reward_that_a_task_can_have():
    task = paths({"now": [9e99], "later": [0, 1e99]})
    witnesses = [finding.witness for finding in check_ranges(task).findings]
    assert any("÷ 10¹⁰¹" in name for witness in witnesses for name in witness.tasks)
    for witness in witnesses:
        before, after = ([witness.value(policy, side) for policy in witness.policies] for side in witness.tasks)
        assert before[0] > before[1]
        assert after[0] < after[1]


@pytest.mark.parametrize("unit", UNITS)
def test_the_error_of_an_approximation_has_the_unit_of_the_reward(unit):
    swing = rl.Dynamics([("a", "go", "b", 1), ("b", "go", "a", 1)], start={"a": 1})
    errors = rl.error_bound(rl.Task(swing, reward=[unit, -unit], discount=0.5), {}, [[1], [1]])
    assert errors.actual / unit == pytest.approx(2 / 3)  # the values are ±2/3, and the estimate is 0


def test_the_figure_of_tilting_takes_tiny_rewards():
    assert rl.figures.tilting(jobs(1e-250)).frame().sentence
