"""Finding a hack: two policies that two rewards order strictly oppositely (Skalse et al. 2022).

Give each policy the point (true value, proxy value). These points fill a convex region of the plane, whose corners
are deterministic policies. A hack is a pair of points of which one is lower and further right than the other. There
is one unless the region is a line that does not fall. Pairs are tried from the most readable, and each is checked by
evaluating it.
"""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import chain, permutations
from typing import NamedTuple, TypeAlias

import numpy as np
from scipy import sparse

from rewardlab.arithmetic import ConvergenceError
from rewardlab.rounding import ROUNDING
from rewardlab.tasks.chains import Chain
from rewardlab.tasks.dynamics import Floats, Indices
from rewardlab.tasks.endings import EndlessLoopError, classify
from rewardlab.tasks.planning.bellman import Bellman
from rewardlab.tasks.planning.evaluation import evaluate
from rewardlab.tasks.planning.improvement import improve
from rewardlab.tasks.planning.linear import TINY, accumulate
from rewardlab.tasks.planning.occupancies import discounted_visits
from rewardlab.tasks.planning.solver import best_plan
from rewardlab.tasks.policies import Choices, PolicyMapping, from_probabilities
from rewardlab.tasks.task import Task

CLEAR = 1e8
"""The search stops at a pair whose values differ by this many times their rounding, so in about the sixth digit."""

ENOUGH = 1e4
"""With this margin, it is not worth looking further off the diagonal, which is slow in a large task."""

READABLE = 100
"""A deterministic pair is easier to read, so it is taken with this smaller margin."""

PATIENCE = 10
"""A policy that could loop for ever is followed for this many steps for each state, on average, and then leaves."""

FEW_STATES = 1_000
"""Up to this many states, it is worth solving six more tasks in the hope of a deterministic pair."""

MIXTURES_TRIED = 4
"""The most promising mixture is nearly always a hack. The others are for when it cannot be evaluated."""


class Point(NamedTuple):
    """A `policy`, its true and its proxy `values` at the start, and the most that rounding may have changed them.

    For each state, it also has the discounted `visits`, and the two values `by_state`.
    """

    policy: Choices | Floats
    values: Floats
    error: Floats
    visits: Floats
    by_state: Floats


class Mixture(NamedTuple):
    """A point between `low` and `high`, with `weight` on the second. `area` is the product of its hack's margins."""

    low: Point
    high: Point
    weight: float
    area: float


Pair: TypeAlias = tuple[Point, Point]


