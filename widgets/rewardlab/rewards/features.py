"""Linear models of a task's reward: r(s, a, s′) = Σᵢ wᵢ φᵢ(s, a, s′), with known features φ and unknown weights w."""

from collections import Counter
from collections.abc import Callable, Hashable, Mapping, Sequence
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from scipy import sparse

from rewardlab.arithmetic import Number, as_float
from rewardlab.rewards.names import as_text, told_apart, transition_texts
from rewardlab.tasks.dynamics import Dynamics, Flags, Indices
from rewardlab.tasks.task import PerRow, per_row

RewardForm: TypeAlias = str | Mapping[str, PerRow] | Callable[[Any, Any, Any], Mapping[Any, Number]]

TABLES = {
    "transition": "transition",
    "action": "state and action",
    "state": "state that is left",
    "next state": "state that is entered",
}
"""The forms that have one free reward for each of something, and what that is."""


class Features(NamedTuple):
    """The features' `names`, and the `matrix` of their values, with shape (rows, features)."""

    names: Sequence[Hashable]
    matrix: sparse.csr_array

    def of_row(self, row: int) -> dict[Hashable, float]:
        """The features of one row that are not 0."""
        entries = slice(self.matrix.indptr.item(row), self.matrix.indptr.item(row + 1))
        names = [self.names[column] for column in self.matrix.indices[entries].tolist()]
        return dict(zip(names, self.matrix.data[entries].tolist(), strict=True))

    def seen_in(self, rows: Flags) -> Flags:
        """For each feature, whether one of the flagged `rows` has it."""
        return np.asarray(rows @ abs(self.matrix) > 0)

    def sharing(self, rows: Flags) -> Flags:
        """The flagged `rows`, and the others that have one of their features."""
        return np.asarray(rows | (abs(self.matrix) @ self.seen_in(rows) > 0))

    def in_own_units(self) -> "Features":
        """Each feature over its largest size, as in `fit`, so that a prior means the same in pounds and in pence."""
        units = abs(self.matrix).max(axis=0).toarray()
        scaled = self.matrix.copy()
        scaled.data = scaled.data / units[scaled.indices]
        return Features(self.names, scaled)


def read_features(world: Dynamics, form: RewardForm) -> Features:
    """The features that `form` stands for: one of `TABLES`, {name: values by row}, or a function of a transition.

    >>> world = Dynamics([("rank", "drive", "airport", 1), ("airport", "wait", "airport", 1)], start={"rank": 1})
    >>> read_features(world, "next state").of_row(0)
    {'airport': 1.0}
    >>> read_features(world, lambda s, a, s2: {"minutes": 20 if a == "drive" else 5}).of_row(1)
    {'minutes': 5.0}
    """
    if isinstance(form, str) and form in TABLES:
        return _table(world, form)
    if isinstance(form, Mapping) and form:
        columns = [per_row(world, values, f"feature {name!r}") for name, values in form.items()]
        return Features(list(form), sparse.csr_array(np.column_stack(columns)))
    if callable(form):
        return _from_function(world, form)
    raise ValueError(
        f"The form of the reward is {form!r:.60}. Give one of {tuple(TABLES)}, a mapping from each feature's name to "
        "its values, or a function of (state, action, next state) that returns {name: number}."
    )


def _table(world: Dynamics, form: str) -> Features:
    if form == "transition":
        return _for_each_transition(world)
    if form == "state":
        return _indicators(told_apart(map(as_text, world.states)), world.state)
    if form == "action":
        choices = zip(world.choice_state.tolist(), world.choice_action.tolist(), strict=True)
        names = told_apart(f"{as_text(world.states[s])}, {as_text(world.actions[a])}" for s, a in choices)
        return _indicators(names, world.choice)
    entered: dict[Hashable, int] = {}  # An ending counts as the state that is entered, though it may be no state.
    columns = [entered.setdefault(next_state, len(entered)) for _, _, next_state in world.transitions()]
    return _indicators(told_apart(map(as_text, entered)), np.array(columns))


def _for_each_transition(world: Dynamics) -> Features:
    """A feature for each row, except that rows share one if they differ only in where the next episode starts."""
    texts = transition_texts(world)
    repeats: Counter[Hashable] = Counter()
    column_of: dict[Hashable, int] = {}
    names: list[str] = []
    columns = []
    for row, transition in enumerate(world.transitions()):
        kind = (transition, row in world.endings)
        place = (kind, world.next_state.item(row))
        repeats[place] += 1
        key = (kind, repeats[place])
        if key not in column_of:
            column_of[key] = len(names)
            names.append(texts[row])
        columns.append(column_of[key])
    return _indicators(told_apart(names), np.array(columns))


def for_each_row(world: Dynamics) -> Features:
    """A feature for each row, so that discounted features are discounted counts."""
    return _indicators(range(len(world)), np.arange(len(world)))


def _indicators(names: Sequence[Hashable], column: Indices) -> Features:
    """The features in which each row has a single 1, in its `column`."""
    rows = np.arange(len(column))
    return Features(names, sparse.csr_array((np.ones(len(rows)), (rows, column)), shape=(len(rows), len(names))))


def _from_function(world: Dynamics, function: Callable[[Any, Any, Any], Mapping[Any, Number]]) -> Features:
    positions: dict[Hashable, int] = {}
    rows = []
    columns = []
    values = []
    for row, transition in enumerate(world.transitions()):
        features = function(*transition)
        if not isinstance(features, Mapping):
            raise TypeError(f"The features of {world.describe(row)} are {features!r:.60}, and not {{name: number}}.")
        for name, given in features.items():
            value = as_float(given, f"The feature {name!r} of {world.describe(row)}")
            if not np.isfinite(value):
                raise ValueError(f"The feature {name!r} of {world.describe(row)} is {value}, not a finite number.")
            rows.append(row)
            columns.append(positions.setdefault(name, len(positions)))
            values.append(value)
    if not positions:
        raise ValueError("The function gives no feature for any transition.")
    matrix = sparse.csr_array((values, (rows, columns)), shape=(len(world), len(positions)))
    matrix.eliminate_zeros()
    return Features(list(positions), matrix)
