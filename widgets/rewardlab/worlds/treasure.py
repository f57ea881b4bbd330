"""Deep-sea treasure: a submarine trades time against treasure, and the deeper treasures are worth more."""

from rewardlab.tasks.task import Task
from rewardlab.worlds.grids import MOVES, GridWorld, Map, beside

DEPTHS = (1, 2, 3, 4, 4, 4, 7, 7, 9, 10)
TREASURES = {
    "concave": (1, 2, 3, 5, 8, 16, 24, 50, 74, 124),
    "convex": (0.7, 8.2, 11.5, 14, 15.1, 16.1, 19.6, 20.3, 22.4, 23.7),
}


def deep_sea_treasure(kind: str = "concave", discount: float = 1) -> Task:
    """The objectives are "treasure" and "time", which is −1 a step. The figures are those of MO-Gymnasium's maps."""
    if kind not in TREASURES:
        raise ValueError(f"There is no map {kind!r}. The maps are {list(TREASURES)}.")
    treasure = {
        (depth, column): value for column, (depth, value) in enumerate(zip(DEPTHS, TREASURES[kind], strict=True))
    }
    water = [(row, column) for column, depth in enumerate((*DEPTHS, 11)) for row in range(depth)]
    steps = [(cell, move, beside(cell, move)) for cell in water for move in MOVES]
    rows = [(cell, move, end if end in water else (0, 0) if end in treasure else cell, 1) for cell, move, end in steps]
    plan = Map(11, 11, (*water, *treasure), {cell: f"{value:g}" for cell, value in treasure.items()})
    endings = {row: end for row, (_, _, end) in enumerate(steps) if end in treasure}
    return Task(
        GridWorld(rows, {(0, 0): 1}, plan, endings=endings),
        objectives={"treasure": [treasure.get(end, 0) for _, _, end in steps], "time": -1},
        discount=[0 if end in treasure else discount for _, _, end in steps],
    )
