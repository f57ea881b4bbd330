"""Pareto fronts of two objectives: what randomising adds, what a cover keeps, and what weights can pick."""

from typing import NamedTuple

import numpy as np

from rewardlab.arithmetic import show
from rewardlab.explorer.controls import Choice, Slider
from rewardlab.explorer.core import Explorer, explore
from rewardlab.explorer.drawing import Panel, Point, axis, figure
from rewardlab.explorer.frames import Figure
from rewardlab.explorer.theme import BLUE, GREEN, GREY, ORANGE
from rewardlab.figures.shared.axes import ends
from rewardlab.figures.shared.flows import draw_flow
from rewardlab.figures.shared.journeys import journey
from rewardlab.figures.shared.maps import board, grid_of, trail
from rewardlab.figures.shared.quantities import tied
from rewardlab.figures.shared.words import short
from rewardlab.objectives.fronts import Front, pareto_front
from rewardlab.objectives.orders import epsilon_cover
from rewardlab.tasks.dynamics import Flags, Floats
from rewardlab.tasks.policies import Policy
from rewardlab.tasks.task import Task
from rewardlab.worlds.grids import GridWorld
from rewardlab.worlds.treasure import deep_sea_treasure

WEIGHTED_SUM = "a weighted sum"
CHEBYSHEV = "the worse weighted gap"

MARGIN = 0.1
"""The room at each end of an axis, as a share of the front's width."""

OFF_THE_PLOT = 3
"""A line that is this many times as long as the front is wide runs out of the plot."""

SMALLEST_SCORE = 1e-6
"""The score at which a contour is drawn when the winner's is 0. At 0 itself, the contour's corner could be 0 / 0."""

SMALLEST_WEIGHT = 1e-9
"""Stands for a weight of 0 in a division. It is far below `SMALLEST_SCORE`, so the corner goes off the plot."""


def front_and_mixture(task: Task | None = None) -> Explorer:
    """Slide a mixture along the mixed front, and see which deterministic optima it dominates.

    The mixed front is the convex hull of the Pareto front. A mixture that follows one of two neighbouring vertices
    u and v, with the chances 1 − p and p, has the value (1 − p) u + p v. It dominates a point if it is at least as
    good in both objectives, and better in one.

    Parameters
    ----------
    task : Task, optional
        A task with two objectives. By default, deep-sea treasure.

    Returns
    -------
    Explorer
        With the control `along`, which goes from 0 at the first vertex to 1 at the last.

    Raises
    ------
    ValueError
        If the task does not have two objectives.

    Examples
    --------
    >>> front_and_mixture().frame(along=0.5).sentence
    'The mixture is worth (62.5, −10), and dominates 2 of the 10 deterministic optima.'
    """
    task = _task_with_two_objectives(task)
    deterministic = pareto_front(task, "deterministic")
    mixed = pareto_front(task, "mixed")

    def draw(along: float) -> tuple[Figure, str]:
        found = find_dominated(deterministic, mixed, along)
        return _draw_dominated(deterministic, mixed, found), _describe_dominated(found)

    return explore(draw, along=Slider(0, 1, step=0.02, label="Along the mixed front"))


class Domination(NamedTuple):
    """A mixture, and the deterministic optima that it dominates.

    Attributes
    ----------
    value : array of shape (objectives,)
        The mixture's value.
    dominated : array of shape (points,)
        Whether it dominates each point of the deterministic front.
    """

    value: Floats
    dominated: Flags


def find_dominated(deterministic: Front, mixed: Front, along: float) -> Domination:
    """What the mixture dominates when it is a share `along` of the way through the vertices of the `mixed` front."""
    vertex_positions = np.arange(len(mixed))
    position = along * vertex_positions[-1]
    value = np.array([np.interp(position, vertex_positions, column) for column in mixed.values.T])

    # The mixture is the first row. Values that a solver cannot tell apart are made equal before they are compared.
    points = np.vstack([value, deterministic.values])
    points = np.column_stack([tied(column) for column in points.T])
    gains = points[0] - points[1:]
    never_worse = np.all(gains >= 0, axis=1)
    sometimes_better = np.any(gains > 0, axis=1)
    return Domination(value, dominated=never_worse & sometimes_better)


def _draw_dominated(deterministic: Front, mixed: Front, found: Domination) -> Figure:
    left, _ = ends(deterministic.values[:, 0], MARGIN)
    bottom, _ = ends(deterministic.values[:, 1], MARGIN)
    right, top = found.value

    panel = _plane(deterministic)
    panel.box((left, right), (bottom, top), GREEN, 0.12)
    panel.path(mixed.values, GREEN, 2, name="mixed front", legend=True)
    panel.points(deterministic.values[~found.dominated], BLUE, 12, name="deterministic front", legend=True)
    panel.points(deterministic.values[found.dominated], ORANGE, 13, "x", name="dominated by the mixture")
    panel.points([found.value], GREEN, 20, "star", name="the mixture")
    return figure(panel, height=260)


