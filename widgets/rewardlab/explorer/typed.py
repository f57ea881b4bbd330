"""A text box with an answer under it. Typing needs JupyterLab, so a page shows the worked example."""

from collections.abc import Callable
from functools import cached_property
from typing import Any

from rewardlab.explorer.page import Shown
from rewardlab.explorer.rendering import render


class Typed(Shown):
    """A text box, with an answer under it.

    Parameters
    ----------
    respond : callable
        Takes the text in the box, and returns the answer as text.
    example : str
        The text that the box starts with.
    label : str
        The words beside the box.

    Examples
    --------
    >>> Typed(str.upper, "fare", "A word").answer("wait")
    'WAIT'
    """

    def __init__(self, respond: Callable[[str], str], example: str, label: str) -> None:
        self._respond = respond
        self.example = example
        self.label = label

    def answer(self, text: str) -> str:
        """The answer to some text.

        Parameters
        ----------
        text : str

        Returns
        -------
        str
            What `respond` returns. If it raises a `ValueError`, that error's message.
        """
        try:
            return self._respond(text)
        except ValueError as error:
            return str(error)

    @cached_property
    def view(self) -> Any:
        """The ipywidget that JupyterLab shows."""
        from rewardlab.explorer.lab_text import TypedView  # ipywidgets is slow to import

        return TypedView(self.answer, self.example, self.label)

    def element(self) -> str:
        """The example and its answer, as a piece of a web page.

        Returns
        -------
        str
            One HTML element.
        """
        return render("typed", label=self.label, example=self.example, answer=self._respond(self.example))

    def __repr__(self) -> str:
        return self.answer(self.example)
