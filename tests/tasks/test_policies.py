"""Every function reads a policy in the same ways."""

import pickle

import numpy as np
import pandas as pd
import pytest

import rewardlab as rl

# The actions are numbers in an unusual order, and the last state lacks one.
ROWS = [("a", 1, "a", 1), ("a", 0, "b", 0.5), ("a", 0, "c", 0.5), ("b", 1, "a", 1), ("b", 0, "c", 1), ("c", 0, "a", 1)]
WORLD = rl.Dynamics(ROWS, {"a": 1})
TASK = rl.Task(WORLD, reward=[1, 0, 2, 3, -1, 5], discount=[0.5, 0.9, 0.9, 0.8, 0.7, 0])
SEVERAL = TASK.replace(objectives={"pay": TASK.reward, "steps": 1})
FEATURES = [[1, 0], [1, 1], [0, 2]]

GO, STAY = {"a": 0, "b": 1}, {"a": 1, "b": 0}
COIN = {"a": {1: 0.25, 0: 0.75}, "b": {1: 0.5, 0: 0.5}}
FORMS = [
    (GO, [1, 0, 1]),
    (GO, (1, 0, 1)),
    (GO, np.array([1.0, 0.0, 1.0])),
    (GO, [[0, 1], [1, 0], [0, 1]]),
    (GO, pd.Series({"c": 0, "b": 1, "a": 0})),
    (COIN, np.array([[0.25, 0.75], [0.5, 0.5], [0, 1]], dtype=np.float32)),
    (COIN, [["1/4", "75%"], ["1/2", "1/2"], [0, 1]]),
    (COIN, {"a": {1: "1/4", 0: "3/4"}, "b": {1: "1/2", 0: "0.5"}}),
    (COIN, pd.DataFrame({0: {"b": 0.5, "a": 0.75}, 1: {"b": 0.5, "a": 0.25}})),
]


def option(policy):
    return rl.Option(policy, lambda state: state == "c", ["a"])


LINEAR = {
    "evaluate": lambda policy: rl.evaluate(TASK, policy).values,
    "occupancy": lambda policy: rl.occupancy(TASK, policy),
    "objective_values": lambda policy: rl.objective_values(SEVERAL, policy),
    "stationary_distribution": lambda policy: rl.stationary_distribution(WORLD, policy),
    "average_reward": lambda policy: rl.average_reward(TASK, policy).bias,
    "n_step_values": lambda policy: rl.n_step_values(TASK, policy, 4),
    "histories": lambda policy: float(rl.utility_of(TASK)(rl.histories(TASK, policy, 3))),
    "mean_variance": lambda policy: float(rl.mean_variance(TASK, policy, 3, kappa=0)),
    "scalarise": lambda policy: float(rl.scalarise(SEVERAL, policy, min, 3).per_history),
    "as_observations": lambda policy: rl.evaluate(*rl.as_observations(TASK, policy)).start_value,
}
STATIONARY = {
    "Chain": lambda policy: rl.Chain(WORLD, policy).flow,
    "lambda_operator": lambda policy: rl.lambda_operator(TASK, policy, "1/3").matrix(),
    "emphasis": lambda policy: rl.emphasis(TASK, policy),
    "contraction": lambda policy: rl.contraction(TASK, COIN, behaviour=policy),
    "error_bound": lambda policy: rl.error_bound(TASK, policy, FEATURES).actual,
    "option_model": lambda policy: rl.option_model(TASK, option(policy)).reward,
    "td": lambda policy: rl.td(TASK, policy, FEATURES, steps=30).values,
    "lstd": lambda policy: rl.lstd(TASK, GO, FEATURES, behaviour=policy, steps=30).values,
}


@pytest.mark.parametrize("name", LINEAR | STATIONARY)
def test_every_form_gives_the_same_result(name):
    function = (LINEAR | STATIONARY)[name]
    for mapping, form in FORMS:
        assert function(form) == pytest.approx(function(mapping))


