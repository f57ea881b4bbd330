"""The optimal policy and its values on a map, as the discount of chosen transitions moves."""

import math
from functools import cache
from typing import NamedTuple

import numpy as np

from rewardlab.arithmetic import listed, show
from rewardlab.explorer.controls import Slider
from rewardlab.explorer.core import Explorer, explore
from rewardlab.explorer.drawing import Panel, axis, blank, figure
from rewardlab.explorer.frames import Figure
from rewardlab.explorer.theme import GREY, INK, ORANGE, PINK, tint
from rewardlab.figures.discounting.chosen_steps import (
    Where,
    chosen_marks,
    chosen_rows,
    chosen_steps,
    last_steps,
    with_discount,
)
from rewardlab.figures.shared.flows import draw_flow
from rewardlab.figures.shared.journeys import Journey, Move, episode_ends, how_it_ends, journey, place_name
from rewardlab.figures.shared.map_labels import add_meanings, label_meanings
from rewardlab.figures.shared.maps import board, grid_of, phone_height, whole
from rewardlab.figures.shared.optimal import optimal_actions, optimal_arrows
from rewardlab.figures.shared.quantities import tied
from rewardlab.figures.shared.value_maps import Arrows, Shading, bar_ends, highlight, value_picture
from rewardlab.figures.shared.words import short, shortened
from rewardlab.progress import counting, shows_progress
from rewardlab.tasks.dynamics import Action, Flags, State
from rewardlab.tasks.endings import EndlessLoopError
from rewardlab.tasks.planning.evaluation import Solution, evaluate
from rewardlab.tasks.planning.solver import can_loop, solve
from rewardlab.tasks.policies import Policy
from rewardlab.tasks.task import Task
from rewardlab.worlds.grids import GridWorld, maze

TWO_EXITS = """
a . S . # b
. . . . # .
. # # . . .
"""

NEAR_THE_TIE = (0.71, 0.72)
"""In that maze the two routes tie between these discounts, so the slider offers them too."""

ARCH = 0.35
"""How far above the map, in cells, the step from an exit back to the start rises."""


class OptimalEpisode(NamedTuple):
    """What is optimal when the chosen rows have the discount `gamma`.

    Attributes
    ----------
    gamma : float
    solution : Solution
        An optimal policy, and the optimal values.
    actions : dict from state to list of actions
        All of each state's optimal actions.
    episode : Journey
        An episode under the policy.
    """

    gamma: float
    solution: Solution
    actions: dict[State, list[Action]]
    episode: Journey


def optimal_episode(task: Task, chosen: Flags, gamma: float, solution: Solution) -> OptimalEpisode:
    """Follow the policy of the `solution`, which is optimal with the discount `gamma` on the `chosen` rows."""
    episode = journey(task, solution.policy, ends=last_steps(task, chosen, gamma))
    actions = optimal_actions(with_discount(task, chosen, gamma), solution.values)
    return OptimalEpisode(gamma, solution, actions, episode)


def rival_policies(task: Task, chosen: Flags, first: OptimalEpisode, last: OptimalEpisode) -> dict[str, Policy]:
    """The policies that are optimal at the slider's two ends, by name. There are none if one is optimal at both."""
    for one, other in [(first, last), (last, first)]:
        value = _start_value(with_discount(task, chosen, other.gamma), one.solution.policy)
        if _is_the_same(value, other.solution.start_value):
            return {}
    routes = [found.episode.route for found in (first, last)]
    names = [f"route to {place_name(task, route[-1])}" for route in routes if route]
    if len(set(names)) < 2:
        names = [f"policy for γ = {show(found.gamma)}" for found in (first, last)]
    return dict(zip(names, (first.solution.policy, last.solution.policy), strict=True))


class Rival(NamedTuple):
    """A policy's `name`, its `value` from the start (NaN if it has none), and whether that is the optimal value."""

    name: str
    value: float
    is_optimal: bool


def compare_rivals(discounted: Task, policies: dict[str, Policy], optimal: Solution) -> list[Rival]:
    """The value of each of the `policies`, in a task whose solution is `optimal`."""
    values = {name: _start_value(discounted, policy) for name, policy in policies.items()}
    return [Rival(name, value, _is_the_same(value, optimal.start_value)) for name, value in values.items()]


def _start_value(task: Task, policy: Policy) -> float:
    try:
        return evaluate(task, policy).start_value
    except EndlessLoopError:
        return math.nan


