"""A world beside a reward machine, step by step, with and without the machine's memory in its state."""

import math
from collections.abc import Hashable
from typing import Any, NamedTuple

import numpy as np

from rewardlab.arithmetic import exact, show
from rewardlab.explorer.controls import Choice, Slider
from rewardlab.explorer.core import Explorer, explore
from rewardlab.explorer.drawing import Panel, blank, figure
from rewardlab.explorer.frames import Figure
from rewardlab.explorer.theme import BLUE, GREY, INK, ORANGE, tint
from rewardlab.figures.shared.diagram import graph
from rewardlab.figures.shared.quantities import tied
from rewardlab.figures.shared.streets import mark_places, street_panel
from rewardlab.rewards.machines import RewardMachine
from rewardlab.tasks.dynamics import Dynamics, Floats, State
from rewardlab.tasks.endings import EndlessLoopError
from rewardlab.tasks.planning.evaluation import evaluate
from rewardlab.tasks.planning.solver import solve
from rewardlab.tasks.policies import Chain, Policy, deterministic_policies
from rewardlab.tasks.task import HUGE, Task
from rewardlab.worlds.layouts import Layout, layout_of
from rewardlab.worlds.small_taxi import take_turns, taxi

MAX_BLIND = 2_000
"""The best policy that cannot see the memory is found by trying them all, so it is left out if there are more."""


class Run(NamedTuple):
    """The likeliest history of a policy on the product of a task and a reward machine.

    Attributes
    ----------
    states, memories : list
        The world's state and the machine's memory, at the start and after each step.
    rewards : list of float
        What the machine pays on each step.
    probability : float
        The probability of this history.
    value : float
        The policy's value, or −inf if it has none.
    """

    states: list[State]
    memories: list[Hashable]
    rewards: list[float]
    probability: float
    value: float


class Path(NamedTuple):
    """The `rows` of a history, and its `probability`."""

    probability: float
    rows: list[int]


def best_runs(task: Task, product: Task, steps: int) -> dict[str, Run]:
    """A run of the best deterministic policy that sees the state alone, and of the best that also sees the memory."""
    runs = {}
    policy_count = math.prod(len(task.world.available(state)) for state in task.states)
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
    values = [_value(product, candidate) for candidate in candidates]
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
        rewards=product.reward[path.rows].tolist(),
        probability=float(exact(path.probability)),  # so that a certain run has exactly 1, whatever the rounding
        value=_value(product, policy),
    )


def _likeliest_path(world: Dynamics, policy: Policy, steps: int) -> Path:
    """Viterbi's algorithm: after each step, keep only the likeliest path into each state."""
    step_probabilities = _step_probabilities(world, policy)
    paths = {state: Path(probability, []) for state, probability in world.starts().items()}
    for _ in range(steps):
        longer: dict[State, Path] = {}
        for state, path in paths.items():
            for row in world.leaving(state):
                if step_probabilities[row] == 0:
                    continue
                next_state = world.states[world.next_state[row]]
                probability = path.probability * step_probabilities[row]
                if next_state not in longer or probability > longer[next_state].probability:
                    longer[next_state] = Path(probability, [*path.rows, row])
        paths = longer
    return max(paths.values(), key=lambda path: path.probability)


def _step_probabilities(world: Dynamics, policy: Policy) -> Floats:
    """The probability of each row from its state. Repeated rows are one transition, so the first gets their total."""
    flow = Chain(world, policy).flow
    first_rows: dict[Hashable, int] = {}
    probabilities = np.zeros(len(world))
    for row, transition in enumerate(world.transitions()):
        first_row = first_rows.setdefault((transition, world.next_state[row]), row)
        probabilities[first_row] += flow[row]
    return probabilities


class MemoryGraph(NamedTuple):
    """A machine's memories as the states of a `world`, and the `edges` to draw: the rows that change the memory."""

    world: Dynamics
    edges: dict[int, tuple[str, str]]


