"""The exact distribution of a policy's return, for goals that ask for more than its mean."""

from collections import defaultdict
from collections.abc import Sequence
from fractions import Fraction
from functools import cache
from typing import Any, NamedTuple, TypeAlias

from rewardlab.arithmetic import Number, exact, reading_error
from rewardlab.preferences.lotteries import History
from rewardlab.rounding import Measured, merge_ties
from rewardlab.tasks.analysis.lotteries import MAX_HISTORIES, check_steps
from rewardlab.tasks.analysis.rational import ExactChain
from rewardlab.tasks.dynamics import State
from rewardlab.tasks.policies import AnyPolicy, mixture_parts
from rewardlab.tasks.task import Task

Totals: TypeAlias = tuple[Fraction, ...]
Errors: TypeAlias = tuple[float, ...]


class Return(NamedTuple):
    """A `total` with its `chance`, and for each objective the error that computed floats in the task may have left."""

    total: Any
    errors: Errors
    chance: Fraction


class _Path(NamedTuple):
    """All that the rest of a path's return depends on. Paths that agree on this are merged.

    `weight` is the product of its discounts so far. `history` stays empty unless the policy has memory.
    """

    history: History
    state: State
    weight: Fraction
    totals: Totals


class _Tally(NamedTuple):
    """A path's `chance`, the relative error of its weight, and the errors of its totals."""

    chance: Fraction
    weight_error: float
    errors: Errors


class _ExactRow(NamedTuple):
    """A row's discount and its reward in each objective, as fractions, and their relative errors."""

    discount: Fraction
    discount_error: float
    rewards: Totals
    reward_errors: Errors


def return_distribution(task: Task, policy: AnyPolicy, steps: int) -> dict[Any, Fraction]:
    """The probability of each discounted return.

    G = r₁ + γ₁r₂ + γ₁γ₂r₃ + …, over `steps` rewards.

    Paths that agree on state, discount and return are merged, so this goes much further than `histories`. Returns that
    differ only by the rounding in the task's numbers are one return.

    Parameters
    ----------
    task : Task
    policy : mapping, array, mixture or function
        As for `histories`.
    steps : int

    Returns
    -------
    dict
        {return: probability}, in fractions, from the lowest return. With objectives, a return is a tuple.

    Raises
    ------
    ValueError
        If there are more than 100,000 different returns, or 10,000 steps.

    Examples
    --------
    >>> from rewardlab.worlds import taxi, taxi_policy
    >>> return_distribution(taxi(discount=1), taxi_policy("shortcut"), steps=50)
    {Fraction(1, 1): Fraction(1, 5), Fraction(7, 1): Fraction(4, 5)}
    """
    returns = measured_returns(task, policy, steps)
    chances: dict[Any, Fraction] = defaultdict(Fraction)
    for total, each in zip(merged_totals(returns), returns, strict=True):
        chances[total] += each.chance
    return dict(sorted(chances.items()))


def mean_variance(task: Task, policy: AnyPolicy, steps: int, kappa: Number) -> Fraction:
    """The mean of the return, less a penalty for its variance.

    E[G] − κ Var[G]

    Parameters
    ----------
    task : Task
        With one reward.
    policy : mapping, array, mixture or function
        As for `histories`.
    steps : int
    kappa : number
        The weight κ of the variance.

    Returns
    -------
    Fraction

    Examples
    --------
    >>> from rewardlab.worlds import one_choice
    >>> mean_variance(one_choice({"toss": [0, 4]}), {}, steps=1, kappa="1/8")
    Fraction(3, 2)
    """
    with_one_reward = task.replace(reward=task.reward)  # this refuses a task with objectives
    chances = return_distribution(with_one_reward, policy, steps)
    mean = sum((p * total for total, p in chances.items()), Fraction(0))
    variance = sum(p * (total - mean) ** 2 for total, p in chances.items())
    return mean - exact(kappa, "κ") * variance


