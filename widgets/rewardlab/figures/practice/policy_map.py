"""The best policy of any task, as its discount changes."""

from functools import cache

import numpy as np

from rewardlab.arithmetic import show
from rewardlab.explorer.controls import Slider
from rewardlab.explorer.core import Explorer, explore
from rewardlab.explorer.drawing import figure
from rewardlab.explorer.frames import Figure
from rewardlab.figures.shared.layout import discount_shape
from rewardlab.figures.shared.maps import value_picture
from rewardlab.tasks.planning.bellman import Bellman
from rewardlab.tasks.planning.evaluation import Solution
from rewardlab.tasks.planning.solver import solve
from rewardlab.tasks.policies import choice_probabilities
from rewardlab.tasks.task import Task
from rewardlab.worlds.grids import maze

GAMMAS = [0.1, 0.3, 0.5, 0.6, 0.7, 0.8, 0.85, 0.9, 0.95, 0.99, 0.999]


def policy_map(task: Task | None = None) -> Explorer:
    """Arrows and values on the world's map, if it has one.

    The slider scales the discounts, so that the largest is γ.
    """
    task = task or maze("S....\n.....\n.xxx.\n..G..", {"G": 1, "x": -1}, slip=0.3)
    shape, world = discount_shape(task), task.world
    live = np.bincount(world.state, shape) > 0

    @cache
    def best(gamma: float) -> Solution:
        return solve(task.replace(discount=gamma * shape))

    patient = np.flatnonzero(choice_probabilities(world, best(GAMMAS[-1]).policy))

    def draw(gamma: float) -> tuple[Figure, str]:
        found = best(gamma)
        moves = {state: action for (state, action), goes_on in zip(found.policy.items(), live, strict=True) if goes_on}
        panel = value_picture(world, found.values, (found.values.min(), found.values.max()), moves, places=2)
        loss = found.values - Bellman(task.replace(discount=gamma * shape)).choice_values(found.values)[patient]
        differ = int((loss > 1e-7 * abs(found.values)).sum())
        sentence = (
            f"At γ = {show(gamma)} the start is worth {show(found.start_value, 3)}. "
            f"In {differ} of the {len(live):,} states, "
            f"the action that is best at γ = {GAMMAS[-1]} is a mistake."
        )
        return figure(panel, height=300, narrow=[280]), sentence

    return explore(draw, gamma=Slider(GAMMAS, value=0.99, label="Discount γ"))
