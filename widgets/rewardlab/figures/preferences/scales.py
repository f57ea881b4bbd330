"""A drawing of a pair of scales, with blocks that press a pan down and balloons that lift it."""

import math
from collections.abc import Sequence
from fractions import Fraction
from typing import NamedTuple

from rewardlab.arithmetic import show
from rewardlab.explorer.drawing import Panel
from rewardlab.explorer.theme import GREEN, GREY, INK, tint

LEAST_TILT = 0.03
"""In radians. Any gap at all tilts the beam this far, so that a small gap can be seen."""

FURTHER_TILT = 0.2
"""In radians. A larger gap adds up to this much, which keeps the pans inside the picture."""

BLOCK_WIDTH = 0.8
"""In the panel's units, in which each arm of the beam has length 1."""


class Pan(NamedTuple):
    """The middle of a pan's upper surface."""

    x: float
    y: float


class Load(NamedTuple):
    """Something on a pan. If its `weight` is negative, it pulls upward."""

    weight: Fraction
    name: str
    colour: str


def draw_scales(panel: Panel, gap: Fraction, scale: Fraction) -> list[Pan]:
    """Draw scales whose left pan is heavier by `gap`, and return the left and right pans.

    A gap as large as `scale` tilts the beam nearly as far as it can go.
    """
    angle = 0.0
    if gap != 0:
        tilt = LEAST_TILT + FURTHER_TILT * math.tanh(2 * abs(gap / scale))
        angle = math.copysign(tilt, gap)
    colour = GREEN if gap == 0 else INK
    beam_ends = [(side * math.cos(angle), side * math.sin(angle)) for side in (-1, 1)]

    panel.area([(0, 0), (-0.13, -0.42), (0.13, -0.42)], GREY, 0.45)  # the stand
    panel.path([(-1, 0), (1, 0)], tint(GREY, 0.5), 1, "dot")  # where a level beam would be
    panel.path(beam_ends, colour, 4)
    pans = []
    for x, y in beam_ends:
        panel.path([(x, y), (x, y + 0.12), (x - 0.42, y + 0.12), (x + 0.42, y + 0.12)], colour, 3)
        pans.append(Pan(x, y + 0.13))
    return pans


def draw_loads(panel: Panel, pan: Pan, loads: Sequence[Load], scale: Fraction) -> None:
    """Stack the good things on a pan as blocks, and tie the bad things above them as balloons.

    A block that weighs `scale` has height 1.
    """
    top = pan.y
    for load in loads:
        if load.weight > 0:
            top = _draw_block(panel, pan.x, top, load, scale)
    for load in loads:
        if load.weight < 0:
            top = _draw_balloon(panel, pan.x, top, load, scale)


def _draw_block(panel: Panel, x: float, bottom: float, load: Load, scale: Fraction) -> float:
    """Draw a block, and return the height of its top."""
    height = float(load.weight / scale)
    panel.box((x - BLOCK_WIDTH / 2, x + BLOCK_WIDTH / 2), (bottom, bottom + height), load.colour, 0.4)
    caption = _caption(load)
    has_room_for_words = height > 0.1
    panel.words([x], [bottom + height / 2], [caption if has_room_for_words else ""], size=12, hover=[caption])
    return bottom + height


def _draw_balloon(panel: Panel, x: float, bottom: float, load: Load, scale: Fraction) -> float:
    """Draw a balloon on a string, and return the height of its top. Its area is in proportion to its pull."""
    area_as_a_block = BLOCK_WIDTH * float(-load.weight / scale)
    radius = 0.7 * math.sqrt(area_as_a_block / math.pi)
    centre = bottom + 0.08 + radius
    panel.path([(x, bottom), (x, centre - radius)], GREY, 1)
    angles = [step / 5 for step in range(32)]  # once round, in radians
    outline = [(x + radius * math.sin(angle), centre + radius * math.cos(angle)) for angle in angles]
    panel.area(outline, load.colour, 0.4)
    caption = _caption(load)
    panel.words([x], [centre], [caption], size=12, hover=[caption])
    return centre + radius


def _caption(load: Load) -> str:
    return f"{load.name} {show(load.weight, 1)}"
