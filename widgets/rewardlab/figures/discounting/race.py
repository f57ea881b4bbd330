"""Two policies, step by step: what each is paid, and who leads after n steps."""

from collections.abc import Mapping

import numpy as np

from rewardlab.arithmetic import in_unit_interval, show
from rewardlab.explorer.controls import Choice, Slider
from rewardlab.explorer.core import Explorer, explore
from rewardlab.explorer.drawing import Panel, axis, figure
from rewardlab.explorer.frames import Figure
from rewardlab.explorer.theme import BLUE, GREY, ORANGE
from rewardlab.figures.shared.layout import discount_shape, ends
from rewardlab.rounding import cancelled
from rewardlab.tasks.analysis.dominance import eventual_dominance
from rewardlab.tasks.analysis.long_run import n_step_values
from rewardlab.tasks.analysis.recurrences import UndecidedError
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
VERDICTS = {
    "better": "{0} is better",
    "worse": "{1} is better",
    "equal": "they are equally good",
    "incomparable": "neither is ever safely ahead: they are incomparable",
}


def race(
    task: Task | None = None, policies: Mapping[str, Policy] | None = None, steps: int = 20, gamma: float = 0.8
) -> Explorer:
    """Vₙ − V′ₙ for named `policies`, taken two by two.

    The slider scales the task's discounts, so that the largest is γ.
    """
    if task is None:
        task, policies = streams(SHIFTS), {name: {"start": name} for name in SHIFTS}
    if not policies or len(policies) % 2:
        raise ValueError("Give an even number of policies, by name. The first races the second, and so on.")
    unit = min(float(abs(task.reward).max()), 1)
    names, shape = list(policies), discount_shape(task)
    pairs = {f"{a}, or {b}": (a, b) for a, b in zip(names[::2], names[1::2], strict=True)}

    if steps < 1:
        raise ValueError(f"steps is {steps}, and must be at least 1.")
    opening = float(in_unit_interval(gamma, "The discount"))

    def draw(pair: tuple[str, str], gamma: float) -> tuple[Figure, str]:
        changed = task.replace(discount=gamma * shape)
        first, second = (n_step_values(changed, policies[name], steps) for name in pair)
        sizes = np.maximum.accumulate(abs(first) + abs(second))
        n, gap = np.arange(1, steps + 1), cancelled(first - second, sizes)[1:]
        pay = Panel("Discounted pay at step n", x=axis("", 0.4, steps + 0.6), y=axis("pay", zeroline=True))
        for name, values, colour in zip(pair, (first, second), (BLUE, ORANGE), strict=True):
            pay.bars(n, np.diff(values), colour, name=name, legend=True)
        lead = Panel(
            f"The lead of “{pair[0]}”",
            x=axis("steps n", 0.4, steps + 0.6),
            y=axis("Vₙ − V′ₙ", *ends([*gap, -unit, unit]), zeroline=True),
        )
        lead.line(n, gap, GREY, 1)
        lead.dots(n, gap, [BLUE if g > 0 else ORANGE if g < 0 else GREY for g in gap], 10, name="lead")
        try:
            verdict = VERDICTS[eventual_dominance(changed, *(policies[name] for name in pair))].format(
                *(f"“{p}”" for p in pair)
            )
        except UndecidedError:
            verdict = "the order could not be decided"
        sentence = (
            f"At γ = {show(gamma)} the lead after {steps} steps is {show(float(gap[-1]), 2)}. In the long run, "
            f"{verdict}."
        )
        return figure(pay, lead, stacked=True, narrow=(85, 140)), sentence

    gammas = sorted({*Slider(0.1, 1, step=0.05).values, opening})
    return explore(draw, pair=Choice(pairs, label="Race"), gamma=Slider(gammas, value=opening, label="Discount γ"))
