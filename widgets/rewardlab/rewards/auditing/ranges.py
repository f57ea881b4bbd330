"""How far each reward can move before the optimal policy changes. `range_ends.py` finds each end."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from rewardlab.arithmetic import counted
from rewardlab.progress import counting, shows_progress
from rewardlab.rewards.auditing.behaviour import aligned, figures, require_a_task
from rewardlab.rewards.auditing.range_ends import EndFinder, RangeEnd
from rewardlab.rewards.names import as_text, transition_names
from rewardlab.rounding import cancelled
from rewardlab.tasks.dynamics import Floats
from rewardlab.tasks.policies import Choices
from rewardlab.tasks.task import PerRow, Task, per_row

CONSTANT = "a constant added to all"

MOST_VALUES = 10
"""With more distinct rewards than this, single transitions are moved instead, and at most this many are reported."""

SCREENING_WORK = 200_000
"""The number of single transitions whose ranges are found is this divided by the number of rows, within bounds."""

FEWEST_CANDIDATES = 4
MOST_CANDIDATES = 40

MAX_GROUPS = 1_000
"""Each group takes several solves of the task, so more groups than this are refused."""


class RewardRange(NamedTuple):
    """The t for which the present policy is optimal from the start, under the reward r + t · direction.

    Attributes
    ----------
    name : str
    direction : array of shape (rows,)
    value : float or None
        The present reward, if the group is a set of transitions that all pay the same.
    lower, upper : RangeEnd
        Each has its `shift` t, and the `policy` that takes over or the `loop` that begins to pay.
    """

    name: str
    direction: Floats
    value: float | None
    lower: RangeEnd
    upper: RangeEnd

    @property
    def shifts(self) -> tuple[float, float]:
        """The least and the most that can be added."""
        return self.lower.shift, self.upper.shift

    @property
    def margin(self) -> float:
        """The distance to the nearer end."""
        return min(abs(self.lower.shift), self.upper.shift)

    def __repr__(self) -> str:
        return f"RewardRange({self.name!r}, add from {figures(self.lower.shift)} to {figures(self.upper.shift)})"


@dataclass(frozen=True, repr=False, eq=False)
class RewardRanges:
    """What `reward_ranges` found. `result[name]` is one of its ranges.

    Attributes
    ----------
    policy : mapping
        The present optimal policy, as `solve` gives it.
    ranges : dict from name to RewardRange
    scope : str
        What was moved.
    """

    policy: Choices
    ranges: dict[str, RewardRange]
    scope: str

    @property
    def constant(self) -> RewardRange:
        """The range of a constant that is added to every reward."""
        return self.ranges[CONSTANT]

    def __getitem__(self, name: str) -> RewardRange:
        if name not in self.ranges:
            raise KeyError(f"There is no range called {name!r}. The names are {list(self.ranges)}.")
        return self.ranges[name]

    def __repr__(self) -> str:
        rows = [["reward", "can move by", "past that"]]
        for name, found in self.ranges.items():
            rows.append([str(name), figures(found.lower.shift), past(found.lower)])
            rows.append(["", f"+{figures(found.upper.shift)}", past(found.upper)])
        return "\n".join([*aligned(rows), self.scope])


def past(end: RangeEnd) -> str:
    """What happens past an end, in words."""
    if math.isinf(end.shift):
        return "no limit"
    if end.switch:
        return f"{end.switch} (they tie now)" if end.shift == 0 else str(end.switch)
    if end.loop:
        return f"a loop through state {as_text(end.loop[0])} {'costs' if end.loop_costs else 'pays'} for ever"
    return "another policy gains, by no more than rounding at first"


@shows_progress("Moving the rewards")
def reward_ranges(task: Task, groups: Mapping[str, PerRow] | None = None) -> RewardRanges:
    """How far each reward can move, with the others fixed, before the optimal policy stops being optimal.

    For the present optimal policy π and a direction d, the range is the interval of t in which

    J(π; r + t·d) = max over π′ of J(π′; r + t·d),

    where J is the value at the start. So an action may change in a state that π does not reach, without ending the
    range. The ends are exact up to rounding, and may be infinite. An end is 0 if another policy ties with π now and
    gains from the move. With a discount of 1, a range also ends where a loop begins to pay for ever.

    Parameters
    ----------
    task : Task
    groups : mapping from name to direction, optional
        A direction is an array of shape (rows,), or a function of (state, action, next state). True and False make it
        a set of transitions that move together. By default each distinct reward is a group. With more than 10 distinct
        rewards, up to 40 single transitions are chosen by the gaps between action values in their states, and the 10
        tightest of those are reported. A constant added to all rewards is always included.

    Returns
    -------
    RewardRanges
        `result[name]` and `result.constant` have `shifts`, and the ends `lower` and `upper`. It prints as a table.

    Raises
    ------
    TypeError
        If `task` is not a Task, or if `groups` is not a mapping.
    ValueError
        If a group is empty or has the wrong shape, if there are over 1,000, or if the task has no single reward.
    EndlessLoopError
        If the task has no optimal policy now.

    Examples
    --------
    >>> from rewardlab import Dynamics
    >>> world = Dynamics([("s", "a", "s", 1), ("s", "b", "s", 1), ("s", "c", "s", 1)], start={"s": 1})
    >>> ranges = reward_ranges(Task(world, reward=[3, 0, 1], discount=[0, 0, 0.5]))
    >>> ranges.constant.shifts, ranges.constant.upper.policy
    ((-inf, 1.0), {'s': 'c'})
    >>> ranges["reward 3"]
    RewardRange('reward 3', add from −1 to ∞)
    """
    require_a_task(task)
    directions = _by_value(task) if groups is None else _read_groups(task, groups)
    finder = EndFinder(task)
    if directions is None:
        candidates = _ranges(finder, _close_calls(finder))
        found = sorted(candidates, key=lambda candidate: candidate.margin)[:MOST_VALUES]
        scope = (
            f"The task has over {MOST_VALUES} distinct rewards. Of its {len(task.world):,} transitions, "
            f"{len(candidates)} were moved, chosen by the gaps between action values, and the tightest {len(found)} "
            "are given. One that was not moved may be tighter."
        )
    else:
        found = _ranges(finder, directions)
        moved = counted(len(found), "distinct reward" if groups is None else "group")
        scope = f"{moved} and a constant were moved."
    found.append(_range(finder, CONSTANT, np.ones(len(task.world))))
    scope += " Each range holds while all other rewards stay fixed."
    return RewardRanges(finder.policy, {each.name: each for each in found}, scope)


def _ranges(finder: EndFinder, directions: Mapping[str, Floats]) -> list[RewardRange]:
    return [_range(finder, name, direction) for name, direction in counting(directions.items(), "rewards")]


def _range(finder: EndFinder, name: str, direction: Floats) -> RewardRange:
    lower = finder.end(-direction)
    rewards = finder.task.reward[direction != 0]
    is_one_value = not cancelled(np.ptp(rewards), abs(rewards).max())
    has_a_value = name != CONSTANT and is_one_value and np.isin(direction, (0, 1)).all()
    value = float(rewards[0]) if has_a_value else None
    return RewardRange(name, direction, value, lower._replace(shift=0 - lower.shift), finder.end(direction))


def _read_groups(task: Task, groups: Mapping[str, PerRow]) -> dict[str, Floats]:
    if not isinstance(groups, Mapping):
        raise TypeError('groups maps names to masks, functions or directions, as in {"steps": task.reward == -1}.')
    if len(groups) > MAX_GROUPS:
        raise ValueError(f"There are {len(groups):,} groups, and the limit is {MAX_GROUPS:,}.")
    if CONSTANT in groups:
        raise ValueError(f"The name {CONSTANT!r} is taken by the range that is always included.")
    directions = {name: per_row(task.world, given, f"direction {name!r}") for name, given in groups.items()}
    for name, direction in directions.items():
        if not direction.any():
            raise ValueError(f"The group {name!r} has no transition: it is False or 0 on every row.")
    return directions


def _by_value(task: Task) -> dict[str, Floats] | None:
    """The rows of each distinct reward, or None if there are too many. Rewards that differ by rounding are one."""
    values, position = np.unique(task.reward, return_inverse=True)
    is_new = np.append(True, cancelled(np.diff(values), abs(values[1:])) > 0)
    if is_new.sum() > MOST_VALUES:
        return None
    group = (is_new.cumsum() - 1)[position]
    names = [figures(value) for value in values[is_new]]
    if len(set(names)) < len(names):
        names = [figures(value, 16) for value in values[is_new]]
    return {f"reward {name}": 1.0 * (group == number) for number, name in enumerate(names)}


def _close_calls(finder: EndFinder) -> dict[str, Floats]:
    """The single transitions whose own reward needs the smallest move to close a gap between two action values."""
    world = finder.task.world
    chosen = finder.policy.chosen
    gap = -finder.advantage()
    gap[chosen] = np.inf
    gap[chosen] = np.minimum.reduceat(gap, finder.base.first)
    matters = finder.can_be_reached[world.state] & (world.probability > 0)
    rows = np.flatnonzero(matters)
    estimate = gap[world.choice[rows]] / world.probability[rows]
    order = np.lexsort((estimate, ~finder.is_reached[world.state[rows]]))
    count = min(max(SCREENING_WORK // len(world), FEWEST_CANDIDATES), MOST_CANDIDATES)
    names = transition_names(world)
    return {names[row]: 1.0 * (np.arange(len(world)) == row) for row in rows[order[:count]]}
