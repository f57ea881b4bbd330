"""Learning a policy's values from one trajectory, with a discount and a trace parameter λ on each transition.

This follows White (2017). The values are linear in the features: v(s) = x(s)ᵀw. TD and LSTD use the same TD errors δ
and eligibility traces e.
TD adds α δₜ eₜ to w at each step. LSTD solves Σ δₜ eₜ = 0 for w outright.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache
from itertools import islice
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from rewardlab.arithmetic import Number, as_float, as_floats
from rewardlab.progress import shows_progress
from rewardlab.tasks.analysis.approximation import Features, feature_matrix, finite
from rewardlab.tasks.chains import Chain
from rewardlab.tasks.dynamics import Dynamics, Floats
from rewardlab.tasks.learning import updates
from rewardlab.tasks.learning.least_squares import shortest_solution
from rewardlab.tasks.learning.sampling import require_steps, sample_rows
from rewardlab.tasks.policies import Policy
from rewardlab.tasks.task import PerRow, Task, per_row

TD_POINTS = 1_000
"""About how many points of its path TD keeps, which is enough to draw it."""

LSTD_POINTS = 100
"""LSTD keeps fewer, since it solves a linear system for each."""

STEPS_AT_ONCE = 256
"""LSTD adds this many steps to its sums in one product of matrices, which is far quicker than one at a time."""

CACHED_ROWS = 1_000
"""How many rows' transitions to keep at hand. Keeping all could fill the memory."""


@dataclass(frozen=True, eq=False)
class Run:
    """What `td` or `lstd` learned, and the path that its weights took.

    Attributes
    ----------
    steps : array of shape (points,)
        The number of steps taken at each point of the path. They are evenly spread, from 0 to the last step.
    path : array of shape (points, features)
        The weights at each point. There are at most about a thousand points.
    values : array of shape (states,)
        The value x(s)ᵀw of each state under the last weights, in the order of `task.states`.
    """

    steps: Floats
    path: Floats
    values: Floats

    @property
    def weights(self) -> Floats:
        """The last weights, as an array of shape (features,)."""
        return np.asarray(self.path[-1])


@shows_progress("Learning")
def td(
    task: Task,
    policy: Policy,
    features: Features,
    behaviour: Policy | None = None,
    *,
    trace: PerRow = 0,
    emphatic: bool = False,
    step_size: Number = 0.01,
    steps: int = 10_000,
    start: ArrayLike = 0,
    seed: int = 0,
) -> Run:
    """Learn the values of `policy` by TD(λ), or by emphatic TD.

    Each step moves the weights w along the eligibility trace e, in proportion to the TD error δ::

        δₜ = Rₜ₊₁ + γₜ₊₁ xₜ₊₁ᵀw − xₜᵀw
        eₜ = ρₜ (γₜ λₜ eₜ₋₁ + Mₜ xₜ)
        w ← w + α δₜ eₜ

    The importance sampling ratio is ρ = π(a | s) / μ(a | s), for the behaviour policy μ. Plain TD has the emphasis
    M = 1. Emphatic TD builds M from the task's interest i and the follow-on trace F::

        Fₜ = ρₜ₋₁ γₜ Fₜ₋₁ + iₜ
        Mₜ = λₜ iₜ + (1 − λₜ) Fₜ

    Parameters
    ----------
    task : Task
    policy : mapping or array
        The policy whose values are wanted.
    features : array of shape (states, features), or function of the state
    behaviour : mapping or array, optional
        The policy that takes the steps, if it is not `policy`.
    trace : number, array of shape (rows,), or function of (state, action, next state)
        The trace parameter λ, between 0 and 1.
    emphatic : bool
        Whether to weight each update by its emphasis M.
    step_size : number
        The constant α, which must be positive.
    steps : int
        The length of the trajectory.
    start : number, or array of shape (features,)
        The first weights.
    seed : int
        The same seed gives the same run.

    Returns
    -------
    Run

    Raises
    ------
    ValueError
        If `policy` can take a step that `behaviour` never takes, or if `step_size` or `start` is not as above.
    OverflowError
        If the weights diverge until they overflow.

    Examples
    --------
    A reward of 1 for ever, at a discount of ½, has the value 2.

    >>> world = Dynamics([("rank", "wait", "rank", 1)], start={"rank": 1})
    >>> td(Task(world, reward=1, discount=0.5), {"rank": "wait"}, [[1]], step_size="1/10", steps=200).values.round(3)
    array([2.])
    """
    x = feature_matrix(task.world, features)
    alpha = as_float(step_size, "The step size")
    if not 0 < alpha < math.inf:
        raise ValueError(f"The step size is {step_size}. Give a positive step size.")
    w = _first_weights(start, x.shape[1])
    spacing = _spacing(steps, TD_POINTS)
    experience = _experience(task, policy, x, behaviour, trace, emphatic, steps, seed)

    path = {0: w}
    with np.errstate(over="ignore", invalid="ignore"):  # divergence is reported once, at the end
        for t, (step, e) in enumerate(experience, start=1):
            value = step.features.dot(w)
            next_value = step.next_features.dot(w)
            delta = updates.td_error(value, step.reward, step.discount, next_value)
            w = updates.td_update(w, delta, e, alpha)
            if t % spacing == 0 or t == steps:
                path[t] = w
    return _run(path, x)


