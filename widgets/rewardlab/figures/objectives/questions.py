"""Preference elicitation: the reader compares vectors of values, until their optimal policy is known."""

from collections.abc import Sequence
from copy import copy
from functools import cached_property
from typing import NamedTuple

import numpy as np

from rewardlab.arithmetic import Number, as_float, show
from rewardlab.explorer.dialogue import Answer, Dialogue, Turn
from rewardlab.explorer.drawing import Panel, axis, blank, figure
from rewardlab.explorer.frames import Figure
from rewardlab.explorer.theme import BLUE, FAINT, GREEN, GREY, ORANGE
from rewardlab.figures.objectives.names import axis_of_names, in_words, rounded
from rewardlab.figures.objectives.plane import mark, plane
from rewardlab.figures.shared.axes import ends
from rewardlab.figures.shared.words import shortened
from rewardlab.objectives.fronts import Front, pareto_front
from rewardlab.objectives.polytopes import Polytope
from rewardlab.objectives.questions import Chosen, Interview, Progress, VectorIteration, knock_out
from rewardlab.tasks.dynamics import Flags, Floats
from rewardlab.tasks.task import Task
from rewardlab.worlds.treasure import deep_sea_treasure

MAX_NUMBERED = 3
"""With more objectives than this, a phone has no room for a number on each bar."""


def questions(task: Task | None = None, epsilon: Number | None = 0) -> Dialogue:
    """Answer questions about two vectors of values at a time, until your optimal policy is found.

    Your weights w on the objectives are unknown. If you prefer u to v, then w · (u − v) ≥ 0. A question is asked only
    when your earlier answers do not settle it. With two objectives, the figure shows the weights that are left.

    Parameters
    ----------
    task : Task, optional
        A multi-objective task. By default, the convex map of deep-sea treasure.
    epsilon : number or None, default 0
        The questions are a knock-out among the points of an ε-cover of the convex hull's vertices, or among all of
        them if ε is 0. With None, they come from interactive value iteration.

    Returns
    -------
    Dialogue
        With the answers "A is as good or better" and "B is better".

    Examples
    --------
    >>> questions().frame("B is better").sentence
    'Question 2: A has treasure 8.2 and time −3, and B has treasure 11.5 and time −5. Which do you prefer?'
    """
    task = task or deep_sea_treasure("convex")
    objectives = list(task.objectives)
    candidates = find_candidates(task, epsilon)
    questioner = Questioner(task, candidates)
    is_from_a_cover = epsilon is not None and as_float(epsilon, "ε") > 0

    def turn(answers: tuple[bool, ...]) -> Turn:
        found, plausible = questioner.find_next(answers)
        picture = _draw(objectives, candidates, found, plausible)
        if isinstance(found, Chosen):
            return Turn(picture, _describe_choice(objectives, found, is_from_a_cover), {})
        offers = {"A is as good or better": Answer((*answers, True)), "B is better": Answer((*answers, False))}
        return Turn(picture, _describe_question(objectives, found), offers)

    return Dialogue(turn, start=())


class Question(NamedTuple):
    """A question that the reader has not yet answered.

    Attributes
    ----------
    number : int
        Its place among the questions, from 1.
    a, b : array of shape (objectives,)
        The two vectors of values to compare.
    """

    number: int
    a: Floats
    b: Floats


class _Unanswered(Exception):
    """Stops a search at the first question that has no answer yet."""

    def __init__(self, question: Question) -> None:
        self.question = question


def find_candidates(task: Task, epsilon: Number | None) -> Front | None:
    """The points that enter the knock-out, or None for interactive value iteration, which lists none."""
    if epsilon is None:
        return None
    tolerance = as_float(epsilon, "ε")
    front = pareto_front(task)
    return front if tolerance == 0 else front.cover(tolerance)


class _Checkpoint(NamedTuple):
    """The `progress` of value iteration between two sweeps, with the `plausible` weights and the `queries` so far."""

    progress: Progress
    plausible: Polytope
    queries: int


class Questioner:
    """Finds the question that follows any answers: among the `candidates`, or with none, by value iteration."""

    def __init__(self, task: Task, candidates: Front | None) -> None:
        self._task = task
        self._candidates = candidates
        self._checkpoints: dict[tuple[bool, ...], _Checkpoint] = {}  # the last one that these answers led to

    def find_next(self, answers: Sequence[bool]) -> tuple[Question | Chosen, Floats]:
        """The next question after these `answers`, or the chosen policy if none is needed. True means that A won.

        The second result is the corners of the set of weights that fit the answers, as corners × objectives.
        """

        def prefer(a: Floats, b: Floats) -> bool:
            if interview.queries == len(answers):
                raise _Unanswered(Question(len(answers) + 1, a, b))
            return answers[interview.queries]

        interview = Interview(len(self._task.objectives), prefer)
        found: Question | Chosen
        try:
            if self._candidates is None:
                found = self._iterate(tuple(answers), interview)
            else:
                found = knock_out(self._candidates, interview)
        except _Unanswered as stopped:
            found = stopped.question
        return found, interview.plausible.corners

    @cached_property
    def _iteration(self) -> VectorIteration:
        return VectorIteration(self._task)

    def _iterate(self, answers: tuple[bool, ...], interview: Interview) -> Chosen:
        """Go on from the sweep in which the last question was asked. Only that sweep's answers are given again."""
        checkpoint = self._checkpoints.get(answers[:-1], _Checkpoint(self._iteration.start(), interview.plausible, 0))
        progress = checkpoint.progress
        interview.plausible = copy(checkpoint.plausible)
        interview.queries = checkpoint.queries
        while not progress.is_settled:
            self._checkpoints[answers] = _Checkpoint(progress, copy(interview.plausible), interview.queries)
            progress = self._iteration.sweep(progress, interview)
        return self._iteration.result(progress, interview)


