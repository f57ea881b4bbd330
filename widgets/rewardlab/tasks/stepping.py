"""Finding an MDP's table by breadth-first search, from a function that lists the outcomes of each action."""

import inspect
import math
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping
from itertools import islice
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from rewardlab.arithmetic import Number, as_float
from rewardlab.progress import counting, shows_progress
from rewardlab.tasks.columns import SINGLE_ROUNDING
from rewardlab.tasks.restarts import Restarted, Row, with_restarts

Step: TypeAlias = Callable[..., Any]
Actions: TypeAlias = Iterable[Hashable] | Callable[[Any], Iterable[Hashable]] | None

MAX_STATES = 100_000
"""The default limit on states. A search that would never end reaches it in about a second."""

OUTCOMES_PER_STATE = 10
"""A search may list this many outcomes for each state that its limit allows, which bounds its time and memory."""

FORMS = (
    "Give {next state: probability}, or a list of (probability, next state), (probability, next state, reward) or "
    "(probability, next state, reward, done)."
)


class Outcome(NamedTuple):
    """One thing that may follow an action. The order is that of Gymnasium's tables."""

    probability: Any
    next_state: Hashable
    reward: Any = None
    done: bool = False


@shows_progress("Finding the states")
def explore(step: Step, start: Mapping[Any, float], actions: Actions, limit: Number) -> tuple[Restarted, list[Any]]:
    """The table of all that can be reached from `start`, and each row's reward (None if the outcome gave none)."""
    max_states = as_float(limit, "The limit")
    if not 1 <= max_states < math.inf:
        raise ValueError(f"The limit is {limit}. Give a finite number of states, at least 1.")
    max_outcomes = int(OUTCOMES_PER_STATE * max_states)
    choices_in = _choice_lister(step, actions)

    found = [state for state, chance in start.items() if chance > 0]
    seen = set(found)
    steps: list[Row] = []
    outcomes: list[Outcome] = []
    for state in counting(iter(found), "states"):  # the list grows as we go
        for action, listed in choices_in(state):
            for outcome in _read_outcomes(listed, state, action, max_outcomes):
                steps.append(Row(state, action, outcome.next_state, outcome.probability))
                outcomes.append(outcome)
                if not outcome.done and outcome.next_state not in seen:
                    seen.add(outcome.next_state)
                    found.append(outcome.next_state)
            if len(seen) > max_states or len(steps) > max_outcomes:
                raise ValueError(
                    f"The search passed its limit of {int(max_states):,} states or {max_outcomes:,} outcomes, in state "
                    f"{state!r}. If the states never run out, bound them. Otherwise pass a larger limit."
                )

    terminal = seen - {row.state for row in steps}
    done = [outcome.done or outcome.next_state in terminal for outcome in outcomes]
    table = with_restarts(steps, done, start)
    return table, [outcomes[position].reward for position in table.origin]


def _choice_lister(step: Step, actions: Actions) -> Callable[[Any], Iterator[tuple[Hashable, Any]]]:
    """A function that gives each action of a state with its outcomes, for either form of `step`."""
    _check_signature(step, has_actions=actions is not None)
    if actions is not None and not callable(actions):
        actions = list(_checked_actions(actions, "actions"))

    def from_mapping(state: Any) -> Iterator[tuple[Hashable, Any]]:
        by_action = _call(step, state)
        if not isinstance(by_action, Mapping):
            raise TypeError(
                f"step({state!r}) returned {by_action!r}. It must return {{action: outcomes}}, or {{}} if the state "
                "is terminal."
            )
        yield from by_action.items()

    def action_by_action(state: Any) -> Iterator[tuple[Hashable, Any]]:
        available = _checked_actions(_call(actions, state), f"actions({state!r})") if callable(actions) else actions
        for action in available or ():
            yield action, _call(step, state, action)

    return from_mapping if actions is None else action_by_action


def _check_signature(step: Step, has_actions: bool) -> None:
    if not callable(step):
        raise TypeError(f"step must be a function, not a {type(step).__name__}. For a table P, pass P.get.")
    arguments = ("state", "action") if has_actions else ("state",)
    try:
        inspect.signature(step).bind(*arguments)
    except ValueError:  # Some built-in functions do not show their signature.
        return
    except TypeError:
        raise TypeError(
            f"step cannot be called as step({', '.join(arguments)}). Either write step(state, action) and pass "
            "actions=[...], or write step(state), which returns {action: outcomes}, and leave actions out."
        ) from None


