"""The Allais pattern in the probability triangle: parallel lines cannot give both popular answers."""

from collections.abc import Sequence
from fractions import Fraction
from typing import NamedTuple

from rewardlab.arithmetic import Number, exact, show
from rewardlab.explorer.controls import Slider
from rewardlab.explorer.core import Explorer, explore
from rewardlab.explorer.drawing import Panel, blank, figure
from rewardlab.explorer.frames import Figure
from rewardlab.explorer.theme import BLUE, GREEN, GREY, INK, ORANGE, PAPER, PINK, tint
from rewardlab.figures.preferences.triangle import Outcomes, empty_triangle, point
from rewardlab.figures.shared.strips import strip
from rewardlab.figures.shared.words import percent, places_apart
from rewardlab.preferences.lotteries import History, Lottery
from rewardlab.preferences.utilities import ExpectedUtility
from rewardlab.worlds.human_choices import Problem, allais_problems

PICKS = {1: "risky", -1: "safe", 0: None}
"""The option that is taken, for each answer to `compare(risky, safe)`."""


def allais(problems: Sequence[Problem] | None = None) -> Explorer:
    """Try to match the majority on two choices over the same three payoffs, by choosing the middle one's utility.

    The best payoff has utility 1 and the worst has 0. If the middle one has utility m, then the indifference lines in
    the probability triangle, on which the expected utility is constant, are parallel, with slope m / (1 − m).

    Parameters
    ----------
    problems : sequence of two Problem, optional
        By default, problems 3 and 4 of `rl.worlds.allais_problems()`.

    Returns
    -------
    Explorer
        Its control is `middle`, the utility m. A drag along the triangle's long edge also sets it.

    Raises
    ------
    ValueError
        Unless there are two problems, with three payoffs between them.

    Examples
    --------
    >>> print(allais().frame(middle=0.9).sentence)  # doctest: +NORMALIZE_WHITESPACE
    With u(0) = 0, u(3000) = 0.9 and u(4000) = 1, the indifference lines have slope 9.00.
    Your driver takes the safe option in both choices, and so agrees with most people in one of the two.
    """
    pair = list(problems or [allais_problems()[3], allais_problems()[4]])
    histories = _histories_best_first(pair)
    if len(pair) != 2 or len(histories) != 3:
        raise ValueError(f"Give two problems over three payoffs, not {len(pair)} over {len(histories)}.")
    outcomes = Outcomes(*histories)

    def draw(middle: float) -> tuple[Figure, str]:
        choices = find_choices(pair, outcomes, exact(middle))
        menu = _draw_menu(choices, pair, outcomes)
        plane = _draw_triangle(choices, pair, outcomes)
        return figure(menu, plane, height=290, narrow=(265, 260)), _sentence(choices, outcomes)

    label = f"Utility u({outcomes.middle[0]})"
    return explore(draw, middle=Slider(0.01, 0.99, step=0.01, value=0.5, label=label, at=equivalent_gamble, panel=1))


class Choices(NamedTuple):
    """What someone who maximises expected utility does in each problem.

    Attributes
    ----------
    middle : Fraction
        The utility of the middle payoff.
    slope : Fraction
        The slope of the indifference lines in the triangle.
    safe_utilities, risky_utilities : list of Fraction
        The expected utilities of each problem's two options.
    picks : list of str or None
        For each problem, "safe" or "risky", or None for a tie.
    matches : int
        How many of the picks are the majority's.
    """

    middle: Fraction
    slope: Fraction
    safe_utilities: list[Fraction]
    risky_utilities: list[Fraction]
    picks: list[str | None]
    matches: int


def find_choices(problems: Sequence[Problem], outcomes: Outcomes, middle: Fraction) -> Choices:
    """The choices of someone for whom the three `outcomes` have the utilities 1, `middle` and 0."""
    utility_of = {outcomes.best: Fraction(1), outcomes.middle: middle, outcomes.worst: Fraction(0)}
    u = ExpectedUtility(lambda history: utility_of[history])
    picks = [PICKS[u.compare(problem.risky, problem.safe)] for problem in problems]
    return Choices(
        middle=middle,
        slope=middle / (1 - middle),
        safe_utilities=[u(problem.safe) for problem in problems],
        risky_utilities=[u(problem.risky) for problem in problems],
        picks=picks,
        matches=sum(pick == problem.majority for pick, problem in zip(picks, problems, strict=True)),
    )


def indifference_line(middle: Fraction, utility: Fraction) -> list[tuple[Fraction, Fraction]]:
    """The two ends of the line in the triangle on which the expected utility is `utility`.

    At the point (x, y), the expected utility is y + middle × (1 − x − y).
    """
    on_the_long_edge = (1 - utility, utility)
    if utility <= middle:
        on_the_bottom_edge = (1 - utility / middle, Fraction(0))
        return [on_the_bottom_edge, on_the_long_edge]
    on_the_left_edge = (Fraction(0), (utility - middle) / (1 - middle))
    return [on_the_left_edge, on_the_long_edge]


def equivalent_gamble(middle: Number) -> tuple[Fraction, Fraction]:
    """The point of the gamble between the best and worst payoffs that is as good as the middle payoff for sure."""
    return 1 - exact(middle), exact(middle)


def _histories_best_first(problems: Sequence[Problem]) -> list[History]:
    """Every history in the problems. Each is one transition, which is named by its payoff."""
    histories: set[History] = set()
    for problem in problems:
        histories.update(problem.risky, problem.safe)
    return sorted(histories, reverse=True)


