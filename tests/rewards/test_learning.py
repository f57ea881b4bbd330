"""Simulated raters, and what is learned from them."""

import math
from itertools import combinations

import gymnasium
import numpy as np
import pytest
from scipy.special import expit

import rewardlab as rl
from tests.benchmarks.models import model


def random_task(seed, deterministic=False):
    """Four states, with unavailable actions, repeated rows, and discounts that vary and may be 0."""
    rng = np.random.default_rng(seed)
    rows = []
    for state in range(4):
        for action in range(rng.integers(1, 4) if state else 3):
            chances = rng.dirichlet(np.ones(1 if deterministic else rng.integers(1, 4)))
            rows += [(state, action, int(rng.integers(4)), p) for p in chances]
    world = rl.Dynamics(rows, start={0: 0.5, 1: 0.5})
    return rl.Task(world, reward=rng.normal(size=len(rows)), discount=rng.choice([0, 0.5, 0.9, 0.95], len(rows)))


def exact_answers(task, model="partial return", length=1, count=1000):
    return rl.simulated_rater(task, model).shares(combinations(rl.all_segments(task, length), 2), count)


def one_state(rewards, discounts):
    world = rl.Dynamics([("s", action, "s", 1) for action in rewards], start={"s": 1})
    return rl.Task(world, reward=list(rewards.values()), discount=discounts)


@pytest.mark.parametrize(("model", "gap", "threshold"), [("partial return", 1, 1 / 9), ("regret", -8, -8 / 9)])
def test_finish_or_stay(model, gap, threshold):
    task = rl.worlds.last_fare()
    assert rl.simulated_rater(task, model).probability(*rl.all_segments(task, 1)) == pytest.approx(expit(gap))
    learned = rl.learn_reward(task, exact_answers(task, model), penalty=None)
    assert learned.task.reward == pytest.approx([gap / 2, -gap / 2])
    assert any("Adding a constant" in note for note in learned.notes)
    for c, action in [(threshold - 1e-4, "end the shift"), (threshold + 1e-4, "take a fare")]:
        shifted = task.replace(reward=learned.task.reward - learned.task.reward[1] + c)
        assert rl.solve(shifted).policy["rank"] == action


@pytest.mark.parametrize(
    ("model", "as_advantage", "value"),
    [("partial return", False, 2), ("partial return", True, 2), ("regret", False, 10), ("regret", True, 10)],
)
def test_finish_or_stay_with_a_ridge(model, as_advantage, value):
    task = rl.worlds.last_fare()
    learned = rl.learn_reward(task, exact_answers(task, model), as_advantage=as_advantage)
    assert (learned.value, learned.optimal_value, learned.regret) == pytest.approx((value, 10, 10 - value))
    assert learned.fitted.penalty == 1
    assert "penalised" in repr(learned)


def test_a_centred_advantage_pays_for_dawdling_until_it_is_shifted():
    task = one_state({"finish": 0, "dawdle": -1, "crash": -10}, [0, 0.9, 0])
    answers = exact_answers(task, "regret")
    centred = rl.learn_reward(task, answers, penalty=None)
    assert centred.task.reward == pytest.approx([11 / 3, 8 / 3, -19 / 3])
    assert (centred.policy["s"], centred.regret) == ("dawdle", pytest.approx(10))
    shifted = rl.learn_reward(task, answers, penalty=None, as_advantage=True)
    assert shifted.task.reward == pytest.approx([0, -1, -10])
    assert (shifted.policy["s"], shifted.regret) == ("finish", 0)


def test_a_wrong_discount_fits_perfectly_and_invents_a_cost():
    task = one_state({"w": 0, "x": 1}, [0.5, 0])
    x = rl.Segment(task, [1])
    answers = [(x, rl.sure(), 1, 100 * expit(1)), (x, rl.sure(), -1, 100 * expit(-1))]
    answers += rl.simulated_rater(task).shares([(rl.Segment(task, [0, 1]), x)], 100)
    wrong = rl.learn_reward(task, answers, discount=1, penalty=None)
    right = rl.learn_reward(task, answers, penalty=None)
    assert wrong.task.reward == pytest.approx([-0.5, 1])
    assert wrong.task.discount.tolist() == [1, 0]
    assert wrong.fitted.log_likelihood == pytest.approx(right.fitted.log_likelihood)
    assert rl.Segment(wrong.task, [0, 0, 0, 1]).partial_return == pytest.approx(-1 / 2)
    assert rl.Segment(right.task, [0, 0, 0, 1]).partial_return == pytest.approx(1 / 8, abs=1e-6)


