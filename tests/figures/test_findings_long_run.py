"""The figures of chapters 8, 11 and 12, against closed forms and brute force."""

from decimal import Decimal
from fractions import Fraction

import numpy as np
import pytest

import rewardlab as rl
from rewardlab.figures.discounting.contraction import Contractions
from rewardlab.figures.discounting.error_bound import fixed_point_fit
from rewardlab.figures.discounting.lead_limit import find_limit
from rewardlab.figures.discounting.race import SHIFTS, find_lead
from rewardlab.figures.discounting.sampled_paths import find_learner, find_sampled_paths
from rewardlab.figures.discounting.varying_traces import find_contraction
from rewardlab.figures.discounting.weight_paths import find_expected_path, find_weightings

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
    assert explorer.frame().sentence.endswith("tends to 2.00. In the long run, “wage” is better.")


def test_a_race_takes_policies_as_arrays():
    task = rl.worlds.one_choice({"low": [1], "high": [5]}, discount=0.9)
    policies = {"coin": np.array([[0.75, 0.25]]), "low": np.array([0])}
    sentence = rl.figures.race(task, policies, steps=2, gamma=0.5).frame().sentence
    assert "“coin” is ahead by 1.50 after 2 steps. The lead of “coin” tends to 2.00." in sentence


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
    assert found.worst**2 @ d == pytest.approx([1, found.factor**2])
    assert found.worst[1] == pytest.approx(update @ found.worst[0])


@pytest.mark.parametrize("chance", [0.1, 0.3, 0.5])
def test_a_factor_of_exactly_one_does_not_leave_the_ring(chance):
    rows = [(s, "go", s2, p) for s in (1, 2) for s2, p in [(1, chance), (2, 1 - chance)]]
    task = rl.Task(rl.Dynamics(rows, {1: 1}), reward=0, discount=1)
    explorer = rl.figures.varying_traces(rl.Prediction(task, {}, [1, 2]))
    for tenths in range(10):
        sentence = explorer.frame(first=tenths / 10, second=tenths / 10).sentence
        assert "factor is 1.000, so no error leaves the ring, but the worst keeps its size" in sentence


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
    assert explorer.frame().sentence.endswith(f"is w₁ = {0.5 * 1.1**30:.2f}.")


def test_bairds_star_starts_where_the_reader_says():
    assert rl.figures.weight_paths(start=[0] * 8, steps=5).frame().sentence.endswith("are w₁…w₈ = 0.")


@pytest.mark.parametrize(("emphatic", "a"), [(False, -0.2), (True, 3.4)])
@pytest.mark.parametrize("step_size", [0.002, 0.05])
def test_the_expected_path_has_the_published_rate(emphatic, a, step_size):
    found = find_sampled_paths(find_learner(rl.worlds.theta_to_two_theta(), emphatic), step_size, steps=40, runs=3)
    assert found.expected == pytest.approx((1 - step_size * a) ** np.arange(41))
    assert len(set(found.sampled[:, -1])) == 3


@pytest.mark.parametrize("emphatic", [False, True])
def test_with_no_randomness_each_run_follows_the_update_rule(emphatic):
    task = rl.Task(rl.Dynamics([(0, "stay", 0, 1)], {0: 1}), reward=2, discount=0.5)
    weights = [1]
    for step in range(10):
        follow_on = 2 - 0.5**step if emphatic else 1
        weights.append(weights[-1] + 0.1 * follow_on * (2 + 0.5 * weights[-1] - weights[-1]))

    found = find_sampled_paths(find_learner(rl.Prediction(task, {}, [1]), emphatic), 0.1, steps=10, runs=2)
    assert found.recorded_steps.tolist() == list(range(11))
    assert found.sampled == pytest.approx(np.array([weights, weights]))


