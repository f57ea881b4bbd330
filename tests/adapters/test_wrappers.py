"""Wrappers are read by what they do, and episodes end where they really end."""

import pickle

import gymnasium as gym
import mo_gymnasium as mo_gym
import numpy as np
import pytest
from gymnasium import wrappers
from gymnasium.envs.toy_text import FrozenLakeEnv

import rewardlab as rl

pytestmark = pytest.mark.filterwarnings("ignore:.*precision lowered")


def firm_lake(**options):
    return gym.make("FrozenLake-v1", is_slippery=False, **options)


def slippery_lake():
    return gym.make("FrozenLake-v1")


def run(env, policy, discount, seed=0):
    (observation, _), total, weight, over = env.reset(seed=seed), 0, 1, False
    while not over:
        observation, reward, ended, timed_out, _ = env.step(policy[observation])
        total, weight, over = total + weight * reward, weight * discount, ended or timed_out
    return total


def distance(state):
    return 6 - state // 4 - state % 4


class Shaped(gym.RewardWrapper):
    def reward(self, reward):
        return reward - 0.1 * distance(self.unwrapped.s)


class Remembered(gym.Wrapper):
    """Pays for progress, by remembering the last observation. That is still a function of the transition."""

    def reset(self, **options):
        self.last, info = self.env.reset(**options)
        return self.last, info

    def step(self, action):
        state, reward, *rest = self.env.step(action)
        reward, self.last = reward + distance(self.last) - distance(state), state
        return state, reward, *rest


class EndsEarly(gym.Wrapper):
    def step(self, action):
        state, reward, ended, *rest = self.env.step(action)
        return state, reward + (state == 10), ended or state == 10, *rest


class Trembling(gym.ActionWrapper):
    def __init__(self, env, chance):
        super().__init__(env)
        self.chance = chance

    def action(self, action):
        return self.action_space.sample() if self.np_random.random() < self.chance else action


class Tiring(gym.Wrapper):
    def reset(self, **options):
        self.steps = 0
        return self.env.reset(**options)

    def step(self, action):
        self.steps += 1
        state, reward, *rest = self.env.step(action)
        return state, reward - (self.steps > 40), *rest


class Hurried(Tiring):
    def step(self, action):
        self.steps += 1
        state, reward, *rest = self.env.step(action)
        return state, reward * (1 - 0.009 * self.steps), *rest


class Locked(gym.Wrapper):
    def reset(self, **options):
        self.has_key = False
        return self.env.reset(**options)

    def step(self, action):
        state, reward, *rest = self.env.step(action)
        self.has_key |= state == 7
        return state, reward * self.has_key, *rest


class Truncating(Tiring):
    def __init__(self, env, when):
        super().__init__(env)
        self.when = when

    def step(self, action):
        self.steps += 1
        state, reward, ended, truncated, info = self.env.step(action)
        return state, reward, ended, truncated or self.when(self.steps, state), info


class Corridor(gym.Env):
    """It keeps its state under a name of its own, and will not step once the episode is over."""

    def __init__(self, n):
        self.action_space, self.observation_space = gym.spaces.Discrete(2), gym.spaces.Discrete(n)
        self.initial_state_distrib, self.goal = np.eye(n)[0], n - 1
        ends = {s: [max(s - 1, 0), min(s + 1, n - 1)] for s in range(n)}
        self.P = {s: {a: [(1, s2, s2 == n - 1, s2 == n - 1)] for a, s2 in enumerate(ends[s])} for s in ends}

    def reset(self, seed=None, options=None):
        self.position = 0
        return 0, {}

    def step(self, action):
        assert self.position != self.goal
        [(_, self.position, reward, ended)] = self.P[self.position][action]
        return self.position, reward, ended, False, {}


class OldCorridor(Corridor):
    def reset(self):
        return super().reset()[0]


class StartsElsewhere(gym.Wrapper):
    def reset(self, **options):
        _, info = self.env.reset(**options)
        self.unwrapped.s = 10
        return 10, info


