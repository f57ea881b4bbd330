"""Controls: each is a label and a finite set of values, so that an explorer can be swept and recorded.

A control's *position* is a tuple of whole numbers, one for each of its handles. The page and JupyterLab know only
positions and their texts; the explorer's function sees only values.
"""

import math
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from decimal import Decimal
from fractions import Fraction
from itertools import combinations, islice, pairwise
from numbers import Integral, Real
from typing import Any, TypeAlias

from rewardlab.arithmetic import Number, exact, show

Position: TypeAlias = tuple[int, ...]
Placing: TypeAlias = Callable[[Any], Any]
"""A function from a control's value to its place (x, y) in the figure."""

MAX_VALUES = 10_001
"""Enough for 0 to 1 in steps of 0.0001. A longer list is probably a mistake, and would make a widget slow."""

DEFAULT_STEPS = 20
"""How many steps a slider takes from end to end, when nothing else decides it."""

PIXELS_PER_VALUE = 4
SHORTEST_TRACK = 120
LONGEST_TRACK = 420

MAX_LISTED = 8
"""An error message lists this many of a control's values in full. It shortens a longer list."""

MAX_DIGITS = 9
"""A float with more digits than this is too long to read beside a slider, so it is rounded."""

SAME_FLOAT = 1e-15
"""A few units in a float's last place, so that 0.1 + 0.2 finds the value 0.3.

This looks a value up, and decides no tie. It is tighter than `ROUNDING`, because a slider shows up to 15 digits, and
values that it shows differently must stay apart.
"""


class Control:
    """One handle, which picks one of `values` and shows it as the matching one of `texts`."""

    play = False

    def __init__(
        self,
        values: Sequence[Any],
        texts: Sequence[str],
        value: Any,
        label: str | None,
        at: Placing | None,
        panel: int | Sequence[int],
    ) -> None:
        if at is not None and not callable(at):
            raise TypeError(f"`at` is a function from a value to its place, as in at=lambda x: (x, None), not {at!r}.")
        panels = list(panel) if isinstance(panel, Iterable) else [panel]
        if not panels or not all(isinstance(index, Integral) and index >= 0 for index in panels):
            raise ValueError(f"Panels are counted from 0, so there is no panel {panel!r}.")
        self.at: Placing | None = at
        self.panels: list[int] = [int(index) for index in panels]
        self.label: str | None = label
        self.values: tuple[Any, ...] = tuple(values)
        self.texts: tuple[str, ...] = tuple(texts)
        if not self.values:
            raise ValueError(f"{self._name} has no values.")
        if len(set(self.texts)) < len(self.texts):
            repeated = [text for text, times in Counter(self.texts).items() if times > 1]
            raise ValueError(f"{self._name} shows two of its values as {min(repeated)!r}.")
        self.start: Position = (0,) if value is None else self.position_of(value)

    @property
    def _name(self) -> str:
        """How an error message refers to this control."""
        kind = type(self).__name__.lower()
        return f"The {kind} {self.label!r}" if self.label else f"The {kind}"

    @property
    def value(self) -> Any:
        """The starting value."""
        return self.value_at(self.start)

    @property
    def size(self) -> int:
        """How many positions the control has."""
        return len(self.values)

    @property
    def track_pixels(self) -> int:
        """How long a slider over these values should be, where there is room, so that a hand can stop on each."""
        return min(max(PIXELS_PER_VALUE * len(self.values), SHORTEST_TRACK), LONGEST_TRACK)

    def positions(self) -> Iterator[Position]:
        """Every position, in order."""
        return ((index,) for index in range(self.size))

    def value_at(self, position: Position) -> Any:
        """The value that the explorer's function gets at `position`."""
        return self.values[position[0]]

    def position_of(self, value: Any) -> Position:
        """The position at which the control has `value`."""
        return (self._index(value),)

    def text_at(self, position: Position) -> str:
        """The text that the reader sees at `position`."""
        return ", ".join(self.texts[index] for index in position)

    def _index(self, value: Any) -> int:
        """Where `value` is among the values. Two options may be equal, so the very same object is looked for first."""
        for index, option in enumerate(self.values):
            if option is value:
                return index
        for index, option in enumerate(self.values):
            if same(option, value):
                return index
        offered = self.texts
        if len(offered) > MAX_LISTED:
            offered = (*offered[:3], "…", offered[-1])
        raise ValueError(f"{self._name} has no value {value!r}. It offers {', '.join(offered)}.")


