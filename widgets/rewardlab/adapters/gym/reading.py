"""Tasks from Gymnasium and MO-Gymnasium environments.

A step that ends an episode becomes rows to the start, with discount 0. Each has as its ending the state in which the
episode really ended, and that is the next state that a reward function sees.
"""

from collections.abc import Mapping
from numbers import Integral
from typing import Any, NamedTuple, cast

import numpy as np

from rewardlab.adapters.gym.cores import Core, read_core
from rewardlab.adapters.gym.layouts import KnownGrid, known_grid
from rewardlab.adapters.gym.sandbox import can_run, class_names, layers
from rewardlab.adapters.gym.tables import Outcome, Table, all_outcomes
from rewardlab.adapters.gym.trials import check_table
from rewardlab.adapters.gym.wrappers import AgentView, look_through
from rewardlab.arithmetic import Number, as_float
from rewardlab.progress import shows_progress
from rewardlab.tasks.dynamics import Dynamics, State
from rewardlab.tasks.restarts import Row, with_restarts
from rewardlab.tasks.task import Task, episodic_discount
from rewardlab.worlds.grids import Cell, GridWorld

MAX_ROWS = 5_000_000
"""The largest table that is built. The rows pass through Python lists, which take about a gigabyte at this size."""


@shows_progress("Reading the environment")
def from_gymnasium(
    env: Any, discount: Number = 0.99, start: Mapping[Any, Number] | None = None, *, time_limit: bool | int = False
) -> Task:
    """The task of an environment that publishes a table `P`, or of deep-sea treasure, fruit tree or resource gathering.

    A termination becomes a step back to the start, with a discount of 0:

    γ(s, a, s′) = 0 if the step terminates the episode, and `discount` otherwise

    States and actions are the observations and actions of `env` itself, wrappers included, so a policy runs in it as
    it is. The table is checked against some thousands of seeded steps, which leave `env` as it was.
    Its wrappers do run, so one that calls out to a logger will log those steps.

    Parameters
    ----------
    env : gymnasium.Env
    discount : number
        The discount of every step that does not end an episode.
    start : mapping from observation to probability, optional
        Needed if the environment has no `initial_state_distrib`.
    time_limit : bool or int
        By default a time limit is not part of the task. With True for the environment's own limit, or with a number
        of steps, a state is (observation, steps taken), and the last step ends the episode.

    Returns
    -------
    Task
        With objectives, if the rewards are vectors.

    Raises
    ------
    ValueError
        If there is no table, or if a step disagrees with it. The message shows the step. Also if the task would have
        more than five million rows.

    Examples
    --------
    An optimal policy crosses the slippery lake 14 times in 17.

    >>> import gymnasium as gym
    >>> import rewardlab as rl
    >>> lake = rl.from_gymnasium(gym.make("FrozenLake-v1"), discount=1)
    >>> round(rl.solve(lake).start_value, 4)
    0.8235
    """
    gamma = as_float(discount, "The discount")
    given_start = _read_start(start)
    unwrapped = layers(env)[-1]
    name = type(unwrapped).__name__
    is_runnable = can_run(unwrapped)
    if unwrapped is not env and not is_runnable:
        raise ValueError(f"The wrappers of {name} cannot be tried out. Pass env.unwrapped.")

    core = read_core(unwrapped)
    if not given_start and core.start is None:
        raise ValueError(f"{name} does not publish where it starts. Pass start={{state: probability}}.")
    view = look_through(env, core)
    first_states = given_start or _own_start(core, view)

    truncated_at = None
    if is_runnable:
        truncated_at = check_table(env, core, view, first_states, check_start=not given_start, timed=bool(time_limit))

    table = view.table
    limit = _step_limit(env, time_limit, truncated_at)
    if limit is not None:
        table = _with_a_clock(table, first_states, limit)
        first_states = {(state, 0): probability for state, probability in first_states.items()}

    rows = _rows(table, first_states)
    world = _world(rows, first_states, known_grid(unwrapped), view, limit)
    return _task(world, rows, gamma, core.objectives)


def _read_start(start: Mapping[Any, Number] | None) -> dict[State, float]:
    """The reader's start in floats. It is empty if none was given."""
    if start is None:
        return {}
    if not isinstance(start, Mapping):
        raise TypeError(f"start maps observations to probabilities: write start={{{start!r}: 1}}.")
    return {state: as_float(given, f"The start probability of {state!r}") for state, given in start.items()}


