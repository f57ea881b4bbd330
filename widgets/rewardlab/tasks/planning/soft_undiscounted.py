"""Where soft values are finite, when some steps have no discount.

The KL penalty changes the rule in `undiscounted.py`, because to stay in a loop that the reference would leave costs
something at every step.

- A state *rests*, with the value 0, only if the reference itself stays there for ever and is paid nothing.
- It is *unbounded* if it can reach a loop whose reward covers that cost. So this depends on β.
- It is a *trap* if every policy may lose for ever. Other states avoid it, and pay the penalty for doing so.
"""

from contextlib import suppress
from typing import NamedTuple

import numpy as np

from rewardlab.tasks.dynamics import Flags, Floats
from rewardlab.tasks.end_components import end_components
from rewardlab.tasks.endings import EndlessLoopError, classify_steps, describe_loop, safe_choices, state_graph
from rewardlab.tasks.graphs import leading_to, reachable
from rewardlab.tasks.planning.bellman import Bellman
from rewardlab.tasks.planning.soft_iteration import SoftBellman, soft_policy_iteration
from rewardlab.tasks.planning.undiscounted import CLEAR_LOSS, unbounded_states
from rewardlab.tasks.task import Task

LEAK = 1e-10
"""With a discount this near to 1, a loop's value has the sign of its gain a step, and is still far above rounding."""


class SoftPart(NamedTuple):
    """The choices that are `allowed` to a policy with a finite soft value, and whether each state `has_value`."""

    allowed: Flags
    has_value: Flags


def finite_soft_part(task: Task, bellman: Bellman, reference: Floats, beta: float) -> SoftPart:
    """Leave out what the reference never does, the states that rest or have no value, and the ways into traps."""
    allowed = reference > 0
    if bellman.leaks[allowed].all():
        return SoftPart(allowed, np.full(len(task.states), True))

    allowed &= ~_resting_states(bellman.keeping(allowed))[bellman.state]
    possible = bellman.keeping(allowed)
    is_safe = safe_choices(possible)
    is_trap = np.bincount(possible.state, is_safe) == 0
    is_unbounded = np.full(len(is_trap), False)
    if _may_gain(possible, is_trap):
        is_unbounded = _unbounded_states(task, possible, reference, beta)

    trapped_starts = is_trap & (task.world.start > 0)
    if trapped_starts.any():
        raise EndlessLoopError(
            f"The soft value of state {task.states[trapped_starts.argmax()]!r} is −∞. From there, every policy that "
            "keeps to the reference's actions may lose for ever, with no discount. Give the reference a way to end, "
            "or give those steps a discount below 1."
        )
    has_value = ~is_trap & ~is_unbounded
    allowed[possible.choices[~is_safe]] = False
    return SoftPart(allowed & has_value[bellman.state], has_value)


def _resting_states(possible: Bellman) -> Flags:
    leaks = np.bincount(possible.state, possible.leaks) > 0
    pays = np.bincount(possible.state, possible.reward != 0) > 0
    return classify_steps(state_graph(possible), leaks, pays).resting


def _may_gain(possible: Bellman, is_trap: Flags) -> bool:
    """Whether some loop gains when there is no penalty. If none does, then none does with a penalty either."""
    with suppress(EndlessLoopError):
        return bool(unbounded_states(possible, is_trap, searched=np.full(len(is_trap), True)).any())
    return True


def _unbounded_states(task: Task, possible: Bellman, reference: Floats, beta: float) -> Flags:
    """The states that can reach a loop which gains after its penalty. It is an `EndlessLoopError` if the start can."""
    stays, loop = end_components(possible.state, possible.matrix, ~possible.leaks)
    looping = np.full(len(reference), False)
    looping[possible.choices[stays]] = True
    benefit_of_the_doubt = CLEAR_LOSS * abs(task.reward)
    leaking = Task(task.world, reward=task.reward + benefit_of_the_doubt, discount=task.discount * (1 - LEAK))
    values = soft_policy_iteration(SoftBellman(Bellman(leaking), reference, beta, looping)).values

    pays = np.isin(loop, loop[possible.state[stays & (possible.reward > 0)]])
    gains = pays & np.isin(loop, loop[values > 0])
    graph = state_graph(possible)
    reached = gains & reachable(graph, task.world.start > 0)
    if reached.any():
        raise EndlessLoopError(
            f"The soft value is infinite at β = {beta:g}. {describe_loop(task.world, loop == loop[reached.argmax()])}, "
            "and its reward there covers the KL penalty. Give one of those steps a discount below 1. If the reference "
            "is sure to end, a larger β will also do."
        )
    return leading_to(graph, gains)
