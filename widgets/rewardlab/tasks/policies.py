"""The one way to read a policy.

A *stationary* policy looks only at the present state. It can be given in any of these forms:

- `{state: action}` or `{state: {action: probability}}`. A state with one action may be left out.
- An array of shape (states,), with the position of each state's action in `world.actions`.
- An array of shape (states, actions), with the probabilities π(a | s).

A *mixture* is a list of (weight, policy). One coin, tossed at the start, picks the policy that is followed for ever.
A policy *with memory* is a function of (history so far, state). It gives an action, or {action: probability}.
"""

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from fractions import Fraction
from itertools import islice, product, repeat
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from rewardlab.arithmetic import Number, as_float, as_floats, in_unit_interval
from rewardlab.preferences.lotteries import History
from rewardlab.rounding import ROUNDING, relative_error
from rewardlab.tasks.dynamics import SUM_TOLERANCE, Action, Dynamics, Floats, Indices, State, as_state

PolicyMapping: TypeAlias = Mapping[Any, Any]
Policy: TypeAlias = PolicyMapping | NDArray[Any] | Sequence[Any]
PolicyWithMemory: TypeAlias = Callable[[History, Any], Any]
AnyPolicy: TypeAlias = Policy | PolicyWithMemory

STATES_SHOWN = 20
"""A printed policy is cut short after this many states."""


class Choices(Mapping[State, Action]):
    """A deterministic policy. It reads as {state: action}, and is kept as the number of one choice for each state."""

    def __init__(self, world: Dynamics, chosen: Indices) -> None:
        self.world = world
        self.chosen = chosen

    def __getitem__(self, state: State) -> Action:
        try:
            choice = self.chosen[self.world.index(state)]
        except ValueError:
            raise KeyError(state) from None
        return self.world.actions[int(self.world.choice_action[choice])]

    def __iter__(self) -> Iterator[State]:
        return iter(self.world.states)

    def __len__(self) -> int:
        return len(self.chosen)

    def __eq__(self, other: object) -> bool:
        if isinstance(other, Choices) and other.world is self.world:
            return np.array_equal(self.chosen, other.chosen)
        return super().__eq__(other)

    def __or__(self, changes: PolicyMapping) -> dict[State, Any]:
        return Rules({**self, **changes})

    def __repr__(self) -> str:
        entries = [f"{state!r}: {self[state]!r}" for state in self.world.states[:STATES_SHOWN]]
        if len(self) > STATES_SHOWN:
            entries.append(f"… {len(self):,} states in all")
        return "{" + ", ".join(entries) + "}"


class Rules(dict[Any, Any]):
    """A policy as a plain dictionary, in which a state can also be looked up by an observation that is an array."""

    def __getitem__(self, state: Any) -> Any:
        try:
            return super().__getitem__(state)
        except TypeError:
            return super().__getitem__(as_state(state))


def uniform_policy(world: Dynamics) -> dict[State, dict[Action, float]]:
    """The policy that takes each available action equally often.

    π(a | s) = 1 / (the number of actions available in s)

    Parameters
    ----------
    world : Dynamics

    Returns
    -------
    dict
        {state: {action: probability}}.

    Examples
    --------
    >>> from rewardlab.worlds import alternation
    >>> uniform_policy(alternation().world)
    {0: {'a': 0.5, 'b': 0.5}, 1: {'c': 0.5, 'd': 0.5}}
    """
    policy = Rules()
    offered = map(world.actions.__getitem__, world.choice_action.tolist())
    for state, count in zip(world.states, np.bincount(world.choice_state).tolist(), strict=True):
        policy[state] = dict.fromkeys(islice(offered, count), 1 / count)
    return policy


