"""A small world as circles and arrows."""

import cmath
from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from rewardlab.arithmetic import show
from rewardlab.explorer.core import Explorer, explore
from rewardlab.explorer.drawing import Panel, blank, figure
from rewardlab.explorer.theme import BLUE, GREY, INK, ORANGE, PAPER, tint
from rewardlab.tasks.dynamics import Dynamics
from rewardlab.tasks.task import Task
from rewardlab.worlds.counterexamples import stay_or_go

MAX_ROWS = 80
Positions = Mapping[Any, tuple[float, float]]


def _xy(z: complex) -> tuple[float, float]:
    return round(z.real, 3), round(z.imag, 3)


def graph(
    world: Dynamics,
    edges: Mapping[int, tuple[str, str]],
    positions: Positions | None = None,
    title: str = "",
    sizes: Sequence[float] | None = None,
    lit: Any = None,
    radius: float = 0.2,
) -> Panel:
    """Draw the rows in `edges`, each with (words, colour). States go round a circle, unless given `positions`."""
    if len(world) > MAX_ROWS:
        raise ValueError(f"A diagram has room for {MAX_ROWS} rows, and this world has {len(world):,}.")
    n = len(world.states)
    at = [
        complex(*positions[s]) if positions else -cmath.exp(-2j * cmath.pi * i / n) for i, s in enumerate(world.states)
    ]
    centre, drawn, curves = sum(at) / n, Counter[tuple[int, int]](), []
    for row, (words, colour) in edges.items():
        pair = int(world.state[row]), int(world.arrival[row] if world.arrival[row] >= 0 else world.next_state[row])
        a, b, k = at[pair[0]], at[pair[1]], drawn[pair]
        drawn[pair] += 1
        t = np.linspace(0, 1, 41)
        if a == b:
            out = ((a - centre) / abs(a - centre) if abs(a - centre) > 1e-9 else 1j) * (0.24 + 0.1 * k)
            curve = a + out * (1 - np.exp(2j * np.pi * t))
        else:
            curve = a + (b - a) * (t + 1j * (0.35 + 0.65 * k) * t * (1 - t))
        curves.append((curve[(abs(curve - a) > radius) & (abs(curve - b) > radius)], complex(curve[20]), words, colour))

    extent = np.concatenate([at, *(curve for curve, *_ in curves)])
    x, y = (blank(part.min() - room, part.max() + room) for part, room in [(extent.real, 0.5), (extent.imag, 0.3)])
    panel = Panel(title, x=x, y=y, square=True)
    for curve, middle, words, colour in (item for item in curves if len(item[0]) > 3):
        panel.path(map(_xy, curve[:-1]), colour, 1.8)
        panel.arrow(_xy(curve[-4]), _xy(curve[-1]), colour, 1.8)
        if words:
            panel.label(_xy(middle), words, size=12, bgcolor=tint(PAPER, 0.9))
    across, up = zip(*map(_xy, at), strict=True)
    panel.dots(
        across,
        up,
        [tint(ORANGE, 0.5) if s == lit else tint(BLUE, 0.3) for s in world.states],
        list(sizes or [max(34, 9 + 7 * len(str(s))) for s in world.states]),
    )
    panel.words(across, up, [" ".join(map(str, s)) if isinstance(s, tuple) else s for s in world.states], INK, 12)
    return panel


def diagram(task: Task | None = None, positions: Positions | None = None) -> Explorer:
    """A still picture of a small task: each row with its probability (unless 1), reward (unless 0) and discount."""
    task, edges = task or stay_or_go(), {}
    for row, (state, action, _) in enumerate(task.world.transitions()):
        p, r, gamma = (float(column[row]) for column in (task.world.probability, task.reward, task.discount))
        words = (
            [str(action)] * (len(task.world.available(state)) > 1)
            + [f"p = {show(p)}"] * (p < 1)
            + [f"r = {show(r)}"] * (r != 0)
        )
        edges[row] = "\n".join([*words, f"γ = {show(gamma)}"]), ORANGE if gamma == 0 else GREY
    panel = graph(task.world, edges, positions)
    ending = int((task.discount == 0).sum())
    endings = f" A discount of 0, in orange, ends an episode on {ending} of them." * (ending > 0)
    sentence = f"This task has {len(task.states)} states and {len(task.world)} transitions.{endings}"
    return explore(
        lambda: (
            figure(panel, height=300 if len(task.states) > 2 else 170, narrow=[260 if len(task.states) > 2 else 130]),
            sentence,
        )
    )
