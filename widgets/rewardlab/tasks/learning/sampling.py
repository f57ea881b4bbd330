"""Drawing experience from an MDP: one step, or a whole trajectory. Nothing here learns.

A step is one row of the MDP's table. The row gives the action and the next state, and a task gives its reward and
its discount. Every draw uses one uniform random number, so a seed fixes a trajectory.
"""

from bisect import bisect
from collections.abc import Iterator
from numbers import Integral
from typing import NamedTuple, cast

import numpy as np

from rewardlab.progress import counting
from rewardlab.tasks.chains import Chain
from rewardlab.tasks.dynamics import Dynamics, Floats, Indices
from rewardlab.tasks.policies import Policy, mixture_parts

BATCH = 1_024
"""How many random numbers to ask NumPy for at once. They are the same numbers as one at a time, and come faster."""


class Distribution(NamedTuple):
    """The `outcomes` that can happen, and the `thresholds` that cut [0, 1) into one interval for each."""

    outcomes: list[int]
    thresholds: list[float]

    @classmethod
    def of(cls, outcomes: Indices, probabilities: Floats) -> "Distribution":
        """The distribution that gives each of the `outcomes` its probability."""
        is_possible = probabilities > 0
        cumulative = np.cumsum(probabilities[is_possible])
        return cls(outcomes[is_possible].tolist(), cumulative[:-1].tolist())

    def draw(self, uniform: float) -> int:
        """The outcome whose interval holds the random number `uniform`.

        This is many times faster than NumPy's `choice`, which checks and sums the probabilities at every call.

        >>> coin = Distribution.of(np.array([7, 8]), np.array([0.25, 0.75]))
        >>> coin.draw(0.2), coin.draw(0.3)
        (7, 8)
        """
        return self.outcomes[bisect(self.thresholds, uniform)]


class StepSampler:
    """Draws one row of an MDP from a group of rows, such as those of one state and one action.

    `group` gives each row's group, and `probability` gives its probability within that group.
    """

    def __init__(self, group: Indices, probability: Floats) -> None:
        self._probability = probability
        self._sorted_rows = np.argsort(group, kind="stable")
        self._bounds = np.concatenate([[0], np.cumsum(np.bincount(group))])
        self._distributions: dict[int, Distribution] = {}

    @classmethod
    def by_choice(cls, world: Dynamics) -> "StepSampler":
        """The sampler of Pr(s′ | s, a). A group is a choice: a state with an action that is available there."""
        return cls(world.choice, world.probability)

    @classmethod
    def by_state(cls, chain: Chain) -> "StepSampler":
        """The sampler of π(a | s) Pr(s′ | s, a), for the policy of `chain`. A group is a state."""
        return cls(chain.world.state, chain.flow)

    def distribution(self, group: int) -> Distribution:
        """The distribution over the rows of `group`. It is built on first use, since a large MDP has many."""
        if group not in self._distributions:
            rows = self._sorted_rows[self._bounds[group] : self._bounds[group + 1]]
            self._distributions[group] = Distribution.of(rows, self._probability[rows])
        return self._distributions[group]

    def draw(self, group: int, uniform: float) -> int:
        """The row of `group` that the random number `uniform` picks."""
        return self.distribution(group).draw(uniform)


def start_distribution(world: Dynamics) -> Distribution:
    """The distribution of the position of the first state."""
    return Distribution.of(np.arange(len(world.states)), world.start)


def uniform_numbers(seed: int) -> Iterator[float]:
    """An endless stream of random numbers in [0, 1)."""
    generator = np.random.default_rng(seed)
    while True:
        yield from generator.random(BATCH).tolist()


def require_steps(steps: int) -> None:
    """Raise an error unless `steps` can be the length of a run."""
    if not isinstance(steps, Integral):
        raise TypeError(f"The number of steps is {steps!r}, and must be an integer such as 10_000.")
    if steps < 1:
        raise ValueError(f"The number of steps is {steps}, and must be at least 1.")


def sample_rows(world: Dynamics, policy: Policy, steps: int, seed: int = 0) -> Iterator[int]:
    """The rows of one trajectory from the start.

    From state s, the row (s, a, s′) is drawn with probability π(a | s) Pr(s′ | s, a). The end of an episode is a step
    back to the start, so the trajectory runs on from one episode into the next.

    Parameters
    ----------
    world : Dynamics
    policy : mapping, array or mixture
        A mixture `[(weight, policy), …]` draws one of its policies before the first step, and keeps to it.
    steps : int
        The length of the trajectory.
    seed : int
        The same seed gives the same rows.

    Returns
    -------
    iterator of int
        Each row is an index into the MDP's columns, and into a task's `reward` and `discount`.

    Raises
    ------
    ValueError
        If `steps` is less than 1, or if `policy` is not a policy of this MDP.

    Examples
    --------
    >>> world = Dynamics([("rank", "drive", "airport", 1), ("airport", "return", "rank", 1)], start={"rank": 1})
    >>> list(sample_rows(world, {}, steps=3))
    [0, 1, 0]
    """
    require_steps(steps)
    uniforms = uniform_numbers(seed)
    chain = _draw_chain(world, policy, uniforms)
    return _rollout(chain, steps, uniforms)


def _draw_chain(world: Dynamics, policy: Policy, uniforms: Iterator[float]) -> Chain:
    """The chain that `policy` makes of `world`. Only a mixture uses a random number, to pick one of its parts."""
    parts = mixture_parts(policy)
    chains = [Chain(world, cast(Policy, part)) for _, part in parts]
    if len(chains) == 1:
        return chains[0]
    weights = np.array([float(weight) for weight, _ in parts])
    coin = Distribution.of(np.arange(len(chains)), weights)
    return chains[coin.draw(next(uniforms))]


def _rollout(chain: Chain, steps: int, uniforms: Iterator[float]) -> Iterator[int]:
    world = chain.world
    sampler = StepSampler.by_state(chain)
    state = start_distribution(world).draw(next(uniforms))
    for _ in counting(range(steps), "steps"):
        row = sampler.draw(state, next(uniforms))
        yield row
        state = world.next_state.item(row)
