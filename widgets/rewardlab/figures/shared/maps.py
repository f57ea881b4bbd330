"""Values, policies and routes on a world's map. A world with no map gets one bar a state."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from rewardlab.arithmetic import show
from rewardlab.explorer.drawing import Panel, axis, blank
from rewardlab.explorer.theme import BLUE, DIVERGING, FAINT, GREY, INK, SEQUENTIAL, tint
from rewardlab.figures.shared.layout import ends
from rewardlab.figures.shared.strips import percent
from rewardlab.tasks.dynamics import Dynamics, Floats
from rewardlab.worlds.grids import MOVES, Cell, GridWorld, Map

MAX_BARS = 60
LIFT = (None, None)


def grid_of(world: Dynamics) -> GridWorld | None:
    """The world, if it has a map and each state is one cell of it."""
    return world if isinstance(world, GridWorld) and len(world.states) <= len(world.map.floor) else None


def board(plan: Map, title: str = "", busy: bool = False) -> Panel:
    """The bare map. A cell (row, column) is drawn at (column, row), with rows going down.

    Labels go in the corners of their cells if there is room, or if the middles will be `busy`.
    """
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
        x, y = ([cell[i] - 0.3 * (busy or plan.width < 10) for cell in plan.labels] for i in (1, 0))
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
    """`values` as colour between `limits`, with arrows for a `policy`, longer where it is likelier.

    NaN leaves a state blank. On a small map they are also written in, to `places` decimals.
    """
    known = np.flatnonzero(np.isfinite(values))
    states: list[Any] = [world.states[s] for s in known]
    if (grid := grid_of(world)) is None:
        shown, names = known[:MAX_BARS], [str(state) for state in states[:MAX_BARS]]
        title += f" (the first {MAX_BARS} states)" * (len(known) > MAX_BARS)
        panel = Panel(title, x=axis("state", type="category"), y=axis("value", *ends([0, *limits])))
        actions = [f", {_in_words(policy[state])}" if policy and state in policy else "" for state in states]
        panel.bars(
            names,
            values[shown],
            hover=[f"{n}: {show(values[s], 3)}{a}" for n, s, a in zip(names, shown, actions, strict=False)],
        )
        return panel

    plan, cells = grid.map, [grid.cell(state) for state in states]
    panel, z = board(plan, title), np.full((plan.height, plan.width), None)
    for (row, column), value in zip(cells, values[known], strict=True):
        z[row, column] = float(value)
    size = max(map(abs, limits)) or 1
    scale = {"zmin": -size, "colorscale": DIVERGING} if limits[0] < 0 else {"zmin": 0, "colorscale": SEQUENTIAL}
    panel.heat(range(plan.width), range(plan.height), z, name="value", zmax=size, **scale)
    numbered = places is not None and max(plan.width, plan.height) <= 9
    if numbered:
        words = [show(round(float(value), places), places) for value in values[known]]
        panel.words([x for _, x in cells], [y + (0.25 if policy else 0) for y, _ in cells], words, size=12)
    if policy:
        first_arrival = world.arrival[np.unique(world.state, return_index=True)[1]]
        steers = set(world.state[world.arrival != first_arrival[world.state]])
        moves = [
            (grid.cell(state), grid.moves.get(action, action), chance)
            for state in states
            if state in policy and world.index(state) in steers
            for action, chance in _chances(policy[state]).items()
        ]
        arrows(panel, moves, 0.17 if numbered else 0.3, -0.14 * numbered)
    return panel


def _chances(rule: Any) -> dict[Any, float]:
    """A policy's action, or {action: probability}, in the second form."""
    return {action: float(p) for action, p in rule.items() if p > 0} if isinstance(rule, Mapping) else {rule: 1}


def _in_words(rule: Any) -> str:
    chances = _chances(rule)
    return " or ".join(str(action) if p == 1 else f"{action} ({percent(p)})" for action, p in chances.items())


def arrows(panel: Panel, moves: Sequence[tuple[Cell, Any, float]], length: float, lift: float = 0) -> None:
    """An arrow for each (cell, direction, chance). A sure one goes through the middle, and the others start there."""
    points: list[Any] = []
    for (row, column), move, chance in moves:
        if move in MOVES:
            step = complex(*MOVES[move][::-1]) * length * (1 if chance == 1 else chance**0.5 * 0.8)
            tip = complex(column, row + lift) + step * (1 if chance == 1 else 2)
            corners = [tip - 2 * step, tip, None, tip - step * (0.75 + 0.6j), tip, tip - step * (0.75 - 0.6j), None]
            points += [LIFT if z is None else (round(z.real, 2), round(z.imag, 2)) for z in corners]
    if points:
        panel.path(points, INK, 1.3)


def trail(panel: Panel, cells: Sequence[Any], colour: str = BLUE, offset: float = 0) -> None:
    """A route through `cells`, moved by `offset` so that two routes do not hide each other."""
    points = [(cell[1] + offset, cell[0] + offset) for cell in cells]
    points = [point for point, before in zip(points, [None, *points], strict=False) if point != before]
    if len(points) > 1:
        (x0, y0), (x1, y1) = points[-2:]
        hover = [f"row {round(y)}, column {round(x)}" for x, y in points]
        panel.path([*points[:-1], (x0 + 0.4 * (x1 - x0), y0 + 0.4 * (y1 - y0))], colour, 3.5, hover=hover)
        panel.arrow(points[-2], (x0 + 0.8 * (x1 - x0), y0 + 0.8 * (y1 - y0)), colour, 2.5)
