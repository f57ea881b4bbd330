"""The optimal policy of any task, as its discount changes."""

from functools import cache
from typing import NamedTuple

import numpy as np

from rewardlab.arithmetic import show
from rewardlab.explorer.controls import Slider
from rewardlab.explorer.core import Explorer, explore
from rewardlab.explorer.drawing import figure
from rewardlab.explorer.frames import Figure
from rewardlab.figures.shared.map_labels import add_meanings, label_meanings
from rewardlab.figures.shared.maps import grid_of, phone_height, whole
from rewardlab.figures.shared.optimal import is_optimal, optimal_actions, optimal_arrows
from rewardlab.figures.shared.value_maps import Arrows, Marked, Shading, highlight, value_picture
from rewardlab.progress import shows_progress
from rewardlab.tasks.dynamics import Flags, Floats
from rewardlab.tasks.planning.evaluation import Solution
from rewardlab.tasks.planning.solver import solve
from rewardlab.tasks.policies import Policy, as_mapping, choice_probabilities
from rewardlab.tasks.scaling import discount_shape
from rewardlab.tasks.task import Task
from rewardlab.worlds.grids import maze

PATIENT_GAMMA = 0.999
GAMMAS = [0.1, 0.3, 0.5, 0.6, 0.7, 0.8, 0.85, 0.9, 0.95, 0.99, PATIENT_GAMMA]

MAX_GROWTH = 4
"""The values' scale holds still, unless their size changes by more than this factor along the slider."""


@shows_progress("Planning at each discount")
def policy_map(task: Task | None = None) -> Explorer:
    """Show the optimal policy and its values, as the discount changes.

    The slider scales the task's discounts, so that the largest is γ. The figure outlines the states in which the action
    a that is optimal at γ = 0.999 has become a mistake, which means that q(s, a) < v(s) at the present γ. Where several
    actions are optimal, it draws them all.

    Parameters
    ----------
    task : Task, optional
        By default, a slippery maze with a goal behind a row of pits.

    Returns
    -------
    Explorer
        With the control `gamma`. It draws arrows and values on the MDP's map, or one bar a state if there is no map.

    Examples
    --------
    >>> print(policy_map().frame(gamma=0.5).sentence)  # doctest: +NORMALIZE_WHITESPACE
    At γ = 0.5, the optimal value of the start is −0.001.
    The patient action, which is optimal at γ = 0.999, is a mistake in 6 of the 20 states.
    """
    task = task or maze("S....\n.....\n.xxx.\n..G..", {"G": 1, "x": -1}, slip=0.3)
    shape = discount_shape(task)

    @cache
    def solution_at(gamma: float) -> Solution:
        return solve(task.replace(discount=gamma * shape))

    patient_policy = solution_at(PATIENT_GAMMA).policy
    meanings = label_meanings(task)
    extremes = solution_at(GAMMAS[0]).values, solution_at(PATIENT_GAMMA).values

    def draw(gamma: float) -> tuple[Figure, str]:
        discounted = task.replace(discount=gamma * shape)
        found = find_mistakes(discounted, solution_at(gamma), patient_policy)
        limits = _limits(found.optimal.values, extremes)
        return _draw(discounted, found, patient_policy, meanings, limits), _describe(gamma, found)

    return explore(draw, gamma=Slider(GAMMAS, value=0.99, label="Discount γ"))


class Mistakes(NamedTuple):
    """A task's optimal solution, and where another policy falls short of it.

    Attributes
    ----------
    optimal : Solution
        The optimal policy and its values.
    is_mistake : array of shape (states,)
        Whether the other policy's action is worse than the optimal one. It is False in a state that has no value.
    """

    optimal: Solution
    is_mistake: Flags


def find_mistakes(task: Task, optimal: Solution, policy: Policy) -> Mistakes:
    """Where a deterministic `policy` takes an action that is not optimal. `optimal` is what `solve(task)` gives."""
    world = task.world
    values = optimal.values
    states = np.arange(len(values))
    actions = world.choice_action[choice_probabilities(world, policy) > 0]
    is_mistake = ~is_optimal(task, values)[states, actions] & ~np.isnan(values)
    return Mistakes(optimal, is_mistake)


def _limits(values: Floats, extremes: tuple[Floats, Floats]) -> tuple[float, float]:
    """The range of the scale. It covers the values at both ends of the slider too, if those are alike in size."""
    smaller, larger = sorted(np.nanmax(abs(each)) for each in extremes)
    covered = np.array([values, *extremes]) if larger <= MAX_GROWTH * smaller else values
    return float(np.nanmin(covered)), float(np.nanmax(covered))


def _draw(
    task: Task, found: Mistakes, patient_policy: Policy, meanings: dict[str, str], limits: tuple[float, float]
) -> Figure:
    """The values, the optimal actions, and the patient policy's action wherever it is a mistake."""
    values = found.optimal.values
    colour = highlight(limits)
    mistaken = [task.states[s] for s in np.flatnonzero(found.is_mistake)]
    patient = as_mapping(task.world, patient_policy)
    mistakes = {state: patient[state] for state in mistaken}
    arrows = [
        optimal_arrows(optimal_actions(task, values)),
        Arrows(f"optimal action at γ = {PATIENT_GAMMA}", mistakes, colour, width=3),
    ]
    grid = grid_of(task.world)
    meaning = "where it is a mistake" if grid else f"the action for γ = {PATIENT_GAMMA} is a mistake"
    shading = Shading("optimal value", values, limits, places=3)
    panel = value_picture(task.world, shading, arrows, [Marked(meaning, mistaken, colour)])
    if grid is None:
        return figure(panel, height=300, narrow=[280])
    add_meanings(panel, meanings)
    return figure(panel, height=320, narrow=[phone_height(whole(grid.map))])


def _describe(gamma: float, found: Mistakes) -> str:
    count = found.is_mistake.sum() or "none"
    return (
        f"At γ = {show(gamma)}, the optimal value of the start is {show(found.optimal.start_value, 3)}. "
        f"The patient action, which is optimal at γ = {PATIENT_GAMMA}, is a mistake "
        f"in {count} of the {len(found.is_mistake):,} states."
    )
