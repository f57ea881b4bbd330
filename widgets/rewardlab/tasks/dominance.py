"""Eventual dominance: π is at least as good as π′ when Vₙ ≥ V′ₙ for all large n (Bowling et al. 2023).

If the limits, or the average rewards, differ, that settles it. Otherwise the gap Vₙ − V′ₙ is worked out in fractions.
It obeys a linear recurrence, and its signs for large n are fixed by the recurrence's largest roots.
"""

from collections.abc import Sequence
from contextlib import suppress
from fractions import Fraction
from typing import Any

import numpy as np

from rewardlab.arithmetic import exact
from rewardlab.tasks.evaluation import EndlessLoopError, evaluate
from rewardlab.tasks.linear import ConvergenceError, reachable
from rewardlab.tasks.long_run import average_reward
from rewardlab.tasks.lotteries import ExactWorld
from rewardlab.tasks.policies import Chain, Policy, choice_probabilities
from rewardlab.tasks.task import Task

MAX_STATES, MAX_PERIOD = 80, 420
VERDICTS = {(False, False): "equal", (True, False): "better", (False, True): "worse", (True, True): "incomparable"}


class UndecidedError(RuntimeError):
    """Neither the limits nor the exact analysis gave an answer."""


def eventual_dominance(task: Task, policy: Policy, other: Policy) -> str:
    """Whether `policy` is "better" than `other`, "worse", "equal" or "incomparable". It never guesses.

    >>> from rewardlab.worlds import streams
    >>> task = streams({"swing": ([1], [-2, 2]), "still": ([], [0])}, discount=1)
    >>> eventual_dominance(task, {"start": "swing"}, {"start": "still"})
    'incomparable'
    """
    if np.array_equal(choice_probabilities(task.world, policy), choice_probabilities(task.world, other)):
        return "equal"
    gap = 0.0
    if (task.discount == 1).all():
        gap = average_reward(task, policy).start_gain - average_reward(task, other).start_gain
        gap *= abs(gap) > 1e-6 * abs(task.reward).max()
    with suppress(EndlessLoopError, ConvergenceError):
        first, second = evaluate(task, policy), evaluate(task, other)
        gap = first.start_value - second.start_value
        gap *= abs(gap) > 100 * (first.error_bound + second.error_bound)
    if gap:
        return "better" if gap > 0 else "worse"

    order = 1 + sum(
        int(reachable(Chain(task.world, p).matrix(task.discount), task.world.start > 0).sum()) for p in (policy, other)
    )
    if order > MAX_STATES + 1:
        raise UndecidedError(
            f"The limits do not settle it, and the policies visit over {MAX_STATES} states between them."
        )
    gaps = [a - b for a, b in zip(*(exact_values(task, p, 3 * order + 1) for p in (policy, other)), strict=True)]
    signs = lasting_signs(gaps[order:])  # by then, whatever dies out in finitely many steps has died
    return VERDICTS[1 in signs, -1 in signs]


def exact_values(task: Task, policy: Policy, steps: int) -> list[Fraction]:
    """V₀, V₁, … in fractions."""
    world, exact_world = task.world, ExactWorld(task.world)
    rule, weights, values = exact_world.rule(policy), exact_world.start, [Fraction(0)]
    moves: dict[Any, list[tuple[Any, Fraction, Fraction]]] = {}
    for _ in range(steps):
        total, following = values[-1], {}  # type: ignore[var-annotated]
        for state, weight in weights.items():
            if state not in moves:
                moves[state] = [
                    (world.states[world.next_state[row]], p * exact(task.reward[row]), p * exact(task.discount[row]))
                    for row, p in exact_world.step(state, rule((), state)).items()
                ]
            for next_state, reward, onward in moves[state]:
                total += weight * reward
                following[next_state] = following.get(next_state, 0) + weight * onward
        weights = {state: weight for state, weight in following.items() if weight}
        values.append(total)
    return values


def _recurrence(terms: Sequence[Fraction]) -> list[Fraction]:
    """The shortest q with q₀ = 1 and Σ qₖ·terms[n − k] = 0 throughout, by Berlekamp and Massey's method."""
    q, last, last_miss, length, shift = [Fraction(1)], [Fraction(1)], Fraction(1), 0, 1
    for n in range(len(terms)):
        if miss := sum(c * terms[n - k] for k, c in enumerate(q) if k <= n):
            mended = q + [Fraction(0)] * (shift + len(last) - len(q))
            for k, c in enumerate(last):
                mended[k + shift] -= miss / last_miss * c
            if 2 * length <= n:
                last, last_miss, length, shift = q, miss, n + 1 - length, 0
            q = mended
        shift += 1
    return [*q, *[Fraction(0)] * length][: length + 1]


def lasting_signs(terms: Sequence[Fraction], may_split: bool = True) -> set[int]:
    """The signs, other than 0, that a linear recurrent sequence takes for ever. Give twice its order in terms."""
    import sympy

    q = _recurrence(terms)
    if len(q) == 1:
        return set()
    roots = sympy.Poly(q, sympy.Symbol("x")).sqf_part().nroots(n=50, maxsteps=2_000)
    radius = max(map(abs, roots))
    turns = [
        float(sympy.arg(root) / (2 * sympy.pi)) for root in roots if abs(root) > radius * (1 - sympy.Float("1e-35", 50))
    ]
    if min(map(abs, turns)) > 1e-30:
        return {1, -1}  # with no positive root among the largest, a sequence changes sign for ever
    if len(turns) == 1:  # the sign of its generating function, p(z)/q(z), as z rises to its first pole
        p = [sum(q[k] * terms[n - k] for k in range(n + 1)) for n in range(len(q) - 1)]
        parts = [sympy.Rational(c) / radius**n for n, c in enumerate(p)]
        if abs(sum(parts)) > 1e-35 * max(map(abs, parts)):
            return {1 if sum(parts) > 0 else -1}
    elif may_split:  # if the largest roots turn by whole fractions of a circle, look at each phase by itself
        for period in range(2, MAX_PERIOD + 1):
            if all(abs(period * turn - round(period * turn)) < 1e-12 for turn in turns):
                longer = list(terms)
                while len(longer) < 2 * len(q) * period:
                    longer.append(-sum((c * longer[-k] for k, c in enumerate(q) if k), Fraction(0)))
                return set().union(*(lasting_signs(longer[phase::period], False) for phase in range(period)))
    raise UndecidedError("The gap between the policies oscillates with no period, and its sign could not be settled.")
