"""Worlds and tasks from a function that lists outcomes."""

import itertools
from functools import cache
from pathlib import Path

import gymnasium
import nbformat
import numpy as np
import pytest

import rewardlab as rl


def bet(capital, stake):
    return [(0.4, capital + stake, int(capital + stake == 4)), ("3/5", capital - stake, 0)]


def stakes(capital):
    return range(1, min(capital, 4 - capital) + 1)


@pytest.mark.parametrize(
    ("step", "actions"),
    [
        (bet, stakes),
        (lambda capital: {stake: bet(capital, stake) for stake in stakes(capital)}, None),
        (lambda capital, stake: iter(bet(capital, stake)) if stake in stakes(capital) else [], iter([1, 2])),
        (lambda capital, stake: [(*outcome, outcome[1] in (0, 4)) for outcome in bet(capital, stake)], stakes),
    ],
)
def test_bold_play_is_optimal_in_each_form(step, actions):
    task = rl.Task.from_step(step, 1, discount=1, actions=actions)
    assert task.states == (1, 2, 3)
    assert rl.solve(task).values == pytest.approx([0.4 * 0.4, 0.4, 0.4 + 0.6 * 0.4])


def test_a_reward_function_sees_the_ending_and_episodes_restart():
    def step(capital):
        return {stake: {capital + stake: 0.4, capital - stake: 0.6} for stake in stakes(capital)}

    world = rl.Dynamics.from_step(step, {1: "1/4", 2: "3/4", 9: 0})
    task = rl.Task(world, reward=lambda s, a, s2: s2 == 4, discount=np.where(world.is_ending, 0, 1))
    assert rl.solve(task).start_value == pytest.approx(0.16 / 4 + 0.4 * 3 / 4)
    restarts = np.bincount(world.next_state, world.probability * world.is_ending, minlength=3)
    assert restarts / restarts.sum() == pytest.approx([1 / 4, 3 / 4, 0])


def test_objectives_discounts_and_single_precision():
    def step(state):
        third = np.float32(1 / 3)
        return {"go": [(third, state, {"x": k, "y": "1/2"}, k == 2) for k in range(3)] + [(0, "never", {})]}

    task = rl.Task.from_step(step, {"a": 0.3, "b": 0.7}, discount=lambda s, a, s2: "3/4")
    assert task.states == ("a", "b")
    assert rl.objective_values(task, {}) == pytest.approx([2, 1])


def test_a_gymnasium_table_is_a_step_function():
    env = gymnasium.make("FrozenLake-v1")
    task = rl.Task.from_step(env.unwrapped.P.get, 0, discount=1)
    assert rl.solve(task).start_value == pytest.approx(14 / 17)


def test_the_limit_is_exact_and_stops_the_search_at_once():
    calls = []

    def step(n):
        calls.append(n)
        return {"on": {(n + 1) % 50: 1}}

    assert len(rl.Dynamics.from_step(step, 0, limit=50).states) == len(calls) == 50
    calls.clear()
    with pytest.raises(ValueError, match="limit of 10 states"):
        rl.Dynamics.from_step(step, 0, limit=10)
    assert len(calls) == 10


@pytest.mark.parametrize(
    ("outcomes", "message"),
    [
        (None, "the outcomes None"),
        (1, "the outcomes 1"),
        ((1, -1.0, False), "do not draw one sample"),
        ([("left", 0.5), ("right", 0.5)], "the probability 'left'"),
        ([(0, 0.3), (1, 0.7)], "next state seems to come before"),
        ([(3, 1.0)], "the probability 3, outside"),
        ({1: 0.5, 2: 0.4}, "sum to 0.9"),
        ({0: 0}, "sum to 0,"),
        ({0: float("nan")}, "the probability nan"),
        ([(1, [0, 1])], "not hashable"),
        ([(1, 0, True)], "reward comes before done"),
        ([(1, 0, 0, "no")], "done is 'no'"),
        (itertools.repeat((0, 0)), "more than the limit of 100 outcomes"),
    ],
)
def test_slips_in_outcomes_are_named(outcomes, message):
    with pytest.raises((TypeError, ValueError), match=f"Action 'go' in state 0 .*{message}"):
        rl.Dynamics.from_step(lambda state: {"go": outcomes}, 0, limit=10)


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: rl.Dynamics.from_step(bet, 1), r"pass actions=\[...\]"),
        (lambda: rl.Dynamics.from_step(lambda state: {}, 1, actions=[0]), "leave actions out"),
        (lambda: rl.Dynamics.from_step(bet, 1, actions=2), r"range\(4\)"),
        (lambda: rl.Dynamics.from_step(bet, 1, actions=lambda state: None), r"actions\(1\) must give a list"),
        (lambda: rl.Dynamics.from_step(lambda state: None, 1), r"step\(1\) returned None"),
        (lambda: rl.Dynamics.from_step(bet, 0, actions=stakes), "start 0 is not a state in which an action"),
        (lambda: rl.Dynamics.from_step(bet, [1, 2], actions=stakes), r"start is \[1, 2\]"),
        (lambda: rl.Dynamics.from_step(lambda n: {0: {n - 1: n / n}}, 2), "called this function with 0"),
        (lambda: rl.Task.from_step(lambda n: {0: {n: 1}}, 2, 0.9), "no reward for the step from 2"),
        (lambda: rl.Task.from_step(lambda n: {0: [(1, n, {"x": 1})], 1: [(1, n, 3)]}, 2, 0.9), "must name each of"),
        (
            lambda: rl.Dynamics.from_step(lambda n: {0: [(1, n, 0, True)]}, dict.fromkeys(range(2500), 1 / 2500)),
            "Start in one state",
        ),
    ],
)
def test_other_slips_are_named(make, message):
    with pytest.raises((TypeError, ValueError, ZeroDivisionError), match=message):
        make()


