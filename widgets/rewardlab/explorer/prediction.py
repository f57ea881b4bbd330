"""A prediction: the reader commits to an answer, and only then does the explanation unfold."""

from collections.abc import Iterable
from functools import cached_property
from typing import Any

from rewardlab.explorer.page import Shown
from rewardlab.explorer.rendering import render


class PredictionQuestion(Shown):
    """A question with some answers to choose from, and a folded explanation. `predict` makes one."""

    def __init__(self, question: str, options: Iterable[object], answer: object, explanation: str) -> None:
        if isinstance(options, str):
            raise TypeError(f"A prediction takes a list of options, as in [{options!r}, ...].")
        self.question = question
        self.options = [str(option) for option in options]
        self.answer = None if answer is None else str(answer)
        self.explanation = explanation
        if len(self.options) < 2 or len(set(self.options)) < len(self.options):
            raise ValueError(f"A prediction needs two or more options that differ, not {self.options}.")
        if self.answer is not None and self.answer not in self.options:
            raise ValueError(f"The answer {self.answer!r} is not one of the options {self.options}.")

    @cached_property
    def view(self) -> Any:
        """The ipywidget that JupyterLab shows. Its `choice` is the reader's option, or None until they choose."""
        from rewardlab.explorer.lab_text import PredictionView  # ipywidgets is slow to import

        return PredictionView(html=self.element(), options=self.options)

    def element(self) -> str:
        """The prediction as a piece of a web page."""
        return render(
            "prediction",
            question=self.question,
            options=self.options,
            answer=self.answer,
            explanation=self.explanation,
        )

    def __repr__(self) -> str:
        return f"Predict: {self.question} ({' / '.join(self.options)})"


def predict(question: str, options: Iterable[object], *, answer: object = None, explanation: str) -> PredictionQuestion:
    """Ask the reader to commit to an answer, and then unfold the explanation.

    Show it as a cell's last line, or write it to a file with `to_html(path)`. All of its text is plain text.

    Parameters
    ----------
    question : str
    options : list
        Two or more answers. Each gets a button.
    answer : object, optional
        The option that is right. Leave it out if the question asks for an opinion.
    explanation : str
        What the reader sees once they have chosen.

    Returns
    -------
    PredictionQuestion
        In JupyterLab, its `view.choice` is the option that the reader chose, or None.

    Raises
    ------
    TypeError
        If `options` is a single string.
    ValueError
        If there are fewer than two options, two look the same, or `answer` is not one of them.

    Examples
    --------
    >>> predict("What is 0.9 to the tenth?", [0.1, 0.35, 0.6], answer=0.35, explanation="It is near 1/e.")
    Predict: What is 0.9 to the tenth? (0.1 / 0.35 / 0.6)
    """
    return PredictionQuestion(question, options, answer, explanation)
