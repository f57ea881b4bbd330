"""The choice between sweeps and the linear solves of policy iteration. It changes the time, and never the accuracy."""

import math

from rewardlab.tasks.planning.bellman import Bellman
from rewardlab.tasks.planning.extrapolation import Sweeper
from rewardlab.tasks.planning.factors import entry_rows, has_few_forks, is_thin, longest_step, mean_step, short_step

SMALL = 500
"""Up to this many states, the calls that sweeps make cost more than a few linear solves, if those are by LAPACK."""

LARGEST_DISCOUNT_FOR_SWEEPS = 0.99999
"""With a larger discount than this, rounding keeps MacQueen's bounds too wide."""

LONG_HORIZON = 50
"""With a longer horizon than this, linear solves are quicker than sweeps along a path."""

SWEEPS_BEFORE_LOOKING = 300
"""Where episodes end, they may be far shorter than the horizon. So the sweeps get this many before we look for an
order of the states that suits a factorisation, which itself costs over a hundred."""

SWEEPS_FOR_A_STEP = 15
"""One factorisation costs about this many sweeps for each state that a step passes, on average, in that order."""

SWEEPS_FOR_SMALL_VALUES = 100
"""Once the largest values are settled, the smaller ones get as many sweeps again, and this many more."""

FEWEST_ROUNDS = 50
MOST_ROUNDS = 1_000
ENTRIES_FOR_A_ROUND = 10_000
"""Where states mix slowly, sweeps may not converge, but the factors may have states² entries. So the sweeps get the
fewest rounds and one more for each this many entries, up to the most."""


def suits_sweeps(bellman: Bellman) -> bool:
    """Whether to begin with modified policy iteration."""
    states = len(bellman.first)
    if not bellman.discounted or is_thin(states, reach=states):
        return False
    if states <= SMALL and is_thin(states, longest_step(bellman.matrix, bellman.state[entry_rows(bellman.matrix)])):
        return False
    return bool(bellman.expected_discount.max() <= LARGEST_DISCOUNT_FOR_SWEEPS)


class Patience:
    """How long a `sweeper` may go on before policy iteration takes over, in a task whose episodes `may_end`."""

    def __init__(self, sweeper: Sweeper, horizon: float, may_end: bool) -> None:
        self.most_rounds = min(FEWEST_ROUNDS + sweeper.states**2 // ENTRIES_FOR_A_ROUND, MOST_ROUNDS)
        self._sweeper = sweeper
        self._horizon = horizon
        self._may_end = may_end
        self._may_suit_solves = horizon > LONG_HORIZON
        self._most_sweeps = math.inf

    def reached_rounding(self) -> None:
        """Note that the largest values are settled."""
        self._most_sweeps = min(self._most_sweeps, 2 * self._sweeper.count + SWEEPS_FOR_SMALL_VALUES)

    def has_run_out(self) -> bool:
        """Whether policy iteration should take over now."""
        is_time_to_look = not self._may_end or self._sweeper.count >= SWEEPS_BEFORE_LOOKING
        if self._may_suit_solves and is_time_to_look and not self._sweeper.is_quick:
            self._may_suit_solves = False
            self._most_sweeps = min(self._most_sweeps, self._sweeps_before_solves())
        return self._sweeper.count >= self._most_sweeps

    def _sweeps_before_solves(self) -> float:
        """Sweeps take time in proportion to the horizon, and a factorisation in proportion to the length of a step."""
        matrix = self._sweeper.matrix
        step = 0 if has_few_forks(matrix) else mean_step(matrix)
        if step > min(short_step(self._sweeper.states), (self._horizon - LONG_HORIZON) / 2):
            return math.inf
        return SWEEPS_FOR_A_STEP * step if self._may_end else 0
