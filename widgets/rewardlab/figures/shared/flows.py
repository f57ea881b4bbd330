"""A journey drawn on its map, as discs for the visits and bands for the flow between cells."""

from rewardlab.arithmetic import show
from rewardlab.explorer.drawing import Panel, Point
from rewardlab.explorer.theme import INK, PAPER, tint
from rewardlab.figures.shared.journeys import FAINTEST, FIRST_STEPS, Journey, Move, flow_by_cell
from rewardlab.figures.shared.maps import LIFT, cell_in_words
from rewardlab.figures.shared.words import chance_in_words, short
from rewardlab.worlds.grids import Cell, GridWorld

MAX_MARKED = 12
"""More percentages than this would hide the map."""

MAX_CELLS_WITH_HEADS = 400
"""On a larger map, an arrowhead would be bigger than a cell."""

BAND_WIDTHS = (1.5, 3, 5, 7, 9)

HEADS = {(-1, 0): "triangle-up", (0, 1): "triangle-right", (1, 0): "triangle-down", (0, -1): "triangle-left"}
"""The marker that points along each step (rows down, columns across)."""


def draw_flow(panel: Panel, world: GridWorld, found: Journey, colour: str) -> None:
    """Discs for the expected visits, bands for the net flow between cells, and the probability of each ending."""
    flow = flow_by_cell(world, found)
    span = f" in {FIRST_STEPS} steps" if found.endless else ""
    _draw_visits(panel, world, flow.visits, colour, f"expected visits{span}")
    _draw_bands(panel, flow.net, colour, f"net moves{span}")
    if len(world.map.floor) <= MAX_CELLS_WITH_HEADS:
        _draw_heads(panel, flow.net, colour, f"net moves{span}")
    _mark_endings(panel, flow.endings)


def _draw_visits(panel: Panel, world: GridWorld, visits: dict[Cell, float], colour: str, name: str) -> None:
    most = max(visits.values())
    largest_diameter = min(170 / max(world.map.height, world.map.width), 40)
    points = []
    diameters = []
    hover = []
    for (row, column), count in visits.items():
        if count > FAINTEST * most:
            points.append((column, row))
            diameters.append(round(max(largest_diameter * (count / most) ** 0.5, 3), 1))
            hover.append(f"{cell_in_words((row, column))}\n{name}: {show(count, 2)}")
    panel.points(points, tint(colour, 0.3), diameters, name=name, hover=hover)
    panel.key(f"{name} (largest disc: {short(most, 1)})", "circle", tint(colour, 0.3))


def _draw_bands(panel: Panel, net: dict[Move, float], colour: str, name: str) -> None:
    """A path has one width, so the bands are sorted into a few widths."""
    largest = max(net.values(), default=0)
    paths: dict[float, list[Point]] = {width: [] for width in BAND_WIDTHS}
    for ((row, column), (next_row, next_column)), amount in net.items():
        grade = min(int(len(BAND_WIDTHS) * amount / largest), len(BAND_WIDTHS) - 1)
        paths[BAND_WIDTHS[grade]] += [(column, row), (next_column, next_row), LIFT]
    for width, points in paths.items():
        if points:
            panel.path(points, colour, width)
    if net:
        panel.key(f"{name} (widest band: {short(largest, 2)})", "band", colour)


def _draw_heads(panel: Panel, net: dict[Move, float], colour: str, name: str) -> None:
    """An arrowhead in the middle of each band between neighbouring cells."""
    largest = max(net.values(), default=0)
    middles = []
    sizes = []
    symbols = []
    hover = []
    for (here, there), amount in net.items():
        step = there[0] - here[0], there[1] - here[1]
        if step in HEADS:
            middles.append(((here[1] + there[1]) / 2, (here[0] + there[0]) / 2))
            sizes.append(round(9 + 11 * amount / largest))
            symbols.append(HEADS[step])
            way = f"from {cell_in_words(here)}\nto {cell_in_words(there)}"
            hover.append(f"{way}\n{show(amount, 2)} more moves than back, on average")
    if middles:
        panel.points(middles, colour, sizes, symbols, name=name, hover=hover)


def _mark_endings(panel: Panel, chances: dict[Cell, float]) -> None:
    likeliest_first = sorted(chances, key=lambda cell: -chances[cell])
    marked = [cell for cell in likeliest_first if chances[cell] >= FAINTEST]
    for row, column in marked[:MAX_MARKED]:
        words = chance_in_words(chances[row, column])
        panel.label((column, row + 0.3), words, INK, size=11, bgcolor=tint(PAPER, 0.85), borderpad=0)
    if marked:
        panel.key("probability of ending there", text_sample="%")
