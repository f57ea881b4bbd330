"""The reader as the rater: two options at a time, with each answer saved at once."""

import os
from collections.abc import Iterable, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any, cast

from rewardlab.arithmetic import counted
from rewardlab.explorer.dialogue import Answer, Dialogue, Turn
from rewardlab.explorer.drawing import Panel, blank, figure
from rewardlab.explorer.frames import Figure, Frame, as_frame
from rewardlab.figures.learning import rating_pairs
from rewardlab.figures.learning.rating_pairs import Option, Pair, as_lottery
from rewardlab.figures.learning.rating_pictures import pair_figure
from rewardlab.figures.learning.rating_progress import Progress
from rewardlab.figures.learning.rating_verdict import (
    Agreement,
    Opinion,
    answer_marks,
    opinions_of,
    verdict_figure,
    verdict_sentence,
)
from rewardlab.preferences.answer_files import AnswerFile
from rewardlab.progress import shows_progress
from rewardlab.rewards.segments import Segment
from rewardlab.tasks.task import Task

ANSWERS = {"A is better": 1, "Tie": 0, "B is better": -1, "Skip": None}

MAX_SCORED = 4
"""A recording keeps the score for at most this many pairs, which take 70 states. Twenty pairs would take 10,626."""

NOT_SAVED = "Nothing is saved on this page."


class Rating(Dialogue):
    """Pairs for the reader to rate, as `rate` gives them. A page shows a recording, which saves nothing.

    Attributes
    ----------
    pairs : list of (a, b)
        Segments, or else lotteries.
    task : Task or None
        The task of the segments.
    file : Path
        Where the answers go.
    """

    def __init__(self, pairs: Sequence[Pair], question: str, file: str | os.PathLike[str] | None, rater: Any) -> None:
        self.pairs = list(pairs)
        self.question = question
        first = self.pairs[0][0]
        self.task = first.task if isinstance(first, Segment) else None
        saved = AnswerFile(rating_pairs.usual_file_name(self.task) if file is None else file, rater)
        self.file: Path = saved.path
        self._progress = Progress([(as_lottery(a), as_lottery(b)) for a, b in self.pairs], saved)
        self._figures: dict[int, Figure] = {}
        super().__init__(self._recorded_turn, start=(0, Agreement()))

    @property
    def answers(self) -> list[tuple[Option, Option, int]]:
        """The rater's saved answers to these pairs, from earlier runs too, as (a, b, 1 or 0 or −1)."""
        return [(*self.pairs[position], answer) for position, answer in sorted(self._progress.given.items())]

    @cached_property
    def view(self) -> Any:
        """The ipywidget that JupyterLab shows. Its `buttons` can be looked up by their labels."""
        from rewardlab.figures.learning.rating_view import RatingView  # a page needs none of ipywidgets

        return RatingView(self._progress, ANSWERS, self._live_frame)

    def summary(self) -> str:
        """What there is to rate. It does not depend on the answers."""
        return f"{counted(len(self.pairs), 'pair')} to rate. {self.question}"

    def __repr__(self) -> str:
        return f"Rating(): {self.summary()}"

    @cached_property
    def _opinions(self) -> list[list[Opinion]]:
        """What the simulated raters answer. It is empty for lotteries, and for a task that has no optimal values."""
        if self.task is None:
            return []
        try:
            return opinions_of(cast(list[tuple[Segment, Segment]], self.pairs))
        except ValueError:
            return []

    def _asking(self, position: int) -> str:
        return f"Pair {position + 1:,} of {len(self.pairs):,}. {self.question}"

    def _recorded_turn(self, state: tuple[int, Agreement]) -> Turn:
        position, agreement = state
        is_scored = len(self.pairs) <= MAX_SCORED and bool(self._opinions)
        if position == len(self.pairs) and is_scored:
            return Turn(verdict_figure(agreement, self._opinions), f"{verdict_sentence(agreement)} {NOT_SAVED}", {})
        if position == len(self.pairs):
            return Turn(_closing_figure("That was the last pair."), f"That was the last pair. {NOT_SAVED}", {})

        offers = {}
        for label, answer in ANSWERS.items():
            if is_scored:
                following = agreement.after(answer, self._opinions[position])
                offers[label] = Answer((position + 1, following), answer_marks(position, answer, len(self.pairs)))
            else:
                offers[label] = Answer((position + 1, agreement))
        if position not in self._figures:
            self._figures[position] = pair_figure(*self.pairs[position])
        so_far = f" Answers so far: {agreement.answered}." if is_scored else ""
        return Turn(self._figures[position], f"{self._asking(position)}{so_far} {NOT_SAVED}", offers)

    def _live_frame(self) -> Frame:
        given = self._progress.given
        saved = f"Answers saved: {len(given):,}."
        if self._progress.waiting:
            position = self._progress.waiting[0]
            return as_frame((pair_figure(*self.pairs[position]), f"{self._asking(position)} {saved}"))

        skipped = len(self.pairs) - len(given)
        if skipped:
            saved += f" Run the cell again to be asked the {counted(skipped, 'pair')} that you skipped."
        else:
            saved += " Every pair is answered. To start afresh, give another file or another rater's name."
        if not self._opinions:
            return as_frame((_closing_figure("That was the last pair."), saved))
        agreement = Agreement()
        marks = []
        for position, opinions in enumerate(self._opinions):
            agreement = agreement.after(given.get(position), opinions)
            marks += answer_marks(position, given.get(position), len(self.pairs))
        drawn = verdict_figure(agreement, self._opinions)
        return as_frame((drawn | {"data": marks + drawn["data"]}, f"{verdict_sentence(agreement)} {saved}"))


