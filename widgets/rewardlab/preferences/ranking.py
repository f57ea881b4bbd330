"""What some answers have established about the levels of histories, on a scale from 0 to 1.

An answer compares a history with another history, or with a level. Answers bear on each other: if a ≻ b, and b is
above 1/2, then so is a. Each new answer is held against all that follows from the earlier ones.
"""

from collections import defaultdict
from fractions import Fraction
from typing import NamedTuple

from rewardlab.preferences.lotteries import History


class Interval(NamedTuple):
    """The numbers strictly between `low` and `high`, or the one number if they are equal."""

    low: Fraction
    high: Fraction

    @property
    def middle(self) -> Fraction:
        """The point halfway between the ends."""
        return (self.low + self.high) / 2

    def halved(self, answer: int) -> "Interval":
        """What is left, once the number is known to be above the middle (1), at it (0), or below it (−1)."""
        middle = self.middle
        if answer > 0:
            return Interval(middle, self.high)
        if answer < 0:
            return Interval(self.low, middle)
        return Interval(middle, middle)

    def overlap(self, other: "Interval") -> "Interval":
        """What is left, once the number is known to be in `other` too."""
        return Interval(max(self.low, other.low), min(self.high, other.high))


UNIT = Interval(Fraction(0), Fraction(1))


class Ranking:
    """Histories that tie form a group, which has one level. The groups are partly ordered."""

    def __init__(self) -> None:
        self._tied_to: dict[History, History] = {}
        self._levels: dict[History, Interval] = {}
        self._better: dict[History, set[History]] = defaultdict(set)
        self._worse: dict[History, set[History]] = defaultdict(set)

    def level(self, history: History) -> Interval:
        """Where the answers about `history` and its equals have placed it."""
        return self._levels.get(self._group(history), UNIT)

    def is_placed(self, history: History) -> bool:
        """Whether `history`, or one that ties with it, has been given a level."""
        return self._group(history) in self._levels

    def place(self, history: History, level: Interval) -> None:
        """Give a `level` to `history`, and so to all that tie with it."""
        self._levels[self._group(history)] = level

    def limits(self, history: History) -> Interval:
        """Where `history` must lie, given the levels of those that it beats and those that beat it."""
        low = max(self.level(other).low for other in self._onward(history, self._worse))
        high = min(self.level(other).high for other in self._onward(history, self._better))
        return Interval(low, high)

    def implied(self, a: History, b: History) -> int | None:
        """The answer for `a` against `b` that follows from the earlier ones, or None if any answer could fit."""
        if self._group(a) == self._group(b):
            return 0
        if self._group(b) in self._onward(a, self._worse):
            return 1
        if self._group(b) in self._onward(a, self._better):
            return -1
        first = self.limits(a)
        second = self.limits(b)
        if first.low == first.high == second.low == second.high:
            return 0
        if first.low >= second.high:
            return 1
        if first.high <= second.low:
            return -1
        return None

    def record(self, a: History, b: History, answer: int) -> None:
        """Take in the answer for `a` against `b`, which must not contradict the earlier ones."""
        first = self._group(a)
        second = self._group(b)
        if answer > 0:
            self._rank(first, second)
        elif answer < 0:
            self._rank(second, first)
        elif first != second:
            self._merge(first, second)

    def _rank(self, winner: History, loser: History) -> None:
        self._worse[winner].add(loser)
        self._better[loser].add(winner)

    def _merge(self, group: History, into: History) -> None:
        """Make one group of two. It keeps all that was known about either."""
        if self.is_placed(group) or self.is_placed(into):
            self.place(into, self.level(group).overlap(self.level(into)))
        self._tied_to[group] = into
        self._better[into] |= self._better.pop(group, set())
        self._worse[into] |= self._worse.pop(group, set())

    def _group(self, history: History) -> History:
        """The history that stands for all those that tie with this one."""
        while history in self._tied_to:
            history = self._tied_to[history]
        return history

    def _onward(self, history: History, links: dict[History, set[History]]) -> set[History]:
        """The group of `history`, and all the groups that `links` lead to from it."""
        found = {self._group(history)}
        waiting = list(found)
        while waiting:
            group = waiting.pop()
            neighbours = {self._group(other) for other in links[group]}
            new = neighbours - found
            found |= new
            waiting += new
        return found
