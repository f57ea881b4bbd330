"""Preferences against the eight axioms, with the witness for one cell."""

import textwrap
from collections.abc import Mapping, Sequence
from typing import NamedTuple, TypeAlias

from rewardlab.explorer.controls import Choice
from rewardlab.explorer.core import Explorer, explore
from rewardlab.explorer.drawing import Panel, blank, figure
from rewardlab.explorer.frames import Figure
from rewardlab.explorer.theme import BLUE, GOLD, GREY, INK, ORANGE
from rewardlab.preferences.axioms.checking import check_axioms
from rewardlab.preferences.axioms.findings import AXIOMS, Finding, Report
from rewardlab.preferences.comparisons import Comparison
from rewardlab.preferences.lotteries import Compare, Transition, distinct
from rewardlab.preferences.utilities import MarkovUtility, Utility, utility_behind
from rewardlab.worlds.gallery import Preference, everything

AnyPreference: TypeAlias = Preference | Utility | Compare

CARD_WIDTH = 40
"""How many characters fit on a line of the card that lists a witness, even on a phone."""


class Shading(NamedTuple):
    """How the cells with one status are drawn."""

    mark: str
    colour: str
    opacity: float


SHADINGS = {
    "violated": Shading("✗", ORANGE, 0.4),
    "inconclusive": Shading("?", GOLD, 0.35),
    "not_found": Shading("·", GREY, 0.08),
}


def axiom_gallery(
    preferences: Mapping[str, AnyPreference] | AnyPreference | None = None,
    transitions: Sequence[Transition] | None = None,
) -> Explorer:
    """Check some preferences against the eight axioms, and show the witness for any one violation.

    The table has a row for each preference and a column for each axiom. Its cells come from `rl.check_axioms`.

    Parameters
    ----------
    preferences : callable, Utility, Preference, or mapping from str to those, optional
        One `compare` function, utility or member of `rl.gallery`, or several by name. By default,
        `rl.gallery.everything()`.
    transitions : sequence, optional
        What the histories are made of. By default, a Markov utility's own transitions, and otherwise the small taxi's.

    Returns
    -------
    Explorer
        Its controls are `axiom`, and `name` if there are several preferences.

    Raises
    ------
    TypeError
        If something is not a preference.

    Examples
    --------
    >>> undecided = axiom_gallery(lambda a, b: None, ["wait"])
    >>> undecided.frame(axiom="completeness").sentence.split(".")[0]
    'Yours: Axiom 1 (completeness): violated'
    """
    preferences = preferences or everything()
    named = preferences if isinstance(preferences, Mapping) else {"yours": preferences}
    members = {str(name): as_preference(str(name), given, transitions) for name, given in named.items()}
    table = find_table(members)
    axioms = {f"{number}. {axiom.replace('_', ' ')}": axiom for number, axiom in enumerate(AXIOMS, start=1)}

    def draw(name: str, axiom: str) -> tuple[Figure, str]:
        return _draw(table, name, axiom), _sentence(table.reports[name][axiom], name, members[name].description)

    return explore(
        draw,
        name=Choice(list(members), label="Preference"),
        axiom=Choice(axioms, value="memorylessness", label="Axiom"),
    )


class Cell(NamedTuple):
    """One cell of the table: a preference's `name` and `row`, and the number of an `axiom`. Both count from 1."""

    name: str
    row: int
    axiom: int


class AxiomTable(NamedTuple):
    """What was found when some preferences were checked against every axiom.

    Attributes
    ----------
    reports : dict from str to Report
        For each preference's name, the result of `check_axioms`.
    cells : dict from str to list of Cell
        The cells that have each status: "violated", "inconclusive" or "not_found".
    """

    reports: dict[str, Report]
    cells: dict[str, list[Cell]]


def as_preference(name: str, given: AnyPreference, transitions: Sequence[Transition] | None) -> Preference:
    """Any form of preference as a `Preference`, with the transitions on which it will be tried."""
    if isinstance(given, Preference):
        preference = given
    else:
        compare = given.compare if isinstance(given, Utility) else given
        if not callable(compare):
            raise TypeError(f"{name!r} is {given!r}. Give a compare function, a utility, or a gallery's preference.")
        preference = Preference(name, description="", compare=compare)
        utility = utility_behind(compare)
        if isinstance(utility, MarkovUtility):
            preference = preference._replace(transitions=utility.transitions)
    if transitions is None:
        return preference
    return preference._replace(transitions=tuple(distinct(transitions)))


