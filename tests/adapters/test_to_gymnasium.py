"""A task as an environment: Gymnasium accepts it, and an ordinary agent finds the task's values in it."""

import copy
import pickle
import random
import subprocess
import sys
from decimal import Decimal
from fractions import Fraction

import gymnasium as gym
import mo_gymnasium as mo_gym
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env

import rewardlab as rl
from tests.tasks.learning_tasks import random_task

pytestmark = pytest.mark.filterwarnings("ignore:.*precision lowered")

FOREVER = rl.Task(rl.Dynamics([("here", "stay", "here", 1)], start={"here": 1}), reward=1, discount=0.9)

# Every reward is negative, and each state lacks an action. v(b) = −4, and v(a) = max(−1 + ½ v(b), −2 + ¾ v(a)) = −3.
COSTLY = rl.Task(
    rl.Dynamics([("a", "go", "b", 1), ("a", "wait", "a", 1), ("b", "finish", "a", 1)], start={"a": 1}),
    reward=[-1, -2, -4],
    discount=[0.5, 0.75, 0],
)
TWO_GOALS = COSTLY.replace(objectives={"money": [-1, -2, -4], "rest": [0, 3, 1]})


def walk(env, seed, steps=60):
    seen = [env.reset(seed=seed)[0]]
    for step in range(steps):
        observation, reward, terminated, _, _ = env.step(step % env.action_space.n)
        seen.append((observation, reward, terminated))
        if terminated:
            seen.append(env.reset()[0])
    return seen


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("agent_discount", [None, 0.95])
@pytest.mark.parametrize("task", [FOREVER, COSTLY, random_task(0)])
def test_gymnasium_finds_nothing_to_warn_of(task, agent_discount):
    check_env(rl.to_gymnasium(task, agent_discount))


@pytest.mark.parametrize(("agent_discount", "termination", "variance"), [(0.95, 1 / 19, 900 / 29), (1, 1 / 10, 90)])
def test_chance_termination_keeps_the_mean_and_spreads_the_return(agent_discount, termination, variance):
    env = rl.to_gymnasium(FOREVER, agent_discount)
    assert sum(p for p, _, _, terminated in env.P[0][0] if terminated) == pytest.approx(termination)
    env.reset(seed=0)
    returns = []
    for _ in range(4000):
        total, weight, terminated = 0, 1, False
        env.reset()
        while not terminated:
            _, reward, terminated, _, info = env.step(0)
            total, weight = total + weight * reward, weight * agent_discount
        returns.append(total)
    assert info["discount"] == 0.9
    assert np.mean(returns) == pytest.approx(10, abs=3 * (variance / 4000) ** 0.5)
    assert np.var(returns) == pytest.approx(variance, rel=0.12)


@pytest.mark.parametrize("agent_discount", [None, 0.9, "9/10", Fraction(9, 10), Decimal("0.9"), 0.3 * 3])
def test_an_agent_with_the_tasks_own_discount_is_never_terminated(agent_discount):
    env = rl.to_gymnasium(FOREVER, agent_discount)
    assert env.P == {0: {0: [(1, 0, 1, False)]}}
    env.reset(seed=0)
    steps = [env.step(0) for _ in range(300)]
    assert not any(terminated or truncated for _, _, terminated, truncated, _ in steps)
    assert sum(0.9**n * step[1] for n, step in enumerate(steps)) == pytest.approx(10)


@pytest.mark.parametrize(
    ("agent_discount", "message"),
    [(0.7, "from 'a' by 'wait' to 'a' has the discount 0.75"), (0, "0.75"), (1.5, "outside"), ("x", "not a number")],
)
def test_an_agents_discount_that_cannot_work(agent_discount, message):
    with pytest.raises(ValueError, match=message):
        rl.to_gymnasium(COSTLY, agent_discount)


def ordinary_q_learner(env, discount, steps):
    """It knows nothing of masks or of `info`."""
    rng, actions = random.Random(0), range(env.action_space.n)
    q = [[0.0 for _ in actions] for _ in range(env.observation_space.n)]
    visits = copy.deepcopy(q)
    state, _ = env.reset(seed=0)
    for _ in range(steps):
        action = rng.choice(actions)
        next_state, reward, terminated, truncated, _ = env.step(action)
        target = reward if terminated else reward + discount * max(q[next_state])
        visits[state][action] += 1
        q[state][action] += (target - q[state][action]) / visits[state][action] ** 0.8
        state = env.reset()[0] if terminated or truncated else next_state
    return np.array(q)


@pytest.mark.parametrize("agent_discount", [0.75, 1])
def test_an_ordinary_agent_learns_the_optimal_values_though_all_rewards_are_negative(agent_discount):
    env = gym.wrappers.TimeLimit(rl.to_gymnasium(COSTLY, agent_discount), 3)
    learned = ordinary_q_learner(env, agent_discount, 30_000)
    assert learned == pytest.approx(np.array([[-3, -4.25, -3], [-4, -4, -4]]), abs=0.12)


def test_masks_and_unavailable_actions():
    env = rl.to_gymnasium(COSTLY)
    _, info = env.reset(seed=0)
    assert info["action_mask"].tolist() == [1, 1, 0]
    assert {env.action_space.sample(info["action_mask"]) for _ in range(50)} == {0, 1}
    observation, reward, terminated, _, info = env.step(2)
    assert (observation, reward, terminated, info["discount"]) == (1, -1, False, 0.5)
    assert COSTLY.world.transition(info["row"]) == ("a", "go", "b")
    assert info["action_mask"].tolist() == [0, 0, 1]
    assert env.action_masks().tolist() == [False, False, True]
    assert env.step(np.array(2))[:3] == (0, -4, True)


