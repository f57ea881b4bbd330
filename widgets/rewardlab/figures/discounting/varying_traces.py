"""Two states, a trace for entering each, and the errors that one update pushes outside the unit ring."""

import numpy as np

from rewardlab.arithmetic import show
from rewardlab.explorer.controls import Choice, Slider
from rewardlab.explorer.core import Explorer, explore
from rewardlab.explorer.drawing import Panel, axis, figure
from rewardlab.explorer.frames import Figure
from rewardlab.explorer.theme import BLUE, GREY, ORANGE
from rewardlab.tasks.analysis.approximation import Prediction, feature_matrix
from rewardlab.tasks.analysis.operators import LambdaOperator
from rewardlab.worlds.chains import two_states

ROUNDS = 12


def varying_traces(problem: Prediction | None = None) -> Explorer:
    """For any prediction problem with two states and one feature."""
    task, policy, features, behaviour = problem or two_states()
    x = feature_matrix(task.world, features)
    if x.shape != (2, 1):
        raise ValueError(f"This figure needs two states and one feature, not {x.shape[0]:,} and {x.shape[1]}.")
    angles = np.linspace(0, 2 * np.pi, 73)
    one, two = (f"state {state}" for state in task.states)

    def draw(first: float, second: float, weighting: str) -> tuple[Figure, str]:
        operator = LambdaOperator(task, policy, np.array([first, second])[task.world.next_state])
        d = operator.weights(weighting, policy if behaviour is None else behaviour)
        s, d = operator.norm(d), d / d.sum()
        ring = np.array([np.cos(angles), np.sin(angles)]) / np.sqrt(d)[:, None]
        colour = ORANGE if s > 1 else BLUE

        plane = Panel(
            "Errors of size 1, updated",
            x=axis(f"error in {one}", -2.6, 2.6),
            y=axis(f"error in {two}", -2, 2),
            square=True,
        )
        plane.area(ring.T.round(3), GREY, 0.12)
        plane.path(ring.T.round(3), GREY, 1.5)
        plane.path(operator.times(ring).T.round(3), colour, 5)

        growth = (x.T * d @ operator.times(x) / (x.T * d @ x)).item()  # of the one weight, under ΠT
        weights = growth ** np.arange(ROUNDS + 1)
        path = Panel("The learner's error", x=axis("updates", 0, ROUNDS), y=axis("relative to the start", 0, 3))
        path.line(range(ROUNDS + 1), weights, ORANGE if growth > 1 else BLUE, name="error")
        where = "leave the ring" if s > 1 else "stay inside the ring"
        sentence = (
            f"With traces {show(first)} and {show(second)}, and states weighted by "
            f"{'time' if weighting == 'stationary' else 'emphasis'}, the factor is {show(s, 3)}: errors {where}. "
            f"Each update multiplies the learner's error by {show(growth, 3)}."
        )
        return figure(plane, path, height=220, narrow=(210, 130)), sentence

    return explore(
        draw,
        first=Slider(0, 1, step=0.1, value=0.5, label=f"λ into {one}"),
        second=Slider(0, 1, step=0.1, value=0.5, label=f"λ into {two}"),
        weighting=Choice({"time in each state": "stationary", "emphasis": "emphasis"}, label="Weights"),
    )
