"""Planning under constraints, as a linear programme over occupancies.

Let y(s, a) be the expected discounted number of times that a choice is made. The y of all policies are the y ≥ 0 with

    Σₐ y(s′, a) − Σ y(s, a) Pr(s′|s, a) γ(s, a, s′) = start(s′),

every objective's value is linear in y, and π(a|s) ∝ y(s, a) has that occupancy.

Each such y is a mixture of deterministic policies' occupancies, plus laps of loops that have no discount. So we solve
the programme by column generation. A small programme finds the best mixture of the policies met so far, and puts a
price on each constraint. Planning with those prices as weights gives a policy that improves the mixture, or shows
that none does.
"""

from collections.abc import Mapping, Sequence
from typing import NamedTuple, Self

import numpy as np

from rewardlab.arithmetic import TYPED_DIGITS
from rewardlab.rounding import ROUNDING
from rewardlab.tasks.dynamics import Flags, Floats
from rewardlab.tasks.endings import EndlessLoopError
from rewardlab.tasks.graphs import reachable
from rewardlab.tasks.planning.evaluation import TOLERANCE
from rewardlab.tasks.planning.improvement import PayingLoopError, rounds
from rewardlab.tasks.planning.linear import ConvergenceError
from rewardlab.tasks.planning.occupancies import objective_values
from rewardlab.tasks.planning.simplex import Simplex, UnboundedError
from rewardlab.tasks.planning.weighted import Point, WeightedPlanner
from rewardlab.tasks.policies import Policy, Rules
from rewardlab.tasks.task import Task

CONCESSIONS = (0, 1e-11, TOLERANCE)
"""A floor may be a best value that was printed, or that `solve` gave. Such a floor is lowered by one of these parts."""

AGREEMENT = 1e-6
"""A stationary policy realises a mixture if their values agree this closely. When it fails, it fails by far more."""


class InfeasibleError(ValueError):
    """No policy meets the constraints."""


class _Column(NamedTuple):
    """A policy, or a lap of a loop. The last entry of `values` and of `error` is for resting in an `awkward` state."""

    point: Point
    is_lap: bool
    awkward: Flags

    @property
    def values(self) -> Floats:
        return np.append(self.point.values, self.point.resting @ self.awkward)

    @property
    def error(self) -> Floats:
        return np.append(self.point.error, ROUNDING * self.values[-1])


class _Floor(NamedTuple):
    """Σ weights·values must reach `least`."""

    weights: Floats
    least: float

    def eased_for(self, values: Floats, by: float = 0) -> "_Floor":
        """The floor lowered `by` this much, and further if rounding has left `values` just short of it."""
        return _Floor(self.weights, min(self.least - by, float(self.weights @ values)))


class _Master:
    """The small programme: the best mixture of some columns.

    Each floor has a row, in units of its own size, and a last row makes the policies' shares sum to 1. If it is
    `lenient`, a column that misses a floor only by its rounding error has met it. If the floors `may_fall`, all are
    lowered by one amount, and that is minimised.
    """

    def __init__(self, gain: Floats, floors: Sequence[_Floor], largest: Floats, lenient: bool, may_fall: bool) -> None:
        self.gain, self.lenient, self._count = gain, lenient, 0
        self.weights = np.reshape([floor.weights for floor in floors], (len(floors), len(gain)))
        self.units = np.array([abs(floor.least) or abs(floor.weights) @ largest or 1 for floor in floors])
        self.simplex = Simplex([*(np.array([floor.least for floor in floors]) / self.units), 1])
        for surplus in -np.eye(len(floors), len(floors) + 1):
            self.simplex.add(surplus.tolist(), gain=0)
        if may_fall:
            self.simplex.add([*(1 / self.units), 0], gain=-1)

    def _entries(self, column: _Column) -> tuple[list[float], float]:
        reached = self.weights @ column.values
        if self.lenient:
            reached += abs(self.weights) @ column.error
        return [*(reached / self.units), 0 if column.is_lap else 1], float(self.gain @ column.values)

    def add(self, columns: Sequence[_Column]) -> None:
        """Take in more columns, and find the best mixture again."""
        for column in columns:
            self.simplex.add(*self._entries(column))
        self._count += len(columns)
        try:
            self.simplex.optimise()
        except UnboundedError:
            raise EndlessLoopError("A policy can gain without bound, in a loop with no discount.") from None

    def would_gain_from(self, column: _Column) -> bool:
        return self.simplex.would_help(*self._entries(column))

    @property
    def priced_weights(self) -> Floats:
        """The weights on the objectives for which the best policy would help most."""
        prices = np.array(self.simplex.prices[:-1]) / self.units
        weights = (self.gain if self.simplex.feasible else 0) - prices @ self.weights
        return np.asarray(weights / (abs(weights).max() or 1))

    @property
    def shares(self) -> Floats:
        return np.array(self.simplex.solution[-self._count :])


