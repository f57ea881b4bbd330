"""What an option predicts from each state, and how far values spread in one sweep of planning."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from rewardlab.arithmetic import show
from rewardlab.explorer.controls import Choice, Slider
from rewardlab.explorer.core import Explorer, explore
from rewardlab.explorer.drawing import Panel, figure
from rewardlab.explorer.frames import Figure
from rewardlab.figures.shared.maps import grid_of, value_picture
from rewardlab.figures.shared.quantities import tied
from rewardlab.rounding import cancelled
from rewardlab.tasks.analysis.options import Option, arrival_task, option_model, option_task
from rewardlab.tasks.dynamics import Dynamics, Flags, Floats, State
from rewardlab.tasks.endings import EndlessLoopError, classify
from rewardlab.tasks.planning.evaluation import evaluate
from rewardlab.tasks.planning.linear import ConvergenceError
from rewardlab.tasks.planning.occupancies import discounted_visits
from rewardlab.tasks.planning.textbook import action_values
from rewardlab.tasks.policies import Chain, as_mapping
from rewardlab.tasks.task import Task
from rewardlab.worlds.rooms import four_rooms, hallway_options

GAMMAS = [0.5, 0.6, 0.7, 0.8, 0.9, 0.95, 0.99, 1]

FULL_COLOUR = 0.6
"""The share of the largest value at which a sweep's colour is strongest, so that small values can still be seen."""


def option_predictions(task: Task | None = None, options: Mapping[Any, Option] | None = None) -> Explorer:
    """Show two predictions about an option, from each state in which it can start.

    Suppose that the option stops after T steps. Its discounted duration is the expectation of 1 + γ + … + γᵀ⁻¹. Its
    discounted arrival is the expectation of γᵀ if it stops in its target, and of 0 otherwise. The target is the state
    in which it most often stops.

    Parameters
    ----------
    task : Task, optional
        By default, the four rooms. Only its world matters, and where its episodes end.
    options : mapping from names to Option, optional
        By default, the eight hallway options. You must give them with your own task.

    Returns
    -------
    Explorer
        With the control `gamma`, and `name` if there is more than one option. The slider stops short of γ = 1 if an
        option may never stop.

    Raises
    ------
    ValueError
        If there are no options, or if an option has no state to start in.

    Examples
    --------
    >>> print(option_predictions().frame(gamma=1).sentence)  # doctest: +NORMALIZE_WHITESPACE
    From state (5, 1), where it takes longest, with γ = 1, the time counts as 12.49 steps
    and the arrival at (3, 6) as 0.963.
    """
    task, named = _task_and_options(task, options)
    episodes = {name: option_episodes(task, option) for name, option in named.items()}
    try:
        gammas = GAMMAS
        longest = _longest_durations(episodes, gammas[-1])
    except (EndlessLoopError, ConvergenceError):  # an option that may never stop has no undiscounted duration
        gammas = GAMMAS[:-1]
        longest = _longest_durations(episodes, gammas[-1])

    def draw(name: str, gamma: float) -> tuple[Figure, str]:
        found = find_predictions(episodes[name], gamma)
        return _draw_predictions(task.world, named[name], found, longest[name]), _describe_predictions(task, found)

    return explore(draw, name=Choice(list(named), label="Option"), gamma=Slider(gammas, value=0.9, label="Discount γ"))


class OptionEpisodes(NamedTuple):
    """How an option runs, whatever the discount.

    Attributes
    ----------
    world : Dynamics
        The task's world, with an equal chance of starting in each state in which the option can start.
    option : Option
        The option.
    continues : array of shape (rows,)
        False where the end of an episode cuts the option short, so that it arrives nowhere.
    target : state
        The state in which it most often stops.
    """

    world: Dynamics
    option: Option
    continues: Flags
    target: State


class Predictions(NamedTuple):
    """An option's two predictions, for one discount. They are NaN in a state in which it cannot start.

    Attributes
    ----------
    gamma : float
        The discount.
    target : state
        The state in which the option most often stops.
    duration : array of shape (states,)
        The discounted number of steps until it stops.
    arrival : array of shape (states,)
        The discounted chance that it stops in the target.
    slowest : int
        The position of the state with the longest duration.
    """

    gamma: float
    target: State
    duration: Floats
    arrival: Floats
    slowest: int