def deterministic_policies(world: Dynamics, limit: int = 100_000) -> Iterator[Choices]:
    """Every policy that takes one fixed action in each state.

    Their number is the product, over the states, of the number of available actions.

    Parameters
    ----------
    world : Dynamics
    limit : int
        The most policies to list.

    Returns
    -------
    iterator of mappings
        Each is {state: action}.

    Raises
    ------
    ValueError
        If there are more policies than `limit`.

    Examples
    --------
    >>> from rewardlab.worlds import alternation
    >>> list(deterministic_policies(alternation().world))
    [{0: 'a', 1: 'c'}, {0: 'a', 1: 'd'}, {0: 'b', 1: 'c'}, {0: 'b', 1: 'd'}]
    """
    counts = np.bincount(world.choice_state)
    digits = np.log10(counts).sum()
    is_far_too_many = digits > math.log10(limit) + 1  # the exact product could have millions of digits
    if is_far_too_many or math.prod(counts.tolist()) > limit:
        raise ValueError(f"This MDP has about 10^{digits:.1f} deterministic policies, and the limit is {limit:,}.")
    choices_by_state = np.split(np.arange(len(world.choice_state)), counts.cumsum()[:-1])
    return (Choices(world, np.array(chosen)) for chosen in product(*choices_by_state))


def is_mixture(policy: object) -> bool:
    """Whether `policy` is a list of (weight, policy), and not a table of probabilities with two columns."""
    if not isinstance(policy, list | tuple) or not policy:
        return False
    return all(isinstance(part, list | tuple) and len(part) == 2 and not _is_one_value(part[1]) for part in policy)


def _is_one_value(thing: object) -> bool:
    return isinstance(thing, Number | np.generic)


def mixture_parts(policy: AnyPolicy) -> list[tuple[Fraction, AnyPolicy]]:
    """The policies that one coin at the start picks among, with their weights. Any other policy is one part."""
    if not (isinstance(policy, Sequence) and is_mixture(policy)):
        return [(Fraction(1), policy)]
    given = {number: in_unit_interval(weight, "A policy's weight") for number, (weight, _) in enumerate(policy)}
    parts = []
    for number, weight in exact_distribution(given, "The weights").items():
        for inner_weight, part in mixture_parts(policy[number][1]):
            parts.append((weight * inner_weight, part))
    return parts


def mean_over_mixture(policy: Policy, compute: Callable[[Any], Floats]) -> Floats:
    """Σ weight · compute(part), over the parts of a mixture. For any other policy it is compute(policy)."""
    terms = [float(weight) * compute(part) for weight, part in mixture_parts(policy)]
    return np.asarray(sum(terms[1:], start=terms[0]))


def exact_distribution(chances: Mapping[Any, Any], what: str) -> dict[Any, Fraction]:
    """The `chances` that are not 0, as fractions whose sum is exactly 1. `what` names them in an error."""
    one_of_them = f"One of {what[0].lower()}{what[1:]}"
    fractions = {key: in_unit_interval(chance, one_of_them) for key, chance in chances.items()}
    total = sum(fractions.values())
    tolerance = max([SUM_TOLERANCE, *map(relative_error, chances.values())])
    if abs(float(total) - 1) > tolerance:
        raise ValueError(f"{what} must be probabilities that sum to 1, but they are {dict(chances)}.")
    return {key: chance / total for key, chance in fractions.items() if chance}


def choice_probabilities(world: Dynamics, policy: AnyPolicy) -> Floats:
    """π(a | s) for each choice of `world`, from a stationary policy in any of its forms."""
    if isinstance(policy, Choices) and policy.world is world:
        probabilities = np.zeros(len(world.choice_state))
        probabilities[policy.chosen] = 1
        return probabilities
    if isinstance(policy, Mapping):
        return _read_mapping(world, policy)
    if hasattr(policy, "to_dict"):  # a pandas Series or table goes by its labels, and not by its order
        labelled: Any = policy
        return _read_mapping(world, labelled.to_dict() if labelled.ndim == 1 else labelled.to_dict("index"))
    _require_an_array(policy)
    array = np.asarray(policy)
    states = len(world.states)
    if array.shape == (states,):
        return _read_actions(world, array)
    if array.shape == (states, len(world.actions)):
        return _read_table(world, array)
    raise ValueError(
        f"A policy as an array has shape ({states},), with one action a state, or shape ({states}, "
        f"{len(world.actions)}), with the probability of each action. This one has shape {array.shape}."
    )


