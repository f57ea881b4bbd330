"""The front over stationary deterministic policies, by branch and bound. The problem is NP-hard, so there is a limit.

A node fixes the actions of some states that the start can reach. What it can still achieve is bounded by a set of
optimistic vectors for each state, which come from value iteration on sets, starting from the ideal point.
"""

import heapq
from collections.abc import Iterator
from itertools import count

import numpy as np

from rewardlab.objectives.orders import TIE, pareto_optimal
from rewardlab.tasks.dynamics import Floats
from rewardlab.tasks.planning import solve
from rewardlab.tasks.policies import Choices, Policy, choice_probabilities
from rewardlab.tasks.programme import payoffs
from rewardlab.tasks.task import Task

MAX_STATES, MAX_NODES, SET_SIZE, SWEEPS = 500, 50_000, 200, 60


def deterministic_points(task: Task, known: Floats, policies: list[Policy]) -> tuple[Floats, list[Policy]]:
    """The front, given some `known` points of it and their `policies`."""
    if len(task.states) > MAX_STATES:
        raise ValueError(
            f"The deterministic front is limited to {MAX_STATES} states, and this world has {len(task.states):,}."
        )
    tree, fallback = _Tree(task), np.flatnonzero(choice_probabilities(task.world, policies[0]))
    points, policies, order = known.copy(), list(policies), count()
    units = np.where((size := abs(known).max(axis=0)) > 0, size, 1)
    heap: list[tuple[float, int, dict[int, int]]] = [(0, 0, {})]

    def hopes(vectors: Floats) -> Floats:
        return np.asarray(vectors[~(points[:, None] >= vectors - TIE * units).all(axis=2).any(axis=0)])

    while heap:
        fixed = heapq.heappop(heap)[2]
        bound, state = tree.bound(fixed)
        if not len(hopes(bound)):
            continue
        if state is None:
            chosen = fallback.copy()
            chosen[list(fixed)] = list(fixed.values())
            policies.append(Choices(task.world, chosen))
            points = np.vstack([points, bound])
            continue
        for choice in tree.choices[state]:
            if (node := next(order)) > MAX_NODES:
                raise ValueError(
                    f"The deterministic front needs more than {MAX_NODES:,} partial policies, which is the limit. "
                    "The mixed front is far cheaper."
                )
            if len(left := hopes(tree.bound(child := fixed | {state: choice})[0])):
                heapq.heappush(heap, (-round((left / units).sum(axis=1).max(), 9), -node, child))
    kept = pareto_optimal(points)
    return points[kept], [policies[i] for i in kept]


class _Tree:
    def __init__(self, task: Task) -> None:
        world = task.world
        self.start, self.payoff = world.start, payoffs(task).T
        self.matrix = world.by_choice(task.discount).toarray()
        self.choices = [np.flatnonzero(world.choice_state == s).tolist() for s in range(len(world.states))]
        self.ideal = np.array([solve(task.replace(reward=r)).values for r in task.objectives.values()]).T
        self.sets = [row[None] for row in self.ideal]
        for _ in range(SWEEPS):
            before = list(self.sets)
            for s in reversed(range(len(self.sets))):
                options = np.vstack(list(self._options(s)))
                if len(options := options[pareto_optimal(options)]) <= SET_SIZE:
                    self.sets[s] = options
            if all(np.array_equal(a, b) for a, b in zip(before, self.sets, strict=True)):
                break

    def _options(self, s: int) -> Iterator[Floats]:
        return (self.payoff[choice] + self._ahead(self.matrix[choice]) for choice in self.choices[s])

    def _ahead(self, weights: Floats) -> Floats:
        """Optimistic values from states with these weights: a set for the heaviest, and the ideal for the rest."""
        s = int(weights.argmax())
        return np.asarray(weights @ self.ideal + weights[s] * (self.sets[s] - self.ideal[s]))

    def bound(self, fixed: dict[int, int]) -> tuple[Floats, int | None]:
        """Vectors of which one is at least as good as any completion, and the next state to decide, if any is left."""
        states, chosen = list(fixed), list(fixed.values())
        steps = self.matrix[chosen]
        # A loop with no discount gets a huge number of visits: harmless if it pays nothing, and hopeless if it costs.
        visits = np.linalg.solve(np.eye(len(states)) - (1 - 1e-14) * steps[:, states].T, self.start[states])
        arrivals, reached = self.start + visits @ steps, (self.start > 0) | steps.any(axis=0)
        arrivals[states], reached[states] = 0, False
        earned = visits @ self.payoff[chosen]
        if (abs(earned) > 1e11 * abs(self.payoff).max(axis=0)).any():
            return np.empty((0, len(earned))), None
        if not reached.any():
            return earned[None], None
        return earned + self._ahead(arrivals), int(np.where(reached, arrivals, -1).argmax())