def measured_returns(task: Task, policy: AnyPolicy, steps: int) -> list[Return]:
    """The different returns over `steps` steps, in order."""
    check_steps(steps)
    chances: dict[Totals, Fraction] = defaultdict(Fraction)
    errors: dict[Totals, Errors] = {}
    for weight, part in mixture_parts(policy):
        for totals, tally in _follow(task, part, steps):
            chances[totals] += weight * tally.chance
            errors[totals] = tuple(map(max, errors.get(totals, tally.errors), tally.errors))
    returns = [Return(totals, errors[totals], chance) for totals, chance in sorted(chances.items())]
    if task.objectives:
        return returns
    return [Return(each.total[0], each.errors, each.chance) for each in returns]


def merged_totals(returns: Sequence[Return]) -> list[Any]:
    """The totals, made equal in each objective where they differ only by rounding."""
    if not any(any(each.errors) for each in returns):
        return [each.total for each in returns]
    if not isinstance(returns[0].total, tuple):
        return merge_ties([Measured(each.total, each.errors[0]) for each in returns])
    columns = []
    for i in range(len(returns[0].total)):
        columns.append(merge_ties([Measured(each.total[i], each.errors[i]) for each in returns]))
    return list(zip(*columns, strict=True))


def _follow(task: Task, policy: AnyPolicy, steps: int) -> list[tuple[Totals, _Tally]]:
    """The totals of the paths of a policy that is not a mixture. A path is finished when its discount is 0."""
    chain = ExactChain(task.world, policy)
    rewards = list(task.objectives.values()) or [task.reward]

    @cache
    def exact_row(row: int) -> _ExactRow:
        discount = task.discount[row]
        paid = [reward[row] for reward in rewards]
        return _ExactRow(
            exact(discount), reading_error(discount), tuple(map(exact, paid)), tuple(map(reading_error, paid))
        )

    zeros = (Fraction(0),) * len(rewards)
    no_errors = (0.0,) * len(rewards)
    live = {_Path((), state, Fraction(1), zeros): _Tally(p, 0.0, no_errors) for state, p in chain.start.items()}
    finished = []
    for step in range(1, steps + 1):
        following: dict[_Path, _Tally] = {}
        for path, tally in live.items():
            for row, p in chain.step(path.state, path.history).items():
                numbers = exact_row(row)
                totals = tuple(x + path.weight * r for x, r in zip(path.totals, numbers.rewards, strict=True))
                new_tally = _tally_after(tally, p, path.weight, numbers)
                if numbers.discount == 0:
                    finished.append((totals, new_tally))
                    continue
                history = (*path.history, task.world.transition(row)) if chain.has_memory else ()
                longer = _Path(history, chain.next_state(row), path.weight * numbers.discount, totals)
                _merge(following, longer, new_tally)
            if len(following) > MAX_HISTORIES:
                raise ValueError(f"By step {step} of {steps} there are more than {MAX_HISTORIES:,} different returns.")
        live = following
    return finished + [(path.totals, tally) for path, tally in live.items()]


def _tally_after(tally: _Tally, probability: Fraction, weight: Fraction, row: _ExactRow) -> _Tally:
    """The tally of a path with this `weight`, after it takes one more row."""
    errors = tally.errors
    if tally.weight_error or any(row.reward_errors):
        terms = zip(tally.errors, row.rewards, row.reward_errors, strict=True)
        errors = tuple(so_far + max(tally.weight_error, own) * abs(weight * reward) for so_far, reward, own in terms)
    return _Tally(tally.chance * probability, max(tally.weight_error, row.discount_error), errors)


def _merge(paths: dict[_Path, _Tally], path: _Path, tally: _Tally) -> None:
    """Put in a path. If an equal one is there, their chances add."""
    earlier = paths.setdefault(path, tally)
    if earlier is not tally:
        paths[path] = _Tally(earlier.chance + tally.chance, tally.weight_error, tally.errors)
