"""A reward on a grid, drawn move by move, beside its canonical form."""

import math
from collections import defaultdict
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from rewardlab.explorer.controls import Choice
from rewardlab.explorer.core import Explorer, explore
from rewardlab.explorer.drawing import Panel, Point, figure
from rewardlab.explorer.frames import Figure
from rewardlab.explorer.theme import BLUE, DIVERGING, GREY, ORANGE, tint
from rewardlab.figures.learning.pressure import number_text
from rewardlab.figures.shared.maps import LIFT, board, cell_in_words, grid_of, phone_height, whole
from rewardlab.progress import counting, shows_progress
from rewardlab.rewards.canonical import canonical_task
from rewardlab.rewards.comparing import compare_without_a_hack
from rewardlab.rewards.shaping import shape
from rewardlab.tasks.dynamics import Floats
from rewardlab.tasks.endings import state_graph
from rewardlab.tasks.graphs import distances, reachable
from rewardlab.tasks.planning.bellman import Bellman
from rewardlab.tasks.planning.evaluation import TOLERANCE
from rewardlab.tasks.task import PerRow, Task
from rewardlab.worlds.grids import MOVES, Cell, GridWorld, maze

MAZE = """
S . . . .
. # # . .
. . . . G
"""

BONUS = 0.3
"""What a step towards the goal earns in the book's maze. It is enough to make walking to and fro pay."""

ONE_SIDED = "a bonus for moving closer, with no penalty for moving away"

MENU_NAMES = {ONE_SIDED: "a bonus for moving closer"}
"""A phone's menu has no room for the whole name, so only the sentence gives it."""

MAX_CELLS = 10_000
"""On a map with more cells than this, a triangle is smaller than a pixel or two."""

SHADES = 16
"""How many shades each sign has. All the triangles of one shade are one trace, which keeps a large map quick."""

MAX_OUTLINED = 20
"""With more cells than this on a side, the edges of the triangles would hide their shades."""

DARKEST = 0.75
"""The opacity at each end of the theme's diverging scale."""


@shows_progress("Comparing the rewards")
def reward_map(task: Task | None = None, other: Task | PerRow | Mapping[str, Task | PerRow] | None = None) -> Explorer:
    """Draw a reward on its grid, beside its canonical form.

    Each cell has a triangle for each move, shaded by r̄(s, a) = Σ Pr(s′ | s, a) r(s, a, s′). The canonical form is what
    remains of r̄ when all potential-based shaping is taken out. Each map is shaded up to its own largest number, so two
    rewards that order all policies alike have the same picture under "Canonical form".

    Parameters
    ----------
    task : Task, optional
        A task on a grid of at most 10,000 cells, such as one from `rl.worlds.maze`, or FrozenLake or CliffWalking from
        `rl.from_gymnasium`. By default it is a small maze, with two other rewards.
    other : Task, reward, or mapping from names to those, optional
        Other rewards to choose among. A reward is anything that `task.replace(reward=...)` takes. The sentence gives
        the STARC distance of each from the task's own.

    Returns
    -------
    Explorer
        With the control `reward`, if there is more than one.

    Raises
    ------
    ValueError
        If the task has no grid or too large a one, if an action is not a move, if another task differs in more than
        its reward, or if `other` is given without `task`.

    Examples
    --------
    >>> print(reward_map().frame(reward="goal, shaped by distance").sentence)  # doctest: +ELLIPSIS
    With “goal, shaped by distance”, a move pays from ... Its STARC distance from “goal only” is 0, ...
    """
    tasks = _named_tasks(task, other)
    first = next(iter(tasks))
    grid = _require_grid(tasks[first])
    found = {name: find_map(tasks[first], each) for name, each in counting(tasks.items(), "rewards")}

    def draw(reward: str) -> tuple[Figure, str]:
        return _draw(grid, found[reward]), _describe(found[reward], reward, first)

    menu = {MENU_NAMES.get(name, name): name for name in tasks} if task is None else list(tasks)
    return explore(draw, reward=Choice(menu, label="Reward"))


def maze_rewards() -> dict[str, Task]:
    """The book's maze with three rewards. The second is the first with shaping, and the third only resembles it."""
    task = maze(MAZE)
    world = task.world
    is_goal = np.bincount(world.state, task.reward) > 0
    steps = distances(state_graph(Bellman(task)).T, is_goal)
    is_closer = steps[world.next_state] < steps[world.state]
    return {
        "goal only": task,
        "goal, shaped by distance": shape(task, -BONUS * steps),
        ONE_SIDED: task.replace(reward=task.reward + BONUS * is_closer),
    }


def _named_tasks(task: Task | None, other: Task | PerRow | Mapping[str, Task | PerRow] | None) -> dict[str, Task]:
    if task is None:
        if other is not None:
            raise ValueError("Give the task too, as in reward_map(task, other).")
        return maze_rewards()
    if not isinstance(task, Task):
        raise TypeError(f"Give a Task, such as rl.from_gymnasium(env), and not a {type(task).__name__}.")
    own = "the task's reward"
    tasks = {own: task}
    if other is None:
        return tasks
    for name, reward in (other if isinstance(other, Mapping) else {"the other reward": other}).items():
        if str(name) in tasks:
            raise ValueError(f"Two rewards are called {str(name)!r}. Give one of them another name.")
        tasks[str(name)] = reward if isinstance(reward, Task) else task.replace(reward=reward)
    return tasks


