"""The exact distribution of a policy's return, for goals that ask for more than its mean."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import cache
from operator import add
from typing import Any, NamedTuple, TypeAlias, cast

from rewardlab.arithmetic import Number, exact, reading_error
from rewardlab.preferences.lotteries import History
from rewardlab.progress import counting, shows_progress
from rewardlab.rounding import Measured, merge_ties
from rewardlab.tasks.analysis.lotteries import MAX_HISTORIES, check_steps
from rewardlab.tasks.analysis.path_counts import WORTH_COUNTING, step_with_too_many_returns
from rewardlab.tasks.analysis.rational import ExactChain
from rewardlab.tasks.dynamics import State
from rewardlab.tasks.policies import AnyPolicy, Policy, mixture_parts
from rewardlab.tasks.task import Task

Totals: TypeAlias = tuple[Fraction, ...]
Errors: TypeAlias = tuple[float, ...]


class Return(NamedTuple):
    """A `total` with its `chance`, and for each objective the error that computed floats in the task may have left."""

    total: Any
    errors: Errors
    chance: Fraction


class _Position(NamedTuple):
    """All that the rest of a path's return depends on. Paths that agree on this and on their totals are merged.

    `weight` is the product of its discounts so far. `history` stays empty unless the policy has memory.
    """

    history: History
    state: State
    weight: Fraction


@dataclass(slots=True)
class _Tally:
    """A path's `chance`, the relative error of its weight, and the errors of its totals."""

    chance: Fraction
    weight_error: float
    errors: Errors


class _Moments(NamedTuple):
    """Σ p w, Σ p w² and Σ p w G over some paths, each with its chance p, product of discounts w, and return G."""

    weight: Fraction = Fraction(0)
    square: Fraction = Fraction(0)
    product: Fraction = Fraction(0)


class _ExactRow(NamedTuple):
    """A row's discount and its reward in each objective, as fractions, and their relative errors."""

    discount: Fraction
    discount_error: float
    rewards: Totals
    reward_errors: Errors


@shows_progress("Following the returns")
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
    if not _have_errors(returns):
        return {each.total: each.chance for each in returns}
    chances: dict[Any, Fraction] = defaultdict(Fraction)
    for total, each in zip(merged_totals(returns), returns, strict=True):
        chances[total] += each.chance
    return dict(sorted(chances.items()))


@shows_progress("Following the returns")
def mean_variance(task: Task, policy: AnyPolicy, steps: int, kappa: Number) -> Fraction:
    """The mean of the return, less a penalty for its variance.

    E[G] − κ Var[G]

    It follows only the first two moments, and not each return, so it goes much further than `return_distribution`.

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

    Raises
    ------
    ValueError
        If there are more than 10,000 steps, or if a step has more than 100,000 states or remembered histories.

    Examples
    --------
    >>> from rewardlab.worlds import one_choice
    >>> mean_variance(one_choice({"toss": [0, 4]}), {}, steps=1, kappa="1/8")
    Fraction(3, 2)
    """
    with_one_reward = task.replace(reward=task.reward)  # this refuses a task with objectives
    check_steps(steps)
    penalty = exact(kappa, "κ")
    mean = Fraction(0)
    mean_square = Fraction(0)
    for weight, part in mixture_parts(policy):
        first, second = _first_two_moments(with_one_reward, part, steps)
        mean += weight * first
        mean_square += weight * second
    return mean - penalty * (mean_square - mean**2)


def _first_two_moments(task: Task, policy: AnyPolicy, steps: int) -> tuple[Fraction, Fraction]:
    """E[G] and E[G²], for a policy that is not a mixture. A reward r adds w r to G, and so 2 w G r + w² r² to G²."""
    chain = ExactChain(task.world, policy)
    exact_row = _row_reader(task)
    mean = Fraction(0)
    mean_square = Fraction(0)
    live: dict[tuple[History, State], _Moments] = {((), state): _Moments(p, p) for state, p in chain.start.items()}
    for step in counting(range(1, steps + 1), "steps"):
        following: dict[tuple[History, State], _Moments] = defaultdict(_Moments)
        for (history, state), before in live.items():
            for row, p in chain.step(state, history).items():
                gamma, _, [reward], _ = exact_row(row)
                product = before.product + reward * before.square  # with this reward in G
                mean += p * reward * before.weight
                mean_square += p * reward * (before.product + product)
                if gamma:
                    place = chain.after(history, row)
                    others = following[place]
                    following[place] = _Moments(
                        weight=others.weight + p * gamma * before.weight,
                        square=others.square + p * gamma**2 * before.square,
                        product=others.product + p * gamma * product,
                    )
            if len(following) > MAX_HISTORIES:
                raise _too_many_returns(step, steps)
        live = following
    return mean, mean_square


