"""Reward machines: a small memory that reads each transition, and pays a reward that may depend on it."""

from collections.abc import Callable, Hashable
from typing import Any, NamedTuple

from rewardlab.arithmetic import Number, exact
from rewardlab.preferences.lotteries import History
from rewardlab.progress import counting, shows_progress
from rewardlab.tasks.dynamics import Dynamics
from rewardlab.tasks.task import Task

MAX_STATES = 200_000
"""The most states of a product. Without a limit, a memory that grows without end would be explored for ever."""


class RewardMachine(NamedTuple):
    """A reward with a memory. At each step it reads the transition, pays a reward, and updates its memory.

    (m′, r) = step(m, s, a, s′)

    Parameters
    ----------
    start : hashable
        The memory before the first step.
    step : function
        `step(memory, state, action, next_state)` gives the tuple (next memory, reward).

    Examples
    --------
    This machine pays 1 for each change of action. It remembers the last action.

    >>> machine = RewardMachine("a", lambda last, state, action, next_state: (action, int(action != last)))
    >>> machine.rewards([(0, "a", 0), (0, "b", 0), (0, "b", 0), (0, "a", 0)])
    [0, 1, 0, 1]
    """

    start: Hashable
    step: Callable[[Any, Any, Any, Any], tuple[Hashable, Number]]

    def rewards(self, history: History) -> list[Number]:
        """What the machine pays along a history.

        Parameters
        ----------
        history : sequence of (state, action, next state)
            The machine reads it from its `start` memory.

        Returns
        -------
        list of numbers
            One reward for each transition, with no discount. Text such as "1/3" comes back as a Fraction.

        Raises
        ------
        TypeError
            If `step` gives something other than (next memory, reward).
        """
        memory = self.start
        rewards = []
        for transition in history:
            memory, reward = self._read(memory, transition)
            rewards.append(reward)
        return rewards

    @shows_progress("Joining the machine to the task")
    def product(self, task: Task) -> Task:
        """The task whose states are the pairs (state, memory). On those, the machine's reward is Markov.

        Parameters
        ----------
        task : Task
            It gives the dynamics, the discount and the interest. Its own reward is ignored.

        Returns
        -------
        Task
            It has only the pairs that can be reached from the start.

        Raises
        ------
        ValueError
            If more than 200,000 pairs can be reached.
        TypeError
            If `step` gives something other than (next memory, reward).

        Examples
        --------
        >>> from rewardlab.worlds import alternation
        >>> RewardMachine(0, lambda memory, s, a, s2: (1 - memory, memory)).product(alternation()).states
        ((0, 0), (1, 1))
        """
        world = task.world
        start = {(state, self.start): chance for state, chance in world.starts().items()}
        table = self._explore(world, list(start))
        product_world = Dynamics(table.rows, start, table.endings, episodic=world.episodic)
        interest = [task.interest[world.index(state)] for state, _ in table.pairs]
        return Task(product_world, reward=table.rewards, discount=task.discount[table.origins], interest=interest)

    def _explore(self, world: Dynamics, start: list[tuple[Hashable, Hashable]]) -> "_ProductTable":
        """Every row of the product that can be reached from the `start` pairs, by breadth-first search."""
        transitions = list(world.transitions())
        table = _ProductTable(pairs=list(start), rows=[], rewards=[], origins=[], endings={})
        seen = set(start)
        for state, memory in counting(table.pairs, "states", total=0):  # the list grows as new pairs are met
            for row in world.leaving(state):
                probability = world.probability[row]
                if probability == 0:
                    continue
                _, action, _ = transitions[row]
                next_memory, reward = self._read(memory, transitions[row])
                next_pair = (world.states[world.next_state[row]], next_memory)

                if row in world.endings:
                    table.endings[len(table.rows)] = (world.endings[row], next_memory)
                table.rows.append(((state, memory), action, next_pair, probability))
                table.rewards.append(reward)
                table.origins.append(row)
                if next_pair not in seen:
                    seen.add(next_pair)
                    table.pairs.append(next_pair)
            if len(table.pairs) > MAX_STATES:
                raise ValueError(f"The product has more than {MAX_STATES:,} states. Does the memory grow without end?")
        return table

    def _read(self, memory: Hashable, transition: Any) -> tuple[Hashable, Number]:
        """The next memory and the reward, from a call of `step` that is checked."""
        result = self.step(memory, *transition)
        if not (isinstance(result, tuple) and len(result) == 2):
            raise TypeError(
                f"With memory {memory!r}, on {transition!r}, step gave {result!r} and not (next memory, reward)."
            )
        next_memory, reward = result
        if isinstance(reward, str):
            reward = exact(reward, f"With memory {memory!r}, the reward of {transition!r}")
        return next_memory, reward


class _ProductTable(NamedTuple):
    """A product's states, which are `pairs`, and its `rows` and `endings`, as `Dynamics` takes them.

    Each row has one of the `rewards`, and one of the `origins`: the number of the MDP's row that it comes from.
    """

    pairs: list[tuple[Hashable, Hashable]]
    rows: list[tuple[Any, ...]]
    rewards: list[Any]
    origins: list[int]
    endings: dict[int, Hashable]
