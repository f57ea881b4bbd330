"""The Allais pattern in the probability triangle: parallel lines cannot give both popular answers."""

from collections.abc import Sequence
from fractions import Fraction

from rewardlab.arithmetic import exact, show
from rewardlab.explorer.controls import Slider
from rewardlab.explorer.core import Explorer, explore
from rewardlab.explorer.drawing import Panel, blank, figure
from rewardlab.explorer.frames import Figure
from rewardlab.explorer.theme import BLUE, GREEN, GREY, INK, ORANGE, PAPER, tint
from rewardlab.figures.preferences.triangle import empty_triangle, point
from rewardlab.figures.shared.strips import percent, strip
from rewardlab.preferences.utilities import ExpectedUtility
from rewardlab.worlds.human_choices import Problem, allais_problems

PICKS = {1: "risky", -1: "safe", 0: None}


def _level_line(middle: Fraction, level: Fraction) -> list[tuple[Fraction, Fraction]]:
    """The ends of the line on which the expected utility is `level`, when the outcomes are worth 1, `middle` and 0."""
    start = (1 - level / middle, Fraction(0)) if level <= middle else (Fraction(0), (level - middle) / (1 - middle))
    return [start, (1 - level, level)]


def allais(problems: Sequence[Problem] | None = None) -> Explorer:
    """Try to match the majority on two problems over the same three payoffs, by choosing the middle one's utility."""
    pair = list(problems or [allais_problems()[3], allais_problems()[4]])
    outcomes = tuple(sorted({h for p in pair for h in [*p.risky, *p.safe]}, reverse=True))
    if len(pair) != 2 or len(outcomes) != 3:
        raise ValueError(f"Give two problems over three payoffs, not {len(pair)} over {len(outcomes)}.")
    colours = dict(zip(outcomes, (BLUE, GREEN, GREY), strict=True))
    payoff = outcomes[1][0]

    def draw(middle: float) -> tuple[Figure, str]:
        u = ExpectedUtility(dict(zip(outcomes, (1, middle, 0), strict=True)).__getitem__)
        picks = [PICKS[u.compare(problem.risky, problem.safe)] for problem in pair]

        menu, plane = Panel(x=blank(-0.17, 1), y=blank(0, 10)), empty_triangle(outcomes)
        for level in range(1, 12):
            plane.path(_level_line(exact(middle), Fraction(level, 12)), tint(GREY, 0.35), 1)
        for n, (problem, pick) in enumerate(zip(pair, picks, strict=True)):
            top, agrees = 10 - 5.2 * n, pick == problem.majority
            menu.label(
                (-0.17, top - 0.4),
                f"Choice {n + 1}: {percent(problem.share)} of people take {problem.majority}",
                INK,
                "right",
                gap=0,
            )
            plane.path(_level_line(exact(middle), u(problem.safe)), ORANGE, 2)
            plane.path([point(problem.safe, outcomes), point(problem.risky, outcomes)], INK, 1.5, "dot")
            for row, (name, option) in enumerate([("safe", problem.safe), ("risky", problem.risky)]):
                high, low = top - 0.85 - 1.55 * row, top - 2.2 - 1.55 * row
                strip(menu, option, (0, 0.99), (low, high), colours)
                menu.label((0, (low + high) / 2), name, INK if name == pick else GREY, "left", gap=4)
                if name == pick:
                    menu.path([(0, low), (0.99, low), (0.99, high), (0, high), (0, low)], ORANGE, 2.5)
                x, y = point(option, outcomes)
                plane.dots(
                    [x], [y], ORANGE if name == pick else INK, 15 if name == pick else 10, hover=[f"{name}: {option}"]
                )
                side = "right" if name == "risky" else "above left" if x else "above right"
                plane.label((x, y), f"{name} {n + 1}", side=side, size=12, gap=5, bgcolor=tint(PAPER, 0.7))
            verdict = (
                "✓ your driver agrees"
                if agrees
                else "✗ your driver disagrees"
                if pick
                else "your driver is indifferent"
            )
            menu.label((0.99, top - 4.2), verdict, INK, "left", 12, gap=0)
        plane.arrow((0.85, 0.62), (0.85 - 0.2 * middle, 0.82 - 0.2 * middle), GREY, 1.5)
        plane.label((0.85, 0.62), "better", GREY, "below", 12, gap=1)

        matched = sum(pick == problem.majority for pick, problem in zip(picks, pair, strict=True))
        first, second = (f"takes the {pick} option" if pick else "is indifferent" for pick in picks)
        sentence = (
            f"With u({payoff}) = {show(middle)}, the lines of equal value have slope {show(middle / (1 - middle), 2)}. "
            f"Your driver {first} in choice 1 and {second} in choice 2: {matched} of the 2 popular answers."
        )
        return figure(menu, plane, height=280, narrow=(260, 250)), sentence

    return explore(draw, middle=Slider(0.01, 0.99, step=0.01, value=0.5, label=f"Utility of {payoff}"))
