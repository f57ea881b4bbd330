"""Where a graph's arrows and their labels go, so that none hides another.

Lengths are in pixels. A point is a complex number x + iy, so multiplying by i turns it through a right angle.

The search is greedy. Each arrow tries some curves, from the plainest on, and some places for its label beside each
curve. It takes the first that is clear of everything that is already there.
"""

import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

Curve: TypeAlias = NDArray[np.complex128]

LETTER_WIDTH = 6.8
"""The mean width of a letter in a wide font of 12 pixels."""

LINE_HEIGHT = 15.6

CLEARANCE = 4
"""The least room between a label and anything else, and between an arrow and a circle that it passes."""

ALONG = np.linspace(0, 1, 41)
"""The points of a curve, as shares of the way from its start to its end."""

FINELY_ALONG = np.linspace(0, 1, 400)
"""The same, but near enough to find where a curve leaves a circle to within a pixel."""

BULGES = (0, 14, 30, 46, 62, 78, 94, 110, 130, 150)
"""How far the middle of an arrow may be from the straight line between its states."""

LOOP_RADII = (17, 12, 26)
START_LENGTH = 26


class Link(NamedTuple):
    """An arrow between the states at two positions in a list. With no `source`, it marks `target` as a start."""

    source: int | None
    target: int
    words: str = ""


class Box(NamedTuple):
    """The rectangle that a text takes."""

    centre: complex
    width: float
    height: float

    def distance(self, points: Curve) -> float:
        """The distance to the nearest of some points. It is 0 if one is inside."""
        offsets = points - self.centre
        across = np.maximum(abs(offsets.real) - self.width / 2, 0)
        up = np.maximum(abs(offsets.imag) - self.height / 2, 0)
        return float(np.hypot(across, up).min(initial=math.inf))

    def overlaps(self, other: "Box") -> bool:
        """Whether two texts are too near to be read apart."""
        offset = other.centre - self.centre
        is_near_across = abs(offset.real) < (self.width + other.width) / 2 + 2 * CLEARANCE
        is_near_up = abs(offset.imag) < (self.height + other.height) / 2 + CLEARANCE
        return is_near_across and is_near_up

    def corners(self) -> Curve:
        """Two opposite corners."""
        half_diagonal = complex(self.width, self.height) / 2
        return np.array([self.centre - half_diagonal, self.centre + half_diagonal])


class Route(NamedTuple):
    """An arrow's `curve`, the box of its `label`, and whether both are clear of everything else."""

    curve: Curve
    label: Box
    is_clear: bool


def text_size(words: str) -> tuple[float, float]:
    r"""The width and height of a text, roughly.

    >>> text_size("hello\nyou")
    (34.0, 31.2)
    """
    lines = words.splitlines()
    return LETTER_WIDTH * max(map(len, lines), default=0), LINE_HEIGHT * len(lines)


def route_links(centres: Sequence[complex], radius: float, links: Sequence[Link], width: float) -> list[Route]:
    """A route for each link, between circles of one `radius`, in a picture of this `width` that is centred on x = 0."""
    routes = dict(routes_in_turn(centres, radius, links, width))
    return [routes[index] for index in range(len(links))]


def routes_in_turn(
    centres: Sequence[complex], radius: float, links: Sequence[Link], width: float
) -> Iterator[tuple[int, Route]]:
    """The routes of `route_links` as they are found, each with the position of its link."""
    router = _Router(np.array(centres, dtype=complex), radius, links, width)

    def freedom(index: int) -> tuple[bool, bool, float]:
        """Short arrows have the least choice, and go first. Loops and starts can point any way, and go last."""
        source, target, _ = links[index]
        length = 0 if source is None else abs(centres[source] - centres[target])
        return source is None, source == target, round(length)

    for index in sorted(range(len(links)), key=freedom):
        yield index, router.add(links[index])


