"""Reading a pandas table of transitions by its headings. It needs only the table's methods, and not pandas itself."""

import re
from collections.abc import Hashable, Mapping
from typing import Any

import numpy as np

from rewardlab.tasks.columns import Floats, first, is_single_precision, read_numbers
from rewardlab.tasks.restarts import Restarted, Row, with_restarts

SYNONYMS = {
    "probability": ("prob",),
    "done": ("dones", "is_done", "terminated", "is_terminated", "terminal", "terminals", "is_terminal"),
}
"""Other headings that a column may have."""

ANSWERS = dict.fromkeys(["true", "yes", "y", "1"], True) | dict.fromkeys(["false", "no", "n", "0"], False)
"""What a cell of the column `done` may say, in any letter case."""


def is_frame(thing: object) -> bool:
    """Whether `thing` is a pandas DataFrame."""
    return hasattr(thing, "columns") and hasattr(thing, "iloc")


class TransitionTable:
    """A DataFrame with one transition in each row, whose blank rows are skipped.

    An error names a row by its label in the index, which is what pandas prints beside it.
    """

    def __init__(self, frame: Any) -> None:
        self.row_labels = frame.index
        self.columns = [(heading, frame.iloc[:, position]) for position, heading in enumerate(frame.columns)]
        for level in frame.index.names:  # as after `set_index` or `groupby`
            if level is not None and not self.has(level):
                self.columns.append((level, frame.index.get_level_values(level).to_series()))

        is_blank = np.ones(len(frame), dtype=bool)
        for name in ("state", "action", "next_state", "probability"):
            is_blank &= _is_empty(self._whole_column(name))
        self.kept = np.flatnonzero(~is_blank)
        if len(self.kept) == 0:
            raise ValueError("The table has no rows.")

        self.state = self._labels("state")
        self.states = dict.fromkeys(self.state)
        self._states_by_text = {str(state): state for state in self.states}
        self.done = self._read_done()

    def has(self, name: str) -> bool:
        """Whether there is a column with this heading, in any letter case or spacing."""
        return bool(self._matches(name))

    def numbers(self, name: str) -> Floats:
        """A column of finite numbers. Single precision is kept, so that its rounding can be allowed for."""
        cells = self._cells(name)
        numbers = read_numbers(cells.to_numpy(), lambda position: self.describe(name, position))
        if not np.isfinite(numbers).all():
            position = first(~np.isfinite(numbers))
            raise ValueError(f"{self.describe(name, position)} is {numbers[position]}, not a finite number.")
        return numbers.astype(np.float32) if is_single_precision(cells) else numbers

    def by_state(self, name: str) -> dict[Hashable, Any]:
        """A column that describes each row's state, and so must agree in all the rows of a state."""
        found: dict[Hashable, Any] = {}
        for position, (state, number) in enumerate(zip(self.state, self.numbers(name), strict=True)):
            if found.setdefault(state, number) != number:
                raise ValueError(
                    f"{self.describe(name, position)} is {number}, but an earlier row of state {state!r} "
                    f"has {found[state]}."
                )
        return found

    def transitions(self, start: Mapping[Any, float]) -> Restarted:
        """The rows for `Dynamics`, with the endings that a column `done` or `ending` gives."""
        next_states = [self.as_state(label) for label in self._labels("next_state")]
        for position, next_state in enumerate(next_states):
            if next_state not in self.states and not self.done[position]:
                raise ValueError(
                    f"{self.describe('next_state', position)} is {next_state!r}, which has no rows of its own. "
                    "Check its spelling. If the episode ends there, put True in a column named done."
                )

        steps = list(map(Row, self.state, self._labels("action"), next_states, self.numbers("probability")))
        table = with_restarts(steps, self.done, {self.as_state(state): chance for state, chance in start.items()})
        if self.has("ending"):
            endings = self._read_endings()
            for row, position in enumerate(table.origin):
                if endings[position] is not None:
                    table.endings[row] = self.as_state(endings[position])
        return table

    def as_state(self, label: Hashable) -> Hashable:
        """The state that `label` names. pandas may read 3 as a number in one column, and as text in another."""
        if label in self.states:
            return label
        return self._states_by_text.get(str(label), label)

    def describe(self, name: str, position: int) -> str:
        """A cell, for a message."""
        return f"The {name} in the row with index {self.row_labels[self.kept[position]]}"

    def _matches(self, name: str) -> list[tuple[Any, Any]]:
        wanted = {_simplified(heading) for heading in (name, *SYNONYMS.get(name, ()))}
        return [(heading, cells) for heading, cells in self.columns if _simplified(heading) in wanted]

    def _whole_column(self, name: str) -> Any:
        matches = self._matches(name)
        if len(matches) > 1:
            raise ValueError(f"The columns {[heading for heading, _ in matches]} all give the {name}. Keep one.")
        if not matches:
            headings = [heading for heading, _ in self.columns]
            raise ValueError(
                f"The table has no column {name!r}. Its headings are {headings}. Rename one, or if a file was "
                "misread, check the arguments sep and skiprows of pandas.read_csv."
            )
        return matches[0][1]

    def _cells(self, name: str, may_be_empty: bool = False) -> Any:
        cells = self._whole_column(name).iloc[self.kept]
        is_empty = _is_empty(cells)
        if is_empty.any() and not may_be_empty:
            message = f"{self.describe(name, first(is_empty))} is missing."
            if name in ("state", "action", "next_state"):
                message += " If a file says None or NA there, read it with keep_default_na=False."
            raise ValueError(message)
        return cells

    def _labels(self, name: str, may_be_empty: bool = False) -> list[Hashable]:
        cells = self._cells(name, may_be_empty)
        labels = []
        for cell, is_empty in zip(cells.tolist(), _is_empty(cells).tolist(), strict=True):
            labels.append(None if is_empty else _as_label(cell))
        return labels

    def _read_endings(self) -> list[Hashable]:
        endings = self._labels("ending", may_be_empty=True)
        is_from_to_frame = self.has("start_probability")  # Then 0 and 1 are the names of states.
        if not is_from_to_frame and all(str(ending).lower() in ANSWERS for ending in endings):
            raise ValueError(
                "The column ending seems to say yes or no, but it should name the state in which an episode ended. "
                "To mark the steps that end an episode, name the column done."
            )
        return endings

    def _read_done(self) -> list[bool]:
        if not self.has("done"):
            return [False] * len(self.state)
        labels = self._labels("done", may_be_empty=True)
        some_cell_says_no = any(ANSWERS.get(str(label).lower()) is False for label in labels)
        done = []
        for position, label in enumerate(labels):
            if label is None and some_cell_says_no:
                raise ValueError(f"{self.describe('done', position)} is missing.")
            answer = "no" if label is None else str(label).lower()
            if answer not in ANSWERS:
                raise ValueError(f"{self.describe('done', position)} is {label!r}, not True or False.")
            done.append(ANSWERS[answer])
        return done


def _simplified(heading: object) -> str:
    """The same text for "Next State", "next_state" and "nextState"."""
    return re.sub(r"[\s_\-?\ufeff]", "", str(heading)).casefold()


def _is_empty(cells: Any) -> Any:
    """For each cell, whether it is missing or holds only spaces."""
    is_empty = np.array(cells.isna(), dtype=bool)
    if cells.dtype.kind not in "biuf":
        is_empty |= np.array([isinstance(cell, str) and not cell.strip() for cell in cells.tolist()], dtype=bool)
    return is_empty


def _as_label(cell: Any) -> Any:
    """A cell as the name of a state or an action."""
    if isinstance(cell, str):
        return cell.strip()
    if isinstance(cell, float) and cell.is_integer():  # One blank cell makes floats of a column of whole numbers.
        return int(cell)
    if isinstance(cell, list | np.ndarray):
        return tuple(np.asarray(cell, dtype=object).tolist())
    return cell
