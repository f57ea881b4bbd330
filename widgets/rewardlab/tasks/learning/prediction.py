"""Learning values from one sampled trajectory, with a discount and a trace on each transition (White 2017).

    δₜ = Rₜ₊₁ + γₜ₊₁ xₜ₊₁ᵀw − xₜᵀw,    eₜ = ρₜ (γₜ λₜ eₜ₋₁ + Mₜ xₜ),

where ρ is the policy's probability of the action over the behaviour's. Plain methods have M = 1. Emphatic ones have

    Fₜ = ρₜ₋₁ γₜ Fₜ₋₁ + iₜ,    Mₜ = λₜ iₜ + (1 − λₜ) Fₜ.

TD adds α δₜ eₜ to w at each step. LSTD solves Σ δₜ eₜ = 0 outright.
"""

from bisect import bisect
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache, lru_cache
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from tqdm import tqdm

from rewardlab.tasks.analysis.approximation import Features, feature_matrix, finite
from rewardlab.tasks.dynamics import Dynamics, Floats
from rewardlab.tasks.policies import Chain, Policy
from rewardlab.tasks.task import PerRow, Task, per_row

MAX_POINTS = 1_000


@dataclass(frozen=True, eq=False)
class Run:
    """`path` has the weights after each number of `steps`: at most about a thousand, evenly spread."""

    steps: Floats
    path: Floats
    values: Floats

    @property
    def weights(self) -> Floats:
        return np.asarray(self.path[-1])


def sample_rows(world: Dynamics, policy: Policy, steps: int, seed: int = 0) -> Iterator[int]:
    """The rows of one trajectory from the start."""
    if steps < 1:
        raise ValueError(f"The number of steps is {steps}, and must be at least 1.")
    flow, rng = Chain(world, policy).flow, np.random.default_rng(seed)

    @cache
    def exits(s: int) -> tuple[list[int], list[float]]:
        rows = [row for row in world.leaving(world.states[s]) if flow[row] > 0]
        return rows, np.cumsum(flow[rows])[:-1].tolist()

    s = int(rng.choice(len(world.states), p=world.start / world.start.sum()))
    for _ in tqdm(range(steps), desc="Learning", unit=" steps", delay=3, leave=False):
        rows, thresholds = exits(s)
        row = rows[bisect(thresholds, rng.random())]
        yield row
        s = int(world.next_state[row])


def _experience(
    task: Task,
    policy: Policy,
    x: Floats,
    behaviour: Policy | None,
    trace: PerRow,
    emphatic: bool,
    steps: int,
    seed: int,
) -> Iterator[tuple[Floats, Floats, float]]:
    """For each step: the eligibility trace e, the difference xₜ − γₜ₊₁xₜ₊₁, and the reward."""
    world, behaviour = task.world, policy if behaviour is None else behaviour
    wanted, taken = Chain(world, policy).flow, Chain(world, behaviour).flow
    for row in np.flatnonzero((wanted > 0) & (taken == 0)).tolist():
        raise ValueError(f"The policy can take {world.describe(row)}, and the behaviour never does.")
    rho, lam = wanted / np.where(taken > 0, taken, 1), per_row(world, trace, "trace", within=(0, 1))
    e, inherited, gamma_before, lam_before = np.zeros(x.shape[1]), 0.0, 0.0, 0.0

    @lru_cache(1_000)
    def constants(row: int) -> tuple[Floats, Floats, list[float]]:
        s, gamma = world.state[row], task.discount[row]
        numbers = rho[row], gamma, lam[row], task.interest[s], task.reward[row]
        return x[s], x[s] - gamma * x[world.next_state[row]], list(map(float, numbers))

    for row in sample_rows(world, behaviour, steps, seed):
        here, difference, (ratio, gamma, lam_now, interest, reward) = constants(row)
        weight = interest + (1 - lam_before) * inherited if emphatic else 1
        e = ratio * (gamma_before * lam_before * e + weight * here)
        yield e, difference, reward
        inherited = ratio * gamma * (inherited + interest) if emphatic else 0
        gamma_before, lam_before = gamma, lam_now


def td(
    task: Task,
    policy: Policy,
    features: Features,
    behaviour: Policy | None = None,
    *,
    trace: PerRow = 0,
    emphatic: bool = False,
    step_size: float = 0.01,
    steps: int = 10_000,
    start: ArrayLike = 0,
    seed: int = 0,
) -> Run:
    """TD(λ), or emphatic TD, from the weights `start`. If they overflow, that is an `OverflowError`."""
    x = feature_matrix(task.world, features)
    if not step_size > 0 or np.shape(start) not in ((), x.shape[1:]):
        raise ValueError(
            f"Give a positive step size, and one start or {x.shape[1]} of them, not {step_size} and {start!r}."
        )
    w, every = np.zeros(x.shape[1]) + np.asarray(start), -(-steps // MAX_POINTS)
    path = {0: w}
    with np.errstate(over="ignore", invalid="ignore"):
        for n, (e, difference, reward) in enumerate(
            _experience(task, policy, x, behaviour, trace, emphatic, steps, seed), 1
        ):
            w = w + step_size * (reward - difference @ w) * e
            if n % every == 0 or n == steps:
                path[n] = w
    return _run(path, x)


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
    """LSTD(λ), or ELSTD. While the sampled system has many solutions, it takes the shortest."""
    x = feature_matrix(task.world, features)
    a, b, every = np.zeros((x.shape[1], x.shape[1])), np.zeros(x.shape[1]), -(-steps // 100)
    path: dict[int, Any] = {0: b.copy()}
    for n, (e, difference, reward) in enumerate(
        _experience(task, policy, x, behaviour, trace, emphatic, steps, seed), 1
    ):
        a += e[:, None] * difference
        b += e * reward
        if n % every == 0 or n == steps:
            path[n] = np.linalg.lstsq(finite(a), b, rcond=1e-12)[0]
    return _run(path, x)


def _run(path: dict[int, Floats], x: Floats) -> Run:
    weights = finite(np.array(list(path.values())))
    return Run(np.array(list(path)), weights, x @ weights[-1])
