"""What an option predicts from each state: how long it lasts, and where it stops."""

from collections import defaultdict
from collections.abc import Mapping
from copy import copy
from functools import cache
from typing import Any, NamedTuple

import numpy as np

from rewardlab.arithmetic import ConvergenceError, show
from rewardlab.explorer.controls import Choice, Control, Slider
from rewardlab.explorer.core import Explorer, explore
from rewardlab.explorer.drawing import Panel, figure
from rewardlab.explorer.frames import Figure
from rewardlab.explorer.theme import GREEN, GREY, ORANGE
from rewardlab.figures.shared.journeys import place_name
from rewardlab.figures.shared.map_labels import add_meanings, label_meanings
from rewardlab.figures.shared.maps import Window, around, cell_in_words, grid_of, outline, phone_height
from rewardlab.figures.shared.quantities import ties_for_largest
from rewardlab.figures.shared.value_maps import Arrows, Marked, Shading, value_picture
from rewardlab.progress import counting, shows_progress
from rewardlab.tasks.analysis.options import Option, arrival_task, option_task
from rewardlab.tasks.chains import Chain
from rewardlab.tasks.dynamics import Dynamics, Flags, Floats, State
from rewardlab.tasks.endings import EndlessLoopError, classify
from rewardlab.tasks.planning.evaluation import evaluate
from rewardlab.tasks.planning.occupancies import discounted_visits
from rewardlab.tasks.policies import as_mapping
from rewardlab.tasks.task import Task
from rewardlab.worlds.grids import GridWorld
from rewardlab.worlds.rooms import four_rooms, hallway_options, rooms_without_a_goal

GAMMAS = [0.5, 0.6, 0.7, 0.8, 0.9, 0.95, 0.99, 1]

MAX_FRAMES = 700
"""The reader can choose the start only if that makes at most this many frames, so that a page stays small."""

SLOWEST = "where it takes longest"
"""What the menu of starts calls its first entry, which is a different state for each option."""