@pytest.mark.parametrize("seed", range(10))
def test_the_regret_score_telescopes_when_moves_are_certain(seed):
    task = random_task(seed, deterministic=True)
    value = dict(zip(task.states, rl.solve(task).values, strict=True))
    rater = rl.simulated_rater(task, "regret")
    for segment in rl.all_segments(task, 1 + seed % 3):
        end = task.discount[list(segment.rows)].prod() * value[segment.states[-1]]
        assert rater.score(segment) == pytest.approx(segment.partial_return + end - value[segment.states[0]], abs=1e-9)


@pytest.mark.parametrize("seed", range(10))
def test_the_advantage_as_a_reward_keeps_the_optimal_policies_under_any_discount(seed):
    task = random_task(seed)
    advantage = rl.simulated_rater(task, "regret").step_scores
    other = task.replace(reward=advantage, discount=np.random.default_rng(seed).uniform(0, 0.99, len(advantage)))
    assert rl.evaluate(task, rl.solve(other).policy).values == pytest.approx(rl.solve(task).values)


@pytest.mark.parametrize("seed", range(5))
def test_a_fit_to_regret_answers_learns_the_advantage(seed):
    task = random_task(seed)
    optimal = rl.solve(task)
    advantage = rl.action_values(task, optimal.values) - optimal.values[:, None]
    learned = rl.learn_reward(task, exact_answers(task, "regret"), reward="action", penalty=None, as_advantage=True)
    rows = [segment.rows[0] for segment in rl.all_segments(task, 1)]
    expected = advantage[task.world.state, task.world.action]
    assert learned.task.reward[rows] == pytest.approx(expected[rows], abs=1e-4)
    assert learned.regret_range == (0, 0)


def test_answers_follow_the_temperature_and_the_lapse():
    task = rl.worlds.last_fare()
    pair = rl.all_segments(task, 1)
    rater = rl.simulated_rater(task, temperature="1/2", lapse=0.4, seed=3)
    expected = 0.2 + 0.6 * expit(2)
    assert rater.probability(*pair) == pytest.approx(expected)
    assert np.mean([answer == 1 for *_, answer in rater.answer([pair] * 3000)]) == pytest.approx(expected, abs=0.025)


def test_a_rater_without_noise_calls_a_rounded_tie_a_tie():
    task = one_state({"a": 0.1, "b": 0.2, "c": 0.3}, 1)
    rater = rl.simulated_rater(task, temperature=0)
    both = rl.Segment(task, [0, 1])
    assert [rater(both, rl.Segment(task, [row])) for row in range(3)] == [1, 1, 0]


@pytest.mark.parametrize("discount", ["constant", "transition"])
def test_a_fitted_discount_is_recovered_and_ends_stay(discount):
    task = rl.worlds.last_fare(discount=0.7)
    learned = rl.learn_reward(task, exact_answers(task, length=3), discount=discount, penalty=None)
    assert learned.task.discount == pytest.approx([0, 0.7], abs=1e-4)
    assert learned.task.reward == pytest.approx([2, 1], abs=1e-3)


@pytest.mark.parametrize(
    "reward",
    ["state", "action", "transition", {"row": lambda s, a, s2: s[0], "one": 1}, lambda s, a, s2: {"km": 1000 * s[0]}],
)
def test_each_form_recovers_a_reward_that_has_it(reward):
    task = rl.worlds.tiles([[0, 0], [1, 1], [2, 2]])
    learned = rl.learn_reward(task, exact_answers(task), reward=reward, penalty=None)
    assert np.ptp(learned.task.reward - task.reward) < 1e-5


def test_a_reward_for_the_state_entered_finds_the_goal_of_the_lake():
    task = rl.from_gymnasium(gymnasium.make("FrozenLake-v1"), 0.95)
    answers = rl.simulated_rater(task, temperature=0.2).shares(rl.sample_pairs(task, 400, 3), 100)
    learned = rl.learn_reward(task, answers, reward="next state", penalty=None)
    before_the_goal = task.world.state != task.world.index(15)
    assert learned.task.reward[before_the_goal] == pytest.approx(5 * task.reward[before_the_goal], abs=1e-4)
    assert learned.regret == 0


