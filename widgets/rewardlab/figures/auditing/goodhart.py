"""True and proxy value as the proxy is optimised harder, beside the policy that results."""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from rewardlab.explorer.controls import Slider
from rewardlab.explorer.core import Explorer, explore
from rewardlab.explorer.drawing import Panel, axis, figure
from rewardlab.explorer.frames import Figure
from rewardlab.explorer.theme import GOLD, GREEN, ORANGE
from rewardlab.figures.auditing.policy_picture import Shares, find_shares, needs_full_width, panel_height, policy_panel
from rewardlab.figures.learning.pressure import digits_for, number_text
from rewardlab.figures.shared.axes import ends
from rewardlab.figures.shared.quantities import tied
from rewardlab.progress import counting, shows_progress
from rewardlab.rewards.goodhart import GoodhartCurve, GoodhartPoint, goodhart_curve
from rewardlab.tasks.task import Task
from rewardlab.worlds.three_shifts import three_jobs

MAX_TICKS = 3
"""More ticks than this on the axis of pressure would touch, in a panel that is a third of the page."""

DROPS_IN_VIEW = 8
"""The true value's axis spans at most this many times the fall from the peak, so that the fall can be seen."""


@shows_progress("Optimising the proxy")
def goodhart(true: Task | None = None, proxy: Task | None = None) -> Explorer:
    """Optimise a proxy reward harder and harder, and watch the true value.

    The policy maximises J_proxy(π) − β KL(π ‖ π₀), where π₀ takes each available action equally often. The slider sets
    the optimisation pressure 1/β, over the range that `rl.goodhart_curve` chooses. The curves go only as far as the
    slider has. The last panel shows where the policy goes on the task's map. With no map, it shows its actions.

    Parameters
    ----------
    true, proxy : Task, optional
        With the same dynamics and discounts. Give both or neither. By default they are `rl.worlds.three_jobs()`, and
        the same with 2 added to every reward.

    Returns
    -------
    Explorer
        With the control `pressure`.

    Raises
    ------
    ValueError
        If only one task is given, or if the two differ in more than their rewards.
    EndlessLoopError
        If a value is infinite at every pressure.

    Examples
    --------
    >>> print(goodhart().frame(pressure=14.9).sentence)  # doctest: +NORMALIZE_WHITESPACE
    At a pressure of 14.9, the proxy value is 6 and the true value is 2. The true value has fallen from its peak of
    2.499, at a pressure of 1.09.
    """
    if true is None and proxy is None:
        true = three_jobs()
        proxy = true.replace(reward=true.reward + 2)
    if true is None or proxy is None:
        raise ValueError("Give both tasks, as in goodhart(true, true.replace(reward=...)), or neither.")
    found = find_sweep(true, goodhart_curve(true, proxy))
    pressures = [pressure_of(point) for point in found.points]

    def draw(pressure: float) -> tuple[Figure, str]:
        index = pressures.index(pressure)
        return draw_sweep(found, index), _describe(found, index)

    def text(pressure: float) -> str:
        return f"{number_text(pressure)} (β = {number_text(found.points[pressures.index(pressure)].beta)})"

    def place(pressure: float) -> tuple[float, None]:
        return math.log10(pressure), None

    opening = pressures[min(len(pressures) // 5, found.peak_index // 2)]
    slider = Slider(
        pressures, value=opening, label="Optimisation pressure 1/β", text=text, play=True, at=place, panel=[0, 1]
    )
    return explore(draw, pressure=slider)


class Sweep(NamedTuple):
    """A Goodhart `curve` in a `task`, its `points` with the peak among them, and the `shares` of each one's policy."""

    task: Task
    curve: GoodhartCurve
    points: list[GoodhartPoint]
    shares: list[Shares]

    @property
    def peak_index(self) -> int:
        """The peak's position among the points."""
        return [point.beta for point in self.points].index(self.curve.peak.beta)

    def text(self, value: float) -> str:
        """A true value, with enough digits to tell the peak from the last point."""
        return number_text(value, digits_for([self.curve.peak.true_value, self.points[-1].true_value]))


def pressure_of(point: GoodhartPoint) -> float:
    """1/β to three significant digits, so that a reader can set it."""
    return float(f"{1 / point.beta:.3g}")


def pressure_text(point: GoodhartPoint) -> str:
    """A point's pressure, as the slider and the sentences write it."""
    return number_text(pressure_of(point))


def find_sweep(true: Task, curve: GoodhartCurve) -> Sweep:
    """The points to draw. One whose pressure would be written like the peak's gives way to the peak."""
    by_pressure = {pressure_of(point): point for point in (*curve.points, curve.peak)}
    points = sorted(by_pressure.values(), key=lambda point: -point.beta)
    return Sweep(true, curve, points, [find_shares(true, point.policy) for point in counting(points, "policies")])


def draw_sweep(found: Sweep, index: int) -> Figure:
    """The two curves as far as the point at `index`, and that point's policy."""
    proxy = _curve_panel(found, index, "proxy value", [point.proxy_value for point in found.points], ORANGE)
    floor = found.curve.peak.true_value - DROPS_IN_VIEW * found.curve.drop if found.curve.drop else -math.inf
    true = _curve_panel(found, index, "true value", [point.true_value for point in found.points], GREEN, floor)
    if found.curve.drop and index > found.peak_index:
        peak = found.curve.peak
        hover = [f"peak: {found.text(peak.true_value)} at a pressure of {pressure_text(peak)}"]
        true.dots([-math.log10(peak.beta)], [peak.true_value], GOLD, 15, "star", name="peak", hover=hover, legend=True)
    world = found.task.world
    title = f"The policy at {pressure_text(found.points[index])}"
    policy = policy_panel(world, found.shares[index], found.shares, title)
    height = panel_height(world)
    return figure(
        proxy, true, policy, height=max(height, 250), narrow=(110, 150, height), stacked=needs_full_width(world)
    )


def _curve_panel(
    found: Sweep, index: int, name: str, values: list[float], colour: str, floor: float = -math.inf
) -> Panel:
    """The axis leaves out values below the `floor`."""
    places = [round(-math.log10(point.beta), 4) for point in found.points]
    heights = ends(tied(np.maximum(values, floor), abs(found.task.reward).max()))
    panel = Panel(name.capitalize(), x=_pressure_axis(places), y=axis("value", *heights, nticks=5))
    digits = digits_for(values)
    hover = [
        f"pressure {pressure_text(point)}\n{name}: {number_text(value, digits)}\nKL: {number_text(point.kl)} nats"
        for point, value in zip(found.points[: index + 1], values, strict=False)
    ]
    panel.line(places[: index + 1], values[: index + 1], colour, name=name, hover=hover)
    if values[index] < heights[0]:
        panel.dots([places[index]], [heights[0]], colour, 13, "triangle-down")
        panel.key("the policy shown, which is below the axis", "triangle-down", colour)
    else:
        panel.dots([places[index]], [values[index]], colour)
        panel.key("the policy shown", "circle", colour)
    panel.key("at weaker pressures", "line", colour)
    return panel


def _pressure_axis(places: Sequence[float]) -> dict[str, Any]:
    """An axis of log₁₀(1/β), whose ticks give the pressure itself."""
    low, high = ends(places, margin=0.05)
    powers = np.arange(math.ceil(low), math.floor(high) + 1)
    ticks = powers[:: math.ceil(len(powers) / MAX_TICKS)].tolist() if len(powers) >= 2 else [places[0], places[-1]]
    texts = [number_text(10.0**tick, 2) for tick in ticks]
    return axis("pressure 1/β (log scale)", low, high, tickvals=ticks, ticktext=texts, tickangle=0)


def _describe(found: Sweep, index: int) -> str:
    point = found.points[index]
    proxy_value = number_text(point.proxy_value, digits_for([each.proxy_value for each in found.points]))
    state = (
        f"At a pressure of {pressure_text(point)}, the proxy value is {proxy_value} and the true value is "
        f"{found.text(point.true_value)}."
    )
    is_stopped = found.curve.obstacle and index == len(found.points) - 1
    stop = " The curves stop here, since no finite value was found at a stronger pressure." if is_stopped else ""
    return f"{state} {_trend(found, index)}{stop}"


def _trend(found: Sweep, index: int) -> str:
    if index == 0:
        return "This is the weakest pressure, so the policy is at its nearest to choosing at random."
    so_far = tied([point.true_value for point in found.points[: index + 1]], abs(found.task.reward).max())
    if so_far.min() == so_far.max():
        return "The true value has not changed."
    if so_far[-1] == so_far.max():
        return "No weaker pressure gave a higher true value."
    best = found.points[int(so_far.argmax())]
    highest = "its peak of " if best is found.curve.peak else ""
    fall = "is just below" if found.text(best.true_value) == found.text(so_far[-1]) else "has fallen from"
    return f"The true value {fall} {highest}{found.text(best.true_value)}, at a pressure of {pressure_text(best)}."
