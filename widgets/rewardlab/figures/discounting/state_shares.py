"""A panel that shows how a weighting is shared among the states."""

import numpy as np

from rewardlab.arithmetic import show
from rewardlab.explorer.drawing import Panel, axis, blank
from rewardlab.explorer.theme import BLUE, GREY, INK, tint
from rewardlab.figures.shared.diagram import MAX_ROWS, graph
from rewardlab.figures.shared.words import shortened
from rewardlab.tasks.analysis.approximation import Prediction
from rewardlab.tasks.chains import Chain
from rewardlab.tasks.dynamics import Dynamics, Floats, State
from rewardlab.worlds.layouts import layout_of

MAX_IN_A_STAR = 7
"""More states than this leave no room for their shares, so the largest shares are drawn as bars."""

LONGEST_IN_A_DISC = 2
"""A longer name does not fit in the disc of a state that has little weight."""

LONGEST_BY_A_BAR = 22
"""A longer name is cut short, so that it fits on a phone."""


def shares_panel(problem: Prediction, shares: Floats, leader: int) -> Panel:
    """The `shares`, as a star of states round the one at position `leader`, or as bars if a star has no room."""
    world = problem.task.world
    names = [layout_of(world).name(state) for state in world.states]
    if len(names) <= MAX_IN_A_STAR and len(world) <= MAX_ROWS and max(map(len, names)) <= LONGEST_IN_A_DISC:
        return _star_panel(problem, shares, leader)
    return _bars_panel(names, shares, leader)


def _star_panel(problem: Prediction, shares: Floats, leader: int) -> Panel:
    """The states as discs that grow with their shares, and the policy's moves between them as arrows."""
    world = problem.task.world
    is_taken = Chain(world, problem.policy).flow > 0
    changes_state = world.state != world.next_state
    edges = {int(row): ("", GREY) for row in np.flatnonzero(is_taken & changes_state)}
    sizes = [round(16 + 30 * np.sqrt(share), 1) for share in shares]
    positions = _star_positions(world, centre=world.states[leader])
    panel = graph(world, edges, positions, "How much each state counts", sizes, radius=0.28)
    panel.x = blank(-1.4, 1.4)
    panel.y = blank(-1.4, 1.4)
    for state, share, size in zip(world.states, shares, sizes, strict=True):
        x, y = positions[state]
        if (x, y) == (0, 0):
            panel.label(_between_spokes(len(shares) - 1), share_text(share), INK, size=12)
        else:
            panel.label((x, y), share_text(share), INK, "below" if round(y, 1) < 0 else "above", 12, gap=size / 2)
    panel.key("a state, and its share of the weighting", "circle", tint(BLUE, 0.3))
    if edges:
        note = " (staying is not drawn)" if (is_taken & ~changes_state).any() else ""
        panel.key(f"the target policy's moves{note}", "arrow", GREY)
    return panel


def _between_spokes(spokes: int) -> tuple[float, float]:
    """A point near the middle of a star, in the highest gap between its spokes."""
    gaps = 2 * np.pi * (np.arange(spokes) + 0.5) / spokes if spokes > 1 else [np.pi / 2]
    angle = max(gaps, key=np.sin)
    return 0.52 * np.cos(angle), 0.52 * np.sin(angle)


def _star_positions(world: Dynamics, centre: State) -> dict[State, tuple[float, float]]:
    """One state in the middle, and the others evenly spaced on a circle round it."""
    positions = {centre: (0.0, 0.0)}
    others = [state for state in world.states if state != centre]
    for place, state in enumerate(others):
        angle = 2 * np.pi * place / len(others)
        positions[state] = (np.cos(angle), np.sin(angle))
    return positions


def _bars_panel(names: list[str], shares: Floats, leader: int) -> Panel:
    """Bars for the `leader`, and for the others that have the largest shares."""
    others = [state for state in np.argsort(-shares, kind="stable")[:MAX_IN_A_STAR] if state != leader]
    shown = [leader, *others][:MAX_IN_A_STAR]
    panel = Panel(
        "How much each state counts",
        x=axis("share of the weighting", 0, 1, tickformat=".0%", tickvals=[0, 0.4, 0.8], showgrid=False),
        y=blank(0.5 - len(shown), 0.7),
    )
    for row, state in enumerate(shown):
        share = shares[state]
        name = shortened(names[state], LONGEST_BY_A_BAR)
        panel.box((0, share), (-row - 0.3, -row), BLUE, 0.7)
        panel.label((0, -row), f"{name}: {share_text(share)}", INK, "above right", 12, gap=0)
    if len(shown) < len(names):
        panel.key(f"the {len(shown)} leading states, of {len(names):,}", "area", tint(BLUE, 0.7))
    return panel


def share_text(share: float) -> str:
    """A share as a percentage, to one decimal place."""
    return f"{show(100 * float(share), 1)}%"
