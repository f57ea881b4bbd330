"""Four rooms and their eight hallway options, after Sutton, Precup and Singh (1999)."""

from rewardlab.tasks.analysis.options import Option
from rewardlab.tasks.planning.solver import solve
from rewardlab.tasks.task import Task
from rewardlab.worlds.grids import Cell, maze

MAP = """
#############
#S....#.....#
#.....#.....#
#...........#
#.....#.....#
#.....#.....#
##.####.....#
#.....###G###
#.....#.....#
#.....#.....#
#...........#
#.....#.....#
#############
"""
HALLWAYS = {"north": (3, 6), "west": (6, 2), "east": (7, 9), "south": (10, 6)}
ROOMS = {
    "north-west": (range(1, 6), range(1, 6)),
    "north-east": (range(1, 7), range(7, 12)),
    "south-west": (range(7, 12), range(1, 6)),
    "south-east": (range(8, 12), range(7, 12)),
}


def four_rooms() -> Task:
    """104 cells. A move goes as meant two times in three, the discount is 0.9, and the east hallway is worth 1."""
    return maze(MAP, slip="1/3")


def hallway_options() -> dict[tuple[str, str], Option]:
    """For each (room, hallway), the option that makes for the hallway, and stops outside the room.

    It can start in the room, or in the room's other hallway. Its policy maximises the discounted chance of arriving.
    """
    task = four_rooms()

    def option(room: str, target: Cell) -> Option:
        rows, columns = ROOMS[room]
        inside = {(row, column) for row in rows for column in columns}
        doors = {HALLWAYS[side] for side in room.split("-")}
        arriving = task.replace(reward=lambda s, a, s2: s2 == target, discount=lambda s, a, s2: 0.9 * (s2 in inside))
        return Option(solve(arriving).policy, lambda cell: cell not in inside, inside | (doors - {target}))

    return {(room, side): option(room, HALLWAYS[side]) for room in ROOMS for side in room.split("-")}
