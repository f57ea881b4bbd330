"""The small taxi beside a reward machine, step by step, with and without the machine's memory in its state."""

from typing import Any

from rewardlab.arithmetic import show
from rewardlab.explorer.controls import Choice, Slider
from rewardlab.explorer.core import Explorer, explore
from rewardlab.explorer.drawing import Panel, blank, figure
from rewardlab.explorer.frames import Figure
from rewardlab.explorer.theme import BLUE, GREY, INK, ORANGE, tint
from rewardlab.figures import _taxi_map as taxi_map
from rewardlab.figures._diagram import graph
from rewardlab.tasks.dynamics import Dynamics
from rewardlab.tasks.evaluation import evaluate
from rewardlab.tasks.lotteries import histories
from rewardlab.tasks.machines import RewardMachine
from rewardlab.tasks.planning import solve
from rewardlab.tasks.policies import deterministic_policies
from rewardlab.tasks.task import Task
from rewardlab.worlds.small_taxi import take_turns, taxi


def machine_run(task: Task | None = None, machine: RewardMachine | None = None, steps: int = 16) -> Explorer:
    """The best deterministic policy for `machine`'s reward that sees only the state, and the best that also sees
    the memory.
    """
    if task is not None and machine is None:
        raise ValueError("With your own task, also give a reward machine.")
    task, machine = task or taxi(0.95, dropoff_discount=0.95, risk=0), machine or take_turns()
    product = machine.product(task)
    states: Any = product.states
    blind = [{both: policy[both[0]] for both in states} for policy in deterministic_policies(task.world, 2_000)]
    policies = {
        "the state alone": max(blind, key=lambda policy: round(evaluate(product, policy).start_value, 9)),
        "the state and the memory": solve(product).policy,
    }
    u = dict(zip(product.world.transitions(), product.reward.tolist(), strict=True))
    steps_taken: list[Any] = list(product.world.transitions())
    changes = {(s[1], s2[1]): action for s, action, s2 in steps_taken if s[1] != s2[1]}
    stays = [(memory, None, memory, 1) for memory in dict.fromkeys(memory for _, memory in states)]
    automaton = Dynamics([(a, (action, b), b, 1) for (a, b), action in changes.items()] + stays, {machine.start: 1})

    def likeliest(policy: Any) -> list[Any]:
        lottery = histories(product, policy, steps)
        return list(max(lottery, key=lottery.__getitem__))

    runs = {name: (likeliest(policy), evaluate(product, policy).start_value) for name, policy in policies.items()}

    def draw(sees: str, step: int) -> tuple[Figure, str]:
        run, value = runs[sees]
        state, memory = run[step - 1][2] if step else run[0][0]
        paid = [u[t] for t in run[:step]]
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
        sentence = (
            f"After step {step} the memory is “{memory}”. Positive rewards so far: {prizes}. "
            f"This policy is worth {show(value, 2)}."
        )
        return figure(town, memories, height=200, widths=(1.4, 1), narrow=(185, 120)), sentence

    return explore(draw, sees=Choice(list(runs), label="The taxi sees"), step=Slider(0, steps, label="Step"))
