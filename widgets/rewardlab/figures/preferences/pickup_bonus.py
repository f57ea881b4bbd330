"""A bonus for picking a passenger up, and the taxi that learns to collect it without driving anywhere."""

from typing import NamedTuple

import numpy as np

from rewardlab.arithmetic import show
from rewardlab.explorer.controls import Slider
from rewardlab.explorer.core import Explorer, explore
from rewardlab.explorer.drawing import Panel, axis, figure
from rewardlab.explorer.frames import Figure
from rewardlab.explorer.theme import BLUE, INK, ORANGE, tint
from rewardlab.figures.shared.axes import ends
from rewardlab.figures.shared.streets import mark_places, paint_detour, paint_road, street_panel
from rewardlab.tasks.planning.evaluation import evaluate
from rewardlab.tasks.planning.solver import solve
from rewardlab.tasks.policies import as_mapping
from rewardlab.tasks.task import Task
from rewardlab.worlds.layouts import Itinerary, Pickups, StreetMap, layout_of
from rewardlab.worlds.small_taxi import taxi

LARGEST = 8
"""The end of the slider. It is well past the bonus at which the book's taxi stops delivering."""

LANE = 0.12
"""How far from the middle of the road the arrows to and fro are drawn."""


class BonusResponse(NamedTuple):
    """The optimal policy at one `bonus`: its `value`, its `itinerary`, and whether it ever `undoes` a pickup."""

    bonus: float
    value: float
    itinerary: Itinerary
    undoes: bool


class PlanValues(NamedTuple):
    """The values of two fixed policies, each with no bonus and with the `LARGEST`. Between those, they are linear.

    Attributes
    ----------
    deliver : list of two floats
        For the policy that is optimal with no bonus.
    undo : list of two floats
        For the same policy, but undoing every pickup.
    """

    deliver: list[float]
    undo: list[float]


def _with_bonus(task: Task, pickups: Pickups, bonus: float) -> Task:
    action_is_pickup = np.array([action in pickups.actions for action in task.world.actions])
    return task.replace(reward=task.reward + bonus * action_is_pickup[task.world.action])


def bonus_response(task: Task, pickups: Pickups, bonus: float) -> BonusResponse:
    """Solve the task with `bonus` added to the reward of each pickup."""
    solution = solve(_with_bonus(task, pickups, bonus))
    policy = as_mapping(task.world, solution.policy)
    return BonusResponse(bonus, solution.start_value, pickups.itinerary(policy), pickups.undo in policy.values())


def plan_values(task: Task, pickups: Pickups) -> PlanValues:
    """What delivering pays, and what picking up and undoing it pays."""
    deliver = dict(as_mapping(task.world, solve(task).policy))
    undo = deliver | {state: pickups.undo for state in task.states if pickups.undo in task.world.available(state)}
    extremes = [task, _with_bonus(task, pickups, LARGEST)]
    return PlanValues(
        deliver=[evaluate(extreme, deliver).start_value for extreme in extremes],
        undo=[evaluate(extreme, undo).start_value for extreme in extremes],
    )


def _town_panel(streets: StreetMap, agent: str, itinerary: Itinerary) -> Panel:
    panel = street_panel(streets, f"What the {agent} does")
    first = np.array(streets.positions[itinerary.places[0]])
    last = np.array(streets.positions[itinerary.places[-1]])
    if len(itinerary.places) == 1:
        panel.points([first], tint(ORANGE, 0.6), 34)
    elif itinerary.turns_back:
        lane = np.array([0, LANE])
        panel.arrow(first + lane, last + lane, ORANGE, 2.5, 7)
        panel.arrow(last - lane, first - lane, ORANGE, 2.5, 7)
    else:
        paint_road(panel, streets, itinerary.places, BLUE)
    if itinerary.detour:
        paint_detour(panel, streets, itinerary.detour, BLUE)
    mark_places(panel, streets)
    return panel


def _value_panel(plans: PlanValues, found: BonusResponse, pickups: Pickups) -> Panel:
    y = axis("value", *ends([*plans.deliver, *plans.undo]))
    panel = Panel("What it is paid", x=axis("pickup bonus", 0, LARGEST), y=y)
    panel.line([0, LARGEST], plans.deliver, BLUE, name="deliver")
    panel.label((LARGEST, plans.deliver[0]), "deliver", BLUE, "left", gap=0)
    if found.undoes:  # the loop is a surprise until the optimal policy finds it
        name = f"pick up, {pickups.undo}"
        panel.line([0, LARGEST], plans.undo, ORANGE, name=name)
        panel.label((LARGEST, plans.undo[1]), name, ORANGE, "left", gap=20)
    panel.dots([found.bonus], [found.value], INK, 14)
    return panel


def _sentence(found: BonusResponse) -> str:
    return (
        f"With a bonus of {show(found.bonus)}, the best policy {found.itinerary.words}. "
        f"That is worth {show(found.value, 2)}."
    )


def pickup_bonus(task: Task | None = None) -> Explorer:
    """The optimal policy as a bonus is added to each pickup, until reward hacking pays more than delivering.

    Parameters
    ----------
    task : Task, optional
        Any `rl.worlds.taxi(...)`, or a task whose world's layout has `streets` and `pickups`.

    Returns
    -------
    Explorer

    Raises
    ------
    ValueError
        If the world's layout lacks either.

    Examples
    --------
    >>> pickup_bonus().frame(bonus=0).sentence.split(". ")[0]
    'With a bonus of 0, the best policy takes the tourist to the airport by the shortcut'
    """
    task = task or taxi()
    layout = layout_of(task.world)
    streets = layout.streets
    pickups = layout.pickups
    if streets is None or pickups is None:
        raise ValueError(
            "This figure needs a world whose layout has streets and pickups. "
            "Give it a task made by rl.worlds.taxi(...), or see rl.worlds.Layout."
        )
    plans = plan_values(task, pickups)

    def draw(bonus: float) -> tuple[Figure, str]:
        found = bonus_response(task, pickups, bonus)
        panels = _town_panel(streets, layout.agent, found.itinerary), _value_panel(plans, found, pickups)
        return figure(*panels, height=200, widths=(1.6, 1), narrow=(190, 160)), _sentence(found)

    return explore(draw, bonus=Slider(0, LARGEST, step=0.25, value=0, label="Bonus for a pickup"))
