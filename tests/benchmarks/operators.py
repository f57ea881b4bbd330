"""`contraction` against dense linear algebra."""

import numpy as np

import rewardlab as rl
from tests.benchmarks.timing import best_seconds


def contraction():
    task = rl.worlds.large_taxi(0)
    policy = rl.uniform_policy(task.world)
    d = rl.stationary_distribution(task.world, policy)

    def dense(trace):
        matrix, root = (
            rl.Chain(task.world, policy).matrix(task.discount).toarray()[np.ix_(d > 0, d > 0)],
            d[d > 0] ** 0.5,
        )
        borrowing = np.linalg.solve(np.eye(len(root)) - trace * matrix, (1 - trace) * matrix)
        return np.linalg.norm(root[:, None] * borrowing / root, 2)

    def ratio(trace):
        assert abs(dense(trace) - rl.contraction(task, policy, trace)) < 1e-9
        return best_seconds(lambda: rl.contraction(task, policy, trace)) / best_seconds(lambda: dense(trace), 2)

    return rl.Table(["trace", "÷ dense"], [[str(trace), ratio(trace)] for trace in (0, 0.5, 0.9, 0.99)], places=2)