def measured_returns(task: Task, policy: AnyPolicy, steps: int) -> list[Return]:
    """The different returns over `steps` steps, in order."""
    check_steps(steps)
    tallies: dict[Totals, _Tally] = {}
    for weight, part in mixture_parts(policy):
        for totals, tally in _follow(task, part, steps):
            tally.chance *= weight
            earlier = tallies.setdefault(totals, tally)
            if earlier is not tally:
                earlier.chance += tally.chance
                earlier.errors = tuple(map(max, earlier.errors, tally.errors))
    # Floats are much quicker to compare, and their order is that of the fractions wherever they differ.
    in_order = sorted(tallies.items(), key=lambda item: [(float(total), total) for total in item[0]])
    return [Return(totals if task.objectives else totals[0], tally.errors, tally.chance) for totals, tally in in_order]


def _have_errors(returns: Sequence[Return]) -> bool:
    return any(any(each.errors) for each in returns)


def merged_totals(returns: Sequence[Return]) -> list[Any]:
    """The totals, made equal in each objective where they differ only by rounding."""
    if not _have_errors(returns):
        return [each.total for each in returns]
    if not isinstance(returns[0].total, tuple):
        return merge_ties([Measured(each.total, each.errors[0]) for each in returns])
    columns = []
    for i in range(len(returns[0].total)):
        columns.append(merge_ties([Measured(each.total[i], each.errors[i]) for each in returns]))
    return list(zip(*columns, strict=True))


def _row_reader(task: Task) -> Callable[[int], _ExactRow]:
    """A function that gives a row's numbers as fractions. It reads each row once, and each number once."""
    rewards = list(task.objectives.values()) or [task.reward]
    value = cache(exact)
    error = cache(reading_error)

    @cache
    def exact_row(row: int) -> _ExactRow:
        discount = task.discount[row]
        paid = [reward[row] for reward in rewards]
        return _ExactRow(value(discount), error(discount), tuple(map(value, paid)), tuple(map(error, paid)))

    return exact_row


def _too_many_returns(step: int, steps: int) -> ValueError:
    return ValueError(
        f"By step {step} of {steps} there are more than {MAX_HISTORIES:,} different returns. Take fewer steps."
    )


def _follow(task: Task, policy: AnyPolicy, steps: int) -> list[tuple[Totals, _Tally]]:
    """The totals of the paths of a policy that is not a mixture. A path is finished when its discount is 0."""
    chain = ExactChain(task.world, policy)
    exact_row = _row_reader(task)
    objectives = max(1, len(task.objectives))
    live: dict[_Position, dict[Totals, _Tally]] = {
        _Position((), state, Fraction(1)): {(Fraction(0),) * objectives: _Tally(p, 0.0, (0.0,) * objectives)}
        for state, p in chain.start.items()
    }
    finished: list[tuple[Totals, _Tally]] = []
    count = len(live)
    may_count_ahead = not chain.has_memory
    for step in counting(range(1, steps + 1), "steps"):
        if may_count_ahead and count > WORTH_COUNTING:
            may_count_ahead = False
            too_far = step_with_too_many_returns(task, cast(Policy, policy), steps, MAX_HISTORIES)
            if too_far:
                raise _too_many_returns(too_far, steps)

        following: dict[_Position, dict[Totals, _Tally]] = defaultdict(dict)
        count = 0
        for (history, state, weight), paths in live.items():
            for row, p in chain.step(state, history).items():
                numbers = exact_row(row)
                longer = _extended(paths, p, weight, numbers)
                if numbers.discount == 0:
                    finished += longer
                    continue
                count += _merge(following[_Position(*chain.after(history, row), weight * numbers.discount)], longer)
                if count > MAX_HISTORIES:
                    raise _too_many_returns(step, steps)
        live = following
    return finished + [path for paths in live.values() for path in paths.items()]


def _extended(
    paths: dict[Totals, _Tally], probability: Fraction, weight: Fraction, row: _ExactRow
) -> list[tuple[Totals, _Tally]]:
    """The paths that have this `weight`, after they take one more row."""
    paid = [weight * reward for reward in row.rewards]
    longer = []
    for totals, tally in paths.items():
        errors = tally.errors
        if tally.weight_error or any(row.reward_errors):
            terms = zip(tally.errors, paid, row.reward_errors, strict=True)
            errors = tuple(so_far + max(tally.weight_error, own) * abs(float(term)) for so_far, term, own in terms)
        new_tally = _Tally(tally.chance * probability, max(tally.weight_error, row.discount_error), errors)
        longer.append((tuple(map(add, totals, paid)), new_tally))
    return longer


def _merge(paths: dict[Totals, _Tally], others: list[tuple[Totals, _Tally]]) -> int:
    """Put the `others` among the `paths`, and say how many were new. The chances of equal paths add."""
    before = len(paths)
    for totals, tally in others:
        earlier = paths.setdefault(totals, tally)
        if earlier is not tally:
            earlier.chance += tally.chance
    return len(paths) - before