@shows_progress("Following the options")
def option_predictions(
    task: Task | None = None, options: Mapping[Any, Option] | None = None, only: Any = None
) -> Explorer:
    """Show two predictions about an option, from each state in which it can start.

    Suppose that the option stops after T steps. Its discounted duration is the expectation of 1 + γ + … + γᵀ⁻¹. Its
    discounted arrival is the expectation of γᵀ if it stops in its target, and of 0 otherwise. The target is the state
    in which it most often stops.

    Parameters
    ----------
    task : Task, optional
        Only its dynamics and its endings matter. By default, the four rooms. For the hallway options they
        have no goal, so that an option can start in any hallway.
    options : mapping from names to Option, optional
        By default, the eight hallway options. You must give them with your own task.
    only : name, optional
        The one option to show, such as "north-west room, to the north". The map is cut to where it can start.

    Returns
    -------
    Explorer
        With the control `gamma`, and `name` if there is more than one option. The slider stops short of γ = 1 if an
        option may never stop. On a map, a click sets the control `start`, which is the state that the sentence is
        about. If that would make more than 700 frames, there is no such control, and a click chooses the option.

    Raises
    ------
    ValueError
        If there are no options, if an option has no state to start in, or if `only` is not one of the names.

    Examples
    --------
    >>> north = option_predictions(only="north-west room, to the north")
    >>> print(north.frame(gamma=1, start=(1, 1)).sentence)  # doctest: +NORMALIZE_WHITESPACE
    From row 1, column 1, with γ = 1, the expected duration is 12.45 steps,
    and the probability of stopping at the north hallway is 0.9995.
    """
    is_the_books = task is None and options is None
    task, named = task_and_options(task, options)
    if is_the_books:
        task = Task(rooms_without_a_goal(), reward=0, discount=1)
    if only is not None:
        if str(only) not in named:
            raise ValueError(f"There is no option {only!r}. The options are {list(named)}.")
        named = {str(only): named[str(only)]}

    episodes = {name: option_episodes(task, option) for name, option in counting(named.items(), "options")}
    try:
        gammas = GAMMAS
        longest = _longest_duration(episodes, gammas[-1])
    except (EndlessLoopError, ConvergenceError):  # an option that may never stop has no undiscounted duration
        gammas = GAMMAS[:-1]
        longest = _longest_duration(episodes, gammas[-1])
    grid = grid_of(task.world)
    may_start = {state for option in named.values() for state in option.initiation}
    starts = [state for state in task.states if state in may_start]
    targets = [each.target for each in episodes.values()]
    window = around(grid.map, map(grid.cell, starts + targets)) if grid else None

    @cache
    def finding(name: str, gamma: float) -> Predictions:
        return find_predictions(episodes[name], gamma)

    @cache
    def maps(name: str, gamma: float) -> list[Panel]:
        """The panels before the start is marked, which is all that a click changes."""
        shadings = _shadings(finding(name, gamma), longest)
        return _prediction_maps(task, episodes[name], shadings, grid, window) if grid and window else []

    def draw(name: str, gamma: float, start: State | None = None) -> tuple[Figure, str]:
        found = finding(name, gamma)
        state = task.states[found.slowest] if start is None else start
        if grid and window:
            panels = [_with_start(panel, grid, state) for panel in maps(name, gamma)]
            picture = figure(*panels, height=320, narrow=[phone_height(window, most=290)] * 2)
        else:
            panels = _prediction_bars(episodes[name], _shadings(found, longest), state)
            picture = figure(*panels, height=260, narrow=(220, 220))
        return picture, _describe_predictions(task, episodes[name], found, start)

    can_choose_start = len(named) * len(gammas) * (len(starts) + 1) <= MAX_FRAMES and len(starts) > 1
    places = _option_places(grid, episodes) if grid and not can_choose_start and len(named) > 1 else None
    controls: dict[str, Control] = {
        "name": Choice(list(named), label="Option", at=places.get if places else None, panel=(0, 1)),
        "gamma": Slider(gammas, value=0.9, label="Discount γ"),
    }
    if grid and can_choose_start:
        controls["start"] = _start_menu(grid, starts)
    return explore(draw, presets=None, **controls)


def _start_menu(grid: GridWorld, starts: list[State]) -> Choice:
    menu = {SLOWEST: None} | {cell_in_words(grid.cell(state)): state for state in starts}
    return Choice(menu, label="Start", at=lambda state: None if state is None else grid.cell(state)[::-1], panel=(0, 1))


def _option_places(grid: GridWorld, episodes: Mapping[str, "OptionEpisodes"]) -> dict[str, tuple[float, float]]:
    """Where to click for each option: in the middle of its starts, and a little towards its target."""
    places = {}
    for name, each in episodes.items():
        middle = np.mean([grid.cell(state) for state in each.option.initiation], axis=0)
        row, column = 0.7 * middle + 0.3 * np.array(grid.cell(each.target))
        places[name] = column, row
    return places


class OptionEpisodes(NamedTuple):
    """How an option runs, whatever the discount.

    Attributes
    ----------
    world : Dynamics
        The task's MDP, with an equal chance of starting in each state in which the option can start.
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
        The position of the first state with the longest duration.
    is_slowest_tied : bool
        Whether another state's duration is as long.
    """

    gamma: float
    target: State
    duration: Floats
    arrival: Floats
    slowest: int
    is_slowest_tied: bool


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
    likeliest = ties_for_largest(list(chances.values())).argmax()
    return states[likeliest]


def stopping_chances(world: Dynamics, option: Option, continues: Flags) -> dict[State, float]:
    """The chance that the option stops in each state, from the MDP's start. It may also never stop."""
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
    starts = np.flatnonzero(~np.isnan(duration))
    slowest = starts[ties_for_largest(duration[starts])]
    return Predictions(gamma, target, duration, arrival, int(slowest[0]), is_slowest_tied=len(slowest) > 1)


def _option_values(prediction_task: Task, option: Option) -> Floats:
    can_start = prediction_task.interest > 0
    return np.where(can_start, evaluate(prediction_task, option.policy).values, np.nan)


