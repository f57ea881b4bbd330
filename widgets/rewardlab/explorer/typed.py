"""A text box with an answer under it. Typing needs JupyterLab, so a page shows the worked example."""

from collections.abc import Callable
from functools import cached_property
from typing import Any

from rewardlab.explorer.page import Shown, render


class Typed(Shown):
    """`respond(text)` gives the answer as text. A `ValueError` from it is shown as the answer."""

    def __init__(self, respond: Callable[[str], str], example: str, label: str) -> None:
        self._respond, self.example, self.label = respond, example, label

    def answer(self, text: str) -> str:
        try:
            return self._respond(text)
        except ValueError as error:
            return str(error)

    @cached_property
    def view(self) -> Any:
        from rewardlab.explorer.lab import TypedView

        return TypedView(self.answer, self.example, self.label)

    def element(self) -> str:
        return render("typed", label=self.label, example=self.example, answer=self._respond(self.example))

    def __repr__(self) -> str:
        return self.answer(self.example)
