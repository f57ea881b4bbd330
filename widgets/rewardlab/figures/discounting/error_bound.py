"""The TD fixed point's estimates, and its error beside the bounds that the contraction factor gives."""

from typing import NamedTuple

import numpy as np

from rewardlab.arithmetic import show
from rewardlab.explorer.controls import Slider
from rewardlab.explorer.core import Explorer, explore
from rewardlab.explorer.drawing import Panel, axis, figure
from rewardlab.explorer.frames import Figure
from rewardlab.explorer.theme import BLUE, GREY, INK, ORANGE, tint
from rewardlab.figures.discounting.contraction import FACTOR, TRACES, task_and_policy
from rewardlab.figures.shared.axes import ends
from rewardlab.progress import shows_progress
from rewardlab.tasks.analysis import approximation
from rewardlab.tasks.analysis.approximation import Features, Prediction, feature_matrix
from rewardlab.tasks.analysis.operators import LambdaOperator
from rewardlab.tasks.dynamics import Floats, Indices
from rewardlab.tasks.planning.evaluation import TOLERANCE, evaluate
from rewardlab.tasks.policies import Policy
from rewardlab.tasks.task import Task
from rewardlab.worlds.layouts import layout_of

MAX_DOTS = 200
"""Only this many states, the most visited, get a dot. More would hide one another."""

TALLEST_BAR = 10.4
"""A bound may be huge, so its bar is cut off here. That leaves room above it for its number."""


class FixedPointFit(NamedTuple):
    """How good the TD fixed point is at one trace parameter.

    Attributes
    ----------
    estimates : array of shape (states,)
        The fixed point's values.
    factor : float
        The contraction factor s_D.
    best_error : float
        The least weighted error that the features allow.
    actual, sharper_bound, looser_bound : float
        The fixed point's error and its two bounds, each as a multiple of `best_error`.
    fits_exactly : bool
        Whether the features can give the true values, so that `best_error` is only rounding.
    """

    estimates: Floats
    factor: float
    best_error: float
    actual: float
    sharper_bound: float
    looser_bound: float
    fits_exactly: bool


def fixed_point_fit(problem: Prediction, trace: float, state_weights: Floats) -> FixedPointFit:
    """The TD fixed point's error against its bounds. If the features fit the values exactly, every multiple is 1.

    Errors are measured with `state_weights`, which is the policy's stationary distribution.
    """
    estimates = approximation.td_fixed_point(*problem, trace=trace, weighting=state_weights).values
    errors = approximation.error_bound(*problem, trace=trace, weighting=state_weights)
    fits_exactly = errors.best <= TOLERANCE * abs(estimates).max()
    if fits_exactly:
        return FixedPointFit(estimates, errors.contraction, errors.best, 1, 1, 1, fits_exactly=True)
    actual, sharper, looser = (error / errors.best for error in (errors.actual, errors.sharper, errors.bound))
    return FixedPointFit(estimates, errors.contraction, errors.best, actual, sharper, looser, fits_exactly=False)


def _most_visited(state_weights: Floats) -> Indices:
    count = min(int(np.count_nonzero(state_weights)), MAX_DOTS)
    return np.argsort(-state_weights, kind="stable")[:count]


class Dots(NamedTuple):
    """The states that get a dot: their `names`, their true `values`, and the `texts` of those values."""

    names: list[str]
    values: Floats
    texts: list[str]


def _fit_panel(dots: Dots, estimates: Floats) -> Panel:
    """The axes hold still, unless an estimate would be off them."""
    names, values, texts = dots
    usual_low, usual_high = ends(values, 0.2)
    low, high = ends([*values, *estimates], 0.05)
    limits = (min(low, usual_low), max(high, usual_high))
    hover = []
    for name, text, estimate in zip(names, texts, estimates, strict=True):
        hover.append(f"{name}: estimate {show(estimate, 2)}, true value {text}")
    panel = Panel("The TD fixed point", x=axis("true value", *limits), y=axis("estimate", *limits), square=True)
    panel.line(limits, limits, GREY, 1.5, "dot")
    name = "a state" if len(names) < MAX_DOTS else f"one of the {MAX_DOTS} most visited states"
    panel.dots(values, estimates, tint(BLUE, 0.8), 11, name=name, hover=hover, legend=True)
    panel.key("estimate = true value", "dot", GREY)
    return panel


