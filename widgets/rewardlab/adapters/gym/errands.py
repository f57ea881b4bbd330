"""Episodes with a purpose, for trying an environment out: visit a state or two, and then make for an ending."""

import random
from functools import cache, lru_cache
from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.sparse import csgraph

from rewardlab.adapters.gym.cores import Core
from rewardlab.adapters.gym.tables import Outcome, all_outcomes, outcomes_from, plain_reward
from rewardlab.adapters.gym.wrappers import AgentView
from rewardlab.tasks.dynamics import Action, Floats, State

DETOUR = 10
"""When moves slip, an errand may take this many times as long as its shortest route."""

SETBACK = 3
"""An outcome that loses the way counts as this many steps back. Counting it as endless would forbid every risk."""

CACHED_TARGETS = 64
"""How many targets' distances to keep. Each holds a number for every state, so keeping all could fill the memory."""


class _Ending(NamedTuple):
    """To end an episode in `state`, as against passing through it."""

    state: State
    tag: str = "ending"  # so that it does not equal a state that is a tuple of one item


class Errands:
    """Routes between the `live` states of a table, and on to its endings. A *place* is a live state or an ending."""

    def __init__(self, core: Core, view: AgentView, live: list[State]) -> None:
        self._table = view.table
        self._live = live
        self._numbers = {state: number for number, state in enumerate(dict.fromkeys(live))}

        origins = []
        destinations = []
        for state in live:
            for outcome in outcomes_from(self._table, state):
                place = _place(outcome)
                self._numbers.setdefault(place, len(self._numbers))
                origins.append(self._numbers[state])
                destinations.append(self._numbers[place])
        size = len(self._numbers)
        self._backwards = sparse.csr_array((np.ones(len(origins)), (destinations, origins)), shape=(size, size))

        self._distances = lru_cache(CACHED_TARGETS)(self._distances_to)
        self._best_action = cache(self._nearest_action)
        self._ending_groups = self._group_endings(core, view)

    def draw(self, generator: random.Random) -> list[State]:
        """The places to make for, in order."""
        places = generator.choices(self._live, k=generator.randint(1, 2))
        if self._ending_groups:
            endings = generator.choice(self._ending_groups)
            places.append(generator.choice(endings))
        return places

    def patience(self, state: State, target: State) -> int:
        """How many steps to spend on getting to `target`. It is 0 if there is no way."""
        if state not in self._numbers:
            return 0
        distance = self._distances(target)[self._numbers[state]]
        return int(DETOUR * distance) if distance < np.inf else 0

    def action(self, state: State, target: State) -> Action:
        """The action that leaves `target` nearest on average."""
        return self._best_action(state, target)

    def _nearest_action(self, state: State, target: State) -> Action:
        distances = self._distances(target)
        from_here = min(distances[self._numbers[state]], len(self._numbers))
        worst = from_here + SETBACK

        def expected_distance(action: Action) -> float:
            total = 0.0
            for outcome in self._table[state][action]:
                distance = distances[self._numbers[_place(outcome)]]
                total += outcome.probability * min(distance, worst)
            return total

        return min(self._table[state], key=expected_distance)

    def _distances_to(self, target: State) -> Floats:
        """The fewest steps from each place to `target`."""
        return np.asarray(csgraph.dijkstra(self._backwards, indices=self._numbers[target], unweighted=True))

    def _group_endings(self, core: Core, view: AgentView) -> list[list[State]]:
        """The endings, grouped by the unwrapped reward there, so that one goal counts as much as ten holes."""
        by_reward: dict[object, list[State]] = {}
        for outcome in all_outcomes(core.table):
            if outcome.terminated:
                ending = _Ending(view.observations.get(outcome.next_state))
                if ending in self._numbers:
                    by_reward.setdefault(plain_reward(outcome.reward), []).append(ending)
        return [list(dict.fromkeys(endings)) for endings in by_reward.values()]


def _place(outcome: Outcome) -> State:
    return _Ending(outcome.next_state) if outcome.terminated else outcome.next_state
