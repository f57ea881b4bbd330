"""Grid worlds from a typed map.

`#` is a wall, `.` is floor, `S` is a start, and any other letter or digit names a cell. Spaces between cells are
optional. A state is (row, column), from the top left.
"""

from collections.abc import Mapping
from typing import Any, NamedTuple, TypeAlias

from rewardlab.arithmetic import Number, in_unit_interval
from rewardlab.tasks.dynamics import Dynamics
from rewardlab.tasks.task import Task

Cell: TypeAlias = tuple[int, int]

MOVES = {"north": (-1, 0), "east": (0, 1), "south": (1, 0), "west": (0, -1)}
MAX_CELLS = 1_000_000


class Map(NamedTuple):
    """What to draw: the `floor`, the `labels` of cells, and `fences`, each on the east side of a cell."""

    height: int
    width: int
    floor: tuple[Cell, ...]
    labels: Mapping[Cell, str]
    fences: frozenset[Cell] = frozenset()

    def find(self, label: str) -> list[Cell]:
        if not (cells := [cell for cell, name in self.labels.items() if name == label]):
            raise ValueError(f"The map has no cell {label!r}. Its labels are {sorted(set(self.labels.values()))}.")
        return cells

    def cell(self, state: Any) -> Cell:
        """The cell of a state that is a cell's number, row by row, or begins with its row and column."""
        return divmod(state, self.width) if isinstance(state, int) else (state[0], state[1])


class GridWorld(Dynamics):
    """A world with a `map`. A state is a cell's number, row by row, or begins with its row and column.

    `moves` gives the direction of each action that is not named by one, and `cells` the cell of each state that is not.
    """

    def __init__(
        self,
        rows: Any,
        start: Mapping[Any, float],
        map: Map,
        moves: Mapping[Any, str] | None = None,
        endings: Mapping[int, Any] | None = None,
        cells: Mapping[Any, Cell] | None = None,
    ) -> None:
        super().__init__(rows, start, endings)
        self.map, self.moves, self._cells = map, moves or {}, cells or {}

    def cell(self, state: Any) -> Cell:
        return self._cells[state] if state in self._cells else self.map.cell(state)


def read_map(text: str) -> Map:
    if len(text) > 4 * MAX_CELLS:
        raise ValueError(f"The map has {len(text):,} characters, and may have about {MAX_CELLS:,} cells.")
    numbered = enumerate(text.removeprefix("\ufeff").splitlines(), start=1)
    lines = [(number, cells) for number, line in numbered if (cells := "".join(line.split()))]
    if not lines:
        raise ValueError("The map is empty.")
    for number, cells in lines:
        if len(cells) != len(lines[0][1]):
            raise ValueError(
                f"Line {number} of the map has {len(cells)} cells, and line {lines[0][0]} has {len(lines[0][1])}. "
                "Write . for floor, since spaces are skipped."
            )
        for column, mark in enumerate(cells, start=1):
            if not (mark in "#." or mark.isalnum()):
                raise ValueError(f"Line {number}, cell {column} of the map is {mark!r}. Use #, ., a letter or a digit.")
    marks = {
        (row, column): mark for row, (_, cells) in enumerate(lines) for column, mark in enumerate(cells) if mark != "#"
    }
    return Map(len(lines), len(lines[0][1]), tuple(marks), {cell: mark for cell, mark in marks.items() if mark != "."})


def beside(cell: Cell, move: str) -> Cell:
    return cell[0] + MOVES[move][0], cell[1] + MOVES[move][1]


def grid_world(text: str, slip: Number = 0, jumps: Mapping[str, str] | None = None) -> GridWorld:
    """The world of a map. With probability `slip` a move goes one of the other three ways; a blocked one stays put.

    `jumps` maps a label to another: from the first, every action leads to the second. With no `S`, any cell is a start.
    """
    plan, wrong = read_map(text), in_unit_interval(slip, "The slip")
    floor = set(plan.floor)
    targets = {cell: plan.find(end) for label, end in (jumps or {}).items() for cell in plan.find(label)}
    chances = {True: float(1 - wrong), False: float(wrong / 3)}
    rows = []
    for cell in plan.floor:
        for action in MOVES:
            if cell in targets:
                rows += [(cell, action, end, 1 / len(targets[cell])) for end in targets[cell]]
            else:
                ends = [(beside(cell, move), p) for move in MOVES if (p := chances[move == action])]
                rows += [(cell, action, end if end in floor else cell, p) for end, p in ends]
    starts = plan.find("S") if "S" in plan.labels.values() else plan.floor
    return GridWorld(rows, {cell: 1 / len(starts) for cell in starts}, plan)


def maze(
    text: str, exits: Mapping[str, Number] | None = None, step: Number = 0, discount: Number = 0.9, slip: Number = 0
) -> Task:
    """An episodic task on a map.

    Leaving a cell in `exits` (by default `G`, for 1) pays, has discount 0, and leads to `S`.

    >>> from rewardlab import solve
    >>> solve(maze("S . G", discount=0.5)).start_value
    0.25
    """
    prizes = {"G": 1} if exits is None else exits
    world = grid_world(text, slip, dict.fromkeys(prizes, "S"))
    prize = {cell: prizes[label] for cell, label in world.map.labels.items() if label in prizes}
    return Task(
        world, reward=lambda s, a, s2: prize.get(s, step), discount=lambda s, a, s2: 0 if s in prize else discount
    )


def gridworld() -> Task:
    """Sutton and Barto's 5 × 5 example: A jumps to a for 10, B jumps to b for 5, and a bump costs 1."""
    world = grid_world(".A.B.\n.....\n...b.\n.....\n.a...", jumps={"A": "a", "B": "b"})
    prize = {"A": 10, "B": 5}
    return Task(world, reward=lambda s, a, s2: prize.get(world.map.labels.get(s, ""), -(s == s2)), discount=0.9)
