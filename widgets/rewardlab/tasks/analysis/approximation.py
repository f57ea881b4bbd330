"""Linear TD(λ) in expectation: its fixed point Aw = b, and how far that is from the true values (White 2017)."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import ArrayLike
from scipy.linalg import norm

from rewardlab.arithmetic import Number, as_float, as_floats
from rewardlab.progress import counting, shows_progress
from rewardlab.tasks.analysis.operators import NORM_TOLERANCE, LambdaOperator
from rewardlab.tasks.dynamics import Dynamics, Floats
from rewardlab.tasks.planning.evaluation import TOLERANCE, policy_values, require_accuracy
from rewardlab.tasks.planning.linear import TINY
from rewardlab.tasks.policies import Policy
from rewardlab.tasks.task import PerRow, Task

Features: TypeAlias = ArrayLike | Callable[[Any], ArrayLike]

SINGULAR = 1e-12
"""A singular value or an eigenvalue of A that is under this part of A's size is 0, but for rounding."""

SOLVED = 1e-7
"""Aw may miss b by this part of b. Rounding misses by less, and a system with no solution misses by far more."""


class Prediction(NamedTuple):
    """A prediction problem. It unpacks into the first arguments of `td`, `lstd`, `td_fixed_point` and `error_bound`.

    Parameters
    ----------
    task : Task
    policy : mapping, or array of shape (states,) or (states, actions)
        The target policy, whose values are wanted.
    features : array of shape (states, features), or function of the state
    behaviour : mapping or array, optional
        The policy that gathers the experience. By default it is the target policy.

    Examples
    --------
    >>> forever = Task(Dynamics([("rank", "wait", "rank", 1)], start={"rank": 1}), reward=1, discount=0.5)
    >>> td_fixed_point(*Prediction(forever, {}, features=[[4]])).weights
    array([0.5])
    """

    task: Task
    policy: Policy
    features: Features
    behaviour: Policy | None = None


@dataclass(frozen=True, eq=False)
class FixedPoint:
    """The system that the expected TD(λ) update, w ← w + α(b − Aw), is trying to solve. `td_fixed_point` gives it.

    Attributes
    ----------
    A : array of shape (features, features)
    b : array of shape (features,)
    features : array of shape (states, features)
        The matrix X.
    state_weights : array of shape (states,)
        The diagonal of D.
    """

    A: Floats
    b: Floats
    features: Floats
    state_weights: Floats

    @property
    def weights(self) -> Floats:
        """The shortest w with Aw = b. Dependent features give many, which all have the same values."""
        w = np.linalg.lstsq(self.A, self.b, rcond=SINGULAR)[0]
        if abs(self.A @ w - self.b).max() > SOLVED * max(abs(self.b).max(), TINY):
            raise ValueError("Aw = b has no solution, so there is no fixed point for these features and weights.")
        return np.asarray(w)

    @property
    def values(self) -> Floats:
        """The estimate Xw of each state's value."""
        return self.features @ self.weights

    @property
    def stable(self) -> bool:
        """Whether no eigenvalue of A has a negative real part, so that small steps do not run away."""
        return bool(np.linalg.eigvals(self.A).real.min() >= -SINGULAR * abs(self.A).max())

    @shows_progress("Following the expected updates")
    def path(self, start: ArrayLike, step_size: Number, steps: int) -> Floats:
        """The weights after 0, 1, 2, … expected updates.

        Parameters
        ----------
        start : number, or array of shape (features,)
            The first weights.
        step_size : number
            α.
        steps : int

        Returns
        -------
        array of shape (steps + 1, features)

        Raises
        ------
        OverflowError
            If the weights diverge past what a float can hold.
        """
        alpha = as_float(step_size, "The step size")
        path = np.empty((steps + 1, len(self.b)))
        path[0] = as_floats(start, "A weight")
        with np.errstate(over="ignore", invalid="ignore"):
            for n in counting(range(steps), "steps"):
                path[n + 1] = path[n] + alpha * (self.b - self.A @ path[n])
        return finite(path)


class Errors(NamedTuple):
    """Weighted root-mean-square errors, and two bounds on them, as `error_bound` gives them.

    Attributes
    ----------
    contraction : float
        s, as `contraction` gives it.
    best : float
        The least error that the features allow.
    actual : float
        The error of the TD fixed point.
    sharper : float
        The bound best / √(1 − s²). It is infinite if s ≥ 1.
    bound : float
        The bound best / (1 − s), of White's Theorem 1. It is infinite if s ≥ 1.
    """

    contraction: float
    best: float
    actual: float
    sharper: float
    bound: float


