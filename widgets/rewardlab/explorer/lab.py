"""The JupyterLab view: ipywidgets controls that call the function through the kernel, above one plot."""

import json
import traceback
import zlib
from collections.abc import Callable, Mapping
from functools import cache, partial
from typing import Any

import anywidget
import ipywidgets
import traitlets
from markupsafe import escape

from rewardlab.explorer import assets, plotly_js
from rewardlab.explorer.controls import Control, Mixture, Position, Slider, same
from rewardlab.explorer.frames import Frame
from rewardlab.explorer.steering import steering
from rewardlab.progress import bars_shown_by


class _Library(anywidget.AnyWidget):
    """A widget that shows nothing, and only carries plotly.js to the browser."""

    _esm = assets.script("lab library")
    deflated = traitlets.Bytes().tag(sync=True)


@cache
def _library() -> _Library:
    """The one copy of plotly.js. It is 5 MB, so every plot in a kernel takes it from here.

    It travels as deflated bytes. As JSON text it is slow enough that a reloaded page may give up on all its widgets.
    """
    text = plotly_js.with_rare_modules_unread(plotly_js.with_internals(plotly_js.installed()))
    return _Library(deflated=zlib.compress(text, level=zlib.Z_BEST_SPEED))


class Plot(anywidget.AnyWidget):
    """A figure and its sentence, replaced whole on each change.

    When the reader clicks in the figure or plays it, the browser sets `request` to the moves that they want.
    """

    _esm = assets.script("lab")
    _css = assets.style()
    library = traitlets.Unicode().tag(sync=True)
    frame = traitlets.Unicode("{}").tag(sync=True)
    progress = traitlets.Unicode().tag(sync=True)
    steering = traitlets.Tuple().tag(sync=True)
    request = traitlets.Dict().tag(sync=True)

    def __init__(self, controls: Mapping[str, Control]) -> None:
        if _library().comm is None:  # the reader has closed all widgets
            _library.cache_clear()
        super().__init__(library=_library().model_id, steering=steering(controls))

    def show(self, frame: Callable[[], Frame], setting: Mapping[str, Position]) -> None:
        """Show `frame()`, or the reason why there is none. `setting` is where the controls are."""
        is_first = self.frame == "{}"  # the plot is not on the screen yet, so a bar goes under the cell
        try:
            with bars_shown_by(None if is_first else partial(self.set_trait, "progress")):
                shown = frame()._asdict()
        except Exception as error:
            cause = error.__cause__ or error
            place = traceback.extract_tb(cause.__traceback__)[-1]
            shown = {"error": f"{error} (in {place.name}, line {place.lineno})"}
        self.frame = json.dumps(shown | {"setting": setting})


def button(text: str, action: Callable[[], None]) -> Any:
    """A button that calls `action` when it is clicked."""
    widget = ipywidgets.Button(description=text).add_class("rl-button")
    widget.on_click(lambda _: action())
    return widget


def _handle(control: Control, label: str, index: int) -> Any:
    """A slider or a menu over the values of `control`, which starts at the one numbered `index`."""
    options = list(zip(control.texts, control.values, strict=True))
    if isinstance(control, Slider | Mixture):
        kind = ipywidgets.SelectionSlider
        longest_text = max(len(text) for text in control.texts)
        width = f"calc({control.track_pixels}px + {longest_text + 4}ch)"
    else:
        kind = ipywidgets.Dropdown
        width = "auto"
    return kind(options=options, index=index, description=label, equals=same, layout={"width": width})


def _labelled(handle: Any) -> Any:
    """`handle` with a label beside it.

    A widget's own label is cut short, and is read as TeX between dollar signs, so the style sheet hides it.
    """
    label = ipywidgets.HTML(escape(handle.description)).add_class("rl-label")
    return ipywidgets.Box([label, handle]).add_class("rl-control")


class MixtureWidget(ipywidgets.Box):
    """One slider a part. `value` is the tuple of weights, and always sums to 1."""

    value = traitlets.Any()

    def __init__(self, mixture: Mixture, label: str) -> None:
        self._mixture = mixture
        self._moving = False  # true while this code, and not the reader, is moving the sliders
        self._earlier: list[int] = []  # the sliders that the reader has moved, with the latest last
        self.sliders = [_handle(mixture, part, index) for part, index in zip(mixture.parts, mixture.start, strict=True)]
        title = ipywidgets.HTML(escape(label)).add_class("rl-legend")
        rows = [_labelled(slider) for slider in self.sliders]
        super().__init__([title, *rows], value=mixture.value)
        self.add_class("rl-mixture")
        for slider in self.sliders:
            slider.observe(self._slider_moved, "index")

    @traitlets.validate("value")
    def _snap(self, proposal: Any) -> Any:
        """Turn weights that were set from Python into the mixture's own fractions, or refuse them."""
        position = self._mixture.position_of(proposal.value)
        return self._mixture.value_at(position)

    @traitlets.observe("value")
    def _move_sliders(self, change: Any) -> None:
        self._earlier = []  # weights that are set all at once are equally recent
        self._place_sliders(self._mixture.position_of(change.new))

    def _place_sliders(self, position: Position) -> None:
        self._moving = True
        for slider, index in zip(self.sliders, position, strict=True):
            slider.index = index
        self._moving = False

    def _slider_moved(self, change: Any) -> None:
        if self._moving:
            return
        position = tuple(slider.index for slider in self.sliders)
        moved = self.sliders.index(change.owner)
        earlier = [slider for slider in self._earlier if slider != moved]
        self.value = self._mixture.value_at(self._mixture.rebalanced(position, moved, earlier))
        self._earlier = [*earlier, moved]


