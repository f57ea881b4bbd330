"""How far a reward can move in one direction d before a policy stops being optimal from the start.

Under the reward r + t·d, each policy's value is a straight line in t. So any rival that gains on the policy gives an
upper bound on t: the place where their lines cross. Solving the task there gives a better rival, or shows that there is
none. This is Newton's method on a convex, piecewise linear function, and it ends after a few rounds at the exact end.
"""

import math
from typing import NamedTuple

import numpy as np
from scipy import sparse

from rewardlab.arithmetic import ConvergenceError
from rewardlab.rewards.auditing.behaviour import (
    TIE,
    Switch,
    advantages,
    improved,
    reached,
    switch_between,
)
from rewardlab.rounding import cancelled
from rewardlab.tasks.dynamics import Floats, Indices, State
from rewardlab.tasks.endings import EndlessLoopError, classify_steps, resting_choices, safe_choices, state_graph
from rewardlab.tasks.graphs import reachable, without_rows
from rewardlab.tasks.planning.bellman import Bellman
from rewardlab.tasks.planning.evaluation import TOLERANCE
from rewardlab.tasks.planning.improvement import PayingLoopError, endings_of, improve
from rewardlab.tasks.planning.linear import Series
from rewardlab.tasks.planning.solver import solve
from rewardlab.tasks.policies import Choices
from rewardlab.tasks.task import Task

MAX_ROUNDS = 200
"""Newton's method seldom needs ten rounds here. This only stops a search that would never end."""

NUDGE = 1e-6
"""To see what replaces a policy that has no value after any move, the reward is moved by this part of its size."""


class RangeEnd(NamedTuple):
    """One end of a range.

    Attributes
    ----------
    shift : float
        The t at which the policy stops being optimal for r + t·d. It may be infinite.
    policy : mapping or None
        The policy that is optimal just past the end. It is None if there is no end, or no optimal policy past it.
    switch : Switch or None
        Where that policy first differs from the present one.
    loop : tuple of states
        If the range ends because an undiscounted loop begins to pay or to cost for ever, its states.
    loop_costs : bool
        Whether that loop is one in which the present policy rests, and the move puts a cost on it.
    """

    shift: float
    policy: Choices | None = None
    switch: Switch | None = None
    loop: tuple[State, ...] = ()
    loop_costs: bool = False


class _Frame(NamedTuple):
    """The choices that matter in `bellman`, with the policy as `chosen`, its `series` and its `advantage`."""

    bellman: Bellman
    chosen: Indices
    series: Series
    advantage: Floats


