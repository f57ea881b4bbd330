"""The weights of expected off-policy TD, as the weighting of the states moves towards the emphasis."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from rewardlab.arithmetic import Number, as_float, as_floats, listed
from rewardlab.explorer.controls import Slider
from rewardlab.explorer.core import Explorer, explore
from rewardlab.explorer.drawing import Panel, axis, figure
from rewardlab.explorer.frames import Figure
from rewardlab.explorer.theme import GREY, HUES, tint
from rewardlab.figures.discounting.diverging import (
    before_overflow,
    weight_text,
)
from rewardlab.figures.discounting.state_shares import share_text, shares_panel
from rewardlab.figures.shared.axes import apart
from rewardlab.figures.shared.quantities import require_at_least_one, ties_for_largest
from rewardlab.progress import shows_progress
from rewardlab.tasks.analysis.approximation import SINGULAR, Prediction, feature_matrix, td_fixed_point
from rewardlab.tasks.dynamics import Floats
from rewardlab.tasks.planning.evaluation import TOLERANCE
from rewardlab.worlds.chains import baird
from rewardlab.worlds.layouts import layout_of

BAIRD_START = (1, 1, 1, 1, 1, 1, 10, 1)
"""The weights from which Sutton and Barto (2018) start Baird's star."""

SHIFTS = [0, 0.002, 0.005, 0.01, 0.015, 0.02, 0.03, 0.05, 0.1, 0.2, 0.5, 1]
"""The shares of emphasis in the weighting. Most are small, since a little is enough to make Baird's star stable."""

MAX_LINES = 20
"""The most features whose weights are drawn. More lines could not be told apart."""

PATH_POINTS = 151
"""How many points of an expected path are drawn, which keeps a recording small."""

LABEL_GAP = 0.16
"""The height of a label, when the axis runs from −1 to 1."""

THINNEST_BAND = 0.01
"""A band that takes a smaller share of the axis could not be seen."""

SUBSCRIPTS = str.maketrans("0123456789", "₀₁₂₃₄₅₆₇₈₉")


@shows_progress("Weighting the states")
def weight_paths(
    problem: Prediction | None = None, start: ArrayLike | None = None, step_size: Number = 0.01, steps: int = 3000
) -> Explorer:
    """Run expected TD(0), as the weighting of the states slides from the behaviour's to the emphasis.

    Each update is w ← w + α (b − A w), where A and b are those of `rl.td_fixed_point`. The states have the weights
    (1 − c) d + c m, where d is the behaviour's stationary distribution, m is the emphasis, and c is the slider.
    The weights' axis grows to hold them. Weights that would overflow are followed for fewer updates.

    Parameters
    ----------
    problem : Prediction, optional
        By default, Baird's star.
    start : array of shape (features,), optional
        The first weights. By default they are all 1, except that Baird's star starts its seventh at 10.
    step_size : number, default 0.01
        The step size α.
    steps : int, default 3000
        How many updates to make.

    Returns
    -------
    Explorer
        With the control `shift`, which is c.

    Raises
    ------
    ValueError
        If `start` does not have one finite number for each feature, or `step_size` or `steps` is not positive.

    Examples
    --------
    >>> print(weight_paths(steps=1000).frame(shift=1).sentence)  # doctest: +NORMALIZE_WHITESPACE
    With 99.1% of the weighting on state 7, TD is stable.
    After 1,000 expected updates, the weight furthest from 0 is w₇ = 6.77.
    """
    if problem is None:
        problem = baird()
        if start is None:
            start = BAIRD_START
    alpha = as_float(step_size, "The step size")
    if not 0 < alpha < np.inf:
        raise ValueError(f"The step size is {step_size}, and must be positive and finite.")
    require_at_least_one(steps, "steps")

    features = feature_matrix(problem.task.world, problem.features)
    problem = problem._replace(features=features)
    weightings = find_weightings(problem)
    first_weights = _first_weights(start, features=features.shape[1])

    def draw(shift: float) -> tuple[Figure, str]:
        found = find_expected_path(problem, weightings, shift, first_weights, alpha, steps)
        return _draw_expected_path(problem, found), _describe_expected_path(problem, found)

    return explore(draw, shift=Slider(SHIFTS, label="Shift to emphasis", play=True))


def _first_weights(start: ArrayLike | None, features: int) -> Floats:
    if start is None:
        return np.ones(features)
    weights = as_floats(start, "A first weight")
    if weights.shape != (features,) or not np.isfinite(weights).all():
        raise ValueError(f"start is {start!r}, and must have one finite number for each of the {features} features.")
    return weights


class Weightings(NamedTuple):
    """The two weightings of the states that the slider moves between.

    Attributes
    ----------
    stationary : array of shape (states,)
        The behaviour's stationary distribution.
    emphasis : array of shape (states,)
        The emphasis, which need not sum to 1.
    """

    stationary: Floats
    emphasis: Floats


class ExpectedPath(NamedTuple):
    """Expected TD(0) under one weighting of the states.

    Attributes
    ----------
    state_shares : array of shape (states,)
        The weighting, scaled to sum to 1.
    most_emphasised : int
        The position of the state that has the most emphasis.
    weights : array of shape (steps + 1, features)
        The features' weights after 0, 1, 2, … updates.
    is_stable : bool
        Whether small enough steps keep the weights from diverging.
    overshoots : bool
        Whether they diverge all the same, because this step size is too large.
    """

    state_shares: Floats
    most_emphasised: int
    weights: Floats
    is_stable: bool
    overshoots: bool


