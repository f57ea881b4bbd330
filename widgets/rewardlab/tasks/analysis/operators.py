"""The λ-operator for transition-based discounts and trace parameters, and how much it contracts (White 2017).

P^λ is dense even when the MDP is sparse, so it is applied by solving a sparse system, and never formed unless asked
for.
"""

import math

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse

from rewardlab.arithmetic import ConvergenceError, as_floats
from rewardlab.progress import shows_progress
from rewardlab.tasks.analysis.lanczos import eigenvalue_at, largest_eigenvalue
from rewardlab.tasks.analysis.long_run import stationary_distribution
from rewardlab.tasks.analysis.resolvent import MAX_DENSE, Resolvent
from rewardlab.tasks.chains import Chain
from rewardlab.tasks.dynamics import Dynamics, Floats
from rewardlab.tasks.endings import classify
from rewardlab.tasks.graphs import reachable
from rewardlab.tasks.planning.linear import TINY
from rewardlab.tasks.planning.occupancies import discounted_visits
from rewardlab.tasks.policies import Policy
from rewardlab.tasks.task import PerRow, Task, per_row, per_state

FEW_STATES = 100
"""Up to this many states, a dense singular value decomposition is faster than Lanczos's method."""

NO_BOOTSTRAPPING = 1e-12
"""A sum of entries of P^λ that is below this is only rounding."""

NORM_TOLERANCE = 1e-12
"""The relative accuracy asked of Lanczos's method. It can tell a norm of exactly 1 from any real contraction."""


