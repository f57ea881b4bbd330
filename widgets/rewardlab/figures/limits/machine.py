"""An environment beside a reward machine, step by step, with and without the machine's memory in its state."""

import math
from collections.abc import Hashable
from typing import NamedTuple

from rewardlab.arithmetic import counted, show
from rewardlab.explorer.controls import Choice, Slider
from rewardlab.explorer.core import Explorer, explore
from rewardlab.explorer.drawing import Panel, blank, figure
from rewardlab.explorer.frames import Figure
from rewardlab.explorer.theme import BLUE, GREY, ORANGE, tint
from rewardlab.figures.limits.machine_edges import Edge, firing_edge, machine_edges
from rewardlab.figures.limits.machine_runs import Run, best_runs
from rewardlab.figures.shared.diagram import state_name
from rewardlab.figures.shared.networks import Network, arrange, key_footnotes, network_panel
from rewardlab.figures.shared.quantities import require_at_least_one
from rewardlab.figures.shared.routing import Link
from rewardlab.figures.shared.streets import mark_places, street_panel
from rewardlab.figures.shared.words import shortened
from rewardlab.progress import shows_progress
from rewardlab.rewards.machines import RewardMachine
from rewardlab.tasks.dynamics import Dynamics
from rewardlab.tasks.task import Task
from rewardlab.worlds.layouts import StreetMap, layout_of
from rewardlab.worlds.small_taxi import take_turns, taxi

MAX_IN_TOOLTIP = 4
"""An edge's tooltip lists its transitions if it has at most this many."""

MIN_HEIGHT = 215
"""The least height of the two panels, when they are side by side."""


class MachineGraph(NamedTuple):
    """A machine's `memories` and `edges`, their `network`, and a tooltip for each of its arrows."""

    memories: list[Hashable]
    edges: list[Edge]
    network: Network
    tooltips: list[str]


def _machine_graph(world: Dynamics, product: Task, first_memory: Hashable) -> MachineGraph:
    edges = machine_edges(world, product)
    memories = list(dict.fromkeys([first_memory, *(edge.next_memory for edge in edges)]))
    links = []
    for edge in edges:
        words = f"{edge.condition}\n{edge.payment()}"
        links.append(Link(memories.index(edge.memory), memories.index(edge.next_memory), words))
    links.append(Link(None, 0, "start"))
    tooltips = [*(_tooltip(world, edge) for edge in edges), f"the memory starts as “{_memory_name(first_memory)}”"]
    return MachineGraph(memories, edges, arrange([_memory_name(memory) for memory in memories], links), tooltips)


def _memory_name(memory: Hashable) -> str:
    """A memory in words. A tuple or a set is written as its parts."""
    if isinstance(memory, frozenset):
        return ", ".join(sorted(map(str, memory))) or "nothing"
    if isinstance(memory, tuple):
        return ", ".join(map(str, memory)) or "nothing"
    return str(memory) or "nothing"


def _tooltip(world: Dynamics, edge: Edge) -> str:
    heading = f"from memory “{_memory_name(edge.memory)}” to “{_memory_name(edge.next_memory)}”, {edge.payment()}"
    if len(edge.transitions) > MAX_IN_TOOLTIP:
        return f"{heading}\non {len(edge.transitions):,} transitions"
    lines = []
    for state, action, next_state in edge.transitions:
        lines.append(f"on “{action}” from “{state_name(world, state)}” to “{state_name(world, next_state)}”")
    return "\n".join([heading, *sorted(lines)])


def _machine_panel(machine: MachineGraph, run: Run, step: int) -> Panel:
    fired = []
    if step > 0:
        fired.append(firing_edge(machine.edges, run.memories[step - 1], run.transitions[step - 1]))
    panel = network_panel(
        machine.network,
        "The reward machine",
        arrows=("edges", machine.tooltips),
        circles=("memories", [f"memory “{_memory_name(memory)}”" for memory in machine.memories]),
        marked_links=fired,
        marked_state=machine.memories.index(run.memories[step]),
    )
    panel.key("memory now", "circle", tint(ORANGE, 0.5))
    if len(machine.memories) > 1:
        panel.key("other memory", "circle", tint(BLUE, 0.35))
    panel.key("edge: when it fires, and what it pays", "arrow", GREY)
    if fired:
        panel.key("edge that fired on this step", "arrow", ORANGE)
    key_footnotes(panel, machine.network)
    return panel


def _world_panel(world: Dynamics, run: Run, step: int) -> Panel:
    layout = layout_of(world)
    if layout.streets is None:
        return _step_panel(world, run, step)
    return _map_panel(world, layout.streets, run, step)


