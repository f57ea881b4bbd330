"""Finding someone's best policy by asking which of two value vectors they prefer.

Their weights are unknown. Each answer cuts the set of weights that are still plausible, and a question is asked only
when that set does not settle it. `prefer(u, v)` answers True if u is at least as good as v. The methods
are reconstructed from section 4.2 of Weng (2016).
"""

from collections.abc import Callable
from itertools import product
from typing import NamedTuple

import numpy as np

from rewardlab.objectives.fronts import Front
from rewardlab.tasks.dynamics import Floats
from rewardlab.tasks.planning.evaluation import TOLERANCE
from rewardlab.tasks.planning.linear import TINY, ConvergenceError
from rewardlab.tasks.planning.occupancies import objective_values, payoffs
from rewardlab.tasks.planning.solver import can_loop
from rewardlab.tasks.policies import Choices, Policy
from rewardlab.tasks.task import Task

Prefer = Callable[[Floats, Floats], bool]
MAX_SWEEPS = 100_000

ON_A_CUT = 1e-11
"""A corner lies on a cut if c·w is this small beside its terms. Each corner inherits the rounding of earlier ones."""


class Weights:
    """The plausible weights: a polytope in the simplex, kept as its `corners`, with the `cuts` c·w ≥ 0 that made it."""

    def __init__(self, objectives: int, prefer: Prefer) -> None:
        self.corners, self.cuts, self.prefer, self.queries = np.eye(objectives), np.eye(objectives), prefer, 0

    def better(self, u: Floats, v: Floats, slack: Floats) -> bool:
        """Whether to take u over v. Gaps within each objective's `slack` are not worth a question."""
        gaps, allowed = self.corners @ (u - v), self.corners @ slack
        if (gaps >= -allowed).all():
            return True
        if (gaps <= allowed).all():
            return False
        answer = self.prefer(u.copy(), v.copy())
        if not isinstance(answer, bool | np.bool_):
            raise ValueError(f"Asked about {u} and {v}, prefer gave {answer!r}, and not True or False.")
        self.queries += 1
        self._cut((u - v if answer else v - u) / abs(gaps).max())
        return bool(answer)

    def _cut(self, cut: Floats) -> None:
        side, d = self.corners @ cut, len(cut)
        side[abs(side) <= ON_A_CUT * (self.corners @ abs(cut))] = 0
        tight = abs(self.corners @ self.cuts.T) <= ON_A_CUT * (self.corners @ abs(self.cuts.T))
        crossings = [
            (side[i] * self.corners[j] - side[j] * self.corners[i]) / (side[i] - side[j])
            for i, j in product(np.flatnonzero(side > 0), np.flatnonzero(side < 0))
            if (tight[i] & tight[j]).sum() >= d - 2 and tight[:, tight[i] & tight[j]].all(axis=1).sum() == 2  # an edge
        ]
        self.corners = np.vstack([self.corners[side >= 0], *crossings])
        self.cuts = np.vstack([self.cuts, cut / abs(cut).max()])


class Chosen(NamedTuple):
    """The `policy` settled on, its start `values`, and the number of `queries` asked."""

    policy: Policy
    values: Floats
    queries: int


def choose_from(front: Front, prefer: Prefer) -> Chosen:
    """A knock-out among the points of a front, or of its cover.

    With truthful answers, the winner of an ε-cover is worth at least the best value over 1 + ε.
    """
    weights, leader = Weights(len(front.objectives), prefer), 0
    for i in range(1, len(front)):
        u, v = front.values[leader], front.values[i]
        if not weights.better(u, v, slack=TOLERANCE * np.maximum(abs(u), abs(v))):
            leader = i
    return Chosen(front.policies[leader], front.values[leader], weights.queries)


def interactive_value_iteration(task: Task, prefer: Prefer, tolerance: float = 1e-6) -> Chosen:
    """Value iteration on vectors, which asks when it cannot tell two actions apart. It serves every state.

    It stops when no value moves by `tolerance` times its own size, for any plausible weights.
    """
    if can_loop(task):
        raise ValueError(
            "Interactive value iteration needs every policy to end or be discounted. Take a discount below 1."
        )
    world, payoff = task.world, payoffs(task).T
    matrix, weights = world.by_choice(task.discount), Weights(payoff.shape[1], prefer)
    values = np.zeros((len(world.states), payoff.shape[1]))
    sizes = np.zeros(values.shape)  # how large each value has been, if nothing cancelled
    chosen = np.searchsorted(world.choice_state, np.arange(len(values)))
    for _ in range(MAX_SWEEPS):
        worth, worth_sizes = payoff + matrix @ values, abs(payoff) + matrix @ sizes
        before = chosen.copy()
        for choice, s in enumerate(world.choice_state):
            if choice != chosen[s]:
                slack = tolerance * np.maximum(worth_sizes[choice], worth_sizes[chosen[s]])
                if not weights.better(worth[chosen[s]], worth[choice], slack):
                    chosen[s] = choice
        change, values = (worth[chosen] - values) @ weights.corners.T, worth[chosen]
        sizes = np.maximum(sizes, worth_sizes[chosen])
        if (abs(change) <= tolerance * sizes @ weights.corners.T + TINY).all() and np.array_equal(before, chosen):
            policy = Choices(world, chosen)
            return Chosen(policy, objective_values(task, policy), weights.queries)
    raise ConvergenceError(f"Interactive value iteration had not settled after {MAX_SWEEPS:,} sweeps.")
