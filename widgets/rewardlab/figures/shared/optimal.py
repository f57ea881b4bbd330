"""All of a task's optimal actions, so that a figure can show a tie as a tie."""

import numpy as np

from rewardlab.figures.shared.value_maps import Arrows
from rewardlab.rounding import cancelled
from rewardlab.tasks.dynamics import Action, Flags, Floats, State
from rewardlab.tasks.planning.textbook import action_values
from rewardlab.tasks.task import Task

SMALLEST_MISTAKE = 1e-7
"""An action is a mistake if it loses more than this share of its state's value. It is 100 times a solver's error."""


def is_optimal(task: Task, values: Floats) -> Flags:
    """Whether q(s, a) = v(s), for each state and action, when `values` are the optimal values.

    It is False where the action is unavailable, or where the state or the action has no value.

    >>> import rewardlab as rl
    >>> task = rl.worlds.one_choice({"pass": [0], "gamble": [-0.1, -0.2, 0.3], "lose": [-1]}, discount=0.5)
    >>> is_optimal(task, rl.solve(task).values).tolist()
    [[True, True, False]]
    """
    q = action_values(task, values)
    # Where rewards cancel, the value may be 0, and the rounding error depends on the sizes of the terms.
    sizes = action_values(task.replace(reward=abs(task.reward)), abs(values))
    loss = cancelled(values[:, None] - q, sizes)
    return np.asarray(loss <= SMALLEST_MISTAKE * abs(values[:, None]))


def optimal_actions(task: Task, values: Floats) -> dict[State, list[Action]]:
    """Each state's optimal actions, when `values` are the optimal values. A state with no value has none."""
    actions: dict[State, list[Action]] = {state: [] for state in task.states}
    for s, a in np.argwhere(is_optimal(task, values)).tolist():
        actions[task.states[s]].append(task.world.actions[a])
    return actions


def optimal_arrows(actions: dict[State, list[Action]]) -> Arrows:
    """An arrow for each of the optimal `actions`."""
    rules = {state: dict.fromkeys(tied, 1) for state, tied in actions.items() if tied}
    return Arrows("optimal action", rules, are_ties=True)
