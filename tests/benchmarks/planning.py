"""`solve` against QuantEcon's DiscreteDP, and `contraction` against dense linear algebra."""

import tracemalloc
import warnings
from itertools import product

import numpy as np
from scipy import sparse

import rewardlab as rl
from tests.benchmarks.models import grid_model, random_model
from tests.benchmarks.timing import best_seconds


def quantecon_seconds(task, ours):
    """Its faster iterative method, warmed up, at the accuracy that we guarantee.

    Policy iteration too where LU is cheap.
    """
    from quantecon.markov import DiscreteDP

    world = task.world
    problem = DiscreteDP(
        world.expect(task.reward), sparse.csr_matrix(world.by_choice()), 0.99, world.choice_state, world.choice_action
    )
    options = {"epsilon": 2e-9 * abs(ours.values).max(), "max_iter": 10**5}
    methods = ["modified_policy_iteration", "value_iteration"] + ["policy_iteration"] * (len(world) == 16 * 10**4)
    assert abs(problem.solve(methods[0], **options).v - ours.values).max() < 2 * options["epsilon"]
    with warnings.catch_warnings(action="ignore"):
        return min(best_seconds(lambda m=m: problem.solve(m, **options), 3 if m == methods[0] else 1) for m in methods)


def bytes_a_row(task):
    tracemalloc.start()
    rl.solve(task)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return round(peak / len(task.world))


def planning():
    rows = []
    for model, states in product([grid_model, random_model], [10**4, 10**5]):
        constant, varying = model(states), model(states, varying=True)
        ours, with_discounts = (best_seconds(lambda task=task: rl.solve(task)) for task in (constant, varying))
        peer = quantecon_seconds(constant, rl.solve(constant))
        rows.append([model.__name__, states, ours, ours / peer, with_discounts / ours, bytes_a_row(varying)])
    return rl.Table(["model", "states", "seconds", "÷ QuantEcon", "varying ÷ constant", "bytes a row"], rows, places=2)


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