def _memory_graph(product: Task, first_memory: Hashable) -> MemoryGraph:
    transitions: list[Any] = list(product.world.transitions())
    changes = {}
    for (_, memory), action, (_, next_memory) in transitions:
        if memory != next_memory:
            changes[memory, next_memory] = action
    rows: list[Any] = [(old, (action, new), new, 1) for (old, new), action in changes.items()]
    edges = {row: (str(action), GREY) for row, action in enumerate(changes.values())}

    # Every state of a world needs an action, so each memory also gets a loop, which is not drawn.
    pairs: Any = product.states
    memories = [memory for _, memory in pairs] + [new for _, new in changes]
    rows += [(memory, None, memory, 1) for memory in dict.fromkeys(memories)]
    return MemoryGraph(Dynamics(rows, start={first_memory: 1}), edges)


def _world_panel(layout: Layout, state: State) -> Panel:
    streets = layout.streets
    if streets is None:
        panel = Panel("The world", x=blank(-1, 1), y=blank(-1, 1))
        panel.dots([0], [0], tint(BLUE, 0.3), 70)
        panel.label((0, 0), layout.name(state), INK)
        status_position: tuple[float, float] = (-1, 0.8)
    else:
        panel = street_panel(streets, "The world")
        mark_places(panel, streets, gap=12)
        if streets.place(state) in streets.positions:  # a state in which episodes only end may have no place
            panel.points([streets.position(state)], ORANGE, 22, "square")
        (left, _), (bottom, top) = streets.frame()
        status_position = streets.status_position or (left, top - 0.05 * (top - bottom))
    if layout.status:
        panel.label(status_position, layout.status(state), side="right", size=12)
    return panel


def _picture(layout: Layout, memories: MemoryGraph, run: Run, step: int) -> Figure:
    sizes = [62] * len(memories.world.states)
    lit = run.memories[step]
    memory_panel = graph(memories.world, memories.edges, title="The memory", sizes=sizes, lit=lit, radius=0.42)
    world_panel = _world_panel(layout, run.states[step])
    return figure(world_panel, memory_panel, height=200, widths=(1.4, 1), narrow=(185, 120))


def _sentence(run: Run, step: int) -> str:
    opening = "After"
    if run.probability != 1:
        opening = f"In the likeliest run, which has the chance {run.probability:.2g}, after"
    positive_rewards = ", ".join(show(reward) for reward in run.rewards[:step] if reward > 0) or "none"
    verdict = f"is worth {show(run.value, 2)}" if math.isfinite(run.value) else "loops for ever, and has no value"
    return (
        f"{opening} step {step} the memory is “{run.memories[step]}”. "
        f"Positive rewards so far: {positive_rewards}. This policy {verdict}."
    )


def machine_run(task: Task | None = None, machine: RewardMachine | None = None, steps: int = 16) -> Explorer:
    """A world beside a reward machine's memory, step by step.

    It compares the best deterministic policy that sees only the state with the best that also sees the memory. The
    first is left out if the world has more than 2,000 deterministic policies. If the moves are random, it shows the
    likeliest run.

    Parameters
    ----------
    task : Task, optional
        It gives the world and the discount. By default, the small taxi with no risk and a constant discount of 0.95.
    machine : RewardMachine, optional
        It gives the reward. By default, `rl.worlds.take_turns()`.
    steps : int
        The length of the run.

    Returns
    -------
    Explorer

    Raises
    ------
    ValueError
        If a task comes without a machine, or `steps` is less than 1.

    Examples
    --------
    >>> machine_run().frame(sees="the state and the memory", step=8).sentence.split(". ")[:2]
    ['After step 8 the memory is “commuter”', 'Positive rewards so far: 10, 10']
    """
    if task is not None and machine is None:
        raise ValueError("With your own task, also give a reward machine.")
    if steps < 1:
        raise ValueError(f"steps is {steps}, and must be at least 1.")
    task = task or taxi(0.95, dropoff_discount=0.95, risk=0)
    machine = machine or take_turns()
    product = machine.product(task)
    runs = best_runs(task, product, steps)
    memories = _memory_graph(product, machine.start)
    layout = layout_of(task.world)

    def draw(sees: str, step: int) -> tuple[Figure, str]:
        return _picture(layout, memories, runs[sees], step), _sentence(runs[sees], step)

    return explore(
        draw,
        sees=Choice(list(runs), label=f"The {layout.agent} sees"),
        step=Slider(range(steps + 1), label="Step"),
    )
