"""`fit` beside choix and scikit-learn, its other ways in, and how often its intervals hold the truth."""

import subprocess
import sys
import tempfile
import time
import warnings
from collections.abc import Callable
from functools import partial
from itertools import chain, product
from pathlib import Path
from typing import NamedTuple

import choix
import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.linear_model import LogisticRegression

import rewardlab as rl
from tests.benchmarks.answers import DISCOUNT, as_rows, as_text, games, segments
from tests.benchmarks.sweep import by_threes
from tests.benchmarks.timing import best_seconds, ratio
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
    """Both sides start from a Python list of answers. Our segments are lotteries, and the peer's are tuples."""
    rows = []
    for draw, unknowns in kinds:
        methods = METHODS
        for size in sizes:
            if size >= FEWEST_ANSWERS * unknowns:
                answers = draw(size, unknowns)
                peers = _peers(answers, methods)
                ranked = sorted(peers, key=lambda method: peers[method].building + peers[method].fitting)
                title = f"{size:,} {draw.__name__}, {unknowns:,} unknowns"
                rows.append([title, " ".join(ranked[0]), *_race(answers, peers, ranked[0])])
                methods = ranked[:2] if size >= CHOOSING_SIZE else METHODS
    headings = ["answers", "fastest peer", "our s", "their s", "ratio", "ratio to their bare fit"]
    return rl.Table(headings, rows)


class _Peer(NamedTuple):
    """A method's seconds to build its input and to fit, and a call that does both."""

    building: float
    fitting: float
    run: Callable


def _fit(answers):
    return rl.fit(answers, DISCOUNT, progress=False)


def _race(answers, peers, fastest):
    """The figures of one row. For the ratios to the whole of the peer's work, the two sides take turns."""
    peer = peers[fastest]
    run = partial(_fit, as_rows(answers))
    ours = best_seconds(run)
    bare = min(other.fitting for other in peers.values())
    return ours, peer.building + peer.fitting, ratio(run, peer.run), ours / bare


def _peers(answers, methods):
    """Each method that finds the same rewards as ours."""
    reward = _fit(as_rows(answers)).reward
    theirs = {}
    for form, (build, solve) in FORMS.items():
        solvers = [solver for solver, own_form in methods if own_form == form]
        if not solvers or not _suits(form, answers, len(reward)):
            continue
        names, *data = build(answers)
        building = best_seconds(partial(build, answers))
        for solver in solvers:
            tolerance = _loosest(partial(solve, solver, *data), np.array([reward[name] for name in names]))
            if tolerance:
                seconds = best_seconds(partial(solve, solver, *data, tolerance))
                theirs[solver, form] = _Peer(building, seconds, partial(_run, form, solver, answers, tolerance))
    assert theirs, "No peer found the same rewards."
    return theirs


def _run(form, solver, answers, tolerance):
    build, solve = FORMS[form]
    _, *data = build(answers)
    return solve(solver, *data, tolerance)


def _suits(form, answers, unknowns):
    if form == "pairs":
        return isinstance(answers[0][0], str)
    return form == "sparse" or len(answers) * unknowns <= MOST_DENSE_ENTRIES


def _loosest(solve, reward):
    for tolerance in 10.0 ** -np.arange(3, 11):
        theirs = solve(tolerance)
        if abs(theirs - theirs.mean() - reward).max() <= AGREEMENT:
            return tolerance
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
