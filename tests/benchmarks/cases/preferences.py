"""Numbers, lotteries, utilities, the axioms, elicitation and diagnosis."""

import random
from fractions import Fraction

import rewardlab as rl
from tests.benchmarks.diagnosis import questionnaire
from tests.benchmarks.random_comparisons import random_comparisons
from tests.benchmarks.sweep import by_threes, case

SIZES = by_threes(3, 100_000)


def _names(transitions):
    return [f"t{number}" for number in range(transitions)]


def _lottery(histories, seed=0):
    """Different histories of three steps, with unequal chances."""
    rng = random.Random(seed)
    weights = [rng.randint(1, 9) for _ in range(histories)]
    total = sum(weights)
    steps = [(f"t{number}", *rng.choices(_names(3), k=2)) for number in range(histories)]
    return rl.Lottery({history: Fraction(weight, total) for history, weight in zip(steps, weights, strict=True)})


def _markov_utility(transitions):
    rng = random.Random(0)
    reward = {t: Fraction(rng.randint(-999, 999), 100) for t in _names(transitions)}
    return rl.MarkovUtility(reward, {t: Fraction(rng.randint(0, 100), 100) for t in reward})


@case("exact", "numbers", SIZES, [("typed",), ("computed",), ("text",)])
def exact(count, form):
    rng = random.Random(0)
    write = {"typed": lambda x: round(x, 3), "computed": float, "text": "{:.1%}".format}[form]
    numbers = [write(rng.random()) for _ in range(count)]
    return lambda: [rl.exact(number) for number in numbers]


@case("show", "digits", by_threes(3, 3_000), [("in full",), ("rounded",)])
def show(digits, form):
    nearly_one = 1 - Fraction(1, 10**digits)
    return lambda: rl.show(nearly_one, 2 if form == "rounded" else None)


@case("sure", "steps", SIZES)
def sure(steps):
    history = _names(steps)
    return lambda: rl.sure(*history)


@case("mix", "histories", SIZES)
def mix(histories):
    a = _lottery(histories)
    b = _lottery(histories, seed=1)
    return lambda: rl.mix(0.3, a, b)


@case("temporal_lotteries", "histories", SIZES)
def temporal_lotteries(histories):
    a = _lottery(histories)
    b = _lottery(histories, seed=1)
    return lambda: rl.temporal_lotteries("wait", a, b, 0.9)


@case("lottery", "histories", by_threes(3, 10_000))
def lottery(histories):
    text = str(_lottery(histories))
    return lambda: rl.lottery(text)


@case("Utility", "histories", SIZES)
def utility(histories):
    a = _lottery(histories)
    b = _lottery(histories, seed=1)
    return lambda: rl.Utility(lambda lottery: float(max(lottery.values()))).compare(a, b)


@case("ExpectedUtility", "histories", SIZES)
def expected_utility(histories):
    a = _lottery(histories)
    b = _lottery(histories, seed=1)
    return lambda: rl.ExpectedUtility(lambda history: len("".join(history)) ** 0.5).compare(a, b)


@case("MarkovUtility", "steps in all", SIZES, [("many histories",), ("one history",)])
def markov_utility(steps, shape):
    u = _markov_utility(max(steps // 3, 3))
    walk = random.Random(0).choices([t for t in u.transitions if u.discount[t]], k=steps)
    a = _lottery(steps // 3) if shape == "many histories" else rl.sure(*walk)
    return lambda: u.compare(a, rl.sure())


@case("check_axioms", "cases", by_threes(10, 10_000), [(3, "transitions"), (300, "transitions")])
def check_axioms(effort, transitions, _):
    u = _markov_utility(transitions)
    return lambda: rl.check_axioms(u.compare, u.transitions, effort=effort)


@case("elicit", "transitions", by_threes(3, 10_000))
def elicit(transitions):
    u = _markov_utility(transitions)
    return lambda: rl.elicit(u.compare, u.transitions)


@case("next_question", "transitions", by_threes(3, 10_000))
def next_question(transitions):
    """The last call of an interview, which is the slowest, since it goes through every answer."""
    u = _markov_utility(transitions)
    answers = []

    def recorded(left, right):
        answers.append(u.compare(left, right))
        return answers[-1]

    rl.elicit(recorded, u.transitions)
    return lambda: rl.next_question(u.transitions, answers[:-1])


@case("diagnose", "lines", by_threes(10, 1_000), [("transition",), ("constant",), (0.9,)])
def diagnose(lines, discount):
    """Truthful answers from a discount for each transition, so that a constant one soon conflicts."""
    text = random_comparisons(0, 10, lines, "truthful")
    return lambda: rl.diagnose(text, discount)


@case("diagnose", "choices", by_threes(10, 1_000), [("questionnaire", "steady"), ("questionnaire", "noisy")])
def diagnose_a_questionnaire(choices, _, person):
    text, money = questionnaire(0, choices, noise=0.3 if person == "noisy" else 0)
    return lambda: rl.diagnose(text, reward=money)
