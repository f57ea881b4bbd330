"""Preferences against the eight axioms, with the witness for one cell."""

import textwrap
from collections.abc import Mapping, Sequence
from typing import NamedTuple, TypeAlias

from rewardlab.explorer.controls import Choice
from rewardlab.explorer.core import Explorer, explore
from rewardlab.explorer.drawing import Panel, blank, figure
from rewardlab.explorer.frames import Figure
from rewardlab.explorer.theme import BLUE, GOLD, GREY, INK, ORANGE
from rewardlab.figures.shared.comparison_lists import LINE_HEIGHT, comparison_lines, key_notation
from rewardlab.preferences.axioms.checking import check_axioms
from rewardlab.preferences.axioms.findings import AXIOMS, Finding, Report
from rewardlab.preferences.lotteries import Compare, Transition, distinct
from rewardlab.preferences.utilities import MarkovUtility, Utility, utility_behind
from rewardlab.progress import counting, shows_progress
from rewardlab.worlds.gallery import Preference, everything

AnyPreference: TypeAlias = Preference | Utility | Compare

CARD_WIDTH = 39
"""How many characters fit on a line of the card that lists a witness, even on a phone."""

NAME_WIDTH = 14
"""How many characters of a preference's name fit on a line beside its row."""

ROW_HEIGHT = 27
"""In pixels. It is enough for a name on two lines."""

HEADING_ROWS = 5.9
"""The axioms' names stand upright over their columns, and take the height of this many rows."""


class Shading(NamedTuple):
    """How the cells with one status are drawn."""

    mark: str
    colour: str
    opacity: float
    meaning: str


SHADINGS = {
    "violated": Shading("✗", ORANGE, 0.4, "violated"),
    "inconclusive": Shading("?", GOLD, 0.35, "inconclusive"),
    "not_found": Shading("·", GREY, 0.08, "no violation found"),
}


