"""The end components of an MDP: the sets of states that a policy can stay in for ever, and go all round."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse
from scipy.sparse import csgraph

from rewardlab.tasks.dynamics import Flags, Floats, Indices
from rewardlab.tasks.endings import resting_choices, state_graph


@dataclass
class _Steps:
    """Choices as `resting_choices` takes them. None pays, and one that `leaks` is ruled out."""

    state: Indices
    reward: Floats
    leaks: Flags
    matrix: sparse.csr_array


def end_components(state: Indices, matrix: sparse.csr_array, allowed: Flags) -> tuple[Flags, Indices]:
    """The `allowed` choices that can be made again and again for ever, and a number for each set of states so joined.

    Each choice is made in a `state`, and has a row of the `matrix` that is not 0 where it may lead.
    """
    steps = _Steps(state, np.zeros(len(state)), ~allowed, matrix)
    entries = matrix.tocoo()
    while True:
        graph = state_graph(steps, ~steps.leaks)
        graph.sum_duplicates()  # on repeated entries, SciPy's search may never return
        _, component = csgraph.connected_components(graph, connection="strong")
        leaving = entries.row[component[entries.col] != component[state[entries.row]]]
        if steps.leaks[leaving].all():
            return ~steps.leaks, component
        steps.leaks[leaving] = True
        # That may strand one state after another along a path. To follow it is far quicker than a search for each.
        steps.leaks = ~resting_choices(steps)
