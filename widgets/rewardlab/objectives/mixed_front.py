"""The vertices of the front over all policies, by linear support: no policy is ever listed.

The best weighted value, max of w·J over policies, is convex and piecewise linear in the weights w. The points found so
far give a lower envelope of it. If the two agree at every corner of the envelope, they agree everywhere. If not,
planning at that corner gives a new point.
"""

import numpy as np
from scipy.optimize import linprog
from scipy.spatial import HalfspaceIntersection
from tqdm import tqdm

from rewardlab.objectives.orders import pareto_optimal
from rewardlab.tasks.dynamics import Floats
from rewardlab.tasks.evaluation import evaluate
from rewardlab.tasks.linear import Flags
from rewardlab.tasks.planning import can_loop, solve
from rewardlab.tasks.policies import Policy
from rewardlab.tasks.programme import objective_values, payoffs, typical_sizes
from rewardlab.tasks.task import Task

MARGIN, MAX_POINTS, MAX_CORNERS, BANK = 1e-8, 1_000, 300_000, 100_000


def mixed_vertices(task: Task) -> tuple[Floats, list[Policy]]:
    """Each vertex, with a deterministic policy that achieves it. A vertex must stand out by one part in 10⁸."""
    search = _Search(task)
    corners, checked = np.eye(len(task.objectives)), set()
    with tqdm(desc="Finding the front", unit=" corners", delay=3, leave=False) as progress:
        while len(corners):
            for chunk in np.array_split(corners, -(-len(corners) // 64)):
                search.check(chunk)
                checked |= {corner.round(9).tobytes() for corner in chunk}
                progress.update(len(chunk))
            corners = np.array([c for c in _corners(np.array(search.points)) if c.round(9).tobytes() not in checked])
            if len(search.points) > MAX_POINTS or len(corners) > MAX_CORNERS:
                raise ValueError(
                    f"The front has more than {MAX_POINTS:,} vertices or {MAX_CORNERS:,} faces, which is the limit."
                )
    points = np.array(search.points)
    kept = list(pareto_optimal(points))
    for i in list(kept):
        if len(kept) > 1 and _lead(points[i], points[[k for k in kept if k != i]]) <= MARGIN:
            kept.remove(i)
    return points[kept] * search.units, [search.policies[i] for i in kept]


class _Search:
    """The points found so far, with each objective in units of its own largest value."""

    def __init__(self, task: Task) -> None:
        self.task, self.loops = task, can_loop(task)
        self.matrix, payoff = task.world.by_choice(task.discount), payoffs(task)
        # Points near the front's extremes set the units, so that a huge penalty which they all avoid does not.
        typical = typical_sizes(payoff)
        sizes = task.replace(objectives=dict(zip(task.objectives, abs(payoff)[:, task.world.choice], strict=True)))
        extremes = [solve(task.weighted((w + 1e-4) / typical)).policy for w in np.eye(len(payoff))]
        largest = np.max([objective_values(sizes, policy) for policy in extremes], axis=0)
        self.units = np.where(largest > 0, largest, typical)
        self.payoff = payoff.T / self.units
        self.points: list[Floats] = []
        self.policies: list[Policy] = []
        self.bank: list[Floats] = []  # for each policy met, its values: states × objectives

    def _values(self, policy: Policy) -> Floats:
        return np.array([evaluate(self.task.replace(reward=r), policy).values for r in self.task.objectives.values()]).T

    def _known_best(self, corners: Floats) -> Flags:
        """Where the best of the policies met already obeys the Bellman equation, so that there is no need to plan."""
        if self.loops or not self.bank or len(self.bank) * len(self.task.states) > BANK:
            return np.zeros(len(corners), dtype=bool)
        values = (np.array(self.bank) @ corners.T).max(axis=0)
        gains = self.payoff @ corners.T + self.matrix @ values - values[self.task.world.choice_state]
        return np.asarray(gains.max(axis=0) <= 1e-13)

    def check(self, corners: Floats) -> None:
        """Plan at each corner that needs it, and keep any new point."""
        for w in corners[~self._known_best(corners)]:
            # A weight of exactly 0 would let a policy lose any amount of that objective, or pay it for ever.
            policy = solve(self.task.weighted((w + 1e-10) / self.units)).policy
            values = self._values(policy) / self.units
            point = self.task.world.start @ values
            if len(self.bank) * len(values) <= BANK and not any(np.array_equal(values, other) for other in self.bank):
                self.bank.append(values)
            if not self.points or (np.array(self.points) - point).min(axis=1).max() < -MARGIN / 10:
                self.points.append(point)
                self.policies.append(policy)


def _corners(points: Floats) -> Floats:
    """The weights at the vertices of {(w, t): t ≥ w·p for every point p}, with w in the simplex."""
    n, d = points.shape
    top = abs(points).max() + 2
    # The coordinates are w₁ … w_{d−1} and t. Each row (a, b) means a·x + b ≤ 0.
    above = np.column_stack([points[:, :-1] - points[:, -1:], -np.ones(n), points[:, -1]])
    walls = np.vstack([-np.eye(d - 1, d + 1), [1] * (d - 1) + [0, -1], [0] * (d - 1) + [1, -top]])
    found = HalfspaceIntersection(
        np.vstack([above, walls]), np.append(np.full(d - 1, 1 / d), top - 1), qhull_options="Qx Q12"
    ).intersections
    weights = np.column_stack([found[:, :-1], 1 - found[:, :-1].sum(axis=1)])[found[:, -1] < top - 0.5].clip(0)
    return np.asarray(weights[np.unique(weights.round(9), axis=0, return_index=True)[1]])


def _lead(point: Floats, others: Floats) -> float:
    """The most by which some weights put `point` ahead of all the `others`."""
    d = len(point)
    behind = np.column_stack([others - point, np.ones(len(others))])
    bounds, tight = [(0, None)] * d + [(None, None)], {"primal_feasibility_tolerance": 1e-10}
    return float(
        -linprog([0] * d + [-1], behind, np.zeros(len(others)), [[1] * d + [0]], [1], bounds, options=tight).fun
    )
