"""A rough rehearsal of column generation, which finds the weights at which to plan exactly.

Most columns only lead the prices towards their final values, and are then dropped. If the states mix quickly, a few
sweeps estimate such a column at a small part of its cost. Nothing but weights is kept, so a poor rehearsal loses only
time. Sweeps are slow to correct the common level of the values, and the total of the visits. Each of those is set from
the rule that an episode ends exactly once: Σ visits(s) · Pr(the step from s ends it) = 1.
"""

import numpy as np

from rewardlab.arithmetic import ConvergenceError
from rewardlab.tasks.dynamics import Floats, Indices
from rewardlab.tasks.planning.bellman import Bellman
from rewardlab.tasks.planning.master import Column, Master
from rewardlab.tasks.planning.weighted import Point, WeightedPlanner, best_for

MOST_ROUNDS = 200
"""Two floors need about 25 rounds, and each further floor about 15 more."""

CORRECTIONS = 4
SWEEPS = 4
"""An estimate is corrected that many times, with this many sweeps before each. On a random graph, all those sweeps
leave about a ten-thousandth of the difference from the last estimate."""


def promising_weights(planner: WeightedPlanner, master: Master, columns: list[Column]) -> list[Floats]:
    """The weights whose optima seem to be needed beside the `columns`. This uses up `master`, which begins empty."""
    master.add(columns)
    known = [column.point for column in columns if not column.is_lap]
    values = np.zeros(len(planner.world.states))
    tried = []
    for _ in range(MOST_ROUNDS):
        weights = master.priced_weights
        bellman = planner.weighted(weights[:-1])
        nearest = best_for(weights[:-1], known)
        with np.errstate(all="ignore"):  # with no discount, an estimate may never end
            values, chosen = _rough_plan(bellman, values, nearest)
            if not np.isfinite(values).all() or any(np.array_equal(chosen, point.chosen) for point in known):
                break
            try:
                point = planner.visiting(chosen, _rough_visits(bellman, chosen, nearest.visits))
            except ConvergenceError:
                break
        column = columns[0]._replace(point=point, is_lap=False)
        if not master.would_gain_from(column):
            break
        master.add([column])
        known.append(point)
        tried.append(weights)
    shares = master.shares[len(columns) :]
    return [weights for weights, share in zip(tried, shares, strict=True) if share]


def _rough_plan(bellman: Bellman, values: Floats, nearest: Point) -> tuple[Floats, Indices]:
    """Value iteration from `values`, for a task whose optimal policy visits about the same states as the `nearest`."""
    for _ in range(CORRECTIONS):
        for _ in range(SWEEPS - 1):
            values = bellman.highest(bellman.choice_values(values))
        backed_up, chosen = bellman.best(bellman.choice_values(values))
        values = backed_up + nearest.visits @ (backed_up - values)
    return values, chosen


def _rough_visits(bellman: Bellman, chosen: Indices, visits: Floats) -> Floats:
    """Sweeps of d = start + P_γᵀ d, from a similar policy's `visits`."""
    arrivals = bellman.matrix[chosen].T
    chance_of_ending = 1 - bellman.expected_discount[chosen]
    for _ in range(CORRECTIONS):
        for _ in range(SWEEPS):
            visits = bellman.world.start + arrivals @ visits
        visits = visits / (visits @ chance_of_ending)
    return visits
