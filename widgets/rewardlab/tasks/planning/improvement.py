"""Policy iteration with safeguards, for `solve`. `textbook.py` has the plain algorithm.

Each state's choices are judged at the scale of that state's own values, so the result is exact up to rounding. It
starts from a policy that has a value, and changes a choice only for a gain that rounding cannot explain. So with a
discount of 1, it meets an endless loop only if that loop gains without bound.
"""

import math
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
from scipy import sparse

from rewardlab.arithmetic import ConvergenceError
from rewardlab.progress import counting
from rewardlab.rounding import EPSILON
from rewardlab.tasks.dynamics import Flags, Floats, Indices
from rewardlab.tasks.endings import NO_VALUE, Endings, EndlessLoopError, classify_steps, describe_loop
from rewardlab.tasks.planning.bellman import CAUTIOUS, Bellman
from rewardlab.tasks.planning.linear import ROUGH, TINY, Series

MAX_ROUNDS = 100_000
"""Policy iteration seldom needs a hundred rounds. This only stops one that would never end."""

FEW_STATES = 50
"""In a smaller MDP, a round is so cheap that it does not pay to save rounds."""

FEW_DISCOUNTED_STATES = 20
"""The same with a discount, where looking ahead is cheaper."""

SAMPLE = 200
"""This many states are enough to show whether a large part of them have the same value."""

FEWEST_SWEEPS = 16
MOST_SWEEPS = 200
"""The look-ahead may make the fewest sweeps and √states more, up to the most. They cost about as much as one solve."""

SWEEPS_IN_A_ROW = 8
"""Where it is safe, the look-ahead makes this many sweeps before it asks which actions have become the best."""

LEAPING_ROUNDS = {5 * 2**power for power in range(15)}
MANY_STATES = 1_000
"""In these rounds, a task with more states than this also tries a leap. Most tasks are solved before the first."""

SUMMITS = 50
"""A leap heads for any of this many of the most valuable states, since the very best may be out of reach."""

CLEAR_LEAP = 1e-9
"""A leap changes a state's action only if its value rises by this part, which is far more than rounding."""


class PayingLoopError(EndlessLoopError):
    """Policy iteration came to a policy that pays for ever.

    `loop` has the positions of the choices in one such loop, and `endings` classifies that policy's states.
    """

    loop: Indices
    endings: Endings


class Plan(NamedTuple):
    """The choice that is `chosen` in each state, its `values`, and their `scale`: the values if nothing cancelled."""

    chosen: Indices
    values: Floats
    scale: Floats


def rounds() -> Iterable[int]:
    """The numbers of the rounds, which are counted on the progress bar."""
    return counting(range(MAX_ROUNDS), "rounds", total=0)


def improve(bellman: Bellman, chosen: Indices | None = None) -> Plan:
    """An optimal plan, improved from `chosen` if that is given."""
    if chosen is None:
        chosen = _first_policy(bellman)
    tried: set[int] = set()
    for number in rounds():
        plan = _evaluate(bellman, chosen)
        tried.add(hash(chosen.tobytes()))
        choice_values = bellman.choice_values(plan.values)
        noise = bellman.noise(plan.scale)
        improvements = _improvements(bellman, plan.chosen, choice_values, noise)
        # A true gain never leads back to an earlier policy, so one that does is only rounding.
        chosen = next((better for better in improvements if hash(better.tobytes()) not in tried), None)
        if chosen is None:
            return _with_first_of_ties(bellman, plan, choice_values, noise)
        if number in LEAPING_ROUNDS and len(chosen) > MANY_STATES:
            chosen = _leap(bellman, chosen)
    raise ConvergenceError(f"Policy iteration was still changing after {MAX_ROUNDS:,} rounds.")


def best_choices(bellman: Bellman, plan: Plan) -> Flags:
    """The choices that are as good as the best in their state, up to rounding. The plan's own are always among them."""
    return _best_of(bellman, plan, bellman.choice_values(plan.values), bellman.noise(plan.scale))


def _best_of(bellman: Bellman, plan: Plan, choice_values: Floats, noise: Floats) -> Flags:
    is_best = bellman.greedy_choices(choice_values, noise)
    is_best[plan.chosen] = True
    return is_best


