"""Axiom 5 as a pair of scales. Each pan holds one of its two lotteries, and the better one is the heavier."""

import math
from collections.abc import Mapping, Sequence
from fractions import Fraction

from rewardlab.arithmetic import exact, show
from rewardlab.explorer.controls import Choice, Slider
from rewardlab.explorer.core import Explorer, explore
from rewardlab.explorer.drawing import Panel, blank, figure
from rewardlab.explorer.frames import Figure
from rewardlab.explorer.theme import BLUE, GOLD, GREEN, GREY, INK, tint
from rewardlab.figures.shared.strips import percent
from rewardlab.preferences.lotteries import Lottery, Transition, spell_history, temporal_lotteries
from rewardlab.preferences.notation import lottery
from rewardlab.preferences.utilities import MarkovUtility, Utility
from rewardlab.worlds.small_taxi import driver

Load = tuple[Fraction, str, str]  # weight, name, colour


def _scales(panel: Panel, gap: Fraction, scale: Fraction) -> list[tuple[float, float]]:
    """Draw scales whose left pan is heavier by `gap`, and return where the two pans are. Any gap at all is visible."""
    angle = math.copysign(0.03 + 0.2 * math.tanh(abs(gap / scale) * 2), gap) if gap else 0
    ends = [(side * math.cos(angle), side * math.sin(angle)) for side in (-1, 1)]
    colour = INK if gap else GREEN
    panel.area([(0, 0), (-0.13, -0.42), (0.13, -0.42)], GREY, 0.45)
    panel.path([(-1, 0), (1, 0)], tint(GREY, 0.5), 1, "dot")
    panel.path(ends, colour, 4)
    for x, y in ends:
        panel.path([(x, y), (x, y + 0.12), (x - 0.42, y + 0.12), (x + 0.42, y + 0.12)], colour, 3)
    return [(x, y + 0.13) for x, y in ends]


def _load(panel: Panel, pan: tuple[float, float], loads: Sequence[Load], scale: Fraction) -> None:
    """Stack the good things on a pan as blocks, and tie the bad things to it as balloons."""
    x, top = pan
    for weight, name, colour in (load for load in loads if load[0] > 0):
        height = float(weight / scale)
        panel.box((x - 0.4, x + 0.4), (top, top + height), colour, 0.4)
        words = f"{name} {show(weight, 1)}"
        panel.words([x], [top + height / 2], [words if height > 0.1 else ""], size=12, hover=[words])
        top += height
    for weight, name, colour in (load for load in loads if load[0] < 0):
        radius = math.sqrt(0.8 * float(-weight / scale) / math.pi) * 0.7
        centre = top + 0.08 + radius
        panel.path([(x, top), (x, centre - radius)], GREY, 1)
        panel.area([(x + radius * math.sin(k / 5), centre + radius * math.cos(k / 5)) for k in range(32)], colour, 0.4)
        words = f"{name} {show(weight, 1)}"
        panel.words([x], [centre], [words], size=12, hover=[words])
        top = centre + radius


def _lines(a: Lottery) -> str:
    return "\n".join(f"{percent(p)}  {spell_history(history) if history else 'nothing'}" for history, p in a.items())