class _Router:
    """The circles, and the curves and labels that have been placed so far."""

    def __init__(self, centres: Curve, radius: float, links: Sequence[Link], width: float) -> None:
        self.centres = centres
        self.radius = radius
        self.width = width
        self.pairs = {(link.source, link.target) for link in links}
        self.ink: Curve = np.array([], dtype=complex)
        self.middles: Curve = np.array([], dtype=complex)
        self.labels: list[Box] = []

    def add(self, link: Link) -> Route:
        """Place one more arrow."""
        route = self._best_route(link)
        self.ink = np.append(self.ink, route.curve)
        self.middles = np.append(self.middles, _middle(route.curve))
        if link.words:
            self.labels.append(route.label)
        return route

    def _best_route(self, link: Link) -> Route:
        """The first clear route. Failing that, one whose label can still be read, though a line may cross it."""
        curves = []
        clear_curves = []
        for curve in self._curves(link):
            curves.append(curve)
            if not self._curve_is_clear(link, curve):
                continue
            clear_curves.append(curve)
            for label in self._label_places(link, curve):
                if not link.words or self._label_is_clear(label, curve):
                    return Route(curve, label, is_clear=True)

        curves = clear_curves + curves
        for curve in curves:
            for label in self._label_places(link, curve):
                if self._label_has_room(label):
                    return Route(curve, label, is_clear=False)
        return Route(curves[0], next(self._label_places(link, curves[0])), is_clear=False)

    def _curves(self, link: Link) -> Iterator[Curve]:
        end = self.centres[link.target]
        if link.source is None:
            for direction in self._directions(end):
                yield end + direction * (self.radius + 2 + START_LENGTH * (1 - ALONG))
        elif link.source == link.target:
            for loop_radius in LOOP_RADII:
                for direction in self._directions(end):
                    middle = end + direction * (self.radius + 0.6 * loop_radius)
                    yield self._trimmed(middle - direction * loop_radius * np.exp(-2j * np.pi * ALONG), end, end)
        else:
            yield from self._bows(link.source, link.target)

    def _bows(self, source: int, target: int) -> Iterator[Curve]:
        """Arrows bend to their left. One that has no arrow coming back may also go straight, or bend to its right."""
        start = self.centres[source]
        end = self.centres[target]
        leftward = 1j * np.exp(1j * np.angle(end - start))
        arch = 1 - abs(2 * ALONG - 1) ** 2.4  # a little squarer than a parabola, to leave room for a label inside
        if (target, source) in self.pairs:
            bulges = list(BULGES[1:])
        else:
            bulges = sorted({*BULGES, *(-bulge for bulge in BULGES)}, key=lambda bulge: (abs(bulge), -bulge))
        for bulge in bulges:
            yield self._trimmed(start + (end - start) * ALONG + leftward * bulge * arch, start, end)

    def _directions(self, centre: complex) -> list[complex]:
        """Twelve directions from a state, beginning with those that point away from the other states."""
        outward = centre - self.centres.mean() + 1j  # the added pixel sends a lone or central state's loop upwards
        directions = np.exp(2j * np.pi * np.arange(12) / 12)
        return sorted(directions, key=lambda direction: abs(np.angle(direction / (outward or 1j))))

    def _trimmed(self, curve: Curve, start: complex, end: complex) -> Curve:
        """The part of a curve that is outside the circles at its ends, with as many points as before."""
        fine = np.interp(FINELY_ALONG, ALONG, curve)
        outside = fine[(abs(fine - start) > self.radius + 1) & (abs(fine - end) > self.radius + 2)]
        if len(outside) < 2:  # the two circles overlap
            return curve
        return np.asarray(np.interp(ALONG, np.linspace(0, 1, len(outside)), outside))

    def _label_places(self, link: Link, curve: Curve) -> Iterator[Box]:
        """A start's label is at its tail. Any other is beside its curve, and by preference on the outer side."""
        if link.source is None:
            yield _beside(curve[0], curve[0] - curve[1], link.words)
            return
        bend = _middle(curve) - (curve[0] + curve[-1]) / 2
        is_straight = abs(bend) < 1
        outward = _middle(curve) - self.centres.mean() + 1j if is_straight else bend
        leftward = 1j * (curve[-1] - curve[0])
        side = 1 if (leftward * outward.conjugate()).real >= 0 else -1
        for sign in (side, -side) if is_straight else (side,):
            for index in (20, 15, 25, 10, 30):
                yield _beside(curve[index], sign * 1j * (curve[index + 1] - curve[index - 1]), link.words)

    def _curve_is_clear(self, link: Link, curve: Curve) -> bool:
        """An arrow between two states may cross another, but not run along it. A loop or a start touches nothing."""
        ends = [link.target] if link.source is None else [link.source, link.target]
        other_centres = np.delete(self.centres, ends)
        if _gap(curve, other_centres) < self.radius + CLEARANCE or not self._is_in_frame(curve):
            return False
        if link.source in (None, link.target):
            is_apart = _gap(curve, self.ink) > CLEARANCE
        else:
            is_apart = _gap(np.array([_middle(curve)]), self.middles) > 3 * CLEARANCE
        return is_apart and all(label.distance(curve) > CLEARANCE for label in self.labels)

    def _label_has_room(self, label: Box) -> bool:
        return (
            not any(label.overlaps(other) for other in self.labels)
            and self._is_in_frame(label.corners())
            and label.distance(self.centres) > self.radius + CLEARANCE / 2
        )

    def _label_is_clear(self, label: Box, own_curve: Curve) -> bool:
        """A label keeps further from other arrows than from its own, so that it is plain whose it is."""
        return (
            self._label_has_room(label)
            and label.distance(own_curve) > CLEARANCE / 2
            and label.distance(self.ink) > 1.5 * CLEARANCE
        )

    def _is_in_frame(self, points: Curve) -> bool:
        return bool(abs(points.real).max() <= self.width / 2)


def _middle(curve: Curve) -> complex:
    return complex(curve[len(curve) // 2])


def _gap(first: Curve, second: Curve) -> float:
    """The least distance between two sets of points."""
    return float(abs(first[:, None] - second).min(initial=math.inf))


def _beside(point: complex, direction: complex, words: str) -> Box:
    """A text's box, moved from `point` in a direction until its nearest side or corner is just clear of the point."""
    width, height = text_size(words)
    unit = complex(np.exp(1j * np.angle(direction)))
    across = min(max(3 * unit.real, -1), 1)
    up = min(max(3 * unit.imag, -1), 1)
    return Box(point + CLEARANCE * unit + complex(across * width / 2, up * height / 2), width, height)
