"""Three places to apply a function f that turns a vector into a number. They agree only if f is linear."""

from collections.abc import Callable, Sequence
from fractions import Fraction
from typing import Any, NamedTuple

from rewardlab.arithmetic import Number, exact
from rewardlab.tasks.lotteries import AnyPolicy
from rewardlab.tasks.programme import objective_rows
from rewardlab.tasks.returns import return_distribution
from rewardlab.tasks.task import Task

Scalariser = Callable[[Sequence[Any]], Number]


class Levels(NamedTuple):
    """E Σ γᵗ f(Rₜ), then E f(G), then f(E G), where G is the discounted sum of the reward vectors Rₜ."""

    per_reward: Fraction
    per_history: Fraction
    per_value: Fraction


def scalarise(task: Task, policy: AnyPolicy, f: Scalariser, steps: int) -> Levels:
    """The policy's score over `steps` steps, exactly, at each level.

    >>> from rewardlab.worlds import one_choice
    >>> list(map(int, scalarise(one_choice({"toss": [(6, 0), (0, 6)]}, ["a", "b"]), {}, min, steps=1)))
    [0, 0, 3]
    """
    each = task.replace(reward=[float(exact(f(tuple(map(exact, row))))) for row in objective_rows(task).T])
    chances = return_distribution(task, policy, steps)
    mean = tuple(sum(p * total[i] for total, p in chances.items()) for i in range(len(task.objectives)))
    return Levels(
        sum((p * total for total, p in return_distribution(each, policy, steps).items()), Fraction(0)),
        sum((p * exact(f(total)) for total, p in chances.items()), Fraction(0)),
        exact(f(mean)),
    )
