"""Segments: short pieces of a task's trajectories, which a rater compares two at a time (Christiano et al. 2017)."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise
from numbers import Integral
from typing import Any, TypeAlias, cast

import numpy as np

from rewardlab.arithmetic import Number, counted
from rewardlab.preferences.lotteries import Lottery, sure
from rewardlab.progress import counting, shows_progress
from rewardlab.rewards.names import transition_names
from rewardlab.rewards.paths import COUNTED_STEPS, path_counts
from rewardlab.tasks.chains import Chain
from rewardlab.tasks.dynamics import Action, Dynamics, Flags, Floats, State
from rewardlab.tasks.graphs import reachable
from rewardlab.tasks.learning.sampling import Distribution, StepSampler, uniform_numbers
from rewardlab.tasks.policies import Policy, mixture_parts
from rewardlab.tasks.task import Task

MAX_STEPS = 10_000_000
"""The most steps in one sample of pairs. They take about ten seconds to draw."""

MAX_REDRAWS = 1_000
"""After this many pairs in a row whose two segments are the same, there is taken to be no other kind."""


@dataclass(frozen=True, repr=False, init=False, eq=False)
class Segment:
    """Some consecutive steps in a task. Only the last of them may have a discount of 0.

    Its partial return is u = r₁ + γ₁ r₂ + γ₁ γ₂ r₃ + …, the discounted sum of its own rewards.

    Parameters
    ----------
    task : Task
    rows : iterable of int
        The row of the task's table that each step took.

    Attributes
    ----------
    task : Task
    rows : tuple of int

    Raises
    ------
    ValueError
        If there is no step, if a step does not begin where the last one led, or if one follows a discount of 0.

    Examples
    --------
    >>> world = Dynamics([("rank", "drive", "airport", 1), ("airport", "return", "rank", 1)], start={"rank": 1})
    >>> trip = Segment(Task(world, reward=[-1, 10], discount=0.5), rows=[0, 1])
    >>> trip.states, trip.partial_return
    (('rank', 'airport', 'rank'), 4.0)
    >>> trip.history
    ('rank, drive → airport', 'airport, return → rank')
    """

    task: Task
    rows: tuple[int, ...]

    def __init__(self, task: Task, rows: Iterable[int]) -> None:
        given = tuple(rows)
        _require_a_path(task, given)
        object.__setattr__(self, "task", task)
        object.__setattr__(self, "rows", tuple(map(int, given)))

    @property
    def transitions(self) -> tuple[tuple[State, Action, State], ...]:
        """Each step's (state, action, next state). A step that has an ending gives that as its next state."""
        return tuple(map(self.task.world.transition, self.rows))

    @property
    def states(self) -> tuple[State, ...]:
        """The state in which the segment starts, and then the state that each step enters."""
        steps = self.transitions
        return (steps[0][0], *(next_state for _, _, next_state in steps))

    @property
    def actions(self) -> tuple[Action, ...]:
        """Each step's action."""
        return tuple(action for _, action, _ in self.transitions)

    @property
    def history(self) -> tuple[str, ...]:
        """Each step's name, as `transition_names` gives it."""
        names = transition_names(self.task.world)
        return tuple(map(names.__getitem__, self.rows))

    @property
    def lottery(self) -> Lottery:
        """The lottery that is sure to give `history`. This is the form that `fit` and `diagnose` take."""
        return sure(*self.history)

    @property
    def weights(self) -> Floats:
        """For each step, the product Γₖ of the discounts before it."""
        return discounts_before(self.task, self.rows)

    @property
    def partial_return(self) -> float:
        """The discounted sum of the segment's rewards, Σ Γₖ rₖ."""
        return float(self.weights @ self.task.reward[list(self.rows)])

    @property
    def is_ended(self) -> bool:
        """Whether the last step has a discount of 0."""
        return bool(self.task.discount[self.rows[-1]] == 0)

    def __len__(self) -> int:
        return len(self.rows)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Segment) and other.rows == self.rows and other.history == self.history

    def __hash__(self) -> int:
        return hash(self.rows)

    def __repr__(self) -> str:
        return f"Segment({'; '.join(self.history)})"


Pair: TypeAlias = tuple[Segment, Segment]


def _known_segment(task: Task, rows: Iterable[int]) -> Segment:
    """The segment of rows that are known to follow each other. Checking them would take as long as drawing them."""
    segment = Segment.__new__(Segment)
    object.__setattr__(segment, "task", task)
    object.__setattr__(segment, "rows", tuple(rows))
    return segment


