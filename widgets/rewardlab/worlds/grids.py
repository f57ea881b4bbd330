"""Grid worlds from a typed map.

`#` is a wall, `.` is floor, `S` is a start, and any other letter or digit names a cell. Spaces between cells are
optional. A state is (row, column), from the top left.
"""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple, Self, TypeAlias

import numpy as np

from rewardlab.arithmetic import Number, as_float, in_unit_interval
from rewardlab.progress import shows_progress
from rewardlab.tasks.dynamics import Dynamics, Indices
from rewardlab.tasks.task import Task

Cell: TypeAlias = tuple[int, int]

MOVES = {"north": (-1, 0), "east": (0, 1), "south": (1, 0), "west": (0, -1)}
"""What each move adds to the row and to the column, in clockwise order."""

MAX_CELLS = 1_000_000
"""A larger map would make a table of more than 16 million rows, which takes gigabytes to build."""

CHARACTERS_PER_CELL = 4
"""A typed map may spend this many characters on a cell, with its spaces and line ends."""


class Map(NamedTuple):
    """A grid to draw on.

    Attributes
    ----------
    height, width : int
        The numbers of rows and of columns.
    floor : tuple of (row, column)
        The cells that are not walls.
    labels : mapping from (row, column) to str
        The cells that have names.
    fences : frozenset of (row, column)
        The cells that have a fence on their east side.
    """

    height: int
    width: int
    floor: tuple[Cell, ...]
    labels: Mapping[Cell, str]
    fences: frozenset[Cell] = frozenset()

    def find(self, label: str) -> list[Cell]:
        """The cells that have this label. It is an error if there are none."""
        cells = [cell for cell, name in self.labels.items() if name == label]
        if not cells:
            raise ValueError(f"The map has no cell {label!r}. Its labels are {sorted(set(self.labels.values()))}.")
        return cells

    def cell(self, state: Any) -> Cell:
        """The cell of a state that is a cell's number, row by row, or begins with its row and column."""
        if isinstance(state, int):
            return divmod(state, self.width)
        return state[0], state[1]


class GridWorld(Dynamics):
    """The dynamics of a grid world, which is drawn on a map.

    Parameters
    ----------
    rows : iterable of (state, action, next state, probability)
        A state is a cell's number, row by row, or begins with its row and column.
    start : mapping from state to probability
    map : Map
    moves : mapping from action to str, optional
        The direction of each action that is not itself "north", "east", "south" or "west".
    endings : mapping from int to state, optional
        As for `Dynamics`.
    cells : mapping from state to (row, column), optional
        The cell of each state that has some other form.
    """

    def __init__(
        self,
        rows: Iterable[Sequence[Any]],
        start: Mapping[Any, float],
        map: Map,
        moves: Mapping[Any, str] | None = None,
        endings: Mapping[int, Any] | None = None,
        cells: Mapping[Any, Cell] | None = None,
    ) -> None:
        super().__init__(rows, start, endings)
        self._draw_on(map, moves, cells)

    @classmethod
    def _on_floor(cls, map: Map, columns: Sequence[Any], start: Mapping[Any, float]) -> Self:
        """The world of four `columns`, as for `from_columns`, that hold positions in `map.floor` and in `MOVES`."""
        state, action, next_state, probability = columns
        world = cls._from_positions(map.floor, tuple(MOVES), state, action, next_state, probability, start)
        world._draw_on(map)
        return world

    def _draw_on(
        self, map: Map, moves: Mapping[Any, str] | None = None, cells: Mapping[Any, Cell] | None = None
    ) -> None:
        self.map = map
        self.moves = moves or {}
        self._cells = cells or {}

    def cell(self, state: Any) -> Cell:
        """The (row, column) in which a state is drawn."""
        if state in self._cells:
            return self._cells[state]
        return self.map.cell(state)


def read_map(text: str) -> Map:
    """The map that `text` shows. Blank lines and spaces are skipped."""
    if len(text) > CHARACTERS_PER_CELL * MAX_CELLS:
        raise ValueError(f"The map has {len(text):,} characters, and may have about {MAX_CELLS:,} cells.")
    lines = _numbered_lines(text)
    _require_a_grid(lines)

    rows = list(lines.values())
    floor = []
    labels = {}
    for row, marks in enumerate(rows):
        for column, mark in enumerate(marks):
            if mark != "#":
                floor.append((row, column))
            if mark.isalnum():
                labels[row, column] = mark
    return Map(len(rows), len(rows[0]), tuple(floor), labels)


def _numbered_lines(text: str) -> dict[int, str]:
    """The marks on each line that is not blank, by the number that an editor gives the line."""
    text = text.removeprefix("\ufeff")  # some editors begin a file with this byte order mark
    lines = {}
    for number, line in enumerate(text.splitlines(), start=1):
        marks = "".join(line.split())
        if marks:
            lines[number] = marks
    return lines


def _require_a_grid(lines: dict[int, str]) -> None:
    if not lines:
        raise ValueError("The map is empty.")
    first_number = min(lines)
    width = len(lines[first_number])
    for number, marks in lines.items():
        if len(marks) != width:
            raise ValueError(
                f"Line {number} of the map has {len(marks)} cells, and line {first_number} has {width}. "
                "Write . for floor, since spaces are skipped."
            )
        for column, mark in enumerate(marks, start=1):
            if not (mark in "#." or mark.isalnum()):
                raise ValueError(f"Line {number}, cell {column} of the map is {mark!r}. Use #, ., a letter or a digit.")


def beside(cell: Cell, move: str) -> Cell:
    """The cell that is one move away, whether or not it is on the map."""
    row, column = cell
    down, across = MOVES[move]
    return row + down, column + across