class Generous(FrozenLakeEnv):
    def step(self, action):
        state, reward, *rest = super().step(action)
        return state, 10 * reward, *rest


class Sticky(FrozenLakeEnv):
    """It makes only moves that its table has, but not as often as the table says."""

    def step(self, action):
        line = self.np_random.choice(3, p=[0.1, 0.8, 0.1]) % len(self.P[self.s][action])
        _, self.s, reward, ended = self.P[self.s][action][line]
        return self.s, reward, ended, False, {}


class FarBump(FrozenLakeEnv):
    """One bump against a far wall costs 1. Episodes are too short to wander there, and no errand bumps."""

    def __init__(self):
        super().__init__(desc=["S" + "F" * 30 + "G"], is_slippery=False)

    def step(self, action):
        cost = (self.s, action) == (30, 3)
        state, reward, *rest = super().step(action)
        return state, reward - cost, *rest


class Diarist(Corridor):
    def __init__(self, n):
        super().__init__(n)
        self.diary = []

    def step(self, action):
        self.diary.append(action)
        return super().step(action)


class Terminating(Truncating):
    """A time limit that calls its last step a termination too."""

    def step(self, action):
        state, reward, ended, truncated, info = super().step(action)
        return state, reward, ended or truncated, truncated, info


def reads_the_original():
    env = firm_lake()
    return wrappers.TransformReward(env, lambda reward: reward - 0.1 * distance(env.unwrapped.s))


READABLE = {
    "a reward that reads the state": (lambda: Shaped(firm_lake()), -0.72392),
    "a closure over the original": (reads_the_original, -0.72392),
    "a reward for progress": (lambda: Remembered(firm_lake()), sum(0.9**n for n in range(6)) + 0.9**5),
    "another ending": (lambda: EndsEarly(firm_lake()), 0.9**3),
    "renamed actions": (lambda: wrappers.TransformAction(firm_lake(), lambda a: (a + 1) % 4, None), 0.9**5),
    "renamed states": (lambda: wrappers.TransformObservation(firm_lake(), lambda s: 15 - s, None), 0.9**5),
    "one-hot observations": (lambda: wrappers.FlattenObservation(firm_lake()), 0.9**5),
    "records": (lambda: wrappers.Autoreset(wrappers.RecordEpisodeStatistics(firm_lake())), 0.9**5),
    "frames": (lambda: wrappers.RenderCollection(firm_lake(render_mode="ansi")), 0.9**5),
}


@pytest.mark.parametrize("name", READABLE)
def test_the_policy_runs_in_the_wrapped_environment_and_earns_its_value(name):
    make, value = READABLE[name]
    env = make()
    best = rl.solve(rl.from_gymnasium(env, 0.9))
    assert best.start_value == pytest.approx(value, abs=1e-5)
    assert run(env, best.policy, 0.9) == pytest.approx(best.start_value)


