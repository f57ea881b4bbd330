"""The audit's notes on how near the optimal policy is to changing, with the discount or with a reward."""

import math
from dataclasses import dataclass

import numpy as np

from rewardlab.arithmetic import listed
from rewardlab.explorer.drawing import Panel, axis, blank, figure
from rewardlab.explorer.tables import Table
from rewardlab.explorer.theme import BLUE, GREY, INK, ORANGE
from rewardlab.figures.auditing.findings import NO_VALUE, AuditFinding, CheckResult, Replay
from rewardlab.figures.shared.axes import ends
from rewardlab.figures.shared.words import places_apart
from rewardlab.rewards.auditing.behaviour import figures
from rewardlab.rewards.auditing.discounts import DiscountChanges, nearest_changes
from rewardlab.rewards.auditing.range_ends import RangeEnd
from rewardlab.rewards.auditing.ranges import CONSTANT, RewardRange, past, reward_ranges
from rewardlab.rewards.names import as_text
from rewardlab.tasks.dynamics import Floats, State
from rewardlab.tasks.endings import EndlessLoopError
from rewardlab.tasks.planning.solver import solve
from rewardlab.tasks.policies import Choices
from rewardlab.tasks.scaling import with_largest_discount
from rewardlab.tasks.task import HUGE, Task

DISCOUNTS = "discounts"
RANGES = "ranges"

MOST_REWARDS = 4
"""Besides the constant, this many rewards get a note: those that can move least."""

CURVE_POINTS = 9
"""Each point of a curve evaluates two policies, which takes a while in a large task."""

SUPERSCRIPTS = str.maketrans("-0123456789", "⁻⁰¹²³⁴⁵⁶⁷⁸⁹")

PRESENT = "present policy"
OTHER = "other policy"


class CloseReplay(Replay):
    """A replay of two policies, with enough decimals to tell their values apart."""

    def replay(self, places: int = 3) -> Table:
        """The table of values, with at least so many decimals."""
        for task in self.tasks:
            first, second = (self.value(policy, task) for policy in self.policies)
            if first is not None and second is not None and not math.isclose(first, second):
                places = max(places, places_apart(first, second))
        return super().replay(places)


@dataclass(frozen=True, repr=False, eq=False)
class LoopReplay(Replay):
    """A replay beside the best value that any policy has, for a range past which there is no best value."""

    def replay(self, places: int = 3) -> Table:
        """The table of values, with a last row that solves each task afresh."""
        best: list[float | str] = []
        for task in self.tasks.values():
            try:
                best.append(solve(task).start_value)
            except EndlessLoopError:
                best.append(NO_VALUE)
        table = super().replay(places)
        return Table(table.header, [*table.rows, ["best policy", *best]], places)


def check_discounts(task: Task) -> CheckResult:
    """A note on the nearest change of the optimal policy on each side of the task's own discount."""
    found = nearest_changes(task)
    first_above = int(np.searchsorted(found.discounts, found.own))
    nearest = [number for number in (first_above - 1, first_above) if 0 <= number < len(found.changes)]
    checked = f"The discounts were scaled so that the largest is γ, which is now {figures(found.own)}. {found.scope}"
    if len(nearest) < len(found.changes):
        checked += " Only the nearest change on each side has a note. rl.discount_changes lists them all."
    return CheckResult(DISCOUNTS, checked, [_discount_note(task, found, number) for number in nearest])


def check_ranges(task: Task) -> CheckResult:
    """A note on each of the rewards that can move least, and on a constant added to all."""
    try:
        found = reward_ranges(task)
    except EndlessLoopError as error:
        return CheckResult(RANGES, f"No reward was moved, since the task has no optimal policy. {error}", ran=False)
    rewards = [each for each in found.ranges.values() if each.name != CONSTANT and math.isfinite(each.margin)]
    noted = sorted(rewards, key=lambda each: each.margin)[:MOST_REWARDS]
    checked = found.scope
    if len(noted) < len(rewards):
        checked += f" Only the {len(noted)} tightest rewards have notes. rl.reward_ranges lists the others."
    unlimited = [f"“{each.name}”" for each in found.ranges.values() if math.isinf(each.margin)]
    if unlimited:
        checked += f" There is no limit either way for {listed(unlimited)}."
    if math.isfinite(found.constant.margin):
        noted.append(found.constant)
    return CheckResult(RANGES, checked, [_range_note(task, found.policy, each) for each in noted])