def error_bound(bellman: Bellman, plan: Plan, good_enough: float) -> float:
    """How far the plan's values may be from the optimal values, or with no discount, from its own true values.

    Each step may be off by its Bellman residual and some rounding. Only the choices that tie for best can add these up,
    so the bound is the most that a policy made of those could collect.
    """
    choice_values = bellman.choice_values(plan.values)
    residual = abs(choice_values - plan.values[bellman.state])
    rounding = 2 * EPSILON * (abs(bellman.reward) + bellman.matrix @ abs(plan.values))
    step_error = residual + rounding
    if not bellman.discounted:
        return Series(bellman.matrix[plan.chosen]).bound(step_error[plan.chosen])
    tied = _best_of(bellman, plan, choice_values, bellman.noise(plan.scale))
    quick_bound = float(step_error[tied].max() / (1 - bellman.expected_discount.max()))
    if quick_bound <= good_enough:
        return quick_bound
    collecting_errors = bellman.paying(step_error, step_error).keeping(tied)
    return float(abs(improve(collecting_errors).values).max())


def first_guess(bellman: Bellman, choice_values: Floats) -> tuple[Floats, Indices]:
    """Each state's highest action value, and a choice that has it, from the action values of the first few steps.

    Far from a goal, those steps all pay the same, and every action ties. Ties then go to the action that heads for a
    more valuable state. Otherwise the news of the goal would spread by only one state in each round.
    """
    values, chosen = bellman.best(choice_values)
    level = _plateau(values) if len(values) > FEW_STATES else None
    if level is None:
        return values, chosen
    margin = CAUTIOUS * abs(level)
    is_higher = values > level + margin
    if is_higher.any():
        is_best = choice_values >= bellman.for_each_choice(values - margin)
        progress = bellman.progress(is_higher)
        _, heading = bellman.best(np.where(is_best, progress, -1))
        chosen = np.where(progress[chosen] > 0, chosen, heading)
    return values, chosen


