"""The contraction factor of a task over γ and λ, and the states from which its start bootstraps."""

from fractions import Fraction
from functools import cache
from textwrap import fill
from typing import NamedTuple

import numpy as np
from markupsafe import Markup

from rewardlab.arithmetic import exact, show
from rewardlab.explorer.controls import Slider
from rewardlab.explorer.core import Explorer, explore
from rewardlab.explorer.drawing import Panel, axis, figure
from rewardlab.explorer.frames import Figure
from rewardlab.explorer.theme import BLUE, GREY, INK
from rewardlab.figures.shared.streets import street_panel
from rewardlab.progress import counting, shows_progress
from rewardlab.tasks.analysis.long_run import stationary_distribution
from rewardlab.tasks.analysis.operators import NORM_TOLERANCE, LambdaOperator
from rewardlab.tasks.chains import Chain
from rewardlab.tasks.dynamics import Floats
from rewardlab.tasks.policies import Policy, choice_probabilities, uniform_policy
from rewardlab.tasks.scaling import discount_shape, with_largest_discount
from rewardlab.tasks.task import Task
from rewardlab.worlds.layouts import StreetMap, layout_of
from rewardlab.worlds.small_taxi import taxi, taxi_policy

TRACES = [0, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 0.95, 0.99, 1]
GAMMAS = [0.5, 0.6, 0.7, 0.8, 0.9, 0.95, 0.99, 1]

WORK_AHEAD = 42_000
"""So that the slider for γ waits less, this many points divided by the task's size are found at the start. For 500
states that is half of each curve. The rest of a curve is found when the slider first comes to it."""

OVERHEAD = 250
"""However small the task is, a point costs as much as this many states. They are counted in its size."""

FACTOR = Markup("s<sub>D</sub>")
"""The symbol of the contraction factor, for labels and keys."""

LEAST_PRINTED = 0.005
"""A smaller bootstrap weight would round to 0.00, so its number is left to the tooltip."""

DISC_PIXELS = 44
"""The diameter of the disc for a bootstrap weight of 1."""

TITLE_LETTERS = 32
"""How many letters of a title fit on one line of a phone."""

OPPOSITE = {"above": "below", "below": "above", "left": "right", "right": "left"}


def task_and_policy(task: Task | None, policy: Policy | None) -> tuple[Task, Policy]:
    """The reader's task and policy, or else the small taxi that tosses a coin between its routes.

    The policy comes as a table, which is quicker than a mapping to read for each of many operators.
    """
    if task is None:
        task = taxi()
        if policy is None:
            policy = taxi_policy() | {("rank", "commuter"): {"shortcut": 0.5, "slow road": 0.5}}
    world = task.world
    probabilities = choice_probabilities(world, uniform_policy(world) if policy is None else policy)
    return task, world.as_table(probabilities, unavailable=0)


class Contraction(NamedTuple):
    """The λ-operator at one discount and one trace parameter.

    Attributes
    ----------
    factor : float
        s_D, the most that an update can multiply the size of an error by.
    constant_factor : float
        What s_D would be if every discount were the largest: γ(1 − λ) / (1 − γλ).
    bootstrap_weights : array of shape (states,)
        The weight of each state's estimate in the λ-return from the start.
    """

    factor: float
    constant_factor: float
    bootstrap_weights: Floats


