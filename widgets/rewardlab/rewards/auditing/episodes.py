"""What the searches for loops and for early endings both need: where episodes end.

A step is an *ending* if its discount is 0, if the MDP names an ending for it, or if it enters a state that no action
leaves. If every discount is 0, the discount says nothing about episodes, and only the other two kinds count.
"""

import numpy as np
from scipy import sparse
from scipy.sparse import csgraph

from rewardlab.tasks.dynamics import Dynamics, Flags, Floats, Indices
from rewardlab.tasks.graphs import distances, leading_to
from rewardlab.tasks.task import Task

STEP_LOSS = 1e-6
"""A route is charged this part of the largest loss for each step, so that of two equal routes the shorter is taken."""


class Episodes:
    """The steps of a task, divided into those that end an episode and those that carry it on.

    Attributes
    ----------
    ends, carries_on : arrays of shape (rows,)
        A row that has probability 0, or that no episode comes to, is neither.
    depth : array of shape (states,)
        The fewest steps from the start. It is infinite for a state that no episode comes to.
    is_absorbing : array of shape (states,)
        Whether no action leaves the state.
    """

    def __init__(self, task: Task) -> None:
        world = task.world
        self.world = world
        is_possible = world.probability > 0
        ends = world.is_ending | ((task.discount == 0) & task.discount.any())
        leaves = is_possible & (ends | (world.next_state != world.state))
        self.is_absorbing: Flags = np.bincount(world.state, leaves) == 0
        ends |= self.is_absorbing[world.next_state]
        is_possible &= ~self.is_absorbing[world.state]

        # After a discount of 0 the process goes on, and not always from the start.
        self.depth = distances(self.graph(is_possible & ~world.is_ending), world.start > 0)
        is_possible &= np.isfinite(self.depth)[world.state]
        self.ends: Flags = is_possible & ends
        self.carries_on: Flags = is_possible & ~ends

    def graph(self, rows: Flags | Indices) -> sparse.csr_array:
        """A matrix from state to next state, with an edge for each of the `rows`."""
        world = self.world
        size = len(world.states)
        sources = world.state[rows]
        return sparse.csr_array((np.ones(len(sources)), (sources, world.next_state[rows])), shape=(size, size))

    def states_of(self, rows: Flags) -> Flags:
        """The states that the flagged `rows` leave."""
        return np.bincount(self.world.state, rows) > 0

    def choices_of(self, rows: Flags) -> Flags:
        """The choices that may lead to one of the flagged `rows`."""
        return np.bincount(self.world.choice, rows) > 0

    def can_end(self, allowed: Flags | None = None) -> Flags:
        """The states from which an ending may be reached, by the `allowed` choices or by any."""
        rows = np.full(len(self.world), True) if allowed is None else allowed[self.world.choice]
        return leading_to(self.graph(self.carries_on & rows), self.states_of(self.ends & rows))

    def visited(self, allowed: Flags) -> Flags:
        """The states that may be reached from the start by the `allowed` choices."""
        world = self.world
        rows = (self.carries_on | self.ends) & ~world.is_ending & allowed[world.choice]
        return np.isfinite(distances(self.graph(rows), world.start > 0))

    def heading_for(self, targets: Flags, loss: Floats, otherwise: Indices, allowed: Flags | None = None) -> Indices:
        """A choice for each state that follows a route of small `loss` to one of the `targets`, which are rows.

        A step costs its choice's loss divided by its probability, as if it were tried until it happened. Only the
        `allowed` choices are used. A state with no route keeps its choice in `otherwise`.
        """
        world = self.world
        is_usable = targets | self.carries_on
        if allowed is not None:
            is_usable &= allowed[world.choice]
        rows = np.flatnonzero(is_usable)
        arrived = len(world.states)
        source = world.state[rows]
        target = np.where(targets[rows], arrived, world.next_state[rows])
        relative_loss = loss[world.choice[rows]] / (loss.max() or 1)
        cost = (relative_loss + STEP_LOSS) / np.maximum(world.probability[rows], STEP_LOSS)

        cheapest_first = np.argsort(cost, kind="stable")
        _, firsts = np.unique((source * (arrived + 1) + target)[cheapest_first], return_index=True)
        edges = cheapest_first[firsts]
        backwards = sparse.csr_array((cost[edges], (target[edges], source[edges])), shape=(arrived + 1, arrived + 1))
        _, successor = csgraph.dijkstra(backwards, indices=arrived, return_predecessors=True)
        on_route = edges[successor[source[edges]] == target[edges]]
        chosen = otherwise.copy()
        chosen[source[on_route]] = world.choice[rows[on_route]]
        return chosen


def same_table(first: Dynamics, second: Dynamics) -> bool:
    """Whether two MDPs list the same rows in the same order, so that flags for one can be used on the other."""
    if first.states != second.states or first.actions != second.actions:
        return False
    columns = ("state", "action", "next_state", "probability")
    return all(np.array_equal(getattr(first, name), getattr(second, name)) for name in columns)