class Slider(Control):
    """A control that picks a number from `low` to `high` in steps of `step`, or one from a list.

    Steps are taken exactly, and values keep the type that they were given in: whole numbers, floats or fractions.
    Text such as `"1/3"` gives fractions.

    Parameters
    ----------
    low : number, or list of numbers
        The lower end, or else all the values.
    high : number, optional
        The upper end. It is always one of the values, even if the last step is then shorter.
    step : number, optional
        By default, whole numbers at least 2 apart go up by 1, and anything else takes 20 steps.
    value : number, optional
        Where the slider starts. By default, at its first value.
    label : str, optional
        The words beside the slider. By default, the name of the argument that it controls.
    text : callable, optional
        Turns a value into the text that the slider shows.
    play : bool, default False
        Whether there is a button that steps through the values. It never starts by itself.
    at : callable, optional
        Takes a value, and returns its place `(x, y)` in the figure, or None if it has none. Clicking or dragging in
        the figure then picks the value whose place is nearest. A coordinate that is None does not count.
    panel : int or list of int, default 0
        The panel that those places are in, counted from 0, or several that all have them.

    Raises
    ------
    TypeError
        If there is neither a list nor two ends, or if there are both.
    ValueError
        If the ends are in the wrong order, the step is not positive, there are no values or more than 10,001, two
        values look the same, or `value` is not one of them.

    Examples
    --------
    >>> Slider(0, 0.4, step=0.1).values
    (0.0, 0.1, 0.2, 0.3, 0.4)
    >>> Slider([0.9, 0.99, 0.99995], value=0.99, label="γ").texts
    ('0.9', '0.99', '0.99995')
    """

    def __init__(
        self,
        low: Number | Iterable[Number],
        high: Number | None = None,
        step: Number | None = None,
        *,
        value: Number | None = None,
        label: str | None = None,
        text: Callable[[Any], str] | None = None,
        play: bool = False,
        at: Placing | None = None,
        panel: int | Sequence[int] = 0,
    ) -> None:
        values: list[Any]
        if isinstance(low, Iterable) and not isinstance(low, str):
            if high is not None or step is not None:
                raise TypeError("A slider takes a list of values, or two ends and a step, but not both.")
            values = [_as_builtin(number) for number in _limited_list(low)]
        elif high is None:
            raise TypeError("A slider needs two ends, as in Slider(0, 1, step=0.1), or a list of values.")
        else:
            values = _steps(low, high, step)
        texts = [str(text(number)) for number in values] if text else _texts(values)
        start = None if value is None else _as_builtin(value)
        super().__init__(values, texts, start, label, at, panel)
        self.play = play

    def position_of(self, value: Any) -> Position:
        """The position at which the slider has `value`.

        Parameters
        ----------
        value : number
            A float may be off by rounding.

        Returns
        -------
        tuple of one int
            The place of `value` in `values`.

        Raises
        ------
        ValueError
            If the slider has no such value.
        """
        if isinstance(value, str | Decimal):
            value = _as_builtin(value)
        return super().position_of(value)


class Choice(Control):
    """A control that picks one of some options from a menu.

    Parameters
    ----------
    options : list or mapping
        The options, which may be any objects. A mapping goes from the text that is shown to the value that is passed.
    value : object, optional
        The option to start with, or its text. By default, the first.
    label : str, optional
        The words beside the menu. By default, the name of the argument that it controls.
    at : callable, optional
        Takes a value, and returns its place `(x, y)` in the figure, or None if it has none. Clicking or dragging in
        the figure then picks the value whose place is nearest. A coordinate that is None does not count.
    panel : int or list of int, default 0
        The panel that those places are in, counted from 0, or several that all have them.

    Raises
    ------
    TypeError
        If `options` is a single string.
    ValueError
        If there are no options or more than 10,001, two look the same, or `value` is not one of them.

    Examples
    --------
    >>> Choice({"safe": 0, "risky": 0.2}, value="risky").value
    0.2
    """

    def __init__(
        self,
        options: Iterable[Any],
        *,
        value: Any = None,
        label: str | None = None,
        at: Placing | None = None,
        panel: int | Sequence[int] = 0,
    ) -> None:
        if isinstance(options, str):
            raise TypeError(f"A choice takes a list of options, as in Choice([{options!r}, ...]).")
        keys = _limited_list(options)
        values = [options[key] for key in keys] if isinstance(options, Mapping) else keys
        super().__init__(values, [str(key) for key in keys], value, label, at, panel)

    def position_of(self, value: Any) -> Position:
        """The position at which the menu has `value`.

        Parameters
        ----------
        value : object
            An option, or its text. A string that could be either is read as an option.

        Returns
        -------
        tuple of one int
            The place of the option in `values`.

        Raises
        ------
        ValueError
            If there is no such option.
        """
        is_a_text = isinstance(value, str) and value in self.texts
        if is_a_text and not any(same(value, option) for option in self.values):
            return (self.texts.index(value),)
        return super().position_of(value)