@pytest.mark.parametrize("gamma", [0.5, 0.9, 1])
def test_contraction_on_a_ring_that_ends(gamma):
    """From state 0 the λ-return bootstraps from state 1 with γ(1 − λ), and from state 2 with γ²λ(1 − λ)."""
    ring = rl.Dynamics([(state, "go", (state + 1) % 3, 1) for state in range(3)], {0: 1})
    by_trace = Contractions(rl.Task(ring, reward=0, discount=[0.7, 0.7, 0]), {}, np.full(3, 1 / 3)).by_trace(gamma)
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

    found = fixed_point_fit(rl.Prediction(task, {}, x), trace, np.full(2, 0.5))
    assert found.estimates / unit == pytest.approx(estimates)
    assert (found.factor, found.best_error / unit) == pytest.approx((factor, best))
    assert found.actual == pytest.approx(np.sqrt(np.mean((estimates - values) ** 2)) / best)
    assert (found.sharper_bound, found.looser_bound) == pytest.approx(((1 - factor**2) ** -0.5, 1 / (1 - factor)))
    assert fixed_point_fit(rl.Prediction(task, {}, np.eye(2)), trace, np.full(2, 0.5))[3:] == (1, 1, 1, True)


def test_a_policy_may_be_an_array():
    task = rl.worlds.alternation().replace(reward=[1, 0, 0, 3])
    for make in (rl.figures.contraction, lambda task, policy: rl.figures.error_bound(task, policy, [1, 2])):
        assert make(task, np.array([0, 3])).frame() == make(task, {0: "a", 1: "d"}).frame()


@pytest.mark.parametrize(
    ("first", "second", "gamma", "kind", "value"),
    [
        (([1], [-2, 2]), ([], [0]), 0.9, "finite", 0.1 / 1.9),
        (([1], [-2, 2]), ([], [0]), 1, "none", 0),
        (([2], [0]), ([], [1]), 0.5, "finite", 0),
        (([2], [0]), ([], [1]), 1, "infinite", -1),
        (([], [1, 0]), ([], [0, 1]), 1, "none", 0),
        (([], [1, 0]), ([], [1, 0, 0]), 1, "infinite", 1 / 6),
        (([], [2, 0]), ([], [3, 0, 0]), 1, "none", 0),
        (([5, 0], [1, 0]), ([], [1, 0, 1, 0]), 1, "finite", 4),  # the swings cancel
        (([0.1, 0.2], [0.3]), ([0.3, 0], [0.3]), 1, "finite", 0),
    ],
)
@pytest.mark.parametrize("unit", [1e-12, 1])
def test_the_limit_of_the_lead(first, second, gamma, kind, value, unit):
    task = rl.worlds.streams({"a": first, "b": second}, gamma)
    limit = find_limit(task.replace(reward=unit * task.reward), {"start": "a"}, {"start": "b"})
    assert (limit.kind, limit.value / unit) == (kind, pytest.approx(value, rel=1e-9, abs=0))


def test_the_limit_of_a_mixture_with_a_discount_on_the_way_to_an_endless_loop():
    rows = [("start", "a", "x", 1), ("start", "b", "y", 1), ("x", "go", "x", 0.5), ("x", "go", "y", 0.5)]
    world = rl.Dynamics([*rows, ("y", "go", "y", 1)], {"start": 1})
    task = rl.Task(world, reward=[0, 1, 7, 2, 1], discount=[0.5, 0.5, 1, 1, 1])
    mixture, plain = [(0.25, {"start": "a"}), (0.75, {"start": "b"})], {"start": "b"}
    far_ahead = rl.n_step_values(task, mixture, 100)[-1] - rl.n_step_values(task, plain, 100)[-1]
    assert find_limit(task, mixture, plain) == ("finite", pytest.approx(far_ahead))


def traces_named(frame, start):
    return [trace for trace in frame.figure["data"] if trace["name"].startswith(start)]


def test_the_race_marks_a_limit_that_its_last_step_contradicts():
    explorer = rl.figures.race()
    frame = explorer.frame(gamma=0.9)
    assert traces_named(frame, "lead")[0]["y"][-1] < 0
    assert traces_named(frame, "limit")[0]["y"] == [pytest.approx(0.1 / 1.9)]
    assert "“stay home” is ahead by 0.08 after 20 steps. The lead of “borrow” tends to 0.05." in frame.sentence
    assert "has no limit" in explorer.frame(gamma=1).sentence
    assert "tends to 0, but from positive values" in explorer.frame(pair="one tip, or a wage", gamma=0.5).sentence
    assert "incomparable" in explorer.frame(pair="swing, or nothing", gamma=0.5).sentence