def _closing_figure(words: str) -> Figure:
    panel = Panel(x=blank(-1, 1), y=blank(-1, 1))
    panel.words([0], [0], [words])
    return figure(panel, height=80)


@shows_progress("Choosing the pairs")
def rate(
    task: Task | None = None,
    pairs: Iterable[tuple[Any, Any]] | int | None = None,
    file: str | os.PathLike[str] | None = None,
    rater: str | None = None,
    *,
    length: int = 4,
    seed: int = 0,
    question: str | None = None,
    cells: str | None = None,
) -> Rating:
    """Ask the reader which of two options is better, pair after pair, and save each answer at once.

    Segments are drawn on their task's map, or else listed, and no reward is shown. After the last pair, the answers
    are compared with those of two simulated raters with no noise. One prefers the higher partial return Σ Γₖ rₖ, and
    the other the lower regret −Σ Γₖ A*(sₖ, aₖ).

    In JupyterLab each answer is appended to the file, which `fit` and `learn_reward` read. Running the cell again
    resumes with the pairs that this rater has not answered. Undo takes back only an answer that this widget saved: its
    line stays, with a count of 0 or as a comment. A page saves nothing.

    Parameters
    ----------
    task : Task, optional
        With neither a task nor pairs, there are four pairs of walks in a maze, on which the simulated raters disagree.
    pairs : iterable of (a, b), or int, optional
        Segments, lotteries or texts. Or how many pairs to draw from the task, by default 20. The two segments of a
        drawn pair start in the same state, and take random actions.
    file : str or Path, optional
        It is made at the first answer, as a CSV table. A name that ends in .txt gives the comparison notation, unless
        the rater is named. By default it is rated-pairs.csv in the working folder, or for segments a name such as
        rated-segments-3f9a2c.csv that depends on the MDP.
    rater : str, optional
        A name to save with each answer, so that several people can share a file.
    length : int
        The most steps in a drawn segment.
    seed : int
        The same seed draws the same pairs.
    question : str, optional
        What to ask about each pair.
    cells : "names", "histories" or None
        Whether a text is one option as it stands, or a lottery in the notation. With None the texts must show which.

    Returns
    -------
    Rating
        Its `answers` are the triples (a, b, answer) so far, its `file` is their path, and its `task` is the task.

    Raises
    ------
    ValueError
        If the file holds anything but answers in the notation, or a table that `rate` made. Also if there are more than
        10,000 pairs, or an option has more than 500 steps or 50,000 characters.
    FileNotFoundError
        If the file's folder does not exist.
    TypeError
        If a pair is not two segments, or two lotteries or texts.

    Examples
    --------
    >>> rate().frame("B is better", "A is better", "B is better", "A is better").sentence  # doctest: +ELLIPSIS
    'You agree with ... partial return on 0 of 4 pairs, and with the one who goes by regret on 4. ...'
    >>> rate(pairs=[("Tea, please.", "Coffee!")], question="Which is more polite?")
    Rating(): 1 pair to rate. Which is more polite?
    """
    if task is None and pairs is None:
        return Rating(rating_pairs.book_example(), question or rating_pairs.QUESTION, file, rater)
    chosen = rating_pairs.pairs_to_rate(task, pairs, length, seed, cells)
    return Rating(chosen, question or "Which is better, A or B?", file, rater)