def _draw_menu(choices: Choices, problems: Sequence[Problem], outcomes: Outcomes) -> Panel:
    """Each problem's two options as strips, with a frame round the one that is picked."""
    left_edge = -0.3
    panel = Panel("The two choices", x=blank(left_edge, 1), y=blank(0, 10))
    colours = {outcomes.best: BLUE, outcomes.middle: GREEN, outcomes.worst: GREY}
    for index, (problem, pick) in enumerate(zip(problems, choices.picks, strict=True)):
        top = 10 - 5.2 * index
        heading = f"Choice {index + 1}: {percent(problem.share)} of people take {problem.majority}"
        panel.label((left_edge, top - 0.4), heading, side="right", gap=0)
        utilities = {"safe": choices.safe_utilities[index], "risky": choices.risky_utilities[index]}
        places = places_apart(*utilities.values())
        for row, (name, option) in enumerate([("safe", problem.safe), ("risky", problem.risky)]):
            high = top - 0.85 - 1.55 * row
            low = top - 2.2 - 1.55 * row
            strip(panel, option, (0, 0.99), (low, high), colours, letters=32, name=f"{name} {index + 1}")
            words = f"{name} {index + 1}\nu = {show(utilities[name], places)}"
            panel.label((0, (low + high) / 2), words, side="left", size=12, gap=3)
            if name == pick:
                panel.path([(0, low), (0.99, low), (0.99, high), (0, high), (0, low)], ORANGE, 2.5)
                panel.key("your driver's pick", "square-open", ORANGE)
        panel.label((0.99, top - 4.2), _verdict(pick, problem.majority), side="left", size=12, gap=0)

    panel.key("prize", text_sample=outcomes.best[0])
    panel.key("probability", text_sample="%")
    panel.key("expected utility", text_sample="u")
    return panel


def _verdict(pick: str | None, majority: str) -> str:
    if pick is None:
        return "your driver is indifferent"
    return "✓ your driver agrees" if pick == majority else "✗ your driver disagrees"


def _draw_triangle(choices: Choices, problems: Sequence[Problem], outcomes: Outcomes) -> Panel:
    """The four options as points among the indifference lines. The lines through the safe options stand out."""
    panel = empty_triangle(outcomes, "The probability triangle", event="winning {}")
    middle = choices.middle
    for twelfths in range(1, 12):
        panel.path(indifference_line(middle, Fraction(twelfths, 12)), tint(GREY, 0.35), 1)
    panel.key("indifference line: equal u", "line", tint(GREY, 0.35))
    for utility in choices.safe_utilities:
        panel.path(indifference_line(middle, utility), PINK, 2.5)
    panel.key("as good as a safe option", "line", PINK)
    for problem in problems:
        panel.path([point(problem.safe, outcomes), point(problem.risky, outcomes)], INK, 1.5, "dot")
    panel.key("joins a choice's options", "dot", INK)
    name = f"as good as a sure {outcomes.middle[0]}"
    panel.points([equivalent_gamble(middle)], PINK, 15, "diamond", name=name, legend=True)
    _mark_options(panel, choices, problems, outcomes)

    # The expected utility rises fastest in the direction (−middle, 1 − middle).
    panel.arrow((0.85, 0.7), (0.85 - 0.2 * middle, 0.7 + 0.2 * (1 - middle)), GREY, 1.5)
    panel.label((0.85, 0.7), "better", GREY, side="below", size=12, gap=3)
    return panel


def _mark_options(panel: Panel, choices: Choices, problems: Sequence[Problem], outcomes: Outcomes) -> None:
    for number, (problem, pick) in enumerate(zip(problems, choices.picks, strict=True), start=1):
        for kind, option in [("safe", problem.safe), ("risky", problem.risky)]:
            name = f"{kind} {number}"
            x, y = point(option, outcomes)
            colour, size = (ORANGE, 14) if kind == pick else (INK, 10)
            panel.dots([x], [y], colour, size, name=name, hover=[f"{name}: {_in_words(option)}"])
            panel.label((x, y), name, side=_label_side(x, y), size=12, gap=6, bgcolor=tint(PAPER, 0.7))
        if pick:
            panel.key("your driver's pick", "circle", ORANGE)


def _in_words(option: Lottery) -> str:
    return ", ".join(f"{percent(probability)} to win {payoff}" for (payoff,), probability in option.items())


def _label_side(x: Fraction, y: Fraction) -> str:
    """Where an option's name goes: outside the triangle if the option is on an edge, so that no line crosses it."""
    if y == 0:
        return "below right" if x == 0 else "below"
    return "above right" if x + y == 1 else "right"


def _sentence(choices: Choices, outcomes: Outcomes) -> str:
    first, second = [f"takes the {pick} option" if pick else "is indifferent" for pick in choices.picks]
    picks = f"{first} in both choices" if first == second else f"{first} in choice 1 and {second} in choice 2"
    matches = ["neither", "one of the two", "both"][choices.matches]
    return (
        f"With u({outcomes.worst[0]}) = 0, u({outcomes.middle[0]}) = {show(choices.middle)} and "
        f"u({outcomes.best[0]}) = 1, the indifference lines have slope {show(choices.slope, 2)}. "
        f"Your driver {picks}, and so agrees with most people in {matches}."
    )
