"""The JupyterLab view: ipywidgets controls that call the function through the kernel, above one plot."""

import json
import traceback
import zlib
from collections.abc import Callable, Mapping
from functools import cache, partial
from itertools import zip_longest
from typing import Any

import anywidget
import ipywidgets
import traitlets
from markupsafe import escape

from rewardlab.explorer import assets
from rewardlab.explorer.controls import Control, Mixture, Position, Slider, same
from rewardlab.explorer.frames import Frame


class _Library(anywidget.AnyWidget):
    _esm = "export default {}"
    deflated = traitlets.Bytes().tag(sync=True)


@cache
def _library() -> _Library:
    """plotly.js is 5 MB, so every plot in a kernel takes it from this one model.

    It travels as deflated bytes. As JSON text it is slow enough that a reloaded page may give up on all its widgets.
    """
    return _Library(deflated=zlib.compress(assets.plotly_script().encode(), 1))


class Plot(anywidget.AnyWidget):
    """A figure and its sentence, replaced whole on each change."""

    _esm = assets.script("lab")
    _css = assets.style()
    library = traitlets.Unicode().tag(sync=True)
    frame = traitlets.Unicode("{}").tag(sync=True)

    def __init__(self) -> None:
        if _library().comm is None:  # the reader has closed all widgets
            _library.cache_clear()
        super().__init__(library=_library().model_id)

    def show(self, frame: Callable[[], Frame]) -> None:
        """Show `frame()`, or the reason why there is none."""
        try:
            self.frame = json.dumps(frame()._asdict())
        except Exception as error:
            place = traceback.extract_tb((error.__cause__ or error).__traceback__)[-1]
            self.frame = json.dumps({"error": f"{error} (in {place.name}, line {place.lineno})"})


def button(text: str, action: Callable[[], None]) -> Any:
    widget = ipywidgets.Button(description=text).add_class("rl-button")
    widget.on_click(lambda _: action())
    return widget


def _handle(control: Control, label: str, index: int) -> Any:
    kind = ipywidgets.SelectionSlider if isinstance(control, Slider | Mixture) else ipywidgets.Dropdown
    options = list(zip(control.texts, control.values, strict=True))
    return kind(options=options, index=index, description=label, equals=same)


def _labelled(handle: Any) -> Any:
    """A widget's own label is cut short, and is read as TeX between dollar signs, so the style sheet hides it."""
    label = ipywidgets.HTML(escape(handle.description)).add_class("rl-label")
    return ipywidgets.Box([label, handle]).add_class("rl-control")


class MixtureWidget(ipywidgets.Box):
    """One slider a part. `value` is the tuple of weights, and always sums to 1."""

    value = traitlets.Any()

    def __init__(self, mixture: Mixture, label: str) -> None:
        self._mixture, self._moving = mixture, False
        self.sliders = [_handle(mixture, part, i) for part, i in zip(mixture.parts, mixture.start, strict=True)]
        title = ipywidgets.HTML(escape(label)).add_class("rl-legend")
        super().__init__([title, *map(_labelled, self.sliders)], value=mixture.value)
        self.add_class("rl-mixture")
        for slider in self.sliders:
            slider.observe(self._slider_moved, "index")

    @traitlets.validate("value")
    def _snap(self, proposal: Any) -> Any:
        return self._mixture.value_at(self._mixture.position_of(proposal.value))

    @traitlets.observe("value")
    def _move_sliders(self, change: Any) -> None:
        self._moving = True
        for slider, index in zip(self.sliders, self._mixture.position_of(change.new), strict=True):
            slider.index = index
        self._moving = False

    def _slider_moved(self, change: Any) -> None:
        if not self._moving:
            position = tuple(slider.index for slider in self.sliders)
            self.value = self._mixture.value_at(self._mixture.rebalanced(position, self.sliders.index(change.owner)))


class ExplorerView(ipywidgets.VBox):
    """Controls, presets and plot."""

    def __init__(
        self,
        controls: Mapping[str, Control],
        presets: Mapping[str, dict[str, Position]],
        frame: Callable[[dict[str, Position]], Frame],
    ) -> None:
        self._controls, self._frame, self._moving = controls, frame, False
        self.plot = Plot()
        self.widgets = {
            name: MixtureWidget(c, c.label or name)
            if isinstance(c, Mixture)
            else _handle(c, c.label or name, c.start[0])
            for name, c in controls.items()
        }
        rows = [w if isinstance(w, MixtureWidget) else _labelled(w) for w in self.widgets.values()]
        buttons = [button(name, partial(self._go_to, setting)) for name, setting in presets.items()]
        boxes = {"rl-controls": rows, "rl-presets": buttons}
        super().__init__(
            [*(ipywidgets.Box(items).add_class(name) for name, items in boxes.items() if items), self.plot]
        )
        self.add_class("rl-explorer")
        for widget in self.widgets.values():
            widget.observe(self._redraw, "value")
        self._redraw()

    def _go_to(self, setting: dict[str, Position]) -> None:
        self._moving = True
        for name, position in setting.items():
            self.widgets[name].value = self._controls[name].value_at(position)
        self._moving = False
        self._redraw()

    def _redraw(self, change: Any = None) -> None:
        if not self._moving:
            self.plot.show(
                lambda: self._frame(
                    {name: c.position_of(self.widgets[name].value) for name, c in self._controls.items()}
                )
            )


class DialogueView(ipywidgets.VBox):
    """Answer buttons and plot. `answers` holds the labels given so far, and can be read or set."""

    answers = traitlets.Tuple()

    def __init__(self, after: Callable[..., tuple[Frame, list[str]]]) -> None:
        self._after, self.plot = after, Plot()
        self._offers: list[Any] = []
        self._backs = [
            button("Undo", lambda: self.set_trait("answers", self.answers[:-1])).add_class("rl-back"),
            button("Start again", lambda: self.set_trait("answers", ())).add_class("rl-back"),
        ]
        self.buttons = ipywidgets.Box().add_class("rl-presets")
        super().__init__([self.buttons, self.plot])
        self.add_class("rl-explorer").add_class("rl-dialogue")
        self._redraw()

    def _answer(self, n: int) -> None:
        if not self._offers[n].disabled:  # a click may have been on its way while the last question was answered
            self.answers = (*self.answers, self._offers[n].description)

    def _offer(self) -> Frame:
        """The present frame. Buttons are reused, so that the keyboard's focus stays where it is."""
        frame, labels = self._after(*self.answers)
        self._offers += [button("", partial(self._answer, n)) for n in range(len(self._offers), len(labels))]
        for widget, label in zip_longest(self._offers, labels):
            widget.description, widget.disabled = label or widget.description, label is None
        self.buttons.children = self._offers + self._backs
        return frame

    @traitlets.observe("answers")
    def _redraw(self, change: Any = None) -> None:
        self.plot.show(self._offer)


class TypedView(ipywidgets.VBox):
    """A text `box`, a button, and the answer."""

    def __init__(self, answer: Callable[[str], str], example: str, label: str) -> None:
        self._answer = answer
        self.box = ipywidgets.Textarea(example, rows=8, description=label, layout={"width": "100%"})
        self.box.style.description_width = "initial"
        self.button, self.output = button("Check", self._respond), ipywidgets.HTML()
        super().__init__([self.box, self.button, self.output])
        self._respond()

    def _respond(self) -> None:
        for respond in (lambda text: "Working…", self._answer):
            self.output.value = (
                '<pre role="status" style="white-space: pre-wrap; line-height: '
                f'1.4">{escape(respond(self.box.value))}</pre>'
            )
