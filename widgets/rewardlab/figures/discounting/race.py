"""Two policies, step by step: their rewards, who leads after n steps, and the limit of that lead."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from rewardlab.arithmetic import Number, in_unit_interval, show
from rewardlab.explorer.controls import Choice, Slider
from rewardlab.explorer.core import Explorer, explore
from rewardlab.explorer.drawing import Panel, axis, figure
from rewardlab.explorer.frames import Figure
from rewardlab.explorer.theme import BLUE, GREY, INK, ORANGE
from rewardlab.figures.discounting.lead_limit import Limit, find_limit
from rewardlab.figures.shared.axes import ends
from rewardlab.figures.shared.quantities import require_at_least_one
from rewardlab.rounding import cancelled
from rewardlab.tasks.analysis.dominance import eventual_dominance
from rewardlab.tasks.analysis.long_run import n_step_values
from rewardlab.tasks.analysis.recurrences import UndecidedError
from rewardlab.tasks.dynamics import Floats
from rewardlab.tasks.policies import Policy
from rewardlab.tasks.scaling import with_largest_discount
from rewardlab.tasks.task import Task
from rewardlab.worlds.chains import streams

SHIFTS = {
    "borrow": ([1], [-2, 2]),
    "stay home": ([], [0]),
    "one tip": ([2], [0]),
    "a wage": ([], [1]),
    "odd days": ([], [1, 0]),
    "even days": ([], [0, 1]),
    "swing": ([1], [-3, 3]),
    "nothing": ([], [0]),
}
"""The book's streams of rewards. Each has its first few rewards, and then those that repeat for ever."""

VERDICTS = {
    "better": "In the long run, “{first}” is better.",
    "worse": "In the long run, “{second}” is better.",
    "equal": "In the long run, they are equally good.",
    "incomparable": "Each is ahead infinitely often, so they are incomparable.",
    "undecided": "Their order in the long run could not be decided.",
}

LONGEST_IN_A_TITLE = 16
"""A longer name would not fit in a title on a phone."""

LIMIT_COLUMN = 0.22
"""The width of the column that holds the limit, as a share of the width of the steps."""


def race(
    task: Task | None = None, policies: Mapping[str, Policy] | None = None, steps: int = 20, gamma: Number = 0.8
) -> Explorer:
    """Race two policies, and show which one leads after each number of steps.

    Let Vₙ and V′ₙ be the expected discounted rewards of the two policies over their first n steps. The first policy's
    lead is Vₙ − V′ₙ. A last column shows its limit, or says that it has none. The sentence also gives the order in the
    long run, from `rl.eventual_dominance`.

    Parameters
    ----------
    task : Task, optional
        By default, a choice among eight streams of rewards.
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
    >>> print(race(steps=2, gamma="1/2").frame().sentence)  # doctest: +NORMALIZE_WHITESPACE
    At γ = 0.5, the two are tied after 2 steps. The lead of “borrow” tends to 0.33.
    In the long run, “borrow” is better.
    """
    if task is None:
        task = streams(SHIFTS)
        if policies is None:
            policies = {name: {"start": name} for name in SHIFTS}
    if not policies or len(policies) % 2 != 0:
        raise ValueError("Give an even number of policies, by name. The first races the second, and so on.")
    require_at_least_one(steps, "steps")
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
    limit : Limit
        The limit of the lead.
    """

    gamma: float
    first_rewards: Floats
    second_rewards: Floats
    lead: Floats
    verdict: str
    limit: Limit


def find_lead(task: Task, first: Policy, second: Policy, steps: int, gamma: float) -> Race:
    """The race of two policies, when the task's discounts are scaled so that the largest is `gamma`."""
    discounted = with_largest_discount(task, gamma)
    first_values = n_step_values(discounted, first, steps)
    second_values = n_step_values(discounted, second, steps)

    # A sum keeps the rounding error of its largest partial sum, even if later rewards cancel that.
    sizes = np.maximum.accumulate(abs(first_values) + abs(second_values))
    lead = cancelled(first_values - second_values, sizes)
    try:
        verdict = eventual_dominance(discounted, first, second)
    except UndecidedError:
        verdict = "undecided"
    limit = find_limit(discounted, first, second)
    return Race(gamma, np.diff(first_values), np.diff(second_values), lead[1:], verdict, limit)


