"""The methods for tasks of some hundreds or thousands of states, against dense algebra."""

from unittest.mock import Mock, patch

import numpy as np
import pytest
from scipy import sparse
from scipy.sparse.linalg import lgmres

import rewardlab as rl
from rewardlab.tasks.planning.extrapolation import Sweeper
from rewardlab.tasks.planning.linear import Series
from tests.benchmarks.models import COLUMNS, SHAPES


def varied_task(seed, states):
    """It varies the shape, the order of states and rows, the actions on offer, ties, scales, endings and discounts."""
    rng = np.random.default_rng(seed)
    state, action, next_state, probability = COLUMNS[SHAPES[seed % 3]](states, rng)
    states = state.max() + 1
    if rng.random() < 0.3:
        name = rng.permutation(states)
        state, next_state = name[state], name[next_state]
    is_absorbing = rng.random(states) < rng.choice([0, 0.01])
    next_state = np.where(is_absorbing[state], state, next_state)
    is_offered = rng.random((states, 4)) < rng.choice([1, 0.7])
    is_offered[:, 0] = True
    rows = np.flatnonzero(is_offered[state, action])
    if rng.random() < 0.5:
        rows = rng.permutation(rows)
    world = rl.Dynamics.from_columns(state[rows], action[rows], next_state[rows], probability[rows], start={0: 1})

    choices = len(world.choice_state)
    rewards = [rng.normal(size=choices), rng.integers(-1, 2, choices), rng.random(choices) < 0.01]
    reward = rewards[rng.integers(3)][world.choice] * ~is_absorbing[world.state] * 10.0 ** rng.integers(-20, 20)
    discounts = [0.5, 0.9, 0.99, 0.9999, rng.uniform(0.8, 1, len(world)), rng.choice([0, 0.9, 0.99], len(world))]
    return rl.Task(world, reward=reward, discount=discounts[rng.integers(len(discounts))])


def dense_values(task, policy):
    world = task.world
    is_taken = world.action == np.array([world.actions.index(policy[state]) for state in world.states])[world.state]
    flow = is_taken * world.probability
    system = np.eye(len(world.states))
    np.subtract.at(system, (world.state, world.next_state), flow * task.discount)
    return np.linalg.solve(system, np.bincount(world.state, flow * task.reward))


def check(task, method):
    found = rl.solve(task, method=method)
    values = dense_values(task, found.policy)
    scale = abs(values).max()
    rounding = 1e-15 * scale / (1 - min(task.discount.max(), 0.9999))
    assert abs(found.values - values).max() <= found.error_bound + 3 * rounding
    assert found.error_bound <= 1e-9 * scale * (1 + 1e-6)
    assert (rl.action_values(task, values).max(axis=1) - values).max() <= 1e-12 * scale
    evaluated = rl.evaluate(task, found.policy)
    assert abs(evaluated.values - values).max() <= evaluated.error_bound + 3 * rounding


