"""The cases that the checks try: simple ones, seeded random ones, and close calls.

A close call is a pair of lotteries that are as good as each other, or very nearly. The slightest breach of an axiom
tips it, where a pair taken at random would keep its order.
"""

from collections.abc import Callable, Iterator
from fractions import Fraction
from functools import cached_property
from itertools import islice, permutations, product
from random import Random
from typing import NamedTuple, TypeAlias

from rewardlab.preferences.answers import Comparison, ask
from rewardlab.preferences.axioms.crossings import Crossing, find_crossing
from rewardlab.preferences.axioms.findings import Witness
from rewardlab.preferences.lotteries import Compare, History, Lottery, Transition, mix, sure

Test: TypeAlias = Callable[..., Witness | None]

NOTHING = sure()
HALF = Fraction(1, 2)
WEIGHTS = (HALF, HALF, Fraction(1, 4), Fraction(3, 4), Fraction(1, 10), Fraction(9, 10))
LONGEST = 10
CLOSE_CALL_BITS = 20


class CloseCall(NamedTuple):
    """A ≻ B and B ≻ C, and the search for the p at which B ∼ pA + (1 − p)C."""

    upper: Comparison
    lower: Comparison
    crossing: Crossing

    def tipped(self, test: Test, *others: Lottery) -> Witness | None:
        """If the closest pairs fail `test`, the witness from the simplest pair that does."""
        probes, ends = self.crossing
        if not any(test(probes[p].left, probes[p].right, *others) for p in ends):
            return None
        return next(filter(None, (shrunk(test, c.left, c.right, *others) for c in probes.values())), None)


class Search:
    """A preference under examination. Whatever is kept here depends on the seed alone, not on who asked first."""

    def __init__(self, compare: Compare, transitions: tuple[Transition, ...], seed: int, effort: int) -> None:
        self.compare, self.transitions, self.seed, self.effort = compare, transitions, seed, effort
        self._close_calls: dict[History, CloseCall | None] = {}

    def ask(self, left: Lottery, right: Lottery) -> Comparison:
        return ask(self.compare, left, right)

    def random(self, purpose: object) -> Random:
        return Random(f"{self.seed} {purpose}")

    def history(self, rng: Random, longest: int) -> History:
        return tuple(rng.choices(self.transitions, k=rng.randint(0, longest)))

    def lottery(self, rng: Random, longest: int = 3) -> Lottery:
        """A sure history, or a gamble on two."""
        first = sure(*self.history(rng, longest))
        return first if rng.random() < 0.5 else mix(rng.choice(WEIGHTS), first, sure(*self.history(rng, longest)))

    @cached_property
    def histories(self) -> list[History]:
        """Every single transition, then pairs, runs of one transition and random histories, shortest first."""
        rng, few = self.random("histories"), self.effort // 10 + 1
        found: list[History] = [(t,) for t in self.transitions]
        found += islice(product(self.transitions, repeat=2), 4 * few)
        found += [(t,) * n for t in self.transitions[:few] for n in (3, LONGEST)]
        found += [self.history(rng, LONGEST) for _ in range(few)]
        return sorted(dict.fromkeys(h for h in found if h), key=len)

    @cached_property
    def anchors(self) -> list[Comparison]:
        """A few strict preferences A ≻ B between a history and the empty one. They serve as yardsticks."""
        asked = (self.ask(sure(*h), NOTHING) for h in self.histories)
        strict = (c if c.answer == 1 else self.ask(c.right, c.left) for c in asked if c.answer)
        return list(islice((c for c in strict if c.answer == 1), 6))

    def histories_after(self, t: Transition) -> list[History]:
        """The histories to put `t` in front of: all of them, or a sample if there are many transitions."""
        share = max(3, 4 * self.effort // len(self.transitions))
        if len(self.histories) <= share:
            return self.histories
        yardstick = [h for c in self.anchors[:1] for h in (*c.left, *c.right) if h]
        sample = self.random(repr(t)).sample(self.histories, share)
        return sorted(dict.fromkeys([*yardstick, (t,), *sample]), key=len)

    def close_call(self, *three: Lottery) -> CloseCall | None:
        """The close call between the middle one of three lotteries and mixtures of the others, if none are tied."""
        for a, b, c in permutations(three):
            if (upper := self.ask(a, b)).answer == 1 and (lower := self.ask(b, c)).answer == 1:
                break
        else:
            return None
        return CloseCall(upper, lower, find_crossing(lambda p: self.ask(b, mix(p, a, c)), CLOSE_CALL_BITS))

    def measured(self, history: History) -> CloseCall | None:
        """The close call that measures `history` against the first yardstick."""
        if self.anchors and history not in self._close_calls:
            self._close_calls[history] = self.close_call(self.anchors[0].left, self.anchors[0].right, sure(*history))
        return self._close_calls.get(history)

    @cached_property
    def close_calls(self) -> list[CloseCall]:
        """Close calls among short histories and gambles on them."""
        rng, few = self.random("close calls"), self.effort // 5 + 1
        calls = [self.measured(h) for h in self.histories[:few] if len(h) <= 3]
        calls += [self.close_call(*(self.lottery(rng, 2) for _ in range(3))) for _ in range(few)]
        return [call for call in calls if call]


def simpler(a: Lottery) -> Iterator[Lottery]:
    """Lotteries one step simpler than `a`: with one outcome, with even odds, or with a transition left out."""
    if len(a) > 1:
        yield from (sure(*history) for history in a)
        if len(set(a.values())) > 1:
            yield Lottery(dict.fromkeys(a, Fraction(1, len(a))))
    for history in a:
        for i in range(len(history)):
            yield Lottery((h[:i] + h[i + 1 :] if h == history else h, p) for h, p in a.items())


def shrunk(test: Test, *case: Lottery) -> Witness | None:
    """The witness that `test` finds in these lotteries, if any, after simplifying them for as long as it finds one."""
    if witness := test(*case):
        for i, a in enumerate(case):
            for b in simpler(a):
                if smaller := shrunk(test, *case[:i], b, *case[i + 1 :]):
                    return smaller
    return witness