UNREADABLE = {
    "random actions": lambda: Trembling(firm_lake(), 0.5),
    "rare random actions on ice": lambda: Trembling(slippery_lake(), 0.01),
    "sticky actions": lambda: wrappers.StickyAction(slippery_lake(), 0.5),
    "skipped frames": lambda: wrappers.MaxAndSkipObservation(firm_lake()),
    "faint noise": lambda: wrappers.TransformReward(firm_lake(), lambda r: r + 1e-6 * np.random.normal()),
    "noise at the goal alone": lambda: wrappers.TransformReward(
        gym.make("FrozenLake8x8-v1"), lambda r: r * np.random.random()
    ),
    "a goal that pays for speed": lambda: Hurried(firm_lake(map_name="8x8")),
    "a goal that needs a key": lambda: Locked(firm_lake(map_name="8x8")),
    "truncation in one place": lambda: Truncating(firm_lake(), lambda steps, state: state == 14),
    "a late penalty": lambda: Tiring(slippery_lake()),
    "a clock in the observation": lambda: wrappers.TimeAwareObservation(slippery_lake()),
    "a late observation": lambda: wrappers.DelayObservation(firm_lake(), 1),
    "only the row is seen": lambda: wrappers.TransformObservation(firm_lake(), lambda s: s // 4, None),
    "another start": lambda: StartsElsewhere(firm_lake()),
    "a fickle passenger": lambda: gym.make("Taxi-v4", fickle_passenger=True),
    "a step that ignores its table": lambda: Generous(map_name="8x8"),
    "other probabilities": Sticky,
    "one step that no episode takes": lambda: wrappers.TimeLimit(FarBump(), 10),
}


@pytest.mark.parametrize("name", UNREADABLE)
def test_what_no_table_holds_is_refused_with_the_evidence(name):
    with pytest.raises(ValueError, match=r"From .* the action \d|the observation"):
        rl.from_gymnasium(UNREADABLE[name]())


def test_the_evidence_is_the_same_every_time():
    messages = set()
    for _ in range(5):
        with pytest.raises(ValueError, match="Trembling") as refused:
            rl.from_gymnasium(Trembling(slippery_lake(), 0.5))
        messages.add(str(refused.value))
    assert len(messages) == 1


def test_a_start_that_a_wrapper_moves_can_be_given():
    assert rl.solve(rl.from_gymnasium(StartsElsewhere(firm_lake()), 0.9, {10: 1})).start_value == pytest.approx(0.9)


def test_environments_as_people_write_them():
    for env in (Corridor(5), OldCorridor(5)):
        assert rl.solve(rl.from_gymnasium(env, 0.9)).start_value == pytest.approx(0.9**3)
    long = Corridor(200)
    bonus = wrappers.TransformReward(long, lambda reward: reward + 10 * (long.position == 199))
    assert rl.solve(rl.from_gymnasium(bonus, 1)).start_value == pytest.approx(11)


@pytest.mark.parametrize(("kind", "limit", "value"), [(Truncating, 5, 0), (Truncating, 6, 1), (Terminating, 6, 1)])
def test_a_hand_written_time_limit_is_found(kind, limit, value):
    env = kind(firm_lake(), lambda steps, state: steps >= limit)
    task = rl.from_gymnasium(env, 1, time_limit=True)
    assert rl.solve(task).start_value == value
    rewarded = rl.with_reward(env, task)
    rewarded.reset()
    assert [rewarded.step(0)[2] for _ in range(limit)] == [False] * (limit - 1) + [True]


def test_reading_leaves_the_environment_as_it_was():
    env = wrappers.RecordEpisodeStatistics(Remembered(slippery_lake()))
    env.reset(seed=5)
    env.step(1)
    twin = pickle.loads(pickle.dumps(env))
    rl.from_gymnasium(env)
    assert (env.episode_count, env.episode_lengths) == (0, 1)
    assert [env.step(3)[:4] for _ in range(20)] == [twin.step(3)[:4] for _ in range(20)]


def test_reading_leaves_no_trace_in_a_list_or_a_recording():
    diarist = Diarist(3)
    rl.from_gymnasium(diarist)
    assert diarist.diary == []
    filmed = wrappers.RenderCollection(firm_lake(render_mode="ansi"), reset_clean=False)
    filmed.reset()
    rl.from_gymnasium(filmed)
    assert len(filmed.render()) == 1


def test_a_wrapper_with_an_open_file_is_not_run(tmp_path):
    env = gym.Wrapper(firm_lake())
    with open(tmp_path / "log", "w") as env.log, pytest.raises(ValueError, match="cannot be copied"):
        rl.from_gymnasium(env)


@pytest.mark.parametrize("options", [{}, {"float_state": True}])
def test_policies_take_observations_that_are_arrays(options):
    env = mo_gym.make("deep-sea-treasure-v0", **options)
    task = rl.from_gymnasium(env, 1)
    for policy in (rl.pareto_front(task).policies[-1], rl.solve_lexicographic(task)[0]):
        assert run(env, policy, 1) == pytest.approx([23.7, -19])
    weighted = mo_gym.wrappers.LinearReward(env, np.array([1, 0.1]))
    best = rl.solve(rl.from_gymnasium(weighted, 1))
    assert run(weighted, best.policy, 1) == pytest.approx(best.start_value) == pytest.approx(23.7 - 1.9)


def test_everything_that_reads_a_transition_sees_the_goal():
    lake = rl.from_gymnasium(firm_lake(), 0.9)
    reaching = lake.replace(reward=lambda state, action, next_state: next_state == 15)
    machine = rl.RewardMachine(0, lambda memory, state, action, next_state: (0, next_state == 15))
    for task in (reaching, machine.product(lake)):
        assert rl.solve(task).start_value == pytest.approx(0.9**5)
    policy = rl.solve(lake).policy
    [history] = rl.histories(lake, policy, 7)
    assert (history[5], history[6][0]) == ((14, 2, 15), 0)
    assert float(rl.utility_of(lake)(rl.sure(*history))) == pytest.approx(0.9**5)
    assert rl.design_reward(lake, trajectories=[((14, 2, 15),), ((13, 0, 12),)]).verdict == "yes"
    arriving = rl.arrival_task(lake.world, rl.Option(policy, lambda state: state == 15, [0]), 15, 0.9)
    for task in (arriving, rl.state_based(arriving)):
        assert rl.evaluate(task, policy).start_value == pytest.approx(0.9**6)


def test_a_goal_and_a_hole_beside_one_cell_are_told_apart():
    lake = rl.from_gymnasium(gym.make("FrozenLake8x8-v1"), 1)
    pays = dict(zip(lake.world.transitions(), lake.reward, strict=True))
    clock = rl.RewardMachine(0, lambda n, *transition: (min(n + 1, 100), pays[transition] * (n < 100)))
    assert rl.solve(clock.product(lake)).start_value == pytest.approx(0.6407, abs=5e-5)
    assert rl.design_reward(lake, trajectories=[((55, 0, 63),), ((55, 0, 54),)]).verdict == "yes"


@pytest.mark.parametrize(("name", "limit"), [("FrozenLake-v1", True), ("FrozenLake8x8-v1", 30), ("Taxi-v4", 6)])
def test_a_time_limit_in_the_state_matches_backward_induction(name, limit):
    env = gym.make(name)
    table, values = env.unwrapped.P, np.zeros(env.observation_space.n)
    for _ in range(100 if limit is True else limit):
        values = [
            max(sum(p * (r + 0.99 * values[s2] * (not done)) for p, s2, r, done in lines) for lines in row.values())
            for row in table.values()
        ]
    best = rl.solve(rl.from_gymnasium(env, 0.99, time_limit=limit))
    assert best.start_value == pytest.approx(env.unwrapped.initial_state_distrib @ values)
    assert best.policy[env.reset(seed=0)[0], 0] in env.action_space


@pytest.mark.parametrize(("limit", "message"), [(True, "no time limit"), (0, "at least 1"), (10**9, "the limit is")])
def test_a_time_limit_that_cannot_be_met(limit, message):
    with pytest.raises(ValueError, match=message):
        rl.from_gymnasium(gym.make("CliffWalking-v1"), time_limit=limit)


def test_design_says_when_the_trouble_is_an_unvisited_state():
    lake = rl.from_gymnasium(firm_lake(), 0.9)
    policy = rl.solve(lake).policy
    refused = " ".join(repr(rl.design_reward(lake, acceptable=[policy])).split())
    assert "never visited" in refused
    assert "everywhere=True" in refused
    designed = rl.design_reward(lake, acceptable=[policy], everywhere=True).task
    assert dict(rl.solve(designed).policy) == dict(policy)
    assert designed.world.starts() == {0: 1}
