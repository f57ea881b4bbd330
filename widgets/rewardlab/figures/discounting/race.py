"""Two policies, step by step: what each is paid, and who leads after n steps."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from rewardlab.arithmetic import Number, in_unit_interval, show
from rewardlab.explorer.controls import Choice, Slider
from rewardlab.explorer.core import Explorer, explore
from rewardlab.explorer.drawing import Panel, axis, figure
from rewardlab.explorer.frames import Figure
from rewardlab.explorer.theme import BLUE, GREY, ORANGE
from rewardlab.figures.shared.axes import ends
from rewardlab.figures.shared.quantities import discount_shape
from rewardlab.rounding import cancelled
from rewardlab.tasks.analysis.dominance import eventual_dominance
from rewardlab.tasks.analysis.long_run import n_step_values
from rewardlab.tasks.analysis.recurrences import UndecidedError
from rewardlab.tasks.dynamics import Floats
from rewardlab.tasks.policies import Policy
from rewardlab.tasks.task import Task
from rewardlab.worlds.chains import streams

SHIFTS = {
    "borrow": ([1], [-2, 2]),
    "stay home": ([], [0]),
    "one tip": ([2], [0]),
    "a wage": ([], [1]),
    "odd days": ([], [1, 0]),
    "even days": ([], [0, 1]),
}
"""The book's streams of rewards. Each has its first few rewards, and then those that repeat for ever."""

VERDICTS = {
    "better": "“{first}” is better",
    "worse": "“{second}” is better",
    "equal": "they are equally good",
    "incomparable": "neither is ever safely ahead: they are incomparable",
    "undecided": "the order could not be decided",
}


def race(
    task: Task | None = None, policies: Mapping[str, Policy] | None = None, steps: int = 20, gamma: Number = 0.8
) -> Explorer:
    """Race two policies, and show which one leads after each number of steps.

    Let Vₙ and V′ₙ be the expected discounted rewards of the two policies over their first n steps. The first policy's
    lead is Vₙ − V′ₙ. The sentence also gives the order in the long run, from `rl.eventual_dominance`.

    Parameters
    ----------
    task : Task, optional
        By default, a choice among six streams of rewards.
    policies : mapping from names to policies, optional
        An even number of policies. The first races the second, the third races the fourth, and so on. You must give
        them with your own task.
    steps : int, default 20
        How many steps to show.
    gamma : number, default 0.8
        Where the slider starts. It scales the task's discounts, so that the largest is γ.

    Returns
    -------
    Explorer
        With the control `gamma`, and `pair` if there is more than one race.

    Raises
    ------
    ValueError
        If the policies do not make pairs, if `steps` is below 1, or if `gamma` is outside [0, 1].

    Examples
    --------
    >>> race(steps=3, gamma="1/2").frame().sentence
    'At γ = 0.5 the lead after 3 steps is 0.50. In the long run, “borrow” is better.'
    """
    if task is None:
        task = streams(SHIFTS)
        if policies is None:
            policies = {name: {"start": name} for name in SHIFTS}
    if not policies or len(policies) % 2 != 0:
        raise ValueError("Give an even number of policies, by name. The first races the second, and so on.")
    if steps < 1:
        raise ValueError(f"steps is {steps}, and must be at least 1.")
    opening_gamma = float(in_unit_interval(gamma, "The discount"))

    names = list(policies)
    pairs = {f"{first}, or {second}": (first, second) for first, second in zip(names[::2], names[1::2], strict=True)}
    gammas = sorted({*Slider(0.1, 1, step=0.05).values, opening_gamma})
    reward_unit = min(float(abs(task.reward).max()), 1)

    def draw(pair: tuple[str, str], gamma: float) -> tuple[Figure, str]:
        first, second = pair
        found = find_lead(task, policies[first], policies[second], steps, gamma)
        return _draw(found, first, second, reward_unit), _describe(found, first, second)

    return explore(
        draw, pair=Choice(pairs, label="Race"), gamma=Slider(gammas, value=opening_gamma, label="Discount γ")
    )


class Race(NamedTuple):
    """How two policies compare, step by step and in the long run.

    Attributes
    ----------
    gamma : float
        The largest discount.
    first_rewards, second_rewards : array of shape (steps,)
        Each policy's expected discounted reward at step 1, 2, and so on.
    lead : array of shape (steps,)
        Vₙ − V′ₙ for n = 1, 2, and so on. It is exactly 0 where the two differ only by rounding.
    verdict : str
        Whether the first is "better", "worse", "equal" or "incomparable" in the long run, or else "undecided".
    """

    gamma: float
    first_rewards: Floats
    second_rewards: Floats
    lead: Floats
    verdict: str


def find_lead(task: Task, first: Policy, second: Policy, steps: int, gamma: float) -> Race:
    """The race of two policies, when the task's discounts are scaled so that the largest is `gamma`."""
    discounted = task.replace(discount=gamma * discount_shape(task))
    first_values = n_step_values(discounted, first, steps)
    second_values = n_step_values(discounted, second, steps)

    # A sum keeps the rounding error of its largest partial sum, even if later rewards cancel that.
    sizes = np.maximum.accumulate(abs(first_values) + abs(second_values))
    lead = cancelled(first_values - second_values, sizes)
    try:
        verdict = eventual_dominance(discounted, first, second)
    except UndecidedError:
        verdict = "undecided"
    return Race(gamma, np.diff(first_values), np.diff(second_values), lead[1:], verdict)


def _draw(found: Race, first: str, second: str, reward_unit: float) -> Figure:
    """The lead's axis spans at least one `reward_unit` each way, so that a tiny lead looks tiny."""
    steps = np.arange(1, len(found.lead) + 1)
    step_limits = (0.4, len(steps) + 0.6)

    pay = Panel("Discounted pay at step n", x=axis("", *step_limits), y=axis("pay", zeroline=True))
    pay.bars(steps, found.first_rewards, BLUE, name=first, legend=True)
    pay.bars(steps, found.second_rewards, ORANGE, name=second, legend=True)

    lead_limits = ends([*found.lead, -reward_unit, reward_unit])
    lead = Panel(
        f"The lead of “{first}”", x=axis("steps n", *step_limits), y=axis("Vₙ − V′ₙ", *lead_limits, zeroline=True)
    )
    lead.line(steps, found.lead, GREY, 1)
    lead.dots(steps, found.lead, [_leader_colour(amount) for amount in found.lead], 10, name="lead")
    return figure(pay, lead, stacked=True, narrow=(85, 140))


def _leader_colour(lead: float) -> str:
    if lead == 0:
        return GREY
    return BLUE if lead > 0 else ORANGE


def _describe(found: Race, first: str, second: str) -> str:
    verdict = VERDICTS[found.verdict].format(first=first, second=second)
    return (
        f"At γ = {show(found.gamma)} the lead after {len(found.lead)} steps is {show(float(found.lead[-1]), 2)}. "
        f"In the long run, {verdict}."
    )