class _Offer(NamedTuple):
    """A vector of values that is on show, and how it is drawn."""

    name: str
    values: Floats
    colour: str
    symbol: str


def _offers(found: Question | Chosen) -> list[_Offer]:
    if isinstance(found, Chosen):
        return [_Offer("your choice", found.values, GREEN, "star")]
    return [_Offer("A", found.a, BLUE, "circle"), _Offer("B", found.b, ORANGE, "diamond")]


def _draw(objectives: list[str], candidates: Front | None, found: Question | Chosen, plausible: Floats) -> Figure:
    if len(objectives) != 2:
        return figure(_as_bars(objectives, found), height=220)
    values = _as_bars(objectives, found) if candidates is None else _among_candidates(candidates, found)
    return figure(values, _weights_panel(objectives, found, plausible), narrow=(210, 26), stacked=True)


def _as_bars(objectives: list[str], found: Question | Chosen) -> Panel:
    offers = _offers(found)
    heights = [0, *np.concatenate([offer.values for offer in offers])]
    panel = Panel(
        "Values", x=axis_of_names("objective", objectives), y=axis("value", *ends(heights, 0.15), zeroline=True)
    )
    for offer in offers:
        numbers = [rounded(value) for value in offer.values]
        hover = [f"{offer.name} has {name} {number}" for name, number in zip(objectives, numbers, strict=True)]
        printed = {"text": numbers, "textposition": "outside"} if len(objectives) <= MAX_NUMBERED else {}
        panel.bars(
            range(len(objectives)), offer.values, offer.colour, name=offer.name, legend=True, hover=hover, **printed
        )
    return panel


def _among_candidates(candidates: Front, found: Question | Chosen) -> Panel:
    panel = plane(candidates, "Candidate policies")
    is_on_show = np.full(len(candidates), False)
    # The front slopes down, and A comes before B. So these sides keep the labels off the points, and off each other.
    for offer, side in zip(_offers(found), ("below left", "above right"), strict=False):
        is_on_show |= _is_at(candidates, offer.values)
        panel.points([offer.values], offer.colour, 17, offer.symbol, name=offer.name, legend=isinstance(found, Chosen))
        if isinstance(found, Question):
            panel.label(offer.values, offer.name, offer.colour, side, 15, gap=4)

    # The knock-out takes the candidates in order, so those after B have yet to be compared.
    is_waiting = np.full(len(candidates), False)
    if isinstance(found, Question):
        is_waiting = np.arange(len(candidates)) > _is_at(candidates, found.b).argmax()
    mark(panel, candidates.values[is_waiting], "not yet compared", GREY, 8)
    mark(panel, candidates.values[~is_waiting & ~is_on_show], "ruled out", GREY, 9, "x")
    return panel


def _is_at(candidates: Front, values: Floats) -> Flags:
    """Whether each candidate is the one from which these `values` were copied."""
    return np.asarray(np.all(candidates.values == values, axis=1))


def _weights_panel(objectives: list[str], found: Question | Chosen, plausible: Floats) -> Panel:
    """The interval of weights on the first of two objectives, and where the next answer will cut it."""
    weight = axis(f"weight on {shortened(objectives[0], 22)}", 0, 1, showgrid=False)
    panel = Panel("Weights that fit your answers", x=weight, y=blank(-1, 1))
    low = plausible[:, 0].min()
    high = plausible[:, 0].max()
    if isinstance(found, Chosen):
        stretches = [(low, high, GREEN, "your choice is best")]
    else:
        first_gap, second_gap = found.a - found.b
        even = second_gap / (second_gap - first_gap)  # w first_gap + (1 − w) second_gap = 0
        end_for_a, end_for_b = (high, low) if first_gap > 0 else (low, high)
        stretches = [(even, end_for_a, BLUE, "A is better"), (even, end_for_b, ORANGE, "B is better")]

    panel.line([0, 1], [0, 0], FAINT, 14)
    for one_end, other_end, colour, name in stretches:
        start, end = sorted([one_end, other_end])
        panel.line([start, end], [0, 0], colour, 14, name=name)
        panel.key(f"{show(start, 2)} to {show(end, 2)}: {name}", "band", colour)
    if low > 0 or high < 1:
        panel.key("ruled out", "band", FAINT)
    return panel


def _describe_question(objectives: list[str], question: Question) -> str:
    return (
        f"Question {question.number}: A has {in_words(objectives, question.a)}, "
        f"and B has {in_words(objectives, question.b)}. Which do you prefer?"
    )


def _describe_choice(objectives: list[str], chosen: Chosen, is_from_a_cover: bool) -> str:
    policy = "Your choice from the cover" if is_from_a_cover else "Your choice is an optimal policy for you. It"
    return f"{policy} has {in_words(objectives, chosen.values)}. Questions asked: {chosen.queries}."