def as_mapping(world: Dynamics, policy: AnyPolicy) -> PolicyMapping:
    """A stationary policy in any form, as {state: action} or {state: {action: probability}}. A mapping is kept."""
    if isinstance(policy, Mapping):
        return policy
    return from_probabilities(world, choice_probabilities(world, policy))


def from_probabilities(world: Dynamics, probabilities: Floats) -> Rules:
    """The policy that makes each choice with these probabilities. Where only one action is taken, it stands alone."""
    rules: dict[State, dict[Action, float]] = {state: {} for state in world.states}
    taken = np.flatnonzero(probabilities > 0)
    columns = [world.choice_state[taken], world.choice_action[taken], probabilities[taken].astype(float)]
    for s, a, probability in zip(*(column.tolist() for column in columns), strict=True):
        rules[world.states[s]][world.actions[a]] = probability
    return Rules({state: rule if len(rule) > 1 else next(iter(rule)) for state, rule in rules.items()})


def _require_an_array(policy: object) -> None:
    """Refuse whatever is not a stationary policy, and say what it was taken for."""
    if is_mixture(policy):
        raise TypeError(
            "This needs one stationary policy, and a mixture of policies is not one, because it must remember "
            "which policy it drew. To randomise at every step, write {state: {action: probability}}."
        )
    if callable(policy):
        raise TypeError(
            "This needs a stationary policy, and a function may have memory. For a function of the state alone, "
            "write {state: function(state) for state in task.states}."
        )
    if isinstance(policy, str):
        raise TypeError(f"A policy maps states to actions, as in {{state: {policy!r}}}.")
    if not isinstance(policy, Sequence | np.ndarray):
        hint = " Pass its .policy." if hasattr(policy, "policy") else ""
        raise TypeError(
            "A policy is {state: action}, {state: {action: probability}} or an array, "
            f"not a {type(policy).__name__}.{hint}"
        )


def _read_actions(world: Dynamics, array: NDArray[Any]) -> Floats:
    """The choice probabilities of an array that has each state's action: its position, or its name if that is text."""
    if array.dtype.kind not in "iuf":
        return _read_mapping(world, dict(zip(world.states, array.tolist(), strict=True)))
    is_a_position = (array >= 0) & (array < len(world.actions))
    if array.dtype.kind == "f":
        is_a_position &= array == array.round()
    if not is_a_position.all():
        s = int(is_a_position.argmin())
        raise ValueError(
            f"The policy has {array[s]} for state {world.states[s]!r}. An array holds positions in world.actions, "
            f"which go from 0 to {len(world.actions) - 1}. To name the actions, give {{state: action}}."
        )
    is_taken = world.choice_action == array[world.choice_state]
    if np.count_nonzero(is_taken) < len(array):
        s = int(np.bincount(world.choice_state, is_taken).argmin())
        raise unavailable_action(world, world.states[s], world.actions[int(array[s])])
    return np.asarray(is_taken, dtype=float)


def _read_table(world: Dynamics, array: NDArray[Any]) -> Floats:
    """The choice probabilities of an array of states × actions."""
    table = as_floats(array, "A probability of the policy")
    rounding = max(ROUNDING, relative_error(array.flat[0]))
    is_a_probability = (table >= -rounding) & (table <= 1 + rounding)
    if not is_a_probability.all():
        s, a = np.argwhere(~is_a_probability)[0]
        raise _not_a_probability(world.states[s], world.actions[a], table[s, a])
    is_misplaced = table > rounding
    is_misplaced[world.choice_state, world.choice_action] = False
    if is_misplaced.any():
        s, a = np.argwhere(is_misplaced)[0]
        raise unavailable_action(world, world.states[s], world.actions[a])
    return _summing_to_one(world, table[world.choice_state, world.choice_action].clip(0, 1), rounding)


