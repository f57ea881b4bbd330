"""The numbers that the figures on discounting state, against closed forms and brute force."""

from decimal import Decimal
from fractions import Fraction
from itertools import product

import numpy as np
import pytest

import rewardlab as rl
from rewardlab.figures.discounting.options import find_predictions, find_sweeps, option_episodes, stopping_chances
from rewardlab.figures.discounting.race import SHIFTS, find_lead
from rewardlab.figures.discounting.varying_traces import find_contraction
from rewardlab.figures.discounting.weight_paths import find_expected_path, find_sampled_paths, find_weightings
from rewardlab.figures.practice.policy_map import find_mistakes

STREAMS = rl.worlds.streams(SHIFTS)
HALVES = [0.5, "1/2", Fraction(1, 2), Decimal("0.5")]


@pytest.mark.parametrize(
    ("first", "second", "gamma", "differences", "verdict"),
    [
        ("borrow", "stay home", 0.8, [1, -2, 2, -2, 2, -2], "better"),
        ("borrow", "stay home", 1, [1, -2, 2, -2, 2, -2], "incomparable"),
        ("one tip", "a wage", 0.4, [1, -1, -1, -1, -1, -1], "better"),
        ("one tip", "a wage", 0.6, [1, -1, -1, -1, -1, -1], "worse"),
        ("even days", "odd days", 0.9, [-1, 1, -1, 1, -1, 1], "worse"),
        ("a wage", "a wage", 0.9, [0] * 6, "equal"),
    ],
)
def test_the_lead_is_the_discounted_sum_of_the_differences(first, second, gamma, differences, verdict):
    found = find_lead(STREAMS, {"start": first}, {"start": second}, 6, gamma)
    assert found.lead == pytest.approx(np.cumsum(differences * gamma ** np.arange(6)))
    assert found.verdict == verdict


@pytest.mark.parametrize("gamma", [0.3, 1])
def test_a_race_keeps_the_ends_of_episodes(gamma):
    world = rl.Dynamics([(0, "risk", 0, 0.75), (0, "risk", 0, 0.25), (0, "safe", 0, 1)], {0: 1})
    task = rl.Task(world, reward=[4, 0, 1], discount=[0.6, 0, 0.6])
    found = find_lead(task, {0: "risk"}, {0: "safe"}, 5, gamma)
    assert found.first_rewards == pytest.approx(3 * (0.75 * gamma) ** np.arange(5))
    assert found.second_rewards == pytest.approx(gamma ** np.arange(5))


def test_a_lead_that_is_only_rounding_is_none():
    task = rl.worlds.streams({"a": ([0.1, 0.2, -0.3], [0]), "b": ([], [0])})
    assert find_lead(task, {"start": "a"}, {"start": "b"}, 5, 1).lead[2:].tolist() == [0, 0, 0]


@pytest.mark.parametrize("half", HALVES)
def test_a_race_takes_the_readers_policies_and_any_kind_of_number(half):
    explorer = rl.figures.race(policies={"wage": {"start": "a wage"}, "home": {"start": "stay home"}}, gamma=half)
    assert explorer.frame().sentence.endswith("is 2.00. In the long run, “wage” is better.")


def test_a_race_takes_policies_as_arrays():
    task = rl.worlds.one_choice({"low": [1], "high": [5]}, discount=0.9)
    policies = {"coin": np.array([[0.75, 0.25]]), "low": np.array([0])}
    sentence = rl.figures.race(task, policies, steps=2, gamma=0.5).frame().sentence
    assert sentence.endswith("is 1.50. In the long run, “coin” is better.")


def off_policy_pair():
    """The policy moves as in the matrix that is returned, and the behaviour spends 1/4 of its time in state 1."""
    world = rl.Dynamics([(s, f"to {s2}", s2, 1) for s in (1, 2) for s2 in (1, 2)], {1: 1})
    policy = {1: {"to 1": 0.2, "to 2": 0.8}, 2: {"to 1": 0.6, "to 2": 0.4}}
    behaviour = {s: {"to 1": 0.25, "to 2": 0.75} for s in (1, 2)}
    problem = rl.Prediction(rl.Task(world, reward=0, discount=0.7), policy, [3, -1], behaviour)
    return problem, 0.7 * np.array([[0.2, 0.8], [0.6, 0.4]]), np.array([0.25, 0.75])