class Contractions:
    """A policy's contractions, when the task's discounts are scaled so that the largest is γ.

    The λ-operator is γ(1 − λ) / (1 − γλ) times the one that has 1 for γ, and γλ for λ. So the settings with one product
    γλ share their work. Errors are measured with `state_weights`, which is the policy's stationary distribution.
    """

    def __init__(self, task: Task, policy: Policy, state_weights: Floats) -> None:
        self._task = with_largest_discount(task, 1)
        self._policy = policy
        self._state_weights = state_weights
        self._by_product: dict[Fraction, tuple[float, Floats]] = {}

    def by_trace(self, gamma: float) -> dict[float, Contraction]:
        """The contraction at each of `TRACES`."""
        return {trace: self.at(gamma, trace) for trace in counting(TRACES, "traces")}

    def at(self, gamma: float, trace: float) -> Contraction:
        """The contraction at one setting."""
        constant_factor = gamma * (1 - trace) / (1 - gamma * trace) if gamma < 1 else 1
        if constant_factor == 0:
            return Contraction(0.0, constant_factor, np.zeros(len(self._task.states)))
        product = exact(gamma) * exact(trace)
        if product not in self._by_product:
            operator = LambdaOperator(self._task, self._policy, float(product))
            weights = operator.transposed_times(self._task.world.start.copy())
            self._by_product[product] = operator.norm(self._state_weights), weights
        factor, weights = self._by_product[product]
        return Contraction(constant_factor * factor, constant_factor, constant_factor * weights)


def _contraction_picture(task: Task, by_trace: dict[float, Contraction], gamma: float, trace: float) -> Figure:
    curves = _factor_panel(by_trace, gamma, trace)
    streets = layout_of(task.world).streets
    if streets is None:
        return figure(curves, height=240)
    town = _bootstrap_panel(task, streets, by_trace[trace].bootstrap_weights)
    return figure(town, curves, height=210, widths=(1.5, 1), narrow=(190, 170))


def _factor_panel(by_trace: dict[float, Contraction], gamma: float, trace: float) -> Panel:
    constant_factors = [found.constant_factor for found in by_trace.values()]
    factors = [found.factor for found in by_trace.values()]
    factor = by_trace[trace].factor
    panel = Panel(
        "The contraction factor", x=axis("trace parameter λ", 0, 1), y=axis("contraction factor " + FACTOR, 0, 1.05)
    )
    panel.line(by_trace.keys(), factors, BLUE, name="this task", legend=True)
    constant = f"if every discount were {show(gamma)}"
    panel.line(by_trace.keys(), constant_factors, GREY, 2, "dash", name=constant, legend=True)
    panel.line([0, trace, trace], [factor, factor, 0], INK, 1, "dot")
    panel.dots([trace], [factor], INK, 14)
    panel.key(FACTOR + f" = {show(factor, 3)} at λ = {show(trace)}", "circle", INK)
    return panel


def _bootstrap_panel(task: Task, streets: StreetMap, weights: Floats) -> Panel:
    """Each place has a disc whose area is its weight, with its name on one side and the number on the other."""
    by_place = dict.fromkeys(streets.positions, 0.0)
    for state, weight in zip(task.states, weights, strict=True):
        by_place[streets.place(state)] += max(float(weight), 0)
    diameters = [round(DISC_PIXELS * weight**0.5, 1) for weight in by_place.values()]
    hover = [f"{place}: bootstrap weight {show(weight, 3)}" for place, weight in by_place.items()]

    title = fill(f"Where the {layout_of(task.world).start_name} bootstraps", TITLE_LETTERS)
    panel = street_panel(streets, title)
    without_a_disc = [streets.positions[place] for place, weight in by_place.items() if weight < LEAST_PRINTED]
    panel.points(without_a_disc, GREY, 7)
    discs = {"color": BLUE, "size": diameters, "opacity": 1, "line": {"width": 0}}
    panel.points(streets.positions.values(), marker=discs, name="bootstrap weight", hover=hover)
    panel.key("an estimate's weight in the target", "circle", BLUE)
    for (place, weight), diameter in zip(by_place.items(), diameters, strict=True):
        side = streets.label_sides.get(place, "below")
        gap = max(diameter / 2, 5) * (0.7 if " " in side else 1)
        panel.label(streets.positions[place], place, GREY, side, 12, gap)
        if weight >= LEAST_PRINTED:
            panel.label(streets.positions[place], show(weight, 2), INK, _number_side(side), 11, max(diameter / 2, 4))
    return panel


