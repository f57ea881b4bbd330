"""What the browser needs in order to move a control for the reader: places to click on, and play buttons."""

from collections.abc import Mapping
from typing import Any

from rewardlab.explorer.controls import Control
from rewardlab.explorer.frames import coordinate


def steering(controls: Mapping[str, Control]) -> list[dict[str, Any]]:
    """A description, in plain data, of each control that has places or a play button. `static/steering.js` reads it."""
    described = []
    for name, control in controls.items():
        if control.at or control.play:
            description = {"name": name, "label": control.label or name, "size": control.size, "play": control.play}
            described.append(description | {"panels": control.panels, "places": _places(name, control)})
    return described


def _places(name: str, control: Control) -> list[list[Any]]:
    """A list [x, y, position] for each of the control's values that has a place."""
    if control.at is None:
        return []
    places = []
    for position in control.positions():
        place = control.at(control.value_at(position))
        if place is None:
            continue
        try:
            x, y = place
        except (TypeError, ValueError):
            where = f"{name} = {control.text_at(position)}"
            raise ValueError(f"`at` must give a pair (x, y) or None, but for {where} it gave {place!r}.") from None
        places.append([coordinate(x), coordinate(y), list(position)])
    return places
