"""Answers, gathered by the question that they answer. The likelihood needs only how often each option was chosen."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from rewardlab.preferences import tallies
from rewardlab.preferences.counts import Floats, Positions
from rewardlab.preferences.histories import Histories
from rewardlab.preferences.lotteries import History, Lottery
from rewardlab.preferences.numbering import bounds_of, grouped

Flags: TypeAlias = NDArray[np.bool_]


class Options(NamedTuple):
    """Lotteries over some `histories`. Each has a row of `mixtures`, unless option i is history i for sure."""

    histories: Histories
    mixtures: sparse.csr_array | None

    @property
    def size(self) -> int:
        """How many options there are."""
        return len(self.histories) if self.mixtures is None else int(self.mixtures.shape[0])

    @property
    def chances(self) -> sparse.csr_array:
        """The probabilities, with a row for each option and a column for each history."""
        return sparse.eye_array(self.size, format="csr") if self.mixtures is None else self.mixtures


def as_matrix(lotteries: Sequence[Lottery]) -> Options:
    """The lotteries' probabilities, in floats."""
    if isinstance(lotteries, tallies.Options) and lotteries.histories is not None:
        return Options(lotteries.histories, None)
    column: dict[History, int] = {}
    chances: list[float] = []
    columns: list[int] = []
    bounds = [0]
    for option in lotteries.kept if isinstance(lotteries, tallies.Options) else lotteries:
        for history, chance in [(option, 1)] if isinstance(option, tuple) else option.items():
            chances.append(float(chance))
            columns.append(column.setdefault(history, len(column)))
        bounds.append(len(columns))
    mixtures = sparse.csr_array((chances, columns, bounds), shape=(len(lotteries), len(column)))
    return Options(Histories.of(list(column)), mixtures)


@dataclass(frozen=True)
class Questions:
    """Different questions, each with all its answers. An *offer* is one option of one question.

    Attributes
    ----------
    offered : array of shape (offers,)
        Positions among the options. Question i has the offers from `bounds[i]` up to `bounds[i + 1]`.
    bounds : array of shape (questions + 1,)
    wins : array of shape (offers,)
        How often each was chosen.
    ties, line : array of shape (questions,)
        How often the answer was a tie, and the first line that asked the question.
    """

    offered: Positions
    bounds: Positions
    wins: Floats
    ties: Floats
    line: Positions

    def __len__(self) -> int:
        return len(self.ties)

    @property
    def are_pairs(self) -> bool:
        """Whether every question has two options."""
        return len(self.offered) == 2 * len(self)

    @cached_property
    def sizes(self) -> Positions:
        """How many options each question has."""
        return np.diff(self.bounds)

    @cached_property
    def question(self) -> Positions:
        """The question of each offer."""
        return np.repeat(np.arange(len(self)), self.sizes)

    @property
    def answers(self) -> Floats:
        """How often each question was answered."""
        if self.are_pairs:
            return self.wins[::2] + self.wins[1::2] + self.ties
        return np.asarray(np.bincount(self.question, self.wins, len(self)) + self.ties)

    @property
    def votes(self) -> Floats:
        """How often each offer was chosen, with a tie as half a vote for each side."""
        return self.wins + self.ties[self.question] / 2 if self.ties.any() else self.wins

    def only(self, kept: Flags) -> "Questions":
        """Some of the questions."""
        offers = kept[self.question]
        bounds = bounds_of(self.sizes[kept])
        return Questions(self.offered[offers], bounds, self.wins[offers], self.ties[kept], self.line[kept])

    def answered(self, wins: Floats, ties: Floats) -> "Questions":
        """The same questions with other answers, and without those that are left with none."""
        changed = replace(self, wins=wins, ties=ties)
        return changed.only(changed.answers > 0)


def gather(tally: tallies.Tally) -> Questions:
    """Merge the entries that offered the same options, in whatever order."""
    if len(tally.offered) == 2 * len(tally.count):
        return _gather_one_size(tally, slice(None), tally.offered.reshape(-1, 2))
    sizes = np.diff(tally.bounds)
    parts = []
    for size in np.unique(sizes):
        entries = np.flatnonzero(sizes == size)
        offered = tally.offered[tally.bounds[entries, np.newaxis] + np.arange(size)]
        parts.append(_gather_one_size(tally, entries, offered))
    return Questions(
        offered=np.concatenate([part.offered for part in parts]),
        bounds=bounds_of(np.concatenate([part.sizes for part in parts])),
        wins=np.concatenate([part.wins for part in parts]),
        ties=np.concatenate([part.ties for part in parts]),
        line=np.concatenate([part.line for part in parts]),
    )


def _gather_one_size(tally: tallies.Tally, entries: Positions | slice, offered: Positions) -> Questions:
    """The questions of some entries. Each has a row of `offered`, which starts with the option that was chosen."""
    size = offered.shape[1]
    chosen = offered[:, 0]
    in_order = [np.minimum(*offered.T), np.maximum(*offered.T)] if size == 2 else list(np.sort(offered, axis=1).T)
    question = in_order[0]
    for options in in_order[1:]:  # number the different beginnings, one option longer each time
        first, question = grouped(question * len(tally.options) + options)

    place = question * size  # where each chosen option is among the offers
    for options in in_order[:-1]:
        place += options < chosen
    count = tally.count[entries]
    is_tie = tally.is_tie[entries]
    ties = np.bincount(question[is_tie], count[is_tie], len(first)).astype(float)
    wins = np.bincount(place, np.where(is_tie, 0, count) if ties.any() else count, len(first) * size).astype(float)
    offers = np.column_stack([options[first] for options in in_order]).ravel()

    # An option that is offered twice shares its wins, since nobody could tell which copy was chosen.
    is_new = np.append(True, offers[1:] != offers[:-1])
    is_new[::size] = True
    if not is_new.all():
        copy_of = np.cumsum(is_new) - 1
        wins = (wins[is_new] / np.bincount(copy_of))[copy_of]
    return Questions(offers, np.arange(0, len(offers) + 1, size), wins, ties, tally.line[entries][first])