def _multiples_panel(found: FixedPointFit) -> Panel:
    multiples = {
        "best\nfit": 1,
        "TD fixed\npoint": found.actual,
        "sharper\nbound": found.sharper_bound,
        "looser\nbound": found.looser_bound,
    }
    panel = Panel(
        "Its error, and the bounds",
        x=axis("", -0.5, 3.5, showgrid=False, tickangle=0, type="category"),
        y=axis("error ÷ best fit's error", 0, 12, showgrid=False),
    )
    heights = []
    hover = []
    for bar, (name, multiple) in enumerate(multiples.items()):
        height, words = _bar(multiple, found.fits_exactly)
        heights.append(height)
        hover.append(f"{name}: {words}".replace("\n", " "))
        panel.label((bar, height), words, INK, "above", 12, gap=1)
    panel.bars(multiples.keys(), heights, [GREY, BLUE, ORANGE, ORANGE], name="error ÷ best fit's error", hover=hover)

    if found.looser_bound < np.inf and not found.fits_exactly:
        panel.key("bounds from " + FACTOR + f" = {show(found.factor, 3)}", "area", ORANGE)
    if TALLEST_BAR in heights:
        panel.key("the bar is cut short", text_sample="↑")
    return panel


def _bar(multiple: float, fits_exactly: bool) -> tuple[float, str]:
    """A bar's height, and the words on top of it."""
    if fits_exactly:
        return 0, "no\nerror"
    if multiple == np.inf:
        return 0, "no\nbound"
    if multiple > TALLEST_BAR:
        return TALLEST_BAR, f"↑ {show(multiple, 1 if multiple < 100 else 0)}"
    return multiple, show(multiple, 2)


def _error_sentence(found: FixedPointFit, trace: float) -> str:
    if found.fits_exactly:
        return f"The features can represent the true values, so at λ = {show(trace)} the TD fixed point has no error."
    if found.sharper_bound < np.inf:
        promise = f"so the sharper bound on this ratio is {show(found.sharper_bound, 2)}"
    else:
        promise = "so there is no bound"
    return (
        f"At λ = {show(trace)}, the TD fixed point's error is {show(found.actual, 2)} times the best fit's error of "
        f"{show(found.best_error, 2)}. The contraction factor is {show(found.factor, 3)}, {promise}."
    )


def _features_from_layout(task: Task) -> Features:
    """A constant, and how far to the right each state is drawn."""
    streets = layout_of(task.world).streets
    if streets is None:
        raise ValueError("With your own task, also give features: one row a state, or a function of the state.")
    return [[1, streets.position(state)[0]] for state in task.states]


@shows_progress("Finding the long run")
def error_bound(task: Task | None = None, policy: Policy | None = None, features: Features | None = None) -> Explorer:
    """The TD fixed point's estimates against the true values, and its error against the bounds, over λ.

    With the contraction factor s, the error is at most 1/√(1 − s²) times the least that the features allow. The looser
    bound is 1/(1 − s) times.

    Parameters
    ----------
    task : Task, optional
        By default, the small taxi.
    policy : mapping, or array of shape (states,) or (states, actions), optional
        By default, the uniform policy. The default taxi takes the commuter by either route, equally often.
    features : array of shape (states, features), or function of a state, optional
        If the MDP's layout has streets, the default is a constant and how far to the right the state is drawn.

    Returns
    -------
    Explorer
        With the control `trace`.

    Raises
    ------
    ValueError
        If there are no features, and no streets to take them from.

    Examples
    --------
    >>> error_bound().frame(trace=1).sentence.split(". ")[1]
    'The contraction factor is 0.000, so the sharper bound on this ratio is 1.00.'
    """
    task, policy = task_and_policy(task, policy)
    if features is None:
        features = _features_from_layout(task)
    values = evaluate(task, policy).values
    problem = Prediction(task, policy, feature_matrix(task.world, features))
    state_weights = LambdaOperator(task, policy).weights("stationary", policy)
    shown = _most_visited(state_weights)
    names = [layout_of(task.world).place(task.states[index]) for index in shown]
    dots = Dots(names, values[shown], [show(value, 2) for value in values[shown]])

    def draw(trace: float) -> tuple[Figure, str]:
        found = fixed_point_fit(problem, trace, state_weights)
        panels = _fit_panel(dots, found.estimates[shown]), _multiples_panel(found)
        return figure(*panels, height=220, narrow=(200, 160)), _error_sentence(found, trace)

    return explore(draw, trace=Slider(TRACES, value=0.9, label="Trace parameter λ"))
