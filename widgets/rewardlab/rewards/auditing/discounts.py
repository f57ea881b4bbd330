"""The discounts at which the optimal policy changes.

The search walks down and up from the task's own discount, with an optimal policy in hand. At each step `expansions.py`
either shows that no action beats the policy for some distance, or finds the first place where one does.
"""

import math
from dataclasses import dataclass
from itertools import pairwise
from numbers import Integral
from typing import NamedTuple

import numpy as np

from rewardlab.arithmetic import counted
from rewardlab.progress import counting, shows_progress
from rewardlab.rewards.auditing.behaviour import (
    Switch,
    aligned,
    figures,
    improved,
    reached,
    require_a_task,
    switch_between,
)
from rewardlab.rewards.auditing.expansions import RESOLUTION, Expansion
from rewardlab.tasks.dynamics import Flags, Indices
from rewardlab.tasks.planning.bellman import Bellman
from rewardlab.tasks.planning.improvement import improve
from rewardlab.tasks.planning.solver import best_plan
from rewardlab.tasks.policies import Choices
from rewardlab.tasks.scaling import with_largest_discount
from rewardlab.tasks.task import Task

NEAR_ONE = 0.9999
"""The search ends here, at a horizon of 10,000 steps, unless the task's own discount is between this and 1."""

WORK = 7_000_000
"""By default, the search takes this many steps divided by the task's size, which is a second or two of work."""

OVERHEAD = 15_000
"""However small the task is, a step costs as much as this many rows. They are counted in its size."""

ENOUGH_CHANGES = 25
"""An audit reports the nearest change on each side, and draws the others. This many show how crowded they are."""

FEWEST_STEPS = 10
MOST_STEPS = 400

LEAPS = (1, 1 / 8, 1 / 64)
"""The parts of a step that are tried, in order to pass many switches in states that the policy does not reach."""

ROWS_SHOWN = 12
"""A printed result has this many intervals, those nearest the task's own discount."""


class DiscountInterval(NamedTuple):
    """A `policy` that is optimal from the start, for every discount from `low` to `high`."""

    low: float
    high: float
    policy: Choices


class DiscountChange(NamedTuple):
    """A `discount` with the optimal policies `below` and `above` it, and the `switch` from the one to the other."""

    discount: float
    below: Choices
    above: Choices
    switch: Switch


