"""When modified policy iteration may stop."""

from typing import NamedTuple

import numpy as np

from rewardlab.rounding import EPSILON, ROUNDING
from rewardlab.tasks.dynamics import Flags, Floats, Indices
from rewardlab.tasks.planning.bellman import Backup, Bellman
from rewardlab.tasks.planning.factors import entry_rows
from rewardlab.tasks.planning.improvement import Plan
from rewardlab.tasks.planning.linear import TINY

SAME_DISCOUNT = 1e-12
"""Expected discounts that are this close are one constant discount, apart from rounding."""

LAST_DIGITS = ROUNDING / 2
"""A state is settled when its equation holds to this part of the size of its terms."""

NEAR_ROUNDING = 50
"""When the states with the largest values are settled, MacQueen's error is within this many times its own rounding."""


class Bounds(NamedTuple):
    """What one backup shows: every optimal value is within `error` of the backed-up value plus `shift`.

    `rounding` is the part of the error that no sweep can remove, and `largest` is the size of the largest value.
    The lead of one action over another is sure to within `doubt`. With one discount, `common` is the change that all
    states have in common, which no sweep needs to pass on.
    """

    shift: float
    error: float
    rounding: float
    largest: float
    doubt: float
    common: float

    @property
    def are_near_rounding(self) -> bool:
        """Whether further sweeps can hardly narrow them."""
        return self.error <= NEAR_ROUNDING * self.rounding


class StoppingRule:
    """The tests that a task's values are accurate enough.

    Each backup passes on a part γ of the change before it, and γ + γ² + … is the horizon γ / (1 − γ). `horizon` is its
    largest value over the choices. `one_discount` says that all choices have the same, and that no episode ends.
    """

    def __init__(self, bellman: Bellman, tolerance: float) -> None:
        self._bellman = bellman
        self._tolerance = tolerance
        self._is_final = _final_states(bellman)
        least = float(bellman.expected_discount.min())
        most = float(bellman.expected_discount.max())
        self._shortest_horizon = least / (1 - least)
        self.horizon = most / (1 - most)
        self.one_discount = most - least <= SAME_DISCOUNT and not self._is_final.any()

    def macqueen_bounds(self, backup: Backup, change: Floats) -> Bounds:
        """Bounds from the least and the most that all later backups can add, when the last one made this `change`."""
        least_change = float(change.min())
        most_change = float(change.max()) + backup.forgone
        low = min(self._shortest_horizon * least_change, self.horizon * least_change)
        high = max(self._shortest_horizon * most_change, self.horizon * most_change) + backup.forgone
        shift = (low + high) / 2
        largest = float(max(backup.values.max() + shift, -backup.values.min() - shift))
        rounding_of_backup = 2 * EPSILON * largest
        rounding = rounding_of_backup * (1 + self.horizon)
        error = (high - low) / 2 + rounding
        doubt = 2 * error + most_change - least_change
        nearest_to_zero = min(max(0, least_change), most_change - backup.forgone)
        has_common_change = self.one_discount and abs(nearest_to_zero) > rounding_of_backup
        return Bounds(shift, error, rounding, largest, doubt, common=nearest_to_zero if has_common_change else 0)

    def proven_plan(self, backup: Backup, choice_values: Floats, bounds: Bounds) -> Plan | None:
        """The plan, if the bounds settle every value at its own scale, and can hide neither a tie nor a gain."""
        if bounds.error > self._tolerance * bounds.largest:
            return None
        bellman = self._bellman
        plan = self._plan(backup.chosen, backup.values + bounds.shift)
        if bounds.error > self._tolerance * plan.scale.min(where=~self._is_final, initial=bounds.largest):
            return None
        may_be_best = choice_values >= bellman.for_each_choice(backup.values - bounds.doubt)
        if np.count_nonzero(may_be_best) == len(plan.chosen):
            return plan
        is_best = bellman.greedy_choices(choice_values, bellman.noise(plan.scale))
        if (may_be_best & ~is_best).any():
            return None
        return plan._replace(chosen=bellman.first_of(is_best))

    def settled_plan(self, backup: Backup, choice_values: Floats) -> Plan:
        """The plan when every state `is_settled`, with ties going to the first action."""
        bellman = self._bellman
        plan = self._plan(backup.chosen, backup.values)
        is_best = bellman.greedy_choices(choice_values, bellman.noise(plan.scale))
        return plan._replace(chosen=bellman.first_of(is_best))

    def _plan(self, chosen: Indices, values: Floats) -> Plan:
        if self._is_final.any():
            values = np.where(self._is_final, self._bellman.highest(self._bellman.reward), values)
        return Plan(chosen, values, np.maximum(abs(values), self._bellman.size[chosen]))


def is_settled(residual: Floats, size_of_terms: Floats) -> Flags:
    """Whether each state's equation holds to its own last digits."""
    return np.asarray(abs(residual) <= LAST_DIGITS * size_of_terms + TINY)


def _final_states(bellman: Bellman) -> Flags:
    """The states in which every choice ends the episode, or stays put and pays nothing. Their values are known."""
    is_last = bellman.expected_discount == 0
    unpaid = ((bellman.size == 0) & ~is_last).nonzero()[0]
    # The first entry of a row rules out most choices, at little cost.
    unpaid = unpaid[bellman.matrix.indices[bellman.matrix.indptr[unpaid]] == bellman.state[unpaid]]
    if len(unpaid):
        steps = bellman.matrix[unpaid]
        rows = entry_rows(steps)
        is_last[unpaid] = np.bincount(rows, steps.indices != bellman.state[unpaid][rows], len(unpaid)) == 0
    if not is_last.any():
        return np.zeros(len(bellman.first), dtype=bool)
    return np.asarray(np.logical_and.reduceat(is_last, bellman.first))
