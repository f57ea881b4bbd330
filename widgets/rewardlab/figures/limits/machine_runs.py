"""The best deterministic policies with and without a reward machine's memory, and the likeliest run of each."""

import math
from collections import defaultdict
from collections.abc import Hashable
from typing import Any, NamedTuple

import numpy as np

from rewardlab.arithmetic import exact
from rewardlab.figures.limits.machine_edges import Transition
from rewardlab.figures.shared.quantities import tied
from rewardlab.progress import counting
from rewardlab.tasks.chains import Chain
from rewardlab.tasks.dynamics import Dynamics, State
from rewardlab.tasks.endings import EndlessLoopError
from rewardlab.tasks.planning.evaluation import evaluate
from rewardlab.tasks.planning.solver import solve
from rewardlab.tasks.policies import Policy, deterministic_policies
from rewardlab.tasks.task import HUGE, Task

MAX_BLIND = 2_000
"""The best policy that cannot see the memory is found by trying them all, so it is left out if there are more."""


class Run(NamedTuple):
    """The likeliest history of a policy on the product of a task and a reward machine.

    Attributes
    ----------
    states, memories : list
        The MDP's state and the machine's memory, at the start and after each step.
    transitions : list of (state, action, next state)
        What the machine reads on each step.
    rewards : list of float
        What the machine pays on each step.
    probability : float
        The probability of this history.
    value : float
        The policy's value, or −inf if it has none.
    """

    states: list[State]
    memories: list[Hashable]
    transitions: list[Transition]
    rewards: list[float]
    probability: float
    value: float


class Path(NamedTuple):
    """The `rows` of a history, and its `probability`."""

    probability: float
    rows: list[int]


class Move(NamedTuple):
    """A `row`, the position of its `next_state`, and its `probability` under a policy."""

    row: int
    next_state: int
    probability: float


def best_runs(task: Task, product: Task, steps: int) -> dict[str, Run]:
    """A run of the best deterministic policy that sees the state alone, and of the best that also sees the memory."""
    runs = {}
    choice_counts = np.bincount(task.world.choice_state)
    with np.errstate(over="ignore"):
        policy_count = choice_counts.prod(dtype=float)
    if policy_count <= MAX_BLIND:
        runs["the state alone"] = _likeliest_run(product, _best_blind_policy(task, product), steps)
    runs["the state and the memory"] = _likeliest_run(product, solve(product).policy, steps)
    return runs


def _value(product: Task, policy: Policy) -> float:
    try:
        return evaluate(product, policy).start_value
    except EndlessLoopError:
        return -math.inf


def _best_blind_policy(task: Task, product: Task) -> Policy:
    """The best policy on the product that takes one fixed action in each of the task's states, whatever the memory."""
    pairs: Any = product.states
    candidates = []
    for policy in deterministic_policies(task.world):
        candidates.append({(state, memory): policy[state] for state, memory in pairs})
    values = [_value(product, candidate) for candidate in counting(candidates, "policies")]
    finite_values = np.nan_to_num(values, neginf=-HUGE)
    return candidates[int(tied(finite_values).argmax())]


def _likeliest_run(product: Task, policy: Policy, steps: int) -> Run:
    path = _likeliest_path(product.world, policy, steps)
    transitions: list[Any] = [product.world.transition(row) for row in path.rows]
    first_pair, _, _ = transitions[0]
    pairs = [first_pair, *(next_pair for _, _, next_pair in transitions)]
    return Run(
        states=[state for state, _ in pairs],
        memories=[memory for _, memory in pairs],
        transitions=[(state, action, next_state) for (state, _), action, (next_state, _) in transitions],
        rewards=product.reward[path.rows].tolist(),
        probability=float(exact(path.probability)),  # so that a certain run has exactly 1, whatever the rounding
        value=_value(product, policy),
    )


def _likeliest_path(world: Dynamics, policy: Policy, steps: int) -> Path:
    """Viterbi's algorithm: after each step, keep only the likeliest path into each state. The first wins a tie."""
    moves = _moves(world, policy)
    chances = {int(state): float(world.start[state]) for state in np.flatnonzero(world.start)}
    last_rows: list[dict[int, int]] = []  # for each step, the row by which each state is best reached
    for _ in counting(range(steps), "steps"):
        next_chances: dict[int, float] = {}
        last_row = {}
        for state, chance in chances.items():
            for row, next_state, probability in moves[state]:
                if chance * probability > next_chances.get(next_state, -1):
                    next_chances[next_state] = chance * probability
                    last_row[next_state] = row
        chances = next_chances
        last_rows.append(last_row)

    end = max(chances, key=chances.__getitem__)
    state = end
    backwards = []
    for last_row in reversed(last_rows):
        backwards.append(last_row[state])
        state = int(world.state[last_row[state]])
    return Path(chances[end], backwards[::-1])


def _moves(world: Dynamics, policy: Policy) -> list[list[Move]]:
    """What the policy may do from each state. Repeated rows are one transition, so the first gets their total."""
    flow = Chain(world, policy).flow
    is_chosen = np.bincount(world.choice, flow) > 0
    first_rows: dict[Hashable, int] = {}
    totals: dict[int, float] = defaultdict(float)
    for row in np.flatnonzero(is_chosen[world.choice]).tolist():
        first_row = first_rows.setdefault((world.transition(row), world.next_state[row]), row)
        totals[first_row] += float(flow[row])

    moves: list[list[Move]] = [[] for _ in world.states]
    for row, probability in totals.items():
        if probability > 0:
            moves[world.state[row]].append(Move(row, int(world.next_state[row]), probability))
    return moves
