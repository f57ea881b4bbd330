"""A dialogue: an explorer whose control is the reader's answers so far, with undo.

Twenty questions have millions of answer sequences, too many to record. So a dialogue is written over *states*, and
answers that lead to the same state share everything after it. What must stay on show from earlier answers travels
with the answer itself, as marks and a note.
"""

from collections.abc import Callable, Hashable, Mapping, Sequence
from functools import cached_property
from typing import Any, NamedTuple

from rewardlab.explorer.core import ExplorerError
from rewardlab.explorer.frames import Frame, Recording, as_frame, as_json
from rewardlab.explorer.page import FRAME_BUDGET, Shown, render


class Answer(NamedTuple):
    """Where an answer leads. Its `marks` (plotly traces) and its `note` stay in every later figure and sentence."""

    state: Hashable
    marks: Sequence[Any] = ()
    note: str = ""


class Turn(NamedTuple):
    """What the reader sees in one state, and the answers on offer, by label. With none, the dialogue is over."""

    figure: Any
    sentence: str
    answers: Mapping[str, Answer]


class Dialogue(Shown):
    """Questions from `turn(state)`, beginning at `start`.

    >>> def turn(n):
    ...     return Turn({"data": []}, f"{n} to go.", {"Next": Answer(n - 1, note=f"Had {n}.")} if n else {})
    >>> Dialogue(turn, start=2).frame("Next", "Next").sentence
    'Had 2. Had 1. 0 to go.'
    """

    def __init__(self, turn: Callable[[Any], Turn], start: Hashable) -> None:
        self.turn, self.start = turn, start

    def _turn(self, state: Hashable) -> tuple[Frame, Mapping[str, Answer]]:
        try:
            figure, sentence, answers = self.turn(state)
            return as_frame((figure, sentence)), answers
        except Exception as error:
            raise ExplorerError(f"The dialogue failed in state {state!r}. {type(error).__name__}: {error}") from error

    def after(self, *labels: str) -> tuple[Frame, list[str]]:
        """The frame after the answers `labels`, and the labels then on offer."""
        frame, answers = self._turn(self.start)
        given: list[Answer] = []
        for label in labels:
            if label not in answers:
                raise ValueError(
                    f"{label!r} is not on offer after {len(given)} answers. The choice is {list(answers)}."
                )
            given.append(answers[label])
            frame, answers = self._turn(given[-1].state)
        data = [as_json(mark) for answer in given for mark in answer.marks] + frame.figure["data"]
        sentence = " ".join([*(answer.note for answer in given if answer.note), frame.sentence])
        return Frame(frame.figure | {"data": data}, sentence), list(answers)

    def frame(self, *labels: str) -> Frame:
        return self.after(*labels)[0]

    @cached_property
    def view(self) -> Any:
        from rewardlab.explorer.lab import DialogueView

        return DialogueView(self.after)

    def turns(self) -> dict[Hashable, tuple[Frame, Mapping[str, Answer]]]:
        """Every state that answers can lead to, from the start, with its frame and its answers."""
        found, states = {}, [self.start]
        for state in states:
            if state not in found:
                found[state] = self._turn(state)
                states += [answer.state for answer in found[state][1].values()]
            if len(found) > FRAME_BUDGET:
                raise ValueError(f"This dialogue has more than {FRAME_BUDGET:,} states, the budget for a page.")
        return found

    def element(self) -> str:
        recording, turns = Recording(), self.turns()
        numbers = {state: n for n, state in enumerate(turns)}
        for state, (frame, answers) in turns.items():
            offers = [[label, numbers[a.state], as_json(a.marks), a.note] for label, a in answers.items()]
            recording.add(str(numbers[state]), frame._asdict() | {"answers": offers})
        return render("dialogue", opening=self.frame(), recording=recording.packed())

    def __repr__(self) -> str:
        return f"Dialogue(): {self.frame().sentence}"