def option_episodes(task: Task, option: Option) -> OptionEpisodes:
    """The option's runs from all the states in which it can start."""
    if len(option.initiation) == 0:
        raise ValueError("An option needs at least one state to start in.")
    chance = 1 / len(set(option.initiation))
    world = task.world.starting(dict.fromkeys(option.initiation, chance))

    # An episode that ends by leaving an exit cuts an option short. One that ends in a state of its own stops it there.
    continues = task.discount > 0
    continues[list(world.endings)] = True

    return OptionEpisodes(world, option, continues, target=_likeliest_stop(world, option, continues))


def _likeliest_stop(world: Dynamics, option: Option, continues: Flags) -> State:
    chances = stopping_chances(world, option, continues)
    if not chances:
        return next(iter(world.starts()))  # it never stops, so its arrival is 0 for any target
    states = list(chances)
    likeliest = tied(list(chances.values())).argmax()
    return states[likeliest]


def stopping_chances(world: Dynamics, option: Option, continues: Flags) -> dict[State, float]:
    """The chance that the option stops in each state, from the world's start. It may also never stop."""
    chain = Chain(world, option.policy)
    keeps_running = option_task(world, option, discount=continues).discount
    stops = continues - keeps_running

    # In an endless loop the option never stops, so visits there add nothing, and the loop counts as resting.
    endings = classify(chain, keeps_running, pays=False)
    visits = discounted_visits(endings, world.start)
    chance_by_row = visits[world.state] * chain.flow * stops

    chances: dict[State, float] = defaultdict(float)
    for row in np.flatnonzero(chance_by_row):
        _, _, next_state = world.transition(row)
        chances[next_state] += chance_by_row[row]
    return dict(chances)


def find_predictions(episodes: OptionEpisodes, gamma: float) -> Predictions:
    """Both predictions, each as the value of the option's policy in a task of its own."""
    world, option, continues, target = episodes
    duration = _option_values(option_task(world, option, 1, gamma * continues), option)
    arrival = _option_values(arrival_task(world, option, target, gamma * continues), option)
    return Predictions(gamma, target, duration, arrival, slowest=int(np.nanargmax(duration)))


def _option_values(prediction_task: Task, option: Option) -> Floats:
    can_start = prediction_task.interest > 0
    return np.where(can_start, evaluate(prediction_task, option.policy).values, np.nan)


def _longest_durations(episodes: Mapping[str, OptionEpisodes], gamma: float) -> dict[str, float]:
    return {name: float(np.nanmax(find_predictions(each, gamma).duration)) for name, each in episodes.items()}


def _draw_predictions(world: Dynamics, option: Option, found: Predictions, longest: float) -> Figure:
    policy = as_mapping(world, option.policy)
    duration = value_picture(world, found.duration, (0, longest), policy, "Cumulant 1: time")
    arrival = value_picture(world, found.arrival, (0, 1), title="Cumulant at the exit: arrival", places=2)
    return figure(duration, arrival, height=290, narrow=(250, 250))


def _describe_predictions(task: Task, found: Predictions) -> str:
    return (
        f"From state {task.states[found.slowest]}, where it takes longest, with γ = {show(found.gamma)}, "
        f"the time counts as {show(found.duration[found.slowest], 2)} steps "
        f"and the arrival at {found.target} as {show(found.arrival[found.slowest], 3)}."
    )