def _own_start(core: Core, view: AgentView) -> dict[State, float]:
    """The start that the environment publishes, by observation."""
    published = core.start or {}
    return {view.observations.get(state): probability for state, probability in published.items()}


def _step_limit(env: Any, time_limit: bool | int, truncated_at: int | None) -> int | None:
    """The number of steps that `time_limit` asks for, if episodes were seen to be `truncated_at` some step."""
    if time_limit is False or time_limit is None:
        return None
    if time_limit is True:
        limits = [vars(layer)["_max_episode_steps"] for layer in layers(env) if "TimeLimit" in class_names(layer)]
        if truncated_at is not None:
            limits.append(truncated_at)
        if not limits:
            raise ValueError("This environment has no time limit of its own. Give a number, as in time_limit=100.")
        return int(min(limits))
    if not isinstance(time_limit, Integral) or time_limit < 1:
        raise ValueError(f"time_limit is {time_limit!r}. Give True, or a whole number of steps that is at least 1.")
    return int(time_limit)


def _with_a_clock(table: Table, start: Mapping[State, float], limit: int) -> Table:
    """The table on the states (state, steps taken) that can be reached, in which step number `limit` is the last."""
    for state in start:
        if state not in table:
            raise ValueError(f"The start {state!r} is not an observation of this environment.")
    _check_size(limit * len(list(all_outcomes(table))))

    timed: Table = {}
    states = list(start)
    for steps in range(limit):
        is_last = steps + 1 == limit
        next_states = []
        for state in states:
            timed[state, steps] = {}
            for action, outcomes in table[state].items():
                timed[state, steps][action] = [
                    Outcome(probability, (next_state, steps + 1), reward, terminated or is_last)
                    for probability, next_state, reward, terminated in outcomes
                ]
                next_states += [outcome.next_state for outcome in outcomes if not outcome.terminated]
        states = list(dict.fromkeys(next_states))
    return timed


class _Rows(NamedTuple):
    """The `transitions` and `endings` that `Dynamics` takes, and the reward of each row."""

    transitions: list[Row]
    endings: dict[int, State]
    rewards: list[Any]


def _rows(table: Table, start: Mapping[State, float]) -> _Rows:
    """One row for each outcome, except that an outcome which terminates has one for each state of the `start`."""
    _check_size(sum(len(start) if outcome.terminated else 1 for outcome in all_outcomes(table)))
    steps = []
    outcomes = []
    for state, actions in table.items():
        for action, outcomes_of_action in actions.items():
            steps += [Row(state, action, outcome.next_state, outcome.probability) for outcome in outcomes_of_action]
            outcomes += outcomes_of_action
    restarted = with_restarts(steps, [outcome.terminated for outcome in outcomes], start)
    return _Rows(restarted.rows, restarted.endings, rewards=[outcomes[step].reward for step in restarted.origin])


def _check_size(rows: int) -> None:
    if rows > MAX_ROWS:
        raise ValueError(f"This task would have about {rows:,} rows, and the limit is {MAX_ROWS:,}.")


def _world(
    rows: _Rows, start: Mapping[State, float], grid: KnownGrid | None, view: AgentView, limit: int | None
) -> Dynamics:
    """The dynamics of the `rows`, with its map if the environment is a `grid` that we know."""
    if grid is None:
        return Dynamics(rows.transitions, start, rows.endings)

    moves = {action: grid.directions[cast(int, inner)] for action, inner in view.inner_actions.items()}
    cells: dict[State, Cell] = {}
    for inner_state, observation in view.observations.items():
        cell = grid.map.cell(inner_state)
        if limit is None:
            cells[observation] = cell
        else:
            cells.update({(observation, steps): cell for steps in range(limit + 1)})
    return GridWorld(rows.transitions, start, grid.map, moves, rows.endings, cells)


def _task(world: Dynamics, rows: _Rows, discount: float, objective_names: tuple[str, ...]) -> Task:
    discounts = episodic_discount(world, discount)
    rewards = np.array(rows.rewards)
    if rewards.ndim == 1:
        return Task(world, reward=rewards, discount=discounts)

    count = rewards.shape[1]
    if len(objective_names) != count:
        objective_names = tuple(f"objective {number}" for number in range(1, count + 1))
    return Task(world, objectives=dict(zip(objective_names, rewards.T, strict=True)), discount=discounts)
