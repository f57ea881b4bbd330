"""An environment's transition table, in the form that Gymnasium's toy-text environments publish as `P`."""

from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from rewardlab.rounding import ROUNDING
from rewardlab.tasks.dynamics import Action, State


class Outcome(NamedTuple):
    """One way that a step may go. The fields are in the order of Gymnasium's own tables."""

    probability: float
    next_state: State
    reward: Any
    terminated: bool

    def describe(self) -> str:
        """The outcome, for a message."""
        ending = " and ended" if self.terminated else ""
        return f"went to state {self.next_state!r} with the reward {self.reward}{ending}"


Table: TypeAlias = dict[State, dict[Action, list[Outcome]]]
"""`table[state][action]` lists the outcomes. An action that is unavailable in a state is left out."""


def outcomes_from(table: Table, state: State) -> Iterator[Outcome]:
    """The outcomes of every action in `state`."""
    for outcomes in table[state].values():
        yield from outcomes


def all_outcomes(table: Table) -> Iterator[Outcome]:
    """The outcomes of every action in every state."""
    for state in table:
        yield from outcomes_from(table, state)


def live_states(table: Table, start: Iterable[State]) -> list[State]:
    """The states in which an episode can find itself while it is still going."""
    found = [state for state in start if state in table]
    known = set(found)
    for state in found:  # the list grows as we go
        for outcome in outcomes_from(table, state):
            is_new = outcome.next_state in table and outcome.next_state not in known
            if is_new and not outcome.terminated:
                known.add(outcome.next_state)
                found.append(outcome.next_state)
    return found


def plain_reward(reward: Any) -> float | tuple[float, ...]:
    """A reward as a float, or a vector as a tuple of them."""
    if isinstance(reward, int | float):  # the usual case, which need not wait for NumPy
        return float(reward)
    if np.ndim(reward) > 0:
        return tuple(_as_printed(entry) for entry in reward)
    return _as_printed(reward)


def _as_printed(number: Any) -> float:
    """Single precision is read as it prints, so that 0.7 does not become 0.699999988."""
    if isinstance(number, np.float32):
        return float(str(number))
    return float(number)


def same_up_to_rounding(first: Any, second: Any) -> bool:
    """Whether two floats, or two tuples of floats, differ only by rounding."""
    return bool(first == second or np.allclose(first, second, rtol=ROUNDING, atol=0))


def first_match(step: Outcome, outcomes: list[Outcome]) -> int | None:
    """The position of the first of the `outcomes` that an agent could not tell from `step`, if there is one."""
    for position, outcome in enumerate(outcomes):
        goes_alike = outcome.next_state == step.next_state and outcome.terminated == step.terminated
        if goes_alike and same_up_to_rounding(outcome.reward, step.reward):
            return position
    return None


def describe_choice(state: State, action: Action) -> str:
    """The opening of a sentence about one action in one state."""
    return f"From state {state!r}, the action {action!r}"


def describe_surprise(state: State, action: Action, step: Outcome, outcomes: list[Outcome]) -> str:
    """Two sentences that set a real `step` against the `outcomes` that the table expected."""
    expected = dict.fromkeys(outcome.describe() for outcome in outcomes)
    return f"{describe_choice(state, action)} {step.describe()}. By the table, it {', or '.join(expected)}."
