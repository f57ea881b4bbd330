"""The searches behind some figures, against trying everything."""

from itertools import product

import numpy as np
import pytest

import rewardlab as rl
from rewardlab.figures.discounting.contraction import Contractions
from rewardlab.figures.discounting.lead_limit import _period
from rewardlab.figures.learning.constant_sweep import ShiftedReward, exact_answers
from rewardlab.figures.limits.machine_runs import best_runs
from rewardlab.figures.shared import networks
from rewardlab.figures.shared.quantities import tied, ties_for_largest
from rewardlab.figures.shared.routing import Link, route_links


def random_task(seed, states, actions):
    """Some rows repeat, and one step in five ends an episode."""
    rng = np.random.default_rng(seed)
    rows = []
    for state, action in product(range(states), range(actions)):
        rows += [(state, action, int(rng.integers(states)), chance) for chance in (0.5, 0.25, 0.25)]
    world = rl.Dynamics(rows, start={0: 0.5, 1: 0.5})
    return rl.Task(world, reward=rng.normal(size=len(rows)), discount=rng.choice([0, 0.9], len(rows), p=[0.2, 0.8]))


@pytest.mark.parametrize("seed", range(8))
def test_no_history_is_likelier_than_the_machines_run(seed):
    task = random_task(seed, states=4, actions=1)
    machine = rl.RewardMachine(0, lambda memory, *_: (0, 1))
    run = best_runs(task, machine.product(task), 4)["the state and the memory"]
    chances = rl.histories(task, {}, 4)
    assert run.probability == chances[tuple(run.transitions)] == max(chances.values())


@pytest.mark.parametrize("seed", range(3))
def test_bisection_finds_what_planning_at_every_constant_does(seed):
    task = random_task(seed, states=3, actions=2)
    answers = exact_answers(task, "partial return")
    bisected, plain = (ShiftedReward(task, answers, "action", None) for _ in range(2))
    stops = np.linspace(-4, 4, 17).tolist()
    bisected.plan_along(stops)
    assert [bisected.consequence(c) for c in stops] == [plain.consequence(c) for c in stops]


def test_an_arrangement_is_the_first_of_the_least_crowded():
    names = ["a", "b", "c"]
    links = [Link(0, 1, "there"), Link(1, 0, "and back"), Link(1, 1, "stay"), Link(0, 2, "far")]
    for positions, is_clear in [([0, 1, 1j], True), ([0, 0.1, 1], False)]:
        attempts = []
        for bare in networks._without_arrows(names, links, positions):
            routes = route_links(list(bare.centres), bare.radius, bare.links, networks.WIDTH)
            attempts.append(bare._replace(routes=routes))
        best = min(attempts, key=networks.Network.crowding)
        found = networks.arrange(names, links, positions)
        assert (found.crowding() == 0) == is_clear
        assert (found.crowding(), found.scale, found.links) == (best.crowding(), best.scale, best.links)
        assert [route.label for route in found.routes] == [route.label for route in best.routes]


@pytest.mark.parametrize("scale", [0, 1e-200, -1, 1, 1e200])
def test_the_values_that_tie_for_the_largest(scale):
    rng = np.random.default_rng(0)
    for _ in range(20):
        values = scale * rng.integers(1, 3, size=6) * (1 + rng.choice([0, 1e-15, 7e-10, 14e-10, 1e-6], size=6))
        merged = tied(values)
        assert ties_for_largest(values).tolist() == (merged == merged.max()).tolist()


def test_too_many_histories_are_refused_at_the_first_step_that_has_them():
    task = rl.worlds.maze("S..\n..G", slip=0.2)
    uniform = rl.uniform_policy(task.world)
    with pytest.raises(ValueError, match=r"histories by step 2, and a picture holds 200\. Lower `longest`"):
        rl.figures.history_tree(task, {"one": uniform, "other": uniform}, longest=50)


@pytest.mark.parametrize("lengths", [[1], [2], [2, 3], [4, 6, 1], [5, 5]], ids=str)
def test_the_period_of_several_loops_is_the_least_common_multiple_of_their_lengths(lengths):
    rows = [("unreached", "go", "unreached", 1)]
    for loop, length in enumerate(lengths):
        rows.append(("start", "go", (loop, 0), 1 / len(lengths)))
        rows += [((loop, place), "go", (loop, (place + 1) % length), 1) for place in range(length)]
    task = rl.Task(rl.Dynamics(rows, start={"start": 1}), reward=1, discount=1)
    assert _period(task, {}) == np.lcm.reduce(lengths)


@pytest.mark.parametrize("seed", range(2))
def test_settings_that_share_their_work_have_the_contractions_of_their_own_operators(seed):
    task = random_task(seed, states=4, actions=2)
    policy = rl.uniform_policy(task.world)
    contractions = Contractions(task, policy, rl.stationary_distribution(task.world, policy))
    for gamma in (0.5, 0.6, 0.999):
        scaled = task.replace(discount=task.discount / 0.9 * gamma)
        for trace, found in contractions.by_trace(gamma).items():
            operator = rl.lambda_operator(scaled, policy, trace)
            assert found.factor == pytest.approx(rl.contraction(scaled, policy, trace), rel=1e-10)
            assert found.bootstrap_weights == pytest.approx(task.world.start @ operator.matrix(), rel=1e-10)
