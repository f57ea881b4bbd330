"""The JupyterLab views that have no plot: a text box with its answer, and a prediction."""

from collections.abc import Callable
from typing import Any

import anywidget
import ipywidgets
import traitlets
from markupsafe import escape

from rewardlab.explorer import assets
from rewardlab.explorer.lab import button

STALE = "The text has changed, so the answer below is out of date."


class _ShiftEnter(anywidget.AnyWidget):
    """Sends the text of the box around it to the kernel, when the reader presses Shift+Enter there."""

    _esm = assets.script("lab box")
    _css = assets.style()


class TypedView(ipywidgets.VBox):
    """A text `box`, a button, and the answer, which is marked as stale once the text has changed."""

    def __init__(self, answer: Callable[[str], str], example: str, label: str) -> None:
        self._answer = answer
        self._answered_text = example
        self.box = ipywidgets.Textarea(example, rows=8, description=label, layout={"width": "100%"})
        self.box.style.description_width = "initial"
        self.button = button("Check", self._respond)
        self.notice = ipywidgets.HTML()
        self.output = ipywidgets.HTML()
        shift_enter = _ShiftEnter()
        shift_enter.on_msg(self._respond_to_keys)
        row = ipywidgets.Box([self.button, shift_enter]).add_class("rl-presets")
        super().__init__([self.box, row, self.notice, self.output])
        self.add_class("rl-typing")
        self.box.observe(self._mark_if_stale, "value")
        self._respond()

    def _respond_to_keys(self, widget: Any, message: dict[str, str], buffers: Any) -> None:
        self.box.value = message["text"]
        self._respond()

    def _respond(self) -> None:
        self._answered_text = self.box.value
        self._mark_if_stale()
        self._say("Working…")
        self._say(self._answer(self._answered_text))

    def _mark_if_stale(self, change: Any = None) -> None:
        if self.box.value == self._answered_text:
            self.notice.value = ""
            self.output.remove_class("rl-stale")
        else:
            self.notice.value = f'<strong role="alert">{STALE}</strong>'
            self.output.add_class("rl-stale")

    def _say(self, text: str) -> None:
        self.output.value = f'<pre role="status" style="white-space: pre-wrap; line-height: 1.4">{escape(text)}</pre>'


class PredictionView(anywidget.AnyWidget):
    """A prediction. `choice` is the option that the reader chose. Set it to None to ask again."""

    _esm = assets.script("lab prediction")
    _css = assets.style()
    html = traitlets.Unicode().tag(sync=True)
    options = traitlets.Tuple().tag(sync=True)
    choice = traitlets.Unicode(None, allow_none=True).tag(sync=True)
