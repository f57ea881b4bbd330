"""Axioms 1–4, which together make a preference an expected utility (Bowling et al. 2023, Theorem 3.1).

Each check yields one item a case: a witness, or None if the case obeys the axiom.
"""

from collections.abc import Iterator
from fractions import Fraction
from functools import partial
from itertools import combinations, islice, permutations, product
from math import isqrt

from rewardlab.arithmetic import spell
from rewardlab.preferences.answers import Comparison
from rewardlab.preferences.axioms.findings import Witness
from rewardlab.preferences.axioms.search import HALF, NOTHING, WEIGHTS, CloseCall, Search, shrunk
from rewardlab.preferences.lotteries import Lottery, mix, sure

JUMP_DIGITS = 2000  # far finer than any ratio of floats, so that a tiny reward or discount is not taken for a jump


def completeness(search: Search) -> Iterator[Witness | None]:
    """A ≿ B or B ≿ A."""

    def test(a: Lottery, b: Lottery) -> Witness | None:
        if (asked := search.ask(a, b)).answer is not None:
            return None
        return Witness((asked,), "Completeness asks that one of any two lotteries be at least as good as the other.")

    rng, histories = search.random("completeness"), [sure(*h) for h in search.histories]
    yield from (shrunk(test, a, NOTHING) for a in [*histories, NOTHING])
    yield from (shrunk(test, a, b) for a, b in islice(combinations(histories, 2), search.effort))
    yield from (shrunk(test, search.lottery(rng), search.lottery(rng)) for _ in range(search.effort))


def transitivity(search: Search) -> Iterator[Witness | None]:
    """A ≿ B ≿ C gives A ≿ C."""
    rng, size = search.random("transitivity"), isqrt(search.effort) + 2
    simple = [NOTHING, *(sure(*h) for h in search.histories[:size])]
    yield from _round_robin(search, simple)
    yield from _round_robin(search, list(dict.fromkeys(search.lottery(rng) for _ in range(size))))
    yield from (_small_steps(search, anchor) for anchor in search.anchors[:2])


def _round_robin(search: Search, lotteries: list[Lottery]) -> Iterator[Witness | None]:
    indices = range(len(lotteries))
    asked = {(i, j): search.ask(lotteries[i], lotteries[j]) for i, j in product(indices, repeat=2)}
    for (i, j), forth in asked.items():
        if forth.swapped().answer != asked[j, i].answer:
            yield Witness((forth, asked[j, i]), "No ordering gives both: the answer depends on which is named first.")
    for three in combinations(indices, 3):
        orders = (_broken_chain(asked[i, j], asked[j, k], asked[i, k]) for i, j, k in permutations(three))
        yield next(filter(None, orders), None)


def _broken_chain(ab: Comparison, bc: Comparison, ac: Comparison) -> Witness | None:
    if ab.answer in (0, 1) and bc.answer in (0, 1) and ac.answer not in (0, 1):
        return Witness((ab, bc, ac), "By (1) and (2), transitivity makes the left side of (3) at least as good.")
    return None


def _small_steps(search: Search, strict: Comparison) -> Witness | None:
    """Halve the gap in a strict preference, in case two steps too small to notice add up to one that is not."""
    for _ in range(40):
        a, c, _ = strict
        b = mix(HALF, a, c)
        down, further = search.ask(b, a), search.ask(c, b)
        if witness := _broken_chain(further, down, search.ask(c, a)):
            return witness
        strict = (down if down.answer == -1 else further).swapped()
    return None


def independence(search: Search) -> Iterator[Witness | None]:
    """A ≿ B exactly when pA + (1 − p)C ≿ pB + (1 − p)C."""

    def test(p: Fraction, a: Lottery, b: Lottery, c: Lottery) -> Witness | None:
        plain, mixed = search.ask(a, b), search.ask(mix(p, a, c), mix(p, b, c))
        if plain.answer == mixed.answer:
            return None
        reason = f"(2) is (1) with a {spell(1 - p)} chance of '{c}' mixed into both sides"
        return Witness((plain, mixed), f"{reason}, which by independence cannot change the answer.")

    rng, simple = search.random("independence"), [NOTHING, *(sure(t) for t in search.transitions)]
    triples = ((a, b, c) for a, b in combinations(simple, 2) for c in simple)
    yield from (shrunk(partial(test, HALF), *three) for three in islice(triples, search.effort // 2))
    for _ in range(search.effort):
        yield shrunk(partial(test, rng.choice(WEIGHTS)), *(search.lottery(rng) for _ in range(3)))
    for call in search.close_calls:
        yield from (call.tipped(partial(test, HALF), c) for c in (call.upper.left, search.lottery(rng)))


def continuity(search: Search) -> Iterator[Witness | None]:
    """A ≿ B ≿ C gives a p with pA + (1 − p)C ∼ B. A weight not yet tried may be the one, so this finds only evidence."""
    return (_no_balance(search, call) for call in search.close_calls)


def _no_balance(search: Search, call: CloseCall) -> Witness | None:
    upper, lower, (probes, ends) = call
    wanted = f"Continuity asks for a mixture of '{upper.left}' and '{lower.right}' exactly as good as '{upper.right}'"
    if len(ends) == 1:
        if probes[ends[0]].answer is not None:
            return None
        reason = f"{wanted}: the search met an incomparable one instead, though it cannot try every weight."
        return Witness((upper, lower, probes[ends[0]]), reason)

    edge, other = sorted(ends, key=lambda p: p.denominator)

    def beside(digits: int) -> Comparison:
        p = edge + Fraction(1 if other > edge else -1, 10**digits)
        return search.ask(upper.right, mix(p, upper.left, lower.right))

    if beside(JUMP_DIGITS).answer != probes[other].answer:
        return None
    near = next(c for c in map(beside, (3, 6, 12, JUMP_DIGITS)) if c.answer == probes[other].answer)
    reason = (
        f"{wanted}: the answer jumps at weight {spell(edge)} with no tie, even for a step of 1e-{JUMP_DIGITS}, "
        "though no search can try every weight."
    )
    return Witness((upper, lower, *([probes[edge]] if 0 < edge < 1 else []), near), reason)
