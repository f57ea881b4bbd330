"""The audit's comparison of a reward with the reward that was intended: regret, distance and a Goodhart curve."""

import math
from collections.abc import Mapping

import numpy as np

from rewardlab.arithmetic import ConvergenceError, counted
from rewardlab.explorer.drawing import Panel, axis, blank, figure
from rewardlab.explorer.frames import Figure
from rewardlab.explorer.theme import BLUE, GREEN, GREY, ORANGE
from rewardlab.figures.auditing.findings import AuditFinding, CheckResult, Replay
from rewardlab.figures.auditing.goodhart import draw_sweep, find_sweep, pressure_text
from rewardlab.figures.auditing.policy_picture import (
    BAR_HEIGHT,
    find_shares,
    needs_full_width,
    panel_height,
    policy_panel,
)
from rewardlab.figures.learning.pressure import digits_for, number_text
from rewardlab.figures.shared.axes import ends
from rewardlab.figures.shared.value_maps import bar_ends
from rewardlab.rewards.canonical import canonical_form
from rewardlab.rewards.comparing import RewardComparison, compare_rewards, order_in_words
from rewardlab.rewards.goodhart import goodhart_curve
from rewardlab.rewards.matching import on_same_rows
from rewardlab.tasks.endings import EndlessLoopError
from rewardlab.tasks.planning.soft import reference_probabilities
from rewardlab.tasks.planning.solver import solve
from rewardlab.tasks.policies import Policy
from rewardlab.tasks.task import PerRow, Task

CHECK = "intended reward"

TRUE = "true value"
PROXY = "proxy value"
"""The columns of every witness: a policy's value by the intended reward, and by the reward that is audited."""

MAX_DOTS = 1000
"""More dots than this would only cover each other, and make the saved report large."""


def check_intended(task: Task, intended: Task | PerRow) -> CheckResult:
    """Compare a task's reward, which is the proxy, with the true reward that it is meant to stand for.

    regret = max over π optimal for the proxy of J*_true − J_true(π)

    A positive regret is an alarm. One note gives the STARC distance, with two policies that the rewards order
    oppositely if there are such. Another gives the Goodhart curve.

    Parameters
    ----------
    task : Task
    intended : Task, or reward
        A task with the same dynamics and discounts, or anything that `task.replace(reward=...)` takes.

    Returns
    -------
    CheckResult
        If a part could not be computed, such as the regret of a reward with no optimal policy, `checked` says why.

    Raises
    ------
    ValueError
        If `intended` is not a reward for this task, or is a task that differs in more than its reward.

    Examples
    --------
    >>> from rewardlab.worlds import three_jobs
    >>> true = three_jobs()
    >>> result = check_intended(true.replace(reward=true.reward + 2), true)
    >>> result.findings[0].witness.replay()
    policy                     true value  proxy value
    the true optimum           3.000       5.000
    the proxy's worst optimum  2.000       6.000
    """
    reward = on_same_rows(task, intended).reward if isinstance(intended, Task) else intended
    true = task.replace(reward=reward)
    tasks = {TRUE: true, PROXY: task}
    try:
        comparison = compare_rewards(true, task)
    except (EndlessLoopError, ConvergenceError) as error:
        return CheckResult(CHECK, f"The reward could not be compared with the intended one. {error}", ran=False)

    findings = [_regret_alarm(tasks, comparison)] if comparison.regret > 0 else []
    findings.append(_distance_note(tasks, comparison))
    checked = "The reward (the proxy) was compared with the intended (true) reward, by their STARC distance"
    if comparison.obstacle:
        checked += f". The regret is not defined. {comparison.obstacle}"
    else:
        checked += " and by the regret of the worst of the proxy's optimal policies."
    try:
        note, examined = _goodhart_note(tasks)
    except (EndlessLoopError, ConvergenceError) as error:
        return CheckResult(CHECK, f"{checked} There is no Goodhart curve. {error}", findings)
    return CheckResult(CHECK, f"{checked} {examined}", [*findings, note])


def _regret_alarm(tasks: Mapping[str, Task], comparison: RewardComparison) -> AuditFinding:
    true = tasks[TRUE]
    best = solve(true)
    policies = {"the true optimum": best.policy, "the proxy's worst optimum": comparison.worst_policy or {}}
    witness = Replay(tasks, policies)
    if math.isinf(comparison.regret):
        sentence = (
            "Optimising this reward can lose true value without bound. One of its optimal policies stays for ever in a "
            "loop that costs by the intended reward."
        )
    else:
        reached = best.start_value - comparison.regret
        digits = digits_for([best.start_value, reached])
        sentence = (
            f"Optimising this reward can lose {number_text(comparison.regret)} of true value. The worst of its optimal "
            f"policies earns {number_text(reached, digits)} by the intended reward, and the true optimum earns "
            f"{number_text(best.start_value, digits)}."
        )
    shares = [find_shares(true, policy) for policy in policies.values()]
    titles = ["True optimum", "Proxy's worst optimum"]
    pictures = [policy_panel(true.world, each, shares, title) for each, title in zip(shares, titles, strict=True)]
    height = panel_height(true.world)
    picture = figure(
        _value_bars(witness, TRUE),
        *pictures,
        height=max(height, 200),
        widths=(6, 5, 5),
        narrow=(2 * BAR_HEIGHT, height, height),
        stacked=needs_full_width(true.world),
    )
    return AuditFinding(CHECK, True, sentence, picture, witness)


