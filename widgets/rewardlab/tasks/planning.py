"""The best policy: v(s) = max over a of Σ Pr(s′|s, a) [r + γ v(s′)], with one sparse row for each choice.

Policy iteration is exact, and handles discounts of 1. It starts from a policy that ends, and changes an action only
for a strict gain, so it meets an endless loop only if that loop gains without bound. Large discounted tasks use
modified policy iteration, which needs no linear solve.
"""

from itertools import count

import numpy as np
from scipy import sparse
from scipy.sparse import csgraph
from tqdm import tqdm

from rewardlab.tasks.dynamics import Floats, Indices
from rewardlab.tasks.evaluation import TOLERANCE, EndlessLoopError, Solution, cancelled, certified, chain_values
from rewardlab.tasks.linear import EPSILON, SMALL, ConvergenceError, Flags, closed_classes, without_rows
from rewardlab.tasks.policies import Choices
from rewardlab.tasks.task import Task

METHODS = ("auto", "policy iteration", "modified policy iteration")
MAX_ROUNDS, SWEEPS = 100_000, 150


class Bellman:
    """A task by choices: the expected `reward` of each, and its row of discounted probabilities in `matrix`."""

    def __init__(self, task: Task) -> None:
        world = self.world = task.world
        n, choices = len(world.states), len(world.choice_state)
        self.matrix = world.by_choice(task.discount)
        self.reward = cancelled(world.expect(task.reward), world.expect(abs(task.reward)))
        self.leaks: Flags = np.full(choices, True) if task.discount.max() < 1 else world.expect(task.discount < 1) > 0
        self.sums: Floats = self.matrix @ np.ones(n)
        self.first = np.searchsorted(world.choice_state, np.arange(n))
        self._width = choices // n if choices == n * len(world.actions) else 0

    def worth(self, values: Floats) -> Floats:
        """The value of each choice, if `values` follow."""
        return np.asarray(self.reward + self.matrix @ values)

    def best(self, worth: Floats, slack: float = 0) -> tuple[Floats, Indices]:
        """Each state's highest worth, and its first choice within `slack` of that."""
        if self._width and not slack:
            chosen = self.first + worth.reshape(-1, self._width).argmax(axis=1)
            return worth[chosen], chosen
        top = np.maximum.reduceat(worth, self.first)
        good = np.flatnonzero(worth >= top[self.world.choice_state] - slack)
        return top, good[np.searchsorted(good, self.first)]


def solve(task: Task, tolerance: float = TOLERANCE, method: str = "auto") -> Solution:
    """A best policy, and values within `tolerance` times the largest of the best values, or else an error.

    If some choice is wholly undiscounted, `error_bound` is for the values of the policy returned, and no change of one
    action gains more than rounding. A loop that gains for ever, or a costly one with no way out, is an
    `EndlessLoopError`.

    >>> from rewardlab.worlds import taxi
    >>> solve(taxi()).policy["rank", "tourist"]
    'shortcut'
    """
    if method not in METHODS:
        raise ValueError(f"There is no method {method!r}. The methods are {METHODS}.")
    bellman = Bellman(task)
    largest = bellman.sums.max() if bellman.leaks.all() else 1
    if method == "auto":
        method = METHODS[2] if len(task.states) > SMALL and largest <= 0.9995 else METHODS[1]
    if method == METHODS[1]:
        values, chosen, error = _policy_iteration(bellman, discounted=largest < 1)
    elif largest < 1:
        values, chosen, error = _modified_policy_iteration(bellman, tolerance)
    else:
        raise ValueError("Modified policy iteration needs a discount below 1 on every choice. Use policy iteration.")
    return certified(task, values, Choices(task.world, chosen), error, tolerance)


def can_loop(task: Task) -> bool:
    """Whether some policy can go on for ever with no discount."""
    return bool(len(resting_choices(task.replace(reward=0))))


def resting_choices(task: Task) -> Indices:
    """One choice for each state from which a policy can go on for ever, with no discount and no reward."""
    chosen, resting = _way_out(Bellman(task))
    return chosen[resting]


def _rounds() -> tqdm:
    return tqdm(count(), desc="Planning", unit=" rounds", delay=3, leave=False)