def find_table(preferences: Mapping[str, Preference]) -> AxiomTable:
    """Check each preference against every axiom."""
    reports = {}
    cells: dict[str, list[Cell]] = {"violated": [], "inconclusive": [], "not_found": []}
    for row, (name, preference) in enumerate(preferences.items(), start=1):
        reports[name] = check_axioms(preference.compare, preference.transitions)
        for number, axiom in enumerate(AXIOMS, start=1):
            status = reports[name][axiom].status
            cells[status].append(Cell(name, row, number))
    return AxiomTable(reports, cells)


def _draw(table: AxiomTable, name: str, axiom: str) -> Figure:
    names = list(table.reports)
    chosen = Cell(name, row=names.index(name) + 1, axiom=AXIOMS.index(axiom) + 1)
    grid = _draw_grid(table, chosen)
    card = _draw_witness(table.reports[name][axiom])
    return figure(grid, card, height=26 * len(names) + 50, widths=(1.1, 1), narrow=(24 * len(names) + 50, 230))


def _draw_grid(table: AxiomTable, chosen: Cell) -> Panel:
    """The table, with a frame round the chosen cell. A cell's centre is at (axiom, −row)."""
    rows = len(table.reports)
    panel = Panel(x=blank(-4, 8.6), y=blank(-rows - 1.9, 0.5))
    numbers = range(1, len(AXIOMS) + 1)
    panel.words(numbers, [0 for _ in numbers], numbers)
    for status, cells in table.cells.items():
        if cells:
            _draw_cells(panel, cells, status)
    for row, name in enumerate(table.reports, start=1):
        panel.label((0.5, -row), name, INK if row == chosen.row else GREY, side="left", gap=3)
    panel.path(_outline(chosen), BLUE, 3)
    panel.label((8.5, -rows - 1.2), "✗ violated    ? inconclusive    · none found", GREY, side="left", size=12, gap=0)
    return panel


def _draw_cells(panel: Panel, cells: Sequence[Cell], status: str) -> None:
    """Shade and mark all the cells that have one status."""
    shading = SHADINGS[status]
    corners: list[tuple[float | None, float | None]] = []
    for cell in cells:
        corners.extend(_outline(cell))
        corners.append((None, None))  # this ends one square
    panel.area(corners, shading.colour, shading.opacity)

    x = [cell.axiom for cell in cells]
    y = [-cell.row for cell in cells]
    hover = [f"{cell.name}, axiom {cell.axiom}: {status.replace('_', ' ')}" for cell in cells]
    panel.words(x, y, [shading.mark for _ in cells], hover=hover)


def _outline(cell: Cell) -> list[tuple[float, float]]:
    left = cell.axiom - 0.46
    right = cell.axiom + 0.46
    bottom = -cell.row - 0.45
    top = -cell.row + 0.45
    return [(left, bottom), (right, bottom), (right, top), (left, top), (left, bottom)]


def _draw_witness(finding: Finding) -> Panel:
    """A card that lists the comparisons of a witness."""
    comparisons = finding.witness.comparisons if finding.witness else ()
    items = [_list_item(number, comparison) for number, comparison in enumerate(comparisons, start=1)]
    panel = Panel("The comparisons", x=blank(0, 1), y=blank(0, 1))
    panel.label((0, 1), "\n\n".join(items) or "No witness was found.", side="below right", size=12.5)
    return panel


def _list_item(number: int, comparison: Comparison) -> str:
    """A numbered comparison. It is on one line if that fits, and otherwise each side begins a line."""
    left = str(comparison.left)
    right = f"{comparison.sign}  {comparison.right}"
    on_one_line = f"{left}  {right}"
    if len(on_one_line) < CARD_WIDTH - 1:
        lines = [on_one_line]
    else:
        lines = textwrap.wrap(left, CARD_WIDTH) + textwrap.wrap(right, CARD_WIDTH)
    return f"{number}.  " + "\n     ".join(lines)


def _sentence(finding: Finding, name: str, description: str) -> str:
    capitalised = name[:1].upper() + name[1:]
    subject = f"{description} {finding.title}".lstrip()
    reason = finding.witness.reason if finding.witness else "That is not a proof."
    return f"{capitalised}: {subject}: {finding.summary}. {reason}"
