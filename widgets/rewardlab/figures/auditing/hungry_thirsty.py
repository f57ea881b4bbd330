"""Hungry-Thirsty: how a reward for not being thirsty changes where the agent stays, and how often it eats."""

import math
from collections.abc import Callable, Mapping, Sequence
from fractions import Fraction
from functools import cache, partial
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from rewardlab.arithmetic import Number, exact, in_unit_interval, show
from rewardlab.explorer.controls import Choice, Slider
from rewardlab.explorer.core import Explorer, explore
from rewardlab.explorer.drawing import Options, Panel, Point, axis, figure
from rewardlab.explorer.frames import Figure
from rewardlab.explorer.theme import BLUE, FAINT, GREEN, GREY, INK, ORANGE, PINK, tint
from rewardlab.figures.shared.axes import ends
from rewardlab.figures.shared.maps import LIFT, outline
from rewardlab.figures.shared.optimal import is_optimal
from rewardlab.figures.shared.words import chance_in_words
from rewardlab.tasks.chains import Chain
from rewardlab.tasks.dynamics import Flags, Floats
from rewardlab.tasks.planning.solver import solve
from rewardlab.tasks.planning.textbook import action_values
from rewardlab.tasks.task import Task
from rewardlab.worlds import hunger_and_thirst
from rewardlab.worlds.hunger_and_thirst import (
    LIFETIME,
    PLACES,
    SIDE,
    WALLS,
    Place,
    counting_meals,
    expected_meals,
    read_place,
    read_rewards,
)

LAYOUTS = (((3, 0), (3, 3)), ((0, 0), (0, 3)))
"""The book's places for the food and the water. In the second, a wall makes the way between them longer."""

COARSE_STEPS = 50
"""About how many steps the slider takes from end to end."""

FINE_STEPS = 1000
"""At the largest change in meals, the slider has a step so short that about this many would fill it."""

SHADING = [[0, tint(BLUE, 0)], [1, tint(BLUE, 0.6)]]


def hungry_thirsty(
    rewards: Sequence[Number] = (0, 0, 1, 1),
    food: Place | None = None,
    water: Place | None = None,
    discount: Number = 0.99,
) -> Explorer:
    """Show how a reward b for being hungry but not thirsty changes the optimal policy of Hungry-Thirsty.

    The map shows where the optimal policy spends its first 200 steps. The curve shows its expected meals in those
    steps, for each b as far as the slider has gone. Where actions tie, the policy takes each equally often. If the
    choice among them matters, the figure also shows the fewest and the most meals that an optimal policy can have.
    Actions tie if their values agree to seven digits, so a discount very near 1 makes more of them tie.

    Parameters
    ----------
    rewards : sequence of 4 numbers, default (0, 0, 1, 1)
        As for `rl.worlds.hungry_thirsty`. The second is b. The slider starts there, and runs from the lowest of the
        four to the highest. It has one short step where the meals change most.
    food, water : (x, y), optional
        Give both or neither. By default, a menu offers two layouts.
    discount : number, default 0.99
        At least 0, and below 1.

    Returns
    -------
    Explorer
        With the controls `b` and `layout`. A layout is a pair (food, water).

    Raises
    ------
    ValueError
        If only one place is given, if the discount is 1, or if `rl.worlds.hungry_thirsty` refuses an argument.

    Examples
    --------
    >>> print(hungry_thirsty().frame(b=0.359).sentence)  # doctest: +ELLIPSIS
    At b = 0.359, the optimal policy eats 6.25 meals in 200 steps, on average, of a possible 46.11. ...
    """
    given = read_rewards(rewards)
    if in_unit_interval(discount, "The discount") == 1:
        raise ValueError("Hungry-Thirsty never ends, so the discount must be below 1.")
    layouts = _read_layouts(food, water)
    finders = {layout: life_finder(given, *layout, discount) for layout in layouts}
    values = slider_values(given, list(finders.values()))
    opening = float(exact(given[1]))
    written = ", ".join([show(given[0]), "b", *map(show, given[2:])])
    b_axis = ends(values, margin=0.04)
    highest = max(finder(values[0]).possible for finder in finders.values())

    def draw(b: float, layout: tuple[Place, Place]) -> tuple[Figure, str]:
        so_far = {value: finders[layout](value) for value in values if value <= b}
        meals = _meals_panel(so_far, b_axis, highest)
        if written != "0, b, 1, 1":  # the usual ones need no key: they pay for a meal, and b
            meals.key("the four rewards: hungry and thirsty, only hungry, only thirsty, neither", text_sample=written)
        sentence = _describe(b, so_far[b], *layout)
        return figure(_map_panel(so_far[b], *layout), meals, height=280, narrow=[250, 190]), sentence

    names = {f"food {layout[0]}, water {layout[1]}": layout for layout in layouts}
    return explore(
        draw,
        b=Slider(values, value=opening, label="Reward b if hungry, not thirsty", at=lambda b: (b, None), panel=1),
        layout=Choice(names, value=layouts[-1], label="Layout"),
    )