class LambdaOperator:
    """The expected λ-return, as a function of the estimate that it bootstraps from. `lambda_operator` makes one.

    The operator is T v = r^λ + P^λ v, where::

        r^λ = (I − P_γλ)⁻¹ r_π
        P^λ = (I − P_γλ)⁻¹ (P_γ − P_γλ)

    Call it on an estimate, with one value for each state, to get T v.

    Parameters
    ----------
    task : Task
    policy : mapping, or array of shape (states,) or (states, actions)
    trace : number, array of shape (rows,), or function of (state, action, next state)
        The trace parameter λ.

    Attributes
    ----------
    bootstrap : sparse array of shape (states, states)
        P_γ − P_γλ: the weight with which one step bootstraps from each next state.

    Raises
    ------
    EndlessLoopError
        If some state may come to a loop in which γ and λ are always 1, so that its λ-return never ends.

    Examples
    --------
    >>> forever = Task(Dynamics([("rank", "wait", "rank", 1)], start={"rank": 1}), reward=1, discount=0.5)
    >>> LambdaOperator(forever, {}, trace=0)([10])
    array([6.])
    """

    def __init__(self, task: Task, policy: Policy, trace: PerRow = 0) -> None:
        self.task = task
        self.chain = Chain(task.world, policy)
        lam = per_row(task.world, trace, "trace", within=(0, 1))
        endings = classify(self.chain, task.discount * lam)
        every_state = np.full(len(task.states), True)
        endings.require_values(task.world, every_state, "so with λ = 1 there the λ-return never ends")
        self._onward = Resolvent(endings.matrix)  # (I − P_γλ)⁻¹
        self.bootstrap = self.chain.matrix(task.discount * (1 - lam))
        self._bootstrap_back = self.bootstrap.T

    @shows_progress("Applying the operator")
    def __call__(self, estimate: ArrayLike) -> Floats:
        """T v, for an `estimate` v with one value for each state."""
        one_step = self.chain.expect(self.task.reward) + self.bootstrap @ per_state(
            self.task.world, estimate, "estimate"
        )
        return self._onward.times(one_step)

    @property
    def reward(self) -> Floats:
        """r^λ: the expected discounted reward before the λ-return bootstraps, from each state."""
        return self._onward.times(self.chain.expect(self.task.reward))

    def times(self, vectors: Floats) -> Floats:
        """The product P^λ @ vectors.

        Parameters
        ----------
        vectors : array of shape (states,) or (states, columns)

        Returns
        -------
        array of the same shape
        """
        return self._onward.times(self.bootstrap @ vectors)

    def transposed_times(self, weights: Floats) -> Floats:
        """The product weights @ P^λ: how much the states, with these weights, bootstrap from each state.

        Parameters
        ----------
        weights : array of shape (states,)

        Returns
        -------
        array of shape (states,)
        """
        return np.asarray(self._bootstrap_back @ self._onward.transposed_times(np.asarray(weights, dtype=float)))

    @shows_progress("Forming the matrix")
    def matrix(self) -> Floats:
        """P^λ in full.

        Returns
        -------
        array of shape (states, states)

        Raises
        ------
        ValueError
            If there are more than 5,000 states.
        """
        states = len(self.task.states)
        if states > MAX_DENSE:
            raise ValueError(
                f"P^λ would be a dense matrix of {states:,} rows, and the limit is {MAX_DENSE:,}. Use times()."
            )
        return self._onward.times(self.bootstrap.toarray())

    def weights(self, weighting: str | ArrayLike, behaviour: Policy) -> Floats:
        """The weight that each state's error gets.

        Parameters
        ----------
        weighting : {"stationary", "emphasis"}, or array of shape (states,)
            The behaviour's stationary distribution, the weights of emphatic TD, or the weights themselves.
        behaviour : mapping, or array of shape (states,) or (states, actions)
            The policy that gathers the experience.

        Returns
        -------
        array of shape (states,)

        Raises
        ------
        ValueError
            If no state has any weight.
        """
        world = self.task.world
        if not isinstance(weighting, str):
            weights = per_state(world, weighting, "weighting", within=(0, np.inf))
        elif weighting == "stationary":
            weights = _stationary_weights(world, behaviour)
        elif weighting == "emphasis":
            weights = self._emphasis(_stationary_weights(world, behaviour) * self.task.interest)
        else:
            raise ValueError(f"The weighting is {weighting!r}. Give 'stationary', 'emphasis', or one number a state.")
        if not weights.any():
            raise ValueError(
                "No state has any weight. Give some interest to a state that the behaviour keeps visiting."
            )
        return weights

    def _emphasis(self, interest: Floats) -> Floats:
        """The solution of m = interest + m P^λ, by way of the follow-on weights f = interest + f P_γ."""
        endings = classify(self.chain, self.task.discount)
        endings.require_values(self.task.world, interest > 0, "so the emphasis is infinite")
        follow_on = discounted_visits(endings, interest)
        return np.asarray(interest + self._bootstrap_back @ follow_on)

    @shows_progress("Finding the norm")
    def norm(self, weights: ArrayLike) -> float:
        """‖P^λ‖ in a weighted norm. It is the largest singular value of √D P^λ √D⁻¹, where D holds the weights.

        Parameters
        ----------
        weights : array of shape (states,)

        Returns
        -------
        float
            It is infinite if a state with weight bootstraps from one with none.
        """
        d = as_floats(weights, "A weight")
        bootstrapped = self.transposed_times((d > 0).astype(float))
        if (bootstrapped[d == 0] > NO_BOOTSTRAPPING).any():
            return np.inf
        if not bootstrapped.any():
            return 0.0
        d = d.clip(min=0)
        kept = np.flatnonzero(d > 0)
        root = np.sqrt(d[kept])
        estimate = np.zeros(len(d))

        def gram(x: Floats) -> Floats:
            """BᵀBx, for B = √D P^λ √D⁻¹ on the kept states. The norm is the root of its largest eigenvalue."""
            estimate[kept] = x / root
            weighted = d * self.times(estimate)
            return np.asarray(self.transposed_times(weighted)[kept] / root)

        square = eigenvalue_at(gram, root, NORM_TOLERANCE)  # on-policy with one discount, a constant error is the worst
        if square is not None:
            return math.sqrt(square)
        if len(kept) > FEW_STATES:
            return math.sqrt(largest_eigenvalue(gram, root, NORM_TOLERANCE))
        unit_vectors = sparse.eye_array(len(d), format="csc")[:, kept].toarray()
        among_kept = self.times(unit_vectors)[kept]
        return float(np.linalg.norm(root[:, None] * among_kept / root, 2))


