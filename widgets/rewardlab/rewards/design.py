"""Reward design: a Markov reward that realises a goal for given dynamics and discount, or a proof that none does.

A policy's start value is its occupancy times the reward, and a trajectory's return is its discounted counts times
the reward. So each thing that a goal asks is one linear inequality in the reward (Abel et al. 2021), decided exactly.
"""

import textwrap
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

import numpy as np

from rewardlab.arithmetic import ConvergenceError, spell
from rewardlab.preferences.comparisons import Comparison
from rewardlab.preferences.inequalities import Decision, Row, decide
from rewardlab.preferences.lotteries import Lottery, sure
from rewardlab.preferences.utilities import discounted_counts
from rewardlab.progress import counting, shows_progress
from rewardlab.rewards.goals import (
    BETTER,
    MAX_STATES,
    TIE,
    acceptable_set,
    policy_order,
    require_few_policies,
    sides_of,
    starting_everywhere,
    trajectory_order,
)
from rewardlab.rewards.occupancy_gaps import Counts, difference
from rewardlab.rewards.policy_inequalities import decide_on_policies
from rewardlab.tasks.analysis.lotteries import utility_of
from rewardlab.tasks.chains import Chain
from rewardlab.tasks.dynamics import Flags, State
from rewardlab.tasks.graphs import reachable
from rewardlab.tasks.planning.evaluation import TOLERANCE, evaluate
from rewardlab.tasks.planning.solver import solve
from rewardlab.tasks.policies import choice_probabilities, mixture_parts
from rewardlab.tasks.task import Task

LINE_WIDTH = 76
"""An explanation is wrapped to this many characters, which fit in a cell of the book."""

LONG_DENOMINATOR = 10**30
"""A weight with a larger denominator is printed rounded. It may have thousands of digits."""

TOO_FINE = "A reward exists in exact arithmetic, but its value gaps are so small that rounding to floats loses them."


@dataclass(frozen=True, repr=False, eq=False)
class Design:
    """What `design_reward` finds: a reward that realises the goal, or a proof that there is none.

    Attributes
    ----------
    verdict : {"yes", "no"}
        Whether some Markov reward realises the goal.
    task : Task or None
        With "yes", the given task with such a reward.
    conflict : list of Comparison, or None
        With "no", comparisons that the goal asks for, and that cannot all hold. Without any one, the rest can. Each has
        a `better` and a `worse` side.
    weights : list of Fraction, or None
        With "no", one weight for each comparison of the conflict. Adding them up with these weights gives 0 > 0.
    explanation : str
        If the only cause is a state that is never visited, this says so. Otherwise it is empty.
    """

    verdict: str
    task: Task | None = None
    conflict: list[Comparison] | None = None
    weights: list[Fraction] | None = None
    explanation: str = ""

    def __repr__(self) -> str:
        if not (self.conflict and self.weights):
            return "Yes. A Markov reward realises this goal. The attribute .task holds it."
        if self.explanation:
            reason = self.explanation
        elif len(self.conflict) == 1:
            reason = (
                "The two sides of the comparison below take each transition the same expected discounted number of "
                "times. So they have the same value under every Markov reward, and neither can be strictly better."
            )
        else:
            weights = _spelled(self.weights)
            reason = (
                "The goal requires all of the comparisons below, and no Markov reward satisfies them together. "
                f"To see why, add up the values of their better sides with the weights {weights}, and do the same for "
                "their worse sides. The goal needs the first sum to be larger, but the two sums are equal under "
                "every Markov reward."
            )
        lines = textwrap.wrap(f"No. {reason}", LINE_WIDTH)
        lines += [f"  {comparison}" for comparison in self.conflict]
        return "\n".join(lines)


def _spelled(weights: list[Fraction]) -> str:
    if all(weight.denominator <= LONG_DENOMINATOR for weight in weights):
        return ", ".join(spell(weight) for weight in weights)
    rounded = ", ".join(f"{float(weight):.4g}".replace("-", "−") for weight in weights)
    return f"{rounded} (rounded from .weights)"


