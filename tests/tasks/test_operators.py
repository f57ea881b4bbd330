import numpy as np
import pytest

import rewardlab as rl
from tests.strategies import random_task

seeds = pytest.mark.parametrize("seed", range(20))


def uneven(state, action, next_state):
    return 0.9 * (next_state == 1)


def problem(seed):
    task, rng = random_task(seed, states=5, successors=3, discounts=(0, 0.5, 0.9, 1)), np.random.default_rng(seed)
    return task, rl.uniform_policy(task.world), rng.normal(size=(5, 2)), rng.random(len(task.world))


@seeds
def test_the_operator_is_the_mean_of_n_step_returns(seed):
    task, policy, features, _ = problem(seed)
    chain, estimate, total = rl.Chain(task.world, policy), features[:, 0], 0
    for n in range(80):
        estimate = chain.expect(task.reward) + chain.matrix(task.discount) @ estimate
        total += 0.4 * 0.6**n * estimate
    assert rl.lambda_operator(task, policy, 0.6)(features[:, 0]) == pytest.approx(total)


@seeds
def test_the_lemmas_and_the_theorem(seed):
    task, policy, features, traces = problem(seed)
    v = rl.evaluate(task, policy).values
    assert rl.lambda_operator(task, policy, traces)(v) == pytest.approx(v)
    assert rl.contraction(task.replace(discount=0.8), policy, 0.5) == pytest.approx(0.8 * 0.5 / (1 - 0.4))
    assert rl.contraction(task, policy, 0) <= 1 + 1e-12
    behaviour = {s: {0: 0.1, 1: 0.9} for s in task.states}
    for options in ({"trace": 0.3}, {"trace": traces, "weighting": "emphasis", "behaviour": behaviour}):
        errors = rl.error_bound(task, policy, features, **options)
        assert errors.contraction < 1
        assert errors.best - 1e-9 <= errors.actual <= errors.sharper + 1e-9 <= errors.bound + 2e-9
        a = rl.td_fixed_point(task, policy, features, **options).A
        assert np.linalg.eigvalsh(a + a.T).min() > 0


def test_a_varying_trace_breaks_the_contraction_and_emphasis_mends_it():
    two = rl.worlds.two_states()
    assert rl.lambda_operator(two.task, {}, uneven).matrix() == pytest.approx(
        np.array([[0.0893, 0.8927]] * 2), abs=1e-4
    )
    for weighting, s, a in [("stationary", 1.2688, -0.312), ("emphasis", 0.9823, 7.767)]:
        assert rl.contraction(two.task, {}, uneven, weighting) == pytest.approx(s, abs=1e-4)
        assert rl.td_fixed_point(*two, trace=uneven, weighting=weighting).A.item() == pytest.approx(a, abs=1e-3)


def test_the_edge_cases():
    cycle = rl.Task(rl.Dynamics([(s, "go", (s + 1) % 3, 1) for s in range(3)], {0: 1}), reward=0, discount=[1, 1, 0])
    assert [rl.contraction(cycle, {}, trace) for trace in (0, 0.5, 1)] == pytest.approx([1, 0.6404, 0], abs=1e-4)
    assert rl.contraction(cycle.replace(interest=[1, 0, 0]), {}, weighting="emphasis") == pytest.approx(1)
    assert rl.contraction(cycle, {}, weighting=[1, 0, 1]) == np.inf
    with pytest.raises(rl.EndlessLoopError, match="loop through 0, 1, 2"):
        rl.contraction(cycle.replace(discount=1), {}, trace=1)
    with pytest.raises(ValueError, match=r"trace of the step from 0 .* is 1\.1"):
        rl.contraction(cycle, {}, trace=1.1)


def test_theta_to_two_theta():
    task, policy, _, behaviour = rl.worlds.theta_to_two_theta()
    assert rl.emphasis(task, policy, behaviour=behaviour) == pytest.approx([0.5, 9.5])
    assert pytest.approx(np.array([[0.5, -0.45], [0, 0.05]])) == rl.td_fixed_point(task, policy, np.eye(2), behaviour).A
    assert rl.contraction(task, policy, weighting="emphasis", behaviour=behaviour) == pytest.approx(0.9234, abs=1e-4)


def test_baird():
    plain, emphatic = (rl.td_fixed_point(*rl.worlds.baird(), weighting=w) for w in ("stationary", "emphasis"))
    assert np.sort(np.linalg.eigvals(plain.A).real) == pytest.approx([-0.2393, -0.0222, 0] + [4 / 7] * 5, abs=1e-4)
    assert np.sort(np.linalg.eigvals(emphatic.A).real) == pytest.approx([0] + [4 / 7] * 5 + [0.9977, 3.6908], abs=1e-4)
    assert plain.path([1] * 6 + [10, 1], 0.01, 1000)[-1, -1] == pytest.approx(335.0012, abs=1e-4)
    assert (plain.stable, emphatic.stable) == (False, True)
