"""Values, policies and routes on a world's map. A world with no map gets one bar a state."""

from collections.abc import Mapping, Sequence
from itertools import groupby
from typing import Any

import numpy as np

from rewardlab.arithmetic import as_float, show
from rewardlab.explorer.drawing import Panel, Point, axis, blank
from rewardlab.explorer.theme import BLUE, DIVERGING, FAINT, GREY, INK, SEQUENTIAL, tint
from rewardlab.figures.shared.axes import ends
from rewardlab.figures.shared.words import percent
from rewardlab.tasks.dynamics import Action, Dynamics, Floats, State
from rewardlab.tasks.policies import Policy, as_mapping
from rewardlab.worlds.grids import MOVES, Cell, GridWorld, Map
from rewardlab.worlds.layouts import layout_of

MAX_BARS = 60
"""With more bars than this, the states' names cannot be read."""

SMALL_MAP = 9
"""With at most this many cells on a side, a cell has room for a number and for a label in its corner."""

LIFT = (None, None)
"""A point that lifts the pen, so that one path can hold several lines."""


def grid_of(world: Dynamics) -> GridWorld | None:
    """The world, if it has a map and each state is one cell of it."""
    if isinstance(world, GridWorld) and len(world.states) <= len(world.map.floor):
        return world
    return None


def board(plan: Map, title: str = "", busy: bool = False) -> Panel:
    """The bare map. A cell (row, column) is drawn at (column, row), with rows going down.

    Labels go in the corners of their cells if there is room, or if the middles will be `busy`.
    """
    panel = Panel(title, x=blank(-0.55, plan.width - 0.45), y=blank(plan.height - 0.45, -0.55), square=True)
    if len(plan.floor) < plan.height * plan.width:
        _draw_walls(panel, plan)
    _draw_grid_lines(panel, plan)
    if plan.fences:
        _draw_fences(panel, plan)
    if plan.labels:
        _draw_labels(panel, plan, busy)
    return panel


def _draw_walls(panel: Panel, plan: Map) -> None:
    walls = np.full((plan.height, plan.width), 1, dtype=object)
    for cell in plan.floor:
        walls[cell] = None
    grey = tint(GREY, 0.55)
    panel.heat(range(plan.width), range(plan.height), walls, colorscale=[[0, grey], [1, grey]])


def _draw_grid_lines(panel: Panel, plan: Map) -> None:
    right = plan.width - 0.5
    bottom = plan.height - 0.5
    points: list[Point] = []
    for column in range(plan.width + 1):
        points += [(column - 0.5, -0.5), (column - 0.5, bottom), LIFT]
    for row in range(plan.height + 1):
        points += [(-0.5, row - 0.5), (right, row - 0.5), LIFT]
    panel.path(points, FAINT, 1)


def _draw_fences(panel: Panel, plan: Map) -> None:
    points: list[Point] = []
    for row, column in sorted(plan.fences):
        points += [(column + 0.5, row - 0.5), (column + 0.5, row + 0.5), LIFT]
    panel.path(points, INK, 4)


def _draw_labels(panel: Panel, plan: Map, busy: bool) -> None:
    is_small = plan.width <= SMALL_MAP
    to_corner = 0.3 if busy or is_small else 0
    xs = [column - to_corner for _, column in plan.labels]
    ys = [row - to_corner for row, _ in plan.labels]
    panel.words(xs, ys, plan.labels.values(), textfont={"size": 13 if is_small else 10, "weight": 700})


def value_picture(
    world: Dynamics,
    values: Floats,
    limits: tuple[float, float],
    policy: Policy | None = None,
    title: str = "",
    places: int | None = 1,
) -> Panel:
    """`values` as colour between `limits`, with arrows for a `policy`, longer where it is likelier.

    NaN leaves a state blank. On a small map they are also written in, to `places` decimals.
    """
    known = {world.states[index]: float(values[index]) for index in np.flatnonzero(np.isfinite(values))}
    rules = {} if policy is None else as_mapping(world, policy)
    grid = grid_of(world)
    if grid is None:
        return _value_bars(world, known, limits, rules, title)

    panel = board(grid.map, title)
    _shade_values(panel, grid, known, limits)
    has_numbers = places is not None and max(grid.map.width, grid.map.height) <= SMALL_MAP
    if has_numbers:
        cells = [grid.cell(state) for state in known]
        below_arrow = 0.25 if rules else 0
        numbers = [show(round(value, places), places) for value in known.values()]
        panel.words([column for _, column in cells], [row + below_arrow for row, _ in cells], numbers, size=12)
    if rules:
        moves = _policy_moves(grid, list(known), rules)
        arrows(panel, moves, length=0.17 if has_numbers else 0.3, lift=-0.14 if has_numbers else 0)
    return panel


