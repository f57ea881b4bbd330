"""Many histories as arrays of numbers."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from rewardlab.preferences.lotteries import History, Transition
from rewardlab.preferences.numbering import (
    BLOCK,
    Positions,
    as_array,
    bounds_of,
    end_to_end,
    numbered_in_blocks,
    stretches,
)


@dataclass(frozen=True, eq=False)
class Histories:
    """Some histories, laid end to end.

    Attributes
    ----------
    transitions : list
    steps : array of shape (steps,)
        Positions in `transitions`. History i has the steps from `bounds[i]` up to `bounds[i + 1]`.
    bounds : array of shape (histories + 1,)

    Examples
    --------
    >>> Histories.of([("wait", "fare"), (), ("fare",)])
    Histories(transitions=['wait', 'fare'], steps=array([0, 1, 1]), bounds=array([0, 2, 2, 3]))
    """

    transitions: list[Transition]
    steps: Positions
    bounds: Positions

    @classmethod
    def of(cls, histories: Sequence[History]) -> "Histories":
        """The histories, with their transitions in order of first use."""
        bounds = bounds_of(as_array(list(map(len, histories)), np.intp))
        steps = int(bounds[-1])
        in_a_block = 1 + BLOCK * len(histories) // max(steps, 1)
        blocks = (end_to_end(histories[start : start + in_a_block]) for start in range(0, len(histories), in_a_block))
        return cls(*numbered_in_blocks(blocks, steps), bounds)

    def __len__(self) -> int:
        return len(self.bounds) - 1

    @cached_property
    def lengths(self) -> Positions:
        """How many steps each history has."""
        return self.bounds[1:] - self.bounds[:-1]

    @cached_property
    def longest(self) -> int:
        """The most steps in a history."""
        return int(self.lengths.max(initial=0))

    @property
    def followed(self) -> list[Transition]:
        """The transitions that some step comes after."""
        all_but_last = np.delete(self.steps, self.bounds[1:][self.lengths > 0] - 1)
        return [self.transitions[position] for position in np.flatnonzero(np.bincount(all_but_last)).tolist()]

    def only(self, chosen: Positions) -> "Histories":
        """The histories at some positions, with the same list of transitions."""
        positions, bounds = stretches(self.bounds, chosen)
        return replace(self, steps=self.steps[positions], bounds=bounds)

    def renumbered(self, column: Mapping[Transition, int]) -> "Histories":
        """The same histories, with the keys of `column` as the transitions. Their values must be 0, 1, 2, …."""
        transitions = list(column)
        if transitions == self.transitions:
            return self
        if transitions[: len(self.transitions)] == self.transitions:
            return replace(self, transitions=transitions)
        return Histories(transitions, np.array([column[t] for t in self.transitions], np.intp)[self.steps], self.bounds)
