"""Linear TD(λ) in expectation: its fixed point Aw = b, and how far that is from the true values.

    A = XᵀD(I − P^λ)X,    b = XᵀD r^λ,

where X has one row of features a state, and D has the weights on its diagonal (White 2017).
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from rewardlab.tasks.analysis.operators import LambdaOperator
from rewardlab.tasks.dynamics import Dynamics, Floats
from rewardlab.tasks.planning.evaluation import evaluate
from rewardlab.tasks.policies import Policy
from rewardlab.tasks.task import PerRow, Task

Features: TypeAlias = ArrayLike | Callable[[Any], ArrayLike]


class Prediction(NamedTuple):
    """A policy to evaluate with linear features, from the experience of a `behaviour` policy (None for its own)."""

    task: Task
    policy: Policy
    features: Features
    behaviour: Policy | None = None


def feature_matrix(world: Dynamics, features: Features) -> Floats:
    """`features`, given as one row a state or as a function of the state."""
    x = np.array([features(s) for s in world.states] if callable(features) else features, dtype=float)
    x = x[:, None] if x.ndim == 1 else x
    if x.ndim != 2 or len(x) != len(world.states):
        raise ValueError(
            f"The features need one row for each of {len(world.states):,} states, but have shape {x.shape}."
        )
    for s in np.flatnonzero(~np.isfinite(x).all(axis=1)):
        raise ValueError(f"The features of state {world.states[s]!r} are {x[s]}, which are not all finite.")
    return x


def least_solution(a: Floats, b: Floats) -> Floats:
    """The shortest w with Aw = b. Dependent features give many, which all have the same values."""
    w = np.linalg.lstsq(a, b, rcond=1e-12)[0]
    if abs(a @ w - b).max() > 1e-7 * max(abs(b).max(), 1e-300):
        raise ValueError("Aw = b has no solution, so there is no fixed point for these features and weights.")
    return np.asarray(w)


@dataclass(frozen=True, eq=False)
class FixedPoint:
    """The system that expected TD(λ) updates, w ← w + α(b − Aw), are trying to solve."""

    A: Floats
    b: Floats
    features: Floats
    state_weights: Floats

    @property
    def weights(self) -> Floats:
        return least_solution(self.A, self.b)

    @property
    def values(self) -> Floats:
        return self.features @ self.weights

    @property
    def stable(self) -> bool:
        """Whether no eigenvalue of A has a negative real part, so that small steps do not run away."""
        return bool(np.linalg.eigvals(self.A).real.min() >= -1e-12 * abs(self.A).max())

    def path(self, start: ArrayLike, step_size: float, steps: int) -> Floats:
        """The weights after 0, 1, …, `steps` expected updates."""
        path = np.empty((steps + 1, len(self.b)))
        path[0] = start
        with np.errstate(over="ignore", invalid="ignore"):
            for n in range(steps):
                path[n + 1] = path[n] + step_size * (self.b - self.A @ path[n])
        return finite(path)


def finite(path: Floats) -> Floats:
    if not np.isfinite(path).all():
        raise OverflowError("The weights diverged until they overflowed. Take fewer steps to watch them go.")
    return path


def td_fixed_point(
    task: Task,
    policy: Policy,
    features: Features,
    behaviour: Policy | None = None,
    *,
    trace: PerRow = 0,
    weighting: str | ArrayLike = "stationary",
) -> FixedPoint:
    """The fixed point of TD(λ), or with `weighting="emphasis"` of emphatic TD.

    >>> from rewardlab.worlds import theta_to_two_theta
    >>> [td_fixed_point(*theta_to_two_theta(), weighting=w).A.round(3) for w in ("stationary", "emphasis")]
    [array([[-0.2]]), array([[3.4]])]
    """
    operator, x = LambdaOperator(task, policy, trace), feature_matrix(task.world, features)
    d = operator.weights(weighting, policy if behaviour is None else behaviour)
    return FixedPoint(x.T * d @ (x - operator.times(x)), x.T * d @ operator.reward, x, d)


class Errors(NamedTuple):
    """Weighted root-mean-square errors: the `best` that the features allow, the fixed point's `actual`, and two bounds.

    `bound` is best/(1 − s), as in White's Theorem 1, and `sharper` is best/√(1 − s²). Both are infinite if s ≥ 1.
    """

    contraction: float
    best: float
    actual: float
    sharper: float
    bound: float


def error_bound(
    task: Task,
    policy: Policy,
    features: Features,
    behaviour: Policy | None = None,
    *,
    trace: PerRow = 0,
    weighting: str | ArrayLike = "stationary",
) -> Errors:
    """The error of the TD fixed point, beside the bounds on it."""
    point = td_fixed_point(task, policy, features, behaviour, trace=trace, weighting=weighting)
    s = LambdaOperator(task, policy, trace).norm(point.state_weights)
    root, v = np.sqrt(point.state_weights / point.state_weights.sum()), evaluate(task, policy).values
    nearest = point.features @ np.linalg.lstsq(root[:, None] * point.features, root * v)[0]
    best, actual = (float(np.linalg.norm(root * (estimate - v))) for estimate in (nearest, point.values))
    return Errors(s, best, actual, *((best / (1 - s**2) ** 0.5, best / (1 - s)) if s < 1 - 1e-12 else (np.inf, np.inf)))