@shows_progress("Learning")
def lstd(
    task: Task,
    policy: Policy,
    features: Features,
    behaviour: Policy | None = None,
    *,
    trace: PerRow = 0,
    emphatic: bool = False,
    steps: int = 10_000,
    seed: int = 0,
) -> Run:
    """Learn the values of `policy` by least-squares TD, LSTD(λ), or by its emphatic form.

    It finds the weights at which the updates of `td` would add up to zero over the trajectory, by solving Aw = b::

        A = Σ eₜ (xₜ − γₜ₊₁ xₜ₊₁)ᵀ
        b = Σ eₜ Rₜ₊₁

    Here e is the eligibility trace, as in `td`. While the system has many solutions, it takes the shortest.

    Parameters
    ----------
    task : Task
    policy : mapping or array
        The policy whose values are wanted.
    features : array of shape (states, features), or function of the state
    behaviour : mapping or array, optional
        The policy that takes the steps, if it is not `policy`.
    trace : number, array of shape (rows,), or function of (state, action, next state)
        The trace parameter λ, between 0 and 1.
    emphatic : bool
        Whether to weight each step by its emphasis M, as in `td`.
    steps : int
        The length of the trajectory.
    seed : int
        The same seed gives the same run.

    Returns
    -------
    Run

    Raises
    ------
    ValueError
        If `policy` can take a step that `behaviour` never takes.
    OverflowError
        If the sums overflow.

    Examples
    --------
    A reward of 1 for ever, at a discount of ½, has the value 2. Nothing is random here, so one step is enough.

    >>> world = Dynamics([("rank", "wait", "rank", 1)], start={"rank": 1})
    >>> lstd(Task(world, reward=1, discount=0.5), {"rank": "wait"}, [[1]], steps=1).values
    array([2.])
    """
    x = feature_matrix(task.world, features)
    size = x.shape[1]
    spacing = _spacing(steps, LSTD_POINTS)
    experience = _experience(task, policy, x, behaviour, trace, emphatic, steps, seed)

    A = np.zeros((size, size))
    b = np.zeros(size)
    path: dict[int, Floats] = {0: np.zeros(size)}
    with np.errstate(over="ignore", invalid="ignore"):  # `finite` reports it
        t = 0
        while t < steps:
            batch = list(islice(experience, min(STEPS_AT_ONCE, spacing - t % spacing)))
            traces = np.array([e for _, e in batch])
            A += traces.T @ _feature_differences([step for step, _ in batch])
            b += traces.T @ [step.reward for step, _ in batch]
            t += len(batch)
            if t % spacing == 0 or t == steps:
                path[t] = shortest_solution(finite(A), finite(b))
    return _run(path, x)


