"""The λ-operator for transition-based discounts and traces, and how much it contracts (White 2017).

    T v = r^λ + P^λ v,    r^λ = (I − P_γλ)⁻¹ r_π,    P^λ = (I − P_γλ)⁻¹ (P_γ − P_γλ).

P^λ is dense even when the world is sparse, so it is applied through sparse LU factors and never formed unless asked
for.
"""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse
from scipy.sparse.linalg import LinearOperator, eigsh, splu

from rewardlab.tasks.analysis.long_run import stationary_distribution
from rewardlab.tasks.dynamics import Dynamics, Floats
from rewardlab.tasks.endings import EndlessLoopError, describe_loop
from rewardlab.tasks.graphs import closed_classes, reachable
from rewardlab.tasks.planning.linear import ConvergenceError, accumulate
from rewardlab.tasks.policies import Chain, Policy
from rewardlab.tasks.task import PerRow, Task, per_row, per_state

DENSE, MAX_DENSE = 100, 5_000


def _ending(chain: Chain, factor: Floats, consequence: str) -> sparse.csr_array:
    """The chain's matrix with `factor`, whose powers must die out."""
    matrix, leaks = chain.matrix(factor), chain.expect(factor < 1) > 0
    if not leaks.all() and (loop := closed_classes(matrix, leaks)).max() >= 0:
        raise EndlessLoopError(f"{describe_loop(chain.world, loop == 0)}, so {consequence}.")
    return matrix


def _stationary_weights(world: Dynamics, behaviour: Policy) -> Floats:
    """A norm divides by its weights, so a tiny one must not be taken for 0."""
    weights = stationary_distribution(world, behaviour)
    for s in np.flatnonzero(reachable(Chain(world, behaviour).matrix(), weights > 0) & (weights < 1e-300)):
        raise ConvergenceError(f"State {world.states[s]!r} is visited so rarely that its weight is lost to rounding.")
    return weights


class LambdaOperator:
    """Call it on an estimate, one value a state, for the expected λ-return. `reward` is r^λ."""

    def __init__(self, task: Task, policy: Policy, trace: PerRow = 0) -> None:
        self.task, self.chain = task, Chain(task.world, policy)
        lam = per_row(task.world, trace, "trace", within=(0, 1))
        onward = _ending(self.chain, task.discount * lam, "with a trace of 1 there the λ-return never ends")
        self.bootstrap = self.chain.matrix(task.discount * (1 - lam))
        self._factors = splu((sparse.eye_array(len(task.states)) - onward).tocsc())

    @property
    def reward(self) -> Floats:
        return np.asarray(self._factors.solve(self.chain.expect(self.task.reward)))

    def times(self, vectors: Floats) -> Floats:
        """P^λ @ vectors."""
        return np.asarray(self._factors.solve(self.bootstrap @ vectors))

    def transposed_times(self, weights: Floats) -> Floats:
        """weights @ P^λ: how much states with these weights borrow from each state."""
        return np.asarray(self.bootstrap.T @ self._factors.solve(weights, trans="T"))

    def __call__(self, estimate: ArrayLike) -> Floats:
        return self.reward + self.times(per_state(self.task.world, estimate, "estimate"))

    def matrix(self) -> Floats:
        """P^λ in full, for up to 5,000 states."""
        if (n := len(self.task.states)) > MAX_DENSE:
            raise ValueError(f"P^λ would be a dense matrix of {n:,} rows, and the limit is {MAX_DENSE:,}. Use times().")
        return self.times(np.eye(n))

    def weights(self, weighting: str | ArrayLike, behaviour: Policy) -> Floats:
        """The weights that `weighting` names: "stationary" for the behaviour's, "emphasis", or one number a state."""
        world = self.task.world
        if not isinstance(weighting, str):
            weights = per_state(world, weighting, "weighting", within=(0, np.inf))
        elif weighting == "stationary":
            weights = _stationary_weights(world, behaviour)
        elif weighting == "emphasis":
            wanted = _stationary_weights(world, behaviour) * self.task.interest
            discounted = _ending(self.chain, self.task.discount, "the emphasis is infinite")
            follow_on = accumulate(discounted.T.tocsr(), wanted) * (wanted.any() and reachable(discounted, wanted > 0))
            weights = wanted + self.bootstrap.T @ follow_on
        else:
            raise ValueError(f"The weighting is {weighting!r}. Give 'stationary', 'emphasis', or one number a state.")
        if not weights.any():
            raise ValueError(
                "No state has any weight. Give some interest to a state that the behaviour keeps visiting."
            )
        return weights

    def norm(self, weights: Floats) -> float:
        """‖P^λ‖ in the norm with these weights. It is infinite if a state with weight borrows from one with none."""
        kept, n = np.flatnonzero(weights > 0), len(weights)
        lent = self.transposed_times((weights > 0).astype(float))
        if (lent[weights == 0] > 1e-12).any():
            return np.inf
        if not lent.any():
            return 0.0
        root = np.sqrt(weights[kept])
        if len(kept) <= DENSE:
            columns = sparse.eye_array(n, format="csc")[:, kept].toarray()
            return float(np.linalg.norm(root[:, None] * self.times(columns)[kept] / root, 2))

        def spread(x: Floats) -> Floats:
            return np.bincount(kept, x, n).astype(float)

        def gram(x: Floats) -> Any:
            return self.transposed_times(spread(root**2 * self.times(spread(x / root))[kept]))[kept] / root

        square = LinearOperator((len(kept), len(kept)), gram, dtype=float)
        return float(np.sqrt(eigsh(square, k=1, which="LA", v0=root, tol=1e-12, return_eigenvectors=False)[0]))


def lambda_operator(task: Task, policy: Policy, trace: PerRow = 0) -> LambdaOperator:
    """T^λ. `trace` is a number, one value a row, or a function of (state, action, next state)."""
    return LambdaOperator(task, policy, trace)


def emphasis(task: Task, policy: Policy, trace: PerRow = 0, behaviour: Policy | None = None) -> Floats:
    """The weights m with mᵀ = (d_μ ∘ i)ᵀ + mᵀP^λ, where μ is `behaviour`, or else the policy itself."""
    return LambdaOperator(task, policy, trace).weights("emphasis", policy if behaviour is None else behaviour)


def contraction(
    task: Task,
    policy: Policy,
    trace: PerRow = 0,
    weighting: str | ArrayLike = "stationary",
    behaviour: Policy | None = None,
) -> float:
    """s_D: the most that one expected TD(λ) update can multiply an error by, over the states of positive weight.

    >>> from rewardlab.worlds import taxi, taxi_policy
    >>> round(contraction(taxi().replace(discount=0.99), taxi_policy(), trace=0.9), 6)
    0.908257
    """
    operator = LambdaOperator(task, policy, trace)
    return operator.norm(operator.weights(weighting, policy if behaviour is None else behaviour))