@shows_progress("Building the grid")
def grid_world(text: str, slip: Number = 0, jumps: Mapping[str, str] | None = None) -> GridWorld:
    """The dynamics of a typed map. The actions are "north", "east", "south" and "west". A blocked move stays put.

    Parameters
    ----------
    text : str
        One line a row. `#` is a wall, `.` is floor, `S` is a start, and any other letter or digit labels a cell.
        With no `S`, every cell is a start.
    slip : number
        The probability that a move goes one of the other three ways.
    jumps : mapping from str to str, optional
        From a cell with the first label, every action leads to a cell with the second.

    Returns
    -------
    Dynamics
        A state is (row, column), from the top left. The MDP also has the `map` that figures draw it on.

    Raises
    ------
    ValueError
        If the text is not a map, or lacks a label that `jumps` names.

    Examples
    --------
    >>> grid_world("S . # .").states
    ((0, 0), (0, 1), (0, 3))
    """
    plan = read_map(text)
    action, move, probability = map(np.array, zip(*_move_probabilities(slip), strict=True))
    position = {cell: number for number, cell in enumerate(plan.floor)}

    # Each block has the four columns of some rows.
    blocks = []
    is_ordinary = np.full(len(plan.floor), True)
    for label, target_label in (jumps or {}).items():
        sources = np.array([position[cell] for cell in plan.find(label)])
        targets = np.array([position[cell] for cell in plan.find(target_label)])
        is_ordinary[sources] = False
        actions = np.arange(len(MOVES))
        blocks.append(np.broadcast_arrays(sources[:, None, None], actions[:, None], targets, 1 / len(targets)))
    ordinary = np.flatnonzero(is_ordinary)
    blocks.append(np.broadcast_arrays(ordinary[:, None], action, _destinations(plan)[ordinary][:, move], probability))

    columns = [np.concatenate([part.ravel() for part in parts]) for parts in zip(*blocks, strict=True)]
    by_state = np.argsort(columns[0], kind="stable")
    starts = plan.find("S") if "S" in plan.labels.values() else plan.floor
    return GridWorld._on_floor(plan, [column[by_state] for column in columns], dict.fromkeys(starts, 1 / len(starts)))


def _destinations(plan: Map) -> Indices:
    """Cells × moves, with the position in `plan.floor` of the cell that each move leads to."""
    rows, columns = np.array(plan.floor, dtype=np.intp).reshape(-1, 2).T + 1
    own = np.arange(len(plan.floor))
    positions = np.full((plan.height + 2, plan.width + 2), -1)  # with a wall all round
    positions[rows, columns] = own
    neighbours = np.column_stack([positions[rows + down, columns + across] for down, across in MOVES.values()])
    return np.where(neighbours >= 0, neighbours, own[:, None])


def _move_probabilities(slip: Number) -> list[tuple[int, int, float]]:
    """(action, move, probability) for each move that an action may cause, by their positions in `MOVES`."""
    slip = in_unit_interval(slip, "The slip")
    outcomes = []
    for action in range(len(MOVES)):
        for move in range(len(MOVES)):
            probability = float(1 - slip if move == action else slip / 3)
            if probability > 0:
                outcomes.append((action, move, probability))
    return outcomes


@shows_progress("Building the maze")
def maze(
    text: str, exits: Mapping[str, Number] | None = None, step: Number = 0, discount: Number = 0.9, slip: Number = 0
) -> Task:
    """An episodic task on a typed map. Leaving an exit pays its reward, has discount 0, and leads back to `S`.

    Parameters
    ----------
    text : str
        The map, as for `grid_world`. It needs an `S`.
    exits : mapping from str to number, optional
        The reward of each label that is an exit. By default, `G` pays 1.
    step : number
        The reward of every other step.
    discount : number
        The discount of every other step.
    slip : number
        The probability that a move goes one of the other three ways.

    Returns
    -------
    Task

    Raises
    ------
    ValueError
        If the text is not a map, or lacks `S` or one of the exits.

    Examples
    --------
    >>> from rewardlab import solve
    >>> solve(maze("S . G", discount=0.5)).start_value
    0.25
    """
    if exits is None:
        exits = {"G": 1}
    world = grid_world(text, slip, jumps=dict.fromkeys(exits, "S"))
    exit_rewards = {}
    for cell, label in world.map.labels.items():
        if label in exits:
            exit_rewards[cell] = as_float(exits[label], f"The reward of the exit {label!r}")
    step_reward = as_float(step, "The reward of a step")
    step_discount = as_float(discount, "The discount")
    reward = np.array([exit_rewards.get(cell, step_reward) for cell in world.map.floor])
    discounts = np.array([0 if cell in exit_rewards else step_discount for cell in world.map.floor])
    return Task(world, reward=reward[world.state], discount=discounts[world.state])


def gridworld() -> Task:
    """Sutton and Barto's 5 × 5 example: A jumps to a for 10, B jumps to b for 5, and a bump costs 1.

    Returns
    -------
    Task
        Its discount is 0.9.

    Examples
    --------
    >>> from rewardlab import solve
    >>> solve(gridworld()).values[:5].round(1).tolist()
    [22.0, 24.4, 22.0, 19.4, 17.5]
    """
    world = grid_world(".A.B.\n.....\n...b.\n.....\n.a...", jumps={"A": "a", "B": "b"})
    jump_rewards = {"A": 10, "B": 5}

    def reward(cell: Cell, action: str, next_cell: Cell) -> int:
        label = world.map.labels.get(cell)
        if label in jump_rewards:
            return jump_rewards[label]
        return -1 if next_cell == cell else 0

    return Task(world, reward=reward, discount=0.9)
