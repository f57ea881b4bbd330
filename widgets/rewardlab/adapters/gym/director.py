"""Making an unwrapped environment start and move as we choose, while its wrappers run as usual."""

import copy
from typing import Any, NamedTuple

from rewardlab.adapters.gym.cores import Core
from rewardlab.adapters.gym.tables import all_outcomes, live_states, plain_reward
from rewardlab.tasks.dynamics import Action, State, as_state


class UnavailableActionError(Exception):
    """The wrappers passed on an action that the table does not have in this state."""


class Played(NamedTuple):
    """What came out of the wrappers in one step, and the `inner_actions` that they passed on to make it."""

    observation: State
    reward: Any
    terminated: bool
    inner_actions: list[Action]


class Director:
    """Takes over the unwrapped environment, which must be in a sandbox, and tells it where to start and how to move.

    `state` is the state into which it last put that environment.
    """

    def __init__(self, env: Any, core: Core) -> None:
        self.env = env
        self.core = core
        self.state: State = None
        self._is_placing = False
        self._outcome_number: int | None = None
        self._inner_actions: list[Action] = []
        self._info: dict[str, Any] = {}

        endings = {outcome.next_state for outcome in all_outcomes(core.table) if outcome.terminated}
        self._terminal_states = endings - set(live_states(core.table, core.start or ()))

        self._unwrapped = env.unwrapped
        self._real_reset = self._unwrapped.reset
        self._real_step = self._unwrapped.step
        self._unwrapped.reset = self._directed_reset
        self._unwrapped.step = self._directed_step

    def start_in(self, state: State) -> State | None:
        """Reset into `state`, and give the observation. That is None if a wrapper moved the start somewhere else."""
        self.state = state
        self._is_placing = True
        observation, _ = self.env.reset()
        self._is_placing = False

        after_reset = self._held_state()
        self.core.place(self._unwrapped, state)
        if self._held_state() != after_reset:
            return None
        return as_state(observation)

    def play(self, action: Action, outcome_number: int) -> Played:
        """Take a step through the wrappers, in which the unwrapped environment has the outcome with this number."""
        self._outcome_number = outcome_number
        self._inner_actions = []
        observation, reward, terminated, *_ = self.env.step(action)
        self._outcome_number = None
        return Played(as_state(observation), plain_reward(reward), bool(terminated), self._inner_actions)

    def _held_state(self) -> list[State]:
        return [as_state(getattr(self._unwrapped, name)) for name in self.core.state_attributes]

    def _observation(self) -> Any:
        shown = self.core.observations.get(self.state)
        return self.state if shown is None else shown.copy()

    def _directed_reset(self, **options: Any) -> Any:
        observation, info = self._real_reset(**options)
        self._info = self._info | info
        if self._is_placing:
            self.core.place(self._unwrapped, self.state)
            observation = self._observation()
        return observation, info

    def _directed_step(self, action: Any) -> Any:
        if self._outcome_number is None:
            return self._real_step(action)
        inner_action = as_state(action)
        outcomes = self.core.table.get(self.state, {}).get(inner_action)
        if outcomes is None:
            raise UnavailableActionError
        self._inner_actions.append(inner_action)

        # A real step supplies the `info` that a wrapper may read. An environment need not step after its episode.
        if self.core.state_attributes and self.state not in self._terminal_states:
            self._info = self._real_step(action)[-1]

        outcome = outcomes[self._outcome_number % len(outcomes)]
        self.state = outcome.next_state
        self.core.place(self._unwrapped, self.state)
        return self._observation(), copy.copy(outcome.reward), outcome.terminated, False, dict(self._info)
