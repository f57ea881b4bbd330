"""Scaling, shifting and shaping a reward, and what each does to the ranking of policies."""

import textwrap
from collections.abc import Mapping
from functools import cache
from typing import NamedTuple

import numpy as np

from rewardlab.arithmetic import exact, show
from rewardlab.explorer.controls import Choice, Slider
from rewardlab.explorer.core import Explorer, explore
from rewardlab.explorer.drawing import Panel, axis, blank, figure
from rewardlab.explorer.frames import Figure
from rewardlab.explorer.theme import HUES, INK
from rewardlab.figures.shared.axes import ends
from rewardlab.figures.shared.quantities import tied
from rewardlab.tasks.dynamics import Floats
from rewardlab.tasks.planning.evaluation import evaluate
from rewardlab.tasks.policies import Policy
from rewardlab.tasks.task import PerState, Task, per_state
from rewardlab.worlds.small_taxi import START, taxi, taxi_policy

MAX_AMOUNT = 3
"""The amount c goes this far each way, so that the scale 1 + c/4 stays positive."""

SCALE = "scale by 1 + c/4"
SHIFT = "add c to every reward"
SHAPE = "shape by c times a potential"

FORMULAS = {SCALE: "(1 + c/4) r", SHIFT: "r + c", SHAPE: "r + c [γΦ(s′) − Φ(s)]"}

NAME_LETTERS = 20
"""How many characters of a policy's name fit on a line of the ranking."""

ROW_HEIGHT = 50
"""The pixels for one policy in the ranking. They hold a name on two lines, and its value."""

MAX_DIGITS = 15
"""A float holds no more significant digits than this."""

DASHES = ("solid", "dash", "dashdot")
"""These tell policies apart once the colours have run out."""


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
        Its controls are the kind of `change`, and the amount `c`, which a click in the figure also sets.

    Raises
    ------
    ValueError
        If there is a task but no policies.

    Examples
    --------
    >>> print(reward_changes().frame(change="add c to every reward", c=2).sentence)  # doctest: +NORMALIZE_WHITESPACE
    Adding 2 to every reward changes the ranking of the policies to slow road ≻ shortcut ≻ just wait.
    It was shortcut ≻ slow road ≻ just wait.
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
        drawn = _draw(change, c, ranking, left=ranking_at(change, -MAX_AMOUNT), right=ranking_at(change, MAX_AMOUNT))
        return drawn, _sentence(change, c, ranking, original=ranking_at(change, 0))

    return explore(
        draw,
        change=Choice(list(additions), label="Change"),
        c=Slider(-MAX_AMOUNT, MAX_AMOUNT, step=0.25, value=0, label="Amount c", at=lambda c: (c, None)),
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
        SCALE: task.reward / 4,
        SHIFT: np.ones(len(world)),
        SHAPE: task.discount * potential[world.next_state] - potential[world.state],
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


def _draw(change: str, c: float, ranking: Ranking, left: Ranking, right: Ranking) -> Figure:
    list_height = ROW_HEIGHT * len(ranking.values)
    panels = [_draw_values(change, c, ranking, left, right), _draw_ranking(c, ranking)]
    return figure(*panels, height=max(260, list_height), widths=(1.8, 1), narrow=(240, list_height))


def _styles(ranking: Ranking) -> dict[str, tuple[str, str]]:
    """The colour and the dash of each policy's line."""
    styles = {}
    for index, name in enumerate(ranking.values):
        round_of_colours, hue = divmod(index, len(HUES))
        styles[name] = (HUES[hue], DASHES[round_of_colours % len(DASHES)])
    return styles


def _draw_values(change: str, c: float, ranking: Ranking, left: Ranking, right: Ranking) -> Panel:
    """A policy's value is linear in c, so its line is drawn from its values at the `left` and `right` ends."""
    low, high = ends([*left.values.values(), *right.values.values()])
    x = axis("amount c", -MAX_AMOUNT - 0.2, MAX_AMOUNT + 0.2, tickvals=list(range(-MAX_AMOUNT, MAX_AMOUNT + 1)))
    panel = Panel(f"New reward: {FORMULAS[change]}", x=x, y=axis("value at the start", low, high))
    if max(abs(low), abs(high)) >= 1000:
        panel.y["tickformat"] = "~s"  # as in 2k, since 2000 would run into the title on a phone
    panel.line([c, c], [low, high], INK, 1, "dot")
    styles = _styles(ranking)
    for name, (colour, dash) in styles.items():
        panel.line([-MAX_AMOUNT, MAX_AMOUNT], [left.values[name], right.values[name]], colour, 2.5, dash, name=name)

    points = [(c, value) for value in ranking.values.values()]
    colours = [colour for colour, _ in styles.values()]
    hover = [f"{name}: value {value}" for name, value in written_values(ranking).items()]
    panel.points(points, colours, 11, name="values at the chosen c", hover=hover)
    panel.key("the chosen c", "dot", INK)
    panel.key("the original reward", text_sample="r")
    if change == SHAPE:
        panel.key("a potential: one number for each state s", text_sample="Φ")
    return panel


def _draw_ranking(c: float, ranking: Ranking) -> Panel:
    """The policies, best first, each with a sample of its line. Those that tie have the same place."""
    panel = Panel(f"Policies at c = {show(c)}", x=blank(0, 1), y=blank(0.5 - len(ranking.values), 0.5))
    styles = _styles(ranking)
    written = written_values(ranking)
    row = 0
    for names in ranking.tiers:
        place = row + 1
        tie = " (tie)" if len(names) > 1 else ""
        for name in names:
            colour, dash = styles[name]
            lines = textwrap.wrap(f"{place}. {name}", NAME_LETTERS, max_lines=2, placeholder="…")
            panel.line([0.02, 0.16], [-row, -row], colour, 2.5, dash)
            panel.label((0.16, -row), "\n".join([*lines, f"value {written[name]}{tie}"]), side="right", size=12)
            row += 1
    return panel


def written_values(ranking: Ranking) -> dict[str, str]:
    """Each policy's value, to three significant digits, or to as many more as tell unequal values apart."""

    def rounded(digits: int) -> dict[str, float]:
        return {name: float(f"{value:.{digits}g}") for name, value in ranking.values.items()}

    digits = 3
    while len(set(rounded(digits).values())) < len(ranking.tiers) and digits < MAX_DIGITS:
        digits += 1
    return {name: f"{value:.{MAX_DIGITS}g}".replace("-", "−") for name, value in rounded(digits).items()}


def _spelled(ranking: Ranking) -> str:
    """A ranking as the book writes it, as in "a ≻ b ∼ c"."""
    tiers = [" ∼ ".join(map(str, names)) for names in ranking.tiers]
    return " ≻ ".join(tiers)


def _sentence(change: str, c: float, ranking: Ranking, original: Ranking) -> str:
    doing = {
        SCALE: f"Multiplying every reward by {show(1 + exact(c) / 4)}",
        SHIFT: f"Adding {show(c)} to every reward",
        SHAPE: f"Shaping by {show(c)} times the potential Φ",
    }
    if c == 0:
        sentence = f"At c = 0 the reward is unchanged. The policies rank by value as {_spelled(ranking)}."
    elif ranking.tiers == original.tiers:
        sentence = f"{doing[change]} keeps the ranking of the policies: {_spelled(ranking)}."
    else:
        sentence = f"{doing[change]} changes the ranking of the policies to {_spelled(ranking)}."
        sentence += f" It was {_spelled(original)}."
    if any(len(names) > 1 for names in ranking.tiers):
        sentence += " The sign ∼ marks a tie."
    return sentence
