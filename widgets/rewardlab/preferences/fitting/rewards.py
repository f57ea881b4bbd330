"""The rewards as a linear function of fewer parameters: r = Bθ.

A transition has a reward of its own, or a weighted sum of features, or a known reward times one common scale.
"""

import math
from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal, NamedTuple, TypeAlias

import numpy as np
from scipy import sparse

from rewardlab.arithmetic import Number, as_float
from rewardlab.preferences.counts import Floats
from rewardlab.preferences.lotteries import Transition
from rewardlab.preferences.spelling import refuse_slips

FeatureValues: TypeAlias = Mapping[Any, Number] | Sequence[Number] | Floats
Features: TypeAlias = Mapping[Any, FeatureValues] | Callable[[Any], FeatureValues]


class Parameter(NamedTuple):
    """One unknown: its `kind`, and the `name` of its transition or feature if it has one."""

    kind: Literal["reward", "weight", "scale", "tie", "discount", "rate"]
    name: Hashable = None


@dataclass(frozen=True, eq=False)
class Basis:
    """The `matrix` B, with a row for each of the `transitions` and a column for each of the `parameters`.

    Each column has been divided by its entry of `units`, so that its largest entry has size 1. A penalty then means
    the same whether a feature is in pounds or in pence.
    """

    transitions: list[Transition]
    parameters: list[Parameter]
    units: Floats
    mixing: sparse.csr_array | None = None  # None if each transition has a reward of its own

    @cached_property
    def matrix(self) -> sparse.csr_array:
        """B. A fit in which it is the identity seldom needs it."""
        return sparse.eye_array(len(self.transitions), format="csr") if self.mixing is None else self.mixing


def reward_basis(seen: Sequence[Transition], known: Mapping[Any, Number] | None, features: Features | None) -> Basis:
    """The basis for the transitions that were `seen` in answers, and for any others that the mappings describe."""
    if known is not None and not hasattr(known, "items"):
        raise TypeError(f"Give the known rewards as a mapping, such as {{'fare': 10}}, not as {type(known).__name__}.")
    if not (features is None or isinstance(features, Mapping) or callable(features)):
        raise TypeError(f"Give the features as a mapping by transition or a function, not {type(features).__name__}.")
    known = {} if known is None else dict(known.items())
    if callable(features):
        features = {t: features(t) for t in seen if t not in known}
    features = features or {}
    if not known and not features:
        parameters = [Parameter("reward", t) for t in seen]
        return Basis(list(seen), parameters, np.ones(len(seen)))
    _check_names(seen, known, features)

    transitions = list(dict.fromkeys([*seen, *known, *features]))
    column: dict[Parameter, int] = {}
    entries: list[float] = []
    columns: list[int] = []
    bounds = [0]
    for t in transitions:
        for parameter, value in _terms(t, known, features).items():
            entries.append(value)
            columns.append(column.setdefault(parameter, len(column)))
        bounds.append(len(entries))

    units = np.zeros(len(column))
    np.maximum.at(units, columns, np.abs(entries))
    units[units == 0] = 1
    layout = (np.array(entries) / units[columns], np.array(columns, dtype=np.intp), bounds)
    matrix = sparse.csr_array(layout, shape=(len(transitions), len(column)))
    matrix.eliminate_zeros()
    return Basis(transitions, list(column), units, matrix)


def _terms(t: Transition, known: Mapping[Any, Number], features: Mapping[Any, FeatureValues]) -> dict[Parameter, float]:
    """What multiplies each parameter in the reward of `t`."""
    if t in known:
        amount = _finite(known[t], f"The reward of {t!r}")
        return {Parameter("scale"): amount} if amount else {}
    if t not in features:
        return {Parameter("reward", t): 1.0}
    values = features[t]
    if not isinstance(values, Mapping) and np.ndim(values) != 1:  # type: ignore[arg-type]
        raise TypeError(f"The features of {t!r} are {values!r:.60}. Give a mapping from names to numbers, or a list.")
    named = values.items() if isinstance(values, Mapping) else enumerate(values)
    return {Parameter("weight", name): _feature(value, name, t) for name, value in named}


def _feature(value: Number, name: Hashable, t: Transition) -> float:
    if type(value) is float and math.isfinite(value):  # writing the message takes longer than all the rest
        return value
    return _finite(value, f"Feature {name!r} of {t!r}")


def _finite(number: Number, what: str) -> float:
    value = as_float(number, what)
    if not np.isfinite(value):
        raise ValueError(f"{what} is {value}, not a finite number.")
    return value


def _check_names(seen: Sequence[Transition], known: Mapping[Any, Any], features: Mapping[Any, Any]) -> None:
    """A name that no answer uses is allowed, for predictions, unless it looks like a mistake."""
    both = [t for t in known if t in features]
    if both:
        raise ValueError(f"{both[0]!r} has both a known reward and features. Give it one or the other.")
    lengths = {len(values) for values in features.values() if isinstance(values, list | tuple | np.ndarray)}
    if len(lengths) > 1:
        raise ValueError(f"Some transitions have {min(lengths)} features and some {max(lengths)}. Give all the same.")

    for what, described in [("known rewards", known), ("features", features)]:
        if described and described.keys().isdisjoint(seen):
            given = list(described)[:3]
            raise ValueError(f"The {what} are for {given}, but the answers use names such as {list(seen[:3])}.")
    refuse_slips(known, [t for t in seen if t not in features], "A reward")
    refuse_slips(features, [t for t in seen if t not in known], "A list of features")
