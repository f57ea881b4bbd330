import gymnasium as gym
import numpy as np
import pytest

import rewardlab as rl
from tests.brute_force import case
from tests.strategies import task_of
from tests.tasks.large_models import grid_model, random_model

ALGORITHMS = [rl.value_iteration, rl.policy_iteration]


@pytest.mark.parametrize("seed", range(24))
def test_action_values_follow_their_equation(seed):
    model = case(seed, 1)
    task = model.task.weighted([1])
    values = dict(zip(model.states, np.random.default_rng(seed).integers(-9, 9, 4).tolist(), strict=False))
    expected = np.full((len(model.states), len(task.world.actions)), -np.inf)
    size = 0
    for s, a, s2, p, gamma, [reward] in model.rows:
        place = model.states.index(s), task.world.actions.index(a)
        expected[place] = np.nan_to_num(expected[place], neginf=0) + float(p * (reward + gamma * values[s2]))
        size = max(size, abs(reward))
    for given in (values, list(values.values()), [str(value) for value in values.values()]):
        assert rl.action_values(task, given) == pytest.approx(expected, abs=1e-13 * (size + 9))


@pytest.mark.parametrize("algorithm", ALGORITHMS)
def test_sutton_and_bartos_gridworld(algorithm):
    found = algorithm(rl.worlds.gridworld())
    assert isinstance(found, rl.Solution)
    assert found.values[:5].round(1).tolist() == [22.0, 24.4, 22.0, 19.4, 17.5]  # their Figure 3.5


@pytest.fixture(
    scope="module",
    params=[
        lambda: random_model(300, varying=True),
        lambda: grid_model(2_500, varying=True),  # large enough that solve sweeps
        lambda: rl.worlds.taxi(discount=1),
        lambda: rl.from_gymnasium(gym.make("FrozenLake-v1"), 1),
        lambda: rl.from_gymnasium(gym.make("FrozenLake-v1"), 0.999999),
        lambda: rl.from_gymnasium(gym.make("FrozenLake-v1", is_slippery=False), 1),
        lambda: rl.from_gymnasium(gym.make("CliffWalking-v1"), 1),
    ],
)
def solved(request):
    task = request.param()
    return task, rl.solve(task)


@pytest.mark.parametrize("algorithm", ALGORITHMS)
def test_solve_agrees_within_the_error_bounds(algorithm, solved):
    task, fast = solved
    plain = algorithm(task)
    assert plain.error_bound <= 1e-9 * abs(plain.values).max()
    assert abs(plain.values - fast.values).max() <= plain.error_bound + fast.error_bound
    for policy in (plain.policy, rl.greedy(task, fast.values)):
        assert rl.evaluate(task, policy).values == pytest.approx(fast.values, abs=1e-7)


@pytest.mark.parametrize("tolerance", ["1/10", 1e-3, 1e-6])
def test_value_iteration_is_within_its_tolerance(tolerance):
    found = rl.value_iteration(task_of((0, "stay", 0, 1, 1, 0.99)), tolerance)
    assert abs(found.start_value - 100) <= found.error_bound <= 100 * rl.exact(tolerance)


@pytest.mark.parametrize("algorithm", ALGORITHMS)
def test_a_reward_that_must_be_paid_back_is_not_counted(algorithm):
    """Sweeps from 0 would stop at 1: they put off the cost until just after the last step."""
    task = task_of(("a", "wait", "a", 1, 0, 1), ("a", "borrow", "b", 1, 1, 1), ("b", "repay", "a", 1, -2, 0))
    found = algorithm(task)
    assert (found.start_value, found.policy["a"]) == (0, "wait")


def test_greedy_breaks_ties():
    task = task_of((0, "a", 0, 1, 0.3, 0), (0, "b", 0, 1, 0.1 + 0.2, 0), (0, "c", 0, 1, 0.2, 0))
    assert rl.greedy(task, [0]) == {0: "a"}
    assert rl.greedy(task, [0], keep={0: "b"}) == {0: "b"}
    assert rl.greedy(task, [0], keep=[2]) == {0: "a"}


def test_greedy_does_not_walk_into_a_wall_for_ever():
    task = task_of((0, "wall", 0, 1, 0, 1), (0, "on", 1, 1, 5, 1), (1, "wall", 1, 1, 0, 1))
    assert rl.greedy(task, [5, 0])[0] == "on"
    assert rl.greedy(task, [6, 0])[0] == "wall"


def test_running_out_of_steps_is_an_error():
    task = rl.worlds.gridworld()
    with pytest.raises(rl.ConvergenceError, match="after 5 sweeps"):
        rl.value_iteration(task, max_sweeps=5)
    with pytest.raises(rl.ConvergenceError, match="after 1 rounds"):
        rl.policy_iteration(task, max_rounds=1)


@pytest.mark.parametrize(
    ("values", "message"),
    [([1], "each of the 2 states"), (0, "each of the 2"), ({0: 1}, "no value for state 1"), ([0, np.inf], "infinite")],
)
def test_values_of_the_wrong_form(values, message):
    with pytest.raises(ValueError, match=message):
        rl.action_values(rl.worlds.alternation(), values)
