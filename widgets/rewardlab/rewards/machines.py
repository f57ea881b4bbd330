"""Reward machines: a small memory that reads each transition, and pays a reward that may depend on it."""

from collections.abc import Callable, Hashable
from typing import Any, NamedTuple

from rewardlab.arithmetic import Number
from rewardlab.preferences.lotteries import History
from rewardlab.tasks.dynamics import Dynamics
from rewardlab.tasks.task import Task

MAX_STATES = 200_000


class RewardMachine(NamedTuple):
    """It begins with the memory `start`. `step(memory, state, action, next state)` gives (next memory, reward)."""

    start: Hashable
    step: Callable[[Any, Any, Any, Any], tuple[Hashable, Number]]

    def rewards(self, history: History) -> list[Number]:
        """What it pays along a history of (state, action, next state)."""
        memory, paid = self.start, []
        for transition in history:
            memory, reward = self._read(memory, transition)
            paid.append(reward)
        return paid

    def _read(self, memory: Hashable, transition: Any) -> tuple[Hashable, Number]:
        result = self.step(memory, *transition)
        if not (isinstance(result, tuple) and len(result) == 2):
            raise TypeError(
                f"With memory {memory!r}, on {transition!r}, step gave {result!r} and not (next memory, reward)."
            )
        return result

    def product(self, task: Task) -> Task:
        """The task with this reward, on the states (state, memory) that can be reached. It keeps the task's discount.

        >>> from rewardlab.worlds import alternation
        >>> RewardMachine(0, lambda memory, s, a, s2: (1 - memory, memory)).product(alternation()).states
        ((0, 0), (1, 1))
        """
        world, transitions = task.world, list(task.world.transitions())
        start = {(state, self.start): p for state, p in world.starts().items()}
        states, seen, rows = list(start), set(start), []
        origins: list[int] = []
        rewards: list[Any] = []
        endings: dict[int, Hashable] = {}
        for state, memory in states:
            for row in (row for row in world.leaving(state) if world.probability[row]):
                next_memory, reward = self._read(memory, transitions[row])
                action, next_state = transitions[row][1], world.states[world.next_state[row]]
                if row in world.endings:
                    endings[len(origins)] = world.endings[row], next_memory
                rows.append(((state, memory), action, after := (next_state, next_memory), world.probability[row]))
                rewards.append(reward)
                origins.append(row)
                if after not in seen:
                    seen.add(after)
                    states.append(after)
            if len(states) > MAX_STATES:
                raise ValueError(f"The product has more than {MAX_STATES:,} states. Does the memory grow without end?")
        interest = [task.interest[world.index(state)] for state, _ in states]
        return Task(Dynamics(rows, start, endings), reward=rewards, discount=task.discount[origins], interest=interest)