@pytest.fixture(scope="module")
def blackjack():
    """The solution of the game as the manual's page writes it."""
    page = nbformat.read(Path(__file__).parents[2] / "book/reference/models.ipynb", 4)
    names = {"rl": rl}
    for cell in page.cells:
        if "blackjack" in cell.metadata.get("tags", []):
            exec(cell.source, names)
    return rl.solve(names["blackjack"])


def test_blackjack_agrees_with_a_recursion_on_hands(blackjack):
    deck = [1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 10, 10, 10]

    def total(hand):
        return sum(hand) + 10 if 1 in hand and sum(hand) <= 11 else sum(hand)

    def draw(hand):
        return [tuple(sorted((*hand, card))) for card in deck]

    @cache
    def stick(mine, dealer):
        if total(dealer) < 17:
            return sum(stick(mine, hand) for hand in draw(dealer)) / 13
        return 1 if total(dealer) > 21 else np.sign(mine - total(dealer))

    @cache
    def best(hand, showing):
        if total(hand) > 21:
            return -1
        if hand == (1, 10):
            return sum(dealer != (1, 10) for dealer in draw((showing,))) / 13
        return max(stick(total(hand), (showing,)), sum(best(more, showing) for more in draw(hand)) / 13)

    expected = np.mean([best(hand, showing) for card in deck for hand in draw((card,)) for showing in deck])
    assert blackjack.start_value == pytest.approx(expected, abs=1e-12)


def test_blackjack_earns_its_value_in_gymnasium(blackjack):
    env = gymnasium.make("Blackjack-v1").unwrapped
    env.reset(seed=0)
    returns = []
    for _ in range(12_000):
        observation, _ = env.reset()
        done = False
        while not done:
            observation, reward, done, _, _ = env.step(["stick", "hit"].index(blackjack.policy[observation]))
        returns.append(reward)
    assert np.mean(returns) == pytest.approx(blackjack.start_value, abs=3 * np.std(returns) / np.sqrt(len(returns)))


def countdown(steps_taken):
    return {"go": [(1, steps_taken + 1, -1)]} if steps_taken < 3 else {}


@pytest.mark.parametrize("discount", [0.9, "9/10", np.float64(0.9), np.array(0.9), lambda s, a, s2: 0.9])
def test_an_episode_still_ends_under_one_discount(discount):
    task = rl.Task.from_step(countdown, 0, discount=1)
    counter = rl.RewardMachine(0, lambda memory, s, a, s2: (0, -1))
    tasks = [
        rl.Task(rl.Dynamics.from_step(countdown, 0), reward=-1, discount=discount),
        task.replace(discount=discount),
        counter.product(task).replace(discount=discount),
        rl.from_frame(rl.to_frame(task)).replace(discount=discount),
        rl.Task(rl.Dynamics(rl.to_frame(task), {0: 1}), reward=-1, discount=discount),
    ]
    assert [rl.solve(each).start_value for each in tasks] == pytest.approx([-(1 + 0.9 + 0.81)] * len(tasks))


def test_an_array_of_discounts_can_join_the_episodes():
    task = rl.Task.from_step(countdown, 0, discount=1).replace(discount=[0.9] * 3)
    assert rl.solve(task).start_value == pytest.approx(-10)


def test_asking_for_an_ending_says_what_it_is():
    with pytest.raises(ValueError, match="State 3 only ends an episode"):
        rl.Dynamics.from_step(countdown, 0).index(3)
