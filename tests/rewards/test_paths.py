"""Paths are counted before they are listed."""

import pytest

import rewardlab as rl
from tests.benchmarks.models import model


@pytest.mark.parametrize("shape", ["grid", "random"])
@pytest.mark.parametrize("discount", [0.9, 1, "mixed"])
def test_the_limit_on_segments_is_exact(shape, discount):
    task = model(4, shape, discount)
    segments = rl.all_segments(task, length=2)
    assert segments == [rl.Segment(task, segment.rows) for segment in segments]
    assert len(rl.all_segments(task, length=2, limit=len(segments))) == len(segments)
    with pytest.raises(ValueError, match="too many segments"):
        rl.all_segments(task, length=2, limit=len(segments) - 1)


def test_too_many_responses_are_refused_before_any_is_listed(monkeypatch):
    rows = [(place, token, (place + 1) % 17, 1) for place in range(17) for token in "ab"]
    task = rl.Task(rl.Dynamics(rows, start={0: 1}), reward=1, discount=[1] * 32 + [0, 0])
    monkeypatch.setattr("rewardlab.rewards.episodes._Path", None)
    with pytest.raises(ValueError, match="more than 100,000 responses"):
        rl.responses(task)
