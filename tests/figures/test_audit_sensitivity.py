"""The audit's notes on discounts and rewards, whose witnesses must show what their sentences say."""

import math

import pytest

import rewardlab as rl
from rewardlab.figures.auditing.findings import NO_VALUE
from rewardlab.figures.auditing.sensitivity import check_discounts, check_ranges
from tests.rewards.test_sensitivity import paths, random_task


@pytest.mark.parametrize("task", [rl.worlds.taxi(), paths({"now": [3], "later": [0, 4]}, 1), random_task(0)])
def test_each_witness_reverses_the_order_of_two_policies(task):
    findings = [*check_discounts(task).findings, *check_ranges(task).findings]
    assert findings
    for finding in findings:
        assert not finding.is_alarm
        witness = finding.witness
        before, after = ([witness.value(policy, side) for policy in witness.policies] for side in witness.tasks)
        assert before[0] >= before[1] - 1e-12 * abs(before[0])
        assert after[0] < after[1]


def test_a_witness_shows_enough_decimals():
    [finding] = check_discounts(paths({"now": [3e-6], "later": [0, 4e-6]})).findings
    assert "changes at γ = 0.75" in finding.sentence
    below, above = finding.witness.replay().rows
    assert below[1] != above[1]


def test_a_loop_is_replayed_and_a_task_with_no_optimum_is_not_checked():
    world = rl.Dynamics([("s", "wait", "s", 1), ("s", "finish", "s", 1)], start={"s": 1})
    finding = check_ranges(rl.Task(world, reward=[-1, 5], discount=[1, 0])).findings[0]
    assert "by more than 1, a loop through state s" in finding.sentence
    assert finding.witness.replay().rows[-1] == ["best policy", "5.000", NO_VALUE]
    assert not check_ranges(rl.Task(world, reward=[1, 5], discount=[1, 0])).ran


def test_an_audit_stops_among_crowded_changes_with_the_nearest_found(monkeypatch):
    monkeypatch.setattr("rewardlab.rewards.auditing.discounts.ENOUGH_CHANGES", 2)
    # Waiting one more step is better from γ = 0.1, then from 0.2, and so on up to 0.6.
    task = paths({f"wait {k}": [0] * k + [10**k / math.factorial(k)] for k in range(7)}, 0.95)
    result = check_discounts(task)
    [finding] = result.findings
    assert "changes at γ = 0.6," in finding.sentence
    assert "Every discount from 0.5 to 0.9999" in result.checked
    assert "stopped once it had the nearest ones" in result.checked
