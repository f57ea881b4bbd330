"""The exact distribution of a policy's return, for goals that ask for more than its mean."""

from collections.abc import Sequence
from fractions import Fraction
from functools import cache
from typing import Any

from rewardlab.arithmetic import Number, exact
from rewardlab.tasks.lotteries import MAX_HISTORIES, AnyPolicy, check_steps, mixture_parts
from rewardlab.tasks.rational import ExactWorld
from rewardlab.tasks.task import Task


def return_distribution(task: Task, policy: AnyPolicy, steps: int) -> dict[Any, Fraction]:
    """The probability of each discounted return over `steps` steps. With objectives, a return is a tuple.

    Policies are as for `histories`. Paths that agree on state, discount and return are merged, so this goes much
    further.

    >>> from rewardlab.worlds import taxi, taxi_policy
    >>> return_distribution(taxi(discount=1), taxi_policy("shortcut"), steps=50)
    {Fraction(1, 1): Fraction(1, 5), Fraction(7, 1): Fraction(4, 5)}
    """
    check_steps(steps)
    chances: dict[Any, Fraction] = {}
    for weight, part in mixture_parts(policy):
        for total, p in _paths(task, part, steps):
            key = total if task.objectives else total[0]
            chances[key] = chances.get(key, 0) + weight * p
    return dict(sorted(chances.items()))


def _paths(task: Task, policy: Any, steps: int) -> list[tuple[tuple[Fraction, ...], Fraction]]:
    world, exact_world = task.world, ExactWorld(task.world)
    rule, rewards = exact_world.rule(policy), list(task.objectives.values()) or [task.reward]

    @cache
    def facts(row: int) -> tuple[Any, Any, Fraction, Sequence[Fraction]]:
        action, after = world.actions[world.action[row]], world.states[world.next_state[row]]
        return action, after, exact(task.discount[row]), [exact(r[row]) for r in rewards]

    zero = (Fraction(0),) * len(rewards)
    live: dict[Any, Fraction] = {((), state, Fraction(1), zero): p for state, p in exact_world.start.items()}
    finished = []
    for n in range(steps):
        before, live = live, {}
        for (history, state, weight, total), p in before.items():
            for row, q in exact_world.step(state, rule(history, state)).items():
                action, after, gamma, paid = facts(row)
                more = tuple(x + weight * r for x, r in zip(total, paid, strict=True))
                if gamma == 0:
                    finished.append((more, p * q))
                else:
                    key = (*history, (state, action, after)) if callable(policy) else (), after, weight * gamma, more
                    live[key] = live.get(key, 0) + p * q
            if len(live) > MAX_HISTORIES:
                raise ValueError(f"By step {n + 1} of {steps} there are more than {MAX_HISTORIES:,} different returns.")
    return finished + [(total, p) for (_, _, _, total), p in live.items()]


def mean_variance(task: Task, policy: AnyPolicy, steps: int, kappa: Number) -> Fraction:
    """The mean of the return, less `kappa` times its variance."""
    chances = return_distribution(task.replace(reward=task.reward), policy, steps)
    mean = sum((p * x for x, p in chances.items()), Fraction(0))
    return mean - exact(kappa, "κ") * sum(p * (x - mean) ** 2 for x, p in chances.items())
