"""A frame is one figure and its sentence. A recording is many frames, packed for a page."""

import base64
import json
import zlib
from collections.abc import Mapping
from fractions import Fraction
from typing import Any, NamedTuple, TypeAlias

from plotly.utils import PlotlyJSONEncoder

Figure: TypeAlias = dict[str, Any]


class Frame(NamedTuple):
    """A plotly figure as plain JSON data, and the sentence that says what it shows."""

    figure: Figure
    sentence: str


class _Encoder(PlotlyJSONEncoder):
    def default(self, obj: Any) -> Any:
        return float(obj) if isinstance(obj, Fraction) else super().default(obj)


def as_json(data: Any) -> Any:
    """`data` with its arrays, fractions and plotly objects turned into lists, floats and dictionaries."""
    return json.loads(json.dumps(data, cls=_Encoder))


def _plain(thing: Any) -> Any:
    return thing.to_plotly_json() if hasattr(thing, "to_plotly_json") else thing


def as_frame(result: Any) -> Frame:
    """What an explorer's function returned, as a frame. The figure's own template gives way to the book's theme."""
    if not (isinstance(result, tuple) and len(result) == 2 and isinstance(result[1], str)):
        raise TypeError(f"An explorer's function returns (figure, sentence), not a {type(result).__name__} like this.")
    figure, sentence = _plain(result[0]), result[1]
    if not (isinstance(figure, Mapping) and "data" in figure):
        raise TypeError(f"A figure is a plotly Figure, or a dictionary of data and layout, not {type(figure)}.")
    layout = {key: value for key, value in _plain(figure.get("layout", {})).items() if key != "template"}
    return Frame(as_json({"data": figure["data"], "layout": layout}), str(sentence))


class Recording:
    """Frames by key, with each distinct part of a figure stored once.

    `parts` is a list of JSON values in which `{"$": i}` stands for part i. Frames mostly share their traces, axes and
    arrays, so a recording grows with what changes.
    """

    def __init__(self) -> None:
        self._parts: dict[str, int] = {}
        self._entries: dict[str, Any] = {}

    def add(self, key: str, entry: Any) -> None:
        self._entries[key] = self._shared(entry)

    def _shared(self, value: Any) -> Any:
        if isinstance(value, dict):
            value = {key: self._shared(item) for key, item in value.items()}
        elif isinstance(value, list | tuple):
            value = [self._shared(item) if isinstance(item, dict | list | tuple) else item for item in value]
        else:
            return value
        text = json.dumps(value, separators=(",", ":"), ensure_ascii=False)
        return {"$": self._parts.setdefault(text, len(self._parts))} if len(text) > 24 else value

    def packed(self) -> str:
        """The recording as JSON, deflated, in base 64."""
        text = f'{{"parts":[{",".join(self._parts)}],"entries":{json.dumps(self._entries, separators=(",", ":"))}}}'
        return base64.b64encode(zlib.compress(text.encode(), 9)).decode()