def _stationary_weights(world: Dynamics, behaviour: Policy) -> Floats:
    """A norm divides by its weights, so a tiny one must not be taken for 0."""
    weights = stationary_distribution(world, behaviour)
    is_lost = reachable(Chain(world, behaviour).matrix(), weights > 0) & (weights < TINY)
    if is_lost.any():
        state = world.states[is_lost.argmax()]
        raise ConvergenceError(f"State {state!r} is visited so rarely that its weight is lost to rounding.")
    return weights


def lambda_operator(task: Task, policy: Policy, trace: PerRow = 0) -> LambdaOperator:
    """The operator that takes an estimate of the values to the expected λ-return.

    T v = r^λ + P^λ v

    Parameters
    ----------
    task : Task
    policy : mapping, or array of shape (states,) or (states, actions)
    trace : number, array of shape (rows,), or function of (state, action, next state)
        The trace parameter λ.

    Returns
    -------
    LambdaOperator

    Raises
    ------
    EndlessLoopError
        If some state may come to a loop in which γ and λ are always 1.

    Examples
    --------
    With λ = 1 nothing is bootstrapped, so any estimate gives the true value.

    >>> forever = Task(Dynamics([("rank", "wait", "rank", 1)], start={"rank": 1}), reward=1, discount=0.5)
    >>> lambda_operator(forever, {}, trace=1)([10])
    array([2.])
    """
    return LambdaOperator(task, policy, trace)


@shows_progress("Finding the emphasis")
def emphasis(task: Task, policy: Policy, trace: PerRow = 0, behaviour: Policy | None = None) -> Floats:
    """The weights m that emphatic TD gives to the states.

    mᵀ = (d_μ ∘ i)ᵀ + mᵀP^λ, where d_μ is the behaviour's stationary distribution and i is the task's interest.

    Parameters
    ----------
    task : Task
    policy : mapping, or array of shape (states,) or (states, actions)
        The target policy.
    trace : number, array of shape (rows,), or function of (state, action, next state)
        The trace parameter λ.
    behaviour : mapping or array, optional
        The policy μ that gathers the experience. By default it is the target policy.

    Returns
    -------
    array of shape (states,)

    Raises
    ------
    EndlessLoopError
        If the emphasis is infinite, because a state of interest leads to a loop with no discount.

    Examples
    --------
    >>> from rewardlab.worlds import theta_to_two_theta
    >>> task, policy, _, behaviour = theta_to_two_theta()
    >>> emphasis(task, policy, behaviour=behaviour)
    array([0.5, 9.5])
    """
    return LambdaOperator(task, policy, trace).weights("emphasis", policy if behaviour is None else behaviour)


@shows_progress("Finding the contraction factor")
def contraction(
    task: Task,
    policy: Policy,
    trace: PerRow = 0,
    weighting: str | ArrayLike = "stationary",
    behaviour: Policy | None = None,
) -> float:
    """The most that one expected TD(λ) update can multiply an error by. Below 1, the update is a contraction.

    s_D = the largest ‖P^λ v‖_D / ‖v‖_D, where ‖v‖²_D = Σ d(s) v(s)², over the states of positive weight.

    Parameters
    ----------
    task : Task
    policy : mapping, or array of shape (states,) or (states, actions)
        The target policy.
    trace : number, array of shape (rows,), or function of (state, action, next state)
        The trace parameter λ.
    weighting : {"stationary", "emphasis"}, or array of shape (states,)
        The weights d.
    behaviour : mapping or array, optional
        The policy that gathers the experience. By default it is the target policy.

    Returns
    -------
    float
        It is infinite if a state with weight bootstraps from one with none.

    Raises
    ------
    EndlessLoopError
        If some state may come to a loop in which γ and λ are always 1.

    Examples
    --------
    >>> from rewardlab.worlds import taxi, taxi_policy
    >>> round(contraction(taxi().replace(discount=0.99), taxi_policy(), trace=0.9), 6)
    0.908257
    """
    operator = LambdaOperator(task, policy, trace)
    return operator.norm(operator.weights(weighting, policy if behaviour is None else behaviour))
