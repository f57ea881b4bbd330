"""Axioms 6–8, which say that what has already happened does not change a ranking (Bowling et al. 2023, section 6).

Given Axioms 1–4, memorylessness is Axiom 5 with every γ(t) in (0, ∞), and additivity is Axiom 5 with γ ≡ 1.
Sequential consistency follows from independence. Each check yields one item a case: a witness, or None.
"""

from collections.abc import Iterator
from fractions import Fraction
from functools import partial

from rewardlab.arithmetic import spell
from rewardlab.preferences.axioms.findings import Witness
from rewardlab.preferences.axioms.search import HALF, NOTHING, WEIGHTS, Search, shrunk
from rewardlab.preferences.lotteries import History, Lottery, Transition, mix, spell_history, sure


def memorylessness(search: Search) -> Iterator[Witness | None]:
    """A ≿ B exactly when t·A ≿ t·B."""

    def test(t: Transition, a: Lottery, b: Lottery) -> Witness | None:
        now, later = search.ask(a, b), search.ask(a.after(t), b.after(t))
        if now.answer == later.answer:
            return None
        reason = f"(2) is (1) with '{t}' put first on both sides, which by memorylessness cannot change the answer."
        return Witness((now, later), reason)

    rng = search.random("memorylessness")
    cases = [(partial(test, t), h) for t in search.transitions for h in search.histories_after(t)]
    yield from (shrunk(after_t, sure(*h), NOTHING) for after_t, h in cases)
    for _ in range(search.effort):
        yield shrunk(partial(test, rng.choice(search.transitions)), search.lottery(rng), search.lottery(rng))
    for after_t, h in cases:
        if call := search.measured(h):
            yield call.tipped(after_t)
        elif search.anchors:  # h ties with one end of the yardstick
            yield shrunk(after_t, sure(*h), search.anchors[0].left) or shrunk(
                after_t, sure(*h), search.anchors[0].right
            )


def additivity(search: Search) -> Iterator[Witness | None]:
    """How p(h·A) + (1 − p)C ranks against p(h·B) + (1 − p)D does not depend on h, which may be empty."""

    def test(t: Transition, p: Fraction, a: Lottery, b: Lottery, c: Lottery, d: Lottery) -> Witness | None:
        now = search.ask(mix(p, a, c), mix(p, b, d))
        later = search.ask(mix(p, a.after(t), c), mix(p, b.after(t), d))
        if now.answer == later.answer:
            return None
        reason = f"(2) is (1) with '{t}' put before '{a}' on the left and '{b}' on the right, each a {spell(p)} share"
        return Witness((now, later), f"{reason}, which by additivity cannot change the answer.")

    def swap(t: Transition, a: Lottery, b: Lottery) -> Witness | None:
        return test(t, HALF, a, b, b, a)

    rng = search.random("additivity")
    for t in search.transitions:
        yield from (shrunk(partial(swap, t), sure(*h), NOTHING) for h in search.histories_after(t))
    for _ in range(search.effort // 2):
        t, p = rng.choice(search.transitions), rng.choice([Fraction(1), *WEIGHTS])
        yield shrunk(partial(swap, t), search.lottery(rng), search.lottery(rng))
        yield shrunk(partial(test, t, p), *(search.lottery(rng) for _ in range(4)))


def sequential_consistency(search: Search) -> Iterator[Witness | None]:
    """h·A ≻ h·B exactly when C[h→A] ≻ C[h→B], for any C in which h may happen.

    C[h→A] is p(h·A) + (1 − p)D, where p is the chance that C begins with h, and D is the rest of C.
    """

    def test(h: History, p: Fraction, a: Lottery, b: Lottery, rest: Lottery) -> Witness | None:
        if any(x[: len(h)] != h for x in (*a, *b)) or any(x[: len(h)] == h for x in rest):
            return None
        certain, possible = search.ask(a, b), search.ask(mix(p, a, rest), mix(p, b, rest))
        if (certain.answer or 0) == (possible.answer or 0):
            return None
        reason = (
            f"Both choose between the same two ways to go on after '{spell_history(h)}', which is certain in (1) and "
            f"has probability {spell(p)} in (2), so sequential consistency asks for the same strict preference."
        )
        return Witness((certain, possible), reason)

    rng = search.random("sequential consistency")
    for trial in range(2 * search.effort):
        t = rng.choice(search.transitions)
        h = (t, *search.history(rng, 1 if trial > search.effort else 0))
        rest = Lottery((() if x[: len(h)] == h else x, p) for x, p in search.lottery(rng).items())
        after_h = partial(test, h, rng.choice(WEIGHTS))
        a, b, c = (search.lottery(rng, 2).after(*h) for _ in range(3))
        call = search.close_call(a, b, c) if trial % 10 == 9 else None
        yield call.tipped(after_h, rest) if call else shrunk(after_h, a, b, rest)
