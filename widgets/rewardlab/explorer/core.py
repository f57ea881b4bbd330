"""An explorer: a pure function from control values to a figure and one sentence."""

import inspect
import math
from collections.abc import Callable, Iterator, Mapping
from functools import cached_property, partial
from itertools import product
from typing import Any, TypeAlias

from rewardlab.explorer.controls import Control, Mixture, Position, Slider
from rewardlab.explorer.frames import Frame, Recording, as_frame
from rewardlab.explorer.page import FRAME_BUDGET, Shown
from rewardlab.explorer.rendering import render
from rewardlab.explorer.steering import steering
from rewardlab.progress import counting, shows_progress

Setting: TypeAlias = dict[str, Position]
"""The position of every control, by name."""


class ExplorerError(RuntimeError):
    """An explorer's function failed. The message names the control values."""


class Explorer(Shown):
    """A figure and a sentence that follow some controls. `explore` makes one.

    Show it as a cell's last line, or write it to a file with `to_html(path)`.

    Attributes
    ----------
    draw : callable
        The function from control values to a figure and a sentence.
    controls : dict
        The controls, by name. A control with only one value is left out, and `draw` always gets that value.
    presets : dict
        For each preset's name, the position of every control.
    """

    def __init__(
        self, draw: Callable[..., Any], controls: Mapping[str, Control], presets: Mapping[str, Mapping[str, Any]]
    ) -> None:
        _check_controls(draw, controls)
        fixed_values = {name: control.value for name, control in controls.items() if control.size == 1}
        self.draw = partial(draw, **fixed_values)
        self.controls = {name: control for name, control in controls.items() if control.size > 1}
        self.presets = {str(name): self._setting(values) for name, values in presets.items()}

    def frame(self, **values: Any) -> Frame:
        """The figure and the sentence at some values of the controls.

        Parameters
        ----------
        **values : object
            A value for each control, by name. A control that is not named keeps its starting value.

        Returns
        -------
        Frame
            The pair `(figure, sentence)`. The figure is a plotly dictionary.

        Raises
        ------
        ValueError
            If there is no such control, or a control has no such value.
        ExplorerError
            If the explorer's function fails.
        """
        return self._frame(self._setting(values))

    @property
    def size(self) -> int:
        """How many frames a recording has."""
        return math.prod(control.size for control in self.controls.values())

    def grid(self) -> Iterator[dict[str, Any]]:
        """Every combination of control values.

        Returns
        -------
        iterator of dict
            Each gives a value for every control, and can be passed on as `frame(**values)`.
        """
        return (self._values(setting) for setting in self._all_settings())

    @cached_property
    def view(self) -> Any:
        """The ipywidget that JupyterLab shows."""
        from rewardlab.explorer.lab import ExplorerView  # ipywidgets is slow to import, and a page needs none of it

        return ExplorerView(self.controls, self.presets, self._frame, opening=lambda: self._opening)

    @property
    def widgets(self) -> dict[str, Any]:
        """The ipywidget of each control. Read, set or link its `value`."""
        return dict(self.view.widgets)

    @shows_progress("Recording the figure")
    def element(self) -> str:
        """The explorer as a piece of a web page, with every frame recorded in it.

        Returns
        -------
        str
            One HTML element. It needs the book's scripts, which `to_html` adds.

        Raises
        ------
        ValueError
            If there are more than 3,000 frames.
        ExplorerError
            If the explorer's function fails at any setting.
        """
        if self.size > FRAME_BUDGET:
            sizes = " × ".join(f"{control.size:,} ({name})" for name, control in self.controls.items())
            raise ValueError(
                f"Recording this explorer takes {sizes} = {self.size:,} frames, and the budget is {FRAME_BUDGET:,}. "
                "Take larger steps, or fewer controls. In JupyterLab there is no budget."
            )
        recording = Recording()
        for setting in counting(self._all_settings(), "frames", self.size):
            recording.add(_key(setting), self._frame(setting)._asdict())
        return render(
            "explorer",
            controls=[(name, _kind(control), control) for name, control in self.controls.items()],
            presets={name: _key(setting) for name, setting in self.presets.items()},
            steering=steering(self.controls),
            opening=self.frame(),
            recording=recording.packed(),
        )

    def summary(self) -> str:
        """The opening sentence, which is what a saved notebook shows until the cell is run.

        Returns
        -------
        str
            If the explorer's function fails, the reason.
        """
        try:
            return self._opening.sentence
        except ExplorerError as error:
            return str(error)

    @cached_property
    def _opening(self) -> Frame:
        """Showing an explorer needs this in several formats, and a frame may be slow to draw."""
        return self.frame()

    def __repr__(self) -> str:
        return f"Explorer({', '.join(self.controls)}): {self.summary()}"

    def _setting(self, values: Mapping[str, Any]) -> Setting:
        """The setting in which the named controls have `values`, and the others are at their starts."""
        unknown = [name for name in values if name not in self.controls]
        if unknown:
            raise ValueError(f"There is no control {unknown[0]!r}. The controls are {list(self.controls)}.")
        setting = {}
        for name, control in self.controls.items():
            setting[name] = control.position_of(values[name]) if name in values else control.start
        return setting

    def _values(self, setting: Setting) -> dict[str, Any]:
        return {name: self.controls[name].value_at(position) for name, position in setting.items()}

    def _all_settings(self) -> Iterator[Setting]:
        each_controls_positions = [control.positions() for control in self.controls.values()]
        for positions in product(*each_controls_positions):
            yield dict(zip(self.controls, positions, strict=True))

    @shows_progress("Drawing the figure")
    def _frame(self, setting: Setting) -> Frame:
        try:
            return as_frame(self.draw(**self._values(setting)))
        except Exception as error:
            shown = [f"{name} = {self.controls[name].text_at(position)}" for name, position in setting.items()]
            where = f" at {', '.join(shown)}" if shown else ""
            raise ExplorerError(f"The figure failed{where}. {type(error).__name__}: {error}") from error


