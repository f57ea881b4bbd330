"""Soft policy iteration: evaluate a policy with its KL penalty, tilt the reference by the action values, and repeat.

This is Newton's method on the soft Bellman equation. Values rise in every round, and near the end the number of correct
digits doubles.
"""

import copy
import math
from itertools import islice
from typing import NamedTuple, Self

import numpy as np
from scipy import sparse

from rewardlab.arithmetic import ConvergenceError
from rewardlab.rounding import EPSILON
from rewardlab.tasks.dynamics import Flags, Floats
from rewardlab.tasks.planning.bellman import Bellman
from rewardlab.tasks.planning.improvement import FEW_STATES, rounds
from rewardlab.tasks.planning.linear import ROUGH, Series
from rewardlab.tasks.planning.soft_maximum import SoftMaximum, divergence_terms, soft_maximum

MAX_SOFT_ROUNDS = 1_000
"""Soft policy iteration seldom needs thirty rounds. This only stops one that would never end."""

SOFT_SWEEPS = 15
"""The soft backups between two linear solves, each of which carries a gain one step further. A larger task, whose
solves cost more, has another for every `STATES_ALONG_A_SIDE` states along the side of a grid."""

STATES_ALONG_A_SIDE = 4

NEGLIGIBLE_EXPONENT = -600
"""An exponential that is any smaller changes no sum, and near underflow it is slow to compute."""

SETTLED = 0.2
"""Backups stop when their changes, kept up for a whole episode, would differ by less than this part of β."""

LONGEST_EPISODE = 1e6
"""An episode is taken to last no longer than this, so that the rounding of a quick backup never counts as a change."""

LEAST_RESIDUAL = 8 * EPSILON
"""Values solve the equation if a backup changes each by at most this part of its scale, as its rounding alone may."""

CORRECTION_ACCURACY = 1e-5
"""A correction is followed by another, so it need not be found precisely."""

CORRECTION_GAIN = 3
"""Corrections go on while each divides the residual by this much. Otherwise a new linear system does better."""


class SoftPolicy(NamedTuple):
    """The `probability` of each choice, and in each state the `divergence` KL(π(· | s) ‖ π₀(· | s))."""

    probability: Floats
    divergence: Floats


class SoftPlan(NamedTuple):
    """A `policy`, its soft `values`, their `scale` if nothing cancelled, and the `series` that sums along its paths."""

    policy: SoftPolicy
    values: Floats
    scale: Floats
    series: Series


class SoftBellman:
    """The soft Bellman equation, V(s) = β ln Σ π₀(a | s) e^(Q(s, a)/β), over some of a task's choices.

    Attributes
    ----------
    bellman : Bellman
        The choices that may be made. The reference gives each a positive probability.
    beta : float
    is_end : array of shape (states,)
        Whether a state has no such choice. It then gets one that ends at once, so that its value is 0.
    reference : array of shape (choices,)
        π₀ for each choice of `bellman`.
    barred : array of shape (states,)
        The probability that the reference gives to the other choices, which the policy must avoid.
    """

    def __init__(self, bellman: Bellman, reference: Floats, beta: float, allowed: Flags) -> None:
        """Keep the `allowed` choices. Both that and `reference` have an entry for every choice of the MDP."""
        self.bellman = bellman.keeping(allowed)
        self.beta = beta
        self.is_end: Flags = np.bincount(bellman.state, allowed) == 0
        self.reference = np.where(self.is_end[self.bellman.state], 1, reference[self.bellman.choices])
        self.barred = np.where(self.is_end, 0, np.bincount(bellman.state, reference * ~allowed))
        self._reference_matrix = self._choosing(self.reference)

    def with_choices(self, bellman: Bellman) -> Self:
        """The same equation, when its choices have the rewards and the discounts of `bellman`."""
        other = copy.copy(self)
        other.bellman = bellman
        return other

    def backup(self, values: Floats, scale: Floats | None = None) -> SoftMaximum:
        """One step of the equation. Given the values' `scale`, action values that differ only by rounding tie."""
        bellman = self.bellman
        noise = None if scale is None else bellman.noise(scale)
        return soft_maximum(bellman.choice_values(values), self.reference, self.beta, bellman.state, self.barred, noise)

    def quick_backup(self, values: Floats) -> Floats:
        """The values of `backup` in a third of the time. They are accurate only to about 10⁻¹⁶ β."""
        bellman = self.bellman
        weight = bellman.choice_values(values)
        highest = bellman.highest(weight)
        weight -= highest[bellman.state]
        np.maximum(weight, NEGLIGIBLE_EXPONENT * self.beta, out=weight)
        weight /= self.beta
        np.exp(weight, out=weight)
        return np.asarray(highest + self.beta * np.log(self._reference_matrix @ weight))

    def tilted(self, values: Floats, scale: Floats) -> SoftPolicy:
        """The improvement step: π = π₀ e^((Q − V)/β), where Q is the action value if `values` follow."""
        best = self.backup(values, scale)
        terms = divergence_terms(best.probability, self.reference, best.log_ratio)
        return SoftPolicy(best.probability, np.bincount(self.bellman.state, terms).astype(float) + self.barred)

    def mean(self, policy: SoftPolicy, by_choice: Floats) -> Floats:
        """Σ π(a | s) f(s, a) in each state."""
        return np.bincount(self.bellman.state, policy.probability * by_choice).astype(float)

    def evaluate(self, policy: SoftPolicy) -> SoftPlan:
        """The evaluation step: V = r_π − β KL + P_γ V."""
        bellman = self.bellman
        series = Series(self._choosing(policy.probability) @ bellman.matrix)
        penalty = self.beta * policy.divergence
        reward = self.mean(policy, bellman.reward) - penalty
        size = self.mean(policy, bellman.size) + penalty
        values = series.sum(reward)
        scale = values if np.array_equal(-reward, size) else series.sum(size, ROUGH)
        return SoftPlan(policy, values, abs(scale), series)

    def _choosing(self, probability: Floats) -> sparse.csr_array:
        """The matrix from each state to its choices, with these probabilities."""
        first = self.bellman.first
        choices = len(probability)
        index = self.bellman.matrix.indices.dtype
        columns = (probability, np.arange(choices, dtype=index), np.append(first, choices).astype(index))
        return sparse.csr_array(columns, shape=(len(first), choices))