def the_books_pair():
    return rl.worlds.two_states(), np.full((2, 2), 0.99 / 2), np.array([0.5, 0.5])


@pytest.mark.parametrize("model", [the_books_pair, off_policy_pair])
@pytest.mark.parametrize("weighting", ["stationary", "emphasis"])
@pytest.mark.parametrize("traces", [(0, 0), (0.9, 0), (0.2, 0.7)])
def test_the_factor_is_the_size_of_the_largest_updated_error(model, weighting, traces):
    problem, discounted, d = model()
    lam = np.array(traces)
    # The error passes through n states without bootstrapping, and then bootstraps.
    update = sum(np.linalg.matrix_power(discounted * lam, n) @ (discounted * (1 - lam)) for n in range(200))
    if weighting == "emphasis":
        d = np.linalg.solve(np.eye(2) - update.T, d)
    d = d / d.sum()
    angles = np.linspace(0, np.pi, 5001)
    unit_errors = np.column_stack([np.cos(angles), np.sin(angles)]) / np.sqrt(d)
    x = np.array(problem.features)
    projected_weight = np.linalg.lstsq((np.sqrt(d) * x)[:, None], np.sqrt(d) * (update @ x))[0]

    found = find_contraction(problem, traces, weighting)
    assert found.factor == pytest.approx(np.sqrt((unit_errors @ update.T) ** 2 @ d).max())
    assert found.growth == pytest.approx(projected_weight.item())
    assert found.errors**2 @ d == pytest.approx(1)
    assert found.updated_errors == pytest.approx(found.errors @ update.T)


@pytest.mark.parametrize("chance", [0.1, 0.3, 0.5])
def test_a_factor_of_exactly_one_does_not_leave_the_ring(chance):
    rows = [(s, "go", s2, p) for s in (1, 2) for s2, p in [(1, chance), (2, 1 - chance)]]
    task = rl.Task(rl.Dynamics(rows, {1: 1}), reward=0, discount=1)
    explorer = rl.figures.varying_traces(rl.Prediction(task, {}, [1, 2]))
    for tenths in range(10):
        sentence = explorer.frame(first=tenths / 10, second=tenths / 10).sentence
        assert "the factor is 1.000: errors stay inside the ring" in sentence


@pytest.mark.parametrize("shift", [0, 0.02, 0.05, 1])
@pytest.mark.parametrize(("gamma", "right"), [(0.9, 0.5), (0.95, 0.2)])
def test_the_one_weight_grows_or_shrinks_geometrically(gamma, right, shift):
    problem = rl.worlds.theta_to_two_theta(gamma, right)
    d = np.array([1 - right, right + shift * gamma / (1 - gamma)])
    a = d[0] * (1 - 2 * gamma) + d[1] * 2 * (2 - 2 * gamma)

    found = find_expected_path(problem, find_weightings(problem), shift, np.array([3.0]), 0.1, 20)
    assert found.state_shares == pytest.approx(d / d.sum())
    assert found.most_emphasised == 1
    assert found.weights[:, 0] == pytest.approx(3 * (1 - 0.1 * a) ** np.arange(21))
    assert found.is_stable == (a > 0)


@pytest.mark.parametrize(("shift", "is_stable"), [(0, False), (0.005, False), (0.1, True), (1, True)])
def test_bairds_star_follows_the_sum_of_its_states_updates(shift, is_stable):
    problem = rl.worlds.baird()
    x = problem.features
    d = np.full(7, 1 / 7) + shift * 99 * (np.arange(7) == 6)  # all the follow-on, γ / (1 − γ), goes to state 7
    weights = start = np.array([1, 1, 1, 1, 1, 1, 10, 1.0])
    for _ in range(50):
        weights = weights + 0.01 * sum(d[s] * (0.99 * x[6] @ weights - x[s] @ weights) * x[s] for s in range(7))

    found = find_expected_path(problem, find_weightings(problem), shift, start, 0.01, 50)
    assert found.state_shares == pytest.approx(d / d.sum())
    assert found.weights[-1] == pytest.approx(weights)
    assert found.is_stable == is_stable


