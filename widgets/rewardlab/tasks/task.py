"""A task: a reward, a discount and an interest, laid over a world (White 2017).

Reward and discount belong to a transition, and a transition's discount weighs only the rewards after it. Interest
belongs to a state, and says how much an error in that state's value matters.
"""

from collections.abc import Callable, Iterable, Mapping
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from rewardlab.arithmetic import Number, exact
from rewardlab.rounding import ROUNDING, cancelled
from rewardlab.tasks.dynamics import Dynamics, Floats, State

PerRow: TypeAlias = Number | ArrayLike | Callable[[Any, Any, Any], Number]
PerState: TypeAlias = Number | ArrayLike | Callable[[Any], Number]

HUGE = 1e100
"""The largest size of a reward. Sums and squares of larger numbers could overflow."""


class Task:
    """A goal in `world`.

    `reward` and `discount` are each a number, one value a row, or a function of (state, action, next state).
    `interest` is a number, one value a state, or a function of the state. All three are kept as read-only arrays.
    In place of one reward, a task may have several `objectives` by name, each given as a reward is.

    >>> world = Dynamics([("rank", "drive", "airport", 1), ("airport", "return", "rank", 1)], start={"rank": 1})
    >>> Task(world, reward=[-1, 10], discount=lambda s, a, s2: 0 if a == "return" else 0.9).discount
    array([0.9, 0. ])
    """

    def __init__(
        self,
        world: Dynamics,
        *,
        reward: PerRow | None = None,
        objectives: Mapping[str, PerRow] | None = None,
        discount: PerRow,
        interest: PerState = 1,
    ) -> None:
        if (reward is None) == (not objectives):
            raise TypeError("A task needs a reward, or a mapping of objectives, and not both.")
        self.world = world
        self._reward = None if reward is None else per_row(world, reward, "reward")
        self.objectives = {
            name: per_row(world, given, f"{name!r} reward") for name, given in (objectives or {}).items()
        }
        self.discount = per_row(world, discount, "discount", within=(0, 1))
        self.interest = per_state(world, interest, "interest", within=(0, np.inf))

    @property
    def states(self) -> tuple[State, ...]:
        return self.world.states

    @property
    def reward(self) -> Floats:
        if self._reward is None:
            raise ValueError(
                f"This task has the objectives {list(self.objectives)}. Use task.weighted(...) for one reward."
            )
        return self._reward

    def replace(self, **changes: Any) -> "Task":
        """The task in the same world with another `reward` or `objectives`, `discount` or `interest`."""
        goal: dict[str, Any] = (
            {} if changes.keys() & {"reward", "objectives"} else {"reward": self._reward, "objectives": self.objectives}
        )
        kept: dict[str, Any] = {"discount": self.discount, "interest": self.interest}
        return Task(self.world, **goal | kept | changes)

    def require_objectives(self, names: Iterable[str]) -> None:
        for name in (name for name in names if name not in self.objectives):
            raise ValueError(f"There is no objective {name!r}. The objectives are {list(self.objectives)}.")

    def weighted(self, weights: Mapping[str, Number] | ArrayLike) -> "Task":
        """The task whose reward is a weighted sum of the objectives. Weights go by name, or in order."""
        if isinstance(weights, Mapping):
            self.require_objectives(weights)
            weights = [float(weights.get(name, 0)) for name in self.objectives]
        if not self.objectives or np.shape(weights) != (len(self.objectives),):
            raise ValueError(f"Give one weight for each of the objectives {list(self.objectives)}, not {weights}.")
        factors, rewards = np.asarray(weights, dtype=float), np.array(list(self.objectives.values()))
        return self.replace(reward=cancelled(factors @ rewards, abs(factors) @ abs(rewards)))

    def __repr__(self) -> str:
        low, high = self.discount.min(), self.discount.max()
        discount = f"{low:.12g}" if low == high else f"from {low:.12g} to {high:.12g}"
        objectives = f", objectives {', '.join(self.objectives)}" if self.objectives else ""
        return f"Task({len(self.states):,} states, {len(self.world):,} rows, discount {discount}{objectives})"


def per_row(world: Dynamics, given: PerRow, name: str, within: tuple[float, float] = (-HUGE, HUGE)) -> Floats:
    """`given` as one finite number for each row of `world`."""
    values = [given(*transition) for transition in world.transitions()] if callable(given) else given
    return _column(values, len(world), "row", name, within, world.describe)


def per_state(world: Dynamics, given: PerState, name: str, within: tuple[float, float] = (-HUGE, HUGE)) -> Floats:
    """`given` as one finite number for each state of `world`."""
    values = [given(state) for state in world.states] if callable(given) else given
    return _column(values, len(world.states), "state", name, within, lambda s: f"state {world.states[s]!r}")


def _column(
    values: Any, size: int, unit: str, name: str, within: tuple[float, float], place: Callable[[np.intp], str]
) -> Floats:
    expected = (
        f"The {name} must be a number, one number a {unit} ({size:,} in all), or a function that returns a number"
    )
    try:
        column = np.array(exact(values) if isinstance(values, str) else values, dtype=float)
    except (TypeError, ValueError) as error:
        raise ValueError(f"{expected}: {error}.") from None
    if column.ndim == 0:
        column = np.full(size, column)
    if column.shape != (size,):
        raise ValueError(f"{expected}, but it has shape {column.shape}.")
    low, high = within
    for i in np.flatnonzero(~np.isfinite(column)):
        raise ValueError(f"The {name} of {place(i)} is {column[i]}, not a finite number.")
    if within == (0, 1):  # 1 − 0.9 − 0.1 is 0, and 0.1 + 0.2 + 0.7 is 1, but for rounding
        column[(column < 0) & (column >= -ROUNDING)] = 0
        column[abs(column - 1) <= ROUNDING] = 1
    for i in np.flatnonzero((column < low) | (column > high)):
        raise ValueError(f"The {name} of {place(i)} is {column[i]:.12g}, outside [{low:g}, {high:g}].")
    column.flags.writeable = False
    return column
