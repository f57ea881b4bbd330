"""A world as a table of transitions, with no goal in it yet.

Each row is (state, action, next state, probability). Rows may repeat, and then add up. An action with no rows in a
state is unavailable there. There is no absorbing state: an episode ends with a step to the start, which the task
gives discount 0 (White 2017). Such a row may also name its *ending*: the state that the episode was in when it ended,
such as a goal or a hole. Whatever reads transitions sees that state, and the world carries on from the start.
"""

import copy
from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from typing import Any, Self, TypeAlias, cast

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy import sparse

from rewardlab.arithmetic import exact
from rewardlab.rounding import ROUNDING

State: TypeAlias = Hashable
Action: TypeAlias = Hashable
Floats: TypeAlias = NDArray[np.float64]
Indices: TypeAlias = NDArray[np.intp]
Flags: TypeAlias = NDArray[np.bool_]

SUM_TOLERANCE = 1e-9


class Dynamics:
    """The transitions of a finite world, and the distribution that it starts in.

    States and actions are any hashables. `states` and `actions` list them in the order that the rows first use them.
    `state`, `action` and `next_state` hold one index into those a row, and `probability` one number a row.
    `start` has one probability a state.

    A *choice* is a state with an action available there. `choice` holds one index a row, and `choice_state` and
    `choice_action` one index a choice. Choices are sorted by state.

    `endings` maps the number of a row that restarts the world to the state in which the episode ended.

    >>> rows = [("rank", "drive", "airport", 0.8), ("rank", "drive", "rank", 0.2), ("airport", "return", "rank", 1)]
    >>> Dynamics(rows, start={"rank": 1})
    Dynamics(2 states, 2 actions, 3 rows)
    """

    def __init__(
        self, rows: Iterable[Sequence[Any]], start: Mapping[Any, float], endings: Mapping[int, State] | None = None
    ) -> None:
        table = list(rows)
        for row in table:
            if len(row) != 4:
                raise ValueError(f"A row is (state, action, next state, probability), but one is {row!r}.")
        states = _number([row[0] for row in table] + [row[2] for row in table])
        actions = _number(row[1] for row in table)
        state, action, next_state = (
            np.array([index[row[i]] for row in table], dtype=np.intp)
            for i, index in enumerate([states, actions, states])
        )
        chances = [exact(row[3], f"The probability in {row!r}") if isinstance(row[3], str) else row[3] for row in table]
        self._fill(tuple(states), tuple(actions), state, action, next_state, np.array(chances, dtype=float), start)
        self.endings.update(endings or {})
        for number in self.endings:
            if not 0 <= number < len(table):
                raise ValueError(f"There is an ending for row {number}, but the rows go from 0 to {len(table) - 1}.")

    @classmethod
    def from_columns(
        cls,
        state: ArrayLike,
        action: ArrayLike,
        next_state: ArrayLike,
        probability: ArrayLike,
        start: Mapping[Any, float],
    ) -> Self:
        """The same table as four arrays, for large models. States and actions are integers or strings, sorted."""
        shapes = [np.shape(column) for column in (state, action, next_state, probability)]
        if len(set(shapes)) != 1 or len(shapes[0]) != 1:
            raise ValueError(
                f"state, action, next_state and probability need one value a row, but have shapes {shapes}."
            )
        states, ends = np.unique(np.concatenate([np.asarray(state), np.asarray(next_state)]), return_inverse=True)
        actions, moves = np.unique(np.asarray(action), return_inverse=True)
        source, target = np.split(ends, 2)
        return cls._from_positions(
            tuple(states.tolist()), tuple(actions.tolist()), source, moves, target, probability, start
        )

    @classmethod
    def _from_positions(
        cls,
        states: tuple[State, ...],
        actions: tuple[Action, ...],
        state: Indices,
        action: Indices,
        next_state: Indices,
        probability: ArrayLike,
        start: Mapping[Any, float],
    ) -> Self:
        """The table whose columns hold positions in `states` and `actions`."""
        world = cls.__new__(cls)
        world._fill(states, actions, state, action, next_state, probability, start)
        return world

    def _fill(
        self,
        states: tuple[State, ...],
        actions: tuple[Action, ...],
        state: Indices,
        action: Indices,
        next_state: Indices,
        probability: ArrayLike,
        start: Mapping[Any, float],
    ) -> None:
        if not states:
            raise ValueError("A world needs at least one row.")
        self.states, self.actions = states, actions
        self.endings: dict[int, State] = {}
        self.state, self.action, self.next_state = state, action, next_state
        self.probability: Floats = np.array(probability, dtype=float)
        choices, self.choice = np.unique(state * len(actions) + action, return_inverse=True)
        self.choice_state, self.choice_action = np.divmod(choices, len(actions))
        self.probability /= self._checked_totals()[self.choice]  # rows that sum to 1 only up to rounding
        self.probability.clip(0, 1, out=self.probability)
        self.start = self._start_distribution(start)
        for column in (self.state, self.action, self.next_state, self.probability, self.start):
            column.flags.writeable = False

    def _checked_totals(self) -> Floats:
        for row in np.flatnonzero(~((self.probability >= -ROUNDING) & (self.probability <= 1 + SUM_TOLERANCE))):
            raise ValueError(
                f"The probability of {self.describe(row)} is {self.probability[row]:.12g}, outside [0, 1]."
            )
        totals = np.bincount(self.choice, self.probability)
        for choice in np.flatnonzero(abs(totals - 1) > SUM_TOLERANCE):
            state, action = self.states[self.choice_state[choice]], self.actions[self.choice_action[choice]]
            raise ValueError(
                f"Action {action!r} in state {state!r} has probabilities that sum to {totals[choice]:.12g}, not 1."
            )
        for stuck in np.flatnonzero(np.bincount(self.choice_state, minlength=len(self.states)) == 0):
            raise ValueError(
                f"State {self.states[stuck]!r} has no action. To end an episode, step to the start with discount 0."
            )
        return np.where(abs(totals - 1) < 1e-15, 1, totals)

    def _start_distribution(self, start: Mapping[Any, float]) -> Floats:
        if not isinstance(start, Mapping):
            raise TypeError(f"start maps states to probabilities: write start={{{start!r}: 1}}.")
        distribution = np.zeros(len(self.states))
        for state, p in start.items():
            if not -ROUNDING <= p <= 1 + ROUNDING:
                raise ValueError(f"The start probability of state {state!r} is {p}, outside [0, 1].")
            distribution[self.index(state)] = min(max(p, 0), 1)
        if abs(distribution.sum() - 1) > SUM_TOLERANCE:
            raise ValueError(f"The start probabilities sum to {distribution.sum():.12g}, not 1.")
        return distribution

    @cached_property
    def _positions(self) -> dict[State, int]:
        return _number(self.states)

    def index(self, state: State) -> int:
        """The position of `state` in `states`."""
        try:
            position = self._positions.get(state)
        except TypeError:  # an observation that is an array, or holds one
            position = self._positions.get(as_state(state))
        if position is None:
            raise ValueError(f"State {state!r} is not in this world, whose first state is {self.states[0]!r}.")
        return position

    def available(self, state: State) -> tuple[Action, ...]:
        """The actions that can be taken in `state`."""
        first, last = np.searchsorted(self.choice_state, [self.index(state), self.index(state) + 1])
        return tuple(self.actions[a] for a in self.choice_action[first:last])

    @cached_property
    def _leaving(self) -> list[Indices]:
        return np.split(np.argsort(self.state, kind="stable"), np.bincount(self.state).cumsum()[:-1])

    def leaving(self, state: State) -> list[int]:
        """The rows that begin in `state`."""
        return list(self._leaving[self.index(state)].tolist())

    def transitions(self) -> Iterator[tuple[State, Action, State]]:
        """(state, action, next state) for each row. A row that has an ending gives that as its next state."""
        columns = zip(self.state.tolist(), self.action.tolist(), self.next_state.tolist(), strict=True)
        for row, (s, a, n) in enumerate(columns):
            yield self.states[s], self.actions[a], self.endings.get(row, self.states[n])

    def transition(self, row: int | np.intp) -> tuple[State, Action, State]:
        """One of the `transitions`."""
        next_state = self.endings.get(int(row), self.states[self.next_state[row]])
        return self.states[self.state[row]], self.actions[self.action[row]], next_state

    @cached_property
    def arrival(self) -> Indices:
        """For each row, the position of its transition's next state. It is −1 for an ending that is not in `states`."""
        arrival = self.next_state.copy()
        arrival[list(self.endings)] = [self._positions.get(ending, -1) for ending in self.endings.values()]
        return arrival

    @cached_property
    def _chances(self) -> sparse.csr_array:
        """The probabilities, choice by row."""
        small = np.int32 if len(self) < 2**31 else np.intp
        return sparse.csr_array((self.probability, (self.choice.astype(small), np.arange(len(self), dtype=small))))

    def by_choice(self, factor: Floats | float = 1) -> sparse.csr_array:
        """Probability times `factor`, choice by next state. Repeated rows stay apart, and add up in any product."""
        rows, starts = self._chances.indices, self._chances.indptr
        parts = (self.probability * factor).take(rows), self.next_state.astype(rows.dtype).take(rows), starts.copy()
        matrix = sparse.csr_array(parts, shape=(len(self.choice_state), len(self.states)))
        matrix.eliminate_zeros()
        return matrix

    def expect(self, values: NDArray[Any]) -> Floats:
        """For each choice, the mean of `values` over its rows."""
        return np.asarray(self._chances @ values)

    def as_table(self, by_choice: Floats, unavailable: float) -> Floats:
        """One number for each choice, laid out as states × actions, with `unavailable` in the gaps."""
        table = np.full((len(self.states), len(self.actions)), unavailable, dtype=float)
        table[self.choice_state, self.choice_action] = by_choice
        return table

    def starting(self, start: Mapping[Any, float]) -> Self:
        """The same rows, with another start."""
        other = copy.copy(self)
        other.start = self._start_distribution(start)
        other.start.flags.writeable = False
        return other

    def starts(self) -> dict[State, float]:
        """The start, as the mapping that it was given as."""
        return {self.states[s]: float(self.start[s]) for s in np.flatnonzero(self.start)}

    def describe(self, row: int | np.intp) -> str:
        """A row's transition, for a message."""
        state, action, next_state = self.transition(row)
        return f"the step from {state!r} by {action!r} to {next_state!r}"

    def __len__(self) -> int:
        return len(self.probability)

    def __repr__(self) -> str:
        return f"Dynamics({len(self.states):,} states, {len(self.actions):,} actions, {len(self):,} rows)"


def as_state(observation: Any) -> State:
    """An environment's observation as something that can name a state.

    >>> as_state(np.array([3, 4])), as_state(np.int64(7)), as_state({"cell": np.array([1]), "key": True})
    ((3, 4), 7, (('cell', (1,)), ('key', True)))
    """
    if isinstance(observation, np.ndarray) and observation.ndim == 1:
        return tuple(observation.tolist())
    if isinstance(observation, np.ndarray | np.generic):
        observation = observation.tolist()
    if isinstance(observation, dict):
        return tuple((key, as_state(value)) for key, value in observation.items())
    if type(observation) in (list, tuple):
        return tuple(map(as_state, observation))
    return cast(State, observation)


def _number(items: Iterable[Hashable]) -> dict[Hashable, int]:
    return {item: i for i, item in enumerate(dict.fromkeys(items))}
