"""The figures that draw on a grid, against closed forms and brute force."""

from itertools import product

import numpy as np
import pytest

import rewardlab as rl
from rewardlab.figures.discounting.chosen_steps import chosen_rows, with_discount
from rewardlab.figures.discounting.discount_map import TWO_EXITS, optimal_episode
from rewardlab.figures.discounting.options import find_predictions, option_episodes, stopping_chances
from rewardlab.figures.discounting.route_pictures import find_route
from rewardlab.figures.discounting.routes import sweep_discount
from rewardlab.figures.discounting.sweeps import find_sweeps
from rewardlab.figures.practice.policy_map import find_mistakes
from rewardlab.figures.shared.journeys import flow_by_cell, journey
from rewardlab.worlds.heading_taxi import Cab

FORK = rl.Dynamics(
    [
        ("loop", "go", "loop", 1),
        ("exit", "go", "loop", 1),
        ("sure", "go", "exit", 1),
        ("fork", "go", "loop", 0.7),
        ("fork", "go", "sure", 0.3),
    ],
    {"loop": 1},
)
TAXI = rl.worlds.large_taxi(0.3)


def corridor(length, right=1):
    """States 0 to `length` in a row, and an option that stops at either end. It goes right with the chance `right`."""
    moves = {"left": -1, "right": 1}
    rows = [(s, move, min(max(s + moves[move], 0), length), 1) for s in range(length + 1) for move in moves]
    task = rl.Task(rl.Dynamics(rows, {0: 1}), reward=0, discount=0.9)
    policy = {s: {"left": 1 - right, "right": right} for s in task.states}
    return task, rl.Option(policy, lambda s: s in (0, length), range(1, length))


@pytest.mark.parametrize("gamma", [0.5, 0.9, 1])
def test_a_sure_walk_has_a_geometric_duration_and_arrival(gamma):
    found = find_predictions(option_episodes(*corridor(5)), gamma)
    distances = [4, 3, 2, 1]
    durations = [sum(gamma**step for step in range(distance)) for distance in distances]
    assert (found.target, found.slowest) == (5, 1)
    assert found.duration == pytest.approx([np.nan, *durations, np.nan], nan_ok=True)
    assert found.arrival == pytest.approx([np.nan, *(gamma**d for d in distances), np.nan], nan_ok=True)


@pytest.mark.parametrize(("right", "target"), [(0.3, 0), (0.6, 6)])
def test_a_random_walk_stops_as_the_gamblers_ruin_says(right, target):
    starts = np.arange(1, 6)
    odds = (1 - right) / right
    wins = (1 - odds**starts) / (1 - odds**6)
    episodes = option_episodes(*corridor(6, right))
    found = find_predictions(episodes, 1)
    assert stopping_chances(*episodes[:3]) == pytest.approx({0: 1 - wins.mean(), 6: wins.mean()})
    assert found.target == target
    assert found.duration[1:6] == pytest.approx((starts - 6 * wins) / (1 - 2 * right))
    assert found.arrival[1:6] == pytest.approx(wins if target == 6 else 1 - wins)


@pytest.mark.parametrize("gamma", [0.6, 0.99])
def test_a_hallway_option_matches_its_runs_step_by_step(gamma):
    task = rl.worlds.four_rooms()
    world = task.world
    option = rl.worlds.hallway_options()["north-west", "north"]
    taken = [
        (world.index(state), next_state, world.probability[row])
        for row, (state, action, next_state) in enumerate(world.transitions())
        if state in option.initiation and option.policy[state] == action
    ]
    onward = np.zeros((len(world.states), len(world.states)))
    arrives = np.zeros(len(world.states))
    for s, next_state, chance in taken:
        onward[s, world.index(next_state)] += chance * (1 - option.termination(next_state))
        arrives[s] += chance * (next_state == (3, 6))
    running = np.eye(len(world.states))[world.index((5, 1))]
    duration = arrival = 0
    for step in range(300):
        duration += gamma**step * running.sum()
        arrival += gamma ** (step + 1) * running @ arrives
        running = running @ onward

    found = find_predictions(option_episodes(task, option), gamma)
    assert found.target == (3, 6)
    assert found.duration[world.index((5, 1))] == pytest.approx(duration)
    assert found.arrival[world.index((5, 1))] == pytest.approx(arrival)


@pytest.mark.parametrize(("start", "chance", "steps", "largest_gamma"), [("sure", 1, 1, 1), ("fork", 0.3, 2, 0.99)])
def test_an_endless_loop_matters_only_if_the_option_can_enter_it(start, chance, steps, largest_gamma):
    task = rl.Task(FORK, reward=0, discount=0.9)
    option = rl.Option({}, lambda state: state == "exit", [start])
    assert stopping_chances(*option_episodes(task, option)[:3]) == pytest.approx({"exit": chance})
    explorer = rl.figures.option_predictions(task, {"go": option})
    assert explorer.controls["gamma"].values[-1] == largest_gamma
    assert explorer.frame(gamma=largest_gamma).sentence.endswith(f"at exit is {chance * largest_gamma**steps:.3f}.")