def _value_bars(
    world: Dynamics, values: dict[State, float], limits: tuple[float, float], rules: Mapping[Any, Any], title: str
) -> Panel:
    if len(values) > MAX_BARS:
        title += f" (the first {MAX_BARS} states)"
    states = list(values)[:MAX_BARS]
    name = layout_of(world).name
    hover = []
    for state in states:
        words = f"{name(state)}: {show(values[state], 3)}"
        if state in rules:
            words += f", {_rule_in_words(rules[state])}"
        hover.append(words)
    panel = Panel(title, x=axis("state", type="category"), y=axis("value", *ends([0, *limits])))
    panel.bars(map(name, states), [values[state] for state in states], hover=hover)
    return panel


def _shade_values(panel: Panel, grid: GridWorld, values: dict[State, float], limits: tuple[float, float]) -> None:
    table = np.full((grid.map.height, grid.map.width), None)
    for state, value in values.items():
        table[grid.cell(state)] = value
    low, high = limits
    size = max(abs(low), abs(high)) or 1
    scale = {"zmin": -size, "colorscale": DIVERGING} if low < 0 else {"zmin": 0, "colorscale": SEQUENTIAL}
    panel.heat(range(grid.map.width), range(grid.map.height), table, name="value", zmax=size, **scale)


def _policy_moves(grid: GridWorld, states: list[State], rules: Mapping[Any, Any]) -> list[tuple[Cell, Any, float]]:
    """(cell, direction, probability) for what the policy does. Where every row leads the same way, there is none."""
    _, first_rows = np.unique(grid.state, return_index=True)
    differs_from_first = grid.arrival != grid.arrival[first_rows][grid.state]
    can_steer = set(grid.state[differs_from_first])
    moves = []
    for state in states:
        if state in rules and grid.index(state) in can_steer:
            for action, probability in _action_probabilities(rules[state]).items():
                moves.append((grid.cell(state), grid.moves.get(action, action), probability))
    return moves


def _action_probabilities(rule: Any) -> dict[Action, float]:
    """A policy's action, or {action: probability}, in the second form, without the actions that it never takes."""
    if not isinstance(rule, Mapping):
        return {rule: 1}
    probabilities = {action: as_float(probability) for action, probability in rule.items()}
    return {action: probability for action, probability in probabilities.items() if probability > 0}


def _rule_in_words(rule: Any) -> str:
    parts = []
    for action, probability in _action_probabilities(rule).items():
        parts.append(str(action) if probability == 1 else f"{action} ({percent(probability)})")
    return " or ".join(parts)


def arrows(panel: Panel, moves: Sequence[tuple[Cell, Any, float]], length: float, lift: float = 0) -> None:
    """An arrow for each (cell, direction, chance). A sure one goes through the middle, and the others start there."""
    points: list[Point] = []
    for (row, column), move, chance in moves:
        if move in MOVES:
            points += _arrow_points(complex(column, row + lift), move, chance, length)
    if points:
        panel.path(points, INK, 1.3)


def _arrow_points(middle: complex, move: str, chance: float, length: float) -> list[Point]:
    """A shaft and a head. Points are complex numbers x + iy, so a multiple of i points sideways."""
    down, across = MOVES[move]
    half_shaft = complex(across, down) * length
    if chance == 1:
        tip = middle + half_shaft
    else:
        half_shaft *= chance**0.5 * 0.8
        tip = middle + 2 * half_shaft
    shaft = [tip - 2 * half_shaft, tip]
    head = [tip - half_shaft * (0.75 + 0.6j), tip, tip - half_shaft * (0.75 - 0.6j)]
    return [*map(_xy, shaft), LIFT, *map(_xy, head), LIFT]


def _xy(point: complex) -> Point:
    return round(point.real, 2), round(point.imag, 2)


def trail(panel: Panel, cells: Sequence[Any], colour: str = BLUE, offset: float = 0) -> None:
    """A route through `cells`, moved by `offset` so that two routes do not hide each other."""
    without_repeats = [cell for cell, _ in groupby(cells)]
    if len(without_repeats) < 2:
        return
    points = [(column + offset, row + offset) for row, column in without_repeats]
    hover = [f"row {row}, column {column}" for row, column in without_repeats]
    before_last, last = np.array(points[-2:])
    last_step = last - before_last
    panel.path([*points[:-1], before_last + 0.4 * last_step], colour, 3.5, hover=hover)
    panel.arrow(before_last, before_last + 0.8 * last_step, colour, 2.5)
