"""Controls: each is a label and a finite set of values, so that an explorer can be swept and recorded.

A control's *position* is a tuple of whole numbers, one for each of its handles. The page and JupyterLab know only
positions and their texts; the explorer's function sees only values.
"""

import math
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from fractions import Fraction
from itertools import combinations, count, islice, pairwise
from numbers import Integral, Real
from typing import Any, TypeAlias

from rewardlab.arithmetic import Number, exact, show

Position: TypeAlias = tuple[int, ...]

MAX_VALUES = 10_001


class Control:
    """One handle, which picks one of `values` and shows it as the matching one of `texts`."""

    def __init__(self, values: Sequence[Any], texts: Sequence[str], value: Any, label: str | None) -> None:
        self.label, self.values, self.texts = label, tuple(values), tuple(texts)
        if not self.values:
            raise ValueError(f"{self._name} has no values.")
        if len(set(self.texts)) < len(self.texts):
            twice = next(a for a, b in pairwise(sorted(self.texts)) if a == b)
            raise ValueError(f"{self._name} shows two of its values as {twice!r}.")
        self.start: Position = (0,) if value is None else self.position_of(value)

    @property
    def _name(self) -> str:
        return f"The {type(self).__name__.lower()}" + (f" {self.label!r}" if self.label else "")

    @property
    def value(self) -> Any:
        """The starting value."""
        return self.value_at(self.start)

    @property
    def size(self) -> int:
        return len(self.values)

    def positions(self) -> Iterator[Position]:
        return ((i,) for i in range(self.size))

    def value_at(self, position: Position) -> Any:
        return self.values[position[0]]

    def position_of(self, value: Any) -> Position:
        return (self._index(value),)

    def text_at(self, position: Position) -> str:
        return ", ".join(self.texts[i] for i in position)

    def _index(self, value: Any) -> int:
        for matches in (lambda a, b: a is b, same):
            for i, option in enumerate(self.values):
                if matches(option, value):
                    return i
        offered = self.texts if len(self.texts) <= 8 else (*self.texts[:3], "…", self.texts[-1])
        raise ValueError(f"{self._name} has no value {value!r}. It offers {', '.join(offered)}.")


