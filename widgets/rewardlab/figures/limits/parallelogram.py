"""Four policies as the corners of a parallelogram of occupancies. A reward is a direction, and cuts it with a line."""

from itertools import product
from typing import NamedTuple

import numpy as np

from rewardlab.explorer.controls import Choice, Slider
from rewardlab.explorer.core import Explorer, explore
from rewardlab.explorer.drawing import Panel, axis, figure
from rewardlab.explorer.frames import Figure
from rewardlab.explorer.theme import BLUE, GREEN, GREY, INK, ORANGE
from rewardlab.figures.shared.diagram import graph
from rewardlab.figures.shared.quantities import tied
from rewardlab.figures.shared.words import listed
from rewardlab.tasks.dynamics import Action, Floats
from rewardlab.tasks.planning.occupancies import occupancy
from rewardlab.tasks.task import Task
from rewardlab.worlds.counterexamples import alternation

GOALS = {"one policy": [1], "one side": [0, 1], "all but one": [0, 1, 2], "a diagonal": [1, 2]}
"""Sets of acceptable policies, by their positions among the corners."""

OUTLINE = [0, 1, 3, 2, 0]
"""The corners, in order round the shape."""


class Corners(NamedTuple):
    """The four deterministic policies of a task with two choices.

    Attributes
    ----------
    names : list of four str
        Each policy's two actions.
    axes : list of two actions
        The second action of each choice.
    points : array of shape (4, 2)
        Each policy's occupancy of those two actions.
    """

    names: list[str]
    axes: list[Action]
    points: Floats


class Cut(NamedTuple):
    """What one reward does to a set of acceptable policies. It realises the set if there are no spoilers.

    Attributes
    ----------
    acceptable : list of int
        The positions of the acceptable policies.
    degrees : float
        The angle of the reward.
    reward : array of shape (2,)
        The reward of each axis's action: the angle's cosine and sine.
    values : array of shape (4,)
        Each policy's value.
    threshold : float
        The lowest value of an acceptable policy.
    spoilers : list of int
        The policies that are not acceptable, but reach the threshold.
    """

    acceptable: list[int]
    degrees: float
    reward: Floats
    values: Floats
    threshold: float
    spoilers: list[int]


def policy_corners(task: Task) -> Corners:
    """The occupancies of the four policies of a task in which just two states have a choice, of two actions each."""
    world = task.world
    choices = {state: world.available(state) for state in world.states if len(world.available(state)) > 1}
    if [len(actions) for actions in choices.values()] != [2, 2]:
        raise ValueError(f"This figure needs exactly two states with two actions each, not {choices}.")
    second_actions = {state: actions[1] for state, actions in choices.items()}
    rows_of_axes = [
        (world.state == world.index(state)) & (world.action == world.actions.index(action))
        for state, action in second_actions.items()
    ]
    are_letters = all(len(str(action)) <= 1 for action in world.actions)
    separator = "" if are_letters else " "

    names = []
    points = []
    for actions in product(*choices.values()):
        policy = dict(zip(choices, actions, strict=True))
        names.append(separator.join(map(str, actions)))
        points.append(np.array(rows_of_axes) @ occupancy(task, policy))
    return Corners(names, list(second_actions.values()), np.array(points))


def cut_by_reward(corners: Corners, acceptable: list[int], degrees: float) -> Cut:
    """Whether the reward that points at this angle puts every acceptable policy above every other."""
    angle = np.radians(degrees)
    reward = np.array([np.cos(angle), np.sin(angle)])
    values = tied(corners.points @ reward, corners.points.max())
    threshold = float(values[acceptable].min())
    spoilers = [policy for policy, value in enumerate(values) if policy not in acceptable and value >= threshold]
    return Cut(acceptable, degrees, reward, values, threshold, spoilers)


def _plane_panel(corners: Corners, cut: Cut) -> Panel:
    size = corners.points.max()
    low = corners.points.min(axis=0) - 0.35 * size
    high = corners.points.max(axis=0) + 0.35 * size
    x = axis(f"occupancy of {corners.axes[0]}", low[0], high[0])
    y = axis(f"occupancy of {corners.axes[1]}", low[1], high[1])
    panel = Panel(x=x, y=y, square=True)
    _shade_half_plane(panel, cut, reach=9 * size)
    panel.path(corners.points[OUTLINE], GREY, 1.5)
    centre = corners.points.mean(axis=0)
    panel.arrow(centre, centre + 0.2 * size * cut.reward, GREEN, 2.5)

    for policy, (name, point) in enumerate(zip(corners.names, corners.points, strict=True)):
        panel.points([point], *_marker(cut, policy), hover=[f"{name}: {cut.values[policy]:.2f}"])
        panel.label(point, name, INK, "above" if policy % 2 else "below", gap=10)
    return panel


def _shade_half_plane(panel: Panel, cut: Cut, reach: float) -> None:
    """Shade the occupancies whose value reaches the threshold, as a rectangle that goes far past the axes' ends."""
    forward = cut.reward
    sideways = np.array([-forward[1], forward[0]])
    near = cut.threshold * forward
    far = (cut.threshold + reach) * forward
    border = [near - reach * sideways, near + reach * sideways]
    panel.area([*border, far + reach * sideways, far - reach * sideways], GREEN, 0.13)
    panel.path(border, GREEN, 2)


def _marker(cut: Cut, policy: int) -> tuple[str, int, str]:
    """A policy's colour, size and symbol."""
    if policy in cut.acceptable:
        return BLUE, 19, "star"
    if policy in cut.spoilers:
        return ORANGE, 13, "x"
    return GREY, 13, "circle"


def _picture(task: Task, corners: Corners, cut: Cut) -> Figure:
    edges = {row: (str(action), GREY) for row, (_, action, _) in enumerate(task.world.transitions())}
    return figure(graph(task.world, edges), _plane_panel(corners, cut), height=240, widths=(1, 1.3), narrow=(150, 210))


def _sentence(corners: Corners, cut: Cut) -> str:
    def quoted(policies: list[int]) -> str:
        return listed(f"“{corners.names[policy]}”" for policy in policies)

    verdict = f"is not realised: it does not beat {quoted(cut.spoilers)}" if cut.spoilers else "is realised"
    return f"With the reward pointing at {cut.degrees}°, the goal of {quoted(cut.acceptable)} {verdict}."


def occupancy_plane(task: Task | None = None) -> Explorer:
    """Four policies in the plane of their occupancies, and a reward that tries to separate the acceptable ones.

    A policy's value is the dot product of the reward and its occupancy. So the policies that reach any value lie on one
    side of a line, and no reward picks out a diagonal of a parallelogram.

    Parameters
    ----------
    task : Task, optional
        Two of its states have two actions each, and no other state has a choice. By default,
        `rl.worlds.alternation()`.

    Returns
    -------
    Explorer

    Raises
    ------
    ValueError
        If the task has any other choices.

    Examples
    --------
    >>> occupancy_plane().frame(goal="one policy", degrees=135).sentence
    'With the reward pointing at 135°, the goal of “ad” is realised.'
    """
    task = task or alternation()
    corners = policy_corners(task)

    def draw(goal: list[int], degrees: int) -> tuple[Figure, str]:
        cut = cut_by_reward(corners, goal, degrees)
        return _picture(task, corners, cut), _sentence(corners, cut)

    return explore(
        draw,
        goal=Choice(GOALS, label="Acceptable"),
        degrees=Slider(0, 355, step=5, value=20, label="Reward", text=lambda degrees: f"{degrees}°"),
    )
