"""One policy's advantages as polynomials in the discount, and the first place where one becomes positive.

Let S be the policy's matrix when the largest discount is 1, and N = (I − γS)⁻¹. Its values at a nearby discount are

    v(γ + h) = v + h (NS) v + h² (NS)² v + …

So each advantage is a polynomial in h, up to a remainder that is below rounding. A polynomial never exceeds the largest
of its Bernstein coefficients. That rules out a change over a whole interval, however narrow the change might be.
"""

import numpy as np
from scipy.optimize import brentq
from scipy.special import comb

from rewardlab.rewards.auditing.behaviour import TIE
from rewardlab.rounding import EPSILON, ROUNDING
from rewardlab.tasks.dynamics import Floats, Indices
from rewardlab.tasks.planning.bellman import Bellman
from rewardlab.tasks.planning.linear import ROUGH, TINY, Series

SHRINKAGE = 0.25
"""A step is so short that each term of the series is at most this part of the one before."""

DEGREE = 24
"""After so many terms, the remainder is below 10⁻¹⁴ of the values."""

COARSEST = 1e-3
"""However small a term is, its equations hold to this part."""

RESOLUTION = 1e-10
"""Discounts that are closer than this are not told apart."""

_POWERS = np.arange(DEGREE + 1)
_PASCAL = comb(_POWERS[:, None], _POWERS)
_TO_BERNSTEIN = _PASCAL / _PASCAL[-1]
_FIRST_HALF = _PASCAL / 2.0 ** _POWERS[:, None]  # de Casteljau's rule
_SECOND_HALF = _FIRST_HALF[::-1, ::-1]


class Expansion:
    """The advantages over the `chosen` policy at the discounts γ + u · step, for u from −1 to 1.

    `shape` is the task with its largest discount at 1. The step heads for `goal`.

    Attributes
    ----------
    step, radius : float
        The step, and its size.
    reach : float
        The largest u that does not pass the goal.
    coefficients : array of shape (DEGREE + 1, choices)
        Those of 1, u, u² and so on.
    tolerance : array of shape (choices,)
        An advantage that is no larger than this is a tie.
    """

    def __init__(self, shape: Bellman, chosen: Indices, gamma: float, goal: float) -> None:
        series = Series(gamma * shape.matrix[chosen], many_sums=True)
        horizon = max(float(series.sum(shape.expected_discount[chosen]).max()), 1)  # at least the norm of NS
        self.gamma = gamma
        self.radius = SHRINKAGE / horizon
        self.step = float(np.copysign(self.radius, goal - gamma))
        self.reach = min(abs(goal - gamma) / self.radius, 1)

        b = shape.reward[chosen]
        term = series.sum(b)
        scale = abs(series.sum(shape.size[chosen], ROUGH))
        negligible = EPSILON * scale.min() / horizon
        following = shape.matrix @ term
        table = np.empty((DEGREE + 1, len(shape.state)))
        table[0] = shape.reward + gamma * following
        size = shape.size + gamma * (shape.matrix @ scale)
        for power in range(1, DEGREE + 1):
            carried = self.step * following
            term = _sum_from_the_last(series, carried[chosen], b, term, negligible)
            b = carried[chosen]
            following = shape.matrix @ term
            table[power] = carried + gamma * following
            size += abs(table[power])

        own = chosen[shape.state]
        table -= table.take(own, axis=1)
        self.coefficients = table
        remainder = 2 * abs(term).max()
        self.tolerance = max(TIE, ROUNDING * horizon) * (size + size[own]) + remainder + TINY

    def discount(self, u: float) -> float:
        """The discount at `u`."""
        return self.gamma + u * self.step

    def at(self, u: float) -> Floats:
        """Each choice's advantage at `u`."""
        return np.asarray(u**_POWERS @ self.coefficients)

    def _bernstein(self, end: float) -> Floats:
        return np.asarray((_TO_BERNSTEIN * end**_POWERS) @ self.coefficients)

    def ceiling(self, end: float) -> Floats:
        """An upper bound on each choice's advantage from 0 to `end`. It is 0 for a tie."""
        highest = self._bernstein(end).max(axis=0)
        return np.asarray(np.where(highest > self.tolerance, highest, np.minimum(highest, 0)))

    def first_gain(self) -> tuple[float, Indices] | None:
        """The first u at which some choices beat the policy, and those choices. It is None if there is no such u."""
        excess = self._bernstein(self.reach) - self.tolerance
        pieces = [(0.0, self.reach, np.arange(excess.shape[1]), excess)]
        while pieces:
            begin, end, choices, excess = pieces.pop()
            may_gain = excess.max(axis=0) > 0
            if not may_gain.any():
                continue
            choices = choices[may_gain]
            excess = excess[:, may_gain]
            if (end - begin) * self.radius > RESOLUTION:
                middle = (begin + end) / 2
                pieces.append((middle, end, choices, _SECOND_HALF @ excess))
                pieces.append((begin, middle, choices, _FIRST_HALF @ excess))
            elif (excess[-1] > 0).any():
                return end, choices[excess[-1] > 0]
        return None

    def root_before(self, u: float, choice: int) -> float | None:
        """The discount at which a choice that gains at `u` stopped losing. It is None if it only ever tied."""
        advantage = np.polynomial.Polynomial(self.coefficients[:, choice])
        earlier = u - np.geomspace(RESOLUTION, u + 1, 200)
        is_a_discount = self.gamma + earlier * self.step >= 0
        loses = is_a_discount & (advantage(earlier) < -self.tolerance[choice])
        if not loses.any():
            return None
        return self.discount(brentq(advantage, earlier[loses.argmax()], u, xtol=EPSILON))


def _sum_from_the_last(series: Series, b: Floats, last_b: Floats, last_sum: Floats, negligible: float) -> Floats:
    """The series' sum for `b`, given that for `last_b`. An error in b that is `negligible` does not matter.

    Each term is more and more nearly a multiple of the one before. What is left over is small, so an iteration needs
    few digits of it, and soon none.
    """
    largest = abs(last_b).argmax()
    ratio = np.clip(b[largest] / last_b[largest], -SHRINKAGE, SHRINKAGE) if last_b[largest] else 0
    left_over = b - ratio * last_b
    size = abs(left_over).max()
    if size <= negligible:
        return np.asarray(ratio * last_sum)
    return np.asarray(ratio * last_sum + series.sum(left_over, min(max(negligible / size, ROUNDING), COARSEST)))
