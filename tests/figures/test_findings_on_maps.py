"""The numbers that the figures with maps find, against closed forms and brute force."""

from fractions import Fraction

import numpy as np
import pytest

import rewardlab as rl
from rewardlab.figures.discounting.contraction import contraction_by_trace, fixed_point_fit
from rewardlab.figures.discounting.discount_map import TWO_EXITS, chosen_rows, optimal_episode
from rewardlab.figures.discounting.routes import find_route, sweep_discount
from rewardlab.figures.preferences.history_tree import mixture_tree
from rewardlab.figures.preferences.pickup_bonus import bonus_response, plan_values
from rewardlab.figures.preferences.route_choice import break_even_cost, route_values, trips
from rewardlab.figures.shared.journeys import flow_by_cell, journey
from rewardlab.worlds.heading_taxi import Cab


@pytest.mark.parametrize("risk", [Fraction(1, 5), Fraction(1, 3)])
@pytest.mark.parametrize("gamma", [Fraction(1, 2), Fraction(9, 10), 1])
def test_the_routes_and_the_cost_at_which_they_tie(risk, gamma):
    slow = -1 - gamma - gamma**2 - gamma**3 + 10 * gamma**4
    free_dent = (1 - risk) * (-1 - gamma + 10 * gamma**2) + risk * (-1 - gamma**2 + 10 * gamma**3)
    tie = (free_dent - slow) / (risk * gamma)
    lotteries = trips(risk)
    assert route_values(lotteries, gamma, 7).values == {"shortcut": free_dent - 7 * risk * gamma, "slow road": slow}
    assert break_even_cost(lotteries, gamma) == tie
    best = [route_values(lotteries, gamma, cost).best for cost in (tie - 1, tie, tie + 1)]
    assert best == [["shortcut"], ["shortcut", "slow road"], ["slow road"]]


@pytest.mark.parametrize(("gamma", "risk"), [(0.9, 0.2), (0.8, 0)])
def test_a_bonus_is_hacked_once_the_loop_pays_more(gamma, risk):
    task = rl.worlds.taxi(gamma, risk=risk)
    pickups = rl.worlds.layout_of(task.world).pickups
    from_bridge = (1 - risk) * (-1 + 14 * gamma) + risk * (-6 - gamma + 14 * gamma**2)

    def deliver(bonus):
        return bonus - 1 - gamma + gamma**2 * from_bridge

    def loop(bonus):
        return (bonus - 1 - gamma) / (1 - gamma**2)

    plans = plan_values(task, pickups)
    assert [*plans.deliver, *plans.undo] == pytest.approx([deliver(0), deliver(8), loop(0), loop(8)])
    responses = [bonus_response(task, pickups, bonus) for bonus in range(9)]
    assert [found.value for found in responses] == pytest.approx([max(deliver(b), loop(b)) for b in range(9)])
    assert [found.itinerary.turns_back for found in responses] == [loop(b) > deliver(b) for b in range(9)]


@pytest.mark.parametrize("risk", [Fraction(1, 5), Fraction(2, 3)])
@pytest.mark.parametrize("weight", [Fraction(1, 10), Fraction(1, 2)])
def test_each_level_of_the_tree_splits_the_one_above(risk, weight):
    task = rl.worlds.taxi(risk=risk)
    lotteries = [rl.histories(task, rl.worlds.taxi_policy(route), 3) for route in ("shortcut", "slow road")]
    tree = mixture_tree(lotteries, [weight, 1 - weight], 3)
    by_place = [{history[-1][2][0]: p for history, p in level.items()} for level in tree.levels]
    assert by_place == [
        {"rank": 1},
        {"bridge": weight, "park": 1 - weight},
        {"airport": weight * (1 - risk), "garage": weight * risk, "school": 1 - weight},
    ]


@pytest.mark.parametrize("gamma", [0, 0.5, 0.6, 1])
def test_the_near_exit_wins_once_it_can_be_taken_again(gamma):
    task = rl.worlds.maze(TWO_EXITS, {"a": 1, "b": 4})
    found = optimal_episode(task, chosen_rows(task, lambda state, action, after: state == (0, 0)), gamma)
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


