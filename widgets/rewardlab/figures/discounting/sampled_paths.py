"""Sampled runs of off-policy TD and of emphatic TD, beside the path of their expected updates."""

from functools import cache
from typing import NamedTuple

import numpy as np

from rewardlab.arithmetic import show
from rewardlab.explorer.controls import Choice, Slider
from rewardlab.explorer.core import Explorer, explore
from rewardlab.explorer.drawing import Panel, axis, figure
from rewardlab.explorer.frames import Figure
from rewardlab.explorer.theme import BLUE, GREEN, INK, ORANGE, tint
from rewardlab.figures.discounting.diverging import (
    before_overflow,
    weight_text,
)
from rewardlab.figures.shared.axes import ends
from rewardlab.figures.shared.quantities import require_at_least_one
from rewardlab.progress import counting
from rewardlab.tasks.analysis.approximation import SINGULAR, FixedPoint, Prediction, td_fixed_point
from rewardlab.tasks.dynamics import Floats
from rewardlab.tasks.learning.prediction import td
from rewardlab.worlds.chains import theta_to_two_theta

STEP_SIZES = [0.001, 0.002, 0.005, 0.01, 0.02, 0.05, 0.1, 0.2]

USUAL_WEIGHTS = (-0.5, 2.5)
"""The axis always holds these weights, and grows only if a run needs it."""


def sampled_paths(problem: Prediction | None = None, steps: int = 300, runs: int = 6) -> Explorer:
    """Show the first weight in sampled runs of TD(0) or emphatic TD(0), beside its expected path.

    Every weight starts at 1. The runs are those of `rl.td`, with the seeds 0, 1, 2, and so on. The expected path
    follows w ← w + α (b − A w), where A and b are those of `rl.td_fixed_point`. The axis grows to hold the runs.
    Runs that would overflow are followed for fewer steps.

    Parameters
    ----------
    problem : Prediction, optional
        By default, `rl.worlds.theta_to_two_theta()`.
    steps : int, default 300
        The length of each run.
    runs : int, default 6
        How many runs to sample.

    Returns
    -------
    Explorer
        With the controls `emphatic` and `step_size`.

    Raises
    ------
    ValueError
        If `steps` or `runs` is below 1.

    Examples
    --------
    >>> print(sampled_paths(steps=100).frame().sentence)  # doctest: +NORMALIZE_WHITESPACE
    After 100 steps of TD with α = 0.01, expected updates take w to about 1.22, and the 6 runs end between 1.2 and 1.39.
    On the way, they range from 0.97 to 1.39.
    """
    problem = problem or theta_to_two_theta()
    require_at_least_one(steps, "steps")
    require_at_least_one(runs, "runs")

    @cache
    def learner(emphatic: bool) -> Learner:
        return find_learner(problem, emphatic)

    def draw(emphatic: bool, step_size: float) -> tuple[Figure, str]:
        found = before_overflow(lambda count: find_sampled_paths(learner(emphatic), step_size, count, runs), steps)
        return _draw_sampled_paths(found), _describe_sampled_paths(found)

    return explore(
        draw,
        emphatic=Choice({"TD": False, "emphatic TD": True}, label="Method"),
        step_size=Slider(STEP_SIZES, value=0.01, label="Step size α"),
    )


class Learner(NamedTuple):
    """TD or `emphatic` TD on a `problem`, and the `system` of its expected update.

    Its `fixed_point` is the first weight in the solution of Aw = b, or None unless there is exactly one solution.
    """

    problem: Prediction
    emphatic: bool
    system: FixedPoint
    fixed_point: float | None


def find_learner(problem: Prediction, emphatic: bool) -> Learner:
    """All that does not depend on the step size."""
    system = td_fixed_point(*problem, weighting="emphasis" if emphatic else "stationary")
    has_one_solution = np.linalg.cond(system.A) < 1 / SINGULAR
    fixed_point = float(system.weights[0]) if has_one_solution else None
    return Learner(problem._replace(features=system.features), emphatic, system, fixed_point)


