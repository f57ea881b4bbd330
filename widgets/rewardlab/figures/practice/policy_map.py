"""The optimal policy of any task, as its discount changes."""

from functools import cache
from typing import NamedTuple

import numpy as np

from rewardlab.arithmetic import show
from rewardlab.explorer.controls import Slider
from rewardlab.explorer.core import Explorer, explore
from rewardlab.explorer.drawing import figure
from rewardlab.explorer.frames import Figure
from rewardlab.figures.shared.maps import value_picture
from rewardlab.figures.shared.quantities import discount_shape
from rewardlab.rounding import cancelled
from rewardlab.tasks.dynamics import Flags
from rewardlab.tasks.planning.evaluation import Solution
from rewardlab.tasks.planning.solver import solve
from rewardlab.tasks.planning.textbook import action_values
from rewardlab.tasks.policies import Policy, choice_probabilities
from rewardlab.tasks.task import Task
from rewardlab.worlds.grids import maze

PATIENT_GAMMA = 0.999
GAMMAS = [0.1, 0.3, 0.5, 0.6, 0.7, 0.8, 0.85, 0.9, 0.95, 0.99, PATIENT_GAMMA]

SMALLEST_MISTAKE = 1e-7
"""An action is a mistake if it loses more than this share of its state's value. It is 100 times a solver's error."""


def policy_map(task: Task | None = None) -> Explorer:
    """Show the optimal policy and its values, as the discount changes.

    The slider scales the task's discounts, so that the largest is γ. The sentence counts the states in which the action
    a that is optimal at γ = 0.999 has become a mistake, which means that q(s, a) < v(s) at the present γ.

    Parameters
    ----------
    task : Task, optional
        By default, a slippery maze with a goal behind a row of pits.

    Returns
    -------
    Explorer
        With the control `gamma`. It draws arrows and values on the world's map, or one bar a state if there is no map.

    Examples
    --------
    >>> policy_map().frame(gamma=0.5).sentence
    'At γ = 0.5 the start is worth −0.001. In 6 of the 20 states, the action that is best at γ = 0.999 is a mistake.'
    """
    task = task or maze("S....\n.....\n.xxx.\n..G..", {"G": 1, "x": -1}, slip=0.3)
    shape = discount_shape(task)

    @cache
    def solution_at(gamma: float) -> Solution:
        return solve(task.replace(discount=gamma * shape))

    patient_policy = solution_at(PATIENT_GAMMA).policy

    def draw(gamma: float) -> tuple[Figure, str]:
        discounted = task.replace(discount=gamma * shape)
        found = find_mistakes(discounted, solution_at(gamma), patient_policy)
        return _draw(discounted, found), _describe(gamma, found)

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
    q = action_values(task, values)[states, actions]

    # Where rewards cancel, the value may be 0, and the rounding error depends on the sizes of the terms.
    sizes = action_values(task.replace(reward=abs(task.reward)), abs(values))[states, actions]
    loss = cancelled(values - q, sizes)
    loses_value = loss > SMALLEST_MISTAKE * abs(values)
    risks_a_trap = np.isnan(q) & ~np.isnan(values)
    return Mistakes(optimal, is_mistake=loses_value | risks_a_trap)


def _draw(task: Task, found: Mistakes) -> Figure:
    """The values, with an arrow in each state from which the episode can go on."""
    values = found.optimal.values
    can_go_on = np.bincount(task.world.state, task.discount) > 0
    states = [task.states[s] for s in np.flatnonzero(can_go_on)]
    arrows = {state: found.optimal.policy[state] for state in states}
    panel = value_picture(task.world, values, (np.nanmin(values), np.nanmax(values)), arrows, places=2)
    return figure(panel, height=300, narrow=[280])


def _describe(gamma: float, found: Mistakes) -> str:
    return (
        f"At γ = {show(gamma)} the start is worth {show(found.optimal.start_value, 3)}. "
        f"In {found.is_mistake.sum()} of the {len(found.is_mistake):,} states, "
        f"the action that is best at γ = {PATIENT_GAMMA} is a mistake."
    )
