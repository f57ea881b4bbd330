"""Two states, a trace parameter for entering each, and the errors that one update pushes outside the unit ring."""

from typing import NamedTuple

import numpy as np

from rewardlab.arithmetic import show
from rewardlab.explorer.controls import Choice, Slider
from rewardlab.explorer.core import Explorer, explore
from rewardlab.explorer.drawing import Panel, axis, figure
from rewardlab.explorer.frames import Figure
from rewardlab.explorer.theme import BLUE, GREY, ORANGE
from rewardlab.rounding import ROUNDING
from rewardlab.tasks.analysis.approximation import Prediction, feature_matrix
from rewardlab.tasks.analysis.operators import LambdaOperator
from rewardlab.tasks.dynamics import Floats
from rewardlab.tasks.task import Task
from rewardlab.worlds.chains import two_states

UPDATES = 12
"""How many updates of the learner's error are drawn."""

ANGLES = np.linspace(0, 2 * np.pi, 73)
"""The ring has a point at every 5 degrees."""


def varying_traces(problem: Prediction | None = None) -> Explorer:
    """Give each of two states its own trace parameter λ, and see whether TD(λ) still contracts.

    One expected update turns an error e in the two states' values into P^λ e. The ring holds the errors of size 1, in
    the norm with the state weights D. The contraction factor ‖P^λ‖ is the size of the largest after the update. A
    learner with the one feature x projects each update back onto x, so its error is multiplied by xᵀD P^λ x / xᵀD x.

    Parameters
    ----------
    problem : Prediction, optional
        A prediction problem with two states and one feature. By default, `rl.worlds.two_states()`.

    Returns
    -------
    Explorer
        With the controls `first` and `second`, which are the two values of λ, and `weighting`.

    Raises
    ------
    ValueError
        If the problem does not have two states and one feature.

    Examples
    --------
    >>> print(varying_traces().frame(first=0.9, second=0).sentence)  # doctest: +NORMALIZE_WHITESPACE
    With traces 0.9 and 0, and states weighted by time, the factor is 1.269: errors leave the ring.
    Each update multiplies the learner's error by 1.125.
    """
    problem = problem or two_states()
    states, features = feature_matrix(problem.task.world, problem.features).shape
    if (states, features) != (2, 1):
        raise ValueError(f"This figure needs two states and one feature, not {states:,} and {features}.")
    first_state, second_state = problem.task.states

    def draw(first: float, second: float, weighting: str) -> tuple[Figure, str]:
        found = find_contraction(problem, (first, second), weighting)
        return _draw(problem.task, found), _describe(found)

    return explore(
        draw,
        first=Slider(0, 1, step=0.1, value=0.5, label=f"λ into state {first_state}"),
        second=Slider(0, 1, step=0.1, value=0.5, label=f"λ into state {second_state}"),
        weighting=Choice({"time in each state": "stationary", "emphasis": "emphasis"}, label="Weights"),
    )


class Contraction(NamedTuple):
    """What one expected TD(λ) update does to errors.

    Attributes
    ----------
    traces : pair of float
        The trace parameter λ for entering each state.
    weighting : str
        "stationary" or "emphasis".
    errors : array of shape (points, 2)
        A ring of errors that have size 1 in the weighted norm.
    updated_errors : array of shape (points, 2)
        The same errors after the update.
    factor : float
        The contraction factor ‖P^λ‖.
    growth : float
        What the update and the projection together multiply the learner's error by.
    """

    traces: tuple[float, float]
    weighting: str
    errors: Floats
    updated_errors: Floats
    factor: float
    growth: float


def find_contraction(problem: Prediction, traces: tuple[float, float], weighting: str) -> Contraction:
    """The effect of one update, with one trace parameter for entering each state."""
    task, policy, features, behaviour = problem
    operator = LambdaOperator(task, policy, np.array(traces)[task.world.next_state])
    state_weights = operator.weights(weighting, policy if behaviour is None else behaviour)
    d = state_weights / state_weights.sum()

    circle = np.column_stack([np.cos(ANGLES), np.sin(ANGLES)])
    errors = circle / np.sqrt(d)
    updated_errors = operator.times(errors.T).T

    x = feature_matrix(task.world, features)[:, 0]
    growth = float((x * d) @ operator.times(x) / ((x * d) @ x))
    return Contraction(traces, weighting, errors, updated_errors, operator.norm(state_weights), growth)


def _expands(factor: float) -> bool:
    """Whether a factor is above 1 by more than rounding."""
    return factor > 1 + ROUNDING


def _draw(task: Task, found: Contraction) -> Figure:
    first_state, second_state = task.states
    ring = Panel(
        "Errors of size 1, updated",
        x=axis(f"error in state {first_state}", -2.6, 2.6),
        y=axis(f"error in state {second_state}", -2, 2),
        square=True,
    )
    ring.area(found.errors.round(3), GREY, 0.12)
    ring.path(found.errors.round(3), GREY, 1.5)
    ring.path(found.updated_errors.round(3), ORANGE if _expands(found.factor) else BLUE, 5)

    updates = np.arange(UPDATES + 1)
    learner = Panel("The learner's error", x=axis("updates", 0, UPDATES), y=axis("relative to the start", 0, 3))
    learner.line(updates, found.growth**updates, ORANGE if _expands(found.growth) else BLUE, name="error")
    return figure(ring, learner, height=220, narrow=(210, 130))


def _describe(found: Contraction) -> str:
    first, second = found.traces
    weighted_by = "time" if found.weighting == "stationary" else "emphasis"
    outcome = "leave the ring" if _expands(found.factor) else "stay inside the ring"
    return (
        f"With traces {show(first)} and {show(second)}, and states weighted by {weighted_by}, "
        f"the factor is {show(found.factor, 3)}: errors {outcome}. "
        f"Each update multiplies the learner's error by {show(found.growth, 3)}."
    )