def _describe_dominated(found: Domination) -> str:
    return (
        f"The mixture is worth {_coordinates(found.value)}, "
        f"and dominates {found.dominated.sum()} of the {len(found.dominated)} deterministic optima."
    )


def cover(task: Task | None = None) -> Explorer:
    """Show an ε-cover of the deterministic Pareto front, as ε changes.

    A point c covers a point v if (1 + ε) c ≥ v in both objectives. That needs values that are not negative, so an
    objective with negative values is measured from just below its worst.

    Parameters
    ----------
    task : Task, optional
        A task with two objectives. By default, deep-sea treasure.

    Returns
    -------
    Explorer
        With the control `epsilon`.

    Raises
    ------
    ValueError
        If the task does not have two objectives.

    Examples
    --------
    >>> cover().frame(epsilon=0.5).sentence
    'With ε = 0.5, 4 of the 10 points cover them all.'
    """
    front = pareto_front(_task_with_two_objectives(task), "deterministic")

    def draw(epsilon: float) -> tuple[Figure, str]:
        found = find_cover(front, epsilon)
        return _draw_cover(front, found), _describe_cover(found)

    return explore(draw, epsilon=Slider([0, 0.05, 0.1, 0.2, 0.3, 0.5, 0.75, 1, 2], value=0.05, label="Tolerance ε"))


class Cover(NamedTuple):
    """A smallest ε-cover of a front.

    Attributes
    ----------
    epsilon : float
        The tolerance ε.
    offsets : array of shape (objectives,)
        What was added to each objective, so that no value is negative.
    points : array of shape (points, objectives)
        The front, with those offsets added.
    kept : array of shape (kept points, objectives)
        The ones that cover them all.
    """

    epsilon: float
    offsets: Floats
    points: Floats
    kept: Floats


def find_cover(front: Front, epsilon: float) -> Cover:
    """The fewest points of the `front` that cover it."""
    worst = front.values.min(axis=0)
    offsets = np.where(worst < 0, 1 - np.floor(worst), 0)
    points = front.values + offsets
    return Cover(epsilon, offsets, points, kept=points[epsilon_cover(points, epsilon)])


def _draw_cover(front: Front, found: Cover) -> Figure:
    axes = []
    for name, offset, best in zip(front.objectives, found.offsets, found.points.max(axis=0), strict=True):
        title = f"{name} + {show(offset)}" if offset > 0 else name
        axes.append(axis(title, 0, 1.15 * best))

    panel = Panel(x=axes[0], y=axes[1])
    for right, top in (1 + found.epsilon) * found.kept:
        panel.box((0, right), (0, top), BLUE, 0.1)
    panel.points(found.points, GREY, 9, name="the front", legend=True)
    panel.points(found.kept, BLUE, 16, "diamond", name="the cover", legend=True)
    return figure(panel, height=240)


def _describe_cover(found: Cover) -> str:
    return f"With ε = {show(found.epsilon)}, {len(found.kept)} of the {len(found.points)} points cover them all."


def weights_on_a_front(task: Task | None = None) -> Explorer:
    """Show which deterministic optimum a weight picks, under two rules for scoring.

    A point's gaps g₁ and g₂ say how far it falls short of the best value of each objective, as shares of the front's
    width. The lowest score wins. A weighted sum scores w g₁ + (1 − w) g₂, and can pick only points on the convex
    hull. The Chebyshev rule scores max(w g₁, (1 − w) g₂), and can pick any point.

    Parameters
    ----------
    task : Task, optional
        A task with two objectives. By default, deep-sea treasure.

    Returns
    -------
    Explorer
        With the controls `rule` and `w`. If the world has a map, it also shows the winner's route.

    Raises
    ------
    ValueError
        If the task does not have two objectives.

    Examples
    --------
    >>> weights_on_a_front().frame(w=0.2).sentence
    'With the weight 0.2, the winner is (1, −1). Over all weights, 2 of the 10 points ever win.'
    """
    task = _task_with_two_objectives(task)
    deterministic = pareto_front(task, "deterministic")
    mixed = pareto_front(task, "mixed")

    def draw(rule: str, w: float) -> tuple[Figure, str]:
        found = find_winner(deterministic, mixed, rule, w)
        return _draw_winner(task, deterministic, found), _describe_winner(deterministic, found)

    return explore(
        draw,
        rule=Choice([WEIGHTED_SUM, CHEBYSHEV], label="Score by"),
        w=Slider(0, 1, step=0.01, value=0.2, label=f"Weight on {deterministic.objectives[0]}"),
    )


