"""The small taxi beside a reward machine, step by step, with and without the machine's memory in its state."""

import math
from typing import Any

import numpy as np

from rewardlab.arithmetic import exact, show
from rewardlab.explorer.controls import Choice, Slider
from rewardlab.explorer.core import Explorer, explore
from rewardlab.explorer.drawing import Panel, blank, figure
from rewardlab.explorer.frames import Figure
from rewardlab.explorer.theme import BLUE, GREY, INK, ORANGE, tint
from rewardlab.figures.shared import taxi_map
from rewardlab.figures.shared.diagram import graph
from rewardlab.figures.shared.layout import tied
from rewardlab.rewards.machines import RewardMachine
from rewardlab.tasks.dynamics import Dynamics
from rewardlab.tasks.endings import EndlessLoopError
from rewardlab.tasks.planning.evaluation import evaluate
from rewardlab.tasks.planning.solver import solve
from rewardlab.tasks.policies import Chain, Policy, deterministic_policies
from rewardlab.tasks.task import HUGE, Task
from rewardlab.worlds.small_taxi import take_turns, taxi

MAX_BLIND = 2_000
"""The best policy that cannot see the memory is found by trying them all, so it is left out if there are more."""


def _value(product: Task, policy: Policy) -> float:
    try:
        return evaluate(product, policy).start_value
    except EndlessLoopError:
        return -math.inf


def _likeliest_run(task: Task, policy: Policy, steps: int) -> tuple[list[int], float]:
    """The rows of the likeliest history of `steps` steps, and its chance, by Viterbi's algorithm."""
    world, flow = task.world, Chain(task.world, policy).flow
    same: dict[Any, int] = {}
    alike = [
        same.setdefault((t, s2), row)
        for row, (t, s2) in enumerate(zip(world.transitions(), world.next_state, strict=True))
    ]
    chances = np.bincount(alike, flow, len(world))  # repeated rows are one transition
    best = {int(s): (float(world.start[s]), list[int]()) for s in np.flatnonzero(world.start)}
    for _ in range(steps):
        before, best = best, {}
        for s, (chance, run) in before.items():
            for row in (row for row in world.leaving(world.states[s]) if chances[row]):
                after = int(world.next_state[row])
                if after not in best or chance * chances[row] > best[after][0]:
                    best[after] = chance * chances[row], [*run, row]
    chance, run = max(best.values(), key=lambda found: found[0])
    return run, float(exact(chance))


def machine_run(task: Task | None = None, machine: RewardMachine | None = None, steps: int = 16) -> Explorer:
    """The best deterministic policy for `machine`'s reward that sees only the state, and the best that also sees
    the memory.
    """
    if task is not None and machine is None:
        raise ValueError("With your own task, also give a reward machine.")
    task, machine = task or taxi(0.95, dropoff_discount=0.95, risk=0), machine or take_turns()
    if steps < 1:
        raise ValueError(f"steps is {steps}, and must be at least 1.")
    product = machine.product(task)
    states: Any = product.states
    policies: dict[str, Any] = {}
    if math.prod(len(task.world.available(state)) for state in task.states) <= MAX_BLIND:
        blind = [{both: policy[both[0]] for both in states} for policy in deterministic_policies(task.world)]
        values = np.nan_to_num([_value(product, policy) for policy in blind], neginf=-HUGE)
        policies["the state alone"] = blind[int(tied(values).argmax())]
    policies["the state and the memory"] = solve(product).policy
    steps_taken: list[Any] = list(product.world.transitions())
    changes = {(s[1], s2[1]): action for s, action, s2 in steps_taken if s[1] != s2[1]}
    known = dict.fromkeys([*(memory for _, memory in states), *(after for _, after in changes)])
    stays = [(memory, None, memory, 1) for memory in known]
    automaton = Dynamics([(a, (action, b), b, 1) for (a, b), action in changes.items()] + stays, {machine.start: 1})

    runs = {
        name: (*_likeliest_run(product, policy, steps), _value(product, policy)) for name, policy in policies.items()
    }

    def draw(sees: str, step: int) -> tuple[Figure, str]:
        run, chance, value = runs[sees]
        state, memory = steps_taken[run[step - 1]][2] if step else steps_taken[run[0]][0]
        paid = product.reward[run[:step]].tolist()
        edges = {row: (str(action), GREY) for row, action in enumerate(changes.values())}
        memories = graph(
            automaton, edges, title="The memory", sizes=[62] * len(automaton.states), lit=memory, radius=0.42
        )
        if taxi_map.is_taxi(task.world):
            town = taxi_map.streets("The world")
            taxi_map.places(town, gap=12)
            town.points([taxi_map.SPOTS[taxi_map.spot(state)]], ORANGE, 22, "square")
            town.label((0.15, 1.95), f"on board: {state[1].replace('empty', 'nobody')}", side="right", size=12)
        else:
            town = Panel("The world", x=blank(-1, 1), y=blank(-1, 1))
            town.dots([0], [0], tint(BLUE, 0.3), 70)
            town.label((0, 0), state, INK)
        prizes = ", ".join(show(r) for r in paid if r > 0) or "none"
        opening = "After" if chance == 1 else f"In the likeliest run, which has the chance {chance:.2g}, after"
        worth = f"is worth {show(value, 2)}" if math.isfinite(value) else "loops for ever, and has no value"
        sentence = (
            f"{opening} step {step} the memory is “{memory}”. Positive rewards so far: {prizes}. This policy {worth}."
        )
        return figure(town, memories, height=200, widths=(1.4, 1), narrow=(185, 120)), sentence

    return explore(
        draw,
        sees=Choice(list(runs), label="The taxi sees" if taxi_map.is_taxi(task.world) else "The agent sees"),
        step=Slider(range(steps + 1), label="Step"),
    )