def test_an_option_that_very_rarely_stops_has_no_undiscounted_duration():
    task, option = corridor(3, right=0.5)
    explorer = rl.figures.option_predictions(task, {"slow": option._replace(termination=lambda s: 1e-12 * (s == 3))})
    assert explorer.controls["gamma"].values[-1] == 0.99
    assert "10.00 steps, and the discounted probability of stopping at 3 " in explorer.frame(gamma=0.9).sentence


def test_an_options_policy_may_be_an_array():
    task = rl.worlds.maze("S..G")
    east = task.world.actions.index("east")
    policies = [dict.fromkeys(task.states, "east"), np.full(len(task.states), east)]
    options = [{"go": rl.Option(policy, lambda cell: cell == (0, 3), task.states[:3])} for policy in policies]
    for make in (rl.figures.option_predictions, rl.figures.planning_sweeps):
        assert make(task, options[0]).frame() == make(task, options[1]).frame()


@pytest.mark.parametrize("gamma", [0.5, 1])
def test_actions_spread_a_value_by_one_state_a_sweep_and_an_option_by_its_length(gamma):
    task, option = corridor(6)
    task = task.replace(reward=lambda s, a, s2: 8 * (s == 6), discount=lambda s, a, s2: gamma * (s != 6))
    two_rooms = option._replace(termination=lambda s: s in (3, 6))
    optimal = 8 * gamma ** np.arange(6, -1, -1)
    history = find_sweeps(task, [two_rooms], 3)
    for found, first_with_options in zip(history, [6, 3, 1, 1], strict=True):
        assert found.with_actions == pytest.approx(optimal * (np.arange(7) >= 6 - found.number))
        assert found.with_options == pytest.approx(optimal * (np.arange(7) >= first_with_options))


def test_in_the_four_rooms_values_reach_the_cells_within_so_many_steps():
    task = rl.worlds.four_rooms()
    history = find_sweeps(task, list(rl.worlds.hallway_options().values()), 5)
    reached = {(7, 9)}
    for found in history:
        assert {task.states[s] for s in np.flatnonzero(found.with_actions)} == reached
        reached = {(r, c) for r, c in task.states if any(abs(r - y) + abs(c - x) <= 1 for y, x in reached)}
    # The goal, then its two rooms with their other hallways, and then the other two rooms with the last hallway.
    assert [np.count_nonzero(found.with_options) for found in history[:3]] == [1, 1 + 30 + 20 + 2, 104]


def test_a_fair_gamble_gives_no_state_a_value():
    task = rl.worlds.one_choice({"gamble": [0.1, 0.2, -0.3]}, discount=0.5)
    found = find_sweeps(task, [rl.Option({}, lambda state: 1, ["here"])], 2)[-1]
    assert found.with_actions.tolist() == found.with_options.tolist() == [0]


def test_a_loop_that_pays_for_ever_is_an_error_only_if_an_option_can_enter_it():
    world = rl.Dynamics([(0, "wait", 0, 1), (1, "wait", 1, 1), (1, "leave", 0, 1)], {0: 1})
    task = rl.Task(world, reward=[0, -1, 5], discount=1)
    resting = rl.Option({1: "wait"}, lambda state: 0, [0])
    leaving = rl.Option({1: "leave"}, lambda state: 1, [1])
    assert find_sweeps(task, [resting, leaving], 2)[-1].with_options.tolist() == [0, 5]
    with pytest.raises(rl.EndlessLoopError, match="through 1"):
        find_sweeps(task, [resting._replace(initiation=[1])], 2)


@pytest.mark.parametrize("gamma", [0.1, 0.5, 0.6, 0.8, 0.9, 0.999])
def test_waiting_is_a_mistake_where_the_prize_is_discounted_below_the_offer(gamma):
    # In state s the prize of 4 is s steps away, and there is an offer of 1 now. At γ = 0.5 they tie in state 2.
    rows = [(0, "collect", 5, 1)] + [row for s in range(1, 6) for row in [(s, "wait", s - 1, 1), (s, "take", 5, 1)]]
    task = rl.Task(
        rl.Dynamics(rows, {5: 1}),
        reward=lambda s, action, s2: {"collect": 4, "take": 1, "wait": 0}[action],
        discount=lambda s, action, s2: 0.7 * (action == "wait"),
    )
    mistakes = sum(4 * gamma**s < 1 for s in range(1, 6))
    sentence = rl.figures.policy_map(task).frame(gamma=gamma).sentence
    assert f"the start is {max(1, 4 * gamma**5):.3f}. " in sentence
    assert sentence.endswith(f"a mistake in {mistakes or 'none'} of the 6 states.")


@pytest.mark.parametrize("seed", range(4))
def test_the_mistakes_are_those_that_all_the_policies_values_show(seed):
    rng = np.random.default_rng(seed)
    chances = rng.dirichlet(np.ones(4), size=(4, 2))
    rewards = rng.normal(size=(4, 2))
    rows = [(s, a, s2, chances[s, a, s2]) for s, a, s2 in product(range(4), range(2), range(4))]
    task = rl.Task(rl.Dynamics(rows, {0: 1}), reward=lambda s, a, s2: rewards[s, a], discount=0.8)
    policies = list(product(range(2), repeat=4))
    values = [np.linalg.solve(np.eye(4) - 0.8 * chances[range(4), p], rewards[range(4), p]) for p in policies]
    best = policies[np.sum(values, axis=1).argmax()]
    for policy in policies:
        found = find_mistakes(task, rl.solve(task), dict(enumerate(policy)))
        assert found.is_mistake.tolist() == [mine != right for mine, right in zip(policy, best, strict=True)]