def find_weightings(problem: Prediction) -> Weightings:
    """The weightings of ordinary TD(0) and of emphatic TD(0)."""
    return Weightings(
        stationary=td_fixed_point(*problem, weighting="stationary").state_weights,
        emphasis=td_fixed_point(*problem, weighting="emphasis").state_weights,
    )


def find_expected_path(
    problem: Prediction, weightings: Weightings, shift: float, start: Floats, step_size: float, steps: int
) -> ExpectedPath:
    """The expected updates, when the weighting has moved a share `shift` of the way to the emphasis."""
    state_weights = (1 - shift) * weightings.stationary + shift * weightings.emphasis
    system = td_fixed_point(*problem, weighting=state_weights)
    is_stable = system.stable
    return ExpectedPath(
        state_shares=state_weights / state_weights.sum(),
        most_emphasised=int(weightings.emphasis.argmax()),
        weights=before_overflow(lambda count: system.path(start, step_size, count), steps),
        is_stable=is_stable,
        overshoots=is_stable and abs(1 - step_size * np.linalg.eigvals(system.A)).max() > 1 + SINGULAR,
    )


class Line(NamedTuple):
    """The path of one weight, or of some neighbours that stay equal."""

    name: str
    path: Floats


def _lines(weights: Floats) -> list[Line]:
    """The weights' paths, beginning with the one that ends furthest from 0."""
    sizes = abs(weights).max(axis=1, keepdims=True)
    differs_from_the_last = (abs(np.diff(weights, axis=1)) > TOLERANCE * sizes).any(axis=0)
    lines = []
    for group in np.split(np.arange(weights.shape[1]), np.flatnonzero(differs_from_the_last) + 1):
        name = f"w{group[0] + 1}" if len(group) == 1 else f"w{group[0] + 1}…w{group[-1] + 1}"
        lines.append(Line(name.translate(SUBSCRIPTS), weights[:, group[0]]))
    return sorted(lines, key=lambda line: -abs(line.path[-1]))


def _draw_expected_path(problem: Prediction, found: ExpectedPath) -> Figure:
    states = shares_panel(problem, found.state_shares, found.most_emphasised)
    return figure(states, _weights_panel(found), height=250, widths=(1, 1.25), narrow=(240, 190))


def _weights_panel(found: ExpectedPath) -> Panel:
    """Each of the largest weights has a colour and a label. A band keeps the scale in view as the axis grows."""
    steps = len(found.weights) - 1
    drawn_steps = np.unique(np.linspace(0, steps, PATH_POINTS).astype(int))
    every_line = _lines(found.weights)
    lines = every_line[:MAX_LINES]
    first_size = float(abs(found.weights[0]).max())
    reach = 1.15 * max(abs(line.path).max() for line in lines) or 1

    panel = Panel(
        "The features' weights",
        x=axis("expected updates", 0, 1.35 * steps, tickvals=sorted({0, steps // 2, steps}), tickformat=",d"),
        y=axis("weight", -reach, reach, exponentformat="SI"),
    )
    if first_size > THINNEST_BAND * reach:
        panel.box((0, steps), (-first_size, first_size), GREY, 0.15)
        panel.key(f"within ±{weight_text(first_size)}, where they start", "area", tint(GREY, 0.25))
    for line in lines[len(HUES) :]:
        panel.line(drawn_steps, line.path[drawn_steps], GREY, 1, name=line.name)
        panel.key("other weights" if len(lines) == len(every_line) else "some of the other weights", "line", GREY)

    labelled = sorted(lines[: len(HUES)], key=lambda line: line.name)
    heights = _label_heights([line.path[-1] / reach for line in labelled]) * reach
    for line, colour, height in zip(labelled, HUES, heights, strict=False):
        panel.line(drawn_steps, line.path[drawn_steps], colour, 2, name=line.name)
        panel.label((steps, height), line.name, colour, "right", gap=3)
    return panel


def _label_heights(ends: list[float]) -> Floats:
    """Heights near `ends`, on an axis from −1 to 1, at which labels clear one another and stay on the axis."""
    heights = np.array(apart(ends, LABEL_GAP))
    below = heights.argsort().argsort()  # how many labels are below each
    above = len(ends) - 1 - below
    return np.asarray(heights.clip(-1 + (below + 0.5) * LABEL_GAP, 1 - (above + 0.5) * LABEL_GAP))


def _describe_expected_path(problem: Prediction, found: ExpectedPath) -> str:
    state = layout_of(problem.task.world).name(problem.task.states[found.most_emphasised])
    stability = "stable" if found.is_stable else "unstable"
    if found.overshoots:
        stability = "stable for small steps, but this step size is too large"
    lines = _lines(found.weights)
    count = np.count_nonzero(ties_for_largest([abs(line.path[-1]) for line in lines]))
    furthest = [f"{line.name} = {weight_text(line.path[-1])}" for line in lines[:count]]
    are_several = len(furthest) > 1 or "…" in lines[0].name
    subject = "the weights furthest from 0 are" if are_several else "the weight furthest from 0 is"
    return (
        f"With {share_text(found.state_shares[found.most_emphasised])} of the weighting on state {state}, "
        f"TD is {stability}. After {len(found.weights) - 1:,} expected updates, {subject} {listed(furthest)}."
    )