class Slider(Control):
    """A number from `low` to `high` in steps of `step`, or one from a list.

    Steps are taken exactly, and values keep the type that they were given in: whole numbers, floats or fractions.
    Without a `step`, whole numbers at least 2 apart go up by 1, and anything else takes 20 steps. `text` turns a
    value into what the slider shows.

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
    ) -> None:
        values: list[Any]
        if isinstance(low, Iterable) and not isinstance(low, str):
            if high is not None or step is not None:
                raise TypeError("A slider takes a list of values, or two ends and a step, but not both.")
            values = [_plain(v) for v in _at_most(low)]
        elif high is None:
            raise TypeError("A slider needs two ends, as in Slider(0, 1, step=0.1), or a list of values.")
        else:
            values = _steps(low, high, step)
        texts = [str(text(v)) for v in values] if text else _texts(values)
        super().__init__(values, texts, _plain(value) if value is not None else None, label)


class Choice(Control):
    """One of some options: a list, or a mapping from the text shown to the value passed.

    >>> Choice({"safe": 0, "risky": 0.2}, value="risky").value
    0.2
    """

    def __init__(self, options: Iterable[Any], *, value: Any = None, label: str | None = None) -> None:
        if isinstance(options, str):
            raise TypeError(f"A choice takes a list of options, as in Choice([{options!r}, ...]).")
        keys = _at_most(options)
        values = [options[key] for key in keys] if isinstance(options, Mapping) else keys
        super().__init__(values, [str(key) for key in keys], value, label)

    def position_of(self, value: Any) -> Position:
        if isinstance(value, str) and value in self.texts and not any(same(value, v) for v in self.values):
            return (self.texts.index(value),)
        return super().position_of(value)


class Mixture(Control):
    """Weights that sum to 1, one for each of `parts`, as a tuple of fractions. It starts as even as `step` allows.

    >>> Mixture(["left", "right", "wait"], step=1 / 7, value=(1 / 7, 3 / 7, 3 / 7)).value
    (Fraction(1, 7), Fraction(3, 7), Fraction(3, 7))
    """

    def __init__(
        self,
        parts: Iterable[str],
        step: Number = 0.1,
        *,
        value: Sequence[Number] | None = None,
        label: str | None = None,
    ) -> None:
        self.parts = tuple(map(str, parts))
        if isinstance(parts, str) or len(self.parts) < 2:
            raise ValueError(f"A mixture needs a list of two or more names, not {parts!r}.")
        unit = exact(step, "A mixture's step")
        if unit.numerator != 1:
            raise ValueError(f"A mixture's step must divide 1, as 0.1 and 1/7 do, but it is {step}.")
        self.units = unit.denominator
        weights = _steps(0, 1, unit)
        if value is None:
            share, extra = divmod(self.units, len(self.parts))
            value = [(share + (i < extra)) * unit for i in range(len(self.parts))]
        super().__init__(weights, _texts(weights), value, label)

    @property
    def size(self) -> int:
        return math.comb(self.units + len(self.parts) - 1, len(self.parts) - 1)

    def positions(self) -> Iterator[Position]:
        slots = self.units + len(self.parts) - 1
        for bars in combinations(range(slots), len(self.parts) - 1):
            yield tuple(b - a - 1 for a, b in pairwise((-1, *bars, slots)))

    def value_at(self, position: Position) -> tuple[Fraction, ...]:
        return tuple(self.values[i] for i in position)

    def position_of(self, value: Any) -> Position:
        if not isinstance(value, Iterable) or len(weights := tuple(value)) != len(self.parts):
            raise ValueError(f"{self._name} needs {len(self.parts)} weights, not {value!r}.")
        position = tuple(self._index(_plain(weight)) for weight in weights)
        if sum(position) != self.units:
            raise ValueError(
                f"{self._name} has weights that sum to {show(Fraction(sum(position), self.units))}, not 1."
            )
        return position

    def rebalanced(self, position: Position, moved: int) -> Position:
        """`position` once its handle `moved` has moved: the handles after it, in turn, make up the sum."""
        handles = list(position)
        for k in range(1, len(handles)):
            other = (moved + k) % len(handles)
            handles[other] = max(0, handles[other] + self.units - sum(handles))
        return tuple(handles)


def same(a: Any, b: Any) -> bool:
    """Whether two values are one, allowing for a float's rounding. Arrays are the same only as themselves."""
    if isinstance(a, Real) and isinstance(b, Real):
        return math.isclose(a, b, rel_tol=1e-15) if isinstance(a, float) or isinstance(b, float) else a == b
    return a is b or (a == b) is True


def _at_most(values: Iterable[Any]) -> list[Any]:
    first = list(islice(values, MAX_VALUES + 1))
    if len(first) > MAX_VALUES:
        raise ValueError(f"A control may have {MAX_VALUES:,} values. Take a larger step, or a shorter list.")
    return first


def _plain(number: Any) -> int | float | Fraction:
    value = exact(number, "A control's value")
    return int(value) if isinstance(number, Integral) else value if isinstance(number, Fraction | str) else float(value)


def _steps(low: Number, high: Number, step: Number | None) -> list[Any]:
    kinds = {type(_plain(n)) for n in (low, high, step) if n is not None}
    first, last = exact(low), exact(high)
    if first >= last:
        raise ValueError(f"A slider goes from low to high, but {low} is not below {high}.")
    stride = (
        exact(step) if step is not None else Fraction(1) if kinds == {int} and last - first > 1 else (last - first) / 20
    )
    if stride <= 0:
        raise ValueError(f"A slider's step must be positive, but it is {step}.")
    kind = Fraction if Fraction in kinds else int if kinds == {int} and stride.denominator == 1 else float
    steps = math.ceil((last - first) / stride)
    return [kind(min(first + k * stride, last)) for k in _at_most(range(steps + 1))]


def _texts(values: Sequence[int | float | Fraction]) -> list[str]:
    """Each value in full, except that a float with a long tail is rounded, as far as keeps the values apart."""
    shown = [float(f"{v:.15g}") if isinstance(v, float) else v for v in values]  # less the rounding error
    long = [isinstance(v, float) and len(repr(v).strip("-0.")) > 9 for v in shown]
    for places in count(3):
        texts = [str(show(exact(v), places if cut else None)) for v, cut in zip(shown, long, strict=True)]
        if len(set(texts)) >= len(set(map(exact, shown))):
            break
    return texts
