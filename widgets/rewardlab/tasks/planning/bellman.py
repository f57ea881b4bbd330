"""The Bellman equation of a task, v(s) = max over a of Σ Pr(s′|s, a) [r + γ v(s′)], with one sparse row a choice."""

import copy
from typing import Self

import numpy as np
from scipy import sparse
from scipy.sparse import csgraph

from rewardlab.rounding import cancelled
from rewardlab.tasks.dynamics import Flags, Floats, Indices
from rewardlab.tasks.graphs import reachable, without_rows
from rewardlab.tasks.task import Task


class Bellman:
    """A task by choices, which are sorted by the state that is their `owner`.

    Each choice has an expected `reward`, the expected `size` of that reward before anything cancels, and a row of
    discounted probabilities in `matrix`, which adds up to its entry in `sums`. It `leaks` if its step may be
    discounted. `choices` gives its number in the world, since planning may leave some choices out, and may add ones
    that stand for resting, which are marked in `rests`.
    """

    def __init__(self, task: Task) -> None:
        world = self.world = task.world
        count = len(world.choice_state)
        self.choices: Indices = np.arange(count)
        self.state: Indices = world.choice_state
        self.size = world.expect(abs(task.reward))
        self.reward = cancelled(world.expect(task.reward), self.size)
        self.leaks: Flags = np.full(count, True) if task.discount.max() < 1 else world.expect(task.discount < 1) > 0
        self.rests: Flags = np.zeros(count, dtype=bool)
        self._set_matrix(world.by_choice(task.discount))

    def _set_matrix(self, matrix: sparse.csr_array) -> None:
        states = matrix.shape[1]
        self.matrix = matrix
        self.sums: Floats = matrix @ np.ones(states)
        self.first = np.searchsorted(self.state, np.arange(states))
        width = len(self.state) // states
        is_table = len(self.state) == width * states and np.array_equal(self.first, width * np.arange(states))
        self._width = width if is_table else 0

    @property
    def discounted(self) -> bool:
        """Whether every choice is discounted, so that every policy has a value."""
        return bool(self.leaks.all() and self.sums.max() < 1)

    def choice_values(self, values: Floats) -> Floats:
        """The value of each choice, if `values` follow."""
        return np.asarray(self.reward + self.matrix @ values)

    def best(self, worth: Floats) -> tuple[Floats, Indices]:
        """Each state's highest worth, and its first choice that has it."""
        if self._width:
            chosen = self.first + worth.reshape(-1, self._width).argmax(axis=1)
            return worth[chosen], chosen
        top = np.maximum.reduceat(worth, self.first)
        return top, self.first_of(worth >= top[self.state])

    def first_of(self, wanted: Flags) -> Indices:
        """Each state's first choice that is `wanted`. It must have one."""
        found = np.flatnonzero(wanted)
        return found[np.searchsorted(found, self.first)]

    def paying(self, reward: Floats, size: Floats) -> Self:
        """The same choices with another reward."""
        other = copy.copy(self)
        other.reward, other.size = cancelled(reward, size), size
        return other

    def keeping(self, kept: Flags) -> Self:
        """Only the `kept` choices. A state with none left keeps its first, as an end that pays nothing."""
        stranded = np.bincount(self.state, kept) == 0
        ended = np.zeros(len(kept), dtype=bool)
        ended[self.first[stranded]] = True
        positions = np.flatnonzero(kept | ended)
        return self._taking(positions, ended[positions])

    def within(self, inside: Flags) -> Self:
        """The same choices, where a step from or to a state that is not `inside` ends the episode."""
        other = copy.copy(self)
        is_outside = ~inside[self.state]
        other.reward, other.size = np.where(is_outside, 0, self.reward), np.where(is_outside, 0, self.size)
        other.leaks = self.leaks | is_outside | (self.matrix @ (~inside).astype(float) > 0)
        other._set_matrix(without_rows(self.matrix @ sparse.diags_array(inside.astype(float)), is_outside))
        return other

    def _taking(self, positions: Indices, ended: Flags) -> Self:
        other = copy.copy(self)
        other.choices, other.state = self.choices[positions], self.state[positions]
        other.rests = self.rests[positions] & ~ended
        other.reward = np.where(ended, 0, self.reward[positions])
        other.size = np.where(ended, 0, self.size[positions])
        other.leaks = self.leaks[positions] | ended
        other._set_matrix(without_rows(self.matrix[positions], ended))
        return other

    def idle_choices(self) -> Flags:
        """The choices by which a policy can go on for ever, with no discount and no reward."""
        idle: Flags = ~self.leaks & (self.reward == 0)
        if not idle.any():
            return idle
        sources = self.matrix.tocsc()
        options = np.bincount(self.state[idle], minlength=len(self.first))
        dropped = np.flatnonzero(options == 0)
        while len(dropped):  # a choice that may lead to a state with no idle choice is not idle either
            lost = np.unique(sources[:, dropped].indices)
            lost = lost[idle[lost]]
            idle[lost] = False
            np.subtract.at(options, self.state[lost], 1)
            dropped = np.unique(self.state[lost][options[self.state[lost]] == 0])
        return idle

    def with_rests(self) -> Self:
        """With one more choice wherever a policy can idle for ever. To rest like that is to end, with nothing."""
        idle = np.flatnonzero(self.idle_choices())
        if not len(idle):
            return self
        idle = idle[np.unique(self.state[idle], return_index=True)[1]]
        places = self.first[self.state[idle]]
        positions = np.insert(np.arange(len(self.state)), places, idle)
        rests = np.insert(np.zeros(len(self.state), dtype=bool), places, True)
        other = self._taking(positions, rests)
        other.rests = rests
        return other

    def steps(self, kept: Flags) -> sparse.csr_array:
        """State by next state: not 0 where one of the `kept` choices may lead."""
        entries, states = self.matrix[kept].tocoo(), len(self.first)
        return sparse.csr_array((entries.data, (self.state[kept][entries.row], entries.col)), shape=(states, states))

    def progress(self, targets: Flags) -> Floats:
        """For each choice, the discounted chance that it brings the `targets`, which are states, a step nearer."""
        backwards = self.steps(np.full(len(self.state), True)).T
        distance = csgraph.dijkstra(backwards, indices=np.flatnonzero(targets), unweighted=True, min_only=True)
        entries = self.matrix.tocoo()
        nearer = distance[entries.col] < distance[self.state[entries.row]]
        return np.bincount(entries.row, entries.data * nearer, len(self.state)).astype(float)

    def can_end(self) -> Flags:
        """The choices after which some policy is sure to end, or to be discounted away."""
        safe = np.full(len(self.state), True)
        while True:
            exits = np.bincount(self.state, safe & self.leaks) > 0
            trapped = ~reachable(self.steps(safe).T.tocsr(), exits)
            still_safe = safe & ~trapped[self.state] & (self.matrix @ trapped.astype(float) == 0)
            if np.array_equal(safe, still_safe):
                return safe
            safe = still_safe