def _is_the_same(value: float, optimal_value: float) -> bool:
    return not math.isnan(value) and len(set(tied([value, optimal_value]))) == 1


def _value_panel(task: Task, chosen: Flags, found: OptimalEpisode, limits: tuple[float, float]) -> Panel:
    """The optimal values and actions. The actions along a certain route are bold."""
    grid = grid_of(task.world)
    arrows = [optimal_arrows(found.actions)]
    if grid and found.episode.route:
        policy = found.solution.policy
        on_route = {state: policy[state] for state in found.episode.route if state in policy}
        arrows.append(Arrows("an optimal route", on_route, highlight(limits), width=3.5))
    shading = Shading("optimal value", found.solution.values, limits)
    ways_back = _ways_back(grid, task, chosen) if grid else {}
    has_an_arch = ways_back and episode_ends(task)[chosen].all()
    marks = [] if has_an_arch else chosen_marks(task, chosen)
    panel = value_picture(task.world, shading, arrows, marks, "Optimal values and actions")
    if grid:
        add_meanings(panel, label_meanings(task))
    if grid and ways_back:
        _draw_ways_back(panel, grid, task, chosen, ways_back, found.gamma)
    return panel


def _ways_back(grid: GridWorld, task: Task, chosen: Flags) -> dict[Move, int]:
    """A row for each step from an exit to the start, if all can be drawn as arches that do not cross.

    For that, the start must be in the top row, and the exits in its corners.
    """
    rows = np.flatnonzero(episode_ends(task)).tolist()
    steps = {}
    for row in rows:
        steps[grid.cell(grid.states[grid.state[row]]), grid.cell(grid.states[grid.next_state[row]])] = row
    exits = {exit_cell for exit_cell, _ in steps}
    starts = {start for _, start in steps}
    corners = {(0, 0), (0, grid.map.width - 1)}
    has_room = len(starts) == 1 and all(row == 0 for row, _ in starts) and exits <= corners - starts
    has_one_discount_each = len({(grid.state[row], chosen[row]) for row in rows}) == len(steps)
    return steps if has_room and has_one_discount_each else {}


def _draw_ways_back(
    panel: Panel, grid: GridWorld, task: Task, chosen: Flags, ways_back: dict[Move, int], gamma: float
) -> None:
    """An arch above the map for each step back to the start, under its discount."""
    room_for_words = 0.07 * grid.map.width
    panel.y = blank(grid.map.height - 0.45, -0.5 - ARCH - room_for_words)
    along = np.linspace(0, 0.88, 16)  # the arrow draws the rest of the way
    for ((_, tail), (_, start)), row in ways_back.items():
        colour = PINK if chosen[row] else GREY
        head = start + math.copysign(0.15, tail - start)
        xs = tail + (head - tail) * along
        ys = -0.5 - ARCH * np.sin(np.pi * along)
        panel.line(xs.round(3), ys.round(3), colour, 2)
        panel.arrow((xs[-1], ys[-1]), (head, -0.5), colour)
        discount = gamma if chosen[row] else task.discount[row]
        words = f"γ = {short(discount, 2)}" if chosen[row] else f"γ = {short(discount, 2)}, fixed"
        panel.label(((tail + head) / 2, -0.5 - ARCH), words, side="above", gap=1)
        panel.key("the step whose γ you set" if chosen[row] else "step back to the start", "arrow", colour)


def _rival_panel(rivals: list[Rival], limits: tuple[float, float], colour: str) -> Panel:
    """A bar for each rival, under its name and value."""
    low, high = bar_ends(limits)
    x = axis("value of the start", low, high, zeroline=True, showgrid=False)
    panel = Panel("Two policies", x=x, y=blank(1.5, -0.7))
    for place, rival in enumerate(rivals):
        has_value = not math.isnan(rival.value)
        value = show(rival.value, 2) if has_value else "no value"
        panel.label((low, place - 0.15), f"{shortened(rival.name, 20)}: {value}", INK, "above right", size=12, gap=1)
    colours = [colour if rival.is_optimal else tint(colour, 0.3) for rival in rivals]
    values = [None if math.isnan(rival.value) else rival.value for rival in rivals]
    hover = [rival.name for rival in rivals]
    panel.bars(values, range(len(rivals)), colours, orientation="h", width=0.3, name="value", hover=hover)
    if any(rival.is_optimal for rival in rivals):
        panel.key("optimal", "area", colour)
    if not all(rival.is_optimal for rival in rivals):
        panel.key("not optimal", "area", tint(colour, 0.3))
    return panel


