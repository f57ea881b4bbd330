"""What a reader requires of a reward, as a list of comparisons: from text, a file, rows, or a goal of reward design."""

import os
from collections.abc import Iterable, Mapping, Sequence
from contextlib import closing
from dataclasses import replace
from itertools import islice
from typing import Any

from rewardlab.preferences.comparisons import Comparison, checked_answer, read_comparisons
from rewardlab.preferences.lotteries import sure
from rewardlab.preferences.notation import NotationError
from rewardlab.preferences.sources import Text
from rewardlab.rewards.auditing.outcomes import LIMITS
from rewardlab.rewards.goals import (
    MAX_STATES,
    acceptable_set,
    policy_order,
    require_few_policies,
    sides_of,
    trajectory_order,
)
from rewardlab.tasks.dynamics import Dynamics


def from_source(source: Any) -> tuple[list[Comparison], str]:
    """The numbered comparisons in text, a file or rows, and whether the numbers are those of a "line" or a "row"."""
    if isinstance(source, str | os.PathLike):
        return read_comparisons(_text_of(source), LIMITS), "line"
    if not isinstance(source, Iterable) or isinstance(source, bytes | Mapping):
        raise TypeError(f"Give the comparisons as text, a file or a list of rows, not as {type(source).__name__}.")
    rows = islice(source, LIMITS.comparisons + 1)
    return numbered([_read_row(number, row) for number, row in enumerate(rows, start=1)]), "row"


def from_trajectories(trajectories: Sequence[Any]) -> list[Comparison]:
    """Each trajectory must beat the next. A tuple here is always a history, and never a policy."""
    goal = trajectory_order(trajectories)
    sides = {key: _as_lottery(side) for key, side in sides_of(goal).items()}
    return numbered([replace(row, left=sides[id(row.left)], right=sides[id(row.right)]) for row in goal])


def from_order(world: Dynamics, order: Sequence[Any]) -> list[Comparison]:
    """Each policy must beat the next."""
    return numbered(policy_order(world, order))


def from_acceptable(world: Dynamics, acceptable: Sequence[Any], equal: bool) -> list[Comparison]:
    """Each acceptable policy must beat each other policy that differs from an acceptable one in a single state."""
    if len(world.states) > MAX_STATES:
        raise ValueError(f"acceptable= is limited to {MAX_STATES} states, and this task has {len(world.states):,}.")
    goal = acceptable_set(world, acceptable, equal)
    require_few_policies(goal)
    return numbered(goal)


def numbered(comparisons: list[Comparison]) -> list[Comparison]:
    """The comparisons, numbered from 1. There must be at least one, since a test of nothing would always pass."""
    if not comparisons:
        raise NotationError("There is no comparison to check. Give rows such as ('fare', 'wait fare', 1).")
    if len(comparisons) > LIMITS.comparisons:
        raise NotationError(f"There are more than {LIMITS.comparisons:,} comparisons, which is the limit.")
    return [replace(comparison, line=number) for number, comparison in enumerate(comparisons, start=1)]


def _as_lottery(trajectory: Any) -> Any:
    return sure(*trajectory) if isinstance(trajectory, list | tuple) else trajectory


def _text_of(source: str | os.PathLike[str]) -> str:
    """The text itself or that of the file, or enough of it to show that it is past the limit."""
    lines = []
    characters = 0
    with closing(Text(source, progress=False)) as text:
        for line in text.lines():
            lines.append(line)
            characters += len(line)
            if characters > LIMITS.characters:
                break
    return "".join(lines)


def _read_row(number: int, row: Any) -> Comparison:
    if isinstance(row, str):
        raise NotationError(f"Row {number} is text. Join the lines into one text, with '\\n'.join.")
    try:
        left, right, answer = row
    except (TypeError, ValueError):
        raise NotationError(f"Row {number}: {row!r:.60} is not a triple (left, right, answer).") from None
    try:
        return Comparison(left, right, checked_answer(answer), or_tie=isinstance(row, Comparison) and row.or_tie)
    except NotationError as error:
        raise NotationError(f"Row {number}: {error}") from None
