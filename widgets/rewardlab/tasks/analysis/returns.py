"""The exact distribution of a policy's return, for goals that ask for more than its mean."""

from collections.abc import Sequence
from fractions import Fraction
from functools import cache
from typing import Any, NamedTuple

from rewardlab.arithmetic import Number, exact, reading_error
from rewardlab.rounding import Measured, merge_ties
from rewardlab.tasks.analysis.lotteries import MAX_HISTORIES, check_steps
from rewardlab.tasks.analysis.rational import ExactWorld
from rewardlab.tasks.policies import AnyPolicy, mixture_parts
from rewardlab.tasks.task import Task

Totals = tuple[Fraction, ...]
Errors = tuple[float, ...]


class Return(NamedTuple):
    """A `total` with its `chance`, and for each objective the error that computed floats in the task may have left."""

    total: Any
    errors: tuple[float, ...]
    chance: Fraction


def return_distribution(task: Task, policy: AnyPolicy, steps: int) -> dict[Any, Fraction]:
    """The probability of each discounted return over `steps` steps. With objectives, a return is a tuple.

    Policies are as for `histories`. Paths that agree on state, discount and return are merged, so this goes much
    further. Returns that differ only by the rounding in the task's numbers are one return.

    >>> from rewardlab.worlds import taxi, taxi_policy
    >>> return_distribution(taxi(discount=1), taxi_policy("shortcut"), steps=50)
    {Fraction(1, 1): Fraction(1, 5), Fraction(7, 1): Fraction(4, 5)}
    """
    returns = measured_returns(task, policy, steps)
    chances: dict[Any, Fraction] = {}
    for total, each in zip(merged_totals(returns), returns, strict=True):
        chances[total] = chances.get(total, 0) + each.chance
    return dict(sorted(chances.items()))


def measured_returns(task: Task, policy: AnyPolicy, steps: int) -> list[Return]:
    """The different returns over `steps` steps, in order."""
    check_steps(steps)
    chances: dict[Totals, Fraction] = {}
    errors: dict[Totals, Errors] = {}
    for weight, part in mixture_parts(policy):
        for total, error, p in _paths(task, part, steps):
            chances[total] = chances.get(total, 0) + weight * p
            errors[total] = tuple(map(max, errors.get(total, error), error))
    return [Return(total if task.objectives else total[0], errors[total], p) for total, p in sorted(chances.items())]


def merged_totals(returns: Sequence[Return]) -> list[Any]:
    """The totals, made equal in each objective where they differ only by rounding."""
    if not any(any(each.errors) for each in returns):
        return [each.total for each in returns]
    if not isinstance(returns[0].total, tuple):
        return merge_ties([Measured(each.total, each.errors[0]) for each in returns])
    columns = [
        merge_ties([Measured(each.total[i], each.errors[i]) for each in returns]) for i in range(len(returns[0].total))
    ]
    return list(zip(*columns, strict=True))


def _paths(task: Task, policy: Any, steps: int) -> list[tuple[Totals, Errors, Fraction]]:
    world, exact_world = task.world, ExactWorld(task.world)
    rule, rewards = exact_world.rule(policy), list(task.objectives.values()) or [task.reward]

    @cache
    def facts(row: int) -> tuple[Fraction, float, list[Fraction], list[float]]:
        """The row's discount and its rewards, each with its relative error."""
        gamma, paid = task.discount[row], [r[row] for r in rewards]
        return exact(gamma), reading_error(gamma), list(map(exact, paid)), list(map(reading_error, paid))

    zero = (Fraction(0),) * len(rewards)
    # For each (history, state, weight, total): its chance, the weight's relative error, and the total's errors.
    live: dict[Any, tuple[Fraction, float, Errors]] = {
        ((), state, Fraction(1), zero): (p, 0.0, (0.0,) * len(rewards)) for state, p in exact_world.start.items()
    }
    finished = []
    for n in range(steps):
        before, live = live, {}
        for (history, state, weight, total), (p, weight_error, errors) in before.items():
            for row, q in exact_world.step(state, rule(history, state)).items():
                gamma, gamma_error, paid, paid_errors = facts(row)
                more = tuple(x + weight * r for x, r in zip(total, paid, strict=True))
                more_errors = errors
                if weight_error or any(paid_errors):
                    terms = zip(errors, paid, paid_errors, strict=True)
                    more_errors = tuple(e + max(weight_error, own) * abs(weight * r) for e, r, own in terms)
                if gamma == 0:
                    finished.append((more, more_errors, p * q))
                else:
                    longer = (*history, world.transition(row)) if callable(policy) else ()
                    key = longer, world.states[world.next_state[row]], weight * gamma, more
                    so_far = live[key][0] if key in live else 0
                    live[key] = so_far + p * q, max(weight_error, gamma_error), more_errors
            if len(live) > MAX_HISTORIES:
                raise ValueError(f"By step {n + 1} of {steps} there are more than {MAX_HISTORIES:,} different returns.")
    return finished + [(total, errors, p) for (_, _, _, total), (p, _, errors) in live.items()]


def mean_variance(task: Task, policy: AnyPolicy, steps: int, kappa: Number) -> Fraction:
    """The mean of the return, less `kappa` times its variance."""
    chances = return_distribution(task.replace(reward=task.reward), policy, steps)
    mean = sum((p * x for x, p in chances.items()), Fraction(0))
    return mean - exact(kappa, "κ") * sum(p * (x - mean) ** 2 for x, p in chances.items())