def _require_a_path(task: Task, rows: tuple[int, ...]) -> None:
    require_a_task(task)
    world = task.world
    if not rows:
        raise ValueError("A segment needs at least one step.")
    for row in rows:
        if not isinstance(row, int | np.integer) or not 0 <= row < len(world):
            raise ValueError(f"A step is the number of a row, from 0 to {len(world) - 1}, but one is {row!r}.")
    for row, following in pairwise(rows):
        if task.discount[row] == 0:
            raise ValueError(f"A segment stops at a discount of 0, but this one goes on after {world.describe(row)}.")
        if world.next_state[row] != world.state[following]:
            raise ValueError(f"In a segment, {world.describe(following)} cannot follow {world.describe(row)}.")


def require_a_task(task: object) -> None:
    """Raise an error unless `task` is a Task."""
    if not isinstance(task, Task):
        hint = " Pass its .task." if hasattr(task, "task") else ""
        raise TypeError(f"This needs a Task, and not a {type(task).__name__}.{hint}")


def rows_in(task: Task, segment: Segment) -> list[int]:
    """The rows of a segment, which must come from `task` or from another with the same transitions."""
    if not isinstance(segment, Segment):
        raise TypeError(f"This needs a Segment, such as sample_pairs gives, and not {segment!r:.60}.")
    rows = list(segment.rows)
    if segment.task.world is not task.world:
        names = transition_names(task.world)
        if max(rows) >= len(names) or segment.history != tuple(names[row] for row in rows):
            raise ValueError(f"{segment!r:.200} comes from a task with other transitions.")
    return rows


def discounts_before(task: Task, rows: Sequence[int]) -> Floats:
    """For each of some consecutive steps, the product Γₖ of the discounts before it."""
    return np.cumprod([1.0, *task.discount[list(rows[:-1])]])


def require_a_count(count: object, what: str) -> None:
    """Raise an error unless `count` is a whole number from 1 up. `what` names it."""
    if not isinstance(count, Integral) or isinstance(count, bool):
        raise TypeError(f"{what} is {count!r}, and must be a whole number.")
    if int(count) < 1:
        raise ValueError(f"{what} is {count}, and must be at least 1.")


def reachable_states(world: Dynamics) -> Flags:
    """For each state, whether some policy can reach it from the start."""
    return reachable(Chain(world, uniform_table(world)).matrix(), world.start > 0)


def uniform_table(world: Dynamics) -> Floats:
    """The uniform policy as an array, which is quicker to read than a mapping."""
    choices = np.bincount(world.choice_state)
    return world.as_table(1 / choices[world.choice_state], unavailable=0)


@shows_progress("Drawing segments")
def sample_pairs(
    task: Task,
    pairs: int,
    length: int,
    policy: Policy | None = None,
    seed: int = 0,
    *,
    same_start: bool = False,
    start: Mapping[Any, Number] | None = None,
) -> list[Pair]:
    """Random pairs of segments, to put to a rater.

    A segment starts in a random state. Each step (s, a, s′) then has probability π(a | s) Pr(s′ | s, a). The segment
    stops after `length` steps, or sooner at a discount of 0. A pair of two equal segments is drawn again.

    Parameters
    ----------
    task : Task
    pairs : int
        How many pairs to draw.
    length : int
        The most steps in a segment.
    policy : mapping, array or mixture, optional
        By default each available action is equally likely. A mixture draws one of its policies for each segment.
    seed : int
        The same seed gives the same pairs, and a longer sample begins with a shorter one.
    same_start : bool
        Whether the two segments of a pair start in the same state.
    start : mapping from state to probability, optional
        Where segments start. By default, every state that some policy can reach is equally likely.

    Returns
    -------
    list of (Segment, Segment)

    Raises
    ------
    ValueError
        If the policy and the start give only equal segments, or if the sample could pass ten million steps.

    Examples
    --------
    >>> world = Dynamics([("rank", "finish", "rank", 1), ("rank", "stay", "rank", 1)], start={"rank": 1})
    >>> [(a, b)] = sample_pairs(Task(world, reward=[2, 1], discount=[0, 0.9]), pairs=1, length=1)
    >>> sorted([a.actions, b.actions])
    [('finish',), ('stay',)]
    """
    require_a_task(task)
    require_a_count(pairs, "The number of pairs")
    require_a_count(length, "The length of a segment")
    if 2 * int(pairs) * int(length) > MAX_STEPS:
        raise ValueError(
            f"{counted(pairs, 'pair')} of {counted(length, 'step')} pass the limit of {MAX_STEPS:,} steps."
        )
    walker = _Walker(task, policy, start, uniform_numbers(seed))
    return [walker.pair(length, same_start) for _ in counting(range(pairs), "pairs")]


