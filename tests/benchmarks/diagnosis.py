"""How many random sets of comparisons `diagnose` decides within its default time."""

import statistics
import time
from itertools import product

from rewardlab import Table, diagnose
from tests.benchmarks.random_comparisons import KINDS, random_comparisons


def diagnosis(transitions=(3, 10, 30), lines=(10, 50, 200), seeds=3):
    rows = []
    for n, m in product(transitions, lines):
        found, seconds = [], []
        for kind, seed in product(KINDS, range(seeds)):
            text, start = random_comparisons(seed, n, m, kind), time.perf_counter()
            found.append(diagnose(text))
            seconds.append(time.perf_counter() - start)
        counts = [sum(d.verdict == verdict for d in found) for verdict in ("yes", "no", "unknown")]
        rows.append([n, m, *counts, sum(d.irreducible for d in found), statistics.median(seconds), max(seconds)])
    return Table(
        ["transitions", "lines", "yes", "no", "unknown", "irreducible", "median s", "longest s"], rows, places=2
    )