def _map_panel(world: Dynamics, streets: StreetMap, run: Run, step: int) -> Panel:
    """The agent on its streets, over a line that gives its last action."""
    layout = layout_of(world)
    state = run.states[step]
    panel = street_panel(streets, "The environment")
    mark_places(panel, streets, gap=12)
    if streets.place(state) in streets.positions:  # a state in which episodes only end may have no place
        hover = [f"after step {step}: {state_name(world, state)}"]
        name = f"the {layout.agent} now"
        panel.points([streets.position(state)], ORANGE, 18, "square", name=name, hover=hover, legend=True)
    if streets.way_back:
        panel.key(f"from “{streets.way_back.source}” back to “{streets.way_back.target}”", "line", GREY)

    (left, right), (bottom, top) = streets.frame()
    if layout.status:
        status_position = streets.status_position or (left, top - 0.05 * (top - bottom))
        panel.label(status_position, layout.status(state), ORANGE, side="right", size=11, gap=0)
    line_height = max(0.13 * (top - bottom), 0.07 * (right - left))
    panel.y = blank(bottom - line_height, top)
    if step > 0:
        _, action, _ = run.transitions[step - 1]
        panel.label(((left + right) / 2, bottom - line_height / 2), f"last action: {shortened(action, 28)}", ORANGE)
    return panel


def _step_panel(world: Dynamics, run: Run, step: int) -> Panel:
    """For an MDP with no map: the transition that the machine has just read, from top to bottom."""
    panel = Panel("The environment", x=blank(-1, 1), y=blank(-1.1, 1.1))
    status = layout_of(world).status
    now = shortened(state_name(world, run.states[step]), 28)
    if status:
        now += f"\n{shortened(status(run.states[step]), 32)}"
    panel.box((-0.9, 0.9), (-0.95, -0.35), ORANGE, 0.3)
    panel.words([0], [-0.65], [f"state now: {now}"])
    if step > 0:
        before, action, _ = run.transitions[step - 1]
        panel.box((-0.9, 0.9), (0.35, 0.95), BLUE, 0.15)
        panel.words([0], [0.65], [f"state before: {shortened(state_name(world, before), 26)}"])
        panel.arrow((-0.6, 0.35), (-0.6, -0.35), ORANGE, gap=3)
        panel.label((-0.6, 0), f"action: {shortened(action, 22)}", side="right")
    return panel


def _picture(world: Dynamics, machine: MachineGraph, run: Run, step: int) -> Figure:
    machine_height = machine.network.height()
    panels = _world_panel(world, run, step), _machine_panel(machine, run, step)
    for panel in panels:
        panel.y |= {"constraintoward": "top"}  # so that the titles are level, whichever drawing is the shorter
    return figure(*panels, height=max(MIN_HEIGHT, machine_height), narrow=(200, machine_height))


def _sentence(run: Run, sees: str, step: int) -> str:
    memory = _memory_name(run.memories[step])
    if step == 0:
        sentences = [f"At the start the memory is “{memory}”."]
    else:
        _, action, _ = run.transitions[step - 1]
        paid = sum(reward > 0 for reward in run.rewards[:step])
        sentences = [
            f"After step {step} the memory is “{memory}”.",
            f"The action was “{action}”, and the machine paid {show(run.rewards[step - 1])}.",
            f"So far, {counted(paid, 'step') if paid else 'no step'} paid more than 0.",
        ]
    policy = f"The best deterministic policy that sees {sees}"
    if math.isfinite(run.value):
        sentences.append(f"{policy} has the value {show(run.value, 2)} from the start.")
    else:
        sentences.append(f"{policy} loops for ever, and has no value.")
    if run.probability != 1:
        sentences.append(f"No run is more likely than this one, which has probability {run.probability:.2g}.")
    return " ".join(sentences)


@shows_progress("Running the machine")
def machine_run(task: Task | None = None, machine: RewardMachine | None = None, steps: int = 16) -> Explorer:
    """An environment beside a reward machine, step by step.

    It compares the best deterministic policy that sees only the state with an optimal policy that also sees the memory.
    The first is left out if the MDP has more than 2,000 deterministic policies. If the moves are random, it shows the
    likeliest run.

    The machine is drawn by running it on every transition that it can meet in this MDP. Each edge gives the condition
    on which it fires, and what it pays. The edge that fired on the present step is marked.

    Parameters
    ----------
    task : Task, optional
        It gives the dynamics and the discount. By default, the small taxi with no risk and a constant discount of 0.95.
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
        If a task comes without a machine, `steps` is less than 1, or the machine has more than 80 edges.

    Examples
    --------
    >>> machine_run().frame(sees="the state and the memory", step=8).sentence.split(". ")[:2]
    ['After step 8 the memory is “commuter”', 'The action was “drop off”, and the machine paid 10']
    """
    if task is not None and machine is None:
        raise ValueError("With your own task, also give a reward machine.")
    require_at_least_one(steps, "steps")
    task = task or taxi(0.95, dropoff_discount=0.95, risk=0)
    machine = machine or take_turns()
    product = machine.product(task)
    graph = _machine_graph(task.world, product, machine.start)
    runs = best_runs(task, product, steps)
    layout = layout_of(task.world)

    def draw(sees: str, step: int) -> tuple[Figure, str]:
        return _picture(task.world, graph, runs[sees], step), _sentence(runs[sees], sees, step)

    return explore(
        draw,
        sees=Choice(list(runs), label=f"The {layout.agent} sees"),
        step=Slider(range(steps + 1), label="Step", play=True),
    )