def assert_on_its_axes(frame):
    figure = frame.figure
    for trace in figure["data"]:
        for letter in "xy":
            limits = figure["layout"][trace[f"{letter}axis"].replace(letter, f"{letter}axis")].get("range")
            numbers = [value for value in trace[letter] if isinstance(value, float)]
            if limits and numbers:
                slack = 1e-6 * (limits[1] - limits[0])
                assert limits[0] - slack <= min(numbers) <= max(numbers) <= limits[1] + slack


@pytest.mark.parametrize(
    ("name", "settings"),
    [
        ("race", [{"pair": "one tip, or a wage", "gamma": 0.95}]),
        ("varying_traces", [{"first": 1, "second": 0}, {"first": 0, "second": 1, "weighting": "emphasis"}]),
        ("weight_paths", [{"shift": 0}, {"shift": 0.01}]),
        ("sampled_paths", [{"step_size": 0.2}, {"step_size": 0.2, "emphatic": True}]),
    ],
)
def test_no_mark_runs_off_its_axes(name, settings):
    explorer = getattr(rl.figures, name)()
    for values in settings:
        assert_on_its_axes(explorer.frame(**values))


def test_a_state_with_no_weight_gives_a_strip_and_an_infinite_factor():
    problem = off_policy_pair()[0]._replace(behaviour={1: "to 1", 2: "to 1"})
    found = find_contraction(problem, (0, 0), "stationary")
    assert found.factor == np.inf
    assert abs(found.errors[:, 0]).tolist() == [1] * 5
    frame = rl.figures.varying_traces(problem).frame()
    assert "infinite: the update bootstraps from state 2, which has no weight" in frame.sentence
    assert_on_its_axes(frame)


def test_a_return_with_no_end_is_said_to_have_no_update():
    problem = rl.worlds.two_states(1)
    assert "there is no update" in rl.figures.varying_traces(problem).frame(first=1, second=1).sentence


def test_a_factor_of_one_is_no_contraction_and_gives_no_bound():
    assert "not a contraction" in rl.figures.contraction().frame(gamma=1, trace=0).sentence
    ring = rl.Dynamics([(state, "go", (state + 1) % 3, 1) for state in range(3)], {0: 1})
    task = rl.Task(ring, reward=1, discount=[1, 1, 0])
    assert rl.figures.error_bound(task, {}, [1, 1, 1]).frame(trace=0).sentence.endswith("so there is no bound.")
    assert rl.figures.error_bound(task, {}, np.eye(3)).frame().sentence.endswith("has no error.")


def test_too_large_a_step_is_named_and_stops_before_it_overflows():
    """With the emphasis A = 3.4, so a step of 1 multiplies the weight by −2.4, which overflows after 810 updates."""
    sentence = rl.figures.weight_paths(rl.worlds.theta_to_two_theta(), step_size=1).frame(shift=1).sentence
    assert "this step size is too large. After 750 expected updates" in sentence
    assert sentence.endswith(f"{2.4**750 / 1e285:.1f} × 10²⁸⁵.")


def key_of(frame, panel):
    return [entry["label"] for entry in frame.figure["layout"]["meta"]["panels"][panel]["key"]]


def test_a_policy_with_no_bars_is_said_to_earn_nothing():
    assert key_of(rl.figures.race().frame(), 0) == ["borrow", "stay home (all 0, so no bars)"]


def test_equal_totals_are_called_a_tie():
    frame = rl.figures.race(steps=2, gamma=0.5).frame()  # 1 − 2/2 = 0
    assert "the two are tied after 2 steps" in frame.sentence
    assert "tied" in key_of(frame, 1)


@pytest.mark.parametrize("traces", [(0.9, 0), (0, 0.9)])
def test_the_learner_diverges_only_if_it_bootstraps_from_its_larger_feature(traces):
    """Both states get the same new estimate, and the nearest multiple of (1, 2) to (c, c) is 3c/5."""
    found = find_contraction(rl.worlds.two_states(), traces, "stationary")
    bootstraps = 0.495 * (1 - np.array(traces)) / (1 - 0.495 * 0.9)
    assert found.factor > 1
    assert found.growth == pytest.approx(0.6 * bootstraps @ [1, 2])
    assert (found.growth > 1) == (traces[1] == 0)


def test_the_star_says_that_it_leaves_out_a_move_that_stays():
    assert key_of(rl.figures.weight_paths(steps=1).frame(), 0)[-1].endswith("(staying is not drawn)")
