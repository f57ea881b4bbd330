"""The contraction factor of a task over γ and λ, and what it promises about a linear estimate."""

from collections import Counter
from functools import cache

import numpy as np

from rewardlab.arithmetic import show
from rewardlab.explorer.controls import Slider
from rewardlab.explorer.core import Explorer, explore
from rewardlab.explorer.drawing import Panel, axis, figure
from rewardlab.explorer.frames import Figure
from rewardlab.explorer.theme import BLUE, GREEN, GREY, INK, ORANGE, tint
from rewardlab.figures.shared import taxi_map
from rewardlab.figures.shared.layout import discount_shape, ends
from rewardlab.figures.shared.strips import percent
from rewardlab.tasks.analysis import approximation
from rewardlab.tasks.analysis.approximation import Features
from rewardlab.tasks.analysis.long_run import stationary_distribution
from rewardlab.tasks.analysis.operators import LambdaOperator
from rewardlab.tasks.planning.evaluation import evaluate
from rewardlab.tasks.policies import Chain, Policy, uniform_policy
from rewardlab.tasks.task import Task
from rewardlab.worlds.small_taxi import taxi, taxi_policy

TRACES = [0, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 0.95, 0.99, 1]


def _model(task: Task | None, policy: Policy | None) -> tuple[Task, Policy]:
    if task is None:
        return taxi(), policy or taxi_policy() | {("rank", "commuter"): {"shortcut": 0.5, "slow road": 0.5}}
    return task, uniform_policy(task.world) if policy is None else policy


def contraction(task: Task | None = None, policy: Policy | None = None) -> Explorer:
    """s_D for `policy` (by default, uniform).

    The γ slider scales all the task's discounts, so that the largest is γ.
    """
    task, policy = _model(task, policy)
    largest, on_map, shape = float(task.discount.max()), taxi_map.is_taxi(task.world), discount_shape(task)
    d = stationary_distribution(task.world, policy)
    can_end = Chain(task.world, policy).expect(shape < 1) @ d > 0

    @cache
    def operators(gamma: float) -> dict[float, tuple[float, LambdaOperator]]:
        made = {trace: LambdaOperator(task.replace(discount=gamma * shape), policy, trace) for trace in TRACES}
        return {trace: (operator.norm(d), operator) for trace, operator in made.items()}

    def draw(gamma: float, trace: float) -> tuple[Figure, str]:
        s, operator = operators(gamma)[trace]
        constant = [gamma * (1 - lam) / (1 - gamma * lam) if gamma < 1 else 1 for lam in TRACES]
        curve = Panel("Worst shrinkage of an error", x=axis("trace λ", 0, 1), y=axis("contraction factor", 0, 1.05))
        curve.line(TRACES, constant, GREY, 2, "dash", name="a constant discount", legend=True)
        curve.line(TRACES, [factor for factor, _ in operators(gamma).values()], BLUE, name="this task", legend=True)
        curve.dots([trace], [s], BLUE, 14)
        lent = operator.transposed_times(task.world.start.copy())
        sentence = (
            f"At γ = {show(gamma)} and λ = {show(trace)}, the start borrows {percent(round(lent.sum(), 3))} of its "
            f"target's weight from estimates, and an update leaves at most {show(s, 3)} of any error."
        )
        if not on_map:
            return figure(curve, height=240), sentence
        town, amounts = taxi_map.streets("Where the empty taxi borrows"), Counter[str]()
        for state, amount in zip(task.states, lent, strict=True):
            amounts[taxi_map.spot(state)] += amount
        taxi_map.discs(town, amounts, lambda name, amount: f"{name}: {show(float(amount), 3)}")
        taxi_map.places(town, gap=15)
        return figure(town, curve, height=200, widths=(1.5, 1), narrow=(190, 160)), sentence

    gammas = {0.5, 0.6, 0.7, 0.8, 0.9, 0.95, 0.99, 1} | {largest or 0.9}
    gamma = Slider(
        sorted(g for g in gammas if g < 1 or can_end), value=largest if 0 < largest < 1 else 0.9, label="Discount γ"
    )
    return explore(draw, gamma=gamma, trace=Slider(TRACES, value=0.6, label="Trace λ"))


def error_bound(task: Task | None = None, policy: Policy | None = None, features: Features | None = None) -> Explorer:
    """The TD fixed point's estimates against the true values, and its error against the bounds, over λ."""
    task, policy = _model(task, policy)
    if features is None:
        if not taxi_map.is_taxi(task.world):
            raise ValueError("With your own task, also give features: one row a state, or a function of the state.")
        features = [[1, taxi_map.SPOTS[taxi_map.spot(state)][0]] for state in task.states]
    v, d = evaluate(task, policy).values, stationary_distribution(task.world, policy)
    seen = np.argsort(-d, kind="stable")[: min(np.count_nonzero(d), 200)]
    names = [taxi_map.spot(task.states[s]) if taxi_map.is_taxi(task.world) else str(task.states[s]) for s in seen]
    limits = ends(v[seen], 0.2)

    def draw(trace: float) -> tuple[Figure, str]:
        estimate = approximation.td_fixed_point(task, policy, features, trace=trace).values
        errors = approximation.error_bound(task, policy, features, trace=trace)
        fit = Panel("One dot a state", x=axis("true value", *limits), y=axis("estimate", *limits), square=True)
        fit.line(limits, limits, GREY, 1, "dot")
        fit.dots(
            v[seen],
            estimate[seen],
            tint(BLUE, 0.8),
            12,
            hover=[f"{n}: {show(estimate[s], 2)} for {show(v[s], 2)}" for n, s in zip(names, seen, strict=True)],
        )

        ratios = [error / errors.best if errors.best > 1e-9 else 1 for error in errors[1:]]
        bars = Panel("Error, as a multiple of the best", x=axis(showgrid=False), y=axis("", 0, 11.5))
        labels = ["best", "actual", "sharper\nbound", "looser\nbound"]
        bars.bars(labels, [min(r, 10.4) for r in ratios], [GREEN, BLUE, tint(ORANGE, 0.5), ORANGE], name="multiple")
        for i, ratio in enumerate(ratios):
            bars.label((i, min(ratio, 10.4)), show(ratio, 2) if ratio < np.inf else "∞", INK, "above", gap=1)
        limit = f"at most {show(ratios[2], 2)} times" if ratios[2] < np.inf else "nothing"
        sentence = (
            f"At λ = {show(trace)} the factor is {show(errors.contraction, 3)}, and the theorem promises {limit}. "
            f"The fixed point's error is {show(ratios[1], 2)} times the best, which is {show(errors.best, 2)}."
        )
        return figure(fit, bars, height=220, narrow=(200, 160)), sentence

    return explore(draw, trace=Slider(TRACES, value=0.9, label="Trace λ"))
