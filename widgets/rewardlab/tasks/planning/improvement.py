"""Policy iteration, in which each state's choices are judged at the scale of that state's own values.

It is exact up to rounding, and handles discounts of 1. It starts from a policy that ends, and changes a choice only
for a strict gain, so it meets an endless loop only if that loop gains without bound.
"""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
from tqdm import tqdm

from rewardlab.rounding import EPSILON, ROUNDING
from rewardlab.tasks.dynamics import Flags, Floats, Indices
from rewardlab.tasks.endings import EndlessLoopError, describe_loop
from rewardlab.tasks.graphs import closed_classes
from rewardlab.tasks.planning.bellman import Bellman
from rewardlab.tasks.planning.linear import TINY, ConvergenceError, Series

MAX_ROUNDS = 100_000
FEW_STATES = 50
"""In a smaller world, a round is so cheap that it does not pay to save rounds."""

SWEEPS = 150
"""The most sweeps between two linear solves."""

CAUTIOUS = 100 * ROUNDING
"""The margin for a change when errors add up over many steps, or when a false gain could close an endless loop."""


class Plan(NamedTuple):
    """The choice that is `chosen` in each state, its `values`, and their `scale`: the values if nothing cancelled."""

    chosen: Indices
    values: Floats
    scale: Floats


def rounds() -> Iterable[int]:
    """The numbers of the rounds, with a progress bar if they take long."""
    yield from tqdm(range(MAX_ROUNDS), total=np.inf, desc="Planning", unit=" rounds", delay=3, leave=False)


def policy_iteration(bellman: Bellman, chosen: Indices | None = None) -> Plan:
    """A best plan, improved from `chosen` if that is given."""
    if chosen is None:
        chosen = first_guess(bellman) if bellman.discounted else _way_out(bellman)
    seen: set[int] = set()
    for _ in rounds():
        plan = _evaluate(bellman, chosen)
        worth, noise = bellman.choice_values(plan.values), _noise(bellman, plan)
        assured, better = bellman.best(worth - noise)
        improves = assured > (worth + noise)[chosen]
        if not improves.any():
            if bellman.discounted:  # any greedy policy will do, so ties can go to the first action
                return plan._replace(chosen=bellman.first_of(best_choices(bellman, plan)))
            return plan
        candidates = [np.where(improves, better, chosen)]
        if len(chosen) > FEW_STATES:
            candidates.insert(0, _look_ahead(bellman, candidates[0], worth, noise))
        seen.add(hash(chosen.tobytes()))
        for candidate in candidates:
            candidate = _without_idle_loops(bellman, candidate, chosen)
            if hash(candidate.tobytes()) not in seen:  # a true gain never leads back to an earlier policy
                chosen = candidate
                break
        else:
            return plan
    raise ConvergenceError(f"Policy iteration was still changing after {MAX_ROUNDS:,} rounds.")


def best_choices(bellman: Bellman, plan: Plan) -> Flags:
    """The choices that are as good as the best in their state, up to rounding."""
    worth, noise = bellman.choice_values(plan.values), _noise(bellman, plan)
    assured, _ = bellman.best(worth - noise)
    return np.asarray(worth + noise >= np.minimum(assured, worth[plan.chosen])[bellman.state])


def error_bound(bellman: Bellman, plan: Plan, good_enough: float) -> float:
    """How far the plan's values may be from the best values, or with no discount, from its own true values.

    Each step may be off by its Bellman residual and some rounding. Only the choices that tie for best can add these up,
    so the bound is the most that a policy made of those could collect.
    """
    rounding = 2 * EPSILON * (abs(bellman.reward) + bellman.matrix @ abs(plan.values))
    doubt = abs(bellman.choice_values(plan.values) - plan.values[bellman.state]) + rounding
    if not bellman.discounted:
        return Series(bellman.matrix[plan.chosen]).bound(doubt[plan.chosen])
    tied = best_choices(bellman, plan)
    quick_bound = float(doubt[tied].max() / (1 - bellman.sums.max()))
    if quick_bound <= good_enough:
        return quick_bound
    return float(abs(policy_iteration(bellman.paying(doubt, doubt).keeping(tied)).values).max())


def first_guess(bellman: Bellman) -> Indices:
    """The best immediate reward. Where that is 0, head for a place where it is more, which may be far away."""
    top, chosen = bellman.best(bellman.reward)
    if len(top) <= FEW_STATES or not (top == 0).any() or not (top > 0).any():
        return chosen
    return bellman.best(np.where(bellman.reward == top[bellman.state], bellman.progress(top > 0), -1))[1]


def _way_out(bellman: Bellman) -> Indices:
    """A policy that ends from every state. It rests wherever it can, until something better is found."""
    exits = np.bincount(bellman.state, bellman.leaks) > 0
    progress = bellman.progress(exits) if exits.any() else np.zeros(len(bellman.state))
    chosen = bellman.best(np.where(bellman.leaks, 2 + bellman.rests, progress))[1]
    trap = closed_classes(bellman.matrix[chosen], bellman.leaks[chosen]) == 0
    if trap.any():
        raise EndlessLoopError(
            f"{describe_loop(bellman.world, trap)}, collecting reward. It has no value. From there, no policy can "
            "end. Give one of those steps a discount below 1."
        )
    return chosen


def _evaluate(bellman: Bellman, chosen: Indices) -> Plan:
    matrix, reward, size = bellman.matrix[chosen], bellman.reward[chosen], bellman.size[chosen]
    if not bellman.leaks[chosen].all():
        loop = closed_classes(matrix, bellman.leaks[chosen]) == 0
        if loop.any():
            error = EndlessLoopError(f"{describe_loop(bellman.world, loop)}, collecting reward. It has no value.")
            error.loop = chosen[loop]
            raise error
    series = Series(matrix)
    values = series.sum(reward)
    nothing_cancels = np.array_equal(reward, size) or np.array_equal(-reward, size)
    return Plan(chosen, values, abs(values if nothing_cancels else series.sum(size)))


def _noise(bellman: Bellman, plan: Plan) -> Floats:
    """How much of each choice's worth may be rounding."""
    margin = ROUNDING if bellman.discounted else CAUTIOUS
    return np.asarray(margin * (bellman.size + bellman.matrix @ plan.scale) + TINY)


def _look_ahead(bellman: Bellman, chosen: Indices, worth: Floats, noise: Floats) -> Indices:
    """In a large world a sweep costs far less than a solve, and carries each gain one step further."""
    for _ in range(SWEEPS):
        worth = bellman.choice_values(worth[chosen])
        top, better = bellman.best(worth)
        now = worth[chosen]
        improves = top - now > noise[better] + noise[chosen] + CAUTIOUS * (abs(top) + abs(now))
        if not improves.any():
            break
        chosen = np.where(improves, better, chosen)
    return chosen


def _without_idle_loops(bellman: Bellman, chosen: Indices, before: Indices) -> Indices:
    """Undo the changes that close a loop which pays nothing. Only rounding can make those look like gains."""
    while not bellman.leaks[chosen].all():
        pays_or_leaks = bellman.leaks[chosen] | (bellman.reward[chosen] != 0)
        undone = (closed_classes(bellman.matrix[chosen], pays_or_leaks) >= 0) & (chosen != before)
        if not undone.any():
            break
        chosen = np.where(undone, before, chosen)
    return chosen
