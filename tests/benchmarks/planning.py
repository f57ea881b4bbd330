"""`solve` and `evaluate` against QuantEcon's DiscreteDP, by whichever of its methods is fastest at our accuracy."""

import tracemalloc
import warnings
from functools import partial
from itertools import product

import numpy as np
from scipy import sparse

import rewardlab as rl
from tests.benchmarks.models import SHAPES, goal_model, model
from tests.benchmarks.sweep import by_threes
from tests.benchmarks.timing import best_seconds, ratio

SIZES = by_threes(30, 1_000_000)

LARGEST_FACTORISED = {"random": 1_000, "grid": 100_000, "chain": 1_000_000}
"""Beyond this many states, one of the peer's factorisations takes far longer than all of its sweeps."""

LARGEST_DENSE = 300

LARGEST_WITH_A_LONG_HORIZON = 30_000
"""Beyond this many states, the peer can take minutes at γ = 0.999, except on one shape for each function."""

QUICK_FOR_THE_PEER = {"solve": "random", "evaluate": "chain"}


def peer_model(task, discount, dense=False):
    from quantecon.markov import DiscreteDP

    world = task.world
    reward = world.expect(task.reward)
    matrix = sparse.csr_matrix(world.by_choice())
    matrix.sum_duplicates()
    if dense:
        states = len(world.states)
        return DiscreteDP(reward.reshape(states, -1), matrix.toarray().reshape(states, -1, states), discount)
    return DiscreteDP(reward, matrix, discount, world.choice_state, world.choice_action)


def solvers(problem, accuracy, can_factorise, can_sweep):
    """The peer's ways to the optimal values. Its value iteration is never faster than these."""
    if can_factorise:
        # Where actions tie, it can swap them for ever, so it keeps its own limit on rounds.
        yield lambda: problem.solve("policy_iteration").v
    if can_sweep:
        yield lambda: problem.solve("modified_policy_iteration", epsilon=2 * accuracy, max_iter=10**6).v


def evaluators(policy, problem, accuracy, can_factorise, can_sweep):
    def by_sweeps():
        values = np.zeros(len(policy))
        least_change = max(accuracy * (1 - problem.beta) / problem.beta, np.finfo(float).tiny)
        problem.operator_iteration(problem.T_sigma(policy), values, round(40 / (1 - problem.beta)), least_change)
        return values

    if can_factorise:
        yield lambda: problem.evaluate_policy(policy)
    if can_sweep or not can_factorise:
        yield by_sweeps


def against_quantecon(function, states, shape, discount, dense=False, make=model):
    """Our time over the peer's. Both models are already built, and the peer's compiled code is warmed up."""
    task = make(states, shape, discount)
    if function is rl.solve:
        ours = partial(rl.solve, task)
        methods = solvers
        can_sweep = discount <= 0.99 or shape == "random"
    else:
        policy = np.random.default_rng(0).integers(4, size=len(task.states))
        ours = partial(rl.evaluate, task, policy)
        methods = partial(evaluators, policy)
        can_sweep = discount < 0.99
    found = ours()
    guaranteed = 1e-9 * abs(found.values).max()
    accuracy = guaranteed if function is rl.solve else found.error_bound  # `evaluate` does far better than it promises
    can_factorise = states <= LARGEST_FACTORISED[shape] and (states <= 10_000 or not can_sweep)
    peers = list(methods(peer_model(task, discount, dense), accuracy, can_factorise, can_sweep))

    def checked(peer):
        assert abs(peer() - found.values).max() <= 3 * guaranteed

    with warnings.catch_warnings(action="ignore"):
        if states <= 1_000:
            for peer in peers:
                checked(peer)
        seconds = [best_seconds(partial(checked, peer), 1) for peer in peers]
        if min(seconds) > 2:
            return best_seconds(ours, 2) / min(seconds)
        return ratio(ours, peers[np.argmin(seconds)])


def _table(function, sizes, dense=False):
    rows = []
    for shape, discount in product(SHAPES, [0.9, 0.999]):
        is_slow = discount > 0.99 and shape != QUICK_FOR_THE_PEER[function.__name__]
        largest = LARGEST_WITH_A_LONG_HORIZON if is_slow else max(sizes)
        ratios = [against_quantecon(function, n, shape, discount, dense) if n <= largest else "–" for n in sizes]
        rows.append([f"{shape}, {discount}", *ratios])
    return rl.Table([f"{function.__name__} ÷ QuantEcon", *(f"{size:,}" for size in sizes)], rows, places=2)


def solving(sizes=SIZES):
    return _table(rl.solve, sizes)


def evaluating(sizes=SIZES):
    return _table(rl.evaluate, sizes)


def goals():
    """Tasks with one goal, where values span many scales, or where most actions tie at first."""
    sizes = by_threes(100, 30_000)
    rewards = {"the goal pays 1": (0, 1), "each step costs 1": (-1, -1)}
    rows = []
    for shape, name, discount in product(["grid", "random"], rewards, [0.9, 0.99]):
        step_reward, goal_reward = rewards[name]
        make = partial(goal_model, step_reward=step_reward, goal_reward=goal_reward)
        ratios = [against_quantecon(rl.solve, states, shape, discount, make=make) for states in sizes]
        rows.append([f"{shape}, {name}, {discount}", *ratios])
    return rl.Table(["solve ÷ QuantEcon", *(f"{size:,}" for size in sizes)], rows, places=2)


def dense():
    """The peer also takes a model as dense arrays, which suits it better when there are few states."""
    sizes = by_threes(30, LARGEST_DENSE)
    return f"{_table(rl.solve, sizes, dense=True)}\n{_table(rl.evaluate, sizes, dense=True)}"


def memory():
    rows = []
    for shape, states in product(SHAPES, [10_000, 100_000]):
        task = model(states, shape, 0.9)
        tracemalloc.start()
        rl.solve(task)
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        rows.append([shape, states, round(peak / len(task.world))])
    return rl.Table(["shape", "states", "peak bytes a row"], rows)