class EndFinder:
    """Finds the ends of ranges for one task, whose optimal `policy` it holds."""

    def __init__(self, task: Task) -> None:
        self.task = task
        self.policy: Choices = solve(task).policy
        self.base = Bellman(task)
        self.is_reached = reached(self.base, self.policy.chosen)
        self.can_be_reached = reachable(state_graph(self.base), task.world.start > 0)
        self._frames: dict[bytes, _Frame] = {}

    def advantage(self) -> Floats:
        """q(s, a) − v(s) for each choice of the task. It is −∞ for one that no policy with a value makes."""
        frame = self._frame(np.zeros(len(self.base.state)))
        is_real = ~frame.bellman.rests
        advantage = np.full(len(self.base.state), -np.inf)
        advantage[frame.bellman.choices[is_real]] = frame.advantage[is_real]
        return advantage

    def end(self, direction: Floats) -> RangeEnd:
        """The largest t ≥ 0 for which the policy is optimal under r + t · direction, and what happens past it."""
        world = self.task.world
        size = world.expect(abs(direction))
        slope = cancelled(world.expect(direction), size)
        loop_shift, loop = self._first_paying_loop(slope, size)
        if loop_shift == 0:
            return RangeEnd(0.0, loop=loop)
        own_loop = self._own_loop(slope)
        if own_loop:
            return self._after_own_loop(direction, own_loop)

        frame = self._frame(slope)
        moving = _paying(frame.bellman, slope, size)
        shift, rival = self._first_rival(frame, moving, loop_shift)
        if shift >= loop_shift * (1 - TOLERANCE):
            return RangeEnd(loop_shift, loop=loop)
        policy = Choices(world, frame.bellman.choices[_successor(frame, moving, shift, rival)])
        return RangeEnd(shift, policy, switch_between(self.base, self.policy, policy))

    def _frame(self, slope: Floats) -> _Frame:
        """A policy may rest only in a loop that pays nothing for every t, so the choices depend on the direction."""
        pays = abs(self.base.reward) + abs(slope)
        quiet = self.base.paying(pays, pays)
        key = resting_choices(quiet).tobytes()
        if key not in self._frames:
            self._frames[key] = self._new_frame(quiet.with_rests())
        return self._frames[key]

    def _new_frame(self, bellman: Bellman) -> _Frame:
        chosen = self.policy.chosen
        if bellman.discounted:
            bellman = self.base
        else:
            bellman = _paying(bellman, self.base.reward, self.base.size)
            bellman = bellman.keeping(safe_choices(bellman) & self.can_be_reached[bellman.state])
            is_own = (bellman.choices == chosen[bellman.state]) & ~bellman.rests & self.is_reached[bellman.state]
            chosen = bellman.way_out()
            chosen[bellman.state[is_own]] = np.flatnonzero(is_own)
            chosen = np.where(self.is_reached, chosen, improved(bellman, chosen))
        series = Series(endings_of(bellman, chosen).ending_matrix, many_sums=True)
        return _Frame(bellman, chosen, series, np.minimum(advantages(bellman, chosen, series), 0))

    def _first_rival(self, frame: _Frame, moving: Bellman, limit: float) -> tuple[float, Indices]:
        """The least t up to `limit` at which a rival catches up in a reached state, and a policy optimal there."""
        gain = advantages(moving, frame.chosen, frame.series)
        crossings = _crossings(frame.advantage, gain)
        shift = min(float(crossings[self.is_reached[moving.state]].min()), limit)
        rival = frame.chosen
        if shift <= crossings.min():  # No action changes earlier in any state, reached or not.
            return shift, rival
        for _ in range(MAX_ROUNDS):
            rival = improved(_moved(frame.bellman, moving, shift), rival)
            # The difference of two policies' values is the sum of the one's advantages along the other's path.
            series = Series(endings_of(frame.bellman, rival).ending_matrix, many_sums=True)
            lead = series.sum(frame.advantage[rival])
            growth = series.sum(gain[rival])
            growth[growth <= TOLERANCE * abs(series.sum(abs(gain[rival])))] = 0
            earlier = float(_crossings(lead, growth)[self.is_reached].min())
            if earlier >= shift * (1 - TIE):
                return shift, rival
            shift = earlier
        raise ConvergenceError(f"The end of a reward's range was still moving after {MAX_ROUNDS} rounds.")

    def _first_paying_loop(self, slope: Floats, size: Floats) -> tuple[float, tuple[State, ...]]:
        """The least t past which the start can reach a loop that gains for ever, and that loop's states.

        Only steps with no discount are allowed, and the agent may stop at any time. So it closes only loops that gain.
        """
        shift = math.inf
        states: tuple[State, ...] = ()
        may_loop = ~self.base.leaks & self.can_be_reached[self.base.state]
        if not (slope[may_loop] > 0).any():
            return shift, states
        moving = self.base.paying(slope, size)
        for _ in range(MAX_ROUNDS):
            looping = _moved(self.base, moving, shift).keeping(may_loop)
            stopping = looping.with_stops(looping.first)
            try:
                improve(stopping, stopping.first)
            except PayingLoopError as error:
                loop = stopping.choices[error.loop]
                visits = _visits_in_one_round(self.base, loop)
                cost = -float(cancelled(visits @ self.base.reward[loop], visits @ self.base.size[loop]))
                earlier = max(cost, 0) / float(visits @ slope[loop])
                if not 0 <= earlier < shift:  # Only rounding made this loop gain.
                    return shift, states
                shift = earlier
                states = tuple(self.task.states[state] for state in self.base.state[loop])
            else:
                return shift, states
        raise ConvergenceError(f"The search for a loop that pays was still moving after {MAX_ROUNDS} rounds.")

    def _own_loop(self, slope: Floats) -> tuple[State, ...]:
        """The states of a loop in which the policy rests, if the move makes that loop pay or cost."""
        chosen = self.policy.chosen
        endings = classify_steps(self.base.matrix[chosen], self.base.leaks[chosen], pays=slope[chosen] != 0)
        sources = endings.paying & (self.task.world.start > 0)
        if not sources.any():
            return ()
        return tuple(self.task.states[state] for state in np.flatnonzero(endings.paying_loop(sources)))

    def _after_own_loop(self, direction: Floats, loop: tuple[State, ...]) -> RangeEnd:
        nudge = NUDGE * (abs(self.task.reward).max() or 1) / abs(direction).max()
        try:
            policy = solve(self.task.replace(reward=self.task.reward + nudge * direction)).policy
        except EndlessLoopError:
            return RangeEnd(0.0, loop=loop, loop_costs=True)
        return RangeEnd(0.0, policy, switch_between(self.base, self.policy, policy), loop, loop_costs=True)


def _paying(bellman: Bellman, reward: Floats, size: Floats) -> Bellman:
    """`bellman` with a reward that is given for the task's own choices. Resting pays nothing."""
    is_real = ~bellman.rests
    return bellman.paying(reward[bellman.choices] * is_real, size[bellman.choices] * is_real)


def _moved(present: Bellman, moving: Bellman, shift: float) -> Bellman:
    """The choices under r + shift · d. At an infinite shift, only d counts."""
    if math.isinf(shift):
        return moving
    return present.paying(present.reward + shift * moving.reward, present.size + shift * moving.size)


def _crossings(lead: Floats, growth: Floats) -> Floats:
    """The t at which each lead + t · growth rises through 0, or ∞."""
    with np.errstate(over="ignore"):
        return np.asarray(np.divide(abs(lead), growth, out=np.full(len(lead), np.inf), where=growth > 0))


def _successor(frame: _Frame, moving: Bellman, shift: float, rival: Indices) -> Indices:
    """Among the policies that are optimal at the end, the one that gains most from going further."""
    series = (
        frame.series
        if rival is frame.chosen
        else Series(endings_of(frame.bellman, rival).ending_matrix, many_sums=True)
    )
    is_best = advantages(_moved(frame.bellman, moving, shift), rival, series) >= 0
    best = np.flatnonzero(is_best)
    chosen = rival
    if frame.bellman.discounted:  # With no discount, a mix of two optimal policies might loop.
        chosen = np.where(is_best[frame.chosen], frame.chosen, rival)
    return best[improved(moving.keeping(is_best), np.searchsorted(best, chosen))]


def _visits_in_one_round(bellman: Bellman, loop: Indices) -> Floats:
    """How often each choice of a closed `loop` is made, from one visit to its first state until the next."""
    steps = bellman.matrix[loop][:, bellman.state[loop]]
    is_first = np.arange(len(loop)) == 0
    return Series(without_rows(sparse.csr_array(steps.T), is_first)).sum(1.0 * is_first)
