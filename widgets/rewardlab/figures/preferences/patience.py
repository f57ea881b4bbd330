"""What waiting does to a preference: a reversal under hyperbolic discounting, and the effect of one prefix."""

from fractions import Fraction

from rewardlab.arithmetic import Number, exact, show
from rewardlab.explorer.controls import Slider
from rewardlab.explorer.core import Explorer, explore
from rewardlab.explorer.drawing import Panel, axis, blank, figure
from rewardlab.explorer.frames import Figure
from rewardlab.explorer.theme import BLUE, GREEN, GREY, INK, ORANGE, tint
from rewardlab.figures.shared.layout import apart, ends

DAYS = 30


def reversal(sooner: Number = 100, later: Number = 110) -> Explorer:
    """`sooner` after some delay, or `later` a day after that, for someone who divides a prize by 1 + κ·delay."""
    small, large = exact(sooner), exact(later)
    if not 0 < small < large:
        raise ValueError(f"The later prize must be the larger, and both positive, but they are {sooner} and {later}.")

    def draw(delay: int, kappa: float) -> tuple[Figure, str]:
        def worth(prize: Fraction, days: int) -> Fraction:
            return prize / (1 + exact(kappa) * days)

        now, then = worth(small, delay), worth(large, delay + 1)
        today = Panel("Worth today", x=blank(-0.6, 1.6), y=blank(-0.25 * large, 1.15 * large))
        for x, prize, value, day, colour in [(0, small, now, delay, ORANGE), (1, large, then, delay + 1, BLUE)]:
            today.path([(x - 0.3, 0), (x - 0.3, prize), (x + 0.3, prize), (x + 0.3, 0)], GREY, 1, "dot")
            today.box((x - 0.3, x + 0.3), (0, value), colour, 0.75)
            today.label((x, value), show(value, 2) + (" ✓" if value > min(now, then) else ""), side="above", gap=1)
            today.label((x, 0), f"${show(prize)}\non day {day}", side="below", gap=2)

        # Each prize in money of the earlier day, which keeps the two apart however long the delay.
        days = range(DAYS + 1)
        offer = [worth(large, d + 1) / worth(Fraction(1), d) for d in days]
        curves = Panel(
            "Worth on the earlier day", x=axis("delay in days", 0, DAYS), y=axis("dollars", *ends([large / 3, large]))
        )
        curves.line([0, DAYS], [small, small], ORANGE, name=f"${show(small)} then", legend=True)
        curves.line(days, offer, BLUE, name=f"${show(large)} a day later", legend=True)
        curves.line([0, DAYS], [offer[0]] * 2, tint(BLUE, 0.7), 1.5, "dash", name="the same, constant γ", legend=True)
        curves.dots([delay, delay], [small, offer[delay]], [ORANGE, BLUE], 13)

        choice = (
            "is torn" if now == then else f"takes ${show(small)} sooner" if now > then else f"waits for ${show(large)}"
        )
        turn = small / (large - small) - 1 / exact(kappa)
        crossing = f"The curves cross at a delay of {show(turn)} days." if turn > 0 else "The curves never cross."
        sentence = (
            f"With κ = {show(kappa)} and a delay of {delay}, the driver {choice}: "
            f"{show(now, 2)} against {show(then, 2)}. {crossing}"
        )
        return figure(today, curves, height=220, widths=(1, 1.6), narrow=(170, 190)), sentence

    return explore(
        draw,
        delay=Slider(0, DAYS, label="Delay in days"),
        kappa=Slider([0.05, 0.1, 0.125, 0.2, 0.25, 0.5, 1, 2], value=1, label="Impatience κ"),
    )


def prefix_map(reward: Number = -1) -> Explorer:
    """Three lotteries before and after a transition with this `reward`, for slopes inside and outside [0, 1]."""
    r, before = exact(reward), {"A": 6, "B": 2, "C": -3}
    low, high = ends(
        [r + slope * u for slope in (Fraction(-1, 2), Fraction(3, 2)) for u in before.values()] + [*before.values()]
    )

    def draw(gamma: float) -> tuple[Figure, str]:
        after = [r + exact(gamma) * u for u in before.values()]
        panel = Panel(x=blank(-0.35, 1.45), y=axis("utility", low, high))
        for (name, u), value, height, colour in zip(
            before.items(), after, apart(after, (high - low) / 13), (BLUE, GREEN, ORANGE), strict=True
        ):
            panel.line([0, 1], [u, value], colour)
            panel.dots([0, 1], [u, value], colour, hover=[f"u({name}) = {u}", f"u(t·{name}) = {show(value)}"])
            panel.label((0, u), name, INK, "left", gap=10)
            panel.label((1, height), f"t·{name}", INK, "right", gap=10)

        gap, new_gap = before["A"] - before["B"], after[0] - after[1]
        checks = {
            "Axiom 5\ngaps neither grow nor flip": 0 <= new_gap <= gap,
            "Axiom 6\nthe order is kept": new_gap > 0,
            "Axiom 7\nthe gaps are kept": new_gap == gap,
        }
        lights = Panel(x=blank(0, 1), y=blank(-2.6, 0.6))
        for row, (name, holds) in enumerate(checks.items()):
            lights.label((0.1, -row), "✓" if holds else "✗", GREEN if holds else ORANGE, size=24)
            lights.label((0.18, -row), name, INK if holds else GREY, "right")
        verdicts = ", ".join(f"{name[:7]} {'holds' if holds else 'fails'}" for name, holds in checks.items())
        sentence = f"With slope {show(gamma)}, the gap of {gap} between A and B becomes {show(new_gap)}. {verdicts}."
        return figure(panel, lights, height=230, widths=(1.3, 1), narrow=(200, 140)), sentence

    return explore(draw, gamma=Slider(-0.5, 1.5, step=0.1, value=0.6, label="Slope γ(t)"))