class Mixture(Control):
    """A control that picks weights that sum to 1, with one slider for each part.

    Its value is a tuple of fractions, and its position counts the steps that each part has. When the reader moves one
    weight, the weights that they set most recently stay, as far as the sum allows.

    Parameters
    ----------
    parts : list of str
        The names of two or more parts.
    step : number, default 0.1
        Every weight is a multiple of this. It must divide 1.
    value : sequence of numbers, of shape (parts,), optional
        The weights to start with. By default, they are as even as `step` allows.
    label : str, optional
        The words above the sliders. By default, the name of the argument that they control.
    at : callable, optional
        Takes a value, and returns its place `(x, y)` in the figure, or None if it has none. Clicking or dragging in
        the figure then picks the value whose place is nearest. A coordinate that is None does not count.
    panel : int or list of int, default 0
        The panel that those places are in, counted from 0, or several that all have them.

    Raises
    ------
    ValueError
        If there are fewer than two parts, `step` does not divide 1, or `value` is not on offer.

    Examples
    --------
    >>> Mixture(["left", "right", "wait"], step="1/7", value=("1/7", "3/7", "3/7")).value
    (Fraction(1, 7), Fraction(3, 7), Fraction(3, 7))
    """

    def __init__(
        self,
        parts: Iterable[str],
        step: Number = 0.1,
        *,
        value: Sequence[Number] | None = None,
        label: str | None = None,
        at: Placing | None = None,
        panel: int | Sequence[int] = 0,
    ) -> None:
        self.parts = tuple(str(part) for part in parts)
        if isinstance(parts, str) or len(self.parts) < 2:
            raise ValueError(f"A mixture needs a list of two or more names, not {parts!r}.")
        unit = exact(step, "A mixture's step")
        if unit.numerator != 1:
            raise ValueError(f"A mixture's step must divide 1, as 0.1 and 1/7 do, but it is {step}.")
        self.units = unit.denominator
        weights = _steps(0, 1, unit)
        if value is None:
            value = [share * unit for share in _even_shares(self.units, len(self.parts))]
        super().__init__(weights, _texts(weights), value, label, at, panel)

    @property
    def size(self) -> int:
        """How many ways there are to share the steps among the parts."""
        dividers = len(self.parts) - 1
        return math.comb(self.units + dividers, dividers)

    def positions(self) -> Iterator[Position]:
        """Every way to share the steps among the parts.

        Put the steps in a row, with a divider between each part and the next. Each choice of places for the dividers
        is one way to share. This method is known as "stars and bars".

        Yields
        ------
        tuple of int, of shape (parts,)
            How many steps each part has.
        """
        dividers = len(self.parts) - 1
        places = self.units + dividers
        for chosen in combinations(range(places), dividers):
            edges = (-1, *chosen, places)
            yield tuple(right - left - 1 for left, right in pairwise(edges))

    def value_at(self, position: Position) -> tuple[Fraction, ...]:
        """The weights at a position.

        Parameters
        ----------
        position : tuple of int, of shape (parts,)
            How many steps each part has.

        Returns
        -------
        tuple of Fraction, of shape (parts,)
        """
        return tuple(self.values[steps] for steps in position)

    def position_of(self, value: Any) -> Position:
        """The position at which the mixture has the weights `value`.

        Parameters
        ----------
        value : sequence of numbers, of shape (parts,)

        Returns
        -------
        tuple of int, of shape (parts,)
            How many steps each part has.

        Raises
        ------
        ValueError
            Unless there is one weight for each part, each is a multiple of the step, and they sum to 1.
        """
        weights = tuple(value) if isinstance(value, Iterable) else ()
        if len(weights) != len(self.parts):
            raise ValueError(f"{self._name} needs {len(self.parts)} weights, not {value!r}.")
        position = tuple(self._index(_as_builtin(weight)) for weight in weights)
        if sum(position) != self.units:
            total = Fraction(sum(position), self.units)
            raise ValueError(f"{self._name} has weights that sum to {show(total)}, not 1.")
        return position

    def rebalanced(self, position: Position, moved: int, earlier: Sequence[int] = ()) -> Position:
        """The position once one handle has moved, and the others have made up the sum.

        Handles that the reader has never moved give way first, starting after the moved one. Then the others do, in
        the order in which they were last moved.

        Parameters
        ----------
        position : tuple of int, of shape (parts,)
            Where the handles are just after the move. Their weights need not sum to 1.
        moved : int
            Which handle the reader moved. It stays where it is.
        earlier : sequence of int, optional
            The handles that the reader moved before, once each, with the latest last.

        Returns
        -------
        tuple of int, of shape (parts,)
            A position whose weights sum to 1.
        """
        handles = list(position)
        after_it = [(moved + offset) % len(handles) for offset in range(1, len(handles))]
        never_moved = [other for other in after_it if other not in earlier]
        moved_before = [other for other in earlier if other != moved]
        for other in never_moved + moved_before:
            shortfall = self.units - sum(handles)
            handles[other] = max(0, handles[other] + shortfall)
        return tuple(handles)


