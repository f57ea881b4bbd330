"""A world's layout stays with it, and the figures draw a reader's layout as they draw the book's."""

import json
import pickle
from dataclasses import replace

import pytest

import rewardlab as rl
from rewardlab.worlds import Itinerary, Job, Layout, Pickups, StreetMap, WayBack, layout_of, with_layout

ROWS = [
    ("dock", "load", "loaded", 1),
    ("loaded", "unload", "dock", 1),
    ("loaded", "sail", "island", 1),
    ("island", "sell", "dock", 1),
]
WORLD = rl.Dynamics(ROWS, {"dock": 1})
SEA = StreetMap(
    {"dock": (0, 0), "loaded": (2, 0), "island": (5, "1/2")},
    roads=[["dock", "loaded", "island"]],
    way_back=WayBack("island", "dock", "home"),
)


def itinerary(policy):
    if policy["loaded"] == "unload":
        return Itinerary("stays in port", ["dock", "loaded"], turns_back=True)
    return Itinerary("sails", ["dock", "loaded", "island"])


LAYOUT = Layout(
    SEA,
    name=str.upper,
    step_names={"sell": "profit"},
    status=str.title,
    agent="ship",
    start_name="dock",
    pickups=Pickups(["load"], "unload", itinerary),
)
SHIP = rl.Task(with_layout(WORLD, LAYOUT), reward=[0, 0, 0, 10], discount=[0.5, 0.5, 0.5, 0])


def notes(frame):
    return {note["text"]: (note["x"], note["y"]) for note in frame.figure["layout"]["annotations"]}


def test_a_layout_stays_with_its_world():
    assert layout_of(SHIP.replace(reward=1).world) == LAYOUT
    assert layout_of(SHIP.world.starting({"island": 1})) == LAYOUT
    assert layout_of(pickle.loads(pickle.dumps(SHIP)).world) == LAYOUT
    assert layout_of(WORLD) == Layout()


def test_a_product_does_not_inherit_a_layout_that_cannot_read_its_states():
    product = rl.worlds.take_turns().product(rl.worlds.taxi())
    assert layout_of(product.world) == Layout()


def test_the_bonus_figure_takes_a_readers_pickups():
    explorer = rl.figures.pickup_bonus(SHIP)  # sailing pays b + 10/4, and loading for ever pays 4b/3
    assert explorer.frame(bonus=7).sentence.endswith("policy sails. Its value is 9.50.")
    assert explorer.frame(bonus=8).sentence.endswith("policy stays in port. Its value is 10.67.")
    assert {"<b>What the ship does</b>", "pick up, unload"} <= notes(explorer.frame(bonus=8)).keys()


def test_figures_draw_on_a_readers_streets():
    drawn = notes(rl.figures.contraction(SHIP).frame())
    assert "<b>Where the dock bootstraps</b>" in drawn
    assert (drawn["island"], drawn["home"]) == ((5, 0.5), (2.5, 1.25))

    explorer = rl.figures.machine_run(SHIP, rl.RewardMachine(0, lambda memory, s, a, s2: (0, int(a == "sell"))), 3)
    assert explorer.controls["sees"].label == "The ship sees"
    frame = explorer.frame(step=2)
    ship = [trace for trace in frame.figure["data"] if trace.get("marker", {}).get("symbol") == "square"]
    assert [(trace["x"], trace["y"]) for trace in ship] == [([5], [0.5])]
    assert "Island" in notes(frame)

    (circles,) = [trace for trace in rl.figures.diagram(SHIP).frame().figure["data"] if trace["name"] == "states"]
    assert (circles["x"], circles["text"]) == ([0, 2, 5], ["DOCK", "LOADED", "ISLAND"])


def test_figures_use_a_readers_names_and_features():
    policies = {action: {"loaded": action} for action in ("sail", "unload")}
    assert '["profit"]' in json.dumps(rl.figures.history_tree(SHIP, policies, 3).frame().figure)
    assert rl.figures.routes(SHIP).frame().sentence.endswith("in DOCK is load, and an episode always ends at ISLAND.")
    by_hand = rl.figures.error_bound(SHIP, features=[[1, 0], [1, 2], [1, 5]])
    assert rl.figures.error_bound(SHIP).frame() == by_hand.frame()


def test_the_taxis_states_alone_do_not_make_a_taxi():
    taxi = rl.worlds.taxi()
    bare = rl.Task(with_layout(taxi.world, Layout()), reward=taxi.reward, discount=taxi.discount)
    with pytest.raises(ValueError, match="streets and pickups"):
        rl.figures.pickup_bonus(bare)


@pytest.mark.parametrize(("slip", "story"), [(0, "2 cells and then 1."), (0.2, "an episode always ends at G.")])
def test_a_readers_job_is_drawn_if_its_moves_are_certain(slip, story):
    task = rl.worlds.maze("S . .\n# # G", slip=slip)
    job = Job(
        start=(0, 0),
        last_action="south",
        subgoal="the corner",
        legs=("early", "late"),
        is_past_subgoal=lambda cell: cell[1] == 2,
        heading=lambda cell: "east",
        describe=lambda early, late, policy, is_endless: f"{len(early)} cells and then {len(late)}",
        measure="states",
        score=len,
    )
    mine = rl.Task(with_layout(task.world, Layout(job=job)), reward=task.reward, discount=task.discount)
    assert rl.figures.soft_termination(mine).controls["gamma"].label == "Discount on an episode's last step"
    explorer = rl.figures.soft_termination(mine, lambda cell, action, next_cell: cell[1] < next_cell[1] == 2)
    assert explorer.controls["gamma"].label == "Discount at the corner"
    assert story in explorer.frame(gamma=0.9).sentence


@pytest.mark.parametrize(
    ("make", "error", "message"),
    [
        (lambda: StreetMap({}), ValueError, "at least one place"),
        (lambda: StreetMap({"a": 1}), ValueError, "position of 'a' is 1"),
        (lambda: replace(SEA, roads=[["dock", "reef"]]), ValueError, "goes through 'reef'"),
        (lambda: with_layout(WORLD, Layout(StreetMap({"dock": (0, 0)}))), ValueError, "State 'loaded' is drawn at"),
        (lambda: with_layout(WORLD, Layout(step_names={"fly": "up"})), ValueError, "action 'fly'"),
        (lambda: with_layout(SHIP, LAYOUT), TypeError, "task.world"),
        (lambda: with_layout(WORLD, SEA), TypeError, "Give a Layout"),
    ],
)
def test_a_bad_layout_is_named(make, error, message):
    with pytest.raises(error, match=message):
        make()
