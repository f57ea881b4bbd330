"""Answers that no reward can give are refused, and what is reported fits every answer that was given."""

import random
import re
from fractions import Fraction
from itertools import product

import pytest

import rewardlab as rl

U = rl.MarkovUtility({"a": 1, "b": -0.1, "c": -0.7}, 0.9)
LABELS = {1: "A is better", 0: "Equally good", -1: "B is better"}


@pytest.mark.parametrize("rewards", [(1, -0.1, -0.7), (-1, -2, -3), (1, 2, 3), (0, 0, -1), (-1,)])
@pytest.mark.parametrize(
    "fault", [lambda x: int(x > 0), lambda x: int(x >= 0), lambda x: -int(x < 0), abs, lambda x: 1, lambda x: -1]
)
def test_a_function_that_is_not_a_preference(fault, rewards):
    u = rl.MarkovUtility(dict(enumerate(rewards)), 0.9)
    with pytest.raises(rl.ElicitationError):
        rl.elicit(lambda a, b: fault(u.compare(a, b)), u.transitions)


def test_one_wrong_answer_is_caught_or_does_little_harm():
    truth = rl.elicit(U.compare, U.transitions)
    caught = 0
    for wrong in range(truth.queries):
        numbers = iter(range(1_000))

        def compare(a, b, wrong=wrong, numbers=numbers):
            return -U.compare(a, b) if next(numbers) == wrong else U.compare(a, b)

        try:
            found = rl.elicit(compare, U.transitions)
        except rl.ElicitationError:
            caught += 1
        else:
            assert all(abs(found.reward[t] - truth.reward[t]) < 0.02 for t in U.transitions)
            assert all(abs(found.discount[t] - truth.discount[t]) < 0.02 for t in U.transitions)
    assert caught > truth.queries / 2


@pytest.mark.parametrize("tolerance", [0.5, 0.2, 1 / 16, 1 / 64, 1e-3])
def test_the_checks_fit_in_the_budget_of_theorem_6_1(tolerance):
    k = next(k for k in range(99) if 2 ** -(k + 1) < tolerance)
    k0 = next(j for j in range(99) if 2 ** -(j + 1) <= tolerance - 2 ** -(k + 1))
    for seed in range(60):
        rng = random.Random(seed)
        reward = {t: rng.choice([1e-9 * t, -1e-9 * t, rng.random(), -rng.random()]) for t in range(1 + seed % 5)}
        u = rl.MarkovUtility(reward, {t: rng.choice([0, 1, 1e-5, 0.99999]) for t in reward})
        found = rl.elicit(lambda a, b, u=u: u.compare(a, b), reward, tolerance)
        assert found.queries <= len(reward) * (2 * k + 3.5) + k0


def test_any_answers_that_are_accepted_have_a_reward_that_gives_them():
    """The judge is `diagnose`, which knows nothing of how the interview reasons."""
    accepted = 0
    for seed in range(400):
        rng, asked, answers = random.Random(seed), [], []
        try:
            while hasattr(now := rl.next_question(["a", "b", "c"], answers, 0.2), "left"):
                swapped = [-answer for q, answer in zip(asked, answers, strict=True) if q[:2] == (now.right, now.left)]
                asked.append(now)
                answers.append(swapped[0] if swapped else 0 if now.about == "discount" else rng.choice([1, 0, -1]))
        except rl.ElicitationError:
            continue
        accepted += 1
        lines = [(q, answer) for q, answer in zip(asked, answers, strict=True) if q.about != "discount"]
        text = "\n".join(f"{q.left} {'<~>'[answer + 1]} {q.right}" for q, answer in lines)
        assert rl.diagnose(text, discount=1).verdict == "yes"
        for q, answer in lines:
            if len(q.left) == len(q.right) == 1:
                assert now.utility.compare(q.left, q.right) in (answer, 0)
    assert accepted > 40


def test_the_interview_remembers_a_tie():
    dialogue = rl.figures.interview()
    sentence = dialogue.frame(*(LABELS[answer] for answer in (1, 0, -1, -1, 0, 0))).sentence
    assert sentence.startswith("r(fare) = 1. r(wait) = 1. ")


@pytest.mark.parametrize("tolerance", [Fraction(1, 16), 1e-5])
def test_the_printed_intervals_hold_the_truth(tolerance):
    dialogue = rl.figures.interview(tolerance=tolerance)
    edges = [Fraction(k, 16) + Fraction(side, 10**8) for k, side in product((1, 5, 14), (1, -1))]
    for x in edges if tolerance > 1e-3 else edges[:1]:
        u, given = rl.MarkovUtility({"fare": 1, "wait": x}, {"fare": x, "wait": 1 - x}), []
        rl.elicit(lambda a, b, u=u, given=given: given.append(u.compare(a, b)) or given[-1], u.transitions, tolerance)
        sentence = dialogue.frame(*map(LABELS.get, given[: rl.elicit(u.compare, u.transitions, tolerance).queries]))[1]
        printed = re.findall(r"(r|γ)\((\w+)\) = ([\d.]+) ± (\d\.\d+)", sentence)
        assert len(printed) == 3
        for kind, t, middle, width in printed:
            assert abs(Fraction(middle) - (u.reward if kind == "r" else u.discount)[t]) <= Fraction(width)
