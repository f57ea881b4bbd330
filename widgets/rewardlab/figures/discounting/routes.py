"""Routes on a grid world's map, as the discount at a subgoal changes."""

from collections.abc import Mapping
from functools import cache
from typing import Any, NamedTuple

import numpy as np

from rewardlab.arithmetic import counted, show
from rewardlab.explorer.controls import Choice, Slider
from rewardlab.explorer.core import Explorer, explore
from rewardlab.explorer.drawing import Panel, axis, figure
from rewardlab.explorer.frames import Figure
from rewardlab.explorer.theme import BLUE, INK, ORANGE
from rewardlab.figures.discounting.discount_map import Where, chosen_rows, chosen_steps, last_steps, with_discount
from rewardlab.figures.shared.axes import ends
from rewardlab.figures.shared.flows import HEADS, draw_flow, legend_entry
from rewardlab.figures.shared.journeys import Journey, how_it_ends, journey, place_name
from rewardlab.figures.shared.maps import board, trail, value_picture
from rewardlab.tasks.dynamics import Action, Dynamics, Flags, State
from rewardlab.tasks.planning.evaluation import Solution
from rewardlab.tasks.planning.solver import solve
from rewardlab.tasks.policies import as_mapping
from rewardlab.tasks.task import Task
from rewardlab.worlds.grids import MOVES, GridWorld
from rewardlab.worlds.heading_taxi import large_taxi
from rewardlab.worlds.layouts import Job, layout_of

GAMMAS = [0, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 0.99]

FIRST_LEG_OFFSET = -0.08
SECOND_LEG_OFFSET = 0.12
"""The two legs of a job are drawn off the middles of their cells, so that neither hides the other."""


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
    """Where the policy goes: on the job of the world's layout, or else in an episode that the rows `stops` end."""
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
    is_endless = False
    while policy[state] != job.last_action and not is_endless:
        next_states = _next_states(grid, state, policy[state])
        if len(next_states) > 1:
            return None
        state = next_states.pop()
        is_endless = state in visited
        visited.append(state)
    first_leg = [state for state in visited if not job.is_past_subgoal(state)]
    second_leg = [state for state in visited if job.is_past_subgoal(state)]
    return JobRoute(grid, job, policy, first_leg, second_leg, is_endless)


def _next_states(world: Dynamics, state: State, action: Action) -> set[State]:
    is_possible = (world.state == world.index(state)) & (world.action == world.actions.index(action))
    return {world.states[index] for index in world.next_state[is_possible & (world.probability > 0)]}


def _route_panel(task: Task, route: JobRoute | EpisodeRoute) -> Panel:
    """The route on the map. A world with no map shows its values instead."""
    if isinstance(route, JobRoute):
        return _job_panel(route)
    world = task.world
    if not isinstance(world, GridWorld):
        values = route.solution.values
        return value_picture(world, values, (np.nanmin(values), np.nanmax(values)), route.solution.policy)
    states = route.episode.route
    panel = board(world.map, busy=states is None)
    if states is None:
        draw_flow(panel, world, route.episode, BLUE)
    else:
        trail(panel, [world.cell(state) for state in states])
    return panel


def _job_panel(route: JobRoute) -> Panel:
    grid = route.grid
    panel = board(grid.map)
    trail(panel, [grid.cell(state) for state in route.first_leg], BLUE, FIRST_LEG_OFFSET)
    trail(panel, [grid.cell(state) for state in route.second_leg], ORANGE, SECOND_LEG_OFFSET)

    start = (route.first_leg or route.second_leg)[0]
    offset = FIRST_LEG_OFFSET if route.first_leg else SECOND_LEG_OFFSET
    row, column = grid.cell(start)
    panel.dots([column + offset], [row + offset], INK, 20, HEADS[MOVES[route.job.heading(start)]])
    for name, colour in zip(route.job.legs, (BLUE, ORANGE), strict=True):
        legend_entry(panel, name, colour, 4)
    return panel


def _route_in_words(task: Task, route: JobRoute | EpisodeRoute) -> str:
    if isinstance(route, JobRoute):
        return route.job.describe(route.first_leg, route.second_leg, route.policy, route.is_endless)
    world = task.world
    episode = route.episode
    if not isinstance(world, GridWorld):
        action = as_mapping(world, route.solution.policy)[route.start]
        start = place_name(task, route.start)
        return f"the best action in {start} is {action}, and an episode {how_it_ends(task, episode)}"
    if episode.route is None:
        return f"an episode {how_it_ends(task, episode)}"
    last = place_name(task, episode.route[-1])
    if episode.endless:
        return f"the route never ends: it keeps coming back to {last}"
    count = len({world.cell(state) for state in episode.route})
    return f"the route goes through {counted(count, 'cell')}, to {last}"


