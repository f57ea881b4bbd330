"""Where a policy goes in one episode: along one route if that is certain, and otherwise as a flow of visits."""

from collections import defaultdict
from typing import NamedTuple, TypeAlias

import numpy as np
from scipy import sparse

from rewardlab.arithmetic import show
from rewardlab.explorer.drawing import Panel, Point
from rewardlab.explorer.theme import INK, PAPER, tint
from rewardlab.figures.shared.layout import listed
from rewardlab.figures.shared.maps import LIFT
from rewardlab.figures.shared.strips import percent
from rewardlab.tasks.dynamics import Dynamics, Flags, Floats, State
from rewardlab.tasks.endings import classify
from rewardlab.tasks.graphs import reachable, without_rows
from rewardlab.tasks.planning.linear import accumulate
from rewardlab.tasks.policies import Chain, Policy
from rewardlab.tasks.task import Task
from rewardlab.worlds.grids import Cell, GridWorld
from rewardlab.worlds.layouts import layout_of

Move: TypeAlias = tuple[Cell, Cell]

FIRST_STEPS = 100
"""An episode that may never end has no total flow, so we draw this many of its steps."""

MAX_NAMED = 4
"""A sentence that lists more endings than this is hard to read."""

MAX_MARKED = 12
"""More percentages than this would hide the map."""

MAX_CELLS_WITH_HEADS = 400
"""On a larger map, an arrowhead would be bigger than a cell."""

FAINTEST = 0.01
"""A flow below this share of the largest is not drawn."""

BAND_WIDTHS = (1.5, 3, 5, 7, 9)
HEADS = {(-1, 0): "triangle-up", (0, 1): "triangle-right", (1, 0): "triangle-down", (0, -1): "triangle-left"}
"""The marker that points along each step (rows down, columns across)."""


class Journey(NamedTuple):
    """One episode under a policy.

    Attributes
    ----------
    route : list of states, or None
        Its states in order, if they are certain.
    taken : array of shape (rows,)
        The expected number of times that each row is taken.
    arrivals : dict from int to state
        For each row that may be taken, the state that it takes the episode to.
    endings : dict from state to float
        The probability of ending in each state.
    endless : float
        The probability of never ending.
    """

    route: list[State] | None
    taken: Floats
    arrivals: dict[int, State]
    endings: dict[State, float]
    endless: float


def episode_ends(task: Task) -> Flags:
    """The rows that end an episode."""
    ends = task.discount == 0
    ends[list(task.world.endings)] = True
    return np.asarray(ends)


def journey(task: Task, policy: Policy, start: State | None = None, ends: Flags | None = None) -> Journey:
    """An episode from `start`, or else from the task's own start, until one of the rows `ends`."""
    world = task.world
    chain = Chain(world, policy)
    if ends is None:
        ends = episode_ends(task)
    first = world.start if start is None else world.starting({start: 1}).start

    fates = classify(chain, discount=np.where(ends, 0.0, 1.0))
    onward = fates.matrix
    is_reached = reachable(onward, first > 0)
    is_endless = fates.loop >= 0
    # An endless loop is counted once, on entry. So its visits add up to the probability of never ending.
    visits = accumulate(without_rows(onward, is_endless | ~is_reached).T.tocsr(), first)
    endless = float(visits[is_endless].sum())
    taken = visits[world.state] * chain.flow

    arrivals = _arrivals(world, is_reached[world.state] & (chain.flow > 0), ends)
    endings: dict[State, float] = defaultdict(float)
    for row, arrival in arrivals.items():
        if ends[row]:
            endings[arrival] += float(taken[row])
    if endless:
        taken = _first_visits(onward, first)[world.state] * chain.flow
    return Journey(_route(world, first, arrivals, ends), taken, arrivals, dict(endings), endless)


def _first_visits(onward: sparse.csr_array, first: Floats) -> Floats:
    """The expected visits to each state in the first `FIRST_STEPS` steps."""
    backward = onward.T
    visits = np.zeros(len(first))
    distribution = first
    for _ in range(FIRST_STEPS):
        visits += distribution
        distribution = backward @ distribution
    return visits