def _require_grid(task: Task) -> GridWorld:
    grid = grid_of(task.world)
    if grid is None:
        raise ValueError(
            "This task has no grid with one state a cell, so its reward cannot be drawn as a map. Tasks from "
            "rl.worlds.maze have one, and so do FrozenLake and CliffWalking. rl.canonical_task works on any task."
        )
    cells = grid.map.height * grid.map.width
    if cells > MAX_CELLS:
        raise ValueError(f"The grid has {cells:,} cells, and a map of its reward may have {MAX_CELLS:,}.")
    others = [action for action in grid.actions if grid.moves.get(action, action) not in MOVES]
    if others:
        raise ValueError(f"The action {others[0]!r} is not a move north, east, south or west, so it has no triangle.")
    return grid


class RewardMap(NamedTuple):
    """A reward and its canonical form, in the states that the start can reach.

    Attributes
    ----------
    moves : list of (cell, direction)
    reward, canonical : array of shape (moves,)
        Each move's expected reward, and the same for the canonical form.
    distance, regret : float
        The STARC distance from the first reward, and the worst-case regret by that reward.
    can_loop : bool
        Whether a policy can go on for ever with no discount.
    """

    moves: list[tuple[Cell, str]]
    reward: Floats
    canonical: Floats
    distance: float
    regret: float
    can_loop: bool


def find_map(first: Task, task: Task) -> RewardMap:
    """The reward of `task`, on the grid of the `first` task and in comparison with it."""
    grid = _require_grid(first)
    comparison = compare_without_a_hack(first, task)
    world = task.world
    bellman = Bellman(task)
    shown = np.flatnonzero(reachable(state_graph(bellman), world.start > 0)[world.choice_state])
    cells = [grid.cell(world.states[state]) for state in world.choice_state[shown]]
    actions = [world.actions[action] for action in world.choice_action[shown]]
    moves = [(cell, str(grid.moves.get(action, action))) for cell, action in zip(cells, actions, strict=True)]
    canonical = world.expect(canonical_task(task).reward)[shown]
    canonical[abs(canonical) <= TOLERANCE * abs(canonical).max()] = 0
    return RewardMap(
        moves, bellman.reward[shown], canonical, comparison.distance, comparison.regret, comparison.can_loop
    )


def _draw(grid: GridWorld, found: RewardMap) -> Figure:
    reward = _map_panel(grid, found.moves, found.reward, "Reward", "expected reward")
    reward.key("each triangle is the move towards the side that it touches", "triangle-down", GREY)
    if len({cell for cell, _ in found.moves}) < len(grid.map.floor):
        reward.key("a cell with no triangles is never acted in", "square-open", GREY)
    canonical = _map_panel(grid, found.moves, found.canonical, "Canonical form", "reward with all shaping taken out")
    height = phone_height(whole(grid.map))
    return figure(reward, canonical, height=round(1.2 * height), narrow=(height, height))


def _map_panel(grid: GridWorld, moves: list[tuple[Cell, str]], values: Floats, title: str, quantity: str) -> Panel:
    """The shade grows with the square root of the size, so that a step's −1 still shows beside a cliff's −100."""
    panel = board(grid.map, title, busy=True)
    on_top = panel.traces
    panel.traces = []
    size = float(abs(values).max()) or 1
    by_shade: dict[int, list[Point]] = defaultdict(list)
    for (cell, direction), value in zip(moves, values.tolist(), strict=True):
        shade = max(round(SHADES * math.sqrt(abs(value) / size)), 1) * int(np.sign(value))
        by_shade[shade] += [*_triangle(cell, direction), LIFT]
    edge = {"color": tint(GREY, 0.35), "width": 0.5 if whole(grid.map).side <= MAX_OUTLINED else 0}
    for shade, points in sorted(by_shade.items()):
        panel.area(points, BLUE if shade > 0 else ORANGE, DARKEST * abs(shade) / SHADES, line=edge)
    # An unused shade gets an empty trace. Then the later traces keep their numbers, and need not be drawn again.
    for _ in range(2 * SHADES + 1 - len(by_shade)):
        panel.dots([], [])
    panel.traces += on_top

    middles = [_towards(cell, direction, 0.3) for cell, direction in moves]
    hover = [
        f"{direction} from {cell_in_words(cell)}\n{quantity}: {number_text(value)}"
        for (cell, direction), value in zip(moves, values.tolist(), strict=True)
    ]
    panel.points(middles, mode="none", name=quantity, hover=hover)
    panel.colour_bar(f"{quantity} (square-root scale)", DIVERGING, [number_text(end) for end in (-size, 0, size)])
    return panel


def _towards(cell: Cell, direction: str, length: float) -> Point:
    down, across = MOVES[direction]
    return round(cell[1] + length * across, 2), round(cell[0] + length * down, 2)


def _triangle(cell: Cell, direction: str) -> list[Point]:
    """The cell's middle, the two ends of one side, and the middle again."""
    down, across = MOVES[direction]
    x, y = _towards(cell, direction, 0.5)
    middle = (cell[1], cell[0])
    return [middle, (x + down / 2, y + across / 2), (x - down / 2, y - across / 2), middle]


def _describe(found: RewardMap, name: str, first: str) -> str:
    def span(values: Floats) -> str:
        low = number_text(values.min())
        high = number_text(values.max())
        return low if low == high else f"from {low} to {high}"

    pays = f"With “{name}”, a move pays {span(found.reward)}, or {span(found.canonical)} in the canonical form."
    if name == first:
        return pays
    distance = f"Its STARC distance from “{first}” is {number_text(found.distance)}"
    alike = "all policies that end alike" if found.can_loop else "all policies alike"
    order = alike if found.distance == 0 else "some policies differently"
    regret = f"is {number_text(found.regret)}" if math.isfinite(found.regret) else "has no finite value"
    return f"{pays} {distance}, so the two order {order}. The worst-case regret {regret}."
