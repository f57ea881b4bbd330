"""The one rule for a discount of 1."""

import numpy as np

from rewardlab.tasks.dynamics import Dynamics, Flags, Indices


class EndlessLoopError(ValueError):
    """A policy can stay for ever, undiscounted, in a loop, so a sum that was asked for has no value."""

    loop: Indices | None = None
    """If planning met a loop that gains without bound, the positions of its choices."""


def describe_loop(world: Dynamics, members: Flags) -> str:
    states = [repr(world.states[s]) for s in np.flatnonzero(members)[:6]]
    more = f" and {members.sum() - 6:,} more states" if members.sum() > 6 else ""
    return f"A policy stays for ever, with no discount, in the loop through {', '.join(states)}{more}"
