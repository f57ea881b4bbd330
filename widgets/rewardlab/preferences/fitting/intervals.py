"""A fit's confidence intervals, under the same names as its estimates."""

from collections.abc import Callable, Collection, Hashable, Iterator, Mapping
from functools import cached_property
from typing import Any, TypeAlias

import numpy as np

from rewardlab.preferences.fitting.profiles import Profiles
from rewardlab.preferences.fitting.rewards import Parameter
from rewardlab.preferences.lotteries import Transition
from rewardlab.progress import counting, shows_progress

Interval: TypeAlias = tuple[float, float]


class Intervals:
    """The confidence intervals of a fit, each as (low, high). Each is computed when it is first asked for.

    They come from the profile likelihood, with no penalty. An end may be infinite, and a quantity that is not
    identified gets its whole range. With more than 50 unknown rewards, or some thousands of different questions, a
    finite reward gets the estimate ± 1.96 standard errors instead, if the level is 95%.

    Attributes
    ----------
    level : float
    reward, discount : mapping from transition to (low, high)
        `discount` is None for a hyperbolic fit.
    weights : mapping from feature to (low, high)
    scale, rate : (low, high) or None
    """

    def __init__(self, profiles: Profiles, level: float) -> None:
        self.level = level
        self._profiles = profiles
        self._model = profiles.model

    @cached_property
    def _position(self) -> dict[Parameter, int]:
        return {parameter: position for position, parameter in enumerate(self._model.parameters)}

    @property
    def reward(self) -> Mapping[Transition, Interval]:
        """The interval of each transition's reward."""
        return _OnDemand(self._model.column, self._of_reward, self._profiles.progress)

    @property
    def discount(self) -> Mapping[Transition, Interval] | None:
        """The interval of each transition's discount."""
        if self._model.discounting.name == "hyperbolic":
            return None
        return _OnDemand(self._model.column, self._of_discount, self._profiles.progress)

    @property
    def weights(self) -> Mapping[Hashable, Interval]:
        """The interval of each feature's weight."""
        names = dict.fromkeys(name for kind, name in self._position if kind == "weight")
        return _OnDemand(names, lambda name: self._of(Parameter("weight", name)), self._profiles.progress)

    @property
    def scale(self) -> Interval | None:
        """The interval of the factor that multiplies the known rewards."""
        return self._of(Parameter("scale")) if Parameter("scale") in self._position else None

    @property
    def rate(self) -> Interval | None:
        """The interval of the hyperbolic κ."""
        if self._model.discounting.name != "hyperbolic":
            return None
        return self._of(Parameter("rate")) if Parameter("rate") in self._position else (0.0, np.inf)

    def _within(self, seconds: float) -> "Intervals":
        return Intervals(self._profiles.within(seconds), self.level)

    def _of(self, parameter: Parameter) -> Interval:
        position = self._position[parameter]
        quantity = np.zeros(len(self._position))
        quantity[position] = 1
        low, high = sorted(self._model.in_own_units(position, end) for end in self._profiles.interval(quantity))
        return low, high

    def _of_reward(self, t: Transition) -> Interval:
        basis = self._model.basis.matrix
        row = self._model.column[t]
        entries = slice(basis.indptr[row], basis.indptr[row + 1])
        quantity = np.zeros(len(self._position))
        quantity[basis.indices[entries]] = basis.data[entries]
        return self._profiles.interval(quantity)

    def _of_discount(self, t: Transition) -> Interval:
        discounting = self._model.discounting
        if discounting.name == "given":
            given = float(discounting.values[self._model.column[t]])
            return given, given
        parameter = Parameter("discount", t if discounting.name == "transition" else None)
        return self._of(parameter) if parameter in self._position else (0.0, 1.0)

    def __repr__(self) -> str:
        fields = {name: getattr(self, name) for name in ("reward", "discount", "weights", "scale", "rate")}
        with shows_progress("Finding the intervals", self._profiles.progress):
            shown = ", ".join(f"{name}={value}" for name, value in fields.items() if value)
        return f"Intervals(level={self.level}, {shown})"


class _OnDemand(Mapping[Any, Interval]):
    """A read-only mapping that computes a value only when it is looked up."""

    def __init__(self, keys: Collection[Any], compute: Callable[[Any], Interval], progress: bool | None) -> None:
        self._progress = progress
        self._keys = keys
        self._compute = compute

    def __getitem__(self, key: Any) -> Interval:
        if key not in self._keys:
            raise KeyError(key)
        return self._compute(key)

    def __iter__(self) -> Iterator[Any]:
        return iter(self._keys)

    def __len__(self) -> int:
        return len(self._keys)

    def __repr__(self) -> str:
        with shows_progress("Finding the intervals", self._progress):
            return repr({key: self[key] for key in counting(self._keys, "intervals")})
