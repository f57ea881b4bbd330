"""The one rule for a discount of 1.

With no discount a policy may go round an *endless loop*: a set of states that it never leaves, and in which no step is
discounted. Under a policy, each state is then of one of three kinds.

- It **rests** if it is in an endless loop where every step's expected reward is 0. Its value is 0.
- It **pays for ever** if it may come to an endless loop where some expected reward is not 0. Its value is not defined,
  because the sum of the rewards has no limit.
- Otherwise it **ends**: its future is sure to be discounted away, or to come to rest. Its value is finite.

A state that pays for ever is an error only if the question is about that state, which usually means the start.
Elsewhere its value is reported as NaN.

Planning chooses among the policies that have a value. The second half of this module finds the choices that they use.
A step *leaks* if it may have a discount below 1.
"""

from typing import NamedTuple, Protocol

import numpy as np
from scipy import sparse

from rewardlab.rounding import cancelled
from rewardlab.tasks.chains import Chain
from rewardlab.tasks.dynamics import Dynamics, Flags, Floats, Indices
from rewardlab.tasks.graphs import closed_classes, leading_to, reachable, without_rows

STATES_NAMED = 6
"""A message names this many states of a loop, and counts the others."""

NO_VALUE = "collecting reward. It has no value"


class EndlessLoopError(ValueError):
    """A policy can stay for ever in a loop with no discount, so a sum that was asked for has no value."""


class Endings(NamedTuple):
    """What becomes of each state under one policy.

    `loop` numbers the endless loops from 0, and is −1 for a state that is in none. `matrix` is the policy's P_γ.
    """

    matrix: sparse.csr_array
    loop: Indices
    resting: Flags
    paying: Flags

    @property
    def ending(self) -> Flags:
        """The states that are sure to be discounted away, or to come to rest."""
        return ~self.resting & ~self.paying

    @property
    def ending_matrix(self) -> sparse.csr_array:
        """P_γ with steps only from the states that end. Its powers die out, so I − P_γ has an inverse."""
        return without_rows(self.matrix, ~self.ending)

    def paying_loop(self, sources: Flags) -> Flags:
        """The states of one loop that pays for ever, and that `sources` can reach. There must be such a loop."""
        candidates = reachable(self.matrix, sources) & self.paying & (self.loop >= 0)
        return np.asarray(self.loop == self.loop[candidates.argmax()])

    def require_values(self, world: Dynamics, needed: Flags, consequence: str = NO_VALUE) -> None:
        """Raise `EndlessLoopError` if a `needed` state pays for ever. The `consequence` ends the message."""
        if (needed & self.paying).any():
            raise EndlessLoopError(f"{describe_loop(world, self.paying_loop(needed))}, {consequence}.") from None


def classify(chain: Chain, discount: Floats, pays: Flags | bool = True) -> Endings:
    """Whether each state of a chain ends, rests or pays for ever.

    `discount` has one number a row. `pays` flags the states whose expected reward is not 0. By default every step
    counts, as it does in a sum of visits, and then no state rests.

    >>> world = Dynamics([("a", "go", "b", 1), ("b", "go", "b", 1), ("c", "go", "c", 1)], start={"a": 1})
    >>> endings = classify(Chain(world, {}), discount=np.ones(3), pays=np.array([True, False, True]))
    >>> endings.ending.tolist(), endings.resting.tolist(), endings.paying.tolist()
    ([True, False, False], [False, True, False], [False, False, True])
    """
    leaks = chain.expect(discount < 1) > 0
    return classify_steps(chain.matrix(discount, merged=False), leaks, pays)


def classify_steps(matrix: sparse.csr_array, leaks: Flags, pays: Flags | bool) -> Endings:
    """`classify`, for a policy's matrix P_γ, and for flags that say whether each state's step `leaks` and `pays`."""
    nowhere = np.zeros(len(leaks), dtype=bool)
    if leaks.all():
        return Endings(matrix, np.full(len(leaks), -1), resting=nowhere, paying=nowhere)
    loop = closed_classes(matrix, leaks)
    in_a_loop = loop >= 0
    in_a_paying_loop = np.isin(loop, loop[in_a_loop & pays])
    paying = leading_to(matrix, in_a_paying_loop) if in_a_paying_loop.any() else nowhere
    return Endings(matrix, loop, resting=in_a_loop & ~in_a_paying_loop, paying=paying)


def expected_reward(chain: Chain, reward: Floats) -> Floats:
    """r_π. Where rewards cancel up to rounding it is exactly 0, so that a fair gamble does not count as paying."""
    return cancelled(chain.expect(reward), chain.expect(abs(reward)))


def describe_loop(world: Dynamics, members: Flags) -> str:
    """The beginning of a message about an endless loop."""
    states = np.flatnonzero(members)
    names = ", ".join(repr(world.states[s]) for s in states[:STATES_NAMED])
    if len(states) > STATES_NAMED:
        names += f" and {len(states) - STATES_NAMED:,} more states"
    return f"A policy stays for ever, with no discount, in the loop through {names}"


class ChoiceSteps(Protocol):
    """A task by choices: each one's `state`, its expected `reward`, whether it `leaks`, and its row of Pr·γ."""

    state: Indices
    reward: Floats
    leaks: Flags
    matrix: sparse.csr_array


def state_graph(steps: ChoiceSteps, kept: Flags | None = None) -> sparse.csr_array:
    """A matrix from state to next state, which is not 0 where a choice may lead. Only the `kept` choices count."""
    state = steps.state if kept is None else steps.state[kept]
    matrix = steps.matrix if kept is None else steps.matrix[kept]
    states = matrix.shape[1]
    boundaries = matrix.indptr[np.append(0, np.bincount(state, minlength=states).cumsum())]
    graph = sparse.csr_array((matrix.data, matrix.indices, boundaries), shape=(states, states), copy=True)
    graph.sum_duplicates()
    return graph


def resting_choices(steps: ChoiceSteps) -> Flags:
    """The choices by which a policy can go on for ever, with no discount and no reward."""
    can_rest: Flags = ~steps.leaks & (steps.reward == 0)
    if not can_rest.any():
        return can_rest
    by_next_state = steps.matrix.tocsc()
    choices_left = np.bincount(steps.state[can_rest], minlength=steps.matrix.shape[1])
    restless = np.flatnonzero(choices_left == 0)
    while len(restless):
        # A choice that may lead to a state where no policy can rest is no way to rest either.
        lost = np.unique(by_next_state[:, restless].indices)
        lost = lost[can_rest[lost]]
        can_rest[lost] = False
        losers = steps.state[lost]
        np.subtract.at(choices_left, losers, 1)
        restless = np.unique(losers[choices_left[losers] == 0])
    return can_rest


def safe_choices(steps: ChoiceSteps) -> Flags:
    """The choices after which some policy is sure to end. A way to rest must be listed as a choice that leaks.

    A state with no safe choice is a *trap*: from there, every policy may pay for ever.
    """
    is_safe = np.full(len(steps.state), True)
    while True:
        exits = np.bincount(steps.state, is_safe & steps.leaks) > 0
        is_trap = ~leading_to(state_graph(steps, is_safe), exits)
        may_enter_a_trap = steps.matrix @ is_trap.astype(float) > 0
        still_safe = is_safe & ~is_trap[steps.state] & ~may_enter_a_trap
        if np.array_equal(is_safe, still_safe):
            return is_safe
        is_safe = still_safe