class _Walker:
    """Draws segments of one task under one policy."""

    def __init__(
        self, task: Task, policy: Policy | None, start: Mapping[Any, Number] | None, uniforms: Iterator[float]
    ) -> None:
        world = task.world
        self.task = task
        self.uniforms = uniforms
        chances = 1.0 * reachable_states(world) if start is None else world.starting(start).start
        self.starts = Distribution.of(np.arange(len(chances)), chances / chances.sum())

        parts = mixture_parts(uniform_table(world) if policy is None else policy)
        self.samplers = [StepSampler.by_state(Chain(world, cast(Policy, part))) for _, part in parts]
        self.coin = Distribution.of(np.arange(len(parts)), np.array([float(weight) for weight, _ in parts]))

    def pair(self, length: int, same_start: bool) -> Pair:
        for _ in range(MAX_REDRAWS):
            first_start = self.starts.draw(next(self.uniforms))
            second_start = first_start if same_start else self.starts.draw(next(self.uniforms))
            first = self.walk(first_start, length)
            second = self.walk(second_start, length)
            if first != second:
                return _known_segment(self.task, first), _known_segment(self.task, second)
        raise ValueError(
            f"The two segments were the same in {MAX_REDRAWS:,} pairs in a row, so there is nothing to compare. "
            "Use a policy that takes more than one action, or let the segments start in different states."
        )

    def walk(self, state: int, length: int) -> list[int]:
        sampler = self.samplers[self.coin.draw(next(self.uniforms))]
        rows = []
        for _ in range(length):
            row = sampler.draw(state, next(self.uniforms))
            rows.append(row)
            if self.task.discount.item(row) == 0:
                break
            state = self.task.world.next_state.item(row)
        return rows


@shows_progress("Listing segments")
def all_segments(task: Task, length: int, limit: int = 100_000) -> list[Segment]:
    """Every segment that starts in a reachable state, and has `length` steps or stops sooner at a discount of 0.

    Parameters
    ----------
    task : Task
    length : int
    limit : int
        The most segments to list.

    Returns
    -------
    list of Segment

    Raises
    ------
    ValueError
        If there are more segments than `limit`, or more than ten million steps to list.

    Examples
    --------
    >>> world = Dynamics([("rank", "finish", "rank", 1), ("rank", "stay", "rank", 1)], start={"rank": 1})
    >>> [segment.actions for segment in all_segments(Task(world, reward=[2, 1], discount=[0, 0.9]), length=2)]
    [('finish',), ('stay', 'finish'), ('stay', 'stay')]
    """
    require_a_task(task)
    require_a_count(length, "The length of a segment")
    world = task.world
    is_reachable = reachable_states(world)
    is_possible = (world.probability > 0) & is_reachable[world.state]
    too_many = ValueError(
        f"This task has too many segments of {counted(length, 'step')} to list: the limits are {limit:,} "
        f"segments and {MAX_STEPS:,} steps. Draw some with sample_pairs."
    )
    ended, going_on = path_counts(task, is_possible, is_reachable, min(length, COUNTED_STEPS))
    fewest_steps = min(length, COUNTED_STEPS) if (task.discount[is_possible] == 0).any() else length
    if ended + going_on > limit or going_on > MAX_STEPS / fewest_steps:
        raise too_many

    leaving: dict[int, list[int]] = defaultdict(list)
    possible_rows = np.flatnonzero(is_possible).tolist()
    for row in reversed(possible_rows):
        leaving[world.state.item(row)].append(row)
    path: list[int] = []
    segments: list[Segment] = []
    steps = 0
    pending = [(0, row) for row in reversed(possible_rows)]  # (steps before it, row)
    while pending:
        depth, row = pending.pop()
        path[depth:] = [row]
        if len(path) == length or task.discount.item(row) == 0:
            segments.append(_known_segment(task, path))
            steps += len(path)
        else:
            pending += [(depth + 1, following) for following in leaving[world.next_state.item(row)]]
        if len(segments) > limit or steps + len(path) > MAX_STEPS:
            raise too_many
    return segments
