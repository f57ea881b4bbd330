"""Scaling, shifting and shaping a reward, and what each does to the ranking of policies."""

from collections.abc import Mapping
from functools import cache
from typing import NamedTuple

import numpy as np

from rewardlab.arithmetic import show
from rewardlab.explorer.controls import Choice, Slider
from rewardlab.explorer.core import Explorer, explore
from rewardlab.explorer.drawing import Panel, axis, figure
from rewardlab.explorer.frames import Figure
from rewardlab.explorer.theme import HUES, INK
from rewardlab.figures.shared.axes import apart, ends
from rewardlab.figures.shared.quantities import tied
from rewardlab.tasks.dynamics import Floats
from rewardlab.tasks.planning.evaluation import evaluate
from rewardlab.tasks.policies import Policy
from rewardlab.tasks.task import PerState, Task, per_state
from rewardlab.worlds.small_taxi import START, taxi, taxi_policy

MAX_AMOUNT = 3
"""The amount c goes this far each way, so that the scale 1 + c/4 stays positive."""


def reward_changes(
    task: Task | None = None, policies: Mapping[str, Policy] | None = None, potential: PerState | None = None
) -> Explorer:
    """Change a reward in three ways, and see which changes keep the ranking of some policies.

    For an amount c and a potential Φ, the changed rewards are::

        scaled:   (1 + c/4) r(s, a, s′)
        shifted:  r(s, a, s′) + c
        shaped:   r(s, a, s′) + c [γ(s, a, s′) Φ(s′) − Φ(s)]

    Parameters
    ----------
    task : Task, optional
        By default, the small taxi.
    policies : mapping from str to policy, optional
        The policies to rank by their values at the start, by name. Each is in any form that `rl.evaluate` takes.
    potential : callable, or array of shape (states,), optional
        Φ. By default it is 1, 2, 3, 1, 2, 3, … in the order of the states.

    Returns
    -------
    Explorer
        Its controls are the kind of `change`, and the amount `c`.

    Raises
    ------
    ValueError
        If there is a task but no policies.

    Examples
    --------
    >>> reward_changes().frame(change="add c to every reward", c=2).sentence
    'At c = 2 the ranking is slow road ≻ shortcut ≻ just wait, where it was shortcut ≻ slow road ≻ just wait.'
    """
    if task is not None and not policies:
        raise ValueError("With your own task, also give the policies to rank, by name.")
    task = task or taxi()
    policies = policies or {
        "shortcut": taxi_policy("shortcut"),
        "slow road": taxi_policy("slow road"),
        "just wait": taxi_policy() | {START: "wait"},
    }
    if potential is None:
        potential = 1 + np.arange(len(task.world.states)) % 3
    additions = reward_additions(task, per_state(task.world, potential, "potential"))

    @cache
    def ranking_at(change: str, c: float) -> Ranking:
        return find_ranking(task.replace(reward=task.reward + c * additions[change]), policies)

    def draw(change: str, c: float) -> tuple[Figure, str]:
        ranking = ranking_at(change, c)
        drawn = _draw(c, ranking, left=ranking_at(change, -MAX_AMOUNT), right=ranking_at(change, MAX_AMOUNT))
        return drawn, _sentence(c, ranking, original=ranking_at(change, 0))

    return explore(
        draw,
        change=Choice(list(additions), label="Change"),
        c=Slider(-MAX_AMOUNT, MAX_AMOUNT, step=0.25, value=0, label="Amount c"),
    )


class Ranking(NamedTuple):
    """Some policies, in order of their values at the start.

    Attributes
    ----------
    values : dict from str to float
        Each policy's value, by name. Values that differ only by the solver's error are made equal.
    tiers : list of list of str
        The names, best first. Policies with the same value share a tier.
    """

    values: dict[str, float]
    tiers: list[list[str]]


def reward_additions(task: Task, potential: Floats) -> dict[str, Floats]:
    """What each kind of change adds to the reward of every row, for each unit of the amount c."""
    world = task.world
    return {
        "scale by 1 + c/4": task.reward / 4,
        "add c to every reward": np.ones(len(world)),
        "shape by c times a potential": task.discount * potential[world.next_state] - potential[world.state],
    }


def find_ranking(task: Task, policies: Mapping[str, Policy]) -> Ranking:
    """Evaluate the policies, and put them in order."""
    start_values = [evaluate(task, policy).start_value for policy in policies.values()]
    # Rewards may cancel, so a value's rounding error follows the size of its terms, and not its own size.
    absolute = task.replace(reward=abs(task.reward))
    sizes = [evaluate(absolute, policy).start_value for policy in policies.values()]
    values = dict(zip(policies, tied(start_values, sizes).tolist(), strict=True))

    tiers = []
    for level in sorted(set(values.values()), reverse=True):
        names = [name for name, value in values.items() if value == level]
        tiers.append(sorted(names, reverse=True))
    return Ranking(values, tiers)


def _draw(c: float, ranking: Ranking, left: Ranking, right: Ranking) -> Figure:
    """A policy's value is linear in c, so its line is drawn from its values at the `left` and `right` ends."""
    low, high = ends([*left.values.values(), *right.values.values()])
    ticks = list(range(-MAX_AMOUNT, MAX_AMOUNT + 1))
    x = axis("c", -MAX_AMOUNT - 0.1, MAX_AMOUNT + 1.6, tickvals=ticks)  # with room on the right for the names
    panel = Panel(x=x, y=axis("value at the start", low, high))
    panel.line([c, c], [low, high], INK, 1, "dot")
    label_heights = apart(list(right.values.values()), (high - low) / 14)
    for index, (name, value) in enumerate(ranking.values.items()):
        colour = HUES[index % len(HUES)]
        panel.line([-MAX_AMOUNT, MAX_AMOUNT], [left.values[name], right.values[name]], colour, name=name)
        panel.dots([c], [value], colour, 13)
        panel.label((MAX_AMOUNT, label_heights[index]), name, colour, side="right")
    return figure(panel, height=240)


def _spelled(ranking: Ranking) -> str:
    """A ranking as the book writes it, as in "a ≻ b ∼ c"."""
    tiers = [" ∼ ".join(map(str, names)) for names in ranking.tiers]
    return " ≻ ".join(tiers)


def _sentence(c: float, ranking: Ranking, original: Ranking) -> str:
    comparison = "as it was" if ranking.tiers == original.tiers else f"where it was {_spelled(original)}"
    return f"At c = {show(c)} the ranking is {_spelled(ranking)}, {comparison}."
