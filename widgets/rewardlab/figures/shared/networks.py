"""States as circles of one size, joined by labelled arrows, in a picture that fits on a phone.

`arrange` finds where everything goes, once. `network_panel` then draws it, in colours that may change with each frame.
"""

import heapq
import math
import textwrap
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from rewardlab.explorer.drawing import Panel, blank
from rewardlab.explorer.theme import BLUE, GREY, INK, ORANGE
from rewardlab.figures.shared.routing import Curve, Link, Route, routes_in_turn, text_size
from rewardlab.progress import shows_progress

WIDTH = 304
"""The pixels across a picture on a phone."""

MARGIN = 4
HEAD_LENGTH = 9

RING_HEIGHTS = (170, 240, 320, 420)
"""How tall a ring of states may be. A phone has no more width to give, so a crowded ring becomes a tall oval."""


class Network(NamedTuple):
    """A graph with a place for everything, in pixels.

    Attributes
    ----------
    captions : list of str
        What is written in each circle.
    centres : array of complex, of shape (states,)
    radius : float
    links : list of Link
        With the words that are written beside each arrow.
    routes : list of Route
        One for each link.
    footnotes : list of (str, str)
        Each letter or number that stands for a text with no room, and that text. They go in the key.
    scale : float
        The pixels in one unit of the panel's axes.
    origin : complex
        The point, in those units, from which pixels are measured.
    """

    captions: list[str]
    centres: Curve
    radius: float
    links: list[Link]
    routes: list[Route]
    footnotes: list[tuple[str, str]]
    scale: float = 1
    origin: complex = 0

    def bounds(self) -> tuple[complex, complex]:
        """The bottom left and top right corners of the picture."""
        reach = self.radius * (1 + 1j)
        parts = [self.centres - reach, self.centres + reach]
        for route in self.routes:
            parts += [route.curve, route.label.corners()]
        points = np.concatenate(parts)
        low = complex(points.real.min(), points.imag.min())
        high = complex(points.real.max(), points.imag.max())
        return low - MARGIN * (1 + 1j), high + MARGIN * (1 + 1j)

    def height(self) -> int:
        """The least height of a panel in which the labels keep clear of each other."""
        low, high = self.bounds()
        return math.ceil((high - low).imag)

    def crowding(self) -> int:
        """How many arrows found no clear route, and how many pairs of circles nearly touch."""
        least_distance = 2 * self.radius + 2 * HEAD_LENGTH
        is_touching = abs(self.centres[:, None] - self.centres) < least_distance
        pairs = (np.count_nonzero(is_touching) - len(self.centres)) // 2  # each circle also touches itself
        return int(pairs) + sum(not route.is_clear for route in self.routes)

    def on_axes(self, points: Sequence[complex] | Curve) -> list[tuple[float, float]]:
        """Points in the units of the panel's axes, rounded to a small part of a pixel."""
        places = math.ceil(math.log10(self.scale)) + 1
        moved = (np.asarray(points) / self.scale + self.origin).round(places)
        return list(zip(moved.real.tolist(), moved.imag.tolist(), strict=True))


class Wording(NamedTuple):
    """One way to write a graph's texts. The fields are those of `Network`."""

    captions: list[str]
    links: list[Link]
    footnotes: list[tuple[str, str]]


@shows_progress("Arranging the diagram")
def arrange(names: Sequence[str], links: Sequence[Link], positions: Sequence[complex] | None = None) -> Network:
    """The first arrangement in which nothing is hidden, or else the least crowded.

    The states go round a ring, unless they have `positions`. If the arrows' words find no room, then they are
    numbered, and given in the key. If the circles still find none, then the states are lettered too.

    An arrow never makes an arrangement less crowded. So the search always goes on with the one that is least crowded
    so far, and the first to be finished is the best.

    >>> network = arrange(["off", "on"], [Link(0, 1, "press"), Link(1, 1, "wait")])
    >>> network.crowding(), network.footnotes
    (0, [])
    """
    attempts = list(_without_arrows(names, links, positions))
    routers = [routes_in_turn(list(each.centres), each.radius, each.links, WIDTH) for each in attempts]
    routes: list[dict[int, Route]] = [{} for _ in attempts]
    waiting = sorted((each.crowding(), number) for number, each in enumerate(attempts))
    while True:
        crowding, number = heapq.heappop(waiting)
        if len(routes[number]) == len(links):
            return attempts[number]._replace(routes=[routes[number][index] for index in range(len(links))])
        index, route = next(routers[number])
        routes[number][index] = route
        heapq.heappush(waiting, (crowding if route.is_clear else crowding + 1, number))


def _without_arrows(
    names: Sequence[str], links: Sequence[Link], positions: Sequence[complex] | None
) -> Iterator[Network]:
    """Every arrangement of the texts and the circles, from the best to the worst. They have no routes yet."""
    for captions, worded, footnotes in _wordings(names, links):
        radius = max(15, *(math.hypot(*text_size(caption)) / 2 + 6 for caption in captions))
        for centres, scale, origin in _placings(len(names), radius, positions):
            yield Network(captions, centres, radius, worded, [], footnotes, scale, origin)


