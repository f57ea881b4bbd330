"""How many random sets of comparisons `diagnose` decides within its default time."""

import statistics
import time
from itertools import product

from rewardlab import Table, diagnose
from tests.benchmarks.random_comparisons import KINDS, random_comparisons

VERDICTS = ["yes", "no", "unknown"]


def diagnosis(transitions=(3, 10, 30), lines=(10, 50, 200), seeds=3):
    rows = [_row(transition_count, line_count, seeds) for transition_count, line_count in product(transitions, lines)]
    return Table(["transitions", "lines", *VERDICTS, "irreducible", "median s", "longest s"], rows, places=2)


def _row(transitions, lines, seeds):
    """The verdicts and the times for every kind of set of one size."""
    verdicts = []
    seconds = []
    irreducible = 0
    for kind, seed in product(KINDS, range(seeds)):
        text = random_comparisons(seed, transitions, lines, kind)
        start = time.perf_counter()
        found = diagnose(text)
        seconds.append(time.perf_counter() - start)
        verdicts.append(found.verdict)
        if found.irreducible:
            irreducible += 1
    counts = [verdicts.count(verdict) for verdict in VERDICTS]
    return [transitions, lines, *counts, irreducible, statistics.median(seconds), max(seconds)]