class SampledPaths(NamedTuple):
    """The first feature's weight, in expectation and in some sampled runs.

    Attributes
    ----------
    emphatic : bool
        Whether the method is emphatic TD.
    step_size : float
        The step size α.
    expected : array of shape (steps + 1,)
        The weight after 0, 1, 2, … expected updates.
    recorded_steps : array of shape (points,)
        The numbers of steps after which the runs were recorded.
    sampled : array of shape (runs, points)
        The weight at those times, in each run.
    fixed_point : float or None
        The weight in the solution of Aw = b, if there is exactly one solution.
    name : str
        What the weight is called: w if it is the only one, and otherwise w₁.
    """

    emphatic: bool
    step_size: float
    expected: Floats
    recorded_steps: Floats
    sampled: Floats
    fixed_point: float | None
    name: str


def find_sampled_paths(learner: Learner, step_size: float, steps: int, runs: int) -> SampledPaths:
    """The expected path and some sampled `runs`, all from weights of 1."""
    problem, emphatic, system, fixed_point = learner
    start = np.ones(len(system.b))
    expected = system.path(start, step_size, steps)

    sampled = []
    for seed in counting(range(runs), "runs"):
        run = td(*problem, emphatic=emphatic, step_size=step_size, steps=steps, start=start, seed=seed)
        sampled.append(run.path[:, 0])

    name = "w" if len(start) == 1 else "w₁"
    return SampledPaths(emphatic, step_size, expected[:, 0], run.steps, np.array(sampled), fixed_point, name)


def _draw_sampled_paths(found: SampledPaths) -> Figure:
    steps = len(found.expected) - 1
    heights = [*USUAL_WEIGHTS, found.sampled.min(), found.sampled.max(), found.expected.min(), found.expected.max()]
    if found.fixed_point is not None:
        heights.append(found.fixed_point)
    panel = Panel(
        x=axis("steps", 0, 1.04 * steps), y=axis(f"weight {found.name}", *ends(heights, 0.04), exponentformat="SI")
    )
    if found.fixed_point is not None:
        name = f"the fixed point, {found.name} = {weight_text(found.fixed_point)}"
        panel.line([0, steps], [found.fixed_point] * 2, tint(GREEN, 0.35), 7, name=name, legend=True)

    colour = tint(BLUE if found.emphatic else ORANGE, 0.7)
    for number, path in enumerate(found.sampled, start=1):
        panel.line(found.recorded_steps, [float(f"{weight:.4g}") for weight in path], colour, 1.3, name=f"run {number}")
    panel.key(f"a sampled run of {_method(found)}", "line", colour)
    expected = found.expected[found.recorded_steps.astype(int)]
    panel.line(found.recorded_steps, expected, INK, 2.5, "dash", name="expected updates", legend=True)
    return figure(panel, height=220)


def _method(found: SampledPaths) -> str:
    return "emphatic TD" if found.emphatic else "TD"


def _describe_sampled_paths(found: SampledPaths) -> str:
    runs = len(found.sampled)
    lowest_end = weight_text(found.sampled[:, -1].min())
    highest_end = weight_text(found.sampled[:, -1].max())
    where = f"at about {lowest_end}" if lowest_end == highest_end else f"between {lowest_end} and {highest_end}"
    ending = f"the run ends {where}" if runs == 1 else f"the {runs} runs end {where}"
    ranging = "it ranges" if runs == 1 else "they range"
    return (
        f"After {len(found.expected) - 1:,} steps of {_method(found)} with α = {show(found.step_size)}, "
        f"expected updates take {found.name} to about {weight_text(found.expected[-1])}, and {ending}. "
        f"On the way, {ranging} from {weight_text(found.sampled.min())} to {weight_text(found.sampled.max())}."
    )
