"""Planning as a linear programme over occupancies, which can carry constraints.

Let y(s, a) be the expected discounted number of times that a choice is made. The y of all policies are the y ≥ 0 with

    Σₐ y(s′, a) − Σ y(s, a) Pr(s′|s, a) γ(s, a, s′) = start(s′),

every objective's value is linear in y, and π(a|s) ∝ y(s, a) has that occupancy.
"""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse
from scipy.optimize import linprog

from rewardlab.tasks.dynamics import Floats
from rewardlab.tasks.evaluation import EndlessLoopError
from rewardlab.tasks.linear import ConvergenceError
from rewardlab.tasks.long_run import occupancy
from rewardlab.tasks.policies import Policy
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
    return objective_rows(task) @ occupancy(task, policy)


def payoffs(task: Task) -> Floats:
    """Each objective's expected reward for each choice: objectives × choices."""
    return np.array([task.world.expect(reward) for reward in objective_rows(task)])


class Programme:
    """The occupancies of a task with objectives."""

    def __init__(self, task: Task) -> None:
        world = self.world = task.world
        self.task, choices = task, len(world.choice_state)
        self.payoff = payoffs(task)
        leaving = sparse.csr_array((np.ones(choices), (world.choice_state, np.arange(choices))))
        self._flow = leaving - world.by_choice(task.discount).T

    def best(self, gain: Floats, floors: Floats, slack: bool = False) -> tuple[Policy, Floats]:
        """The policy with the highest Σ gain·value whose values reach `floors` (−∞ for none), and its values.

        With `slack`, the policy whose largest shortfall from the floors is least.
        """
        held, n = np.isfinite(floors), self.payoff.shape[1]
        unit = abs(self.payoff).max() or 1
        result = linprog(
            np.append(-gain @ self.payoff / unit, slack),
            A_ub=np.column_stack([-self.payoff[held] / unit, np.full(held.sum(), -1.0 * slack)]),
            b_ub=-floors[held] / unit,
            A_eq=sparse.hstack([self._flow, sparse.csr_array((len(self.world.states), 1))]),
            b_eq=self.world.start,
            options={"primal_feasibility_tolerance": 1e-10, "dual_feasibility_tolerance": 1e-10},
        )
        if result.status == 2:
            raise InfeasibleError("No policy that ends meets the constraints.")
        if result.status == 3:
            raise EndlessLoopError("A policy can gain without bound, in a loop with no discount.")
        if result.status != 0:
            raise ConvergenceError(f"The linear programme was not solved: {result.message}")
        policy = self._policy(result.x[:n])
        values = objective_values(self.task, policy)
        if abs(values - self.payoff @ result.x[:n]).max() > 1e-6 * max(unit, abs(values).max()):
            raise EndlessLoopError(
                "The best occupancy goes round a loop with no discount, which no policy both enters and leaves."
            )
        return policy, values

    def _policy(self, y: Floats) -> dict[Any, Any]:
        world = self.world
        shares: dict[Any, dict[Any, float]] = {state: {} for state in world.states}
        totals = np.bincount(world.choice_state, y.clip(0))[world.choice_state]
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
    programme, names = Programme(task), list(task.objectives)
    task.require_objectives([maximise, *at_least])
    for name in (name for name, floor in at_least.items() if not floor < np.inf):
        raise ValueError(f"The floor for {name!r} is {at_least[name]}, not a number that a value could reach.")
    gain = np.array([name == maximise for name in names], float)
    floors = np.array([at_least.get(name, -np.inf) for name in names], float)
    try:
        policy, values = programme.best(gain, floors)
    except InfeasibleError as error:
        raise InfeasibleError(f"{error} They ask for at least {dict(at_least)}.") from None
    return Constrained(policy, dict(zip(names, values.round(12).tolist(), strict=True)))
