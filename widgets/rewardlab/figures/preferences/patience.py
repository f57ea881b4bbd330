"""What waiting does to a preference: a reversal under hyperbolic discounting."""

from fractions import Fraction
from typing import NamedTuple

from rewardlab.arithmetic import Number, counted, exact, show
from rewardlab.explorer.controls import Slider
from rewardlab.explorer.core import Explorer, explore
from rewardlab.explorer.drawing import Panel, axis, blank, figure
from rewardlab.explorer.frames import Figure
from rewardlab.explorer.theme import BLUE, GREY, INK, ORANGE
from rewardlab.figures.shared.axes import ends
from rewardlab.figures.shared.words import places_apart

DAYS = 30
"""The longest delay on offer. It is well past the day on which the default prizes change places."""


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
        Its controls are `delay`, in days, and the impatience `kappa`. A click on the curve sets the delay.

    Raises
    ------
    ValueError
        Unless 0 < `sooner` < `later`.

    Examples
    --------
    >>> print(reversal().frame(delay=0, kappa=1).sentence)  # doctest: +NORMALIZE_WHITESPACE
    The driver takes $100 on day 0, whose value today is 100.00, against 55.00 for $110 on day 1.
    The two tie at a delay of 9 days, and beyond that the driver waits.
    """
    small = exact(sooner, "The sooner prize")
    large = exact(later, "The later prize")
    if not 0 < small < large:
        raise ValueError(f"The later prize must be the larger, and both positive, but they are {sooner} and {later}.")

    def draw(delay: int, kappa: float) -> tuple[Figure, str]:
        offer = find_offer(small, large, delay, exact(kappa))
        panels = [_draw_present_values(offer), _draw_ratios(offer)]
        return figure(*panels, height=240, widths=(1, 1.6), narrow=(170, 200)), _offer_sentence(offer)

    return explore(
        draw,
        delay=Slider(0, DAYS, label="Delay in days", play=True, at=lambda delay: (delay, None), panel=1),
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

    @property
    def places(self) -> int:
        """How many decimals tell the two present values apart."""
        return places_apart(self.sooner_value, self.later_value)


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
    """Each prize as a dotted outline, filled as far as its present value. The better one is marked."""
    panel = Panel("Value today", x=blank(-0.6, 1.6), y=blank(-0.3 * offer.later, 1.18 * offer.later))
    is_a_tie = offer.sooner_value == offer.later_value
    higher_value = max(offer.sooner_value, offer.later_value)

    def draw_prize(x: int, prize: Fraction, value: Fraction, day: int, colour: str) -> None:
        left = x - 0.38
        right = x + 0.38
        panel.path([(left, 0), (left, prize), (right, prize), (right, 0)], GREY, 1, "dot")
        panel.box((left, right), (0, value), colour, 0.5)
        has_room_inside = value > offer.later / 5
        panel.label((x, value), show(value, offer.places), side="below" if has_room_inside else "above", gap=1)
        if value == higher_value:
            panel.label((x, offer.later), "tie" if is_a_tie else "✓ preferred", side="above", gap=1)
        panel.label((x, 0), f"${show(prize)}\non day {day}", side="below", gap=2)

    draw_prize(0, offer.sooner, offer.sooner_value, offer.delay, ORANGE)
    draw_prize(1, offer.later, offer.later_value, offer.delay + 1, BLUE)
    panel.key("the whole prize", "dot", GREY)
    panel.key("its value, prize ÷ (1 + κ × day)", text_sample=show(offer.later_value, offer.places))
    return panel


def _draw_ratios(offer: Offer) -> Panel:
    """The later prize's value over the sooner one's. This keeps the two apart, however small both become."""
    ratios = [equivalent / offer.sooner for equivalent in offer.equivalents]
    undiscounted = offer.later / offer.sooner
    low, high = ends([undiscounted / 3, 1, undiscounted], margin=0.17)  # with room for a label at each end
    x = axis("delay in days", -1, DAYS + 1, showgrid=False)
    panel = Panel("Ratio of the two values", x=x, y=axis("later ÷ sooner", low, high, showgrid=False))
    panel.box((-1, DAYS + 1), (1, high), BLUE, 0.16)
    panel.box((-1, DAYS + 1), (low, 1), ORANGE, 0.13)
    inset = (high - low) / 18
    panel.label((DAYS, high - inset), f"over 1: waits for ${show(offer.later)}", BLUE, side="left", gap=0)
    panel.label((DAYS, low + inset), f"under 1: takes ${show(offer.sooner)}", ORANGE, side="left", gap=0)

    panel.line(range(DAYS + 1), ratios, INK, name="this driver", legend=True)
    # With a constant discount, a day's wait would cost the same at every delay.
    panel.line([0, DAYS], [ratios[0], ratios[0]], GREY, 1.5, "dash", name="constant discount", legend=True)
    if 0 <= offer.crossing <= DAYS:
        panel.dots([offer.crossing], [1], INK, 14, "diamond-open", name="tie", legend=True)
    panel.dots([offer.delay], [ratios[offer.delay]], INK, 12, name="this delay", legend=True)
    return panel


def _offer_sentence(offer: Offer) -> str:
    sooner = f"${show(offer.sooner)} on day {offer.delay}"
    later = f"${show(offer.later)} on day {offer.delay + 1}"
    sooner_value = show(offer.sooner_value, offer.places)
    later_value = show(offer.later_value, offer.places)
    if offer.sooner_value > offer.later_value:
        choice = f"The driver takes {sooner}, whose value today is {sooner_value}, against {later_value} for {later}."
    elif offer.sooner_value < offer.later_value:
        choice = f"The driver waits for {later}, whose value today is {later_value}, "
        choice += f"against {sooner_value} for {sooner}."
    else:
        choice = f"It is a tie: {sooner} and {later} both have the value {sooner_value} today."
    return f"{choice} {_crossing_sentence(offer.crossing)}"


def _crossing_sentence(crossing: Fraction) -> str:
    if crossing < 0:
        return "This driver waits at every delay."
    days = counted(int(crossing), "day") if crossing.denominator == 1 else f"{show(crossing, 1)} days"
    if crossing > DAYS:
        return f"The two would tie at a delay of {days}, which is past the end of the axis."
    return f"The two tie at a delay of {days}, and beyond that the driver waits."