def _check_controls(draw: Callable[..., Any], controls: Mapping[str, Control]) -> None:
    """Refuse anything that is not a control, and controls whose names are not the arguments of `draw`."""
    for name, control in controls.items():
        if not isinstance(control, Control):
            raise TypeError(f"{name}={control!r} is not a control. Use a Slider, a Choice or a Mixture.")
    try:
        inspect.signature(draw).bind(**controls)
    except TypeError as error:
        raise TypeError(f"The function and the controls {list(controls)} do not match: {error}.") from None


def _kind(control: Control) -> str:
    """The page template's name for this kind of control."""
    if isinstance(control, Slider):
        return "slider"
    if isinstance(control, Mixture):
        return "mixture"
    return "choice"


def _key(setting: Setting) -> str:
    """The name of a frame in a recording: where each handle is, as in "3,0,12". The page's script does the same."""
    handles: list[int] = []
    for position in setting.values():
        handles.extend(position)
    return ",".join(str(handle) for handle in handles)


def explore(
    draw: Callable[..., Any], /, *, presets: Mapping[str, Mapping[str, Any]] | None = None, **controls: Control
) -> Explorer:
    """Put controls on a function that draws a figure and says what it shows.

    JupyterLab calls the function each time that a control moves. A web page replays a recording of every setting. So
    the function's result must depend only on its arguments.

    Parameters
    ----------
    draw : callable
        Takes one argument for each control, and returns `(figure, sentence)`. The figure is a plotly `Figure`, or a
        dictionary with its data and layout.
    presets : mapping, optional
        Settings that get a button each, as in `{"Myopic": {"gamma": 0}}`.
    **controls : Slider, Choice or Mixture
        A control for each argument of `draw`, under that argument's name.

    Returns
    -------
    Explorer

    Raises
    ------
    TypeError
        If something is not a control, or the controls do not match the arguments of `draw`.
    ValueError
        If a preset names a control or a value that does not exist.

    Examples
    --------
    >>> def draw(gamma):
    ...     weights = [gamma**n for n in range(20)]
    ...     return {"data": [{"type": "bar", "y": weights}]}, f"The third step counts {weights[2]:.2f}."
    >>> explore(draw, gamma=Slider(0, 1, step=0.05, value=0.9, label="γ"))
    Explorer(gamma): The third step counts 0.81.
    """
    return Explorer(draw, controls, presets or {})