def _discount_note(task: Task, found: DiscountChanges, number: int) -> AuditFinding:
    gamma, below, above, switch = found.changes[number]
    low = found.intervals[number].low
    high = found.intervals[number + 1].high
    room = min(gamma - low, high - gamma)
    sides = [gamma - room / 2, gamma + room / 2]
    digits = max(4, 2 - math.floor(math.log10(room)))
    policies = {"policy below": below, "policy above": above}
    tasks = {f"γ = {figures(side, digits)}": with_largest_discount(task, side) for side in sides}
    sentence = (
        f"The optimal policy changes at γ = {figures(gamma, digits)}, and the task has γ = {figures(found.own, digits)}"
        f". As γ rises through the change, {switch}."
    )

    begin, end = found.searched
    x_ends = ends([begin, end, found.own], margin=0.04)
    strip = Panel("Where each policy is optimal", x=axis("largest discount γ", *x_ends, nticks=5), y=blank(0, 1))
    _band(strip, low, gamma, BLUE, "policy below the change")
    _band(strip, gamma, high, ORANGE, "policy above the change")
    for first, last in [(begin, low), (high, end)]:
        _band(strip, first, last, GREY, "other policies")
    others = [other for other in found.discounts if other != gamma]
    if others:
        strip.path([(x, y) for other in others for y, x in [(0.1, other), (0.6, other), (None, None)]], GREY, 1)
        strip.key("another change", "line", GREY)
    _mark(strip, gamma, 0.35, "diamond", f"the change, γ = {figures(gamma, digits)}")
    _mark(strip, found.own, 0.8, "triangle-down", f"the task's γ = {figures(found.own, digits)}")

    gammas = np.linspace(sides[0], sides[1], CURVE_POINTS).tolist()
    leads = [_lead(with_largest_discount(task, each), above, below, switch.state) for each in gammas]
    lead = _lead_panel("largest discount γ", gammas, leads, gamma, "policy above minus policy below", switch.state)
    picture = figure(strip, lead, stacked=True, narrow=(60, 140))
    return AuditFinding(DISCOUNTS, False, sentence, picture, CloseReplay(tasks, policies, switch.state))


def _range_note(task: Task, policy: Choices, found: RewardRange) -> AuditFinding:
    """The sentence and the strip give both ends. The witness and the lead are for the nearer one."""
    sign = 1 if found.upper.shift <= -found.lower.shift else -1
    end = found.upper if sign > 0 else found.lower
    finite = [abs(shift) for shift in found.shifts if 0 < abs(shift) < math.inf]
    unit = min(finite, default=float(abs(task.reward).max()) or 1)
    beyond = end.shift + sign * unit / 2
    rewards = {"as it is": task.reward, f"with {figures(beyond, 4)} added": task.reward + beyond * found.direction}
    tasks, divisor = _tasks_paying(task, rewards)

    title = "amount added to every reward" if found.name == CONSTANT else "amount added to this reward"
    strip = _range_strip(found, title, unit)
    sentence = _range_sentence(found)
    if end.policy is None:
        loop_witness = LoopReplay(tasks, {PRESENT: policy})
        return AuditFinding(RANGES, False, sentence, figure(strip, stacked=True, narrow=(60,)), loop_witness)

    state = end.switch.state if end.switch else None
    witness = CloseReplay(tasks, {PRESENT: policy, OTHER: end.policy}, state)
    panels = [strip]
    if not end.loop:  # Otherwise the present policy has no value past the end.
        leads = [divisor * _lead(each, end.policy, policy, state) for each in tasks.values()]
        lead = _lead_panel(title, [0, beyond], leads, end.shift, f"{OTHER} minus {PRESENT}", state)
        panels.append(lead)
    picture = figure(*panels, stacked=True, narrow=(60, 140)[: len(panels)])
    return AuditFinding(RANGES, False, sentence, picture, witness)