def _plateau(values: Floats) -> float | None:
    """A value that a quarter of the states share, up to rounding, to judge by a sample of them."""
    sample = np.sort(values[:: len(values) // SAMPLE + 1])
    quarter = len(sample) // 4
    is_shared = sample[quarter:] - sample[:-quarter] <= CAUTIOUS * abs(sample[quarter:])
    return float(sample[is_shared.argmax()]) if is_shared.any() else None


def endings_of(bellman: Bellman, chosen: Indices) -> Endings:
    """Whether each state ends, rests or pays for ever, when the `chosen` choices are made."""
    return classify_steps(bellman.matrix[chosen], bellman.leaks[chosen], pays=bellman.reward[chosen] != 0)


def _evaluate(bellman: Bellman, chosen: Indices) -> Plan:
    """The evaluation step. It finds the values, and also the scale at which to judge their rounding."""
    reward = bellman.reward[chosen]
    size = bellman.size[chosen]
    series = Series(bellman.matrix[chosen] if bellman.discounted else _ending_matrix(bellman, chosen))
    values = series.sum(reward)
    nothing_cancels = (reward == size).all() or (reward == -size).all()
    scale = values if nothing_cancels else series.sum(size, ROUGH)
    return Plan(chosen, values, abs(scale))


def _ending_matrix(bellman: Bellman, chosen: Indices) -> sparse.csr_array:
    """P_γ with no steps from the states that rest. It is a `PayingLoopError` if any state pays for ever."""
    endings = endings_of(bellman, chosen)
    if endings.paying.any():
        loop = endings.paying_loop(endings.paying)
        error = PayingLoopError(f"{describe_loop(bellman.world, loop)}, {NO_VALUE}.")
        error.loop = chosen[loop]
        error.endings = endings
        raise error
    return endings.ending_matrix


def _first_policy(bellman: Bellman) -> Indices:
    if not bellman.discounted:
        return bellman.way_out()
    _, chosen = first_guess(bellman, bellman.reward)
    if len(chosen) <= FEW_DISCOUNTED_STATES:
        return chosen
    return _look_ahead(bellman, chosen, bellman.reward, CAUTIOUS * bellman.size + TINY)


def _improvements(bellman: Bellman, chosen: Indices, choice_values: Floats, noise: Floats) -> Iterable[Indices]:
    """The improvement step: policies that beat the `chosen` one, with the more promising first. There may be none."""
    surely_reached, greedy = bellman.best(choice_values - noise)
    gains = surely_reached > choice_values[chosen] + noise[chosen]
    if not gains.any():
        return
    improved = np.where(gains, greedy, chosen)
    if len(improved) > (FEW_DISCOUNTED_STATES if bellman.discounted else FEW_STATES):
        further = _without_new_rests(bellman, _look_ahead(bellman, improved, choice_values, noise), before=chosen)
        # Where every loop is a loss, only rounding can have led the look-ahead into one.
        if bellman.discounted or not _every_loop_loses(bellman) or not endings_of(bellman, further).paying.any():
            yield further
    yield _without_new_rests(bellman, improved, before=chosen)


def _leap(bellman: Bellman, chosen: Indices) -> Indices:
    """A policy at least as good as the `chosen` one, in which even far states may head for the most valuable ones.

    News of a distant prize spreads only one step a sweep. So try sending every state that way, and keep the new action
    in the states for which that is better.
    """
    try:
        present = _evaluate(bellman, chosen)
        is_a_summit = present.values >= np.sort(present.values)[-SUMMITS]
        progress, heading = bellman.best(bellman.progress(is_a_summit))
        heading = np.where(is_a_summit | (progress == 0), chosen, heading)
        other = _evaluate(bellman, heading)
    except (ConvergenceError, PayingLoopError):
        return chosen
    is_better = other.values - present.values > CLEAR_LEAP * (other.scale + present.scale) + TINY
    best_of_both = np.where(is_better, heading, chosen)
    if endings_of(bellman, best_of_both).paying.any():
        return chosen
    return _without_new_rests(bellman, best_of_both, before=chosen)


def _every_loop_loses(bellman: Bellman) -> bool:
    """Whether each step is discounted or costs something, so that going round for ever never ties with progress."""
    return bellman.discounted or bool((bellman.leaks | (bellman.reward < 0)).all())


def _look_ahead(bellman: Bellman, chosen: Indices, choice_values: Floats, noise: Floats) -> Indices:
    """A sweep costs far less than a solve, and carries each gain one step further.

    If a loop could tie with progress, the actions are changed after every sweep, while the gain can still be seen.
    """
    in_a_row = SWEEPS_IN_A_ROW if _every_loop_loses(bellman) else 1
    for _ in range(0, min(FEWEST_SWEEPS + math.isqrt(len(chosen)), MOST_SWEEPS), in_a_row):
        choice_values = bellman.choice_values(choice_values[chosen])
        for _ in range(in_a_row - 1):
            choice_values = bellman.choice_values(bellman.highest(choice_values))
        highest, greedy = bellman.best(choice_values)
        present = choice_values[chosen]
        margin = noise[greedy] + noise[chosen] + CAUTIOUS * (abs(highest) + abs(present))
        gains = highest - present > margin
        if not gains.any():
            break
        chosen = np.where(gains, greedy, chosen)
    return chosen


def _without_new_rests(bellman: Bellman, chosen: Indices, before: Indices) -> Indices:
    """Undo the changes that close a loop which pays nothing. Only rounding can make those look like gains."""
    while not bellman.discounted and (~bellman.leaks[chosen] & (bellman.reward[chosen] == 0)).any():
        undone = endings_of(bellman, chosen).resting & (chosen != before)
        if not undone.any():
            break
        chosen = np.where(undone, before, chosen)
    return chosen


def _with_first_of_ties(bellman: Bellman, plan: Plan, choice_values: Floats, noise: Floats) -> Plan:
    """With a discount, any greedy policy is optimal, so ties go to the first action. Without one, it might loop."""
    if not bellman.discounted:
        return plan
    return plan._replace(chosen=bellman.first_of(_best_of(bellman, plan, choice_values, noise)))