class _Step(NamedTuple):
    """What a learner is told about the step from Sₜ to Sₜ₊₁."""

    features: Floats  # xₜ
    next_features: Floats  # xₜ₊₁
    interest: float  # iₜ
    ratio: float  # ρₜ
    reward: float  # Rₜ₊₁
    discount: float  # γₜ₊₁
    trace_parameter: float  # λₜ₊₁


def _feature_differences(steps: list[_Step]) -> Floats:
    """xₜ − γₜ₊₁ xₜ₊₁, with a line for each step."""
    features = np.array([step.features for step in steps])
    next_features = np.array([step.next_features for step in steps])
    discounts = np.array([step.discount for step in steps])
    return np.asarray(features - discounts[:, None] * next_features)


def _experience(
    task: Task,
    policy: Policy,
    x: Floats,
    behaviour: Policy | None,
    trace: PerRow,
    emphatic: bool,
    steps: int,
    seed: int,
) -> Iterator[tuple[_Step, Floats]]:
    """Each step of one trajectory of the behaviour, with its eligibility trace."""
    world = task.world
    if behaviour is None:
        behaviour = policy
    ratios = _ratios(world, policy, behaviour)
    trace_parameters = per_row(world, trace, "trace", within=(0, 1))

    @lru_cache(CACHED_ROWS)
    def step_of(row: int) -> _Step:
        state = world.state.item(row)
        return _Step(
            features=x[state],
            next_features=x[world.next_state.item(row)],
            interest=task.interest.item(state),
            ratio=ratios.item(row),
            reward=task.reward.item(row),
            discount=task.discount.item(row),
            trace_parameter=trace_parameters.item(row),
        )

    trajectory = map(step_of, sample_rows(world, behaviour, steps, seed))
    return _with_eligibility_traces(trajectory, x.shape[1], emphatic)


def _with_eligibility_traces(trajectory: Iterator[_Step], size: int, emphatic: bool) -> Iterator[tuple[_Step, Floats]]:
    e = np.zeros(size)
    F = 0.0
    M = 1.0
    # These belong to the step before. Nothing comes before the first step, so they begin at 0.
    gamma = 0.0
    lambda_ = 0.0
    previous_ratio = 0.0
    for step in trajectory:
        if emphatic:
            F = updates.follow_on_trace(F, previous_ratio, gamma, step.interest)
            M = updates.emphasis(F, lambda_, step.interest)
        e = updates.eligibility_trace(e, step.features, gamma, lambda_, step.ratio, M)
        yield step, e
        gamma = step.discount
        lambda_ = step.trace_parameter
        previous_ratio = step.ratio


def _ratios(world: Dynamics, policy: Policy, behaviour: Policy) -> Floats:
    """The importance ratio of each row."""
    target_flow = Chain(world, policy).flow
    behaviour_flow = target_flow if behaviour is policy else Chain(world, behaviour).flow
    is_never_seen = (target_flow > 0) & (behaviour_flow == 0)
    if is_never_seen.any():
        row = np.argmax(is_never_seen)
        raise ValueError(f"The target policy can take {world.describe(row)}, but the behaviour policy never does.")
    return updates.importance_ratios(target_flow, behaviour_flow)


def _first_weights(start: ArrayLike, size: int) -> Floats:
    weights = as_floats(start, "A starting weight")
    if weights.shape not in ((), (size,)) or not np.isfinite(weights).all():
        raise ValueError(f"start is {start!r}. Give one finite number, or one for each feature ({size} in all).")
    return np.zeros(size) + weights


def _spacing(steps: int, points: int) -> int:
    """How many steps lie between the points of a path."""
    require_steps(steps)
    return math.ceil(steps / points)


def _run(path: dict[int, Floats], x: Floats) -> Run:
    weights = finite(np.array(list(path.values())))
    return Run(steps=np.array(list(path)), path=weights, values=x @ weights[-1])