class Programme:
    """The occupancies of a task with objectives, whose values reach `floors` (−∞ for none).

    Each step keeps only the occupancies that are best by its measure, so a later one breaks the ties of the earlier.
    """

    def __init__(self, task: Task, floors: Floats) -> None:
        self.task, self.planner = task, WeightedPlanner(task)
        self._axes = np.eye(len(floors) + 1)
        self._floors = [_Floor(self._axes[i], floor) for i, floor in enumerate(floors) if floor > -np.inf]
        self._awkward = np.zeros(len(task.states), dtype=bool)
        self._columns = [self._best_column(np.zeros(len(self._axes)))]
        self._shares = np.zeros(0)

    def maximise(self, gain: Floats) -> Self:
        """Keep the occupancies with the highest Σ gain·value."""
        return self._maximise(np.append(gain, 0))

    def fall_short(self) -> Self:
        """Keep the occupancies whose largest shortfall from the floors is least."""
        self._generate(np.zeros(len(self._axes)), self._floors, may_fall=True)
        values = self._values()
        shortfall = max(floor.least - floor.weights @ values for floor in self._floors)
        self._floors = [floor.eased_for(values, by=float(shortfall)) for floor in self._floors]
        return self

    @property
    def sizes(self) -> Floats:
        """For each objective, a positive number of the size of its present value."""
        size = self._shares @ np.array([column.point.size for column in self._columns])
        largest = abs(self.planner.payoff).max(axis=1)
        return np.where(size > 0, size, np.where(largest > 0, largest, 1))

    def best(self) -> tuple[Policy, Floats]:
        """A stationary policy with one of the occupancies that are left, and its values."""
        floors = self._floors
        while True:
            found = self._stationary()
            if found is not None:
                return found
            # To rest in a state only some of the time needs a coin that is tossed just once. An equally good mixture
            # may rest somewhere else, or not at all.
            awkward = self._awkward | self._clashing_rests()
            if np.array_equal(awkward, self._awkward):
                raise EndlessLoopError(
                    "The best plan found stays in a loop with no discount only some of the time, which no stationary "
                    "policy can do. Take a discount below 1."
                )
            self._awkward, self._floors = awkward, floors
            self._columns = [column._replace(awkward=awkward) for column in self._columns]
            self._maximise(-self._axes[-1])

    def _clashing_rests(self) -> Flags:
        """The states where a policy of the mixture rests, in a loop that another policy of it would leave."""
        world, y = self.task.world, self._occupancy()
        steps = world.by_choice(self.task.discount)
        clashing = np.zeros(len(world.states), dtype=bool)
        for point in self._policies_used():
            otherwise = y > 0
            otherwise[point.choices] = False
            differs = np.bincount(world.choice_state, otherwise) > 0
            if differs.any():
                clashing |= (point.resting > 0) & reachable(steps[point.choices].T.tocsr(), differs)
        return clashing

    def _policies_used(self) -> list[Point]:
        mixture = zip(self._shares, self._columns, strict=True)
        return [column.point for share, column in mixture if share and not column.is_lap]

    def _maximise(self, gain: Floats) -> Self:
        for concession in CONCESSIONS:
            floors = [_Floor(weights, least - concession * abs(least)) for weights, least in self._floors]
            if self._generate(gain, floors):
                values = self._values()
                self._floors = [*(floor.eased_for(values) for floor in floors), _Floor(gain, float(gain @ values))]
                return self
        raise InfeasibleError("No policy meets the constraints.")

    def _values(self) -> Floats:
        return np.asarray(self._shares @ np.array([column.values for column in self._columns]))

    def _generate(self, gain: Floats, floors: Sequence[_Floor], may_fall: bool = False) -> bool:
        """Find the best shares of the columns, adding columns until none helps. False if the floors cannot be met."""
        largest = np.append(abs(self.planner.payoff).max(axis=1), 1)
        master = _Master(gain, floors, largest, lenient=not may_fall, may_fall=may_fall)
        master.add(self._columns)
        for _ in rounds():
            column = self._best_column(master.priced_weights)
            if not master.would_gain_from(column):
                break
            self._columns.append(column)
            master.add([column])
        else:
            raise ConvergenceError("The constrained plan was still improving when its rounds ran out.")
        self._shares = master.shares
        if master.lenient and master.simplex.feasible:
            self._tidy(_Master(gain, floors, largest, lenient=False, may_fall=False))
        return master.simplex.feasible

    def _tidy(self, strict: _Master) -> None:
        """Leniency leaves a trace in the last digits. If the same policies do as well without it, mix them that way."""
        used = np.flatnonzero(self._shares)
        strict.add([self._columns[i] for i in used])
        gains = np.array([self._columns[i].values for i in used]) @ strict.gain
        loss = (self._shares[used] - strict.shares) @ gains
        if strict.simplex.feasible and loss <= TOLERANCE * (self._shares[used] @ abs(gains)):
            self._shares[used] = strict.shares

    def _best_column(self, weights: Floats) -> _Column:
        try:
            plan = self.planner.plan(weights[:-1], resting=weights[-1] * self._awkward)
            return _Column(self.planner.point(plan.chosen), is_lap=False, awkward=self._awkward)
        except PayingLoopError as error:
            return _Column(self.planner.lap(error.loop), is_lap=True, awkward=self._awkward)

    def _stationary(self) -> tuple[Policy, Floats] | None:
        """The policy π(a|s) ∝ y(s, a) and its values, unless they are not the mixture's."""
        policy = self._policy()
        try:
            values = objective_values(self.task, policy)
        except EndlessLoopError:
            return None
        return (policy, values) if (abs(values - self._values()[:-1]) <= AGREEMENT * self.sizes).all() else None

    def _occupancy(self) -> Floats:
        y = np.zeros(len(self.task.world.choice_state))
        sizes = self.sizes
        for share, (point, *_) in zip(self._shares, self._columns, strict=True):
            if share > TOLERANCE or (share * point.size > TOLERANCE * sizes).any():  # a smaller share is rounding
                y[point.choices] += share * point.visits
        return y

    def _policy(self) -> Policy:
        world, y = self.task.world, self._occupancy()
        # Where nothing flows, follow a policy of the mixture: by preference one that rests, which may need such states.
        guide = max(self._policies_used(), key=lambda point: point.resting.sum())
        y[guide.choices[np.bincount(world.choice_state, y) == 0]] = 1
        chances = y / np.bincount(world.choice_state, y)[world.choice_state]
        rules: dict[object, dict[object, float]] = {state: {} for state in world.states}
        for choice in np.flatnonzero(chances > 0):
            state, action = world.states[world.choice_state[choice]], world.actions[world.choice_action[choice]]
            rules[state][action] = float(chances[choice])
        return Rules({state: rule if len(rule) > 1 else next(iter(rule)) for state, rule in rules.items()})


class Constrained(NamedTuple):
    """A best `policy`, which may randomise, and its start value for each objective."""

    policy: Policy
    values: dict[str, float]


def solve_constrained(task: Task, maximise: str, at_least: Mapping[str, float]) -> Constrained:
    """Maximise one objective, while the start values of others reach `at_least`. For "at most", negate the objective.

    >>> from rewardlab.worlds import two_turns
    >>> solve_constrained(two_turns(), "pay", at_least={"safety": 0}).values["pay"]
    0.5
    """
    names = list(task.objectives)
    task.require_objectives([maximise, *at_least])
    for name, floor in at_least.items():
        if not floor < np.inf:
            raise ValueError(f"The floor for {name!r} is {floor}, not a number that a value could reach.")
    gain = np.array([name == maximise for name in names], float)
    floors = np.array([at_least.get(name, -np.inf) for name in names], float)
    try:
        policy, values = Programme(task, floors).maximise(gain).best()
    except InfeasibleError as error:
        asked = {name: float(floor) for name, floor in at_least.items()}
        raise InfeasibleError(f"{error} They ask for at least {asked}.") from None
    return Constrained(policy, {name: float(f"{x:.{TYPED_DIGITS}g}") for name, x in zip(names, values, strict=True)})