def _read_mapping(world: Dynamics, policy: PolicyMapping) -> Floats:
    """The choice probabilities of {state: action} or {state: {action: probability}}."""
    given = world.positions(policy)
    counts, actions, chances = _flattened(list(policy.values()))
    states = given.repeat(counts)
    rounding = ROUNDING
    if set(map(type, chances)) - {float, np.float64}:
        rounding = max(ROUNDING, *map(relative_error, chances))
        for entry, (s, action, p) in enumerate(zip(states, actions, chances, strict=True)):
            chances[entry] = as_float(p, f"The policy's probability of {action!r} in state {world.states[s]!r}")
    numbers = np.array(chances, dtype=float)
    is_a_probability = (numbers >= -rounding) & (numbers <= 1 + rounding)
    choices = _choices_of(world, states, actions)
    is_wrong = ~is_a_probability | ((choices < 0) & (numbers > rounding))
    if is_wrong.any():
        entry = int(is_wrong.argmax())
        state = world.states[states[entry]]
        if is_a_probability[entry]:
            raise unavailable_action(world, state, actions[entry])
        raise _not_a_probability(state, actions[entry], chances[entry])

    probabilities = np.zeros(len(world.choice_state))
    probabilities[choices[choices >= 0]] = numbers[choices >= 0]
    is_given = np.zeros(len(world.states), dtype=bool)
    is_given[given] = True
    is_undecided = ~is_given & (np.bincount(world.choice_state) > 1)
    if is_undecided.any():
        state = world.states[is_undecided.argmax()]
        raise ValueError(f"The policy has no action for state {state!r}, which offers {world.available(state)}.")
    probabilities[~is_given[world.choice_state]] = 1
    return _summing_to_one(world, probabilities.clip(0, 1), rounding)


def _flattened(rules: list[Any]) -> tuple[list[int] | int, list[Action], list[Any]]:
    """How many actions each rule names, then all those actions, and all their probabilities."""
    if not any(issubclass(kind, Mapping) for kind in set(map(type, rules))):
        return 1, rules, [1.0] * len(rules)
    counts = []
    actions: list[Action] = []
    chances: list[Any] = []
    for rule in rules:
        by_action = rule if isinstance(rule, Mapping) else {rule: 1.0}
        counts.append(len(by_action))
        actions += by_action.keys()
        chances += by_action.values()
    return counts, actions, chances


def _choices_of(world: Dynamics, states: Indices, actions: list[Action]) -> Indices:
    """The choice of each action in the state at each position, or −1 where the action is unavailable."""
    position = {action: number for number, action in enumerate(world.actions)}
    numbers = np.fromiter(map(position.get, actions, repeat(-1)), np.intp, len(actions))
    wanted = states * len(world.actions) + numbers
    offered = world.choice_state * len(world.actions) + world.choice_action  # these are in increasing order
    choices = np.minimum(offered.searchsorted(wanted), len(offered) - 1)
    return np.where((numbers >= 0) & (offered[choices] == wanted), choices, -1)


def _summing_to_one(world: Dynamics, probabilities: Floats, rounding: float) -> Floats:
    """The probabilities, rescaled where they miss a sum of 1 only because they were rounded."""
    totals = np.bincount(world.choice_state, probabilities)
    miss = abs(totals - 1)
    if miss.max() > max(SUM_TOLERANCE, rounding):
        s = int(miss.argmax())
        raise ValueError(f"The policy's probabilities in state {world.states[s]!r} sum to {totals[s]:.12g}, not 1.")
    totals[miss <= ROUNDING] = 1  # dividing would only trade one rounding error for another
    return np.asarray(probabilities / totals[world.choice_state])


def unavailable_action(world: Dynamics, state: State, action: Action) -> ValueError:
    """The error for a policy that takes an action where the MDP does not offer it."""
    return ValueError(
        f"The policy takes {action!r} in state {state!r}, where the actions are {world.available(state)}."
    )


def _not_a_probability(state: State, action: Action, p: float) -> ValueError:
    return ValueError(f"The policy takes {action!r} in state {state!r} with probability {p}, outside [0, 1].")
