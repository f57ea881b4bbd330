"""`soft_solve`: the policy that best trades reward against its KL divergence from a reference policy.

`soft_iteration.py` has the algorithm, and `soft_undiscounted.py` the rule for a discount of 1.
"""

from collections import deque
from contextlib import suppress
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from rewardlab.arithmetic import Number, counted, show
from rewardlab.progress import shows_progress
from rewardlab.rounding import EPSILON
from rewardlab.tasks.dynamics import Dynamics, Flags, Floats
from rewardlab.tasks.planning.bellman import Bellman
from rewardlab.tasks.planning.evaluation import TOLERANCE, Evaluation, Solution, read_tolerance, require_accuracy
from rewardlab.tasks.planning.improvement import PayingLoopError, Plan, best_choices, improve
from rewardlab.tasks.planning.soft_iteration import SoftBellman, SoftPlan, improved, soft_policy_iteration
from rewardlab.tasks.planning.soft_maximum import read_beta
from rewardlab.tasks.planning.soft_undiscounted import finite_soft_part
from rewardlab.tasks.policies import Policy, Rules, choice_probabilities
from rewardlab.tasks.task import Task

SMALL_BETA = 1e-4
"""If β is below this part of the largest reward, then the rounding of Q, divided by β, may show in the policy."""

NEAR_BETA = 4
"""The plan for a β that is larger by at most this factor is a good place to begin."""

PLANS_KEPT = 40
"""Enough for all the points of a curve, so that a search between any two of them begins near by."""


@dataclass(frozen=True, repr=False, eq=False, kw_only=True)
class SoftSolution(Solution):
    """The KL-regularised optimum, as `soft_solve` gives it.

    Attributes
    ----------
    values : array of shape (states,)
        The soft values V(s), in the order of `states`. It is NaN for a state whose soft value is not finite.
    start_value : float
        Σ start(s) V(s), which is `expected_return` − β `kl`.
    policy : dict
        {state: {action: probability}}, with every available action.
    error_bound : float
        No value differs by more than this from the policy's true soft value, or from what a further backup would give.
    states : tuple
        The task's states.
    expected_return : float
        The policy's value at the start, with no penalty.
    kl : float
        The expected sum from the start of each step's KL(π(· | s) ‖ π₀(· | s)), discounted like its reward. In nats.
    """

    expected_return: float
    kl: float

    def __repr__(self) -> str:
        kl = f"{self.kl:.4g}"
        numbers = f"soft value {show(self.start_value, 4)}, expected return {show(self.expected_return, 4)}, KL {kl}"
        return f"SoftSolution({numbers}, {counted(len(self.values), 'state')})"


@shows_progress("Planning with a KL penalty")
def soft_solve(
    task: Task, beta: Number, reference: Policy | None = None, tolerance: Number = TOLERANCE
) -> SoftSolution:
    """The policy that maximises the expected return less β times its KL divergence from a reference policy π₀.

    Each step's penalty is discounted like its reward. The optimum solves the soft Bellman equation:

    Q(s, a) = Σ Pr(s′ | s, a) [r(s, a, s′) + γ(s, a, s′) V(s′)]

    V(s) = β ln Σ π₀(a | s) e^(Q(s, a)/β)

    π(a | s) = π₀(a | s) e^((Q(s, a) − V(s))/β)

    So the policy never takes an action that the reference never takes. It tends to the reference as β grows, and to the
    best policy among the reference's actions as β shrinks. Action values that differ only by rounding count as equal.

    With a discount of 1, a loop whose reward covers the penalty for staying in it makes the soft value infinite. That
    is an error if the start can reach the loop. Otherwise those states get NaN, and keep the reference's policy.

    Parameters
    ----------
    task : Task
    beta : number
        The weight of the penalty, in units of reward a nat. It is more than 0.
    reference : mapping or array, optional
        A stationary policy, in any form that `evaluate` takes. By default, each available action is equally likely.
    tolerance : number
        Each value must be sure to within this part of the largest value, as that would be if nothing cancelled.

    Returns
    -------
    SoftSolution

    Raises
    ------
    ValueError
        If β is not positive, or the reference is not a policy for this task.
    EndlessLoopError
        If the soft value of the start is infinite.
    ConvergenceError
        If rounding does not allow the tolerance.

    See Also
    --------
    tilt : The same trade for a single choice among whole responses.

    Examples
    --------
    >>> from rewardlab.worlds import tiny_language_model, tiny_reference
    >>> best = soft_solve(tiny_language_model(), beta=1, reference=tiny_reference())
    >>> best
    SoftSolution(soft value 1.4973, expected return 2.1393, KL 0.642, 8 states)
    >>> {token: round(p, 2) for token, p in best.policy[""].items()}
    {'Maybe': 0.15, 'Only': 0.5, 'Yes': 0.35}
    """
    beta = read_beta(beta)
    tolerance = read_tolerance(tolerance)
    solution, _ = SoftPlanner(task, reference).solve(beta, tolerance)
    return solution


