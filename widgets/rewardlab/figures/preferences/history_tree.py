"""The lottery that a policy makes, step by step: each row splits the row above by what happens next."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from fractions import Fraction
from functools import cache
from typing import Any, NamedTuple

from rewardlab.arithmetic import show
from rewardlab.explorer.controls import Mixture, Slider
from rewardlab.explorer.core import Explorer, explore
from rewardlab.explorer.drawing import Panel, axis, figure
from rewardlab.explorer.frames import Figure
from rewardlab.explorer.theme import BLUE, GREY, ORANGE, PAPER
from rewardlab.figures.shared.words import percent
from rewardlab.preferences.lotteries import History, Lottery
from rewardlab.tasks.analysis.lotteries import histories, utility_of
from rewardlab.tasks.policies import AnyPolicy
from rewardlab.tasks.task import Task
from rewardlab.worlds.layouts import Layout, layout_of
from rewardlab.worlds.small_taxi import taxi, taxi_policy

MAX_HISTORIES = 200
"""With more histories than this, the boxes are too thin to see."""

MAX_LISTED = 6
"""The sentence gives only this many probabilities, the largest."""

LETTERS = 48
"""About this many letters fit across the picture on a phone. A box's name is left out if it needs more room."""


class HistoryTree(NamedTuple):
    """The histories of a mixture of policies.

    Attributes
    ----------
    levels : list of dicts from history to Fraction
        The probability of each history of one step, then of each history of two steps, and so on. The histories that
        begin alike are next to each other.
    """

    levels: list[dict[History, Fraction]]


def mixture_tree(lotteries: Sequence[Lottery], weights: Sequence[Fraction], steps: int) -> HistoryTree:
    """The tree when a coin with these `weights` picks one of `lotteries`, whose histories have `steps` steps."""
    weighted = []
    for weight, lottery in zip(weights, lotteries, strict=True):
        weighted += [(history, weight * probability) for history, probability in lottery.items()]
    mixture = Lottery(weighted)
    in_order = sorted(mixture, key=lambda history: [str(transition) for transition in history])

    levels = []
    for length in range(1, steps + 1):
        level: dict[History, Fraction] = defaultdict(Fraction)
        for history in in_order:
            level[history[:length]] += mixture[history]
        levels.append(dict(level))
    return HistoryTree(levels)


def _transition_colours(task: Task) -> dict[Any, str]:
    """Grey for the commonest reward, blue for more, and orange for less."""
    rewards = utility_of(task).reward
    commonest, _ = Counter(rewards.values()).most_common(1)[0]
    colours = {}
    for transition, reward in rewards.items():
        if reward == commonest:
            colours[transition] = GREY
        else:
            colours[transition] = BLUE if reward > commonest else ORANGE
    return colours


def _picture(tree: HistoryTree, layout: Layout, colours: Mapping[Any, str], longest: int) -> Figure:
    x = axis("probability", 0, 1, showgrid=False)
    y = axis("step", longest + 0.5, 0.5, showgrid=False, dtick=1)
    panel = Panel(x=x, y=y)
    for step, level in enumerate(tree.levels, start=1):
        left = Fraction(0)
        for history, probability in level.items():
            transition: Any = history[-1]
            _, action, next_state = transition
            colour = colours[transition]
            panel.box((left, left + probability), (step - 0.45, step + 0.45), colour, 0.2 if colour == GREY else 0.4)
            panel.line([left, left], [step - 0.5, step + 0.5], PAPER, 2)

            name = layout.step_name(action, next_state)
            caption = name if len(name) <= LETTERS * probability else ""
            hover = f"step {step}: {action}, to {layout.place(next_state)}, {percent(probability)}"
            panel.words([left + probability / 2], [step], [caption], size=12, hover=[hover])
            left += probability
    return figure(panel, height=36 * longest)


def _sentence(tree: HistoryTree) -> str:
    opening = f"By step {len(tree.levels)} the lottery has"
    probabilities = sorted(tree.levels[-1].values(), reverse=True)
    if len(probabilities) == 1:
        return f"{opening} one history, which is certain."
    largest = ", ".join(show(probability) for probability in probabilities[:MAX_LISTED])
    if len(probabilities) > MAX_LISTED:
        largest += ", …"
    return f"{opening} {len(probabilities)} histories, with probabilities {largest}."


def history_tree(
    task: Task | None = None, policies: Mapping[str, AnyPolicy] | None = None, longest: int = 6
) -> Explorer:
    """The lottery over histories, step by step, when one coin at the start picks among two or three policies.

    Parameters
    ----------
    task : Task, optional
        By default, the small taxi.
    policies : mapping from str to policy, optional
        Each is anything that `rl.histories` takes. By default, the taxi's two routes.
    longest : int
        The most steps to show.

    Returns
    -------
    Explorer

    Raises
    ------
    ValueError
        If a task comes without policies, `longest` is less than 1, or there are more than 200 histories.

    Examples
    --------
    >>> history_tree().frame(steps=3, weights=(0.5, 0.5)).sentence
    'By step 3 the lottery has 3 histories, with probabilities 0.5, 0.4, 0.1.'
    """
    if task is not None and policies is None:
        raise ValueError("With your own task, also give two or three policies, by name.")
    if longest < 1:
        raise ValueError(f"longest is {longest}, and must be at least 1.")
    task = task or taxi()
    policies = policies or {route: taxi_policy(route) for route in ("shortcut", "slow road")}
    colours = _transition_colours(task)

    @cache
    def lotteries(steps: int) -> list[Lottery]:
        return [histories(task, policy, steps) for policy in policies.values()]

    count = sum(len(lottery) for lottery in lotteries(longest))
    if count > MAX_HISTORIES:
        raise ValueError(f"There are {count:,} histories, and a picture holds {MAX_HISTORIES}. Lower `longest`.")

    def draw(steps: int, weights: tuple[Fraction, ...]) -> tuple[Figure, str]:
        tree = mixture_tree(lotteries(steps), weights, steps)
        return _picture(tree, layout_of(task.world), colours, longest), _sentence(tree)

    first_only = [1] + [0] * (len(policies) - 1)
    return explore(
        draw,
        steps=Slider(range(1, longest + 1), value=min(3, longest), label="Steps"),
        weights=Mixture(list(policies), value=first_only, label="Chance of following each policy"),
    )
