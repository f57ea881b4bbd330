"""The numbers that the figures of Part III find, against closed forms and brute force."""

import math
from fractions import Fraction
from itertools import combinations

import numpy as np
import pytest

import rewardlab as rl
from rewardlab.figures.limits.constraints import constrained_choice, mix_with_third
from rewardlab.figures.limits.machine_edges import clauses_for, machine_edges
from rewardlab.figures.limits.machine_runs import best_runs
from rewardlab.figures.limits.parallelogram import GOALS, cut_by_reward, policy_corners
from rewardlab.figures.limits.variance import penalised_scores, returns_of
from rewardlab.figures.shared.diagram import task_size, world_network
from rewardlab.worlds.counterexamples import opposite_of_the_coin

TURNS = {
    "A": {"start": "R", "L": "L", "R": {"L": 0.5, "R": 0.5}},
    "B": {"start": "L", "L": "L", "R": "L"},
    "C": {"start": "R", "L": "L", "R": "R"},
}


@pytest.mark.parametrize(("weight", "better"), [(0, 0), (0.45, 0), (0.5, 1), (0.95, 1), (1, None)])
def test_mixing_flips_the_preference_at_one_half(weight, better):
    pair = mix_with_third(constrained_choice(rl.worlds.two_turns(), TURNS, 0), weight)
    assert pair.points == pytest.approx(np.array([[weight, (1 - weight) / 2], [2 * weight - 1, 1 - weight]]))
    assert pair.is_feasible == [True, weight >= 0.5]
    assert pair.better == better


@pytest.mark.parametrize("unit", [1e-12, 1, 1e12])
def test_a_floor_that_is_met_exactly_is_met_in_any_unit(unit):
    outcomes = {"a": [(1, 0.9 * unit)], "b": [(2, 0.1 * unit)], "c": [(0, 0.8 * unit)]}
    task = rl.worlds.one_choice(outcomes, ["pay", "safety"])
    choice = constrained_choice(task, {name: {"here": name} for name in outcomes}, 0.59 * unit)
    assert [mix_with_third(choice, weight).better for weight in (0.65, 0.7, 0.75)] == [0, 1, 1]


@pytest.mark.parametrize(
    ("kappa", "best"), [(0, ["fixed"]), (1.9, ["fixed"]), (2, ["fixed", "memory"]), (4, ["memory"])]
)
def test_memory_pays_above_a_penalty_of_two(kappa, best):
    policies = {"fixed": {"choice": "take 1"}, "memory": opposite_of_the_coin}
    returns = {name: returns_of(rl.worlds.coin_then_choice(), policy, 3) for name, policy in policies.items()}
    found = penalised_scores(returns, kappa)
    assert found.scores == pytest.approx({"fixed": 1.5 - kappa / 4, "memory": 1})
    assert found.best == best


def test_the_returns_of_two_discounted_dice():
    die = rl.worlds.one_choice({"roll": [1, 2, 3, 4]}, discount=0.5)
    found = returns_of(die, {}, 2)
    assert (found.mean, found.variance) == (Fraction(5, 2) * Fraction(3, 2), Fraction(5, 4) * Fraction(5, 4))


@pytest.mark.parametrize("gamma", [0.9, 0.95])
def test_taking_turns_needs_memory(gamma):
    task = rl.worlds.taxi(gamma, dropoff_discount=gamma, risk=0)
    runs = best_runs(task, rl.worlds.take_turns().product(task), 8)
    blind, seeing = runs["the state alone"], runs["the state and the memory"]
    every_step = -1 / (1 - gamma)
    assert blind.value == pytest.approx(every_step + 11 * gamma**3)
    assert seeing.value == pytest.approx(every_step + 11 * gamma**3 / (1 - gamma**4))
    assert seeing.rewards == [-1, -1, -1, 10, -1, -1, -1, 10]
    assert seeing.memories == ["commuter"] * 4 + ["tourist"] * 4 + ["commuter"]
    assert (blind.probability, seeing.probability) == (1, 1)


@pytest.mark.parametrize(
    ("steps", "states", "probability"), [(1, "ab", 0.6), (2, "acc", 0.4), (3, "accc", 0.4)], ids=str
)
def test_the_likeliest_run_need_not_begin_with_the_likeliest_step(steps, states, probability):
    rows = [("a", "go", "b", 0.3), ("a", "go", "b", 0.3), ("a", "go", "c", 0.4)]
    rows += [("b", "go", "a", 0.5), ("b", "go", "b", 0.5), ("c", "go", "c", 1)]
    task = rl.Task(rl.Dynamics(rows, {"a": 1}), reward=0, discount=0.5)
    product = rl.RewardMachine(0, lambda memory, s, a, s2: (0, 1)).product(task)
    run = best_runs(task, product, steps)["the state alone"]
    assert ("".join(run.states), run.probability, run.value) == (states, pytest.approx(probability), pytest.approx(2))