def planning_sweeps(
    task: Task | None = None, options: Mapping[Any, Option] | None = None, sweeps: int = 14
) -> Explorer:
    """Compare value iteration with single actions, and value iteration with options alone.

    With actions, a sweep sets v(s) to the highest action value. With options, it sets v(s) to the highest
    r(s, o) + Σ p(s′ | s, o) v(s′), where r and p are the discounted reward and arrival of the option o. A state whose
    every action ends the episode has its value from the beginning, and all other values begin at 0.

    Parameters
    ----------
    task : Task, optional
        By default, the four rooms.
    options : mapping from names to Option, optional
        By default, the eight hallway options. You must give them with your own task.
    sweeps : int, default 14
        How many sweeps the slider offers.

    Returns
    -------
    Explorer
        With the control `n`, the number of sweeps so far.

    Raises
    ------
    ValueError
        If there are no options, or if `sweeps` is negative.
    EndlessLoopError
        If an option can collect reward for ever with no discount.

    Examples
    --------
    >>> planning_sweeps().frame(n=2).sentence
    'After sweep 2, single steps have given a value to 9 of the 104 states, and options to 104.'
    """
    if sweeps < 0:
        raise ValueError(f"sweeps is {sweeps}, and cannot be negative.")
    task, named = _task_and_options(task, options)
    history = find_sweeps(task, list(named.values()), sweeps)
    last_values = history[-1].with_actions
    limits = (min(0, last_values.min()), max(0, FULL_COLOUR * last_values.max()))

    def draw(n: int) -> tuple[Figure, str]:
        return _draw_sweep(task.world, history[n], limits), _describe_sweep(history[n])

    return explore(draw, n=Slider(range(sweeps + 1), label="Sweeps"))


class Sweep(NamedTuple):
    """The values after some sweeps of value iteration.

    Attributes
    ----------
    number : int
        How many sweeps have been made.
    with_actions, with_options : array of shape (states,)
        The values from planning with single actions, and with the options alone.
    """

    number: int
    with_actions: Floats
    with_options: Floats


def find_sweeps(task: Task, options: Sequence[Option], sweeps: int) -> list[Sweep]:
    """The values after 0, 1, …, `sweeps` sweeps."""
    models = [option_model(task, option) for option in options]
    unsigned_task = task.replace(reward=abs(task.reward))

    def action_backup(values: Floats) -> Floats:
        # A fair gamble must come to exactly 0, or its state would count as having been given a value.
        sizes = action_values(unsigned_task, abs(values))
        return np.asarray(cancelled(action_values(task, values), sizes).max(axis=1))

    is_terminal = np.bincount(task.world.state, task.discount) == 0
    first_values = np.where(is_terminal, action_backup(np.zeros(len(task.states))), 0)

    def option_backup(values: Floats) -> Floats:
        best = np.max([model.backup(values) for model in models], axis=0)  # −inf where no option can start
        return np.where(np.isfinite(best) & ~is_terminal, best, first_values)

    history = [Sweep(0, first_values, first_values)]
    for number in range(1, sweeps + 1):
        before = history[-1]
        history.append(Sweep(number, action_backup(before.with_actions), option_backup(before.with_options)))
    return history


def _draw_sweep(world: Dynamics, found: Sweep, limits: tuple[float, float]) -> Figure:
    with_actions = _values_so_far(world, found.with_actions, limits, "With single steps")
    with_options = _values_so_far(world, found.with_options, limits, "With options")
    return figure(with_actions, with_options, height=290, narrow=(250, 250))


def _values_so_far(world: Dynamics, values: Floats, limits: tuple[float, float], title: str) -> Panel:
    """The values that are not 0. On a map each also gets a dot, since a small value is too pale to see."""
    panel = value_picture(world, np.where(values != 0, values, np.nan), limits, title=title, places=2)
    grid = grid_of(world)
    if grid is not None:
        cells = [grid.cell(world.states[s]) for s in np.flatnonzero(values)]
        panel.points([(column, row) for row, column in cells], size=7)
    return panel


def _describe_sweep(found: Sweep) -> str:
    return (
        f"After sweep {found.number}, single steps have given a value to {np.count_nonzero(found.with_actions)} "
        f"of the {len(found.with_actions)} states, and options to {np.count_nonzero(found.with_options)}."
    )


def _task_and_options(task: Task | None, options: Mapping[Any, Option] | None) -> tuple[Task, dict[str, Option]]:
    """The reader's task and options, checked, or else the book's."""
    if task is not None and not options:
        raise ValueError("With your own task, also give its options, by name.")
    if options is None:
        options = {f"{room} room, to the {side}": option for (room, side), option in hallway_options().items()}
    if not options:
        raise ValueError("Give at least one option, by name.")
    return task or four_rooms(), {str(name): option for name, option in options.items()}