def _policy_iteration(bellman: Bellman, discounted: bool) -> tuple[Floats, Indices, float]:
    chosen, resting = (
        (bellman.best(bellman.reward)[1], np.zeros(len(bellman.first), bool)) if discounted else _way_out(bellman)
    )
    seen: set[int] = set()
    for round_ in _rounds():
        # A state that rests in a loop of zero rewards is worth 0, until it finds something better.
        matrix = without_rows(bellman.matrix[chosen], resting) if resting.any() else bellman.matrix[chosen]
        try:
            values, error = chain_values(bellman.world, matrix, bellman.reward[chosen], bellman.leaks[chosen] | resting)
        except EndlessLoopError as loop:
            trapped = " From there, no policy can end. Give one of those steps a discount below 1."
            raise EndlessLoopError(f"{loop}{trapped * (round_ == 0)}") from None
        worth, noise = bellman.worth(values), 32 * EPSILON * abs(values).max()
        noise += 2 * abs(np.where(resting, 0, worth[chosen] - values)).max()
        top, better = bellman.best(worth, noise / 2)
        improves = top > values + (noise if discounted else noise + min(error, 1e-12 * abs(values).max()))
        if discounted and not improves.any():  # now any greedy policy will do, so ties can go to the first action
            return values, better, max(error, float((abs(top - values).max() + noise / 8) / (1 - bellman.sums.max())))
        # Here −1 stands for resting.
        before = np.where(resting, -1, chosen)
        after = np.where(improves, better, before)
        ahead = [_look_ahead(bellman, after, worth, noise)] if len(values) > SMALL and improves.any() else []
        mended = (policy if discounted else _without_idle_loops(bellman, policy, before) for policy in [*ahead, after])
        seen.add(hash(before.tobytes()))  # a true gain never leads back to an earlier policy
        if (changed := next((policy for policy in mended if hash(policy.tobytes()) not in seen), None)) is None:
            gap = max(float((top - values).max()), 0) / (1 - bellman.sums.max() if discounted else 1)
            return values, chosen, max(error, gap)
        if round_ > MAX_ROUNDS:
            break
        chosen, resting = np.where(changed < 0, chosen, changed), changed < 0
    raise ConvergenceError(f"Policy iteration was still changing after {MAX_ROUNDS:,} rounds.")


def _look_ahead(bellman: Bellman, policy: Indices, worth: Floats, noise: float) -> Indices:
    """In a large world a sweep costs far less than a solve, and carries each gain one step further."""
    for _ in range(SWEEPS):
        worth = bellman.worth(values := np.where(policy < 0, 0, worth[policy]))
        top, better = bellman.best(worth)
        gain = top - np.where(policy < 0, 0, worth[policy])
        policy = np.where(gain > 2 * noise + 1e-12 * abs(values).max(), better, policy)
    return policy


def _without_idle_loops(bellman: Bellman, policy: Indices, before: Indices) -> Indices:
    """Undo the changes that close a loop which pays nothing. Only rounding can make those look like gains."""
    while True:
        leaks = (policy < 0) | bellman.leaks[policy] | (bellman.reward[policy] != 0)
        undone = (closed_classes(bellman.matrix[policy], leaks) >= 0) & (policy != before)
        if not undone.any():
            return policy
        policy = np.where(undone, before, policy)


def _way_out(bellman: Bellman) -> tuple[Indices, Flags]:
    """A policy that ends wherever any does, and the states where it ends by resting in a loop that pays nothing."""
    owner, n = bellman.world.choice_state, len(bellman.first)
    free, sources = ~bellman.leaks & (bellman.reward == 0), bellman.matrix.tocsc()
    options = np.bincount(owner[free], minlength=n)
    dropped = np.flatnonzero(options == 0)
    while len(dropped):  # a choice that may lead to a state with no free choice is not free either
        lost = np.unique(sources[:, dropped].indices)
        lost = lost[free[lost]]
        free[lost] = False
        np.subtract.at(options, owner[lost], 1)
        dropped = np.unique(owner[lost][options[owner[lost]] == 0])
    resting, exits = options > 0, free | (bellman.leaks & (options == 0)[owner])
    if not exits.any():
        return bellman.first, resting

    steps = bellman.matrix.tocoo()
    backwards = sparse.csr_array((steps.data, (steps.col, owner[steps.row])), shape=(n, n))
    distance = csgraph.dijkstra(backwards, indices=np.unique(owner[exits]), unweighted=True, min_only=True)
    progress = np.bincount(steps.row, steps.data * (distance[steps.col] < distance[owner[steps.row]]), len(owner))
    return bellman.best(np.where(exits, 2, progress))[1], resting


def _modified_policy_iteration(bellman: Bellman, tolerance: float) -> tuple[Floats, Indices, float]:
    """Stops by MacQueen's bounds, in the form that allows rows with different sums."""
    ahead = np.array([bellman.sums.min(), bellman.sums.max()])
    ahead /= 1 - ahead
    values = np.zeros(len(bellman.first))
    for round_ in _rounds():
        top, chosen = bellman.best(bellman.worth(values))
        change = top - values
        low, high = (ahead * change.min()).min(), (ahead * change.max()).max()
        values = top + (low + high) / 2
        largest = abs(values).max()
        error = (high - low) / 2 + 2 * EPSILON * largest * (1 + ahead[1])
        if error <= tolerance * largest or abs(change).max() <= 4 * EPSILON * largest:
            return values, chosen, float(error)
        if round_ > MAX_ROUNDS:
            break
        values = _sweep(bellman.matrix[chosen], bellman.reward[chosen], top, min(4 + 3 * round_, 48))
    raise ConvergenceError(f"Modified policy iteration had not converged after {MAX_ROUNDS:,} rounds.")


def _sweep(matrix: sparse.csr_array, reward: Floats, values: Floats, sweeps: int) -> Floats:
    """Some steps towards a policy's values. If the changes have settled into a geometric series, its sum is added."""
    change = reward + matrix @ values - values
    values = values + change
    for _ in range(sweeps):
        before, change = change, matrix @ change
        values += change
    ratio = float(change @ before / (before @ before or 1))
    if 0 < ratio < 1 and abs(change - ratio * before).max() < (1 - ratio) * abs(change).max() / 2:
        values += change * ratio / (1 - ratio)
    return values
