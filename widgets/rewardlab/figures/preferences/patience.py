"""What waiting does to a preference: a reversal under hyperbolic discounting, and the effect of one prefix."""

from fractions import Fraction
from typing import NamedTuple

from rewardlab.arithmetic import Number, exact, show
from rewardlab.explorer.controls import Slider
from rewardlab.explorer.core import Explorer, explore
from rewardlab.explorer.drawing import Panel, axis, blank, figure
from rewardlab.explorer.frames import Figure
from rewardlab.explorer.theme import BLUE, GREEN, GREY, INK, ORANGE, tint
from rewardlab.figures.shared.axes import apart, ends

DAYS = 30
"""The longest delay on offer. It is well past the day on which the default prizes change places."""

UTILITIES = {"A": 6, "B": 2, "C": -3}
"""The three lotteries of `prefix_map`, before any transition is put in front of them."""

AXIOM_MEANINGS = {5: "gaps neither grow nor flip", 6: "the order is kept", 7: "the gaps are kept"}


def reversal(sooner: Number = 100, later: Number = 110) -> Explorer:
    """Choose between a prize after some delay and a larger one a day after that, with hyperbolic discounting.

    A prize x after d days has the present value x / (1 + κd). So someone may take the sooner prize when it is near, and
    wait for the later one when both are far off. They change their mind at d = sooner / (later − sooner) − 1/κ.

    Parameters
    ----------
    sooner : number, default 100
        The prize that comes first.
    later : number, default 110
        The prize that comes a day later.

    Returns
    -------
    Explorer
        Its controls are `delay`, in days, and the impatience `kappa`.

    Raises
    ------
    ValueError
        Unless 0 < `sooner` < `later`.

    Examples
    --------
    >>> print(reversal().frame(delay=0, kappa=1).sentence)  # doctest: +NORMALIZE_WHITESPACE
    With κ = 1 and a delay of 0, the driver takes $100 sooner: 100.00 against 55.00.
    The curves cross at a delay of 9 days.
    """
    small = exact(sooner, "The sooner prize")
    large = exact(later, "The later prize")
    if not 0 < small < large:
        raise ValueError(f"The later prize must be the larger, and both positive, but they are {sooner} and {later}.")

    def draw(delay: int, kappa: float) -> tuple[Figure, str]:
        offer = find_offer(small, large, delay, exact(kappa))
        panels = [_draw_present_values(offer), _draw_curves(offer)]
        return figure(*panels, height=220, widths=(1, 1.6), narrow=(170, 190)), _offer_sentence(offer)

    return explore(
        draw,
        delay=Slider(0, DAYS, label="Delay in days"),
        kappa=Slider([0.05, 0.1, 0.125, 0.2, 0.25, 0.5, 1, 2], value=1, label="Impatience κ"),
    )


class Offer(NamedTuple):
    """Two prizes a day apart, as someone with hyperbolic discounting values them.

    Attributes
    ----------
    sooner, later : Fraction
        The prizes.
    delay : int
        The days until the sooner prize.
    kappa : Fraction
        The impatience.
    sooner_value, later_value : Fraction
        The prizes' present values.
    equivalents : list of Fraction
        For each delay from 0 to `DAYS`, the sooner prize that would be exactly as good as the later one.
    crossing : Fraction
        The delay at which the two prizes are equally good. If it is negative, the later prize is always better.
    """

    sooner: Fraction
    later: Fraction
    delay: int
    kappa: Fraction
    sooner_value: Fraction
    later_value: Fraction
    equivalents: list[Fraction]
    crossing: Fraction


def find_offer(sooner: Fraction, later: Fraction, delay: int, kappa: Fraction) -> Offer:
    """Value `sooner` after `delay` days, and `later` a day after that."""
    divisors = [1 + kappa * day for day in range(DAYS + 2)]
    return Offer(
        sooner,
        later,
        delay,
        kappa,
        sooner_value=sooner / divisors[delay],
        later_value=later / divisors[delay + 1],
        equivalents=[later * divisors[day] / divisors[day + 1] for day in range(DAYS + 1)],
        crossing=sooner / (later - sooner) - 1 / kappa,
    )


def _draw_present_values(offer: Offer) -> Panel:
    """Each prize as a dotted outline, filled as far as its present value. The better one gets a tick."""
    panel = Panel("Worth today", x=blank(-0.6, 1.6), y=blank(-0.25 * offer.later, 1.15 * offer.later))
    lower_value = min(offer.sooner_value, offer.later_value)

    def draw_prize(x: int, prize: Fraction, value: Fraction, day: int, colour: str) -> None:
        left = x - 0.3
        right = x + 0.3
        panel.path([(left, 0), (left, prize), (right, prize), (right, 0)], GREY, 1, "dot")
        panel.box((left, right), (0, value), colour, 0.75)
        tick = " ✓" if value > lower_value else ""
        panel.label((x, value), show(value, 2) + tick, side="above", gap=1)
        panel.label((x, 0), f"${show(prize)}\non day {day}", side="below", gap=2)

    draw_prize(0, offer.sooner, offer.sooner_value, offer.delay, ORANGE)
    draw_prize(1, offer.later, offer.later_value, offer.delay + 1, BLUE)
    return panel


