"""What the searches over discounts and over rewards share: where a policy goes, and when another one differs."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from rewardlab.arithmetic import counted
from rewardlab.rewards.names import as_text
from rewardlab.tasks.dynamics import Action, Flags, Floats, Indices, State
from rewardlab.tasks.graphs import distances, reachable
from rewardlab.tasks.planning.bellman import Bellman
from rewardlab.tasks.planning.improvement import best_choices, improve
from rewardlab.tasks.planning.linear import Series
from rewardlab.tasks.policies import Choices
from rewardlab.tasks.task import Task

TIE = 1e-12
"""Two actions tie if they differ by less than this part of their values' size. A linear solve has about that error."""


class Switch(NamedTuple):
    """The `state` nearest the start where the action goes from `old` to `new`, and how many `states` differ."""

    state: State
    old: Action
    new: Action
    states: int

    def __str__(self) -> str:
        words = f"action “{as_text(self.new)}” replaces “{as_text(self.old)}” in state {as_text(self.state)}"
        if self.states > 1:
            words += f", with changes in {counted(self.states - 1, 'other state')}"
        return words


def require_a_task(task: object) -> None:
    """Raise a TypeError unless `task` is a Task."""
    if not isinstance(task, Task):
        raise TypeError(f"This needs a Task, not a {type(task).__name__}. See rl.from_gymnasium and rl.from_arrays.")


def reached(bellman: Bellman, chosen: Indices) -> Flags:
    """The states that the `chosen` choices may lead to from the start, before any discount of 0."""
    return reachable(bellman.matrix[chosen], bellman.world.start > 0)


def switch_between(bellman: Bellman, old: Choices, new: Choices) -> Switch | None:
    """Where two policies first act differently, or None if they behave alike from the start."""
    steps_away = distances(bellman.matrix[old.chosen], bellman.world.start > 0)
    differs = (old.chosen != new.chosen) & np.isfinite(steps_away) & reached(bellman, new.chosen)
    if not differs.any():
        return None
    state = bellman.world.states[np.where(differs, steps_away, np.inf).argmin()]
    return Switch(state, old[state], new[state], int(differs.sum()))


def improved(bellman: Bellman, chosen: Indices) -> Indices:
    """An optimal policy that keeps each of the `chosen` choices that ties for best."""
    plan = improve(bellman, chosen)
    if not bellman.discounted:  # then `improve` changes a choice only for a gain
        return plan.chosen
    return np.where(best_choices(bellman, plan)[chosen], chosen, plan.chosen)


def advantages(bellman: Bellman, chosen: Indices, series: Series) -> Floats:
    """q(s, a) − v(s) for the `chosen` policy, whose P_γ is in `series`. It is exactly 0 for a tie."""
    choice_values = bellman.choice_values(series.sum(bellman.reward[chosen]))
    size = bellman.size + bellman.matrix @ abs(series.sum(bellman.size[chosen]))
    own = chosen[bellman.state]
    advantage = choice_values - choice_values[own]
    return np.where(abs(advantage) <= TIE * (size + size[own]), 0, advantage)


def figures(number: float, digits: int = 6) -> str:
    """A number to so many significant digits.

    >>> figures(-1 / 3), figures(2.0), figures(float("inf"))
    ('−0.333333', '2', '∞')
    """
    return f"{number + 0.0:.{digits}g}".replace("inf", "∞").replace("-", "−")


def aligned(rows: Sequence[Sequence[str]]) -> list[str]:
    """The lines of a table in plain text."""
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return ["  ".join(map(str.ljust, row, widths)).rstrip() for row in rows]