def _tasks_paying(task: Task, rewards: dict[str, Floats]) -> tuple[dict[str, Task], float]:
    """The task with each of the named `rewards`, and what they were divided by. That is 1 unless one is too large."""
    largest = max(abs(reward).max() for reward in rewards.values())
    power = math.ceil(math.log10(largest)) if largest > HUGE else 0
    divided = f", ÷ {_power_of_ten(power)}" if power else ""
    divisor = 10.0**power
    return {name + divided: task.replace(reward=reward / divisor) for name, reward in rewards.items()}, divisor


def _power_of_ten(power: int) -> str:
    return f"10{str(power).translate(SUPERSCRIPTS)}"


def _range_sentence(found: RewardRange) -> str:
    subject = "all rewards together" if found.name == CONSTANT else f"“{found.name}”"
    lower = _end_in_words(found.lower, "lower", subject)
    upper = _end_in_words(found.upper, "raise", "them" if found.name == CONSTANT else "it")
    return f"{lower} {upper}"


def _end_in_words(end: RangeEnd, verb: str, subject: str) -> str:
    if math.isinf(end.shift):
        return f"If you {verb} {subject} by any amount, the policy stays optimal."
    amount = f"by more than {figures(abs(end.shift), 4)}" if end.shift else "at all"
    return f"If you {verb} {subject} {amount}, {past(end)}."


def _range_strip(found: RewardRange, title: str, unit: float) -> Panel:
    """An infinite end runs to the edge of the axis."""
    finite = [0, *(shift for shift in found.shifts if math.isfinite(shift))]
    room = (max(finite) - min(finite) or unit) / 2
    edges = (min(finite) - room, max(finite) + room)
    strip = Panel("Where the policy stays optimal", x=axis(title, *edges, nticks=5), y=blank(0, 1))
    _band(strip, max(found.lower.shift, edges[0]), min(found.upper.shift, edges[1]), BLUE, f"{PRESENT} is optimal")
    for end, edge, name in [(found.lower, edges[0], "lower"), (found.upper, edges[1], "upper")]:
        if math.isinf(end.shift):
            continue
        colour = GREY if end.policy is None else ORANGE
        words = "a loop pays or costs for ever" if end.policy is None else "another policy is better"
        _band(strip, min(end.shift, edge), max(end.shift, edge), colour, words)
        symbol = "diamond" if abs(end.shift) == found.margin else "circle"
        _mark(strip, end.shift, 0.35, symbol, f"{name} end, {figures(end.shift, 4)}")
    now = "the rewards as they are" if found.value is None else f"the reward as it is, {figures(found.value, 4)}"
    _mark(strip, 0, 0.8, "triangle-down", now)
    return strip


def _band(strip: Panel, low: float, high: float, colour: str, words: str) -> None:
    if low < high:
        strip.box((low, high), (0.1, 0.6), colour, 0.45)
        strip.key(words, "area", colour)


def _mark(panel: Panel, x: float, y: float, symbol: str, words: str) -> None:
    panel.dots([x], [y], INK, 12, symbol, name=words, hover=[words], legend=True)


def _lead(task: Task, first: Choices, second: Choices, state: State | None) -> float:
    """The first policy's value minus the second's, in `state` or else at the start. It is NaN if one has no value."""
    replay = Replay({"task": task}, {"first": first, "second": second}, state)
    values = np.array([replay.value(name, "task") for name in replay.policies], dtype=float)
    return float(values[0] - values[1])


def _lead_panel(title: str, xs: list[float], leads: list[float], tie: float, name: str, state: State | None) -> Panel:
    """Very small or very large differences are drawn in a power of ten, so that the ticks stay short."""
    x_ends = ends(xs, margin=0.04)
    power = math.floor(math.log10(np.fmax.reduce(np.abs([0, *leads])) or 1))
    y_title = "difference in value"
    if abs(power) > 1:
        leads = [lead / 10.0**power for lead in leads]
        y_title = f"difference ÷ {_power_of_ten(power)}"
    panel = Panel(
        "The two policies near the change",
        x=axis(title, *x_ends, nticks=4),
        y=axis(y_title, *ends([0, *leads], margin=0.15), nticks=4),
    )
    place = "at the start" if state is None else f"in state {as_text(state)}"
    panel.line(x_ends, [0, 0], GREY, 1)
    panel.line(xs, leads, ORANGE, name=f"{name}, {place}", legend=True)
    _mark(panel, tie, 0, "diamond", "the two policies tie")
    return panel
