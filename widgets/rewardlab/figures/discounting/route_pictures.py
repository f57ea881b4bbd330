"""An optimal route: finding it, drawing it on a map, and telling it in words."""

from collections import defaultdict
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from rewardlab.arithmetic import counted, listed
from rewardlab.explorer.drawing import Panel
from rewardlab.explorer.theme import BLUE, GREEN, INK, ORANGE
from rewardlab.figures.shared.flows import HEADS, draw_flow
from rewardlab.figures.shared.journeys import Journey, how_it_ends, journey, place_name
from rewardlab.figures.shared.maps import board, cell_in_words, outline, trail
from rewardlab.figures.shared.optimal import optimal_actions, optimal_arrows
from rewardlab.figures.shared.value_maps import Marked, Shading, value_picture
from rewardlab.figures.shared.words import short
from rewardlab.rounding import cancelled
from rewardlab.tasks.dynamics import Action, Dynamics, Flags, Indices, State
from rewardlab.tasks.planning.evaluation import Solution
from rewardlab.tasks.policies import as_mapping
from rewardlab.tasks.task import Task
from rewardlab.worlds.grids import MOVES, Cell, GridWorld
from rewardlab.worlds.layouts import Job, layout_of

LEG_OFFSET = 0.07
"""The two legs of a job are drawn this far on either side of their cells' middles, so that neither hides the other."""


class JobRoute(NamedTuple):
    """The states of a `job` on a `grid` under a `policy`, before its subgoal and after, and whether it never ends."""

    grid: GridWorld
    job: Job
    policy: Mapping[Any, Any]
    first_leg: list[State]
    second_leg: list[State]
    is_endless: bool


class EpisodeRoute(NamedTuple):
    """An `episode` under the policy of a `solution`, and the likeliest state for it to `start` in."""

    solution: Solution
    start: State
    episode: Journey


def find_route(
    task: Task, solution: Solution, start: State | None = None, stops: Flags | None = None
) -> JobRoute | EpisodeRoute:
    """Where the policy goes: on the job of the MDP's layout, or else in an episode that the rows `stops` end."""
    world = task.world
    job = layout_of(world).job
    if job and isinstance(world, GridWorld):
        route = _follow_job(world, job, as_mapping(world, solution.policy), job.start if start is None else start)
        if route:
            return route
    likeliest_start = world.states[int(world.start.argmax())] if start is None else start
    return EpisodeRoute(solution, likeliest_start, journey(task, solution.policy, start, stops))


def _follow_job(grid: GridWorld, job: Job, policy: Mapping[Any, Any], start: State) -> JobRoute | None:
    """Follow a deterministic policy until the job's last action, or a state comes again. None if a move is random."""
    state = grid.states[grid.index(start)]
    visited = [state]
    seen = {state}
    is_endless = False
    while policy[state] != job.last_action and not is_endless:
        next_states = _next_states(grid, state, policy[state])
        if len(next_states) > 1:
            return None
        state = next_states.pop()
        is_endless = state in seen
        seen.add(state)
        visited.append(state)
    first_leg = [state for state in visited if not job.is_past_subgoal(state)]
    second_leg = [state for state in visited if job.is_past_subgoal(state)]
    return JobRoute(grid, job, policy, first_leg, second_leg, is_endless)


def _rows_of(world: Dynamics, state: State, action: Action) -> Indices:
    rows = np.array(world.leaving(state))
    is_taken = (world.action[rows] == world.actions.index(action)) & (world.probability[rows] > 0)
    return np.asarray(rows[is_taken])


def _next_states(world: Dynamics, state: State, action: Action) -> set[State]:
    return {world.states[index] for index in world.next_state[_rows_of(world, state, action)]}


def forks(task: Task, solution: Solution, route: JobRoute | EpisodeRoute) -> list[State]:
    """The states on a certain route from which another optimal action leads somewhere else."""
    states = route.first_leg + route.second_leg if isinstance(route, JobRoute) else route.episode.route or []
    actions = optimal_actions(task, solution.values) if states else {}
    has_a_tie = [state for state in dict.fromkeys(states) if len(actions.get(state, [])) > 1]
    found = []
    for state in has_a_tie:
        outcomes = {frozenset(_next_states(task.world, state, action)) for action in actions[state]}
        if len(outcomes) > 1:
            found.append(state)
    return found


def turn_costs(task: Task, route: JobRoute, leg: list[State]) -> dict[Cell, float]:
    """What turning costs in each cell of a leg: how much less a move pays than it would if the agent faced that way.

    There is no such cost where a cell has only one state.
    """
    grid = route.grid
    costs: dict[Cell, float] = defaultdict(float)
    for state in dict.fromkeys(leg):
        action = route.policy[state]
        direction = grid.moves.get(action, action)
        if direction not in MOVES or direction == route.job.heading(state):
            continue
        # The rows with the same action and the same outcome differ only in how the agent stood before.
        rows = _rows_of(grid, state, action)
        alike = (grid.action == grid.action[rows][0]) & (grid.next_state == grid.next_state[rows][0])
        sources = [grid.states[s] for s in grid.state[alike]]
        in_this_cell = np.array([grid.cell(source) == grid.cell(state) for source in sources])
        reward = task.reward[rows][0]
        cost = float(cancelled(task.reward[alike][in_this_cell].max() - reward, abs(reward)))
        if cost > 0:
            costs[grid.cell(state)] += cost
    return dict(costs)