TAXI = rl.worlds.large_taxi(0.3)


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
    assert rl.figures.routes(TAXI, loaded).frame().sentence.endswith("with the passenger, and its turns cost 0.10.")
    moved = rl.Task(TAXI.world.starting({loaded: 1}), reward=TAXI.reward, discount=TAXI.discount)
    assert rl.figures.routes(moved).frame() == rl.figures.routes(TAXI).frame()


def test_every_episode_crosses_a_corridor_once_more_than_it_comes_back():
    task = rl.worlds.maze("S . G", slip=0.3)  # east with 0.7, and west with 0.1
    flow = flow_by_cell(task.world, journey(task, dict.fromkeys(task.states, "east")))
    assert flow.net == pytest.approx({((0, 0), (0, 1)): 1, ((0, 1), (0, 2)): 1})
    assert flow.visits == pytest.approx({(0, 0): (1 + 1 / 7) / 0.7, (0, 1): 1 / 0.7, (0, 2): 1})
    assert flow.endings == pytest.approx({(0, 2): 1})


@pytest.mark.parametrize("gamma", [0.5, 0.9, 1])
def test_contraction_on_a_ring_that_ends(gamma):
    """From state 0 the λ-return bootstraps from state 1 with γ(1 − λ), and from state 2 with γ²λ(1 − λ)."""
    ring = rl.Dynamics([(state, "go", (state + 1) % 3, 1) for state in range(3)], {0: 1})
    by_trace = contraction_by_trace(rl.Task(ring, reward=0, discount=[0.7, 0.7, 0]), {}, gamma, np.full(3, 1 / 3))
    for trace in (0, 0.6, 0.99):
        one, two = gamma * (1 - trace), gamma**2 * trace * (1 - trace)
        assert by_trace[trace].bootstrap_weights == pytest.approx([0, one, two])
        assert by_trace[trace].factor == pytest.approx(np.linalg.norm([[one, two], [0, one]], 2))
        assert by_trace[trace].constant_factor == pytest.approx(one * sum((gamma * trace) ** n for n in range(5000)))


@pytest.mark.parametrize("unit", [1e-12, 1, 1e12])
@pytest.mark.parametrize("trace", [0, 0.5, 1])
def test_the_fixed_points_error_in_any_unit(unit, trace):
    """Two states follow each other at random, and the first pays 1. With γ = ½, the values are 1.5 and 0.5."""
    task = rl.worlds.two_states(0.5).task.replace(reward=[unit, unit, 0, 0])
    x, values = np.array([1, 2]), np.array([1.5, 0.5])
    factor = 0.5 * (1 - trace) / (1 - 0.5 * trace)
    residual = np.eye(2) - factor / 2  # I − P_λ
    estimates = x * (x @ residual @ values) / (x @ residual @ x)
    best = np.sqrt(0.625)  # the best weight is ½, which leaves errors of 1 and ½

    found = fixed_point_fit(task, {}, x, trace)
    assert found.estimates / unit == pytest.approx(estimates)
    assert (found.factor, found.best_error / unit) == pytest.approx((factor, best))
    assert found.actual == pytest.approx(np.sqrt(np.mean((estimates - values) ** 2)) / best)
    assert (found.sharper_bound, found.looser_bound) == pytest.approx(((1 - factor**2) ** -0.5, 1 / (1 - factor)))
    assert fixed_point_fit(task, {}, np.eye(2), trace)[3:] == (1, 1, 1)


def test_a_policy_may_be_an_array():
    task = rl.worlds.alternation().replace(reward=[1, 0, 0, 3])
    for make in (rl.figures.contraction, lambda task, policy: rl.figures.error_bound(task, policy, [1, 2])):
        assert make(task, np.array([0, 3])).frame() == make(task, {0: "a", 1: "d"}).frame()


@pytest.mark.parametrize("make", [rl.figures.routes, rl.figures.soft_termination, rl.figures.discount_map])
def test_a_state_with_no_value_is_left_out(make):
    rows = [("start", "leave", "start", 1), ("start", "fall", "trap", 1), ("trap", "stay", "trap", 1)]
    task = rl.Task(rl.Dynamics(rows, {"start": 1}), reward=[1, 0, -1], discount=[0, 1, 1])
    picture = make(task).frame().figure
    assert picture["data"][0]["x"] == ["start"]
    low, high = picture["layout"]["yaxis"]["range"]
    assert low < 0 < picture["data"][0]["y"][0] < high
