"""The weights of off-policy TD as it runs: in expectation under a changing weighting, and sampled."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from rewardlab.arithmetic import Number, as_float, as_floats, show
from rewardlab.explorer.controls import Choice, Slider
from rewardlab.explorer.core import Explorer, explore
from rewardlab.explorer.drawing import Panel, axis, figure
from rewardlab.explorer.frames import Figure
from rewardlab.explorer.theme import BLUE, GREY, INK, ORANGE, tint
from rewardlab.figures.shared.diagram import MAX_ROWS, graph
from rewardlab.figures.shared.words import percent
from rewardlab.tasks.analysis.approximation import Prediction, td_fixed_point
from rewardlab.tasks.dynamics import Dynamics, Floats, State
from rewardlab.tasks.learning.prediction import td
from rewardlab.tasks.policies import Chain
from rewardlab.worlds.chains import baird, theta_to_two_theta

BAIRD_START = (1, 1, 1, 1, 1, 1, 10, 1)
"""The weights from which Sutton and Barto (2018) start Baird's star."""

SHIFTS = [0, 0.002, 0.005, 0.01, 0.015, 0.02, 0.03, 0.05, 0.1, 0.2, 0.5, 1]
"""The shares of emphasis in the weighting. Most are small, since a little is enough to make Baird's star stable."""

STEP_SIZES = [0.001, 0.002, 0.005, 0.01, 0.02, 0.05, 0.1, 0.2]

MAX_LINES = 20
"""The most features whose weights are drawn. More lines could not be told apart."""

PATH_POINTS = 61
"""How many points of an expected path are drawn, which keeps a recording small."""

MAX_DRAWN_WEIGHT = 50
"""A sampled weight is clipped to this size. That is far off the plot, and keeps a recording's numbers short."""


def weight_paths(
    problem: Prediction | None = None, start: ArrayLike | None = None, step_size: Number = 0.01, steps: int = 3000
) -> Explorer:
    """Run expected TD(0), as the weighting of the states slides from the behaviour's to the emphasis.

    Each update is w ← w + α (b − A w), where A and b are those of `rl.td_fixed_point`. The states have the weights
    (1 − c) d + c m, where d is the behaviour's stationary distribution, m is the emphasis, and c is the slider.

    Parameters
    ----------
    problem : Prediction, optional
        By default, Baird's star.
    start : array of shape (features,), optional
        The first weights. By default they are all 1, except that Baird's star starts its seventh at 10.
    step_size : number, default 0.01
        The step size α.
    steps : int, default 3000
        How many updates to make.

    Returns
    -------
    Explorer
        With the control `shift`, which is c.

    Raises
    ------
    ValueError
        If `start` does not have one finite number for each feature, or `step_size` or `steps` is not positive.

    Examples
    --------
    >>> weight_paths(steps=1000).frame(shift=1).sentence
    'With 99.1% of the weighting on state 7, TD is stable: after 1,000 updates the largest weight is 6.8 in size.'
    """
    if problem is None:
        problem = baird()
        if start is None:
            start = BAIRD_START
    alpha = as_float(step_size, "The step size")
    if not 0 < alpha < np.inf:
        raise ValueError(f"The step size is {step_size}, and must be positive and finite.")
    _require_at_least_one(steps, "steps")

    weightings = find_weightings(problem)
    emphatic_solution = td_fixed_point(*problem, weighting=weightings.emphasis).weights
    first_weights = _first_weights(start, features=len(emphatic_solution))
    axis_limit = 5 * max(abs(first_weights).max(), abs(emphatic_solution).max())

    def draw(shift: float) -> tuple[Figure, str]:
        found = find_expected_path(problem, weightings, shift, first_weights, alpha, steps)
        return _draw_expected_path(problem, found, axis_limit), _describe_expected_path(problem, found)

    return explore(draw, shift=Slider(SHIFTS, label="Towards emphasis"))


def _first_weights(start: ArrayLike | None, features: int) -> Floats:
    if start is None:
        return np.ones(features)
    weights = as_floats(start, "A first weight")
    if weights.shape != (features,) or not np.isfinite(weights).all():
        raise ValueError(f"start is {start!r}, and must have one finite number for each of the {features} features.")
    return weights


