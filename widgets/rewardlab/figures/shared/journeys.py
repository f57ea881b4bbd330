"""Where a policy goes in one episode: along one route if that is certain, and otherwise as a flow of visits."""

from collections import defaultdict
from typing import NamedTuple, TypeAlias

import numpy as np
from scipy import sparse

from rewardlab.arithmetic import listed
from rewardlab.figures.shared.maps import cell_in_words
from rewardlab.figures.shared.words import chance_in_words
from rewardlab.tasks.chains import Chain
from rewardlab.tasks.dynamics import Dynamics, Flags, Floats, State
from rewardlab.tasks.endings import classify
from rewardlab.tasks.graphs import reachable, without_rows
from rewardlab.tasks.planning.linear import accumulate
from rewardlab.tasks.policies import Policy
from rewardlab.tasks.task import Task
from rewardlab.worlds.grids import Cell, GridWorld
from rewardlab.worlds.layouts import layout_of

Move: TypeAlias = tuple[Cell, Cell]

FIRST_STEPS = 100
"""An episode that may never end has no total flow, so we draw this many of its steps."""

MAX_NAMED = 4
"""A sentence that lists more endings than this is hard to read."""

FAINTEST = 0.01
"""A flow below this share of the largest is not drawn."""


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

    arrivals = arrival_states(world, is_reached[world.state] & (chain.flow > 0), ends)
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


def arrival_states(world: Dynamics, may_be_taken: Flags, ends: Flags) -> dict[int, State]:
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
    """A state as a sentence calls it: as the MDP's layout does, or else by its label or its cell on the map."""
    world = task.world
    name = layout_of(world).name
    if name is str and isinstance(world, GridWorld):
        cell = world.cell(state)
        return world.map.labels.get(cell) or cell_in_words(cell)
    return name(state)


def ending_chances(task: Task, found: Journey) -> dict[str, float]:
    """The chance of each ending by its name, likeliest first. All the holes of a lake are one ending."""
    chances: dict[str, float] = defaultdict(float)
    for state, chance in found.endings.items():
        chances[place_name(task, state)] += chance
    likeliest_first = sorted(chances, key=lambda name: -chances[name])
    return {name: chances[name] for name in likeliest_first}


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