class DiscountSweep(NamedTuple):
    """For each discount, the optimal solution and its score. `measure` says what the score is."""

    measure: str
    solutions: dict[float, Solution]
    scores: dict[float, float]


def sweep_discount(task: Task, chosen: Flags) -> DiscountSweep:
    """Solve the task with each of `GAMMAS` on the `chosen` rows. The score is the job's, or else the start's value."""
    solutions = {gamma: solve(with_discount(task, chosen, gamma)) for gamma in GAMMAS}
    job = layout_of(task.world).job
    if job is None:
        values = {gamma: solution.start_value for gamma, solution in solutions.items()}
        return DiscountSweep("value of the start", solutions, values)
    scores = {gamma: job.score(solution.policy) for gamma, solution in solutions.items()}
    return DiscountSweep(job.measure, solutions, scores)


def _score_panel(sweep: DiscountSweep, gamma: float) -> Panel:
    scores = sweep.scores
    panel = Panel(x=axis("the discount", -0.03, 1.03), y=axis(sweep.measure, *ends(scores.values())))
    panel.line(scores.keys(), scores.values(), INK, 1.5, name=sweep.measure)
    panel.dots([gamma], [scores[gamma]], INK, 14)
    return panel


def soft_termination(task: Task | None = None, where: Where | None = None, start: State | None = None) -> Explorer:
    """The optimal route, as a slider moves the discount of some transitions.

    If the moves or the start are random, it shows the flow of visits, and the probability of each ending.

    Parameters
    ----------
    task : Task, optional
        By default, the large taxi.
    where : function of (state, action, next state), optional
        True for the transitions whose discount moves. By default, those with the lowest discount.
    start : state, optional
        Where the route begins. By default, the start of the layout's job, or else the task's own start.

    Returns
    -------
    Explorer

    Raises
    ------
    ValueError
        If `where` picks no transition.

    Examples
    --------
    >>> from rewardlab.worlds import maze
    >>> soft_termination(maze("S . G")).frame(gamma=0.5).sentence
    "With a discount of 0.5 on an episode's last step, the route goes through 3 cells, to G."
    """
    task = task or large_taxi(pickup_discount=0)
    chosen = chosen_rows(task, where)
    sweep = sweep_discount(task, chosen)
    job = layout_of(task.world).job
    if job:
        on_steps = ""
        label = f"Discount at {job.subgoal}"
    else:
        on_steps = f" on {chosen_steps(task, chosen)}"
        label = f"Discount{on_steps}"

    def draw(gamma: float) -> tuple[Figure, str]:
        route = find_route(task, sweep.solutions[gamma], start, last_steps(task, chosen, gamma))
        panels = _route_panel(task, route), _score_panel(sweep, gamma)
        sentence = f"With a discount of {show(gamma)}{on_steps}, {_route_in_words(task, route)}."
        return figure(*panels, height=260, widths=(1.2, 1), narrow=(240, 140)), sentence

    return explore(draw, gamma=Slider(GAMMAS, label=label))


def _taxi_tasks() -> dict[str, Task]:
    tasks = {"soft 0.3": large_taxi(0.3), "state-based": large_taxi(0, state_based=True)}
    for gamma in (0.1, 0.5, 0.8, 0.99):
        tasks[f"constant {gamma}"] = large_taxi(gamma, gamma)
    return tasks


def routes(tasks: Mapping[str, Task] | Task | None = None, start: State | None = None) -> Explorer:
    """The optimal route of each of several tasks, or its flow of visits if the route is random.

    Parameters
    ----------
    tasks : Task, or mapping from str to Task, optional
        By default, the large taxi under six ways of discounting.
    start : state, optional
        Where the route begins. By default, the start of the layout's job, or else the task's own start.

    Returns
    -------
    Explorer

    Examples
    --------
    >>> from rewardlab.worlds import maze
    >>> routes(maze("S . . G")).frame().sentence
    'Under the best policy, the route goes through 4 cells, to G.'
    """
    named = {"": tasks} if isinstance(tasks, Task) else tasks or _taxi_tasks()

    @cache
    def draw(name: str) -> tuple[Figure, str]:
        task = named[name]
        route = find_route(task, solve(task), start)
        setting = f"“{name}”" if name else "the best policy"
        return figure(_route_panel(task, route), height=260), f"Under {setting}, {_route_in_words(task, route)}."

    return explore(draw, name=Choice(list(named), label="Discount"))
