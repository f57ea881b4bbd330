"""The contraction factor of a task over γ and λ, and what it promises about a linear estimate."""

from collections import defaultdict
from functools import cache
from typing import NamedTuple

import numpy as np

from rewardlab.arithmetic import show
from rewardlab.explorer.controls import Slider
from rewardlab.explorer.core import Explorer, explore
from rewardlab.explorer.drawing import Panel, axis, figure
from rewardlab.explorer.frames import Figure
from rewardlab.explorer.theme import BLUE, GREEN, GREY, INK, ORANGE, tint
from rewardlab.figures.shared.axes import ends
from rewardlab.figures.shared.quantities import discount_shape
from rewardlab.figures.shared.streets import draw_discs, mark_places, street_panel
from rewardlab.figures.shared.words import percent
from rewardlab.tasks.analysis import approximation
from rewardlab.tasks.analysis.approximation import Features
from rewardlab.tasks.analysis.long_run import stationary_distribution
from rewardlab.tasks.analysis.operators import LambdaOperator
from rewardlab.tasks.dynamics import Floats, Indices
from rewardlab.tasks.planning.evaluation import TOLERANCE, evaluate
from rewardlab.tasks.policies import Chain, Policy, uniform_policy
from rewardlab.tasks.task import Task
from rewardlab.worlds.layouts import StreetMap, layout_of
from rewardlab.worlds.small_taxi import taxi, taxi_policy

TRACES = [0, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 0.95, 0.99, 1]
GAMMAS = [0.5, 0.6, 0.7, 0.8, 0.9, 0.95, 0.99, 1]

MAX_DOTS = 200
"""Only this many states, the most visited, get a dot. More would hide one another."""

TALLEST_BAR = 10.4
"""A bound may be infinite, so its bar is cut off here. That leaves room above it for its number."""


def _task_and_policy(task: Task | None, policy: Policy | None) -> tuple[Task, Policy]:
    if task is not None:
        return task, uniform_policy(task.world) if policy is None else policy
    either_route = taxi_policy() | {("rank", "commuter"): {"shortcut": 0.5, "slow road": 0.5}}
    return taxi(), either_route if policy is None else policy


class Contraction(NamedTuple):
    """The λ-operator at one discount and one trace parameter.

    Attributes
    ----------
    factor : float
        s_D, the most that an update leaves of any error.
    constant_factor : float
        What s_D would be if every discount were the largest: γ(1 − λ) / (1 − γλ).
    bootstrap_weights : array of shape (states,)
        The weight of each state's estimate in the λ-return from the start.
    """

    factor: float
    constant_factor: float
    bootstrap_weights: Floats


def contraction_by_trace(task: Task, policy: Policy, gamma: float, state_weights: Floats) -> dict[float, Contraction]:
    """The contraction at each of `TRACES`, when the task's discounts are scaled so that the largest is `gamma`.

    Errors are measured with `state_weights`, which is the policy's stationary distribution.
    """
    scaled = task.replace(discount=gamma * discount_shape(task))
    found = {}
    for trace in TRACES:
        operator = LambdaOperator(scaled, policy, trace)
        constant_factor = gamma * (1 - trace) / (1 - gamma * trace) if gamma < 1 else 1
        bootstrap_weights = operator.transposed_times(task.world.start.copy())
        found[trace] = Contraction(operator.norm(state_weights), constant_factor, bootstrap_weights)
    return found


def _contraction_picture(task: Task, by_trace: dict[float, Contraction], trace: float) -> Figure:
    constant_factors = [found.constant_factor for found in by_trace.values()]
    factors = [found.factor for found in by_trace.values()]
    curves = Panel("Worst shrinkage of an error", x=axis("trace λ", 0, 1), y=axis("contraction factor", 0, 1.05))
    curves.line(by_trace.keys(), constant_factors, GREY, 2, "dash", name="a constant discount", legend=True)
    curves.line(by_trace.keys(), factors, BLUE, name="this task", legend=True)
    curves.dots([trace], [by_trace[trace].factor], BLUE, 14)

    streets = layout_of(task.world).streets
    if streets is None:
        return figure(curves, height=240)
    town = _bootstrap_panel(task, streets, by_trace[trace].bootstrap_weights)
    return figure(town, curves, height=200, widths=(1.5, 1), narrow=(190, 160))


def _bootstrap_panel(task: Task, streets: StreetMap, weights: Floats) -> Panel:
    by_place: dict[str, float] = defaultdict(float)
    for state, weight in zip(task.states, weights, strict=True):
        by_place[streets.place(state)] += weight
    panel = street_panel(streets, f"Where the {layout_of(task.world).start_name} borrows")
    draw_discs(panel, streets, by_place)
    mark_places(panel, streets, gap=15)
    return panel


def _contraction_sentence(found: Contraction, gamma: float, trace: float) -> str:
    share = percent(round(found.bootstrap_weights.sum(), 3))
    return (
        f"At γ = {show(gamma)} and λ = {show(trace)}, the start borrows {share} of its "
        f"target's weight from estimates, and an update leaves at most {show(found.factor, 3)} of any error."
    )


def _gamma_slider(task: Task, policy: Policy, state_weights: Floats) -> Slider:
    """It offers the task's own largest discount, and offers 1 only if the policy keeps meeting a lower discount."""
    largest = float(task.discount.max())
    gammas = {*GAMMAS, largest} - {0}
    meets_lower_discount = Chain(task.world, policy).expect(discount_shape(task) < 1) @ state_weights > 0
    if not meets_lower_discount:
        gammas.remove(1)
    return Slider(sorted(gammas), value=largest if 0 < largest < 1 else 0.9, label="Discount γ")


