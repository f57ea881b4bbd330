"""The dynamics of an MDP as a table of transitions, with no reward or discount yet.

Each row is (state, action, next state, probability). Rows may repeat, and then add up. An action with no rows in a
state is unavailable there. No absorbing state is needed: an episode ends with a step to the start, which the task
gives discount 0 (White 2017). Such a row may also name its *ending*: the state that the episode was in when it ended,
such as a goal or a hole. Whatever reads transitions sees that state, and the process continues from the start.
"""

from collections.abc import Collection, Hashable, Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from typing import Any, Self, TypeAlias, cast

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy import sparse

from rewardlab.arithmetic import Number, counted
from rewardlab.preferences.numbering import ranges
from rewardlab.tasks.columns import SUM_TOLERANCE as SUM_TOLERANCE
from rewardlab.tasks.columns import Flags as Flags
from rewardlab.tasks.columns import Floats as Floats
from rewardlab.tasks.columns import Indices as Indices
from rewardlab.tasks.columns import distinct, first, make_read_only, read_distributions, read_start
from rewardlab.tasks.stepping import MAX_STATES, Actions, Step, explore
from rewardlab.tasks.tables import TransitionTable, is_frame

State: TypeAlias = Hashable
Action: TypeAlias = Hashable


class Dynamics:
    """The transition probabilities of a finite Markov decision process (MDP), and its start distribution.

    In code, these dynamics are called `world`. Pr(s′ | s, a) is the sum of the probabilities of the rows
    from s by a to s′. A *choice* is a state together with an action that is available there.

    Parameters
    ----------
    rows : iterable of (state, action, next state, probability), or pandas.DataFrame
        States and actions are any hashables. A probability may be text, such as "1/3". Those of one choice must sum
        to 1, up to the rounding of double or single precision. A DataFrame is read by its headings, as in `from_frame`.
    start : mapping from state to probability
    endings : mapping from row number to state, optional
        For a row that restarts the MDP, the state in which the episode ended.
    episodic : bool
        Whether a task gives those rows a discount of 0, when its discount is one number or a function. This is always
        so for a DataFrame, and for `from_step`.

    Attributes
    ----------
    states, actions : tuple
        In the order in which the rows first use them.
    state, action, next_state : array of shape (rows,)
        Positions in `states` and `actions`. Like all the arrays here, they are read-only.
    probability : array of shape (rows,)
    start : array of shape (states,)
    choice : array of shape (rows,)
        The position of each row's choice. Choices are sorted by state, and then by action.
    choice_state, choice_action : array of shape (choices,)
        Positions in `states` and `actions`.
    endings : dict from row number to state
    episodic : bool
    layout : Layout or None
        How figures draw the MDP. `rl.worlds.with_layout` gives it one.

    Raises
    ------
    ValueError
        If some probabilities are not a distribution, or if a state has no action.

    Examples
    --------
    >>> rows = [("rank", "drive", "airport", 0.8), ("rank", "drive", "rank", "1/5"), ("airport", "return", "rank", 1)]
    >>> world = Dynamics(rows, start={"rank": 1})
    >>> world
    Dynamics(2 states, 2 actions, 3 rows)
    >>> world.probability
    array([0.8, 0.2, 1. ])
    """

    layout: Any = None
    episodic: bool = False

    def __init__(
        self,
        rows: Iterable[Sequence[Any]],
        start: Mapping[Any, Number],
        endings: Mapping[int, State] | None = None,
        *,
        episodic: bool = False,
    ) -> None:
        self.episodic = episodic
        if is_frame(rows):
            self.episodic = True
            frame = TransitionTable(rows)
            restarted = frame.transitions(_checked_start(start))
            if endings and restarted.origin != list(range(len(frame.row_labels))):
                raise ValueError("This table's rows are renumbered as it is read. Give endings in a column instead.")
            rows = restarted.rows
            start = restarted.start
            endings = {**restarted.endings, **(endings or {})}

        table = list(rows)
        if table and isinstance(table[0], Mapping):
            raise TypeError("A row is (state, action, next state, probability). For named fields, pass a DataFrame.")
        for row in table:
            if len(row) != 4:
                raise ValueError(f"A row is (state, action, next state, probability), but one is {row!r}.")
        state = [row[0] for row in table]
        action = [row[1] for row in table]
        next_state = [row[2] for row in table]
        probability = [row[3] for row in table]

        state_positions = _positions_of(state + next_state)
        action_positions = _positions_of(action)
        self._fill(
            tuple(state_positions),
            tuple(action_positions),
            _look_up(state, state_positions),
            _look_up(action, action_positions),
            _look_up(next_state, state_positions),
            probability,
            start,
        )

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
        start: Mapping[Any, Number],
    ) -> Self:
        """The dynamics whose table is given as four arrays, which is quicker for a large model.

        Parameters
        ----------
        state, action, next_state : array of shape (rows,)
            Integers or strings. The MDP lists its states and actions in sorted order.
        probability : array of shape (rows,)
        start : mapping from state to probability

        Returns
        -------
        Dynamics

        Raises
        ------
        ValueError
            If the shapes differ, if some probabilities are not a distribution, or if a state has no action.

        Examples
        --------
        >>> Dynamics.from_columns([1, 0], ["back", "on"], [0, 1], [1, 1], start={0: 1}).states
        (0, 1)
        """
        shapes = [np.shape(column) for column in (state, action, next_state, probability)]
        if len(set(shapes)) != 1 or len(shapes[0]) != 1:
            raise ValueError(
                f"state, action, next_state and probability need one value a row, but have shapes {shapes}."
            )
        both_ends = np.concatenate([np.asarray(state), np.asarray(next_state)])
        states, end_positions = distinct(both_ends)
        state_positions, next_positions = np.split(end_positions, 2)
        actions, action_positions = distinct(np.asarray(action))
        return cls._from_positions(
            tuple(states.tolist()),
            tuple(actions.tolist()),
            state_positions,
            action_positions,
            next_positions,
            probability,
            start,
        )

    @classmethod
    def from_step(cls, step: Step, start: Any, *, actions: Actions = None, limit: Number = MAX_STATES) -> Self:
        """The dynamics of the states reachable from `start`, from a function that lists what each action may lead to.

        An episode ends with an outcome that is marked as done, or on reaching a state that has no action. Such a step
        becomes rows to the start, whose ending is the state that was reached. `is_ending` marks those rows. A task
        gives them a discount of 0, unless its discount is an array. To keep the rewards too, use `Task.from_step`.

        Parameters
        ----------
        step : function
            Either `step(state)`, which returns {action: outcomes}, or `step(state, action)`, which returns the
            outcomes. These are {next state: probability}, or a list of (probability, next state, reward, done) as in
            Gymnasium's tables, where the last one or two may be left out. An action with no outcomes is unavailable.
        start : state, or mapping from state to probability
        actions : list, or function from a state to a list, optional
            The actions to try. Give them if, and only if, `step` takes an action.
        limit : int
            The most states to find. The search also stops after 10 times as many outcomes.

        Returns
        -------
        Dynamics
            Its states are in the order in which a breadth-first search finds them.

        Raises
        ------
        ValueError
            If the search passes its limit, or if an action's outcomes are not a distribution.
        TypeError
            If `step` has neither of the two forms.

        Examples
        --------
        >>> def step(capital):
        ...     if capital in (0, 4):
        ...         return {}
        ...     return {"bet": {capital + 1: 0.4, capital - 1: 0.6}}
        >>> world = Dynamics.from_step(step, start=2)
        >>> world.states, sorted(world.endings.values())
        ((2, 3, 1), [0, 4])
        """
        table, _ = explore(step, read_start(start), actions, limit)
        return cls(table.rows, table.start, table.endings, episodic=True)

    @classmethod
    def _from_positions(
        cls,
        states: tuple[State, ...],
        actions: tuple[Action, ...],
        state: Indices,
        action: Indices,
        next_state: Indices,
        probability: ArrayLike,
        start: Mapping[Any, Number],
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
        start: Mapping[Any, Number],
    ) -> None:
        """Check the table, and set every attribute."""
        if len(state) == 0:
            raise ValueError("An MDP needs at least one row.")
        self.states = states
        self.actions = actions
        self.state = state
        self.action = action
        self.next_state = next_state
        self.endings: dict[int, State] = {}

        pair_codes, self.choice = distinct(state * len(actions) + action)
        self.choice_state, self.choice_action = np.divmod(pair_codes, len(actions))
        self.probability = read_distributions(
            probability,
            group=self.choice,
            name=lambda row: f"The probability of {self.describe(row)}",
            name_sum=lambda choice: f"{self._describe_choice(choice)} has probabilities that",
        )

        has_no_action = np.bincount(self.choice_state, minlength=len(states)) == 0
        if has_no_action.any():
            stuck = states[first(has_no_action)]
            raise ValueError(f"State {stuck!r} has no action. To end an episode, step to the start with discount 0.")

        self.start = self._start_distribution(start)
        self._protect_arrays()

    def _start_distribution(self, start: Mapping[Any, Number]) -> Floats:
        distribution = np.zeros(len(self.states))
        for state, chance in _checked_start(start).items():
            distribution[self.index(state)] = chance
        return distribution

    def _protect_arrays(self) -> None:
        make_read_only(self.state, self.action, self.next_state, self.probability, self.start)
        make_read_only(self.choice, self.choice_state, self.choice_action)

    def __setstate__(self, attributes: dict[str, Any]) -> None:
        # NumPy makes an array writeable again when it is unpickled or deep-copied.
        vars(self).update(attributes)
        make_read_only(*(value for value in attributes.values() if isinstance(value, np.ndarray)))

    @cached_property
    def _positions(self) -> dict[State, int]:
        return dict(zip(self.states, range(len(self.states)), strict=True))

    def index(self, state: State) -> int:
        """The position of a state in `states`.

        Parameters
        ----------
        state : hashable
            It may also be an environment's observation, such as an array.

        Returns
        -------
        int

        Raises
        ------
        ValueError
            If the MDP has no such state.
        """
        try:
            position = self._positions.get(state)
        except TypeError:  # an observation that is an array, or holds one
            position = self._positions.get(as_state(state))
        if position is None and as_state(state) in self.endings.values():
            raise ValueError(f"State {state!r} only ends an episode, so it is not among the states. Its value is 0.")
        if position is None:
            raise ValueError(f"State {state!r} is not in this MDP, whose first state is {self.states[0]!r}.")
        return position

    def positions(self, states: Collection[State]) -> Indices:
        """The `index` of each of several states.

        Parameters
        ----------
        states : collection of hashables

        Returns
        -------
        array of int

        Raises
        ------
        ValueError
            If the MDP lacks one of them.
        """
        try:
            return np.fromiter(map(self._positions.__getitem__, states), np.intp, len(states))
        except (KeyError, TypeError):  # `index` reads observations that are arrays, and says what is missing
            return np.fromiter(map(self.index, states), np.intp, len(states))

    def available(self, state: State) -> tuple[Action, ...]:
        """The actions that can be taken in a state.

        Parameters
        ----------
        state : hashable

        Returns
        -------
        tuple
            In the order of `actions`.
        """
        position = self.index(state)
        begin, end = np.searchsorted(self.choice_state, [position, position + 1])
        return tuple(self.actions[action] for action in self.choice_action[begin:end])

    @cached_property
    def _rows_by_state(self) -> list[Indices]:
        sorted_rows = np.argsort(self.state, kind="stable")
        boundaries = np.bincount(self.state).cumsum()[:-1]
        return np.split(sorted_rows, boundaries)

    def leaving(self, state: State) -> list[int]:
        """The rows that begin in a state.

        Parameters
        ----------
        state : hashable

        Returns
        -------
        list of int
            Row numbers, in increasing order.
        """
        return list(self._rows_by_state[self.index(state)].tolist())

    def transitions(self) -> Iterator[tuple[State, Action, State]]:
        """The transition of each row, in order.

        Yields
        ------
        (state, action, next state)
            A row that has an ending gives that as its next state.
        """
        states = [self.states[state] for state in self.state.tolist()]
        actions = [self.actions[action] for action in self.action.tolist()]
        next_states = [self.states[state] for state in self.next_state.tolist()]
        for row, ending in self.endings.items():
            next_states[row] = ending
        yield from zip(states, actions, next_states, strict=True)

    def transition(self, row: int | np.intp) -> tuple[State, Action, State]:
        """The transition of one row.

        Parameters
        ----------
        row : int

        Returns
        -------
        (state, action, next state)
            A row that has an ending gives that as its next state.
        """
        next_state = self.endings.get(int(row), self.states[self.next_state[row]])
        return self.states[self.state[row]], self.actions[self.action[row]], next_state

    @cached_property
    def arrival(self) -> Indices:
        """For each row, the position of its transition's next state. It is −1 for an ending that is not in `states`."""
        arrival = self.next_state.copy()
        arrival[list(self.endings)] = [self._positions.get(ending, -1) for ending in self.endings.values()]
        make_read_only(arrival)
        return arrival

    @cached_property
    def is_ending(self) -> Flags:
        """For each row, whether it has an ending. An episodic discount is `np.where(world.is_ending, 0, 0.9)`."""
        is_ending = np.zeros(len(self), dtype=bool)
        is_ending[list(self.endings)] = True
        make_read_only(is_ending)
        return is_ending

    @cached_property
    def _row_probabilities(self) -> sparse.csr_array:
        """The probabilities, as a matrix of choices × rows."""
        index_type = np.int32 if len(self) <= np.iinfo(np.int32).max else np.intp  # Short indices are quicker.
        rows = np.arange(len(self), dtype=index_type)
        return sparse.csr_array((self.probability, (self.choice.astype(index_type), rows)))

    def by_choice(self, factor: Floats | float = 1) -> sparse.csr_array:
        """The matrix of Pr(s′ | s, a) f(s, a, s′), with a line for each choice (s, a).

        Parameters
        ----------
        factor : number, or array of shape (rows,)
            The function f, such as a task's discount.

        Returns
        -------
        sparse array of shape (choices, states)
            Repeated rows stay apart, and add up in any product.
        """
        entries = (self.probability * factor)[self._sorted_rows]
        places = (self._sorted_next_states.copy(), self._row_probabilities.indptr.copy())
        matrix = sparse.csr_array((entries, *places), shape=(len(self.choice_state), len(self.states)))
        if entries.min() <= 0:
            matrix.eliminate_zeros()
        return matrix

    @cached_property
    def _sorted_rows(self) -> Indices | slice:
        """An index that sorts the rows by choice. Often they are sorted already, and then it copies nothing."""
        is_sorted = (self.choice[1:] >= self.choice[:-1]).all()
        if is_sorted:
            return slice(None)
        rows: Indices = self._row_probabilities.indices.astype(np.intp)
        make_read_only(rows)
        return rows

    @cached_property
    def _sorted_next_states(self) -> Indices:
        next_states = self.next_state[self._sorted_rows].astype(self._row_probabilities.indices.dtype)
        make_read_only(next_states)
        return next_states

    def rows_of(self, choices: Indices) -> tuple[Indices, Indices]:
        """The rows of some choices.

        Parameters
        ----------
        choices : array of int

        Returns
        -------
        rows : array of int
            The rows of the first choice, then those of the second, and so on.
        counts : array of int
            How many rows each choice has.
        """
        boundaries = self._row_probabilities.indptr
        starts = boundaries[choices]
        counts = boundaries[choices + 1] - starts
        positions = ranges(starts, counts)
        rows = positions if isinstance(self._sorted_rows, slice) else self._sorted_rows[positions]
        return rows, counts

    def expect(self, values: NDArray[Any]) -> Floats:
        """For each choice (s, a), the expectation Σ Pr(s′ | s, a) f(s, a, s′) over its rows.

        Parameters
        ----------
        values : array of shape (rows,)
            The function f, such as a task's reward.

        Returns
        -------
        array of shape (choices,)
        """
        return np.asarray(self._row_probabilities @ values)

    def as_table(self, by_choice: Floats, unavailable: float) -> Floats:
        """One number for each choice, laid out by state and action.

        Parameters
        ----------
        by_choice : array of shape (choices,)
        unavailable : float
            What to put where an action is unavailable.

        Returns
        -------
        array of shape (states, actions)
        """
        table = np.full((len(self.states), len(self.actions)), unavailable, dtype=float)
        table[self.choice_state, self.choice_action] = by_choice
        return table

    def starting(self, start: Mapping[Any, Number]) -> Self:
        """The same rows, with another start.

        Parameters
        ----------
        start : mapping from state to probability

        Returns
        -------
        Dynamics
            A row that ends an episode still leads where it did.
        """
        other = type(self).__new__(type(self))
        vars(other).update(vars(self))  # The rows are read-only, so they can be shared.
        other.start = self._start_distribution(start)
        make_read_only(other.start)
        return other

    def starts(self) -> dict[State, float]:
        """The start, as a mapping.

        Returns
        -------
        dict from state to probability
            It leaves out the states in which the MDP cannot start.
        """
        return {self.states[state]: float(self.start[state]) for state in np.flatnonzero(self.start)}

    def describe(self, row: int | np.intp) -> str:
        """A row's transition in words, for a message.

        Parameters
        ----------
        row : int

        Returns
        -------
        str
        """
        state, action, next_state = self.transition(row)
        return f"the step from {state!r} by {action!r} to {next_state!r}"

    def _describe_choice(self, choice: int) -> str:
        state = self.states[self.choice_state[choice]]
        action = self.actions[self.choice_action[choice]]
        return f"Action {action!r} in state {state!r}"

    def __len__(self) -> int:
        return len(self.probability)

    def __repr__(self) -> str:
        sizes = [counted(len(self.states), "state"), counted(len(self.actions), "action"), counted(len(self), "row")]
        return f"Dynamics({', '.join(sizes)})"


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


def _checked_start(start: Mapping[Any, Number]) -> dict[State, float]:
    if not hasattr(start, "items"):
        raise TypeError(f"start maps states to probabilities: write start={{{start!r}: 1}}.")
    return read_start(start)


def _positions_of(names: list[Hashable]) -> dict[Hashable, int]:
    """A position for each distinct name, in the order of first use."""
    return {name: position for position, name in enumerate(dict.fromkeys(names))}


def _look_up(names: list[Hashable], positions: Mapping[Hashable, int]) -> Indices:
    return np.fromiter(map(positions.__getitem__, names), dtype=np.intp, count=len(names))