@pytest.mark.parametrize("gamma", [0.5, 0.9])
def test_the_corners_are_discounted_counts(gamma):
    first, second = 1 / (1 - gamma**2), gamma / (1 - gamma**2)
    corners = policy_corners(rl.worlds.alternation(gamma))
    assert corners.names == ["ac", "ad", "bc", "bd"]
    assert corners.points == pytest.approx(np.array([[0, 0], [0, second], [first, 0], [first, second]]))
    staying = 1 / (1 - gamma)
    corners = policy_corners(rl.worlds.stay_or_go(gamma))
    assert corners.points == pytest.approx(np.array([[0, 0], [0, second], [staying, 0], [staying, 0]]))


@pytest.mark.parametrize(
    ("goal", "angles"),
    [("one policy", range(95, 180, 5)), ("one side", range(120, 245, 5)), ("a diagonal", [])],
)
def test_the_rewards_that_realise_a_goal(goal, angles):
    """The corners make a rectangle 2 by 1, so a reward (x, y) prefers its left side if −2x > |y|."""
    corners = policy_corners(rl.worlds.alternation())
    cuts = [cut_by_reward(corners, GOALS[goal], degrees) for degrees in range(0, 360, 5)]
    assert [cut.degrees for cut in cuts if not cut.spoilers] == list(angles)
    assert cuts[6].values[3] == pytest.approx(4 / 3 * math.sqrt(3) / 2 + 2 / 3 / 2)


def test_a_diagram_counts_its_task():
    assert task_size(rl.worlds.random_walk(5)) == (5, 10, 2)
    with pytest.raises(ValueError, match="State 1 has no position"):
        rl.figures.diagram(positions={0: ("1/2", 0)})


def test_policies_may_be_arrays_and_mixtures():
    task = rl.worlds.two_turns()
    arrays = {"A": [(0.5, [1, 0, 0]), ("1/2", [1, 0, 1])], "B": np.array([0, 0, 0]), "C": np.eye(2)[[1, 0, 1]]}
    assert "A mixed with C is better: it is feasible" in rl.figures.constraint_flip(task, arrays, "0").frame().sentence
    pay = task.weighted({"pay": 1})
    sentence = rl.figures.variance_penalty(pay, arrays, 2).frame(kappa=0.5).sentence
    assert "“A” scores 0.38, “B” scores 1.00 and “C” scores 0.00" in sentence
    assert rl.figures.history_tree(pay, arrays, 2).frame().sentence.endswith("probabilities 0.5 and 0.5.")


def trace(frame, name):
    (found,) = [each for each in frame.figure["data"] if each["name"] == name]
    return found


def key(frame):
    return [entry["label"] for panel in frame.figure["layout"]["meta"]["panels"] for entry in panel["key"]]


JOB = rl.Dynamics(
    [
        ("rank", "wait", "rank", 0.5),
        ("rank", "wait", "road", 0.5),
        ("road", "drive", "airport", 1),
        ("airport", "return", "rank", 1),
    ],
    start={"rank": 1},
)


def test_a_diagram_shows_its_actions_its_start_and_its_ending():
    frame = rl.figures.diagram(rl.Task(JOB, reward=[-1, -1, -1, 10], discount=[1, 1, 1, 0])).frame()
    arrows = trace(frame, "transitions")
    waiting = "wait, p = 0.5<br>r = −1, γ = 1"
    assert arrows["text"] == [waiting, waiting, "drive<br>r = −1, γ = 1", "return<br>r = 10, γ = 0", "start"]
    assert [colour == rl.theme.ORANGE for colour in arrows["textfont"]["color"]] == [False, False, False, True, False]
    assert frame.sentence.endswith("“return” from “airport”, has the discount 0, so it ends an episode.")
    assert "transition that ends an episode" in key(frame)
    assert "transition that ends an episode" not in key(rl.figures.diagram().frame())


@pytest.mark.parametrize("world", [JOB, rl.worlds.stay_or_go().world, rl.worlds.random_walk(5).world])
def test_no_label_covers_an_arrow_or_another_label(world):
    network = world_network(world, ["wait, p = 0.5\nr = −1, γ = 1"] * len(world))
    labels = [route.label for route in network.routes]
    assert all(label.distance(route.curve) > 0 for label in labels for route in network.routes)
    assert not any(first.overlaps(second) for first, second in combinations(labels, 2))
    for link, route in zip(network.links, network.routes, strict=True):
        assert abs(route.curve[-1] - network.centres[link.target]) == pytest.approx(network.radius, abs=4)