def route_panel(task: Task, solution: Solution, route: JobRoute | EpisodeRoute, marks: list[Marked]) -> Panel:
    """The route on the map, with its ties and some `marks`. An MDP with no map shows its values instead."""
    world = task.world
    if not isinstance(world, GridWorld):
        values = solution.values
        shading = Shading("optimal value", values, (np.nanmin(values), np.nanmax(values)))
        arrows = optimal_arrows(optimal_actions(task, values))
        return value_picture(world, shading, [arrows], marks, "Optimal values and actions")

    panel = _job_panel(task, route) if isinstance(route, JobRoute) else _episode_panel(world, route)
    for mark in marks:
        outline(panel, dict.fromkeys(map(world.cell, mark.states)), mark.colour, mark.name)
    cells = list(dict.fromkeys(map(world.cell, forks(task, solution, route))))
    if cells:
        corners = [(column - 0.3, row + 0.3) for row, column in cells]
        name = "another action ties here"
        panel.points(corners, GREEN, 11, "diamond", name=name, legend=True, hover=[_at(name, cell) for cell in cells])
    return panel


def _at(name: str, cell: Cell) -> str:
    return f"{name}: {cell_in_words(cell)}"


def _episode_panel(world: GridWorld, route: EpisodeRoute) -> Panel:
    states = route.episode.route
    if states is None:
        panel = board(world.map, "Where an episode goes", busy=True)
        draw_flow(panel, world, route.episode, BLUE)
        return panel
    panel = board(world.map, "An optimal route", busy=True)
    trail(panel, [world.cell(state) for state in states])
    row, column = world.cell(states[0])
    name = "start of the route"
    panel.dots([column], [row], BLUE, 11, name=name, legend=True, hover=[_at(name, (row, column))])
    return panel


def _job_panel(task: Task, route: JobRoute) -> Panel:
    grid = route.grid
    panel = board(grid.map, "An optimal route")
    legs = zip((route.first_leg, route.second_leg), route.job.legs, (BLUE, ORANGE), (-1, 1), strict=True)
    second_leg_cells = set(map(grid.cell, route.second_leg))
    has_costs = False
    for leg, name, colour, side in legs:
        trail(panel, [grid.cell(state) for state in leg], colour, side * LEG_OFFSET, name)
        costs = turn_costs(task, route, leg)
        if costs:
            # A number sits just beside the rightmost line in its cell, which keeps it off the cell's edge.
            xs = [column + (0.29 if (row, column) in second_leg_cells else 0.2) for row, column in costs]
            ys = [row + side * 0.3 for row, _ in costs]
            panel.words(xs, ys, [short(cost, 2) for cost in costs.values()], colour, size=10)
            has_costs = True
    if has_costs:
        panel.key("cost of turning there", text_sample="0.1")

    start = (route.first_leg or route.second_leg)[0]
    offset = -LEG_OFFSET if route.first_leg else LEG_OFFSET
    row, column = grid.cell(start)
    heading = route.job.heading(start)
    name = f"start, facing {heading}"
    symbol = HEADS[MOVES[heading]]
    hover = [_at(name, (row, column))]
    panel.dots([column + offset], [row + offset], INK, 18, symbol, name=name, legend=True, hover=hover)
    if route.first_leg and route.second_leg:
        outline(panel, [grid.cell(route.second_leg[0])], GREEN, route.job.subgoal)
    return panel


def route_in_words(task: Task, route: JobRoute | EpisodeRoute) -> str:
    """A clause that tells where the route goes."""
    if isinstance(route, JobRoute):
        return route.job.describe(route.first_leg, route.second_leg, route.policy, route.is_endless)
    world = task.world
    episode = route.episode
    if not isinstance(world, GridWorld):
        actions = optimal_actions(task, route.solution.values)[route.start]
        action = as_mapping(world, route.solution.policy)[route.start]
        start = place_name(task, route.start)
        if len(actions) > 1:
            return f"{listed(actions)} tie in {start}, and with {action} an episode {how_it_ends(task, episode)}"
        return f"the optimal action in {start} is {action}, and an episode {how_it_ends(task, episode)}"
    if episode.route is None:
        return f"an episode {how_it_ends(task, episode)}"
    last = place_name(task, episode.route[-1])
    if episode.endless:
        return f"the route never ends: it keeps coming back to {last}"
    count = len({world.cell(state) for state in episode.route})
    return f"the route goes through {counted(count, 'cell')}, to {last}"