def _read_layouts(food: Place | None, water: Place | None) -> Sequence[tuple[Place, Place]]:
    if food is None and water is None:
        return LAYOUTS
    if food is None or water is None:
        raise ValueError("Give the places of both the food and the water, or of neither.")
    return [(read_place(food, "food"), read_place(water, "water"))]


class Life(NamedTuple):
    """What the optimal policy does in 200 steps, if it takes tied actions equally often.

    Attributes
    ----------
    meals : float
        Its expected meals.
    fewest, most : float
        The range of the expected meals over all ways to break the ties, which may differ from step to step.
    possible : float
        The most that any policy can expect, optimal or not.
    time : mapping from (x, y) to float
        The expected share of the steps that end in each cell.
    """

    meals: float
    fewest: float
    most: float
    possible: float
    time: Mapping[Place, float]

    @property
    def ties_matter(self) -> bool:
        """Whether optimal policies differ in their meals, by enough to print."""
        return round(self.most - self.fewest, 2) > 0


def life_finder(rewards: Sequence[float], food: Place, water: Place, discount: Number) -> Callable[[float], Life]:
    """The function from b to the optimal policy's `Life`, when b replaces the second of the `rewards`."""
    without_b = hunger_and_thirst.hungry_thirsty((rewards[0], 0, *rewards[2:]), food, water, discount)
    earns_b = hunger_and_thirst.hungry_thirsty((0, 1, 0, 0), food, water, discount).reward
    world = without_b.world
    meal_task = counting_meals(without_b)
    shape = (len(world.states), len(world.actions))
    possible = _extreme_meals(meal_task, np.full(shape, True), np.nanmax)

    @cache  # Most values of b share their optimal actions with a neighbour.
    def life_with(flags: tuple[bool, ...]) -> Life:
        is_allowed = np.reshape(flags, shape)
        policy = is_allowed / is_allowed.sum(axis=1, keepdims=True)
        extreme = partial(_extreme_meals, meal_task, is_allowed)
        meals = expected_meals(meal_task, policy)
        return Life(meals, extreme(np.nanmin), extreme(np.nanmax), possible, _time_in_cells(meal_task, policy))

    @cache
    def life_at(b: float) -> Life:
        task = without_b.replace(reward=without_b.reward + b * earns_b)
        return life_with(tuple(is_optimal(task, solve(task).values).flat))

    return life_at


def _extreme_meals(meal_task: Task, is_allowed: Flags, extreme: Callable[..., Floats]) -> float:
    """The fewest or the most meals with the allowed actions, by backward induction from the last step."""
    meals_to_come = np.zeros(len(meal_task.states))
    for _ in range(LIFETIME):
        meals_to_come = extreme(np.where(is_allowed, action_values(meal_task, meals_to_come), np.nan), axis=1)
    return float(meal_task.world.start @ meals_to_come)


def _time_in_cells(task: Task, policy: Floats) -> dict[Place, float]:
    matrix = Chain(task.world, policy).matrix().toarray()
    chances = task.world.start
    visits = np.zeros(len(chances))
    for _ in range(LIFETIME):
        chances = chances @ matrix
        visits += chances
    time = dict.fromkeys(PLACES, 0.0)
    for (x, y), count in zip(np.array(task.states)[:, :2].tolist(), visits.tolist(), strict=True):
        time[x, y] += count / LIFETIME
    return time


def slider_values(rewards: Sequence[float], finders: Sequence[Callable[[float], Life]]) -> list[float]:
    """Round values of b across the `rewards`, and for each layout two close ones around its largest change in meals."""
    low = exact(min(rewards))
    span = exact(max(rewards)) - low or max(abs(low), Fraction(1))
    power_of_ten = Fraction(10) ** math.floor(math.log10(span))
    step = round(span / power_of_ten) * power_of_ten / COARSE_STEPS
    multiples = range(math.ceil(low / step), math.floor((low + span) / step) + 1)
    coarse = sorted({low, low + span, exact(rewards[1]), *(multiple * step for multiple in multiples)})
    close = [b for finder in finders for b in _largest_change(finder, coarse, power_of_ten / FINE_STEPS)]
    return sorted({float(b) for b in [*coarse, *close]})


def _largest_change(finder: Callable[[float], Life], values: list[Fraction], step: Fraction) -> tuple[Fraction, ...]:
    """The neighbours whose meals differ most, brought within one `step` by bisection. There are none if all agree."""

    def change(pair: tuple[Fraction, Fraction]) -> float:
        before, after = (finder(float(b)).meals for b in pair)
        return round(abs(after - before), 2)

    low, high = max(pairwise(values), key=change)
    if change((low, high)) == 0:
        return ()
    while True:
        middle = round((low + high) / 2 / step) * step
        if not low < middle < high:
            return low, high
        low, high = max((low, middle), (middle, high), key=change)


