"""Planning under constraints, as a linear programme over occupancies.

Let y(s, a) be the expected discounted number of times that a choice is made. The y of all policies are the y ≥ 0 with

    Σₐ y(s′, a) − Σ y(s, a) Pr(s′ | s, a) γ(s, a, s′) = start(s′),

every objective's value is linear in y, and π(a | s) ∝ y(s, a) has that occupancy.

Each such y is a mixture of deterministic policies' occupancies, plus laps of loops that have no discount. So we solve
the programme by column generation. A small programme finds the best mixture of the policies met so far, and puts a
price on each constraint. Planning with those prices as weights gives a policy that improves the mixture, or shows
that none does.
"""

from collections.abc import Mapping, Sequence
from functools import partial
from typing import NamedTuple, Self

import numpy as np

from rewardlab.arithmetic import TYPED_DIGITS, ConvergenceError, Number, as_float
from rewardlab.progress import shows_progress
from rewardlab.rounding import ROUNDING
from rewardlab.tasks.dynamics import Flags, Floats
from rewardlab.tasks.endings import EndlessLoopError
from rewardlab.tasks.graphs import leading_to
from rewardlab.tasks.planning.evaluation import TOLERANCE
from rewardlab.tasks.planning.improvement import PayingLoopError, rounds
from rewardlab.tasks.planning.master import Column, Floor, Master
from rewardlab.tasks.planning.occupancies import objective_values
from rewardlab.tasks.planning.rehearsal import promising_weights
from rewardlab.tasks.planning.weighted import Point, WeightedPlanner
from rewardlab.tasks.policies import PolicyMapping, from_probabilities
from rewardlab.tasks.task import Task

CONCESSIONS = (0, 1e-11, TOLERANCE)
"""A floor may be a best value that was printed, or that `solve` gave. Such a floor is lowered by one of these parts."""

AGREEMENT = 1e-6
"""A stationary policy realises a mixture if their values agree this closely. When it fails, it fails by far more."""


class InfeasibleError(ValueError):
    """No policy meets the constraints."""


class Programme:
    """The occupancies of a task with objectives, whose values reach `floors` (−∞ for none).

    Each step keeps only the occupancies that are best by its measure, so a later one breaks the ties of the earlier.
    There is one hidden objective after the task's own: the chance of resting in a state that `best` has found awkward.
    """

    def __init__(self, planner: WeightedPlanner, floors: Floats, known: Sequence[Point] = ()) -> None:
        """Optima that are already `known` are the first columns."""
        self.task = planner.task
        self.planner = planner
        self._axes = np.eye(len(floors) + 1)
        self._floors = [Floor(self._axes[i], floor) for i, floor in enumerate(floors) if floor > -np.inf]
        self._awkward = np.zeros(len(self.task.states), dtype=bool)
        first_points = known or [planner.optimum(np.zeros(len(floors)))]
        self._columns = [Column(point, is_lap=False, awkward=self._awkward) for point in first_points]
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

    def best(self) -> tuple[PolicyMapping, Floats]:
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
                    "The solution found stays in a loop with no discount only some of the time, which no stationary "
                    "policy can do. Take a discount below 1."
                )
            self._awkward = awkward
            self._floors = floors
            self._columns = [column._replace(awkward=awkward) for column in self._columns]
            self._maximise(-self._axes[-1])

    def _clashing_rests(self) -> Flags:
        """The states where a policy of the mixture rests, in a loop that another policy of it would leave."""
        world = self.task.world
        y = self._occupancy()
        steps = world.by_choice(self.task.discount)
        clashing = np.zeros(len(world.states), dtype=bool)
        for point in self._policies_used():
            otherwise = y > 0
            otherwise[point.choices] = False
            differs = np.bincount(world.choice_state, otherwise) > 0
            clashing |= (point.resting > 0) & leading_to(steps[point.choices], differs)
        return clashing

    def _policies_used(self) -> list[Point]:
        mixture = zip(self._shares, self._columns, strict=True)
        return [column.point for share, column in mixture if share and not column.is_lap]

    def _maximise(self, gain: Floats) -> Self:
        """Find the best mixture, and add its gain as one more floor, so that later steps keep it."""
        for concession in CONCESSIONS:
            floors = [Floor(weights, least - concession * abs(least)) for weights, least in self._floors]
            if self._generate(gain, floors):
                values = self._values()
                self._floors = [floor.eased_for(values) for floor in floors]
                self._floors.append(Floor(gain, float(gain @ values)))
                return self
        raise InfeasibleError("No policy meets the constraints.")

    def _values(self) -> Floats:
        """The values of the present mixture."""
        return np.asarray(self._shares @ np.array([column.values for column in self._columns]))

    def _generate(self, gain: Floats, floors: Sequence[Floor], may_fall: bool = False) -> bool:
        """Find the best shares of the columns, adding columns until none helps. False if the floors cannot be met."""
        largest = np.append(abs(self.planner.payoff).max(axis=1), 1)
        new_master = partial(Master, gain, floors, largest, may_fall=may_fall)
        if self.planner.is_large and not self.planner.mixes_slowly:
            for weights in promising_weights(self.planner, new_master(lenient=not may_fall), self._columns):
                self._columns.append(self._best_column(weights))

        master = new_master(lenient=not may_fall)
        master.add(self._columns)
        for _ in rounds():
            column = self._best_column(master.priced_weights)
            if not master.would_gain_from(column):
                break
            self._columns.append(column)
            master.add([column])
        else:
            raise ConvergenceError("The constrained solver reached its limit of iterations before it converged.")
        self._shares = master.shares
        if master.lenient and master.simplex.feasible:
            self._tidy(new_master(lenient=False))
        return master.simplex.feasible

    def _tidy(self, strict: Master) -> None:
        """Leniency leaves a trace in the last digits. If the same policies do as well without it, mix them that way."""
        used = np.flatnonzero(self._shares)
        strict.add([self._columns[i] for i in used])
        gains = np.array([self._columns[i].values for i in used]) @ strict.gain
        loss = (self._shares[used] - strict.shares) @ gains
        if strict.simplex.feasible and loss <= TOLERANCE * (self._shares[used] @ abs(gains)):
            self._shares[used] = strict.shares

    def _best_column(self, weights: Floats) -> Column:
        """The optimal policy for these weights, or a lap of a loop that gains without bound under them."""
        known = [column.point for column in self._columns if not column.is_lap]
        resting = weights[-1] * self._awkward if self._awkward.any() else None
        try:
            return Column(self.planner.optimum(weights[:-1], known, resting), is_lap=False, awkward=self._awkward)
        except PayingLoopError as error:
            return Column(self.planner.lap(error.loop), is_lap=True, awkward=self._awkward)

    def _stationary(self) -> tuple[PolicyMapping, Floats] | None:
        """The policy π(a | s) ∝ y(s, a) and its values, unless they are not the mixture's."""
        policy = self._policy()
        try:
            values = objective_values(self.task, policy)
        except EndlessLoopError:
            return None
        gaps = abs(values - self._values()[:-1])
        if (gaps <= AGREEMENT * self.sizes + self._rounding()).all():
            return policy, values
        return None

    def _rounding(self) -> Floats:
        """The rounding error of each value of the mixture, counting rewards that cancel within one step."""
        world = self.task.world
        magnitudes = np.array([world.expect(abs(reward)) for reward in self.task.objectives.values()])
        return np.asarray(ROUNDING * magnitudes @ self._occupancy())

    def _occupancy(self) -> Floats:
        """The occupancy y(s, a) of the present mixture."""
        y = np.zeros(len(self.task.world.choice_state))
        sizes = self.sizes
        for share, column in zip(self._shares, self._columns, strict=True):
            point = column.point
            if share > TOLERANCE or (share * point.size > TOLERANCE * sizes).any():  # a smaller share is rounding
                y[point.choices] += share * point.visits
        return y

    def _policy(self) -> PolicyMapping:
        """The stationary policy π(a | s) ∝ y(s, a)."""
        world = self.task.world
        y = self._occupancy()
        # Where nothing flows, follow a policy of the mixture: by preference one that rests, which may need such states.
        guide = max(self._policies_used(), key=lambda point: point.resting.sum())
        is_unvisited = np.bincount(world.choice_state, y) == 0
        y[guide.choices[is_unvisited]] = 1
        return from_probabilities(world, y / np.bincount(world.choice_state, y)[world.choice_state])