def test_a_crowded_diagram_gives_its_labels_in_the_key():
    frame = rl.figures.diagram(rl.worlds.random_walk(7)).frame()
    assert set(trace(frame, "transitions")["text"]) == {"(1)", "(2)", "(3)", "start"}
    assert "go, p = 0.5, r = 1, γ = 0" in key(frame)


def never_twice(just_did, state, action, next_state):
    if action in ("shortcut", "slow road"):
        return action == "shortcut", -20 if just_did and action == "shortcut" else -1
    return just_did, 10 if action == "drop off" else -1


def count_dents(dents, state, action, next_state):
    is_a_dent = next_state[0] == "garage"
    return min(dents + is_a_dent, 2), -6 * (is_a_dent and dents == 1)


MACHINES = [rl.worlds.take_turns(), rl.RewardMachine(False, never_twice), rl.RewardMachine(0, count_dents)]
SHIFT = rl.worlds.taxi(0.9, dropoff_discount=0.9)


@pytest.mark.parametrize("machine", MACHINES)
def test_the_drawn_edges_are_those_that_run(machine):
    """Whatever the taxi does for twenty steps, each step fires exactly one edge, and no edge is left unused."""
    edges = machine_edges(SHIFT.world, machine.product(SHIFT))
    pairs = {(("rank", "empty"), machine.start)}
    used = set()
    for _ in range(20):
        for state, memory in list(pairs):
            for transition in (each for each in SHIFT.world.transitions() if each[0] == state):
                next_memory, reward = machine.step(memory, *transition)
                (edge,) = [edge for edge in edges if edge.memory == memory and transition in edge.transitions]
                assert (edge.next_memory, edge.rewards) == (next_memory, [reward])
                pairs.add((transition[2], next_memory))
                used.add((memory, transition))
    assert used == {(edge.memory, transition) for edge in edges for transition in edge.transitions}


def test_the_machine_for_taking_turns_has_its_conditions_payments_and_loops():
    edges = machine_edges(SHIFT.world, rl.worlds.take_turns().product(SHIFT))
    assert {(edge.memory, edge.condition, edge.next_memory, *edge.rewards) for edge in edges} == {
        ("commuter", "drop off,\non board: commuter", "tourist", 10),
        ("commuter", "otherwise", "commuter", -1),
        ("tourist", "drop off,\non board: tourist", "commuter", 10),
        ("tourist", "otherwise", "tourist", -1),
    }


def test_a_condition_fits_just_the_transitions_that_it_stands_for():
    world = rl.worlds.random_walk(3).world
    possible = set(world.transitions())
    for wanted in map(set, combinations(possible, min(3, len(possible) - 1))):
        clauses = clauses_for(world, wanted, possible)
        for transition in possible:
            facts = set(zip(("from", "action", "to"), transition, strict=True))
            assert any(set(clause) <= facts for clause in clauses) == (transition in wanted)


@pytest.mark.parametrize("sees", ["the state alone", "the state and the memory"])
def test_the_marked_edge_is_the_one_that_fired(sees):
    explorer = rl.figures.machine_run()
    assert explorer.controls["step"].play
    paid = {4: "commuter"} if sees == "the state alone" else {4: "commuter", 8: "tourist", 12: "commuter"}
    for step in range(14):
        edges = trace(explorer.frame(sees=sees, step=step), "edges")
        marked = [
            text
            for text, colour in zip(edges["text"], edges["textfont"]["color"], strict=True)
            if colour == rl.theme.ORANGE
        ]
        if step in paid:
            assert marked == [f"drop off,<br>on board: {paid[step]}<br>pays 10"]
        else:
            assert marked == (["otherwise<br>pays −1"] if step else [])


def test_many_rewards_share_one_edge_and_rounding_makes_no_new_one():
    task = rl.worlds.one_choice({action: [0] for action in range(6)}, discount=0.5)
    (edge,) = machine_edges(task.world, rl.RewardMachine(0, lambda m, s, a, s2: (0, a)).product(task))
    assert (edge.condition, edge.payment()) == ("always", "pays 0 to 5")
    nearly = rl.RewardMachine(0, lambda m, s, a, s2: (0, 0.1 + 0.2 if a else 0.3))
    assert [edge.payment() for edge in machine_edges(task.world, nearly.product(task))] == ["pays 0.3"]