def _arrivals(world: Dynamics, may_be_taken: Flags, ends: Flags) -> dict[int, State]:
    """Where each row takes the episode.

    A step that only leaves an exit, or only goes back to the start, is no part of the episode that it ends. So that
    episode stays where it was.
    """
    is_exit = np.bincount(world.state, ~ends) == 0
    only_restarts = ends & (is_exit[world.state] | (world.start[world.next_state] > 0))
    arrivals = {}
    for row in np.flatnonzero(may_be_taken).tolist():
        state, _, next_state = world.transition(row)
        arrivals[row] = state if only_restarts[row] and row not in world.endings else next_state
    return arrivals


def _route(world: Dynamics, first: Floats, arrivals: dict[int, State], ends: Flags) -> list[State] | None:
    """The states in order, until the episode ends or a state comes round again. None if there is any choice of way."""
    if np.count_nonzero(first) > 1:
        return None
    steps: dict[State, tuple[State, bool]] = {}
    for row, arrival in arrivals.items():
        state = world.states[world.state[row]]
        step = arrival, bool(ends[row])
        if state in steps and steps[state] != step:
            return None
        steps[state] = step

    route = [world.states[int(first.argmax())]]
    while route[-1] in steps:
        arrival, is_last = steps.pop(route[-1])  # a state's step is used once, so a loop is followed once
        ends_in_place = is_last and arrival == route[-1]
        if not ends_in_place:
            route.append(arrival)
        if is_last:
            break
    return route


def place_name(task: Task, state: State) -> str:
    """A state as a sentence calls it: as the world's layout does, or else by its label or its cell on the map."""
    world = task.world
    name = layout_of(world).name
    if name is str and isinstance(world, GridWorld):
        cell = world.cell(state)
        return str(world.map.labels.get(cell, cell))
    return name(state)


def ending_chances(task: Task, found: Journey) -> dict[str, float]:
    """The chance of each ending by its name, likeliest first. All the holes of a lake are one ending."""
    chances: dict[str, float] = defaultdict(float)
    for state, chance in found.endings.items():
        chances[place_name(task, state)] += chance
    likeliest_first = sorted(chances, key=lambda name: -chances[name])
    return {name: chances[name] for name in likeliest_first}


def chance_in_words(chance: float) -> str:
    """A whole percentage, which is 0% or 100% only if the chance is, up to rounding.

    >>> chance_in_words(0.823), chance_in_words(0.001), chance_in_words(0.999), chance_in_words(1)
    ('82%', 'under 1%', 'over 99%', '100%')
    """
    is_certain = show(chance, 2) in ("0.00", "1.00")
    if chance < 0.005 and not is_certain:
        return "under 1%"
    if chance > 0.995 and not is_certain:
        return "over 99%"
    return percent(round(chance, 2))


def how_it_ends(task: Task, found: Journey) -> str:
    """The rest of a sentence that begins "an episode"."""
    chances = ending_chances(task, found)
    if not chances:
        return "never ends"
    names = list(chances)
    if len(names) == 1 and not found.endless:
        return f"always ends at {names[0]}"

    if len(names) > MAX_NAMED:  # a place with a label, such as the goal, matters even if it is seldom reached
        labels = set(task.world.map.labels.values()) if isinstance(task.world, GridWorld) else set()
        labelled_first = sorted(names, key=lambda name: name not in labels)
        names = labelled_first[: MAX_NAMED - 1]
    parts = [f"at {name} ({chance_in_words(chances[name])})" for name in names]
    other_chances = [chance for name, chance in chances.items() if name not in names]
    if other_chances:
        parts.append(f"elsewhere ({chance_in_words(sum(other_chances))})")
    if found.endless:
        parts.append(f"never ({chance_in_words(found.endless)})")
    return f"ends {listed(parts, 'or')}"


class Flow(NamedTuple):
    """A journey, added up by cell.

    Attributes
    ----------
    visits : dict from cell to float
        The expected number of steps taken from each cell.
    net : dict from (cell, cell) to float
        The expected crossings from the first cell to the second, less those back. Faint ones are left out.
    endings : dict from cell to float
        The probability of ending in each cell.
    """

    visits: dict[Cell, float]
    net: dict[Move, float]
    endings: dict[Cell, float]