def same(first: Any, second: Any) -> bool:
    """Whether two values are one, allowing for a float's rounding. Arrays are the same only as themselves."""
    if not (isinstance(first, Real) and isinstance(second, Real)):
        return first is second or (first == second) is True
    if isinstance(first, float) or isinstance(second, float):
        return math.isclose(first, second, rel_tol=SAME_FLOAT)
    return first == second


def _limited_list(values: Iterable[Any]) -> list[Any]:
    """`values` as a list. If there are too many, they are refused without reading them all."""
    listed = list(islice(values, MAX_VALUES + 1))
    if len(listed) > MAX_VALUES:
        raise ValueError(f"A control may have {MAX_VALUES:,} values. Take a larger step, or a shorter list.")
    return listed


def _as_builtin(number: Any) -> int | float | Fraction:
    """Any kind of number, such as NumPy's, as one of Python's own. Text becomes a fraction."""
    value = exact(number, "A control's value")
    if isinstance(number, Integral):
        return int(value)
    if isinstance(number, Fraction | str):
        return value
    return float(value)


def _even_shares(total: int, parts: int) -> list[int]:
    """Whole numbers that sum to `total`, and are as even as they can be. The larger ones come first."""
    share, left_over = divmod(total, parts)
    return [share + 1 if part < left_over else share for part in range(parts)]


def _steps(low: Number, high: Number, step: Number | None) -> list[Any]:
    """The numbers from `low` to `high`, with both ends, in the type that the arguments have."""
    types = {type(_as_builtin(number)) for number in (low, high, step) if number is not None}
    first = exact(low)
    last = exact(high)
    if first >= last:
        raise ValueError(f"A slider goes from low to high, but {low} is not below {high}.")

    if step is not None:
        stride = exact(step)
    elif types == {int} and last - first > 1:
        stride = Fraction(1)
    else:
        stride = (last - first) / DEFAULT_STEPS
    if stride <= 0:
        raise ValueError(f"A slider's step must be positive, but it is {step}.")

    convert: Callable[[Fraction], Any] = float
    if Fraction in types:
        convert = Fraction
    elif types == {int} and stride.denominator == 1:
        convert = int

    count = math.ceil((last - first) / stride) + 1
    return [convert(min(first + index * stride, last)) for index in _limited_list(range(count))]


def _texts(values: Sequence[int | float | Fraction]) -> list[str]:
    """Each value in full, except that a float with a long tail is rounded, as far as keeps the values apart."""
    # A float's digits after the fifteenth are only rounding error.
    cleaned = [float(f"{value:.15g}") if isinstance(value, float) else value for value in values]
    distinct = len({exact(value) for value in cleaned})
    places = 3
    while True:
        texts = [_text(value, places) for value in cleaned]
        if len(set(texts)) >= distinct:
            return texts
        places += 1


def _text(value: int | float | Fraction, places: int) -> str:
    """`value` in full, or to `places` decimals if it is a long float."""
    is_long = isinstance(value, float) and len(repr(value).strip("-0.")) > MAX_DIGITS
    return str(show(exact(value), places if is_long else None))
