"""Seeded sets of comparisons, answered by a random Markov utility."""

import random
from fractions import Fraction

from rewardlab import MarkovUtility, mix, sure

KINDS = ["truthful", "ties", "flipped", "ties and flipped"]
RELATIONS = {1: ">", 0: "~", -1: "<"}


def random_comparisons(seed, transitions, lines, kind):
    """With "ties", about a fifth of the lines are exact indifferences. With "flipped", a tenth are reversed."""
    rng = random.Random(f"{seed} {transitions} {lines}")
    names = [f"t{number}" for number in range(transitions)]
    reward = {t: rng.randint(-9, 9) for t in names}
    discount = {t: Fraction(rng.randint(0, 10), 10) for t in names}
    u = MarkovUtility(reward, discount)

    def history():
        return sure(*rng.choices(names, k=rng.randint(0, 3)))

    def gamble():
        weight = Fraction(rng.randint(1, 4), 4)
        return mix(weight, history(), history())

    def pair():
        if "ties" in kind and rng.random() < 0.2:
            worst, middle, best = sorted([history(), history(), history()], key=u)
            if u(best) > u(worst):
                level = (u(middle) - u(worst)) / (u(best) - u(worst))
                return middle, mix(level, best, worst)
        return gamble(), gamble()

    flipped = rng.sample(range(lines), lines // 10) if "flipped" in kind else []
    written = []
    for number in range(lines):
        left, right = pair()
        answer = u.compare(left, right)
        if number in flipped:
            answer = -answer
        written.append(f"{left} {RELATIONS[answer]} {right}")
    return "\n".join(written)
