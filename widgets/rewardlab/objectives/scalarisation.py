"""Three places to apply a function f that turns a vector into a number. They agree only if f is linear."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from fractions import Fraction
from typing import Any, NamedTuple

from rewardlab.arithmetic import Number, exact
from rewardlab.rounding import Measured, merge_ties, relative_error
from rewardlab.tasks.analysis.returns import measured_returns
from rewardlab.tasks.planning.occupancies import objective_rows
from rewardlab.tasks.policies import AnyPolicy
from rewardlab.tasks.task import Task

Scalariser = Callable[[Sequence[Any]], Number]

SHRINK = Fraction(1, 1024)
"""How far one objective is moved, to see how much of a score it accounts for."""


def measure(f: Scalariser, value: Any, errors: Sequence[float]) -> Measured:
    """f of a vector, or of one number, and its rounding error, when the entries have their own `errors`.

    A float's error is relative to the size of the terms, and in 0.1·3 − 0.3·1 the result does not show that size. So
    we see how much the score moves with each objective.
    """
    number = f(value)
    score = exact(number, "The scalariser's value")
    rounding = relative_error(number)
    if not rounding and not any(errors):
        return Measured(score)
    entries = value if isinstance(value, tuple) else (value,)
    error = rounding * abs(float(score))
    for i, entry in enumerate(entries):
        step = entry * SHRINK
        moved = (*entries[:i], entry - step, *entries[i + 1 :])
        with suppress(Exception):  # the reader's function need not be defined at other points, and the entry may be 0
            slope = abs((exact(f(moved if isinstance(value, tuple) else moved[0])) - score) / step)
            error += float(slope) * (rounding * abs(entry) + errors[i])
    return Measured(score, error)


class Levels(NamedTuple):
    """E Σ γᵗ f(Rₜ), then E f(G), then f(E G), where G is the discounted sum of the reward vectors Rₜ."""

    per_reward: Fraction
    per_history: Fraction
    per_value: Fraction


def scalarise(task: Task, policy: AnyPolicy, f: Scalariser, steps: int) -> Levels:
    """The policy's score over `steps` steps, at each level. Levels that differ only by rounding come out equal.

    >>> from rewardlab.worlds import one_choice
    >>> list(map(int, scalarise(one_choice({"toss": [(6, 0), (0, 6)]}, ["a", "b"]), {}, min, steps=1)))
    [0, 0, 3]
    """
    no_errors = [0.0] * len(objective_rows(task))
    rewards = [measure(f, tuple(map(exact, row)), no_errors) for row in objective_rows(task).T]
    each = task.replace(reward=[float(reward.value) for reward in rewards])
    per_reward = _mean([(Measured(total, errors[0]), p) for total, errors, p in measured_returns(each, policy, steps)])

    returns = measured_returns(task, policy, steps)
    per_history = _mean([(measure(f, total, errors), p) for total, errors, p in returns])
    means = [_mean([(Measured(total[i], errors[i]), p) for total, errors, p in returns]) for i in range(len(no_errors))]
    per_value = measure(f, tuple(mean.value for mean in means), [mean.error for mean in means])
    return Levels(*merge_ties([per_reward, per_history, per_value]))


def _mean(chances: Sequence[tuple[Measured, Fraction]]) -> Measured:
    value = sum((p * number.value for number, p in chances), Fraction(0))
    return Measured(value, sum(p * number.error for number, p in chances))