def _longest_duration(episodes: Mapping[str, OptionEpisodes], gamma: float) -> float:
    """The longest duration of any option, so that one shade means the same for all of them."""
    return max(float(np.nanmax(find_predictions(each, gamma).duration)) for each in episodes.values())


def _shadings(found: Predictions, longest: float) -> dict[str, Shading]:
    """The two predictions, by the titles of their panels."""
    steps = "expected steps" if found.gamma == 1 else "discounted steps"
    probability = "probability" if found.gamma == 1 else "discounted probability"
    return {
        "Duration": Shading(steps, found.duration, (0, longest), places=1),
        "Arrival": Shading(f"{probability} of arriving", found.arrival, (0, 1)),
    }


def _policy_arrows(episodes: OptionEpisodes) -> list[Arrows]:
    return [Arrows("the option's action", as_mapping(episodes.world, episodes.option.policy))]


def _prediction_maps(
    task: Task, episodes: OptionEpisodes, shadings: dict[str, Shading], grid: GridWorld, window: Window
) -> list[Panel]:
    """The predictions on the map, with the option's policy and its target."""
    target = Marked(f"target: {place_name(task, episodes.target)}", [episodes.target], GREEN)
    on_show = {label for cell, label in grid.map.labels.items() if window.holds(cell)}
    meanings = {labels: words for labels, words in label_meanings(task).items() if on_show & set(labels.split())}
    panels = []
    for title, shading in shadings.items():
        panel = value_picture(grid, shading, _policy_arrows(episodes), [target], title, window)
        add_meanings(panel, meanings)
        if np.isnan(shading.values).any():
            panel.key("the option cannot start there", colour=GREY, text_sample="blank:")
        panels.append(panel)
    return panels


def _prediction_bars(episodes: OptionEpisodes, shadings: dict[str, Shading], start: State) -> list[Panel]:
    """The predictions for an MDP with no map."""
    arrows = _policy_arrows(episodes)
    marks = [Marked("start", [start], ORANGE)]
    return [value_picture(episodes.world, shading, arrows, marks, title) for title, shading in shadings.items()]


def _with_start(panel: Panel, grid: GridWorld, start: State) -> Panel:
    """A copy of a panel, in which the start is outlined."""
    marked = copy(panel)
    marked.traces = [dict(trace) for trace in panel.traces]
    marked.key_entries = list(panel.key_entries)
    outline(marked, [grid.cell(start)], ORANGE, "the chosen start")
    return marked


def _describe_predictions(task: Task, episodes: OptionEpisodes, found: Predictions, start: State | None) -> str:
    """The two predictions from `start`, or if that is None, from where the option takes longest."""
    world = task.world
    s = found.slowest if start is None else world.index(start)
    place = place_name(task, task.states[s])
    if np.isnan(found.duration[s]):
        return f"This option cannot start in {place}."
    if start is None:
        place += ", one of the starts that take longest" if found.is_slowest_tied else f", {SLOWEST}"
    duration = "expected duration" if found.gamma == 1 else "discounted duration"
    arrival = "probability" if found.gamma == 1 else "discounted probability"
    sentence = (
        f"From {place}, with γ = {show(found.gamma)}, the {duration} is {show(found.duration[s], 2)} steps, "
        f"and the {arrival} of stopping at {place_name(task, found.target)} is {show(found.arrival[s], 3)}."
    )
    if not episodes.continues[world.state == s].any():
        sentence += " The episode ends on the first step from there, and cuts the option short."
    return sentence


def task_and_options(task: Task | None, options: Mapping[Any, Option] | None) -> tuple[Task, dict[str, Option]]:
    """The reader's task and options, checked, or else the book's."""
    if task is not None and not options:
        raise ValueError("With your own task, also give its options, by name.")
    if options is None:
        options = {f"{room} room, to the {side}": option for (room, side), option in hallway_options().items()}
    if not options:
        raise ValueError("Give at least one option, by name.")
    return task or four_rooms(), {str(name): option for name, option in options.items()}
