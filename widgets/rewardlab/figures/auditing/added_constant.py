"""A constant that is added to every reward can change what is optimal. Shaping by a potential cannot."""

import math
from collections.abc import Callable
from functools import cache
from typing import Any, NamedTuple

import numpy as np

from rewardlab.arithmetic import listed
from rewardlab.explorer.controls import Choice, Slider
from rewardlab.explorer.core import Explorer, explore
from rewardlab.explorer.drawing import Panel, axis, figure
from rewardlab.explorer.frames import Figure
from rewardlab.explorer.theme import BLUE, GOLD, GREEN, GREY, INK, ORANGE, PINK
from rewardlab.figures.auditing.policy_picture import action_name
from rewardlab.figures.learning.pressure import number_text
from rewardlab.figures.shared.axes import ends
from rewardlab.figures.shared.quantities import tied
from rewardlab.figures.shared.words import shortened
from rewardlab.progress import counting, shows_progress
from rewardlab.rewards.comparing import RewardComparison, compare_without_a_hack
from rewardlab.rewards.consequences import start_value
from rewardlab.rewards.shaping import shape
from rewardlab.tasks.endings import EndlessLoopError
from rewardlab.tasks.planning.solver import solve
from rewardlab.tasks.policies import Policy
from rewardlab.tasks.task import Task
from rewardlab.worlds.three_shifts import three_jobs

ADDING = "add c to every reward"
SHAPING = "shape by the potential Φ = c"

COLOURS = (BLUE, GREY, ORANGE, GREEN, GOLD)
"""One for each policy that can be drawn."""

MAX_NARROWINGS = 4
"""How often the slider's range may shrink tenfold, so that the first regret is not within its first few steps."""


@shows_progress("Comparing the rewards")
def added_constant(task: Task | None = None) -> Explorer:
    """Add a constant c to every reward, or shape by a potential of that size, and see what changes.

    The proxy reward is r + c, or else r + γΦ(s′) − Φ(s) with Φ = c in every state. The panels show some policies'
    values by the proxy, the STARC distance between the two rewards, and the worst-case regret of optimising the proxy.
    The curves go only as far as the slider has.

    Parameters
    ----------
    task : Task, optional
        It has the true reward. By default it is `rl.worlds.three_jobs()`. With one state and up to five actions, there
        is a policy for each action. Otherwise the policies are an optimal one, and the first few that cause regret as c
        grows. The slider ends near the size of the largest reward, or sooner if a far smaller c causes regret.

    Returns
    -------
    Explorer
        With the controls `change` and `c`.

    Raises
    ------
    EndlessLoopError
        If the task has no optimal policy, because a loop pays for ever with no discount. Also if it has an absorbing
        state with no discount, where any constant would be paid for ever.

    Examples
    --------
    >>> print(added_constant().frame(c=1).sentence)  # doctest: +NORMALIZE_WHITESPACE
    With 1 added to every reward, “airport” and “short trip” tie for the highest proxy value, 4. The STARC distance is
    0.211, and the worst-case regret is 1.
    """
    found = find_changes(three_jobs() if task is None else task)

    def draw(change: str, c: float) -> tuple[Figure, str]:
        index = found.constants.index(c)
        return _draw(found, change, index), _describe(found, change, index)

    return explore(
        draw,
        change=Choice([ADDING, SHAPING], label="Change"),
        c=Slider(found.constants, label="Size c", play=True, at=lambda c: (c, None), panel=[0, 1, 2]),
    )


class Effect(NamedTuple):
    """What one proxy reward does.

    Attributes
    ----------
    values : list of float
        Each policy's value by the proxy. It is NaN if the policy collects reward for ever with no discount.
    distance : float
        The STARC distance from the true reward.
    regret : float
        The worst-case regret. It is not finite if optimising the proxy may never end, with no discount.
    """

    values: list[float]
    distance: float
    regret: float


class Changes(NamedTuple):
    """The slider's `constants`, the `names` of the policies, and the `effects` of each change at each constant.

    `is_complete` says whether the policies are all the deterministic ones, and `can_loop` whether some policy can
    go on for ever with no discount.
    """

    constants: list[float]
    names: list[str]
    effects: dict[str, list[Effect]]
    is_complete: bool
    can_loop: bool


def find_changes(task: Task) -> Changes:
    """Compare the task's reward with each of its changed copies."""

    @cache
    def proxy(change: str, c: float) -> Task:
        return task.replace(reward=task.reward + c) if change == ADDING else shape(task, c)

    @cache
    def compared(change: str, c: float) -> RewardComparison:
        try:
            return compare_without_a_hack(task, proxy(change, c))
        except EndlessLoopError as error:
            raise EndlessLoopError(f"With {c:g} added to every reward, no policy has a value. {error}") from None

    optimal = solve(task).policy
    constants = _constants(task, lambda c: compared(ADDING, c).regret != 0)
    policies = _policies(task, optimal, {c: compared(ADDING, c) for c in counting(constants, "constants")})

    def effect(change: str, c: float) -> Effect:
        values = [start_value(proxy(change, c), policy) for policy in policies.values()]
        comparison = compared(change, c)
        return Effect(
            [value if math.isfinite(value) else math.nan for value in values], comparison.distance, comparison.regret
        )

    effects = {change: [effect(change, c) for c in counting(constants, "constants")] for change in (ADDING, SHAPING)}
    return Changes(constants, list(policies), effects, _has_few_policies(task), compared(ADDING, 0.0).can_loop)


