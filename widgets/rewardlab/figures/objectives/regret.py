"""How much a mixture of policies can lose, when the weight between two objectives is unknown."""

from collections.abc import Mapping, Sequence
from fractions import Fraction
from typing import NamedTuple

import numpy as np

from rewardlab.explorer.controls import Mixture
from rewardlab.explorer.core import Explorer, explore
from rewardlab.explorer.drawing import Panel, axis, figure
from rewardlab.explorer.frames import Figure
from rewardlab.explorer.theme import GREY, HUES, INK
from rewardlab.figures.objectives.candidates import candidate_values
from rewardlab.figures.shared.quantities import tied
from rewardlab.figures.shared.words import short
from rewardlab.objectives.fronts import pareto_front
from rewardlab.objectives.ordinal import ordered_rewards
from rewardlab.rounding import cancelled
from rewardlab.tasks.dynamics import Flags, Floats
from rewardlab.tasks.policies import Policy
from rewardlab.tasks.task import Task
from rewardlab.worlds.counterexamples import ratings

WEIGHTS = np.linspace(0, 1, 41)
"""The weights on the first objective at which regret is drawn. Regret is convex, so its maximum is at 0 or 1."""

MAX_MIXED = 4
"""The most policies in the mixture. Each one more multiplies the number of frames to record."""


def regret(task: Task | None = None, policies: Mapping[str, Policy] | None = None) -> Explorer:
    """Mix two to four policies, and see the mixture's regret for each weight between two objectives.

    For the weight w, a policy with the values v₁ and v₂ scores w v₁ + (1 − w) v₂. Its regret is the highest score of
    any policy of the task, less its own. A mixture's regret is the weighted mean of its policies' regrets.

    Parameters
    ----------
    task : Task, optional
        A task with two objectives. By default, the counts of the passengers' ratings.
    policies : mapping from names to policies, optional
        By default, three driving styles for the book's task, and all the deterministic policies for your own.

    Returns
    -------
    Explorer
        With the control `mixture`.

    Raises
    ------
    ValueError
        Unless there are two objectives, and two to four policies.

    Examples
    --------
    >>> regret().frame(mixture=(0.5, 0.5, 0)).sentence
    "This mixture's worst regret is 0.25. The least for any one of these policies is 0.3."
    """
    if task is None:
        task = _counts_of_ratings()
        if policies is None:
            policies = {style: {"here": style} for style in ("fast", "steady", "brisk")}
    values = candidate_values(task, policies)
    if len(task.objectives) != 2 or not 2 <= len(values) <= MAX_MIXED:
        raise ValueError("This figure needs a task with two objectives, and two to four policies by name.")
    names = list(values)
    regrets = policy_regrets(task, np.array(list(values.values())))

    def draw(mixture: tuple[Fraction, ...]) -> tuple[Figure, str]:
        found = find_regret(regrets, mixture)
        return _draw(task, names, found), _describe(found)

    only_the_first = [1] + [0] * (len(names) - 1)
    return explore(draw, mixture=Mixture(names, value=only_the_first, label="Chance of following each policy"))


def _counts_of_ratings() -> Task:
    """The book's task: how often a driving style is rated fair or better, and how often it is rated good."""
    task = ratings()
    _, fair_or_better, good = ordered_rewards(task).objectives.values()
    return task.replace(objectives={"fair or better": fair_or_better, "good": good})


class Regret(NamedTuple):
    """The regret of a mixture, and of the policies in it, for each of `WEIGHTS`.

    Attributes
    ----------
    of_policies : array of shape (policies, weights)
        The regret of each policy alone.
    of_mixture : array of shape (weights,)
        The regret of the mixture.
    is_worst : array of shape (weights,)
        Whether the mixture's regret is at its maximum for each weight.
    max_regret : float
        That maximum.
    least_max_regret_alone : float
        The smallest such maximum that any one of the policies has.
    """

    of_policies: Floats
    of_mixture: Floats
    is_worst: Flags
    max_regret: float
    least_max_regret_alone: float


def policy_regrets(task: Task, values: Floats) -> Floats:
    """Policies × `WEIGHTS`: the regrets of the policies whose `values` are given, as policies × objectives."""
    weights = np.array([WEIGHTS, 1 - WEIGHTS])
    optimal_scores = (pareto_front(task).values @ weights).max(axis=0)
    scores = values @ weights
    sizes = abs(optimal_scores) + abs(values) @ weights
    return cancelled(optimal_scores - scores, sizes)


def find_regret(regrets: Floats, mixture: Sequence[Fraction]) -> Regret:
    """The regret of a `mixture` of the policies, from the `regrets` that `policy_regrets` gave."""
    of_mixture = np.array(mixture, dtype=float) @ regrets
    with_ties = tied(of_mixture)
    return Regret(
        of_policies=regrets,
        of_mixture=of_mixture,
        is_worst=with_ties == with_ties.max(),
        max_regret=float(of_mixture.max()),
        least_max_regret_alone=float(regrets.max(axis=1).min()),
    )


def _draw(task: Task, names: list[str], found: Regret) -> Figure:
    first_objective, _ = task.objectives
    largest = found.of_policies.max()
    panel = Panel(x=axis(f"weight on “{first_objective}”", 0, 1), y=axis("regret", -0.02 * largest, 1.1 * largest))
    for i, name in enumerate(names):
        panel.line(WEIGHTS, found.of_policies[i], HUES[i], 1.5, "dot", name=name, legend=True)

    curve = list(zip(WEIGHTS, found.of_mixture, strict=True))
    panel.area([*curve, (1, 0), (0, 0)], GREY, 0.18)
    panel.path(curve, INK, 3, name="your mixture", legend=True)
    worst = np.flatnonzero(found.is_worst)
    panel.points([curve[worst[0]], curve[worst[-1]]], INK, 14)
    return figure(panel, height=230)


def _describe(found: Regret) -> str:
    return (
        f"This mixture's worst regret is {short(found.max_regret, 3)}. "
        f"The least for any one of these policies is {short(found.least_max_regret_alone, 3)}."
    )
