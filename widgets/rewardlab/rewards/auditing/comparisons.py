"""Comparisons as a reward's tests: which of them a given reward fails."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from rewardlab.preferences.comparisons import Comparison
from rewardlab.preferences.utilities import Utility
from rewardlab.progress import counting, shows_progress
from rewardlab.rewards.auditing import requirements
from rewardlab.rewards.auditing.cases import CheckedComparison, RewardCheck
from rewardlab.rewards.auditing.outcomes import Valuation
from rewardlab.rewards.goals import starting_everywhere
from rewardlab.tasks.task import Task


@shows_progress("Checking the reward")
def check_reward(
    reward: Task | Utility,
    comparisons: Any = None,
    *,
    acceptable: Sequence[Any] | None = None,
    order: Sequence[Any] | None = None,
    trajectories: Sequence[Any] | None = None,
    equal: bool = False,
    everywhere: bool = False,
) -> RewardCheck:
    r"""Find which comparisons a given reward fails. Give the comparisons, or one goal of `design_reward`.

    A ≻ B holds if u(A) > u(B), where u(()) = 0 and u(t·h) = r(t) + γ(t) u(h)

    A lottery has its expected utility, and a policy has its value at the start. Values that differ only by rounding
    tie, and a tie fails a strict comparison. A history is scored as it is written, whether or not it can happen.

    Under pytest, call `.require()` on the result. For one test a comparison, pass the result to
    `pytest.mark.parametrize("case", …)`, and call `case.require()`.

    Parameters
    ----------
    reward : Task or Utility
    comparisons : str, Path, or iterable of (left, right, answer), optional
        Text with one comparison a line, a file of such text, or rows whose answer is 1, 0 or −1. A side in a row is
        text, a lottery, a history of (state, action, next state), a `Segment` or a policy. On a task, a name is one
        from `transition_names`. It may also be that of an action or an ending, if this fixes one reward and discount.
    acceptable : list of policies, optional
        Each must beat every other deterministic policy. The cases compare it with the policies that differ from an
        acceptable one in a single state, which is enough.
    order : list of policies, optional
        From the best to the worst, or a list of such lists.
    trajectories : list of histories or lotteries, optional
        From the best to the worst, or a list of such lists.
    equal : bool, default False
        Whether the acceptable policies must also tie with one another.
    everywhere : bool, default False
        Whether a policy is judged by the mean of its values over all states, in place of its value at the start.

    Returns
    -------
    RewardCheck
        It has one case for each comparison, with the values of both sides. Its `failures` are those that do not hold.

    Raises
    ------
    ValueError
        If a comparison cannot be read, if a name is unknown or ambiguous, or if a policy has no value. Also past the
        limits of 20,000 comparisons, 10,000 steps in a history and two million in all, or 120 states for `acceptable`.
    TypeError
        If the reward is neither a task nor a utility, or if a utility is asked for the value of a policy.

    Examples
    --------
    >>> from rewardlab.worlds import driving
    >>> check_reward(driving(step_cost=1), "drive^10 arrive > wait^100\nwait^100 > drive^5 crash")
    The reward fails 1 of 2 comparisons.
      Line 2: wait^100 > drive^5 crash
        but the reward gives −100 < −55
    >>> check_reward(driving(), "wait^100 > drive^5 crash").require()
    """
    if sum(given is not None for given in (comparisons, acceptable, order, trajectories)) != 1:
        raise ValueError("Give exactly one of comparisons, acceptable=, order= and trajectories=.")
    if equal and acceptable is None:
        raise ValueError("equal=True applies only to acceptable=.")
    if everywhere and not (isinstance(reward, Task) and trajectories is None):
        raise ValueError("everywhere=True applies only to policies in a task.")
    valuation = Valuation(starting_everywhere(reward) if everywhere and isinstance(reward, Task) else reward)

    unit = "comparison"
    if comparisons is not None:
        goal, unit = requirements.from_source(comparisons)
    elif trajectories is not None:
        goal = requirements.from_trajectories(trajectories)
    elif not isinstance(reward, Task):
        raise TypeError("For a goal on policies, give the reward as a Task, since values depend on the dynamics.")
    elif acceptable is not None:
        goal = requirements.from_acceptable(reward.world, acceptable, equal)
    else:
        goal = requirements.from_order(reward.world, [] if order is None else order)
    return RewardCheck(tuple(_check(valuation, comparison, unit) for comparison in counting(goal, "comparisons")))


def _check(valuation: Valuation, comparison: Comparison, unit: str) -> CheckedComparison:
    number = comparison.line or 1
    place = f"{unit} {number}"
    try:
        left = valuation.outcome(comparison.left, number)
        right = valuation.outcome(comparison.right, number)
    except (TypeError, ValueError) as error:
        error.args = (f"{place.capitalize()}: {error}",)
        raise
    answer = valuation.gap(left, right).sign
    read = replace(comparison, left=left.side, right=right.side)
    return CheckedComparison(read, left.value, right.value, answer, place)