class HackSearch:
    """The search for a hack between two tasks with the same rows. `true` and `proxy` are their live parts."""

    def __init__(self, tasks: tuple[Task, Task], true: Bellman, proxy: Bellman) -> None:
        self.tasks = tasks
        self.true = true
        self.proxy = proxy
        self.world = true.world
        self.points: list[Point] = []
        self.known_corners: dict[tuple[float, float], Choices] = {}  # by the weights of the two rewards

    def among(self, policies: Iterable[Choices]) -> Pair | None:
        """The first hack among these deterministic policies and those tried before."""
        for policy in policies:
            self._add(policy)
            pair = self._best_pair()
            if pair and margin(pair) > READABLE:
                return pair
        return None

    def anywhere(self, direction: Floats) -> Pair | None:
        """A hack among all policies, given ĉ₁ − ĉ₂. It is None only if rounding hides every one that is tried."""
        if len(self.world.states) <= FEW_STATES:
            corners = chain(self._best_and_worst(), self._off_the_diagonal())
            pair = self.among(corner for corner in corners if isinstance(corner, Choices))
            if pair:
                return pair
        for policy in self._candidates(direction):
            self._add(policy)
            pair = self._best_pair()
            if pair and margin(pair) > CLEAR:
                return pair
        pair = self._best_pair()
        return pair if pair and margin(pair) > 1 else None

    def as_mapping(self, policy: Choices | Floats) -> PolicyMapping:
        """A policy as readers see it. An array holds its occupancy."""
        return policy if isinstance(policy, Choices) else from_probabilities(self.world, self._chances(policy))

    def around_uniform(self, direction: Floats) -> list[Floats]:
        """The occupancies x₀ ± ηv, where x₀ is the uniform policy's, v is the `direction`, and η = min x₀ / |v|."""
        centre = self._occupancy(self._chances(np.ones(len(direction))))
        moves = direction != 0
        step = (centre[moves] / abs(direction[moves])).min() * direction
        return [_cut_at_zero(centre + step, centre), _cut_at_zero(centre - step, centre)]

    def _candidates(self, direction: Floats) -> Iterator[Choices | Floats]:
        with suppress(ConvergenceError):  # The uniform policy may take too long to end.
            yield from self.around_uniform(direction)

        # That step is tiny if the uniform policy seldom comes to some state. The region's corners are far apart.
        yield from self._best_and_worst()
        yield from self._opposite_a_corner()
        for further in (self._one_change_away, self._off_the_diagonal):
            pair = self._best_pair()
            if pair is None or margin(pair) < ENOUGH:
                yield from further()
                yield from self._opposite_a_corner()

    def _best_and_worst(self) -> Iterator[Choices | Floats]:
        """Each reward's best policy, and its worst."""
        for weights in [(1, 0), (0, 1), (-1, 0), (0, -1)]:
            yield from self._corner(*weights)

    def _off_the_diagonal(self) -> Iterator[Choices | Floats]:
        """The corner on each side that is furthest from the diagonal of the points so far."""
        across = self._across()
        if across is not None:
            yield from self._corner(*across)
            yield from self._corner(*-across)

    def _one_change_away(self) -> Iterator[Choices]:
        """Each deterministic policy so far, with the one change of action that takes it furthest from the diagonal.

        This needs no planning, which on a long path carries a distant difference back only a few steps a round.
        """
        across = self._across()
        if across is None:
            return
        state = self.true.state
        reward = across @ [self.true.reward, self.proxy.reward]
        for point in list(self.points):
            if isinstance(point.policy, Choices):
                values = across @ point.by_state
                advantage = reward + self.true.matrix @ values - values[state]
                choice = (point.visits[state] * abs(advantage)).argmax()
                chosen = point.policy.chosen.copy()
                chosen[state[choice]] = choice
                yield Choices(self.world, chosen)

    def _across(self) -> Floats | None:
        """The weights of the two rewards whose sum is constant along the diagonal, if the points so far have one."""
        if not self.points:
            return None
        width, height = np.ptp([point.values for point in self.points], axis=0)
        return np.array([height, -width]) / (width + height) if width > 0 and height > 0 else None

    def _corner(self, true_weight: float, proxy_weight: float) -> Iterator[Choices | Floats]:
        """The best policy that ends for a weighted sum of the rewards, or one that lingers if a loop gains for ever."""
        if (true_weight, proxy_weight) in self.known_corners:
            yield self.known_corners[true_weight, proxy_weight]
            return
        reward = true_weight * self.true.reward + proxy_weight * self.proxy.reward
        size = abs(true_weight) * self.true.size + abs(proxy_weight) * self.proxy.size
        bellman = self.true.paying(reward, size)
        with suppress(ConvergenceError):
            try:
                yield Choices(self.world, best_plan(bellman).chosen)
            except EndlessLoopError:
                yield self._lingering(bellman)

    def _lingering(self, bellman: Bellman) -> Floats:
        """The occupancy of the best policy, if after each step a small chance sends it on the way out."""
        stay = 1 - 1 / (PATIENCE * len(self.world.states))
        way_out = bellman.way_out()
        on_leaving = (1 - stay) * bellman.matrix @ accumulate(bellman.matrix[way_out], bellman.reward[way_out])
        task = self.tasks[0]
        hurried = task.replace(reward=(bellman.reward + on_leaving)[self.world.choice], discount=stay * task.discount)
        chosen = improve(Bellman(hurried)).chosen

        steps = bellman.matrix[chosen].T.tocsr()
        before = accumulate(stay * steps, self.world.start)
        after = accumulate(bellman.matrix[way_out].T.tocsr(), (1 - stay) * steps @ before)
        return self._on_choices(chosen, before) + self._on_choices(way_out, after)

    def _opposite_a_corner(self) -> Iterator[Floats]:
        """Mix two occupancies, so that a third policy beats the mixture in one reward and loses in the other."""
        mixtures = []
        extent = np.max([abs(point.values) for point in self.points], axis=0, initial=TINY)
        for low, high, corner in permutations(self.points, 3):
            rise = high.values - low.values
            if (rise > high.error + low.error).all():
                weight = float(np.clip(np.mean((corner.values - low.values) / rise), 0, 1))
                true_lead, proxy_lead = (corner.values - (low.values + weight * rise)) / extent
                mixtures.append(Mixture(low, high, weight, area=-true_lead * proxy_lead))
        mixtures = sorted((mixture for mixture in mixtures if mixture.area > 0), key=lambda mixture: -mixture.area)
        for low, high, weight, _ in mixtures[:MIXTURES_TRIED]:
            with suppress(ConvergenceError):  # A policy that rests has no finite occupancy.
                ends = [self._occupancy(self._chances(point.policy)) for point in (low, high)]
                yield (1 - weight) * ends[0] + weight * ends[1]

    def _add(self, policy: Choices | Floats) -> None:
        """Keep a policy's point, if `evaluate` can give both of its values."""
        if isinstance(policy, Choices) and any(_same(policy, point.policy) for point in self.points):
            return
        table = policy if isinstance(policy, Choices) else self.world.as_table(self._chances(policy), unavailable=0)
        with suppress(EndlessLoopError, ConvergenceError):
            solutions = [evaluate(task, table) for task in self.tasks]
            steps = Chain(self.world, table)
            visits = discounted_visits(classify(steps, self.tasks[0].discount, pays=False), self.world.start)
            by_state = np.nan_to_num([solution.values for solution in solutions])
            sizes = (abs(by_state) + [steps.expect(abs(task.reward)) for task in self.tasks]) @ visits
            values = np.array([solution.start_value for solution in solutions])
            self.points.append(Point(policy, values, ROUNDING * sizes + TINY, visits, by_state))

    def _best_pair(self) -> Pair | None:
        return max(permutations(self.points, 2), key=margin, default=None)

    def _chances(self, policy: Choices | Floats) -> Floats:
        """π(a | s) ∝ x(s, a), for each choice. A state that is never visited takes the way out."""
        if isinstance(policy, Choices):
            return self._on_choices(policy.chosen, np.ones(len(policy)))
        visits = np.bincount(self.true.state, policy)
        is_unvisited = visits < TINY
        if is_unvisited.any():
            way_out = self._on_choices(self.true.way_out(), np.ones(len(visits)))
            policy = np.where(is_unvisited[self.true.state], way_out, policy)
        return np.asarray(policy / np.where(is_unvisited, 1, visits)[self.true.state])

    def _occupancy(self, chances: Floats) -> Floats:
        """The discounted number of times that each choice is made."""
        state = self.true.state
        choosing = sparse.csr_array((chances, (state, np.arange(len(state)))))
        visits = accumulate((choosing @ self.true.matrix).T.tocsr(), self.world.start)
        if not np.isfinite(visits).all():
            raise ConvergenceError("A policy takes too long to end.")
        return np.asarray(np.maximum(visits, 0)[state] * chances)

    def _on_choices(self, chosen: Indices, by_state: Floats) -> Floats:
        return np.bincount(chosen, np.maximum(by_state, 0), len(self.true.state)).astype(float)


def margin(pair: Pair) -> float:
    """How clearly the true reward prefers the first policy and the proxy the second, in units of their rounding."""
    better, worse = pair
    true_lead, proxy_lead = (better.values - worse.values) / (better.error + worse.error)
    return float(min(true_lead, -proxy_lead))


def _cut_at_zero(occupancy: Floats, size: Floats) -> Floats:
    """The occupancy, with an exact 0 where only rounding is left."""
    return np.where(occupancy > ROUNDING * size, occupancy, 0)


def _same(policy: Choices, other: Choices | Floats) -> bool:
    return isinstance(other, Choices) and policy == other
