"""Three places to apply a function f that turns a vector into a number. They agree only if f is linear."""

from collections.abc import Callable, Sequence
from fractions import Fraction
from typing import Any, NamedTuple, TypeAlias

from rewardlab.arithmetic import Number, exact
from rewardlab.progress import counting, shows_progress
from rewardlab.rounding import Measured, merge_ties, relative_error
from rewardlab.tasks.analysis.returns import Return, measured_returns
from rewardlab.tasks.planning.occupancies import objective_rows
from rewardlab.tasks.policies import AnyPolicy
from rewardlab.tasks.task import Task

Scalariser: TypeAlias = Callable[[Sequence[Any]], Number]

SHRINK = Fraction(1, 1024)
"""One objective is moved towards 0 by this part of itself, to see how much of a score it accounts for."""


class Levels(NamedTuple):
    """A policy's score at each of the three levels where `scalarise` can apply f.

    Below, Rₜ is the vector of rewards at step t, and G is the return, which is their discounted sum.

    Attributes
    ----------
    per_reward : Fraction
        E[Σ γᵗ f(Rₜ)]. This is the value of an ordinary task, whose reward is f(R).
    per_history : Fraction
        E[f(G)], the expected scalarised return (ESR).
    per_value : Fraction
        f(E[G]), the scalarised expected return (SER).
    """

    per_reward: Fraction
    per_history: Fraction
    per_value: Fraction


@shows_progress("Scoring the policy")
def scalarise(task: Task, policy: AnyPolicy, f: Scalariser, steps: int) -> Levels:
    """A policy's score when f is applied to each reward, to each history's return, or to the value.

    These are E[Σ γᵗ f(Rₜ)], E[f(G)] and f(E[G]), where the return G is the discounted sum of the reward vectors Rₜ.
    Scores that differ only by rounding come out equal.

    Parameters
    ----------
    task : Task
        It has objectives.
    policy : mapping, array, mixture or function
        Any policy that `histories` takes.
    f : function
        It takes a tuple with one Fraction for each objective, and gives a number. It should have no side effects.
    steps : int
        The length of the histories.

    Returns
    -------
    Levels
        The three scores, as fractions.

    Raises
    ------
    ValueError
        If the task has no objectives, if f gives something other than a finite number, or if there are too many
        different returns.

    Examples
    --------
    One coin pays 6 to one person or to the other. That is fair on average, and unfair in every history.

    >>> from rewardlab.worlds import one_choice
    >>> scalarise(one_choice({"toss": [(6, 0), (0, 6)]}, ["a", "b"]), {}, min, steps=1)
    Levels(per_reward=Fraction(0, 1), per_history=Fraction(0, 1), per_value=Fraction(3, 1))
    """
    per_reward = _score_each_reward(task, policy, f, steps)
    returns = measured_returns(task, policy, steps)
    per_history = _expectation([measure(f, each.total, each.errors) for each in counting(returns, "returns")], returns)
    per_value = _score_the_value(returns, f)
    return Levels(*merge_ties([per_reward, per_history, per_value]))


def _score_each_reward(task: Task, policy: AnyPolicy, f: Scalariser, steps: int) -> Measured:
    """E[Σ γᵗ f(Rₜ)]."""
    reward_vectors = list(map(tuple, objective_rows(task).T.tolist()))
    scores = {}
    for vector in counting(dict.fromkeys(reward_vectors), "rewards"):  # many rows pay the same
        scores[vector] = float(exact(f(tuple(map(exact, vector))), "The scalariser's value"))
    returns = measured_returns(task.replace(reward=[scores[vector] for vector in reward_vectors]), policy, steps)
    return _expectation([Measured(each.total, each.errors[0]) for each in returns], returns)


def _score_the_value(returns: Sequence[Return], f: Scalariser) -> Measured:
    """f(E[G])."""
    means = []
    for objective in range(len(returns[0].total)):
        totals = [Measured(each.total[objective], each.errors[objective]) for each in returns]
        means.append(_expectation(totals, returns))
    return measure(f, tuple(mean.value for mean in means), [mean.error for mean in means])


def _expectation(numbers: Sequence[Measured], returns: Sequence[Return]) -> Measured:
    """The mean of one number for each of the `returns`, weighted by their chances."""
    mean = Fraction(0)
    error = 0.0
    for number, each in zip(numbers, returns, strict=True):
        mean += each.chance * number.value
        error += each.chance * number.error
    return Measured(mean, error)


def measure(f: Scalariser, value: Any, errors: Sequence[float]) -> Measured:
    """The score that f gives to a tuple or to one number, with its rounding error. The entries have their own `errors`.

    A float's error is relative to the size of the terms, and in 0.1·3 − 0.3·1 the result does not show that size. So
    we see how much the score moves with each objective.
    """
    result = f(value)
    score = exact(result, "The scalariser's value")
    rounding = relative_error(result)
    if not rounding and not any(errors):
        return Measured(score)

    entries = value if isinstance(value, tuple) else (value,)
    error = rounding * abs(float(score))
    for objective, entry in enumerate(entries):
        entry_error = rounding * abs(entry) + errors[objective]
        error += _steepness(f, value, score, objective) * entry_error
    return Measured(score, error)


def _steepness(f: Scalariser, value: Any, score: Fraction, objective: int) -> float:
    """About |∂f/∂xᵢ| for one objective i, at a `value` that has this `score`. It is 0 if it cannot be measured."""
    moved: Any
    if isinstance(value, tuple):
        step = value[objective] * SHRINK
        moved = (*value[:objective], value[objective] - step, *value[objective + 1 :])
    else:
        step = value * SHRINK
        moved = value - step
    if step == 0:
        return 0.0
    try:
        return float(abs((exact(f(moved)) - score) / step))
    except Exception:  # the reader's function need not be defined at other points
        return 0.0
