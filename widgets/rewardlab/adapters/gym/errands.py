"""Episodes with a purpose, for trying an environment out: visit a state or two, and then make for an ending."""

import random
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.sparse import csgraph

from rewardlab.adapters.gym.cores import Core
from rewardlab.adapters.gym.tables import Outcome, plain_reward
from rewardlab.adapters.gym.wrappers import Seen
from rewardlab.tasks.dynamics import Action, Floats, State

DETOUR = 10
"""When moves slip, an errand may take this many times as long as its shortest route."""


class _Ending(NamedTuple):
    """To end an episode in `state`, as against passing through it."""

    state: State
    is_ending: str = "ending"


class Errands:
    """Routes between the `live` states of a table, and on to its endings."""

    def __init__(self, core: Core, seen: Seen, live: list[State]) -> None:
        self.table, self.live = seen.table, live
        steps = [(state, line) for state in live for lines in self.table[state].values() for line in lines]
        self.numbers = {
            place: i for i, place in enumerate(dict.fromkeys([*live, *(_place(line) for _, line in steps)]))
        }
        links = [self.numbers[_place(line)] for _, line in steps], [self.numbers[state] for state, _ in steps]
        self._backwards = sparse.csr_array((np.ones(len(steps)), links), shape=(len(self.numbers),) * 2)
        self._distances = lru_cache(maxsize=64)(self._distances_to)

        # Endings are grouped by what the unwrapped environment pays there, so one goal counts as much as ten holes.
        kinds: dict[object, dict[State, None]] = {}
        for line in (
            line for row in core.table.values() for lines in row.values() for line in lines if line.terminated
        ):
            ending = _Ending(seen.names.get(line.next_state))
            if ending in self.numbers:
                kinds.setdefault(plain_reward(line.reward), {})[ending] = None
        self._kinds = [list(endings) for endings in kinds.values()]

    def draw(self, rng: random.Random) -> list[State]:
        """The places to make for, in order."""
        stops = rng.choices(self.live, k=rng.randint(1, 2))
        return [*stops, rng.choice(rng.choice(self._kinds))] if self._kinds else stops

    def patience(self, state: State, target: State) -> int:
        """How many steps to spend on getting to `target`. It is 0 if there is no way."""
        distance = self._distances(target)[self.numbers[state]] if state in self.numbers else np.inf
        return int(DETOUR * distance) if distance < np.inf else 0

    def action(self, state: State, target: State) -> Action:
        """The action that leaves `target` nearest on average, where a wrong ending counts as a few steps back."""
        distances = self._distances(target)
        setback = min(distances[self.numbers[state]], len(self.numbers)) + 3

        def left_to_go(action: Action) -> float:
            lines = self.table[state][action]
            return float(sum(line.probability * min(distances[self.numbers[_place(line)]], setback) for line in lines))

        return min(self.table[state], key=left_to_go)

    def _distances_to(self, target: State) -> Floats:
        return np.asarray(csgraph.dijkstra(self._backwards, indices=self.numbers[target], unweighted=True))


def _place(line: Outcome) -> State:
    return _Ending(line.next_state) if line.terminated else line.next_state
