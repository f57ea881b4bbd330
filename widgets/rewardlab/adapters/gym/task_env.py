"""The environment that `to_gymnasium` gives. That function's docstring says how it behaves."""

import operator
from functools import cached_property
from typing import Any

import gymnasium
import numpy as np
from gymnasium.envs.registration import EnvSpec
from numpy.typing import NDArray

from rewardlab.adapters.gym.rewards import Rewards
from rewardlab.adapters.gym.tables import Outcome
from rewardlab.arithmetic import Number, in_unit_interval
from rewardlab.rounding import cancelled
from rewardlab.tasks.dynamics import Dynamics, Flags, Floats, Indices
from rewardlab.tasks.learning.sampling import StepSampler, start_distribution
from rewardlab.tasks.task import Task


class TaskEnv(gymnasium.Env[Any, Any]):
    """A task as an environment. `state` is the position of the current state, or None before the first reset."""

    def __init__(self, task: Task, agent_discount: Number | None = None) -> None:
        world = task.world
        self.task = task
        self.state: int | None = None
        self.observation_space = gymnasium.spaces.Discrete(len(world.states))
        self.action_space = gymnasium.spaces.Discrete(len(world.actions))

        self._start = start_distribution(world)
        self._sampler = StepSampler.by_choice(world)
        self._termination = _termination_probabilities(task, agent_discount)
        self._termination[_is_terminal(task)[world.next_state]] = 1
        self._observations = _observations(task)
        self._masks = _action_masks(world)
        self._choices = _choices(world)
        self._rewards = Rewards(task)
        if task.objectives:
            self._rewards.declare_objectives(self)

        # With a spec, `gymnasium.make(env.spec)` and `gymnasium.make_vec(env.spec)` can make more of these.
        self.spec = EnvSpec(
            id="rewardlab/Task-v0",
            entry_point=f"{__name__}:TaskEnv",
            kwargs={"task": task, "agent_discount": agent_discount},
            disable_env_checker=True,  # it would warn of a vector reward
        )

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> tuple[int, dict[str, Any]]:
        """Begin an episode at the task's start, or at the position `options["state"]`."""
        super().reset(seed=seed)
        if options and "state" in options:
            self.state = _position(options["state"], len(self.task.states), "state", "task.states")
        else:
            self.state = self._start.draw(self.np_random.random())
        return self.state, {"action_mask": self._masks[self.state].copy()}

    def step(self, action: Any) -> tuple[int, Any, bool, bool, dict[str, Any]]:
        """Take `action`, and give the observation, the reward, `terminated`, `truncated` and `info`."""
        action = _position(action, len(self.task.world.actions), "action", "task.world.actions")
        choice = self._choices.item(self._current_state(), action)
        row = self._sampler.draw(choice, self.np_random.random())
        terminated = self.np_random.random() < self._termination.item(row)

        state = self._observations.item(row)
        self.state = state
        info = {"discount": self.task.discount.item(row), "row": row, "action_mask": self._masks[state].copy()}
        return state, self._rewards.of(row), terminated, False, info

    def action_masks(self) -> Flags:
        """For each action, whether it is available now."""
        return np.array(self._masks[self._current_state()], dtype=bool)

    @property
    def initial_state_distrib(self) -> Floats:
        """The probability that an episode begins in each state."""
        return self.task.world.start

    @cached_property
    def P(self) -> dict[int, dict[int, list[Outcome]]]:
        """`P[state][action]` lists each (probability, next state, reward, terminated) that `step` can give."""
        table = {}
        for state, choices in enumerate(self._choices.tolist()):
            table[state] = {action: self._outcomes(choice) for action, choice in enumerate(choices)}
        return table

    def _outcomes(self, choice: int) -> list[Outcome]:
        """Each row of `choice` gives two outcomes if it terminates only by chance, and otherwise one."""
        outcomes = []
        for row in self._sampler.distribution(choice).outcomes:
            probability = self.task.world.probability.item(row)
            observation = self._observations.item(row)
            termination = self._termination.item(row)
            if termination < 1:
                outcomes.append(Outcome(probability * (1 - termination), observation, self._rewards.of(row), False))
            if termination > 0:
                outcomes.append(Outcome(probability * termination, observation, self._rewards.of(row), True))
        return outcomes

    def _current_state(self) -> int:
        if self.state is None:
            raise gymnasium.error.ResetNeeded("No episode has begun. Call reset() first.")
        return self.state


def _termination_probabilities(task: Task, agent_discount: Number | None) -> Floats:
    """For each row, the probability that it terminates the episode: 1 − γ/γ₀ for an agent with the discount γ₀."""
    at_zero_only = np.where(task.discount == 0, 1.0, 0.0)
    if agent_discount is None:
        return at_zero_only

    gamma_0 = float(in_unit_interval(agent_discount, "The agent's discount"))
    gap = cancelled(gamma_0 - task.discount, task.discount)
    is_too_large = (gap < 0) & (task.world.probability > 0)
    if is_too_large.any():
        row = np.argmax(np.where(is_too_large, task.discount, 0))
        raise ValueError(
            f"The agent's discount is {agent_discount}, but {task.world.describe(row)} has the discount "
            f"{task.discount[row]:.15g}. Termination can only lower a discount, so agent_discount must be at least "
            "that."
        )
    return gap / gamma_0 if gamma_0 > 0 else at_zero_only


def _is_terminal(task: Task) -> Flags:
    """For each state, whether every action leaves it unchanged with no reward. Nothing is lost by stopping there."""
    world = task.world
    rewards = list(task.objectives.values()) if task.objectives else [task.reward]
    pays = np.any(rewards, axis=0)
    moves = world.next_state != world.state
    matters = (pays | moves) & (world.probability > 0)
    is_terminal: Flags = np.bincount(world.state[matters], minlength=len(world.states)) == 0
    return is_terminal


def _observations(task: Task) -> Indices:
    """For each row, the position of the state that it shows."""
    world = task.world
    shows_its_ending = (task.discount == 0) & (world.arrival >= 0)
    return np.where(shows_its_ending, world.arrival, world.next_state)


def _action_masks(world: Dynamics) -> NDArray[np.int8]:
    """States × actions, with 1 where an action is available. Gymnasium's `sample(mask)` needs this type."""
    masks = np.zeros((len(world.states), len(world.actions)), dtype=np.int8)
    masks[world.choice_state, world.choice_action] = 1
    return masks


def _choices(world: Dynamics) -> Indices:
    """States × actions, with the choice that each makes. An unavailable action makes its state's first choice."""
    first_choices = np.searchsorted(world.choice_state, np.arange(len(world.states)))
    choices = np.repeat(first_choices[:, None], len(world.actions), axis=1)
    choices[world.choice_state, world.choice_action] = np.arange(len(world.choice_state))
    return choices


def _position(given: Any, count: int, what: str, where: str) -> int:
    """`given` as a Python integer, if it is one of `count` positions."""
    try:
        position = operator.index(given)
    except TypeError:
        position = None
    if position is None or not 0 <= position < count:
        raise ValueError(f"The {what} is {given!r}. Give a position in {where}, from 0 to {count - 1}.")
    return position