@dataclass(frozen=True, repr=False, eq=False)
class DiscountChanges:
    """What `discount_changes` found.

    Attributes
    ----------
    own : float
        The task's largest discount.
    intervals : list of (low, high, policy)
        In increasing order. Together they cover all that was searched.
    changes : list of (discount, below, above, switch)
        One between each interval and the next.
    is_complete : bool
        False if the search stopped before it had covered every discount.
    max_steps : int
        The bound on the work.
    steps : int
        The steps that were taken.
    """

    own: float
    intervals: list[DiscountInterval]
    changes: list[DiscountChange]
    is_complete: bool
    max_steps: int
    steps: int

    @property
    def discounts(self) -> list[float]:
        """The discounts at which the optimal policy changes, in increasing order."""
        return [change.discount for change in self.changes]

    @property
    def searched(self) -> tuple[float, float]:
        """The lowest and the highest discount that the search covered."""
        return self.intervals[0].low, self.intervals[-1].high

    @property
    def scope(self) -> str:
        """What was searched, and what is not ruled out."""
        low, high = (figures(end, 9) for end in self.searched)
        words = f"Every discount from {low} to {high} was covered, with {counted(len(self.changes), 'change')}. "
        if not self.is_complete:
            stop = f"at max_steps={self.max_steps}" if self.steps >= self.max_steps else "once it had the nearest ones"
            words += f"The search went outward from the task's own, and stopped {stop}. "
        return words + (
            "Not ruled out: changes outside that range, intervals narrower than 10⁻⁹, and gains so small that "
            "rounding hides them."
        )

    def __repr__(self) -> str:
        nearest = int(np.searchsorted(self.discounts, self.own))
        first = max(min(nearest - ROWS_SHOWN // 2, len(self.intervals) - ROWS_SHOWN), 0)
        rows = [["from γ", "to γ", "optimal policy"]]
        for number, interval in enumerate(self.intervals[first : first + ROWS_SHOWN], start=first):
            words = str(self.changes[number - 1].switch) if number else "see .intervals[0].policy"
            if interval.low <= self.own <= interval.high:
                words += f" (the task has γ = {figures(self.own, 9)})"
            rows.append([figures(interval.low, 9), figures(interval.high, 9), words])
        lines = aligned(rows)
        if len(self.intervals) > ROWS_SHOWN:
            lines.append(f"… and {len(self.intervals) - ROWS_SHOWN:,} more in .intervals")
        return "\n".join([*lines, self.scope])


@shows_progress("Searching the discounts")
def discount_changes(task: Task, max_steps: int | None = None) -> DiscountChanges:
    """The discounts at which the optimal policy changes, and the policy between each of them and the next.

    The task's discounts are scaled so that the largest is γ, and a discount of 0 stays 0. If all are 0, all become γ.
    A policy π stops being optimal at a root of an advantage,

    q_π(s, a; γ) − v_π(s; γ) = 0,

    in a state s that it reaches from the start. A switch in any other state is not a change, and nor is one between
    actions that tie throughout. The search covers γ from 0 to 0.9999, or to the task's own discount if that is between
    0.9999 and 1. It uses no grid: it bounds each advantage over whole intervals, so it finds narrow ones too. A change
    is located to about 10⁻⁹, unless the two policies' values stay within rounding of each other for longer than that.

    Parameters
    ----------
    task : Task
    max_steps : int, optional
        A bound on the work. A step solves the task about once, and passes at most one change. The changes nearest the
        task's own discount are found first. The default is 400 for a small task, and about 25 for 10,000 states.

    Returns
    -------
    DiscountChanges
        With `discounts`, `changes`, `intervals`, `searched` and `is_complete`. It prints as a table.

    Raises
    ------
    TypeError
        If `task` is not a Task.
    ValueError
        If the task has objectives in place of one reward, or if `max_steps` is not a whole number above 0.

    Examples
    --------
    >>> from rewardlab import Dynamics
    >>> rows = [("rank", "now", "rank", 1), ("rank", "later", "road", 1), ("road", "arrive", "rank", 1)]
    >>> task = Task(Dynamics(rows, start={"rank": 1}), reward=[3, 0, 4], discount=[0, 0.9, 0])
    >>> print(discount_changes(task))  # doctest: +ELLIPSIS
    from γ  to γ    optimal policy
    0       0.75    see .intervals[0].policy
    0.75    0.9999  action “later” replaces “now” in state rank (the task has γ = 0.9)
    Every discount from 0 to 0.9999 was covered, with 1 change. Not ruled out: ...
    """
    require_a_task(task)
    if max_steps is None:
        max_steps = _affordable_steps(task)
    if not isinstance(max_steps, Integral) or max_steps < 1:
        raise ValueError(f"max_steps is {max_steps!r}, and must be a whole number above 0.")
    return _search(task, max_steps, enough_changes=math.inf)


def nearest_changes(task: Task) -> DiscountChanges:
    """What `discount_changes` gives, but the search of each side ends when it has passed `ENOUGH_CHANGES`."""
    return _search(task, _affordable_steps(task), ENOUGH_CHANGES)


def _affordable_steps(task: Task) -> int:
    size = OVERHEAD + len(task.world) + 10 * len(task.states)  # in a factorisation, a state costs as much as ten rows
    return min(max(WORK // size, FEWEST_STEPS), MOST_STEPS)


def _search(task: Task, max_steps: int, enough_changes: float) -> DiscountChanges:
    own = float(task.discount.max())
    origin = own if own < 1 else NEAR_ONE
    shape = Bellman(with_largest_discount(task, 1))
    chosen = best_plan(Bellman(with_largest_discount(task, origin))).chosen
    down = _Walk(task, shape, chosen, origin, goal=0)
    up = _Walk(task, shape, chosen, origin, goal=max(origin, NEAR_ONE))
    for _ in counting(range(max_steps), "steps", total=0):
        unfinished = [walk for walk in (down, up) if not walk.is_done and len(walk.roots) < enough_changes]
        if not unfinished or down.steps + up.steps >= max_steps:
            break
        min(unfinished, key=lambda walk: abs(walk.gamma - origin)).advance()

    intervals, changes = _joined(shape, down, up)
    return DiscountChanges(own, intervals, changes, down.is_done and up.is_done, max_steps, down.steps + up.steps)


class _Walk:
    """A walk from `gamma` to `goal`. It has passed the discounts in `roots`, and has one more of `policies`."""

    def __init__(self, task: Task, shape: Bellman, chosen: Indices, gamma: float, goal: float) -> None:
        self.task = task
        self.shape = shape
        self.chosen = chosen
        self.first = chosen
        self.origin = gamma
        self.gamma = gamma
        self.goal = goal
        self.steps = 0
        self.roots: list[float] = []
        self.policies = [chosen]

    @property
    def is_done(self) -> bool:
        return self.gamma == self.goal

    def advance(self) -> None:
        """Go as far as one expansion allows, or to just past the next switch."""
        self.steps += 1
        expansion = Expansion(self.shape, self.chosen, self.gamma, self.goal)
        gain = expansion.first_gain()
        if gain is None:
            self._move(expansion, expansion.reach)
            return
        u, gaining = gain
        is_reached = reached(self.shape, self.chosen)
        visible = gaining[is_reached[self.shape.state[gaining]]]
        if not len(visible):
            self._move(expansion, self._leap(expansion, u, is_reached))
            self.chosen = np.where(is_reached, self.chosen, improved(self._bellman(self.gamma), self.chosen))
            return

        clearest = visible[(expansion.at(u) / expansion.tolerance)[visible].argmax()]
        root = expansion.root_before(u, clearest)
        self._move(expansion, u)
        self._switch(expansion, gaining)
        if root is None:  # The new policy tied with the old one until here, so it can stand for both.
            self.policies[-1] = self.chosen
            return
        last = self.roots[-1] if self.roots else self.origin
        low, high = sorted([last, self.gamma])
        self.roots.append(min(max(root, low), high))
        self.policies.append(self.chosen)

    def _bellman(self, gamma: float) -> Bellman:
        return Bellman(with_largest_discount(self.task, gamma))

    def _move(self, expansion: Expansion, u: float) -> None:
        gamma = expansion.discount(u)
        self.gamma = self.goal if abs(gamma - self.goal) < RESOLUTION else gamma

    def _switch(self, expansion: Expansion, gaining: Indices) -> None:
        """Take the `gaining` choices, and any others that then gain more than a tie."""
        switched = self.chosen.copy()
        switched[self.shape.state[gaining]] = gaining
        bellman = self._bellman(self.gamma)
        plan = improve(bellman, switched)
        loss = plan.values - bellman.choice_values(plan.values)[switched]
        self.chosen = np.where(loss <= expansion.tolerance[switched] / 2, switched, plan.chosen)

    def _leap(self, expansion: Expansion, u: float, is_reached: Flags) -> float:
        """How far the policy is sure to stay optimal from the start, if it first loses at `u` in an unreached state.

        Pay each choice the most that its advantage can be on the way. If no reached state can profit even from those
        payments, then none can profit from the true advantages.
        """
        for part in LEAPS:
            end = part * expansion.reach
            if end <= 2 * u:
                break
            ceiling = expansion.ceiling(end)
            largest = min(max(self.gamma, expansion.discount(end)), max(self.origin, self.goal))
            generous = self._bellman(largest).paying(ceiling, abs(ceiling))
            if (improve(generous, self.chosen).values <= expansion.tolerance[self.chosen])[is_reached].all():
                return end
            self.steps += 1
        return u


def _joined(shape: Bellman, down: _Walk, up: _Walk) -> tuple[list[DiscountInterval], list[DiscountChange]]:
    """The two walks as one list of intervals, in which neighbours differ in behaviour, and the changes between them."""
    # Where a walk has replaced the first policy by one that tied with it, the replacement is the better of the two.
    middle = down.policies[0] if up.policies[0] is up.first else up.policies[0]
    ends = [down.gamma, *reversed(down.roots), *up.roots, up.gamma]
    policies = [*reversed(down.policies[1:]), middle, *up.policies[1:]]
    pieces = zip(pairwise(ends), policies, strict=True)
    wide = [(low, chosen) for (low, high), chosen in pieces if high - low > 2 * RESOLUTION] or [(down.gamma, middle)]

    kept = [Choices(shape.world, wide[0][1])]
    changes = []
    for low, chosen in wide[1:]:
        policy = Choices(shape.world, chosen)
        switch = switch_between(shape, kept[-1], policy)
        if switch:
            changes.append(DiscountChange(low, kept[-1], policy, switch))
            kept.append(policy)
    ends = [down.gamma, *(change.discount for change in changes), up.gamma]
    intervals = [DiscountInterval(low, high, policy) for (low, high), policy in zip(pairwise(ends), kept, strict=True)]
    return intervals, changes
