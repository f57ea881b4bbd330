"""The wrapper that `with_reward` gives. That function's docstring says how it behaves."""

from typing import Any

import gymnasium
import numpy as np

from rewardlab.adapters.gym.cores import read_core
from rewardlab.adapters.gym.matching import Matching, mismatch
from rewardlab.adapters.gym.rewards import Rewards
from rewardlab.adapters.gym.tables import Outcome, describe_surprise, first_match, plain_reward
from rewardlab.adapters.gym.wrappers import look_through
from rewardlab.tasks.dynamics import Action, State, as_state
from rewardlab.tasks.task import Task


class TaskReward(gymnasium.Wrapper[Any, Any, Any, Any], gymnasium.utils.RecordConstructorArgs):
    """Pays a task's reward on the steps of the environment that the task was imported from."""

    def __init__(self, env: Any, task: Task) -> None:
        gymnasium.utils.RecordConstructorArgs.__init__(self, task=task, _disable_deepcopy=True)
        gymnasium.Wrapper.__init__(self, env)
        table = look_through(env, read_core(env.unwrapped)).table
        self.task = task
        self._matching = Matching(task, table)
        self._state: State = None
        self._is_running = False

        self._rewards = Rewards(task)
        if task.objectives:
            self._rewards.declare_objectives(self)
            if getattr(env.unwrapped, "reward_dim", None) != len(task.objectives):
                self._rewards.declare_objectives(env.unwrapped)  # where MO-Gymnasium's wrappers look

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> tuple[Any, dict[str, Any]]:
        """Begin an episode of the environment, and clear the task's memory if it has one."""
        observation, info = self.env.reset(seed=seed, options=options)
        self._state = self._matching.first_state(as_state(observation))
        self._is_running = True
        return observation, {**info, "state": self._state}

    def step(self, action: Any) -> tuple[Any, Any, bool, bool, dict[str, Any]]:
        """Take a step of the environment, and pay the task's reward for it."""
        if not self._is_running:
            raise gymnasium.error.ResetNeeded(
                "No episode is under way. Call reset(), or put Autoreset outside rl.with_reward."
            )
        observation, reward, terminated, truncated, info = self.env.step(action)
        original_reward = plain_reward(reward)
        step = Outcome(1, as_state(observation), original_reward, bool(terminated))
        row = self._row(as_state(action), step, truncated)

        discount = self.task.discount.item(row)
        terminated = step.terminated or row in self.task.world.endings or discount == 0
        self._state = self._matching.next_state(row)
        self._is_running = not terminated
        info = {
            **info,
            "original_reward": np.array(original_reward) if isinstance(original_reward, tuple) else original_reward,
            "discount": discount,
            "state": self._state,
        }
        return observation, self._rewards.of(row), terminated, truncated, info

    def _row(self, action: Action, step: Outcome, truncated: bool) -> int:
        """The row of the task that a real `step` from the current state followed."""
        rows = self._matching.rows[self._state].get(action)
        if rows is None:
            raise ValueError(f"The task has no action {action!r} in state {self._state!r}.")
        outcomes = self._matching.table[self._matching.observation(self._state)][action]
        position = first_match(step, outcomes)
        if position is None and truncated:  # some time limits call their last step a termination too
            position = first_match(step._replace(terminated=False), outcomes)
        if position is None:
            raise mismatch(describe_surprise(self._state, action, step, outcomes))
        return rows[position]
