"""The Bellman equation of a task, with its expectations worked out once.

    v(s) = max over a of q(s, a),    q = reward + matrix · v

There is one entry of q, and one sparse row of the matrix, for each *choice*: a state with an action available there.
"""

import copy
from typing import NamedTuple, Self

import numpy as np
from scipy import sparse

from rewardlab.rounding import ROUNDING, cancelled
from rewardlab.tasks.dynamics import Flags, Floats, Indices
from rewardlab.tasks.endings import resting_choices, state_graph
from rewardlab.tasks.graphs import distances, without_rows
from rewardlab.tasks.planning.linear import TINY
from rewardlab.tasks.task import Task

CAUTIOUS = 100 * ROUNDING
"""The margin for a gain when errors add up over many steps, or when a false gain could close an endless loop."""

FEW_ACTIONS = 8
"""With no more actions than this, it is quicker to find the states' maxima action by action than state by state."""

MANY_STATES = 1_500
"""From this many states, it is also quicker to find action by action where those maxima are."""


class Backup(NamedTuple):
    """The `chosen` choice of each state, and its action `values`. No other is higher by more than `forgone`."""

    chosen: Indices
    values: Floats
    forgone: float


class Bellman:
    """A task by choices, which are sorted by state. Planning may leave some choices out, and add ones for resting.

    Attributes
    ----------
    choices : array of shape (choices,)
        Each choice's number in the MDP.
    state : array of shape (choices,)
        The state in which it is made.
    reward, size : arrays of shape (choices,)
        Its expected reward, and the expected size of that reward before anything cancels.
    matrix : sparse array of shape (choices, states)
        Pr(s′ | s, a) γ(s, a, s′).
    expected_discount : array of shape (choices,)
        The sum of each row of `matrix`.
    leaks : array of shape (choices,)
        Whether its step may have a discount below 1.
    rests : array of shape (choices,)
        Whether it stands for resting for ever. Such a choice ends at once, and pays nothing.
    discounted : bool
        Whether every choice is discounted, so that every policy has a value.
    first : array of shape (states,)
        The position of each state's first choice.
    """

    def __init__(self, task: Task) -> None:
        world = task.world
        count = len(world.choice_state)
        self.world = world
        self.choices: Indices = np.arange(count)
        self.state: Indices = world.choice_state
        self.size = world.expect(abs(task.reward))
        self.reward = cancelled(world.expect(task.reward), self.size)
        self.leaks: Flags = np.full(count, True)
        largest_discount = task.discount.max()
        if largest_discount == 1:
            self.leaks = world.expect(task.discount < 1) > 0
        self.rests: Flags = np.zeros(count, dtype=bool)
        if largest_discount == task.discount.min():
            self._set_matrix(world.by_choice(largest_discount), np.full(count, largest_discount))
        else:
            self._set_matrix(world.by_choice(task.discount))

    def _set_matrix(self, matrix: sparse.csr_array, row_sums: Floats | None = None) -> None:
        states = matrix.shape[1]
        self.matrix = matrix
        self.expected_discount: Floats = matrix @ np.ones(states) if row_sums is None else row_sums
        counts = np.bincount(self.state, minlength=states)
        self._counts = counts
        self.first: Indices = counts.cumsum() - counts
        # If all states have equally many choices, these form a table, and NumPy finds its rows' maxima faster.
        width = int(counts.max())
        self._width = width if len(self.state) == width * states else 0
        self.discounted = bool(self.leaks.all() and self.expected_discount.max() < 1)

    def choice_values(self, values: Floats) -> Floats:
        """The action value of each choice, if `values` follow."""
        choice_values: Floats = self.matrix @ values
        choice_values += self.reward
        return choice_values

    def best(self, choice_values: Floats) -> tuple[Floats, Indices]:
        """Each state's highest action value, and its first choice that has it."""
        if self._width and (self._width > FEW_ACTIONS or len(self.first) < MANY_STATES):
            chosen = self.first + choice_values.reshape(-1, self._width).argmax(axis=1)
            return choice_values[chosen], chosen
        if not self._width:
            highest = self.highest(choice_values)
            return highest, self.first_of(choice_values >= self.for_each_choice(highest))
        by_action = choice_values.reshape(-1, self._width).T.copy()
        highest = by_action.max(axis=0)
        passed_over = np.zeros(len(highest), dtype=np.int8)
        all_fall_short = np.ones(len(highest), dtype=bool)
        for action_values in by_action[:-1]:
            all_fall_short &= action_values < highest
            passed_over += all_fall_short
        return highest, self.first + passed_over

    def improved(self, chosen: Indices, choice_values: Floats) -> Backup:
        """The best choices, where a state keeps its `chosen` one unless another is better by more than rounding."""
        values = choice_values[chosen]
        better = (choice_values > self.for_each_choice(values)).nonzero()[0]
        gains = choice_values[better] - values[self.state[better]]
        is_rounding = gains <= ROUNDING * abs(choice_values[better])
        better = better[~is_rounding]
        states = self.state[better]
        np.maximum.at(values, states, choice_values[better])
        is_best = choice_values[better] == values[states]
        chosen = chosen.copy()
        chosen[states[is_best]] = better[is_best]
        return Backup(chosen, values, forgone=float(gains[is_rounding].max(initial=0)))

    def highest(self, choice_values: Floats) -> Floats:
        """Each state's highest action value."""
        if not 1 < self._width <= FEW_ACTIONS:
            return np.asarray(np.maximum.reduceat(choice_values, self.first))
        highest = np.maximum(choice_values[:: self._width], choice_values[1 :: self._width])
        for action in range(2, self._width):
            np.maximum(highest, choice_values[action :: self._width], out=highest)
        return np.asarray(highest)

    def for_each_choice(self, values: Floats) -> Floats:
        """Each state's value, repeated for each of its choices."""
        return values.repeat(self._width or self._counts)

    def first_of(self, wanted: Flags) -> Indices:
        """Each state's first choice that is `wanted`. It must have one."""
        found = np.flatnonzero(wanted)
        return found[np.searchsorted(found, self.first)]

    def noise(self, scale: Floats) -> Floats:
        """How much of each action value may be rounding, when the states' values were made of terms of this `scale`."""
        margin = ROUNDING if self.discounted else CAUTIOUS
        return np.asarray(margin * (self.size + self.matrix @ scale) + TINY)

    def greedy_choices(self, choice_values: Floats, noise: Floats) -> Flags:
        """The choices that are as good as the best in their state, up to `noise`."""
        surely_reached = self.highest(choice_values - noise)
        return np.asarray(choice_values + noise >= self.for_each_choice(surely_reached))

    def progress(self, targets: Flags) -> Floats:
        """For each choice, the discounted chance that it brings the `targets`, which are states, a step nearer."""
        distance = distances(state_graph(self).T, targets)
        steps = self.matrix
        is_nearer = distance[steps.indices] < distance[self.state].repeat(np.diff(steps.indptr))
        nearer_steps = sparse.csr_array((steps.data * is_nearer, steps.indices, steps.indptr), shape=steps.shape)
        return np.asarray(nearer_steps @ np.ones(len(distance)))

    def way_out(self) -> Indices:
        """A choice for each state that rests if it can, else leaks if it can, and else heads for a state that does.

        If there is no trap, this policy has a value in every state.
        """
        exits = np.bincount(self.state, self.leaks) > 0
        preference = self.progress(exits)  # at most 1
        preference[self.leaks] = 2
        preference[self.rests] = 3
        _, chosen = self.best(preference)
        return chosen

    def paying(self, reward: Floats, size: Floats) -> Self:
        """The same choices with another reward."""
        other = copy.copy(self)
        other.reward = cancelled(reward, size)
        other.size = size
        return other

    def keeping(self, kept: Flags) -> Self:
        """Only the `kept` choices. A state with none left keeps its first, as an end that pays nothing."""
        is_stranded = np.bincount(self.state, kept) == 0
        ended = np.zeros(len(kept), dtype=bool)
        ended[self.first[is_stranded]] = True
        positions = np.flatnonzero(kept | ended)
        return self._taking(positions, ended[positions])

    def within(self, inside: Flags) -> Self:
        """The same choices, where a step from or to a state that is not `inside` ends the episode."""
        starts_outside = ~inside[self.state]
        may_step_outside = self.matrix @ (~inside).astype(float) > 0
        steps_to_inside = self.matrix @ sparse.diags_array(inside.astype(float))
        other = copy.copy(self)
        other.reward = np.where(starts_outside, 0, self.reward)
        other.size = np.where(starts_outside, 0, self.size)
        other.leaks = self.leaks | starts_outside | may_step_outside
        other._set_matrix(without_rows(steps_to_inside, starts_outside))
        return other

    def with_rests(self) -> Self:
        """The same choices, and one that stands for resting wherever a policy can rest."""
        if self.discounted:
            return self
        ways_to_rest = np.flatnonzero(resting_choices(self))
        _, first_in_its_state = np.unique(self.state[ways_to_rest], return_index=True)
        return self.with_stops(ways_to_rest[first_in_its_state])

    def with_stops(self, originals: Indices) -> Self:
        """The same choices, and a copy of each of the `originals` that `rests`. A copy comes first in its state."""
        if not len(originals):
            return self
        places = self.first[self.state[originals]]
        positions = np.insert(np.arange(len(self.state)), places, originals)
        is_a_copy = np.insert(np.zeros(len(self.state), dtype=bool), places, True)
        other = self._taking(positions, ended=is_a_copy)
        other.rests = is_a_copy
        return other

    def _taking(self, positions: Indices, ended: Flags) -> Self:
        """The choices at these `positions`. The `ended` ones pay nothing, and lead nowhere."""
        other = copy.copy(self)
        other.choices = self.choices[positions]
        other.state = self.state[positions]
        other.rests = self.rests[positions] & ~ended
        other.reward = np.where(ended, 0, self.reward[positions])
        other.size = np.where(ended, 0, self.size[positions])
        other.leaks = self.leaks[positions] | ended
        other._set_matrix(without_rows(self.matrix[positions], ended))
        return other