class Constrained(NamedTuple):
    """What `solve_constrained` gives.

    Attributes
    ----------
    policy : mapping
        An optimal stationary policy. Where it randomises, it has {action: probability} in place of an action.
    values : dict
        Its start value in each objective, by name.
    """

    policy: PolicyMapping
    values: dict[str, float]


@shows_progress("Planning under constraints")
def solve_constrained(task: Task, maximise: str, at_least: Mapping[str, Number]) -> Constrained:
    """Solve a constrained MDP: maximise one objective, while the start values of others reach their floors.

    Maximise J₀(π) over all policies π, subject to Jᵢ(π) ≥ cᵢ for each floor cᵢ.

    Parameters
    ----------
    task : Task
        With objectives.
    maximise : str
        The name of the objective J₀.
    at_least : mapping from name to number
        The floors. For "at most", negate the objective.

    Returns
    -------
    Constrained

    Raises
    ------
    InfeasibleError
        If no policy reaches the floors.
    EndlessLoopError
        If, with a discount of 1, the objective has no maximum, or no stationary policy attains it.
    ValueError
        If a name is not an objective, or a floor is NaN or infinitely high.

    Examples
    --------
    >>> from rewardlab.worlds import two_turns
    >>> solve_constrained(two_turns(), "pay", at_least={"safety": 0}).values["pay"]
    0.5
    """
    task.require_objectives([maximise, *at_least])
    asked = {name: as_float(floor, f"The floor for {name!r}") for name, floor in at_least.items()}
    for name, floor in asked.items():
        if not floor < np.inf:
            raise ValueError(f"The floor for {name!r} is {floor}, not a number that a value could reach.")
    names = list(task.objectives)
    gain = np.array([name == maximise for name in names], float)
    floors = np.array([asked.get(name, -np.inf) for name in names])
    try:
        policy, values = Programme(WeightedPlanner(task), floors).maximise(gain).best()
    except InfeasibleError as error:
        raise InfeasibleError(f"{error} They ask for at least {asked}.") from None
    without_rounding_noise = [float(f"{value:.{TYPED_DIGITS}g}") for value in values]
    return Constrained(policy, dict(zip(names, without_rounding_noise, strict=True)))