@shows_progress("Designing a reward")
def design_reward(
    task: Task,
    *,
    acceptable: Sequence[Any] | None = None,
    order: Sequence[Any] | None = None,
    trajectories: Sequence[Any] | None = None,
    equal: bool = False,
    everywhere: bool = False,
) -> Design:
    """Find a Markov reward that realises a goal, or prove that there is none. Give one of three kinds of goal.

    Let ρ be a policy's occupancy, or a trajectory's discounted counts. Each comparison that the goal asks for is one
    linear inequality in the reward r:

    (ρ(better) − ρ(worse)) · r > 0

    The verdict is exact. A conflict and a tie are proved in fractions, and so is any lead that rounding could account
    for. A reward that is found is then checked again, by evaluation and planning.

    Parameters
    ----------
    task : Task
        It gives the dynamics and the discount. Its own reward is ignored.
    acceptable : list of policies, optional
        Deterministic policies, as mappings or arrays. Each must beat every other deterministic policy from the start.
    order : list of policies, optional
        Policies from the best to the worst. Each is a mapping, an array, or a mixture `[(weight, policy), …]`. For a
        partial order, give a list of such lists.
    trajectories : list of histories or lotteries, optional
        From the best to the worst. A history is a tuple of (state, action, next state). For a partial order, give a
        list of such lists.
    equal : bool, default False
        Whether the acceptable policies must also tie with one another.
    everywhere : bool, default False
        Policies that differ only in states which they never visit have the same start value under every reward. With
        True, a policy is judged by the mean of its values over all states, so that each of its actions counts.

    Returns
    -------
    Design
        The `verdict`, with a `task` if it is "yes", and a `conflict` if it is "no".

    Raises
    ------
    ValueError
        If there is not exactly one goal, if the goal does not fit the MDP, or if a goal on policies is too large.
        The limits are 120 states, 2,000 policies and 20,000 comparisons.
    TypeError
        If one policy is given in place of a list.
    ConvergenceError
        If a reward exists, but rounding it to floats would break the goal.

    Examples
    --------
    >>> from rewardlab.worlds import alternation
    >>> design_reward(alternation(), acceptable=[{0: "a", 1: "d"}]).verdict
    'yes'
    >>> design_reward(alternation(), acceptable=[{0: "a", 1: "d"}, {0: "b", 1: "c"}]).weights
    [Fraction(1, 2), Fraction(1, 2)]
    """
    given = [goal for goal in (acceptable, order, trajectories) if goal is not None]
    if len(given) != 1 or len(given[0]) == 0:
        raise ValueError("Give exactly one of acceptable=, order= and trajectories=, as a list that is not empty.")
    task = task.replace(reward=0)

    if trajectories is not None:
        if everywhere:
            raise ValueError("everywhere=True applies only to policies, because a trajectory has its own start state.")
        return _design_for_trajectories(task, trajectory_order(trajectories))

    if len(task.states) > MAX_STATES:
        raise ValueError(f"Reward design is limited to {MAX_STATES} states, and this MDP has {len(task.states):,}.")
    if acceptable is not None:
        goal = acceptable_set(task.world, acceptable, equal)
    else:
        goal = policy_order(task.world, given[0])

    judged = starting_everywhere(task) if everywhere else task
    design = _design_for_policies(judged, goal)
    if design.task is None:
        return design
    if acceptable is not None:
        _confirm_by_planning(design.task, acceptable)
    return Design("yes", task.replace(reward=design.task.reward))


def _design_for_trajectories(task: Task, goal: list[Comparison]) -> Design:
    lotteries = {key: _as_lottery(trajectory) for key, trajectory in sides_of(goal).items()}
    discount = utility_of(task).discount
    counts = {key: _trajectory_counts(lottery, discount) for key, lottery in lotteries.items()}

    rows = [Row(difference(counts[id(each.better)], counts[id(each.worse)]), each.sense) for each in goal]
    design = _as_design(task, goal, _decide(rows))
    if design.task is not None:
        utility = utility_of(design.task)
        _confirm(goal, values={key: float(utility(lottery)) for key, lottery in lotteries.items()})
    return design


