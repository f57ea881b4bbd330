"""Where a policy goes in one episode: along one route if that is certain, and otherwise as a flow of visits."""

from collections import Counter
from typing import NamedTuple

import numpy as np

from rewardlab.arithmetic import show
from rewardlab.explorer.drawing import Panel
from rewardlab.explorer.theme import INK, PAPER, tint
from rewardlab.figures.shared.layout import listed
from rewardlab.figures.shared.maps import LIFT
from rewardlab.figures.shared.strips import percent
from rewardlab.tasks.dynamics import Flags, Floats, State
from rewardlab.tasks.graphs import closed_classes, reachable, without_rows
from rewardlab.tasks.planning.linear import accumulate
from rewardlab.tasks.policies import Chain, Policy
from rewardlab.tasks.task import Task
from rewardlab.worlds.grids import Cell, GridWorld

FIRST_STEPS = 100
"""An episode that may never end has no total flow, so we draw this many of its steps."""

MAX_NAMED, MAX_MARKED = 4, 12
FAINTEST = 0.01
"""A flow below this share of the largest is not drawn."""

WIDTHS = (1.5, 3, 5, 7, 9)
HEADS = {(-1, 0): "triangle-up", (0, 1): "triangle-right", (1, 0): "triangle-down", (0, -1): "triangle-left"}