def test_rows_that_differ_only_in_the_next_start_share_a_reward():
    rows = [(s, "quit", start, 0.5) for s in "ab" for start in "ab"] + [(s, "wait", s, 1) for s in "ab"]
    world = rl.Dynamics(rows, start={"a": 0.5, "b": 0.5}, endings=dict.fromkeys(range(4), "out"), episodic=True)
    task = rl.Task(world, reward=[1, 1, 2, 2, 0, 0], discount=0.5)
    reward = rl.learn_reward(task, [(rl.Segment(task, [0]), rl.Segment(task, [4]), 1)]).task.reward
    assert reward[0] == reward[1] > reward[2] == 0


@pytest.mark.parametrize("seed", range(8))
def test_the_range_of_regret_is_that_of_all_the_tied_policies(seed):
    task = random_task(seed)
    [(a, b)] = rl.sample_pairs(task, 1, 1, seed=seed)
    learned = rl.learn_reward(task, [(a, b, 0)])  # one tie teaches nothing, so every policy is optimal
    values = [rl.evaluate(task, policy).start_value for policy in rl.deterministic_policies(task.world)]
    assert learned.regret_range == pytest.approx((0, max(values) - min(values)))
    assert "ties some actions" in repr(learned)


def test_unseen_actions_tie_only_with_each_other():
    task = one_state({"a": 1, "b": 2, "c": 3, "d": 5, "e": 9}, 0)
    first, second, *_, last = rl.all_segments(task, 1)
    learned = rl.learn_reward(task, [(first, rl.sure(), -1), (last, rl.sure(), -1), (second, rl.sure(), -1)])
    assert learned.unseen == ["s, c → s", "s, d → s"]
    assert learned.regret_range == (4, 6)


def test_a_learned_loop_is_a_result_and_so_is_a_true_one():
    task = one_state({"finish": 0, "dawdle": -1, "crash": -10}, [0, 1, 0])
    looping = rl.learn_reward(task, exact_answers(task))
    assert looping.policy is None
    assert math.isnan(looping.regret)
    assert "no optimal policy" in repr(looping)

    finish, dawdle, crash = rl.all_segments(task, 1)
    resting = rl.learn_reward(task, [(dawdle, finish, 1), (dawdle, crash, 1)], as_advantage=True)
    assert resting.regret == math.inf
    assert "regret is infinite" in repr(resting)


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (lambda task, answers: rl.learn_reward(task, "a > b"), "not a transition of this task"),
        (lambda task, answers: rl.learn_reward(task, []), "no comparison|no answer"),
        (lambda task, answers: rl.learn_reward(task, answers, discount="hyperbolic"), "number from 0 to 1"),
        (lambda task, answers: rl.learn_reward(task, answers, reward="cell"), "form of the reward"),
        (lambda task, answers: rl.learn_reward(task, answers, reward=lambda s, a, s2: 1), "name: number"),
        (lambda task, answers: rl.learn_reward(task.replace(discount=0), answers), "ends an episode"),
        (lambda task, answers: rl.simulated_rater(task, "return"), "no model"),
        (lambda task, answers: rl.simulated_rater(task, temperature=-1), "temperature"),
        (lambda task, answers: rl.simulated_rater(task, lapse=2), "lapse"),
        (lambda task, answers: rl.simulated_rater(rl.worlds.tiles())(*answers[0][:2]), "other transitions"),
    ],
)
def test_bad_input_is_named(call, words):
    task = rl.worlds.last_fare()
    with pytest.raises((ValueError, TypeError), match=words):
        call(task, exact_answers(task, length=2))


@pytest.mark.parametrize("discount", [None, 0.99])
def test_a_policy_that_almost_never_ends_is_named_as_the_cause(discount):
    task = model(30, "chain", 1)
    answers = rl.simulated_rater(task).answer(rl.sample_pairs(task, pairs=60, length=3)[30:])
    with pytest.raises(rl.ConvergenceError, match="puts off the end of an episode"):
        rl.learn_reward(task, answers, reward="state", discount=discount)
