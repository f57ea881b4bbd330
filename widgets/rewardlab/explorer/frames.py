"""A frame is one figure and its sentence. A recording is many frames, packed for a page."""

import base64
import json
import zlib
from collections.abc import Mapping
from fractions import Fraction
from numbers import Real
from typing import Any, NamedTuple, TypeAlias

from markupsafe import escape

Figure: TypeAlias = dict[str, Any]

MAX_UNSHARED = 24
"""A part of a figure with at most this many characters is stored in place, since a reference would save little."""

_NO_SPACES = (",", ":")


class Frame(NamedTuple):
    """What an explorer shows at one setting of its controls.

    Attributes
    ----------
    figure : dict
        A plotly figure as plain JSON data, with the keys "data" and "layout".
    sentence : str
        What the figure shows, in words.
    """

    figure: Figure
    sentence: str


def escaped(words: object) -> str:
    """Text as plotly should be given it: HTML's special characters are escaped, and a newline is `<br>`."""
    return str(escape(words)).replace("\n", "<br>")


def coordinate(value: Any) -> Any:
    """A coordinate for plotly. Seven digits are more than a screen can show, and keep a recording small."""
    if isinstance(value, Real):
        return float(f"{float(value):.7g}")
    if isinstance(value, str):
        return escaped(value)
    return value


def as_json(data: Any) -> Any:
    """`data` with its arrays, fractions and plotly objects turned into lists, floats and dictionaries.

    JSON has no infinity and no NaN, so each becomes None.
    """
    text = json.dumps(data, default=_as_plain_data)
    return json.loads(text, parse_constant=lambda _: None)


def _as_plain_data(thing: Any) -> Any:
    """A form that JSON can hold, for a fraction or for anything that plotly knows, such as an array or a date."""
    if isinstance(thing, Fraction):
        return float(thing)
    from plotly.utils import PlotlyJSONEncoder  # slow to import, and most figures are plain data already

    return PlotlyJSONEncoder().default(thing)


def _as_dictionary(thing: Any) -> Any:
    """A plotly object as a dictionary. Anything else is left as it is."""
    return thing.to_plotly_json() if hasattr(thing, "to_plotly_json") else thing


def as_frame(result: Any) -> Frame:
    """What an explorer's function returned, as a frame. The figure's own template gives way to the book's theme."""
    is_a_pair = isinstance(result, tuple) and len(result) == 2
    if not is_a_pair or not isinstance(result[1], str):
        raise TypeError(f"An explorer's function returns (figure, sentence), not a {type(result).__name__} like this.")
    figure, sentence = result
    figure = _as_dictionary(figure)
    if not isinstance(figure, Mapping) or "data" not in figure:
        raise TypeError(f"A figure is a plotly Figure, or a dictionary of data and layout, not {type(figure)}.")
    layout = dict(_as_dictionary(figure.get("layout", {})))
    layout.pop("template", None)
    return Frame(as_json({"data": figure["data"], "layout": layout}), str(sentence))


class Recording:
    """Frames by key, with each distinct part of a figure stored once.

    `parts` is a list of JSON values in which `{"$": i}` stands for part i. Frames mostly share their traces, axes and
    arrays, so a recording grows with what changes.
    """

    def __init__(self) -> None:
        self._part_numbers: dict[str, int] = {}  # by each part's JSON text
        self._entries: dict[str, Any] = {}

    def add(self, key: str, entry: Any) -> None:
        """Record `entry`, which is any JSON data, under `key`."""
        self._entries[key] = self._with_references(entry)

    def packed(self) -> str:
        """The recording as JSON, deflated, in base 64."""
        parts = ",".join(self._part_numbers)
        entries = json.dumps(self._entries, separators=_NO_SPACES)
        text = '{"parts":[' + parts + '],"entries":' + entries + "}"
        deflated = zlib.compress(text.encode(), level=zlib.Z_BEST_COMPRESSION)
        return base64.b64encode(deflated).decode()

    def _with_references(self, value: Any) -> Any:
        """`value`, with each long list or dictionary stored as a part and replaced by a reference, innermost first."""
        if isinstance(value, dict):
            value = {key: self._with_references(item) for key, item in value.items()}
        elif isinstance(value, list | tuple):
            # Most items are plain numbers, and it is quicker not to make a call for each.
            value = [self._with_references(item) if isinstance(item, dict | list | tuple) else item for item in value]
        else:
            return value
        text = json.dumps(value, separators=_NO_SPACES, ensure_ascii=False)
        if len(text) <= MAX_UNSHARED:
            return value
        if text not in self._part_numbers:
            self._part_numbers[text] = len(self._part_numbers)
        return {"$": self._part_numbers[text]}
