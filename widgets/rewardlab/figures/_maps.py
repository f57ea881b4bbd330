"""Values, policies and routes on a world's map. A world with no map gets one bar a state."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from rewardlab.arithmetic import show
from rewardlab.explorer.drawing import Panel, axis, blank
from rewardlab.explorer.theme import BLUE, DIVERGING, FAINT, GREY, INK, SEQUENTIAL, tint
from rewardlab.figures._layout import ends
from rewardlab.tasks.dynamics import Dynamics, Floats, State
from rewardlab.tasks.policies import Chain
from rewardlab.worlds.grids import MOVES, Cell, GridWorld, Map, beside

MAX_BARS = 60
LIFT = (None, None)


def grid_of(world: Dynamics) -> GridWorld | None:
    """The world, if it has a map and each state is one cell of it."""
    return world if isinstance(world, GridWorld) and len(world.states) <= len(world.map.floor) else None


def board(plan: Map, title: str = "") -> Panel:
    """The bare map. A cell (row, column) is drawn at (column, row), with rows going down."""
    panel = Panel(title, x=blank(-0.55, plan.width - 0.45), y=blank(plan.height - 0.45, -0.55), square=True)
    floor = set(plan.floor)
    walls = [[None if (row, column) in floor else 1 for column in range(plan.width)] for row in range(plan.height)]
    if len(floor) < plan.height * plan.width:
        panel.heat(
            range(plan.width), range(plan.height), walls, colorscale=[[0, tint(GREY, 0.55)], [1, tint(GREY, 0.55)]]
        )
    right, bottom = plan.width - 0.5, plan.height - 0.5
    lines = [p for x in range(plan.width + 1) for p in [(x - 0.5, -0.5), (x - 0.5, bottom), LIFT]]
    panel.path(lines + [p for y in range(plan.height + 1) for p in [(-0.5, y - 0.5), (right, y - 0.5), LIFT]], FAINT, 1)
    if plan.fences:
        panel.path([p for y, x in sorted(plan.fences) for p in [(x + 0.5, y - 0.5), (x + 0.5, y + 0.5), LIFT]], INK, 4)
    if plan.labels:
        x, y = ([cell[i] - 0.3 * (plan.width < 10) for cell in plan.labels] for i in (1, 0))
        panel.words(x, y, plan.labels.values(), textfont={"size": 13 if plan.width < 10 else 10, "weight": 700})
    return panel


def value_picture(
    world: Dynamics,
    values: Floats,
    limits: tuple[float, float],
    policy: Mapping[Any, Any] | None = None,
    title: str = "",
    places: int | None = 1,
) -> Panel:
    """`values` as colour between `limits`, with arrows for a deterministic `policy`. NaN leaves a state blank.

    On a small map they are also written in, to `places` decimals.
    """
    known = np.flatnonzero(np.isfinite(values))
    states: list[Any] = [world.states[s] for s in known]
    if (grid := grid_of(world)) is None:
        shown, names = known[:MAX_BARS], [str(state) for state in states[:MAX_BARS]]
        title += f" (the first {MAX_BARS} states)" * (len(known) > MAX_BARS)
        panel = Panel(title, x=axis("state", type="category"), y=axis("value", *ends([0, *limits])))
        actions = [f", {policy[state]}" if policy and state in policy else "" for state in states]
        panel.bars(
            names,
            values[shown],
            hover=[f"{n}: {show(values[s], 3)}{a}" for n, s, a in zip(names, shown, actions, strict=False)],
        )
        return panel

    plan, cells = grid.map, [grid.cell(state) for state in states]
    panel, z = board(plan, title), np.full((plan.height, plan.width), None)
    for (row, column), value in zip(cells, values[known], strict=True):
        z[row, column] = round(float(value), 4)
    size = max(map(abs, limits)) or 1
    scale = {"zmin": -size, "colorscale": DIVERGING} if limits[0] < 0 else {"zmin": 0, "colorscale": SEQUENTIAL}
    panel.heat(range(plan.width), range(plan.height), z, name="value", zmax=size, **scale)
    numbered = places is not None and max(plan.width, plan.height) <= 9
    if numbered:
        words = [show(round(float(value), places), places) for value in values[known]]
        panel.words([x for _, x in cells], [y + (0.25 if policy else 0) for y, _ in cells], words, size=12)
    if policy:
        steers = set(
            world.state[world.next_state != world.next_state[np.unique(world.state, return_index=True)[1]][world.state]]
        )
        moves = {
            grid.cell(s): grid.moves.get(policy[s], policy[s])
            for s in states
            if s in policy and world.index(s) in steers
        }
        arrows(panel, moves, 0.17 if numbered else 0.3, -0.14 * numbered)
    return panel


def arrows(panel: Panel, moves: Mapping[Cell, Any], length: float, lift: float = 0) -> None:
    points: list[Any] = []
    for (row, column), move in moves.items():
        if move in MOVES:
            step = complex(*MOVES[move][::-1]) * length
            tip = complex(column, row + lift) + step
            corners = [tip - 2 * step, tip, None, tip - step * (0.75 + 0.6j), tip, tip - step * (0.75 - 0.6j), None]
            points += [LIFT if z is None else (round(z.real, 2), round(z.imag, 2)) for z in corners]
    if points:
        panel.path(points, INK, 1.3)


def likeliest_route(world: Dynamics, policy: Mapping[Any, Any], start: State, stop: Any) -> list[int]:
    """The rows of the likeliest step from each state in turn, until a state repeats or `stop(row)`."""
    flow, rows, seen = Chain(world, policy).flow, [], {s := world.index(start)}
    while True:
        rows.append(int(np.argmax(flow * (world.state == s))))
        if (s := int(world.next_state[rows[-1]])) in seen or stop(rows[-1]):
            return rows
        seen.add(s)


def trail(panel: Panel, cells: Sequence[Any], colour: str = BLUE, offset: float = 0) -> None:
    """A route through `cells`, moved by `offset` so that two routes do not hide each other."""
    points = [(cell[1] + offset, cell[0] + offset) for cell in cells]
    points = [point for point, before in zip(points, [None, *points], strict=False) if point != before]
    if len(points) > 1:
        (x0, y0), (x1, y1) = points[-2:]
        hover = [f"row {round(y)}, column {round(x)}" for x, y in points]
        panel.path([*points[:-1], (x0 + 0.4 * (x1 - x0), y0 + 0.4 * (y1 - y0))], colour, 3.5, hover=hover)
        panel.arrow(points[-2], (x0 + 0.8 * (x1 - x0), y0 + 0.8 * (y1 - y0)), colour, 2.5)


def route_cells(world: GridWorld, rows: Sequence[int]) -> list[Cell]:
    """The cells of a route. If its last move is onto a cell that is no state, such as a treasure, that cell ends it."""
    cells, action = [world.cell(world.states[world.state[row]]) for row in rows], world.actions[world.action[rows[-1]]]
    move = world.moves.get(action, action)
    onto = [beside(cells[-1], move)] if move in MOVES else []
    return cells + [cell for cell in onto if cell in world.map.labels and cell not in map(world.cell, world.states)]
