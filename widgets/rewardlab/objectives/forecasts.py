"""About how many partial policies the search for a deterministic front must try, at least, told before it begins.

No policy lies beyond the mixed front. So a node with a vector beyond it can never be dropped, and is sure to be
branched. Those nodes are counted from a random sample at each depth, in which each one stands for many.
"""

import numpy as np

from rewardlab.objectives.envelope import corner_weights, values_of
from rewardlab.objectives.partial_policies import COMPLETE, Bounds, StateSets
from rewardlab.tasks.dynamics import Floats
from rewardlab.tasks.planning.weighted import Point

PROBES = 32
"""About this many nodes are followed at each depth."""

FEW_DIRECTIONS = 8
"""The quick forecast plans for this many weights."""

MOST_DIRECTIONS = 300
"""The other forecast looks at no more than this many faces of the mixed front."""

CLEARLY = 1e-7
"""A vector is beyond the front if it is so by this part of the values' sizes. No vertex that is left out reaches it."""


def quick_forecast(bounds: Bounds, enough: float) -> float:
    """A low forecast that needs only a few plans. One sweep from their values gives sets below the search's."""
    planner = bounds.planner
    widths = np.ptp(values_of(planner.extremes()), axis=0)
    if not widths.any():  # the front is one point
        return 0
    directions = np.random.default_rng(0).dirichlet(np.ones(len(widths)), FEW_DIRECTIONS)
    directions /= np.where(widths > 0, widths, np.inf)
    optima = [planner.optimum(weights / weights.max()) for weights in directions]
    sets = bounds.swept(np.stack([planner.state_values(point.chosen) for point in optima], axis=1), sweeps=1)
    return _count(bounds, sets, optima, directions, enough)


def forecast(bounds: Bounds, sets: StateSets, vertices: list[Point], enough: float) -> float:
    """A closer forecast, from the search's own `sets` and the `vertices` of the mixed front."""
    directions = np.array(list(corner_weights(vertices).values()))
    return _count(bounds, sets, vertices, directions[:: len(directions) // MOST_DIRECTIONS + 1], enough)


def _count(bounds: Bounds, sets: StateSets, optima: list[Point], directions: Floats, enough: float) -> float:
    """The forecast, or a number above `enough`. For each of the `directions`, the `optima` include an optimal point."""
    highest = np.array([point.values + CLEARLY * point.size for point in optima])
    reaches = (highest @ directions.T).max(axis=0)
    units = directions @ np.max([point.size for point in optima], axis=0)
    units[units == 0] = 1

    rng = np.random.default_rng(0)
    sample = [bounds.root()]
    stands_for = np.ones(1)
    nodes = 0.0
    while sample and nodes <= enough:
        bound = sets.bound(sample)
        beyond = ((bound.vectors @ directions.T - reaches) / units).max(axis=1)
        is_complete = [policy.next_state == COMPLETE for policy in sample]
        excess = np.where(is_complete, 0, bound.highest(beyond).clip(min=0))
        if not excess.any():
            break
        chances = _chances(stands_for, excess)
        followed = np.flatnonzero(rng.random(len(sample)) < chances)
        children = list(bounds.children([sample[i] for i in followed]))
        sample = [child for _, child in children]
        stands_for = (stands_for[followed] / chances[followed])[[parent for parent, _ in children]]
        nodes += stands_for.sum()
    return nodes


def _chances(stands_for: Floats, excess: Floats) -> Floats:
    """The chance that each node is followed. One that is further beyond the front has many more descendants."""
    if np.count_nonzero(excess) <= PROBES:
        return np.sign(excess)
    importance = stands_for * (excess / excess.max()) ** 2
    return np.asarray(np.minimum(PROBES * importance / importance.sum(), 1))