class Weightings(NamedTuple):
    """The two weightings of the states that the slider moves between.

    Attributes
    ----------
    stationary : array of shape (states,)
        The behaviour's stationary distribution.
    emphasis : array of shape (states,)
        The emphasis, which need not sum to 1.
    """

    stationary: Floats
    emphasis: Floats


class ExpectedPath(NamedTuple):
    """Expected TD(0) under one weighting of the states.

    Attributes
    ----------
    state_shares : array of shape (states,)
        The weighting, scaled to sum to 1.
    most_emphasised : int
        The position of the state that has the most emphasis.
    weights : array of shape (steps + 1, features)
        The features' weights after 0, 1, 2, … updates.
    is_stable : bool
        Whether small enough steps keep the weights from diverging.
    """

    state_shares: Floats
    most_emphasised: int
    weights: Floats
    is_stable: bool


def find_weightings(problem: Prediction) -> Weightings:
    """The weightings of ordinary TD(0) and of emphatic TD(0)."""
    return Weightings(
        stationary=td_fixed_point(*problem, weighting="stationary").state_weights,
        emphasis=td_fixed_point(*problem, weighting="emphasis").state_weights,
    )


def find_expected_path(
    problem: Prediction, weightings: Weightings, shift: float, start: Floats, step_size: float, steps: int
) -> ExpectedPath:
    """The expected updates, when the weighting has moved a share `shift` of the way to the emphasis."""
    state_weights = (1 - shift) * weightings.stationary + shift * weightings.emphasis
    system = td_fixed_point(*problem, weighting=state_weights)
    return ExpectedPath(
        state_shares=state_weights / state_weights.sum(),
        most_emphasised=int(weightings.emphasis.argmax()),
        weights=system.path(start, step_size, steps),
        is_stable=system.stable,
    )


def _draw_expected_path(problem: Prediction, found: ExpectedPath, axis_limit: float) -> Figure:
    steps = len(found.weights) - 1
    drawn_steps = np.linspace(0, steps, PATH_POINTS).astype(int)
    far_off_the_plot = 9 * axis_limit
    drawn_weights = found.weights[drawn_steps, :MAX_LINES].clip(-far_off_the_plot, far_off_the_plot).round(3)

    paths = Panel(
        "The features' weights",
        x=axis("expected updates", 0, steps),
        y=axis("", -axis_limit, axis_limit, zeroline=True),
    )
    colour = BLUE if found.is_stable else ORANGE
    for feature, path in enumerate(drawn_weights.T, start=1):
        paths.line(drawn_steps, path, colour, 1.8, name=f"w{feature}")

    if len(problem.task.world) > MAX_ROWS:
        return figure(paths, height=230, narrow=[180])
    return figure(_states_panel(problem, found), paths, height=230, widths=(1, 1.3), narrow=(190, 180))


def _states_panel(problem: Prediction, found: ExpectedPath) -> Panel:
    """The states as discs that grow with their weights, and the policy's moves between them as arrows."""
    world = problem.task.world
    is_taken = Chain(world, problem.policy).flow > 0
    changes_state = world.state != world.next_state
    edges = {int(row): ("", GREY) for row in np.flatnonzero(is_taken & changes_state)}
    sizes = [round(12 + 50 * np.sqrt(share), 1) for share in found.state_shares]
    positions = _star_positions(world, centre=world.states[found.most_emphasised])
    return graph(world, edges, positions, "How much each state counts", sizes)


def _star_positions(world: Dynamics, centre: State) -> dict[State, tuple[float, float]]:
    """One state in the middle, and the others evenly spaced on a circle round it."""
    positions = {centre: (0.0, 0.0)}
    others = [state for state in world.states if state != centre]
    for place, state in enumerate(others):
        angle = 2 * np.pi * place / len(others)
        positions[state] = (np.cos(angle), np.sin(angle))
    return positions


def _describe_expected_path(problem: Prediction, found: ExpectedPath) -> str:
    state = problem.task.states[found.most_emphasised]
    share = percent(round(found.state_shares[found.most_emphasised], 3))
    stability = "stable" if found.is_stable else "unstable"
    steps = len(found.weights) - 1
    largest_weight = abs(found.weights[-1]).max()
    return (
        f"With {share} of the weighting on state {state}, TD is {stability}: "
        f"after {steps:,} updates the largest weight is {largest_weight:,.1f} in size."
    )


