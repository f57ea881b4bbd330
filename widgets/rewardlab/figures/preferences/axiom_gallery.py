"""Preferences against the eight axioms, with the witness for one cell."""

import textwrap
from collections.abc import Mapping, Sequence

from rewardlab.explorer.controls import Choice
from rewardlab.explorer.core import Explorer, explore
from rewardlab.explorer.drawing import Panel, blank, figure
from rewardlab.explorer.frames import Figure
from rewardlab.explorer.theme import BLUE, GOLD, GREY, INK, ORANGE
from rewardlab.preferences.axioms.checking import check_axioms
from rewardlab.preferences.axioms.findings import AXIOMS
from rewardlab.preferences.comparisons import SIGNS
from rewardlab.preferences.lotteries import Compare, Transition, distinct
from rewardlab.preferences.utilities import MarkovUtility, Utility, utility_behind
from rewardlab.worlds.gallery import Preference, everything

MARKS = {"violated": ("✗", ORANGE, 0.4), "inconclusive": ("?", GOLD, 0.35), "not_found": ("·", GREY, 0.08)}


Given = Preference | Utility | Compare


def _as_preference(name: str, given: Given, transitions: Sequence[Transition] | None) -> Preference:
    if not isinstance(given, Preference):
        compare = given.compare if isinstance(given, Utility) else given
        if not callable(compare):
            raise TypeError(f"{name!r} is {given!r}. Give a compare function, a utility, or a gallery's preference.")
        given = Preference(name, "", compare)
        utility = utility_behind(compare)
        if isinstance(utility, MarkovUtility):
            given = given._replace(transitions=utility.transitions)
    return given._replace(transitions=tuple(distinct(transitions))) if transitions is not None else given


def axiom_gallery(
    preferences: Mapping[str, Given] | Given | None = None, transitions: Sequence[Transition] | None = None
) -> Explorer:
    """Check each of `preferences` (by default `rl.gallery.everything()`), and show what was found.

    Give one `compare` function or utility, or several by name. They are tried on histories of `transitions`: by default
    a Markov utility's own, and otherwise the small taxi's.
    """
    preferences = preferences or everything()
    named = preferences if isinstance(preferences, Mapping) else {"yours": preferences}
    members = {str(name): _as_preference(str(name), given, transitions) for name, given in named.items()}
    reports = {name: check_axioms(p.compare, p.transitions) for name, p in members.items()}
    titles = {f"{n}. {axiom.replace('_', ' ')}": axiom for n, axiom in enumerate(AXIOMS, start=1)}

    def draw(name: str, axiom: str) -> tuple[Figure, str]:
        grid = Panel(x=blank(-4, 8.6), y=blank(-len(members) - 1.9, 0.5))
        grid.words(range(1, 9), [0] * 8, range(1, 9))
        for status, (mark, colour, opacity) in MARKS.items():
            cells = [
                (row, n, who)
                for row, who in enumerate(reports, 1)
                for n in range(1, 9)
                if reports[who][AXIOMS[n - 1]].status == status
            ]
            corners = [(n + dx, -row + dy) if dx else (None, None) for row, n, _ in cells for dx, dy in _SQUARE]
            if cells:
                grid.area(corners, colour, opacity)
                hover = [f"{who}, axiom {n}: {status.replace('_', ' ')}" for _, n, who in cells]
                grid.words([n for _, n, _ in cells], [-row for row, _, _ in cells], mark * len(cells), hover=hover)
        for row, who in enumerate(members, start=1):
            grid.label((0.5, -row), who, INK if who == name else GREY, "left", gap=3)
        x, y = AXIOMS.index(axiom) + 1, -list(members).index(name) - 1
        grid.path([(x + dx, y + dy) for dx, dy in _SQUARE[:-1]], BLUE, 3)
        grid.label((8.5, -len(members) - 1.2), "✗ violated    ? inconclusive    · none found", GREY, "left", 12, gap=0)

        finding = reports[name][axiom]
        blocks = (
            [f"{a.left}\n{SIGNS[a.answer]}  {a.right}" for a in finding.witness.comparisons] if finding.witness else []
        )
        lines = [
            f"{n}.  " + "\n     ".join(line for side in block.split("\n") for line in textwrap.wrap(side, 40))
            for n, block in enumerate((b.replace("\n", "  ") if len(b) < 38 else b for b in blocks), start=1)
        ]
        card = Panel("The comparisons", x=blank(0, 1), y=blank(0, 1))
        card.label((0, 1), "\n\n".join(lines) or "No witness was found.", side="below right", size=12.5)
        reason = f" {finding.witness.reason}" if finding.witness else " That is not a proof."
        about = f"{members[name].description} {finding.title}".lstrip()
        sentence = f"{name[:1].upper()}{name[1:]}: {about}: {finding.summary}.{reason}"
        return figure(
            grid, card, height=26 * len(members) + 50, widths=(1.1, 1), narrow=(24 * len(members) + 50, 230)
        ), sentence

    return explore(
        draw,
        name=Choice(list(members), label="Preference"),
        axiom=Choice(titles, value="memorylessness", label="Axiom"),
    )


_SQUARE = [(-0.46, -0.45), (0.46, -0.45), (0.46, 0.45), (-0.46, 0.45), (-0.46, -0.45), (0, 0)]  # then lift the pen
