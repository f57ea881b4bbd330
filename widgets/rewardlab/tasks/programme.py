"""Planning as a linear programme over occupancies, which can carry constraints.

Let y(s, a) be the expected discounted number of times that a choice is made. The y of all policies are the y ≥ 0 with

    Σₐ y(s′, a) − Σ y(s, a) Pr(s′|s, a) γ(s, a, s′) = start(s′),

every objective's value is linear in y, and π(a|s) ∝ y(s, a) has that occupancy.
"""

from collections.abc import Mapping
from typing import Any, NamedTuple, Self

import numpy as np
from scipy import sparse
from scipy.optimize import linprog

from rewardlab.tasks.dynamics import Floats
from rewardlab.tasks.evaluation import EndlessLoopError, cancelled
from rewardlab.tasks.linear import ConvergenceError, closed_classes
from rewardlab.tasks.long_run import occupancy
from rewardlab.tasks.planning import resting_choices
from rewardlab.tasks.policies import Chain, Policy
from rewardlab.tasks.task import Task


class InfeasibleError(ValueError):
    """No policy meets the constraints."""


def objective_rows(task: Task) -> Floats:
    """The objectives as a matrix, with one line for each objective and one column for each row of the world."""
    if not task.objectives:
        raise ValueError("This task has one reward. Give it several with task.replace(objectives={...}).")
    return np.array(list(task.objectives.values()))


def objective_values(task: Task, policy: Policy) -> Floats:
    """The start value of `policy` for each objective, in order."""
    rows = objective_rows(task)
    if task.discount.max() == 1:  # an endless loop that pays nothing is as good as an end
        chain, pays = Chain(task.world, policy), abs(payoffs(task)).max(axis=0)[task.world.choice] > 0
        loop = closed_classes(chain.matrix(task.discount), chain.expect(pays | (task.discount < 1)) > 0)
        task = task.replace(discount=task.discount * (loop < 0)[task.world.state])
    return rows @ occupancy(task, policy)


def payoffs(task: Task) -> Floats:
    """Each objective's expected reward for each choice: objectives × choices."""
    return np.array([cancelled(task.world.expect(r), task.world.expect(abs(r))) for r in objective_rows(task)])


def typical_sizes(payoff: Floats) -> Floats:
    """For each objective, the geometric mean of its largest payoff and its smallest other than 0."""
    largest = np.where(payoff.any(axis=1), abs(payoff).max(axis=1), 1)
    smallest = np.where(payoff != 0, abs(payoff), largest[:, None]).min(axis=1)
    return np.asarray(np.sqrt(largest * np.maximum(smallest, 1e-12 * largest)))


