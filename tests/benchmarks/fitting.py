"""`fit` beside choix and scikit-learn, its other ways in, and how often its intervals hold the truth."""

import subprocess
import sys
import tempfile
import time
import warnings
from functools import partial
from itertools import chain, product
from pathlib import Path

import choix
import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.linear_model import LogisticRegression

import rewardlab as rl
from tests.benchmarks.answers import DISCOUNT, as_rows, as_text, games, segments
from tests.benchmarks.sweep import by_threes
from tests.benchmarks.timing import best_seconds
from tests.preferences.fitting.simulated import coverage as simulated_coverage

SIZES = by_threes(1_000, 1_000_000)
KINDS = [(games, 10), (games, 100), (games, 2_000), (segments, 30), (segments, 300)]

FEWEST_ANSWERS = 30
"""With fewer answers than this for each unknown, there may be no finite estimate, and the peers then have none."""

AGREEMENT = 1e-5
"""A peer counts only if each of its centred rewards is this near to ours. It gets the loosest tolerance that does."""

MOST_DENSE_ENTRIES = 30_000_000

CHOOSING_SIZE = 100_000
"""Past this size, only the peer's two fastest methods so far are tried."""


def fitting(sizes=SIZES, kinds=KINDS):
    """Both sides start from a Python list of names, with one entry for each answer."""
    rows = []
    for draw, unknowns in kinds:
        methods = METHODS
        for size in sizes:
            if size >= FEWEST_ANSWERS * unknowns:
                ours, theirs = _race(draw(size, unknowns), methods)
                ranked = sorted(theirs, key=lambda method: sum(theirs[method]))
                whole = sum(theirs[ranked[0]])
                bare = min(fitting for _, fitting in theirs.values())
                answers = f"{size:,} {draw.__name__}, {unknowns:,} unknowns"
                rows.append([answers, " ".join(ranked[0]), ours, whole, ours / whole, ours / bare])
                methods = ranked[:2] if size >= CHOOSING_SIZE else METHODS
    return rl.Table(["answers", "fastest peer", "our s", "their s", "ratio", "ratio to their bare fit"], rows)


def _race(answers, methods):
    """Our seconds, and for each method that finds the same rewards, its seconds to build its input and to fit."""
    rows = as_rows(answers)
    reward = rl.fit(rows, DISCOUNT, progress=False).reward
    ours = best_seconds(lambda: rl.fit(rows, DISCOUNT, progress=False))
    theirs = {}
    for form, (build, solve) in FORMS.items():
        solvers = [solver for solver, own_form in methods if own_form == form]
        if not solvers or not _suits(form, answers, len(reward)):
            continue
        names, *data = build(answers)
        building = best_seconds(partial(build, answers))
        for solver in solvers:
            call = _accurate(partial(solve, solver, *data), np.array([reward[name] for name in names]))
            if call:
                theirs[solver, form] = (building, best_seconds(call))
    assert theirs, "No peer found the same rewards."
    return ours, theirs


def _suits(form, answers, unknowns):
    if form == "pairs":
        return isinstance(answers[0][0], str)
    return form == "sparse" or len(answers) * unknowns <= MOST_DENSE_ENTRIES


def _accurate(solve, reward):
    for tolerance in 10.0 ** -np.arange(3, 11):
        theirs = solve(tolerance)
        if abs(theirs - theirs.mean() - reward).max() <= AGREEMENT:
            return partial(solve, tolerance)
    return None


def _numbered(answers):
    """The names, their positions in an array of shape (answers, 2, steps), and whether the first side won."""
    cells = list(chain.from_iterable(answers))
    first_won = np.array(cells[2::3]) > 0
    del cells[2::3]
    steps = cells if isinstance(cells[0], str) else chain.from_iterable(cells)
    column = _Columns()
    positions = np.fromiter(map(column.__getitem__, steps), np.int32)
    return list(column), positions.reshape(len(answers), 2, -1), first_won


class _Columns(dict):
    def __missing__(self, name):
        self[name] = len(self)
        return self[name]


def _sparse_design(answers):
    names, positions, first_won = _numbered(answers)
    weights = DISCOUNT ** np.arange(positions.shape[2])
    entries = np.tile(np.append(weights, -weights), len(answers))
    bounds = np.arange(0, len(entries) + 1, 2 * len(weights), dtype=np.int32)
    return names, sparse.csr_array((entries, positions.ravel(), bounds), (len(answers), len(names))), first_won


def _dense_design(answers):
    names, design, first_won = _sparse_design(answers)
    return names, design.toarray(), first_won


def _pairs(answers):
    names, positions, first_won = _numbered(answers)
    players = positions[:, :, 0]
    return names, len(names), np.where(first_won[:, np.newaxis], players, players[:, ::-1]).tolist()


def _scikit_learn(solver, design, first_won, tolerance):
    if solver == "newton-cholesky":  # it needs independent columns, so the first reward is 0
        design = design[:, 1:]
    model = LogisticRegression(C=np.inf, fit_intercept=False, solver=solver, tol=tolerance, max_iter=1_000)
    with warnings.catch_warnings(action="ignore"):
        [reward] = model.fit(design, first_won).coef_
    return np.append(0, reward) if solver == "newton-cholesky" else reward


def _choix(_, players, pairs, tolerance):
    return choix.ilsr_pairwise(players, pairs, tol=tolerance)


FORMS = {"sparse": (_sparse_design, _scikit_learn), "dense": (_dense_design, _scikit_learn), "pairs": (_pairs, _choix)}
METHODS = [*product(["lbfgs", "newton-cg", "newton-cholesky"], ["sparse", "dense"]), ("choix", "pairs")]


def ways_in(sizes=(1_000, 100_000, 1_000_000), players=100):
    """The seconds for the same games in each form, and then to print the report. The command does both."""
    rows = []
    for size in sizes:
        answers = games(size, players)
        frame = pd.DataFrame(answers, columns=["model_a", "model_b", "winner"])
        frame["winner"] = frame["winner"].map({1: "model_a", -1: "model_b"})
        with tempfile.TemporaryDirectory() as folder:
            file = Path(folder, "votes.csv")
            frame.to_csv(file, index=False)
            sources = [answers, as_text(answers), file, frame]
            seconds = [best_seconds(partial(rl.fit, source, progress=False)) for source in sources]
            printing = best_seconds(rl.fit(answers, progress=False).describe, repeat=1)
            command = [Path(sys.executable).with_name("rewardlab"), "fit", file]
            run = partial(subprocess.run, command, check=True, capture_output=True)
            rows.append([f"{size:,}", *seconds, printing, best_seconds(run, repeat=1, clock=time.perf_counter)])
    return rl.Table(["games", "rows", "text", "CSV file", "DataFrame", "report", "rewardlab fit"], rows)


def coverage(runs=2_000):
    settings = [("constant", gamma) for gamma in (1, 0.97, 0.9, 0.6)] + [("hyperbolic", 0.6)]
    rows = [[kind, gamma, *simulated_coverage(kind, gamma, 40, runs)] for kind, gamma in settings]
    return rl.Table(["discount", "weight after one step", "holds the discount", "holds the reward"], rows)
