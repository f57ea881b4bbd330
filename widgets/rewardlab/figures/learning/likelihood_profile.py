"""How sure is a fitted discount? Its profile likelihood beside Wald's parabola, and what each γ predicts."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace
from fractions import Fraction
from functools import cache
from typing import Any

import numpy as np

from rewardlab.arithmetic import Number, listed, show
from rewardlab.explorer.controls import Choice, Slider
from rewardlab.explorer.core import Explorer, explore
from rewardlab.explorer.drawing import Panel, axis, blank, figure
from rewardlab.explorer.frames import Figure
from rewardlab.explorer.theme import BLUE, FAINT, GREEN, GREY, INK, ORANGE
from rewardlab.figures.learning.discount_profile import THRESHOLD, DiscountProfile
from rewardlab.figures.shared.words import chance_in_words, short, shortened
from rewardlab.preferences.fitting.checks import Misfit
from rewardlab.preferences.fitting.estimates import EQUALLY_LIKELY
from rewardlab.preferences.fitting.intervals import Interval
from rewardlab.preferences.fitting.rewards import Features
from rewardlab.preferences.tally_reading import read_tally
from rewardlab.progress import counting, shows_progress

EXAMPLE = [("fare", "()", 1, 36), ("fare", "()", -1, 4), ("wait fare", "wait", 1, 30), ("wait fare", "wait", -1, 10)]
MULTIPLES = {"as given": 1, "4 times as many": 4, "10 times as many": 10}

MOST_STEPS = 40
"""The slider takes at most this many steps."""

POINTS_INSIDE = 16
"""The curve has this many more points across the profile interval, with one at each end. Each costs a fit."""

NARROW = 0.15
"""If the profile interval is narrower than this, the axis zooms in on it."""

NARROWEST = 1e-7
"""The axis zooms in no further than for an interval of this width, since longer ticks would not fit."""

OVERHANG = 0.3
"""To show Wald's interval, the axis goes past the slider's ends by at most this share of its length."""

FLOOR = -6
"""The lowest height that the profile's panel shows."""

SHOWN_QUESTIONS = 4

LETTERS = 38
"""The longest line of a question that fits on a phone."""


@shows_progress("Profiling the discount")
def likelihood_profile(
    comparisons: Any = None, *, reward: Mapping[Any, Number] | None = None, features: Features | None = None
) -> Explorer:
    """Show how well each constant discount explains some noisy answers, once the rewards have been refitted.

    The profile log-likelihood is ℓ(γ) = max over r of ℓ(r, γ). The 95% profile interval holds the γ whose profile is
    within 1.92 of the top. Wald's interval, the estimate ± 1.96 standard errors, does the same with a parabola in
    place of the profile. A second panel compares the predicted and observed shares of the four questions that fit
    worst at the slider's γ. The axis zooms in if the interval is narrow.

    Parameters
    ----------
    comparisons : str, Path, pandas.DataFrame, or iterable of rows, optional
        As for `rl.fit`. By default, `fare` is chosen over `()` 36 times in 40, `wait fare` over `wait` 30 times in 40,
        and waiting is known to have the reward 0.
    reward : mapping from transition to number, optional
        As for `rl.fit`: rewards that are known up to one common scale.
    features : mapping or function from transition to features, optional
        As for `rl.fit`.

    Returns
    -------
    Explorer
        With the control `gamma`. The default answers also have `times`, which multiplies every count by 1, 4 or 10.

    Raises
    ------
    ValueError
        If `rl.fit` would refuse the arguments.

    Examples
    --------
    >>> print(likelihood_profile().frame(gamma=1).sentence)  # doctest: +NORMALIZE_WHITESPACE
    At γ = 1, the log-likelihood is 1.60 below the top, so this γ is inside the profile interval. The best fit is at
    γ = 0.50. The 95% profile interval is [0.18, 1.00], and Wald's is [0.10, 0.90].
    """
    tally = read_tally(EXAMPLE if comparisons is None else comparisons)
    multiples = MULTIPLES if comparisons is None else {"as given": 1}
    if comparisons is None and reward is None and features is None:
        reward = {"wait": 0}
    profiles = {
        times: DiscountProfile(replace(tally, count=times * tally.count), reward, features)
        for times in multiples.values()
    }
    first = profiles[1]
    gammas, places = slider_values(first.interval)
    opening = round(first.gamma, places + 1) if first.is_identified else 0.5
    gammas = sorted({*gammas, opening})
    span = _axis_ends(gammas, first.wald)

    @cache
    def curve(times: int) -> dict[float, float]:
        return find_curve(profiles[times], gammas)

    def draw(gamma: float, times: int) -> tuple[Figure, str]:
        profile = profiles[times]
        refitted = profile.refit(gamma)
        fall = profile.fall(refitted)
        heights = _profile_panel(profile, curve(times), span, places)
        _mark_discounts(heights, profile, gamma, fall, places)
        misfits = profile.worst(refitted, SHOWN_QUESTIONS)
        shares = _shares_panel(misfits, profile.questions, gamma)
        picture = figure(heights, shares, widths=(6, 5), narrow=(230, 72 * len(misfits)))
        return picture, f"{_describe_the_slider(profile, gamma, fall)} {_describe(profile, curve(times), places)}"

    slider = Slider(gammas, value=opening, label="Discount γ", at=lambda gamma: (gamma, None))
    return explore(draw, gamma=slider, times=Choice(multiples, label="Answers"))