class Programme:
    """The occupancies of a task with objectives, whose values reach `floors` (−∞ for none).

    Each step keeps only the occupancies that are best by its measure, so a later one breaks the ties of the earlier.
    The variables are y, the chance of coming to rest in each state that allows it, each floor's surplus, and last a
    shortfall, by which all the floors are lowered.
    """

    def __init__(self, task: Task, floors: Floats | None = None) -> None:
        world = self.world = task.world
        self.task, payoff = task, payoffs(task)
        self.units = typical_sizes(payoff)
        floors = np.full(len(payoff), -np.inf) if floors is None else floors
        held = np.isfinite(floors)
        self._rests = resting_choices(task.replace(reward=abs(payoff).max(axis=0)[world.choice]))
        self._choices = np.append(np.arange(len(world.choice_state)), self._rests)
        n, n_held = len(self._choices), int(held.sum())
        leaving = sparse.csr_array((np.ones(n), (world.choice_state[self._choices], np.arange(n))))
        arriving = world.by_choice(task.discount).T.tocsr()
        arriving.resize(leaving.shape)
        self._payoff = np.pad(payoff[:, self._choices], [(0, 0), (0, n_held + 1)])
        reaching = self._payoff[held] / self.units[held, None]
        reaching[:, n:-1], reaching[:, -1] = (
            -np.eye(n_held),
            np.sqrt(self.units.min() * self.units.max()) / self.units[held],
        )
        flow = sparse.hstack([leaving - arriving, sparse.csr_array((len(world.states), n_held + 1))])
        self._matrix = sparse.vstack([flow, sparse.csr_array(reaching)], format="csr")
        scaled = floors[held] / self.units[held]
        self._totals = np.append(world.start, scaled)
        self._lowered = np.append(world.start, scaled - 1e-11 * abs(scaled))
        self._allowed = np.arange(n + n_held + 1) < n + n_held
        self._x = np.zeros(len(self._allowed))

    def maximise(self, gain: Floats) -> Self:
        """Keep the occupancies with the highest Σ gain·value."""
        return self._minimise(-gain @ self._payoff / (gain @ self.units))

    def fall_short(self) -> Self:
        """Keep the occupancies whose largest shortfall from the floors is least."""
        self._allowed[-1] = True
        return self._minimise(np.append(np.zeros(len(self._x) - 1), 1))

    def _minimise(self, cost: Floats) -> Self:
        bounds = np.column_stack([np.zeros(len(cost)), np.where(self._allowed, np.inf, 0)])
        options = {"primal_feasibility_tolerance": 1e-9, "dual_feasibility_tolerance": 1e-10}
        for totals in (self._totals, self._lowered):  # rounding can lift a floor just above the best value
            if (result := linprog(cost, A_eq=self._matrix, b_eq=totals, bounds=bounds, options=options)).status != 2:
                break
        self._totals = totals
        if result.status == 2 and (self._x.any() or self._allowed[-1]):
            raise ConvergenceError("Rounding defeated the linear programme. Give the objectives more similar sizes.")
        if result.status == 2:
            raise InfeasibleError("No policy meets the constraints.")
        if result.status == 3:
            raise EndlessLoopError("A policy can gain without bound, in a loop with no discount.")
        if result.status != 0:
            raise ConvergenceError(f"The linear programme was not solved: {result.message}")
        # By complementary slackness, the best solutions are those that use no variable with a positive reduced cost.
        noise = 1e-10 * (abs(self._matrix).T @ abs(result.eqlin.marginals) + abs(cost)) + 1e-12
        self._x, self._allowed = result.x, self._allowed & (result.lower.marginals <= noise)
        return self

    def best(self) -> tuple[Policy, Floats]:
        """A stationary policy with one of the occupancies that are left, and its values."""
        resting = np.zeros(len(self._x))
        resting[len(self.world.choice_state) : len(self._choices)] = 1
        if resting @ self._x > 0:  # where it ties with acting, resting may need a coin that is tossed only once
            self._minimise(resting)
        policy = self._policy(np.bincount(self._choices, self._x[: len(self._choices)].clip(0)).astype(float))
        values = objective_values(self.task, policy)
        if (abs(values - self._payoff @ self._x) > 1e-6 * (abs(self._payoff) @ abs(self._x) + self.units)).any():
            raise EndlessLoopError(
                "The best plan stays in a loop with no discount only some of the time, which no stationary policy "
                "can do. Take a discount below 1."
            )
        return policy, values

    def _policy(self, y: Floats) -> dict[Any, Any]:
        world = self.world
        totals = np.bincount(world.choice_state, y)[world.choice_state]
        y[self._rests[totals[self._rests] == 0]] = 1  # a state that nothing flows into may be part of a resting loop
        totals = np.bincount(world.choice_state, y)[world.choice_state]
        shares: dict[Any, dict[Any, float]] = {state: {} for state in world.states}
        for choice in np.flatnonzero(y > 1e-12 * totals.clip(1e-300)):
            state, action = world.states[world.choice_state[choice]], world.actions[world.choice_action[choice]]
            shares[state][action] = float(y[choice] / totals[choice])
        return {s: share if len(share) > 1 else next(iter(share or world.available(s))) for s, share in shares.items()}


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
    for name in (name for name, floor in at_least.items() if not floor < np.inf):
        raise ValueError(f"The floor for {name!r} is {at_least[name]}, not a number that a value could reach.")
    gain = np.array([name == maximise for name in names], float)
    floors = np.array([at_least.get(name, -np.inf) for name in names], float)
    try:
        policy, values = Programme(task, floors).maximise(gain).best()
    except InfeasibleError as error:
        asked = {name: float(floor) for name, floor in at_least.items()}
        raise InfeasibleError(f"{error} They ask for at least {asked}.") from None
    return Constrained(policy, dict(zip(names, values.round(12).tolist(), strict=True)))