def contraction(task: Task | None = None, policy: Policy | None = None) -> Explorer:
    """The contraction factor s_D of a policy's λ-operator, over the discount γ and the trace parameter λ.

    The γ slider scales all the task's discounts, so that the largest is γ. If the world's layout has streets, they show
    where the λ-return from the start bootstraps.

    Parameters
    ----------
    task : Task, optional
        By default, the small taxi.
    policy : mapping, or array of shape (states,) or (states, actions), optional
        By default, the uniform policy. The default taxi takes the commuter by either route, equally often.

    Returns
    -------
    Explorer

    Examples
    --------
    >>> from rewardlab.worlds import alternation
    >>> contraction(alternation()).frame(gamma=0.5, trace=0).sentence.split(", ")[-1]
    'and an update leaves at most 0.500 of any error.'
    """
    task, policy = _task_and_policy(task, policy)
    state_weights = stationary_distribution(task.world, policy)

    @cache
    def by_trace(gamma: float) -> dict[float, Contraction]:
        return contraction_by_trace(task, policy, gamma, state_weights)

    def draw(gamma: float, trace: float) -> tuple[Figure, str]:
        found = by_trace(gamma)
        return _contraction_picture(task, found, trace), _contraction_sentence(found[trace], gamma, trace)

    gamma = _gamma_slider(task, policy, state_weights)
    return explore(draw, gamma=gamma, trace=Slider(TRACES, value=0.6, label="Trace λ"))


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
    """

    estimates: Floats
    factor: float
    best_error: float
    actual: float
    sharper_bound: float
    looser_bound: float


def fixed_point_fit(task: Task, policy: Policy, features: Features, trace: float) -> FixedPointFit:
    """The TD fixed point's error against its bounds. If the features fit the values exactly, every multiple is 1."""
    estimates = approximation.td_fixed_point(task, policy, features, trace=trace).values
    errors = approximation.error_bound(task, policy, features, trace=trace)
    fits_exactly = errors.best <= TOLERANCE * abs(estimates).max()
    if fits_exactly:
        return FixedPointFit(estimates, errors.contraction, errors.best, 1, 1, 1)
    multiples = [error / errors.best for error in (errors.actual, errors.sharper, errors.bound)]
    return FixedPointFit(estimates, errors.contraction, errors.best, *multiples)


def _most_visited(task: Task, policy: Policy) -> Indices:
    state_weights = stationary_distribution(task.world, policy)
    count = min(int(np.count_nonzero(state_weights)), MAX_DOTS)
    return np.argsort(-state_weights, kind="stable")[:count]


def _fit_panel(names: list[str], values: Floats, estimates: Floats) -> Panel:
    limits = ends(values, 0.2)
    hover = []
    for name, value, estimate in zip(names, values, estimates, strict=True):
        hover.append(f"{name}: {show(estimate, 2)} for {show(value, 2)}")
    panel = Panel("One dot a state", x=axis("true value", *limits), y=axis("estimate", *limits), square=True)
    panel.line(limits, limits, GREY, 1, "dot")
    panel.dots(values, estimates, tint(BLUE, 0.8), 12, hover=hover)
    return panel


def _multiples_panel(found: FixedPointFit) -> Panel:
    multiples = {
        "best": 1,
        "actual": found.actual,
        "sharper\nbound": found.sharper_bound,
        "looser\nbound": found.looser_bound,
    }
    heights = [min(multiple, TALLEST_BAR) for multiple in multiples.values()]
    panel = Panel("Error, as a multiple of the best", x=axis(showgrid=False), y=axis("", 0, 11.5))
    panel.bars(multiples.keys(), heights, [GREEN, BLUE, tint(ORANGE, 0.5), ORANGE], name="multiple")
    for bar, multiple in enumerate(multiples.values()):
        panel.label((bar, heights[bar]), show(multiple, 2) if multiple < np.inf else "∞", INK, "above", gap=1)
    return panel


def _error_sentence(found: FixedPointFit, trace: float) -> str:
    promise = f"at most {show(found.sharper_bound, 2)} times" if found.sharper_bound < np.inf else "nothing"
    return (
        f"At λ = {show(trace)} the factor is {show(found.factor, 3)}, and the theorem promises {promise}. "
        f"The fixed point's error is {show(found.actual, 2)} times the best, which is {show(found.best_error, 2)}."
    )


def _features_from_layout(task: Task) -> Features:
    """A constant, and how far to the right each state is drawn."""
    streets = layout_of(task.world).streets
    if streets is None:
        raise ValueError("With your own task, also give features: one row a state, or a function of the state.")
    return [[1, streets.position(state)[0]] for state in task.states]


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
        If the world's layout has streets, the default is a constant and how far to the right the state is drawn.

    Returns
    -------
    Explorer

    Raises
    ------
    ValueError
        If there are no features, and no streets to take them from.

    Examples
    --------
    >>> error_bound().frame(trace=1).sentence.split(". ")[0]
    'At λ = 1 the factor is 0.000, and the theorem promises at most 1.00 times'
    """
    task, policy = _task_and_policy(task, policy)
    if features is None:
        features = _features_from_layout(task)
    values = evaluate(task, policy).values
    shown = _most_visited(task, policy)
    names = [layout_of(task.world).place(task.states[index]) for index in shown]

    def draw(trace: float) -> tuple[Figure, str]:
        found = fixed_point_fit(task, policy, features, trace)
        panels = _fit_panel(names, values[shown], found.estimates[shown]), _multiples_panel(found)
        return figure(*panels, height=220, narrow=(200, 160)), _error_sentence(found, trace)

    return explore(draw, trace=Slider(TRACES, value=0.9, label="Trace λ"))