def flow_by_cell(world: GridWorld, found: Journey) -> Flow:
    """Add a journey up by the cells of its map."""
    visits: dict[Cell, float] = defaultdict(float)
    crossings: dict[Move, float] = defaultdict(float)
    for row, arrival in found.arrivals.items():
        here = world.cell(world.states[world.state[row]])
        visits[here] += found.taken[row]
        crossings[here, world.cell(arrival)] += found.taken[row]

    net = {(here, there): count - crossings.get((there, here), 0) for (here, there), count in crossings.items()}
    largest = max(net.values())
    visible = {move: amount for move, amount in net.items() if amount > FAINTEST * largest}

    endings: dict[Cell, float] = defaultdict(float)
    for state, chance in found.endings.items():
        endings[world.cell(state)] += chance
    return Flow(dict(visits), visible, dict(endings))


def draw_flow(panel: Panel, world: GridWorld, found: Journey, colour: str, behind: bool = False) -> None:
    """Bands for the net flow between cells, the chance of each ending, and discs for the visits.

    If it goes `behind` values and arrows that are already on the map, it is pale, and has no discs or heads.
    """
    flow = flow_by_cell(world, found)
    span = f" in {FIRST_STEPS} steps" if found.endless else ""
    if not behind:
        _draw_visits(panel, world, flow.visits, colour, f"visits{span} (larger is more)")
    _draw_bands(panel, flow.net, tint(colour, 0.35) if behind else colour, f"net flow{span} (wider is more)")
    if not behind and len(world.map.floor) <= MAX_CELLS_WITH_HEADS:
        _draw_heads(panel, flow.net, colour)
    _mark_endings(panel, flow.endings)


def legend_entry(panel: Panel, name: str, colour: str, width: float) -> None:
    """A line that appears only in the legend."""
    panel.line([None], [None], colour, width, name=name, legend=True, hoverinfo="skip")


def _draw_visits(panel: Panel, world: GridWorld, visits: dict[Cell, float], colour: str, name: str) -> None:
    most = max(visits.values())
    largest_diameter = min(170 / max(world.map.height, world.map.width), 40)
    points = []
    diameters = []
    hover = []
    for (row, column), count in visits.items():
        if count > FAINTEST * most:
            points.append((column, row))
            diameters.append(round(max(largest_diameter * (count / most) ** 0.5, 3), 1))
            hover.append(f"row {row}, column {column}: {show(count, 2)} visits")
    panel.points(points, tint(colour, 0.3), diameters, name=name, legend=True, hover=hover)


def _draw_bands(panel: Panel, net: dict[Move, float], colour: str, name: str) -> None:
    """A path has one width, so the bands are sorted into a few widths."""
    largest = max(net.values(), default=0)
    paths: dict[float, list[Point]] = {width: [] for width in BAND_WIDTHS}
    for ((row, column), (next_row, next_column)), amount in net.items():
        grade = min(int(len(BAND_WIDTHS) * amount / largest), len(BAND_WIDTHS) - 1)
        paths[BAND_WIDTHS[grade]] += [(column, row), (next_column, next_row), LIFT]
    for width, points in paths.items():
        if points:
            panel.path(points, colour, width)
    legend_entry(panel, name, colour, 5)


def _draw_heads(panel: Panel, net: dict[Move, float], colour: str) -> None:
    """An arrowhead in the middle of each band between neighbouring cells."""
    largest = max(net.values(), default=0)
    middles = []
    sizes = []
    symbols = []
    hover = []
    for (here, there), amount in net.items():
        step = there[0] - here[0], there[1] - here[1]
        if step in HEADS:
            middles.append(((here[1] + there[1]) / 2, (here[0] + there[0]) / 2))
            sizes.append(round(9 + 11 * amount / largest))
            symbols.append(HEADS[step])
            hover.append(f"from {here} to {there}: {show(amount, 2)} more crossings than back")
    if middles:
        panel.points(middles, colour, sizes, symbols, hover=hover)


def _mark_endings(panel: Panel, chances: dict[Cell, float]) -> None:
    likeliest_first = sorted(chances, key=lambda cell: -chances[cell])
    marked = [cell for cell in likeliest_first if chances[cell] >= FAINTEST]
    for row, column in marked[:MAX_MARKED]:
        words = chance_in_words(chances[row, column])
        panel.label((column, row + 0.3), words, INK, size=11, bgcolor=tint(PAPER, 0.85), borderpad=0)
    if marked:
        legend_entry(panel, "%: chance of ending there", tint(PAPER, 0), 0)