def test_the_plane_tells_a_tie_from_a_loss_and_shows_its_reward_in_the_world():
    frame = rl.figures.occupancy_plane().frame(goal="one policy", degrees=90)
    assert frame.sentence.endswith("“ad”, has the value 0.67, and ties with “bd”.")
    assert trace(frame, "transitions")["text"] == ["a, r = 0", "b, r = 0.00", "c, r = 0", "d, r = 1.00", "start"]
    sentence = rl.figures.occupancy_plane().frame(goal="one policy", degrees=0).sentence
    assert sentence.endswith("has the value 0.00, and loses to “bc” and “bd”, and ties with “ac”.")


@pytest.mark.parametrize(("goal", "degrees"), [("one policy", 135), ("one side", 180), ("all but one", 225)])
def test_the_angles_that_the_chapter_names_realise_their_goals(goal, degrees):
    assert not cut_by_reward(policy_corners(rl.worlds.alternation()), GOALS[goal], degrees).spoilers


def test_policies_at_one_place_share_a_label():
    frame = rl.figures.occupancy_plane(rl.worlds.stay_or_go()).frame(degrees=0)
    assert "stay, c: 2.00<br>stay, d: 2.00" in [note["text"] for note in frame.figure["layout"]["annotations"]]


def test_a_tie_between_mixtures_has_no_ring_and_says_what_is_feasible():
    frame = rl.figures.constraint_flip().frame(weight=1)
    assert frame.sentence.endswith("the mixtures tie: both are feasible, and each has expected pay 0.")
    assert "the better mixture" not in key(frame)
    assert "neither is feasible" in rl.figures.constraint_flip(floor=2).frame().sentence
    assert rl.figures.constraint_flip().frame(weight=0.6).sentence.endswith("more expected pay, 0.4 against 0.2.")


def test_the_penalty_has_a_range_of_the_readers_choice():
    explorer = rl.figures.variance_penalty(largest_penalty=20)
    assert explorer.controls["kappa"].values == tuple(notch / 2 for notch in range(41))
    assert explorer.frame(kappa=2).sentence.endswith("“always take 1” and “take the opposite” tie for best.")
    with pytest.raises(ValueError, match="must be positive"):
        rl.figures.variance_penalty(largest_penalty=0)


def test_a_mixtures_pay_is_not_rounded_away_from_half_of_the_others():
    assert rl.figures.constraint_flip().frame(weight=0.95).sentence.endswith("0.05 against 0.025.")


def test_a_tie_between_the_worst_acceptable_policies_is_called_a_tie():
    plane = rl.figures.occupancy_plane()
    assert "policies, “ac” and “ad”, tie. Each has the value 0.00" in plane.frame(goal="one side", degrees=180).sentence
    assert "The worst acceptable policy, “ac”, has" in plane.frame(goal="one side", degrees=135).sentence


@pytest.mark.parametrize(
    ("reward", "discount", "label", "shared"),
    [
        (2, 0.5, "drive", "the reward 2 and the discount 0.5"),
        ([1, 1, 3, 1], 0.5, "drive<br>r = 3", "the discount 0.5"),
        (2, [1, 1, 0.9, 1], "drive<br>γ = 0.9", "the reward 2"),
    ],
)
def test_a_diagram_gives_once_what_every_arrow_shares(reward, discount, label, shared):
    frame = rl.figures.diagram(rl.Task(JOB, reward=reward, discount=discount)).frame()
    assert trace(frame, "transitions")["text"][2] == label
    assert frame.sentence.endswith(f"Every transition has {shared}.")
    assert ("reward" in key(frame), "discount" in key(frame)) == ("r =" in label, "γ =" in label)


@pytest.mark.parametrize(("step", "count"), [(3, "no step"), (4, "1 step"), (16, "4 steps")])
def test_the_run_counts_its_payments_and_names_its_policy(step, count):
    sentence = rl.figures.machine_run().frame(sees="the state and the memory", step=step).sentence
    assert f"So far, {count} paid more than 0. The best deterministic policy that sees the state and the" in sentence


def test_the_policy_maps_scale_holds_still_unless_the_values_outgrow_it():
    one_prize = rl.figures.policy_map(rl.worlds.maze("S.G", {"G": 1}))
    assert len({trace(one_prize.frame(gamma=gamma), "optimal value")["zmax"] for gamma in (0.1, 0.5, 0.999)}) == 1
    for_ever = rl.figures.policy_map(rl.worlds.one_choice({"work": [1]}, discount=0.5))
    _, end = for_ever.frame(gamma=0.5).figure["layout"]["xaxis"]["range"]
    assert 2 <= end < 3