@pytest.mark.parametrize("half", HALVES)
def test_the_start_and_the_step_size_are_any_kind_of_number(half):
    explorer = rl.figures.weight_paths(rl.worlds.theta_to_two_theta(), [half], step_size=half, steps=30)
    assert explorer.frame().sentence.endswith(f"the largest weight is {0.5 * 1.1**30:.1f} in size.")


def test_bairds_star_starts_where_the_reader_says():
    assert rl.figures.weight_paths(start=[0] * 8, steps=5).frame().sentence.endswith("is 0.0 in size.")


@pytest.mark.parametrize(("emphatic", "a"), [(False, -0.2), (True, 3.4)])
@pytest.mark.parametrize("step_size", [0.002, 0.05])
def test_the_expected_path_has_the_published_rate(emphatic, a, step_size):
    found = find_sampled_paths(rl.worlds.theta_to_two_theta(), emphatic, step_size, steps=40, runs=3)
    assert found.expected == pytest.approx((1 - step_size * a) ** np.arange(41))
    assert len(set(found.sampled[:, -1])) == 3


@pytest.mark.parametrize("emphatic", [False, True])
def test_with_no_randomness_each_run_follows_the_update_rule(emphatic):
    task = rl.Task(rl.Dynamics([(0, "stay", 0, 1)], {0: 1}), reward=2, discount=0.5)
    weights = [1]
    for step in range(10):
        follow_on = 2 - 0.5**step if emphatic else 1
        weights.append(weights[-1] + 0.1 * follow_on * (2 + 0.5 * weights[-1] - weights[-1]))

    found = find_sampled_paths(rl.Prediction(task, {}, [1]), emphatic, 0.1, steps=10, runs=2)
    assert found.recorded_steps.tolist() == list(range(11))
    assert found.sampled == pytest.approx(np.array([weights, weights]))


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


@pytest.mark.parametrize(("start", "chance", "steps", "largest_gamma"), [("sure", 1, 1, 1), ("fork", 0.3, 2, 0.99)])
def test_an_endless_loop_matters_only_if_the_option_can_enter_it(start, chance, steps, largest_gamma):
    task = rl.Task(FORK, reward=0, discount=0.9)
    option = rl.Option({}, lambda state: state == "exit", [start])
    assert stopping_chances(*option_episodes(task, option)[:3]) == pytest.approx({"exit": chance})
    explorer = rl.figures.option_predictions(task, {"go": option})
    assert explorer.controls["gamma"].values[-1] == largest_gamma
    assert explorer.frame(gamma=largest_gamma).sentence.endswith(f"at exit as {chance * largest_gamma**steps:.3f}.")


def test_an_option_that_very_rarely_stops_has_no_undiscounted_duration():
    task, option = corridor(3, right=0.5)
    explorer = rl.figures.option_predictions(task, {"slow": option._replace(termination=lambda s: 1e-12 * (s == 3))})
    assert explorer.controls["gamma"].values[-1] == 0.99
    assert "10.00 steps and the arrival at 3 " in explorer.frame(gamma=0.9).sentence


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
    assert f"is worth {max(1, 4 * gamma**5):.3f}. In {mistakes} of the 6 states" in sentence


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


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: rl.figures.option_predictions(STREAMS), "also give its options"),
        (lambda: rl.figures.option_predictions(options={}), "at least one option"),
        (lambda: rl.figures.option_predictions(STREAMS, {"a": rl.Option({}, bool, [])}), "one state to start in"),
        (lambda: rl.figures.planning_sweeps(sweeps=-1), "sweeps is -1"),
        (lambda: rl.figures.race(STREAMS), "even number of policies"),
        (lambda: rl.figures.race(steps=0), "steps is 0"),
        (lambda: rl.figures.varying_traces(rl.worlds.baird()), "not 7 and 8"),
        (lambda: rl.figures.weight_paths(start=[1, 2]), "each of the 8 features"),
        (lambda: rl.figures.weight_paths(step_size=0), "step size is 0"),
        (lambda: rl.figures.weight_paths(steps=0), "steps is 0"),
        (lambda: rl.figures.sampled_paths(runs=0), "runs is 0"),
    ],
)
def test_bad_arguments_are_refused(call, message):
    with pytest.raises(ValueError, match=message):
        call()