def balance(
    utility: MarkovUtility | None = None, transition: Transition = "wait", a: str = "fare", b: str = "()"
) -> Explorer:
    """Find the discount of `transition` by levelling the scales, and see that its reward never tips them.

    The lotteries `a` and `b` must not be equally good. The default driver's discount is for you to find.
    """
    u = utility or MarkovUtility(driver().reward, {**driver().discount, "wait": 0.7})
    first, second = lottery(a), lottery(b)
    if not u.compare(first.after(transition), second.after(transition)) and not u.compare(first, second):
        raise ValueError(f"'{a}' and '{b}' are equally good, so every guess would level the scales. Choose others.")
    if any(transition in history for history in [*first, *second]):
        raise ValueError(f"Choose lotteries without {transition!r} in them, so that its reward does not change them.")
    gamma, own_reward = u.discount[transition], u.reward[transition]
    scale = abs(u(first)) + abs(u(second))
    rewards = sorted({own_reward + k * scale / 10 for k in range(-4, 7)})

    def draw(guess: float, reward: Fraction) -> tuple[Figure, str]:
        changed = MarkovUtility({**u.reward, transition: reward}, u.discount)
        left, right = temporal_lotteries(transition, first, second, exact(guess))
        gap, w = changed(left) - changed(right), 1 / (1 + exact(guess))

        panel = Panel(x=blank(-1.5, 1.5), y=blank(-0.66, 1.3))
        sides = [(left, first, second), (right, second, first)]
        for pan, x, (whole, late, prompt) in zip(_scales(panel, gap, scale), (-0.9, 0.9), sides, strict=True):
            loads = [(w * gamma * u(late), f"late {late}", BLUE), ((1 - w) * u(prompt), f"prompt {prompt}", BLUE)]
            _load(panel, pan, [*loads, (w * reward, str(transition), GOLD)], scale)
            panel.label((x, -0.3), _lines(whole), side="below", gap=0)

        if gap == 0:
            finding = (
                f"the scales are level, with {show(changed(left), 2)} on each side: γ({transition}) = {show(gamma)}"
            )
        else:
            side, miss = "left" if gap > 0 else "right", "low" if exact(guess) < gamma else "high"
            finding = f"the {side} lottery is better by {show(abs(gap), 2)}: your guess is too {miss}"
        sentence = f"At g = {show(guess)} {finding}. The reward adds {show(w * reward, 2)} to both pans."
        return figure(panel, height=300, narrow=[290]), sentence

    return explore(
        draw,
        guess=Slider(sorted({Fraction(k, 20) for k in range(21)} | {gamma}), value=0.2, label="Your guess g"),
        reward=Slider(rewards, value=own_reward, label=f"Reward for {transition}"),
    )


def three_balances(
    utilities: Mapping[str, Utility] | None = None,
    transition: Transition = "wait",
    lotteries: Sequence[str] = ("fare", "wait fare", "wait wait fare"),
) -> Explorer:
    """One guess at the discount of `transition`, tried on each of `lotteries` against the empty history."""
    named = utilities or {"steady": MarkovUtility({"wait": 0, "fare": 10}, Fraction(2, 3))}
    nothing = lottery("()")

    def draw(guess: Fraction, u: Utility) -> tuple[Figure, str]:
        panels, findings = [], []
        for text in lotteries:
            left, right = temporal_lotteries(transition, lottery(text), nothing, guess)
            gap = u(left) - u(right) if u.compare(left, right) else Fraction(0)
            stake = u(text) - u(nothing)
            if not u.compare(text, nothing):
                raise ValueError(f"'{text}' is as good as the empty history, so there is nothing to weigh.")
            panel = Panel(f"A = {text}", x=blank(-1.6, 1.6), y=blank(-0.8, 0.85))
            for (x, y), side in zip(_scales(panel, gap, abs(stake) / 2), (left, right), strict=True):
                panel.box((x - 0.36, x + 0.36), (y, y + 0.36), BLUE, 0.4)
                panel.words([x], [y + 0.18], [show(u(side), 2)], size=12, hover=[f"{side}: {show(u(side), 2)}"])
            findings.append("right" if gap == 0 else "too low" if gap / stake > 0 else "too high")
            panel.label((0, -0.62), "level" if gap == 0 else f"g is {findings[-1]}")
            panels.append(panel)
        listed = ", ".join(f"{finding} for “{text}”" for finding, text in zip(findings, lotteries, strict=True))
        sentence = f"g = {show(guess)} levels {findings.count('right')} of the {len(panels)} scales. It is {listed}."
        return figure(*panels, height=150, narrow=[105] * len(panels)), sentence

    guess = Slider(0, 1, step=Fraction(1, 12), value=0.25, label="Your guess g", text=str)
    return explore(draw, u=Choice(named, label="Driver"), guess=guess)