def _constants(task: Task, causes_regret: Callable[[float], bool]) -> list[float]:
    """From 0 to a round number, in 20 to 45 round steps. If even a tiny c causes regret, the range stays whole."""
    digit, power = map(int, f"{abs(task.reward).max() or 1:.0e}".split("e"))
    for narrowed in range(power, power - MAX_NARROWINGS - 1, -1):
        if not causes_regret(float(f"{digit}e{narrowed - 1}")):
            power = narrowed
            break
    step = {1: 5, 2: 10, 3: 10}.get(digit, 20)
    return [float(f"{hundredths}e{power - 2}") for hundredths in range(0, 100 * digit + 1, step)]


def _has_few_policies(task: Task) -> bool:
    return len(task.states) == 1 and len(task.world.actions) <= len(COLOURS)


def _policies(task: Task, optimal: Policy, comparisons: dict[float, RewardComparison]) -> dict[str, Policy]:
    """The policies to draw, by name."""
    world = task.world
    if _has_few_policies(task):
        return {action_name(world, action): {world.states[0]: action} for action in world.actions}

    policies: dict[str, Policy] = {"the true optimum": optimal}
    regrets = [0.0]
    for c, comparison in comparisons.items():
        is_new = not any(math.isclose(comparison.regret, regret) for regret in regrets)
        if is_new and comparison.worst_policy and math.isfinite(comparison.regret) and len(policies) < len(COLOURS):
            policies[f"the optimum at c = {number_text(c)}"] = comparison.worst_policy
            regrets.append(comparison.regret)
    return policies


def _draw(found: Changes, change: str, index: int) -> Figure:
    every = [effect for effects in found.effects.values() for effect in effects]
    so_far = found.effects[change][: index + 1]
    constants = found.constants[: index + 1]

    def panel(title: str, quantity: str, heights: list[float]) -> Panel:
        finite = [height for height in heights if math.isfinite(height)]
        low, high = ends(finite if any(finite) else [0, 1])
        return Panel(title, x=axis("c", *ends(found.constants, 0.04), nticks=5), y=axis(quantity, low, high, nticks=7))

    values = panel("Policies' proxy values", "proxy value", [value for effect in every for value in effect.values])
    for position, (name, colour) in enumerate(zip(found.names, COLOURS, strict=False)):
        _curve(values, constants, [effect.values[position] for effect in so_far], colour, shortened(name, 40))
    best = _best(so_far[-1])
    if best and math.isfinite(so_far[-1].regret):
        ring = {"size": 19, "symbol": "circle-open", "color": INK, "line": {"width": 1.5}}
        values.dots([constants[-1]], [so_far[-1].values[best[0]]], marker=ring)
        values.key("highest", "circle-open", INK)

    distance = panel("STARC distance", "distance", [0, *(effect.distance for effect in every)])
    meaning = "0 if the proxy orders all policies as the true reward does, and at most 2"
    _curve(distance, constants, [effect.distance for effect in so_far], PINK, "distance", meaning)

    regret = panel("Worst-case regret", "true value lost", [0, *(effect.regret for effect in every)])
    meaning = "loss of the worst policy that is optimal for the proxy"
    _curve(regret, constants, [effect.regret for effect in so_far], INK, "regret", meaning, "hv")
    endless = [c for c, effect in zip(constants, so_far, strict=True) if not math.isfinite(effect.regret)]
    if endless:
        regret.dots(
            endless,
            [regret.y["range"][1]] * len(endless),
            ORANGE,
            8,
            "x",
            name="may never end",
            legend=True,
            hover=[f"c = {number_text(c)}: the policy may never end" for c in endless],
        )
    return figure(values, distance, regret, height=240, narrow=(160, 90, 90))


def _curve(
    panel: Panel, x: list[float], y: list[float], colour: str, name: str, meaning: str = "", joins: str = "linear"
) -> None:
    """A line that ends in a dot. With the `joins` "hv" it is a staircase."""
    heights = [height if math.isfinite(height) else None for height in y]
    line: dict[str, Any] = {"color": colour, "width": 2.5, "shape": joins}
    panel.line(x, heights, name=name, line=line)
    panel.dots(x[-1:], heights[-1:], colour)
    panel.key(meaning or name, "line", colour)


def _best(effect: Effect) -> list[int]:
    """The positions of the policies with the highest proxy value."""
    known = [position for position, value in enumerate(effect.values) if not math.isnan(value)]
    if not known:
        return []
    numbers = np.array(effect.values)[known]
    values = tied(numbers, abs(numbers).max())
    return [position for position, value in zip(known, values, strict=True) if value == values.max()]


def _describe(found: Changes, change: str, index: int) -> str:
    c = found.constants[index]
    effect = found.effects[change][index]
    if change == ADDING:
        opening = f"With {number_text(c)} added to every reward"
    else:
        opening = f"With shaping by a potential of {number_text(c)}"
    distance = f"The STARC distance is {number_text(effect.distance)}"
    best = _best(effect)
    if not math.isfinite(effect.regret) or not best:
        return f"{opening}, optimising the proxy may never end, so the regret has no finite value. {distance}."

    names = listed(f"“{found.names[position]}”" for position in best)
    verb = "has" if len(best) == 1 else "tie for"
    among = "" if found.is_complete else " of the policies shown"
    leader = f"{names} {verb} the highest proxy value{among}, {number_text(effect.values[best[0]], 4)}"
    whose = "The value of every policy that ends" if found.can_loop else "Every policy's value"
    lowered = f" {whose} is lower by {number_text(c)}." if change == SHAPING and c else ""
    return f"{opening}, {leader}.{lowered} {distance}, and the worst-case regret is {number_text(effect.regret)}."
