"""A small world as circles and arrows."""

import cmath
from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from rewardlab.arithmetic import as_float, show
from rewardlab.explorer.core import Explorer, explore
from rewardlab.explorer.drawing import Panel, blank, figure
from rewardlab.explorer.frames import Figure
from rewardlab.explorer.theme import BLUE, GREY, INK, ORANGE, PAPER, tint
from rewardlab.tasks.dynamics import Dynamics, State
from rewardlab.tasks.task import Task
from rewardlab.worlds.counterexamples import stay_or_go
from rewardlab.worlds.layouts import layout_of

Positions: TypeAlias = Mapping[Any, tuple[float, float]]

MAX_ROWS = 80
"""With more arrows than this, their labels cover one another."""

AT_THE_CENTRE = 1e-9
"""A state this near the centre of the picture has no outward direction but for rounding, so its loops point up."""

ALONG = np.linspace(0, 1, 41)
"""The points of a curve, as shares of the way from its start to its end."""


class Arrow(NamedTuple):
    """A row's arrow. Points are complex numbers x + iy, so multiplying by i turns them through a right angle."""

    points: NDArray[np.complex128]
    middle: complex
    words: str
    colour: str


def graph(
    world: Dynamics,
    edges: Mapping[int, tuple[str, str]],
    positions: Positions | None = None,
    title: str = "",
    sizes: Sequence[float] | None = None,
    lit: Any = None,
    radius: float = 0.2,
) -> Panel:
    """Draw the rows in `edges`, each with (words, colour), and highlight the state `lit`.

    The states are at `positions`, or else where the world's layout has them, or else round a circle. `sizes` are their
    diameters in pixels. Arrows stop `radius` short of them, in the units of the positions.
    """
    if len(world) > MAX_ROWS:
        raise ValueError(f"A diagram has room for {MAX_ROWS} rows, and this world has {len(world):,}.")
    centres = _centres(world, positions or _positions_in_layout(world))
    arrows = _arrows(world, edges, centres, radius)

    extent = np.concatenate([centres, *(arrow.points for arrow in arrows)])
    x = blank(extent.real.min() - 0.5, extent.real.max() + 0.5)
    y = blank(extent.imag.min() - 0.3, extent.imag.max() + 0.3)
    panel = Panel(title, x=x, y=y, square=True)
    for arrow in arrows:
        _draw_arrow(panel, arrow)

    xs, ys = zip(*map(_xy, centres), strict=True)
    colours = [tint(ORANGE, 0.5) if state == lit else tint(BLUE, 0.3) for state in world.states]
    name = layout_of(world).name
    diameters = sizes or [max(34, 9 + 7 * len(name(state))) for state in world.states]
    panel.dots(xs, ys, colours, list(diameters))
    panel.words(xs, ys, [_caption(world, state) for state in world.states], INK, 12)
    return panel


def _xy(point: complex) -> tuple[float, float]:
    return round(point.real, 3), round(point.imag, 3)


def _caption(world: Dynamics, state: State) -> str:
    name = layout_of(world).name
    if name is str and isinstance(state, tuple):
        return " ".join(map(str, state))
    return name(state)


def _positions_in_layout(world: Dynamics) -> Positions | None:
    """The states' positions on the world's streets, if each has one to itself."""
    streets = layout_of(world).streets
    if streets is None:
        return None
    positions = {state: streets.position(state) for state in world.states}
    return positions if len(set(positions.values())) == len(positions) else None


def _centres(world: Dynamics, positions: Positions | None) -> list[complex]:
    count = len(world.states)
    if not positions:
        return [-cmath.exp(-2j * cmath.pi * index / count) for index in range(count)]
    centres = []
    for state in world.states:
        if state not in positions:
            raise ValueError(f"State {state!r} has no position.")
        x, y = positions[state]
        centres.append(complex(as_float(x, "A position"), as_float(y, "A position")))
    return centres