def test_a_fair_gamble_is_no_mistake():
    task = rl.worlds.one_choice({"pass": [0], "gamble": [-0.1, -0.2, 0.3]}, discount=0.5)
    assert find_mistakes(task, rl.solve(task), {"here": "gamble"}).is_mistake.tolist() == [False]


def test_entering_a_trap_is_a_mistake_and_being_in_one_is_not():
    world = rl.Dynamics([(0, "stop", 0, 1), (0, "enter", 1, 1), (1, "stay", 1, 1)], {0: 1})
    task = rl.Task(world, reward=[1, 0, -1], discount=[0, 1, 1])
    assert find_mistakes(task, rl.solve(task), {0: "enter"}).is_mistake.tolist() == [True, False]


@pytest.mark.parametrize("gamma", [0, 0.5, 0.6, 1])
def test_the_near_exit_wins_once_it_can_be_taken_again(gamma):
    task = rl.worlds.maze(TWO_EXITS, {"a": 1, "b": 4})
    chosen = chosen_rows(task, lambda state, action, after: state == (0, 0))
    found = optimal_episode(task, chosen, gamma, rl.solve(with_discount(task, chosen, gamma)))
    far = 4 * 0.9**7
    near = 0.9**2 / (1 - 0.9**2 * gamma)
    assert found.solution.start_value == pytest.approx(max(near, far))
    assert found.episode.route[-1] == ((0, 0) if near > far else (0, 5))


def test_the_sweep_of_a_corridor_is_a_geometric_series():
    task = rl.worlds.maze("S . . G", discount=0.5)
    sweep = sweep_discount(task, chosen_rows(task, None))
    assert len(sweep.scores) == 11
    assert sweep.scores == pytest.approx({gamma: 1 / (8 - gamma) for gamma in sweep.scores})
    assert find_route(task, sweep.solutions[0.5], (0, 1)).episode.route == [(0, 1), (0, 2), (0, 3)]


def test_the_taxis_job_takes_the_shortest_ways():
    route = find_route(TAXI, rl.solve(TAXI))
    first, second = ([cab[:2] for cab in leg] for leg in (route.first_leg, route.second_leg))
    assert (first[0], first[-1], len(first) - 1) == ((3, 3), (0, 4), 3 + 1)
    assert (second[0], second[-1], len(second) - 1) == ((0, 4), (4, 0), 4 + 4)
    assert not route.is_endless
    stuck = rl.worlds.large_taxi(0, state_based=True)
    assert find_route(stuck, rl.solve(stuck)).is_endless


def test_the_taxis_job_is_drawn_from_any_start():
    loaded = Cab(2, 0, "east", "aboard", "Y")  # one turn to the right, at twice 0.05
    assert "with the passenger, and its turns cost 0.10." in rl.figures.routes(TAXI, loaded).frame().sentence
    moved = rl.Task(TAXI.world.starting({loaded: 1}), reward=TAXI.reward, discount=TAXI.discount)
    assert rl.figures.routes(moved).frame() == rl.figures.routes(TAXI).frame()


def test_every_episode_crosses_a_corridor_once_more_than_it_comes_back():
    task = rl.worlds.maze("S . G", slip=0.3)  # east with 0.7, and west with 0.1
    flow = flow_by_cell(task.world, journey(task, dict.fromkeys(task.states, "east")))
    assert flow.net == pytest.approx({((0, 0), (0, 1)): 1, ((0, 1), (0, 2)): 1})
    assert flow.visits == pytest.approx({(0, 0): (1 + 1 / 7) / 0.7, (0, 1): 1 / 0.7, (0, 2): 1})
    assert flow.endings == pytest.approx({(0, 2): 1})


@pytest.mark.parametrize("make", [rl.figures.routes, rl.figures.soft_termination, rl.figures.discount_map])
def test_a_state_with_no_value_is_left_out(make):
    rows = [("start", "leave", "start", 1), ("start", "fall", "trap", 1), ("trap", "stay", "trap", 1)]
    task = rl.Task(rl.Dynamics(rows, {"start": 1}), reward=[1, 0, -1], discount=[0, 1, 1])
    picture = make(task).frame().figure
    start, trap = picture["data"][0]["x"]
    low, high = picture["layout"]["xaxis"]["range"]
    assert trap is None
    assert low <= 0 < start < high


def test_all_options_share_one_scale_of_duration():
    explorer = rl.figures.option_predictions()
    tops = set()
    for name in explorer.controls["name"].values:
        traces = explorer.frame(name=name).figure["data"]
        tops |= {trace["zmax"] for trace in traces if trace["name"] == "discounted steps"}
    assert len(tops) == 1