def _draw_curves(offer: Offer) -> Panel:
    """Each prize in money of the earlier day, which keeps the two apart however long the delay."""
    y_ends = ends([offer.later / 3, offer.later])
    panel = Panel("Worth on the earlier day", x=axis("delay in days", 0, DAYS), y=axis("dollars", *y_ends))
    panel.line([0, DAYS], [offer.sooner, offer.sooner], ORANGE, name=f"${show(offer.sooner)} then", legend=True)
    panel.line(range(DAYS + 1), offer.equivalents, BLUE, name=f"${show(offer.later)} a day later", legend=True)
    # With a constant discount, a day's wait would cost the same at every delay.
    constant = offer.equivalents[0]
    panel.line([0, DAYS], [constant, constant], tint(BLUE, 0.7), 1.5, "dash", name="the same, constant γ", legend=True)
    panel.dots([offer.delay, offer.delay], [offer.sooner, offer.equivalents[offer.delay]], [ORANGE, BLUE], 13)
    return panel


def _offer_sentence(offer: Offer) -> str:
    if offer.sooner_value > offer.later_value:
        choice = f"takes ${show(offer.sooner)} sooner"
    elif offer.sooner_value < offer.later_value:
        choice = f"waits for ${show(offer.later)}"
    else:
        choice = "is torn"
    crossing = f"cross at a delay of {show(offer.crossing)} days" if offer.crossing > 0 else "never cross"
    return (
        f"With κ = {show(offer.kappa)} and a delay of {offer.delay}, the driver {choice}: "
        f"{show(offer.sooner_value, 2)} against {show(offer.later_value, 2)}. The curves {crossing}."
    )


def prefix_map(reward: Number = -1) -> Explorer:
    """Put one transition in front of three lotteries, and see which of Axioms 5, 6 and 7 its slope allows.

    The transition t maps each utility to u(t·A) = r(t) + γ(t) u(A). Axiom 5 needs 0 ≤ γ(t) ≤ 1, Axiom 6 needs γ(t) > 0,
    and Axiom 7 needs γ(t) = 1.

    Parameters
    ----------
    reward : number, default −1
        The reward r(t).

    Returns
    -------
    Explorer
        Its control is the slope `gamma`, from −0.5 to 1.5.

    Examples
    --------
    >>> prefix_map().frame(gamma=0).sentence
    'With slope 0, the gap of 4 between A and B becomes 0. Axiom 5 holds, Axiom 6 fails, Axiom 7 fails.'
    """
    exact_reward = exact(reward, "The reward")
    slopes = Slider(-0.5, 1.5, step=0.1, value=0.6, label="Slope γ(t)")
    lowest = find_prefixed(exact_reward, exact(slopes.values[0]))
    highest = find_prefixed(exact_reward, exact(slopes.values[-1]))
    y_ends = ends([*UTILITIES.values(), *lowest.utilities, *highest.utilities])

    def draw(gamma: float) -> tuple[Figure, str]:
        prefixed = find_prefixed(exact_reward, exact(gamma))
        panels = [_draw_utilities(prefixed, *y_ends), _draw_axioms(prefixed)]
        return figure(*panels, height=230, widths=(1.3, 1), narrow=(200, 140)), _prefixed_sentence(prefixed)

    return explore(draw, gamma=slopes)


class Prefixed(NamedTuple):
    """The lotteries of `UTILITIES`, with a transition t in front.

    Attributes
    ----------
    slope : Fraction
        γ(t).
    utilities : list of Fraction
        u(t·A), u(t·B) and u(t·C).
    gap_before, gap_after : Fraction
        u(A) − u(B), and u(t·A) − u(t·B).
    holds : dict from int to bool
        Whether each of Axioms 5, 6 and 7 holds.
    """

    slope: Fraction
    utilities: list[Fraction]
    gap_before: Fraction
    gap_after: Fraction
    holds: dict[int, bool]


def find_prefixed(reward: Fraction, slope: Fraction) -> Prefixed:
    """What a transition with this `reward` and `slope` does to the three lotteries."""
    after = {name: reward + slope * utility for name, utility in UTILITIES.items()}
    gap_before = Fraction(UTILITIES["A"] - UTILITIES["B"])
    gap_after = after["A"] - after["B"]
    holds = {5: 0 <= gap_after <= gap_before, 6: gap_after > 0, 7: gap_after == gap_before}
    return Prefixed(slope, list(after.values()), gap_before, gap_after, holds)


def _draw_utilities(prefixed: Prefixed, low: float, high: float) -> Panel:
    """A line for each lottery, from its own utility on the left to its utility after t on the right."""
    panel = Panel(x=blank(-0.35, 1.45), y=axis("utility", low, high))
    label_heights = apart(prefixed.utilities, (high - low) / 13)
    colours = (BLUE, GREEN, ORANGE)
    for index, (name, before) in enumerate(UTILITIES.items()):
        after = prefixed.utilities[index]
        hover = [f"u({name}) = {before}", f"u(t·{name}) = {show(after)}"]
        panel.line([0, 1], [before, after], colours[index])
        panel.dots([0, 1], [before, after], colours[index], hover=hover)
        panel.label((0, before), name, side="left", gap=10)
        panel.label((1, label_heights[index]), f"t·{name}", side="right", gap=10)
    return panel


def _draw_axioms(prefixed: Prefixed) -> Panel:
    panel = Panel(x=blank(0, 1), y=blank(-2.6, 0.6))
    for row, (axiom, holds) in enumerate(prefixed.holds.items()):
        panel.label((0.1, -row), "✓" if holds else "✗", GREEN if holds else ORANGE, size=24)
        panel.label((0.18, -row), f"Axiom {axiom}\n{AXIOM_MEANINGS[axiom]}", INK if holds else GREY, side="right")
    return panel


def _prefixed_sentence(prefixed: Prefixed) -> str:
    verdicts = [f"Axiom {axiom} {'holds' if holds else 'fails'}" for axiom, holds in prefixed.holds.items()]
    return (
        f"With slope {show(prefixed.slope)}, the gap of {show(prefixed.gap_before)} between A and B "
        f"becomes {show(prefixed.gap_after)}. {', '.join(verdicts)}."
    )