def _checked_actions(actions: Any, source: str) -> list[Hashable]:
    if isinstance(actions, str) or not isinstance(actions, Iterable):
        raise TypeError(f"{source} must give a list of actions, such as ['left', 'right'] or range(4): {actions!r}.")
    return list(dict.fromkeys(actions))


def _call(function: Callable[..., Any], *arguments: Any) -> Any:
    """Call the reader's function. If it fails, the error says for which state."""
    try:
        return function(*arguments)
    except Exception as error:
        error.add_note(f"The search had called this function with {', '.join(map(repr, arguments))}.")
        raise


def _read_outcomes(listed: Any, state: Hashable, action: Hashable, max_outcomes: int) -> list[Outcome]:
    """The outcomes of one action that have a chance. There are none if the action is unavailable."""
    if isinstance(listed, Mapping):
        entries = [(probability, next_state) for next_state, probability in listed.items()]
    elif isinstance(listed, Iterable) and not isinstance(listed, str):
        entries = list(islice(listed, max_outcomes + 1))  # A generator may never end.
    else:
        raise TypeError(f"Action {action!r} in state {state!r} has the outcomes {listed!r}. {FORMS}")
    if len(entries) > max_outcomes:
        raise ValueError(f"Action {action!r} in state {state!r} has more than the limit of {max_outcomes:,} outcomes.")

    try:
        outcomes = [_read_outcome(entry) for entry in entries]
        _check_probabilities(outcomes)
    except (TypeError, ValueError) as error:
        raise ValueError(f"Action {action!r} in state {state!r} has {error} {FORMS}") from None
    return [outcome for outcome in outcomes if outcome.probability > 0]


def _read_outcome(entry: Any) -> Outcome:
    """One outcome. An error's text is the end of a sentence, which `_read_outcomes` begins."""
    if not isinstance(entry, tuple | list) or not 2 <= len(entry) <= 4:
        raise ValueError(f"the outcome {entry!r}. List all that may happen, and do not draw one sample.")
    outcome = Outcome(*entry)
    try:
        hash(outcome.next_state)
    except TypeError:
        raise ValueError(f"the next state {outcome.next_state!r}, which is not hashable. Use a tuple.") from None
    if outcome.done not in (True, False):
        raise ValueError(f"an outcome whose done is {outcome.done!r}, not True or False.")
    has_clear_done = len(entry) == 4 and isinstance(outcome.done, bool)
    if isinstance(outcome.reward, bool) and not has_clear_done:
        raise ValueError(f"an outcome whose reward is {outcome.reward}. The reward comes before done.")

    if isinstance(outcome.probability, int | float | np.float32):
        return outcome
    try:
        return Outcome(as_float(outcome.probability), *entry[1:])
    except (TypeError, ValueError):
        raise ValueError(f"the probability {outcome.probability!r}, which is not a number.") from None


def _check_probabilities(outcomes: list[Outcome]) -> None:
    """Stop at a plain mistake, before it leads the search astray. `Dynamics` checks the last digits."""
    total = 0.0
    for outcome in outcomes:
        if not -SINGLE_ROUNDING <= outcome.probability <= 1 + SINGLE_ROUNDING:
            raise ValueError(f"the probability {outcome.probability}, outside [0, 1].")
        total += float(outcome.probability)
    if outcomes and abs(total - 1) > SINGLE_ROUNDING:
        raise ValueError(f"probabilities that sum to {total:.12g}, not 1.")

    # The pairs [(0, 0.3), (1, 0.7)] are the wrong way round, although 0 and 1 also sum to 1.
    if len(outcomes) > 1 and all(isinstance(outcome.probability, int) for outcome in outcomes):
        seconds = [outcome.next_state for outcome in outcomes if isinstance(outcome.next_state, float)]
        if abs(sum(seconds) - 1) <= SINGLE_ROUNDING:
            raise ValueError("outcomes in which the next state seems to come before the probability.")
