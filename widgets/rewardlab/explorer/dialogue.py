"""A dialogue: an explorer whose control is the reader's answers so far, with undo.

Twenty questions have millions of answer sequences, too many to record. So a dialogue is written over *states*, and
answers that lead to the same state share everything after it. What must stay on show from earlier answers travels
with the answer itself, as marks and a note.
"""

from collections import deque
from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import cached_property
from typing import Any, NamedTuple

from rewardlab.explorer.core import ExplorerError
from rewardlab.explorer.frames import Frame, Recording, as_frame, as_json
from rewardlab.explorer.page import FRAME_BUDGET, Shown
from rewardlab.explorer.rendering import render
from rewardlab.progress import counting, shows_progress


class Answer(NamedTuple):
    """Where an answer leads, and what it leaves on show.

    Attributes
    ----------
    state : hashable
        The state after this answer.
    marks : sequence of plotly traces
        They stay in every later figure, under that figure's own traces.
    note : str
        It stays in every later sentence, before that sentence's own words.
    """

    state: Hashable
    marks: Sequence[Any] = ()
    note: str = ""


class Turn(NamedTuple):
    """What the reader sees in one state, and the answers on offer.

    Attributes
    ----------
    figure : plotly Figure or dict
    sentence : str
    answers : mapping from str to Answer
        By the label on each answer's button. If there are none, the dialogue is over.
    """

    figure: Any
    sentence: str
    answers: Mapping[str, Answer]


class Dialogue(Shown):
    """Questions that the reader answers with buttons, one after another.

    Parameters
    ----------
    turn : callable
        Takes a state, and returns its `Turn`. It is called once for each state.
    start : hashable
        The first state.

    Examples
    --------
    >>> def turn(n):
    ...     answers = {"Next": Answer(n - 1, note=f"Had {n}.")} if n else {}
    ...     return Turn({"data": []}, f"{n} to go.", answers)
    >>> Dialogue(turn, start=2).frame("Next", "Next").sentence
    'Had 2. Had 1. 0 to go.'
    """

    def __init__(self, turn: Callable[[Any], Turn], start: Hashable) -> None:
        self.turn = turn
        self.start = start
        self._turns: dict[Hashable, Turn] = {}

    @shows_progress("Drawing the figure")
    def after(self, *labels: str) -> tuple[Frame, list[str]]:
        """What the reader sees after some answers, and what they can answer next.

        Parameters
        ----------
        *labels : str
            The answers so far, in order.

        Returns
        -------
        frame : Frame
            The figure and the sentence, with the marks and notes of all those answers.
        labels : list of str
            The answers that are then on offer.

        Raises
        ------
        ValueError
            If an answer was not on offer at its turn.
        ExplorerError
            If the function `turn` fails.
        """
        state = self.start
        marks: list[Any] = []
        notes = []
        for answered, label in enumerate(labels):
            offered = self._turn(state).answers
            if label not in offered:
                raise ValueError(f"{label!r} is not on offer after {answered} answers. The choice is {list(offered)}.")
            answer = offered[label]
            marks.extend(answer.marks)
            if answer.note:
                notes.append(answer.note)
            state = answer.state
        frame = self._frame(state)
        figure = frame.figure | {"data": as_json(marks) + frame.figure["data"]}
        sentence = " ".join([*notes, frame.sentence])
        return Frame(figure, sentence), list(self._turn(state).answers)

    def frame(self, *labels: str) -> Frame:
        """The figure and the sentence after some answers.

        Parameters
        ----------
        *labels : str
            The answers so far, in order.

        Returns
        -------
        Frame
            The pair `(figure, sentence)`.
        """
        frame, _ = self.after(*labels)
        return frame

    @cached_property
    def view(self) -> Any:
        """The ipywidget that JupyterLab shows. Its `answers` are the labels given so far, and can be read or set."""
        from rewardlab.explorer.lab import DialogueView  # ipywidgets is slow to import, and a page needs none of it

        return DialogueView(self.after)

    @shows_progress("Following every answer")
    def turns(self) -> dict[Hashable, tuple[Frame, Mapping[str, Answer]]]:
        """Every state that answers can lead to, by a breadth-first search from the start.

        Returns
        -------
        dict
            For each state, its own frame and its answers. The start comes first.

        Raises
        ------
        ValueError
            If there are more than 3,000 states.
        """
        found: dict[Hashable, tuple[Frame, Mapping[str, Answer]]] = {}
        waiting = deque([self.start])
        while waiting:
            state = waiting.popleft()
            if state in found:
                continue
            answers = self._turn(state).answers
            found[state] = (self._frame(state), answers)
            if len(found) > FRAME_BUDGET:
                raise ValueError(f"This dialogue has more than {FRAME_BUDGET:,} states, the budget for a page.")
            waiting.extend(answer.state for answer in answers.values())
        return found

    @shows_progress("Recording the figure")
    def element(self) -> str:
        """The dialogue as a piece of a web page, with every state recorded in it.

        Returns
        -------
        str
            One HTML element. It needs the book's scripts, which `to_html` adds.
        """
        turns = self.turns()
        number_of = {state: number for number, state in enumerate(turns)}
        recording = Recording()
        for state, (frame, answers) in counting(turns.items(), "frames"):
            offers = []
            for label, answer in answers.items():
                offers.append([label, number_of[answer.state], as_json(answer.marks), answer.note])
            recording.add(str(number_of[state]), frame._asdict() | {"answers": offers})
        return render("dialogue", opening=self.frame(), recording=recording.packed())

    def summary(self) -> str:
        """The first question, which is what a saved notebook shows until the cell is run.

        Returns
        -------
        str
        """
        return self.frame().sentence

    def __repr__(self) -> str:
        return f"Dialogue(): {self.summary()}"

    def _turn(self, state: Hashable) -> Turn:
        """Every answer goes through all the earlier states again, so their turns are kept."""
        if state not in self._turns:
            with _naming(state):
                self._turns[state] = Turn(*self.turn(state))
        return self._turns[state]

    def _frame(self, state: Hashable) -> Frame:
        figure, sentence, _ = self._turn(state)
        with _naming(state):
            return as_frame((figure, sentence))


@contextmanager
def _naming(state: Hashable) -> Iterator[None]:
    """Any error in the block says in which state it happened."""
    try:
        yield
    except Exception as error:
        raise ExplorerError(f"The dialogue failed in state {state!r}. {type(error).__name__}: {error}") from error