def _arrows(
    world: Dynamics, edges: Mapping[int, tuple[str, str]], centres: list[complex], radius: float
) -> list[Arrow]:
    picture_centre = sum(centres) / len(centres)
    arrivals = np.where(world.arrival >= 0, world.arrival, world.next_state)
    already_drawn: Counter[tuple[int, int]] = Counter()
    arrows = []
    for row, (words, colour) in edges.items():
        source = int(world.state[row])
        target = int(arrivals[row])
        curve = _curve(centres[source], centres[target], already_drawn[source, target], picture_centre)
        already_drawn[source, target] += 1
        is_clear = (abs(curve - centres[source]) > radius) & (abs(curve - centres[target]) > radius)
        arrows.append(Arrow(curve[is_clear], complex(curve[len(curve) // 2]), words, colour))
    return arrows


def _curve(start: complex, end: complex, earlier: int, picture_centre: complex) -> NDArray[np.complex128]:
    """A bow from `start` to `end`, or a loop if they are one point. It goes outside the `earlier` ones there."""
    if start != end:
        bulge = 0.35 + 0.65 * earlier
        return np.asarray(start + (end - start) * (ALONG + 1j * bulge * ALONG * (1 - ALONG)))
    offset = start - picture_centre
    outward = offset / abs(offset) if abs(offset) > AT_THE_CENTRE else 1j
    loop_radius = 0.24 + 0.1 * earlier
    return np.asarray(start + outward * loop_radius * (1 - np.exp(2j * np.pi * ALONG)))


def _draw_arrow(panel: Panel, arrow: Arrow) -> None:
    head_length = 4  # in points of the curve
    if len(arrow.points) < head_length:
        return
    panel.path(map(_xy, arrow.points[:-1]), arrow.colour, 1.8)
    panel.arrow(_xy(arrow.points[-head_length]), _xy(arrow.points[-1]), arrow.colour, 1.8)
    if arrow.words:
        panel.label(_xy(arrow.middle), arrow.words, size=12, bgcolor=tint(PAPER, 0.9))


class TaskSize(NamedTuple):
    """How many states and transitions a task has, and how many of the transitions end an episode."""

    states: int
    transitions: int
    endings: int


def task_size(task: Task) -> TaskSize:
    """Count a task's parts."""
    return TaskSize(len(task.states), len(task.world), int(np.count_nonzero(task.discount == 0)))


def _row_label(task: Task, row: int) -> str:
    state, action, _ = task.world.transition(row)
    probability = float(task.world.probability[row])
    reward = float(task.reward[row])
    lines = []
    if len(task.world.available(state)) > 1:
        lines.append(str(action))
    if probability < 1:
        lines.append(f"p = {show(probability)}")
    if reward != 0:
        lines.append(f"r = {show(reward)}")
    lines.append(f"γ = {show(float(task.discount[row]))}")
    return "\n".join(lines)


def _task_graph(task: Task, positions: Positions | None) -> Panel:
    edges = {}
    for row, discount in enumerate(task.discount):
        edges[row] = _row_label(task, row), ORANGE if discount == 0 else GREY
    return graph(task.world, edges, positions)


def _picture(panel: Panel, size: TaskSize) -> Figure:
    if size.states > 2:
        return figure(panel, height=300, narrow=[260])
    return figure(panel, height=170, narrow=[130])


def _sentence(size: TaskSize) -> str:
    sentence = f"This task has {size.states} states and {size.transitions} transitions."
    if size.endings:
        sentence += f" A discount of 0, in orange, ends an episode on {size.endings} of them."
    return sentence


def diagram(task: Task | None = None, positions: Positions | None = None) -> Explorer:
    """A still picture of a small task: each row with its probability (unless 1), reward (unless 0) and discount.

    Parameters
    ----------
    task : Task, optional
        With at most 80 rows. By default, `rl.worlds.stay_or_go()`.
    positions : mapping from state to (x, y), optional
        By default the states go round a circle, unless the world's layout gives each a place of its own.

    Returns
    -------
    Explorer

    Raises
    ------
    ValueError
        If the task has too many rows, or a state is missing from `positions`.

    Examples
    --------
    >>> diagram().frame().sentence
    'This task has 2 states and 4 transitions.'
    """
    task = task or stay_or_go()
    panel = _task_graph(task, positions)
    size = task_size(task)
    return explore(lambda: (_picture(panel, size), _sentence(size)))