def soft_policy_iteration(equation: SoftBellman, first: SoftPolicy | None = None) -> SoftPlan:
    """The plan that solves the equation, up to rounding. Every state must have a finite soft value.

    The search begins from the `first` policy, if that is given.
    """
    plan = equation.evaluate(first or _first_policy(equation))
    highest = plan.values
    for _ in islice(rounds(), MAX_SOFT_ROUNDS):
        guess, is_solved = _corrected(equation, plan)
        plan = equation.evaluate(improved(equation, guess, plan.scale))
        if not np.isfinite(plan.scale).all():
            break
        # A true gain takes some value higher than it has ever been. Rounding only moves values to and fro.
        noise = equation.mean(plan.policy, equation.bellman.noise(plan.scale))
        if is_solved or (plan.values <= highest + noise).all():
            return plan
        highest = np.maximum(highest, plan.values)
    raise ConvergenceError("Soft policy iteration did not converge. Episodes may be too long for floating point.")


def _first_policy(equation: SoftBellman) -> SoftPolicy:
    """A policy that has a value. The reference may take so long to end an episode that rounding swamps its own."""
    bellman = equation.bellman
    if bellman.discounted:
        nothing = np.zeros(len(bellman.first))
        return improved(equation, nothing, nothing)
    chosen = bellman.way_out()
    probability = np.zeros(len(bellman.state))
    probability[chosen] = 1
    return SoftPolicy(probability, -np.log(equation.reference[chosen]))


def improved(equation: SoftBellman, values: Floats, scale: Floats) -> SoftPolicy:
    """The improvement step. A large task first gets some backups, which cost far less than a linear solve."""
    if len(values) > FEW_STATES:
        chance_of_ending = max(1 - equation.bellman.expected_discount.mean(), 1 / LONGEST_EPISODE)
        for _ in range(SOFT_SWEEPS + math.isqrt(len(values)) // STATES_ALONG_A_SIDE):
            following = equation.quick_backup(values)
            if np.ptp(following - values) <= SETTLED * equation.beta * chance_of_ending:
                break
            values = following
    return equation.tilted(values, scale)


def _corrected(equation: SoftBellman, plan: SoftPlan) -> tuple[Floats, bool]:
    """The plan's values after some corrections, and whether they then solve the equation.

    A correction is a step of Newton's method that keeps the plan's linear system, and so needs no new factors. Near the
    solution, each cuts the residual by a large factor. Further away, none is taken.
    """
    values = plan.values
    residual = equation.backup(values).value - values
    while not (abs(residual) <= LEAST_RESIDUAL * plan.scale).all():
        if not abs(residual).max() < equation.beta:
            return values, False
        following = values + plan.series.sum(residual, CORRECTION_ACCURACY)
        left = equation.backup(following).value - following
        if not CORRECTION_GAIN * abs(left).max() < abs(residual).max():
            return values, False
        values = following
        residual = left
    return values, True