def _picture(
    task: Task,
    chosen: Flags,
    found: OptimalEpisode,
    rivals: list[Rival],
    limits: tuple[float, float],
    start_limits: tuple[float, float],
) -> Figure:
    """The values, beside the flow if the route is random, and otherwise beside the two rivals."""
    grid = grid_of(task.world)
    values = _value_panel(task, chosen, found, limits)
    height = phone_height(whole(grid.map), most=250) + 35 if grid else 260
    if grid and found.episode.route is None:
        flow = board(grid.map, "Where an episode goes", busy=True)
        draw_flow(flow, grid, found.episode, ORANGE)
        return figure(values, flow, height=290, narrow=(height, height))
    if rivals:
        bars = _rival_panel(rivals, start_limits, highlight(limits))
        return figure(values, bars, height=270, widths=(2.2, 1), narrow=(height, 100))
    return figure(values, height=290, narrow=[height])


def _sentence(task: Task, found: OptimalEpisode, rivals: list[Rival], steps: str) -> str:
    episode = found.episode
    if rivals and all(rival.is_optimal for rival in rivals):
        story = f"{listed(f'the {rival.name}' for rival in rivals)} tie"
    elif episode.route is None:
        story = f"under an optimal policy an episode {how_it_ends(task, episode)}"
    elif episode.endless:
        story = f"an optimal route keeps coming back to {place_name(task, episode.route[-1])}"
    else:
        story = f"an optimal route leads to {place_name(task, episode.route[-1])}"
    value = show(found.solution.start_value, 2)
    return f"With γ = {show(found.gamma)} on {steps}, the value of the start is {value}, and {story}."


@shows_progress("Planning at each discount")
def discount_map(task: Task | None = None, where: Where | None = None) -> Explorer:
    """The optimal actions and values on the MDP's map, as a slider moves the discount of some transitions.

    If the slider's two ends have different optimal policies, a second panel compares their values. If the route on a
    map is random, it shows the flow of visits instead.

    Parameters
    ----------
    task : Task, optional
        By default, a maze with a near exit that pays 1 and a far one that pays 4. An MDP with no map gets one bar a
        state.
    where : function of (state, action, next state), optional
        True for the transitions whose discount moves. By default, those with the lowest discount.

    Returns
    -------
    Explorer

    Raises
    ------
    ValueError
        If `where` picks no transition.

    Examples
    --------
    >>> discount_map().frame(gamma=0).sentence
    'With γ = 0 on leaving a, the value of the start is 1.91, and an optimal route leads to b.'
    """
    gammas = [twentieths / 20 for twentieths in range(20)]
    if task is None:
        gammas = sorted([*gammas, *NEAR_THE_TIE])
        task = maze(TWO_EXITS, exits={"a": 1, "b": 4})
        chosen = chosen_rows(task, lambda state, action, next_state: state == (0, 0))
        steps = "leaving a"
    else:
        chosen = chosen_rows(task, where)
        steps = chosen_steps(task, chosen)

    if not can_loop(with_discount(task, chosen, 1)):
        gammas.append(1.0)

    # Values need not move steadily with the discount, so the scales are set by all of the slider's positions.
    solutions = {gamma: solve(with_discount(task, chosen, gamma)) for gamma in counting(gammas, "discounts")}
    values = np.concatenate([solution.values for solution in solutions.values()])
    limits = np.nanmin(values), np.nanmax(values)

    @cache
    def finding(gamma: float) -> OptimalEpisode:
        return optimal_episode(task, chosen, gamma, solutions[gamma])

    policies = rival_policies(task, chosen, finding(gammas[0]), finding(gammas[-1]))
    rivals_at = {}
    for gamma in counting(gammas, "discounts"):
        rivals_at[gamma] = compare_rivals(with_discount(task, chosen, gamma), policies, solutions[gamma])
    start_values = [0, *(rival.value for rivals in rivals_at.values() for rival in rivals)]
    start_limits = np.nanmin(start_values), np.nanmax(start_values)

    def draw(gamma: float) -> tuple[Figure, str]:
        found = finding(gamma)
        rivals = rivals_at[gamma]
        return _picture(task, chosen, found, rivals, limits, start_limits), _sentence(task, found, rivals, steps)

    return explore(draw, gamma=Slider(gammas, value=0, label=f"γ on {steps}"))
