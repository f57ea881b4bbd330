"""Stationary policies, and the Markov chain that one makes of a world.

A policy is `{state: action}` or `{state: {action: probability}}`. A state with one action may be left out.
With J(s, a, s′) = π(a|s) Pr(s′|s, a), every matrix in the book is a sum Σₐ J f for some f on transitions.
"""

import math
from collections.abc import Iterator, Mapping
from itertools import product
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from rewardlab.rounding import ROUNDING
from rewardlab.tasks.dynamics import SUM_TOLERANCE, Action, Dynamics, Floats, Indices, State, as_state

Policy: TypeAlias = Mapping[Any, Any]


def uniform_policy(world: Dynamics) -> dict[State, dict[Action, float]]:
    """The policy that takes each available action equally often."""
    return Rules({s: dict.fromkeys(world.available(s), 1 / len(world.available(s))) for s in world.states})


class Choices(Mapping[State, Action]):
    """A deterministic policy, kept as the index of one choice for each state."""

    def __init__(self, world: Dynamics, chosen: Indices) -> None:
        self.world, self.chosen = world, chosen

    def __getitem__(self, state: State) -> Action:
        try:
            return self.world.actions[int(self.world.choice_action[self.chosen[self.world.index(state)]])]
        except ValueError:
            raise KeyError(state) from None

    def __iter__(self) -> Iterator[State]:
        return iter(self.world.states)

    def __len__(self) -> int:
        return len(self.chosen)

    def __or__(self, changes: Policy) -> dict[State, Any]:
        return Rules({**self, **changes})

    def __repr__(self) -> str:
        pairs = [f"{state!r}: {self[state]!r}" for state in self.world.states[:20]]
        return "{" + ", ".join(pairs) + (f", … {len(self):,} states in all}}" if len(self) > 20 else "}")


class Rules(dict[Any, Any]):
    """A policy as a plain dictionary, in which a state can also be looked up by an observation that is an array."""

    def __getitem__(self, state: Any) -> Any:
        try:
            return super().__getitem__(state)
        except TypeError:
            return super().__getitem__(as_state(state))


def deterministic_policies(world: Dynamics, limit: int = 100_000) -> Iterator[Choices]:
    """Every policy that takes one fixed action in each state. It refuses if there are more than `limit`."""
    options = np.split(np.arange(len(world.choice_state)), np.flatnonzero(np.diff(world.choice_state)) + 1)
    if (digits := sum(math.log10(len(choices)) for choices in options)) > math.log10(limit) + 1e-9:
        raise ValueError(f"This world has about 10^{digits:.1f} deterministic policies, and the limit is {limit:,}.")
    return (Choices(world, np.array(chosen)) for chosen in product(*options))


def choice_probabilities(world: Dynamics, policy: Policy) -> Floats:
    """π(a|s) for each choice of `world`."""
    if not isinstance(policy, Mapping):
        raise TypeError(f"A policy is {{state: action}} or {{state: {{action: probability}}}}, not {type(policy)}.")
    if isinstance(policy, Choices) and policy.world is world:
        return np.bincount(policy.chosen, minlength=len(world.choice_state)).astype(float)
    pairs = zip(world.choice_state.tolist(), world.choice_action.tolist(), strict=True)
    choices = {(s, world.actions[a]): choice for choice, (s, a) in enumerate(pairs)}
    chances = np.zeros(len(choices))
    given = np.zeros(len(world.states), dtype=bool)
    for state, rule in policy.items():
        s = world.index(state)
        given[s] = True
        for action, p in rule.items() if isinstance(rule, Mapping) else [(rule, 1)]:
            if not -ROUNDING <= p <= 1 + ROUNDING:
                raise ValueError(
                    f"The policy takes {action!r} in state {state!r} with probability {p}, outside [0, 1]."
                )
            if (s, action) in choices:
                chances[choices[s, action]] = min(max(p, 0), 1)
            elif p > ROUNDING:
                raise ValueError(
                    f"The policy takes {action!r} in state {state!r}, where the actions are {world.available(state)}."
                )
    chances[~given[world.choice_state]] = 1
    totals = np.bincount(world.choice_state, chances)
    for s in np.flatnonzero(abs(totals - 1) > SUM_TOLERANCE).tolist():
        state = world.states[s]
        if not given[s]:
            raise ValueError(f"The policy has no action for state {state!r}, which offers {world.available(state)}.")
        raise ValueError(f"The policy's probabilities in state {state!r} sum to {totals[s]:.12g}, not 1.")
    return chances


class Chain:
    """A world under a policy. `flow` is J: for each row, the probability of taking it from its state."""

    def __init__(self, world: Dynamics, policy: Policy) -> None:
        self.world = world
        self.flow: Floats = choice_probabilities(world, policy)[world.choice] * world.probability

    def matrix(self, factor: Floats | float = 1) -> sparse.csr_array:
        """Σₐ J·factor, state by next state. With the discount as `factor`, this is P_γ."""
        weight, n = self.flow * factor, len(self.world.states)
        used = weight != 0
        return sparse.csr_array((weight[used], (self.world.state[used], self.world.next_state[used])), shape=(n, n))

    def expect(self, values: NDArray[Any]) -> Floats:
        """The mean of `values` over the step from each state. With the reward as `values`, this is r_π."""
        return np.bincount(self.world.state, self.flow * values, len(self.world.states)).astype(float)
