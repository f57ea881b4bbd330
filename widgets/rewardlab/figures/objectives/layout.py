"""Laying panels out when their numbers are the reader's own, and may be long."""

from typing import Any

from rewardlab.explorer.drawing import Panel, figure
from rewardlab.explorer.frames import Figure

LEFT_MARGIN = 66
"""The pixels that a tick such as −0.05 or −1000 needs, with the axis's title beside it."""


def roomy_figure(*panels: Panel, **options: Any) -> Figure:
    """What `figure` gives, with more room for the numbers on the vertical axes."""
    whole = figure(*panels, **options)
    layout = whole["layout"]
    layout["meta"]["narrow"]["margin"]["l"] = LEFT_MARGIN
    if panels[0].y.get("visible", True):
        layout["margin"]["l"] = LEFT_MARGIN
    return whole