@pytest.mark.parametrize("seed", range(36))
def test_a_middling_task_is_solved_within_its_bound(seed):
    task = varied_task(seed, states=[60, 200, 600][seed // 12])
    for method in ["auto", "policy iteration", "modified policy iteration"]:
        check(task, method)


@pytest.mark.parametrize("seed", [36, 37, 38])
def test_overwriting_the_rows_of_changed_states_gives_the_same_policy(seed, monkeypatch):
    monkeypatch.setattr("rewardlab.tasks.planning.extrapolation.FEW_STATES", 0)
    monkeypatch.setattr("rewardlab.tasks.planning.bellman.MANY_STATES", 0)
    check(varied_task(seed, states=600), "modified policy iteration")


@pytest.mark.parametrize("discount", [0.9, 0.99])
def test_ties_on_a_symmetric_grid_go_to_the_first_action_by_either_method(discount):
    world = rl.Dynamics.from_columns(*COLUMNS["grid"](900, None), start={0: 1})
    task = rl.Task(world, reward=-1, discount=np.where(world.next_state == 899, 0, discount))
    right = 1  # on the diagonal it ties with the later action, down
    for method in ["policy iteration", "modified policy iteration"]:
        policy = rl.solve(task, method=method).policy
        assert {policy[31 * place] for place in range(29)} == {right}


def sure_grid(side):
    """A grid on which no move slips, with the number of steps from each cell to the last one."""
    state, action, next_state, probability = COLUMNS["grid"](side**2, None)
    is_meant = probability > 0.5
    columns = state[is_meant], action[is_meant], next_state[is_meant], np.ones(4 * side**2)
    row, column = np.divmod(np.arange(side**2), side)
    return rl.Dynamics.from_columns(*columns, start={0: 1}), 2 * (side - 1) - row - column


@pytest.mark.parametrize("discount", [0.3, 0.9])
def test_sweeps_find_values_far_from_a_goal_to_their_own_digits(discount, monkeypatch):
    """The goal pays 1 and ends the episode, so a cell that is d steps from it is worth γ^(d − 1)."""
    monkeypatch.setattr("rewardlab.tasks.planning.sweeps.improve", Mock(side_effect=AssertionError))
    world, distance = sure_grid(40)
    arrives = world.next_state == 40**2 - 1
    task = rl.Task(world, reward=1.0 * arrives, discount=np.where(arrives, 0, discount))
    expected = discount ** np.maximum(distance - 1, 0)
    assert rl.solve(task).values == pytest.approx(expected, rel=1e-9, abs=0)


@pytest.mark.parametrize("discount", [0.5, 0.9, 0.99])
@pytest.mark.parametrize("wage", [0, 1e-20, 1e-12])
def test_sweeps_find_a_small_value_when_all_values_are_off_by_one_constant(discount, wage):
    """Every state comes to "home" and stays. Its value is wage / (1 − γ), however large the earlier rewards are."""
    rows = [("home", "stay", "home", 1), ("home", "leave", "road", 1)]
    rows += [("road", "walk", "road", 0.3), ("road", "walk", "home", 0.7)]
    rows += [("inn", "walk", "inn", 0.6), ("inn", "walk", "home", 0.4)]
    rows += [("home", "feast", "inn", 1)]
    reward = [wage, 7, -1000, -1000, -300, -300, 5]
    task = rl.Task(rl.Dynamics(rows, start={"home": 1}), reward=reward, discount=discount)
    found = rl.solve(task, method="modified policy iteration")
    assert found.start_value == pytest.approx(wage / (1 - discount), rel=1e-9, abs=0)


@pytest.mark.parametrize(("step_reward", "goal_reward"), [(0, 1), (-1, -1)])
def test_sweeps_head_for_a_distant_goal_from_the_first_round(step_reward, goal_reward):
    """The far corner is 78 steps from the goal. News that spread by one cell in a round would need as many rounds."""
    world, _ = sure_grid(40)  # where moves slip, news spreads under any policy
    arrives = world.next_state == 40**2 - 1
    task = rl.Task(world, reward=np.where(arrives, goal_reward, step_reward), discount=np.where(arrives, 0, 0.95))
    with patch.object(Sweeper, "sum", autospec=True, side_effect=Sweeper.sum) as rounds:
        check(task, "modified policy iteration")
    assert 0 < rounds.call_count < 39


@pytest.mark.parametrize("transposed", [False, True])
@pytest.mark.parametrize(("states", "reach"), [(40, 39), (500, 3), (700, 699)])
def test_each_entry_of_a_sum_is_accurate_at_its_own_scale(states, reach, transposed):
    """The states fall into three groups that never meet, with rewards of 1, of 10⁻¹⁰⁰ and of 0."""
    rng = np.random.default_rng(states)
    row = np.arange(states).repeat(3)
    column = row + 3 * rng.integers(-reach // 3, reach // 3 + 1, len(row))
    column = np.where((column < 0) | (column >= states), row, column)
    matrix = sparse.csr_array((0.95 * rng.dirichlet(np.ones(3), states).ravel(), (row, column)), (states, states))
    if transposed:
        matrix = matrix.T.tocsr()
    b = rng.uniform(1, 2, states)
    size = np.array([1, 1e-100, 0])[np.arange(states) % 3]
    expected = np.linalg.solve(np.eye(states) - matrix.toarray(), b) * size
    assert Series(matrix).sum(b * size) == pytest.approx(expected, rel=1e-11, abs=0)


@pytest.mark.parametrize("discount", [1, 0.99999])
def test_news_of_a_distant_prize_crosses_a_long_corridor_in_a_few_rounds(discount, monkeypatch):
    """Each step costs 1, and quitting is free. So the prize is worth the walk from about the last 15,000 states."""
    monkeypatch.setattr("rewardlab.tasks.planning.improvement.MAX_ROUNDS", 20)
    length, prize = 20_000, 15_000
    state, is_walking = np.indices((length, 2)).reshape(2, -1)
    next_state = (state + 1) % length * is_walking
    world = rl.Dynamics.from_columns(state, is_walking, next_state, np.ones(2 * length), start={0: 1})
    wins = (state == length - 1) * is_walking
    task = rl.Task(world, reward=np.where(wins, prize, -is_walking), discount=np.where(next_state, discount, 0))
    weight = float(discount) ** np.arange(length)
    walking = prize * weight - (weight.cumsum() - weight)
    assert rl.solve(task).values == pytest.approx(np.maximum(walking, 0)[::-1], abs=1e-5)


def slowly_mixing_task(states, discount):
    """A cycle with rare jumps to anywhere. No order of its states makes the steps short, and it forgets slowly."""
    rng = np.random.default_rng(0)
    state, action, outcome = np.indices((states, 2, 3)).reshape(3, -1)
    next_state = np.where(outcome == 0, (state + 1) % states, rng.integers(states, size=len(state)))
    probability = np.where(outcome == 0, 1 - 2e-5, 1e-5)
    world = rl.Dynamics.from_columns(state, action, next_state, probability, start={0: 1})
    return rl.Task(world, reward=rng.random(2 * states)[world.choice], discount=discount)


def test_a_slowly_mixing_task_soon_goes_from_sweeps_to_factors(monkeypatch):
    task = slowly_mixing_task(400, 0.9999)
    monkeypatch.setattr("rewardlab.tasks.planning.linear.lgmres", Mock(side_effect=AssertionError))
    with patch.object(Sweeper, "sum", autospec=True, side_effect=Sweeper.sum) as rounds:
        check(task, "auto")
    assert 0 < rounds.call_count < 100


@pytest.mark.parametrize(("steps", "discount"), [(1_000, 0.95), (1, 0.9999)])
def test_lgmres_stops_at_rounding_or_gives_way_to_factors(steps, discount, monkeypatch):
    monkeypatch.setattr("rewardlab.tasks.planning.linear.STATES_FOR_A_RUN", 0)
    monkeypatch.setattr("rewardlab.tasks.planning.linear.MOST_STEPS", 1)
    monkeypatch.setattr("rewardlab.tasks.planning.linear.LGMRES_STEPS", steps)
    task = slowly_mixing_task(400, discount)
    policy = dict.fromkeys(task.states, 0)
    with patch("rewardlab.tasks.planning.linear.lgmres", side_effect=lgmres) as taken:
        assert rl.evaluate(task, policy).values == pytest.approx(dense_values(task, policy), rel=1e-10)
    assert 0 < taken.call_count < 100
