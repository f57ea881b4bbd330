"""An explorer: a pure function from control values to a figure and one sentence."""

import inspect
import math
from collections.abc import Callable, Iterator, Mapping
from functools import cached_property, partial
from itertools import product
from typing import Any, TypeAlias

from rewardlab.explorer.controls import Control, Mixture, Position, Slider
from rewardlab.explorer.frames import Frame, Recording, as_frame
from rewardlab.explorer.page import FRAME_BUDGET, Shown, render

Setting: TypeAlias = dict[str, Position]


class ExplorerError(RuntimeError):
    """An explorer's function failed. The message names the control values."""


class Explorer(Shown):
    """What `explore` returns. Show it as a cell's last line."""

    def __init__(
        self, draw: Callable[..., Any], controls: Mapping[str, Control], presets: Mapping[str, Mapping[str, Any]]
    ) -> None:
        for name, control in controls.items():
            if not isinstance(control, Control):
                raise TypeError(f"{name}={control!r} is not a control. Use a Slider, a Choice or a Mixture.")
        try:
            inspect.signature(draw).bind(**controls)
        except TypeError as error:
            raise TypeError(f"The function and the controls {list(controls)} do not match: {error}.") from None
        self.draw = partial(draw, **{name: c.value for name, c in controls.items() if c.size == 1})
        self.controls = {name: c for name, c in controls.items() if c.size > 1}  # one value is no choice
        self.presets = {str(name): self._setting(values) for name, values in presets.items()}

    def _setting(self, values: Mapping[str, Any]) -> Setting:
        for name in values.keys() - self.controls.keys():
            raise ValueError(f"There is no control {name!r}. The controls are {list(self.controls)}.")
        return {name: c.position_of(values[name]) if name in values else c.start for name, c in self.controls.items()}

    def _values(self, setting: Setting) -> dict[str, Any]:
        return {name: self.controls[name].value_at(position) for name, position in setting.items()}

    def _settings(self) -> Iterator[Setting]:
        for positions in product(*(control.positions() for control in self.controls.values())):
            yield dict(zip(self.controls, positions, strict=True))

    def _frame(self, setting: Setting) -> Frame:
        try:
            return as_frame(self.draw(**self._values(setting)))
        except Exception as error:
            where = ", ".join(f"{name} = {self.controls[name].text_at(p)}" for name, p in setting.items())
            raise ExplorerError(
                f"The figure failed{where and ' at '}{where}. {type(error).__name__}: {error}"
            ) from error

    def frame(self, **values: Any) -> Frame:
        """The figure and sentence at `values`. A control that is not named keeps its starting value."""
        return self._frame(self._setting(values))

    @property
    def size(self) -> int:
        """How many frames a recording has."""
        return math.prod(control.size for control in self.controls.values())

    def grid(self) -> Iterator[dict[str, Any]]:
        """Every combination of control values."""
        return map(self._values, self._settings())

    @cached_property
    def view(self) -> Any:
        from rewardlab.explorer.lab import ExplorerView  # ipywidgets is slow to import, and a page needs none of it

        return ExplorerView(self.controls, self.presets, self._frame)

    @property
    def widgets(self) -> dict[str, Any]:
        """The ipywidget of each control. Read, set or link its `value`."""
        return dict(self.view.widgets)

    def element(self) -> str:
        if self.size > FRAME_BUDGET:
            sizes = " × ".join(f"{control.size:,} ({name})" for name, control in self.controls.items())
            raise ValueError(
                f"Recording this explorer takes {sizes} = {self.size:,} frames, and the budget is {FRAME_BUDGET:,}. "
                "Take larger steps, or fewer controls. In JupyterLab there is no budget."
            )
        recording = Recording()
        for setting in self._settings():
            recording.add(_key(setting), self._frame(setting)._asdict())
        kinds = {Slider: "slider", Mixture: "mixture"}
        return render(
            "explorer",
            controls=[(name, kinds.get(type(control), "choice"), control) for name, control in self.controls.items()],
            presets={name: _key(setting) for name, setting in self.presets.items()},
            opening=self.frame(),
            recording=recording.packed(),
        )

    def __repr__(self) -> str:
        try:
            sentence = self.frame().sentence
        except ExplorerError as error:
            sentence = str(error)
        return f"Explorer({', '.join(self.controls)}): {sentence}"


def _key(setting: Setting) -> str:
    return ",".join(str(handle) for position in setting.values() for handle in position)


def explore(
    draw: Callable[..., Any], /, *, presets: Mapping[str, Mapping[str, Any]] | None = None, **controls: Control
) -> Explorer:
    """Put controls on `draw`, which takes one argument a control and returns (plotly figure, sentence).

    `presets` names settings worth coming back to, as in `{"Myopic": {"gamma": 0}}`.

    >>> def draw(gamma):
    ...     weights = [gamma**n for n in range(20)]
    ...     return {"data": [{"type": "bar", "y": weights}]}, f"The third step counts {weights[2]:.2f}."
    >>> explore(draw, gamma=Slider(0, 1, step=0.05, value=0.9, label="γ"))
    Explorer(gamma): The third step counts 0.81.
    """
    return Explorer(draw, controls, presets or {})
