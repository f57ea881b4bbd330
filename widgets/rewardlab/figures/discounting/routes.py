"""Routes on a grid world's map, as the discount at a subgoal changes."""

from collections.abc import Mapping, Sequence
from functools import cache
from typing import NamedTuple

import numpy as np

from rewardlab.arithmetic import show
from rewardlab.explorer.controls import Choice, Slider
from rewardlab.explorer.core import Explorer, explore
from rewardlab.explorer.drawing import Panel, axis, figure
from rewardlab.explorer.frames import Figure
from rewardlab.explorer.theme import GREY, INK
from rewardlab.figures.discounting.chosen_steps import (
    Where,
    chosen_marks,
    chosen_rows,
    chosen_steps,
    last_steps,
    with_discount,
)
from rewardlab.figures.discounting.route_pictures import find_route, route_in_words, route_panel
from rewardlab.figures.shared.axes import ends
from rewardlab.figures.shared.map_labels import add_meanings, label_meanings
from rewardlab.figures.shared.maps import phone_height, whole
from rewardlab.figures.shared.quantities import tied
from rewardlab.progress import counting, shows_progress
from rewardlab.tasks.dynamics import Dynamics, Flags, State
from rewardlab.tasks.planning.evaluation import Solution
from rewardlab.tasks.planning.solver import solve
from rewardlab.tasks.task import Task
from rewardlab.worlds.grids import GridWorld
from rewardlab.worlds.heading_taxi import large_taxi
from rewardlab.worlds.layouts import Job, layout_of

GAMMAS = [0, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 0.99]

TAXI_GAMMAS = sorted([*GAMMAS, 0.16, 0.17, 0.18, 0.19])
"""The taxi's route changes between 0.1 and 0.2, so its slider is finer there."""


class DiscountSweep(NamedTuple):
    """For each discount, the optimal solution and its score. `measure` says what the score is."""

    measure: str
    solutions: dict[float, Solution]
    scores: dict[float, float]


def sweep_discount(task: Task, chosen: Flags, gammas: Sequence[float] = GAMMAS) -> DiscountSweep:
    """Solve the task with each of `gammas` on the `chosen` rows. The score is the job's, or else the start's value."""
    solutions = {gamma: solve(with_discount(task, chosen, gamma)) for gamma in counting(gammas, "discounts")}
    job = layout_of(task.world).job
    if job is None:
        values = {gamma: solution.start_value for gamma, solution in solutions.items()}
        return DiscountSweep("value of the start", solutions, values)
    scores = {gamma: job.score(solution.policy) for gamma, solution in solutions.items()}
    return DiscountSweep(job.measure, solutions, scores)


def subgoal_rows(world: Dynamics, job: Job) -> Flags:
    """The rows that lead from a job's first leg to its second."""
    is_past = np.array([job.is_past_subgoal(state) for state in world.states])
    return np.asarray(~is_past[world.state] & is_past[world.next_state])


def _score_panel(sweep: DiscountSweep, gamma: float, steps: str) -> Panel:
    """The scores as dots. The line only joins them, since the policy may change anywhere between two."""
    scores = sweep.scores
    limits = ends(tied(list(scores.values())), margin=0.15)
    x = axis(f"discount {steps}", -0.03, 1.03)
    panel = Panel("At each discount", x=x, y=axis(sweep.measure, *limits))
    panel.line(scores.keys(), scores.values(), GREY, 1, "dot")
    marker = {"color": GREY, "size": 6, "line": {"width": 0}}  # an outline would cut into a close neighbour
    panel.dots(scores.keys(), scores.values(), marker=marker, name="an optimal policy", legend=True)
    panel.dots([gamma], [scores[gamma]], INK, 15)
    panel.key("the slider's discount", "circle", INK)
    return panel


def _height_on_a_phone(world: Dynamics) -> int:
    return phone_height(whole(world.map), most=270) if isinstance(world, GridWorld) else 240