@pytest.mark.parametrize("name", LINEAR)
def test_a_mixture_gives_the_mean_of_its_parts(name):
    function = LINEAR[name]
    mixture = [("1/3", [1, 0, 1]), (2 / 3, [(0.5, STAY), (0.5, COIN)])]
    assert function(mixture) == pytest.approx((function(GO) + function(STAY) + function(COIN)) / 3)


@pytest.mark.parametrize("name", STATIONARY)
def test_a_mixture_is_refused_where_it_has_no_meaning(name):
    with pytest.raises(TypeError, match="a mixture of policies is not one"):
        STATIONARY[name]([(0.5, GO), (0.5, STAY)])


def test_a_mixture_of_swings_that_cancel_ties_with_standing_still():
    task = rl.worlds.streams({"up": ([1], [-2, 2]), "down": ([-1], [2, -2]), "still": ([], [0])}, discount=1)
    up, down, still = ({"start": name} for name in ("up", "down", "still"))
    assert rl.eventual_dominance(task, [(0.5, up), (0.5, down)], still) == "equal"
    assert rl.eventual_dominance(task, [(0.6, up), (0.4, down)], still) == "incomparable"


def test_the_argmax_of_action_values_is_a_policy():
    found = rl.solve(TASK)
    assert rl.evaluate(TASK, rl.action_values(TASK, found.values).argmax(axis=1)).values == pytest.approx(found.values)


def test_single_precision_probabilities_need_only_sum_to_one_in_their_own_precision():
    task = rl.worlds.one_choice({name: [pay] for name, pay in zip("abc", (3, 6, 9), strict=True)})
    thirds = np.full((1, 3), 1 / 3, dtype=np.float32)
    assert rl.evaluate(task, thirds).start_value == pytest.approx(6, rel=1e-12)
    assert rl.evaluate(task, ["b"]).start_value == 6


@pytest.mark.parametrize(
    ("policy", "message"),
    [
        ([0, 0], r"shape \(3,\).*shape \(3, 2\).*has shape \(2,\)"),
        (np.full((2, 3), 0.5), r"has shape \(2, 3\)"),
        ([0, 2, 1], "has 2 for state 'b'"),
        ([0, 0.5, 1], "has 0.5 for state 'b'"),
        ([0, 0, 0], r"takes 1 in state 'c', where the actions are \(0,\)"),
        (np.full((3, 2), 0.5), "takes 1 in state 'c'"),
        ([[0.5, 0.4], [1, 0], [0, 1]], "state 'a' sum to 0.9"),
        ([[np.nan, 1], [1, 0], [0, 1]], "probability nan"),
        ([(0.5, GO), (0.4, STAY)], "sum to 1"),
        (lambda history, state: 0, "may have memory"),
        (rl.solve(TASK), r"Pass its \.policy"),
    ],
)
def test_a_policy_of_the_wrong_form_is_named(policy, message):
    with pytest.raises((ValueError, TypeError), match=message):
        rl.evaluate(TASK, policy)


def test_text_works_as_a_number():
    assert rl.solve(TASK, tolerance="1/1000").start_value == rl.solve(TASK).start_value
    floor = rl.solve_constrained(SEVERAL, "pay", {"steps": "7/3"})
    assert floor.values == rl.solve_constrained(SEVERAL, "pay", {"steps": 7 / 3}).values
    point = rl.td_fixed_point(TASK, COIN, [["1/2"], [1], ["3/2"]], weighting=["1/3", 1, 1])
    assert point.path("1/2", "1/10", 1)[1] == pytest.approx(0.5 + 0.1 * (point.b - 0.5 * point.A[0]))


def test_results_can_be_pickled():
    def copied(result):
        return pickle.loads(pickle.dumps(result))

    assert copied(rl.solve(TASK)).policy == dict(rl.solve(TASK).policy)
    assert copied(rl.solve_constrained(SEVERAL, "pay", {})) == rl.solve_constrained(SEVERAL, "pay", {})
    operator = rl.lambda_operator(TASK, COIN, 0.5)
    before = operator([1, 2, 3]).tolist()
    assert copied(operator)([1, 2, 3]).tolist() == before