def slider_values(interval: Interval) -> tuple[list[float], int]:
    """Round discounts that cover the interval with room to spare, and how many decimals tell its ends apart.

    >>> gammas, places = slider_values((0.9861, 0.9879))
    >>> gammas[0], gammas[1], gammas[-1], places
    (0.9842, 0.9844, 0.9898, 4)
    """
    width = max(interval[1] - interval[0], NARROWEST)
    low, high = (max(interval[0] - width, 0), min(interval[1] + width, 1)) if width < NARROW else (0, 1)
    unit = Fraction(10) ** math.floor(math.log10((high - low) / MOST_STEPS))
    steps = [unit * Fraction(quarters, 4) for quarters in (4, 8, 10, 20, 40)]
    step = next(step for step in steps if high - low <= MOST_STEPS * step)
    multiples = range(math.floor(Fraction(low) / step), math.ceil(Fraction(high) / step) + 1)
    return [float(multiple * step) for multiple in multiples], max(2, 1 - math.floor(math.log10(width)))


def find_curve(profile: DiscountProfile, gammas: Sequence[float]) -> dict[float, float]:
    """The fall from the top at each of the slider's values, at the peaks, and at more points inside the interval."""
    inside = np.linspace(*profile.interval, POINTS_INSIDE).tolist()
    points = sorted({*gammas, *inside, *profile.peaks})
    return {gamma: profile.fall(profile.refit(gamma)) for gamma in counting(points, "fits")}


def _axis_ends(gammas: Sequence[float], wald: Interval | None) -> Interval:
    length = gammas[-1] - gammas[0]
    wald_low, wald_high = wald or (gammas[0], gammas[-1])
    low = np.clip(wald_low, gammas[0] - OVERHANG * length, gammas[0])
    high = np.clip(wald_high, gammas[-1], gammas[-1] + OVERHANG * length)
    return float(low - 0.04 * length), float(high + 0.04 * length)


def _profile_panel(profile: DiscountProfile, curve: dict[float, float], span: Interval, places: int) -> Panel:
    ceiling = 1.6
    x = axis("discount γ", *span, nticks=6 if places <= 3 else 4, tickangle=0, tickformat=".10~f")
    y = axis("log-likelihood − maximum", FLOOR, ceiling, tickvals=list(range(FLOOR, 1, 2)))
    panel = Panel("The profile likelihood", x=x, y=y)
    for impossible in [(span[0], 0), (1, span[1])]:
        if impossible[0] < impossible[1]:
            panel.box(impossible, (FLOOR, ceiling), GREY, 0.15)
            panel.key("γ outside [0, 1]", "area", FAINT)

    hover = [f"γ = {short(gamma, places + 1)}: {_below(fall)}" for gamma, fall in curve.items()]
    heights = [-round(fall, 4) for fall in curve.values()]
    panel.line(curve, heights, BLUE, name="profile, with the rewards refitted", hover=hover, legend=True)
    _draw_interval(panel, profile.interval, 0.6, BLUE, "95% profile interval", places)
    if profile.wald and profile.standard_error:
        errors = np.linspace(-1, 1, 41) * math.sqrt(-2 * FLOOR)
        panel.line(profile.gamma + errors * profile.standard_error, -(errors**2) / 2, ORANGE, 2, "dash")
        panel.key("Wald's parabola", "dash", ORANGE)
        _draw_interval(panel, profile.wald, 1.15, ORANGE, "Wald's 95% interval", places)
    panel.line(span, [-THRESHOLD] * 2, INK, 1.2, "dot")
    panel.key(f"{THRESHOLD:.2f} below the top", "dot", INK)
    return panel


def _draw_interval(panel: Panel, interval: Interval, height: float, colour: str, name: str, places: int) -> None:
    """A bar above the curves, with a thin line from each end down to the threshold."""
    for end in interval:
        panel.line([end, end], [height, -THRESHOLD], colour, 0.8)
    panel.line(interval, [height] * 2, colour, 7, name=name, hover=[f"{name}: {_interval_text(interval, places)}"] * 2)
    panel.key(name, "band", colour)