@shows_progress("Checking the axioms")
def axiom_gallery(
    preferences: Mapping[str, AnyPreference] | AnyPreference | None = None,
    transitions: Sequence[Transition] | None = None,
) -> Explorer:
    """Check some preferences against the eight axioms, and show the witness for any one violation.

    The table has a row for each preference and a column for each axiom. Its cells come from `rl.check_axioms`.
    Clicking a cell chooses its preference and its axiom.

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
    'The preference “yours” violates Axiom 1 (completeness), as this comparison shows'
    """
    preferences = preferences or everything()
    named = preferences if isinstance(preferences, Mapping) else {"yours": preferences}
    members = {str(name): as_preference(str(name), given, transitions) for name, given in named.items()}
    table = find_table(members)
    names = list(members)
    axioms = {_heading(axiom): axiom for axiom in AXIOMS}

    def draw(name: str, axiom: str) -> tuple[Figure, str]:
        return _draw(table, name, axiom), _sentence(table.reports[name][axiom], name, members[name].description)

    return explore(
        draw,
        name=Choice(names, label="Preference", at=lambda name: (None, -1 - names.index(name))),
        axiom=Choice(axioms, value="memorylessness", label="Axiom", at=lambda axiom: (1 + AXIOMS.index(axiom), None)),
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
    for row, (name, preference) in enumerate(counting(preferences.items(), "preferences"), start=1):
        reports[name] = check_axioms(preference.compare, preference.transitions)
        for number, axiom in enumerate(AXIOMS, start=1):
            status = reports[name][axiom].status
            cells[status].append(Cell(name, row, number))
    return AxiomTable(reports, cells)


def _heading(axiom: str) -> str:
    return f"{AXIOMS.index(axiom) + 1}. {axiom.replace('_', ' ')}"


def _draw(table: AxiomTable, name: str, axiom: str) -> Figure:
    names = list(table.reports)
    chosen = Cell(name, row=names.index(name) + 1, axiom=AXIOMS.index(axiom) + 1)
    finding = table.reports[name][axiom]
    grid_height = round(ROW_HEIGHT * (len(names) + HEADING_ROWS))
    card_height = LINE_HEIGHT * (len(_witness_lines(finding)) + 1)
    height = max(grid_height, card_height)
    grid = _draw_grid(table, chosen)
    grid.y["narrow"] = {"range": grid.y["range"]}
    grid.y["range"] = [HEADING_ROWS - 0.5 - height / ROW_HEIGHT, HEADING_ROWS - 0.5]  # a long card moves no row
    return figure(grid, _draw_witness(finding), height=height, narrow=(grid_height, card_height))


def _draw_grid(table: AxiomTable, chosen: Cell) -> Panel:
    """The table, with a frame round the chosen cell. A cell's centre is at (axiom, −row)."""
    panel = Panel("Preferences and axioms", x=blank(-4, 8.6), y=blank(-len(table.reports) - 0.55, HEADING_ROWS - 0.5))
    for number, axiom in enumerate(AXIOMS, start=1):
        colour = BLUE if number == chosen.axiom else INK
        panel.label((number, -0.5), _heading(axiom), colour, side="above", size=11.5, gap=2, textangle=-90)
    for row, name in enumerate(table.reports, start=1):
        lines = textwrap.wrap(name, NAME_WIDTH, max_lines=2, placeholder="…")
        colour = BLUE if row == chosen.row else INK
        panel.label((0.5, -row), "\n".join(lines), colour, side="left", size=13 if len(lines) == 1 else 10.5, gap=3)
    for status, cells in table.cells.items():
        if cells:
            _draw_cells(panel, cells, status)
    panel.path(_outline(chosen), BLUE, 3)
    panel.key("chosen", "square-open", BLUE)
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
    hover = [f"{cell.name}\nAxiom {_heading(AXIOMS[cell.axiom - 1])}\n{shading.meaning}" for cell in cells]
    panel.words(x, y, [shading.mark for _ in cells], name=shading.meaning, hover=hover)
    panel.key(shading.meaning, colour=shading.colour, text_sample=shading.mark)


def _outline(cell: Cell) -> list[tuple[float, float]]:
    left = cell.axiom - 0.46
    right = cell.axiom + 0.46
    bottom = -cell.row - 0.45
    top = -cell.row + 0.45
    return [(left, bottom), (right, bottom), (right, top), (left, top), (left, bottom)]


def _draw_witness(finding: Finding) -> Panel:
    """A card that lists the comparisons of a witness."""
    panel = Panel("The evidence", x=blank(0, 1), y=blank(0, 1))
    panel.label((0, 1), "\n".join(_witness_lines(finding)), side="below right", size=12.5)
    if finding.witness:
        comparisons = finding.witness.comparisons
        key_notation(panel, comparisons, [comparison.sign for comparison in comparisons])
    return panel


def _witness_lines(finding: Finding) -> list[str]:
    """The comparisons of a witness, numbered, with a blank line between each and the next."""
    if not finding.witness:
        return ["No comparisons were found", "that violate this axiom."]
    lines = []
    for number, comparison in enumerate(finding.witness.comparisons, start=1):
        first, *others = comparison_lines(comparison, comparison.sign, CARD_WIDTH)
        lines += [f"{number}.  {first}", *(f"     {line}" for line in others), ""]
    return lines[:-1]


def _sentence(finding: Finding, name: str, description: str) -> str:
    subject = f"the preference “{name}”"
    introduction = ""
    if description:
        subject = "this preference"
        introduction = f"{name[:1].upper()}{name[1:]}: {description} "

    if not finding.witness:
        tried = f"In {finding.tried:,} cases, {subject} never violated {finding.title}."
        return f"{introduction}{tried} That does not prove that it satisfies the axiom."
    is_single = len(finding.witness.comparisons) == 1
    if finding.status == "violated":
        evidence = "this comparison shows" if is_single else "these comparisons show"
        verdict = f"{subject[0].upper()}{subject[1:]} violates {finding.title}, as {evidence}."
    else:
        evidence = "This comparison suggests" if is_single else "These comparisons suggest"
        verdict = f"{evidence}, without proof, that {subject} violates {finding.title}."
    return f"{introduction}{verdict} {finding.witness.reason}"
