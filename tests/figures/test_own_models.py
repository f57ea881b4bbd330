"""Figures on models that are not the book's: with a map and without, and with awkward names."""

import json
import re

import pytest

import rewardlab as rl

ODD = "<b>&"
WORLD = rl.Dynamics(
    [(ODD, "x", "b", 1), (ODD, "y", ODD, 0.5), (ODD, "y", "b", 0.5), ("b", "x", ODD, 1), ("b", "y", ODD, 1)], {ODD: 1}
)
PLAIN = rl.Task(WORLD, reward=[1, 0, 2, -1, 0], discount=[0.8, 0.8, 0.8, 0, 0.8])
MAZE = rl.worlds.maze("S.#\n..G", step=-1, slip=0.1)
PAIR = PLAIN.replace(objectives={ODD: [1, 0, 2, 0, 0], "other": [0, 1, 0, 1, 0]})
NO_CONFLICT = PLAIN.replace(objectives={ODD: 0, "other": 0})
POLICIES = {ODD: {ODD: "x", "b": "x"}, "two": {ODD: "y", "b": "x"}, "three": {ODD: "y", "b": "y"}}
TWO = dict(list(POLICIES.items())[:2])
OPTION = {ODD: rl.Option(POLICIES["two"], lambda state: state == "b", [ODD])}
PROBLEM = rl.Prediction(PLAIN, POLICIES["two"], [1, 2], rl.uniform_policy(WORLD))
UTILITY = rl.MarkovUtility({"win": 3, "rest": 0}, {"win": 1, "rest": 1 / 3})

CASES = [
    ("balance", UTILITY, "rest", "win"),
    ("markov_line", UTILITY, "rest", ["win", "rest"]),
    ("history_tree", PLAIN, TWO, 3),
    ("reward_changes", PLAIN, POLICIES),
    ("discount_map", PLAIN),
    ("discount_map", MAZE),
    ("diagram", PLAIN),
    ("race", PLAIN, TWO),
    ("soft_termination", MAZE),
    ("soft_termination", PLAIN),
    ("routes", {ODD: MAZE, "other": MAZE.replace(reward=1)}),
    ("option_predictions", PLAIN, OPTION),
    ("planning_sweeps", PLAIN, OPTION),
    ("contraction", PLAIN),
    ("contraction", MAZE.replace(discount=0.9)),
    ("error_bound", MAZE, None, lambda cell: [1, cell[0]]),
    ("varying_traces", PROBLEM),
    ("weight_paths", PROBLEM),
    ("sampled_paths", PROBLEM),
    ("occupancy_plane", PLAIN),
    ("machine_run", PLAIN, rl.RewardMachine("", lambda last, s, a, s2: (a, int(a != last))), 6),
    ("constraint_flip", PAIR, POLICIES, 1),
    ("variance_penalty", PLAIN, TWO),
    ("front_and_mixture", PAIR),
    ("cover", PAIR),
    ("weights_on_a_front", PAIR),
    ("duel_mixture", rl.duels(PAIR, POLICIES, 3)),
    ("middle_level", PLAIN.replace(reward=[1, 0, 2, 0, 0])),
    ("regret", PAIR, POLICIES),
    ("front_and_mixture", NO_CONFLICT),
    ("cover", NO_CONFLICT),
    ("weights_on_a_front", NO_CONFLICT),
    ("weights_on_a_front", MAZE.replace(objectives={ODD: -1, "other": lambda cell, move, _: -cell[0]})),
    ("regret", NO_CONFLICT, POLICIES),
    ("policy_map", PLAIN),
]


@pytest.mark.parametrize("case", CASES, ids=lambda case: case[0])
def test_a_figure_takes_the_readers_model(case):
    name, *model = case
    explorer = getattr(rl.figures, name)(*model)
    grid = list(explorer.grid())
    for values in [*grid[:: len(grid) // 6 + 1], grid[-1]]:
        figure, sentence = explorer.frame(**values)
        assert figure["data"]
        assert not re.search(r"\bnan\b", sentence)
        assert ODD not in json.dumps(figure).replace("<b>&lt;", "")


@pytest.mark.parametrize("epsilon", [None, 0.1])
def test_the_reader_can_answer_either_method_to_the_end(epsilon):
    task = rl.worlds.one_choice({"a": [(1, 8)], "b": [(6, 6)], "c": [(8, 1)]}, [ODD, "other"])
    dialogue, given = rl.figures.questions(task, epsilon), []
    while labels := dialogue.after(*given)[1]:
        given.append(labels[0])
    assert given
    assert dialogue.frame(*given).sentence.endswith(f"Questions asked: {len(given)}.")