def _mark_discounts(panel: Panel, profile: DiscountProfile, gamma: float, fall: float, places: int) -> None:
    """The slider's γ, and the peaks on top of it, since they are smaller."""
    is_shown = -fall >= FLOOR
    symbol = "diamond" if is_shown else "triangle-down"
    name = "the slider's γ" if is_shown else "the slider's γ, below this scale"
    hover = [f"γ = {show(gamma)}: {_below(fall)}"]
    panel.dots([gamma], [max(-fall, FLOOR)], GREEN, 17, symbol, name=name, hover=hover, legend=True)
    if profile.peaks:
        hover = [f"best fit: γ = {show(peak, places)}" for peak in profile.peaks]
        panel.dots(profile.peaks, [0] * len(hover), BLUE, 9, name="best fit", hover=hover, legend=True)


def _shares_panel(misfits: Sequence[Misfit], questions: int, gamma: float) -> Panel:
    title = "The questions" if len(misfits) == questions else f"The {len(misfits)} worst of {questions:,} questions"
    x = axis("share of the answers", -0.05, 1.05, tickvals=[0, 0.5, 1], tickformat=".0%", showgrid=False)
    panel = Panel(title, x=x, y=blank(len(misfits) - 0.75, -0.75))
    rows = range(len(misfits))
    observed = [misfit.chosen / misfit.answers for misfit in misfits]
    predicted = [misfit.predicted for misfit in misfits]
    hover = []
    for row, misfit in enumerate(misfits):
        option = str(misfit.option)
        others = "” and “".join(map(str, misfit.others))
        count = f"{short(misfit.chosen, 1)} of {short(misfit.answers, 1)}"
        hover.append(f"“{option}”\nover “{others}”\nobserved {count}, predicted {chance_in_words(misfit.predicted)}")
        panel.line([0, 1], [row, row], FAINT, 2)
        panel.label(
            (0, row), _question_text(option, others, count), INK, "above right", 12, gap=10, align="left", xshift=0
        )
    panel.dots(predicted, rows, GREEN, 17, "diamond", name=f"predicted at γ = {show(gamma)}", hover=hover, legend=True)
    panel.dots(observed, rows, INK, 9, name="observed", hover=hover, legend=True)
    return panel


def _question_text(option: str, others: str, count: str) -> str:
    in_one_line = f"“{option}” over “{others}”: {count}"
    if len(in_one_line) <= LETTERS:
        return in_one_line
    return f"“{shortened(option, LETTERS - 2)}”\nover “{shortened(others, LETTERS - 9 - len(count))}”: {count}"


def _interval_text(interval: Interval, places: int) -> str:
    return f"[{show(float(interval[0]), places)}, {show(float(interval[1]), places)}]"


def _below(fall: float) -> str:
    if fall < EQUALLY_LIKELY:
        return "at the top"
    return "less than 0.01 below the top" if fall < 0.01 else f"{fall:,.2f} below the top"


def _describe_the_slider(profile: DiscountProfile, gamma: float, fall: float) -> str:
    height = f"At γ = {show(gamma)}, the log-likelihood is {_below(fall)}"
    is_inside = profile.interval[0] <= gamma <= profile.interval[1]
    if is_inside != (fall <= THRESHOLD):  # as in the dip between two peaks
        return f"{height}, which is {'past' if is_inside else 'within'} the threshold of {THRESHOLD:.2f}."
    return f"{height}, so this γ is {'inside' if is_inside else 'outside'} the profile interval."


def _describe(profile: DiscountProfile, curve: dict[float, float], places: int) -> str:
    if not profile.is_identified:
        return (
            "The answers do not identify γ: other values explain them equally well, once the rewards are refitted. "
            "So the profile interval is all of [0, 1], and Wald's does not exist."
        )
    interval = f"The 95% profile interval is {_interval_text(profile.interval, places)}"
    if not profile.is_finite:
        return (
            f"No finite estimate exists, since some rewards can grow for ever. {interval}, and Wald's does not exist."
        )

    peaks = listed(show(peak, places) for peak in profile.peaks)
    best = f"The best fit is at γ = {peaks}." if len(profile.peaks) == 1 else f"The peaks at γ = {peaks} tie."
    low, high = profile.interval
    if any(fall > THRESHOLD for gamma, fall in curve.items() if low < gamma < high):
        interval += ", with a dip inside it that falls past the threshold"
    if profile.wald is None:
        return f"{best} {interval}, and Wald's does not exist."
    crossed = [str(bound) for bound in (0, 1) if profile.wald[0] < bound < profile.wald[1]]
    crossing = f", which crosses {listed(crossed)}" if crossed else ""
    return f"{best} {interval}, and Wald's is {_interval_text(profile.wald, places)}{crossing}."