def _wordings(names: Sequence[str], links: Sequence[Link]) -> Iterator[Wording]:
    """Ways to write the texts, from the most direct to the smallest."""
    captions = [textwrap.fill(name, 11) for name in names]
    yield Wording(captions, list(links), [])
    yield Wording(captions, [link._replace(words=_in_a_column(link.words)) for link in links], [])

    numbered = []
    footnotes: list[tuple[str, str]] = []
    numbers: dict[str, str] = {}  # arrows with the same words share a number
    for link in links:
        if link.source is None or not link.words:
            numbered.append(link)
            continue
        if link.words not in numbers:
            numbers[link.words] = f"({len(numbers) + 1})"
            footnotes.append((numbers[link.words], link.words.replace(",\n", "\n").replace("\n", ", ")))
        numbered.append(link._replace(words=numbers[link.words]))
    yield Wording(captions, numbered, footnotes)

    if max(map(len, names)) > 2:
        letters = [_letter(index) for index in range(len(names))]
        yield Wording(letters, numbered, [*zip(letters, names, strict=True), *footnotes])


def _in_a_column(words: str) -> str:
    return "\n".join(textwrap.fill(line, 14, break_long_words=False) for line in words.replace(", ", "\n").splitlines())


def _letter(index: int) -> str:
    """A, B, …, Z, AA, AB, …, as a spreadsheet names its columns."""
    rounds, place = divmod(index, 26)
    return (_letter(rounds - 1) if rounds else "") + chr(ord("A") + place)


def _placings(count: int, radius: float, positions: Sequence[complex] | None) -> Iterator[tuple[Curve, float, complex]]:
    """Places for the circles, the best proportioned first, each with its `Network.scale` and `Network.origin`."""
    widest = max(WIDTH - 2 * radius - 2, 2 * radius)
    spans = [share * widest for share in (0.72, 0.86, 1, 0.58)]
    if positions is not None:
        points = np.array(positions, dtype=complex)
        origin = complex(points.real.min() + points.real.max(), points.imag.min() + points.imag.max()) / 2
        size = float(max(np.ptp(points.real), np.ptp(points.imag) * widest / RING_HEIGHTS[-1])) or 1
        for span in spans:
            yield (points - origin) * span / size, span / size, origin
        return

    if count <= 2:
        for span in spans:
            yield np.asarray((np.arange(count) - (count - 1) / 2) * span, dtype=complex), 1, 0
        return

    ring = 1j * np.exp(-2j * np.pi * np.arange(count) / count)  # clockwise from the top
    for height in RING_HEIGHTS:
        for span in spans:
            yield np.asarray(ring.real * span / np.ptp(ring.real) + 1j * ring.imag * height / 2, dtype=complex), 1, 0


def draw_arrow(panel: Panel, network: Network, index: int, colour: str, width: float = 1.8) -> None:
    """Draw the link at `index`, without its label."""
    curve = network.routes[index].curve
    tip = curve[-1]
    head_length = HEAD_LENGTH + width - 2
    is_past_the_head = np.cumsum(abs(np.diff(curve))[::-1])[::-1] >= head_length
    shaft = curve[: max(1, int(is_past_the_head.sum()))]
    backward = head_length * np.exp(1j * np.angle(shaft[-1] - tip))
    panel.path(network.on_axes([*shaft[:-1:2], shaft[-1], tip + backward / 2]), colour, width)
    panel.area(network.on_axes([tip, tip + backward * (1 + 0.45j), tip + backward * (1 - 0.45j)]), colour, 1)


def network_panel(
    network: Network,
    title: str = "",
    *,
    arrows: tuple[str, Sequence[str]],
    circles: tuple[str, Sequence[str]],
    marked_links: Sequence[int] = (),
    marked_state: int | None = None,
) -> Panel:
    """Draw a network. Whatever is marked is orange.

    `arrows` and `circles` each give the name of a table under Data, and a tooltip for each link or state.
    """
    (left, bottom), (right, top) = network.on_axes(network.bounds())
    panel = Panel(title, x=blank(left, right), y=blank(bottom, top), square=True)
    for index in range(len(network.links)):
        if index in marked_links:
            draw_arrow(panel, network, index, ORANGE, 3)
        else:
            draw_arrow(panel, network, index, GREY)

    # Circles are polygons and not markers, so that they grow and shrink with the arrows that touch them.
    outline = network.radius * np.exp(2j * np.pi * np.arange(36) / 36)
    for index, centre in enumerate(network.centres):
        colour, opacity = (ORANGE, 0.4) if index == marked_state else (BLUE, 0.25)
        panel.area(network.on_axes(centre + outline), colour, opacity)

    x, y = zip(*network.on_axes([route.label.centre for route in network.routes]), strict=True)
    colours = [ORANGE if index in marked_links else INK for index in range(len(network.links))]
    panel.words(x, y, [link.words for link in network.links], colours, 12, name=arrows[0], hover=arrows[1])
    x, y = zip(*network.on_axes(network.centres), strict=True)
    panel.words(x, y, network.captions, INK, 12, name=circles[0], hover=circles[1])
    return panel


def key_footnotes(panel: Panel, network: Network) -> None:
    """Say in the key what each letter and number stands for, if there are any."""
    for sample, words in network.footnotes:
        panel.key(words, text_sample=sample)