class Winner(NamedTuple):
    """The point of a front that one rule picks, for one weight.

    Attributes
    ----------
    rule : str
        `WEIGHTED_SUM` or `CHEBYSHEV`.
    weight : float
        The weight w on the first objective.
    position : int
        The winner's position in the front. If several points tie, it is one of them.
    score : float
        The winner's score, which is the lowest.
    can_win : array of shape (points,)
        Whether each point is the only winner under this rule for some weight.
    """

    rule: str
    weight: float
    position: int
    score: float
    can_win: Flags


def find_winner(deterministic: Front, mixed: Front, rule: str, weight: float) -> Winner:
    """The point of the `deterministic` front that has the lowest score."""
    gaps = (_ideal(deterministic) - deterministic.values) / _widths(deterministic)
    weighted_gaps = gaps * [weight, 1 - weight]
    if rule == WEIGHTED_SUM:
        scores = weighted_gaps.sum(axis=1)
        can_win = _are_vertices(deterministic, mixed)
    else:
        scores = weighted_gaps.max(axis=1)
        can_win = np.full(len(deterministic), True)  # each point wins at the weight with w g₁ = (1 − w) g₂

    # A point inside an edge of the convex hull can only tie with the edge's ends, so it is never named the winner.
    position = int(np.where(can_win, scores, np.inf).argmin())
    return Winner(rule, weight, position, float(scores[position]), can_win)


def _ideal(front: Front) -> Floats:
    """The ideal point, which has the best value of each objective."""
    return np.asarray(front.values.max(axis=0))


def _widths(front: Front) -> Floats:
    """Each objective's range over the front, or 1 if it has only one value."""
    ranges = np.ptp(front.values, axis=0)
    return np.where(ranges > 0, ranges, 1)


def _are_vertices(deterministic: Front, mixed: Front) -> Flags:
    """Whether each point of the `deterministic` front is a vertex of the `mixed` one."""
    is_vertex = np.full(len(deterministic), False)
    for vertex in mixed.values:
        distances = np.abs(deterministic.values - vertex).sum(axis=1)
        is_vertex[distances.argmin()] = True
    return is_vertex


def _draw_winner(task: Task, front: Front, found: Winner) -> Figure:
    colours = [BLUE if can_win else GREY for can_win in found.can_win]
    sizes = [12 if can_win else 8 for can_win in found.can_win]
    plane = _plane(front)
    plane.path(_contour(front, found), GREEN, 2)
    plane.points(front.values, colours, sizes, name="the front")
    plane.points([front.values[found.position]], ORANGE, 22, "star")

    grid = grid_of(task.world)
    if grid is None:
        return figure(plane, height=260, narrow=[220])
    route = _route_map(task, grid, front.policies[found.position])
    return figure(plane, route, height=260, narrow=[220, 250])


def _contour(front: Front, found: Winner) -> list[Point]:
    """A path through the values that score the same as the winner: a straight line, or else one with a corner."""
    w = found.weight
    widths = _widths(front)
    if found.rule == WEIGHTED_SUM:
        winner = front.values[found.position]
        half_line = OFF_THE_PLOT * widths * [1 - w, -w]
        return [winner - half_line, winner + half_line]

    ideal = _ideal(front)
    shortfall = widths * max(found.score, SMALLEST_SCORE) / np.maximum([w, 1 - w], SMALLEST_WEIGHT)
    left, bottom = ideal - np.minimum(shortfall, OFF_THE_PLOT * widths)
    right, top = ideal + widths
    return [(left, top), (left, bottom), (right, bottom)]


def _route_map(task: Task, grid: GridWorld, policy: Policy) -> Panel:
    """The map, with the policy's route if that is certain, and otherwise with its expected flow."""
    episode = journey(task, policy)
    panel = board(grid.map, busy=episode.route is None)
    if episode.route is None:
        draw_flow(panel, grid, episode, ORANGE)
    else:
        trail(panel, [grid.cell(state) for state in episode.route], ORANGE)
    return panel


def _describe_winner(front: Front, found: Winner) -> str:
    return (
        f"With the weight {show(found.weight)}, the winner is {_coordinates(front.values[found.position])}. "
        f"Over all weights, {found.can_win.sum()} of the {len(front)} points ever win."
    )


def _task_with_two_objectives(task: Task | None) -> Task:
    """The reader's task, checked, or else the book's."""
    if task is None:
        return deep_sea_treasure()
    if len(task.objectives) != 2:
        raise ValueError(f"This figure needs two objectives, and the task has {len(task.objectives)}.")
    return task


def _plane(front: Front) -> Panel:
    """An empty plot, with one axis for each objective."""
    first, second = front.objectives
    return Panel(x=axis(first, *ends(front.values[:, 0], MARGIN)), y=axis(second, *ends(front.values[:, 1], MARGIN)))


def _coordinates(point: Floats) -> str:
    first, second = point.tolist()
    return f"({short(first, 2)}, {short(second, 2)})"