@shows_progress("Planning at each discount")
def soft_termination(task: Task | None = None, where: Where | None = None, start: State | None = None) -> Explorer:
    """The optimal route, as a slider moves the discount of some transitions.

    If the moves or the start are random, it shows the flow of visits, and the probability of each ending. A second
    panel plots the job's score, or else the value of the start, and a click there sets the discount.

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
    >>> soft_termination(maze("S . G")).frame(gamma=0.5).sentence  # doctest: +NORMALIZE_WHITESPACE
    "With a discount of 0.5 on an episode's last step, the route goes through 3 cells, to G.
    The value of the start is 1.36."
    """
    gammas = TAXI_GAMMAS if task is None else GAMMAS
    task = task or large_taxi(pickup_discount=0)
    chosen = chosen_rows(task, where)
    sweep = sweep_discount(task, chosen, gammas)
    meanings = label_meanings(task)
    job = layout_of(task.world).job
    if job and np.array_equal(chosen, subgoal_rows(task.world, job)):
        steps = f"at {job.subgoal}"
        marks = []
    else:
        steps = f"on {chosen_steps(task, chosen)}"
        marks = chosen_marks(task, chosen)

    def draw(gamma: float) -> tuple[Figure, str]:
        discounted = with_discount(task, chosen, gamma)
        solution = sweep.solutions[gamma]
        route = find_route(task, solution, start, last_steps(task, chosen, gamma))
        picture = route_panel(discounted, solution, route, marks)
        add_meanings(picture, meanings)
        panels = picture, _score_panel(sweep, gamma, steps)
        sentence = (
            f"With a discount of {show(gamma)} {steps}, {route_in_words(discounted, route)}. "
            f"The {sweep.measure} is {show(sweep.scores[gamma], 2)}."
        )
        return figure(*panels, height=280, widths=(1.2, 1), narrow=(_height_on_a_phone(task.world), 150)), sentence

    slider = Slider(gammas, label=f"Discount {steps}", at=lambda gamma: (gamma, None), panel=1)
    return explore(draw, gamma=slider)


def _taxi_tasks() -> dict[str, Task]:
    hard = large_taxi(pickup_discount=0)
    at_pickup = hard.discount == 0
    tasks = {"hard": hard}
    for gamma in (0.1, 0.3):
        tasks[f"soft {gamma}"] = with_discount(hard, at_pickup, gamma)
    tasks["state-based"] = large_taxi(0, state_based=True)
    for gamma in (0.1, 0.5, 0.7, 0.8, 0.9, 0.99):
        tasks[f"constant {gamma}"] = hard.replace(discount=gamma)
    return tasks


def routes(tasks: Mapping[str, Task] | Task | None = None, start: State | None = None) -> Explorer:
    """The optimal route of each of several tasks, or its flow of visits if the route is random.

    Parameters
    ----------
    tasks : Task, or mapping from str to Task, optional
        By default, the large taxi with soft, hard, state-based and constant discounts.
    start : state, optional
        Where the route begins. By default, the start of the layout's job, or else the task's own start.

    Returns
    -------
    Explorer

    Examples
    --------
    >>> from rewardlab.worlds import maze
    >>> routes(maze("S . . G")).frame().sentence
    'Under an optimal policy, the route goes through 4 cells, to G.'
    """
    named = {"": tasks} if isinstance(tasks, Task) else tasks or _taxi_tasks()

    @cache
    def draw(name: str) -> tuple[Figure, str]:
        task = named[name]
        solution = solve(task)
        route = find_route(task, solution, start)
        panel = route_panel(task, solution, route, marks=[])
        add_meanings(panel, label_meanings(task))
        setting = f"“{name}”" if name else "an optimal policy"
        sentence = f"Under {setting}, {route_in_words(task, route)}."
        job = layout_of(task.world).job
        if job:
            sentence += f" The {job.measure} is {show(job.score(solution.policy), 2)}."
        return figure(panel, height=290, narrow=[_height_on_a_phone(task.world)]), sentence

    return explore(draw, name=Choice(list(named), label="Discount"))
