"""Preference elicitation: the reader compares vectors of values, until their optimal policy is known."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from rewardlab.arithmetic import Number, as_float
from rewardlab.explorer.dialogue import Answer, Dialogue, Turn
from rewardlab.explorer.drawing import Panel, axis, figure
from rewardlab.explorer.frames import Figure
from rewardlab.explorer.theme import BLUE, GREY, ORANGE
from rewardlab.figures.shared.axes import ends
from rewardlab.figures.shared.words import listed, short
from rewardlab.objectives.fronts import Front, pareto_front
from rewardlab.objectives.questions import Chosen, choose_from, interactive_value_iteration
from rewardlab.tasks.dynamics import Floats
from rewardlab.tasks.task import Task
from rewardlab.worlds.treasure import deep_sea_treasure

COLOURS = (BLUE, ORANGE)


def questions(task: Task | None = None, epsilon: Number | None = 0) -> Dialogue:
    """Answer questions about two vectors of values at a time, until your optimal policy is found.

    Your weights w on the objectives are unknown. If you prefer u to v, then w · (u − v) ≥ 0. A question is asked only
    when your earlier answers do not settle it.

    Parameters
    ----------
    task : Task, optional
        A task with several objectives. By default, the convex map of deep-sea treasure.
    epsilon : number or None, default 0
        The questions are a knock-out among the points of an ε-cover of the mixed front, or among all its vertices if
        ε is 0. With None, they come from interactive value iteration.

    Returns
    -------
    Dialogue
        With the answers "A is as good or better" and "B is better".

    Examples
    --------
    >>> questions().frame("B is better").sentence
    'Question 2: A has treasure 8.2 and time −3, and B has treasure 11.5 and time −5. Which?'
    """
    task = task or deep_sea_treasure("convex")
    objectives = list(task.objectives)
    candidates = find_candidates(task, epsilon)

    def turn(answers: tuple[bool, ...]) -> Turn:
        found = find_next(task, candidates, answers)
        if isinstance(found, Chosen):
            picture = _draw(objectives, candidates, {"yours": found.values})
            return Turn(picture, _describe_choice(objectives, found), {})
        picture = _draw(objectives, candidates, {"A": found.a, "B": found.b})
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


def find_next(task: Task, candidates: Front | None, answers: Sequence[bool]) -> Question | Chosen:
    """The next question after these `answers`, or the chosen policy if none is needed. True means that A won.

    The search is run again from its beginning, and is given the same answers for as long as they last.
    """
    remaining = list(answers)

    def prefer(a: Floats, b: Floats) -> bool:
        if not remaining:
            raise _Unanswered(Question(len(answers) + 1, a, b))
        return remaining.pop(0)

    try:
        if candidates is None:
            return interactive_value_iteration(task, prefer)
        return choose_from(candidates, prefer)
    except _Unanswered as stopped:
        return stopped.question


def _draw(objectives: list[str], candidates: Front | None, vectors: Mapping[str, Floats]) -> Figure:
    if candidates is None or len(objectives) > 2:
        return figure(_as_bars(objectives, vectors), height=220)
    return figure(_among_candidates(candidates, vectors), height=220)


def _as_bars(objectives: list[str], vectors: Mapping[str, Floats]) -> Panel:
    panel = Panel(x=axis(type="category"), y=axis("value", zeroline=True))
    for name, colour in zip(vectors, COLOURS, strict=False):
        panel.bars(objectives, vectors[name], colour, name=name, legend=True)
    return panel


def _among_candidates(candidates: Front, vectors: Mapping[str, Floats]) -> Panel:
    first, second = candidates.objectives
    points = candidates.values
    panel = Panel(x=axis(first, *ends(points[:, 0])), y=axis(second, *ends(points[:, 1], 0.15)))
    panel.points(points, GREY, 8, name="candidates")
    for name, colour in zip(vectors, COLOURS, strict=False):
        panel.points([vectors[name]], colour, 17)
        panel.label(vectors[name], name, side="above right", size=15)
    return panel


def _describe_question(objectives: list[str], question: Question) -> str:
    return (
        f"Question {question.number}: A has {_in_words(objectives, question.a)}, "
        f"and B has {_in_words(objectives, question.b)}. Which?"
    )


def _describe_choice(objectives: list[str], chosen: Chosen) -> str:
    return f"Your best policy has {_in_words(objectives, chosen.values)}. Questions asked: {chosen.queries}."


def _in_words(objectives: list[str], vector: Floats) -> str:
    return listed(f"{name} {short(value, 2)}" for name, value in zip(objectives, vector.tolist(), strict=True))
