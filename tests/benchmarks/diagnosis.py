"""How many random sets of comparisons `diagnose` decides within its default time."""

import random
import statistics
import time
from itertools import product

from rewardlab import Table, diagnose
from tests.benchmarks.random_comparisons import KINDS, random_comparisons

VERDICTS = ["yes", "no", "unknown"]


def diagnosis(transitions=(3, 10, 30), lines=(10, 50, 200), seeds=3):
    rows = []
    for transition_count, line_count in product(transitions, lines):
        texts = [
            random_comparisons(seed, transition_count, line_count, kind) for kind, seed in product(KINDS, range(seeds))
        ]
        rows.append([transition_count, line_count, *_results((text, None) for text in texts)])
    rows.append(["3 to 10, one line reversed", "20 to 30", *_results((one_reversed(seed), None) for seed in range(48))])
    people = (questionnaire(seed, noise=0.3 * (seed % 3)) for seed in range(15))
    rows.append(["money and waiting", 27, *_results(people)])
    return Table(["transitions", "lines", *VERDICTS, "irreducible", "median s", "longest s"], rows, places=2)


def one_reversed(seed):
    """From 20 to 30 truthful lines over 3 to 10 transitions, except that one strict line is reversed."""
    rng = random.Random(seed)
    lines = random_comparisons(seed, rng.randint(3, 10), rng.randint(20, 30), rng.choice(KINDS[:2])).splitlines()
    number = rng.choice([number for number, line in enumerate(lines) if "~" not in line])
    lines[number] = lines[number].translate(str.maketrans("<>", "><"))
    return "\n".join(lines)


def questionnaire(seed, choices=27, noise=0.0):
    """A simulated person's choices between money now and more money within half a year, and the known rewards.

    The person has a daily discount. Each time, the later amount is misjudged by a factor whose logarithm has the
    standard deviation `noise`.
    """
    rng = random.Random(seed)
    discount = 1 - 10 ** rng.uniform(-3, -1)
    money = {"wait": 0}
    lines = []
    for _ in range(choices):
        later = rng.randint(25, 85)
        sooner = rng.randint(10, later - 1)
        days = rng.randint(7, 186)
        waits = later * discount**days * rng.lognormvariate(0, noise) > sooner
        lines.append(f"£{sooner} {'<' if waits else '>'} wait^{days} £{later}")
        money |= {f"£{sooner}": sooner, f"£{later}": later}
    return "\n".join(lines), money


def _results(sets):
    """The verdicts and the times for some sets of comparisons, each of which is a text and its known rewards."""
    verdicts = []
    seconds = []
    irreducible = 0
    for text, reward in sets:
        start = time.perf_counter()
        found = diagnose(text, reward=reward)
        seconds.append(time.perf_counter() - start)
        verdicts.append(found.verdict)
        if found.irreducible:
            irreducible += 1
    counts = [verdicts.count(verdict) for verdict in VERDICTS]
    return [*counts, irreducible, statistics.median(seconds), max(seconds)]