def sampled_paths(problem: Prediction | None = None, steps: int = 300, runs: int = 6) -> Explorer:
    """Show the first weight in sampled runs of TD(0) or emphatic TD(0), beside its expected path.

    Every weight starts at 1. The runs are those of `rl.td`, with the seeds 0, 1, 2, and so on. The expected path
    follows w ← w + α (b − A w), where A and b are those of `rl.td_fixed_point`.

    Parameters
    ----------
    problem : Prediction, optional
        By default, `rl.worlds.theta_to_two_theta()`.
    steps : int, default 300
        The length of each run.
    runs : int, default 6
        How many runs to sample.

    Returns
    -------
    Explorer
        With the controls `emphatic` and `step_size`.

    Raises
    ------
    ValueError
        If `steps` or `runs` is below 1.

    Examples
    --------
    >>> sampled_paths(steps=100).frame().sentence
    'After 100 steps of size 0.01, expected updates reach 1.221, and the 6 runs lie between 1.197 and 1.393.'
    """
    problem = problem or theta_to_two_theta()
    _require_at_least_one(steps, "steps")
    _require_at_least_one(runs, "runs")

    def draw(emphatic: bool, step_size: float) -> tuple[Figure, str]:
        found = find_sampled_paths(problem, emphatic, step_size, steps, runs)
        return _draw_sampled_paths(found), _describe_sampled_paths(found)

    return explore(
        draw,
        emphatic=Choice({"TD": False, "emphatic TD": True}, label="Method"),
        step_size=Slider(STEP_SIZES, value=0.01, label="Step size α"),
    )


class SampledPaths(NamedTuple):
    """The first feature's weight, in expectation and in some sampled runs.

    Attributes
    ----------
    emphatic : bool
        Whether the method is emphatic TD.
    step_size : float
        The step size α.
    expected : array of shape (steps + 1,)
        The weight after 0, 1, 2, … expected updates.
    recorded_steps : array of shape (points,)
        The numbers of steps after which the runs were recorded.
    sampled : array of shape (runs, points)
        The weight at those times, in each run.
    """

    emphatic: bool
    step_size: float
    expected: Floats
    recorded_steps: Floats
    sampled: Floats


def find_sampled_paths(problem: Prediction, emphatic: bool, step_size: float, steps: int, runs: int) -> SampledPaths:
    """The expected path and some sampled `runs`, all from weights of 1."""
    system = td_fixed_point(*problem, weighting="emphasis" if emphatic else "stationary")
    start = np.ones(len(system.b))
    expected = system.path(start, step_size, steps)

    sampled = []
    for seed in range(runs):
        run = td(*problem, emphatic=emphatic, step_size=step_size, steps=steps, start=start, seed=seed)
        sampled.append(run.path[:, 0])
    return SampledPaths(emphatic, step_size, expected[:, 0], recorded_steps=run.steps, sampled=np.array(sampled))


def _draw_sampled_paths(found: SampledPaths) -> Figure:
    steps = len(found.expected) - 1
    sampled = found.sampled.clip(-MAX_DRAWN_WEIGHT, MAX_DRAWN_WEIGHT).round(2)
    expected = found.expected.clip(-MAX_DRAWN_WEIGHT, MAX_DRAWN_WEIGHT)
    colour = tint(BLUE if found.emphatic else ORANGE, 0.55)

    # To keep a recording small, draw every second point of a run, and every fifth of the smooth expected path.
    panel = Panel(x=axis("steps", 0, steps), y=axis("the first weight", -2, 4, zeroline=True))
    for path in sampled:
        panel.line(found.recorded_steps[::2], path[::2], colour, 1.2)
    panel.line(range(0, steps + 1, 5), expected[::5], INK, 2.5, "dash", name="expected updates", legend=True)
    return figure(panel, height=220)


def _describe_sampled_paths(found: SampledPaths) -> str:
    steps = len(found.expected) - 1
    expected = round(found.expected[-1], 3)
    last_weights = found.sampled[:, -1].round(3)
    return (
        f"After {steps} steps of size {show(found.step_size)}, expected updates reach {show(expected)}, "
        f"and the {len(last_weights)} runs lie between {show(last_weights.min())} and {show(last_weights.max())}."
    )


def _require_at_least_one(count: int, name: str) -> None:
    if count < 1:
        raise ValueError(f"{name} is {count}, and must be at least 1.")
