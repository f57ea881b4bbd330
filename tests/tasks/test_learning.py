import numpy as np
import pytest

import rewardlab as rl

# Two states with rewards, a varying discount, trace and interest, and features that cannot fit: all weightings differ.
WORLD = rl.worlds.theta_to_two_theta().task.world
TASK = rl.Task(WORLD, reward=[4, 1, 3, -1], discount=[0.6, 0.5, 0, 0.4], interest=[3, 0.2])
PROBLEM = rl.Prediction(TASK, {s: {"left": 0.3, "right": 0.7} for s in (1, 2)}, [1, 2], rl.uniform_policy(WORLD))
TRACE = [0.9, 0.1, 0.5, 0.7]


@pytest.mark.parametrize("emphatic", [False, True])
@pytest.mark.parametrize("problem", [PROBLEM, PROBLEM._replace(behaviour=None)], ids=["off-policy", "on-policy"])
def test_samples_lead_to_the_exact_fixed_point(problem, emphatic):
    exact, other = (
        rl.td_fixed_point(*problem, trace=TRACE, weighting="emphasis" if e else "stationary").weights
        for e in (emphatic, not emphatic)
    )
    options = {"trace": TRACE, "emphatic": emphatic, "steps": 40_000}
    assert abs(exact - other) > 0.2
    assert rl.lstd(*problem, **options).weights == pytest.approx(exact, abs=0.08)
    assert rl.td(*problem, step_size=0.002, **options).path[200:].mean(axis=0) == pytest.approx(exact, abs=0.08)


def test_a_seed_fixes_the_run():
    first, again, other = (rl.td(*PROBLEM, steps=50, seed=seed).path for seed in (1, 1, 2))
    assert np.array_equal(first, again)
    assert not np.array_equal(first, other)


def test_divergence_is_never_nan():
    assert rl.td(*rl.worlds.theta_to_two_theta(), start=1, steps=5000).weights > 100
    with pytest.raises(OverflowError, match="diverged"):
        rl.td(*rl.worlds.theta_to_two_theta(), start=1, step_size=50, steps=5000)


def test_a_behaviour_must_cover_the_policy():
    with pytest.raises(ValueError, match="from 1 by 'right' to 2, and the behaviour never"):
        rl.td(*PROBLEM._replace(behaviour={1: "left", 2: "left"}))
