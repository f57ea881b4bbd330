"""u(t·h) against u(h), one dot a history. A utility is Markov when, for each t, the dots lie on a line."""

from collections.abc import Mapping, Sequence
from fractions import Fraction
from itertools import product
from typing import NamedTuple

from rewardlab.arithmetic import exact, show
from rewardlab.explorer.controls import Choice, Slider
from rewardlab.explorer.core import Explorer, explore
from rewardlab.explorer.drawing import Panel, axis, figure
from rewardlab.explorer.frames import Figure
from rewardlab.explorer.theme import BLUE, GREEN, INK, ORANGE, tint
from rewardlab.figures.shared.axes import ends
from rewardlab.preferences.lotteries import History, Transition, spell_history, sure
from rewardlab.preferences.utilities import Utility
from rewardlab.rounding import Measured
from rewardlab.worlds.small_taxi import driver, twice_shy

MAX_LENGTH = 3
"""The longest history that gets a dot. It is long enough for a transition to come twice with another between."""

MAX_DOTS = 400
"""Histories of some length are left out if there are more than this many, since their dots would hide each other."""


def markov_line(
    utilities: Mapping[str, Utility] | Utility | None = None,
    transition: Transition = "dent",
    transitions: Sequence[Transition] = ("drive", "dent", "fare"),
) -> Explorer:
    """Fit a reward and a discount for one transition, as the intercept and the slope of a line.

    Each history h is a dot at (u(h), u(t·h)), where the empty history has utility 0. For a Markov utility, every dot is
    on the line u(t·h) = r(t) + γ(t) u(h).

    Parameters
    ----------
    utilities : Utility, or mapping from str to Utility, optional
        One utility, or several by name. By default, the usual driver, and one who fears a second dent.
    transition : hashable, default "dent"
        The transition t.
    transitions : sequence, optional
        What the histories are made of. They have up to three steps, or fewer if there are many transitions.

    Returns
    -------
    Explorer
        Its controls are `reward` and `gamma`, and `name` if there are several utilities.

    Examples
    --------
    >>> print(markov_line().frame(reward=-6, gamma=0.9).sentence)  # doctest: +NORMALIZE_WHITESPACE
    The line with r = −6 and γ = 0.9 passes through 40 of the 40 histories,
    and so these are the reward and discount of dent.
    """
    utilities = utilities or {"the usual driver": driver(), "a twice-shy driver": twice_shy()}
    named = utilities if isinstance(utilities, Mapping) else {"": utilities}
    histories = short_histories(transitions)
    dots_of = {name: find_dots(u, transition, histories) for name, u in named.items()}

    every_dot: list[Dot] = []
    for dots in dots_of.values():
        every_dot += dots
    x_ends = ends(dot.before.value for dot in every_dot)
    y_ends = ends(dot.after.value for dot in every_dot)

    def draw(name: str, reward: Fraction, gamma: Fraction) -> tuple[Figure, str]:
        fit = find_fit(dots_of[name], reward, gamma)
        return _draw(fit, transition, x_ends, y_ends), _sentence(fit, transition)

    dot_sets = list(dots_of.values())
    return explore(
        draw,
        reward=Slider(_intercepts_to_offer(dot_sets), value=0, label="Intercept r"),
        gamma=Slider(_slopes_to_offer(dot_sets), value=0.5, label="Slope γ"),
        name=Choice(list(named), label="Driver"),
    )


class Dot(NamedTuple):
    """A history h, with its utility `before` and `after` the transition t is put in front: u(h) and u(t·h)."""

    history: History
    before: Measured
    after: Measured


class Fit(NamedTuple):
    """How well the line r + γ u(h) fits some dots.

    Attributes
    ----------
    reward, discount : Fraction
        The line's intercept r and slope γ.
    dots : sequence of Dot
    residuals : list of Fraction
        How far each dot is above the line. It is 0 if rounding could account for the distance.
    """

    reward: Fraction
    discount: Fraction
    dots: Sequence[Dot]
    residuals: list[Fraction]

    @property
    def hits(self) -> int:
        """How many dots are on the line."""
        return sum(residual == 0 for residual in self.residuals)

    @property
    def largest_miss(self) -> Fraction:
        """The greatest distance of a dot above or below the line."""
        return max(abs(residual) for residual in self.residuals)