class _Solved(NamedTuple):
    """The soft `values` and their `scale` at one `beta`, over the `allowed` choices.

    If there is a `hard` plan, which has no penalty, they are for the reward that its values shape.
    """

    beta: float
    allowed: Flags
    hard: Plan | None
    values: Floats
    scale: Floats


class SoftPlanner:
    """Solves one task at one β after another.

    Values only rise as β falls, so those for a slightly larger β are a safe place for the next search to begin.
    """

    def __init__(self, task: Task, reference: Policy | None) -> None:
        self.task = task
        self.prior = reference_probabilities(task.world, reference)
        self.bellman = Bellman(task)
        self._solved: deque[_Solved] = deque(maxlen=PLANS_KEPT)

    def solve(self, beta: float, tolerance: float = TOLERANCE) -> tuple[SoftSolution, Floats]:
        """What `soft_solve` gives, and its policy as the probability of each choice."""
        world = self.task.world
        allowed, has_value = finite_soft_part(self.task, self.bellman, self.prior, beta)
        equation = SoftBellman(self.bellman, self.prior, beta, allowed)
        plan = self._plan(equation, allowed)
        error = _error_bound(equation, plan)
        require_accuracy(Evaluation(plan.scale, error), tolerance)

        probability = np.zeros(len(self.prior))
        probability[equation.bellman.choices] = plan.policy.probability
        probability = np.where(equation.is_end[world.choice_state], self.prior, probability)
        returns = plan.series.sum(equation.mean(plan.policy, equation.bellman.reward))
        solution = SoftSolution(
            values=np.where(has_value, plan.values, np.nan),
            start_value=float(world.start @ plan.values),
            policy=_by_state(world, probability),
            error_bound=error,
            states=self.task.states,
            expected_return=float(world.start @ returns),
            kl=float(world.start @ plan.series.sum(plan.policy.divergence)),
        )
        return solution, probability

    def _plan(self, equation: SoftBellman, allowed: Flags) -> SoftPlan:
        """The optimum. For a small β, it first takes out the part of the values that does not depend on β.

        The optimal advantage A* = Q* − V* is the reward shaped by V*, so it gives the same policy, and values that are
        lower by V*. Those are of the size of β, so rounding no longer hides how β shares a state among its best
        actions.
        """
        beta = equation.beta
        bellman = equation.bellman
        is_small = beta < SMALL_BETA * bellman.size.max()
        near = self._nearest(beta, allowed, is_small)
        hard = near.hard if near else None
        if is_small and not hard:
            with suppress(PayingLoopError):  # only the penalty keeps the values finite
                hard = improve(bellman)
        if hard:
            advantage = bellman.choice_values(hard.values) - hard.values[bellman.state]
            advantage[best_choices(bellman, hard)] = 0
            equation = equation.with_choices(bellman.paying(advantage, abs(advantage)))

        plan = soft_policy_iteration(equation, improved(equation, near.values, near.scale) if near else None)
        self._solved.append(_Solved(beta, allowed, hard, plan.values, plan.scale))
        return plan._replace(values=hard.values + plan.values, scale=hard.scale + plan.scale) if hard else plan

    def _nearest(self, beta: float, allowed: Flags, is_shaped: bool) -> _Solved | None:
        """The same problem at the nearest larger β, if that is near."""
        near = [each for each in self._solved if beta <= each.beta <= NEAR_BETA * beta]
        alike = [each for each in near if bool(each.hard) == is_shaped and np.array_equal(each.allowed, allowed)]
        return min(alike, key=lambda each: each.beta, default=None)


def reference_probabilities(world: Dynamics, reference: Policy | None) -> Floats:
    """π₀(a | s) for each choice. With no reference, each state's actions are equally likely."""
    if reference is None:
        return np.asarray(1 / np.bincount(world.choice_state)[world.choice_state])
    return choice_probabilities(world, reference)


def _error_bound(equation: SoftBellman, plan: SoftPlan) -> float:
    """Each step may be off by its soft Bellman residual and some rounding, and the policy adds these up."""
    residual = abs(equation.backup(plan.values).value - plan.values)
    rounding = 2 * EPSILON * (equation.mean(plan.policy, equation.bellman.size) + abs(plan.values))
    return plan.series.bound(residual + rounding)


def _by_state(world: Dynamics, probability: Floats) -> Rules:
    rules: list[dict[object, float]] = [{} for _ in world.states]
    columns = (world.choice_state.tolist(), world.choice_action.tolist(), probability.tolist())
    for state, action, p in zip(*columns, strict=True):
        rules[state][world.actions[action]] = p
    return Rules(zip(world.states, rules, strict=True))
