"""Seeded sets of comparisons, answered by a random Markov utility."""

import random
from fractions import Fraction

from rewardlab import MarkovUtility, mix, sure

KINDS = ["truthful", "ties", "flipped", "ties and flipped"]


def random_comparisons(seed, transitions, lines, kind):
    """With "ties", about a fifth of the lines are exact indifferences. With "flipped", a tenth are reversed."""
    rng, names = random.Random(f"{seed} {transitions} {lines}"), [f"t{i}" for i in range(transitions)]
    u = MarkovUtility({t: rng.randint(-9, 9) for t in names}, {t: Fraction(rng.randint(0, 10), 10) for t in names})

    def history():
        return sure(*rng.choices(names, k=rng.randint(0, 3)))

    def comparison():
        if "ties" in kind and rng.random() < 0.2:
            worst, middle, best = sorted([history(), history(), history()], key=u)
            if u(best) > u(worst):
                return middle, mix((u(middle) - u(worst)) / (u(best) - u(worst)), best, worst)
        return [mix(Fraction(rng.randint(1, 4), 4), history(), history()) for _ in range(2)]

    flipped = rng.sample(range(lines), lines // 10) if "flipped" in kind else []
    pairs = [comparison() for _ in range(lines)]
    signs = [u.compare(a, b) * (-1 if i in flipped else 1) for i, (a, b) in enumerate(pairs)]
    return "\n".join(f"{a} {'~><'[sign]} {b}" for (a, b), sign in zip(pairs, signs, strict=True))
