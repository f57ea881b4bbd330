"""Figures report where a reader's policy really goes."""

import re

import gymnasium as gym
import plotly.graph_objects as go
import pytest

import rewardlab as rl
from rewardlab.figures.shared.journeys import journey

SLIPPERY = rl.from_gymnasium(gym.make("FrozenLake-v1"), 0.99)
FIRM = rl.from_gymnasium(gym.make("FrozenLake-v1", is_slippery=False), 0.9)
FIGURES = [lambda task: rl.figures.routes({"mine": task}), rl.figures.soft_termination, rl.figures.discount_map]


@pytest.mark.parametrize("make", FIGURES)
def test_random_moves_give_the_chance_of_each_ending(make):
    figure, sentence = make(SLIPPERY).frame()
    assert "ends at G (82%) or at H (18%)." in sentence  # 14/17, as the best policy with no discount
    assert "82%" in [note["text"] for note in figure["layout"]["annotations"]]
    go.Figure(figure)


@pytest.mark.parametrize("make", FIGURES)
def test_a_certain_route_reaches_the_goal(make):
    figure, sentence = make(FIRM).frame()
    assert "through 7 cells, to G." in sentence or "leads to G." in sentence
    heads = [(note["x"], note["y"]) for note in figure["layout"]["annotations"] if "ax" in note]
    if heads:
        assert [(round(x), round(y)) for x, y in heads] == [(3, 3)]
    else:  # each of the six steps is a bold arrow, which is a shaft and a head
        (bold,) = [trace for trace in figure["data"] if trace.get("line", {}).get("width") == 3.5]
        assert bold["x"].count(None) == 2 * 6


@pytest.mark.parametrize("start", [1, 2, 5])
def test_a_fair_walk_ends_as_the_gamblers_ruin_says(start):
    walk = rl.worlds.random_walk(9)
    found = journey(walk, {}, start)
    assert found.endings == pytest.approx({9: start / 10, 1: 1 - start / 10})
    assert found.taken.sum() == pytest.approx(start * (10 - start))


def test_an_episode_that_may_never_end_says_so():
    world = rl.Dynamics([(0, "go", 1, 0.3), (0, "go", 2, 0.7), (1, "stay", 1, 1), (2, "leave", 0, 1)], {0: 1})
    task = rl.Task(world, reward=1, discount=[0.9, 0.9, 0.9, 0])
    assert rl.figures.routes(task).frame().sentence.endswith("ends at 2 (70%) or never (30%).")
    looping = rl.worlds.maze("S.G", exits={"G": -1})
    assert "never ends" in rl.figures.routes(looping).frame().sentence


def test_a_start_of_zero_is_a_start():
    task = rl.from_gymnasium(gym.make("FrozenLake-v1", desc=["FFSG"], is_slippery=False), 0.9)
    assert "4 cells" in rl.figures.routes(task, start=0).frame().sentence


WANDER = {"wander": rl.Option(rl.uniform_policy(FIRM.world), lambda state: 0.1, [0, 1, 2])}
NEVER = {"never": rl.Option(dict.fromkeys(FIRM.states, 0), lambda state: 0, [0])}
BEST = {"best": rl.Option(rl.solve(FIRM).policy, lambda state: 0, [0])}
GOAL = rl.RewardMachine(False, lambda seen, state, action, next_state: (seen or next_state == 15, next_state == 15))
CALLS = {
    "one level": lambda: rl.figures.history_tree(longest=1),
    "two levels": lambda: rl.figures.history_tree(longest=2),
    "one sweep": lambda: rl.figures.planning_sweeps(sweeps=1),
    "one step": lambda: rl.figures.machine_run(steps=1),
    "a machine on ice": lambda: rl.figures.machine_run(SLIPPERY, GOAL),
    "a discount between notches": lambda: rl.figures.race(gamma=0.99),
    "a discount below the notches": lambda: rl.figures.race(steps=1, gamma=0),
    "a stochastic option": lambda: rl.figures.option_predictions(FIRM, WANDER),
    "an option that never stops": lambda: rl.figures.option_predictions(FIRM, NEVER),
    "a plain function": lambda: rl.figures.axiom_gallery(lambda a, b: 0),
    "functions by name": lambda: rl.figures.axiom_gallery({"length": rl.ExpectedUtility(len).compare}, ["t"]),
    "a utility": lambda: rl.figures.axiom_gallery(rl.MarkovUtility({"mine": 1})),
}


@pytest.mark.parametrize("name", CALLS)
def test_arguments_at_the_edges(name):
    explorer = CALLS[name]()
    grid = list(explorer.grid())
    for values in [{}, *grid[:: len(grid) // 12 + 1], grid[-1]]:
        figure, sentence = explorer.frame(**values)
        assert figure["data"]
        assert not re.search(r"\bnan\b", sentence)


def test_options_and_machines_see_the_goal():
    sentence = rl.figures.option_predictions(FIRM, BEST).frame().sentence
    assert f"is {(1 - 0.9**6) / 0.1:.2f} steps" in sentence
    assert sentence.endswith(f"stopping at G is {0.9**6:.3f}.")
    assert "After step 6 the memory is “True”" in rl.figures.machine_run(FIRM, GOAL).frame(step=6).sentence


@pytest.mark.parametrize("scale", [1e-12, 1, 1e12])
def test_a_ranking_does_not_depend_on_the_unit(scale):
    taxi = rl.worlds.taxi()
    policies = {route: rl.worlds.taxi_policy(route) for route in ("shortcut", "slow road")}
    sentence = rl.figures.reward_changes(taxi.replace(reward=scale * taxi.reward), policies).frame().sentence
    assert "shortcut ≻ slow road" in sentence


def test_a_float_utility_lies_on_its_line():
    u = rl.ExpectedUtility(lambda h: sum(0.7**i * {"a": 0.1, "b": 2**0.5}[t] for i, t in enumerate(h)))
    assert "through 15 of the 15" in rl.figures.markov_line(u, "a", ["a", "b"]).frame(reward=0.1, gamma=0.7).sentence