def _design_for_policies(task: Task, goal: list[Comparison]) -> Design:
    require_few_policies(goal)
    refusal = _unvisited_difference(task, goal)
    if refusal is not None:
        return refusal

    design = _as_design(task, goal, decide_on_policies(task, goal))
    if design.task is not None:
        policies = counting(sides_of(goal).items(), "policies checked")
        _confirm(goal, values={key: _start_value(design.task, policy) for key, policy in policies})
    return design


def _as_lottery(trajectory: Any) -> Lottery:
    return trajectory if isinstance(trajectory, Lottery) else sure(*trajectory)


def _trajectory_counts(lottery: Lottery, discount: Mapping[Any, Fraction]) -> Counts:
    for history in lottery:
        for transition in history:
            if transition not in discount:
                raise ValueError(f"{transition!r} is not a (state, action, next state) of this MDP.")
    return discounted_counts(lottery, discount)


def _start_value(task: Task, policy: Any) -> float:
    if isinstance(policy, Mapping):
        return evaluate(task, policy).start_value
    return sum(float(weight) * _start_value(task, part) for weight, part in mixture_parts(policy))


def _as_design(task: Task, goal: list[Comparison], decision: Decision) -> Design:
    """The reward or the conflict, from the `decision` on the goal's inequalities."""
    if decision.multipliers:
        conflict = [goal[position] for position in decision.multipliers]
        return Design("no", conflict=conflict, weights=list(decision.multipliers.values()))
    reward = decision.solution or {}
    rewards = [reward.get(transition, 0) for transition in task.world.transitions()]
    return Design("yes", task.replace(reward=rewards))


def _decide(inequalities: list[Row]) -> Decision:
    """As `decide`, but an inequality that reads 0 > 0 is the plainest conflict, and so it is given before any other."""
    if not inequalities:
        return Decision(solution={}, multipliers=None)
    for position, inequality in enumerate(inequalities):
        if inequality.sense == ">" and not inequality.terms:
            return Decision(solution=None, multipliers={position: Fraction(1)})
    return decide(inequalities)


def _unvisited_difference(task: Task, goal: list[Comparison]) -> Design | None:
    """The refusal for a goal that ranks two stationary policies which differ only where neither goes."""
    world = task.world
    stationary = {key: policy for key, policy in sides_of(goal).items() if isinstance(policy, Mapping)}
    chances = {key: choice_probabilities(world, policy) for key, policy in stationary.items()}
    visited: dict[int, Flags] = {}
    for comparison in goal:
        better = id(comparison.better)
        worse = id(comparison.worse)
        if comparison.answer == TIE or better not in stationary or worse not in stationary:
            continue
        if better not in visited:
            steps = Chain(world, stationary[better]).matrix(task.discount)
            visited[better] = reachable(steps, world.start > 0)
        differing = world.choice_state[chances[better] != chances[worse]]
        if len(differing) and not visited[better][differing].any():
            explanation = _never_visited([world.states[position] for position in np.unique(differing)])
            return Design("no", conflict=[comparison], weights=[Fraction(1)], explanation=explanation)
    return None


def _never_visited(states: list[State]) -> str:
    place = f"state {states[0]!r}," if len(states) == 1 else f"states such as {states[0]!r}, each of"
    return (
        f"These two policies differ only in {place} which is never visited from the start before the episode "
        "ends. So they tie under every reward. To ask for a reward under which the action counts in every "
        "state, visited or not, pass everywhere=True."
    )


def _confirm(goal: list[Comparison], values: Mapping[int, float]) -> None:
    """Check the rounded reward again, from `values` that share nothing with the inequalities."""
    largest = max((abs(value) for value in values.values()), default=0)
    for comparison in goal:
        gap = values[id(comparison.better)] - values[id(comparison.worse)]
        holds = gap > 0 if comparison.answer == BETTER else abs(gap) <= TOLERANCE * largest
        if not holds:
            raise ConvergenceError(TOO_FINE)


def _confirm_by_planning(task: Task, acceptable: Sequence[Any]) -> None:
    """The policy that `solve` finds must be an acceptable one."""
    optimal = choice_probabilities(task.world, solve(task).policy)
    if not any(np.array_equal(optimal, choice_probabilities(task.world, policy)) for policy in acceptable):
        raise ConvergenceError(TOO_FINE)
