"""Axiom 5: each transition t has one γ(t) in [0, 1] that balances its two lotteries, for all A and B.

No finite list of answers refutes this axiom alone, since γ(t) might be a number that was not tried. Transitivity and
independence close the gap. With them, Axiom 5 makes t·A − t·B worth γ(t)(A − B), so the two lotteries built with a
guess g differ by a positive multiple of (γ(t) − g)(A − B). They must therefore rank as A and B do if g < γ(t), tie
if g = γ(t), and rank the other way if g > γ(t). One strict pair locates γ(t), and every other pair has to agree.

A conflict counts as a violation only if no violation of those two axioms is found. Otherwise it is inconclusive.
"""

from collections.abc import Iterator
from dataclasses import replace
from fractions import Fraction
from functools import partial

from rewardlab.arithmetic import spell
from rewardlab.preferences.answers import Comparison
from rewardlab.preferences.axioms.crossings import Crossing, find_crossing
from rewardlab.preferences.axioms.findings import Finding, Witness, conclude
from rewardlab.preferences.axioms.rationality import independence, transitivity
from rewardlab.preferences.axioms.search import NOTHING, Search, shrunk
from rewardlab.preferences.lotteries import Lottery, Transition, sure
from rewardlab.preferences.temporal import temporal_lotteries

AXIOM = "temporal_indifference"
GIVEN = "Given transitivity and independence,"
DISCOUNT_BITS = 48
SIDES = {1: ">", 0: "=", -1: "<"}


def temporal_indifference(search: Search) -> Finding:
    """The finding for Axiom 5."""
    tried, premises_fail = 0, None
    for t in search.transitions:
        finding = conclude(AXIOM, _cases(search, t, search.anchors[0] if search.anchors else None))
        tried += finding.tried
        if not finding.witness:
            continue
        if premises_fail is None:
            premises_fail = [check.__name__ for check in (transitivity, independence) if any(check(search))]
        if not premises_fail:
            return replace(finding, tried=tried)
        if not any(_balances(search, t, anchor) for anchor in search.anchors):
            doubt = f"; but this preference breaks {' and '.join(premises_fail)}, so some untried γ may still fit."
            evidence = replace(finding.witness, reason=finding.witness.reason.removesuffix(".") + doubt)
            return Finding(AXIOM, "inconclusive", evidence, tried)
    return Finding(AXIOM, "not_found", None, tried)


def _pairs(search: Search, t: Transition) -> Iterator[tuple[Lottery, Lottery]]:
    rng = search.random(f"{AXIOM} {t!r}")
    yield from ((sure(*h), NOTHING) for h in search.histories_after(t))
    yield from ((search.lottery(rng), search.lottery(rng)) for _ in range(search.effort // len(search.transitions)))


def _locate(search: Search, t: Transition, anchor: Comparison) -> Crossing:
    return find_crossing(lambda g: search.ask(*temporal_lotteries(t, anchor.left, anchor.right, g)), DISCOUNT_BITS)


def _balances(search: Search, t: Transition, anchor: Comparison) -> bool:
    """Whether the γ that `anchor` leads to gives a tie in every case, which needs no other axiom."""
    gamma = _locate(search, t, anchor).ends[0]
    return all(search.ask(*temporal_lotteries(t, a, b, gamma)).answer == 0 for a, b in _pairs(search, t))


def _cases(search: Search, t: Transition, anchor: Comparison | None) -> Iterator[Witness | None]:
    if anchor is None:
        yield from (shrunk(partial(_tie_broken, search, t), *pair) for pair in _pairs(search, t))
        return
    probes, ends = _locate(search, t, anchor)
    yield _out_of_range(t, anchor, ends[0], probes[ends[0]]) if len(ends) == 1 else None

    def test(g: Fraction, a: Lottery, b: Lottery) -> Witness | None:
        return _disagreement(search, t, anchor, g, probes[g], a, b)

    for a, b in _pairs(search, t):
        if any(test(g, a, b) for g in ends):
            yield next(filter(None, (shrunk(partial(test, g), a, b) for g in probes)), None)
        else:
            yield None


def _out_of_range(t: Transition, anchor: Comparison, g: Fraction, probe: Comparison) -> Witness | None:
    if probe.answer == 0:
        return None
    need = "them comparable" if probe.answer is None else f"γ({t}) {SIDES[probe.answer]} {g}, which is outside [0, 1]"
    reason = f"{GIVEN} (2) holds Axiom 5's lotteries for the pair in (1) at γ = {spell(g)}, and the axiom needs {need}."
    return Witness((anchor, probe), reason)


def _tie_broken(search: Search, t: Transition, a: Lottery, b: Lottery) -> Witness | None:
    if (plain := search.ask(a, b)).answer != 0 or (delayed := search.ask(a.after(t), b.after(t))).answer == 0:
        return None
    return Witness((plain, delayed), f"{GIVEN} the tie in (1) must survive a delay by '{t}', whatever γ({t}) is.")


def _disagreement(
    search: Search, t: Transition, anchor: Comparison, g: Fraction, probe: Comparison, a: Lottery, b: Lottery
) -> Witness | None:
    """A witness, unless `a` and `b` put γ(t) on the same side of `g` as `anchor` did in `probe`."""
    assert probe.answer is not None  # an incomparable probe ends the search, and is a witness by itself
    second = search.ask(*temporal_lotteries(t, a, b, g))
    first = f"{GIVEN} (1) and (2) need γ({t}) {SIDES[probe.answer]} {spell(g)}"
    if probe.answer == 0:
        reason = f"{first}, and then Axiom 5 needs a tie in (3), which is built in the same way from '{a}' and '{b}'."
        return Witness((anchor, probe, second), reason) if second.answer != 0 else None
    plain = search.ask(a, b)
    if second.answer == (plain.answer and plain.answer * probe.answer):
        return None
    if plain.answer and second.answer is not None:
        reason = f"{first}, but (3) and (4) need γ({t}) {SIDES[plain.answer * second.answer]} {spell(g)}."
    elif witness := _tie_broken(search, t, a, b):
        return witness
    else:
        reason = f"{first}, and then (4) must rank {'as' if probe.answer == 1 else 'opposite to how'} (3) does."
    return Witness((anchor, probe, plain, second), reason)