class Journey(NamedTuple):
    """One episode under a policy.

    `route` lists its states in order, if it is certain. `taken` is the expected number of times that each row is taken.
    `endings` has the chance of ending in each state, and `endless` the chance of never ending. `arrivals` has the state
    that each row with some flow takes the episode to.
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
    world, chain = task.world, Chain(task.world, policy)
    ends = episode_ends(task) if ends is None else ends
    first = world.start if start is None else world.starting({start: 1}).start
    onward = chain.matrix((~ends).astype(float))
    is_endless = closed_classes(onward, chain.expect(ends) > 0) >= 0
    is_seen = reachable(onward, first > 0)
    visits = accumulate(without_rows(onward, is_endless | ~is_seen).T.tocsr(), first)
    ending_chances, endless = visits[world.state] * chain.flow * ends, float(visits[is_endless].sum())
    if endless:
        visits, here = np.zeros(len(first)), first
        for _ in range(FIRST_STEPS):
            visits, here = visits + here, onward.T @ here

    is_exit = np.bincount(world.state, ~ends) == 0
    arrivals: dict[int, State] = {}
    endings: dict[State, float] = {}
    for row in np.flatnonzero(is_seen[world.state] & (chain.flow > 0)).tolist():
        state, _, next_state = world.transition(row)
        # A step that only leaves an exit, or only goes back to the start, is no part of the episode that it ends.
        restarts = is_exit[world.state[row]] or world.start[world.next_state[row]] > 0
        arrivals[row] = state if ends[row] and restarts and row not in world.endings else next_state
        if ends[row]:
            endings[arrivals[row]] = endings.get(arrivals[row], 0) + float(ending_chances[row])
    route = _route(task, first, arrivals, ends)
    return Journey(route, visits[world.state] * chain.flow, arrivals, endings, endless)


def _route(task: Task, first: Floats, arrivals: dict[int, State], ends: Flags) -> list[State] | None:
    """The states in order, until the episode ends or a state comes round again. None if there is any choice of way."""
    steps: dict[State, tuple[State, bool]] = {}
    for row, arrival in arrivals.items():
        step = arrival, bool(ends[row])
        if steps.setdefault(task.states[task.world.state[row]], step) != step:
            return None
    if np.count_nonzero(first) > 1:
        return None
    route = [task.states[int(first.argmax())]]
    while route[-1] in steps:
        arrival, is_last = steps.pop(route[-1])
        if not (is_last and arrival == route[-1]):
            route.append(arrival)
        if is_last:
            break
    return route


def place_name(task: Task, state: State) -> str:
    """A state as a sentence calls it: by its label on the map, or its cell, or its own name."""
    world = task.world
    if isinstance(world, GridWorld):
        return str(world.map.labels.get(world.cell(state), world.cell(state)))
    return str(state)


def ending_chances(task: Task, found: Journey) -> dict[str, float]:
    """The chance of each ending by its name, likeliest first. All the holes of a lake are one ending."""
    chances: dict[str, float] = {}
    for state, chance in found.endings.items():
        name = place_name(task, state)
        chances[name] = chances.get(name, 0) + chance
    return dict(sorted(chances.items(), key=lambda item: -item[1]))


def chance_in_words(chance: float) -> str:
    """A whole percentage, which is 0% or 100% only if the chance is, up to rounding."""
    if show(chance, 2) not in ("0.00", "1.00") and not 0.005 <= chance <= 0.995:
        return "under 1%" if chance < 0.5 else "over 99%"
    return percent(round(chance, 2))


def how_it_ends(task: Task, found: Journey) -> str:
    """The rest of a sentence that begins "an episode"."""
    chances = list(ending_chances(task, found).items())
    if not chances:
        return "never ends"
    if len(chances) == 1 and not found.endless:
        return f"always ends at {chances[0][0]}"
    named = chances
    if len(chances) > MAX_NAMED:  # a place with a label, such as the goal, matters even if it is seldom reached
        labels = set(task.world.map.labels.values()) if isinstance(task.world, GridWorld) else set()
        named = sorted(chances, key=lambda ending: ending[0] not in labels)[: MAX_NAMED - 1]
    parts = [f"at {name} ({chance_in_words(chance)})" for name, chance in named]
    if len(named) < len(chances):
        parts.append(
            f"elsewhere ({chance_in_words(sum(chance for name, chance in chances if name not in dict(named)))})"
        )
    if found.endless:
        parts.append(f"never ({chance_in_words(found.endless)})")
    return f"ends {listed(parts, 'or')}"


def draw_flow(panel: Panel, world: GridWorld, found: Journey, colour: str, behind: bool = False) -> None:
    """Bands for the net flow between cells, the chance of each ending, and discs for the visits.

    If it goes `behind` values and arrows that are already on the map, it is pale, and has no discs or heads.
    """
    crossings, visits = Counter[tuple[Cell, Cell]](), Counter[Cell]()
    for row, arrival in found.arrivals.items():
        here, there = world.cell(world.states[world.state[row]]), world.cell(arrival)
        visits[here] += found.taken[row]
        crossings[here, there] += found.taken[row]
    net = {(a, b): flow - crossings[b, a] for (a, b), flow in crossings.items()}
    largest = max(net.values())
    net = {move: flow for move, flow in net.items() if flow > FAINTEST * largest}
    span = f" in {FIRST_STEPS} steps" if found.endless else ""

    if not behind:
        _draw_visits(panel, world, visits, colour, f"visits{span} (larger is more)")
    shade = tint(colour, 0.35) if behind else colour
    for i, width in enumerate(WIDTHS):
        moves = [move for move, flow in net.items() if min(int(len(WIDTHS) * flow / largest), len(WIDTHS) - 1) == i]
        if moves:
            panel.path([point for a, b in moves for point in (a[::-1], b[::-1], LIFT)], shade, width)
    panel.line([None], [None], shade, 5, name=f"net flow{span} (wider is more)", legend=True, hoverinfo="skip")
    steps = [(a, b) for a, b in net if (b[0] - a[0], b[1] - a[1]) in HEADS]
    if steps and not behind and len(world.map.floor) <= 400:
        panel.points(
            [((a[1] + b[1]) / 2, (a[0] + b[0]) / 2) for a, b in steps],
            colour,
            [round(9 + 11 * net[step] / largest) for step in steps],
            [HEADS[b[0] - a[0], b[1] - a[1]] for a, b in steps],
            hover=[f"from {a} to {b}: {show(net[a, b], 2)} more crossings than back" for a, b in steps],
        )
    _mark_endings(panel, world, found)


def _draw_visits(panel: Panel, world: GridWorld, visits: Counter[Cell], colour: str, name: str) -> None:
    most, room = max(visits.values()), min(170 / max(world.map.height, world.map.width), 40)
    cells = [cell for cell, count in visits.items() if count > FAINTEST * most]
    panel.points(
        [cell[::-1] for cell in cells],
        tint(colour, 0.3),
        [round(max(room * (visits[cell] / most) ** 0.5, 3), 1) for cell in cells],
        name=name,
        legend=True,
        hover=[f"row {row}, column {column}: {show(visits[row, column], 2)} visits" for row, column in cells],
    )


def _mark_endings(panel: Panel, world: GridWorld, found: Journey) -> None:
    chances: dict[Cell, float] = {}
    for state, chance in found.endings.items():
        chances[world.cell(state)] = chances.get(world.cell(state), 0) + chance
    marked = [cell for cell in sorted(chances, key=lambda cell: -chances[cell]) if chances[cell] >= FAINTEST]
    for row, column in marked[:MAX_MARKED]:
        words = chance_in_words(chances[row, column])
        panel.label((column, row + 0.3), words, INK, size=11, bgcolor=tint(PAPER, 0.85), borderpad=0)
    if marked:
        panel.line([None], [None], tint(PAPER, 0), 0, name="%: chance of ending there", legend=True, hoverinfo="skip")