def feature_matrix(world: Dynamics, features: Features) -> Floats:
    """The matrix X, from one row a state or from a function of the state."""
    rows = [features(state) for state in world.states] if callable(features) else features
    x = as_floats(rows, "A feature")
    if x.ndim == 1:
        x = x[:, None]
    if x.ndim != 2 or len(x) != len(world.states):
        raise ValueError(
            f"The features need one row for each of {len(world.states):,} states, but have shape {x.shape}."
        )
    is_finite = np.isfinite(x).all(axis=1)
    if not is_finite.all():
        s = int(np.argmin(is_finite))
        raise ValueError(f"The features of state {world.states[s]!r} are {x[s]}, which are not all finite.")
    return x


def finite(path: Floats) -> Floats:
    """The weights of a run, unless they have overflowed."""
    if not np.isfinite(path).all():
        raise OverflowError("The weights diverged until they overflowed. Take fewer steps to see how they grow.")
    return path


@shows_progress("Finding the fixed point")
def td_fixed_point(
    task: Task,
    policy: Policy,
    features: Features,
    behaviour: Policy | None = None,
    *,
    trace: PerRow = 0,
    weighting: str | ArrayLike = "stationary",
) -> FixedPoint:
    """The fixed point of linear TD(λ), or of emphatic TD.

    It solves Aw = b, with A = XᵀD(I − P^λ)X and b = XᵀD r^λ. X has one row of features for each state, and D has the
    states' weights on its diagonal.

    Parameters
    ----------
    task : Task
    policy : mapping, or array of shape (states,) or (states, actions)
        The target policy.
    features : array of shape (states, features), or function of the state
    behaviour : mapping or array, optional
        The policy that gathers the experience. By default it is the target policy.
    trace : number, array of shape (rows,), or function of (state, action, next state)
        The trace parameter λ.
    weighting : {"stationary", "emphasis"}, or array of shape (states,)
        "stationary" gives ordinary TD, and "emphasis" gives emphatic TD.

    Returns
    -------
    FixedPoint

    Examples
    --------
    >>> from rewardlab.worlds import theta_to_two_theta
    >>> [td_fixed_point(*theta_to_two_theta(), weighting=w).A.round(3) for w in ("stationary", "emphasis")]
    [array([[-0.2]]), array([[3.4]])]
    """
    operator = LambdaOperator(task, policy, trace)
    return _fixed_point(operator, features, weighting, policy if behaviour is None else behaviour)


def _fixed_point(
    operator: LambdaOperator, features: Features, weighting: str | ArrayLike, behaviour: Policy
) -> FixedPoint:
    x = feature_matrix(operator.task.world, features)
    d = operator.weights(weighting, behaviour)
    weighted_features = x.T * d
    a = weighted_features @ (x - operator.times(x))
    b = weighted_features @ operator.reward
    return FixedPoint(a, b, x, d)


@shows_progress("Finding the errors")
def error_bound(
    task: Task,
    policy: Policy,
    features: Features,
    behaviour: Policy | None = None,
    *,
    trace: PerRow = 0,
    weighting: str | ArrayLike = "stationary",
) -> Errors:
    """The error of the TD fixed point, beside the bounds on it.

    ‖Xw − v‖ ≤ ‖Πv − v‖ / √(1 − s²) ≤ ‖Πv − v‖ / (1 − s)

    Here v has the true values, Πv is the nearest that the features allow, and s is the contraction factor.

    Parameters
    ----------
    task : Task
    policy : mapping, or array of shape (states,) or (states, actions)
    features : array of shape (states, features), or function of the state
    behaviour : mapping or array, optional
    trace : number, array of shape (rows,), or function of (state, action, next state)
    weighting : {"stationary", "emphasis"}, or array of shape (states,)
        All are as for `td_fixed_point`.

    Returns
    -------
    Errors

    Raises
    ------
    EndlessLoopError
        If a state that has weight has no value.

    Examples
    --------
    One constant feature cannot tell the values 4/3 and 2/3 apart, so it is off by 1/3 in both states.

    >>> swing = Dynamics([("a", "go", "b", 1), ("b", "go", "a", 1)], start={"a": 1})
    >>> errors = error_bound(Task(swing, reward=[1, 0], discount=0.5), {}, features=[1, 1])
    >>> round(errors.actual, 4), round(errors.bound, 4)
    (0.3333, 0.6667)
    """
    operator = LambdaOperator(task, policy, trace)
    point = _fixed_point(operator, features, weighting, policy if behaviour is None else behaviour)
    d = point.state_weights
    true = policy_values(task, policy, needed=d > 0)
    require_accuracy(true, TOLERANCE)
    values = np.where(d > 0, true.values, 0)  # a state with no weight may have no value

    root = np.sqrt(d / d.sum())
    best_weights = np.linalg.lstsq(root[:, None] * point.features, root * values)[0]
    best = float(norm(root * (point.features @ best_weights - values)))  # NumPy's norm would square a tiny error to 0
    actual = float(norm(root * (point.values - values)))
    s = operator.norm(d)
    if s >= 1 - NORM_TOLERANCE:
        return Errors(s, best, actual, sharper=np.inf, bound=np.inf)
    return Errors(s, best, actual, sharper=best / (1 - s**2) ** 0.5, bound=best / (1 - s))