class ExplorerView(ipywidgets.VBox):
    """Controls, presets and plot. `frame` draws any setting, and `opening` gives the frame of the first."""

    def __init__(
        self,
        controls: Mapping[str, Control],
        presets: Mapping[str, dict[str, Position]],
        frame: Callable[[dict[str, Position]], Frame],
        opening: Callable[[], Frame],
    ) -> None:
        self._controls = controls
        self._frame = frame
        self._moving = False  # true while a preset moves the controls, so that the plot is redrawn only once
        self.plot = Plot(controls)

        self.widgets: dict[str, Any] = {}
        rows = []
        playable = [name for name, control in controls.items() if control.play]
        for name, control in controls.items():
            label = control.label or name
            if isinstance(control, Mixture):
                self.widgets[name] = MixtureWidget(control, label)
                rows.append(self.widgets[name])
            else:
                self.widgets[name] = _handle(control, label, control.start[0])
                rows.append(_labelled(self.widgets[name]))
            if control.play:
                rows[-1].add_class(f"rl-playable-{playable.index(name)}")  # the script puts its button there
        buttons = [button(name, partial(self._go_to, setting)) for name, setting in presets.items()]

        boxes = []
        if rows:
            boxes.append(ipywidgets.Box(rows).add_class("rl-controls"))
        if buttons:
            boxes.append(ipywidgets.Box(buttons).add_class("rl-presets"))
        super().__init__([*boxes, self.plot])
        self.add_class("rl-explorer")

        for widget in self.widgets.values():
            widget.observe(self._redraw, "value")
        self.plot.observe(self._grant, "request")
        self.plot.show(opening, {name: control.start for name, control in controls.items()})

    def _grant(self, change: Any) -> None:
        self._go_to({name: tuple(position) for name, position in change.new["changes"].items()})

    def _go_to(self, setting: dict[str, Position]) -> None:
        self._moving = True
        for name, position in setting.items():
            self.widgets[name].value = self._controls[name].value_at(position)
        self._moving = False
        self._redraw()

    def _redraw(self, change: Any = None) -> None:
        if self._moving:
            return
        setting = {name: control.position_of(self.widgets[name].value) for name, control in self._controls.items()}
        self.plot.show(partial(self._frame, setting), setting)


class DialogueView(ipywidgets.VBox):
    """Answer buttons and plot. `answers` holds the labels given so far, and can be read or set."""

    answers = traitlets.Tuple()

    def __init__(self, after: Callable[..., tuple[Frame, list[str]]]) -> None:
        self._after = after
        self.plot = Plot(controls={})
        self._answer_buttons: list[Any] = []
        self._back_buttons = [
            button("Undo", self._undo).add_class("rl-back"),
            button("Start again", self._start_again).add_class("rl-back"),
        ]
        self.buttons = ipywidgets.Box().add_class("rl-presets")
        super().__init__([self.buttons, self.plot])
        self.add_class("rl-explorer").add_class("rl-dialogue")
        self._redraw()

    def _undo(self) -> None:
        self.answers = self.answers[:-1]

    def _start_again(self) -> None:
        self.answers = ()

    def _answer(self, index: int) -> None:
        clicked = self._answer_buttons[index]
        if not clicked.disabled:  # a click may have been on its way while the last question was answered
            self.answers = (*self.answers, clicked.description)

    def _offer(self, labels: list[str]) -> None:
        """Put `labels` on the buttons. Buttons are reused, so that the keyboard's focus stays where it is."""
        for index in range(len(self._answer_buttons), len(labels)):
            self._answer_buttons.append(button("", partial(self._answer, index)))
        for index, widget in enumerate(self._answer_buttons):
            is_needed = index < len(labels)
            if is_needed:
                widget.description = labels[index]
            widget.disabled = not is_needed
        self.buttons.children = self._answer_buttons + self._back_buttons

    def _take_turn(self) -> Frame:
        """Offer the next answers, and return the frame that goes with them."""
        frame, labels = self._after(*self.answers)
        self._offer(labels)
        return frame

    @traitlets.observe("answers")
    def _redraw(self, change: Any = None) -> None:
        self.plot.show(self._take_turn, setting={})