@pytest.mark.parametrize("action", [-1, 3, "go", 0.5, None])
def test_an_action_is_a_position(action):
    env = rl.to_gymnasium(COSTLY)
    with pytest.raises(gym.error.ResetNeeded):
        env.step(0)
    env.reset()
    with pytest.raises(ValueError, match=r"position in task\.world\.actions, from 0 to 2"):
        env.step(action)


def test_a_world_is_not_a_task():
    with pytest.raises(TypeError, match=r"needs an rl\.Task.*not Dynamics"):
        rl.to_gymnasium(COSTLY.world)


def test_an_episode_can_begin_anywhere():
    env = rl.to_gymnasium(COSTLY)
    assert env.reset(options={"state": 1})[0] == 1
    with pytest.raises(ValueError, match=r"position in task\.states"):
        env.reset(options={"state": "b"})


def test_the_last_observation():
    lake = rl.from_gymnasium(gym.make("FrozenLake-v1", is_slippery=False))
    sea = rl.from_gymnasium(mo_gym.make("deep-sea-treasure-v0"))
    cases = [
        (lake, 14, 2, 15, True),  # the goal
        (lake.replace(discount=0.9), 14, 2, 0, False),  # the task carries on from the start
        (sea, (0, 0), 1, (0, 0), True),  # the treasure's cell is not a state
    ]
    for task, state, action, shown, ends in cases:
        env = rl.to_gymnasium(task)
        env.reset(options={"state": task.world.index(state)})
        observation, _, terminated, _, _ = env.step(action)
        assert (task.states[observation], terminated) == (shown, ends)


def test_a_seed_fixes_the_steps_of_every_copy():
    env = rl.to_gymnasium(random_task(1), 0.95)
    assert walk(env, 1) == walk(env, 1) == walk(gym.make(env.spec), 1) != walk(env, 2)
    twins = [env, copy.deepcopy(env), pickle.loads(pickle.dumps(env))]
    first, second, third = ([twin.step(0)[:3] for _ in range(30)] for twin in twins)
    assert first == second == third


def test_a_vector_of_environments():
    envs = gym.vector.SyncVectorEnv([lambda: gym.wrappers.TimeLimit(rl.to_gymnasium(COSTLY), 2)] * 2)
    envs.reset(seed=0)
    envs.step([0, 1])
    _, rewards, terminated, truncated, info = envs.step([2, 1])
    assert (rewards.tolist(), terminated.tolist(), truncated.tolist()) == ([-4, -2], [True, False], [True, True])
    assert info["discount"].tolist() == [0, 0.75]
    assert info["action_mask"].tolist() == [[1, 1, 0], [1, 1, 0]]


def test_objectives_are_a_vector_reward():
    env = rl.to_gymnasium(TWO_GOALS, 0.75)
    with pytest.warns(UserWarning, match="must be a float"):  # as for MO-Gymnasium's own environments
        check_env(env)
    env.reset(seed=0)
    reward = env.step(1)[1]
    assert (reward.tolist(), env.reward_dim, reward in env.reward_space) == ([-2, 3], 2, True)
    reward[:] = 0
    weighted = mo_gym.wrappers.LinearReward(env, np.array([1, 2]))
    assert weighted.step(1)[1] == 4
    assert rl.solve(rl.from_gymnasium(weighted, 0.75)).start_value == pytest.approx(16)
    assert list(rl.from_gymnasium(env, 0.75).objectives) == ["money", "rest"]


@pytest.mark.parametrize("seed", range(6))
def test_a_round_trip_keeps_the_values(seed):
    task, agent_discount = random_task(seed), [0.9, 1][seed % 2]
    env = rl.to_gymnasium(task, agent_discount)
    assert "P" not in vars(env)
    expected = rl.solve(task)
    back = rl.solve(rl.from_gymnasium(env, agent_discount))  # this also holds P against thousands of real steps
    assert back.values == pytest.approx(expected.values)
    assert back.start_value == pytest.approx(expected.start_value)


def test_without_gymnasium_the_names_load_and_say_what_to_install():
    code = (
        "import sys; sys.modules['gymnasium'] = None\n"
        "from rewardlab import from_gymnasium, q_learning, to_gymnasium, with_reward\n"
        "to_gymnasium(None)"
    )
    run = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert "to_gymnasium needs Gymnasium" in run.stderr.splitlines()[-1]


@pytest.mark.parametrize(("discount", "agent_discount"), [(1, None), (1, 1), (0.9, None), (0.9, 0.9)])
@pytest.mark.parametrize("last_reward", [0, 1])
def test_an_absorbing_state_terminates_only_if_it_pays_nothing(discount, agent_discount, last_reward):
    P = [[[0, 1, 0]], [[0, 0, 1]], [[0, 0, 1]]]
    env = rl.to_gymnasium(rl.from_arrays(P, [[1], [2], [last_reward]], discount, start=0), agent_discount)
    env.reset(seed=0)
    assert env.step(0)[:3] == (1, 1, False)
    assert env.step(0)[:3] == (2, 2, last_reward == 0)
