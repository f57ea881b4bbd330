"""A class's own answers to the two Allais questions, from a poll's CSV export."""

from collections import Counter
from collections.abc import Sequence
from fractions import Fraction
from pathlib import Path
from typing import NamedTuple

from rewardlab.explorer.core import Explorer, explore
from rewardlab.explorer.drawing import Panel, axis, figure
from rewardlab.explorer.frames import Figure
from rewardlab.explorer.theme import BLUE, ORANGE
from rewardlab.figures.preferences.poll_file import Pattern, read_poll
from rewardlab.figures.shared.words import percent
from rewardlab.preferences.inequalities import Row, decide
from rewardlab.progress import shows_progress
from rewardlab.worlds.human_choices import allais_problems

PATTERNS: list[Pattern] = [("safe", "safe"), ("safe", "risky"), ("risky", "safe"), ("risky", "risky")]
"""The four ways to answer both questions."""

MADE_UP_CLASS = Counter(dict(zip(PATTERNS, (9, 17, 2, 6), strict=True)))

FEW_PEOPLE = 6
"""With bars lower than this, plotly would put ticks at fractions of a person."""


@shows_progress("Reading the answers")
def poll(path: str | Path | None = None, columns: Sequence[str] | None = None) -> Explorer:
    """Count a class's answers to the two choices of `allais`, and show how many violated independence.

    The second choice is the first one mixed with a 3/4 chance of nothing. So an expected utility fits only those who
    took the safe option both times, or the risky one both times.

    Parameters
    ----------
    path : str or Path, optional
        A CSV file with a row for each person. An answer reads "safe" or "risky", or else A (risky) or B (safe). By
        default, the figure shows a made-up class.
    columns : sequence of two str, optional
        The headings of the two questions. By default, they are the two columns that hold answers.

    Returns
    -------
    Explorer
        It has no controls.

    Raises
    ------
    ValueError
        If the file is unclear, or nobody answered both questions.

    Examples
    --------
    >>> poll().frame().sentence
    'Of 34 people in a made-up class, 19 (55.9%) violated the independence axiom.'
    """
    tally = find_tally(MADE_UP_CLASS if path is None else read_poll(path, columns))
    if tally.people == 0:
        raise ValueError(f"Nobody in {path} answered both questions.")
    return explore(lambda: (_draw(tally), _sentence(tally, is_made_up=path is None)))


class Tally(NamedTuple):
    """How a class answered.

    Attributes
    ----------
    counts : dict from pair of str to int
        How many gave each of the four patterns of answers.
    fits : dict from pair of str to bool
        Whether some expected utility gives each pattern.
    people : int
        How many answered both questions.
    violators : int
        How many of those gave a pattern that no expected utility gives.
    incomplete : int
        How many missed an answer.
    """

    counts: dict[Pattern, int]
    fits: dict[Pattern, bool]
    people: int
    violators: int
    incomplete: int


def find_tally(answers: Counter[Pattern]) -> Tally:
    """Sum up `answers`, which says how many gave each pair of answers, with None for a blank."""
    counts = {pattern: answers[pattern] for pattern in PATTERNS}
    fits = {pattern: _has_a_utility(pattern) for pattern in PATTERNS}
    people = sum(counts.values())
    violators = sum(counts[pattern] for pattern in PATTERNS if not fits[pattern])
    return Tally(counts, fits, people, violators, incomplete=answers.total() - people)


def _has_a_utility(pattern: Pattern) -> bool:
    """Whether some utilities of the payoffs make both picks strictly better than the options that were left."""
    problems = allais_problems()
    inequalities = []
    for problem, pick in zip((problems[3], problems[4]), pattern, strict=True):
        picked_less_other = problem.safe.minus(problem.risky) if pick == "safe" else problem.risky.minus(problem.safe)
        inequalities.append(Row(picked_less_other, ">"))
    refutation = decide(inequalities).multipliers
    return refutation is None


def _draw(tally: Tally) -> Figure:
    heights = [tally.counts[pattern] for pattern in PATTERNS]
    names = [f"{first},\nthen {second}" for first, second in PATTERNS]
    colours = [BLUE if tally.fits[pattern] else ORANGE for pattern in PATTERNS]
    x = axis(type="category", tickangle=0)
    y = axis("people", 0, 1.2 * max(heights), showgrid=False)
    if max(heights) < FEW_PEOPLE:
        y["dtick"] = 1
    panel = Panel("Answers to the two choices", x=x, y=y)
    panel.bars(names, heights, colours, name="the class")
    for index, height in enumerate(heights):
        panel.label((index, height), height, side="above", gap=1)
    panel.key("an expected utility fits", "area", BLUE)
    panel.key("violates independence", "area", ORANGE)
    return figure(panel, height=230)


def _sentence(tally: Tally, is_made_up: bool) -> str:
    who = "person" if tally.people == 1 else "people"
    if is_made_up:
        who += " in a made-up class"
    share = percent(Fraction(tally.violators, tally.people))
    sentence = f"Of {tally.people} {who}, {tally.violators} ({share}) violated the independence axiom."
    if tally.incomplete > 0:
        sentence += f" Left out for missing an answer: {tally.incomplete}."
    return sentence