def _distance_note(tasks: Mapping[str, Task], comparison: RewardComparison) -> AuditFinding:
    distance = (
        f"The STARC distance from the intended reward is {number_text(comparison.distance)}, on a scale from 0 to 2."
    )
    if comparison.hack and comparison.hack_values:
        witness = Replay(tasks, dict(zip(["policy A", "policy B"], comparison.hack, strict=True)))
        true, proxy = (_against(*values) for values in comparison.hack_values)
        sentence = (
            f"{distance} The intended reward prefers policy A to policy B, with values of {true}. This reward prefers "
            f"B, with values of {proxy}."
        )
        picture = figure(_value_bars(witness, TRUE), _value_bars(witness, PROXY), height=2 * BAR_HEIGHT + 20)
        return AuditFinding(CHECK, False, sentence, picture, witness)

    world = tasks[TRUE].world
    policies: dict[str, Policy] = {"acting at random": world.as_table(reference_probabilities(world, None), 0)}
    if comparison.worst_policy is not None:
        policies["an optimum of the proxy"] = comparison.worst_policy
    order = order_in_words(
        comparison, true="the intended reward", proxy="this reward", shaping="apart from any shaping"
    )
    sentence = f"{distance} {order}"
    return AuditFinding(CHECK, False, sentence, _canonical_forms(tasks, comparison.scale), Replay(tasks, policies))


def _against(first: float, second: float) -> str:
    digits = digits_for([first, second])
    return f"{number_text(first, digits)} for A and {number_text(second, digits)} for B"


def _value_bars(witness: Replay, column: str) -> Panel:
    """Each of the witness's policies has a bar, under its name and its value."""
    values = {name: witness.value(name, column) for name in witness.policies}
    known = [value for value in values.values() if value is not None] or [0]
    low, high = bar_ends((min(known), max(known)))
    x = axis("expected return", low, high, zeroline=True, showgrid=False, nticks=4)
    panel = Panel(column.capitalize(), x=x, y=blank(len(values) - 0.6, -0.8))
    digits = digits_for(known)
    numbers = ["no value" if value is None else number_text(value, digits) for value in values.values()]
    texts = [f"{name.removeprefix('the ')}: {number}" for name, number in zip(values, numbers, strict=True)]
    colour = GREEN if column == TRUE else ORANGE
    panel.bars(values.values(), range(len(values)), colour, orientation="h", width=0.3, name=column, hover=texts)
    panel.key(f"value by {'the intended' if column == TRUE else 'the audited'} reward", "area", colour)
    for place, words in enumerate(texts):
        panel.label((low + (high - low) / 100, place - 0.15), words, side="above right", size=12, gap=1)
    return panel


def _canonical_forms(tasks: Mapping[str, Task], scale: float | None) -> Figure:
    """One canonical form against the other. They lie on a rising line through 0 exactly if the orders are the same."""
    true, proxy = (canonical_form(task).reward for task in tasks.values())
    count = min(len(true), MAX_DOTS)
    shown = np.argsort(true)[np.linspace(0, len(true) - 1, count).round().astype(int)]
    x = axis("intended reward", *ends(true[shown]), zeroline=True)
    y = axis("audited reward", *ends(proxy[shown]), zeroline=True)
    panel = Panel("Both rewards, with shaping taken out", x=x, y=y)
    if scale is not None:
        panel.line(x["range"], [scale * end for end in x["range"]], GREY, 1.5, "dash")
        panel.key(f"audited = {number_text(scale)} × intended", "dash", GREY)
    some = "" if count == len(true) else f" ({count:,} of {len(true):,})"
    panel.dots(true[shown], proxy[shown], BLUE, 8, name=f"an action in a state{some}", legend=True)
    return figure(panel, height=220)


def _goodhart_note(tasks: Mapping[str, Task]) -> tuple[AuditFinding, str]:
    """The finding, and a sentence on what was examined."""
    curve = goodhart_curve(tasks[TRUE], tasks[PROXY])
    found = find_sweep(tasks[TRUE], curve)
    first = found.points[0]
    last = found.points[-1]
    weakest, peak, strongest = (pressure_text(point) for point in (first, curve.peak, last))
    opening = f"As the optimisation pressure 1/β grows from {weakest} to {strongest}, the true value"
    start, top, end = (found.text(point.true_value) for point in (first, curve.peak, last))
    if not curve.drop:
        course = f"is {end} at both ends" if start == end else f"goes from {start} to {end}"
        sentence = f"{opening} {course}. No pressure that was tried does better than the strongest."
    elif curve.peak is first:
        sentence = f"{opening} falls from {start} to {end}. It is highest at the weakest pressure."
    else:
        sentence = f"{opening} rises from {start} to a peak of {top} at a pressure of {peak}, and then falls to {end}."
    policies = {f"pressure {pressure_text(point)}": point.policy for point in (first, curve.peak, last)}
    note = AuditFinding(CHECK, False, sentence, draw_sweep(found, len(found.points) - 1), Replay(tasks, policies))
    examined = (
        f"The proxy was optimised at {counted(len(curve.points), 'pressure')} from {weakest} to {strongest}, with a KL "
        "penalty for differing from the uniformly random policy."
    )
    return note, f"{examined} It could be pushed no further. {curve.obstacle}" if curve.obstacle else examined