def short_histories(transitions: Sequence[Transition]) -> list[History]:
    """The histories that get a dot, shortest first. So the first is the empty history."""
    histories: list[History] = []
    for length in range(MAX_LENGTH + 1):
        if len(transitions) ** length <= MAX_DOTS:
            histories.extend(product(transitions, repeat=length))
    return histories


def find_dots(u: Utility, transition: Transition, histories: Sequence[History]) -> list[Dot]:
    """The dot of each history. Utilities are measured from that of the empty history."""
    empty = sure()
    dots = []
    for history in histories:
        before = u.gap(sure(*history), empty)
        after = u.gap(sure(transition, *history), empty)
        dots.append(Dot(history, before, after))
    return dots


def find_fit(dots: Sequence[Dot], reward: Fraction, discount: Fraction) -> Fit:
    """Hold the line with intercept `reward` and slope `discount` against the dots."""
    residuals = []
    for dot in dots:
        predicted = Measured(reward + discount * dot.before.value, dot.before.error)
        residual = dot.after.minus(predicted)
        residuals.append(Fraction(0) if residual.sign == 0 else residual.value)
    return Fit(reward, discount, dots, residuals)


def _intercept(dots: Sequence[Dot]) -> Fraction:
    """The only intercept that could fit. It is u(t), which is the height of the empty history's dot."""
    return dots[0].after.value


def _intercepts_to_offer(dot_sets: Sequence[Sequence[Dot]]) -> list[Fraction]:
    """Evenly spaced rewards, and also the right one for each utility."""
    true_rewards = {_intercept(dots) for dots in dot_sets}
    largest = max(abs(reward) for reward in true_rewards)
    step = largest / 6 if largest else Fraction(1)
    return sorted({steps * step for steps in range(-10, 7)} | true_rewards)


def _slopes_to_offer(dot_sets: Sequence[Sequence[Dot]]) -> list[Fraction]:
    """The tenths from 0 to 1, and also the right slope for each utility that is Markov."""
    slopes = {Fraction(tenths, 10) for tenths in range(11)}
    for dots in dot_sets:
        farthest = max(dots, key=lambda dot: abs(dot.before.value))  # rounding affects its slope least
        if farthest.before.sign == 0:
            continue
        slope = (farthest.after.value - _intercept(dots)) / farthest.before.value
        if farthest.after.error:
            slope = exact(float(slope))  # the short number that it stands for
        if 0 <= slope <= 1:
            slopes.add(slope)
    return sorted(slopes)


def _draw(fit: Fit, transition: Transition, x_ends: tuple[float, float], y_ends: tuple[float, float]) -> Figure:
    panel = Panel(x=axis("u(h)", *x_ends, zeroline=True), y=axis(f"u({transition} · h)", *y_ends, zeroline=True))
    _draw_residuals(panel, fit)
    panel.line(x_ends, [fit.reward + fit.discount * exact(x) for x in x_ends], INK, 2)

    points = []
    hover = []
    for history, before, after in fit.dots:
        points.append((before.value, after.value))
        hover.append(f"h = {spell_history(history)}: {show(before.value, 2)} becomes {show(after.value, 2)}")
    colours = [GREEN if residual == 0 else BLUE for residual in fit.residuals]
    symbols = ["diamond" if residual == 0 else "circle" for residual in fit.residuals]
    panel.points(points, colours, 11, symbols, hover=hover)

    top_left = (x_ends[0], y_ends[1])
    panel.label(top_left, f"the line: {show(fit.reward)} + {show(fit.discount)} u(h)", side="below right")
    return figure(panel, height=260)


def _draw_residuals(panel: Panel, fit: Fit) -> None:
    """Draw a vertical stroke to the line from each dot that is off it."""
    x: list[Fraction] = []
    y: list[Fraction | None] = []
    for dot, residual in zip(fit.dots, fit.residuals, strict=True):
        if residual != 0:
            x += [dot.before.value, dot.before.value, dot.before.value]
            y += [dot.after.value, dot.after.value - residual, None]  # None ends the stroke
    panel.line(x, y, tint(ORANGE, 0.5), 1)


def _sentence(fit: Fit, transition: Transition) -> str:
    if fit.hits == len(fit.dots):
        conclusion = f"so these are the reward and discount of {transition}"
    else:
        conclusion = f"misses by as much as {show(fit.largest_miss, 2)}"
    return (
        f"The line with r = {show(fit.reward)} and γ = {show(fit.discount)} passes through {fit.hits} of the "
        f"{len(fit.dots)} histories, and {conclusion}."
    )