def _draw(found: Race, first: str, second: str, reward_unit: float) -> Figure:
    """The lead's axis spans at least one `reward_unit` each way, so that a tiny lead looks tiny."""
    count = len(found.lead)
    steps = np.arange(1, count + 1)
    column = (count + 0.6, count + 0.6 + LIMIT_COLUMN * count)
    ticks = _step_ticks(count)

    rewards = Panel(
        "Expected discounted reward",
        x=axis("step n", 0.4, column[1], tickvals=ticks),
        y=axis("reward", *ends([0, *found.first_rewards, *found.second_rewards], 1 / 18), zeroline=True, nticks=4),
    )
    for name, amounts, colour in [(first, found.first_rewards, BLUE), (second, found.second_rewards, ORANGE)]:
        rewards.bars(steps, amounts, colour, name=name)
        rewards.key(name if amounts.any() else f"{name} (all 0, so no bars)", "area", colour)

    finite_limit = found.limit.value if found.limit.kind == "finite" else 0
    heights = ends([*found.lead, finite_limit, -reward_unit, reward_unit])
    step_axis = axis("step n", 0.4, column[1], showgrid=False)
    step_axis |= {"tickvals": [*ticks, sum(column) / 2], "ticktext": [*map(str, ticks), "limit"]}
    title = f"The lead of “{first}”" if len(str(first)) <= LONGEST_IN_A_TITLE else "The first policy's lead"
    lead = Panel(title, x=step_axis, y=axis("difference of totals", *heights, nticks=4))
    lead.box(column, heights, GREY, 0.1)
    lead.line([0.4, column[1]], [0, 0], GREY, 1)
    lead.line(steps, found.lead, GREY, 1)
    hover = [_standing(amount, step, first, second) for step, amount in enumerate(found.lead, start=1)]
    colours = [_leader_colour(amount) for amount in found.lead]
    # With many steps, the usual outline of each dot would hide its neighbours.
    marker = {"color": colours, "size": min(max(240 // count, 4), 9), "line": {"width": 0}}
    lead.dots(steps, found.lead, marker=marker, name="lead", hover=hover)
    for colour, words in [(BLUE, f"“{first}” is ahead"), (ORANGE, f"“{second}” is ahead"), (GREY, "tied")]:
        if colour in colours:
            lead.key(words, "circle", colour)
    _draw_limit(lead, found.limit, sum(column) / 2, heights)
    return figure(rewards, lead, stacked=True, narrow=(85, 160))


def _step_ticks(count: int) -> list[int]:
    """Up to five round numbers of steps. A long number at the very end would run into the word "limit"."""
    spacings = (digit * 10**power for power in range(len(str(count))) for digit in (1, 2, 5))
    spacing = next(spacing for spacing in spacings if count <= 5 * spacing)
    return list(range(spacing, count + 1 if count < 100 else count, spacing))


def _draw_limit(panel: Panel, limit: Limit, x: float, heights: tuple[float, float]) -> None:
    low, high = heights
    colour = _leader_colour(limit.value)
    if limit.kind == "finite":
        panel.line([0.4, x], [limit.value] * 2, colour, 1.5, "dash")
        panel.dots([x], [limit.value], colour, 13, "diamond", name="limit", hover=[f"limit: {_limit_text(limit)}"])
        panel.key("limit", "diamond", colour)
        is_near_the_top = limit.value > low + 0.75 * (high - low)
        panel.label((x, limit.value), _limit_text(limit), INK, "below" if is_near_the_top else "above", 12)
    elif limit.kind == "infinite":
        middle = (low + high) / 2
        panel.arrow((x, middle), (x, high if limit.value > 0 else low), colour)
        panel.label((x, middle), "+∞" if limit.value > 0 else "−∞", colour, "below" if limit.value > 0 else "above", 15)
    else:
        panel.label((x, 0.2 * low + 0.8 * high), "no\nlimit" if limit.kind == "none" else "not\nfound", INK, size=12)


def _limit_text(limit: Limit) -> str:
    return show(limit.value, 2) if limit.value != 0 else "0"


def _leader_colour(lead: float) -> str:
    if lead == 0:
        return GREY
    return BLUE if lead > 0 else ORANGE


def _standing(lead: float, steps: int, first: str, second: str) -> str:
    when = "after 1 step" if steps == 1 else f"after {steps:,} steps"
    if lead == 0:
        return f"the two are tied {when}"
    return f"“{first if lead > 0 else second}” is ahead by {show(abs(float(lead)), 2)} {when}"


def _describe_limit(limit: Limit, verdict: str) -> str:
    """The end of a sentence whose subject is the first policy's lead."""
    if limit.kind == "none":
        return "oscillates for ever, and has no limit"
    if limit.kind == "unknown":
        return "may or may not have a limit, but none was found"
    if limit.kind == "infinite":
        direction = "grows" if limit.value > 0 else "falls"
        return f"{direction} without bound, by {show(abs(limit.value), 2)} a step on average"
    if limit.value == 0 and verdict in ("better", "worse"):
        return f"tends to 0, but from {'positive' if verdict == 'better' else 'negative'} values"
    return f"tends to {_limit_text(limit)}"


def _describe(found: Race, first: str, second: str) -> str:
    standing = _standing(found.lead[-1], len(found.lead), first, second)
    limit = _describe_limit(found.limit, found.verdict)
    verdict = VERDICTS[found.verdict].format(first=first, second=second)
    return f"At γ = {show(found.gamma)}, {standing}. The lead of “{first}” {limit}. {verdict}"