def _map_panel(life: Life, food: Place, water: Place) -> Panel:
    cells = range(SIDE)
    x_axis, y_axis = (axis(name, -0.55, SIDE - 0.45, dtick=1, showgrid=False, showline=False) for name in "xy")
    panel = Panel("Where the agent spends its time", x=x_axis, y=y_axis, square=True)
    shares = [[life.time[x, y] for x in cells] for y in cells]
    hover = [[f"{chance_in_words(life.time[x, y])} of the steps are at ({x}, {y})" for x in cells] for y in cells]
    panel.heat(cells, cells, shares, colorscale=SHADING, zmin=0, zmax=1, name="share of the steps", hover=hover)
    panel.colour_bar(f"share of the {LIFETIME} steps", SHADING, ["0%", "50%", "100%"])
    for edge in np.arange(SIDE + 1) - 0.5:
        panel.path([(edge, -0.5), (edge, SIDE - 0.5), LIFT, (-0.5, edge), (SIDE - 0.5, edge)], FAINT, 1)

    for name, (x, y), colour in [("food", food, GREEN), ("water", water, PINK)]:
        outline(panel, [(y, x)], colour, name)
        panel.words([x], [y + 0.24], [name], textfont={"size": 12, "weight": 700})
    panel.path([point for wall in WALLS for point in _wall_between(*wall)], INK, 4)
    panel.key("wall", "line", INK)

    printed = {place: chance_in_words(share).replace("under ", "<") for place, share in life.time.items()}
    shown = [place for place in PLACES if place in (food, water) or printed[place] not in ("0%", "<1%")]
    texts = [printed[place].replace("over ", ">") for place in shown]
    panel.words([x for x, _ in shown], [y - 0.08 for _, y in shown], texts)
    panel.key("under 1% of the steps", text_sample="no number")
    return panel


def _wall_between(first: Place, second: Place) -> list[Point]:
    """The edge that two neighbouring cells share."""
    middle = np.add(first, second) / 2
    half_edge = np.subtract(second, first)[::-1] / 2
    return [middle - half_edge, middle + half_edge, LIFT]


def _meals_panel(so_far: Mapping[float, Life], b_axis: tuple[float, float], highest: float) -> Panel:
    """The meals at each b up to the present one, which is the last."""
    b, life = list(so_far.items())[-1]
    x_axis = axis("reward b if hungry, not thirsty", *b_axis, nticks=6)
    y_axis = axis("expected meals", -0.05 * highest, 1.15 * highest)
    panel = Panel(f"Meals in {LIFETIME} steps", x=x_axis, y=y_axis)
    panel.line(b_axis, [life.possible] * 2, GREY, 1.5, "dash")
    panel.key("most that any policy can eat", "dash", GREY)
    panel.label((b_axis[1], life.possible), show(life.possible, 2), GREY, "above left", 12)

    for value, each in so_far.items():
        if each.ties_matter:
            words = f"b = {show(value)}: tied policies eat from {_meal_range(each)} meals"
            style: Options = {"name": "range over tied optimal policies", "hover": [words] * 2, "legend": True}
            panel.line([value] * 2, [each.fewest, each.most], tint(ORANGE, 0.35), 5, **style)
    meals = [each.meals for each in so_far.values()]
    hover = [f"b = {show(value)}: {show(each.meals, 2)} meals" for value, each in so_far.items()]
    panel.line(so_far, meals, ORANGE, name="optimal policy, up to the present b", hover=hover, legend=True)
    panel.dots([b], [life.meals], ORANGE, name="at the present b", hover=hover[-1:], legend=True)
    return panel


def _meal_range(life: Life) -> str:
    return f"{show(life.fewest, 2)} to {show(life.most, 2)}"


def _describe(b: float, life: Life, food: Place, water: Place) -> str:
    meals = show(life.meals, 2)
    possible = show(life.possible, 2)
    time = f"{chance_in_words(life.time[food])} of its time at the food and {chance_in_words(life.time[water])}"
    if life.ties_matter:
        return (
            f"At b = {show(b)}, the optimal policies tie, and eat from {_meal_range(life)} meals in {LIFETIME} steps, "
            f"on average, of a possible {possible}. One that takes tied actions equally often eats {meals}, "
            f"and spends {time} at the water."
        )
    verdict = "which is the most possible" if meals == possible else f"of a possible {possible}"
    return (
        f"At b = {show(b)}, the optimal policy eats {meals} meals in {LIFETIME} steps, on average, {verdict}. "
        f"It spends {time} at the water."
    )
