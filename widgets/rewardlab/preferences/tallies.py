"""Many noisy answers, held as columns, so that a million of them cost little."""

from collections.abc import Callable, Hashable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, cast

import numpy as np
from numpy.typing import NDArray

from rewardlab.preferences.histories import Histories
from rewardlab.preferences.lotteries import History, Lottery, sure
from rewardlab.preferences.numbering import grouped, stretches


@dataclass(frozen=True, slots=True)
class Selection:
    """A choice of one option among several. It serves as a row of the comparisons that `fit` takes.

    Under the Bradley–Terry model, Pr(chosen) = exp u(chosen) / Σ exp u(option), with the sum over all the options.

    Attributes
    ----------
    chosen : Lottery or str
        The option that was chosen, as a lottery or its text.
    others : sequence of Lottery or str
        The options that were passed over. There is at least one.
    count : number
        How many times this choice was made. It may be a fraction.
    rater : hashable or None
        Who chose.

    Examples
    --------
    >>> Selection("train", ["bus", "wait car"], count=3)
    Selection(chosen='train', others=['bus', 'wait car'], count=3, rater=None)
    """

    chosen: Lottery | str
    others: Sequence[Lottery | str]
    count: float = 1
    rater: Hashable = None


class Options(Sequence[Lottery]):
    """A list of lotteries in which a sure one is kept as its history alone. That takes a quarter of the memory.

    A caller that knows them all to be histories can say so with `are_sure`, which saves looking.
    """

    def __init__(self, kept: Sequence[Lottery | History], are_sure: bool = False) -> None:
        self.kept = kept
        self._are_sure = are_sure

    @cached_property
    def histories(self) -> Histories | None:
        """Each option's history, or None unless all the options are sure."""
        is_sure = self._are_sure or set(map(type, self.kept)) == {tuple}
        return Histories.of(cast(Sequence[History], self.kept)) if is_sure else None

    def __len__(self) -> int:
        return len(self.kept)

    def __getitem__(self, position: Any) -> Any:
        if isinstance(position, slice):
            return Options(self.kept[position])
        return _as_lottery(self.kept[position])

    def __iter__(self) -> Iterator[Lottery]:
        return map(_as_lottery, self.kept)

    def __repr__(self) -> str:
        return f"<{len(self):,} options>"


def _as_lottery(option: Lottery | History) -> Lottery:
    return sure(*option) if isinstance(option, tuple) else option


class LaterNotes(Sequence[str]):
    """Sentences that are written when they are first read. Looking for misspelt names can take longer than a fit."""

    def __init__(self, write: Callable[[], Sequence[str]]) -> None:
        self._write = write

    @cached_property
    def _notes(self) -> Sequence[str]:
        return self._write()

    def __len__(self) -> int:
        return len(self._notes)

    def __getitem__(self, position: Any) -> Any:
        return self._notes[position]

    def __repr__(self) -> str:
        return repr(self._notes)


@dataclass(frozen=True)
class Tally:
    """Answers to questions of the form "which of these lotteries is best?".

    An *entry* is one answer, with the number of times that it was given. Equal entries need not be merged.

    Attributes
    ----------
    options : sequence of Lottery
        Each different lottery, once.
    offered : array of shape (offers,)
        Positions in `options`. Entry i offered `offered[bounds[i]:bounds[i + 1]]`, and the first of them was chosen.
    bounds : array of shape (entries + 1,)
    is_tie : array of shape (entries,)
        Whether the answer was a tie. Such an entry has two options.
    count : array of shape (entries,)
        Each is positive.
    line : array of shape (entries,)
        The first line or row that gave the answer, from 1. The entries are in this order.
    rater : array of shape (entries,)
        Positions in `raters`.
    raters : sequence
        The raters' names. None stands for a rater who is not named.
    notes : sequence of str
        Sentences about how the source was read, which the reader should see beside any result.
    ignored_columns : sequence of str
        If the source was a table, the headings that were not read.
    """

    options: Sequence[Lottery]
    offered: NDArray[np.intp]
    bounds: NDArray[np.intp]
    is_tie: NDArray[np.bool_]
    count: NDArray[np.float64]
    line: NDArray[np.intp]
    rater: NDArray[np.intp]
    raters: Sequence[Hashable]
    notes: Sequence[str] = ()
    ignored_columns: Sequence[str] = ()

    def merged(self) -> "Tally":
        """The same answers, in which equal answers to the same pair, by the same rater, are one entry."""
        starts = self.bounds[:-1]
        pair = self.offered[starts] * len(self.options) + self.offered[starts + 1]
        is_larger = np.diff(self.bounds) > 2  # a choice among more than two is merged with no other
        answer = np.where(is_larger, 2 * len(self.options) ** 2 + np.arange(len(pair)), 2 * pair + self.is_tie)
        first, group = grouped(answer)
        if len(self.raters) > 1:
            first, group = grouped(group * len(self.raters) + self.rater)
        kept = np.sort(first)
        offers, bounds = stretches(self.bounds, kept)
        return replace(
            self,
            offered=self.offered[offers],
            bounds=bounds,
            is_tie=self.is_tie[kept],
            count=np.bincount(group, self.count)[group[kept]].astype(float),
            line=self.line[kept],
            rater=self.rater[kept],
        )

    def by_rater(self) -> dict[Hashable, "Tally"]:
        r"""Each rater's own answers, with only the options that the rater was offered.

        Returns
        -------
        dict from name to Tally
            In the order of `raters`. Lines keep their numbers.

        Examples
        --------
        >>> from rewardlab.preferences.tally_reading import read_tally
        >>> tally = read_tally([("tea", "milk", 1, 2, "first"), ("tea", "juice", -1, 1, "second")])
        >>> list(tally.by_rater()["second"].options)
        [tea, juice]
        """
        in_order = np.argsort(self.rater, kind="stable")
        ends = np.cumsum(np.bincount(self.rater, minlength=len(self.raters)))
        shares = zip(self.raters, np.split(in_order, ends[:-1]), strict=True)
        return {name: self._of_one_rater(name, entries) for name, entries in shares if len(entries)}

    def _of_one_rater(self, name: Hashable, entries: NDArray[np.intp]) -> "Tally":
        offers, bounds = stretches(self.bounds, entries)
        used, offered = np.unique(self.offered[offers], return_inverse=True)
        kept = self.options.kept if isinstance(self.options, Options) else self.options
        return Tally(
            options=Options([kept[position] for position in used.tolist()]),
            offered=offered,
            bounds=bounds,
            is_tie=self.is_tie[entries],
            count=self.count[entries],
            line=self.line[entries],
            rater=np.zeros(len(entries), dtype=np.intp),
            raters=[name],
            notes=self.notes,
            ignored_columns=self.ignored_columns,
        )
