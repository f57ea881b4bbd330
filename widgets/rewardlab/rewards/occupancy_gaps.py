"""The difference ρ(better) − ρ(worse) of two policies' occupancies: in floats with a bound on its error, or exactly.

Two policies may differ only in a state that is seldom visited, and to subtract their occupancies would then leave
nothing but rounding. So the difference is found directly. Let d be a policy's discounted visits, and J its chance of
taking each row from its state. Then

    ρ − ρ′ = d (J − J′) + (d − d′) J′,    where d − d′ = d (P_γ − P′_γ) (I − P′_γ)⁻¹
"""

from collections.abc import Mapping
from fractions import Fraction
from itertools import product
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from rewardlab.rounding import ROUNDING, relative_error
from rewardlab.tasks.analysis.rational import exact_occupancy
from rewardlab.tasks.chains import Chain
from rewardlab.tasks.dynamics import Floats
from rewardlab.tasks.endings import classify
from rewardlab.tasks.planning.linear import TINY, Series
from rewardlab.tasks.policies import mixture_parts
from rewardlab.tasks.task import Task

Counts: TypeAlias = dict[Any, Fraction]
"""The discounted number of times that each (state, action, next state) is taken."""

SAFETY = 10
"""A step's weight is a product of a few rounded numbers, and solving adds a little error. This many allow for both."""


class Estimate(NamedTuple):
    """A `gap` for each transition, and the most that its `error` may be."""

    gap: Floats
    error: Floats


class _Visits(NamedTuple):
    """A stationary policy's `flow` J for each row, the `series` of its P_γᵀ, and its `visits` d for each state.

    If each step is off by the part `rounding`, then d is off by at most that part of `scale`, which is d (I − P_γ)⁻¹.
    """

    flow: Floats
    series: Series
    visits: Floats
    scale: Floats
    rounding: float


class OccupancyGaps:
    """The gaps between the policies of one goal. A policy is a mapping, or a mixture of mappings.

    Attributes
    ----------
    transitions : list of (state, action, next state)
        Repeated rows count as one transition.
    """

    def __init__(self, task: Task) -> None:
        self.task = task
        world = task.world
        numbers: dict[Any, int] = {}
        self._transition = np.array([numbers.setdefault(each, len(numbers)) for each in world.transitions()])
        self.transitions = list(numbers)
        # Probabilities may miss a sum of 1 by a little, and the exact ones are rescaled.
        self._rescaling = float(abs(world.expect(np.ones(len(world))) - 1).max())
        self._visits: dict[int, _Visits] = {}  # by the policy's id
        self._counts: dict[int, Counts] = {}

    def estimate(self, better: Any, worse: Any) -> Estimate:
        """ρ(better) − ρ(worse) in floats. The occupancy of a mixture is the weighted mean of its parts'."""
        gap = np.zeros(len(self.transitions))
        error = np.zeros(len(self.transitions))
        for (weight, one), (other_weight, other) in product(mixture_parts(better), mixture_parts(worse)):
            by_row = self._between(self._visits_of(one), self._visits_of(other))
            gap += float(weight * other_weight) * np.bincount(self._transition, by_row.gap)
            error += float(weight * other_weight) * np.bincount(self._transition, by_row.error)
        return Estimate(gap, error)

    def exactly(self, better: Any, worse: Any) -> Counts:
        """The same in fractions, which is far slower. Transitions with no gap are left out."""
        for policy in (better, worse):
            if id(policy) not in self._counts:
                self._counts[id(policy)] = exact_occupancy(self.task, policy)
        return difference(self._counts[id(better)], self._counts[id(worse)])

    def _visits_of(self, policy: Any) -> _Visits:
        if id(policy) not in self._visits:
            world = self.task.world
            chain = Chain(world, policy)
            endings = classify(chain, self.task.discount)
            endings.require_values(world, world.start > 0, "so its occupancy is infinite")
            series = Series(endings.ending_matrix.T.tocsr())
            visits = series.sum(world.start)
            flow = chain.flow * endings.ending[world.state]
            rounding = SAFETY * (_rounding_of(policy) + self._rescaling)
            self._visits[id(policy)] = _Visits(flow, series, visits, abs(series.sum(abs(visits))), rounding)
        return self._visits[id(policy)]

    def _between(self, one: _Visits, other: _Visits) -> Estimate:
        """The gap of each row. Its error comes from the same sums, with nothing allowed to cancel."""
        world = self.task.world

        def arriving(by_row: Floats) -> Floats:
            return np.bincount(world.next_state, self.task.discount * by_row, len(world.states)).astype(float)

        direct = one.visits[world.state] * (one.flow - other.flow)
        later = other.series.sum(arriving(direct))

        differs = np.bincount(world.state, one.flow != other.flow) > 0
        direct_scale = (differs * one.scale)[world.state] * (one.flow + other.flow)
        later_scale = abs(other.series.sum(arriving(direct_scale) + abs(later)))
        error = (one.rounding + other.rounding) * (direct_scale + later_scale[world.state] * other.flow)
        return Estimate(direct + later[world.state] * other.flow, error + TINY * (error > 0))


def difference(first: Counts, second: Counts) -> Counts:
    """The first counts less the second, where they differ."""
    gaps = dict(first)
    for transition, count in second.items():
        gaps[transition] = gaps.get(transition, 0) - count
    return {transition: gap for transition, gap in gaps.items() if gap}


def _rounding_of(policy: Mapping[Any, Any]) -> float:
    """The part by which the policy's probabilities, as floats, may differ from the fractions that they stand for."""
    rounding = ROUNDING
    for rule in policy.values():
        if isinstance(rule, Mapping):
            rounding = max(rounding, *map(relative_error, rule.values()))
    return rounding
