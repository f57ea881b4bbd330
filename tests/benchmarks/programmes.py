"""Constrained, lexicographic and regret planning, against HiGHS on the linear programme over occupancies."""

import math
import time
from functools import partial

import numpy as np
from scipy import sparse
from scipy.optimize import linprog

import rewardlab as rl
from tests.benchmarks.models import model
from tests.benchmarks.timing import best_seconds

TASKS = [
    (1_000, "random", 0.95),
    (1_000, "random", 0.999),
    (1_000, "random", 1),
    (1_000, "random", "mixed"),
    (2_000, "random", 0.95),
    (3_000, "grid", 0.95),
    (3_000, "chain", 0.95),
]

PEER_SECONDS = 60
"""HiGHS is stopped after this long on one programme."""

AGREEMENT = 1e-5
"""HiGHS meets each constraint only to within 10⁻⁷, and there is one for each state."""


class OutOfTime(Exception):
    """HiGHS reached its time limit."""


class Peer:
    """The occupancy programme of a task, for one of HiGHS's methods. `seconds` is the time spent inside HiGHS."""

    def __init__(self, task, method, limit):
        world = task.world
        choices = len(world.choice_state)
        made_in = sparse.csr_array((np.ones(choices), (world.choice_state, np.arange(choices))))
        self.flow = made_in - world.by_choice(task.discount).T
        self.start = world.start
        self.payoff = np.array([world.expect(reward) for reward in task.objectives.values()])
        self.method = method
        self.limit = limit
        self.seconds = 0

    def maximise(self, gain, rows=None, floors=None):
        """The best occupancy with rows·y ≥ floors. A `gain` may have more entries, for variables beside y."""
        beside = sparse.csr_array((len(self.start), len(gain) - self.flow.shape[1]))
        at_least = {} if rows is None else {"A_ub": -np.array(rows), "b_ub": -np.array(floors)}
        flow = {"A_eq": sparse.hstack([self.flow, beside]), "b_eq": self.start}
        began = time.process_time()
        result = linprog(-gain, **at_least, **flow, method=self.method, options={"time_limit": self.limit})
        self.seconds += time.process_time() - began
        if not result.success:
            raise OutOfTime(result.message)
        return -result.fun

    def constrained(self, floors):
        return self.maximise(self.payoff[0], self.payoff[1:], list(floors.values()))

    def lexicographic(self):
        """Only the first stage, which is all that it takes when no actions tie. That favours the peer."""
        return self.maximise(self.payoff[0])

    def regret(self, ideal):
        """The peer is given the ideal point, which favours it. The last variable is the regret."""
        gain = np.append(np.zeros(self.payoff.shape[1]), -1)
        return -self.maximise(gain, np.column_stack([self.payoff, np.ones(len(ideal))]), ideal)


def binding_floors(task):
    """Floors on "b" and "c" at what a policy gets that cares for them more than for "a", so that both bind."""
    _, b, c = rl.objective_values(task, rl.solve(task.weighted([0.25, 0.35, 0.4])).policy)
    return {"b": b - abs(b) / 1000, "c": c - abs(c) / 1000}


def peer_seconds(task, ask, value):
    """The time of the faster of HiGHS's two methods, which must find our `value`. It is infinite if neither ends."""
    best = math.inf
    for method in ("highs-ipm", "highs-ds"):
        peer = Peer(task, method, limit=min(PEER_SECONDS, 2 * best))
        try:
            assert math.isclose(ask(peer), value, rel_tol=AGREEMENT)
        except OutOfTime:
            continue
        best = min(best, peer.seconds)
    return best


def contests(task):
    """For each of our functions: a call that gives the optimal value, and the same question for the peer."""
    floors = binding_floors(task)
    return {
        "solve_constrained": (
            lambda: rl.solve_constrained(task.replace(), "a", floors).values["a"],
            partial(Peer.constrained, floors=floors),
        ),
        "solve_lexicographic": (lambda: rl.solve_lexicographic(task.replace()).values[0], Peer.lexicographic),
        "minimax_regret": (
            lambda: rl.minimax_regret(task.replace()).regret,
            partial(Peer.regret, ideal=rl.ideal_point(task)),
        ),
    }


def programmes(tasks=TASKS):
    rows = []
    for states, shape, discount in tasks:
        task = model(states, shape, discount, objectives=3)
        for name, (ours, ask) in contests(task).items():
            seconds = best_seconds(ours)
            theirs = peer_seconds(task, ask, ours())
            ratio = f"{seconds / theirs:.3f}" if theirs < math.inf else "HiGHS did not finish"
            rows.append([name, shape, discount, f"{states:,}", f"{seconds:.3f}", f"{theirs:.2f}", ratio])
    return rl.Table(["Function", "Model", "γ", "States", "Seconds", "HiGHS", "Ratio"], rows)