def _number_side(name_side: str) -> str:
    """Where a place's number goes, so that it keeps clear of the name."""
    vertical, _, horizontal = name_side.partition(" ")
    if not horizontal:
        return OPPOSITE.get(name_side, "above")
    return f"{OPPOSITE[vertical]} {horizontal}" if horizontal == "right" else OPPOSITE[vertical]


def _contraction_sentence(task: Task, found: Contraction, gamma: float, trace: float) -> str:
    if found.factor < 1 - NORM_TOLERANCE:
        meaning = "so one update multiplies the size of any error by at most this factor"
    else:
        meaning = "so the update is not a contraction: there is an error that it does not shrink"
    setting = f"At γ = {show(gamma)} and λ = {show(trace)}"
    sentence = f"{setting}, the contraction factor is {show(found.factor, 3)}, {meaning}."
    if layout_of(task.world).streets is None:
        return sentence
    total = show(float(found.bootstrap_weights.sum()), 2)
    return f"{sentence} The bootstrap weights, shown as discs, add up to {total}."


def _gamma_slider(task: Task, policy: Policy, state_weights: Floats) -> Slider:
    """It offers the task's own largest discount, and offers 1 only if the policy keeps meeting a lower discount."""
    largest = float(task.discount.max())
    gammas = {*GAMMAS, largest} - {0}
    meets_lower_discount = Chain(task.world, policy).expect(discount_shape(task) < 1) @ state_weights > 0
    if not meets_lower_discount:
        gammas.remove(1)
    return Slider(sorted(gammas), value=largest if 0 < largest < 1 else 0.9, label="Discount γ")


def _settings_ahead(slider: Slider, states: int) -> list[tuple[float, float]]:
    """The (γ, λ) to find at the start: the opening curve, and then the smallest λ of all others, which take longest."""
    opening = [(slider.value, trace) for trace in TRACES]
    others = [(gamma, trace) for trace in TRACES for gamma in slider.values if gamma != slider.value]
    return (opening + others)[: WORK_AHEAD // (states + OVERHEAD)]


@shows_progress("Finding the contraction factors")
def contraction(task: Task | None = None, policy: Policy | None = None) -> Explorer:
    """The contraction factor s_D of a policy's λ-operator, over the discount γ and the trace parameter λ.

    The γ slider scales all the task's discounts, so that the largest is γ. If the MDP's layout has streets, they show
    where the λ-return from the start bootstraps. A click along the curve sets λ.

    Parameters
    ----------
    task : Task, optional
        By default, the small taxi.
    policy : mapping, or array of shape (states,) or (states, actions), optional
        By default, the uniform policy. The default taxi takes the commuter by either route, equally often.

    Returns
    -------
    Explorer
        With the controls `gamma` and `trace`.

    Examples
    --------
    >>> from rewardlab.worlds import alternation
    >>> contraction(alternation()).frame(gamma=0.5, trace=0).sentence.split(", ")[1]
    'the contraction factor is 0.500'
    """
    task, policy = task_and_policy(task, policy)
    state_weights = stationary_distribution(task.world, policy)
    slider = _gamma_slider(task, policy, state_weights)
    contractions = Contractions(task, policy, state_weights)
    by_trace = cache(contractions.by_trace)
    for gamma, trace in counting(_settings_ahead(slider, len(task.states)), "settings"):
        contractions.at(gamma, trace)

    def draw(gamma: float, trace: float) -> tuple[Figure, str]:
        found = by_trace(gamma)
        return _contraction_picture(task, found, gamma, trace), _contraction_sentence(task, found[trace], gamma, trace)

    curve_panel = 0 if layout_of(task.world).streets is None else 1
    return explore(
        draw,
        gamma=slider,
        trace=Slider(TRACES, value=0.6, label="Trace parameter λ", at=lambda trace: (trace, None), panel=curve_panel),
    )
